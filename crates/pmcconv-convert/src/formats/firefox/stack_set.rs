//! The distinct stacks of all threads, so that a sample need only keep a number.
//!
//! All workers share one set, behind a lock. Most samples need neither, because the stream numbers its
//! common stacks. Suppose that `main;read` has the stream's number 3. When a worker first meets it, the
//! worker looks it up in the set and notes the answer in place 3 of its own list, where it finds it after that.

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use pmcconv_model::{Frame, FrameId, PerWorker};
use std::sync::{Mutex, PoisonError};

type Stacks = IndexSet<Box<[FrameId]>, RandomState>;

/// Which stack gets which id depends on the workers' timing, so no id may reach the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct StackId(u32);

#[derive(Default)]
pub(super) struct StackSet {
    stacks: Mutex<Stacks>,
    ids_by_number: PerWorker<Vec<Option<StackId>>>,
}

/// One worker's way into a [`StackSet`].
pub(super) struct StackInterner<'a> {
    stacks: &'a Mutex<Stacks>,
    ids_by_number: &'a mut Vec<Option<StackId>>,
}

/// A finished [`StackSet`], with the frames that its stacks refer to.
pub(super) struct NamedStacks {
    stacks: Stacks,
    pub frames: Vec<Frame>,
}

impl StackSet {
    pub fn with_interner(&self, work: impl FnOnce(&mut StackInterner<'_>)) {
        self.ids_by_number
            .with(|ids_by_number| work(&mut StackInterner { stacks: &self.stacks, ids_by_number }));
    }

    pub fn finish(self, frames: Vec<Frame>) -> NamedStacks {
        NamedStacks { stacks: self.stacks.into_inner().unwrap_or_else(PoisonError::into_inner), frames }
    }
}

impl StackInterner<'_> {
    /// Returns the id of a stack. `number` is the stream's number for it, if it has one.
    pub fn intern(&mut self, stack: &[FrameId], number: Option<usize>) -> StackId {
        let Some(number) = number else {
            return intern_shared(self.stacks, stack);
        };
        if self.ids_by_number.len() <= number {
            self.ids_by_number.resize(number + 1, None);
        }
        *self.ids_by_number[number].get_or_insert_with(|| intern_shared(self.stacks, stack))
    }
}

fn intern_shared(stacks: &Mutex<Stacks>, stack: &[FrameId]) -> StackId {
    let mut stacks = stacks.lock().unwrap_or_else(PoisonError::into_inner);
    let index = stacks.get_index_of(stack).unwrap_or_else(|| stacks.insert_full(stack.into()).0);
    StackId(index as u32)
}

impl NamedStacks {
    /// Returns the frames of a stack, outermost first.
    pub fn get(&self, id: StackId) -> &[FrameId] {
        &self.stacks[id.0 as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stack_has_one_id_with_or_without_its_number() {
        let stacks: Vec<Vec<_>> = (1..50).map(|depth| (0..depth).map(FrameId::at).collect()).collect();
        let mut random = fastrand::Rng::with_seed(1);
        let set = StackSet::default();
        let mut ids = Vec::new();
        set.with_interner(|interner| {
            for _ in 0..1000 {
                let number = random.usize(..stacks.len());
                ids.push((number, interner.intern(&stacks[number], random.bool().then_some(number))));
            }
        });
        let named = set.finish(Vec::new());
        assert_eq!(named.stacks.len(), stacks.len());
        assert!(ids.iter().all(|&(number, id)| named.get(id) == stacks[number]));
    }
}
