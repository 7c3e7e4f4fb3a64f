//! A frame's bytes to its fields.

use crate::error::{Error, Fault};
use crate::field::{ByteOrder, U16, U64, until_nul};
use crate::frame::{Addresses, Body, CounterDefinition, CounterKind, Frame, FrameType, JitSymbol};
use crate::raw::{self, ADDRESS_LEN, FRAME_HEADER_LEN, FrameHeader};
use zerocopy::{FromBytes, Immutable, KnownLayout};

/// Padding can hold junk, so fewer digits than this after the mark are not taken for a build id.
const MIN_BUILD_ID_DIGITS: usize = 8;

/// A frame that has been found but not decoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RawFrame<'a> {
    pub(crate) offset: u64,
    /// These hold at least a frame header.
    pub(crate) bytes: &'a [u8],
    pub(crate) order: ByteOrder,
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
        FrameType(self.header().frame_type)
    }

    /// Its time in nanoseconds.
    #[inline]
    pub fn time(&self) -> i64 {
        self.header().time.get(self.order)
    }

    /// Its CPU, or -1.
    #[inline]
    pub fn cpu(&self) -> i16 {
        self.header().cpu.get(self.order)
    }

    /// Its process, or -1.
    #[inline]
    pub fn pid(&self) -> i32 {
        self.header().pid.get(self.order)
    }

    /// The thread and stack of a well-formed sample. Faster than [`Self::decode`].
    #[inline]
    pub fn sample(&self) -> Option<(i32, Addresses<'a>)> {
        if self.frame_type() != FrameType::SAMPLE {
            return None;
        }
        let (fields, rest) = self.split::<raw::Sample>()?;
        Some((fields.tid.get(self.order), self.addresses(rest, fields.n_addresses)?))
    }

    /// Whether it is an index frame, which reads as a timestamp but is no part of the recording.
    pub fn is_index(&self) -> bool {
        self.frame_type() == FrameType::TIMESTAMP && self.header().index_mark != [0; 4]
    }

    /// How many of its bytes are known to be its own. Any bytes after those should be padding.
    #[inline]
    pub(crate) fn used_len(&self) -> usize {
        match self.sample() {
            Some((_, addresses)) => raw::SAMPLE_HEAD_LEN + addresses.bytes.len(),
            None => FRAME_HEADER_LEN + self.used_body_len().unwrap_or(0),
        }
    }

    /// The length of the fixed fields, and of the data or text after them. The end of a text, with its
    /// padding, can look like a frame header.
    fn used_body_len(&self) -> Option<usize> {
        match self.frame_type() {
            FrameType::FILE_CHUNK => {
                let (fields, _) = self.split::<raw::FileChunk>()?;
                Some(size_of::<raw::FileChunk>() + self.count(fields.data_len))
            }
            FrameType::DBUS_MESSAGE => {
                let (fields, _) = self.split::<raw::DbusMessage>()?;
                Some(size_of::<raw::DbusMessage>() + self.count(fields.message_len))
            }
            FrameType::ALLOCATION => {
                let (fields, _) = self.split::<raw::Allocation>()?;
                Some(size_of::<raw::Allocation>() + ADDRESS_LEN * self.count(fields.n_addresses))
            }
            FrameType::TRACE => {
                let (fields, _) = self.split::<raw::Sample>()?;
                Some(size_of::<raw::Sample>() + ADDRESS_LEN * self.count(fields.n_addresses))
            }
            FrameType::COUNTER_SET => {
                Some(size_of::<raw::CounterList>() + size_of_val(self.counter_list::<raw::CounterGroup>()?))
            }
            FrameType::COUNTER_DEFINE => {
                Some(size_of::<raw::CounterList>() + size_of_val(self.counter_list::<raw::Counter>()?))
            }
            FrameType::MAP => {
                let (_, rest) = self.split::<raw::Map>()?;
                let after_path = after_text(rest, until_nul(rest));
                let has_build_id = build_id(after_path).is_some();
                let build_id_len = if has_build_id { until_nul(after_path).len() } else { 0 };
                Some(self.after_header().len() - after_path.len() + build_id_len)
            }
            FrameType::OVERLAY => {
                let (fields, _) = self.split::<raw::Overlay>()?;
                let texts_len = self.count(fields.source_len) + 1 + self.count(fields.destination_len);
                Some(size_of::<raw::Overlay>() + texts_len)
            }
            FrameType::JITMAP => {
                let symbols = self.jitmap()?;
                let symbols_len: usize =
                    symbols.iter().map(|symbol| ADDRESS_LEN + symbol.name.len() + 1).sum();
                Some(size_of::<raw::Jitmap>() + symbols_len)
            }
            FrameType::PROCESS => self.len_with_text::<()>(),
            FrameType::MARK => self.len_with_text::<raw::Mark>(),
            FrameType::METADATA => self.len_with_text::<raw::Metadata>(),
            FrameType::LOG => self.len_with_text::<raw::Log>(),
            FrameType::FORK => Some(size_of::<raw::Fork>()),
            _ => None,
        }
    }

    /// The length of the fixed fields `T` and of the text after them.
    fn len_with_text<T: FromBytes + Immutable + KnownLayout>(&self) -> Option<usize> {
        let (_, rest) = self.split::<T>()?;
        Some(size_of::<T>() + until_nul(rest).len())
    }

    /// All its fields. Frames may be longer than their fields, but not shorter.
    pub fn decode(&self) -> Result<Frame<'a>, Error> {
        let body = self.body().ok_or_else(|| Error::new(self.offset, self.bytes.len(), Fault::ShortFrame))?;
        Ok(Frame::new(self.time(), self.cpu(), self.pid(), body))
    }

    #[inline]
    pub(crate) fn header(&self) -> &'a FrameHeader {
        let stored: &[u8; FRAME_HEADER_LEN] = self.bytes.first_chunk().expect("a frame holds its header");
        zerocopy::transmute_ref!(stored)
    }

    #[inline]
    fn after_header(&self) -> &'a [u8] {
        &self.bytes[FRAME_HEADER_LEN..]
    }

    /// The fixed fields after the header, and the bytes after those.
    #[inline]
    fn split<T: FromBytes + Immutable + KnownLayout>(&self) -> Option<(&'a T, &'a [u8])> {
        T::ref_from_prefix(self.after_header()).ok()
    }

    #[inline]
    fn count(&self, field: U16) -> usize {
        field.get(self.order).into()
    }

    #[inline]
    fn addresses(&self, rest: &'a [u8], n_addresses: U16) -> Option<Addresses<'a>> {
        let bytes = rest.get(..ADDRESS_LEN * self.count(n_addresses))?;
        Some(Addresses { bytes, order: self.order })
    }

    /// What the frame says, unless it is too short.
    fn body(&self) -> Option<Body<'a>> {
        let order = self.order;
        Some(match self.frame_type() {
            FrameType::TIMESTAMP => Body::Timestamp,
            FrameType::SAMPLE => {
                let (tid, addresses) = self.sample()?;
                Body::Sample { tid, addresses }
            }
            FrameType::MAP => {
                let (fields, rest) = self.split::<raw::Map>()?;
                let path = until_nul(rest);
                Body::Map {
                    start: fields.start.get(order),
                    end: fields.end.get(order),
                    offset: fields.offset.get(order),
                    inode: fields.inode.get(order),
                    path,
                    build_id: build_id(after_text(rest, path)),
                }
            }
            FrameType::PROCESS => Body::Process { command: until_nul(self.after_header()) },
            FrameType::FORK => {
                let (fields, _) = self.split::<raw::Fork>()?;
                Body::Fork { child: fields.child.get(order) }
            }
            FrameType::EXIT => Body::Exit,
            FrameType::JITMAP => Body::Jitmap(self.jitmap()?),
            FrameType::COUNTER_DEFINE => {
                let counters = self.counter_list::<raw::Counter>()?;
                Body::CounterDefine(counters.iter().map(|counter| definition(counter, order)).collect())
            }
            FrameType::COUNTER_SET => {
                let groups = self.counter_list::<raw::CounterGroup>()?;
                let slots = groups.iter().flat_map(|group| group.ids.iter().zip(&group.values));
                let values = slots.map(|(id, value)| (id.get(order), value.get(order)));
                Body::CounterSet(values.filter(|&(id, _)| id != 0).collect())
            }
            FrameType::MARK => {
                let (fields, rest) = self.split::<raw::Mark>()?;
                Body::Mark {
                    duration: fields.duration.get(order),
                    group: until_nul(&fields.group),
                    name: until_nul(&fields.name),
                    message: until_nul(rest),
                }
            }
            FrameType::METADATA => {
                let (fields, rest) = self.split::<raw::Metadata>()?;
                Body::Metadata { key: until_nul(&fields.key), value: until_nul(rest) }
            }
            FrameType::LOG => {
                let (fields, rest) = self.split::<raw::Log>()?;
                Body::Log {
                    severity: fields.severity.get(order),
                    domain: until_nul(&fields.domain),
                    message: until_nul(rest),
                }
            }
            FrameType::FILE_CHUNK => {
                let (fields, rest) = self.split::<raw::FileChunk>()?;
                Body::FileChunk {
                    path: until_nul(&fields.path),
                    is_last: fields.is_last.get(order),
                    data: rest.get(..self.count(fields.data_len))?,
                }
            }
            FrameType::ALLOCATION => {
                let (fields, rest) = self.split::<raw::Allocation>()?;
                Body::Allocation {
                    address: fields.address.get(order),
                    size: fields.size.get(order),
                    tid: fields.tid.get(order),
                    addresses: self.addresses(rest, fields.n_addresses)?,
                }
            }
            FrameType::OVERLAY => {
                let (fields, rest) = self.split::<raw::Overlay>()?;
                let (source, rest) = rest.split_at_checked(self.count(fields.source_len))?;
                let (_nul, rest) = rest.split_first()?;
                let destination = rest.get(..self.count(fields.destination_len))?;
                Body::Overlay {
                    layer: fields.layer,
                    source: until_nul(source),
                    destination: until_nul(destination),
                }
            }
            FrameType::TRACE => {
                let (fields, rest) = self.split::<raw::Sample>()?;
                Body::Trace {
                    tid: fields.tid.get(order),
                    entering: fields.entering.get(order),
                    addresses: self.addresses(rest, fields.n_addresses)?,
                }
            }
            FrameType::DBUS_MESSAGE => {
                let (fields, rest) = self.split::<raw::DbusMessage>()?;
                Body::DbusMessage {
                    bus: fields.bus_and_flags.bus(order),
                    flags: fields.bus_and_flags.flags(order),
                    message: rest.get(..self.count(fields.message_len))?,
                }
            }
            frame_type => Body::Unknown { frame_type, data: self.after_header() },
        })
    }

    fn jitmap(&self) -> Option<Vec<JitSymbol<'a>>> {
        let (fields, mut rest) = self.split::<raw::Jitmap>()?;
        let mut symbols = Vec::new();
        for _ in 0..fields.n_symbols.get(self.order) {
            let (address, after_address) = U64::read_from_prefix(rest).ok()?;
            let name = until_nul(after_address);
            symbols.push(JitSymbol { address: address.get(self.order), name });
            rest = after_text(after_address, name);
        }
        Some(symbols)
    }

    /// The items that follow a [`raw::CounterList`].
    fn counter_list<T: FromBytes + Immutable>(&self) -> Option<&'a [T]> {
        let (list, rest) = self.split::<raw::CounterList>()?;
        let (items, _) = <[T]>::ref_from_prefix_with_elems(rest, self.count(list.n_items)).ok()?;
        Some(items)
    }
}

/// What follows `text` and its NUL in `bytes`, which start with it.
fn after_text<'a>(bytes: &'a [u8], text: &[u8]) -> &'a [u8] {
    bytes.get(text.len() + 1..).unwrap_or_default()
}

fn build_id(after_path: &[u8]) -> Option<&[u8]> {
    let digits = until_nul(after_path.strip_prefix(raw::Map::BUILD_ID_MARK)?);
    (digits.len() >= MIN_BUILD_ID_DIGITS && digits.iter().all(u8::is_ascii_hexdigit)).then_some(digits)
}

fn definition(counter: &raw::Counter, order: ByteOrder) -> CounterDefinition<'_> {
    CounterDefinition {
        id: counter.id.get(order),
        kind: if counter.kind == raw::Counter::INTEGER { CounterKind::Integer } else { CounterKind::Float },
        initial: counter.initial.get(order),
        category: until_nul(&counter.category),
        name: until_nul(&counter.name),
        description: until_nul(&counter.description),
    }
}
