//! Logs for what no real one shows.

use super::elf::{STEP, TEXT};
use pmclog::*;

pub const COUNTER: CounterId = CounterId(0x0F00);
pub const KERNEL: u64 = 0xFFFF_FFFF_8020_0000;

/// An address inside the function of this number, in a file whose lowest page is at `base`.
pub fn inside(base: u64, function: u64) -> u64 {
    base + TEXT + function * STEP + 8
}

/// Times are milliseconds. Records lie in the order in which they are added.
pub struct Log {
    layout: Layout,
    pub writer: Writer<Vec<u8>>,
}

impl Log {
    /// From FreeBSD 14 on amd64, with the event `TICK`.
    pub fn new() -> Self {
        let mut log = Self::open(Layout::new(Generation::B10, ByteOrder::Little, WordSize::Eight), |_| {});
        log.allocate(0, COUNTER, 0x20000, 0x80, Some("TICK"));
        log
    }

    pub fn open(layout: Layout, adjust: impl FnOnce(&mut Initialize<'static>)) -> Self {
        let (mut log, mut initialize) =
            (Self { layout, writer: Writer::new(Vec::new(), layout) }, Initialize::new(layout.generation));
        initialize.tick_hz = 1_000_000;
        adjust(&mut initialize);
        log.add(0, Record::Initialize(initialize));
        log
    }

    /// In generation A the log starts 0.6 s into a second, and nanoseconds are masked as the kernel does.
    pub fn stamp(&self, time: u32) -> Stamp {
        let (seconds, nanoseconds) =
            (1_500_000_000 + (600 + time) / 1000, ((600 + time) % 1000 * 1_000_000) & 0x0FFF_FFFF);
        if self.layout.generation == Generation::A {
            Stamp::WallClock { seconds, nanoseconds }
        } else {
            Stamp::Ticks(5000 + 1000 * u64::from(time))
        }
    }

    pub fn add(&mut self, time: u32, record: Record<'_>) -> &mut Self {
        self.writer.write(self.stamp(time), &record).unwrap();
        self
    }

    pub fn allocate(
        &mut self,
        time: u32,
        counter: CounterId,
        event: u32,
        flags: u32,
        name: Option<&str>,
    ) -> &mut Self {
        self.add(
            time,
            Record::Allocate(Allocate { counter, event, flags, rate: 1000, name: name.map(str::as_bytes) }),
        )
    }

    /// A static program, loaded with this bias.
    pub fn exec(&mut self, time: u32, pid: i32, path: &str, bias: u64) -> &mut Self {
        let address = match self.layout.generation {
            Generation::B10 => ExecAddress::Bases { interpreter: bias, program: bias },
            _ => ExecAddress::Entry(bias + TEXT),
        };
        self.add(time, Record::Exec { counter: CounterId::NONE, pid, address, path: path.as_bytes() })
    }

    pub fn map(&mut self, time: u32, pid: i32, path: &str, start: u64) -> &mut Self {
        self.add(time, Record::MapIn { pid, start, page_shift: 0, path: path.as_bytes() })
    }

    /// In user mode, unless the first address is the kernel's.
    pub fn chain<'a>(&self, pid: i32, stack: &'a [u64]) -> CallChain<'a> {
        let mut chain = CallChain::new(COUNTER, pid, stack);
        chain.tid = (self.layout.generation != Generation::A).then_some((100_000 + pid) as u32);
        chain.user_mode = stack.first().is_none_or(|leaf| leaf >> 63 == 0);
        chain
    }

    pub fn sample(&mut self, time: u32, pid: i32, stack: &[u64]) -> &mut Self {
        self.add(time, Record::CallChain(self.chain(pid, stack)))
    }

    pub fn bytes(self) -> Vec<u8> {
        self.writer.into_inner()
    }
}
