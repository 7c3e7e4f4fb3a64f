//! Every string of the table, each stored once and known by its number.

use super::hash::{hash_name, hash_sequence};
use super::origin::Origin;
use crate::formats::parquet::options::ParquetOptions;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use pmcconv_model::{Frame, FrameId, GroupBy, Profile, ThreadId, folded_name, printable};
use std::collections::BTreeMap;

/// A string's place in [`Strings`].
#[derive(Clone, Copy)]
pub(super) struct NameId(u32);

impl NameId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Default)]
pub(super) struct Strings(IndexSet<Box<str>, RandomState>);

impl Strings {
    fn intern(&mut self, text: &str) -> NameId {
        let index = self.0.get_index_of(text).unwrap_or_else(|| self.0.insert_full(text.into()).0);
        NameId(index as u32)
    }

    pub fn get(&self, id: NameId) -> &str {
        &self.0[id.index()]
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }
}

pub(super) struct EventNames {
    pub name: NameId,
    pub unit: NameId,
}

pub(super) struct ThreadNames {
    pub process: NameId,
    pub thread: NameId,
}

pub(super) struct FrameNames {
    /// The label is that of a folded stack.
    pub label: NameId,
    pub file: Option<NameId>,
    label_hash: u64,
}

/// The strings of a profile's tables. Each list is in the order of its table.
pub(super) struct Names {
    pub strings: Strings,
    pub host: NameId,
    pub recording: NameId,
    /// The value of each label, by its key.
    pub labels: BTreeMap<String, NameId>,
    pub events: Vec<EventNames>,
    /// This is empty if the input has no processes.
    pub threads: Vec<ThreadNames>,
    pub frames: Vec<FrameNames>,
    images: Vec<Option<NameId>>,
}

impl Names {
    pub fn new(profile: &Profile, origin: &Origin, options: &ParquetOptions) -> Self {
        let mut strings = Strings::default();
        let mut intern = |text: &str| strings.intern(&printable(text));
        let thread_count = if profile.holds.processes { profile.threads.len() } else { 0 };
        let threads = (0..thread_count).map(ThreadId::at).map(|id| ThreadNames {
            process: intern(&GroupBy::Process.label(profile, id, None)),
            thread: intern(&GroupBy::Thread.label(profile, id, None)),
        });
        let threads = threads.collect();
        let events = profile.events.iter();
        let events = events.map(|event| EventNames { name: intern(&event.name), unit: intern(&event.unit) });
        let events = events.collect();
        let images =
            profile.images.iter().map(|image| (!image.path.is_empty()).then(|| intern(&image.name())));
        let images = images.collect();
        Self {
            host: intern(&origin.host),
            recording: intern(&origin.recording),
            labels: options.labels.iter().map(|(key, value)| (key.clone(), intern(value))).collect(),
            events,
            threads,
            frames: Vec::new(),
            images,
            strings,
        }
    }

    /// Takes in those of a stream's frames that are new.
    pub fn add_frames(&mut self, frames: &[Frame]) {
        for frame in &frames[self.frames.len()..] {
            let label = folded_name(&frame.label);
            self.frames.push(FrameNames {
                label: self.strings.intern(&label),
                file: frame.image.and_then(|image| self.images[image.index()]),
                label_hash: hash_name(&label),
            });
        }
    }

    /// Returns a number that depends only on the labels of `stack`.
    pub fn stack_id(&self, stack: &[FrameId]) -> i64 {
        hash_sequence(stack.iter().map(|frame| self.frames[frame.index()].label_hash)).cast_signed()
    }
}
