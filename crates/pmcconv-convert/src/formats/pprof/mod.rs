//! Writing pprof's gzipped protobuf.
//!
//! Protobuf reads messages that follow one another as one message. So the samples are written a few
//! at a time, and the tables that they refer to come last.

mod proto;
pub(crate) mod read;
mod tables;

use crate::formats::job::Job;
use crate::sink::Sink;
use flate2::write::GzEncoder;
use pmcconv_model::{Account, Detail, Error, Event, Group, GroupBy, Profile, Row, View, Weight, tally};
use prost::Message;
use std::io::Write;
use tables::{LocationTable, StringTable};

const SAMPLES_PER_MESSAGE: usize = 4096;

pub(crate) fn write(job: &Job<'_>, sink: Sink<'_>) -> Result<Account, Error> {
    let profile = job.profile;
    let columns = ValueColumns::new(profile, job.view);
    let mut view = job.view.clone();
    view.group_by = labelled_properties(profile);
    view.weight = columns.weight;
    let stacks = tally(profile, &view, Detail::Address)?;

    let mut strings = StringTable::new();
    let mut last_message = columns.describe(&mut strings);
    last_message.time_nanos = profile.started.unwrap_or(0);
    last_message.duration_nanos = profile.duration();
    let labels: Vec<_> = stacks.groups.iter().map(|group| labels(profile, group, &mut strings)).collect();

    let mut gzip = GzEncoder::new(sink, flate2::Compression::fast());
    let mut locations = LocationTable::new(&stacks.frames);
    for rows in stacks.rows.chunks(SAMPLES_PER_MESSAGE) {
        let samples = rows.iter().map(|row| proto::Sample {
            location_id: locations.ids(stacks.stack(row)),
            value: columns.values(row),
            label: labels[row.group.index()].clone(),
        });
        let message = proto::Profile { sample: samples.collect(), ..Default::default() };
        gzip.write_all(&message.encode_to_vec())?;
    }
    locations.add_to(&mut last_message, profile, &mut strings);
    last_message.string_table = strings.into_strings();
    gzip.write_all(&last_message.encode_to_vec())?;
    gzip.finish()?;
    Ok(stacks.account)
}

/// Returns the properties that become labels. Samples that differ in one must be kept apart.
fn labelled_properties(profile: &Profile) -> Vec<GroupBy> {
    let mut group_by = Vec::new();
    if profile.holds.processes {
        group_by.extend([GroupBy::Process, GroupBy::Pid, GroupBy::Thread, GroupBy::Tid]);
    }
    if profile.holds.cpus {
        group_by.push(GroupBy::Cpu);
    }
    group_by
}

fn labels(profile: &Profile, group: &Group, strings: &mut StringTable) -> Vec<proto::Label> {
    let thread = &profile.threads[group.thread.index()];
    let process = profile.process_of(group.thread);
    let mut labels = Vec::new();

    let mut add_number = |key: &str, number: Option<i64>| {
        let key = strings.index(key);
        if let Some(num) = number {
            // Without a unit, pprof takes the number 0 for no label.
            labels.push(proto::Label { key, num, num_unit: key, ..Default::default() });
        }
    };
    add_number("pid", profile.holds.processes.then_some(process.pid.into()));
    add_number("tid", thread.tid.map(i64::from));
    add_number("cpu", group.cpu.map(|cpu| cpu.0.into()));

    let mut add_name = |key: &str, name: Option<&str>| {
        if let Some(name) = name {
            labels.push(proto::Label {
                key: strings.index(key),
                str: strings.index(name),
                ..Default::default()
            });
        }
    };
    add_name("comm", process.name.as_deref());
    add_name("thread_comm", thread.name.as_deref());
    labels
}

/// The values of a sample: a count for each event, and then perhaps a weight for each event.
struct ValueColumns<'a> {
    view: &'a View,
    events: Vec<&'a Event>,
    /// What the columns of weights hold.
    weight: Weight,
    has_weights: bool,
}

impl<'a> ValueColumns<'a> {
    fn new(profile: &'a Profile, view: &'a View) -> Self {
        let events: Vec<_> = view.events.iter().map(|id| &profile.events[id.index()]).collect();
        // The counts are always there, so the weights are free to hold the numbers of events.
        let has_periods = events.iter().all(|event| event.period.is_some() || event.samples == 0);
        let weight = if view.weight == Weight::Samples && has_periods { Weight::Events } else { view.weight };
        let has_weights = weight != Weight::Samples || events.iter().any(|event| event.is_sized);
        Self { view, events, weight, has_weights }
    }

    fn values(&self, row: &Row) -> Vec<u64> {
        let event_count = self.events.len();
        let column = self.view.events.iter().position(|&event| event == row.event).unwrap_or(0);
        let mut values = vec![0; if self.has_weights { 2 * event_count } else { event_count }];
        values[column] = row.amount.samples;
        if self.has_weights {
            values[event_count + column] = row.amount.weight;
        }
        values
    }

    /// Returns a message that names the columns and gives the events' periods.
    fn describe(&self, strings: &mut StringTable) -> proto::Profile {
        let mut message = proto::Profile::default();
        let count = strings.index("count");
        for event in &self.events {
            message.sample_type.push(proto::ValueType { r#type: strings.index(&event.name), unit: count });
            if let Some(period) = event.period {
                message.comment.push(strings.index(&format!("{}: period {period}", event.name)));
            }
        }
        if self.has_weights {
            for event in &self.events {
                let unit = self.weight.unit(event);
                let r#type = strings.index(&format!("{}_{unit}", event.name));
                message.sample_type.push(proto::ValueType { r#type, unit: strings.index(unit) });
            }
        }
        if let Some(first) = self.events.first() {
            let opens_on_weight = self.view.weight != Weight::Samples || first.is_sized;
            let default_column = if opens_on_weight { self.events.len() } else { 0 };
            message.default_sample_type = message.sample_type[default_column].r#type;
            message.period_type = Some(message.sample_type[0]);
            message.period = first.period.unwrap_or(0);
        }
        message
    }
}
