//! Counters that are derived from the samples: how busy each CPU was, and how often other events fired.
//!
//! The recording is cut into equal *steps*, and samples are added up in each. Where samples are few,
//! neighbouring steps are joined, so that each point of a counter stands for several.

use crate::units::seconds;
use pmcconv_model::{Counter, NamedSample, Profile, Sample};

const STEPS: usize = 512;
/// With fewer samples behind each point, a track is mostly noise.
const SAMPLES_PER_POINT: u64 = 25;
const FEWEST_POINTS: usize = 8;
/// Samples on CPUs from this number up feed no track.
const MOST_CPUS: usize = 1024;
/// The viewers draw the counters of this category as CPU tracks.
const CPU_CATEGORY: &str = "CPU Percent";

/// Finds the step that a time lies in. This is done for every sample, so it multiplies by a
/// reciprocal rather than divide: with steps of 4 ns, 9 ns is in step `(9 + 1) * (u64::MAX / 4) >> 64`,
/// which is 2.
#[derive(Clone, Copy)]
pub(super) struct TimeSteps {
    start: i64,
    /// The steps in a nanosecond, in units of 2^-64.
    rate: u64,
}

impl TimeSteps {
    pub fn of(profile: &Profile) -> Self {
        Self { start: profile.span.start, rate: u64::MAX / step_len(profile).max(1) as u64 }
    }

    #[inline(always)]
    fn step_at(self, time: i64) -> usize {
        let elapsed = (time - self.start).max(0) as u64;
        // The rate is rounded down, and the added nanosecond makes up for that.
        let step = (u128::from(elapsed + 1) * u128::from(self.rate)) >> u64::BITS;
        (step as usize).min(STEPS - 1)
    }
}

fn step_len(profile: &Profile) -> i64 {
    profile.duration() / STEPS as i64 + 1
}

/// A series of sums, one for each step, for each CPU or event. A series is empty until it is needed.
#[derive(Default)]
struct StepSums(Vec<Vec<u64>>);

impl StepSums {
    #[inline(always)]
    fn series(&mut self, index: usize) -> &mut [u64] {
        if !self.has_series(index) {
            self.begin_series(index);
        }
        &mut self.0[index]
    }

    #[inline(always)]
    fn has_series(&self, index: usize) -> bool {
        self.0.get(index).is_some_and(|series| !series.is_empty())
    }

    #[cold]
    fn begin_series(&mut self, index: usize) {
        self.0.resize(self.0.len().max(index + 1), Vec::new());
        self.0[index] = vec![0; STEPS];
    }

    fn merge(&mut self, other: &Self) {
        for (index, series) in other.0.iter().enumerate().filter(|(_, series)| !series.is_empty()) {
            for (sum, part) in self.series(index).iter_mut().zip(series) {
                *sum = sum.saturating_add(*part);
            }
        }
    }

    fn total(&self) -> u64 {
        self.0.iter().flatten().sum()
    }
}

/// The sums from which the counters are made. Each worker has its own, and they are merged at the end.
#[derive(Default)]
pub(super) struct Tracks {
    idle_by_cpu: StepSums,
    busy_by_cpu: StepSums,
    /// The periods of the events that are not written as samples.
    by_event: StepSums,
}

pub(super) struct DerivedCounters {
    pub counters: Vec<Counter>,
    /// How many CPUs have a track among them.
    pub cpu_count: usize,
}

/// The samples of one CPU at one point.
#[derive(Clone, Copy)]
struct CpuLoad {
    idle: u64,
    busy: u64,
}

impl CpuLoad {
    fn total(self) -> u64 {
        self.idle + self.busy
    }

    /// `full` is the number of samples that a fully busy CPU has at one point.
    fn percent_busy(self, full: u64) -> f64 {
        100.0 * self.busy as f64 / full.max(self.total()) as f64
    }
}

impl Tracks {
    #[inline(always)]
    pub fn add_to_cpu(&mut self, steps: TimeSteps, named: &NamedSample<'_>) {
        if let Some(cpu @ ..MOST_CPUS) = named.sample.cpu.map(|cpu| usize::from(cpu.0)) {
            let sums = if named.is_idle { &mut self.idle_by_cpu } else { &mut self.busy_by_cpu };
            sums.series(cpu)[steps.step_at(named.sample.time)] += 1;
        }
    }

    #[inline(always)]
    pub fn add_to_event(&mut self, steps: TimeSteps, sample: &Sample) {
        let sum = &mut self.by_event.series(sample.event.index())[steps.step_at(sample.time)];
        *sum = sum.saturating_add(sample.period.max(1));
    }

    pub fn merge(&mut self, other: &Self) {
        self.idle_by_cpu.merge(&other.idle_by_cpu);
        self.busy_by_cpu.merge(&other.busy_by_cpu);
        self.by_event.merge(&other.by_event);
    }

    /// The load of the CPUs is estimated only if the profile has no measured one.
    pub fn into_counters(mut self, profile: &Profile) -> DerivedCounters {
        let mut counters = self.event_counters(profile);
        let has_measured_load = profile.counters.iter().any(|counter| counter.category == CPU_CATEGORY);
        if has_measured_load {
            return DerivedCounters { counters, cpu_count: 0 };
        }
        let cpu_count = self.idle_by_cpu.0.len().max(self.busy_by_cpu.0.len());
        counters.extend(self.cpu_counters(profile, cpu_count));
        DerivedCounters { counters, cpu_count }
    }

    fn event_counters(&self, profile: &Profile) -> Vec<Counter> {
        let mut counters = Vec::new();
        for (event, series) in profile.events.iter().zip(&self.by_event.0) {
            if series.is_empty() {
                continue;
            }
            let joined = steps_per_point(event.samples);
            let seconds_per_point = seconds(step_len(profile)) * joined as f64;
            let rate = |sums: &[u64]| sums.iter().map(|&sum| sum as f64).sum::<f64>() / seconds_per_point;
            let rates: Vec<_> = series.chunks(joined).map(rate).collect();
            let unit = if event.period.is_some() { "events" } else { "samples" };
            let mut counter = Counter::new("events", &event.name, format!("{unit} a second"));
            add_points(&mut counter, profile, &rates);
            counters.push(counter);
        }
        counters
    }

    /// Returns a counter for each CPU, and one for the mean of those that have samples.
    fn cpu_counters(&mut self, profile: &Profile, cpu_count: usize) -> Vec<Counter> {
        let is_sampled = |&cpu: &usize| self.idle_by_cpu.has_series(cpu) || self.busy_by_cpu.has_series(cpu);
        let sampled_cpus = (0..cpu_count).filter(is_sampled).count();
        let samples = self.idle_by_cpu.total() + self.busy_by_cpu.total();
        let joined = steps_per_point(samples / sampled_cpus.max(1) as u64);
        let loads: Vec<_> = (0..cpu_count).map(|cpu| self.loads(cpu, joined)).collect();
        let Some(full) = samples_at_full_load(&loads) else {
            return Vec::new();
        };

        let percents: Vec<Vec<_>> =
            loads.iter().map(|cpu| cpu.iter().map(|load| load.percent_busy(full)).collect()).collect();
        let mean_at = |point: usize| percents.iter().map(|cpu| cpu[point]).sum::<f64>() / sampled_cpus as f64;
        let means: Vec<_> = (0..STEPS / joined).map(mean_at).collect();

        let mut counters = Vec::new();
        for (cpu, percents) in percents.iter().enumerate() {
            counters.push(cpu_counter(&format!("Total CPU {cpu}"), profile, percents));
        }
        counters.push(cpu_counter("Combined", profile, &means));
        counters
    }

    fn loads(&mut self, cpu: usize, steps_per_point: usize) -> Vec<CpuLoad> {
        let idle = self.idle_by_cpu.series(cpu).chunks(steps_per_point);
        let busy = self.busy_by_cpu.series(cpu).chunks(steps_per_point);
        idle.zip(busy)
            .map(|(idle, busy)| CpuLoad { idle: idle.iter().sum(), busy: busy.iter().sum() })
            .collect()
    }
}

/// A CPU counts as fully busy at the upper quartile of all points that have samples.
fn samples_at_full_load(loads: &[Vec<CpuLoad>]) -> Option<u64> {
    let mut totals: Vec<_> =
        loads.iter().flatten().map(|load| load.total()).filter(|&total| total > 0).collect();
    totals.sort_unstable();
    totals.get(totals.len() * 3 / 4).copied()
}

/// The result is a power of two, so that it divides [`STEPS`].
fn steps_per_point(samples: u64) -> usize {
    let wanted = (STEPS as u64 * SAMPLES_PER_POINT).div_ceil(samples.max(1)) as usize;
    wanted.next_power_of_two().min(STEPS / FEWEST_POINTS)
}

fn cpu_counter(name: &str, profile: &Profile, percents: &[f64]) -> Counter {
    let mut counter = Counter::new(CPU_CATEGORY, name, "estimated from the samples");
    add_points(&mut counter, profile, percents);
    counter
}

/// Spreads values evenly over the profile's span. Each stands in the middle of its steps, and the
/// first and the last are repeated at the ends.
fn add_points(counter: &mut Counter, profile: &Profile, values: &[f64]) {
    let span = &profile.span;
    let point_len = step_len(profile) * (STEPS / values.len()) as i64;
    counter.points.push((span.start, values[0]));
    for (index, &value) in (0..).zip(values) {
        let middle = span.start + index * point_len + point_len / 2;
        counter.points.push((middle.min(span.end), value));
    }
    counter.points.push((span.end, values[values.len() - 1]));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn multiplying_by_the_rate_finds_the_step_that_dividing_does() {
        const MINUTE: i64 = 60_000_000_000;
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let mut profile = Profile::new("test");
            let start = rng.i64(-MINUTE..MINUTE);
            profile.span = start..start + (rng.i64(0..MINUTE) >> rng.u32(..36));
            let len = step_len(&profile);
            let step = rng.usize(..STEPS);
            let first = start + step as i64 * len;
            for time in [first, first + len - 1] {
                assert_eq!(TimeSteps::of(&profile).step_at(time), step, "{time} in {:?}", profile.span);
            }
        }
    }
}
