//! One encoder for every layout: a record's fields to its bytes.

use crate::chain::{CallChain, Part};
use crate::counter::CounterId;
use crate::cpu_type;
use crate::field::{I32, I64, Split64, U32, U64, Word, fixed_text};
use crate::layout::{Generation, Kind, Layout, WordSize};
use crate::raw::{self, HeaderWord, PartSlot, PartTable, RECORD_ALIGN, a, b, cpuflags};
use crate::record::{Allocate, ExecAddress, Initialize, Record, Stamp};
use std::io;
use zerocopy::{FromZeros, Immutable, IntoBytes};

fn does_not_fit(what: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, format!("{what} does not fit this log layout"))
}

/// Makes one record at a time, in a buffer that it reuses.
#[derive(Debug)]
pub(crate) struct Encoder {
    layout: Layout,
    bytes: Vec<u8>,
}

impl Encoder {
    pub fn new(layout: Layout) -> Self {
        Self { layout, bytes: Vec::new() }
    }

    pub fn record(&mut self, stamp: Stamp, record: &Record<'_>) -> io::Result<&[u8]> {
        if let Record::Prefix(prefix) = record {
            self.bytes = prefix.encode(self.layout.byte_order);
            return Ok(&self.bytes);
        }
        self.begin(stamp)?;
        let kind = match self.layout.word_size {
            WordSize::Four => self.put_body::<U32>(record)?,
            WordSize::Eight => self.put_body::<Split64>(record)?,
        };
        let number = match *record {
            Record::Unknown { number, .. } if self.layout.kind(number) == Kind::Unknown => Some(number),
            Record::Unknown { .. } => None,
            _ => self.layout.number(kind),
        };
        self.end(number)
    }

    pub fn multipart(
        &mut self,
        stamp: Stamp,
        chain: &CallChain<'_>,
        parts: &[Part<'_>],
    ) -> io::Result<&[u8]> {
        self.begin(stamp)?;
        self.put_chain(chain, parts)?;
        self.end(self.layout.number(Kind::CallChain))
    }

    /// Starts a record with its header. [`Self::end`] fills in the first word.
    fn begin(&mut self, stamp: Stamp) -> io::Result<()> {
        self.bytes.clear();
        let word = HeaderWord::new_zeroed();
        match stamp {
            Stamp::WallClock { seconds, nanoseconds } if self.layout.is_a() => {
                self.put(a::Header { word, seconds: self.u32(seconds), nanoseconds: self.u32(nanoseconds) });
            }
            Stamp::Ticks(ticks) if !self.layout.is_a() => {
                self.put(b::Header {
                    word,
                    spare: U32::default(),
                    tsc: U64::new(self.layout.byte_order, ticks),
                });
            }
            _ => return Err(does_not_fit("the kind of stamp")),
        }
        Ok(())
    }

    /// Ends the record. `number` is its type number, if the layout has one for it.
    fn end(&mut self, number: Option<u8>) -> io::Result<&[u8]> {
        let number = number.ok_or_else(|| does_not_fit("the record's type"))?;
        self.bytes.resize(self.bytes.len().next_multiple_of(RECORD_ALIGN), 0);
        let len = u16::try_from(self.bytes.len()).map_err(|_| does_not_fit("the record's length"))?;
        let word = HeaderWord::new(self.layout.byte_order, number, len);
        self.bytes[..HeaderWord::LEN].copy_from_slice(word.as_bytes());
        Ok(&self.bytes)
    }

    fn u32(&self, value: u32) -> U32 {
        U32::new(self.layout.byte_order, value)
    }

    fn i32(&self, value: i32) -> I32 {
        I32::new(self.layout.byte_order, value)
    }

    fn split64(&self, value: u64) -> Split64 {
        Split64::new(self.layout.byte_order, value)
    }

    fn word<W: Word>(&self, address: u64) -> W {
        W::from_address(self.layout.byte_order, address)
    }

    fn put(&mut self, fields: impl IntoBytes + Immutable) {
        self.bytes.extend_from_slice(fields.as_bytes());
    }

    /// Appends whichever form of some fields this generation has.
    fn put_either(&mut self, in_a: impl IntoBytes + Immutable, in_b: impl IntoBytes + Immutable) {
        if self.layout.is_a() { self.put(in_a) } else { self.put(in_b) }
    }

    fn put_path(&mut self, path: &[u8]) {
        self.bytes.extend_from_slice(path);
        self.bytes.push(0);
    }

    /// Appends what follows the header, and returns the record's kind.
    fn put_body<W: Word>(&mut self, record: &Record<'_>) -> io::Result<Kind> {
        let zero = U32::default();
        Ok(match *record {
            Record::Prefix(_) => return Err(does_not_fit("the record's type")),
            Record::Initialize(initialize) => {
                self.put_initialize(&initialize);
                Kind::Initialize
            }
            Record::CloseLog => Kind::CloseLog,
            Record::DropNotify(None) => Kind::DropNotify,
            Record::DropNotify(Some(loss)) => {
                self.put(raw::DropNotify {
                    pmcid: self.u32(loss.counter.0),
                    cpu: self.u32(loss.cpu),
                    reasons: self.u32(loss.reasons),
                    samples: self.u32(loss.samples),
                });
                Kind::DropNotify
            }
            Record::Allocate(allocate) => self.put_allocate(&allocate),
            Record::Attach { counter, pid, path } => {
                self.put(raw::PmcAttach { pmcid: self.u32(counter.0), pid: self.i32(pid) });
                self.put_path(path);
                Kind::Attach
            }
            Record::Detach { counter, pid } => {
                self.put(raw::PmcAttach { pmcid: self.u32(counter.0), pid: self.i32(pid) });
                Kind::Detach
            }
            Record::CallChain(chain) => {
                self.put_chain(&chain, &chain.parts().collect::<Vec<_>>())?;
                Kind::CallChain
            }
            Record::PcSample { counter, pid, address, user_mode } => {
                self.put(a::PcSample::<W> {
                    pid: self.i32(pid),
                    pc: self.word(address),
                    pmcid: self.u32(counter.0),
                    usermode: self.u32(user_mode.into()),
                });
                Kind::PcSample
            }
            Record::ContextSwitch { counter, pid, tid, value } => {
                let pmcid = self.u32(counter.0);
                let pid = self.i32(pid);
                let tid = self.u32(tid.unwrap_or(0));
                let value = self.split64(value);
                self.put_either(
                    a::ProcValue { pmcid, value, pid },
                    b::ProcCsw { value, pmcid, pid, tid, zero },
                );
                Kind::ContextSwitch
            }
            Record::ProcessTotal { counter, pid, value } => {
                let pmcid = self.u32(counter.0);
                let pid = self.i32(pid);
                let value = self.split64(value);
                self.put_either(a::ProcValue { pmcid, value, pid }, b::ProcExit { pmcid, pid, value });
                Kind::ProcessTotal
            }
            Record::Exec { counter, pid, address, path } => {
                self.put_exec::<W>(counter, pid, address)?;
                self.put_path(path);
                Kind::Exec
            }
            Record::Fork { parent, child } => {
                self.put(raw::ProcFork { parent: self.i32(parent), child: self.i32(child) });
                Kind::Fork
            }
            Record::Exit { pid } => {
                let pid = self.i32(pid);
                self.put_either(a::SysExit { pid }, b::SysExit { pid, junk: zero });
                Kind::Exit
            }
            Record::UserData(value) => {
                let value = self.u32(value);
                self.put_either(a::UserData { value }, b::UserData { value, junk: zero });
                Kind::UserData
            }
            Record::MapIn { pid, start, page_shift, path } => {
                let pid = self.i32(pid);
                let pageshift = self.u32(page_shift);
                let start: W = self.word(start);
                self.put_either(a::MapIn { pid, start }, b::MapIn { pid, pageshift, start });
                self.put_path(path);
                Kind::MapIn
            }
            Record::MapOut { pid, start, end } => {
                let pid = self.i32(pid);
                let start: W = self.word(start);
                let end: W = self.word(end);
                self.put_either(a::MapOut { pid, start, end }, b::MapOut { pid, zero, start, end });
                Kind::MapOut
            }
            Record::ProcessCreate { pid, flags, name } => {
                self.put(b::ProcCreate { pid: self.i32(pid), flags: self.u32(flags) });
                self.put(fixed_text::<{ b::COMMAND_LEN }>(name));
                Kind::ProcessCreate
            }
            Record::ThreadCreate { tid, pid, flags, name } => {
                self.put(b::ThrCreate {
                    tid: self.u32(tid),
                    pid: self.i32(pid),
                    flags: self.u32(flags),
                    zero,
                });
                self.put(fixed_text::<{ b::COMMAND_LEN }>(name));
                Kind::ThreadCreate
            }
            Record::ThreadExit { tid } => {
                self.put(b::ThrExit { tid: self.u32(tid), junk: zero });
                Kind::ThreadExit
            }
            Record::Unknown { body, .. } => {
                self.bytes.extend_from_slice(body);
                Kind::Unknown
            }
        })
    }

    fn put_initialize(&mut self, record: &Initialize<'_>) {
        let version = self.u32(record.version.0);
        let cputype = self.u32(record.cpu_type);
        if self.layout.is_a() {
            self.put(raw::Initialize { version, cputype });
            return;
        }
        let order = self.layout.byte_order;
        let tsc_freq = self.split64(record.tick_hz);
        let seconds = I64::new(order, record.seconds);
        let nanoseconds = self.u32(record.nanoseconds);
        match self.layout.word_size {
            WordSize::Four if cpu_type::is_x86(record.cpu_type) => {
                let timespec = b::TimespecI386 { seconds: self.i32(record.seconds as i32), nanoseconds };
                self.put(b::Initialize { version, cputype, tsc_freq, timespec });
            }
            WordSize::Four => {
                let timespec = b::Timespec32 { seconds, nanoseconds, junk: U32::default() };
                self.put(b::Initialize { version, cputype, tsc_freq, timespec });
            }
            WordSize::Eight => {
                let timespec =
                    b::Timespec64 { seconds, nanoseconds: U64::new(order, record.nanoseconds.into()) };
                self.put(b::Initialize { version, cputype, tsc_freq, timespec });
            }
        }
        self.put(fixed_text::<{ b::CPUID_LEN }>(record.cpu_id));
    }

    fn put_allocate(&mut self, record: &Allocate<'_>) -> Kind {
        let pmcid = self.u32(record.counter.0);
        let event = self.u32(record.event);
        let flags = self.u32(record.flags);
        self.put_either(
            a::PmcAllocate { pmcid, event, flags },
            b::PmcAllocate { pmcid, event, flags, zero: U32::default(), rate: self.split64(record.rate) },
        );
        let Some(name) = record.name else {
            return Kind::Allocate;
        };
        self.put_either(fixed_text::<{ a::EVENT_NAME_LEN }>(name), fixed_text::<{ b::EVENT_NAME_LEN }>(name));
        Kind::AllocateNamed
    }

    fn put_exec<W: Word>(&mut self, counter: CounterId, pid: i32, address: ExecAddress) -> io::Result<()> {
        let pmcid = self.u32(counter.0);
        let pid = self.i32(pid);
        match (self.layout.generation, address) {
            (Generation::A, ExecAddress::Entry(entry)) => {
                self.put(a::ProcExec::<W> { pid, entry: self.word(entry), pmcid });
            }
            (Generation::B9, ExecAddress::Entry(entry)) => {
                self.put(b::ProcExec9::<W> { pid, pmcid, entry: self.word(entry) });
            }
            (Generation::B10, ExecAddress::Bases { interpreter, program }) => {
                self.put(b::ProcExec10::<W> {
                    pid,
                    pmcid,
                    base: self.word(interpreter),
                    dyn_: self.word(program),
                });
            }
            _ => return Err(does_not_fit("the kind of exec address")),
        }
        Ok(())
    }

    fn put_chain(&mut self, chain: &CallChain<'_>, parts: &[Part<'_>]) -> io::Result<()> {
        let mut flags = u32::from(chain.cpu) << cpuflags::CPU_SHIFT;
        if chain.user_mode {
            flags |= cpuflags::USER_MODE;
        }
        if !parts.is_empty() {
            flags |= cpuflags::MULTIPART;
        }
        let pid = self.i32(chain.pid);
        let tid = self.u32(chain.tid.unwrap_or(0));
        let pmcid = self.u32(chain.counter.0);
        let cpuflags = self.u32(flags);
        self.put_either(a::CallChain { pid, pmcid, cpuflags }, b::CallChain { pid, tid, pmcid, cpuflags });
        if !parts.is_empty() {
            self.put(self.part_table(parts)?);
        }
        let registers = parts.iter().flat_map(|part| part.words.iter());
        for word in registers.chain(chain.addresses.iter()) {
            match self.layout.word_size {
                WordSize::Four => self.put(self.word::<U32>(word)),
                WordSize::Eight => self.put(self.word::<Split64>(word)),
            }
        }
        Ok(())
    }

    fn part_table(&self, parts: &[Part<'_>]) -> io::Result<PartTable> {
        let mut table = PartTable::new_zeroed();
        if self.layout.generation != Generation::B10 || parts.len() > table.len() {
            return Err(does_not_fit("a sample with these parts"));
        }
        for (slot, part) in table.iter_mut().zip(parts) {
            let words = u8::try_from(part.words.len()).map_err(|_| does_not_fit("so long a part"))?;
            *slot = PartSlot { kind: part.kind, words };
        }
        Ok(table)
    }
}
