//! The two kinds of frame that become samples: sample frames and allocation frames.

use sysprof_capture::{Addresses, Body, FrameType, RawFrame};

/// A stack as the capture has it, before its addresses are resolved.
pub(super) struct CapturedStack<'a> {
    pub pid: i32,
    pub tid: u32,
    pub time: i64,
    pub addresses: Addresses<'a>,
    /// This is `None` for a sample frame.
    pub allocated_bytes: Option<u64>,
}

impl<'a> CapturedStack<'a> {
    /// Returns `None` for any other kind of frame, and for one that frees memory.
    #[inline(always)]
    pub fn of(frame: &RawFrame<'a>) -> Option<Self> {
        match frame.sample() {
            Some((tid, addresses)) => Some(Self::new(frame, tid, addresses)),
            None if frame.frame_type() == FrameType::ALLOCATION => Self::of_allocation(frame),
            None => None,
        }
    }

    #[inline(never)]
    fn of_allocation(frame: &RawFrame<'a>) -> Option<Self> {
        let Body::Allocation { size: size @ 1.., tid, addresses, .. } = frame.decode().ok()?.body else {
            return None;
        };
        Some(Self { allocated_bytes: Some(size as u64), ..Self::new(frame, tid, addresses) })
    }

    #[inline(always)]
    fn new(frame: &RawFrame<'a>, tid: i32, addresses: Addresses<'a>) -> Self {
        Self { pid: frame.pid(), tid: tid as u32, time: frame.time(), addresses, allocated_bytes: None }
    }
}
