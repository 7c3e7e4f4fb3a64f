//! Recognising a stack that was met before.
//!
//! A hot loop gives a new innermost address with each sample, and finding its function is slow. But
//! the callers nearly always decide that function. So a stack is filed under its callers alone, with
//! the extent of its innermost function to check against. Only where the same callers lead to a
//! second function is that one filed under the callers and itself.

use crate::dictionary::Dictionary;
use crate::fingerprint::{Fingerprint, Label};
use crate::location::Extent;
use crate::{Batch, Error, Location, Sample};
use prefetch_index::prefetch_index;

/// Enough to overlap the waits for memory, and few enough to stay in the cache until they are used.
const STEP_LEN: usize = 64;

/// The bits that choose a slot hold one more than its entry's index, and the others are those of the
/// fingerprint's spread. It is vacant at zero.
#[derive(Clone, Copy, Default)]
struct Slot(u32);

struct Entry<V> {
    fingerprint: Fingerprint,
    leaves: Extent,
    value: V,
}

/// A value for each stack. Entries lie in the order of arrival, which keeps the common ones together.
pub(crate) struct StackIndex<V> {
    slots: Vec<Slot>,
    entries: Vec<Entry<V>>,
}

/// A sample of a batch on its way through a search.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sought {
    /// Its index in the batch.
    pub sample: usize,
    pub weight: u64,
    callers: Fingerprint,
}

/// A sample whose stack is not in the index.
#[derive(Clone, Copy)]
pub(crate) struct Miss {
    pub sought: Sought,
    leaves: Extent,
    /// Of the callers and the innermost function.
    whole: Fingerprint,
}

/// A batch, and its samples whose stacks were not found. It is reused, so that searching allocates nothing.
#[derive(Default)]
pub(crate) struct Search {
    pub batch: Batch,
    pub missed: Vec<Miss>,
}

impl Search {
    /// The sample of a miss with its stack, whose innermost frame is the first of its extent.
    #[inline]
    pub fn stack(&self, miss: &Miss) -> (&Sample, &[Location]) {
        let sample = &self.batch.samples[miss.sought.sample];
        (sample, &self.batch.locations[sample.stack()])
    }
}

impl<V> Default for StackIndex<V> {
    fn default() -> Self {
        Self { slots: vec![Slot::default(); 1024], entries: Vec::new() }
    }
}

impl<V> StackIndex<V> {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// In the order of their arrival.
    pub fn into_values(self) -> impl Iterator<Item = V> {
        self.entries.into_iter().map(|entry| entry.value)
    }

    /// Reads a batch, and looks up the samples that `pick` gives a label and a weight. Those with known
    /// stacks go to `found`. The others are left in `search`.
    #[inline(always)]
    pub fn search(
        &self,
        Search { batch, missed }: &mut Search,
        (dictionary, index): (&Dictionary<'_>, usize),
        pick: impl Fn(&Batch, &Sample) -> Option<(Label, u64)>,
        mut found: impl FnMut(&Sample, Sought, &V),
    ) -> Result<(), Error> {
        let source = &dictionary.profile.source;
        batch.clear();
        missed.clear();
        source.skim(index, batch)?;
        self.search_by_callers(batch, pick, &mut found, missed);

        dictionary.widen(missed, |miss| &mut miss.leaves);
        for miss in missed.iter_mut() {
            miss.whole = batch.fingerprinter.with_leaf(miss.sought.callers, miss.leaves.first());
        }
        self.prefetch(missed.iter().map(|miss| miss.whole));
        missed.retain(|&Miss { sought, whole, .. }| {
            self.find(whole).map(|entry| found(&batch.samples[sought.sample], sought, &entry.value)).is_none()
        });

        let samples = missed.iter().map(|miss| miss.sought.sample);
        batch.wanted.extend(samples.filter(|&sample| batch.samples[sample].callers.is_some()));
        source.complete(index, batch);
        for miss in missed {
            batch.locations[batch.samples[miss.sought.sample].stack().start] = miss.leaves.first();
        }
        Ok(())
    }

    #[inline(never)]
    fn search_by_callers(
        &self,
        batch: &Batch,
        pick: impl Fn(&Batch, &Sample) -> Option<(Label, u64)>,
        found: &mut impl FnMut(&Sample, Sought, &V),
        missed: &mut Vec<Miss>,
    ) {
        let (mut step, keys) = ([(Sought::default(), Location::UNKNOWN); STEP_LEN], batch.fingerprinter);
        for (samples, first) in batch.samples.chunks(STEP_LEN).zip((0..).step_by(STEP_LEN)) {
            let mut len = 0;
            for (index, sample) in (first..).zip(samples) {
                if let Some((label, weight)) = pick(batch, sample) {
                    let stack = sample.stack();
                    let located = || keys.of_locations(&batch.locations[stack.start + 1..stack.end]);
                    let callers = keys.with_label(sample.callers.unwrap_or_else(located), label);
                    step[len] = (Sought { sample: index, weight, callers }, batch.locations[stack.start]);
                    len += 1;
                }
            }
            self.prefetch(step[..len].iter().map(|(sought, _)| sought.callers));
            for &(sought, leaf) in &step[..len] {
                match self.find(sought.callers).filter(|entry| entry.leaves.contains(leaf)) {
                    Some(entry) => found(&batch.samples[sought.sample], sought, &entry.value),
                    None => missed.push(Miss { sought, leaves: Extent::only(leaf), whole: sought.callers }),
                }
            }
        }
    }

    /// The value of a stack that was missed, and may have been added since.
    pub fn get_or_insert_with(&mut self, miss: &Miss, make: impl FnOnce() -> V) -> &V {
        let mut fingerprint = miss.sought.callers;
        if self.find(fingerprint).is_some_and(|entry| entry.leaves != miss.leaves) {
            fingerprint = miss.whole;
        }
        if 2 * self.entries.len() >= self.slots.len() {
            self.grow();
        }
        let place = self.place(fingerprint);
        if self.slots[place].0 == 0 {
            self.slots[place] = self.slot_for(fingerprint, self.entries.len());
            self.entries.push(Entry { fingerprint, leaves: miss.leaves, value: make() });
        }
        &self.entries[self.index_in(self.slots[place])].value
    }

    #[inline(always)]
    fn mask(&self) -> u32 {
        (self.slots.len() - 1) as u32
    }

    #[inline(always)]
    fn home(&self, fingerprint: Fingerprint) -> usize {
        (fingerprint.spread() & self.mask()) as usize
    }

    fn slot_for(&self, fingerprint: Fingerprint, index: usize) -> Slot {
        Slot(fingerprint.spread() & !self.mask() | (index as u32 + 1))
    }

    /// Out of bounds if it is vacant.
    #[inline(always)]
    fn index_in(&self, slot: Slot) -> usize {
        ((slot.0 & self.mask()) as usize).wrapping_sub(1)
    }

    /// In a loop that does nothing else, the waits for page tables overlap as well as those for memory.
    #[inline(always)]
    fn prefetch(&self, fingerprints: impl Iterator<Item = Fingerprint>) {
        for fingerprint in fingerprints {
            let index = self.index_in(self.slots[self.home(fingerprint)]);
            // An entry can lie across two lines.
            prefetch_index(&self.entries, index);
            prefetch_index(&self.entries, index.wrapping_add(1));
        }
    }

    #[inline(always)]
    fn find(&self, fingerprint: Fingerprint) -> Option<&Entry<V>> {
        self.entries.get(self.index_in(self.slots[self.place(fingerprint)]))
    }

    /// The slot of a fingerprint, or the vacant one where it belongs.
    #[inline(always)]
    fn place(&self, fingerprint: Fingerprint) -> usize {
        let mut place = self.home(fingerprint);
        while let Some(entry) = self.entries.get(self.index_in(self.slots[place]))
            && (self.slots[place].0 ^ fingerprint.spread() > self.mask() || entry.fingerprint != fingerprint)
        {
            place = (place + 1) & self.mask() as usize;
        }
        place
    }

    /// The earliest entries, which are the most common, get their first choice of slot.
    #[cold]
    fn grow(&mut self) {
        let len = 2 * self.slots.len();
        self.slots.clear();
        self.slots.resize(len, Slot::default());
        for (index, entry) in self.entries.iter().enumerate() {
            let place = self.place(entry.fingerprint);
            self.slots[place] = self.slot_for(entry.fingerprint, index);
        }
    }
}
