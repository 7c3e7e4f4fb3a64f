//! Samples counted by bin of time, track and stack.

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use pmcconv_model::Amount;
use rayon::prelude::*;
use std::ops::RangeInclusive;

/// Samples of one stack and one track.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub track: u32,
    pub stack: u32,
    pub amount: Amount,
}

impl Entry {
    #[inline]
    fn sort_key(&self) -> u64 {
        u64::from(self.track) << u32::BITS | u64::from(self.stack)
    }
}

/// The bins that have samples. Bin `n` begins at `n` steps.
pub(super) struct Bins {
    step: i64,
    /// A bin's entries are in no order, and several can have the same track and stack.
    by_number: IndexMap<i64, Vec<Entry>, RandomState>,
    entry_count: usize,
}

impl Bins {
    pub fn new(step: i64) -> Self {
        Self { step, by_number: IndexMap::default(), entry_count: 0 }
    }

    /// Returns the width of a bin in nanoseconds.
    pub fn step(&self) -> i64 {
        self.step
    }

    pub fn entry_count(&self) -> usize {
        self.entry_count
    }

    /// Adds an entry for each of `samples`, whose neighbours mostly fall in the same bin.
    pub fn add_all<T>(&mut self, samples: &[T], time_of: impl Fn(&T) -> i64, entry_of: impl Fn(&T) -> Entry) {
        let mut rest = samples;
        while let Some(first) = rest.first() {
            let number = time_of(first).div_euclid(self.step);
            let len =
                rest.iter().take_while(|&sample| time_of(sample).div_euclid(self.step) == number).count();
            let (in_bin, later) = rest.split_at(len);
            self.by_number.entry(number).or_default().extend(in_bin.iter().map(&entry_of));
            rest = later;
        }
        self.entry_count += samples.len();
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.by_number.values().flatten()
    }

    /// Returns the times at which the first and the last bin begin.
    pub fn starts(&self) -> Option<RangeInclusive<i64>> {
        let first = self.by_number.keys().min()?;
        let last = self.by_number.keys().max()?;
        Some(first.saturating_mul(self.step)..=last.saturating_mul(self.step))
    }

    /// Returns the bins of a step that is a multiple of this one's, in the order of time.
    pub fn at_step(&self, step: i64) -> Vec<WideBin<'_>> {
        let mut wide = IndexMap::<i64, Vec<&[Entry]>, RandomState>::default();
        for (number, entries) in &self.by_number {
            wide.entry(number.div_euclid(step / self.step)).or_default().push(entries);
        }
        wide.sort_unstable_keys();
        wide.into_iter().map(|(number, parts)| WideBin { number, parts }).collect()
    }

    /// Changes to a step that is a multiple of this one's, and adds up the entries that are alike.
    pub fn widen(&mut self, step: i64) {
        let merge = |bin: &WideBin<'_>| {
            let mut entries = bin.merged_entries(|stack| stack);
            entries.shrink_to_fit();
            (bin.number, entries)
        };
        let merged: Vec<_> = self.at_step(step).par_iter().map(merge).collect();
        self.step = step;
        self.by_number = merged.into_iter().collect();
        self.entry_count = self.by_number.values().map(Vec::len).sum();
    }
}

/// Neighbouring bins, taken as one.
pub(super) struct WideBin<'a> {
    pub number: i64,
    parts: Vec<&'a [Entry]>,
}

impl WideBin<'_> {
    /// Returns how many entries its parts have, before any are added up.
    pub fn entry_count(&self) -> usize {
        self.parts.iter().map(|part| part.len()).sum()
    }

    /// Returns one entry for each track and renumbered stack, in their order.
    pub fn merged_entries(&self, renumber: impl Fn(u32) -> u32) -> Vec<Entry> {
        let mut entries = self.parts.concat();
        for entry in &mut entries {
            entry.stack = renumber(entry.stack);
        }
        entries.sort_unstable_by_key(Entry::sort_key);
        entries.dedup_by(|later, kept| {
            let is_alike = later.sort_key() == kept.sort_key();
            if is_alike {
                kept.amount += later.amount;
            }
            is_alike
        });
        entries
    }
}
