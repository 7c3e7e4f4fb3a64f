//! What became of the samples.

use crate::dictionary::{Dictionary, Traits};
use crate::select::{unmatched, unmatched_threads};
use crate::{Diagnostic, Error, EventId, ImageId, Location, Profile};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// How many files a warning names.
const FILES_NAMED: usize = 4;

/// A number of samples and what they weigh.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Amount {
    /// How many.
    pub samples: u64,
    /// Their [`crate::Weight`].
    pub weight: u64,
}

impl std::ops::AddAssign for Amount {
    /// Saturates. A total that does is refused before anything is written.
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.samples = self.samples.saturating_add(other.samples);
        self.weight = self.weight.saturating_add(other.weight);
    }
}

/// What a view kept of a profile. The rest of [`crate::Event::samples`] was filtered out.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Account {
    /// By event.
    pub kept: Vec<Amount>,
    /// Filters that matched nothing, and files that were missing or suspect.
    pub diagnostics: Vec<Diagnostic>,
}

/// One thread's part of an account.
#[derive(Default)]
pub(crate) struct Ledger {
    kept: Vec<Amount>,
    /// For each missing file, the samples with a frame in it.
    unnamed: BTreeMap<ImageId, u64>,
}

impl Ledger {
    /// `missing` are the files that the stack lacks.
    #[inline(always)]
    pub fn add(&mut self, event: EventId, amount: Amount, missing: &[ImageId]) {
        if self.kept.len() <= event.index() {
            self.kept.resize(event.index() + 1, Amount::default());
        }
        self.kept[event.index()] += amount;
        if !missing.is_empty() {
            self.charge(missing, amount.samples);
        }
    }

    fn charge(&mut self, images: &[ImageId], samples: u64) {
        for &image in images {
            let total = self.unnamed.entry(image).or_default();
            *total = total.saturating_add(samples);
        }
    }
}

/// Sets `out` to the files that a stack with these traits lacks, each once.
#[inline]
pub(crate) fn list_missing_images(
    profile: &Profile,
    traits: Traits,
    stack: impl Iterator<Item = Location>,
    out: &mut Vec<ImageId>,
) {
    out.clear();
    if traits.lacks_a_file() {
        out.extend(stack.filter_map(Location::image).filter(|id| profile.images[id.index()].is_missing()));
        out.sort_unstable();
        out.dedup();
    }
}

impl Account {
    pub(crate) fn settle(dictionary: &Dictionary<'_>, ledgers: Vec<Ledger>) -> Result<Self, Error> {
        let (profile, view) = (dictionary.profile, dictionary.view);
        let mut kept = vec![Amount::default(); profile.events.len()];
        let mut unnamed = BTreeMap::<String, u64>::new();
        for ledger in ledgers {
            kept.iter_mut().zip(ledger.kept).for_each(|(total, part)| *total += part);
            for (image, samples) in ledger.unnamed {
                let total = unnamed.entry(profile.images[image.index()].path_text()).or_default();
                *total = total.saturating_add(samples);
            }
        }
        // Viewers keep totals in signed words.
        let limit = i64::MAX as u64 / 2;
        if kept.iter().any(|amount| amount.samples.max(amount.weight) > limit) {
            return Err(Error::Limit { what: "samples or events in total", limit });
        }
        let mut diagnostics = unmatched_threads(profile, view);
        for patterns in [&view.filter.focus, &view.filter.ignore] {
            diagnostics.extend(unmatched("function", patterns, dictionary.names.iter().map(|name| &**name)));
        }
        let total = kept.iter().fold(0u64, |total, amount| total.saturating_add(amount.samples));
        diagnostics.extend(missing_files(unnamed, total));
        diagnostics.extend(review_symbols(dictionary));
        Ok(Self { kept, diagnostics })
    }
}

fn missing_files(unnamed: BTreeMap<String, u64>, total: u64) -> Option<Diagnostic> {
    let mut files: Vec<_> = unnamed.into_iter().collect();
    files.sort_by_key(|&(_, samples)| std::cmp::Reverse(samples));
    let describe = |(path, samples): &(String, u64)| {
        format!("{path} ({:.1}%)", (100.0 * *samples as f64 / total as f64).min(100.0))
    };
    let mut named: Vec<_> = files.iter().take(FILES_NAMED).map(describe).collect();
    if files.len() > FILES_NAMED {
        named.push(format!("{} more", files.len() - FILES_NAMED));
    }
    let bare = files.iter().take(FILES_NAMED).any(|(path, _)| !path.contains('/'));
    files.first().map(|(path, _)| Diagnostic {
        kind: crate::DiagnosticKind::MissingFiles { foremost: path.clone(), has_bare_names: bare },
        ..Diagnostic::warning(format!(
            "frames are unnamed because these files were not found: {}. Give a copy of the recorded system with \
             --root DIR{}; `pmcconv info --files` lists what is needed",
            named.join(", "),
            if bare { ", or its kernel folder with --kernel-dir DIR" } else { "" },
        ))
    })
}

/// Asks the symbols of each image that was sampled whether they can be trusted.
fn review_symbols(dictionary: &Dictionary<'_>) -> Vec<Diagnostic> {
    let mut calls = BTreeMap::<ImageId, Vec<u64>>::new();
    for run in dictionary.locations.chunk_by(|a, b| a.image() == b.image()) {
        if let Some(image) = run[0].image() {
            calls
                .entry(image)
                .or_default()
                .extend(run.iter().copied().filter(|l| l.is_call()).map(Location::offset));
        }
    }
    let review = |(image, mut calls): (ImageId, Vec<u64>)| {
        calls.sort_unstable();
        let symbols = dictionary.profile.images[image.index()].symbols.as_ref();
        symbols.map(|symbols| symbols.review(&calls)).unwrap_or_default()
    };
    calls.into_par_iter().flat_map_iter(review).collect()
}
