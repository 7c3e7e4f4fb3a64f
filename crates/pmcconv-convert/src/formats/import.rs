//! The importers, and the table that chooses among them.

use super::callgraph::read as callgraph;
use super::folded::read as folded;
use super::hwpmc::read as hwpmc;
use super::raw_pc::RawPc;
use super::sysprof::read as sysprof;
use super::{numatop, perf, raw_pc};
use crate::Input;
use crate::input::store::Store;
use pmcconv_model::{Cpu, Diagnostic, Error, EventMatching, NameOrigin, Profile};
use pmcconv_symbols::Finder;
use std::collections::{BTreeMap, HashSet};
use std::num::NonZeroU64;
use std::sync::Arc;

/// What an input does not say, and where its binaries are.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct ImportOptions {
    /// The format, in place of the one that the bytes show.
    pub format: Option<InputFormat>,
    /// Finds the recorded system's files. Inputs that share one share their symbols.
    pub finder: Arc<Finder>,
    /// The size of an address in an hwpmc log or among raw addresses.
    pub word_size: Option<pmclog::WordSize>,
    /// Ticks a second in an hwpmc log.
    pub clock_hz: Option<NonZeroU64>,
    /// Events for each sample, in an hwpmc log that does not say.
    pub period: Option<NonZeroU64>,
    /// Names for events, by their ids.
    pub event_names: BTreeMap<u64, String>,
    /// The node of each CPU, in place of what the input says.
    pub nodes: BTreeMap<Cpu, u32>,
    /// How to read raw addresses.
    pub raw_pc: RawPc,
}

/// A format that can be read.
#[derive(Clone, Copy)]
pub struct InputFormat {
    name: &'static str,
    /// Given the first bytes.
    recognises: fn(&[u8]) -> bool,
    read: fn(&Store, &ImportOptions) -> Result<Profile, Error>,
}

impl PartialEq for InputFormat {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl InputFormat {
    pub(crate) const PMCLOG: Self = Self { name: hwpmc::NAME, recognises: pmclog::is_log, read: hwpmc::read };
    pub(crate) const SYSPROF: Self =
        Self { name: sysprof::NAME, recognises: sysprof_capture::Header::has_magic, read: sysprof::read };
    pub(crate) const FOLDED: Self =
        Self { name: folded::NAME, recognises: folded::recognises, read: folded::read };
    /// Bare addresses, which are never guessed.
    pub const RAW_PC: Self = Self { name: raw_pc::NAME, recognises: |_| false, read: raw_pc::read };

    /// Every format, in the order in which they are tried.
    pub const ALL: &[Self] = &[
        Self::PMCLOG,
        Self::SYSPROF,
        Self { name: perf::NAME, recognises: perf::recognises, read: perf::read },
        Self { name: callgraph::NAME, recognises: callgraph::recognises, read: callgraph::read },
        Self { name: numatop::NAME, recognises: numatop::recognises, read: numatop::read },
        Self::FOLDED,
        Self::RAW_PC,
    ];

    /// Its name on the command line.
    pub fn name(&self) -> &'static str {
        self.name
    }

    pub(crate) fn detect(head: &[u8]) -> Result<Self, Error> {
        Self::ALL.iter().copied().find(|format| (format.recognises)(head)).ok_or_else(|| {
            Error::NotAProfile(match head {
                [] => "the file is empty".into(),
                _ if head.starts_with(b"initlog ") => "this is the text of `pmcstat -R`; give the log itself".into(),
                _ => "it is no hwpmc log, Sysprof capture, perf.data, pmcstat -G text, numatop dump or folded stacks"
                    .into(),
            })
        })
    }
}

/// A profile, with the bytes that it came from for the outputs that copy records.
pub struct Imported {
    /// What was read.
    pub profile: Profile,
    pub(crate) origin: Option<(InputFormat, Store)>,
    pub(crate) options: ImportOptions,
}

/// Reads all but the samples, which the profile reads from `input` when asked.
pub fn import(input: Input, options: &ImportOptions) -> Result<Imported, Error> {
    let format = options.format.map_or_else(|| input.format(), Ok)?;
    let (store, damage) = input.into_store()?;
    let mut profile = (format.read)(&store, options)?;
    profile.diagnostics.splice(..0, damage);
    apply_given_names(&mut profile, options);
    if !options.nodes.is_empty() {
        profile.nodes.clone_from(&options.nodes);
    }
    Ok(Imported { profile, origin: Some((format, store)), options: options.clone() })
}

impl Imported {
    /// Joins profiles as [`pmcconv_model::merge`] does.
    pub fn merge(mut parts: Vec<Self>, matching: EventMatching) -> Result<Self, Error> {
        if parts.len() == 1 {
            return Ok(parts.remove(0));
        }
        let profile = pmcconv_model::merge(parts.into_iter().map(|part| part.profile).collect(), matching)?;
        Ok(Self { profile, origin: None, options: ImportOptions::default() })
    }
}

fn apply_given_names(profile: &mut Profile, options: &ImportOptions) {
    for (&id, name) in &options.event_names {
        let events = profile.events.iter_mut().filter(|event| event.id == Some(id));
        if events.map(|event| (event.name, event.origin) = (name.clone(), NameOrigin::Given)).count() == 0 {
            profile.diagnostics.push(Diagnostic::warning(format!("no event has the id {id:#x}")));
        }
    }
    make_names_unique(&mut profile.events);
}

/// Events that share a name get `#2`, `#3` and so on. One with samples keeps the plain name.
pub(crate) fn make_names_unique(events: &mut [pmcconv_model::Event]) {
    let mut events: Vec<_> = events.iter_mut().collect();
    events.sort_by_key(|event| event.samples == 0);
    let mut taken = HashSet::new();
    for event in events {
        let plain = pmcconv_model::printable(&event.name).into_owned();
        let numbered = (2..).map(|number| format!("{plain}#{number}"));
        let mut names = std::iter::once(plain.clone()).chain(numbered);
        event.name = names.find(|name| taken.insert(name.clone())).unwrap_or_default();
    }
}
