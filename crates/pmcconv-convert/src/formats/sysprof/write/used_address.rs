//! The invented addresses that the samples have used, each of which needs an entry with its name.

use crate::formats::sysprof::addresses::{JIT_BASE, KERNEL_BASE, TWIN_DISTANCE, USER_BASE};
use pmcconv_model::FrameId;
use rayon::slice::ParallelSliceMut;

/// The table that names an address: one process's part of the symbol bundle, or the jitmap.
#[derive(Clone, Copy, Debug)]
pub(super) struct Namespace(u32);

impl Namespace {
    /// All processes share the jitmap. Its number is above every pid.
    pub const JITMAP: Self = Self(i32::MAX as u32 + 1);

    #[inline]
    pub fn of_pid(pid: i32) -> Self {
        Self(pid as u32)
    }

    /// Returns the address of frame 0.
    #[inline]
    pub fn base(self, is_kernel: bool) -> u64 {
        let user_base = if self.pid().is_some() { USER_BASE } else { JIT_BASE };
        if is_kernel { KERNEL_BASE } else { user_base }
    }

    /// Returns `None` for the jitmap.
    #[inline]
    pub fn pid(self) -> Option<i32> {
        i32::try_from(self.0).ok()
    }
}

/// One of a frame's two addresses, counted from the base: twice the frame's number, plus 1 for its twin.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct AddressIndex(u32);

impl AddressIndex {
    /// No frame has this index.
    pub const NONE: Self = Self(u32::MAX);

    #[inline]
    pub fn new(frame: FrameId, is_twin: bool) -> Self {
        Self(frame.0 << 1 | u32::from(is_twin))
    }

    #[inline]
    pub fn address(self, base: u64) -> u64 {
        base + u64::from(self.0) * TWIN_DISTANCE
    }
}

/// A [`Namespace`] and an [`AddressIndex`] in one word, which sorts by pid with the jitmap last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct UsedAddress(u64);

impl UsedAddress {
    const NONE: Self = Self(u64::MAX);

    #[inline]
    pub fn new(namespace: Namespace, index: AddressIndex) -> Self {
        Self(u64::from(namespace.0) << u32::BITS | u64::from(index.0))
    }

    /// Joins the workers' lists into one that is sorted and has no repeats.
    pub fn merge(lists: Vec<Vec<Self>>) -> Vec<Self> {
        let mut lists = lists.into_iter();
        let mut all = lists.next().unwrap_or_default();
        for list in lists {
            all.extend(list);
        }
        all.par_sort_unstable();
        all.dedup();
        all
    }

    pub fn namespace(self) -> Namespace {
        Namespace((self.0 >> u32::BITS) as u32)
    }

    pub fn frame(self) -> FrameId {
        FrameId(self.0 as u32 >> 1)
    }

    pub fn address(self, is_kernel: bool) -> u64 {
        AddressIndex(self.0 as u32).address(self.namespace().base(is_kernel))
    }
}

/// The cache of recent addresses has 2 to the power of this many slots.
const RECENT_BITS: u32 = 10;
/// 2^64 divided by the golden ratio. Multiplying by it spreads a word over the top bits.
const FIBONACCI_HASH: u64 = 0x9E37_79B9_7F4A_7C15;
/// Repeats are removed when the list is longer than its distinct entries times this, plus the slack.
const GROWTH_FACTOR: usize = 3;
const GROWTH_SLACK: usize = 1 << 22;

/// One worker's used addresses. A list with some repeats is much faster to add to than a set.
pub(super) struct UsedAddressList {
    list: Vec<UsedAddress>,
    /// The length of the list when its repeats were last removed.
    distinct_len: usize,
    /// The last address with each hash. This keeps most repeats out of the list.
    recent: Vec<UsedAddress>,
}

impl Default for UsedAddressList {
    fn default() -> Self {
        Self { list: Vec::new(), distinct_len: 0, recent: vec![UsedAddress::NONE; 1 << RECENT_BITS] }
    }
}

impl UsedAddressList {
    #[inline]
    pub fn add(&mut self, used: UsedAddress) {
        let hash = used.0.wrapping_mul(FIBONACCI_HASH) >> (u64::BITS - RECENT_BITS);
        if std::mem::replace(&mut self.recent[hash as usize], used) != used {
            self.list.push(used);
        }
    }

    /// Keeps the list's memory in proportion to its distinct entries.
    pub fn compact_if_long(&mut self) {
        if self.list.len() > GROWTH_FACTOR * self.distinct_len + GROWTH_SLACK {
            self.list.sort_unstable();
            self.list.dedup();
            self.distinct_len = self.list.len();
        }
    }

    pub fn into_list(self) -> Vec<UsedAddress> {
        self.list
    }
}
