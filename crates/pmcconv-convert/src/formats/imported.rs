//! A profile together with the input that it was read from.

use super::import_options::{ImportOptions, InputFormat, ReadingOption};
use crate::input::store::Store;
use pmcconv_model::{Error, EventMatching, Profile};
use pmcconv_symbols::Search;
use std::fmt;

/// A profile, with the bytes that it came from for the outputs that copy records.
pub struct Imported {
    /// What was read.
    pub profile: Profile,
    /// A profile that was merged or built by hand has none.
    pub(crate) input: Option<StoredInput>,
    pub(crate) options: ImportOptions,
    pub(super) unused_options: Vec<ReadingOption>,
}

/// The bytes that a profile was read from, with their format.
pub(crate) struct StoredInput {
    pub format: InputFormat,
    pub store: Store,
}

impl Imported {
    /// Returns where the files that the input names were looked for.
    pub fn search(&self) -> &Search {
        self.options.finder.search()
    }

    /// Joins profiles as [`pmcconv_model::merge`] does.
    pub fn merge(mut parts: Vec<Self>, matching: EventMatching) -> Result<Self, Error> {
        if parts.len() == 1 {
            return Ok(parts.remove(0));
        }
        let mut unused_options = parts.first().map(Self::unused_options).unwrap_or_default();
        unused_options.retain(|option| parts.iter().all(|part| part.unused_options.contains(option)));
        let profiles = parts.into_iter().map(|part| part.profile).collect();
        Ok(Self { unused_options, ..Self::from(pmcconv_model::merge(profiles, matching)?) })
    }

    /// Returns the options that were given but had no effect on this input, such as roots for folded
    /// stacks, or a period for a log that has its own. After a merge, these are the options that no part used.
    pub fn unused_options(&self) -> Vec<ReadingOption> {
        self.unused_options.clone()
    }

    /// Returns the input's bytes, if the profile is that of a single input in the named format.
    pub(crate) fn bytes_in_format(&self, name: &str) -> Option<&Store> {
        match &self.input {
            Some(StoredInput { format, store }) if format.name() == name => Some(store),
            _ => None,
        }
    }
}

impl From<Profile> for Imported {
    fn from(profile: Profile) -> Self {
        Self { profile, input: None, options: ImportOptions::default(), unused_options: Vec::new() }
    }
}

impl fmt::Debug for Imported {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Imported")
            .field("format", &self.profile.format)
            .field("events", &self.profile.events)
            .finish_non_exhaustive()
    }
}
