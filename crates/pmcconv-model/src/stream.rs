//! Handing over every sample with its frames, in one pass and in bounded memory.

use crate::account::Ledger;
use crate::dictionary::Dictionary;
use crate::select::Selector;
use crate::shelf::Shaped;
use crate::stack_index::Search;
use crate::wave::{Known, Slot};
use crate::{Access, Account, Amount, Detail, Error, Frame, FrameId, PerWorker, Profile, Sample, View};
use rayon::prelude::*;

/// Batches that are read together. New frames are numbered wave by wave, so this must not depend
/// on the number of threads.
const WAVE_LEN: usize = 32;

/// A sample that a view kept.
#[derive(Debug)]
#[non_exhaustive]
pub struct NamedSample<'a> {
    /// The sample.
    pub sample: &'a Sample,
    /// Its stack, outermost first. It is never empty.
    pub stack: &'a [FrameId],
    /// A small number, given to a stack that is common. In one stream it always means the same stack.
    pub stack_number: Option<usize>,
    /// Its [`crate::Weight`].
    pub weight: u64,
    /// Whether it is of an idle thread or in the idle loop.
    pub is_idle: bool,
    /// Its memory access.
    pub access: Option<&'a Access>,
}

/// One batch of a [`stream`].
pub struct NamedBatch<'a> {
    dictionary: &'a Dictionary<'a>,
    known: &'a Known,
    slot: &'a Slot,
    ledger: &'a mut Ledger,
}

impl<'a> NamedBatch<'a> {
    /// The frames met so far, which include this batch's.
    pub fn frames(&self) -> &'a [Frame] {
        &self.dictionary.frames
    }

    /// Visits the samples that the view keeps, in the order of the input, and counts them as kept.
    #[inline]
    pub fn for_each(self, mut visit: impl FnMut(NamedSample<'_>)) {
        let Self { dictionary: &Dictionary { profile, .. }, known, slot, ledger } = self;
        slot.for_each(known, |sample, Shaped { frames: stack, traits, missing }, stack_number, weight| {
            ledger.add(sample.event, Amount { samples: sample.count, weight }, missing);
            let is_idle = traits.is_idle() || profile.threads[sample.thread.index()].is_idle;
            visit(NamedSample {
                sample,
                stack,
                stack_number,
                weight,
                is_idle,
                access: sample.access(&slot.accesses),
            });
        });
    }
}

/// How far a [`stream`] has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// The frames met so far.
    pub frames: &'a [Frame],
    /// No sample that is still to come is earlier than this.
    pub horizon: i64,
}

/// Gives each batch to `encode` in parallel, and each result to `consume` in a fixed order.
/// Returns all frames and the account.
pub fn stream<T: Send>(
    profile: &Profile,
    view: &View,
    detail: Detail,
    encode: impl Fn(NamedBatch<'_>) -> T + Sync,
    mut consume: impl FnMut(T, Progress<'_>) -> Result<(), Error> + Send,
) -> Result<(Vec<Frame>, Account), Error> {
    let (source, selector) = (&*profile.source, Selector::new(profile, view)?);
    let mut order: Vec<_> = (0..source.batch_count()).map(|index| (source.earliest(index), index)).collect();
    order.sort_unstable();
    let mut horizons = order.iter().skip(1).map(|&(earliest, _)| earliest);
    let mut hand_over = |results: Vec<T>, frames: &[Frame]| {
        let mut progress = || Progress { frames, horizon: horizons.next().unwrap_or(i64::MAX) };
        results.into_iter().try_for_each(|result| consume(result, progress()))
    };

    let mut dictionary = Dictionary::new(profile, view, detail);
    let mut known = Known::default();
    let mut slots: Vec<_> = (0..WAVE_LEN).map(|_| Slot::default()).collect();
    let (searches, ledgers) = (PerWorker::<Search>::default(), PerWorker::<Ledger>::default());
    let mut results = Vec::new();
    for wave in order.chunks(WAVE_LEN) {
        let slots = &mut slots[..wave.len()];
        let read = |(slot, &(_, index)): (&mut Slot, &(i64, usize))| {
            searches.with(|search| slot.fill(search, (&dictionary, index), &selector, &known))
        };
        // The last wave is written while this one is read.
        let (written, read) = rayon::join(
            || hand_over(results, &dictionary.frames),
            || slots.par_iter_mut().zip(wave).with_max_len(1).try_for_each(read),
        );
        written.and(read)?;
        known.add_locations(slots, &mut dictionary);
        let encoded = slots.par_iter_mut().with_max_len(1).map(|slot| {
            slot.shape(&dictionary, &known);
            ledgers.with(|ledger| encode(NamedBatch { dictionary: &dictionary, known: &known, slot, ledger }))
        });
        results = encoded.collect();
        slots.iter().for_each(|slot| known.add_stacks(slot));
    }
    hand_over(results, &dictionary.frames)?;
    let account = Account::settle(&dictionary, ledgers.into_states())?;
    Ok((dictionary.frames, account))
}
