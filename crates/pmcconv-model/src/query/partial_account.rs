//! Counting what is kept on each worker, and merging the counts into an [`Account`].

use super::account::{Account, Amount};
use super::location_frames::FrameFlags;
use super::named_stack::NamedStack;
use super::review::{Review, no_lines_note};
use super::symbolizer::Symbolizer;
use super::unmatched;
use super::unnamed::UnnamedSamples;
use crate::error::Error;
use crate::profile::ids::{EventId, ImageId};
use std::collections::BTreeMap;

/// Viewers keep totals in signed words, and may add two of them.
const LARGEST_TOTAL: u64 = i64::MAX as u64 / 2;

/// One worker's part of an account.
#[derive(Default)]
pub(super) struct PartialAccount {
    kept: Vec<Amount>,
    /// For each image whose file is missing, this counts the samples with a frame in it. For any other
    /// image, it counts those whose leaf is in it and has no name.
    unnamed_samples: BTreeMap<ImageId, u64>,
    /// The samples that were taken in the kernel, but in none of its images.
    stray_samples: u64,
}

impl PartialAccount {
    /// Counts samples of one stack as kept.
    #[inline(always)]
    pub fn add(&mut self, event: EventId, amount: Amount, stack: &NamedStack<'_>) {
        if self.kept.len() <= event.index() {
            self.kept.resize(event.index() + 1, Amount::default());
        }
        self.kept[event.index()] += amount;
        if !stack.unnamed_images.is_empty() {
            self.add_unnamed(stack.unnamed_images, amount.samples);
        }
        if stack.flags.has(FrameFlags::STRAY_LEAF) {
            self.stray_samples = self.stray_samples.saturating_add(amount.samples);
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
        for part in &parts {
            for (total, &amount) in kept.iter_mut().zip(&part.kept) {
                *total += amount;
            }
        }
        if kept.iter().any(|amount| amount.samples.max(amount.weight) > LARGEST_TOTAL) {
            return Err(Error::Limit { what: "samples or events in total", limit: LARGEST_TOTAL });
        }

        let kept_samples = kept.iter().map(|amount| amount.samples).fold(0, u64::saturating_add);
        let stray_samples = parts.iter().map(|part| part.stray_samples).fold(0, u64::saturating_add);
        let review = Review::new(symbolizer, kept_samples, stray_samples);

        let mut without_file = UnnamedSamples::among(kept_samples);
        let mut without_debug_file = UnnamedSamples::among(kept_samples);
        for (id, samples) in parts.into_iter().flat_map(|part| part.unnamed_samples) {
            let image = &profile.images[id.index()];
            if image.is_missing() {
                without_file.add(image, samples);
            } else if !review.doubted.contains(&id)
                && image.symbols.as_ref().is_some_and(|symbols| symbols.lacks_debug_file())
            {
                without_debug_file.add(image, samples);
            }
        }

        let mut diagnostics =
            unmatched::warnings(profile, &symbolizer.view.filter, &symbolizer.function_names);
        diagnostics.extend(without_file.missing_files_warning());
        diagnostics.extend(review.diagnostics);
        diagnostics.extend(without_debug_file.missing_debug_files_note());
        diagnostics.extend(no_lines_note(symbolizer));
        Ok(Account { kept, diagnostics })
    }
}
