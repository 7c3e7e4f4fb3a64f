//! Counting a recording's samples by counter and by CPU.

use crate::history::{RawTime, TimeSpan};
use foldhash::HashMap;
use pmcconv_model::Cpu;
use pmclog::CounterId;

/// The samples that one CPU took.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct CpuSamples {
    pub samples: u64,
    /// The times of its first and last samples.
    pub span: TimeSpan,
}

/// Samples in a row that are of one counter and one CPU. Such runs are long, so few samples need a hash table.
pub(super) struct SampleRun {
    counter: CounterId,
    /// The oldest kind of sample names no CPU.
    cpu: Option<Cpu>,
    taken: CpuSamples,
}

impl SampleRun {
    #[inline(always)]
    pub fn of_sample(counter: CounterId, cpu: Option<Cpu>, time: RawTime) -> Self {
        Self { counter, cpu, taken: CpuSamples { samples: 1, span: TimeSpan::at(time) } }
    }
}

impl CpuSamples {
    #[inline(always)]
    fn absorb(&mut self, other: Self) {
        self.samples += other.samples;
        self.span = self.span.union(other.span);
    }
}

/// The samples of each CPU.
#[derive(Default)]
pub(super) struct CpuTally(pub HashMap<Cpu, CpuSamples>);

impl CpuTally {
    pub fn add(&mut self, cpu: Cpu, taken: CpuSamples) {
        self.0.entry(cpu).and_modify(|known| known.absorb(taken)).or_insert(taken);
    }
}

/// Adds `next` to the `open` run if it is of the same counter and CPU. If not, that run is counted and ends.
#[inline(always)]
pub(super) fn extend_run(
    open: &mut Option<SampleRun>,
    next: SampleRun,
    counts: &mut HashMap<CounterId, u64>,
    cpus: &mut CpuTally,
) {
    match open {
        Some(run) if run.counter == next.counter && run.cpu == next.cpu => run.taken.absorb(next.taken),
        _ => end_run(open.replace(next), counts, cpus),
    }
}

#[inline(never)]
pub(super) fn end_run(run: Option<SampleRun>, counts: &mut HashMap<CounterId, u64>, cpus: &mut CpuTally) {
    let Some(run) = run else {
        return;
    };
    *counts.entry(run.counter).or_default() += run.taken.samples;
    if let Some(cpu) = run.cpu {
        cpus.add(cpu, run.taken);
    }
}
