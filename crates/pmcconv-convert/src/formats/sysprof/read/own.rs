//! Reading back a capture that pmcconv wrote, without its invented pids and frames.

use super::Resolve;
use super::scan::{Scan, Stack};
use crate::builder::name_table::{NameKind, NameTable};
use crate::formats::sysprof::side_file::{self, SideFile, frame_number};
use crate::history::RawTime;
use crate::input::store::Store;
use crate::limits;
use foldhash::{HashMap, HashSet};
use pmcconv_model::{
    Counter, Cpu, Diagnostic, Error, Event, Location, Process, ProcessId, Profile, Thread, ThreadId,
};
use sysprof_capture::context;
use sysprof_capture::symbols::{self, Bundle};

pub(super) struct Own {
    /// By the capture's pid and tid, and the address that shows the thread's name.
    threads: HashMap<(i32, u32, Option<u64>), ThreadId>,
    frames: Vec<Location>,
}

/// The side file, if there is one and it describes every sample.
pub(super) fn side_file(
    store: &Store,
    scan: &Scan,
    profile: &mut Profile,
) -> Result<Option<SideFile>, Error> {
    let Some(bytes) = scan.extract(store, side_file::PATH)? else {
        return Ok(None);
    };
    let covers = |side: &SideFile| {
        let pids: HashSet<_> = side.processes.iter().map(|process| process.capture_pid).collect();
        let described = side.threads.iter().filter(|thread| pids.contains(&thread.capture_pid));
        let threads: HashSet<_> =
            described.map(|thread| (thread.capture_pid, Some(thread.capture_tid()))).collect();
        scan.thread_spans.threads().all(|thread| threads.contains(&thread)) && scan.allocations.0 == 0
    };
    let why = match serde_json::from_slice::<SideFile>(&bytes) {
        Ok(side) if side.version > side_file::VERSION => "is from a later version of pmcconv".into(),
        Ok(side) if covers(&side) => return Ok(Some(side)),
        Ok(_) => "does not describe all of the samples".into(),
        Err(error) => format!("cannot be read ({error})"),
    };
    let message = format!(
        "pmcconv's own notes in this capture are not used, since that file {why}; invented pids and frames may show"
    );
    profile.diagnostics.push(Diagnostic::warning(message));
    Ok(None)
}

impl Own {
    pub fn new(store: &Store, scan: &mut Scan, side: SideFile, profile: &mut Profile) -> Result<Self, Error> {
        limits::PROCESSES.check(side.processes.len())?;
        limits::THREADS.check(side.threads.len())?;
        let frames = name_frames(store, scan, &side, profile)?;
        let mut processes = HashMap::default();
        for own in side.processes {
            processes.insert(own.capture_pid, ProcessId::at(profile.processes.len()));
            let mut process = Process::new(own.pid, own.name.map(Into::into));
            (process.start, process.end) = (own.start, own.end);
            profile.processes.push(process);
        }
        let mut threads = HashMap::default();
        for own in side.threads {
            let Some(&process) = processes.get(&own.capture_pid) else {
                continue;
            };
            let (pid, tid, id) = (own.capture_pid, own.capture_tid(), ThreadId::at(profile.threads.len()));
            threads.insert((pid, tid, own.address), id);
            threads.entry((pid, tid, None)).or_insert(id);
            let mut thread = Thread::new(process, own.tid, own.name.map(Into::into));
            thread.is_idle = own.is_idle;
            profile.threads.push(thread);
        }
        profile.marks.extend(scan.marks.drain(..).map(|(pid, mut mark)| {
            mark.process = processes.get(&pid).copied();
            mark
        }));
        scan.counters.retain(|id, counter| {
            let Some([category, name, description]) = side.counters.get(id) else {
                return false;
            };
            let points = std::mem::replace(counter, Counter::new(category, name, description)).points;
            counter.points = points;
            true
        });
        if let Some(own) = side.event {
            let mut event = Event::new(own.name);
            (event.id, event.period, event.samples) = (own.id, own.period, scan.samples);
            profile.events = vec![event];
        }
        profile.nodes = side.nodes.into_iter().map(|(cpu, node)| (Cpu(cpu), node)).collect();
        (profile.facts, profile.started) = (side.facts, side.started);
        Ok(Self { threads, frames })
    }
}

fn name_frames(
    store: &Store,
    scan: &Scan,
    side: &SideFile,
    profile: &mut Profile,
) -> Result<Vec<Location>, Error> {
    let bundle =
        Bundle::parse(scan.extract(store, symbols::PATH)?.unwrap_or_default(), scan.header.byte_order);
    let bundled =
        (0..bundle.len()).map(|index| bundle.symbol(index)).map(|symbol| (symbol.range.start, symbol.name));
    let listed = scan.jitmap.iter().map(|(&address, &name)| (address, scan.texts.bytes(name)));
    let (mut names, mut frames) = (NameTable::default(), vec![Location::UNKNOWN; side.frames.len()]);
    for (address, name) in bundled.chain(listed).filter(|&(address, _)| address >= side_file::USER_BASE) {
        let number = frame_number(address);
        let (Some(&(image, flags)), Some(&Location::UNKNOWN)) = (side.frames.get(number), frames.get(number))
        else {
            continue;
        };
        let path = image.and_then(|image| side.images.get(image as usize)).map_or("", String::as_str);
        let file = names.file(path.as_bytes(), flags & side_file::KERNEL != 0)?;
        let kind = match (flags & side_file::INLINED, flags & side_file::PLACEHOLDER) {
            (0, 0) => NameKind::Function,
            (0, _) => NameKind::Placeholder,
            _ => NameKind::Inlined,
        };
        frames[number] =
            names.named(file, side.names.get(&(number as u32)).map_or(name, |name| name.as_bytes()), kind)?;
    }
    profile.images.extend(names.into_images(false));
    Ok(frames)
}

impl Resolve for Own {
    #[inline]
    fn resolve(&self, pid: i32, _: RawTime, stack: &Stack<'_>, out: &mut Vec<Location>) -> Option<ThreadId> {
        let frames = stack
            .addresses
            .iter()
            .filter(|&address| address >= side_file::USER_BASE && !context::is_marker(address));
        out.extend(
            frames
                .map(|address| self.frames.get(frame_number(address)).copied().unwrap_or(Location::UNKNOWN)),
        );
        let name = stack.addresses.iter().next_back().filter(|&address| address < side_file::USER_BASE);
        self.threads
            .get(&(pid, stack.tid, name))
            .or_else(|| self.threads.get(&(pid, stack.tid, None)))
            .copied()
    }
}
