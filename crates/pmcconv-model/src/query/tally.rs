//! Adding samples up by stack.
//!
//! 1. Each worker counts the distinct stacks of locations in the batches that it reads.
//! 2. Each distinct location of all workers is named once.
//! 3. Each counted stack becomes a row of frames.
//! 4. The rows are sorted, and equal ones are added together. So it does not matter which worker read
//!    which batch.

use super::group::{GroupKey, Grouper, NumberedGroups};
use super::named_stack::StackNamer;
use super::partial_account::PartialAccount;
use super::row::Row;
use super::stacks::Stacks;
use super::symbolizer::Symbolizer;
use super::view::View;
use crate::engine::frame_store::{FrameStore, StackSpan};
use crate::engine::row_sort::sort_and_merge;
use crate::engine::stack_search::SearchContext;
use crate::engine::stack_table::{StackChunk, StackTable, WorkerStacks};
use crate::engine::worker_locations::{WorkerLocations, distinct_locations};
use crate::engine::workers::PerWorker;
use crate::error::Error;
use crate::profile::frame::Detail;
use crate::profile::ids::FrameId;
use crate::profile::tables::Profile;
use foldhash::HashSet;
use rayon::prelude::*;

/// A job reads at most this many batches, so that the workers finish together.
const BATCHES_PER_JOB: usize = 16;

/// Adds up the samples that `view` keeps.
pub fn tally(profile: &Profile, view: &View, detail: Detail) -> Result<Stacks, Error> {
    let mut workers = count_stacks(profile, view, detail)?;

    let mut symbolizer = Symbolizer::new(profile, view, detail);
    name_locations(&mut workers, &mut symbolizer);

    let groups = NumberedGroups::new(profile, &view.group_by, group_keys(&workers));
    let NamedRows { mut rows, store, accounts } = name_stacks(&mut workers, &symbolizer, &groups);

    let ((), account) =
        rayon::join(|| sort_and_merge(&mut rows, &store), || PartialAccount::merge(accounts, &symbolizer));
    Ok(Stacks { frames: symbolizer.frames, groups: groups.groups, rows, account: account?, store })
}

/// Reads every batch, and returns what each worker counted.
fn count_stacks(profile: &Profile, view: &View, detail: Detail) -> Result<Vec<WorkerStacks>, Error> {
    let context = SearchContext::new(profile, view, detail)?;
    let grouper = Grouper::new(profile, &view.group_by);
    let tables = PerWorker::<StackTable>::default();
    (0..profile.source.batch_count())
        .into_par_iter()
        .with_max_len(BATCHES_PER_JOB)
        .try_for_each(|index| tables.with(|table| table.add_batch(index, &context, &grouper)))?;
    Ok(tables.into_states().into_par_iter().map(StackTable::finish).collect())
}

/// Names each distinct location, and gives every worker the frames of its own.
fn name_locations(workers: &mut [WorkerStacks], symbolizer: &mut Symbolizer<'_>) {
    let locations = distinct_locations(workers.iter().map(|worker| &worker.locations));
    let location_frames = symbolizer.add_all_in_order(&locations);
    workers.par_iter_mut().for_each(|worker| worker.locations.set_frames(&locations, &location_frames));
}

fn group_keys(workers: &[WorkerStacks]) -> HashSet<GroupKey> {
    let chunks = workers.par_iter().flat_map(|worker| &worker.chunks);
    let keys_by_chunk: Vec<HashSet<_>> =
        chunks.map(|chunk| chunk.stacks.iter().map(|stack| stack.group).collect()).collect();
    keys_by_chunk.into_iter().flatten().collect()
}

/// A row for each counted stack, in no order. Those that the view drops are empty.
struct NamedRows {
    rows: Vec<Row>,
    store: FrameStore,
    accounts: Vec<PartialAccount>,
}

/// One chunk of counted stacks, and the rows that they are to fill.
struct NamingJob<'a> {
    /// The job makes two chunks of the [`FrameStore`], of which the first has this number.
    first_chunk: u32,
    chunk: StackChunk,
    locations: &'a WorkerLocations,
    rows: &'a mut [Row],
}

/// Takes the chunks out of `workers`, and turns their stacks into rows.
fn name_stacks(
    workers: &mut [WorkerStacks],
    symbolizer: &Symbolizer<'_>,
    groups: &NumberedGroups,
) -> NamedRows {
    let row_count = workers.iter().flat_map(|worker| &worker.chunks).map(|chunk| chunk.stacks.len()).sum();
    let mut rows: Vec<_> = rayon::iter::repeat_n(Row::EMPTY, row_count).collect();

    let mut jobs = Vec::new();
    let mut free_rows = &mut rows[..];
    for WorkerStacks { locations, chunks } in workers {
        for chunk in chunks.drain(..) {
            let rows = free_rows.split_off_mut(..chunk.stacks.len()).unwrap_or_default();
            jobs.push(NamingJob { first_chunk: 2 * jobs.len() as u32, chunk, locations, rows });
        }
    }

    let makers = PerWorker::<RowMaker>::default();
    let run = |job| makers.with(|maker| maker.fill_rows(job, symbolizer, groups));
    let store = FrameStore::new(jobs.into_par_iter().with_max_len(1).flat_map_iter(run).collect());
    let accounts = makers.into_states().into_iter().map(|maker| maker.account).collect();
    NamedRows { rows, store, accounts }
}

/// What one worker keeps from one [`NamingJob`] to the next.
#[derive(Default)]
struct RowMaker {
    account: PartialAccount,
    /// The frames of the current job's rows, one stack after another.
    frames: Vec<FrameId>,
    /// The stacks for which the job's chunk has no room, because inlined functions made them longer. To grow
    /// the chunk instead would leave a hole in the heap.
    overflow: Vec<FrameId>,
}

impl RowMaker {
    /// Fills the row of each stack that the view keeps, and returns the frames that they refer to.
    fn fill_rows(
        &mut self,
        job: NamingJob<'_>,
        symbolizer: &Symbolizer<'_>,
        groups: &NumberedGroups,
    ) -> [Vec<FrameId>; 2] {
        let mut namer = StackNamer::default();
        self.frames.clear();
        self.overflow.clear();
        for (row, (counted, numbers)) in job.rows.iter_mut().zip(job.chunk.iter()) {
            let locations = numbers.iter().map(|&number| job.locations.location(number));
            let location_frames = numbers.iter().map(|&number| job.locations.frames(number));
            let Some(named) = namer.name(symbolizer, locations, location_frames) else {
                continue;
            };
            self.account.add(counted.event, counted.amount, &named);
            let stack = if self.frames.len() + named.frames.len() <= job.chunk.capacity() {
                StackSpan::append(job.first_chunk, &mut self.frames, named.frames)
            } else {
                StackSpan::append(job.first_chunk + 1, &mut self.overflow, named.frames)
            };
            let group = groups.ids[&counted.group];
            *row = Row { group, event: counted.event, amount: counted.amount, stack, ..Row::EMPTY };
        }
        namer.finish(symbolizer);
        [job.chunk.recycle_for(&self.frames), self.overflow.clone()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{self, PlainKey, Reading, in_pool, plain_totals, random_profile, random_view};
    use crate::{Amount, DiagnosticKind, EventId, GroupBy};

    /// Returns the rows in their order, with the ids replaced by labels.
    fn totals(profile: &Profile, view: &View) -> Vec<(PlainKey, Amount)> {
        let stacks = tally(profile, view, Detail::Label).unwrap();
        for (index, &kept) in stacks.account.kept.iter().enumerate() {
            let mut total = Amount::default();
            for row in stacks.rows.iter().filter(|row| row.event.index() == index) {
                total += row.amount;
            }
            assert_eq!(kept, total);
        }
        let key = |row: &Row, stack| PlainKey {
            group: stacks.groups[row.group.index()].labels.clone(),
            stack: testing::labels(&stacks.frames, stack),
            event: row.event,
        };
        stacks.walk(&stacks.rows).map(|(row, stack)| (key(row, stack), row.amount)).collect()
    }

    fn assert_agrees_with_a_plain_map(reading: Reading, threads: usize) {
        for seed in 0..20 {
            let profile = random_profile(seed, 3 * BATCHES_PER_JOB, reading);
            let view = random_view(seed);
            let expected = Vec::from_iter(plain_totals(&profile, &view));
            assert_eq!(in_pool(threads, || totals(&profile, &view)), expected, "seed {seed}");
        }
    }

    #[test]
    fn rows_are_those_of_a_plain_map_in_its_order() {
        assert_agrees_with_a_plain_map(Reading::Whole, 1);
        assert_agrees_with_a_plain_map(Reading::Skimmed, 3);
    }

    #[test]
    fn a_source_that_skims_but_never_completes_gives_whole_stacks() {
        assert_agrees_with_a_plain_map(Reading::SkimmedWithoutComplete, 2);
    }

    #[test]
    fn a_source_that_never_gives_its_callers_is_an_error() {
        let profile = random_profile(0, 2, Reading::AlwaysSkimmed);
        let view = View { events: vec![EventId(0)], ..View::default() };
        let error = tally(&profile, &view, Detail::Label).unwrap_err();
        assert!(error.to_string().contains("lacks callers"), "{error}");
    }

    #[test]
    fn a_source_may_wait_on_rayon() {
        assert_agrees_with_a_plain_map(Reading::WaitingOnRayon, 1);
        assert_agrees_with_a_plain_map(Reading::WaitingOnRayon, 3);
    }

    #[test]
    fn the_default_view_keeps_nothing() {
        assert_eq!(totals(&random_profile(0, 2, Reading::Whole), &View::default()), []);
    }

    #[test]
    fn a_missing_file_is_named_in_a_warning() {
        let view = View { events: vec![EventId(0)], ..View::default() };
        let stacks = tally(&random_profile(0, 8, Reading::Whole), &view, Detail::Label).unwrap();
        let kinds: Vec<_> = stacks.account.diagnostics.into_iter().map(|warning| warning.kind).collect();
        assert_eq!(
            kinds,
            [DiagnosticKind::MissingFiles { foremost: "/lib/libgone.so".into(), has_bare_names: false }]
        );
    }

    #[test]
    fn a_view_that_asks_for_what_the_profile_lacks_is_refused() {
        let view = View { group_by: vec![GroupBy::Node], ..View::default() };
        let mut profile = random_profile(0, 1, Reading::Whole);
        profile.nodes.clear();
        let error = tally(&profile, &view, Detail::Label).unwrap_err();
        assert_eq!(error.to_string(), "this test input holds no map of CPUs to nodes");
    }
}
