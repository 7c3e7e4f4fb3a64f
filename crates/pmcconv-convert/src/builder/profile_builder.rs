//! Building a profile whose samples are kept in memory.

use super::event_names::make_names_unique;
use super::name_table::{FileIndex, NameTable, NewFrame};
use super::new_sample::NewSample;
use crate::limits;
use pmcconv_model::{
    Counter, Error, Event, EventId, Image, Location, Process, ProcessId, Profile, Sample, Stored, Thread,
    ThreadId,
};
use std::fmt;
use std::time::Duration;

/// A stored sample takes as much memory as this many frames.
const FRAMES_PER_SAMPLE: usize = size_of::<Sample>() / size_of::<Location>();

/// Builds a [`Profile`] from samples whose functions already have names.
///
/// Ids and locations are good only for the builder that gave them. Every method fails with
/// [`Error::Limit`] rather than go past a limit on the size of a profile.
///
/// ```
/// use pmcconv_convert::{ExportOptions, Imported, NewFrame, NewSample, OutputFormat, ProfileBuilder};
/// use pmcconv_model::{Event, Process, Thread, View};
/// use std::time::Duration;
///
/// let mut builder = ProfileBuilder::new("my-tracer");
/// let cycles = builder.add_event(Event::new("cycles"))?;
/// let process = builder.add_process(Process::new(812, Some("server".into())))?;
/// let thread = builder.add_thread(Thread::new(process, Some(100_245), None))?;
///
/// let program = builder.user_file("/usr/local/bin/server")?;
/// let main = builder.frame(NewFrame::new(program, "main").line("main.c", 40))?;
/// let parse = builder.frame(NewFrame::new(program, "parse").inlined())?;
///
/// let sample = NewSample::of(cycles).thread(thread);
/// builder.add_sample(sample.time(Duration::from_millis(1)), [parse, main])?;
/// builder.add_sample(sample.time(Duration::from_millis(2)).count(2), [main])?;
/// let imported = Imported::from(builder.finish());
///
/// let mut view = View::default();
/// view.events.push(cycles);
/// let mut folded = Vec::new();
/// OutputFormat::FOLDED.write(&imported, &view, &ExportOptions::default(), &mut folded)?;
/// assert_eq!(folded, b"main 2\nmain;parse 1\n");
/// # Ok::<(), pmcconv_model::Error>(())
/// ```
pub struct ProfileBuilder {
    profile: Profile,
    names: NameTable,
    names_are_mangled: bool,
    samples: Stored,
    /// The memory that `samples` takes, counted in frames.
    stored_frames: usize,
    /// For each event, the sum of the periods that its samples gave.
    periods: Vec<PeriodSum>,
    /// The model gives every sample a thread. This one is for samples that have none.
    stand_in_thread: Option<ThreadId>,
    counter_values: usize,
}

#[derive(Clone, Copy, Default)]
struct PeriodSum {
    events: u128,
    samples: u64,
}

impl ProfileBuilder {
    /// Starts an empty profile. Messages call the input by the name `format`.
    pub fn new(format: &'static str) -> Self {
        Self::with_images(format, Vec::new())
    }

    /// Starts a profile whose stacks can also hold locations in `images`.
    pub(crate) fn with_images(format: &'static str, images: Vec<Image>) -> Self {
        let names = NameTable::after(images.len());
        let mut profile = Profile::new(format);
        profile.images = images;
        Self {
            profile,
            names,
            names_are_mangled: false,
            samples: Stored::default(),
            stored_frames: 0,
            periods: Vec::new(),
            stand_in_thread: None,
            counter_values: 0,
        }
    }

    /// Says that names are as a symbol table has them, so that a view can demangle them.
    pub(crate) fn with_mangled_names(self) -> Self {
        Self { names_are_mangled: true, ..self }
    }

    /// Adds something that was sampled. The builder counts its samples.
    pub fn add_event(&mut self, mut event: Event) -> Result<EventId, Error> {
        let index = self.profile.events.len();
        limits::EVENTS.check(index + 1)?;
        event.samples = 0;
        self.profile.events.push(event);
        self.periods.push(PeriodSum::default());
        Ok(EventId::at(index))
    }

    /// Adds a process, from its fork or exec to its next exec or its exit.
    pub fn add_process(&mut self, process: Process) -> Result<ProcessId, Error> {
        let index = self.profile.processes.len();
        limits::PROCESSES.check(index + 1)?;
        if let Some(name) = &process.name {
            self.names.count_name(name.len())?;
        }
        self.profile.processes.push(process);
        Ok(ProcessId::at(index))
    }

    /// Adds a thread of a process that was added before.
    pub fn add_thread(&mut self, thread: Thread) -> Result<ThreadId, Error> {
        let index = self.profile.threads.len();
        limits::THREADS.check(index + 1)?;
        if thread.process.index() >= self.profile.processes.len() {
            return Err(never_added("a thread's process"));
        }
        if let Some(name) = &thread.name {
            self.names.count_name(name.len())?;
        }
        self.profile.threads.push(thread);
        Ok(ThreadId::at(index))
    }

    /// Finds or adds a program or a library. The path is empty if it is not known.
    pub fn user_file(&mut self, path: impl AsRef<[u8]>) -> Result<FileIndex, Error> {
        self.names.file(path.as_ref(), false)
    }

    /// Finds or adds the kernel or one of its modules. The path is empty if it is not known.
    pub fn kernel_file(&mut self, path: impl AsRef<[u8]>) -> Result<FileIndex, Error> {
        self.names.file(path.as_ref(), true)
    }

    /// Finds or adds a frame that has a name.
    pub fn frame(&mut self, frame: NewFrame<'_>) -> Result<Location, Error> {
        self.names.frame(frame)
    }

    /// Returns a frame of which only the offset in `file` is known, or `None` if no file is so large.
    pub fn unnamed_frame(&self, file: FileIndex, offset: u64) -> Option<Location> {
        (offset < Location::OFFSET_LIMIT).then(|| self.names.unnamed(file, offset))
    }

    /// Adds a sample with its stack, innermost frame first. Samples can come in any order of time, but
    /// either all have a time or none has, and likewise a thread.
    pub fn add_sample(
        &mut self,
        new: NewSample,
        stack: impl IntoIterator<Item = Location, IntoIter: ExactSizeIterator>,
    ) -> Result<(), Error> {
        let stack = stack.into_iter();
        limits::STACK_DEPTH.check(stack.len())?;
        if new.count == 0 {
            return Ok(());
        }
        self.check_sample(&new)?;
        let stored_frames = self.stored_frames + stack.len() + FRAMES_PER_SAMPLE;
        limits::STORED_FRAMES.check(stored_frames)?;
        let total = self.profile.events[new.event.index()].samples.saturating_add(new.count);
        limits::TOTAL.check(usize::try_from(total).unwrap_or(usize::MAX))?;
        let time = new.time.map_or(Ok(0), nanoseconds)?;
        let thread = match new.thread {
            Some(thread) => thread,
            None => self.stand_in_thread()?,
        };

        self.stored_frames = stored_frames;
        self.profile.events[new.event.index()].samples = total;
        self.profile.span.end = self.profile.span.end.max(time);
        self.profile.holds.times = new.time.is_some();
        self.profile.holds.processes = new.thread.is_some();
        self.profile.holds.cpus |= new.cpu.is_some();
        if new.period > 0 {
            let sum = &mut self.periods[new.event.index()];
            sum.events += u128::from(new.period) * u128::from(new.count);
            sum.samples += new.count;
        }
        let mut sample = Sample::new(new.event, thread, time);
        sample.count = new.count;
        sample.cpu = new.cpu;
        sample.period = new.period;
        self.samples.push(sample, stack);
        Ok(())
    }

    fn check_sample(&self, new: &NewSample) -> Result<(), Error> {
        if new.event.index() >= self.profile.events.len() {
            return Err(never_added("a sample's event"));
        }
        if new.thread.is_some_and(|thread| thread.index() >= self.profile.threads.len()) {
            return Err(never_added("a sample's thread"));
        }
        let is_first = self.stored_frames == 0;
        if !is_first && new.time.is_some() != self.profile.holds.times {
            return Err(Error::Invalid("some samples have a time, and some have none".into()));
        }
        if !is_first && new.thread.is_some() != self.profile.holds.processes {
            return Err(Error::Invalid("some samples have a thread, and some have none".into()));
        }
        Ok(())
    }

    fn stand_in_thread(&mut self) -> Result<ThreadId, Error> {
        if let Some(thread) = self.stand_in_thread {
            return Ok(thread);
        }
        let process = self.add_process(Process::new(0, None))?;
        let thread = self.add_thread(Thread::new(process, None, None))?;
        self.stand_in_thread = Some(thread);
        Ok(thread)
    }

    /// Adds a counter that has no values yet.
    pub(crate) fn add_counter(&mut self, counter: Counter) -> Result<CounterIndex, Error> {
        let index = self.profile.counters.len();
        limits::COUNTERS.check(index + 1)?;
        self.profile.counters.push(counter);
        Ok(CounterIndex(index))
    }

    /// Appends a value to a counter. `time` is in nanoseconds, and must not precede that of the last value.
    pub(crate) fn add_counter_value(
        &mut self,
        counter: CounterIndex,
        time: i64,
        value: f64,
    ) -> Result<(), Error> {
        self.counter_values += 1;
        limits::RECORDS.check(self.counter_values)?;
        self.profile.counters[counter.0].points.push((time, value));
        Ok(())
    }

    /// Returns the profile. Facts, marks and diagnostics can then be added to its fields.
    pub fn finish(self) -> Profile {
        let mut profile = self.profile;
        for (event, sum) in profile.events.iter_mut().zip(self.periods) {
            // Weighing by period is sound only if every sample has one.
            if event.period.is_none() && sum.samples > 0 && sum.samples == event.samples {
                event.period = u64::try_from(sum.events / u128::from(sum.samples)).ok();
            }
        }
        make_names_unique(&mut profile.events);
        profile.images.extend(self.names.into_images(self.names_are_mangled));
        profile.source = Box::new(self.samples);
        profile
    }
}

impl fmt::Debug for ProfileBuilder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("ProfileBuilder")
            .field("format", &self.profile.format)
            .field("events", &self.profile.events)
            .finish_non_exhaustive()
    }
}

/// One of a builder's counters.
#[derive(Clone, Copy)]
pub(crate) struct CounterIndex(usize);

fn never_added(what: &str) -> Error {
    Error::Invalid(format!("{what} was never added to the profile"))
}

fn nanoseconds(time: Duration) -> Result<i64, Error> {
    match i64::try_from(time.as_nanos()) {
        Ok(nanoseconds) if nanoseconds <= limits::LATEST_TIME => Ok(nanoseconds),
        _ => Err(Error::Invalid("a sample is more than 73 years from the start of the recording".into())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use pmcconv_model::{Cpu, Detail, NamedBatch, TimeOrder, View, stream, tally};

    fn view_of(event: EventId) -> View {
        let mut view = View::default();
        view.events.push(event);
        view
    }

    #[test]
    fn samples_added_in_any_order_stream_in_time_order() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut builder = ProfileBuilder::new("test");
        let event = builder.add_event(Event::new("cycles")).unwrap();
        // The times drift backwards, and the stacks are deep enough to fill several batches.
        let mut times: Vec<_> = (0..2000).rev().map(|step| 1 + step * 10 + random.i64(0..500)).collect();
        for &time in &times {
            let sample = NewSample::of(event).time(Duration::from_nanos(time as u64));
            builder.add_sample(sample, [Location::UNKNOWN; 100]).unwrap();
        }
        let profile = builder.finish();
        assert!(profile.source.batch_count() > 2);

        let times_of = |batch: NamedBatch<'_>| {
            let mut run = Vec::new();
            batch.for_each(|named| run.push((named.sample.time, ())));
            run
        };
        let mut order = TimeOrder::default();
        let mut streamed = Vec::new();
        let mut most_at_once = 0;
        stream(&profile, &view_of(event), Detail::Label, times_of, |run, progress| {
            order.add(run);
            let before = streamed.len();
            while let Some((time, ())) = order.pop_until(progress.horizon) {
                streamed.push(time);
            }
            most_at_once = most_at_once.max(streamed.len() - before);
            Ok(())
        })
        .unwrap();
        times.sort_unstable();
        assert_eq!(streamed, times);
        assert!(most_at_once < times.len() / 2, "the samples were held back until the end");
        assert_eq!(profile.span, 0..times[times.len() - 1]);
    }

    #[test]
    fn lines_inlining_cpus_and_periods_are_kept() {
        let mut builder = ProfileBuilder::new("test");
        let event = builder.add_event(Event::new("cycles")).unwrap();
        let kernel = builder.kernel_file("/boot/kernel/kernel").unwrap();
        let outer = builder.frame(NewFrame::new(kernel, "tcp_input").line("tcp_input.c", 7)).unwrap();
        let inner = builder.frame(NewFrame::new(kernel, "m_pullup").inlined()).unwrap();
        let sample = NewSample::of(event).cpu(Cpu(3));
        builder.add_sample(sample.period(100).count(3), [inner, outer]).unwrap();
        builder.add_sample(sample.period(500), [inner, outer]).unwrap();
        let profile = builder.finish();
        assert_eq!(profile.events[0].samples, 4);
        assert_eq!(profile.events[0].period, Some(200));
        assert!(profile.holds.cpus && !profile.holds.times && !profile.holds.processes);

        let mut view = view_of(event);
        view.naming.lines = true;
        view.naming.annotate = true;
        let stacks = tally(&profile, &view, Detail::Label).unwrap();
        let frames = stacks.stack(&stacks.rows[0]).iter();
        let labels: Vec<_> = frames.map(|frame| &*stacks.frames[frame.index()].label).collect();
        assert_eq!(labels, ["tcp_input (tcp_input.c:7)_[k]", "m_pullup_[i]"]);
    }

    #[test]
    fn a_sample_that_does_not_fit_is_refused_and_not_counted() {
        let mut builder = ProfileBuilder::new("test");
        let sample = NewSample::of(builder.add_event(Event::new("cycles")).unwrap());
        let process = builder.add_process(Process::new(1, None)).unwrap();
        let thread = builder.add_thread(Thread::new(process, None, None)).unwrap();
        let timed = sample.time(Duration::ZERO);
        builder.add_sample(timed, []).unwrap();
        let mut refusal = |sample| builder.add_sample(sample, []).unwrap_err().to_string();
        assert!(refusal(sample).contains("have a time"));
        assert!(refusal(timed.thread(thread)).contains("have a thread"));
        assert!(refusal(timed.thread(ThreadId(9))).contains("never added"));
        assert!(refusal(NewSample::of(EventId(1))).contains("never added"));
        assert!(refusal(sample.time(Duration::MAX)).contains("73 years"));
        assert!(refusal(timed.count(u64::MAX)).contains("limit"));
        assert_eq!(builder.finish().events[0].samples, 1);
    }
}
