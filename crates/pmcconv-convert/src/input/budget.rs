//! Amounts that all inputs of the process share, so that what they hold does not follow their number.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// This many inputs keep a file open. macOS allows a process 256 descriptors by default.
pub(super) static DESCRIPTORS: Budget = Budget::new(64);
/// Streams are kept in memory up to this many bytes in all.
pub(super) static MEMORY: Budget = Budget::new(16 << 20);

pub(super) struct Budget {
    left: AtomicUsize,
}

/// A part of a budget. Dropping it gives it back.
pub(super) struct Share {
    budget: &'static Budget,
    amount: usize,
}

impl Budget {
    const fn new(amount: usize) -> Self {
        Self { left: AtomicUsize::new(amount) }
    }

    /// Takes `amount`, if that much is left.
    pub fn take(&'static self, amount: usize) -> Option<Share> {
        let mut left = self.left.load(Relaxed);
        while let Err(now) = self.left.compare_exchange(left, left.checked_sub(amount)?, Relaxed, Relaxed) {
            left = now;
        }
        Some(Share { budget: self, amount })
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.budget.left.fetch_add(self.amount, Relaxed);
    }
}
