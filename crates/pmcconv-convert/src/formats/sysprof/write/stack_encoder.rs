//! Turning a stack of named frames into the addresses of a sample frame.
//!
//! The addresses go innermost first, with a marker before each *run* of kernel or of user frames.
//! Each address that a process uses must also be recorded, so that the capture can name it later.
//!
//! Suppose that `main`, `walk` and `read` are frames 0, 1 and 2, and that `read` is kernel code. The
//! stack `main;walk;walk;read` of pid 7 becomes:
//!
//! ```text
//! context::KERNEL
//! KERNEL_BASE + 2 * STEP                  read
//! context::USER
//! USER_BASE + 1 * STEP                    walk
//! USER_BASE + 1 * STEP + TWIN_DISTANCE    walk again, so at its twin address
//! USER_BASE + 0 * STEP                    main
//! ```
//!
//! The plain way puts every one of those addresses into a set. Two shortcuts spare that work. Both
//! rely on giving the jitmap and the first 30 processes one bit each.
//!
//! 1. Each frame has a word with the bits of those who have used it. When pid 7 next meets `main`, its
//!    bit is set, and nothing is recorded.
//! 2. A stack such as `main;walk` is *simple*: it is one run, has no recursion and is not cut. If it is
//!    common it has a number, and that number gets pid 7's bit too. From then on its addresses are
//!    just `base + STEP * frame`, and no frame is looked up at all.

use super::pid_map::{MappedThread, PidMap};
use super::used_address::{AddressIndex, Namespace, UsedAddress, UsedAddressList};
use crate::formats::sysprof::addresses::STEP;
use pmcconv_model::FrameId;
use prefetch_index::prefetch_index;
use sysprof_capture::context;

/// Sysprof 48 drops a sample that has more addresses and markers than this.
pub(super) const MOST_ENTRIES: usize = 1024;
/// The stack itself leaves room for one more marker and the thread's name.
const MOST_STACK_ENTRIES: usize = MOST_ENTRIES - 2;

/// The lowest bit is the jitmap's, the highest marks a kernel frame, and processes get those between.
const JITMAP_BIT: u32 = 1;
const KERNEL_BIT: u32 = 1 << 31;
const NO_BIT: u32 = 0;

/// Eight bytes of a capture.
pub(super) type Word = [u8; 8];

/// Each worker has its own encoder.
pub(super) struct StackEncoder {
    pub used: UsedAddressList,
    /// How many stacks were too deep, and lost their outermost frames.
    pub cut_samples: u64,
    uses_jitmap: bool,
    /// For each frame, [`KERNEL_BIT`] and the bits of the namespaces in which it has been recorded.
    frame_bits: Vec<u32>,
    /// For each stack number, the bits of the namespaces in which the stack has proved to be simple.
    simple_stack_bits: Vec<u32>,
    /// The bit of each process. Those that are met first get one, since they are likely the busiest.
    process_bits: Vec<u32>,
    last_bit_given: u32,
}

impl Default for StackEncoder {
    fn default() -> Self {
        Self {
            used: UsedAddressList::default(),
            cut_samples: 0,
            uses_jitmap: false,
            frame_bits: Vec::new(),
            simple_stack_bits: Vec::new(),
            process_bits: Vec::new(),
            last_bit_given: JITMAP_BIT,
        }
    }
}

/// What all frames of one run have in common.
#[derive(Clone, Copy)]
struct RunKind {
    is_kernel: bool,
    namespace: Namespace,
    /// The namespace's bit, or [`NO_BIT`].
    bit: u32,
}

struct EncodedStack {
    ends_in_kernel: bool,
    is_simple: bool,
}

#[inline(always)]
fn marker(is_kernel: bool) -> Word {
    let marker = if is_kernel { context::KERNEL } else { context::USER };
    marker.to_le_bytes()
}

impl StackEncoder {
    /// Must be called before each batch. `frame_count` is the number of frames that the stream has met.
    pub fn begin_batch(&mut self, frame_count: usize, is_kernel: impl Fn(FrameId) -> bool, pid_map: &PidMap) {
        self.uses_jitmap = pid_map.uses_jitmap;
        self.process_bits.resize(pid_map.pids.len(), NO_BIT);
        let new_frames = (self.frame_bits.len()..frame_count).map(FrameId::at);
        self.frame_bits.extend(new_frames.map(|frame| if is_kernel(frame) { KERNEL_BIT } else { NO_BIT }));
        self.used.compact_if_long();
    }

    /// Appends a sample's addresses. `stack` is outermost first, and is not empty.
    #[inline(always)]
    pub fn encode(
        &mut self,
        stack: &[FrameId],
        stack_number: Option<usize>,
        thread: MappedThread,
        words: &mut Vec<Word>,
    ) {
        let outermost = self.run_kind(stack[0], thread);
        let simple_bits = stack_number.and_then(|number| self.simple_stack_bits.get(number));
        let ends_in_kernel = if simple_bits.is_some_and(|bits| bits & outermost.bit != 0) {
            encode_simple(stack, outermost, words);
            outermost.is_kernel
        } else {
            let encoded = self.encode_runs(stack, thread, words);
            if let Some(number) = stack_number
                && encoded.is_simple
            {
                self.remember_simple(number, outermost.bit);
            }
            encoded.ends_in_kernel
        };
        if let Some(address) = thread.name_address {
            if ends_in_kernel {
                words.push(context::USER.to_le_bytes());
            }
            words.push(address.to_le_bytes());
        }
    }

    #[inline(always)]
    fn run_kind(&mut self, frame: FrameId, thread: MappedThread) -> RunKind {
        let is_kernel = self.frame_bits[frame.index()] & KERNEL_BIT != 0;
        if self.uses_jitmap && !is_kernel {
            return RunKind { is_kernel, namespace: Namespace::JITMAP, bit: JITMAP_BIT };
        }
        let bit = &mut self.process_bits[thread.process.index()];
        if *bit == NO_BIT && self.last_bit_given << 1 != KERNEL_BIT {
            self.last_bit_given <<= 1;
            *bit = self.last_bit_given;
        }
        RunKind { is_kernel, namespace: Namespace::of_pid(thread.pid), bit: *bit }
    }

    #[inline]
    fn remember_simple(&mut self, stack_number: usize, bit: u32) {
        if self.simple_stack_bits.len() <= stack_number {
            self.simple_stack_bits.resize(stack_number + 1, NO_BIT);
        }
        self.simple_stack_bits[stack_number] |= bit;
    }

    /// Encodes any stack, one run at a time, for as long as there is room.
    #[inline(never)]
    fn encode_runs(
        &mut self,
        stack: &[FrameId],
        thread: MappedThread,
        words: &mut Vec<Word>,
    ) -> EncodedStack {
        for frame in stack {
            prefetch_index(&self.frame_bits, frame.index());
        }
        let end = words.len() + MOST_STACK_ENTRIES;
        let mut encoded = EncodedStack { ends_in_kernel: false, is_simple: true };
        let mut rest = stack;
        while let Some(&innermost) = rest.last() {
            let run_start = words.len() + 1; // The marker comes first.
            let room = end.saturating_sub(run_start);
            if room == 0 {
                self.cut_samples += 1;
                break;
            }
            let kind = self.run_kind(innermost, thread);
            words.push(marker(kind.is_kernel));
            let has_twins = self.encode_run(&rest[rest.len().saturating_sub(room)..], kind, words);
            let run_len = words.len() - run_start;
            encoded.ends_in_kernel = kind.is_kernel;
            encoded.is_simple &= !has_twins && run_len == stack.len();
            rest = &rest[..rest.len() - run_len];
        }
        encoded
    }

    /// Encodes the innermost run of `frames`, and returns whether it needed a twin address.
    #[inline]
    fn encode_run(&mut self, frames: &[FrameId], kind: RunKind, words: &mut Vec<Word>) -> bool {
        let base = kind.namespace.base(kind.is_kernel);
        let kernel_bit = if kind.is_kernel { KERNEL_BIT } else { NO_BIT };
        let mut previous = AddressIndex::NONE;
        let mut has_twins = false;
        for &frame in frames.iter().rev() {
            let bits = &mut self.frame_bits[frame.index()];
            if *bits & KERNEL_BIT != kernel_bit {
                break;
            }
            // Recursion alternates between a frame's two addresses.
            let is_twin = previous == AddressIndex::new(frame, false);
            let index = AddressIndex::new(frame, is_twin);
            // A frame's bits speak only for its first address, so a twin is always recorded.
            if is_twin || *bits & kind.bit == 0 {
                *bits |= kind.bit;
                has_twins |= is_twin;
                self.used.add(UsedAddress::new(kind.namespace, index));
            }
            words.push(index.address(base).to_le_bytes());
            previous = index;
        }
        has_twins
    }
}

#[inline(always)]
fn encode_simple(stack: &[FrameId], kind: RunKind, words: &mut Vec<Word>) {
    let base = kind.namespace.base(kind.is_kernel);
    words.push(marker(kind.is_kernel));
    words.extend(stack.iter().rev().map(move |frame| (base + u64::from(frame.0) * STEP).to_le_bytes()));
}

#[cfg(test)]
mod tests;
