//! The layouts of generations B9 and B10, from FreeBSD 12. They differ only in `PROCEXEC`.

use super::HeaderWord;
use crate::field::{I32, I64, Split64, U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

/// The room for the CPU's id at the end of `INITIALIZE`.
pub(crate) const CPUID_LEN: usize = 64;
/// The room for an event's name in `PMCALLOCATEDYN`.
pub(crate) const EVENT_NAME_LEN: usize = 56;
/// The room for the name in `THR_CREATE` and `PROC_CREATE`.
pub(crate) const COMMAND_LEN: usize = 20;
/// The length of i386's `INITIALIZE`, which is shorter than any other.
pub(crate) const I386_INITIALIZE_LEN: usize =
    size_of::<Header>() + size_of::<Initialize<TimespecI386>>() + CPUID_LEN;

/// The length of `INITIALIZE` on every other machine.
pub(crate) const INITIALIZE_LEN: usize =
    size_of::<Header>() + size_of::<Initialize<Timespec64>>() + CPUID_LEN;

/// The start of every record.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub(crate) struct Header {
    /// The record's type and length.
    pub word: HeaderWord,
    /// The kernel never writes this, so it holds remains of older records.
    pub spare: U32,
    /// The CPU's counter.
    pub tsc: U64,
}

/// `INITIALIZE` up to the CPU's id.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct Initialize<Timespec> {
    /// The driver's version word.
    pub version: U32,
    /// The driver's `pmc_cputype`.
    pub cputype: U32,
    /// Ticks a second, or 0.
    pub tsc_freq: Split64,
    /// UTC at this record's stamp. It is copied as it lies in memory, so its values are not split.
    pub timespec: Timespec,
}

/// The `timespec` of i386, the only kernel whose `time_t` has 32 bits.
#[derive(FromBytes, IntoBytes, Immutable, Unaligned)]
#[repr(C)]
pub(crate) struct TimespecI386 {
    /// UTC, since 1970.
    pub seconds: I32,
    /// The fraction of that second.
    pub nanoseconds: U32,
}

/// The `timespec` of the other 32-bit kernels.
#[derive(FromBytes, IntoBytes, Immutable, Unaligned)]
#[repr(C)]
pub(crate) struct Timespec32 {
    /// UTC, since 1970.
    pub seconds: I64,
    /// The fraction of that second.
    pub nanoseconds: U32,
    /// Padding.
    pub junk: U32,
}

/// The `timespec` of a 64-bit kernel.
#[derive(FromBytes, IntoBytes, Immutable, Unaligned)]
#[repr(C)]
pub(crate) struct Timespec64 {
    /// UTC, since 1970.
    pub seconds: I64,
    /// The fraction of that second.
    pub nanoseconds: U64,
}

/// `PMCALLOCATE`, and `PMCALLOCATEDYN` up to its name.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct PmcAllocate {
    /// The new counter.
    pub pmcid: U32,
    /// The event's id, or its index in the CPU's table.
    pub event: U32,
    /// The allocation flags.
    pub flags: U32,
    /// Padding.
    pub zero: U32,
    /// Events for each sample. `pmclog.h` puts the name here, but the kernel writes it after the rate.
    pub rate: Split64,
}

/// `PROCCSW`.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct ProcCsw {
    /// The count for the time slice that just ended.
    pub value: Split64,
    /// The counter.
    pub pmcid: U32,
    /// The process that was counted.
    pub pid: I32,
    /// Its thread.
    pub tid: U32,
    /// Padding.
    pub zero: U32,
}

/// B9's `PROCEXEC` up to its path.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct ProcExec9<W> {
    /// The process.
    pub pid: I32,
    /// The counter that follows it, if any.
    pub pmcid: U32,
    /// Its first instruction.
    pub entry: W,
}

/// B10's `PROCEXEC` up to its path.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct ProcExec10<W> {
    /// The process.
    pub pid: I32,
    /// The counter that follows it, if any.
    pub pmcid: U32,
    /// The lowest page of the run-time linker.
    pub base: W,
    /// The load bias of a position-independent program, or 0.
    pub dyn_: W,
}

/// `PROCEXIT`.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct ProcExit {
    /// The counter.
    pub pmcid: U32,
    /// The process that was counted.
    pub pid: I32,
    /// Its total.
    pub value: Split64,
}

/// `SYSEXIT`.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct SysExit {
    /// The process that ended.
    pub pid: I32,
    /// Padding.
    pub junk: U32,
}

/// `USERDATA`.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct UserData {
    /// The number that a program logged.
    pub value: U32,
    /// Padding.
    pub junk: U32,
}

/// `MAP_IN` up to its path.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct MapIn<W> {
    /// The process, or -1 for the kernel.
    pub pid: I32,
    /// The logarithm of the page size from some development kernels, and otherwise 0.
    pub pageshift: U32,
    /// The first address mapped.
    pub start: W,
}

/// `MAP_OUT`.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct MapOut<W> {
    /// The process, or -1 for the kernel.
    pub pid: I32,
    /// Padding.
    pub zero: U32,
    /// The first address unmapped.
    pub start: W,
    /// The address after the last.
    pub end: W,
}

/// `CALLCHAIN` up to its addresses.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub(crate) struct CallChain {
    /// The process that was running.
    pub pid: I32,
    /// Its thread.
    pub tid: U32,
    /// The counter that overflowed.
    pub pmcid: U32,
    /// See [`super::cpuflags`].
    pub cpuflags: U32,
}

/// `THR_CREATE` up to its name.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct ThrCreate {
    /// The thread.
    pub tid: U32,
    /// Its process.
    pub pid: I32,
    /// The process's flags.
    pub flags: U32,
    /// Padding.
    pub zero: U32,
}

/// `THR_EXIT`.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct ThrExit {
    /// The thread that ended.
    pub tid: U32,
    /// Padding.
    pub junk: U32,
}

/// `PROC_CREATE` up to its name.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct ProcCreate {
    /// The process.
    pub pid: I32,
    /// Its flags.
    pub flags: U32,
}
