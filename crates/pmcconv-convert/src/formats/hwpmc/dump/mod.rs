//! The records of an hwpmc log, in file order, as text or JSON.

mod head;
mod json;
mod text;
mod words;

use super::clock::Clock;
use super::event_names::event_name;
use super::header::RecordingHeader;
use super::release::MappedLibraries;
use super::scan::{first_checkpoint, no_recording, scan};
use crate::formats::dump::job::{DumpJob, DumpRecords, DumpSink};
use crate::formats::dump::line::DumpStyle;
use crate::formats::import_options::ImportOptions;
use crate::formats::record_filter::RecordFilter;
use crate::input::Input;
use crate::input::broken_stream;
use crate::input::damage::Damage;
use crate::input::store::Store;
use crate::limits;
use pmcconv_model::{Diagnostic, Error, printable};
use pmclog::{Allocate, Entry, Fault, Generation, Initialize, Reader, Record};
use std::collections::VecDeque;
use std::io::{Read, Write};
use words::CounterEvents;

pub(crate) fn dump(job: DumpJob<'_>, sink: &mut DumpSink<'_>) -> Result<Vec<Diagnostic>, Error> {
    let mut dumper = LogDumper::new(job.options, job.style);
    match job.records {
        DumpRecords::All(input) if needs_scan(&input, job.style) => {
            let (store, stream_damage) = input.into_store()?;
            dumper.scan_ahead(&store)?;
            let diagnostics = dumper.write(store.reader(0), None, sink)?;
            Ok(stream_damage.into_iter().chain(diagnostics).collect())
        }
        DumpRecords::All(input) => {
            dumper.later_libraries.push_back(head::libraries(input.head()));
            dumper.write(input.into_stream(), None, sink)
        }
        DumpRecords::Filtered { store, kept } => {
            dumper.scan_ahead(store)?;
            dumper.write(store.reader(0), Some(kept), sink)
        }
    }
}

/// Whether the whole log is to be read before its first record is written.
fn needs_scan(input: &Input, style: DumpStyle) -> bool {
    // Only JSON shows times, and those of generation A can only be worked out from the whole log.
    let for_times = style == DumpStyle::Json && head::is_generation_a(input.head());
    // The libraries that tell the release follow the events. A pipe may stay open, so its head has to do.
    let for_event_names = input.is_plain_file() && head::has_table_index(input.head());
    for_times || for_event_names
}

/// Writes records, and remembers what the earlier ones of the same recording said.
struct LogDumper<'a> {
    options: &'a ImportOptions,
    style: DumpStyle,
    /// If the log was scanned, these are the clocks of the recordings that are still to come.
    later_clocks: VecDeque<Clock>,
    /// These are of the recordings that are still to come, as far as they were read ahead.
    later_libraries: VecDeque<MappedLibraries>,
    libraries: MappedLibraries,
    header: Option<RecordingHeader>,
    clock: Option<Clock>,
    events: CounterEvents,
}

impl<'a> LogDumper<'a> {
    fn new(options: &'a ImportOptions, style: DumpStyle) -> Self {
        Self {
            options,
            style,
            later_clocks: VecDeque::new(),
            later_libraries: VecDeque::new(),
            libraries: MappedLibraries::default(),
            header: None,
            clock: None,
            events: CounterEvents::default(),
        }
    }

    fn scan_ahead(&mut self, store: &Store) -> Result<(), Error> {
        let recordings = scan(store, self.options.word_size)?.recordings;
        self.later_libraries = recordings.iter().map(|recording| recording.mapped_libraries()).collect();
        self.later_clocks = recordings.into_iter().map(|recording| recording.clock(self.options)).collect();
        Ok(())
    }

    /// Writes every record of `log` but the samples that `kept` lacks.
    fn write(
        mut self,
        log: impl Read,
        kept: Option<&RecordFilter>,
        sink: &mut impl Write,
    ) -> Result<Vec<Diagnostic>, Error> {
        let mut reader = Reader::resume(log, first_checkpoint(self.options.word_size), 0);
        let mut damage = Damage::default();
        let mut stream_damage = Vec::new();
        while let Some(entry) = reader.next_entry() {
            match entry {
                Ok(entry) => self.write_record(&entry, kept, sink)?,
                Err(pmclog::Error { offset, fault: Fault::Io(cause), .. }) => {
                    stream_damage.push(broken_stream(offset, cause)?);
                }
                Err(error) => damage.add(&error, error.skipped),
            }
        }
        if self.header.is_none() {
            return Err(no_recording(&damage));
        }
        Ok([damage.into_diagnostics(), stream_damage].concat())
    }

    fn write_record(
        &mut self,
        entry: &Entry<'_>,
        kept: Option<&RecordFilter>,
        sink: &mut impl Write,
    ) -> Result<(), Error> {
        let record = entry.record();
        if self.header.is_none() && !matches!(record, Record::Initialize(_) | Record::Prefix(_)) {
            // The log's own INITIALIZE is damaged, so times count from this record.
            self.start_recording(entry, &Initialize::new(entry.layout.generation));
        }
        let is_sample = matches!(record, Record::CallChain(_) | Record::PcSample { .. });
        if is_sample && kept.is_some_and(|kept| !kept.contains(entry.offset)) {
            return Ok(());
        }
        match &record {
            Record::Initialize(initialize) => self.start_recording(entry, initialize),
            Record::Allocate(allocate) => self.name_counter(entry.layout.generation, allocate)?,
            _ => {}
        }
        match self.style {
            DumpStyle::Text => text::write_record(&record, &self.events, sink)?,
            DumpStyle::Json => json::write_record(entry, &record, self.clock.as_ref(), &self.events, sink)?,
        }
        Ok(())
    }

    fn start_recording(&mut self, entry: &Entry<'_>, initialize: &Initialize<'_>) {
        let header = RecordingHeader::new(entry, initialize, None);
        self.clock = self.later_clocks.pop_front();
        if self.clock.is_none() && entry.layout.generation != Generation::A {
            self.clock = Some(Clock::Ticks(header.tick_clock(self.options)));
        }
        self.libraries = self.later_libraries.pop_front().unwrap_or_default();
        self.header = Some(header);
        self.events = CounterEvents::default();
    }

    fn name_counter(&mut self, generation: Generation, allocate: &Allocate<'_>) -> Result<(), Error> {
        let given = self.options.event_names.get(&allocate.event.into()).cloned();
        let look_up = || Some(event_name(self.header.as_ref()?, generation, self.libraries, allocate).name);
        let name = given.or_else(look_up).unwrap_or_default();
        self.events.insert(allocate.counter, printable(&name).into());
        limits::COUNTERS.check(self.events.len())
    }
}
