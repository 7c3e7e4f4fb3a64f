//! Builds the history from a recording's notes, in time order.

use super::clock::Clock;
use super::loading::Loader;
use super::notes::{Change, Note};
use crate::binaries::images::{FileKey, ImageFile, Images};
use crate::history::{History, KERNEL_PID, RawTime};
use crate::input::strings::{StringId, StringInterner};
use crate::limits::{self, Usage};
use foldhash::HashMap;
use pmcconv_model::{Error, ImageId, Mark, Presence, ProcessId, base_name};
use pmcconv_symbols::{Linking, Machine};
use pmclog::{CounterId, Generation};
use std::collections::hash_map::Entry;
use std::rc::Rc;
use std::sync::Arc;

const LINKER: &[u8] = b"/libexec/ld-elf.so.1";
const LINKER_32: &[u8] = b"/libexec/ld-elf32.so.1";
/// Below every fixed program's code, on every architecture.
const LOWEST_PROGRAM: u64 = 0x1_0000;
/// Above every fixed program's entry, and below every run-time linker.
const LOWEST_LINKER: u64 = 0x1000_0000;
/// The kernel cuts a process's name to this.
const NAME_LEN: usize = 19;

/// With this many notes, a replay takes as long as reading a large file's symbols.
const LONG_RUN: usize = 50_000;

/// What does not change between replays of one recording.
pub(super) struct Setting<'a> {
    pub changes: &'a [&'a Note],
    pub texts: &'a StringInterner,
    pub clock: &'a Clock,
    pub generation: Generation,
    pub machine: Machine,
    pub page_size: u64,
    /// Of the recordings before it in the file.
    pub earlier: Usage,
}

/// A process's count, from a counting-mode counter.
pub(super) struct Count {
    pub note: Note,
    pub process: ProcessId,
}

pub(super) struct Replayed {
    pub history: History,
    pub marks: Vec<Mark>,
    pub counts: Vec<Count>,
    /// Programs whose load address the log does not give. A life's `exec` is an index into this.
    pub unbiased: Vec<ImageFile>,
}

struct Replay<'a, 'i> {
    setting: &'a Setting<'a>,
    images: &'a mut Images<'i>,
    biases: &'a [Option<u64>],
    out: Replayed,
    names: HashMap<StringId, Arc<str>>,
    /// Spares hashing a path for each mapping of it.
    files: HashMap<(StringId, bool), Rc<ImageFile>>,
    words: HashMap<&'static str, Arc<str>>,
    unplaced: HashMap<ImageId, ImageId>,
    /// For per-process counters, each of which reports an exec.
    last_exec: HashMap<i32, Change>,
    first_module: Option<RawTime>,
    /// While this lives, threads that would be idle read the symbols of the files that turn up.
    long_run: Option<Arc<()>>,
}

/// `biases` has what is known of [`Replayed::unbiased`] from an earlier replay.
pub(super) fn replay(
    setting: &Setting<'_>,
    images: &mut Images<'_>,
    biases: &[Option<u64>],
) -> Result<Replayed, Error> {
    let history = History::new(setting.clock.tolerance());
    let out = Replayed { history, marks: Vec::new(), counts: Vec::new(), unbiased: Vec::new() };
    let (names, files, words, unplaced, last_exec, first_module) = Default::default();
    let long_run = (setting.changes.len() >= LONG_RUN).then(Arc::default);
    let mut replay = Replay {
        setting,
        images,
        biases,
        out,
        names,
        files,
        words,
        unplaced,
        last_exec,
        first_module,
        long_run,
    };
    for note in setting.changes {
        replay.apply(note)?;
        let Replayed { history, marks, counts, .. } = &mut replay.out;
        let own = Usage { images: replay.images.list.len(), marks: marks.len(), ..Usage::default() };
        history.make_room(setting.earlier.plus(own)?)?;
        marks.try_reserve(1).and(counts.try_reserve(1)).map_err(limits::out_of_memory)?;
    }
    Ok(replay.out)
}

impl Replay<'_, '_> {
    fn apply(&mut self, note: &Note) -> Result<(), Error> {
        if let Change::MapIn { pid, .. } | Change::Fork { child: pid, .. } = note.change {
            self.last_exec.remove(&pid);
        }
        let (moment, texts, history) = (note.moment, self.setting.texts, &mut self.out.history);
        match note.change {
            Change::Allocate { .. } => {}
            Change::Attach { pid, path } => self.name_if_unnamed(moment, pid, path),
            Change::Entry { pid, counter, path, .. } | Change::Bases { pid, counter, path, .. } => {
                if !self.repeats_exec(pid, counter, note.change) {
                    self.exec(note, pid, path)?;
                }
            }
            Change::Fork { parent, child } => history.fork(moment, parent, child),
            Change::Exit { pid } => history.exit(moment, pid),
            Change::MapIn { pid, start, page_shift, path } => {
                self.map_in(note, pid, start, page_shift, path)?
            }
            Change::MapOut { pid, start, end } => {
                let module =
                    history.mapping_at(pid, start).or_else(|| history.mapping_at(pid, end.wrapping_sub(1)));
                let module =
                    module.and_then(|mapping| mapping.location.image()).filter(|_| pid == KERNEL_PID);
                history.unmap(moment, pid, start..end);
                if pid == KERNEL_PID {
                    let name =
                        module.map_or(format!("{start:#x}"), |id| self.images.list[id.index()].path_text());
                    self.mark(note, None, "module unload", name.into());
                }
            }
            Change::Process { pid, is_kernel, name } => {
                self.name_process(moment, pid, is_kernel, texts.text(name))
            }
            Change::Thread { pid, tid, name } => history.name_thread(moment, pid, tid, texts.text(name)),
            Change::UserData(value) => self.mark(note, None, "userdata", format!("{value:#x}").into()),
            Change::Slices { pid, .. } | Change::Total { pid, .. } => {
                let process = history.latest(pid).unwrap_or_else(|| history.current(moment, pid));
                self.out.counts.push(Count { note: *note, process });
            }
        }
        Ok(())
    }

    fn mark(&mut self, note: &Note, process: Option<ProcessId>, name: &'static str, text: Arc<str>) {
        let mut word = |word: &'static str| self.words.entry(word).or_insert_with(|| word.into()).clone();
        let mut mark = Mark::new(
            self.setting.clock.time(note.moment, note.nanoseconds),
            word("hwpmc"),
            word(name),
            text,
        );
        mark.process = process;
        self.out.marks.push(mark);
    }

    fn program_name(&mut self, path: StringId) -> Option<Arc<str>> {
        let texts = self.setting.texts;
        let name = self.names.entry(path).or_insert_with(|| base_name(&texts.text(path)).into());
        (!matches!(texts.bytes(path), b"" | b"unknown")).then(|| name.clone())
    }

    fn name_if_unnamed(&mut self, moment: RawTime, pid: i32, path: StringId) {
        let id = self.out.history.current(moment, pid);
        if self.out.history.lifetime(id).name.is_none() {
            self.out.history.lifetime_mut(id).name = self.program_name(path);
        }
    }

    /// PROC_CREATE: in the opening list, or after a fork.
    fn name_process(&mut self, moment: RawTime, pid: i32, is_kernel: bool, name: Arc<str>) {
        let history = &mut self.out.history;
        let mut id = history.current(moment, pid);
        let life = history.lifetime(id);
        let is_idle = is_kernel && &*name == "idle";
        match &life.name {
            Some(known) if *known == name || (name.len() >= NAME_LEN && known.starts_with(&*name)) => return,
            // Its exit and the fork that reused its pid were both lost.
            Some(_) if !life.is_forked() => id = history.begin(moment, pid),
            _ => {}
        }
        let life = history.lifetime_mut(id);
        (life.name, life.is_idle) = (Some(name), is_idle);
    }

    fn file(&mut self, path: StringId, is_kernel: bool) -> Result<Rc<ImageFile>, Error> {
        Ok(Rc::clone(match self.files.entry((path, is_kernel)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let file = self.images.get(FileKey::new(self.setting.texts.bytes(path), is_kernel))?;
                if let (Some(binary), Some(lasts)) =
                    (file.binary.clone(), self.long_run.as_ref().map(Arc::downgrade))
                {
                    rayon::spawn(move || {
                        if lasts.strong_count() > 0 {
                            binary.read_symbols()
                        }
                    });
                }
                new.insert(file.into())
            }
        }))
    }

    fn loader(&mut self, moment: RawTime, pid: i32) -> Loader<'_> {
        let Setting { machine, page_size, .. } = *self.setting;
        Loader { history: &mut self.out.history, moment, pid, machine, page_size }
    }

    fn map_in(
        &mut self,
        note: &Note,
        pid: i32,
        start: u64,
        page_shift: u8,
        path: StringId,
    ) -> Result<(), Error> {
        let file = self.file(path, pid == KERNEL_PID)?;
        if pid == KERNEL_PID {
            let listed = self
                .first_module
                .get_or_insert(note.moment)
                .saturating_add(self.setting.clock.tolerance().short);
            if note.moment > listed
                && self.out.history.mapping_at(pid, start).is_none_or(|known| known.start != start)
            {
                self.mark(note, None, "module load", self.setting.texts.text(path));
            }
        } else if self.setting.generation == Generation::A && self.out.history.latest(pid).is_none() {
            // The opening list goes by rising address, and a program lies below its libraries.
            self.name_if_unnamed(note.moment, pid, path);
        }
        let mut loader = self.loader(note.moment, pid);
        if (12..=16).contains(&page_shift) {
            loader.page_size = 1 << page_shift;
        }
        loader.map_in(&file, start);
        Ok(())
    }

    /// Whether another counter has just reported the same exec.
    fn repeats_exec(&mut self, pid: i32, counter: CounterId, mut exec: Change) -> bool {
        if let Change::Entry { counter, .. } | Change::Bases { counter, .. } = &mut exec {
            *counter = CounterId::NONE;
        }
        let is_per_process = counter != CounterId::NONE;
        self.last_exec.insert(pid, exec) == Some(exec) && is_per_process
    }

    /// An exec logs no MAP_IN for the program or its run-time linker.
    fn exec(&mut self, note: &Note, pid: i32, path: StringId) -> Result<(), Error> {
        let (texts, name) = (self.setting.texts, self.program_name(path));
        let life = self.out.history.exec(note.moment, pid, name);
        self.mark(note, Some(life), "exec", texts.text(path));
        let program = self.file(path, false)?;
        let linker = self.linker_of(&program)?;
        let mut loader = self.loader(note.moment, pid);
        match note.change {
            Change::Bases { interpreter, program: bias, .. } => {
                match program.headers() {
                    Some(_) => loader.place(&program, bias),
                    None => loader.guess(&program, bias.max(LOWEST_PROGRAM)),
                }
                if let Some(linker) = linker.filter(|_| interpreter != 0 && interpreter != bias) {
                    match linker.headers().map(|headers| loader.page(headers.extent().start)) {
                        Some(lowest) => loader.place(&linker, interpreter.wrapping_sub(lowest)),
                        None => loader.guess(&linker, interpreter),
                    }
                }
                Ok(())
            }
            Change::Entry { entry, .. } => {
                self.load_by_entry(note.moment, (pid, life), &program, linker, entry)
            }
            _ => Ok(()),
        }
    }

    /// The run-time linker that a program asks for, or for a missing program the usual one.
    fn linker_of(&mut self, program: &ImageFile) -> Result<Option<ImageFile>, Error> {
        let is_wide = self.setting.machine.is_wide;
        let path = match program.headers().map(|headers| (headers.machine, headers.interpreter.as_deref())) {
            Some((_, None)) => return Ok(None),
            // A 64-bit kernel substitutes its 32-bit linker.
            Some((own, Some(LINKER | b""))) if is_wide && !own.is_wide => LINKER_32,
            Some((_, Some(path @ [_, ..]))) => path,
            _ => LINKER,
        };
        self.images.get(FileKey::new(path, false)).map(Some)
    }

    /// Before FreeBSD 14, the log gives only the first instruction.
    fn load_by_entry(
        &mut self,
        moment: RawTime,
        (pid, life): (i32, ProcessId),
        program: &ImageFile,
        linker: Option<ImageFile>,
        entry: u64,
    ) -> Result<(), Error> {
        let started = linker.as_ref().unwrap_or(program);
        let mut loader = self.loader(moment, pid);
        match started.headers().map(|headers| entry.wrapping_sub(headers.entry)) {
            Some(bias) if bias == loader.page(bias) => loader.place(started, bias),
            None if program.binary.is_some() || entry >= LOWEST_LINKER => {
                loader.guess(started, loader.page(entry))
            }
            _ => {}
        }
        match program.headers().map(|headers| headers.linking) {
            _ if linker.is_none() => {}
            Some(Linking::PositionIndependent) => {
                let index = self.out.unbiased.len();
                self.out.unbiased.push(program.clone());
                self.out.history.lifetime_mut(life).exec_index = Some(index as u32);
                if let Some(&Some(bias)) = self.biases.get(index) {
                    self.loader(moment, pid).place(program, bias);
                }
            }
            Some(_) => loader.place(program, 0),
            None => self.out.history.lifetime_mut(life).unplaced_program = self.unplaced_twin(program.id)?,
        }
        Ok(())
    }

    fn unplaced_twin(&mut self, program: ImageId) -> Result<Option<ImageId>, Error> {
        let mut twin = self.images.list[program.index()].clone();
        if twin.is_missing() && !self.unplaced.contains_key(&program) {
            twin.presence = Presence::Unplaced;
            self.unplaced.insert(program, self.images.add(twin)?);
        }
        Ok(self.unplaced.get(&program).copied())
    }
}
