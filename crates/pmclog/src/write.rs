//! Records to bytes, in any layout.

use crate::chain::{MULTIPART, PART_TABLE_LEN};
use crate::layout::{Kind, MAGIC};
use crate::{
    ByteOrder, CallChain, ExecAddress, Generation, Initialize, Layout, Part, Record, Stamp, WordSize,
};
use std::io::{self, Write};

/// Writes records as a kernel of the given layout would, but with zeros for padding.
#[derive(Debug)]
pub struct Writer<W> {
    sink: W,
    fields: Fields,
}

fn invalid(what: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, format!("{what} does not fit this log layout"))
}

impl<W: Write> Writer<W> {
    /// The first record written should be a [`Record::Initialize`] of the same generation.
    pub fn new(sink: W, layout: Layout) -> Self {
        Self { sink, fields: Fields { layout, bytes: Vec::new() } }
    }

    /// Writes one record. Fails if the layout has no such record or stamp, or if it is too long.
    pub fn write(&mut self, stamp: Stamp, record: &Record<'_>) -> io::Result<()> {
        if let Record::Prefix(prefix) = record {
            let mut bytes = Vec::new();
            prefix.encode(self.fields.layout.byte_order, &mut bytes);
            return self.sink.write_all(&bytes);
        }
        self.fields.begin(stamp)?;
        let number = self.fields.record(record)?;
        self.end(number)
    }

    /// Writes a sample with up to four register parts, in place of any that it has.
    pub fn write_multipart(
        &mut self,
        stamp: Stamp,
        chain: &CallChain<'_>,
        parts: &[Part<'_>],
    ) -> io::Result<()> {
        self.fields.begin(stamp)?;
        self.fields.chain(chain, parts)?;
        self.end(self.fields.layout.number(Kind::CallChain))
    }

    /// The underlying writer.
    pub fn into_inner(self) -> W {
        self.sink
    }

    fn end(&mut self, number: Option<u8>) -> io::Result<()> {
        let number = number.ok_or_else(|| invalid("the record's type"))?;
        let bytes = &mut self.fields.bytes;
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        let len = u16::try_from(bytes.len()).map_err(|_| invalid("the record's length"))?;
        let [high, low] = len.to_be_bytes();
        bytes[..4].copy_from_slice(&match self.fields.layout.byte_order {
            ByteOrder::Little => [low, high, number, MAGIC],
            ByteOrder::Big => [MAGIC, number, high, low],
        });
        self.sink.write_all(bytes)
    }
}

/// Appends `text` in a field of `len` bytes, cut so that a NUL always ends it.
pub(crate) fn fixed_text(out: &mut Vec<u8>, text: &[u8], len: usize) {
    let end = out.len() + len;
    out.extend(text.iter().take(len - 1));
    out.resize(end, 0);
}

#[derive(Debug)]
struct Fields {
    layout: Layout,
    bytes: Vec<u8>,
}

impl Fields {
    fn u32(&mut self, value: u32) -> &mut Self {
        self.bytes.extend(match self.layout.byte_order {
            ByteOrder::Little => value.to_le_bytes(),
            ByteOrder::Big => value.to_be_bytes(),
        });
        self
    }

    fn u32_in_b(&mut self, value: u32) -> &mut Self {
        if self.layout.is_a() { self } else { self.u32(value) }
    }

    fn pid(&mut self, pid: i32) -> &mut Self {
        self.u32(pid as u32)
    }

    fn u64(&mut self, value: u64) -> &mut Self {
        self.u32(value as u32).u32((value >> 32) as u32)
    }

    fn native_u64(&mut self, value: u64) -> &mut Self {
        self.u64(if self.layout.byte_order == ByteOrder::Big { value.rotate_left(32) } else { value })
    }

    fn address(&mut self, value: u64) -> &mut Self {
        if self.layout.word_size == WordSize::Four { self.u32(value as u32) } else { self.u64(value) }
    }

    fn text(&mut self, text: &[u8], len: usize) -> &mut Self {
        fixed_text(&mut self.bytes, text, len);
        self
    }

    fn path(&mut self, path: &[u8]) -> &mut Self {
        self.text(path, path.len() + 1)
    }

    fn number(&self, kind: Kind) -> Option<u8> {
        self.layout.number(kind)
    }

    fn begin(&mut self, stamp: Stamp) -> io::Result<()> {
        self.bytes.clear();
        match (stamp, self.layout.is_a()) {
            (Stamp::WallClock { seconds, nanoseconds }, true) => self.u32(0).u32(seconds).u32(nanoseconds),
            (Stamp::Ticks(ticks), false) => self.u64(0).native_u64(ticks),
            _ => return Err(invalid("the kind of stamp")),
        };
        Ok(())
    }

    /// Appends the fields, and returns the type number if the layout has one.
    fn record(&mut self, record: &Record<'_>) -> io::Result<Option<u8>> {
        let old = self.layout.is_a();
        Ok(match *record {
            Record::Prefix(_) => None,
            Record::Initialize(initialize) => self.initialize(&initialize).number(Kind::Initialize),
            Record::CloseLog => self.number(Kind::CloseLog),
            Record::DropNotify(None) => self.number(Kind::DropNotify),
            Record::DropNotify(Some(loss)) => {
                self.u32(loss.counter.0).u32(loss.cpu).u32(loss.reasons).u32(loss.samples);
                self.number(Kind::DropNotify)
            }
            Record::Allocate(allocate) => {
                self.u32(allocate.counter.0).u32(allocate.event).u32(allocate.flags);
                if !old {
                    self.u32(0).u64(allocate.rate);
                }
                match allocate.name {
                    Some(name) => self.text(name, if old { 64 } else { 56 }).number(Kind::AllocateNamed),
                    None => self.number(Kind::Allocate),
                }
            }
            Record::Attach { counter, pid, path } => {
                self.u32(counter.0).pid(pid).path(path).number(Kind::Attach)
            }
            Record::Detach { counter, pid } => self.u32(counter.0).pid(pid).number(Kind::Detach),
            Record::CallChain(chain) => {
                self.chain(&chain, &chain.parts().collect::<Vec<_>>())?;
                self.number(Kind::CallChain)
            }
            Record::PcSample { counter, pid, address, user_mode } => {
                self.pid(pid).address(address).u32(counter.0).u32(user_mode.into()).number(Kind::PcSample)
            }
            Record::ContextSwitch { counter, pid, value, .. } if old => {
                self.u32(counter.0).u64(value).pid(pid).number(Kind::ContextSwitch)
            }
            Record::ContextSwitch { counter, pid, tid, value } => {
                self.u64(value).u32(counter.0).pid(pid).u32(tid.unwrap_or(0)).u32(0);
                self.number(Kind::ContextSwitch)
            }
            Record::ProcessTotal { counter, pid, value } if old => {
                self.u32(counter.0).u64(value).pid(pid).number(Kind::ProcessTotal)
            }
            Record::ProcessTotal { counter, pid, value } => {
                self.u32(counter.0).pid(pid).u64(value).number(Kind::ProcessTotal)
            }
            Record::Exec { counter, pid, address, path } => {
                self.pid(pid);
                match (address, self.layout.generation) {
                    (ExecAddress::Entry(entry), Generation::A) => self.address(entry).u32(counter.0),
                    (ExecAddress::Entry(entry), Generation::B9) => self.u32(counter.0).address(entry),
                    (ExecAddress::Bases { interpreter, program }, Generation::B10) => {
                        self.u32(counter.0).address(interpreter).address(program)
                    }
                    _ => return Err(invalid("the kind of exec address")),
                };
                self.path(path).number(Kind::Exec)
            }
            Record::Fork { parent, child } => self.pid(parent).pid(child).number(Kind::Fork),
            Record::Exit { pid } => self.pid(pid).u32_in_b(0).number(Kind::Exit),
            Record::UserData(value) => self.u32(value).u32_in_b(0).number(Kind::UserData),
            Record::MapIn { pid, start, page_shift, path } => {
                self.pid(pid).u32_in_b(page_shift).address(start).path(path).number(Kind::MapIn)
            }
            Record::MapOut { pid, start, end } => {
                self.pid(pid).u32_in_b(0).address(start).address(end).number(Kind::MapOut)
            }
            Record::ProcessCreate { pid, flags, name } => {
                self.pid(pid).u32(flags).text(name, 20).number(Kind::ProcessCreate)
            }
            Record::ThreadCreate { tid, pid, flags, name } => {
                self.u32(tid).pid(pid).u32(flags).u32(0).text(name, 20).number(Kind::ThreadCreate)
            }
            Record::ThreadExit { tid } => self.u32(tid).u32(0).number(Kind::ThreadExit),
            Record::Unknown { number, body } => {
                self.bytes.extend(body);
                (self.layout.kind(number) == Kind::Unknown).then_some(number)
            }
        })
    }

    fn initialize(&mut self, record: &Initialize<'_>) -> &mut Self {
        self.u32(record.version.0).u32(record.cpu_type);
        if self.layout.is_a() {
            return self;
        }
        self.u64(record.tick_hz);
        let (seconds, nanoseconds) = (record.seconds as u64, record.nanoseconds);
        match self.layout.word_size {
            WordSize::Four if record.cpu_type < 0x100 => self.u32(seconds as u32).u32(nanoseconds),
            WordSize::Four => self.native_u64(seconds).u32(nanoseconds).u32(0),
            WordSize::Eight => self.native_u64(seconds).native_u64(nanoseconds.into()),
        };
        self.text(record.cpu_id, 64)
    }

    fn chain(&mut self, chain: &CallChain<'_>, parts: &[Part<'_>]) -> io::Result<()> {
        let multipart = if parts.is_empty() { 0 } else { MULTIPART };
        let flags = u32::from(chain.cpu) << 16 | u32::from(chain.user_mode) | multipart;
        self.pid(chain.pid).u32_in_b(chain.tid.unwrap_or(0)).u32(chain.counter.0).u32(flags);
        if !parts.is_empty() {
            if self.layout.generation != Generation::B10 || parts.len() > PART_TABLE_LEN / 2 {
                return Err(invalid("a sample with these parts"));
            }
            let mut table = [0; PART_TABLE_LEN];
            for (pair, part) in table.chunks_exact_mut(2).zip(parts) {
                let len = u8::try_from(part.words.len()).map_err(|_| invalid("so long a part"))?;
                pair.copy_from_slice(&[part.kind, len]);
            }
            self.bytes.extend(table);
        }
        for word in parts.iter().flat_map(|part| part.words.iter()).chain(chain.addresses.iter()) {
            self.address(word);
        }
        Ok(())
    }
}
