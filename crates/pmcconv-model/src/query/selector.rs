//! The part of a filter that needs no function names.

use super::view::{Filter, Mode, View, Weight};
use crate::error::Error;
use crate::profile::batch::Batch;
use crate::profile::location::Location;
use crate::profile::process::{Process, Thread};
use crate::profile::sample::{Access, Sample};
use crate::profile::tables::Profile;

/// A view's conditions on samples, worked out for one profile.
pub(crate) struct Selector<'a> {
    view: &'a View,
    /// This is `None` for each event that the view drops.
    events: Vec<Option<KeptEvent>>,
    is_thread_kept: Vec<bool>,
    /// This is false if event and thread decide what is kept, and a sample weighs its count.
    needs_sample_fields: bool,
}

#[derive(Clone, Copy)]
struct KeptEvent {
    is_sized: bool,
}

impl<'a> Selector<'a> {
    /// Fails if the profile lacks something that the view asks about.
    pub fn new(profile: &Profile, view: &'a View) -> Result<Self, Error> {
        view.check(profile).map_err(|missing| {
            Error::Unavailable(format!("this {} input holds {missing}", profile.format))
        })?;
        let filter = &view.filter;
        let mut events = vec![None; profile.events.len()];
        for id in &view.events {
            events[id.index()] = Some(KeptEvent { is_sized: profile.events[id.index()].is_sized });
        }
        let is_kept =
            |thread: &Thread| keeps_thread(filter, thread, &profile.processes[thread.process.index()]);
        let needs_sample_fields = !filter.cpus.is_empty()
            || filter.time.is_some()
            || filter.data.is_some()
            || filter.mode.is_some()
            || view.weight != Weight::Samples
            || events.iter().flatten().any(|event| event.is_sized);
        Ok(Self {
            view,
            events,
            is_thread_kept: profile.threads.iter().map(is_kept).collect(),
            needs_sample_fields,
        })
    }

    /// Returns the weight of a sample, or `None` if the view drops it.
    #[inline(always)]
    pub fn weigh(&self, batch: &Batch, sample: &Sample) -> Option<u64> {
        let event = self.events[sample.event.index()]?;
        if !self.is_thread_kept[sample.thread.index()] {
            return None;
        }
        if self.needs_sample_fields { self.weigh_by_fields(batch, sample, event) } else { Some(sample.count) }
    }

    /// This stays out of line, so that the loop over samples is small for a view that does not need it.
    #[inline(never)]
    fn weigh_by_fields(&self, batch: &Batch, sample: &Sample, event: KeptEvent) -> Option<u64> {
        let access = sample.access(&batch.accesses);
        if !keeps_sample(&self.view.filter, sample, batch.leaf(sample), access) {
            return None;
        }
        Some(self.view.weight.of(sample, event.is_sized, access))
    }
}

fn keeps_thread(filter: &Filter, thread: &Thread, process: &Process) -> bool {
    is_empty_or_any(&filter.pids, |&pid| pid == process.pid)
        && is_empty_or_any(&filter.tids, |&tid| Some(tid) == thread.tid)
        && is_empty_or_any(&filter.processes, |pattern| pattern.matches(process.label()))
        && is_empty_or_any(&filter.threads, |pattern| pattern.matches(&thread.label()))
        && !(filter.no_idle && thread.is_idle)
}

fn is_empty_or_any<T>(list: &[T], test: impl Fn(&T) -> bool) -> bool {
    list.is_empty() || list.iter().any(test)
}

fn keeps_sample(filter: &Filter, sample: &Sample, leaf: Location, access: Option<&Access>) -> bool {
    let data = access.and_then(|access| access.address);
    (filter.cpus.is_empty() || sample.cpu.is_some_and(|cpu| filter.cpus.contains(&cpu)))
        && filter.time.as_ref().is_none_or(|time| time.contains(&sample.time))
        && filter.data.as_ref().is_none_or(|range| data.is_some_and(|data| range.contains(&data)))
        && filter.mode.is_none_or(|mode| (mode == Mode::Kernel) == leaf.is_kernel())
}
