//! A frame's fields to little-endian bytes.

use crate::field::{BusAndFlags, ByteOrder, Flag, I16, I32, I64, U16, U24, U32, U64, fixed_text, until_nul};
use crate::frame::{Addresses, Body, CounterDefinition, CounterKind, Frame, FrameType};
use crate::raw::{
    self, ADDRESS_LEN, FRAME_ALIGN, FRAME_HEADER_LEN, FrameHeader, MAX_FRAME_LEN, SAMPLE_HEAD_LEN,
};
use std::io;
use zerocopy::{FromZeros, Immutable, IntoBytes};

impl Frame<'_> {
    /// Appends the frame's bytes to `out`, so that frames can be made on several threads and then
    /// given to [`crate::Writer::write_encoded`].
    ///
    /// Fails, leaving `out` as it was, if the frame would exceed 65,528 bytes or a counter id is
    /// out of range.
    pub fn encode(&self, out: &mut Vec<u8>) -> io::Result<()> {
        let start = out.len();
        self.append_to(out).inspect_err(|_| out.truncate(start))
    }

    #[inline]
    fn append_to(&self, out: &mut Vec<u8>) -> io::Result<()> {
        // The header comes first, but its length and type are known last.
        let start = out.len();
        put(out, FrameHeader::new_zeroed());
        let frame_type = put_body(out, &self.body)?;
        let len = (out.len() - start).next_multiple_of(FRAME_ALIGN);
        if len > MAX_FRAME_LEN {
            return Err(invalid("a frame cannot exceed 65528 bytes"));
        }
        out.resize(start + len, 0);
        let header = header(len, self.cpu, self.pid, self.time, frame_type);
        out[start..][..FRAME_HEADER_LEN].copy_from_slice(header.as_bytes());
        Ok(())
    }
}

/// The start of a [`Body::Sample`] frame, for a caller that appends its `count` addresses itself, each
/// in little-endian order. `None` if they do not fit a frame.
///
/// ```
/// use sysprof_capture::{Body, Frame, sample_head};
///
/// let mut whole = Vec::new();
/// Frame::new(1000, 3, 7, Body::Sample { tid: 8, addresses: [0x1234][..].into() }).encode(&mut whole)?;
/// assert_eq!(whole, [&sample_head(1000, 3, 7, 8, 1).unwrap()[..], &0x1234u64.to_le_bytes()].concat());
/// assert_eq!(sample_head(1000, 3, 7, 8, 8188), None);
/// # Ok::<(), std::io::Error>(())
/// ```
#[inline]
pub fn sample_head(time: i64, cpu: i16, pid: i32, tid: i32, count: usize) -> Option<[u8; 32]> {
    let len = count.checked_mul(ADDRESS_LEN)?.checked_add(SAMPLE_HEAD_LEN)?;
    if len > MAX_FRAME_LEN {
        return None;
    }
    let mut head = [0; SAMPLE_HEAD_LEN];
    head[..FRAME_HEADER_LEN].copy_from_slice(header(len, cpu, pid, time, FrameType::SAMPLE).as_bytes());
    head[FRAME_HEADER_LEN..].copy_from_slice(sample(tid, count).as_bytes());
    Some(head)
}

fn invalid(reason: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, reason)
}

/// A count too large for the field makes a frame too long, which is refused afterwards.
#[inline(always)]
fn count_field(count: usize) -> U16 {
    U16::little(count as u16)
}

#[inline(always)]
fn header(len: usize, cpu: i16, pid: i32, time: i64, frame_type: FrameType) -> FrameHeader {
    FrameHeader {
        len: count_field(len),
        cpu: I16::little(cpu),
        pid: I32::little(pid),
        time: I64::little(time),
        frame_type: frame_type.0,
        ..FrameHeader::new_zeroed()
    }
}

#[inline(always)]
fn sample(tid: i32, n_addresses: usize) -> raw::Sample {
    raw::Sample { n_addresses: count_field(n_addresses), tid: I32::little(tid), ..FromZeros::new_zeroed() }
}

fn checked_counter_id(id: u32) -> io::Result<u32> {
    if (1..=U24::MAX).contains(&id) { Ok(id) } else { Err(invalid("counter ids run from 1 to 2^24 - 1")) }
}

fn counter(definition: &CounterDefinition<'_>) -> io::Result<raw::Counter> {
    Ok(raw::Counter {
        category: fixed_text(definition.category),
        name: fixed_text(definition.name),
        description: fixed_text(definition.description),
        id: U24::little(checked_counter_id(definition.id)?),
        kind: match definition.kind {
            CounterKind::Integer => raw::Counter::INTEGER,
            CounterKind::Float => raw::Counter::FLOAT,
        },
        initial: U64::little(definition.initial),
    })
}

#[inline]
fn put(out: &mut Vec<u8>, fields: impl IntoBytes + Immutable) {
    out.extend_from_slice(fields.as_bytes());
}

fn put_text(out: &mut Vec<u8>, text: &[u8]) {
    out.extend_from_slice(until_nul(text));
    out.push(0);
}

#[inline]
fn put_addresses(out: &mut Vec<u8>, addresses: &Addresses<'_>) {
    match addresses.order {
        ByteOrder::Little => out.extend_from_slice(addresses.bytes),
        ByteOrder::Big => out.extend(addresses.iter().flat_map(u64::to_le_bytes)),
    }
}

/// Appends what follows the header, and returns the frame's type.
#[inline]
fn put_body(out: &mut Vec<u8>, body: &Body<'_>) -> io::Result<FrameType> {
    Ok(match *body {
        Body::Timestamp => FrameType::TIMESTAMP,
        Body::Sample { tid, ref addresses } => {
            put(out, sample(tid, addresses.len()));
            put_addresses(out, addresses);
            FrameType::SAMPLE
        }
        Body::Map { start, end, offset, inode, path, build_id } => {
            let fields = raw::Map {
                start: U64::little(start),
                end: U64::little(end),
                offset: U64::little(offset),
                inode: U64::little(inode),
            };
            put(out, fields);
            put_text(out, path);
            if let Some(build_id) = build_id {
                out.extend_from_slice(raw::Map::BUILD_ID_MARK);
                put_text(out, build_id);
            }
            FrameType::MAP
        }
        Body::Process { command } => {
            put_text(out, command);
            FrameType::PROCESS
        }
        Body::Fork { child } => {
            put(out, raw::Fork { child: I32::little(child) });
            FrameType::FORK
        }
        Body::Exit => FrameType::EXIT,
        Body::Jitmap(ref symbols) => {
            put(out, raw::Jitmap { n_symbols: U32::little(symbols.len() as u32) });
            for symbol in symbols {
                put(out, U64::little(symbol.address));
                put_text(out, symbol.name);
            }
            FrameType::JITMAP
        }
        Body::CounterDefine(ref definitions) => {
            put(out, raw::CounterList { n_items: count_field(definitions.len()), ..FromZeros::new_zeroed() });
            for definition in definitions {
                put(out, counter(definition)?);
            }
            FrameType::COUNTER_DEFINE
        }
        Body::CounterSet(ref values) => {
            let groups = values.chunks(raw::CounterGroup::SLOTS);
            put(out, raw::CounterList { n_items: count_field(groups.len()), ..FromZeros::new_zeroed() });
            for values in groups {
                let mut group = raw::CounterGroup::new_zeroed();
                for (slot, &(id, value)) in values.iter().enumerate() {
                    group.ids[slot] = U32::little(checked_counter_id(id)?);
                    group.values[slot] = U64::little(value);
                }
                put(out, group);
            }
            FrameType::COUNTER_SET
        }
        Body::Mark { duration, group, name, message } => {
            let duration = I64::little(duration);
            put(out, raw::Mark { duration, group: fixed_text(group), name: fixed_text(name) });
            put_text(out, message);
            FrameType::MARK
        }
        Body::Metadata { key, value } => {
            put(out, raw::Metadata { key: fixed_text(key) });
            put_text(out, value);
            FrameType::METADATA
        }
        Body::Log { severity, domain, message } => {
            let severity = U16::little(severity);
            put(out, raw::Log { severity, domain: fixed_text(domain), ..FromZeros::new_zeroed() });
            put_text(out, message);
            FrameType::LOG
        }
        Body::FileChunk { path, is_last, data } => {
            let fields = raw::FileChunk {
                is_last: Flag::little(is_last),
                padding: 0,
                data_len: count_field(data.len()),
                path: fixed_text(path),
            };
            put(out, fields);
            out.extend_from_slice(data);
            FrameType::FILE_CHUNK
        }
        Body::Allocation { address, size, tid, ref addresses } => {
            let fields = raw::Allocation {
                address: U64::little(address),
                size: I64::little(size),
                tid: I32::little(tid),
                n_addresses: count_field(addresses.len()),
                ..FromZeros::new_zeroed()
            };
            put(out, fields);
            put_addresses(out, addresses);
            FrameType::ALLOCATION
        }
        Body::Overlay { layer, source, destination } => {
            let source_len = count_field(until_nul(source).len());
            let destination_len = count_field(until_nul(destination).len());
            put(out, raw::Overlay { layer, source_len, destination_len, ..FromZeros::new_zeroed() });
            put_text(out, source);
            put_text(out, destination);
            FrameType::OVERLAY
        }
        Body::Trace { tid, entering, ref addresses } => {
            put(out, raw::Sample { entering: Flag::little(entering), ..sample(tid, addresses.len()) });
            put_addresses(out, addresses);
            FrameType::TRACE
        }
        Body::DbusMessage { bus, flags, message } => {
            let bus_and_flags = BusAndFlags::little(bus, flags);
            put(out, raw::DbusMessage { bus_and_flags, message_len: count_field(message.len()) });
            out.extend_from_slice(message);
            FrameType::DBUS_MESSAGE
        }
        Body::Unknown { frame_type, data } => {
            out.extend_from_slice(data);
            frame_type
        }
    })
}
