//! `report --bursts` finds the bursts that are planted in seeded logs, and none in steady ones.

use super::compare::printed_rows;
use super::suite::Suite;
use anyhow::{Result, ensure};
use fastrand::Rng;
use pmclog::{
    Allocate, ByteOrder, CallChain, CounterId, Generation, Initialize, Layout, Record, Stamp, WordSize,
    Writer,
};
use rayon::prelude::*;
use serde_json::Value;
use std::ops::Range;

const CPUS: u32 = 8;
/// Each log lasts this many milliseconds.
const DURATION: u32 = 10_000;
const FUNCTIONS: usize = 60;

const TICKS_PER_SECOND: u32 = 1000;
const COUNTER: CounterId = CounterId(0x0F00);
const SOFT_EVENT: u32 = 0x2_0000;
const KERNEL: u64 = 0xFFFF_FFFF_8020_0000;

const STEADY_SEEDS: u64 = 10;
const MAX_FALSE_ALARM_PERCENT: usize = 5;
const BURST_LENGTHS: [u32; 5] = [50, 200, 500, 1000, 2000];
/// A burst's ends must be found to within this many milliseconds, and a tenth of its length.
const TOLERANCE: u32 = 20;

/// A machine whose saturated CPUs each take a sample every millisecond. Times are milliseconds.
#[derive(Clone, Debug, Default)]
struct Load {
    /// Each CPU has its own order of hot functions.
    has_different_mixes: bool,
    /// The chance that a sample repeats the one before it.
    stickiness: f64,
    /// The last CPU's data ends halfway.
    has_early_end: bool,
    /// One thread with a function of its own hops to another CPU every second.
    has_migration: bool,
    bursts: Vec<Burst>,
}

#[derive(Clone, Debug)]
struct Burst {
    time: Range<u32>,
    cpus: Range<u32>,
    function: usize,
    /// The part of its CPUs' samples that it takes over.
    part: f64,
}

pub fn check(suite: &Suite) -> Result<String> {
    let steady = steady_loads();
    let found = reports(suite, &steady)?;
    let alarms: Vec<_> = steady.iter().zip(&found).filter(|(_, rows)| !rows.is_empty()).collect();
    ensure!(
        100 * alarms.len() <= MAX_FALSE_ALARM_PERCENT * steady.len(),
        "{} of {} steady logs have a burst: {alarms:?}",
        alarms.len(),
        steady.len()
    );

    let bursty = bursty_loads();
    for (load, rows) in bursty.iter().zip(reports(suite, &bursty)?) {
        let is_listed = |burst: &Burst| rows.iter().any(|row| burst.is_in(row));
        let is_right = rows.len() == load.bursts.len() && load.bursts.iter().all(is_listed);
        ensure!(is_right, "{load:?} gives {}", Value::from(rows));
    }
    Ok(format!(
        "exactly the planted bursts of 50 ms to 2 s are found in {} logs; {} of {} steady ones have a burst",
        bursty.len(),
        alarms.len(),
        steady.len()
    ))
}

fn steady_loads() -> Vec<Load> {
    let different = Load { has_different_mixes: true, ..Load::default() };
    let kinds = [
        Load::default(),
        Load { stickiness: 0.7, ..Load::default() },
        Load { stickiness: 0.95, ..different.clone() },
        Load { has_early_end: true, ..different.clone() },
        Load { has_migration: true, ..Load::default() },
        different,
    ];
    (0..STEADY_SEEDS).flat_map(|_| kinds.clone()).collect()
}

fn bursty_loads() -> Vec<Load> {
    let mut rng = Rng::with_seed(0);
    let mut loads = Vec::new();
    for length in BURST_LENGTHS {
        let start = rng.u32(0..DURATION / 2 - length);
        let cpu = rng.u32(0..CPUS - 1);
        let new = Burst { time: start..start + length, cpus: cpu..cpu + 1, function: FUNCTIONS, part: 0.9 };
        let familiar = Burst { function: 3, ..new.clone() };
        let again = Burst { time: start + DURATION / 2..start + DURATION / 2 + length, ..new.clone() };
        let with =
            |bursts: &[&Burst]| Load { bursts: bursts.iter().copied().cloned().collect(), ..Load::default() };
        loads.extend([
            with(&[&new]),
            with(&[&familiar]),
            with(&[&Burst { part: 0.5, ..new.clone() }]),
            with(&[&Burst { cpus: 2..6, ..familiar.clone() }]),
            with(&[&new, &again]),
            with(&[&familiar, &Burst { cpus: CPUS - 1..CPUS, ..again }]),
            Load { has_different_mixes: true, has_early_end: true, ..with(&[&new]) },
            Load { stickiness: 0.5, ..with(&[&new]) },
        ]);
    }
    loads
}

/// Returns the rows that each load gives. Its place in the list is its seed.
fn reports(suite: &Suite, loads: &[Load]) -> Result<Vec<Vec<Value>>> {
    let report = |(seed, load): (usize, &Load)| {
        let input = suite.scratch(&format!("bursts-{seed}.pmc"));
        std::fs::write(&input, load.log(seed as u64)?)?;
        let rows = printed_rows(suite.pmcconv("report", &input).args(["--bursts", "--addresses"]))?;
        std::fs::remove_file(input)?;
        Ok(rows)
    };
    loads.par_iter().enumerate().map(report).collect()
}

/// A function is one address, which is also its name, so the logs need no root.
fn address(function: usize) -> u64 {
    KERNEL + function as u64
}

impl Load {
    /// Returns an hwpmc log, whose clock counts milliseconds.
    fn log(&self, seed: u64) -> Result<Vec<u8>> {
        let layout = Layout::new(Generation::B10, ByteOrder::Little, WordSize::Eight);
        let mut writer = Writer::new(Vec::new(), layout);
        let mut write =
            |time: u32, record: Record<'_>| writer.write(Stamp::Ticks(1 + u64::from(time)), &record);
        let mut initialize = Initialize::new(layout.generation);
        initialize.tick_hz = TICKS_PER_SECOND.into();
        write(0, Record::Initialize(initialize))?;
        let name = Some(&b"TICK"[..]);
        write(
            0,
            Record::Allocate(Allocate { counter: COUNTER, event: SOFT_EVENT, flags: 0, rate: 1, name }),
        )?;

        let mut rng = Rng::with_seed(seed);
        let mut running = [0; CPUS as usize];
        for time in 0..DURATION {
            let cpus = if self.has_early_end && time >= DURATION / 2 { CPUS - 1 } else { CPUS };
            for cpu in 0..cpus {
                let function = &mut running[cpu as usize];
                if time == 0 || rng.f64() >= self.stickiness {
                    *function = self.draw_function(&mut rng, time, cpu);
                }
                let stack = [address(*function)];
                let mut chain = CallChain::new(COUNTER, 0, &stack);
                chain.cpu = cpu as u16;
                chain.tid = Some(1);
                write(time, Record::CallChain(chain))?;
            }
        }
        write(DURATION, Record::CloseLog)?;
        Ok(writer.into_inner())
    }

    fn draw_function(&self, rng: &mut Rng, time: u32, cpu: u32) -> usize {
        let burst = self.bursts.iter().find(|burst| burst.time.contains(&time) && burst.cpus.contains(&cpu));
        if let Some(burst) = burst
            && rng.f64() < burst.part
        {
            return burst.function;
        }
        if self.has_migration && time / TICKS_PER_SECOND % CPUS == cpu {
            return FUNCTIONS;
        }
        // This is near Zipf's law, which real logs follow.
        let rank = (FUNCTIONS as f64).powf(rng.f64()) as usize - 1;
        let shift = if self.has_different_mixes { 7 * cpu as usize } else { 0 };
        (rank + shift) % FUNCTIONS
    }
}

impl Burst {
    fn is_in(&self, row: &Value) -> bool {
        let tolerance = f64::from(TOLERANCE + self.time.len() as u32 / 10);
        let is_near = |key: &str, time: u32| {
            row[key].as_f64().is_some_and(|seconds| (1000.0 * seconds - f64::from(time)).abs() <= tolerance)
        };
        let cpus = match self.cpus.len() {
            1 => self.cpus.start.to_string(),
            _ => format!("{}-{}", self.cpus.start, self.cpus.end - 1),
        };
        is_near("from", self.time.start)
            && is_near("to", self.time.end)
            && row["cpus"] == cpus
            && row["function"] == format!("{:#x}", address(self.function))
    }
}
