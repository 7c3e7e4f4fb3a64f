//! One decoder for every layout: a framed record to its fields.

use crate::chain::{Addresses, CallChain};
use crate::counter::CounterId;
use crate::field::{Split64, U32, Word, read_or_zero, until_nul};
use crate::layout::{Generation, Kind, Layout, Version, WordSize};
use crate::prefix::Prefix;
use crate::raw::{self, HeaderWord, a, b, cpuflags};
use crate::record::{Allocate, ExecAddress, Initialize, Loss, Record, Stamp};
use zerocopy::{FromBytes, IntoBytes};

const NANOSECONDS_PER_SECOND: u32 = 1_000_000_000;

/// A record's place in the log and its bytes, decoded on demand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry<'a> {
    /// Bytes before it in the input.
    pub offset: u64,
    /// Records before it, from where reading began.
    pub ordinal: u64,
    /// Its recording's layout. For a [`Record::Prefix`], only the byte order is known.
    pub layout: Layout,
    /// The whole record.
    pub bytes: &'a [u8],
    /// A prefix has no kind.
    pub(crate) kind: Option<Kind>,
}

impl<'a> Entry<'a> {
    /// When the record was made.
    #[inline]
    pub fn stamp(&self) -> Stamp {
        let order = self.layout.byte_order;
        match self.kind {
            None => Stamp::Ticks(0),
            Some(_) if self.layout.is_a() => {
                let header: a::Header = read_or_zero(self.bytes);
                Stamp::WallClock {
                    seconds: header.seconds.get(order),
                    nanoseconds: header.nanoseconds.get(order),
                }
            }
            Some(_) => Stamp::Ticks(read_or_zero::<b::Header>(self.bytes).tsc.get(order)),
        }
    }

    /// The record if it is a [`Record::CallChain`]. Nearly all are, so this is kept small and fast.
    #[inline(always)]
    pub fn call_chain(&self) -> Option<CallChain<'a>> {
        if self.kind != Some(Kind::CallChain) {
            return None;
        }
        let order = self.layout.byte_order;
        let (fields, area) = call_chain_fields(self.layout, self.body())?;
        let flags = fields.cpuflags.get(order);
        let area = Addresses::new(area, self.layout.word_size, order);
        let is_multipart = flags & cpuflags::MULTIPART != 0 && self.layout.generation == Generation::B10;
        let (parts, addresses) = area.split_at(if is_multipart { area.parts_len() } else { 0 });
        Some(CallChain {
            counter: self.counter(fields.pmcid),
            pid: fields.pid.get(order),
            tid: if self.layout.is_a() { None } else { Some(fields.tid.get(order)) },
            cpu: (flags >> cpuflags::CPU_SHIFT) as u16,
            user_mode: flags & cpuflags::USER_MODE != 0,
            addresses,
            parts,
        })
    }

    /// The record's fields.
    pub fn record(&self) -> Record<'a> {
        if let Some(chain) = self.call_chain() {
            return Record::CallChain(chain);
        }
        let Some(kind) = self.kind else {
            return Record::Prefix(Prefix::decode(self.layout.byte_order, self.bytes));
        };
        match self.layout.word_size {
            WordSize::Four => self.decode::<U32>(kind),
            WordSize::Eight => self.decode::<Split64>(kind),
        }
    }

    /// The bytes after the header.
    #[inline(always)]
    fn body(&self) -> &'a [u8] {
        self.bytes.get(self.layout.header_len()..).unwrap_or_default()
    }

    /// The fields after the header.
    ///
    /// While the word size is open, the framer lets a record pass that only has room for 32-bit words.
    /// The 64-bit words that such a record does not hold whole read as zero.
    fn fields<T: FromBytes + IntoBytes>(&self) -> T {
        if let Ok((fields, _)) = T::read_from_prefix(self.body()) {
            return fields;
        }
        let whole_words_len = self.bytes.len() - self.bytes.len() % size_of::<u64>();
        let present = self.bytes.get(self.layout.header_len()..whole_words_len).unwrap_or_default();
        let mut fields = T::new_zeroed();
        fields.as_mut_bytes()[..present.len()].copy_from_slice(present);
        fields
    }

    /// The path or name that follows `fields`.
    fn text_after<T>(&self, fields: &T) -> &'a [u8] {
        until_nul(self.body().get(size_of_val(fields)..).unwrap_or_default())
    }

    #[inline(always)]
    fn counter(&self, pmcid: U32) -> CounterId {
        CounterId(pmcid.get(self.layout.byte_order))
    }

    fn decode<W: Word>(&self, kind: Kind) -> Record<'a> {
        let order = self.layout.byte_order;
        let is_a = self.layout.is_a();
        match kind {
            Kind::CloseLog => Record::CloseLog,
            Kind::DropNotify => Record::DropNotify(self.loss()),
            Kind::Initialize => Record::Initialize(self.initialize()),
            Kind::PcSample => {
                let fields: a::PcSample<W> = self.fields();
                Record::PcSample {
                    counter: self.counter(fields.pmcid),
                    pid: fields.pid.get(order),
                    address: fields.pc.address(order),
                    user_mode: fields.usermode.get(order) != 0,
                }
            }
            Kind::Allocate => Record::Allocate(Allocate { name: None, ..self.named_allocate() }),
            Kind::AllocateNamed => Record::Allocate(self.named_allocate()),
            Kind::Attach => {
                let fields: raw::PmcAttach = self.fields();
                let path = self.text_after(&fields);
                Record::Attach { counter: self.counter(fields.pmcid), pid: fields.pid.get(order), path }
            }
            Kind::Detach => {
                let fields: raw::PmcAttach = self.fields();
                Record::Detach { counter: self.counter(fields.pmcid), pid: fields.pid.get(order) }
            }
            Kind::ContextSwitch => self.context_switch(),
            Kind::ProcessTotal => self.process_total(),
            Kind::Exec => self.exec::<W>(),
            Kind::Fork => {
                let fields: raw::ProcFork = self.fields();
                Record::Fork { parent: fields.parent.get(order), child: fields.child.get(order) }
            }
            Kind::Exit if is_a => Record::Exit { pid: self.fields::<a::SysExit>().pid.get(order) },
            Kind::Exit => Record::Exit { pid: self.fields::<b::SysExit>().pid.get(order) },
            Kind::UserData if is_a => Record::UserData(self.fields::<a::UserData>().value.get(order)),
            Kind::UserData => Record::UserData(self.fields::<b::UserData>().value.get(order)),
            Kind::MapIn => self.map_in::<W>(),
            Kind::MapOut => self.map_out::<W>(),
            Kind::ThreadCreate => {
                let fields: b::ThrCreate = self.fields();
                Record::ThreadCreate {
                    tid: fields.tid.get(order),
                    pid: fields.pid.get(order),
                    flags: fields.flags.get(order),
                    name: self.text_after(&fields),
                }
            }
            Kind::ThreadExit => Record::ThreadExit { tid: self.fields::<b::ThrExit>().tid.get(order) },
            Kind::ProcessCreate => {
                let fields: b::ProcCreate = self.fields();
                let name = self.text_after(&fields);
                Record::ProcessCreate { pid: fields.pid.get(order), flags: fields.flags.get(order), name }
            }
            Kind::CallChain | Kind::Unknown => {
                let word: HeaderWord = read_or_zero(self.bytes);
                Record::Unknown { number: word.number(order), body: self.body() }
            }
        }
    }

    fn loss(&self) -> Option<Loss> {
        let order = self.layout.byte_order;
        let (fields, _) = raw::DropNotify::read_from_prefix(self.body()).ok()?;
        Some(Loss {
            counter: self.counter(fields.pmcid),
            cpu: fields.cpu.get(order),
            reasons: fields.reasons.get(order),
            samples: fields.samples.get(order),
        })
    }

    fn initialize(&self) -> Initialize<'a> {
        let order = self.layout.byte_order;
        let start: raw::Initialize = self.fields();
        let mut record = Initialize::new(self.layout.generation);
        record.version = Version(start.version.get(order));
        record.cpu_type = start.cputype.get(order);
        if self.layout.is_a() {
            return record;
        }
        if self.bytes.len() == b::I386_INITIALIZE_LEN {
            let fields: b::Initialize<b::TimespecI386> = self.fields();
            record.tick_hz = fields.tsc_freq.get(order);
            record.seconds = fields.timespec.seconds.get(order).into();
            record.nanoseconds = fields.timespec.nanoseconds.get(order);
            record.cpu_id = self.text_after(&fields);
            return record;
        }
        let fields: b::Initialize<b::Timespec32> = self.fields();
        record.tick_hz = fields.tsc_freq.get(order);
        record.seconds = fields.timespec.seconds.get(order);
        record.nanoseconds = fields.timespec.nanoseconds.get(order);
        record.cpu_id = self.text_after(&fields);
        // The word size may still be open, so the 32-bit reading stands unless it is zero, as the
        // first half of a big-endian 64-bit field is.
        if self.layout.word_size == WordSize::Eight && record.nanoseconds == 0 {
            let wide: b::Initialize<b::Timespec64> = self.fields();
            record.nanoseconds = wide.timespec.nanoseconds.get(order) as u32;
        }
        if record.nanoseconds >= NANOSECONDS_PER_SECOND {
            record.nanoseconds = 0;
        }
        record
    }

    fn named_allocate(&self) -> Allocate<'a> {
        let order = self.layout.byte_order;
        if self.layout.is_a() {
            let fields: a::PmcAllocate = self.fields();
            return Allocate {
                counter: self.counter(fields.pmcid),
                event: fields.event.get(order),
                flags: fields.flags.get(order),
                rate: 0,
                name: Some(self.text_after(&fields)),
            };
        }
        let fields: b::PmcAllocate = self.fields();
        Allocate {
            counter: self.counter(fields.pmcid),
            event: fields.event.get(order),
            flags: fields.flags.get(order),
            rate: fields.rate.get(order),
            name: Some(self.text_after(&fields)),
        }
    }

    fn context_switch(&self) -> Record<'a> {
        let order = self.layout.byte_order;
        if self.layout.is_a() {
            let fields: a::ProcValue = self.fields();
            return Record::ContextSwitch {
                counter: self.counter(fields.pmcid),
                pid: fields.pid.get(order),
                tid: None,
                value: fields.value.get(order),
            };
        }
        let fields: b::ProcCsw = self.fields();
        Record::ContextSwitch {
            counter: self.counter(fields.pmcid),
            pid: fields.pid.get(order),
            tid: Some(fields.tid.get(order)),
            value: fields.value.get(order),
        }
    }

    fn process_total(&self) -> Record<'a> {
        let order = self.layout.byte_order;
        let fields = if self.layout.is_a() {
            let a::ProcValue { pmcid, value, pid } = self.fields();
            b::ProcExit { pmcid, pid, value }
        } else {
            self.fields()
        };
        Record::ProcessTotal {
            counter: self.counter(fields.pmcid),
            pid: fields.pid.get(order),
            value: fields.value.get(order),
        }
    }

    fn exec<W: Word>(&self) -> Record<'a> {
        let order = self.layout.byte_order;
        match self.layout.generation {
            Generation::A => {
                let fields: a::ProcExec<W> = self.fields();
                Record::Exec {
                    counter: self.counter(fields.pmcid),
                    pid: fields.pid.get(order),
                    address: ExecAddress::Entry(fields.entry.address(order)),
                    path: self.text_after(&fields),
                }
            }
            Generation::B9 => {
                let fields: b::ProcExec9<W> = self.fields();
                Record::Exec {
                    counter: self.counter(fields.pmcid),
                    pid: fields.pid.get(order),
                    address: ExecAddress::Entry(fields.entry.address(order)),
                    path: self.text_after(&fields),
                }
            }
            Generation::B10 => {
                let fields: b::ProcExec10<W> = self.fields();
                Record::Exec {
                    counter: self.counter(fields.pmcid),
                    pid: fields.pid.get(order),
                    address: ExecAddress::Bases {
                        interpreter: fields.base.address(order),
                        program: fields.dyn_.address(order),
                    },
                    path: self.text_after(&fields),
                }
            }
        }
    }

    fn map_in<W: Word>(&self) -> Record<'a> {
        let order = self.layout.byte_order;
        if self.layout.is_a() {
            let fields: a::MapIn<W> = self.fields();
            return Record::MapIn {
                pid: fields.pid.get(order),
                start: fields.start.address(order),
                page_shift: 0,
                path: self.text_after(&fields),
            };
        }
        let fields: b::MapIn<W> = self.fields();
        Record::MapIn {
            pid: fields.pid.get(order),
            start: fields.start.address(order),
            page_shift: fields.pageshift.get(order),
            path: self.text_after(&fields),
        }
    }

    fn map_out<W: Word>(&self) -> Record<'a> {
        let order = self.layout.byte_order;
        let fields: b::MapOut<W> = if self.layout.is_a() {
            let a::MapOut { pid, start, end } = self.fields();
            b::MapOut { pid, zero: U32::default(), start, end }
        } else {
            self.fields()
        };
        Record::MapOut {
            pid: fields.pid.get(order),
            start: fields.start.address(order),
            end: fields.end.address(order),
        }
    }
}

/// Splits a call chain's body into its fields and its address area. Generation A's fields get thread 0.
#[inline(always)]
pub(crate) fn call_chain_fields(layout: Layout, body: &[u8]) -> Option<(b::CallChain, &[u8])> {
    if !layout.is_a() {
        return b::CallChain::read_from_prefix(body).ok();
    }
    let (a::CallChain { pid, pmcid, cpuflags }, area) = a::CallChain::read_from_prefix(body).ok()?;
    Some((b::CallChain { pid, tid: U32::default(), pmcid, cpuflags }, area))
}
