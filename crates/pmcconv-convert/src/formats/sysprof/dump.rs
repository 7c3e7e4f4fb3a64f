//! The frames of a Sysprof capture.

use crate::formats::dump::line::{DumpStyle, hex, text, write_line};
use crate::formats::record_filter::RecordFilter;
use crate::formats::sysprof::read::scan::failure;
use crate::history::since;
use crate::input::broken_stream;
use crate::input::damage::Damage;
use crate::units::seconds;
use foldhash::HashMap;
use pmcconv_model::{Diagnostic, Error};
use serde_json::{Value, json};
use std::io::{Read, Write};
use sysprof_capture::{Addresses, Body, CounterKind, Fault, Reader};

pub(crate) fn write(
    source: impl Read,
    kept: Option<&RecordFilter>,
    style: DumpStyle,
    sink: &mut impl Write,
) -> Result<Vec<Diagnostic>, Error> {
    let mut reader = Reader::new(source).map_err(failure)?;
    let header = reader.header().clone();
    let fields =
        json!({ "date": text(header.date.as_bytes()), "start_ns": header.start, "end_ns": header.end });
    write_line(sink, style, [json!({ "type": "header", "offset": 0 }), fields])?;
    let (mut damage, mut diagnostics, mut kinds) = (Damage::default(), Vec::new(), HashMap::default());
    while let Some(raw) = reader.next_frame() {
        match raw.and_then(|raw| Ok((raw.decode()?, raw))) {
            Ok((frame, raw)) => {
                let is_sample =
                    matches!(frame.body, Body::Sample { .. } | Body::Allocation { size: 1.., .. });
                if is_sample && kept.is_some_and(|kept| !kept.contains(raw.offset())) {
                    continue;
                }
                let place = json!({
                    "type": raw.frame_type().name().unwrap_or("unknown"), "offset": raw.offset(), "length": raw.bytes().len(),
                    "time": seconds(since(header.start, frame.time)), "time_ns": frame.time, "cpu": frame.cpu, "pid": frame.pid,
                });
                write_line(sink, style, [place, body_fields(&frame.body, &mut kinds)])?;
            }
            Err(sysprof_capture::Error { offset, fault: Fault::Io(cause), .. }) => {
                diagnostics.push(broken_stream(offset, cause)?)
            }
            Err(error) => damage.add(&error, error.skipped),
        }
    }
    Ok([damage.into_diagnostics(), diagnostics].concat())
}

fn body_fields(body: &Body<'_>, kinds: &mut HashMap<u32, CounterKind>) -> Value {
    let stack = |addresses: Addresses<'_>| addresses.iter().map(hex).collect::<Value>();
    match *body {
        Body::Sample { tid, addresses } => json!({ "tid": tid, "addresses": stack(addresses) }),
        Body::Trace { tid, entering, addresses } => {
            json!({ "tid": tid, "entering": entering, "addresses": stack(addresses) })
        }
        Body::Allocation { address, size, tid, addresses } => {
            json!({ "tid": tid, "address": hex(address), "size": size, "addresses": stack(addresses) })
        }
        Body::Map { start, end, offset, inode, path, build_id } => json!({
            "start": hex(start), "end": hex(end), "file_offset": hex(offset), "inode": inode, "path": text(path),
            "build_id": build_id.map(text),
        }),
        Body::Process { command } => json!({ "command": text(command) }),
        Body::Fork { child } => json!({ "child": child }),
        Body::Jitmap(ref symbols) => {
            json!({ "symbols": symbols.iter().map(|s| json!({ "address": hex(s.address), "name": text(s.name) })).collect::<Value>() })
        }
        Body::CounterDefine(ref counters) => {
            kinds.extend(counters.iter().map(|counter| (counter.id, counter.kind)));
            let counters = counters.iter().map(|c| {
                json!({ "id": c.id, "category": text(c.category), "name": text(c.name), "description": text(c.description) })
            });
            json!({ "counters": counters.collect::<Value>() })
        }
        Body::CounterSet(ref values) => {
            let value = |&(id, bits): &(u32, u64)| match kinds.get(&id) {
                Some(CounterKind::Float) => json!({ "id": id, "value": f64::from_bits(bits) }),
                _ => json!({ "id": id, "value": bits as i64 }),
            };
            json!({ "values": values.iter().map(value).collect::<Value>() })
        }
        Body::Mark { duration, group, name, message } => {
            json!({ "duration_ns": duration, "group": text(group), "name": text(name), "message": text(message) })
        }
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
