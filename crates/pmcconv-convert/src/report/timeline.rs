//! The table of samples over time.

use super::cell::Cell;
use super::table::{SCREENFUL, Table};
use super::title::describe_events;
use crate::limits;
use crate::units::{kept_time, seconds};
use foldhash::HashMap;
use pmcconv_model::{Account, Cpu, Detail, Error, NamedBatch, PerWorker, Profile, View, stream};
use std::collections::BTreeSet;
use std::num::NonZeroU64;
use std::ops::Range;

/// The columns before those of the CPUs.
const FIRST_COLUMNS: [&str; 4] = ["from", "to", "samples", "busy"];
/// The column after those of the CPUs, which holds a bar.
const BAR_COLUMN: &str = "load";
/// The bar of the busiest step has this many characters.
const LONGEST_BAR: u64 = 30;

/// A default step is 1, 2 or 5 nanoseconds times ten to one of these powers.
const STEP_POWERS: Range<u32> = 3..18;
/// A longer step could overflow the time at which it ends.
const LONGEST_STEP: u64 = i64::MAX as u64 / 2;
/// A nanosecond is this decimal of a second.
const NANOSECOND_DECIMALS: usize = 9;

/// The equal intervals that time is cut into. Step number 0 begins at time 0.
struct Steps {
    nanoseconds: i64,
    /// The number of the step in the table's first row.
    first: i64,
    count: usize,
}

impl Steps {
    fn covering(profile: &Profile, view: &View, wanted: Option<NonZeroU64>) -> Self {
        let time = kept_time(profile, view);
        let nanoseconds = match wanted {
            Some(step) => step.get().min(LONGEST_STEP),
            None => round_step(time.end.abs_diff(time.start)),
        } as i64;
        let first = time.start.div_euclid(nanoseconds);
        // A filter excludes its end, so a row that began there would look idle.
        let is_cut_by_filter = view.filter.time.as_ref().is_some_and(|wanted| wanted.end == time.end);
        let last_time = if is_cut_by_filter { time.end.saturating_sub(1) } else { time.end };
        let last = last_time.div_euclid(nanoseconds);
        let count = usize::try_from(last.saturating_sub(first)).unwrap_or(0) + 1;
        Self { nanoseconds, first, count }
    }

    /// Returns the row of a step. A step outside the table counts towards the nearest row.
    fn row_of(&self, step: i64) -> usize {
        ((step - self.first).max(0) as usize).min(self.count - 1)
    }

    /// Returns the time at which a row begins, with one decimal more than the step's first digit needs.
    fn start_cell(&self, row: usize) -> Cell {
        let start = (self.first + row as i64).saturating_mul(self.nanoseconds);
        let decimals = NANOSECOND_DECIMALS.saturating_sub(self.nanoseconds.ilog10() as usize) + 1;
        Cell::Number { value: seconds(start), decimals }
    }
}

/// Returns the shortest round step that cuts a duration into a screenful of rows.
fn round_step(duration: u64) -> u64 {
    let mut steps = STEP_POWERS.flat_map(|power| [1, 2, 5].map(|digit| digit * 10u64.pow(power)));
    steps.find(|step| duration / step < SCREENFUL as u64).unwrap_or(LONGEST_STEP)
}

/// One step on one CPU.
#[derive(PartialEq, Eq, Hash)]
struct Bucket {
    step: i64,
    cpu: Option<Cpu>,
}

#[derive(Clone, Copy, Default)]
struct Load {
    samples: u64,
    /// The samples that are not idle.
    busy: u64,
}

type Loads = HashMap<Bucket, Load>;

#[derive(Clone)]
struct StepRow {
    all_cpus: Load,
    busy_by_cpu: Vec<u64>,
}

/// Counts the samples in each `step` nanoseconds: all of them, those that are not idle, and those
/// for each CPU. By default the step is a round one that gives a screenful.
pub fn timeline(profile: &Profile, view: &View, step: Option<NonZeroU64>) -> Result<(Table, Account), Error> {
    if !profile.holds.times {
        return Err(Error::Unavailable(format!("this {} input holds no times", profile.format)));
    }
    let mut view = view.clone();
    view.events.truncate(1);
    let steps = Steps::covering(profile, &view, step);
    limits::TIMELINE_CELLS.check(steps.count.saturating_mul(FIRST_COLUMNS.len() + 1))?;

    let workers = PerWorker::<Loads>::default();
    let count = |batch: NamedBatch<'_>| workers.with(|loads| count_batch(batch, &steps, loads));
    let (_, account) = stream(profile, &view, Detail::Label, count, |outcome, _| outcome)?;
    let loads = workers.into_states();
    let cpus: BTreeSet<_> = loads.iter().flat_map(Loads::keys).filter_map(|bucket| bucket.cpu).collect();
    let cpus = Vec::from_iter(cpus);
    limits::TIMELINE_CELLS.check(steps.count.saturating_mul(cpus.len()))?;

    let events = describe_events(profile, &view, &account);
    let mut table = Table::new(format!("{events}; the CPUs' columns leave out idle samples"), &FIRST_COLUMNS);
    table.columns.extend(cpus.iter().map(|cpu| format!("cpu{}", cpu.0)));
    table.columns.push(BAR_COLUMN.into());
    table.rows = cells(&steps, add_up(loads, &steps, &cpus));
    Ok((table, account))
}

fn count_batch(batch: NamedBatch<'_>, steps: &Steps, loads: &mut Loads) -> Result<(), Error> {
    batch.for_each(|named| {
        let sample = named.sample;
        let bucket = Bucket { step: sample.time.div_euclid(steps.nanoseconds), cpu: sample.cpu };
        let load = loads.entry(bucket).or_default();
        load.samples += sample.count;
        if !named.is_idle {
            load.busy += sample.count;
        }
    });
    limits::TIMELINE_CELLS.check(loads.len())
}

/// Adds up what the workers counted. `cpus` is sorted.
fn add_up(loads: Vec<Loads>, steps: &Steps, cpus: &[Cpu]) -> Vec<StepRow> {
    let empty = StepRow { all_cpus: Load::default(), busy_by_cpu: vec![0; cpus.len()] };
    let mut rows = vec![empty; steps.count];
    for (bucket, load) in loads.into_iter().flatten() {
        let row = &mut rows[steps.row_of(bucket.step)];
        row.all_cpus.samples += load.samples;
        row.all_cpus.busy += load.busy;
        if let Some(cpu) = bucket.cpu
            && let Ok(column) = cpus.binary_search(&cpu)
        {
            row.busy_by_cpu[column] += load.busy;
        }
    }
    rows
}

fn cells(steps: &Steps, rows: Vec<StepRow>) -> Vec<Vec<Cell>> {
    let peak = rows.iter().map(|row| row.all_cpus.busy).max().unwrap_or(0).max(1);
    let mut table_rows = Vec::with_capacity(rows.len());
    for (index, row) in rows.into_iter().enumerate() {
        let Load { samples, busy } = row.all_cpus;
        let bar_len = (busy * LONGEST_BAR).div_ceil(peak) as usize;
        let mut cells = Vec::with_capacity(FIRST_COLUMNS.len() + row.busy_by_cpu.len() + 1);
        cells.extend([steps.start_cell(index), steps.start_cell(index + 1)]);
        cells.extend([Cell::Count(samples), Cell::Count(busy)]);
        cells.extend(row.busy_by_cpu.into_iter().map(Cell::Count));
        cells.push(Cell::Text("#".repeat(bar_len)));
        table_rows.push(cells);
    }
    table_rows
}
