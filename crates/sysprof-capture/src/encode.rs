//! A frame's fields to little-endian bytes.

use crate::decode::until_nul;
use crate::frame::{FRAME_HEADER_LEN, MAX_FRAME_LEN};
use crate::{Addresses, Body, ByteOrder, CounterKind, Frame, FrameType};
use std::io;

/// At most `max` bytes of `text`, never ending inside a UTF-8 character: that crashes the viewer.
pub(crate) fn cut_text(text: &[u8], max: usize) -> &[u8] {
    let text = until_nul(text);
    if text.len() <= max {
        return text;
    }
    &text[..(0..=max).rfind(|&at| text[at] & 0xC0 != 0x80).unwrap_or(max)]
}

fn invalid(reason: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, reason)
}

struct Fields<'a>(&'a mut Vec<u8>);

impl Fields<'_> {
    #[inline]
    fn put(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.0.extend_from_slice(bytes.as_ref());
        self
    }

    /// A count too large for the field makes a frame too long, which is refused afterwards.
    #[inline]
    fn count(&mut self, count: usize) -> &mut Self {
        self.put((count as u16).to_le_bytes())
    }

    fn text(&mut self, text: &[u8]) -> &mut Self {
        self.put(until_nul(text)).put([0])
    }

    fn fixed_text(&mut self, text: &[u8], len: usize) -> &mut Self {
        let end = self.0.len() + len;
        self.put(cut_text(text, len - 1)).0.resize(end, 0);
        self
    }

    #[inline]
    fn addresses(&mut self, addresses: &Addresses<'_>) {
        match addresses.order {
            ByteOrder::Little => self.0.extend_from_slice(addresses.bytes),
            ByteOrder::Big => self.0.extend(addresses.iter().flat_map(u64::to_le_bytes)),
        }
    }
}

#[inline(always)]
fn header(len: usize, cpu: i16, pid: i32, time: i64, frame_type: FrameType) -> [u8; FRAME_HEADER_LEN] {
    let mut header = [0; FRAME_HEADER_LEN];
    header[..2].copy_from_slice(&(len as u16).to_le_bytes());
    header[2..4].copy_from_slice(&cpu.to_le_bytes());
    header[4..8].copy_from_slice(&pid.to_le_bytes());
    header[8..16].copy_from_slice(&time.to_le_bytes());
    header[16] = frame_type.0;
    header
}

impl Frame<'_> {
    /// Appends the frame's bytes to `out`, so that frames can be made on several threads and then
    /// given to [`crate::Writer::write_encoded`].
    ///
    /// Fails, leaving `out` as it was, if the frame would exceed 65,528 bytes or a counter id is
    /// out of range.
    pub fn encode(&self, out: &mut Vec<u8>) -> io::Result<()> {
        let start = out.len();
        out.extend_from_slice(&[0; FRAME_HEADER_LEN]);
        let frame_type = encode_body(&self.body, &mut Fields(out));
        let len = (out.len() - start).next_multiple_of(8);
        let fitting = frame_type.and_then(|frame_type| match len {
            ..=MAX_FRAME_LEN => Ok(frame_type),
            _ => Err(invalid("a frame cannot exceed 65528 bytes")),
        });
        let frame_type = fitting.inspect_err(|_| out.truncate(start))?;
        out.resize(start + len, 0);
        out[start..][..FRAME_HEADER_LEN]
            .copy_from_slice(&header(len, self.cpu, self.pid, self.time, frame_type));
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
    let mut head = [0; FRAME_HEADER_LEN + 8];
    let len = count.checked_mul(8)?.checked_add(head.len()).filter(|&len| len <= MAX_FRAME_LEN)?;
    head[..FRAME_HEADER_LEN].copy_from_slice(&header(len, cpu, pid, time, FrameType::SAMPLE));
    head[24..26].copy_from_slice(&(count as u16).to_le_bytes());
    head[28..].copy_from_slice(&tid.to_le_bytes());
    Some(head)
}

fn counter_id(id: u32) -> io::Result<u32> {
    (1..1 << 24).contains(&id).then_some(id).ok_or_else(|| invalid("counter ids run from 1 to 2^24 - 1"))
}

#[inline]
fn encode_body(body: &Body<'_>, f: &mut Fields<'_>) -> io::Result<FrameType> {
    Ok(match body {
        Body::Timestamp => FrameType::TIMESTAMP,
        Body::Sample { tid, addresses } => {
            f.count(addresses.len()).put([0; 2]).put(tid.to_le_bytes()).addresses(addresses);
            FrameType::SAMPLE
        }
        Body::Map { start, end, offset, inode, path, build_id } => {
            f.put([start, end, offset, inode].map(|field| field.to_le_bytes()).as_flattened()).text(path);
            if let Some(build_id) = build_id {
                f.put(b"@").text(build_id);
            }
            FrameType::MAP
        }
        Body::Process { command } => {
            f.text(command);
            FrameType::PROCESS
        }
        Body::Fork { child } => {
            f.put(child.to_le_bytes());
            FrameType::FORK
        }
        Body::Exit => FrameType::EXIT,
        Body::Jitmap(symbols) => {
            f.put((symbols.len() as u32).to_le_bytes());
            for symbol in symbols {
                f.put(symbol.address.to_le_bytes()).text(symbol.name);
            }
            FrameType::JITMAP
        }
        Body::CounterDefine(counters) => {
            f.count(counters.len()).put([0; 6]);
            for counter in counters {
                let word = counter_id(counter.id)? | u32::from(counter.kind == CounterKind::Float) << 24;
                f.fixed_text(counter.category, 32).fixed_text(counter.name, 32);
                f.fixed_text(counter.description, 52)
                    .put(word.to_le_bytes())
                    .put(counter.initial.to_le_bytes());
            }
            FrameType::COUNTER_DEFINE
        }
        Body::CounterSet(values) => {
            f.count(values.len().div_ceil(8)).put([0; 6]);
            for group in values.chunks(8) {
                let (mut ids, mut bits) = ([[0; 4]; 8], [[0; 8]; 8]);
                for (slot, &(id, value)) in group.iter().enumerate() {
                    (ids[slot], bits[slot]) = (counter_id(id)?.to_le_bytes(), value.to_le_bytes());
                }
                f.put(ids.as_flattened()).put(bits.as_flattened());
            }
            FrameType::COUNTER_SET
        }
        Body::Mark { duration, group, name, message } => {
            f.put(duration.to_le_bytes()).fixed_text(group, 24).fixed_text(name, 40).text(message);
            FrameType::MARK
        }
        Body::Metadata { key, value } => {
            f.fixed_text(key, 40).text(value);
            FrameType::METADATA
        }
        Body::Log { severity, domain, message } => {
            f.put(severity.to_le_bytes()).put([0; 6]).fixed_text(domain, 32).text(message);
            FrameType::LOG
        }
        Body::FileChunk { path, is_last, data } => {
            f.put([u8::from(*is_last), 0]).count(data.len()).fixed_text(path, 256).put(data);
            FrameType::FILE_CHUNK
        }
        Body::Allocation { address, size, tid, addresses } => {
            f.put(address.to_le_bytes()).put(size.to_le_bytes()).put(tid.to_le_bytes());
            f.count(addresses.len()).put([0; 2]).addresses(addresses);
            FrameType::ALLOCATION
        }
        Body::Overlay { layer, source, destination } => {
            f.put([*layer, 0, 0, 0]).count(until_nul(source).len()).count(until_nul(destination).len());
            f.text(source).text(destination);
            FrameType::OVERLAY
        }
        Body::Trace { tid, entering, addresses } => {
            f.count(addresses.len())
                .put([u8::from(*entering), 0])
                .put(tid.to_le_bytes())
                .addresses(addresses);
            FrameType::TRACE
        }
        Body::DbusMessage { bus, flags, message } => {
            f.put((u16::from(bus & 3) | flags << 2).to_le_bytes()).count(message.len()).put(message);
            FrameType::DBUS_MESSAGE
        }
        Body::Unknown { frame_type, data } => {
            f.put(data);
            *frame_type
        }
    })
}
