//! Hand-made logs, for what no real one shows.

use super::elf::{STEP, TEXT};
use pmclog::*;

pub const COUNTER: CounterId = CounterId(0x0F00);
pub const KERNEL: u64 = 0xFFFF_FFFF_8020_0000;
/// This is the id of the first software event.
pub const SOFT_EVENT: u32 = 0x2_0000;
/// This flag of a counter asks for call chains.
pub const CALL_CHAINS: u32 = 0x80;
/// Tests load a position-independent program here when the place does not matter.
pub const LOAD_BIAS: u64 = 0x10_0000;
/// Every counter takes a sample after this many events.
const PERIOD: u64 = 1000;

/// Returns an address inside the function of this number, in a file whose lowest page is at `base`.
pub fn inside(base: u64, function: u64) -> u64 {
    base + TEXT + function * STEP + 8
}

pub fn amd64(generation: Generation) -> Layout {
    Layout::new(generation, ByteOrder::Little, WordSize::Eight)
}

/// Times are milliseconds. Records lie in the order in which they are added.
pub struct Log {
    layout: Layout,
    pub writer: Writer<Vec<u8>>,
}

impl Log {
    /// Starts a log from FreeBSD 14 on amd64, with the event `TICK`.
    pub fn new() -> Self {
        let mut log = Self::open(amd64(Generation::B10), |_| {});
        log.allocate_tick();
        log
    }

    /// Starts a log with no counters. `adjust` can change its first record.
    pub fn open(layout: Layout, adjust: impl FnOnce(&mut Initialize<'static>)) -> Self {
        let mut initialize = Initialize::new(layout.generation);
        initialize.tick_hz = 1_000_000;
        adjust(&mut initialize);
        let mut log = Self { layout, writer: Writer::new(Vec::new(), layout) };
        log.add(0, Record::Initialize(initialize));
        log
    }

    /// In generation A the log starts 0.6 s into a second, and nanoseconds are masked as the kernel does.
    pub fn stamp(&self, time: u32) -> Stamp {
        if self.layout.generation != Generation::A {
            return Stamp::Ticks(5000 + 1000 * u64::from(time));
        }
        let milliseconds = 600 + time;
        Stamp::WallClock {
            seconds: 1_500_000_000 + milliseconds / 1000,
            nanoseconds: (milliseconds % 1000 * 1_000_000) & 0x0FFF_FFFF,
        }
    }

    pub fn add(&mut self, time: u32, record: Record<'_>) {
        self.writer.write(self.stamp(time), &record).unwrap();
    }

    pub fn allocate(&mut self, time: u32, counter: CounterId, event: u32, flags: u32, name: Option<&str>) {
        let name = name.map(str::as_bytes);
        self.add(time, Record::Allocate(Allocate { counter, event, flags, rate: PERIOD, name }));
    }

    /// Sets up `COUNTER` for the event `TICK`, at the start of the log.
    pub fn allocate_tick(&mut self) {
        self.allocate(0, COUNTER, SOFT_EVENT, CALL_CHAINS, Some("TICK"));
    }

    /// Starts a static program that is loaded with this bias.
    pub fn exec(&mut self, time: u32, pid: i32, path: &str, bias: u64) {
        let address = match self.layout.generation {
            Generation::B10 => ExecAddress::Bases { interpreter: bias, program: bias },
            _ => ExecAddress::Entry(bias + TEXT),
        };
        self.add(time, Record::Exec { counter: CounterId::NONE, pid, address, path: path.as_bytes() });
    }

    pub fn map(&mut self, time: u32, pid: i32, path: &str, start: u64) {
        self.add(time, Record::MapIn { pid, start, page_shift: 0, path: path.as_bytes() });
    }

    /// The sample is in user mode, unless its first address is the kernel's.
    pub fn chain<'a>(&self, pid: i32, stack: &'a [u64]) -> CallChain<'a> {
        let mut chain = CallChain::new(COUNTER, pid, stack);
        if self.layout.generation != Generation::A {
            chain.tid = Some((100_000 + pid) as u32);
        }
        chain.user_mode = stack.first().is_none_or(|leaf| leaf >> 63 == 0);
        chain
    }

    pub fn sample(&mut self, time: u32, pid: i32, stack: &[u64]) {
        self.add(time, Record::CallChain(self.chain(pid, stack)));
    }

    pub fn bytes(self) -> Vec<u8> {
        self.writer.into_inner()
    }
}
