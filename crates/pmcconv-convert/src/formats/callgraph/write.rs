//! The text of `pmcstat -G`: a section for each event, with trees from sampled functions to their callers.

use crate::formats::export::{Job, Sink};
use pmcconv_model::{Account, Detail, Error, FrameId, Row, Stacks, tally};
use rayon::prelude::*;
use std::io::{self, BufWriter, Write};

pub(crate) fn write(job: &Job<'_>, sink: Sink<'_>) -> Result<Account, Error> {
    let mut view = job.view.clone();
    view.group_by.clear();
    let stacks = tally(job.profile, &view, Detail::Function)?;
    let paths: Vec<_> =
        job.profile.images.iter().map(|image| image.path_text().replace(" @ ", " _ ")).collect();
    let mut sink = BufWriter::with_capacity(1 << 16, sink);
    // pmcstat puts the last allocated first.
    for &event in view.events.iter().rev() {
        let mut rows: Vec<_> =
            stacks.rows.iter().filter(|row| row.event == event && row.amount.weight > 0).collect();
        rows.par_sort_unstable_by(|a, b| stacks.stack(a).iter().rev().cmp(stacks.stack(b).iter().rev()));
        let total = stacks.account.kept[event.index()].weight;
        if total > 0 {
            writeln!(sink, "@ {} [{total} samples]\n", job.profile.events[event.index()].name)?;
            write_trees(&mut sink, &rows, total, &stacks, &paths)?;
        }
    }
    sink.flush()?;
    Ok(stacks.account)
}

/// The rows whose stacks agree up to `depth` frames from the leaf.
struct Node<'a> {
    rows: &'a [&'a Row],
    frame: FrameId,
    depth: usize,
    count: u64,
    parent_count: u64,
}

/// The heaviest is last.
fn callers<'a>(stacks: &Stacks, rows: &'a [&'a Row], depth: usize, parent_count: u64) -> Vec<Node<'a>> {
    let frame = |row: &Row| stacks.stack(row).iter().rev().nth(depth).copied();
    let nodes = rows.chunk_by(|a, b| frame(a) == frame(b)).rev().filter_map(|rows| {
        let count = rows.iter().map(|row| row.amount.weight).sum();
        Some(Node { rows, frame: frame(rows[0])?, depth, count, parent_count })
    });
    let mut nodes: Vec<_> = nodes.collect();
    nodes.sort_by_key(|node| node.count);
    nodes
}

fn write_trees(
    sink: &mut impl Write,
    rows: &[&Row],
    total: u64,
    stacks: &Stacks,
    paths: &[String],
) -> io::Result<()> {
    let (mut to_write, mut last_path) = (callers(stacks, rows, 0, total), "");
    while let Some(Node { rows, frame, depth, count, parent_count }) = to_write.pop() {
        let frame = &stacks.frames[frame.index()];
        let share = format!("{:05.2}", crate::units::percent(count, parent_count));
        let count_field = format!(" [{count}] ");
        write!(sink, "{:depth$}{}% {count_field:<12}{:depth$}{}", "", &share[..5], "", frame.label)?;
        let path = frame
            .image
            .map(|image| paths[image.index()].as_str())
            .filter(|path| !path.is_empty())
            .unwrap_or("[unknown]");
        if std::mem::replace(&mut last_path, path) != path || depth == 0 || frame.label.contains(" @") {
            write!(sink, " @ {path}")?;
        }
        to_write.extend(callers(stacks, rows, depth + 1, count));
        sink.write_all(if to_write.last().is_none_or(|next| next.depth == 0) { b"\n\n" } else { b"\n" })?;
    }
    Ok(())
}
