//! Processes and mappings as Linux reports them, to perf and to Sysprof alike.

use super::address_spaces::Mapping;
use super::replay::{History, KERNEL_PID};
use super::time::{RawTime, Tolerance};
use crate::binaries::images::{FileKey, Images};
use crate::input::strings::{StringId, StringInterner};
use crate::limits::Usage;
use foldhash::HashMap;
use pmcconv_model::{Error, Image, ImageId, Location, Presence};

/// Linux gives the idle threads of all CPUs this pid, and names that begin like this.
pub(crate) const IDLE_PID: i32 = 0;
pub(crate) const IDLE_NAME: &str = "swapper";

/// Anonymous memory is told apart by its address until there are this many data areas.
const MOST_DATA_AREAS: usize = 50_000;

/// A report that a process has mapped a file or anonymous memory.
#[derive(Clone, Copy)]
pub(crate) struct Mmap {
    pub pid: i32,
    pub start: u64,
    pub end: u64,
    pub file_offset: u64,
    pub inode: u64,
    pub path: StringId,
    pub build_id: Option<StringId>,
    /// Whether the memory is not executable.
    pub is_data: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum ProcessChange {
    Exec { pid: i32, name: StringId },
    Rename { pid: i32, name: StringId },
    NameThread { pid: i32, tid: u32, name: StringId },
    Fork { parent: i32, child: i32 },
    NewThread { pid: i32, creator: u32, tid: u32 },
    Exit { pid: i32 },
    Mmap(Mmap),
}

#[derive(Clone, Copy)]
pub(crate) struct TimedChange {
    pub time: RawTime,
    pub change: ProcessChange,
}

/// Builds the history of changes that are in time order. The kernel's mappings are left to the caller.
pub(crate) fn replay(
    changes: &[TimedChange],
    strings: &StringInterner,
    images: &mut Images<'_>,
) -> Result<History, Error> {
    let mut history = History::new(Tolerance::NANOSECONDS);
    let mut data_areas = DataAreas::default();
    for &TimedChange { time, change } in changes {
        match change {
            ProcessChange::Exec { pid, name } => {
                history.exec(time, pid, Some(strings.text(name)));
            }
            ProcessChange::Rename { pid, name } => history.rename(time, pid, strings.text(name)),
            ProcessChange::NameThread { pid, tid, name } => {
                history.name_thread(time, pid, tid, strings.text(name));
            }
            ProcessChange::Fork { parent, child } => history.fork(time, parent, child),
            ProcessChange::NewThread { pid, creator, tid } => {
                if let Some(inherited_name) = history.thread_name(pid, creator) {
                    history.name_thread(time, pid, tid, inherited_name);
                }
            }
            ProcessChange::Exit { pid } => history.exit(time, pid),
            ProcessChange::Mmap(Mmap { pid: KERNEL_PID, .. }) => {}
            ProcessChange::Mmap(mmap) if mmap.is_data => {
                let area = data_areas.image_of(&mmap, strings, images)?;
                history.map(time, mmap.pid, Mapping::new(mmap.start..mmap.end, Location::new(area, 0)));
            }
            ProcessChange::Mmap(mmap) => history.map(time, mmap.pid, code_mapping(&mmap, strings, images)?),
        }
        history.make_room(Usage::default())?;
    }
    Ok(history)
}

fn code_mapping(mmap: &Mmap, strings: &StringInterner, images: &mut Images<'_>) -> Result<Mapping, Error> {
    let file = images.get(FileKey {
        path: strings.bytes(mmap.path),
        build_id: mmap.build_id.map(|id| strings.bytes(id)).unwrap_or_default(),
        inode: mmap.inode,
        is_kernel: false,
    })?;
    Ok(file.mapping_of_bytes(mmap.start..mmap.end, mmap.file_offset))
}

/// The images that stand for mapped data, so that a memory report can say where an access went.
#[derive(Default)]
struct DataAreas(HashMap<DataAreaKey, ImageId>);

#[derive(PartialEq, Eq, Hash)]
struct DataAreaKey {
    path: StringId,
    anonymous_start: Option<u64>,
}

impl DataAreas {
    fn image_of(
        &mut self,
        mmap: &Mmap,
        strings: &StringInterner,
        images: &mut Images<'_>,
    ) -> Result<ImageId, Error> {
        let path = strings.bytes(mmap.path);
        let goes_by_address = path.starts_with(b"//anon") && self.0.len() < MOST_DATA_AREAS;
        let key = DataAreaKey { path: mmap.path, anonymous_start: goes_by_address.then_some(mmap.start) };
        if let Some(&image) = self.0.get(&key) {
            return Ok(image);
        }
        let name = match key.anonymous_start {
            Some(start) => format!("[anon {start:#x}]").into_bytes(),
            None => path.to_vec(),
        };
        let image = images.add(Image::new(&name, Presence::NotNeeded))?;
        self.0.insert(key, image);
        Ok(image)
    }
}
