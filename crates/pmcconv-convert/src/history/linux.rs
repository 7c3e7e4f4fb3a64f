//! Processes and mappings as Linux reports them, to perf and to Sysprof alike.

use crate::binaries::images::{FileKey, Images};
use crate::history::{History, KERNEL_PID, RawTime, Tolerance};
use crate::input::strings::{StringId, StringInterner};
use foldhash::HashMap;
use pmcconv_model::{Error, Image, ImageId, Location, Presence};

#[derive(Clone, Copy)]
pub(crate) struct Map {
    pub pid: i32,
    pub start: u64,
    pub end: u64,
    pub file_offset: u64,
    pub inode: u64,
    pub path: StringId,
    pub build_id: Option<StringId>,
    pub is_data: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Change {
    Exec { pid: i32, name: StringId },
    Rename { pid: i32, name: StringId },
    NameThread { pid: i32, tid: u32, name: StringId },
    Fork { parent: i32, child: i32 },
    NewThread { pid: i32, creator: u32, tid: u32 },
    Exit { pid: i32 },
    Map(Map),
}

/// `changes` are in time order. The kernel's mappings are left to the caller.
pub(crate) fn replay(
    changes: &[(RawTime, Change)],
    texts: &StringInterner,
    images: &mut Images<'_>,
) -> Result<History, Error> {
    let (mut history, mut areas) = (History::new(Tolerance::NANOSECONDS), HashMap::default());
    for &(moment, change) in changes {
        match change {
            Change::Exec { pid, name } => drop(history.exec(moment, pid, Some(texts.text(name)))),
            Change::Rename { pid, name } => history.rename(moment, pid, texts.text(name)),
            Change::NameThread { pid, tid, name } => history.name_thread(moment, pid, tid, texts.text(name)),
            Change::Fork { parent, child } => history.fork(moment, parent, child),
            Change::NewThread { pid, creator, tid } => {
                if let Some(name) = history.thread_name(pid, creator) {
                    history.name_thread(moment, pid, tid, name);
                }
            }
            Change::Exit { pid } => history.exit(moment, pid),
            Change::Map(Map { pid: KERNEL_PID, .. }) => {}
            Change::Map(map) if map.is_data => {
                let area = data_area(&map, texts, images, &mut areas)?;
                history.map(
                    moment,
                    map.pid,
                    crate::history::Mapping::new(map.start..map.end, Location::new(area, 0)),
                );
            }
            Change::Map(map) => {
                let build_id = map.build_id.map_or(&[][..], |id| texts.bytes(id));
                let file = images.get(FileKey {
                    path: texts.bytes(map.path),
                    build_id,
                    inode: map.inode,
                    is_kernel: false,
                })?;
                history.map(moment, map.pid, file.mapping_of_bytes(map.start..map.end, map.file_offset));
            }
        }
        history.make_room(Default::default())?;
    }
    Ok(history)
}

/// Anonymous areas are told apart by their addresses, until there are too many.
fn data_area(
    map: &Map,
    texts: &StringInterner,
    images: &mut Images<'_>,
    areas: &mut HashMap<(StringId, Option<u64>), ImageId>,
) -> Result<ImageId, Error> {
    let path = texts.bytes(map.path);
    let start = Some(map.start).filter(|_| path.starts_with(b"//anon") && areas.len() < 50_000);
    if let Some(&area) = areas.get(&(map.path, start)) {
        return Ok(area);
    }
    let name = start.map_or(path.into(), |start| format!("[anon {start:#x}]").into_bytes());
    let area = images.add(Image::new(&name, Presence::NotNeeded))?;
    areas.insert((map.path, start), area);
    Ok(area)
}
