//! Handing over every sample with its frames, in one pass and in bounded memory.
//!
//! Batches are taken in the order of their earliest times, a fixed number in each round:
//!
//! 1. The round's batches are read in parallel, while the results of the round before are consumed.
//! 2. The locations that are new in this round are named.
//! 3. The batches get their frames and are encoded, in parallel.
//! 4. Some of their stacks are remembered for later rounds.
//!
//! Shared state changes only in steps 2 and 4, and in a fixed order. So frames and stacks get the same
//! numbers for any number of threads.

use super::account::{Account, Amount};
use super::location_frames::FrameFlags;
use super::partial_account::PartialAccount;
use super::symbolizer::Symbolizer;
use super::view::View;
use crate::engine::pending_batch::{KeptSample, PendingBatch};
use crate::engine::stack_cache::StackCache;
use crate::engine::stack_search::{SearchContext, StackSearch};
use crate::engine::workers::PerWorker;
use crate::error::Error;
use crate::profile::frame::{Detail, Frame};
use crate::profile::ids::FrameId;
use crate::profile::sample::{Access, Sample};
use crate::profile::source::Source;
use crate::profile::tables::Profile;
use rayon::prelude::*;
use std::fmt;

/// New frames are numbered round by round, so this must not depend on the number of threads.
const BATCHES_PER_ROUND: usize = 32;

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
    /// Whether it was taken in the kernel, as [`crate::Mode`] has it.
    pub is_kernel: bool,
    /// Whether it is of an idle thread or in the idle loop.
    pub is_idle: bool,
    /// Its memory access.
    pub access: Option<&'a Access>,
}

/// One batch of a [`stream`].
pub struct NamedBatch<'a> {
    symbolizer: &'a Symbolizer<'a>,
    cache: &'a StackCache,
    batch: &'a PendingBatch,
    account: &'a mut PartialAccount,
}

impl<'a> NamedBatch<'a> {
    /// The frames met so far, which include this batch's.
    pub fn frames(&self) -> &'a [Frame] {
        &self.symbolizer.frames
    }

    /// Visits the samples that the view keeps, in the order of the input, and counts them as kept.
    #[inline]
    pub fn for_each(self, mut visit: impl FnMut(NamedSample<'_>)) {
        let Self { symbolizer, cache, batch, account } = self;
        let profile = symbolizer.profile;
        batch.for_each(cache, |KeptSample { sample, stack, stack_number, weight, is_kernel }| {
            account.add(sample.event, Amount { samples: sample.count, weight }, &stack);
            visit(NamedSample {
                sample,
                stack: stack.frames,
                stack_number,
                weight,
                is_kernel,
                is_idle: stack.flags.has(FrameFlags::IDLE) || profile.threads[sample.thread.index()].is_idle,
                access: sample.access(&batch.accesses),
            });
        });
    }
}

impl fmt::Debug for NamedBatch<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("NamedBatch")
            .field("frame_count", &self.frames().len())
            .finish_non_exhaustive()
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
    let mut pipeline = Pipeline::new(profile, view, detail)?;
    let schedule = schedule(&*profile.source);
    // The horizon after a batch is the earliest time of the next one.
    let mut horizons = schedule.iter().skip(1).map(|batch| batch.earliest);
    let mut consume_all = |results: Vec<T>, frames: &[Frame]| {
        results.into_iter().try_for_each(|result| {
            let horizon = horizons.next().unwrap_or(i64::MAX);
            consume(result, Progress { frames, horizon })
        })
    };

    let mut buffers: Vec<_> = (0..BATCHES_PER_ROUND).map(|_| PendingBatch::default()).collect();
    let mut results = Vec::new();
    for round in schedule.chunks(BATCHES_PER_ROUND) {
        let batches = &mut buffers[..round.len()];
        let (consumed, read) = rayon::join(
            || consume_all(results, &pipeline.symbolizer.frames),
            || pipeline.read(round, batches),
        );
        consumed?;
        read?;
        pipeline.name_new_locations(batches);
        results = pipeline.encode(batches, &encode);
        pipeline.remember_stacks(batches);
    }
    consume_all(results, &pipeline.symbolizer.frames)?;
    let account = PartialAccount::merge(pipeline.accounts.into_states(), &pipeline.symbolizer)?;
    Ok((pipeline.symbolizer.frames, account))
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ScheduledBatch {
    earliest: i64,
    index: usize,
}

/// Returns a source's batches in the order in which to read them.
fn schedule(source: &dyn Source) -> Vec<ScheduledBatch> {
    let mut batches: Vec<_> = (0..source.batch_count())
        .map(|index| ScheduledBatch { earliest: source.earliest(index), index })
        .collect();
    batches.sort_unstable();
    batches
}

/// What a stream keeps from one round to the next. Its methods are the steps of a round.
struct Pipeline<'a> {
    context: SearchContext<'a>,
    symbolizer: Symbolizer<'a>,
    cache: StackCache,
    searches: PerWorker<StackSearch>,
    accounts: PerWorker<PartialAccount>,
}

impl<'a> Pipeline<'a> {
    fn new(profile: &'a Profile, view: &'a View, detail: Detail) -> Result<Self, Error> {
        Ok(Self {
            context: SearchContext::new(profile, view, detail)?,
            symbolizer: Symbolizer::new(profile, view, detail),
            cache: StackCache::default(),
            searches: PerWorker::default(),
            accounts: PerWorker::default(),
        })
    }

    fn read(&self, round: &[ScheduledBatch], batches: &mut [PendingBatch]) -> Result<(), Error> {
        batches.par_iter_mut().zip(round).with_max_len(1).try_for_each(|(batch, scheduled)| {
            self.searches.with(|search| batch.read(scheduled.index, search, &self.context, &self.cache))
        })
    }

    fn name_new_locations(&mut self, batches: &[PendingBatch]) {
        let mut locations: Vec<_> = batches.iter().flat_map(PendingBatch::new_locations).collect();
        locations.par_sort_unstable();
        locations.dedup();
        let frames = self.symbolizer.add(&locations);
        self.cache.add_locations(&locations, &frames);
    }

    fn encode<T: Send>(
        &self,
        batches: &mut [PendingBatch],
        encode: &(impl Fn(NamedBatch<'_>) -> T + Sync),
    ) -> Vec<T> {
        let Self { symbolizer, cache, accounts, .. } = self;
        let name_and_encode = |batch: &mut PendingBatch| {
            batch.name_new_stacks(symbolizer, cache);
            accounts.with(|account| encode(NamedBatch { symbolizer, cache, batch, account }))
        };
        batches.par_iter_mut().with_max_len(1).map(name_and_encode).collect()
    }

    fn remember_stacks(&mut self, batches: &[PendingBatch]) {
        for batch in batches {
            batch.remember_some_stacks(&mut self.cache);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{self, PlainKey, Reading, in_pool, plain_totals, random_profile, random_view};
    use std::collections::BTreeMap;

    const BATCH_COUNT: usize = 2 * BATCHES_PER_ROUND + 5;

    /// All that a stream says of one sample.
    #[derive(Debug, PartialEq)]
    struct Streamed {
        key: PlainKey,
        amount: Amount,
        time: i64,
        frames: Vec<FrameId>,
        stack_number: Option<usize>,
    }

    /// Streams a profile, and checks the horizons and the account. Each `encode` first calls `pause`.
    fn streamed(profile: &Profile, view: &View, pause: fn()) -> Vec<Streamed> {
        let encode = |batch: NamedBatch<'_>| {
            pause();
            let frames = batch.frames();
            let mut samples = Vec::new();
            batch.for_each(|named| {
                samples.push(Streamed {
                    key: PlainKey::new(profile, view, named.sample, testing::labels(frames, named.stack)),
                    amount: Amount { samples: named.sample.count, weight: named.weight },
                    time: named.sample.time,
                    frames: named.stack.to_vec(),
                    stack_number: named.stack_number,
                });
            });
            samples
        };
        let mut all = Vec::new();
        let mut horizon = i64::MIN;
        let consume = |samples: Vec<Streamed>, progress: Progress<'_>| {
            assert!(samples.iter().all(|sample| sample.time >= horizon));
            horizon = progress.horizon;
            all.extend(samples);
            Ok(())
        };
        let (_, account) = stream(profile, view, Detail::Label, encode, consume).unwrap();
        assert_eq!(horizon, i64::MAX);
        let mut kept = vec![Amount::default(); profile.events.len()];
        for sample in &all {
            kept[sample.key.event.index()] += sample.amount;
        }
        assert_eq!(account.kept, kept);
        all
    }

    fn assert_agrees_with_a_plain_map(reading: Reading) {
        let mut numbered_stacks = 0;
        for seed in 0..15 {
            let profile = random_profile(seed, BATCH_COUNT, reading);
            let view = random_view(seed);
            let mut totals = BTreeMap::<PlainKey, Amount>::new();
            let mut stacks_by_number = BTreeMap::new();
            for sample in in_pool(2, || streamed(&profile, &view, || ())) {
                *totals.entry(sample.key).or_default() += sample.amount;
                if let Some(number) = sample.stack_number {
                    assert_eq!(
                        *stacks_by_number.entry(number).or_insert(sample.frames.clone()),
                        sample.frames
                    );
                }
            }
            assert_eq!(totals, plain_totals(&profile, &view), "seed {seed}");
            numbered_stacks += stacks_by_number.len();
        }
        assert!(numbered_stacks > 0, "no stack came from the cache");
    }

    #[test]
    fn samples_add_up_to_a_plain_map() {
        assert_agrees_with_a_plain_map(Reading::Whole);
        assert_agrees_with_a_plain_map(Reading::Skimmed);
    }

    #[test]
    fn a_source_that_skims_but_never_completes_gives_whole_stacks() {
        assert_agrees_with_a_plain_map(Reading::SkimmedWithoutComplete);
    }

    #[test]
    fn neither_threads_nor_waiting_on_rayon_change_the_result() {
        for seed in 0..5 {
            let view = random_view(seed);
            let expected =
                in_pool(1, || streamed(&random_profile(seed, BATCH_COUNT, Reading::Whole), &view, || ()));
            let profile = random_profile(seed, BATCH_COUNT, Reading::WaitingOnRayon);
            for threads in [1, 4] {
                assert_eq!(in_pool(threads, || streamed(&profile, &view, testing::wait_on_rayon)), expected);
            }
        }
    }
}
