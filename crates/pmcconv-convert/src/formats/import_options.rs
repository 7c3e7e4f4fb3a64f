//! What a caller can tell an importer.

use super::raw_pc::options::RawPc;
use pmcconv_model::{Cpu, Naming};
use pmcconv_symbols::Finder;
use std::collections::BTreeMap;
use std::fmt;
use std::num::NonZeroU64;
use std::path::PathBuf;
use std::sync::Arc;

/// A format that can be read.
// It holds only the name, under which the registry has the rest. An importer can so be given options
// that name a format, and yet not depend on the other importers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InputFormat {
    pub(super) name: &'static str,
}

impl InputFormat {
    /// Returns the format's short name, such as `pmclog`.
    pub fn name(&self) -> &'static str {
        self.name
    }
}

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
    /// Events for each sample, in an input that does not say. See [`InputFormat::takes`] for the formats.
    pub period: Option<NonZeroU64>,
    /// Names for events, by their ids.
    pub event_names: BTreeMap<u64, String>,
    /// The [`crate::SideFile`] of an hwpmc log. One that does not fit the log is passed over with a warning.
    pub side_file: Option<PathBuf>,
    /// The node of each CPU, in place of what the input says.
    pub nodes: BTreeMap<Cpu, u32>,
    /// Completes cut stacks with [`pmcconv_model::graft`], which compares frames by this naming.
    pub graft: Option<Naming>,
    /// How to read raw addresses.
    pub raw_pc: RawPc,
}

impl fmt::Debug for ImportOptions {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("ImportOptions")
            .field("format", &self.format)
            .field("word_size", &self.word_size)
            .field("clock_hz", &self.clock_hz)
            .field("period", &self.period)
            .field("event_names", &self.event_names)
            .field("side_file", &self.side_file)
            .field("nodes", &self.nodes)
            .field("graft", &self.graft)
            .field("raw_pc", &self.raw_pc)
            .finish_non_exhaustive()
    }
}

/// One of the [`ImportOptions`] that only some formats act on. See [`InputFormat::takes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReadingOption {
    /// [`ImportOptions::period`].
    Period,
    /// [`ImportOptions::clock_hz`].
    ClockRate,
    /// [`ImportOptions::word_size`].
    WordSize,
    /// The places where [`ImportOptions::finder`] looks for the files that an input names.
    Roots,
    /// [`ImportOptions::event_names`].
    EventNames,
}
