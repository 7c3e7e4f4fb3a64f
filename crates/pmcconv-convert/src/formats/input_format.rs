//! Telling the format of an input, and reading a profile from it.

use super::entry::{Detection, Format, Importer};
use super::import_options::{ImportOptions, InputFormat, ReadingOption};
use super::imported::{Imported, StoredInput};
use super::registry::READABLE;
use super::unused_options::FreshImport;
use super::{flame, folded};
use crate::builder::event_names::make_names_unique;
use crate::input::Input;
use crate::input::text_head::TextHead;
use pmcconv_model::{Diagnostic, Error, NameOrigin, Profile, graft};
use std::collections::BTreeMap;
use std::ffi::OsStr;

/// Reads all but the samples, which the profile reads from `input` when asked.
pub fn import(input: Input, options: &ImportOptions) -> Result<Imported, Error> {
    let format = InputFormat::choose(&input, options)?;
    let head = input.head().to_vec();
    let (store, damage) = input.into_store()?;
    let mut profile = (format.importer().read)(&store, options)?;
    if let Some(damage) = damage {
        profile.diagnostics.insert(0, damage);
    }
    rename_events(&mut profile, &options.event_names);
    make_names_unique(&mut profile.events);
    if !options.nodes.is_empty() {
        profile.nodes.clone_from(&options.nodes);
    }
    if let Some(naming) = options.graft {
        graft(&mut profile, naming)?;
    }
    let takes = format.importer().takes;
    let fresh = FreshImport { format, takes, head: &head, options, profile: &profile };
    let unused_options = fresh.unused_options();
    let input = Some(StoredInput { format, store });
    Ok(Imported { profile, input, options: options.clone(), unused_options })
}

fn rename_events(profile: &mut Profile, names: &BTreeMap<u64, String>) {
    for (&id, name) in names {
        if !profile.events.iter().any(|event| event.id == Some(id)) {
            profile.diagnostics.push(Diagnostic::warning(format!("no event has the id {id:#x}")));
        }
        for event in profile.events.iter_mut().filter(|event| event.id == Some(id)) {
            event.name.clone_from(name);
            event.origin = NameOrigin::Given;
        }
    }
}

impl InputFormat {
    /// Every format that can be read, in the order in which they are tried.
    pub const ALL: &[Self] = &{
        let mut all = [Self::PMCLOG; READABLE.len()];
        let mut index = 0;
        while index < all.len() {
            all[index] = Self::of(&READABLE[index]);
            index += 1;
        }
        all
    };

    /// Returns a few words that say what the format is.
    pub fn description(&self) -> &'static str {
        self.entry().description
    }

    /// Whether `option` can change how this format is read.
    pub fn takes(&self, option: ReadingOption) -> bool {
        self.importer().takes.contains(&option)
    }

    /// Whether a file with this extension was meant to be a profile, even if it is empty or unreadable.
    pub fn is_usual_extension(extension: &OsStr) -> bool {
        detections().flat_map(|detection| detection.usual_extensions).any(|&usual| extension == usual)
    }

    /// Whether the search of a folder takes this format without being asked for it.
    pub fn is_searched_for(&self) -> bool {
        self.detection().is_some_and(|detection| detection.is_taken_by_search.is_some())
    }

    /// Returns the format that `options` name, or else the one that the input shows.
    pub(super) fn choose(input: &Input, options: &ImportOptions) -> Result<Self, Error> {
        match options.format {
            Some(format) => Ok(format),
            None => input.format(),
        }
    }

    fn entry(&self) -> &'static Format {
        READABLE.iter().find(|format| format.name == self.name).expect("READABLE lists every input format")
    }

    pub(super) fn importer(&self) -> &'static Importer {
        self.entry().importer.as_ref().expect("InputFormat::of checks that there is an importer")
    }

    fn detection(&self) -> Option<&'static Detection> {
        self.importer().detection.as_ref()
    }
}

fn detections() -> impl Iterator<Item = &'static Detection> {
    InputFormat::ALL.iter().filter_map(InputFormat::detection)
}

impl Input {
    /// Returns the format that the first bytes show.
    pub fn format(&self) -> Result<InputFormat, Error> {
        let recognises = |detection: &Detection| (detection.recognises)(self.head());
        let format = self.formats_to_try().find(|format| format.detection().is_some_and(recognises));
        format.ok_or_else(|| {
            self.packing_error().unwrap_or_else(|| Error::NotAProfile(self.why_not_a_profile()))
        })
    }

    /// Has detection try only the formats that the search of a folder takes unasked.
    #[must_use]
    pub fn found_by_search(mut self) -> Self {
        self.is_found_by_search = true;
        self
    }

    /// Whether the search of a folder should take it. Any list of words and numbers can be read as
    /// folded stacks, for one, but is not taken for a profile unless it has stacks in it.
    pub fn is_surely_a_profile(&self) -> bool {
        let is_taken = self.detection().and_then(|detection| detection.is_taken_by_search);
        is_taken.is_some_and(|is_taken| is_taken(self.head()))
    }

    /// Whether it may be an earlier output. Only a capture says who wrote it, so any other profile may be.
    pub fn may_be_an_output(&self) -> bool {
        self.detection().is_some_and(|detection| (detection.may_be_an_output)(self.head()))
    }

    fn detection(&self) -> Option<&'static Detection> {
        self.format().ok()?.detection()
    }

    fn formats_to_try(&self) -> impl Iterator<Item = InputFormat> {
        let is_tried = |format: &InputFormat| format.is_searched_for() || !self.is_found_by_search;
        InputFormat::ALL.iter().copied().filter(is_tried)
    }

    fn why_not_a_profile(&self) -> String {
        let head = self.head();
        if head.is_empty() {
            return "the file is empty".into();
        }
        if TextHead::new(head).text.starts_with(b"initlog ") {
            return "this is the text of `pmcstat -R`; give the log itself".into();
        }
        if flame::read::is_other_svg(head) {
            return "it is an SVG picture, but no flame graph".into();
        }
        if folded::detect::is_table(head) {
            return "it is a table of numbers, and folded stacks have one count on each line".into();
        }
        let (usual, others): (Vec<_>, Vec<_>) = self.formats_to_try().partition(InputFormat::is_searched_for);
        let mut message = format!("it is no {}", any_of(&usual));
        if !others.is_empty() {
            message += &format!(", and no {}", any_of(&others));
        }
        message
    }
}

/// Returns a list such as "hwpmc log, Sysprof capture or perf.data".
fn any_of(formats: &[InputFormat]) -> String {
    let detections = formats.iter().filter_map(InputFormat::detection);
    let mut nouns: Vec<_> = detections.map(|detection| detection.noun).collect();
    let last = nouns.pop().unwrap_or_default();
    format!("{} or {last}", nouns.join(", "))
}
