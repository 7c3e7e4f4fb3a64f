//! Telling the user which files would name the frames that have no names.

use crate::diagnostic::{Diagnostic, DiagnosticKind};
use crate::profile::image::Image;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// How many files a message names.
const FILES_NAMED: usize = 4;
/// Every profile has a few unnamed leaves, in stubs and the like, and up to this share gets no note.
const USUAL_UNNAMED_PERCENT: f64 = 5.0;

/// Samples with unnamed frames, by path. Several images can have one path, as they do in merged profiles.
pub(super) struct UnnamedSamples {
    by_path: BTreeMap<String, u64>,
    kept_samples: u64,
}

struct FileSamples<'a> {
    path: &'a str,
    samples: u64,
}

impl UnnamedSamples {
    /// Starts a count that is part of `kept_samples`.
    pub fn among(kept_samples: u64) -> Self {
        Self { by_path: BTreeMap::new(), kept_samples }
    }

    pub fn add(&mut self, image: &Image, samples: u64) {
        let total = self.by_path.entry(image.path_text()).or_default();
        *total = total.saturating_add(samples);
    }

    /// The warning for files that were not found, if there are any.
    pub fn missing_files_warning(&self) -> Option<Diagnostic> {
        let files = self.most_sampled_first();
        let kind = DiagnosticKind::MissingFiles {
            foremost: files.first()?.path.into(),
            has_bare_names: files.iter().take(FILES_NAMED).any(|file| !file.path.contains('/')),
        };
        let message = format!("frames are unnamed because these files were not found: {}", self.list(&files));
        Some(Diagnostic::warning(message).of_kind(kind))
    }

    /// The note for files that lack debug files, if they hold many unnamed leaves.
    pub fn missing_debug_files_note(&self) -> Option<Diagnostic> {
        let samples = self.by_path.values().copied().fold(0, u64::saturating_add);
        if samples == 0 || self.percent(samples) <= USUAL_UNNAMED_PERCENT {
            return None;
        }
        let message = format!(
            "many samples are in unnamed functions of files that have no debug file: {}",
            self.list(&self.most_sampled_first())
        );
        Some(Diagnostic::note(message).of_kind(DiagnosticKind::MissingDebugFiles))
    }

    fn most_sampled_first(&self) -> Vec<FileSamples<'_>> {
        let mut files: Vec<_> =
            self.by_path.iter().map(|(path, &samples)| FileSamples { path, samples }).collect();
        files.sort_by_key(|file| Reverse(file.samples));
        files
    }

    fn list(&self, files: &[FileSamples<'_>]) -> String {
        let describe = |file: &FileSamples<'_>| format!("{} ({:.1}%)", file.path, self.percent(file.samples));
        let mut list: Vec<_> = files.iter().take(FILES_NAMED).map(describe).collect();
        if files.len() > FILES_NAMED {
            list.push(format!("{} more", files.len() - FILES_NAMED));
        }
        list.join(", ")
    }

    fn percent(&self, samples: u64) -> f64 {
        (100.0 * samples as f64 / self.kept_samples as f64).min(100.0)
    }
}
