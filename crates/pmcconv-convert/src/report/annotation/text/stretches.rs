//! Choosing the instructions that a listing shows, and the lines of its summary.

use crate::report::annotation::{Annotation, Counts, Row};
use crate::units::percent;
use pmcconv_model::SourceLine;
use std::cmp::Reverse;

/// Picks one of the counts.
type Count = fn(&Counts) -> u64;

const LANDED: Count = |counts| counts.landed;
const TOTAL: Count = |counts| counts.total;

/// An instruction is hot if it has this share of the function's self or total samples, of any event.
const HOT_PERCENT: f64 = 1.0;

/// This many of the busiest instructions count as hot in any case, so that a flat profile shows something.
const LEAST_HOT_ROWS: usize = 5;

/// A shorter gap is shown, since to say that it was left out would take about as much room.
const SHORTEST_GAP: usize = 3;

/// The summary has this many of the lines with the most self samples, and of those with the most in total.
const HOTTEST_LINES: usize = 4;

/// Returns the lines for the summary, the greatest total first.
pub(super) fn hottest_lines(annotation: &Annotation) -> Vec<&SourceLine> {
    let share =
        |line: &SourceLine, count: Count| greatest_share(&annotation.lines[line], &annotation.counts, count);
    let sort_by = |lines: &mut Vec<&SourceLine>, count| {
        lines.sort_by(|a, b| share(b, count).total_cmp(&share(a, count)).then(a.cmp(b)));
    };
    let mut hottest = Vec::new();
    for count in [LANDED, TOTAL] {
        let mut lines: Vec<_> = annotation.lines.keys().filter(|line| share(line, count) > 0.0).collect();
        sort_by(&mut lines, count);
        hottest.extend(lines.into_iter().take(HOTTEST_LINES));
    }
    sort_by(&mut hottest, TOTAL);
    hottest.dedup();
    hottest
}

/// Returns for each row whether it is hot, or within `context` rows of one that is.
pub(super) fn hot_stretches(annotation: &Annotation, context: usize) -> Vec<bool> {
    let mut is_shown = vec![false; annotation.rows.len()];
    for hot in hot_rows(annotation) {
        let end = hot.saturating_add(context).min(is_shown.len() - 1);
        is_shown[hot.saturating_sub(context)..=end].fill(true);
    }
    // Without any hot row there is nothing to prefer.
    let has_hot_row = is_shown.contains(&true);
    for stretch in is_shown.chunk_by_mut(|a, b| a == b) {
        if stretch.len() < SHORTEST_GAP || !has_hot_row {
            stretch.fill(true);
        }
    }
    is_shown
}

fn hot_rows(annotation: &Annotation) -> Vec<usize> {
    let heat_of = |row: &Row| heat(&row.counts, &annotation.counts);
    let rows = &annotation.rows;
    let mut sampled: Vec<_> = (0..rows.len()).filter(|&index| heat_of(&rows[index]) > 0.0).collect();
    sampled.sort_by_key(|&index| Reverse(rank(&rows[index].counts, &annotation.counts)));
    let hot_count = sampled.partition_point(|&index| heat_of(&rows[index]) >= HOT_PERCENT);
    sampled.truncate(hot_count.max(LEAST_HOT_ROWS));
    sampled
}

/// Returns the greatest percentage that a part of a function has of any of the function's counts.
pub(super) fn heat(part: &[Counts], whole: &[Counts]) -> f64 {
    greatest_share(part, whole, LANDED).max(greatest_share(part, whole, TOTAL))
}

fn greatest_share(part: &[Counts], whole: &[Counts], count: Count) -> f64 {
    let shares = part.iter().zip(whole).map(|(part, whole)| percent(count(part), count(whole)));
    shares.fold(0.0, f64::max)
}

/// Returns a key that sorts as [`heat`] does. The bits of floats that are not negative have their order.
pub(super) fn rank(part: &[Counts], whole: &[Counts]) -> u64 {
    heat(part, whole).to_bits()
}
