//! The records of an hwpmc log.

use crate::formats::dump::line::{DumpStyle, hex, text, write_line};
use crate::formats::hwpmc::read::event_names::{cpu_type_name, event_name};
use crate::formats::hwpmc::read::{clock::Clock, notes::RecordingHeader, scan::scan};
use crate::formats::import::ImportOptions;
use crate::formats::record_filter::RecordFilter;
use crate::input::broken_stream;
use crate::input::damage::Damage;
use crate::input::store::Store;
use crate::units::seconds;
use foldhash::HashMap;
use pmcconv_model::{Diagnostic, Error, printable};
use pmclog::{Checkpoint, CounterId, Entry, ExecAddress, Fault, Generation, Reader, Record, Records, Stamp};
use serde_json::{Value, json};
use std::io::{self, Read, Write};

/// Generation A's times can only be worked out from the whole log.
pub(crate) fn needs_index(head: &[u8]) -> bool {
    Records::new(head).flatten().any(|entry| entry.layout.generation == Generation::A)
}

#[derive(Default)]
struct Recording {
    opening: Option<RecordingHeader>,
    clock: Option<Clock>,
    events: HashMap<CounterId, String>,
}

/// `store` holds the same bytes as `source`, for the times of generation A.
pub(crate) fn write(
    source: impl Read,
    store: Option<&Store>,
    options: &ImportOptions,
    kept: Option<&RecordFilter>,
    style: DumpStyle,
    sink: &mut impl Write,
) -> Result<Vec<Diagnostic>, Error> {
    let scanned =
        store.filter(|_| style == DumpStyle::Json).map(|store| scan(store, options.word_size)).transpose()?;
    let mut clocks = scanned.into_iter().flat_map(|scan| scan.recordings).map(|notes| notes.clock(options));
    let mut reader = Reader::resume(
        source,
        options.word_size.map_or_else(Checkpoint::default, Checkpoint::with_word_size),
        0,
    );
    let (mut recording, mut damage, mut diagnostics) = (Recording::default(), Damage::default(), Vec::new());
    while let Some(entry) = reader.next_entry() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(pmclog::Error { offset, fault: Fault::Io(cause), .. }) => {
                diagnostics.push(broken_stream(offset, cause)?);
                continue;
            }
            Err(error) => {
                damage.add(&error, error.skipped);
                continue;
            }
        };
        let record = entry.record();
        match record {
            Record::Initialize(initialize) => {
                let opening = RecordingHeader::new(&entry, &initialize);
                let clock = clocks
                    .next()
                    .or_else(|| (entry.layout.generation != Generation::A).then(|| opening.clock(options)));
                recording = Recording { opening: Some(opening), clock, events: HashMap::default() };
            }
            Record::Allocate(allocate) => {
                let found = recording
                    .opening
                    .as_ref()
                    .map(|opening| event_name(opening, entry.layout.generation, &allocate).name);
                let name =
                    options.event_names.get(&allocate.event.into()).cloned().or(found).unwrap_or_default();
                recording.events.insert(allocate.counter, printable(&name).into());
                crate::limits::COUNTERS.check(recording.events.len())?;
            }
            Record::CallChain(_) | Record::PcSample { .. }
                if kept.is_some_and(|kept| !kept.contains(entry.offset)) =>
            {
                continue;
            }
            _ => {}
        }
        match style {
            DumpStyle::Text => recording.write_text(&record, sink)?,
            DumpStyle::Json => {
                write_line(sink, style, [recording.place(&entry, &record), recording.fields(&record)])?
            }
        }
    }
    if recording.opening.is_none() {
        return Err(Error::Invalid(damage.first().unwrap_or("the log has no records").into()));
    }
    Ok([damage.into_diagnostics(), diagnostics].concat())
}

/// pmcstat's word for a record. It has none for the last two.
fn keyword(record: &Record<'_>) -> &'static str {
    match record {
        Record::Initialize(_) => "initlog",
        Record::CloseLog => "closelog",
        Record::DropNotify(_) => "drop",
        Record::Allocate(allocate) if allocate.name.is_some() => "allocatedyn",
        Record::Allocate(_) => "allocate",
        Record::Attach { .. } => "attach",
        Record::Detach { .. } => "detach",
        Record::CallChain(_) => "callchain",
        Record::PcSample { .. } => "sample",
        Record::ContextSwitch { .. } => "cswval",
        Record::ProcessTotal { .. } => "exitval",
        Record::Exec { .. } => "exec",
        Record::Fork { .. } => "fork",
        Record::Exit { .. } => "exit",
        Record::UserData(_) => "userdata",
        Record::MapIn { .. } => "map-in",
        Record::MapOut { .. } => "map-out",
        Record::ProcessCreate { .. } => "create",
        Record::ThreadCreate { .. } => "thr-create",
        Record::ThreadExit { .. } => "thr-exit",
        Record::Prefix(_) => "prefix",
        _ => "unknown",
    }
}

impl Recording {
    fn event(&self, counter: CounterId) -> Option<&str> {
        self.events.get(&counter).map(String::as_str)
    }

    fn write_text(&self, record: &Record<'_>, sink: &mut impl Write) -> io::Result<()> {
        let mode = |user_mode| if user_mode { 'u' } else { 's' };
        let fields = match *record {
            Record::Initialize(r) => {
                format!("{:#x} \"{}\"", r.version.0, cpu_type_name(r.cpu_type).unwrap_or("unknown"))
            }
            Record::CloseLog | Record::DropNotify(_) => String::new(),
            Record::Allocate(r) => {
                format!("{:#x} \"{}\" {:#x}", r.counter.0, self.event(r.counter).unwrap_or_default(), r.flags)
            }
            Record::Attach { counter, pid, path } => format!("{:#x} {pid} \"{}\"", counter.0, text(path)),
            Record::Detach { counter, pid } => format!("{:#x} {pid}", counter.0),
            Record::CallChain(r) => {
                writeln!(
                    sink,
                    "callchain {} {:#x} {} {} {}",
                    r.pid,
                    r.counter.0,
                    r.cpu,
                    r.addresses.len(),
                    mode(r.user_mode)
                )?;
                return r.addresses.iter().try_for_each(|address| writeln!(sink, "...       {address:#x}"));
            }
            Record::PcSample { counter, pid, address, user_mode } => {
                format!("{:#x} {pid} {address:#x} {}", counter.0, mode(user_mode))
            }
            Record::ContextSwitch { counter, pid, value, .. }
            | Record::ProcessTotal { counter, pid, value } => {
                format!("{:#x} {pid} {}", counter.0, value as i64)
            }
            Record::Exec { counter, pid, address: ExecAddress::Entry(entry), path } => {
                format!("{:#x} {pid} {entry:#x} \"{}\"", counter.0, text(path))
            }
            Record::Exec { counter, pid, address: ExecAddress::Bases { interpreter, program }, path } => {
                format!("{:#x} {pid} {interpreter:#x} {program:#x} \"{}\"", counter.0, text(path))
            }
            Record::Fork { parent, child } => format!("{parent} {child}"),
            Record::Exit { pid } => pid.to_string(),
            Record::UserData(value) => format!("{value:#x}"),
            Record::MapIn { pid, start, path, .. } => format!("{pid} {start:#x} \"{}\"", text(path)),
            Record::MapOut { pid, start, end } => format!("{pid} {start:#x} {end:#x}"),
            Record::ProcessCreate { pid, flags, name } => format!("{pid} {flags:x} \"{}\"", text(name)),
            Record::ThreadCreate { tid, pid, flags, name } => {
                format!("{tid} {pid} {flags:x} \"{}\"", text(name))
            }
            Record::ThreadExit { tid } => tid.to_string(),
            _ => return Ok(()),
        };
        writeln!(sink, "{:<9} {fields}", keyword(record))
    }

    fn place(&self, entry: &Entry<'_>, record: &Record<'_>) -> Value {
        let clock = self.clock.as_ref().filter(|_| !matches!(record, Record::Prefix(_)));
        let ticks = if let Stamp::Ticks(ticks) = entry.stamp() { Some(ticks) } else { None };
        let time = clock.map(|clock| seconds(clock.time_of(entry)));
        json!({ "type": keyword(record), "offset": entry.offset, "length": entry.bytes.len(), "time": time, "tsc": ticks })
    }

    fn fields(&self, record: &Record<'_>) -> Value {
        let id = |counter: CounterId| hex(counter.0.into());
        match *record {
            Record::Prefix(r) => json!({
                "cpu_model": text(r.cpu_model), "os_release": text(r.os_release), "kernel_build_id": text(r.kernel_build_id),
            }),
            Record::Initialize(r) => json!({
                "version": r.version.to_string(), "cpu_type": cpu_type_name(r.cpu_type), "cpu_id": text(r.cpu_id),
                "tsc_freq": r.tick_hz, "seconds": r.seconds, "nanoseconds": r.nanoseconds,
            }),
            Record::DropNotify(Some(r)) => {
                json!({ "pmcid": id(r.counter), "cpu": r.cpu, "reasons": r.reasons, "lost": r.samples })
            }
            Record::Allocate(r) => json!({
                "pmcid": id(r.counter), "event": self.event(r.counter), "id": hex(r.event.into()), "flags": r.flags, "rate": r.rate,
            }),
            Record::Attach { counter, pid, path } => {
                json!({ "pmcid": id(counter), "pid": pid, "path": text(path) })
            }
            Record::Detach { counter, pid } => json!({ "pmcid": id(counter), "pid": pid }),
            Record::CallChain(r) => {
                let mut fields = json!({
                    "pmcid": id(r.counter), "event": self.event(r.counter), "pid": r.pid, "tid": r.tid, "cpu": r.cpu,
                    "user": r.user_mode, "addresses": r.addresses.iter().map(hex).collect::<Value>(),
                });
                if r.is_multipart() {
                    let part = |part: pmclog::Part<'_>| json!({ "kind": part.kind, "words": part.words.iter().map(hex).collect::<Value>() });
                    fields["parts"] = r.parts().map(part).collect();
                }
                fields
            }
            Record::PcSample { counter, pid, address, user_mode } => json!({
                "pmcid": id(counter), "event": self.event(counter), "pid": pid, "user": user_mode, "addresses": [hex(address)],
            }),
            Record::ContextSwitch { counter, pid, tid, value } => {
                json!({ "pmcid": id(counter), "pid": pid, "tid": tid, "value": value })
            }
            Record::ProcessTotal { counter, pid, value } => {
                json!({ "pmcid": id(counter), "pid": pid, "value": value })
            }
            Record::Exec { counter, pid, address: ExecAddress::Entry(entry), path } => {
                json!({ "pmcid": id(counter), "pid": pid, "entry": hex(entry), "path": text(path) })
            }
            Record::Exec { counter, pid, address: ExecAddress::Bases { interpreter, program }, path } => {
                json!({ "pmcid": id(counter), "pid": pid, "base": hex(interpreter), "dyn": hex(program), "path": text(path) })
            }
            Record::Fork { parent, child } => json!({ "pid": parent, "child": child }),
            Record::Exit { pid } => json!({ "pid": pid }),
            Record::UserData(value) => json!({ "value": value }),
            Record::MapIn { pid, start, path, .. } => {
                json!({ "pid": pid, "start": hex(start), "path": text(path) })
            }
            Record::MapOut { pid, start, end } => json!({ "pid": pid, "start": hex(start), "end": hex(end) }),
            Record::ProcessCreate { pid, flags, name } => {
                json!({ "pid": pid, "flags": flags, "name": text(name) })
            }
            Record::ThreadCreate { tid, pid, flags, name } => {
                json!({ "pid": pid, "tid": tid, "flags": flags, "name": text(name) })
            }
            Record::ThreadExit { tid } => json!({ "tid": tid }),
            Record::Unknown { number, .. } => json!({ "number": number }),
            _ => Value::Null,
        }
    }
}
