//! The spans in which a profile departs from its usual mix.
//!
//! `mix` counts each CPU's innermost functions in bins of time, and makes a `lane` of each CPU. `scan`
//! finds the spans in which a function's share of a lane rose by more than its `noise` explains. `gather`
//! joins what the lanes found into bursts. docs/time.md describes the method.

mod gather;
mod lane;
mod mix;
mod noise;
mod scan;
mod share;

pub(crate) use mix::{LeafSample, Mix};

use super::cell::Cell;
use super::table::{SCREENFUL, Table};
use super::title::describe_events;
use pmcconv_model::{Account, Cpu, Detail, Error, FrameId, NamedBatch, Profile, View, stream};
use std::ops::Range;

const COLUMNS: [&str; 7] = ["from", "to", "samples", "burst_percent", "usual_percent", "cpus", "function"];
const HOW_TO_READ: &str =
    "Times are seconds. The shares are the function's own, of the samples on those CPUs.";

/// A span in which a function took far more of some CPUs than it usually does.
pub(crate) struct Burst {
    /// Nanoseconds from the start of the recording.
    pub time: Range<i64>,
    /// They are sorted. There are none if the input does not name CPUs.
    pub cpus: Vec<Cpu>,
    /// The innermost frame that grew most.
    pub function: FrameId,
    /// The function's own samples on those CPUs within the span.
    pub samples: u64,
    /// Its share of those CPUs' samples within the span, from 0 to 1.
    pub share: f64,
    /// The share that it would have had if the span were like the rest of the recording.
    pub usual_share: f64,
}

/// Lists the spans in which a function took far more of some CPUs than it usually does, strongest first.
/// A steady load has none.
pub fn bursts(profile: &Profile, view: &View) -> Result<(Table, Account), Error> {
    if !profile.holds.times {
        return Err(Error::Unavailable(format!("this {} input holds no times", profile.format)));
    }
    let mut view = view.clone();
    view.events.truncate(1);
    let mut mix = Mix::new(profile, &view);
    // A page has the same detail, and so finds the same bursts.
    let (frames, account) = stream(profile, &view, Detail::Function, leaf_samples, |samples, _| {
        samples.into_iter().for_each(|sample| mix.add(sample));
        Ok(())
    })?;
    let bursts = mix.into_bursts();

    let events = describe_events(profile, &view, &account);
    let mut table = Table::new(format!("{events}; {}", summary(&bursts)), &COLUMNS);
    table.default_top = Some(SCREENFUL);
    table.layout.names = vec!["cpus", "function"];
    table.layout.spare(&["samples"]);
    if !bursts.is_empty() {
        table.notes.push(HOW_TO_READ.into());
    }
    table.rows = bursts.iter().map(|burst| cells(burst, &frames[burst.function.index()].label)).collect();
    Ok((table, account))
}

fn leaf_samples(batch: NamedBatch<'_>) -> Vec<LeafSample> {
    let mut samples = Vec::new();
    batch.for_each(|named| {
        if let Some(&function) = named.stack.last() {
            let sample = named.sample;
            samples.push(LeafSample { time: sample.time, cpu: sample.cpu, function, count: sample.count });
        }
    });
    samples
}

fn summary(bursts: &[Burst]) -> String {
    match bursts.len() {
        0 => "no burst stands out from the noise".into(),
        1 => "1 burst".into(),
        count => format!("{count} bursts, strongest first"),
    }
}

fn cells(burst: &Burst, function: &str) -> Vec<Cell> {
    vec![
        Cell::time(burst.time.start),
        Cell::time(burst.time.end),
        Cell::Count(burst.samples),
        Cell::Percent(100.0 * burst.share),
        Cell::Percent(100.0 * burst.usual_share),
        if burst.cpus.is_empty() { Cell::Empty } else { Cell::Text(cpu_list(&burst.cpus)) },
        Cell::text(function),
    ]
}

/// Spells sorted CPUs as in `1,2,4-7`.
fn cpu_list(cpus: &[Cpu]) -> String {
    let spell = |neighbours: &[Cpu]| match neighbours {
        [first, _, .., last] => format!("{}-{}", first.0, last.0),
        few => few.iter().map(|cpu| cpu.0.to_string()).collect::<Vec<_>>().join(","),
    };
    cpus.chunk_by(|cpu, next| cpu.0 + 1 == next.0).map(spell).collect::<Vec<_>>().join(",")
}
