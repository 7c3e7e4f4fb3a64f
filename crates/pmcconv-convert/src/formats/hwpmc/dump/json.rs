//! A record as a JSON object on one line.

use super::words::{CounterEvents, keyword};
use crate::formats::dump::line::{DumpStyle, hex, text, write_line};
use crate::formats::hwpmc::clock::Clock;
use crate::formats::hwpmc::event_names::cpu_type_name;
use crate::units::seconds;
use pmclog::{CallChain, CounterId, Entry, ExecAddress, Part, Record, Stamp};
use serde_json::{Value, json};
use std::io::{self, Write};

pub(super) fn write_record(
    entry: &Entry<'_>,
    record: &Record<'_>,
    clock: Option<&Clock>,
    events: &CounterEvents,
    sink: &mut impl Write,
) -> io::Result<()> {
    write_line(sink, DumpStyle::Json, [common_fields(entry, record, clock), own_fields(record, events)])
}

/// Returns the fields that every record has.
fn common_fields(entry: &Entry<'_>, record: &Record<'_>, clock: Option<&Clock>) -> Value {
    let time = match record {
        // A prefix has no stamp of its own.
        Record::Prefix(_) => None,
        _ => clock.map(|clock| seconds(clock.elapsed_at(entry))),
    };
    let ticks = match entry.stamp() {
        Stamp::Ticks(ticks) => Some(ticks),
        Stamp::WallClock { .. } => None,
    };
    json!({
        "type": keyword(record),
        "offset": entry.offset,
        "length": entry.bytes.len(),
        "time": time,
        "tsc": ticks,
    })
}

/// Returns the fields of a record's own type.
fn own_fields(record: &Record<'_>, events: &CounterEvents) -> Value {
    match *record {
        Record::Prefix(prefix) => json!({
            "cpu_model": text(prefix.cpu_model),
            "os_release": text(prefix.os_release),
            "kernel_build_id": text(prefix.kernel_build_id),
        }),
        Record::Initialize(initialize) => json!({
            "version": initialize.version.to_string(),
            "cpu_type": cpu_type_name(initialize.cpu_type),
            "cpu_id": text(initialize.cpu_id),
            "tsc_freq": initialize.tick_hz,
            "seconds": initialize.seconds,
            "nanoseconds": initialize.nanoseconds,
        }),
        Record::DropNotify(Some(loss)) => json!({
            "pmcid": pmcid(loss.counter),
            "cpu": loss.cpu,
            "reasons": loss.reasons,
            "lost": loss.samples,
        }),
        Record::Allocate(allocate) => json!({
            "pmcid": pmcid(allocate.counter),
            "event": events.get(&allocate.counter),
            "id": hex(allocate.event.into()),
            "flags": allocate.flags,
            "rate": allocate.rate,
        }),
        Record::Attach { counter, pid, path } => {
            json!({ "pmcid": pmcid(counter), "pid": pid, "path": text(path) })
        }
        Record::Detach { counter, pid } => json!({ "pmcid": pmcid(counter), "pid": pid }),
        Record::CallChain(ref chain) => call_chain_fields(chain, events),
        Record::PcSample { counter, pid, address, user_mode } => json!({
            "pmcid": pmcid(counter),
            "event": events.get(&counter),
            "pid": pid,
            "user": user_mode,
            "addresses": [hex(address)],
        }),
        Record::ContextSwitch { counter, pid, tid, value } => {
            json!({ "pmcid": pmcid(counter), "pid": pid, "tid": tid, "value": value })
        }
        Record::ProcessTotal { counter, pid, value } => {
            json!({ "pmcid": pmcid(counter), "pid": pid, "value": value })
        }
        Record::Exec { counter, pid, address: ExecAddress::Entry(entry), path } => {
            json!({ "pmcid": pmcid(counter), "pid": pid, "entry": hex(entry), "path": text(path) })
        }
        Record::Exec { counter, pid, address: ExecAddress::Bases { interpreter, program }, path } => json!({
            "pmcid": pmcid(counter),
            "pid": pid,
            "base": hex(interpreter),
            "dyn": hex(program),
            "path": text(path),
        }),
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

fn call_chain_fields(chain: &CallChain<'_>, events: &CounterEvents) -> Value {
    let mut fields = json!({
        "pmcid": pmcid(chain.counter),
        "event": events.get(&chain.counter),
        "pid": chain.pid,
        "tid": chain.tid,
        "cpu": chain.cpu,
        "user": chain.user_mode,
        "addresses": chain.addresses.iter().map(hex).collect::<Value>(),
    });
    if chain.is_multipart() {
        fields["parts"] = chain.parts().map(part_fields).collect();
    }
    fields
}

fn part_fields(part: Part<'_>) -> Value {
    json!({ "kind": part.kind, "words": part.words.iter().map(hex).collect::<Value>() })
}

fn pmcid(counter: CounterId) -> Value {
    hex(counter.0.into())
}
