//! The frames of a capture, one on each line, as text or JSON.

use super::error::to_model_error;
use crate::formats::dump::job::{DumpJob, DumpRecords, DumpSink};
use crate::formats::dump::line::{DumpStyle, hex, text, write_line};
use crate::formats::record_filter::RecordFilter;
use crate::history::since;
use crate::input::broken_stream;
use crate::input::damage::Damage;
use crate::units::seconds;
use foldhash::HashMap;
use pmcconv_model::{Diagnostic, Error};
use serde_json::{Value, json};
use std::io::{Read, Write};
use sysprof_capture::{
    Addresses, Body, CounterDefinition, CounterKind, Fault, Frame, Header, JitSymbol, RawFrame, Reader,
};

/// The kinds of the counters that have been defined so far, by id.
type CounterKinds = HashMap<u32, CounterKind>;

pub(crate) fn write(job: DumpJob<'_>, sink: &mut DumpSink<'_>) -> Result<Vec<Diagnostic>, Error> {
    match job.records {
        DumpRecords::All(input) => write_frames(input.into_stream(), None, job.style, sink),
        DumpRecords::Filtered { store, kept } => write_frames(store.reader(0), Some(kept), job.style, sink),
    }
}

/// Writes every frame as it is read, but for the samples that `filter` leaves out.
fn write_frames(
    source: impl Read,
    filter: Option<&RecordFilter>,
    style: DumpStyle,
    sink: &mut impl Write,
) -> Result<Vec<Diagnostic>, Error> {
    let mut reader = Reader::new(source).map_err(to_model_error)?;
    let header = reader.header().clone();
    write_line(sink, style, [json!({ "type": "header", "offset": 0 }), header_fields(&header)])?;

    let mut damage = Damage::default();
    let mut stream_faults = Vec::new();
    let mut counter_kinds = CounterKinds::default();
    while let Some(raw) = reader.next_frame() {
        match raw.and_then(|raw| Ok((raw.decode()?, raw))) {
            Ok((frame, raw)) => {
                if is_sample(&frame.body) && filter.is_some_and(|filter| !filter.contains(raw.offset())) {
                    continue;
                }
                if let Body::CounterDefine(counters) = &frame.body {
                    counter_kinds.extend(counters.iter().map(|counter| (counter.id, counter.kind)));
                }
                let common = common_fields(&raw, &frame, &header);
                write_line(sink, style, [common, body_fields(&frame.body, &counter_kinds)])?;
            }
            Err(sysprof_capture::Error { offset, fault: Fault::Io(cause), .. }) => {
                stream_faults.push(broken_stream(offset, cause)?);
            }
            Err(error) => damage.add(&error, error.skipped),
        }
    }
    Ok([damage.into_diagnostics(), stream_faults].concat())
}

/// Tells whether the importer makes a sample of this frame.
fn is_sample(body: &Body<'_>) -> bool {
    matches!(body, Body::Sample { .. } | Body::Allocation { size: 1.., .. })
}

fn header_fields(header: &Header) -> Value {
    json!({ "date": text(header.date.as_bytes()), "start_ns": header.start, "end_ns": header.end })
}

fn common_fields(raw: &RawFrame<'_>, frame: &Frame<'_>, header: &Header) -> Value {
    json!({
        "type": raw.frame_type().name().unwrap_or("unknown"),
        "offset": raw.offset(),
        "length": raw.bytes().len(),
        "time": seconds(since(header.start, frame.time)),
        "time_ns": frame.time,
        "cpu": frame.cpu,
        "pid": frame.pid,
    })
}

fn body_fields(body: &Body<'_>, counter_kinds: &CounterKinds) -> Value {
    match *body {
        Body::Sample { tid, addresses } => json!({ "tid": tid, "addresses": hex_list(addresses) }),
        Body::Trace { tid, entering, addresses } => {
            json!({ "tid": tid, "entering": entering, "addresses": hex_list(addresses) })
        }
        Body::Allocation { address, size, tid, addresses } => {
            json!({ "tid": tid, "address": hex(address), "size": size, "addresses": hex_list(addresses) })
        }
        Body::Map { start, end, offset, inode, path, build_id } => json!({
            "start": hex(start),
            "end": hex(end),
            "file_offset": hex(offset),
            "inode": inode,
            "path": text(path),
            "build_id": build_id.map(text),
        }),
        Body::Process { command } => json!({ "command": text(command) }),
        Body::Fork { child } => json!({ "child": child }),
        Body::Jitmap(ref symbols) => json!({ "symbols": symbols.iter().map(jit_symbol).collect::<Value>() }),
        Body::CounterDefine(ref counters) => {
            json!({ "counters": counters.iter().map(counter_definition).collect::<Value>() })
        }
        Body::CounterSet(ref values) => {
            let values = values.iter().map(|&(id, bits)| counter_value(id, bits, counter_kinds));
            json!({ "values": values.collect::<Value>() })
        }
        Body::Mark { duration, group, name, message } => json!({
            "duration_ns": duration,
            "group": text(group),
            "name": text(name),
            "message": text(message),
        }),
        Body::Metadata { key, value } => json!({ "key": text(key), "value": text(value) }),
        Body::Log { severity, domain, message } => {
            json!({ "severity": severity, "domain": text(domain), "message": text(message) })
        }
        Body::FileChunk { path, is_last, data } => {
            json!({ "path": text(path), "bytes": data.len(), "last": is_last })
        }
        Body::Overlay { layer, source, destination } => {
            json!({ "layer": layer, "source": text(source), "destination": text(destination) })
        }
        Body::DbusMessage { bus, flags, message } => {
            json!({ "bus": bus, "flags": flags, "bytes": message.len() })
        }
        Body::Unknown { frame_type, .. } => json!({ "number": frame_type.0 }),
        _ => Value::Null,
    }
}

fn hex_list(addresses: Addresses<'_>) -> Value {
    addresses.iter().map(hex).collect()
}

fn jit_symbol(symbol: &JitSymbol<'_>) -> Value {
    json!({ "address": hex(symbol.address), "name": text(symbol.name) })
}

fn counter_definition(counter: &CounterDefinition<'_>) -> Value {
    json!({
        "id": counter.id,
        "category": text(counter.category),
        "name": text(counter.name),
        "description": text(counter.description),
    })
}

/// The value of a counter that has not been defined yet is shown as an integer.
fn counter_value(id: u32, bits: u64, counter_kinds: &CounterKinds) -> Value {
    match counter_kinds.get(&id) {
        Some(CounterKind::Float) => json!({ "id": id, "value": f64::from_bits(bits) }),
        _ => json!({ "id": id, "value": bits as i64 }),
    }
}
