//! The total of each part of the code, such as a function or a line: the samples that have any frame in it.
//!
//! Sorted stacks mostly begin as the one before them does, and only the frames in which they differ are looked
//! at. A part is *open* while the current stack has a frame in it, and it gets all that was added between its
//! opening and its closing. For `a;b 2`, `a;c;a 3`: `a` and `b` open at 0, `b` closes at 2, `c` opens at 2, and `c`
//! and `a` close at 5. The second `a` finds its part open, so recursion counts once.

use pmcconv_model::{Amount, FrameId};

/// A division of the code into parts, which are numbered from 0.
pub(super) trait Parts {
    fn count(&self) -> usize;

    /// Returns the parts that a frame lies in.
    fn of(&self, frame: FrameId) -> impl Iterator<Item = usize>;
}

#[derive(Clone, Copy, Default)]
struct PartTotal {
    /// How many frames of the current stack lie in it.
    open_frames: u32,
    /// What had been added when it last opened.
    opened_at: Amount,
    total: Amount,
}

/// Adds up the stacks of one event. They may come in any order, but sorted ones are quicker.
pub(super) struct Totals<'a, P> {
    parts: &'a P,
    by_part: Vec<PartTotal>,
    /// The parts that have a total, or are open.
    parts_met: Vec<usize>,
    stack: &'a [FrameId],
    added: Amount,
}

impl<'a, P: Parts> Totals<'a, P> {
    pub fn new(parts: &'a P) -> Self {
        let by_part = vec![PartTotal::default(); parts.count()];
        Self { parts, by_part, parts_met: Vec::new(), stack: &[], added: Amount::default() }
    }

    /// Adds a stack that has at least one sample.
    #[inline]
    pub fn add(&mut self, stack: &'a [FrameId], amount: Amount) {
        self.move_to(stack);
        self.added += amount;
    }

    /// Gives `visit` each part that has samples, with its total, and begins again from nothing.
    pub fn drain(&mut self, mut visit: impl FnMut(usize, Amount)) {
        self.move_to(&[]);
        for part in self.parts_met.drain(..) {
            visit(part, std::mem::take(&mut self.by_part[part].total));
        }
    }

    #[inline]
    fn move_to(&mut self, stack: &'a [FrameId]) {
        let shared = self.stack.iter().zip(stack).take_while(|(old, new)| old == new).count();
        for &frame in &self.stack[shared..] {
            for part in self.parts.of(frame) {
                self.leave(part);
            }
        }
        for &frame in &stack[shared..] {
            for part in self.parts.of(frame) {
                self.enter(part);
            }
        }
        self.stack = stack;
    }

    #[inline]
    fn enter(&mut self, index: usize) {
        let part = &mut self.by_part[index];
        if part.open_frames == 0 {
            part.opened_at = self.added;
            if part.total.samples == 0 {
                self.parts_met.push(index);
            }
        }
        part.open_frames += 1;
    }

    #[inline]
    fn leave(&mut self, index: usize) {
        let part = &mut self.by_part[index];
        part.open_frames -= 1;
        if part.open_frames == 0 {
            part.total += Amount {
                samples: self.added.samples - part.opened_at.samples,
                weight: self.added.weight - part.opened_at.weight,
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::{BTreeMap, BTreeSet};

    /// Frames share parts, and lie in none, one or two of them.
    struct Overlapping;

    impl Parts for Overlapping {
        fn count(&self) -> usize {
            6
        }

        fn of(&self, frame: FrameId) -> impl Iterator<Item = usize> {
            [frame.index() / 2, 4 + frame.index() % 2].into_iter().take(frame.index() % 3)
        }
    }

    #[test]
    fn each_stack_counts_once_towards_each_of_its_parts() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut stacks: Vec<Vec<_>> =
            (0..600).map(|_| (0..random.usize(1..6)).map(|_| FrameId(random.u32(..8))).collect()).collect();
        stacks[..300].sort();

        let mut totals = Totals::new(&Overlapping);
        for stacks in stacks.chunks(50) {
            let mut expected = BTreeMap::<usize, Amount>::new();
            for stack in stacks {
                let amount = Amount { samples: random.u64(1..4), weight: random.u64(..4) };
                totals.add(stack, amount);
                for part in BTreeSet::from_iter(stack.iter().flat_map(|&frame| Overlapping.of(frame))) {
                    *expected.entry(part).or_default() += amount;
                }
            }
            let mut drained = Vec::new();
            totals.drain(|part, total| drained.push((part, total)));
            drained.sort_by_key(|&(part, _)| part);
            assert_eq!(drained, Vec::from_iter(expected));
        }
    }
}
