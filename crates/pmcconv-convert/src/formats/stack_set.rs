//! The distinct stacks of a stream, so that a sample need only keep a number.
//!
//! All workers share one set, which is divided into shards so that they seldom want the same lock. Most samples
//! need no lock, because the stream numbers its common stacks. Suppose that `main;read` has the stream's number
//! 3. When a worker first meets it, the worker looks it up in the set and notes the answer under 3, where it finds
//! it after that.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use pmcconv_model::{FrameId, PerWorker};
use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, PoisonError};

const SHARDS: usize = 64;

/// The ids count from 0. Which stack gets which depends on the workers' timing, so neither an id nor their order
/// may affect the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct StackId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Stack<'a> {
    /// Equal frames stay apart if they differ in this number, which is the caller's own.
    pub group: u32,
    /// The outermost comes first.
    pub frames: &'a [FrameId],
}

pub(super) struct StackSet {
    shards: [Mutex<Shard>; SHARDS],
    hasher: RandomState,
    len: AtomicU32,
    common: PerWorker<HashMap<CommonStack, StackId>>,
}

#[derive(PartialEq, Eq, Hash)]
struct CommonStack {
    group: u32,
    number_in_stream: u32,
}

#[derive(Default)]
struct Shard {
    stacks: HashTable<StoredStack>,
    /// The frames of one stack after another.
    frames: Vec<FrameId>,
}

struct StoredStack {
    hash: u64,
    id: StackId,
    group: u32,
    /// Where its frames lie among those of its shard.
    frames: Range<u32>,
}

impl StoredStack {
    fn read<'a>(&self, shard_frames: &'a [FrameId]) -> Stack<'a> {
        let frames = &shard_frames[self.frames.start as usize..self.frames.end as usize];
        Stack { group: self.group, frames }
    }
}

impl Default for StackSet {
    fn default() -> Self {
        Self {
            shards: std::array::from_fn(|_| Mutex::default()),
            hasher: RandomState::default(),
            len: AtomicU32::new(0),
            common: PerWorker::default(),
        }
    }
}

impl StackSet {
    pub fn with_interner(&self, work: impl FnOnce(&mut StackInterner<'_>)) {
        self.common.with(|common| work(&mut StackInterner { set: self, common }));
    }

    /// Returns all stacks, in the order of their ids.
    pub fn stacks(&mut self) -> Vec<Stack<'_>> {
        let mut stacks = vec![Stack { group: 0, frames: &[] }; *self.len.get_mut() as usize];
        for shard in &mut self.shards {
            let shard = shard.get_mut().unwrap_or_else(PoisonError::into_inner);
            for stored in &shard.stacks {
                stacks[stored.id.0 as usize] = stored.read(&shard.frames);
            }
        }
        stacks
    }

    fn intern(&self, stack: Stack<'_>) -> StackId {
        let hash = self.hasher.hash_one(stack);
        // A table uses both ends of a hash, so the middle chooses the shard.
        let shard = &self.shards[(hash >> u32::BITS) as usize % SHARDS];
        let Shard { stacks, frames } = &mut *shard.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(stored) = stacks.find(hash, |stored| stored.read(frames) == stack) {
            return stored.id;
        }
        let id = StackId(self.len.fetch_add(1, Ordering::Relaxed));
        let start = frames.len() as u32;
        frames.extend_from_slice(stack.frames);
        let stored = StoredStack { hash, id, group: stack.group, frames: start..frames.len() as u32 };
        stacks.insert_unique(hash, stored, |stored| stored.hash);
        id
    }
}

/// One worker's way into a [`StackSet`].
pub(super) struct StackInterner<'a> {
    set: &'a StackSet,
    common: &'a mut HashMap<CommonStack, StackId>,
}

impl StackInterner<'_> {
    /// Returns the id of a stack, given the stream's number for its frames if they have one.
    #[inline]
    pub fn intern(&mut self, stack: Stack<'_>, number_in_stream: Option<usize>) -> StackId {
        let Some(number) = number_in_stream else {
            return self.set.intern(stack);
        };
        let common = CommonStack { group: stack.group, number_in_stream: number as u32 };
        *self.common.entry(common).or_insert_with(|| self.set.intern(stack))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rayon::prelude::*;

    const GROUPS: u32 = 3;

    #[test]
    fn a_stack_has_one_id_on_any_thread_and_with_or_without_its_number() {
        let numbered: Vec<Vec<_>> = (1..50).map(|depth| (0..depth).map(FrameId::at).collect()).collect();
        let mut set = StackSet::default();
        let intern_some = |seed| {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut interned = Vec::new();
            set.with_interner(|interner| {
                for _ in 0..1000 {
                    let number = random.usize(..numbered.len());
                    let stack = Stack { group: random.u32(..GROUPS), frames: &numbered[number] };
                    interned.push((stack, interner.intern(stack, random.bool().then_some(number))));
                }
            });
            interned
        };
        let interned: Vec<_> = (0..8).into_par_iter().flat_map_iter(intern_some).collect();

        let stacks = set.stacks();
        assert_eq!(stacks.len(), numbered.len() * GROUPS as usize);
        assert!(interned.iter().all(|&(stack, id)| stacks[id.0 as usize] == stack));
    }
}
