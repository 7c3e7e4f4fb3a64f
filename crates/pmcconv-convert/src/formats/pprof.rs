//! pprof's `profile.proto`, gzipped. The structs are the messages of that file.

use crate::formats::export::{Job, Sink};
use foldhash::HashMap;
use pmcconv_model::{
    Account, Detail, Error, Frame, FrameId, Group, GroupBy, ImageId, Weight, printable, tally,
};
use prost::Message;
use std::collections::BTreeMap;
use std::io::Write;

#[derive(Message)]
struct Profile {
    #[prost(message, repeated, tag = "1")]
    sample_type: Vec<ValueType>,
    #[prost(message, repeated, tag = "2")]
    sample: Vec<Sample>,
    #[prost(message, repeated, tag = "3")]
    mapping: Vec<Mapping>,
    #[prost(message, repeated, tag = "4")]
    location: Vec<Location>,
    #[prost(message, repeated, tag = "5")]
    function: Vec<Function>,
    #[prost(string, repeated, tag = "6")]
    string_table: Vec<String>,
    #[prost(int64, tag = "9")]
    time_nanos: i64,
    #[prost(int64, tag = "10")]
    duration_nanos: i64,
    #[prost(message, optional, tag = "11")]
    period_type: Option<ValueType>,
    #[prost(uint64, tag = "12")]
    period: u64,
    #[prost(uint64, repeated, tag = "13")]
    comment: Vec<u64>,
    #[prost(uint64, tag = "14")]
    default_sample_type: u64,
}

#[derive(Clone, Copy, Message)]
struct ValueType {
    #[prost(uint64, tag = "1")]
    r#type: u64,
    #[prost(uint64, tag = "2")]
    unit: u64,
}

#[derive(Message)]
struct Sample {
    #[prost(uint64, repeated, tag = "1")]
    location_id: Vec<u64>,
    #[prost(uint64, repeated, tag = "2")]
    value: Vec<u64>,
    #[prost(message, repeated, tag = "3")]
    label: Vec<Label>,
}

#[derive(Clone, Copy, Message)]
struct Label {
    #[prost(uint64, tag = "1")]
    key: u64,
    #[prost(uint64, tag = "2")]
    str: u64,
    #[prost(int64, tag = "3")]
    num: i64,
    #[prost(uint64, tag = "4")]
    num_unit: u64,
}

#[derive(Message)]
struct Mapping {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(uint64, tag = "2")]
    memory_start: u64,
    #[prost(uint64, tag = "3")]
    memory_limit: u64,
    #[prost(uint64, tag = "5")]
    filename: u64,
    #[prost(uint64, tag = "6")]
    build_id: u64,
    #[prost(bool, tag = "7")]
    has_functions: bool,
    #[prost(bool, tag = "8")]
    has_filenames: bool,
    #[prost(bool, tag = "9")]
    has_line_numbers: bool,
    #[prost(bool, tag = "10")]
    has_inline_frames: bool,
}

#[derive(Message)]
struct Location {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(uint64, tag = "2")]
    mapping_id: u64,
    #[prost(uint64, tag = "3")]
    address: u64,
    #[prost(message, repeated, tag = "4")]
    line: Vec<Line>,
}

#[derive(Message)]
struct Line {
    #[prost(uint64, tag = "1")]
    function_id: u64,
    #[prost(uint64, tag = "2")]
    line: u64,
}

#[derive(Message)]
struct Function {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(uint64, tag = "2")]
    name: u64,
    #[prost(uint64, tag = "4")]
    filename: u64,
}

struct Builder<'a> {
    model: &'a pmcconv_model::Profile,
    frames: &'a [Frame],
    profile: Profile,
    strings: HashMap<String, u64>,
    mappings: BTreeMap<ImageId, Mapping>,
    locations: HashMap<&'a [FrameId], u64>,
    functions: HashMap<(u64, u64), u64>,
}

pub(crate) fn write(job: &Job<'_>, sink: Sink<'_>) -> Result<Account, Error> {
    let (model, mut view) = (job.profile, job.view.clone());
    let by_thread = [GroupBy::Process, GroupBy::Pid, GroupBy::Thread, GroupBy::Tid]
        .into_iter()
        .filter(|_| model.holds.processes);
    view.group_by = by_thread.chain(model.holds.cpus.then_some(GroupBy::Cpu)).collect();
    let events: Vec<_> = view.events.iter().map(|id| &model.events[id.index()]).collect();
    if view.weight == Weight::Samples
        && events.iter().all(|event| event.period.is_some() || event.samples == 0)
    {
        view.weight = Weight::Events;
    }
    let stacks = tally(model, &view, Detail::Address)?;
    let (profile, strings, mappings, locations, functions) = Default::default();
    let mut builder =
        Builder { model, frames: &stacks.frames, profile, strings, mappings, locations, functions };
    builder.string("");
    let is_weighed = builder.describe(job, view.weight);

    // Messages that follow one another are read as one, so the samples need not all be held.
    let mut gzip = flate2::write::GzEncoder::new(sink, flate2::Compression::fast());
    let labels: Vec<_> = stacks.groups.iter().map(|group| builder.labels(group)).collect();
    for rows in stacks.rows.chunks(4096) {
        let samples = rows.iter().map(|row| {
            let mut value = vec![0; builder.profile.sample_type.len()];
            let column = view.events.iter().position(|&event| event == row.event).unwrap_or(0);
            value[column] = row.amount.samples;
            if is_weighed {
                value[events.len() + column] = row.amount.weight;
            }
            let places = stacks.stack(row).chunk_by(|_, inner| stacks.frames[inner.index()].is_inlined).rev();
            Sample {
                location_id: places.map(|place| builder.location(place)).collect(),
                value,
                label: labels[row.group.index()].clone(),
            }
        });
        gzip.write_all(&Profile { sample: samples.collect(), ..Profile::default() }.encode_to_vec())?;
    }
    builder.profile.mapping = builder.mappings.into_values().collect();
    gzip.write_all(&builder.profile.encode_to_vec())?;
    gzip.finish()?;
    Ok(stacks.account.clone())
}

impl<'a> Builder<'a> {
    fn string(&mut self, text: &str) -> u64 {
        if let Some(&index) = self.strings.get(text) {
            return index;
        }
        self.profile.string_table.push(printable(text).into());
        self.strings.insert(text.into(), self.strings.len() as u64);
        self.strings.len() as u64 - 1
    }

    /// Each event has a column of samples, and then, if this returns true, one of weights.
    fn describe(&mut self, job: &Job<'_>, weight: Weight) -> bool {
        let events: Vec<_> = job.view.events.iter().map(|id| &job.profile.events[id.index()]).collect();
        let is_weighed = weight != Weight::Samples || events.iter().any(|event| event.is_sized);
        let count = self.string("count");
        for event in &events {
            let r#type = self.string(&event.name);
            self.profile.sample_type.push(ValueType { r#type, unit: count });
            let comment = event.period.map(|period| self.string(&format!("{}: period {period}", event.name)));
            self.profile.comment.extend(comment);
        }
        for event in events.iter().filter(|_| is_weighed) {
            let unit = weight.unit(event);
            let (r#type, unit) = (self.string(&format!("{}_{unit}", event.name)), self.string(unit));
            self.profile.sample_type.push(ValueType { r#type, unit });
        }
        if let Some(first) = events.first() {
            let by_weight = job.view.weight != Weight::Samples || first.is_sized;
            self.profile.default_sample_type =
                self.profile.sample_type[if by_weight { events.len() } else { 0 }].r#type;
            (self.profile.period_type, self.profile.period) =
                (Some(self.profile.sample_type[0]), first.period.unwrap_or(0));
        }
        (self.profile.time_nanos, self.profile.duration_nanos) =
            (job.profile.started.unwrap_or(0), job.profile.duration());
        is_weighed
    }

    fn labels(&mut self, group: &Group) -> Vec<Label> {
        let (thread, process) =
            (&self.model.threads[group.thread.index()], self.model.process_of(group.thread));
        let pid = self.model.holds.processes.then_some(process.pid.into());
        let mut labels = Vec::new();
        for (key, num) in
            [("pid", pid), ("tid", thread.tid.map(i64::from)), ("cpu", group.cpu.map(|cpu| cpu.0.into()))]
        {
            // Without a unit, pprof takes 0 for no label.
            let key = self.string(key);
            labels.extend(num.map(|num| Label { key, num, num_unit: key, str: 0 }));
        }
        for (key, name) in [("comm", &process.name), ("thread_comm", &thread.name)] {
            labels.extend(name.as_ref().map(|name| Label {
                key: self.string(key),
                str: self.string(name),
                ..Label::default()
            }));
        }
        labels
    }

    /// `place` is a function and those inlined into it.
    fn location(&mut self, place: &'a [FrameId]) -> u64 {
        if let Some(&id) = self.locations.get(place) {
            return id;
        }
        let (id, frames) = (self.locations.len() as u64 + 1, self.frames);
        let outer = &frames[place[0].index()];
        let line = place.iter().rev().map(|frame| self.line(&frames[frame.index()])).collect();
        let base = outer.image.map_or(0, |image| self.model.images[image.index()].base);
        let address = base.wrapping_add(outer.offset.unwrap_or(0));
        let mapping_id = outer.image.map_or(0, |image| self.mapping(image, address, outer.line.is_some()));
        self.profile.location.push(Location { id, mapping_id, address, line });
        self.locations.insert(place, id);
        id
    }

    fn line(&mut self, frame: &Frame) -> Line {
        let (name, filename) =
            (self.string(&frame.label), frame.line.as_ref().map_or(0, |line| self.string(&line.file)));
        let next = self.functions.len() as u64 + 1;
        let id = *self.functions.entry((name, filename)).or_insert(next);
        self.profile.function.extend((id == next).then_some(Function { id, name, filename }));
        Line { function_id: id, line: frame.line.as_ref().map_or(0, |line| line.line.into()) }
    }

    /// Addresses are the file's own, so that runs with different load addresses merge.
    fn mapping(&mut self, id: ImageId, address: u64, has_lines: bool) -> u64 {
        let image = &self.model.images[id.index()];
        let build_id: String = image.build_id.iter().map(|byte| format!("{byte:02x}")).collect();
        let (filename, build_id) = (self.string(&image.path_text()), self.string(&build_id));
        let mapping = self.mappings.entry(id).or_default();
        (mapping.id, mapping.filename, mapping.build_id) = (u64::from(id.0) + 1, filename, build_id);
        (mapping.memory_start, mapping.memory_limit) =
            (image.base, mapping.memory_limit.max(address.saturating_add(1)));
        // This keeps pprof from naming frames anew, from whatever file it finds at that path.
        mapping.has_functions = true;
        let has_lines = has_lines || mapping.has_line_numbers;
        (mapping.has_filenames, mapping.has_line_numbers, mapping.has_inline_frames) =
            (has_lines, has_lines, has_lines);
        mapping.id
    }
}
