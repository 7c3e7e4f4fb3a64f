//! Sample frames, with an invented address for each named frame.

use super::cast::Role;
use crate::side_file::{JIT_BASE, KERNEL_BASE, STEP, USER_BASE};
use pmcconv_model::{Frame, FrameId};
use sysprof_capture::context;

/// Sysprof 48 drops a sample with more entries.
const MOST_ENTRIES: usize = 1024;
const RECENT_BITS: u32 = 13;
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

    pub fn pid(self) -> Option<i32> {
        i32::try_from(self.0 >> 32).ok()
    }

    pub fn frame(self) -> FrameId {
        FrameId(self.0 as u32 >> 1)
    }

    pub fn address(self, is_kernel: bool) -> u64 {
        let user_base = if self.pid().is_some() { USER_BASE } else { JIT_BASE };
        (if is_kernel { KERNEL_BASE } else { user_base }) + u64::from(self.0 as u32) * (STEP / 2)
    }
}

/// One worker's state.
pub(super) struct Encoder {
    pub addresses: Vec<u64>,
    /// May hold repeats.
    pub uses: Vec<Use>,
    pub cut_samples: u64,
    distinct_uses: usize,
    /// By frame: [`IN_KERNEL`], and a bit for each of `pids` that is known to use it. So the usual
    /// frame costs one small read.
    marks: Vec<u32>,
    /// The first pids met, which are most likely the busiest.
    pids: [i32; 30],
    pid_count: usize,
    /// Spares `uses` most repeats from the other pids.
    recent: Vec<Use>,
}

impl Default for Encoder {
    fn default() -> Self {
        let (addresses, uses, cut_samples, distinct_uses, marks, pid_count) = Default::default();
        let recent = vec![Use::NONE; 1 << RECENT_BITS];
        Self { addresses, uses, cut_samples, distinct_uses, marks, pids: [-1; 30], pid_count, recent }
    }
}

impl Encoder {
    /// To be called before each batch.
    pub fn prepare(&mut self, frames: &[Frame]) {
        self.marks.extend(
            frames[self.marks.len()..].iter().map(|frame| if frame.is_kernel { IN_KERNEL } else { 0 }),
        );
        if self.uses.len() > 3 * self.distinct_uses + (1 << 22) {
            self.uses.sort_unstable();
            self.uses.dedup();
            self.distinct_uses = self.uses.len();
        }
    }

    /// The bit that stands for a pid, or 0 if all are taken.
    #[inline]
    fn bit_of(&mut self, pid: i32) -> u32 {
        let bit =
            (1..).zip(self.pids).fold(0, |bits, (index, known)| bits | u32::from(known == pid) << index);
        if bit == 0 && self.pid_count < self.pids.len() {
            self.pids[self.pid_count] = pid;
            self.pid_count += 1;
            return 1 << self.pid_count;
        }
        bit
    }

    /// Sets [`Self::addresses`] for a stack, given outermost first.
    #[inline]
    pub fn encode(&mut self, stack: &[FrameId], role: Role, uses_jitmap: bool) {
        self.addresses.clear();
        let (mut rest, mut in_kernel) = (stack, false);
        // Room stays for a marker and the thread's name.
        while let (Some(innermost), Some(room @ 1..)) =
            (rest.last(), (MOST_ENTRIES - 3).checked_sub(self.addresses.len()))
        {
            in_kernel = self.marks[innermost.index()] & IN_KERNEL != 0;
            self.addresses.push(if in_kernel { context::KERNEL } else { context::USER });
            let (pid, bit) = if uses_jitmap && !in_kernel {
                (Use::SHARED, IN_JITMAP)
            } else {
                (role.pid as u32, self.bit_of(role.pid))
            };
            let taken = self.add_side(&rest[rest.len().saturating_sub(room)..], in_kernel, pid, bit);
            rest = &rest[..rest.len() - taken];
        }
        self.cut_samples += u64::from(!rest.is_empty());
        if let Some(address) = role.name_address {
            self.addresses.extend(in_kernel.then_some(context::USER));
            self.addresses.push(address);
        }
    }

    /// Adds the innermost frames that are on one side, and returns how many.
    #[inline]
    fn add_side(&mut self, frames: &[FrameId], in_kernel: bool, pid: u32, bit: u32) -> usize {
        let (first, wanted) = (Use(u64::from(pid) << 32), bit | if in_kernel { IN_KERNEL } else { 0 });
        let (base, start, marks) = (first.address(in_kernel), self.addresses.len(), &self.marks[..]);
        // Usually all are on this side, known to be used, and unlike their neighbours.
        let (mut surprises, mut last) = (u32::from(bit == 0), u32::MAX);
        self.addresses.extend(frames.iter().rev().map(|&FrameId(id)| {
            surprises |= (marks[id as usize] & (bit | IN_KERNEL)) ^ wanted
                | u32::from(std::mem::replace(&mut last, id) == id);
            base + u64::from(id) * STEP
        }));
        if surprises == 0 {
            return frames.len();
        }
        self.addresses.truncate(start);
        let mut last = u32::MAX;
        for frame in frames.iter().rev() {
            let mark = &mut self.marks[frame.index()];
            if (*mark & IN_KERNEL != 0) != in_kernel {
                break;
            }
            // Sysprof 48 merges neighbours with one address, so recursion alternates between two.
            let is_twin = last == frame.0 << 1;
            last = frame.0 << 1 | u32::from(is_twin);
            let used = Use(first.0 | u64::from(last));
            if is_twin || *mark & bit == 0 {
                *mark |= if is_twin { 0 } else { bit };
                let slot = used.0.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - RECENT_BITS);
                self.uses.extend(
                    (std::mem::replace(&mut self.recent[slot as usize], used) != used).then_some(used),
                );
            }
            self.addresses.push(used.address(in_kernel));
        }
        self.addresses.len() - start
    }
}
