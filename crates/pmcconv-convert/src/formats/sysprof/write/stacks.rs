//! Sample frames, with an invented address for each named frame.

use super::cast::{PidMap, Role};
use crate::formats::sysprof::side_file::{JIT_BASE, KERNEL_BASE, STEP, USER_BASE};
use pmcconv_model::{Frame, FrameId, NamedSample};
use prefetch_index::prefetch_index;
use rayon::slice::ParallelSliceMut;
use sysprof_capture::context;

/// Sysprof 48 drops a sample with more entries.
const MOST_ENTRIES: usize = 1024;
const RECENT_BITS: u32 = 10;
const IN_KERNEL: u32 = 1 << 31;
/// The bit of [`Encoder::marks`] for the jitmap.
const IN_JITMAP: u32 = 1;

/// An address that a process's samples use, in one word that sorts by pid.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Use(u64);

impl Use {
    const NONE: Self = Self(u64::MAX);
    /// In place of a pid, for the jitmap, which all processes share.
    const SHARED: u32 = i32::MAX as u32 + 1;

    /// The workers' lists as one, sorted and distinct.
    pub fn merge(lists: Vec<Vec<Self>>) -> Vec<Self> {
        let mut all = lists
            .into_iter()
            .reduce(|mut all, mut more| {
                all.append(&mut more);
                all
            })
            .unwrap_or_default();
        all.par_sort_unstable();
        all.dedup();
        all
    }

    #[inline]
    fn first(owner: u32) -> Self {
        Self(u64::from(owner) << 32)
    }

    #[inline]
    pub fn pid(self) -> Option<i32> {
        i32::try_from(self.0 >> 32).ok()
    }

    pub fn frame(self) -> FrameId {
        FrameId(self.0 as u32 >> 1)
    }

    #[inline]
    pub fn address(self, is_kernel: bool) -> u64 {
        let user_base = if self.pid().is_some() { USER_BASE } else { JIT_BASE };
        (if is_kernel { KERNEL_BASE } else { user_base }) + u64::from(self.0 as u32) * (STEP / 2)
    }
}

/// A capture's frames are made of these.
pub(super) type Word = [u8; 8];

/// One worker's state.
pub(super) struct Encoder {
    uses_jitmap: bool,
    /// May hold repeats.
    pub uses: Vec<Use>,
    pub cut_samples: u64,
    distinct_uses: usize,
    /// By frame: [`IN_KERNEL`], and the bit of each owner that is known to use it. So the usual
    /// frame costs one small read.
    marks: Vec<u32>,
    /// By stack number, the bits of the owners for which it is plain: its uses are noted, and it lies on
    /// one side and has no recursion. Its addresses then follow from its frames alone.
    plain: Vec<u32>,
    /// By process, its bit or 0. The first that are met get one, since they are most likely the busiest.
    bits: Vec<u32>,
    last_bit: u32,
    /// Spares `uses` most repeats from the other pids.
    recent: Vec<Use>,
}

impl Default for Encoder {
    fn default() -> Self {
        let (uses_jitmap, uses, cut_samples, distinct_uses, marks, plain, bits) = Default::default();
        let recent = vec![Use::NONE; 1 << RECENT_BITS];
        Self {
            uses_jitmap,
            uses,
            cut_samples,
            distinct_uses,
            marks,
            plain,
            bits,
            last_bit: IN_JITMAP,
            recent,
        }
    }
}

/// Who a frame is named for.
#[derive(Clone, Copy)]
struct Owner {
    /// Its use of frame 0.
    first: Use,
    /// In [`Encoder::marks`] and [`Encoder::plain`], or 0 if it has none.
    bit: u32,
}

#[inline(always)]
fn marker(in_kernel: bool) -> Word {
    if in_kernel { context::KERNEL } else { context::USER }.to_le_bytes()
}

impl Encoder {
    /// To be called before each batch.
    pub fn prepare(&mut self, frames: &[Frame], cast: &PidMap) {
        self.uses_jitmap = cast.uses_jitmap;
        self.bits.resize(cast.pids.len(), 0);
        self.marks.extend(
            frames[self.marks.len()..].iter().map(|frame| if frame.is_kernel { IN_KERNEL } else { 0 }),
        );
        if self.uses.len() > 3 * self.distinct_uses + (1 << 22) {
            self.uses.sort_unstable();
            self.uses.dedup();
            self.distinct_uses = self.uses.len();
        }
    }

    /// Whether a frame is the kernel's, and who it is named for.
    #[inline(always)]
    fn side_and_owner(&mut self, frame: FrameId, role: Role) -> (bool, Owner) {
        let in_kernel = self.marks[frame.index()] & IN_KERNEL != 0;
        if self.uses_jitmap && !in_kernel {
            return (false, Owner { first: Use::first(Use::SHARED), bit: IN_JITMAP });
        }
        let bit = &mut self.bits[role.process.index()];
        if *bit == 0 && self.last_bit << 1 != IN_KERNEL {
            self.last_bit <<= 1;
            *bit = self.last_bit;
        }
        (in_kernel, Owner { first: Use::first(role.pid as u32), bit: *bit })
    }

    /// Appends a sample's addresses.
    #[inline(always)]
    pub fn encode(&mut self, named: &NamedSample<'_>, role: Role, out: &mut Vec<Word>) {
        let (mut in_kernel, owner) = self.side_and_owner(named.stack[0], role);
        if named
            .stack_number
            .and_then(|number| self.plain.get(number))
            .is_some_and(|bits| bits & owner.bit != 0)
        {
            let base = owner.first.address(in_kernel);
            out.push(marker(in_kernel));
            out.extend(
                named.stack.iter().rev().map(move |frame| (base + u64::from(frame.0) * STEP).to_le_bytes()),
            );
        } else {
            let is_plain;
            (in_kernel, is_plain) = self.encode_any(named.stack, role, out);
            if let Some(number) = named.stack_number.filter(|_| is_plain) {
                self.plain.resize(self.plain.len().max(number + 1), 0);
                self.plain[number] |= owner.bit;
            }
        }
        if let Some(address) = role.name_address {
            out.extend(in_kernel.then_some(marker(false)));
            out.push(address.to_le_bytes());
        }
    }

    /// Returns whether it ends in the kernel, and whether it is plain.
    #[inline(never)]
    fn encode_any(&mut self, stack: &[FrameId], role: Role, out: &mut Vec<Word>) -> (bool, bool) {
        stack.iter().for_each(|frame| prefetch_index(&self.marks, frame.index()));
        // Room stays for a marker and the thread's name.
        let (mut rest, end) = (stack, out.len() + MOST_ENTRIES - 3);
        let (mut in_kernel, mut is_plain) = (false, true);
        while let (Some(&innermost), Some(room @ 1..)) = (rest.last(), end.checked_sub(out.len())) {
            let owner;
            (in_kernel, owner) = self.side_and_owner(innermost, role);
            out.push(marker(in_kernel));
            let (start, frames) = (out.len(), &rest[rest.len().saturating_sub(room)..]);
            let has_twins = self.add_side(frames, in_kernel, owner, out);
            is_plain &= !has_twins && out.len() - start == stack.len();
            rest = &rest[..rest.len() - (out.len() - start)];
        }
        self.cut_samples += u64::from(!rest.is_empty());
        (in_kernel, is_plain)
    }

    /// Adds the innermost frames that are on one side, and returns whether any is a twin.
    #[inline]
    fn add_side(
        &mut self,
        frames: &[FrameId],
        in_kernel: bool,
        Owner { first, bit }: Owner,
        out: &mut Vec<Word>,
    ) -> bool {
        let (base, side) = (first.address(in_kernel), if in_kernel { IN_KERNEL } else { 0 });
        let (mut last, mut has_twins) = (u32::MAX, false);
        for frame in frames.iter().rev() {
            let mark = &mut self.marks[frame.index()];
            if *mark & IN_KERNEL != side {
                break;
            }
            // Sysprof 48 merges neighbours with one address, so recursion alternates between two.
            let is_twin = last == frame.0 << 1;
            last = frame.0 << 1 | u32::from(is_twin);
            if is_twin || *mark & bit == 0 {
                let used = Use(first.0 | u64::from(last));
                let slot = used.0.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - RECENT_BITS);
                *mark |= if is_twin { 0 } else { bit };
                has_twins |= is_twin;
                if std::mem::replace(&mut self.recent[slot as usize], used) != used {
                    self.uses.push(used);
                }
            }
            out.push((base + u64::from(last) * (STEP / 2)).to_le_bytes());
        }
        has_twins
    }
}
