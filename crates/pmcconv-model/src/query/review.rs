//! What the user should know of the names that a query found: files in doubt, and debug files lacking.

use super::symbolizer::Symbolizer;
use crate::diagnostic::{Diagnostic, DiagnosticKind};
use crate::profile::frame::Detail;
use crate::profile::ids::ImageId;
use crate::profile::image::Presence;
use crate::profile::symbols::KernelEvidence;
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};

/// What the symbols of the images say of themselves.
#[derive(Default)]
pub(super) struct Review {
    pub diagnostics: Vec<Diagnostic>,
    /// The images whose files are probably not the ones that ran.
    pub doubted: BTreeSet<ImageId>,
}

impl Review {
    /// Asks the symbols of each image that was sampled, and of the kernel, whether they can be trusted.
    /// `stray_samples` of the `kept_samples` were taken in the kernel but in none of its images.
    pub fn new(symbolizer: &Symbolizer<'_>, kept_samples: u64, stray_samples: u64) -> Self {
        let mut review = Self::default();
        review.ask_sampled_images(symbolizer);

        let mut evidence = KernelEvidence { kept_samples, stray_samples, ..KernelEvidence::default() };
        for call in symbolizer.locations.iter().filter(|location| location.is_kernel() && location.is_call())
        {
            evidence.calls += 1;
            evidence.stray_calls += usize::from(call.image().is_none());
        }
        review.ask_kernel_images(symbolizer, evidence);
        review
    }

    fn ask_sampled_images(&mut self, symbolizer: &Symbolizer<'_>) {
        let mut calls_by_image = BTreeMap::<ImageId, Vec<u64>>::new();
        for locations in symbolizer.locations.chunk_by(|a, b| a.image() == b.image()) {
            if let Some(image) = locations[0].image() {
                let calls = locations.iter().filter(|location| location.is_call());
                calls_by_image.entry(image).or_default().extend(calls.map(|call| call.offset()));
            }
        }
        let ask = |image: ImageId, mut calls: Vec<u64>| {
            calls.sort_unstable();
            let symbols = symbolizer.profile.images[image.index()].symbols.as_ref();
            symbols.map(|symbols| symbols.review(&calls)).unwrap_or_default()
        };
        let answers: BTreeMap<_, _> =
            calls_by_image.into_par_iter().map(|(image, calls)| (image, ask(image, calls))).collect();
        for (image, diagnostics) in answers {
            self.add(image, diagnostics);
        }
    }

    /// A wrong kernel may hold no frame at all, so those without samples are asked too.
    fn ask_kernel_images(&mut self, symbolizer: &Symbolizer<'_>, mut evidence: KernelEvidence) {
        let roots = symbolizer.kernel_roots();
        for (index, image) in symbolizer.profile.images.iter().enumerate() {
            let id = ImageId::at(index);
            if image.is_kernel
                && image.presence == Presence::Found
                && !self.doubted.contains(&id)
                && let Some(symbols) = &image.symbols
            {
                evidence.roots = roots.of_whole_stacks(id);
                self.add(id, symbols.review_kernel(&evidence));
            }
        }
    }

    fn add(&mut self, image: ImageId, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        for diagnostic in diagnostics {
            if matches!(diagnostic.kind, DiagnosticKind::WrongFile { .. }) {
                self.doubted.insert(image);
            }
            self.diagnostics.push(diagnostic);
        }
    }
}

/// Says so if source lines were asked for and no frame has one.
pub(super) fn no_lines_note(symbolizer: &Symbolizer<'_>) -> Option<Diagnostic> {
    let wants_lines = symbolizer.view.naming.lines || symbolizer.detail == Detail::Line;
    if !wants_lines || symbolizer.has_lines || symbolizer.locations.is_empty() {
        return None;
    }
    let profile = symbolizer.profile;
    if profile.images.iter().all(|image| image.presence == Presence::NotNeeded) {
        // No debug file can help such an input, so the note is not of that kind.
        return Some(Diagnostic::note(format!(
            "there are no source lines, because this {} input holds none; they come from the original \
             recording and its debug files",
            profile.format
        )));
    }
    let message = "there are no source lines, because no debug information was found for the sampled code";
    Some(Diagnostic::note(message).of_kind(DiagnosticKind::MissingDebugFiles))
}
