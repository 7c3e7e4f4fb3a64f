//! The margin that shows a function's loops and jumps.
//!
//! ```text
//! ,-->  a jump's target, and the start of a loop
//! |,->
//! || v  a jump forward
//! |`-^  a jump back, which closes the inner loop
//! `--^
//! ```

use crate::report::annotation::{Flow, Row};
use std::collections::BTreeMap;

/// Loops that nest deeper get no bracket, and their jumps are only marked.
const MAX_LANES: usize = 4;

/// The rows from a loop's first instruction to the last jump back to it.
#[derive(Clone, Copy)]
struct Loop {
    head: usize,
    tail: usize,
}

pub(super) struct Margin {
    /// For each row that jumps within the function, the row that it jumps to.
    targets: Vec<Option<usize>>,
    is_target: Vec<bool>,
    /// The loops of one lane do not overlap. The innermost lane is first.
    lanes: Vec<Vec<Loop>>,
}

impl Margin {
    pub fn new(rows: &[Row], is_shown: &[bool]) -> Self {
        let targets = target_rows(rows);
        let mut is_target = vec![false; rows.len()];
        for &target in targets.iter().flatten() {
            is_target[target] = true;
        }
        let mut margin = Self { targets, is_target, lanes: Vec::new() };
        for candidate in margin.jumps_back() {
            // A bracket with neither end in sight would say little, and take a lane.
            if (is_shown[candidate.head] || is_shown[candidate.tail])
                && let Some(lane) = margin.free_lane(candidate)
                && margin.can_repeat(candidate, rows)
            {
                margin.lanes.resize(margin.lanes.len().max(lane + 1), Vec::new());
                margin.lanes[lane].push(candidate);
            }
        }
        margin
    }

    /// Returns the span of the last jump back to each target, the shortest first.
    fn jumps_back(&self) -> Vec<Loop> {
        let mut by_head = BTreeMap::new();
        for (tail, &target) in self.targets.iter().enumerate() {
            if let Some(head) = target.filter(|&head| head < tail) {
                by_head.insert(head, Loop { head, tail });
            }
        }
        let mut spans: Vec<_> = by_head.into_values().collect();
        spans.sort_by_key(|span| span.tail - span.head);
        spans
    }

    fn free_lane(&self, new: Loop) -> Option<usize> {
        let overlaps = |other: &Loop| other.head <= new.tail && new.head <= other.tail;
        let outermost_taken = self.lanes.iter().rposition(|lane| lane.iter().any(overlaps));
        let lane = outermost_taken.map_or(0, |taken| taken + 1);
        (lane < MAX_LANES).then_some(lane)
    }

    /// Whether the head leads to the tail. A jump back to a shared exit or a cold part is no loop.
    fn can_repeat(&self, span: Loop, rows: &[Row]) -> bool {
        if rows[span.head].symbol != rows[span.tail].symbol {
            return false;
        }
        let mut is_reached = vec![false; rows.len()];
        let mut pending = vec![span.head];
        while let Some(index) = pending.pop() {
            if std::mem::replace(&mut is_reached[index], true) {
                continue;
            }
            // An indirect jump within the span, as of a switch, may lead anywhere.
            let is_switch = rows[index].flow == Flow::Jump(None) && (span.head..span.tail).contains(&index);
            if index == span.tail || is_switch {
                return true;
            }
            pending.extend(self.targets[index]);
            let has_next = rows.get(index + 1).is_some_and(|next| next.symbol == rows[index].symbol);
            if has_next && !matches!(rows[index].flow, Flow::Jump(_) | Flow::Return) {
                pending.push(index + 1);
            }
        }
        false
    }

    pub fn has_jumps(&self) -> bool {
        self.is_target.contains(&true)
    }

    pub fn has_loops(&self) -> bool {
        !self.lanes.is_empty()
    }

    /// Draws the margin of an instruction.
    pub fn beside(&self, row: usize) -> String {
        let mut text = String::new();
        let mut filler = ' ';
        for lane in self.lanes.iter().rev() {
            let around = lane.iter().find(|span| (span.head..=span.tail).contains(&row));
            let corner = match around {
                Some(span) if span.head == row => Some(','),
                Some(span) if self.targets[row] == Some(span.head) => {
                    Some(if span.tail == row { '`' } else { '+' })
                }
                _ => None,
            };
            text.push(corner.unwrap_or(if around.is_some() { '|' } else { filler }));
            if corner.is_some() {
                filler = '-';
            }
        }
        let mark = match self.targets[row] {
            Some(target) if target > row => 'v',
            Some(_) => '^',
            None if self.is_target[row] => '>',
            None => ' ',
        };
        self.finish(text, filler, mark)
    }

    /// Draws the margin of a line of text that stands between an instruction and the one before.
    pub fn above(&self, row: usize) -> String {
        let passes = |lane: &Vec<Loop>| lane.iter().any(|span| span.head < row && row <= span.tail);
        let bars = self.lanes.iter().rev().map(|lane| if passes(lane) { '|' } else { ' ' });
        self.finish(bars.collect(), ' ', ' ')
    }

    fn finish(&self, mut lanes: String, filler: char, mark: char) -> String {
        if self.has_loops() {
            lanes.push(filler);
        }
        if self.has_jumps() {
            lanes.extend([mark, ' ']);
        }
        lanes
    }
}

/// Returns for each row the row that it jumps to, if that is one of them.
fn target_rows(rows: &[Row]) -> Vec<Option<usize>> {
    let mut by_address: BTreeMap<u64, Vec<usize>> = BTreeMap::new();
    for (index, row) in rows.iter().enumerate() {
        by_address.entry(row.address).or_default().push(index);
    }
    let target_of = |row: &Row| {
        let (Flow::Jump(Some(target)) | Flow::Branch(Some(target))) = row.flow else {
            return None;
        };
        // The sections of a kernel module each count from zero, so rows can share an address.
        by_address.get(&target)?.iter().copied().min_by_key(|&index| rows[index].symbol != row.symbol)
    };
    rows.iter().map(target_of).collect()
}
