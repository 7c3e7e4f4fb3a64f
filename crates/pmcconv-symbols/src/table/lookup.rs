//! Finding the function at an address.

use super::strings::name_at;
use crate::buckets::Buckets;
use prefetch_index::prefetch_index;
use std::ops::Range;

/// How many symbols inside one function are looked past to find it.
const NESTING: usize = 16;
const FUNCTIONS_PER_BUCKET: usize = 1;

#[derive(Clone, Copy)]
pub(super) struct Function {
    pub start: u64,
    pub end: u64,
    /// Where its name starts among the strings.
    pub name: usize,
}

/// The functions of one binary.
pub(crate) struct SymbolTable {
    /// They are sorted by their starts.
    functions: Vec<Function>,
    buckets: Buckets,
    strings: Vec<u8>,
}

impl SymbolTable {
    pub(super) fn new(functions: Vec<Function>, strings: Vec<u8>) -> Self {
        let buckets = Buckets::new(&functions, |function| function.start, FUNCTIONS_PER_BUCKET);
        Self { functions, buckets, strings }
    }

    /// How many functions start at or before `address`.
    #[inline]
    fn started_by(&self, address: u64) -> usize {
        self.buckets.count_up_to(address, &self.functions, |function| function.start)
    }

    /// Starts fetching from memory the functions around `address`.
    #[inline]
    pub fn prefetch(&self, address: u64) {
        let next = self.buckets.undecided(address).start;
        prefetch_index(&self.functions, next.wrapping_sub(1));
        prefetch_index(&self.functions, next);
    }

    /// Starts fetching the name at `address`, which should have been given to [`Self::prefetch`].
    #[inline]
    pub fn prefetch_name(&self, address: u64) {
        if let Some(function) = self.functions.get(self.started_by(address).wrapping_sub(1)) {
            prefetch_index(&self.strings, function.name);
        }
    }

    /// The index of the innermost function that holds `address`.
    fn index(&self, address: u64) -> Option<usize> {
        let started = self.started_by(address);
        (started.saturating_sub(NESTING)..started).rfind(|&index| address < self.functions[index].end)
    }

    /// The stretch around `address` in which no function starts or, as far as it matters, ends.
    pub fn extent(&self, address: u64) -> Range<u64> {
        let (started, later) = self.functions.split_at(self.started_by(address));
        let start = started.last().map_or(0, |last| last.start);
        let end = later.first().map_or(u64::MAX, |next| next.start);
        let mut extent = start..end;
        for function in started.iter().rev().take(NESTING) {
            if address < function.end {
                return extent.start..extent.end.min(function.end);
            }
            extent.start = extent.start.max(function.end);
        }
        extent
    }

    /// Whether a function holds `address`.
    #[inline]
    pub fn covers(&self, address: u64) -> bool {
        self.index(address).is_some()
    }

    /// Whether any function is called `name`. It looks at them all.
    pub fn has_function(&self, name: &[u8]) -> bool {
        self.functions.iter().any(|function| name_at(&self.strings, function.name) == name)
    }

    /// The start and name of the function at `address`.
    pub fn find(&self, address: u64) -> Option<(u64, &[u8])> {
        let function = &self.functions[self.index(address)?];
        Some((function.start, name_at(&self.strings, function.name)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_extent_has_one_function_throughout_even_where_symbols_nest() {
        let functions = [10..60, 20..30, 25..40, 45..46, 70..80, 80..81, 100..120];
        let table = SymbolTable::new(
            functions.clone().map(|Range { start, end }| Function { start, end, name: 0 }).into(),
            vec![0],
        );
        for address in 0..130 {
            let innermost = functions.iter().rposition(|function| function.contains(&address));
            let extent = table.extent(address);
            assert!(extent.contains(&address));
            for other in extent.start..extent.end.min(130) {
                assert_eq!(table.index(other), innermost);
                assert_eq!(table.extent(other), extent);
            }
        }
        assert_eq!([table.extent(42), table.extent(65), table.extent(75)], [40..45, 60..70, 70..80]);
    }
}
