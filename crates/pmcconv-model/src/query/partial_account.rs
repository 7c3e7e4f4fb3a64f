//! Counting what is kept on each worker, and merging the counts into an [`Account`].

use super::account::{Account, Amount};
use super::symbolizer::Symbolizer;
use super::unmatched;
use crate::diagnostic::{Diagnostic, DiagnosticKind};
use crate::error::Error;
use crate::profile::ids::{EventId, ImageId};
use rayon::prelude::*;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Viewers keep totals in signed words, and may add two of them.
const LARGEST_TOTAL: u64 = i64::MAX as u64 / 2;
/// How many missing files a warning names.
const FILES_NAMED: usize = 4;

/// One worker's part of an account.
#[derive(Default)]
pub(super) struct PartialAccount {
    kept: Vec<Amount>,
    /// For each image whose file is missing, this counts the samples with a frame in it.
    unnamed_samples: BTreeMap<ImageId, u64>,
}

impl PartialAccount {
    /// Counts samples as kept. `missing_images` are those of their stack that have no file.
    #[inline(always)]
    pub fn add(&mut self, event: EventId, amount: Amount, missing_images: &[ImageId]) {
        if self.kept.len() <= event.index() {
            self.kept.resize(event.index() + 1, Amount::default());
        }
        self.kept[event.index()] += amount;
        if !missing_images.is_empty() {
            self.add_unnamed(missing_images, amount.samples);
        }
    }

    fn add_unnamed(&mut self, images: &[ImageId], samples: u64) {
        for &image in images {
            let total = self.unnamed_samples.entry(image).or_default();
            *total = total.saturating_add(samples);
        }
    }

    /// Adds up the parts, and adds the warnings that need all samples to have been seen.
    pub fn merge(parts: Vec<Self>, symbolizer: &Symbolizer<'_>) -> Result<Account, Error> {
        let profile = symbolizer.profile;
        let mut kept = vec![Amount::default(); profile.events.len()];
        // Several images can have one path, as they do in merged profiles.
        let mut unnamed_by_path = BTreeMap::<String, u64>::new();
        for part in parts {
            for (total, amount) in kept.iter_mut().zip(part.kept) {
                *total += amount;
            }
            for (image, samples) in part.unnamed_samples {
                let total = unnamed_by_path.entry(profile.images[image.index()].path_text()).or_default();
                *total = total.saturating_add(samples);
            }
        }
        if kept.iter().any(|amount| amount.samples.max(amount.weight) > LARGEST_TOTAL) {
            return Err(Error::Limit { what: "samples or events in total", limit: LARGEST_TOTAL });
        }

        let kept_samples = kept.iter().map(|amount| amount.samples).fold(0, u64::saturating_add);
        let mut diagnostics =
            unmatched::warnings(profile, &symbolizer.view.filter, &symbolizer.function_names);
        diagnostics.extend(missing_files_warning(unnamed_by_path, kept_samples));
        diagnostics.extend(review_symbols(symbolizer));
        Ok(Account { kept, diagnostics })
    }
}

struct MissingFile {
    path: String,
    samples: u64,
}

/// Names the missing files that have the most samples, if any file is missing.
fn missing_files_warning(unnamed_by_path: BTreeMap<String, u64>, kept_samples: u64) -> Option<Diagnostic> {
    let mut files: Vec<_> =
        unnamed_by_path.into_iter().map(|(path, samples)| MissingFile { path, samples }).collect();
    files.sort_by_key(|file| Reverse(file.samples));
    let named = &files[..files.len().min(FILES_NAMED)];
    let kind = DiagnosticKind::MissingFiles {
        foremost: named.first()?.path.clone(),
        has_bare_names: named.iter().any(|file| !file.path.contains('/')),
    };

    let describe = |file: &MissingFile| {
        let percent = 100.0 * file.samples as f64 / kept_samples as f64;
        format!("{} ({:.1}%)", file.path, percent.min(100.0))
    };
    let mut list: Vec<_> = named.iter().map(describe).collect();
    if files.len() > named.len() {
        list.push(format!("{} more", files.len() - named.len()));
    }
    let message = format!("frames are unnamed because these files were not found: {}", list.join(", "));
    Some(Diagnostic::warning(message).of_kind(kind))
}

/// Asks the symbols of each image that was sampled whether they can be trusted.
fn review_symbols(symbolizer: &Symbolizer<'_>) -> Vec<Diagnostic> {
    let mut calls_by_image = BTreeMap::<ImageId, Vec<u64>>::new();
    for locations in symbolizer.locations.chunk_by(|a, b| a.image() == b.image()) {
        if let Some(image) = locations[0].image() {
            let calls = locations.iter().filter(|location| location.is_call());
            calls_by_image.entry(image).or_default().extend(calls.map(|call| call.offset()));
        }
    }
    let review = |image: ImageId, mut calls: Vec<u64>| {
        calls.sort_unstable();
        let symbols = symbolizer.profile.images[image.index()].symbols.as_ref();
        symbols.map(|symbols| symbols.review(&calls)).unwrap_or_default()
    };
    calls_by_image.into_par_iter().flat_map_iter(|(image, calls)| review(image, calls)).collect()
}
