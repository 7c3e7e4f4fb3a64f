//! The decoded records.

use crate::chain::CallChain;
use crate::counter::CounterId;
use crate::cpu_type;
use crate::layout::{Generation, Version};
use crate::prefix::Prefix;

/// When a record was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stamp {
    /// Generation A: UTC.
    WallClock {
        /// The seconds since 1970.
        seconds: u32,
        /// The known kernels keep only the low 28 bits, so this wraps three times a second.
        nanoseconds: u32,
    },
    /// Generation B: the CPU's counter. [`Initialize`] ties it to UTC.
    Ticks(u64),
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
    /// The CPU's vendor, family, model and stepping, such as `GenuineIntel-6-5E-3`.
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
        Self { version, cpu_type: cpu_type::AMD_K8, tick_hz: 0, seconds: 0, nanoseconds: 0, cpu_id: b"" }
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
    /// The event's name. Only software events have one.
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
    /// B10: where the run-time linker and the program were loaded.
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
    /// The counter whose samples were lost.
    pub counter: CounterId,
    /// The CPU that lost them.
    pub cpu: u32,
    /// The reasons, as bits: 1 for a full ring, 2 for throttling, 4 for a user stack that came too late.
    pub reasons: u32,
    /// How many were lost since the last such record.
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
    /// The log was closed. This is not the end: the other CPUs' buffers follow it.
    CloseLog,
    /// Samples were lost. No released kernel writes this, so its absence proves nothing.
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
