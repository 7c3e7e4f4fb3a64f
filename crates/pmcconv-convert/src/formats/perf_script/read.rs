//! Reading the text of `perf script`.
//!
//! The text is read twice: once for its layout and its earliest time, and once for its samples.

use super::UNKNOWN;
use super::layout::Survey;
use super::parameters;
use super::samples::{Findings, SampleReader, Task, TextSample};
use super::stacks::locate;
use crate::builder::new_sample::NewSample;
use crate::builder::profile_builder::ProfileBuilder;
use crate::formats::import_options::ImportOptions;
use crate::formats::perf::{PeriodsByAddress, lost_samples_warning, varying_periods};
use crate::history::linux::IDLE_NAME;
use crate::input::lines::for_each_line;
use crate::input::store::Store;
use crate::limits;
use foldhash::HashMap;
use pmcconv_model::{Error, Event, EventId, Process, ProcessId, Profile, Thread, ThreadId};
use std::sync::Arc;
use std::time::Duration;

pub(crate) use super::detect::recognises;

pub(crate) const NAME: &str = "perf-script";

/// The event of text that names none.
const UNNAMED_EVENT: &str = "samples";

pub(crate) fn read(store: &Store, _options: &ImportOptions) -> Result<Profile, Error> {
    let mut survey = Survey::default();
    for_each_line(store.reader(0), |line| {
        survey.add(line.text);
        Ok(())
    })?;
    let mut reader = SampleReader::new(survey.layout());
    let mut tables = Tables::new(survey.origin());
    for_each_line(store.reader(0), |line| reader.add(&line)?.map_or(Ok(()), |sample| tables.add(sample)))?;
    if let Some(last) = reader.close() {
        tables.add(last)?;
    }
    tables.finish(reader.findings)
}

/// A profile in the making, with the events, processes and threads that its samples have named.
struct Tables {
    builder: ProfileBuilder,
    origin: Duration,
    events: HashMap<Option<String>, EventId>,
    /// Each event has an entry, at its index.
    periods: Vec<PeriodsByAddress>,
    processes: HashMap<ProcessKey, ProcessId>,
    threads: HashMap<Task, ThreadId>,
    /// The first sample decides whether samples have threads.
    has_threads: Option<bool>,
}

/// The text names only the thread that ran, so each command of a pid counts as a process.
#[derive(PartialEq, Eq, Hash)]
struct ProcessKey {
    pid: i32,
    name: Option<Arc<str>>,
}

impl Tables {
    fn new(origin: Duration) -> Self {
        Self {
            builder: ProfileBuilder::new(NAME).with_mangled_names(),
            origin,
            events: HashMap::default(),
            periods: Vec::new(),
            processes: HashMap::default(),
            threads: HashMap::default(),
            has_threads: None,
        }
    }

    fn add(&mut self, sample: TextSample) -> Result<(), Error> {
        let event = self.event(sample.event)?;
        let mut new = NewSample::of(event);
        if let Some(time) = sample.time {
            new = new.time(time.saturating_sub(self.origin));
        }
        if let Some(cpu) = sample.cpu {
            new = new.cpu(cpu);
        }
        if let Some(period) = sample.period {
            new = new.period(period);
            self.periods[event.index()].add(sample.frames.first().map_or(0, |leaf| leaf.address), period);
        }
        if *self.has_threads.get_or_insert(sample.task.command.is_some() || sample.task.ids.is_some()) {
            new = new.thread(self.thread(sample.task)?);
        }
        let stack = locate(&sample.frames, &mut self.builder)?;
        self.builder.add_sample(new, stack)
    }

    fn event(&mut self, name: Option<String>) -> Result<EventId, Error> {
        if let Some(&event) = self.events.get(&name) {
            return Ok(event);
        }
        let shown_name = name.as_deref().unwrap_or(UNNAMED_EVENT);
        limits::NAME_LEN.check(shown_name.len())?;
        let event = self.builder.add_event(Event::new(shown_name))?;
        self.events.insert(name, event);
        self.periods.push(PeriodsByAddress::default());
        Ok(event)
    }

    fn thread(&mut self, task: Task) -> Result<ThreadId, Error> {
        if let Some(&thread) = self.threads.get(&task) {
            return Ok(thread);
        }
        let command = task.command.as_deref().filter(|&command| command != UNKNOWN);
        let name = command.map(Arc::from);
        let pid = task.ids.map_or(0, |ids| ids.pid);
        let process = self.process(ProcessKey { pid, name: name.clone() })?;
        let mut thread = Thread::new(process, task.ids.and_then(|ids| ids.tid), name);
        thread.is_idle = pid == 0 && command.is_some_and(|command| command.starts_with(IDLE_NAME));
        let thread = self.builder.add_thread(thread)?;
        self.threads.insert(task, thread);
        Ok(thread)
    }

    fn process(&mut self, key: ProcessKey) -> Result<ProcessId, Error> {
        if let Some(&process) = self.processes.get(&key) {
            return Ok(process);
        }
        let process = self.builder.add_process(Process::new(key.pid, key.name.clone()))?;
        self.processes.insert(key, process);
        Ok(process)
    }

    fn finish(self, findings: Findings) -> Result<Profile, Error> {
        if self.events.is_empty()
            && !findings.has_records
            && let Some(fault) = findings.damage.first()
        {
            return Err(Error::NotAProfile(format!("it has no whole sample of perf script: {fault}")));
        }
        let mut profile = self.builder.finish();
        profile.images.iter_mut().for_each(parameters::hide_unless_wanted);
        for (key, value) in findings.facts {
            profile.add_fact(key, value);
        }
        profile.diagnostics = findings.damage.into_diagnostics();
        if findings.lost_samples > 0 {
            profile.diagnostics.push(lost_samples_warning(findings.lost_samples));
        }
        profile.diagnostics.extend(varying_periods(&profile.events, &self.periods));
        Ok(profile)
    }
}
