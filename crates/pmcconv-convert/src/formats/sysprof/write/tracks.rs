//! Counters worked out from the samples: how busy each CPU was, and how often other events fired.

use pmcconv_model::{Counter, NamedSample, Profile};

const STEPS: usize = 512;
/// With fewer samples in a step, a track is mostly noise.
const SAMPLES_IN_STEP: u64 = 25;
const MOST_CPUS: usize = 1024;
pub(super) const CPU_PERCENT: &str = "CPU Percent";

/// Sums over time. A series is empty until it is needed.
#[derive(Default)]
pub(super) struct Tracks {
    /// For each CPU: idle samples, then the others.
    cpus: Vec<Vec<u64>>,
    events: Vec<Vec<u64>>,
}

#[inline(always)]
fn series(all: &mut Vec<Vec<u64>>, index: usize) -> &mut [u64] {
    if all.get(index).is_none_or(Vec::is_empty) {
        begin_series(all, index);
    }
    &mut all[index]
}

#[cold]
fn begin_series(all: &mut Vec<Vec<u64>>, index: usize) {
    all.resize(all.len().max(index + 1), Vec::new());
    all[index] = vec![0; STEPS];
}

/// How a profile's time is cut up.
#[derive(Clone, Copy)]
pub(super) struct Steps {
    start: i64,
    /// Steps in a nanosecond, in units of 2^-64.
    rate: u64,
}

impl Steps {
    pub fn of(profile: &Profile) -> Self {
        Self { start: profile.span.start, rate: u64::MAX / step_len(profile).max(1) as u64 }
    }

    #[inline(always)]
    fn at(self, time: i64) -> usize {
        // The rate is rounded down, and the 1 makes up for that.
        let steps = (u128::from((time - self.start).max(0) as u64 + 1) * u128::from(self.rate)) >> 64;
        (steps as usize).min(STEPS - 1)
    }
}

fn step_len(profile: &Profile) -> i64 {
    profile.duration() / STEPS as i64 + 1
}

impl Tracks {
    #[inline(always)]
    pub fn add(&mut self, steps: Steps, named: &NamedSample<'_>, is_main_event: bool) {
        let (sample, step) = (named.sample, steps.at(named.sample.time));
        match sample.cpu.map(|cpu| usize::from(cpu.0)) {
            _ if !is_main_event => {
                let sum = &mut series(&mut self.events, sample.event.index())[step];
                *sum = sum.saturating_add(sample.period.max(1));
            }
            Some(cpu @ ..MOST_CPUS) => {
                series(&mut self.cpus, 2 * cpu + usize::from(!named.is_idle))[step] += 1
            }
            _ => {}
        }
    }

    pub fn absorb(&mut self, other: &Self) {
        for (own, other) in [(&mut self.cpus, &other.cpus), (&mut self.events, &other.events)] {
            for (index, steps) in other.iter().enumerate().filter(|(_, steps)| !steps.is_empty()) {
                series(own, index)
                    .iter_mut()
                    .zip(steps)
                    .for_each(|(sum, part)| *sum = sum.saturating_add(*part));
            }
        }
    }

    /// A CPU counts as fully busy at the rate of samples that the busier steps reach.
    pub fn cpu_counters(&mut self, profile: &Profile) -> Vec<Counter> {
        let cpus = self.cpus.len().div_ceil(2);
        let sampled = self.cpus.chunks(2).filter(|pair| pair.iter().any(|steps| !steps.is_empty())).count();
        let merged = steps_to_merge(self.cpus.iter().flatten().sum::<u64>() / sampled.max(1) as u64);
        let mut merge = |index| -> Vec<u64> {
            series(&mut self.cpus, index).chunks(merged).map(|c| c.iter().sum()).collect()
        };
        let tracks: Vec<Vec<_>> =
            (0..cpus).map(|cpu| merge(2 * cpu).into_iter().zip(merge(2 * cpu + 1)).collect()).collect();
        let mut totals: Vec<_> =
            tracks.iter().flatten().map(|(idle, busy)| idle + busy).filter(|&all| all > 0).collect();
        totals.sort_unstable();
        let Some(&full) = totals.get(totals.len() * 3 / 4) else {
            return Vec::new();
        };
        let share = |&(idle, busy): &(u64, u64)| 100.0 * busy as f64 / full.max(idle + busy) as f64;
        let counter = |name: String, values: Vec<f64>| {
            let mut counter = Counter::new(CPU_PERCENT, name, "estimated from the samples");
            counter.points = points(profile, merged, values);
            counter
        };
        let mean = |step: usize| tracks.iter().map(|track| share(&track[step])).sum::<f64>() / sampled as f64;
        let each = tracks
            .iter()
            .enumerate()
            .map(|(cpu, track)| counter(format!("Total CPU {cpu}"), track.iter().map(share).collect()));
        each.chain([counter("Combined".into(), (0..STEPS / merged).map(mean).collect())]).collect()
    }

    pub fn event_counters(&self, profile: &Profile) -> Vec<Counter> {
        let sampled = self.events.iter().enumerate().filter(|(_, steps)| !steps.is_empty());
        let counter = |(index, steps): (usize, &Vec<u64>)| {
            let event = &profile.events[index];
            let (merged, unit) =
                (steps_to_merge(event.samples), if event.period.is_some() { "events" } else { "samples" });
            let seconds = crate::units::seconds(step_len(profile)) * merged as f64;
            let rates =
                steps.chunks(merged).map(|sums| sums.iter().map(|&sum| sum as f64).sum::<f64>() / seconds);
            let mut counter = Counter::new("events", &event.name, format!("{unit} a second"));
            counter.points = points(profile, merged, rates.collect());
            counter
        };
        sampled.map(counter).collect()
    }
}

fn steps_to_merge(samples: u64) -> usize {
    ((STEPS as u64 * SAMPLES_IN_STEP).div_ceil(samples.max(1)) as usize).next_power_of_two().min(STEPS / 8)
}

/// Each value stands in the middle of its step, and the first and last reach the ends.
fn points(profile: &Profile, merged: usize, values: Vec<f64>) -> Vec<(i64, f64)> {
    let (span, len) = (&profile.span, step_len(profile) * merged as i64);
    let middles =
        (0..).zip(&values).map(|(step, &value)| ((span.start + step * len + len / 2).min(span.end), value));
    let (first, last) =
        (values.first().map(|&value| (span.start, value)), values.last().map(|&value| (span.end, value)));
    first.into_iter().chain(middles).chain(last).collect()
}
