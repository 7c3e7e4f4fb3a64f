//! The records other than samples, in the small form in which the first pass keeps them.

use super::clock;
use crate::history::RawTime;
use crate::input::strings::{StringId, StringInterner};
use pmclog::{Allocate, CounterId, Entry, ExecAddress, Record};

/// `P_KPROC`, the flag of a kernel process.
const KERNEL_PROCESS: u32 = 0x4;

#[derive(Clone, Copy)]
pub(super) struct KeptRecord {
    pub time: RawTime,
    /// Generation A needs these for the exact time.
    pub stored_nanoseconds: Option<u32>,
    pub body: RecordBody,
}

// A log can hold ten million of them.
const _: () = assert!(size_of::<KeptRecord>() <= 48);

/// The fields of a [`Record`] that a profile needs.
#[derive(Clone, Copy, Debug)]
pub(super) enum RecordBody {
    Allocate { counter: CounterId, event: u32, flags: u32, rate: u64, name: Option<StringId> },
    Attach { pid: i32, path: StringId },
    ExecAtEntry { exec: Exec, entry: u64 },
    ExecWithBases { exec: Exec, interpreter: u64, program: u64 },
    Fork { parent: i32, child: i32 },
    Exit { pid: i32 },
    MapIn(MapIn),
    MapOut { pid: i32, start: u64, end: u64 },
    ProcessCreate { pid: i32, is_kernel: bool, name: StringId },
    ThreadCreate { pid: i32, tid: u32, name: StringId },
    UserData(u32),
    ContextSwitches(EventCount),
    ProcessTotal(EventCount),
}

/// What both forms of an exec have. An [`ExecAddress`] beside these would make every record larger.
#[derive(Clone, Copy, Debug)]
pub(super) struct Exec {
    pub pid: i32,
    pub counter: CounterId,
    pub path: StringId,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct MapIn {
    pub pid: i32,
    pub start: u64,
    pub page_shift: u8,
    pub path: StringId,
}

/// The events that a counter in counting mode saw in one process.
#[derive(Clone, Copy, Debug)]
pub(super) struct EventCount {
    pub counter: CounterId,
    pub pid: i32,
    pub value: u64,
}

impl KeptRecord {
    pub fn new(entry: &Entry<'_>, body: RecordBody) -> Self {
        Self { time: clock::raw_time(entry), stored_nanoseconds: clock::stored_nanoseconds(entry), body }
    }
}

impl RecordBody {
    /// Returns `None` for a record of a type that is not kept.
    pub fn new(record: &Record<'_>, strings: &mut StringInterner) -> Option<Self> {
        Some(match *record {
            Record::Allocate(Allocate { counter, event, flags, rate, name }) => {
                Self::Allocate { counter, event, flags, rate, name: name.map(|name| strings.add(name)) }
            }
            Record::Attach { pid, path, .. } => Self::Attach { pid, path: strings.add(path) },
            Record::Exec { counter, pid, address, path } => {
                let exec = Exec { pid, counter, path: strings.add(path) };
                match address {
                    ExecAddress::Entry(entry) => Self::ExecAtEntry { exec, entry },
                    ExecAddress::Bases { interpreter, program } => {
                        Self::ExecWithBases { exec, interpreter, program }
                    }
                }
            }
            Record::Fork { parent, child } => Self::Fork { parent, child },
            Record::Exit { pid } => Self::Exit { pid },
            Record::MapIn { pid, start, page_shift, path } => {
                let page_shift = page_shift.try_into().unwrap_or(0);
                Self::MapIn(MapIn { pid, start, page_shift, path: strings.add(path) })
            }
            Record::MapOut { pid, start, end } => Self::MapOut { pid, start, end },
            Record::ProcessCreate { pid, flags, name } => {
                Self::ProcessCreate { pid, is_kernel: flags & KERNEL_PROCESS != 0, name: strings.add(name) }
            }
            Record::ThreadCreate { tid, pid, name, .. } => {
                Self::ThreadCreate { pid, tid, name: strings.add(name) }
            }
            Record::UserData(value) => Self::UserData(value),
            Record::ContextSwitch { counter, pid, value, .. } => {
                Self::ContextSwitches(EventCount { counter, pid, value })
            }
            Record::ProcessTotal { counter, pid, value } => {
                Self::ProcessTotal(EventCount { counter, pid, value })
            }
            _ => return None,
        })
    }

    /// Returns its path or name, if it has one.
    pub fn string_mut(&mut self) -> Option<&mut StringId> {
        match self {
            Self::Allocate { name, .. } => name.as_mut(),
            Self::Attach { path, .. } | Self::MapIn(MapIn { path, .. }) => Some(path),
            Self::ExecAtEntry { exec, .. } | Self::ExecWithBases { exec, .. } => Some(&mut exec.path),
            Self::ProcessCreate { name, .. } | Self::ThreadCreate { name, .. } => Some(name),
            Self::Fork { .. }
            | Self::Exit { .. }
            | Self::MapOut { .. }
            | Self::UserData(_)
            | Self::ContextSwitches(_)
            | Self::ProcessTotal(_) => None,
        }
    }
}
