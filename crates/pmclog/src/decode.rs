//! One decoder for every layout: a framed record to its fields.

use crate::chain::{MULTIPART, USER_MODE};
use crate::layout::Kind;
use crate::{
    Addresses, Allocate, CallChain, CounterId, ExecAddress, Generation, Initialize, Layout, Loss, Prefix,
    Record, Stamp, Version, WordSize,
};

/// The INITIALIZE of i386, the only one whose `time_t` has 32 bits.
pub(crate) const I386_INITIALIZE_LEN: usize = 104;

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
    /// `None` for a prefix.
    pub(crate) kind: Option<Kind>,
}

pub(crate) fn until_nul(bytes: &[u8]) -> &[u8] {
    memchr::memchr(0, bytes).map_or(bytes, |nul| &bytes[..nul])
}

/// Reads a record's fields in order.
struct Fields<'a> {
    layout: Layout,
    bytes: &'a [u8],
    at: usize,
}

impl<'a> Fields<'a> {
    #[inline]
    fn u32(&mut self) -> u32 {
        self.at += 4;
        self.layout.byte_order.u32(self.bytes, self.at - 4)
    }

    #[inline]
    fn u32_in_b(&mut self) -> Option<u32> {
        (!self.layout.is_a()).then(|| self.u32())
    }

    #[inline]
    fn pid(&mut self) -> i32 {
        self.u32() as i32
    }

    #[inline]
    fn counter(&mut self) -> CounterId {
        CounterId(self.u32())
    }

    fn u64(&mut self) -> u64 {
        self.at += 8;
        self.layout.byte_order.split_u64(self.bytes, self.at - 8)
    }

    fn address(&mut self) -> u64 {
        match self.layout.word_size {
            WordSize::Four => self.u32().into(),
            WordSize::Eight => self.u64(),
        }
    }

    #[inline]
    fn rest(&self) -> &'a [u8] {
        self.bytes.get(self.at..).unwrap_or_default()
    }

    fn text(&self) -> &'a [u8] {
        until_nul(self.rest())
    }
}

impl<'a> Entry<'a> {
    /// When the record was made.
    #[inline]
    pub fn stamp(&self) -> Stamp {
        let (order, bytes) = (self.layout.byte_order, self.bytes);
        match self.kind {
            None => Stamp::Ticks(0),
            Some(_) if self.layout.is_a() => {
                Stamp::WallClock { seconds: order.u32(bytes, 4), nanoseconds: order.u32(bytes, 8) }
            }
            Some(_) => Stamp::Ticks(order.u64(bytes, 8)),
        }
    }

    #[inline]
    fn fields(&self) -> Fields<'a> {
        Fields { layout: self.layout, bytes: self.bytes, at: self.layout.fixed_len(Kind::Unknown) }
    }

    /// The record if it is a [`Record::CallChain`]. Nearly all are, so this is kept small and fast.
    #[inline(always)]
    pub fn call_chain(&self) -> Option<CallChain<'a>> {
        if self.kind != Some(Kind::CallChain) {
            return None;
        }
        let mut f = self.fields();
        let (pid, tid, counter, flags) = (f.pid(), f.u32_in_b(), f.counter(), f.u32());
        let area = Addresses::new(f.rest(), self.layout.word_size, self.layout.byte_order);
        let multipart = flags & MULTIPART != 0 && self.layout.generation == Generation::B10;
        let (parts, addresses) = area.split_at(if multipart { area.parts_len() } else { 0 });
        let (cpu, user_mode) = ((flags >> 16) as u16, flags & USER_MODE != 0);
        Some(CallChain { counter, pid, tid, cpu, user_mode, addresses, parts })
    }

    /// The record's fields.
    pub fn record(&self) -> Record<'a> {
        if let Some(chain) = self.call_chain() {
            return Record::CallChain(chain);
        }
        let Some(kind) = self.kind else {
            return Record::Prefix(Prefix::decode(self.layout.byte_order, self.bytes));
        };
        let (mut f, generation) = (self.fields(), self.layout.generation);
        let old = generation == Generation::A;
        // Struct fields are evaluated as written, which here is their order in the record.
        match kind {
            Kind::CloseLog => Record::CloseLog,
            Kind::DropNotify => Record::DropNotify((f.rest().len() >= 16).then(|| Loss {
                counter: f.counter(),
                cpu: f.u32(),
                reasons: f.u32(),
                samples: f.u32(),
            })),
            Kind::Initialize => Record::Initialize(initialize(f)),
            Kind::PcSample => Record::PcSample {
                pid: f.pid(),
                address: f.address(),
                counter: f.counter(),
                user_mode: f.u32() != 0,
            },
            // The name follows the rate, whatever pmclog.h says: this is what the kernel writes.
            Kind::Allocate | Kind::AllocateNamed => Record::Allocate(Allocate {
                counter: f.counter(),
                event: f.u32(),
                flags: f.u32(),
                rate: f.u32_in_b().map_or(0, |_padding| f.u64()),
                name: (kind == Kind::AllocateNamed).then(|| f.text()),
            }),
            Kind::Attach => Record::Attach { counter: f.counter(), pid: f.pid(), path: f.text() },
            Kind::Detach => Record::Detach { counter: f.counter(), pid: f.pid() },
            Kind::ContextSwitch if old => {
                Record::ContextSwitch { counter: f.counter(), value: f.u64(), pid: f.pid(), tid: None }
            }
            Kind::ContextSwitch => Record::ContextSwitch {
                value: f.u64(),
                counter: f.counter(),
                pid: f.pid(),
                tid: Some(f.u32()),
            },
            Kind::Exec if old => Record::Exec {
                pid: f.pid(),
                address: ExecAddress::Entry(f.address()),
                counter: f.counter(),
                path: f.text(),
            },
            Kind::Exec => Record::Exec {
                pid: f.pid(),
                counter: f.counter(),
                address: match generation {
                    Generation::B9 => ExecAddress::Entry(f.address()),
                    _ => ExecAddress::Bases { interpreter: f.address(), program: f.address() },
                },
                path: f.text(),
            },
            Kind::ProcessTotal if old => {
                Record::ProcessTotal { counter: f.counter(), value: f.u64(), pid: f.pid() }
            }
            Kind::ProcessTotal => Record::ProcessTotal { counter: f.counter(), pid: f.pid(), value: f.u64() },
            Kind::Fork => Record::Fork { parent: f.pid(), child: f.pid() },
            Kind::Exit => Record::Exit { pid: f.pid() },
            Kind::UserData => Record::UserData(f.u32()),
            Kind::MapIn => Record::MapIn {
                pid: f.pid(),
                page_shift: f.u32_in_b().unwrap_or(0),
                start: f.address(),
                path: f.text(),
            },
            Kind::MapOut => {
                let (pid, _padding) = (f.pid(), f.u32_in_b());
                Record::MapOut { pid, start: f.address(), end: f.address() }
            }
            Kind::ThreadCreate => {
                let (tid, pid, flags, _padding) = (f.u32(), f.pid(), f.u32(), f.u32());
                Record::ThreadCreate { tid, pid, flags, name: f.text() }
            }
            Kind::ThreadExit => Record::ThreadExit { tid: f.u32() },
            Kind::ProcessCreate => Record::ProcessCreate { pid: f.pid(), flags: f.u32(), name: f.text() },
            Kind::CallChain | Kind::Unknown => {
                let number = (self.layout.byte_order.u32(self.bytes, 0) >> 16) as u8;
                Record::Unknown { number, body: f.rest() }
            }
        }
    }
}

fn initialize(mut f: Fields<'_>) -> Initialize<'_> {
    let (version, cpu_type) = (Version(f.u32()), f.u32());
    let mut record = Initialize { version, cpu_type, ..Initialize::new(f.layout.generation) };
    if f.layout.is_a() {
        return record;
    }
    record.tick_hz = f.u64();
    // The timespec is copied as it lies in memory, not split like other 64-bit values.
    let (order, bytes) = (f.layout.byte_order, f.bytes);
    if bytes.len() == I386_INITIALIZE_LEN {
        record.seconds = (order.u32(bytes, 32) as i32).into();
        record.nanoseconds = order.u32(bytes, 36);
        f.at = 40;
    } else {
        record.seconds = order.u64(bytes, 32) as i64;
        // The word size may still be open. A big-endian 64-bit field starts with a zero word.
        let first = order.u32(bytes, 40);
        let wide = f.layout.word_size == WordSize::Eight && first == 0;
        record.nanoseconds = if wide { order.u64(bytes, 40) as u32 } else { first };
        if record.nanoseconds >= 1_000_000_000 {
            record.nanoseconds = 0;
        }
        f.at = 48;
    }
    record.cpu_id = f.text();
    record
}
