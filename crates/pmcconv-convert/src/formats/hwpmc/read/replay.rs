//! Replays a recording's kept records, in time order, to build its history.

use super::counting::{CATEGORY, ProcessCount};
use super::files::{LinkerKey, MappedFiles};
use super::linker::{AbiClues, ExecId};
use super::loading::{ExecFiles, Loader};
use super::recording::Recording;
use super::runs::{ProgramRun, ProgramRuns, RootChoice};
use crate::binaries::images::{ImageFile, Images};
use crate::formats::hwpmc::kept_record::{Exec, KeptRecord, MapIn, RecordBody};
use crate::history::{History, KERNEL_PID, RawTime};
use crate::input::strings::{StringId, StringInterner};
use crate::limits::{self, Usage};
use foldhash::HashMap;
use pmcconv_model::{Error, Mark, ProcessId, base_name};
use pmcconv_symbols::Linking;
use pmclog::{CounterId, ExecAddress, Generation};
use prefetch_index::prefetch_index;
use std::ops::{Range, RangeInclusive};
use std::rc::Rc;
use std::sync::Arc;

/// The kernel cuts a process's name to this length.
const PROCESS_NAME_LEN: usize = 19;
/// Pages are from 4 to 64 KiB. Any other value in a MAP_IN record is not a page size.
const PAGE_SHIFTS: RangeInclusive<u8> = 12..=16;
/// With this many records, a replay takes as long as reading a large file's symbols.
const RECORDS_WORTH_READING_AHEAD: usize = 50_000;
/// A record is fetched from memory this many records before it is applied.
const PREFETCH_DISTANCE: usize = 16;

pub(super) struct Replayed {
    pub history: History,
    pub findings: Findings,
}

/// What a replay gives besides the history.
pub(super) struct Findings {
    pub marks: Vec<Mark>,
    pub counts: Vec<ProcessCount>,
    /// This has the program of each exec whose bias the log does not give. A lifetime's `exec_index` is an
    /// index into it.
    pub unknown_biases: Vec<ImageFile>,
    /// This is empty unless there are several roots. A lifetime's `run` is an index into it.
    pub runs: Vec<ProgramRun>,
}

/// Replays a recording. `biases` has what was inferred for the [`Findings::unknown_biases`] of an earlier
/// replay, and is empty the first time.
pub(super) fn replay(
    recording: &Recording<'_>,
    images: &mut Images<'_>,
    roots: &RootChoice,
    biases: &[Option<u64>],
) -> Result<Replayed, Error> {
    let strings = &recording.scanned.strings;
    let reads_ahead = recording.records.len() >= RECORDS_WORTH_READING_AHEAD;
    let mut replayer = Replayer {
        recording,
        strings,
        roots,
        biases,
        runs: ProgramRuns::default(),
        abi_clues: None,
        files: MappedFiles::new(images, recording, reads_ahead),
        history: History::new(recording.clock.tolerance()),
        marks: Vec::new(),
        counts: Vec::new(),
        unknown_biases: Vec::new(),
        program_names: HashMap::default(),
        mark_words: HashMap::default(),
        last_execs: HashMap::default(),
        first_module_time: None,
    };
    for (index, record) in recording.records.iter().enumerate() {
        // The records lie in file order, so time order jumps about in memory.
        if let Some(&later) = recording.records.get(index + PREFETCH_DISTANCE) {
            prefetch_index(std::slice::from_ref(later), 0);
        }
        replayer.apply(record)?;
        replayer.make_room()?;
    }
    let Replayer { mut history, marks, counts, unknown_biases, runs, .. } = replayer;
    history.shrink_to_fit();
    Ok(Replayed { history, findings: Findings { marks, counts, unknown_biases, runs: runs.0 } })
}

/// What the reports of one exec by several counters have in common.
#[derive(Clone, Copy, PartialEq, Eq)]
struct ExecKey {
    path: StringId,
    address: ExecAddress,
}

struct Replayer<'a, 'i> {
    recording: &'a Recording<'a>,
    strings: &'a StringInterner,
    roots: &'a RootChoice,
    biases: &'a [Option<u64>],
    runs: ProgramRuns,
    /// These are gathered when a program is first found to be missing.
    abi_clues: Option<AbiClues>,
    files: MappedFiles<'a, 'i>,
    history: History,
    marks: Vec<Mark>,
    counts: Vec<ProcessCount>,
    unknown_biases: Vec<ImageFile>,
    /// Processes share one copy of each name, and marks one copy of each word.
    program_names: HashMap<StringId, Arc<str>>,
    mark_words: HashMap<&'static str, Arc<str>>,
    /// This has each pid's last exec, until the pid maps a file or is reused.
    last_execs: HashMap<i32, ExecKey>,
    first_module_time: Option<RawTime>,
}

impl Replayer<'_, '_> {
    fn apply(&mut self, record: &KeptRecord) -> Result<(), Error> {
        let time = record.time;
        match record.body {
            RecordBody::Allocate { .. } => {}
            RecordBody::Attach { pid, path } => self.name_if_unnamed(time, pid, path),
            RecordBody::ExecAtEntry { exec, entry } => self.exec(record, exec, ExecAddress::Entry(entry))?,
            RecordBody::ExecWithBases { exec, interpreter, program } => {
                self.exec(record, exec, ExecAddress::Bases { interpreter, program })?;
            }
            RecordBody::Fork { parent, child } => {
                self.last_execs.remove(&child);
                self.history.fork(time, parent, child);
            }
            RecordBody::Exit { pid } => self.history.exit(time, pid),
            RecordBody::MapIn(map_in) => self.map_in(record, map_in)?,
            RecordBody::MapOut { pid: KERNEL_PID, start, end } => self.unload_module(record, start..end),
            RecordBody::MapOut { pid, start, end } => self.history.unmap(time, pid, start..end),
            RecordBody::ProcessCreate { pid, is_kernel, name } => {
                self.name_process(time, pid, is_kernel, self.strings.text(name));
            }
            RecordBody::ThreadCreate { pid, tid, name } => {
                self.history.name_thread(time, pid, tid, self.strings.text(name));
            }
            RecordBody::UserData(value) => {
                self.add_mark(record, None, "userdata", format!("{value:#x}").into())
            }
            RecordBody::ContextSwitches(count) | RecordBody::ProcessTotal(count) => {
                let process = self.history.latest_or_new(count.pid);
                self.counts.push(ProcessCount { record: *record, process });
            }
        }
        Ok(())
    }

    /// Checks the limits, and reserves memory for the next record.
    fn make_room(&mut self) -> Result<(), Error> {
        let usage = Usage { images: self.files.image_count(), marks: self.marks.len(), ..Usage::default() };
        self.history.make_room(self.recording.earlier_usage.plus(usage)?)?;
        self.marks.try_reserve(1).map_err(limits::out_of_memory)?;
        self.counts.try_reserve(1).map_err(limits::out_of_memory)
    }

    fn add_mark(
        &mut self,
        record: &KeptRecord,
        process: Option<ProcessId>,
        name: &'static str,
        text: Arc<str>,
    ) {
        let mut shared =
            |word: &'static str| self.mark_words.entry(word).or_insert_with(|| word.into()).clone();
        let elapsed = self.recording.clock.elapsed(record.time, record.stored_nanoseconds);
        let mut mark = Mark::new(elapsed, shared(CATEGORY), shared(name), text);
        mark.process = process;
        self.marks.push(mark);
    }

    fn loader(&mut self, time: RawTime, pid: i32) -> Loader<'_> {
        let Recording { machine, page_size, .. } = *self.recording;
        Loader { history: &mut self.history, time, pid, machine, page_size }
    }
}

/// A file as one process sees it.
struct OwnCopy {
    file: Rc<ImageFile>,
    /// This is the root that holds it, if there are several.
    root: Option<usize>,
}

/// Roots.
impl Replayer<'_, '_> {
    /// Returns the copy of `file` in the root that was chosen for a process, and adds it to the process's run.
    fn own_copy(&mut self, time: RawTime, pid: i32, file: &Rc<ImageFile>) -> Result<OwnCopy, Error> {
        let only_copy = OwnCopy { file: Rc::clone(file), root: None };
        let root_count = self.files.root_count();
        if root_count < 2 || pid == KERNEL_PID {
            return Ok(only_copy);
        }
        let process = self.history.current(time, pid);
        let run = self.runs.of_process(&mut self.history, process);
        let Some(copies) = self.files.copies_of(file)? else {
            return Ok(only_copy);
        };
        let chosen = self.roots.of_run(run);
        let root = std::iter::once(chosen).chain(0..root_count).find(|&root| copies.in_root(root).is_some());
        let file = Rc::new(copies.for_root(chosen).clone());
        if root.is_some() {
            self.runs.0[run].files.push(copies);
        }
        Ok(OwnCopy { file, root })
    }
}

/// Names of processes.
impl Replayer<'_, '_> {
    fn program_name(&mut self, path: StringId) -> Option<Arc<str>> {
        // The kernel logs these when it cannot find a file's path.
        if matches!(self.strings.bytes(path), b"" | b"unknown") {
            return None;
        }
        let name =
            self.program_names.entry(path).or_insert_with(|| base_name(&self.strings.text(path)).into());
        Some(name.clone())
    }

    fn name_if_unnamed(&mut self, time: RawTime, pid: i32, path: StringId) {
        let process = self.history.current(time, pid);
        if self.history.lifetime(process).name.is_none() {
            self.history.lifetime_mut(process).name = self.program_name(path);
        }
    }

    /// Applies PROC_CREATE, which comes in the opening list or after a fork.
    fn name_process(&mut self, time: RawTime, pid: i32, is_kernel: bool, name: Arc<str>) {
        let mut process = self.history.current(time, pid);
        let lifetime = self.history.lifetime(process);
        if let Some(known) = &lifetime.name {
            let is_cut_from_known = name.len() >= PROCESS_NAME_LEN && known.starts_with(&*name);
            if *known == name || is_cut_from_known {
                return;
            }
            if !lifetime.is_forked() {
                // The process's exit and the fork that reused its pid were both lost.
                process = self.history.begin(time, pid);
            }
        }
        let lifetime = self.history.lifetime_mut(process);
        lifetime.is_idle = is_kernel && &*name == "idle";
        lifetime.name = Some(name);
    }
}

/// Libraries and kernel modules.
impl Replayer<'_, '_> {
    fn map_in(&mut self, record: &KeptRecord, map_in: MapIn) -> Result<(), Error> {
        let MapIn { pid, start, page_shift, path } = map_in;
        self.last_execs.remove(&pid);
        let file = self.files.get(path, pid == KERNEL_PID)?;
        if pid == KERNEL_PID {
            self.mark_module_load(record, map_in);
        } else if self.recording.generation == Generation::A && self.history.latest(pid).is_none() {
            // Generation A lists no names. Its opening list goes by rising address, and a program lies below
            // its libraries.
            self.name_if_unnamed(record.time, pid, path);
        }
        let file = self.own_copy(record.time, pid, &file)?.file;
        let mut loader = self.loader(record.time, pid);
        if PAGE_SHIFTS.contains(&page_shift) {
            loader.page_size = 1 << page_shift;
        }
        loader.map_in(&file, start);
        Ok(())
    }

    /// Adds a mark, unless the module is in the opening list or is already known.
    fn mark_module_load(&mut self, record: &KeptRecord, module: MapIn) {
        let list_start = *self.first_module_time.get_or_insert(record.time);
        let list_end = list_start.saturating_add(self.recording.clock.tolerance().short);
        let known = self.history.mapping_at(KERNEL_PID, module.start);
        if record.time > list_end && known.is_none_or(|known| known.start != module.start) {
            self.add_mark(record, None, "module load", self.strings.text(module.path));
        }
    }

    fn unload_module(&mut self, record: &KeptRecord, addresses: Range<u64>) {
        let mapping_at = |address| self.history.mapping_at(KERNEL_PID, address);
        let mapping = mapping_at(addresses.start).or_else(|| mapping_at(addresses.end.wrapping_sub(1)));
        let name = match mapping.and_then(|mapping| mapping.location.image()) {
            Some(module) => self.files.path_text(module),
            None => format!("{:#x}", addresses.start),
        };
        self.history.unmap(record.time, KERNEL_PID, addresses);
        self.add_mark(record, None, "module unload", name.into());
    }
}

/// Execs.
impl Replayer<'_, '_> {
    fn exec(&mut self, record: &KeptRecord, exec: Exec, address: ExecAddress) -> Result<(), Error> {
        if self.is_repeat(exec, address) {
            return Ok(());
        }
        let Exec { pid, path, .. } = exec;
        let name = self.program_name(path);
        let process = self.history.exec(record.time, pid, name);
        self.add_mark(record, Some(process), "exec", self.strings.text(path));

        let program = self.files.get(path, false)?;
        let program = self.own_copy(record.time, pid, &program)?;
        let linker = self.linker_of(record.time, exec, address, &program)?;
        let program = program.file;
        let files = ExecFiles { program: &program, linker: linker.as_deref() };
        let mut loader = self.loader(record.time, pid);
        match address {
            ExecAddress::Bases { interpreter, program } => {
                loader.exec_with_bases(&files, program, interpreter)
            }
            ExecAddress::Entry(entry) => {
                loader.exec_at_entry(&files, entry);
                if files.linker.is_some() {
                    self.load_unlogged_program(record.time, pid, process, &program)?;
                }
            }
        }
        Ok(())
    }

    fn linker_of(
        &mut self,
        time: RawTime,
        exec: Exec,
        address: ExecAddress,
        program: &OwnCopy,
    ) -> Result<Option<Rc<ImageFile>>, Error> {
        let mut key = LinkerKey { program: program.file.id, root: program.root, abi: None };
        if program.file.binary.is_none() {
            let clues = self.abi_clues.get_or_insert_with(|| AbiClues::new(self.recording));
            key.abi = clues.abi_of(ExecId { pid: exec.pid, time }, self.strings.bytes(exec.path), address);
        }
        let Some(linker) = self.files.linker_of(&program.file, key)? else {
            return Ok(None);
        };
        Ok(Some(self.own_copy(time, exec.pid, &linker)?.file))
    }

    /// Remembers an exec, and returns whether it has just been reported. Each per-process counter reports it.
    fn is_repeat(&mut self, exec: Exec, address: ExecAddress) -> bool {
        let key = ExecKey { path: exec.path, address };
        let previous = self.last_execs.insert(exec.pid, key);
        let is_per_process = exec.counter != CounterId::NONE;
        is_per_process && previous == Some(key)
    }

    /// Maps a program of which the log gives no address, as far as that can be done.
    fn load_unlogged_program(
        &mut self,
        time: RawTime,
        pid: i32,
        process: ProcessId,
        program: &ImageFile,
    ) -> Result<(), Error> {
        match program.headers().map(|headers| headers.linking) {
            Some(Linking::PositionIndependent) => {
                let index = self.unknown_biases.len();
                self.unknown_biases.push(program.clone());
                self.history.lifetime_mut(process).exec_index = Some(index as u32);
                if let Some(&Some(bias)) = self.biases.get(index) {
                    self.loader(time, pid).place(program, bias);
                }
            }
            Some(_) => self.loader(time, pid).place(program, 0),
            None => {
                self.history.lifetime_mut(process).unplaced_program = self.files.unplaced_copy(program.id)?
            }
        }
        Ok(())
    }
}
