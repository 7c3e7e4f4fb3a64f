//! Holding the header's start and end, and the ends of marks, against the frames.

use crate::formats::sysprof::scan::CaptureScan;
use crate::formats::sysprof::side_file::{LEAST_DURATION, SideFile};
use crate::history::{RawTime, TimeSpan};
use crate::input::stray_times::{distance, is_absurd, is_one_bit_from, margin};
use pmcconv_model::Diagnostic;

const SECOND: u64 = 1_000_000_000;
/// Sysprof 3 can take seconds from its header to its first frame.
const LONGEST_START_UP: u64 = 5 * SECOND;

/// Mends the times that cannot be true, and returns a warning for each kind of them.
pub(super) fn mend(scan: &mut CaptureScan, side_file: Option<&mut SideFile>) -> Vec<Diagnostic> {
    let Some(frames) = scan.blocks.time_span() else {
        return Vec::new();
    };
    let mut warnings = Vec::new();
    let was_damaged = match side_file {
        Some(side_file) => mend_own_header(scan, side_file, frames),
        None => mend_header(scan, frames),
    };
    if was_damaged {
        warnings.push(Diagnostic::damage(
            "the capture's start or end time is damaged; the times of its records are used",
        ));
    }
    let cut_marks = cut_marks(scan, frames);
    if cut_marks > 0 {
        warnings.push(Diagnostic::damage(format!(
            "the duration of {cut_marks} of the marks is damaged; they are ended with the recording"
        )));
    }
    warnings
}

/// pmcconv writes a start of 0, and the duration twice. Returns whether one of those was damaged.
fn mend_own_header(scan: &mut CaptureScan, side_file: &mut SideFile, frames: TimeSpan) -> bool {
    let header = &mut scan.header;
    let ends_agree = header.end == side_file.duration.max(LEAST_DURATION);
    match header.start {
        0 if ends_agree => return false,
        0 => {
            let stated = [header.end, side_file.duration].into_iter();
            header.end = stated.filter(|&end| end >= frames.latest).min().unwrap_or(frames.latest);
            side_file.duration = header.end;
        }
        _ if ends_agree => header.start = 0,
        // Another program has written the header anew.
        _ => return mend_header(scan, frames),
    }
    true
}

/// Returns whether the start or the end was damaged.
fn mend_header(scan: &mut CaptureScan, frames: TimeSpan) -> bool {
    let has_bad_start = is_damaged_start(scan, frames);
    let has_bad_end = is_damaged_end(scan, frames);
    if has_bad_start {
        scan.header.start = frames.earliest;
    }
    if has_bad_end {
        scan.header.end = frames.latest;
    }
    has_bad_start || has_bad_end
}

fn is_damaged_start(scan: &CaptureScan, frames: TimeSpan) -> bool {
    let start = scan.header.start;
    // Sysprof 48 dates some frames before its start, but no sample.
    let first_sample = scan.first_sample_time.unwrap_or(frames.latest);
    let expected = TimeSpan::at(frames.earliest).union(TimeSpan::at(first_sample));
    let allowance = if start < frames.earliest { 2 * LONGEST_START_UP } else { SECOND };
    if start == 0 || distance(expected, start) <= allowance.max(margin(frames)) {
        return false;
    }
    is_absurd(frames, start) || is_one_bit_from(expected, LONGEST_START_UP, start)
}

fn is_damaged_end(scan: &CaptureScan, frames: TimeSpan) -> bool {
    let end = scan.header.end;
    // Sysprof embeds its symbols last, which can be seconds after the last sample.
    let last_chunk = scan.last_chunk_time.filter(|&time| !is_absurd(frames, time));
    let last = TimeSpan::at(last_chunk.map_or(frames.latest, |time| time.max(frames.latest)));
    let expected = last.union(TimeSpan::at(frames.latest));
    if end == 0 || distance(expected, end) <= margin(frames) {
        return false;
    }
    let is_only_the_start = end == scan.header.start;
    !is_only_the_start && (is_absurd(frames, end) || is_one_bit_from(last, margin(frames) / 2, end))
}

/// A mark is written when it is over, so it cannot outlast the capture. Returns how many did.
fn cut_marks(scan: &mut CaptureScan, frames: TimeSpan) -> usize {
    let has_end = scan.header.end != 0;
    let span = TimeSpan { latest: frames.latest.max(scan.header.end), ..frames };
    let mut count = 0;
    for captured in &mut scan.marks {
        let mark = &mut captured.mark;
        let end: RawTime = mark.time.saturating_add(mark.duration);
        if is_absurd(span, end) || (has_end && distance(span, end) > margin(span).max(SECOND)) {
            mark.duration = span.latest.saturating_sub(mark.time).min(mark.duration);
            count += 1;
        }
    }
    count
}
