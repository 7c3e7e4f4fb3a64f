//! Writing the text of `pmcstat -G`.

use super::syntax::{COUNT_WIDTH, FILE_SEPARATOR, UNKNOWN_FILE};
use crate::formats::job::Job;
use crate::sink::Sink;
use crate::units::percent;
use pmcconv_model::{Account, Detail, Error, EventId, Frame, FrameId, Image, Row, Stacks, tally};
use rayon::prelude::*;
use std::io::{self, BufWriter, Write};

const BUFFER_LEN: usize = 64 << 10;
/// pmcstat cuts a share to this many characters, as in `07.50` and `100.0`.
const SHARE_WIDTH: usize = 5;

pub(crate) fn write(job: &Job<'_>, sink: Sink<'_>) -> Result<Account, Error> {
    let mut view = job.view.clone();
    view.group_by.clear();
    let stacks = tally(job.profile, &view, Detail::Function)?;
    let writer =
        TreeWriter { stacks: &stacks, paths: job.profile.images.iter().map(path_to_write).collect() };
    let mut sink = BufWriter::with_capacity(BUFFER_LEN, sink);
    // pmcstat begins with the event that was set up last.
    for &event in view.events.iter().rev() {
        let total = stacks.account.kept[event.index()].weight;
        if total > 0 {
            writeln!(sink, "@ {} [{total} samples]\n", job.profile.events[event.index()].name)?;
            writer.write_trees(event, total, &mut sink)?;
        }
    }
    sink.flush()?;
    Ok(stacks.account)
}

/// A path must not hold the separator, because a reader splits a line at the last one.
fn path_to_write(image: &Image) -> String {
    let path = image.path_text().replace(FILE_SEPARATOR, " _ ");
    if path.is_empty() { UNKNOWN_FILE.into() } else { path }
}

/// One line of a tree, with the rows whose stacks agree from the sampled function up to its frame.
struct Subtree<'a> {
    rows: &'a [&'a Row],
    frame: FrameId,
    depth: usize,
    weight: u64,
    parent_weight: u64,
}

struct TreeWriter<'a> {
    stacks: &'a Stacks,
    /// It has one path for each image.
    paths: Vec<String>,
}

impl TreeWriter<'_> {
    fn write_trees(&self, event: EventId, total: u64, sink: &mut impl Write) -> io::Result<()> {
        let from_innermost = |row: &Row| self.stacks.stack(row).iter().rev();
        let mut rows: Vec<_> =
            self.stacks.rows.iter().filter(|row| row.event == event && row.amount.weight > 0).collect();
        rows.par_sort_unstable_by(|a, b| from_innermost(a).cmp(from_innermost(b)));

        let mut to_write = self.subtrees(&rows, 0, total);
        let mut previous_path = "";
        while let Some(subtree) = to_write.pop() {
            let frame = &self.stacks.frames[subtree.frame.index()];
            write_line_start(&subtree, frame, sink)?;
            let path = frame.image.map_or(UNKNOWN_FILE, |image| &self.paths[image.index()]);
            // Without a path after it, the end of such a label would be read as one.
            let looks_like_path = frame.label.contains(FILE_SEPARATOR.trim_end());
            if path != previous_path || subtree.depth == 0 || looks_like_path {
                write!(sink, "{FILE_SEPARATOR}{path}")?;
            }
            writeln!(sink)?;
            previous_path = path;
            to_write.extend(self.subtrees(subtree.rows, subtree.depth + 1, subtree.weight));
            let ends_tree = to_write.last().is_none_or(|next| next.depth == 0);
            if ends_tree {
                writeln!(sink)?;
            }
        }
        Ok(())
    }

    /// Groups sorted rows by their frame at `depth`. The heaviest comes last, to be popped first.
    fn subtrees<'a>(&self, rows: &'a [&'a Row], depth: usize, parent_weight: u64) -> Vec<Subtree<'a>> {
        let frame_of = |row: &Row| self.stacks.stack(row).iter().rev().nth(depth).copied();
        let mut subtrees = Vec::new();
        for rows in rows.chunk_by(|a, b| frame_of(a) == frame_of(b)).rev() {
            if let Some(frame) = frame_of(rows[0]) {
                let weight = rows.iter().map(|row| row.amount.weight).sum();
                subtrees.push(Subtree { rows, frame, depth, weight, parent_weight });
            }
        }
        subtrees.sort_by_key(|subtree| subtree.weight);
        subtrees
    }
}

/// Writes the share, the count and the function. pmcstat indents both the line and the function.
fn write_line_start(subtree: &Subtree<'_>, frame: &Frame, sink: &mut impl Write) -> io::Result<()> {
    let share = format!("{:0SHARE_WIDTH$.2}", percent(subtree.weight, subtree.parent_weight));
    let count = format!(" [{}] ", subtree.weight);
    let depth = subtree.depth;
    write!(sink, "{:depth$}{share:.SHARE_WIDTH$}% {count:<COUNT_WIDTH$}{:depth$}{}", "", "", frame.label)
}
