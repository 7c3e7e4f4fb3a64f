//! The part of a filter that needs no function names.

use crate::{
    Access, Batch, Diagnostic, Error, Location, Mode, Pattern, Profile, Sample, View, Weight, near_names,
};

/// A view's conditions on samples, worked out for one profile.
pub(crate) struct Selector<'a> {
    view: &'a View,
    /// For each event that is wanted, whether it is sized.
    events: Vec<Option<bool>>,
    threads: Vec<bool>,
    looks_at_samples: bool,
}

fn passes<T>(list: &[T], test: impl Fn(&T) -> bool) -> bool {
    list.is_empty() || list.iter().any(test)
}

impl<'a> Selector<'a> {
    pub fn new(profile: &Profile, view: &'a View) -> Result<Self, Error> {
        check_needs(profile, view)?;
        let filter = &view.filter;
        let mut events = vec![None; profile.events.len()];
        for id in &view.events {
            events[id.index()] = Some(profile.events[id.index()].is_sized);
        }
        let threads = profile.threads.iter().map(|thread| {
            let process = &profile.processes[thread.process.index()];
            passes(&filter.pids, |&pid| pid == process.pid)
                && passes(&filter.tids, |&tid| Some(tid) == thread.tid)
                && passes(&filter.processes, |pattern| pattern.matches(process.label()))
                && passes(&filter.threads, |pattern| pattern.matches(&thread.label()))
                && !(filter.no_idle && thread.is_idle)
        });
        let looks_at_samples = !filter.cpus.is_empty()
            || filter.time.is_some()
            || filter.data.is_some()
            || filter.mode.is_some()
            || view.weight != Weight::Samples
            || events.contains(&Some(true));
        Ok(Self { view, events, threads: threads.collect(), looks_at_samples })
    }

    /// The weight of a sample that passes.
    #[inline(always)]
    pub fn weigh(&self, batch: &Batch, sample: &Sample) -> Option<u64> {
        let is_sized = self.events[sample.event.index()]?;
        match (self.threads[sample.thread.index()], self.looks_at_samples) {
            (false, _) => None,
            (true, false) => Some(sample.count),
            (true, true) => self.weigh_closely(batch, sample, is_sized),
        }
    }

    #[inline(never)]
    fn weigh_closely(&self, batch: &Batch, sample: &Sample, is_sized: bool) -> Option<u64> {
        let access = sample.access(&batch.accesses);
        self.passes(sample, batch.locations[sample.stack().start], access)
            .then(|| self.view.weight.of(sample, is_sized, access))
    }

    fn passes(&self, sample: &Sample, leaf: Location, access: Option<&Access>) -> bool {
        let filter = &self.view.filter;
        let data = access.and_then(|access| access.address);
        (filter.cpus.is_empty() || sample.cpu.is_some_and(|cpu| filter.cpus.contains(&cpu)))
            && filter.time.as_ref().is_none_or(|time| time.contains(&sample.time))
            && filter.data.as_ref().is_none_or(|range| data.is_some_and(|data| range.contains(&data)))
            && filter.mode.is_none_or(|mode| (mode == Mode::Kernel) == leaf.is_kernel())
    }
}

fn check_needs(profile: &Profile, view: &View) -> Result<(), Error> {
    view.check(profile).map_err(|missing| {
        let advice = match missing {
            crate::MissingData::Nodes => " (see --nodes)",
            crate::MissingData::Period => " (see --period)",
            _ => "",
        };
        Error::Unavailable(format!("this {} input holds {missing}{advice}", profile.format))
    })
}

/// A warning for each pattern that matches none of `names`.
pub(crate) fn unmatched<'a>(
    what: &str,
    patterns: &[Pattern],
    names: impl Iterator<Item = &'a str> + Clone,
) -> Vec<Diagnostic> {
    let missed = patterns.iter().filter(|pattern| !names.clone().any(|name| pattern.matches(name)));
    let warn = |pattern: &Pattern| {
        let near = near_names(pattern.text(), names.clone());
        Diagnostic::warning(format!("no {what} matches '{}'{near}", pattern.text()))
    };
    missed.map(warn).collect()
}

/// Warnings for the ids and names in a filter that no sampled thread has.
pub(crate) fn unmatched_threads(profile: &Profile, view: &View) -> Vec<Diagnostic> {
    let (filter, threads) = (&view.filter, profile.threads.iter());
    let processes = threads.clone().map(|thread| &profile.processes[thread.process.index()]);
    let mut found = unmatched("process", &filter.processes, processes.clone().map(|process| process.label()));
    if !filter.threads.is_empty() {
        let labels: Vec<_> = threads.clone().map(|thread| thread.label()).collect();
        found.extend(unmatched("thread", &filter.threads, labels.iter().map(String::as_str)));
    }
    for pid in filter.pids.iter().filter(|&&pid| !processes.clone().any(|process| process.pid == pid)) {
        found.push(Diagnostic::warning(format!("no process with samples has pid {pid}")));
    }
    for tid in filter.tids.iter().filter(|&&tid| !threads.clone().any(|thread| thread.tid == Some(tid))) {
        found.push(Diagnostic::warning(format!("no thread with samples has tid {tid}")));
    }
    found
}
