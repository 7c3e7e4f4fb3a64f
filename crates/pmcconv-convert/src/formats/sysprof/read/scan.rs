//! The first pass over a capture: all but the samples.

use crate::history::linux::{Change, Map};
use crate::history::{RawTime, ThreadKey, ThreadSpans};
use crate::input::blocks::Blocks;
use crate::input::damage::Damage;
use crate::input::store::Store;
use crate::input::strings::StringInterner;
use crate::limits;
use foldhash::HashMap;
use pmcconv_model::{Counter, Error, Mark};
use std::collections::BTreeMap;
use sysprof_capture::{
    Addresses, Body, CounterKind, Fault, Files, Frame, FrameType, Header, RawFrame, Reader,
};

const MOST_FACTS: usize = 1000;

/// A sample, or an allocation with its size.
pub(super) struct Stack<'a> {
    pub tid: u32,
    pub addresses: Addresses<'a>,
    pub size: Option<u64>,
}

#[inline(always)]
pub(super) fn stack_of<'a>(frame: &RawFrame<'a>) -> Option<Stack<'a>> {
    match frame.sample() {
        Some((tid, addresses)) => Some(Stack { tid: tid as u32, addresses, size: None }),
        None if frame.frame_type() == FrameType::ALLOCATION => allocation_of(frame),
        None => None,
    }
}

#[inline(never)]
fn allocation_of<'a>(frame: &RawFrame<'a>) -> Option<Stack<'a>> {
    let Body::Allocation { size: size @ 1.., tid, addresses, .. } = frame.decode().ok()?.body else {
        return None;
    };
    Some(Stack { tid: tid as u32, addresses, size: Some(size as u64) })
}

pub(crate) struct Scan {
    pub header: Header,
    pub files: Files,
    pub damage: Damage,
    pub(super) blocks: Blocks,
    pub(super) thread_spans: ThreadSpans,
    pub(super) samples: u64,
    /// How many, and their bytes.
    pub(super) allocations: (u64, u64),
    /// Process frames are [`Change::Rename`], and forks may be of threads.
    pub(super) changes: Vec<(RawTime, Change)>,
    pub(super) texts: StringInterner,
    pub(super) jitmap: BTreeMap<u64, crate::input::strings::StringId>,
    pub(super) counters: BTreeMap<u32, Counter>,
    /// With their pids.
    pub(super) marks: Vec<(i32, Mark)>,
    pub(super) facts: Vec<(String, String)>,
    kinds: HashMap<u32, CounterKind>,
    values: Vec<(u32, RawTime, u64)>,
}

pub(crate) fn failure(error: sysprof_capture::Error) -> Error {
    match error.fault {
        Fault::Io(cause) => Error::Read { offset: error.offset, cause },
        Fault::FileTooLarge(limit) => Error::Limit { what: "bytes in an embedded file", limit },
        _ => Error::Invalid(error.to_string()),
    }
}

pub(crate) fn scan(store: &Store) -> Result<Scan, Error> {
    let mut reader = Reader::new(store.reader(0)).map_err(failure)?;
    let (files, damage, blocks, thread_spans, samples, allocations, changes, texts) = Default::default();
    let (jitmap, counters, marks, facts, kinds, values) = Default::default();
    let header = reader.header().clone();
    let mut scan = Scan {
        header,
        files,
        damage,
        blocks,
        thread_spans,
        samples,
        allocations,
        changes,
        texts,
        jitmap,
        counters,
        marks,
        facts,
        kinds,
        values,
    };
    while let Some(frame) = reader.next_frame() {
        let added = frame.and_then(|frame| scan.add(&frame));
        match added {
            Ok(true) => scan.thread_spans.check_size()?,
            Ok(false) => scan.check_size()?,
            Err(error) if matches!(error.fault, Fault::Io(_)) => return Err(failure(error)),
            Err(error) => scan.damage.add(&error, error.skipped),
        }
    }
    // A value can come before its counter's definition.
    scan.values.sort_by_key(|&(_, time, _)| time);
    for (id, time, bits) in std::mem::take(&mut scan.values) {
        if let (Some(counter), Some(kind)) = (scan.counters.get_mut(&id), scan.kinds.get(&id)) {
            counter.points.extend(Some((time, kind.value(bits))).filter(|(_, value)| value.is_finite()));
        }
    }
    scan.changes.sort_by_key(|&(moment, _)| moment);
    Ok(scan)
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}

impl Scan {
    /// Returns whether it has a stack.
    #[inline]
    fn add(&mut self, raw: &RawFrame<'_>) -> Result<bool, sysprof_capture::Error> {
        let stack = stack_of(raw);
        match &stack {
            Some(stack) => {
                self.thread_spans.add(ThreadKey::new(raw.pid(), Some(stack.tid)), raw.time());
                match stack.size {
                    Some(size) => {
                        self.allocations = (self.allocations.0 + 1, self.allocations.1.saturating_add(size))
                    }
                    None => self.samples += 1,
                }
            }
            None => {
                self.files.add(raw)?;
                self.add_other(raw.decode()?);
            }
        }
        // The times of these are often from before or after the recording.
        if !matches!(raw.frame_type(), FrameType::FILE_CHUNK | FrameType::METADATA | FrameType::JITMAP) {
            self.blocks.add(raw.offset(), raw.bytes().len(), raw.time(), stack.is_some());
        }
        Ok(stack.is_some())
    }

    #[inline(never)]
    fn add_other(&mut self, Frame { time, pid, body, .. }: Frame<'_>) {
        let texts = &mut self.texts;
        let mut shared = |bytes| {
            let id = texts.add(bytes);
            texts.text(id)
        };
        match body {
            Body::Process { command } => {
                self.changes.push((time, Change::Rename { pid, name: texts.add(program(command)) }))
            }
            Body::Fork { child } => self.changes.push((time, Change::Fork { parent: pid, child })),
            Body::Exit => self.changes.push((time, Change::Exit { pid })),
            Body::Map { start, end, offset: file_offset, inode, path, build_id } => {
                let (path, build_id) =
                    (texts.add(path), build_id.and_then(from_hex).map(|id| texts.add(&id)));
                self.changes.push((
                    time,
                    Change::Map(Map { pid, start, end, file_offset, inode, path, build_id, is_data: false }),
                ));
            }
            Body::Jitmap(symbols) => {
                self.jitmap.extend(symbols.iter().map(|s| (s.address, texts.add(s.name))))
            }
            Body::CounterDefine(definitions) => {
                for one in definitions {
                    self.kinds.insert(one.id, one.kind);
                    self.counters.insert(
                        one.id,
                        Counter::new(text(one.category), text(one.name), text(one.description)),
                    );
                }
            }
            Body::CounterSet(values) => {
                self.values.extend(values.into_iter().map(|(id, bits)| (id, time, bits)))
            }
            Body::Mark { duration, group, name, message } => {
                let mut mark = Mark::new(time, shared(group), shared(name), shared(message));
                mark.duration = duration.clamp(0, i64::MAX / 4);
                self.marks.push((pid, mark));
            }
            Body::Log { severity, domain, message } => {
                let mut mark = Mark::new(time, shared(domain), shared(b"log"), shared(message));
                mark.severity = Some(severity);
                self.marks.push((pid, mark));
            }
            Body::Metadata { key, value } if self.facts.len() < MOST_FACTS => {
                self.facts.push((text(key), text(value)))
            }
            _ => {}
        }
    }

    fn check_size(&self) -> Result<(), Error> {
        limits::RECORDS.check(2 * self.changes.len() + self.values.len() + self.jitmap.len())?;
        limits::MARKS.check(self.marks.len())?;
        limits::COUNTERS.check(self.counters.len())?;
        limits::EMBEDDED_FILES.check(self.files.list().len())?;
        self.texts.check_size()
    }

    /// An embedded file, unpacked.
    pub fn extract(&self, store: &Store, path: &[u8]) -> Result<Option<Vec<u8>>, Error> {
        // What is stored plainly costs no more than the capture itself.
        let is_plain = self.files.find(path).is_some_and(|file| file.path == path);
        let limit = if is_plain { limits::EMBEDDED_LEN } else { limits::EMBEDDED_UNPACKED_LEN };
        self.files.extract(path, limit, |offset, buffer| store.read_exact_at(offset, buffer)).map_err(failure)
    }
}

/// The program's name, from a process frame that may hold a whole command line.
fn program(command: &[u8]) -> &[u8] {
    const LONGEST_COMM: usize = 15;
    let word = command.split(|&byte| byte == b' ').next().unwrap_or_default();
    match word {
        [b'/', ..] | [b'.', b'/', ..] | [b'.', b'.', b'/', ..] => {
            word.rsplit(|&byte| byte == b'/').next().unwrap_or(word)
        }
        _ if command.len() > LONGEST_COMM || command[word.len()..].starts_with(b" -") => word,
        _ => command,
    }
}

fn from_hex(digits: &[u8]) -> Option<Vec<u8>> {
    digits.chunks_exact(2).map(|pair| u8::from_str_radix(std::str::from_utf8(pair).ok()?, 16).ok()).collect()
}
