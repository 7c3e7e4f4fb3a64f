//! The layouts of generation A, up to FreeBSD 11.

use super::HeaderWord;
use crate::field::{I32, Split64, U32};
use zerocopy::{FromBytes, Immutable, IntoBytes};

/// The room for an event's name in `PMCALLOCATEDYN`.
pub(crate) const EVENT_NAME_LEN: usize = 64;

/// The start of every record.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct Header {
    /// The record's type and length.
    pub word: HeaderWord,
    /// UTC, since 1970.
    pub seconds: U32,
    /// The low 28 bits of the fraction of that second.
    pub nanoseconds: U32,
}

/// `PCSAMPLE`.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct PcSample<W> {
    /// The process that was running.
    pub pid: I32,
    /// The interrupted instruction.
    pub pc: W,
    /// The counter that overflowed.
    pub pmcid: U32,
    /// Not zero if the sample hit user mode.
    pub usermode: U32,
}

/// `PMCALLOCATE`, and `PMCALLOCATEDYN` up to its name.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct PmcAllocate {
    /// The new counter.
    pub pmcid: U32,
    /// The event's id.
    pub event: U32,
    /// The allocation flags.
    pub flags: U32,
}

/// `PROCCSW` and `PROCEXIT`.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct ProcValue {
    /// The counter.
    pub pmcid: U32,
    /// The count for one time slice, or at an exit the total.
    pub value: Split64,
    /// The process that was counted.
    pub pid: I32,
}

/// `PROCEXEC` up to its path.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct ProcExec<W> {
    /// The process.
    pub pid: I32,
    /// Its first instruction.
    pub entry: W,
    /// The counter that follows it, if any.
    pub pmcid: U32,
}

/// `SYSEXIT`.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct SysExit {
    /// The process that ended.
    pub pid: I32,
}

/// `USERDATA`.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct UserData {
    /// The number that a program logged.
    pub value: U32,
}

/// `MAP_IN` up to its path.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct MapIn<W> {
    /// The process, or -1 for the kernel.
    pub pid: I32,
    /// The first address mapped.
    pub start: W,
}

/// `MAP_OUT`.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct MapOut<W> {
    /// The process, or -1 for the kernel.
    pub pid: I32,
    /// The first address unmapped.
    pub start: W,
    /// The address after the last.
    pub end: W,
}

/// `CALLCHAIN` up to its addresses.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct CallChain {
    /// The process that was running.
    pub pid: I32,
    /// The counter that overflowed.
    pub pmcid: U32,
    /// See [`super::cpuflags`].
    pub cpuflags: U32,
}
