//! The decoded records.

use crate::{CallChain, Generation, Prefix, Version};

/// When a record was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stamp {
    /// Generation A: UTC.
    WallClock {
        /// Since 1970.
        seconds: u32,
        /// The known kernels keep only the low 28 bits, so this wraps three times a second.
        nanoseconds: u32,
    },
    /// Generation B: the CPU's counter. [`Initialize`] ties it to UTC.
    Ticks(u64),
}

/// A counter's `pmcid`. A system-wide event has one for each CPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CounterId(pub u32);

impl CounterId {
    /// No counter, as in the execs of a system-wide log.
    pub const NONE: Self = Self(u32::MAX);

    fn mode(self, generation: Generation) -> u32 {
        (self.0 >> if generation == Generation::B9 { 12 } else { 16 }) & 0xF
    }

    /// Whether it takes samples (`-S`, `-P`) rather than only counting (`-s`, `-p`).
    pub fn is_sampling(self, generation: Generation) -> bool {
        self.mode(generation) & 1 == 0
    }

    /// Whether it follows processes (`-P`, `-p`) rather than a CPU.
    pub fn is_per_process(self, generation: Generation) -> bool {
        self.mode(generation) & 2 != 0
    }

    /// The hardware class. B9 keeps only its low four bits.
    pub fn class(self, generation: Generation) -> u8 {
        (self.0 >> 8) as u8 & if generation == Generation::B9 { 0xF } else { 0xFF }
    }
}

/// The first record of a recording. Generation A has only the version and the CPU type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Initialize<'a> {
    /// The driver's version.
    pub version: Version,
    /// The driver's `pmc_cputype`.
    pub cpu_type: u32,
    /// Ticks a second, or 0 if the kernel did not say, as on everything but x86.
    pub tick_hz: u64,
    /// UTC at this record's stamp, in seconds since 1970.
    pub seconds: i64,
    /// The fraction of that second.
    pub nanoseconds: u32,
    /// Such as `GenuineIntel-6-5E-3`.
    pub cpu_id: &'a [u8],
}

impl Initialize<'_> {
    /// A record with the usual version of a generation, for an x86 CPU.
    pub fn new(generation: Generation) -> Self {
        let version = Version(match generation {
            Generation::A => 0x0301_0000,
            Generation::B9 => 0x0903_0000,
            Generation::B10 => 0x0A00_0000,
        });
        Self { version, cpu_type: 1, tick_hz: 0, seconds: 0, nanoseconds: 0, cpu_id: b"" }
    }
}

/// A counter was set up: `PMCALLOCATE`, or with a name `PMCALLOCATEDYN`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allocate<'a> {
    /// The id that later records use.
    pub counter: CounterId,
    /// A static id, or an index into the CPU's table of events.
    pub event: u32,
    /// See the constants of this type.
    pub flags: u32,
    /// Events for each sample. 0 when counting, and in generation A.
    pub rate: u64,
    /// Only software events have one.
    pub name: Option<&'a [u8]>,
}

impl Allocate<'_> {
    /// Samples in the kernel go on into the thread's user stack (`pmcstat -U`). Generation B.
    pub const USER_STACKS: u32 = 0x100;
    /// The event is an index into the CPU's table. Generation B10.
    pub const TABLE_INDEX: u32 = 0x200;
}

/// What an exec says about where things were loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExecAddress {
    /// A and B9: the first instruction, which is the run-time linker's if there is one.
    Entry(u64),
    /// B10.
    Bases {
        /// The lowest page of the run-time linker.
        interpreter: u64,
        /// The load bias of a position-independent program, or 0.
        program: u64,
    },
}

/// The details of a drop, which only development kernels write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loss {
    /// Whose samples were lost.
    pub counter: CounterId,
    /// Where.
    pub cpu: u32,
    /// 1: ring full, 2: throttled, 4: user stack too late.
    pub reasons: u32,
    /// How many, since the last such record.
    pub samples: u32,
}

/// One record. Names and paths are raw bytes without their NUL. Pid -1 is the kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named for what they hold")]
pub enum Record<'a> {
    /// What `pmc record` puts before a log. Its stamp is 0.
    Prefix(Prefix<'a>),
    /// Starts a recording.
    Initialize(Initialize<'a>),
    /// Not the end: the other CPUs' buffers follow it.
    CloseLog,
    /// No released kernel writes this, so its absence proves nothing.
    DropNotify(Option<Loss>),
    /// A counter was set up.
    Allocate(Allocate<'a>),
    /// A counter was attached to a process.
    Attach { counter: CounterId, pid: i32, path: &'a [u8] },
    /// A counter was detached from a process.
    Detach { counter: CounterId, pid: i32 },
    /// A sample.
    CallChain(CallChain<'a>),
    /// A sample of generation A's oldest kind, with one address.
    PcSample { counter: CounterId, pid: i32, address: u64, user_mode: bool },
    /// `PROCCSW`: the count for a time slice that just ended.
    ContextSwitch { counter: CounterId, pid: i32, tid: Option<u32>, value: u64 },
    /// `PROCEXIT`: an exiting process's total.
    ProcessTotal { counter: CounterId, pid: i32, value: u64 },
    /// Replaces all of a process's mappings.
    Exec { counter: CounterId, pid: i32, address: ExecAddress, path: &'a [u8] },
    /// The child has a copy of the parent's mappings.
    Fork { parent: i32, child: i32 },
    /// `SYSEXIT`. Samples of the process can still follow.
    Exit { pid: i32 },
    /// A number that a program logged itself.
    UserData(u32),
    /// Executable pages of a file, starting at `start`. `page_shift` is 0 unless the kernel gave it.
    MapIn { pid: i32, start: u64, page_shift: u32, path: &'a [u8] },
    /// The range `start..end` was unmapped.
    MapOut { pid: i32, start: u64, end: u64 },
    /// Names a process. Flag 4 marks a kernel process.
    ProcessCreate { pid: i32, flags: u32, name: &'a [u8] },
    /// Names or renames a thread.
    ThreadCreate { tid: u32, pid: i32, flags: u32, name: &'a [u8] },
    /// A thread ended.
    ThreadExit { tid: u32 },
    /// A type that this crate does not know, with the bytes after its stamp.
    Unknown { number: u8, body: &'a [u8] },
}
