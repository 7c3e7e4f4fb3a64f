//! A frame's bytes to its fields.

use crate::frame::{CHUNK_DATA_OFFSET, FRAME_HEADER_LEN};
use crate::{
    Addresses, Body, ByteOrder, CounterDefinition, CounterKind, Error, Fault, Frame, FrameType, JitSymbol,
};

/// A frame that has been found but not decoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RawFrame<'a> {
    pub(crate) offset: u64,
    /// At least a frame header.
    pub(crate) bytes: &'a [u8],
    pub(crate) order: ByteOrder,
}

pub(crate) fn until_nul(bytes: &[u8]) -> &[u8] {
    bytes.iter().position(|&byte| byte == 0).map_or(bytes, |nul| &bytes[..nul])
}

impl<'a> RawFrame<'a> {
    /// Where it starts in the file.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// The whole frame, with its padding.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// Its type.
    #[inline]
    pub fn frame_type(&self) -> FrameType {
        FrameType(self.bytes[16])
    }

    /// Its time in nanoseconds.
    #[inline]
    pub fn time(&self) -> i64 {
        self.order.i64(self.bytes, 8).unwrap_or_default()
    }

    /// Its CPU, or -1.
    #[inline]
    pub fn cpu(&self) -> i16 {
        self.order.i16(self.bytes, 2).unwrap_or(-1)
    }

    /// Its process, or -1.
    #[inline]
    pub fn pid(&self) -> i32 {
        self.order.i32(self.bytes, 4).unwrap_or(-1)
    }

    /// The thread and stack of a well-formed sample. Faster than [`Self::decode`].
    #[inline]
    pub fn sample(&self) -> Option<(i32, Addresses<'a>)> {
        (self.frame_type() == FrameType::SAMPLE).then(|| self.stack(28, 24, 32))?
    }

    /// All its fields. Frames may be longer than their fields, but not shorter.
    pub fn decode(&self) -> Result<Frame<'a>, Error> {
        let short = || Error::new(self.offset, self.bytes.len(), Fault::ShortFrame);
        Ok(Frame::new(self.time(), self.cpu(), self.pid(), self.body().ok_or_else(short)?))
    }

    #[inline]
    fn stack(&self, tid_at: usize, count_at: usize, at: usize) -> Option<(i32, Addresses<'a>)> {
        let bytes = self.bytes.get(at..at + 8 * self.count(count_at)?)?;
        Some((self.order.i32(self.bytes, tid_at)?, Addresses { bytes, order: self.order }))
    }

    #[inline]
    fn count(&self, at: usize) -> Option<usize> {
        self.order.u16(self.bytes, at).map(usize::from)
    }

    fn text(&self, range: impl std::slice::SliceIndex<[u8], Output = [u8]>) -> Option<&'a [u8]> {
        self.bytes.get(range).map(until_nul)
    }

    /// A one-bit field, which compilers put at the other end of the byte on big-endian machines.
    fn flag(&self, at: usize) -> Option<bool> {
        Some(self.bytes.get(at)? & if self.order == ByteOrder::Big { 0x80 } else { 1 } != 0)
    }

    fn body(&self) -> Option<Body<'a>> {
        let (order, bytes) = (self.order, self.bytes);
        Some(match self.frame_type() {
            FrameType::TIMESTAMP => Body::Timestamp,
            FrameType::SAMPLE => self.sample().map(|(tid, addresses)| Body::Sample { tid, addresses })?,
            FrameType::MAP => {
                let path = self.text(56..)?;
                let after_path = bytes.get(57 + path.len()..).unwrap_or_default();
                // Padding can hold junk, so an `@` alone does not make a build id.
                let build_id = after_path.strip_prefix(b"@").map(until_nul);
                Body::Map {
                    start: order.u64(bytes, 24)?,
                    end: order.u64(bytes, 32)?,
                    offset: order.u64(bytes, 40)?,
                    inode: order.u64(bytes, 48)?,
                    path,
                    build_id: build_id.filter(|id| id.len() >= 8 && id.iter().all(u8::is_ascii_hexdigit)),
                }
            }
            FrameType::PROCESS => Body::Process { command: self.text(24..)? },
            FrameType::FORK => Body::Fork { child: order.i32(bytes, 24)? },
            FrameType::EXIT => Body::Exit,
            FrameType::JITMAP => Body::Jitmap(self.jitmap()?),
            FrameType::COUNTER_DEFINE => {
                let definitions = (0..self.count(24)?).map(|index| self.definition(32 + 128 * index));
                Body::CounterDefine(definitions.collect::<Option<_>>()?)
            }
            FrameType::COUNTER_SET => {
                let groups = bytes.get(32..32 + 96 * self.count(24)?)?.chunks_exact(96);
                let slots = groups.flat_map(|group| {
                    (0..8).filter_map(move |slot| {
                        order.u32(group, 4 * slot).zip(order.u64(group, 32 + 8 * slot))
                    })
                });
                Body::CounterSet(slots.filter(|&(id, _)| id != 0).collect())
            }
            FrameType::MARK => Body::Mark {
                duration: order.i64(bytes, 24)?,
                group: self.text(32..56)?,
                name: self.text(56..96)?,
                message: self.text(96..)?,
            },
            FrameType::METADATA => Body::Metadata { key: self.text(24..64)?, value: self.text(64..)? },
            FrameType::LOG => Body::Log {
                severity: order.u16(bytes, 24)?,
                domain: self.text(32..64)?,
                message: self.text(64..)?,
            },
            FrameType::FILE_CHUNK => Body::FileChunk {
                path: self.text(28..CHUNK_DATA_OFFSET)?,
                is_last: self.flag(24)?,
                data: bytes.get(CHUNK_DATA_OFFSET..CHUNK_DATA_OFFSET + self.count(26)?)?,
            },
            FrameType::ALLOCATION => {
                let (tid, addresses) = self.stack(40, 44, 48)?;
                Body::Allocation {
                    address: order.u64(bytes, 24)?,
                    size: order.i64(bytes, 32)?,
                    tid,
                    addresses,
                }
            }
            FrameType::OVERLAY => {
                let second = 33 + self.count(28)?;
                Body::Overlay {
                    layer: *bytes.get(24)?,
                    source: self.text(32..second - 1)?,
                    destination: self.text(second..second + self.count(30)?)?,
                }
            }
            FrameType::TRACE => {
                let (tid, addresses) = self.stack(28, 24, 32)?;
                Body::Trace { tid, entering: self.flag(26)?, addresses }
            }
            FrameType::DBUS_MESSAGE => {
                let word = order.u16(bytes, 24)?;
                let (bus, flags) = match order {
                    ByteOrder::Little => (word & 3, word >> 2),
                    ByteOrder::Big => (word >> 14, word & 0x3FFF),
                };
                Body::DbusMessage { bus: bus as u8, flags, message: bytes.get(28..28 + self.count(26)?)? }
            }
            frame_type => Body::Unknown { frame_type, data: &bytes[FRAME_HEADER_LEN..] },
        })
    }

    fn jitmap(&self) -> Option<Vec<JitSymbol<'a>>> {
        let mut at = 28;
        let symbols = (0..self.order.u32(self.bytes, 24)?).map(|_| {
            let symbol = JitSymbol { address: self.order.u64(self.bytes, at)?, name: self.text(at + 8..)? };
            at += 9 + symbol.name.len();
            Some(symbol)
        });
        symbols.collect()
    }

    fn definition(&self, at: usize) -> Option<CounterDefinition<'a>> {
        let word = self.order.u32(self.bytes, at + 116)?;
        let (id, kind) = match self.order {
            ByteOrder::Little => (word & 0xFF_FFFF, word >> 24),
            ByteOrder::Big => (word >> 8, word & 0xFF),
        };
        Some(CounterDefinition {
            id,
            kind: if kind == 0 { CounterKind::Integer } else { CounterKind::Float },
            initial: self.order.u64(self.bytes, at + 120)?,
            category: self.text(at..at + 32)?,
            name: self.text(at + 32..at + 64)?,
            description: self.text(at + 64..at + 116)?,
        })
    }
}
