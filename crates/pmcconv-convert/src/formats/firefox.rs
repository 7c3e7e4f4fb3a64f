//! The Firefox Profiler's processed format.

use crate::formats::export::{Job, Sink};
use crate::limits;
use foldhash::HashMap;
use fxprof_processed_profile::{
    self as fx, CategoryColor, CategoryHandle, CpuDelta, MarkerFieldFlags, MarkerFieldFormat, MarkerTiming,
    ProcessHandle, StaticSchemaMarker, StaticSchemaMarkerField, StringHandle, ThreadHandle, Timestamp,
};
use pmcconv_model::{
    Account, Detail, Diagnostic, Error, Frame, FrameId, NamedBatch, ProcessId, Profile, ThreadId, TimeOrder,
    Weight, printable, stream,
};
use serde::Serialize;
use std::io::{self, BufWriter, Write};

struct Text {
    name: StringHandle,
    text: StringHandle,
}

impl StaticSchemaMarker for Text {
    const UNIQUE_MARKER_TYPE_NAME: &'static str = "Text";
    const CHART_LABEL: Option<&'static str> = Some("{marker.data.text}");
    const TABLE_LABEL: Option<&'static str> = Some("{marker.name} - {marker.data.text}");
    const FIELDS: &'static [StaticSchemaMarkerField] = &[StaticSchemaMarkerField {
        key: "text",
        label: "Details",
        format: MarkerFieldFormat::String,
        flags: MarkerFieldFlags::SEARCHABLE,
    }];

    fn name(&self, _: &mut fx::Profile) -> StringHandle {
        self.name
    }

    fn category(&self, _: &mut fx::Profile) -> CategoryHandle {
        CategoryHandle::OTHER
    }

    fn string_field_value(&self, _: u32) -> StringHandle {
        self.text
    }

    fn number_field_value(&self, _: u32) -> f64 {
        0.0
    }
}

/// Samples do not say how much CPU time a thread used, but the crate always writes that column. With
/// zeros there, the viewer would hide every thread as idle. Under another key it goes by the samples.
#[derive(Default)]
struct WithoutCpuTime {
    in_key: bool,
}

impl serde_json::ser::Formatter for WithoutCpuTime {
    fn begin_object_key<W: Write + ?Sized>(&mut self, writer: &mut W, first: bool) -> io::Result<()> {
        self.in_key = true;
        writer.write_all(if first { b"" } else { b"," })
    }

    fn write_string_fragment<W: Write + ?Sized>(&mut self, writer: &mut W, text: &str) -> io::Result<()> {
        let is_cpu_time =
            std::mem::take(&mut self.in_key) && matches!(text, "threadCPUDelta" | "sampleUnits");
        write!(writer, "{}{text}", if is_cpu_time { "unused_" } else { "" })
    }
}

struct Builder<'a> {
    model: &'a Profile,
    profile: fx::Profile,
    /// User, then kernel.
    categories: [CategoryHandle; 2],
    /// Each with its first thread. `None` holds what belongs to no sampled process.
    processes: HashMap<Option<ProcessId>, (ProcessHandle, ThreadHandle)>,
    /// A thread keeps its timeline when it is renamed.
    threads: HashMap<(ProcessId, Option<u32>), (ThreadHandle, ThreadId, i64)>,
    labels: Vec<StringHandle>,
    /// Some of the times between a thread's samples.
    gaps: Vec<i64>,
}

pub(crate) fn write(job: &Job<'_>, sink: Sink<'_>) -> Result<Account, Error> {
    job.needs_times("a Firefox profile")?;
    let (mut builder, mut view) = (Builder::new(job), job.view.clone());
    view.weight = Weight::Samples;
    let encode = |batch: NamedBatch<'_>| {
        let mut run = Vec::new();
        batch.for_each(|named| {
            run.push((named.sample.time, (named.sample.thread, named.weight, Box::from(named.stack))))
        });
        run
    };
    let (mut order, mut samples, mut clipped) = (TimeOrder::<(_, u64, Box<[FrameId]>)>::default(), 0, false);
    let (_, mut account) = stream(job.profile, &view, Detail::Kind, encode, |run, progress| {
        samples += run.len();
        order.add(run);
        while let Some((time, (thread, weight, stack))) = order.pop_until(progress.horizon) {
            clipped |= i32::try_from(weight).is_err();
            builder.add_sample(time, thread, weight.try_into().unwrap_or(i32::MAX), &stack, progress.frames);
        }
        limits::TIMELINE.check(samples)
    })?;
    if clipped || job.view.weight != Weight::Samples {
        account.diagnostics.push(Diagnostic::warning(
            "a Firefox profile counts samples, or sizes below 2 GiB, and no other weight",
        ));
    }
    builder.add_marks_and_counters();
    builder.gaps.sort_unstable();
    if let Some(&gap) = builder.gaps.get(builder.gaps.len() / 2) {
        builder.profile.set_interval(fx::SamplingInterval::from_nanos(gap.max(1) as u64));
    }
    let mut sink = BufWriter::with_capacity(1 << 16, sink);
    let mut json = serde_json::Serializer::with_formatter(&mut sink, WithoutCpuTime::default());
    builder.profile.serialize(&mut json).map_err(io::Error::from)?;
    sink.flush()?;
    Ok(account)
}

impl<'a> Builder<'a> {
    fn new(job: &Job<'a>) -> Self {
        let model = job.profile;
        let start = model.started.map_or(0.0, |started| (started as f64 + model.span.start as f64) / 1e6);
        let start = fx::ReferenceTimestamp::from_millis_since_unix_epoch(start);
        let name = job.event().map_or("pmcconv", |event| &event.name);
        let mut profile = fx::Profile::new(name, start, fx::SamplingInterval::from_millis(1));
        profile.set_symbolicated(true);
        let categories = [("User", CategoryColor::Yellow), ("Kernel", CategoryColor::Orange)];
        let categories = categories.map(|(name, colour)| profile.add_category(name, colour));
        let (processes, threads, labels, gaps) = Default::default();
        Self { model, profile, categories, processes, threads, labels, gaps }
    }

    fn time(&self, time: i64) -> Timestamp {
        Timestamp::from_nanos_since_reference(time.saturating_sub(self.model.span.start).max(0) as u64)
    }

    fn add_thread(&mut self, id: ThreadId) -> ThreadHandle {
        let (thread, process) = (&self.model.threads[id.index()], self.model.process_of(id));
        let (start, end) =
            (self.time(process.start.unwrap_or(i64::MIN)), process.end.map(|end| self.time(end)));
        let known = self.processes.get(&Some(thread.process)).map(|&(handle, _)| handle);
        let owner = known.unwrap_or_else(|| {
            self.profile.add_process(&printable(process.label()), process.pid as u32, start)
        });
        let handle = self.profile.add_thread(owner, thread.tid.unwrap_or(process.pid as u32), start, false);
        if let Some(end) = end {
            self.profile.set_process_end_time(owner, end);
        }
        self.processes.entry(Some(thread.process)).or_insert((owner, handle));
        handle
    }

    fn add_sample(&mut self, time: i64, id: ThreadId, weight: i32, stack: &[FrameId], frames: &[Frame]) {
        let thread = &self.model.threads[id.index()];
        let known = self.threads.get(&(thread.process, thread.tid)).copied();
        let handle = known.map_or_else(|| self.add_thread(id), |(handle, ..)| handle);
        if known.is_none_or(|(_, named_for, _)| named_for != id) {
            let name =
                if thread.tid.is_some() { thread.label() } else { self.model.process_of(id).label().into() };
            self.profile.set_thread_name(handle, &printable(&name));
        }
        self.threads.insert((thread.process, thread.tid), (handle, id, time));
        self.gaps.extend(known.filter(|_| self.gaps.len() < 100_000).map(|(.., before)| time - before));

        let new_labels =
            frames[self.labels.len()..].iter().map(|frame| self.profile.intern_string(&frame.label));
        self.labels.extend(new_labels);
        let infos = stack.iter().map(|frame| fx::FrameInfo {
            frame: fx::Frame::Label(self.labels[frame.index()]),
            category_pair: self.categories[usize::from(frames[frame.index()].is_kernel)].into(),
            flags: fx::FrameFlags::empty(),
        });
        let stack = self.profile.intern_stack_frames(handle, infos);
        self.profile.add_sample(handle, self.time(time), stack, CpuDelta::ZERO, weight);
    }

    /// Marks and counters must belong to a thread.
    fn home(&mut self, process: Option<ProcessId>) -> (ProcessHandle, ThreadHandle) {
        let start = self.time(i64::MIN);
        let process = process.filter(|_| self.processes.contains_key(&process));
        *self.processes.entry(process).or_insert_with(|| {
            let owner = self.profile.add_process("system", 0, start);
            (owner, self.profile.add_thread(owner, 0, start, true))
        })
    }

    fn add_marks_and_counters(&mut self) {
        for mark in &self.model.marks {
            let ((_, thread), start) = (self.home(mark.process), self.time(mark.time));
            let timing = match mark.duration {
                0 => MarkerTiming::Instant(start),
                duration => MarkerTiming::Interval(start, self.time(mark.time.saturating_add(duration))),
            };
            let [name, text] =
                [&mark.name, &mark.message].map(|text| self.profile.intern_string(&printable(text)));
            self.profile.add_marker(thread, timing, Text { name, text });
        }
        for counter in &self.model.counters {
            let ((process, _), mut before) = (self.home(None), self.model.span.start);
            let [name, category, about] =
                [&counter.name, &counter.category, &counter.description].map(|text| printable(text));
            let handle = self.profile.add_counter(process, &name, &category, &about);
            // The viewer divides each amount by the time since the one before.
            for &(time, value) in &counter.points {
                let seconds =
                    crate::units::seconds(time.saturating_sub(std::mem::replace(&mut before, time)));
                self.profile.add_counter_sample(handle, self.time(time), value * seconds, 0);
            }
        }
    }
}
