//! Warnings for the parts of a filter that match nothing, which are usually typing mistakes.

use super::file_filter::names_image;
use super::frame_filter::HIDDEN_NAME;
use super::pattern::{Pattern, near_names};
use super::view::Filter;
use crate::diagnostic::Diagnostic;
use crate::profile::image::Image;
use crate::profile::process::{Process, Thread};
use crate::profile::tables::Profile;
use crate::text::UNKNOWN_NAME;
use std::sync::Arc;

/// Returns a warning for each id, pattern or file of `filter` that fits nothing in the profile.
pub(super) fn warnings(profile: &Profile, filter: &Filter, functions: &[Arc<str>]) -> Vec<Diagnostic> {
    let processes = profile.threads.iter().map(|thread| &profile.processes[thread.process.index()]);
    let mut warnings =
        unmatched_patterns("process", &filter.processes, processes.clone().map(Process::label));
    if !filter.threads.is_empty() {
        let labels: Vec<_> = profile.threads.iter().map(Thread::label).collect();
        warnings.extend(unmatched_patterns("thread", &filter.threads, labels.iter().map(String::as_str)));
    }
    for &pid in &filter.pids {
        if !processes.clone().any(|process| process.pid == pid) {
            warnings.push(Diagnostic::warning(format!("no process with samples has pid {pid}")));
        }
    }
    for &tid in &filter.tids {
        if !profile.threads.iter().any(|thread| thread.tid == Some(tid)) {
            warnings.push(Diagnostic::warning(format!("no thread with samples has tid {tid}")));
        }
    }
    let functions = functions.iter().map(|name| &**name).filter(|&name| name != HIDDEN_NAME);
    for patterns in [&filter.focus, &filter.ignore, &filter.show_from, &filter.hide] {
        warnings.extend(unmatched_patterns("function", patterns, functions.clone()));
    }
    warnings.extend(filter.files.iter().filter_map(|wanted| unmatched_file(profile, wanted)));
    warnings
}

/// Returns a warning if `wanted` is none of the profile's files.
fn unmatched_file(profile: &Profile, wanted: &str) -> Option<Diagnostic> {
    if wanted == UNKNOWN_NAME || profile.images.iter().any(|image| names_image(wanted, image)) {
        return None;
    }
    let files = profile.images.iter().filter(|image| !image.path.is_empty());
    let spell = if wanted.contains('/') { Image::path_text } else { Image::name };
    let names: Vec<_> = files.map(spell).collect();
    let suggestions = near_names(wanted, names.iter().map(String::as_str));
    Some(Diagnostic::warning(format!("no file matches '{wanted}'{suggestions}")))
}

/// Returns a warning for each pattern that matches none of `names`. `noun` says what they name.
fn unmatched_patterns<'a>(
    noun: &str,
    patterns: &[Pattern],
    names: impl Iterator<Item = &'a str> + Clone,
) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for pattern in patterns {
        if !names.clone().any(|name| pattern.matches(name)) {
            let suggestions = near_names(pattern.text(), names.clone());
            warnings
                .push(Diagnostic::warning(format!("no {noun} matches '{}'{suggestions}", pattern.text())));
        }
    }
    warnings
}
