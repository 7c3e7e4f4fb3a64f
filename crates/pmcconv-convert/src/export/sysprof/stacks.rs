//! Sample frames, with an invented address for each named frame.

use super::cast::Role;
use crate::side_file::{JIT_BASE, KERNEL_BASE, STEP, USER_BASE};
use pmcconv_model::{Frame, FrameId};
use sysprof_capture::context;

/// Sysprof 48 drops a sample with more entries.
const MOST_ENTRIES: usize = 1024;
const RECENT_BITS: u32 = 16;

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
    distinct_uses: usize,
    recent: Vec<Use>,
    /// By frame. The frames themselves are too large to stay in the cache.
    in_kernel: Vec<bool>,
    pub cut_samples: u64,
}

impl Default for Encoder {
    fn default() -> Self {
        let (addresses, uses, distinct_uses, in_kernel, cut_samples) = Default::default();
        Self { addresses, uses, distinct_uses, recent: vec![Use::NONE; 1 << RECENT_BITS], in_kernel, cut_samples }
    }
}

impl Encoder {
    /// To be called before each batch.
    pub fn prepare(&mut self, frames: &[Frame]) {
        self.in_kernel.extend(frames[self.in_kernel.len()..].iter().map(|frame| frame.is_kernel));
        if self.uses.len() > 3 * self.distinct_uses + (1 << 22) {
            self.uses.sort_unstable();
            self.uses.dedup();
            self.distinct_uses = self.uses.len();
        }
    }

    /// Sets [`Self::addresses`] for a stack, given outermost first.
    #[inline]
    pub fn encode(&mut self, stack: &[FrameId], role: Role, uses_jitmap: bool) {
        self.addresses.clear();
        let user_pid = if uses_jitmap { Use::SHARED } else { role.pid as u32 };
        let (mut side, mut last) = (None, u32::MAX);
        for frame in stack.iter().rev() {
            let is_kernel = self.in_kernel[frame.index()];
            // Room stays for a marker and this frame, and a marker and the thread's name.
            if self.addresses.len() + 4 > MOST_ENTRIES {
                self.cut_samples += 1;
                break;
            }
            if side != Some(is_kernel) {
                side = Some(is_kernel);
                self.addresses.push(if is_kernel { context::KERNEL } else { context::USER });
            }
            // Sysprof 48 merges neighbours with one address, so recursion alternates between two.
            last = frame.0 << 1 | u32::from(last == frame.0 << 1);
            let used = Use(u64::from(if is_kernel { role.pid as u32 } else { user_pid }) << 32 | u64::from(last));
            let recent = &mut self.recent[(used.0.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - RECENT_BITS)) as usize];
            if *recent != used {
                *recent = used;
                self.uses.push(used);
            }
            self.addresses.push(used.address(is_kernel));
        }
        if let Some(address) = role.name_address {
            self.addresses.extend((side == Some(true)).then_some(context::USER));
            self.addresses.push(address);
        }
    }
}
