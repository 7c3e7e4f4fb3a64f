//! Reading back a capture that pmcconv wrote. The side file undoes its invented pids and frames.

use super::source::Resolver;
use crate::builder::name_table::{NameKind, NameTable};
use crate::formats::sysprof::addresses::{USER_BASE, frame_number};
use crate::formats::sysprof::scan::{CaptureScan, CapturedMark};
use crate::formats::sysprof::side_file::{self, CounterLabels, SideFile};
use crate::formats::sysprof::stack::CapturedStack;
use crate::formats::sysprof::stored_warning::StoredWarning;
use crate::history::ThreadKey;
use crate::input::store::Store;
use crate::limits;
use foldhash::{HashMap, HashSet};
use pmcconv_model::{
    Counter, Cpu, Diagnostic, Error, Event, Location, Process, ProcessId, Profile, Thread, ThreadId,
};
use std::collections::BTreeMap;
use sysprof_capture::context;
use sysprof_capture::symbols::{self, Bundle};

/// Returns the side file if there is one that describes every sample. If there is one that cannot be
/// used, the profile gets a warning.
pub(super) fn usable_side_file(
    store: &Store,
    scan: &CaptureScan,
    profile: &mut Profile,
) -> Result<Option<SideFile>, Error> {
    let Some(json) = scan.extract(store, side_file::PATH)? else {
        return Ok(None);
    };
    let fault = match serde_json::from_slice::<SideFile>(&json) {
        Ok(file) if file.version > side_file::VERSION => "is from a later version of pmcconv".into(),
        Ok(file) if describes_every_sample(&file, scan) => return Ok(Some(file)),
        Ok(_) => "does not describe all of the samples".into(),
        Err(error) => format!("cannot be read ({error})"),
    };
    profile.diagnostics.push(Diagnostic::warning(format!(
        "pmcconv's own notes in this capture are not used, since that file {fault}; invented pids and \
         frames may show"
    )));
    Ok(None)
}

/// Another program may have joined the capture with others, and kept the side file.
fn describes_every_sample(side_file: &SideFile, scan: &CaptureScan) -> bool {
    let pids: HashSet<_> = side_file.processes.iter().map(|process| process.capture_pid).collect();
    let threads: HashSet<_> = side_file
        .threads
        .iter()
        .filter(|thread| pids.contains(&thread.capture_pid))
        .map(|thread| ThreadKey::new(thread.capture_pid, Some(thread.capture_tid())))
        .collect();
    let is_described = |key: ThreadKey| key.tid().is_some() && threads.contains(&key);
    scan.allocations == 0 && scan.thread_spans.keys().all(is_described)
}

/// What a sample in the capture shows of its thread.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct CapturedThread {
    pid: i32,
    tid: u32,
    /// The outermost address, if it stands for the thread's name.
    name_address: Option<u64>,
}

pub(super) struct OwnResolver {
    threads: HashMap<CapturedThread, ThreadId>,
    /// The location of each frame, by frame number.
    locations: Vec<Location>,
}

impl OwnResolver {
    /// Also restores the profile's tables from the side file.
    pub fn new(
        store: &Store,
        scan: &mut CaptureScan,
        side_file: SideFile,
        profile: &mut Profile,
    ) -> Result<Self, Error> {
        limits::PROCESSES.check(side_file.processes.len())?;
        limits::THREADS.check(side_file.threads.len())?;
        let locations = restore_frames(store, scan, &side_file, profile)?;
        let processes = restore_processes(side_file.processes, profile);
        let threads = restore_threads(side_file.threads, &processes, profile);
        for CapturedMark { pid, mut mark } in scan.marks.drain(..) {
            mark.process = processes.get(&pid).copied();
            profile.marks.push(mark);
        }
        restore_counters(side_file.counters, &mut scan.counters);
        if let Some(stored) = side_file.event {
            let mut event = Event::new(stored.name);
            event.id = stored.id;
            event.period = stored.period;
            event.samples = scan.samples;
            profile.events = vec![event];
        }
        profile.nodes = side_file.nodes.into_iter().map(|(cpu, node)| (Cpu(cpu), node)).collect();
        profile.facts = side_file.facts;
        profile.cpu_hz = side_file.cpu_hz;
        profile.started = side_file.started;
        profile.diagnostics.extend(side_file.warnings.into_iter().map(StoredWarning::into_diagnostic));
        Ok(Self { threads, locations })
    }
}

impl Resolver for OwnResolver {
    #[inline]
    fn resolve(&self, stack: &CapturedStack<'_>, locations: &mut Vec<Location>) -> Option<ThreadId> {
        let is_frame = |&address: &u64| address >= USER_BASE && !context::is_marker(address);
        let locate =
            |address| self.locations.get(frame_number(address)).copied().unwrap_or(Location::UNKNOWN);
        locations.extend(stack.addresses.iter().filter(is_frame).map(locate));

        let name_address = stack.addresses.iter().next_back().filter(|&outermost| outermost < USER_BASE);
        let named = CapturedThread { pid: stack.pid, tid: stack.tid, name_address };
        let unnamed = CapturedThread { name_address: None, ..named };
        self.threads.get(&named).or_else(|| self.threads.get(&unnamed)).copied()
    }
}

/// Returns the processes by their pids in the capture.
fn restore_processes(processes: Vec<side_file::Process>, profile: &mut Profile) -> HashMap<i32, ProcessId> {
    let mut ids = HashMap::default();
    for stored in processes {
        ids.insert(stored.capture_pid, ProcessId::at(profile.processes.len()));
        let mut process = Process::new(stored.pid, stored.name.map(Into::into));
        process.start = stored.start;
        process.end = stored.end;
        profile.processes.push(process);
    }
    ids
}

fn restore_threads(
    threads: Vec<side_file::Thread>,
    processes: &HashMap<i32, ProcessId>,
    profile: &mut Profile,
) -> HashMap<CapturedThread, ThreadId> {
    let mut ids = HashMap::default();
    for stored in threads {
        let Some(&process) = processes.get(&stored.capture_pid) else {
            continue;
        };
        let id = ThreadId::at(profile.threads.len());
        let captured = CapturedThread {
            pid: stored.capture_pid,
            tid: stored.capture_tid(),
            name_address: stored.address,
        };
        ids.insert(captured, id);
        // A sample that shows no known name still belongs to a thread with its tid.
        ids.entry(CapturedThread { name_address: None, ..captured }).or_insert(id);

        let mut thread = Thread::new(process, stored.tid, stored.name.map(Into::into));
        thread.is_idle = stored.is_idle;
        profile.threads.push(thread);
    }
    ids
}

/// Drops the counters that were made for the viewers, and gives the rest their own labels back.
fn restore_counters(mut labels: BTreeMap<u32, CounterLabels>, counters: &mut BTreeMap<u32, Counter>) {
    counters.retain(|id, counter| {
        let Some(labels) = labels.remove(id) else {
            return false;
        };
        counter.category = labels.category;
        counter.name = labels.name;
        counter.description = labels.description;
        true
    });
}

/// Gives the profile its images, and returns the location of each frame. The names come from the
/// symbol bundle and the jitmap, and all else from the side file.
fn restore_frames(
    store: &Store,
    scan: &CaptureScan,
    side_file: &SideFile,
    profile: &mut Profile,
) -> Result<Vec<Location>, Error> {
    let mut names = NameTable::default();
    let mut locations = vec![Location::UNKNOWN; side_file.frames.len()];
    let mut add_symbol = |address: u64, shown_name: &[u8]| -> Result<(), Error> {
        let number = frame_number(address);
        // The bundle repeats a frame for each process that uses it.
        if address >= USER_BASE && locations.get(number) == Some(&Location::UNKNOWN) {
            locations[number] = restore_frame(side_file, number, shown_name, &mut names)?;
        }
        Ok(())
    };

    let bundle_bytes = scan.extract(store, symbols::PATH)?.unwrap_or_default();
    let bundle = Bundle::parse(bundle_bytes, scan.header.byte_order);
    for index in 0..bundle.len() {
        let symbol = bundle.symbol(index);
        add_symbol(symbol.range.start, symbol.name)?;
    }
    for (&address, &name) in &scan.jitmap {
        add_symbol(address, scan.strings.bytes(name))?;
    }
    profile.images.extend(names.into_images(false));
    Ok(locations)
}

fn restore_frame(
    side_file: &SideFile,
    number: usize,
    shown_name: &[u8],
    names: &mut NameTable,
) -> Result<Location, Error> {
    let frame = side_file.frames[number];
    let path = frame.image.and_then(|image| side_file.images.get(image as usize)).map_or("", String::as_str);
    let file = names.file(path.as_bytes(), frame.is_kernel)?;
    let name = side_file.names.get(&(number as u32)).map_or(shown_name, String::as_bytes);
    let kind = if frame.is_inlined {
        NameKind::Inlined
    } else if frame.is_placeholder {
        NameKind::Placeholder
    } else {
        NameKind::Function
    };
    names.named(file, name, kind)
}
