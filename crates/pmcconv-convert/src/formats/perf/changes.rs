//! The records that report on processes, threads and mappings.

use super::attribute::{Attribute, Attributes};
use super::features::LONGEST_BUILD_ID;
use super::record::PerfRecord;
use crate::history::linux::{Mmap, ProcessChange, TimedChange};
use crate::history::{KERNEL_PID, RawTime};
use crate::input::strings::StringInterner;
use linux_perf_event_reader::constants::{
    PERF_RECORD_MISC_FORK_EXEC, PERF_RECORD_MISC_MMAP_BUILD_ID, PERF_RECORD_MISC_MMAP_DATA, PERF_RECORD_MMAP2,
};
use linux_perf_event_reader::{
    CommOrExecRecord, CpuMode, EventRecord, ForkOrExitRecord, Mmap2FileId, Mmap2Record, MmapRecord, RawData,
    RawEventRecord, RecordType,
};

/// Where the length of the build id lies in the body of an `MMAP2` record.
const BUILD_ID_LEN_OFFSET: usize = 32;
/// The records that perf makes up itself have this time.
pub(super) const NO_TIME: RawTime = 0;

/// Appends the change that a record reports, if it reports one. Returns `None` if it is malformed.
pub(super) fn add_change(
    record: PerfRecord<'_>,
    attributes: &Attributes,
    strings: &mut StringInterner,
    changes: &mut Vec<TimedChange>,
) -> Option<()> {
    let raw = to_raw_record(record, attributes)?;
    let time = raw.timestamp().map_or(NO_TIME, |time| time as RawTime);
    let is_data = record.misc & PERF_RECORD_MISC_MMAP_DATA != 0;
    // perf makes up forks for what was already running, and names and maps those processes itself.
    let is_made_up_fork = record.misc & PERF_RECORD_MISC_FORK_EXEC != 0 || time == NO_TIME;
    let change = match raw.parse().ok()? {
        EventRecord::Mmap(mmap) => from_mmap(&mmap, is_data, strings),
        EventRecord::Mmap2(mmap) => from_mmap2(&mmap, is_data, strings),
        EventRecord::Comm(comm) => from_comm(&comm, strings),
        EventRecord::Fork(fork) if !is_made_up_fork => from_fork(&fork),
        EventRecord::Exit(exit) if exit.pid == exit.tid && time != NO_TIME => {
            ProcessChange::Exit { pid: exit.pid }
        }
        _ => return Some(()),
    };
    changes.push(TimedChange { time, change });
    Some(())
}

/// Hands a record to `linux-perf-event-reader`, with the layout of the event that it belongs to.
fn to_raw_record<'a>(record: PerfRecord<'a>, attributes: &Attributes) -> Option<RawEventRecord<'a>> {
    // That crate panics on a build id that claims to be longer than its field.
    let has_build_id =
        record.record_type == PERF_RECORD_MMAP2 && record.misc & PERF_RECORD_MISC_MMAP_BUILD_ID != 0;
    if has_build_id && *record.body.rest.get(BUILD_ID_LEN_OFFSET)? > LONGEST_BUILD_ID {
        return None;
    }
    let with_layout_of = |attribute: &Attribute| {
        let body = RawData::Single(record.body.rest);
        RawEventRecord::new(RecordType(record.record_type), record.misc, body, attribute.parse_info)
    };
    // The id is at the same place for all events, so the first event's layout can find it.
    let provisional = with_layout_of(attributes.list.first()?);
    match attributes.event(provisional.id()) {
        Some(event) => Some(with_layout_of(&attributes.list[event.index()])),
        None => Some(provisional),
    }
}

fn from_mmap(record: &MmapRecord<'_>, is_data: bool, strings: &mut StringInterner) -> ProcessChange {
    ProcessChange::Mmap(Mmap {
        pid: if record.cpu_mode == CpuMode::Kernel { KERNEL_PID } else { record.pid },
        start: record.address,
        end: record.address.saturating_add(record.length),
        file_offset: record.page_offset,
        inode: 0,
        path: strings.add(&record.path.as_slice()),
        build_id: None,
        is_data,
    })
}

fn from_mmap2(record: &Mmap2Record<'_>, is_data: bool, strings: &mut StringInterner) -> ProcessChange {
    let mut mmap = Mmap {
        pid: if record.cpu_mode == CpuMode::Kernel { KERNEL_PID } else { record.pid },
        start: record.address,
        end: record.address.saturating_add(record.length),
        file_offset: record.page_offset,
        inode: 0,
        path: strings.add(&record.path.as_slice()),
        build_id: None,
        is_data,
    };
    match &record.file_id {
        Mmap2FileId::InodeAndVersion(file) => mmap.inode = file.inode,
        Mmap2FileId::BuildId(id) => mmap.build_id = Some(strings.add(id)),
    }
    ProcessChange::Mmap(mmap)
}

/// A process goes by the name of its first thread, whose tid is the pid.
fn from_comm(record: &CommOrExecRecord<'_>, strings: &mut StringInterner) -> ProcessChange {
    let pid = record.pid;
    let name = strings.add(&record.name.as_slice());
    if record.is_execve {
        ProcessChange::Exec { pid, name }
    } else if record.tid == pid {
        ProcessChange::Rename { pid, name }
    } else {
        ProcessChange::NameThread { pid, tid: record.tid as u32, name }
    }
}

fn from_fork(record: &ForkOrExitRecord) -> ProcessChange {
    if record.tid == record.pid {
        ProcessChange::Fork { parent: record.ppid, child: record.pid }
    } else {
        ProcessChange::NewThread { pid: record.pid, creator: record.ptid as u32, tid: record.tid as u32 }
    }
}
