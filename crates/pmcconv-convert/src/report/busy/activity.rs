//! One pass over an event's samples, which notes when each CPU was sampled and how often it was busy.

use super::event_kind::EventKind;
use super::intervals::Intervals;
use crate::quick_view::without_debug_info;
use pmcconv_model::{Cpu, Detail, Error, EventId, NamedBatch, Profile, View, stream};
use std::collections::BTreeMap;
use std::ops::Range;

/// One CPU in one of the recordings that a profile was merged from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Lane {
    /// The number of the profile's seams that lie before the recording.
    pub recording: usize,
    pub cpu: Cpu,
}

pub(super) struct LaneActivity {
    /// This reaches from the first sample to the last, whatever time is wanted.
    pub sampled: Range<i64>,
    /// The samples in the wanted time that are not idle.
    pub busy_samples: u64,
    /// The sum of their periods.
    pub busy_events: u128,
}

#[derive(Default)]
pub(super) struct Activity {
    pub lanes: BTreeMap<Lane, LaneActivity>,
    /// These are gathered only for ticks.
    pub intervals: Intervals,
    pub samples: u64,
    pub idle_samples: u64,
    /// The samples in kernel code that has no name.
    pub unnamed_kernel_samples: u64,
}

impl Activity {
    /// Reads every sample of the event, since those that a filter drops kept their CPU busy too.
    pub fn of(
        profile: &Profile,
        event: EventId,
        kind: EventKind,
        wanted: &Range<i64>,
    ) -> Result<Self, Error> {
        let mut view = View::default();
        view.events = vec![event];
        let view = without_debug_info(profile, &view);
        let mut whole = Self::default();
        let read = |batch: NamedBatch<'_>| Self::of_batch(batch, &profile.seams, kind, wanted);
        stream(profile, &view, Detail::Kind, read, |part, _| {
            whole.merge(part);
            Ok(())
        })?;
        Ok(whole)
    }

    fn of_batch(batch: NamedBatch<'_>, seams: &[i64], kind: EventKind, wanted: &Range<i64>) -> Self {
        let frames = batch.frames();
        let mut activity = Self::default();
        batch.for_each(|named| {
            let sample = named.sample;
            let Some(cpu) = sample.cpu else { return };
            let is_unnamed = named.stack.last().is_some_and(|leaf| frames[leaf.index()].is_placeholder);
            activity.samples += sample.count;
            if named.is_idle {
                activity.idle_samples += sample.count;
            } else if named.is_kernel && is_unnamed {
                activity.unnamed_kernel_samples += sample.count;
            }

            let recording = seams.partition_point(|&seam| seam < sample.time);
            let instant = sample.time..sample.time;
            let key = Lane { recording, cpu };
            if kind == EventKind::Ticks
                && let Some(earlier) = activity.lanes.get(&key)
                && sample.time >= earlier.sampled.end
            {
                activity.intervals.add(sample.time.abs_diff(earlier.sampled.end));
            }
            let lane = activity.lanes.entry(key).or_insert(LaneActivity::at(&instant));
            lane.cover(&instant);
            if !named.is_idle && wanted.contains(&sample.time) {
                lane.busy_samples += sample.count;
                lane.busy_events += u128::from(sample.count) * u128::from(sample.period);
            }
        });
        activity
    }

    fn merge(&mut self, other: Self) {
        for (lane, part) in other.lanes {
            let whole = self.lanes.entry(lane).or_insert(LaneActivity::at(&part.sampled));
            whole.cover(&part.sampled);
            whole.busy_samples += part.busy_samples;
            whole.busy_events += part.busy_events;
        }
        self.intervals.merge(other.intervals);
        self.samples += other.samples;
        self.idle_samples += other.idle_samples;
        self.unnamed_kernel_samples += other.unnamed_kernel_samples;
    }

    /// Returns the time from each recording's first sample on any CPU to its last.
    pub fn sampled_by_recording(&self) -> BTreeMap<usize, Range<i64>> {
        let mut times = BTreeMap::new();
        for (lane, activity) in &self.lanes {
            let time = times.entry(lane.recording).or_insert(activity.sampled.clone());
            *time = hull(time, &activity.sampled);
        }
        times
    }
}

impl LaneActivity {
    fn at(time: &Range<i64>) -> Self {
        Self { sampled: time.clone(), busy_samples: 0, busy_events: 0 }
    }

    fn cover(&mut self, time: &Range<i64>) {
        self.sampled = hull(&self.sampled, time);
    }
}

/// Returns the shortest range that holds both.
fn hull(one: &Range<i64>, other: &Range<i64>) -> Range<i64> {
    one.start.min(other.start)..one.end.max(other.end)
}
