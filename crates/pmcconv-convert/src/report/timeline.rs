//! Tables over time.

use super::cell::Cell;
use super::table::Table;
use crate::limits;
use crate::units::seconds;
use foldhash::HashMap;
use pmcconv_model::{Account, Cpu, Detail, Error, NamedBatch, PerWorker, Profile, View, stream};
use std::collections::BTreeSet;
use std::num::NonZeroU64;

const MOST_ROWS: u64 = 40;
const BAR_LEN: u64 = 30;

/// The samples in each `step` nanoseconds: all, those that are not idle, and those for each CPU.
/// By default the step is a round one that gives a screenful.
pub fn timeline(profile: &Profile, view: &View, step: Option<NonZeroU64>) -> Result<(Table, Account), Error> {
    if !profile.holds.times {
        return Err(Error::Unavailable(format!("this {} input holds no times", profile.format)));
    }
    let mut view = view.clone();
    view.events.truncate(1);
    let asked = view.filter.time.as_ref().unwrap_or(&profile.span);
    let (start, end) = (asked.start.max(profile.span.start), asked.end.min(profile.span.end));
    let mut round_steps = (3..18).flat_map(|power| [1, 2, 5].map(|digit| digit * 10u64.pow(power)));
    let step =
        step.map(u64::from).or_else(|| round_steps.find(|step| end.abs_diff(start) / step < MOST_ROWS));
    let step = step.map_or(i64::MAX / 2, |step| step.min(i64::MAX as u64 / 2) as i64);
    let steps = start.div_euclid(step)..=end.div_euclid(step);
    let row_count = usize::try_from(steps.end().saturating_sub(*steps.start())).unwrap_or(0) + 1;
    limits::TABLE_CELLS.check(row_count.saturating_mul(5))?;

    let workers = PerWorker::<HashMap<(i64, Option<Cpu>), [u64; 2]>>::default();
    let count = |batch: NamedBatch<'_>| {
        workers.with(|counts| {
            batch.for_each(|named| {
                let key = (named.sample.time.div_euclid(step), named.sample.cpu);
                counts.entry(key).or_default()[usize::from(!named.is_idle)] += named.sample.count;
            });
            limits::TABLE_CELLS.check(counts.len())
        })
    };
    let (_, account) = stream(profile, &view, Detail::Label, count, |checked, _| checked)?;
    let counts = workers.into_states();
    let cpus: Vec<_> = counts
        .iter()
        .flatten()
        .filter_map(|((_, cpu), _)| *cpu)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect();
    limits::TABLE_CELLS.check(row_count.saturating_mul(cpus.len()))?;
    let mut rows = vec![vec![0; 2 + cpus.len()]; row_count];
    for ((step, cpu), [idle, busy]) in counts.into_iter().flatten() {
        let row = &mut rows[((step - steps.start()).max(0) as usize).min(row_count - 1)];
        (row[0], row[1]) = (row[0] + idle + busy, row[1] + busy);
        cpus.binary_search(&cpu.unwrap_or(Cpu(u16::MAX)))
            .into_iter()
            .for_each(|column| row[2 + column] += busy);
    }

    let title =
        format!("{}; the CPUs' columns leave out idle samples", super::title(profile, &view, &account));
    let mut table = Table::new(title, &["from", "to", "samples", "busy"]);
    table.columns.extend(cpus.iter().map(|cpu| format!("cpu{}", cpu.0)).chain(["load".into()]));
    let (peak, digits) = (
        rows.iter().map(|row| row[1]).max().unwrap_or(0).max(1),
        9usize.saturating_sub(step.ilog10() as usize),
    );
    table.rows.extend(steps.zip(rows).map(|(index, row)| {
        let times = [index, index + 1]
            .map(|index| Cell::Number { value: seconds(index.saturating_mul(step)), decimals: digits + 1 });
        let bar = Cell::Text("#".repeat((row[1] * BAR_LEN).div_ceil(peak) as usize));
        times.into_iter().chain(row.into_iter().map(Cell::Count)).chain([bar]).collect()
    }));
    Ok((table, account))
}

/// Every value of every counter, in time order.
pub fn counters(profile: &Profile, view: &View) -> Table {
    let values = profile
        .counters
        .iter()
        .flat_map(|counter| counter.points.iter().map(move |&(time, value)| (time, counter, value)));
    let mut values: Vec<_> = values
        .filter(|(time, ..)| view.filter.time.as_ref().is_none_or(|wanted| wanted.contains(time)))
        .collect();
    values.sort_by_key(|&(time, ..)| time);
    let mut table =
        Table::new(format!("{} counters", profile.counters.len()), &["time", "category", "counter", "value"]);
    table.rows.extend(values.into_iter().map(|(time, counter, value)| {
        vec![
            Cell::Number { value: seconds(time), decimals: 3 },
            Cell::text(&counter.category),
            Cell::text(&counter.name),
            Cell::Number { value, decimals: 2 },
        ]
    }));
    table
}
