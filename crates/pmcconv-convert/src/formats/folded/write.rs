//! Writing folded stacks.
//!
//! The output can be far larger than the profile, so this is written for speed. Chunks of lines are
//! formatted in parallel while earlier ones are written. The rows are sorted, so a line shares most of
//! its stack with the line before, and copies that part in one go. After `main;read;copy 7`, the line
//! for `main;read;wait` is a copy of `main;read;` and then the one label `wait`.

use crate::formats::job::Job;
use crate::sink::Sink;
use pmcconv_model::{Account, Detail, Error, Frame, FrameId, Row, Stacks, tally};
use rayon::prelude::*;
use std::io;

/// A chunk of rows gives about this many bytes.
const CHUNK_LEN: usize = 256 << 10;
/// Each thread gets this many chunks in a round, which evens out their work.
const CHUNKS_PER_THREAD: usize = 8;
/// The mean length of a label is estimated from about this many.
const LABELS_TO_MEASURE: usize = 1024;
/// With its length, a [`ShortLabel`] fills half a cache line.
const SHORT_LABEL_CAPACITY: usize = 31;

pub(crate) fn write(job: &Job<'_>, sink: Sink<'_>) -> Result<Account, Error> {
    let stacks = tally(job.profile, job.view, Detail::Label)?;
    write_lines(&stacks, sink)?;
    Ok(stacks.into_account())
}

fn write_lines(stacks: &Stacks, sink: Sink<'_>) -> io::Result<()> {
    let formatter =
        LineFormatter { stacks, short_labels: stacks.frames.par_iter().map(ShortLabel::new).collect() };
    let mut write_all = |texts: &[Vec<u8>]| texts.iter().try_for_each(|text| sink.write_all(text));
    // One set of buffers is written while the other is filled.
    let mut full = Vec::new();
    let mut filling = Vec::new();
    for round in split_into_chunks(stacks).chunks(CHUNKS_PER_THREAD * rayon::current_num_threads()) {
        filling.resize_with(round.len(), Vec::new);
        let fill = || filling.par_iter_mut().zip(round).for_each(|(text, rows)| formatter.format(rows, text));
        let (written, ()) = rayon::join(|| write_all(&full), fill);
        written?;
        std::mem::swap(&mut full, &mut filling);
    }
    write_all(&full)
}

fn split_into_chunks(stacks: &Stacks) -> Vec<&[Row]> {
    let bytes_per_frame = mean_label_len(&stacks.frames) + ";".len();
    let mut chunk_len = 0;
    let ends_chunk = |row: &Row| {
        chunk_len += stacks.stack(row).len() * bytes_per_frame;
        let is_full = chunk_len >= CHUNK_LEN;
        if is_full {
            chunk_len = 0;
        }
        is_full
    };
    stacks.rows.split_inclusive(ends_chunk).collect()
}

fn mean_label_len(frames: &[Frame]) -> usize {
    let measured = frames.iter().step_by(frames.len() / LABELS_TO_MEASURE + 1);
    let count = measured.len().max(1);
    measured.map(|frame| frame.label.len()).sum::<usize>() / count
}

/// A label with its `;`. Most fit, and then take one fetch from memory and a copy of fixed length.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
struct ShortLabel {
    bytes: [u8; SHORT_LABEL_CAPACITY],
    /// This is 0 if the label does not fit.
    len: u8,
}

impl ShortLabel {
    fn new(frame: &Frame) -> Self {
        let text = frame.label.as_bytes();
        let mut label = Self { bytes: [b';'; SHORT_LABEL_CAPACITY], len: 0 };
        if text.len() < SHORT_LABEL_CAPACITY {
            label.bytes[..text.len()].copy_from_slice(text);
            label.len = text.len() as u8 + 1;
        }
        label
    }
}

struct LineFormatter<'a> {
    stacks: &'a Stacks,
    /// It has one label for each frame.
    short_labels: Vec<ShortLabel>,
}

impl LineFormatter<'_> {
    /// Replaces `text` with the lines of `rows`.
    fn format(&self, rows: &[Row], text: &mut Vec<u8>) {
        text.clear();
        let mut previous_row = None;
        let mut previous_start = 0;
        // For each frame of the previous line, this has the length of the line up to and with its `;`.
        let mut frame_ends = Vec::new();
        for (row, stack) in self.stacks.walk(rows) {
            let start = text.len();
            let shared = previous_row.map_or(0, |previous| self.shared_frames(previous, row));
            frame_ends.truncate(shared);
            if let Some(&end) = frame_ends.last() {
                // The `;` is not copied, because a space has replaced it if the previous stack ended here.
                text.extend_from_within(previous_start..previous_start + end - 1);
                text.push(b';');
            } else {
                self.append_group(row, text);
            }
            for &frame in &stack[shared..] {
                self.append_frame(frame, text);
                frame_ends.push(text.len() - start);
            }
            text.pop();
            text.push(b' ');
            text.extend_from_slice(itoa::Buffer::new().format(row.amount.weight).as_bytes());
            text.push(b'\n');
            previous_row = Some(row);
            previous_start = start;
        }
    }

    /// Counts the outermost frames that the lines of two rows have in common.
    #[inline]
    fn shared_frames(&self, first: &Row, second: &Row) -> usize {
        if first.group != second.group {
            return 0;
        }
        self.stacks.stack(first).iter().zip(self.stacks.stack(second)).take_while(|(a, b)| a == b).count()
    }

    fn append_group(&self, row: &Row, text: &mut Vec<u8>) {
        for label in &self.stacks.groups[row.group.index()].labels {
            text.extend_from_slice(label.as_bytes());
            text.push(b';');
        }
    }

    #[inline]
    fn append_frame(&self, frame: FrameId, text: &mut Vec<u8>) {
        let label = &self.short_labels[frame.index()];
        if label.len > 0 {
            let end = text.len() + usize::from(label.len);
            text.extend_from_slice(&label.bytes);
            text.truncate(end);
        } else {
            text.extend_from_slice(self.stacks.frames[frame.index()].label.as_bytes());
            text.push(b';');
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::builder::name_table::NewFrame;
    use crate::builder::new_sample::NewSample;
    use crate::builder::profile_builder::ProfileBuilder;
    use pmcconv_model::{Event, EventId, GroupBy, Process, Profile, Thread, View};

    /// Its names have lengths on both sides of what a short label holds.
    fn random_profile() -> Result<Profile, Error> {
        let mut random = fastrand::Rng::with_seed(1);
        let mut builder = ProfileBuilder::new("test");
        let event = builder.add_event(Event::new("cycles"))?;
        let file = builder.user_file("")?;
        let mut frames = Vec::new();
        for len in [1, SHORT_LABEL_CAPACITY - 1, SHORT_LABEL_CAPACITY, 500] {
            frames.push(builder.frame(NewFrame::new(file, &"f".repeat(len)))?);
        }
        for name in ["one", "two"] {
            let process = builder.add_process(Process::new(1, Some(name.into())))?;
            let thread = builder.add_thread(Thread::new(process, None, None))?;
            for _ in 0..2000 {
                let stack = (0..random.usize(1..10)).map(|_| frames[random.usize(..frames.len())]);
                builder.add_sample(NewSample::of(event).thread(thread), stack)?;
            }
        }
        Ok(builder.finish())
    }

    #[test]
    fn lines_are_the_labels_joined() {
        let mut view = View::default();
        view.events.push(EventId(0));
        view.group_by.push(GroupBy::Process);
        let stacks = tally(&random_profile().unwrap(), &view, Detail::Label).unwrap();
        assert!(split_into_chunks(&stacks).len() > CHUNKS_PER_THREAD);

        let mut expected = String::new();
        for row in &stacks.rows {
            let frames = stacks.stack(row).iter();
            let labels: Vec<_> = frames.map(|frame| &*stacks.frames[frame.index()].label).collect();
            let process = &stacks.groups[row.group.index()].labels[0];
            expected += &format!("{process};{} {}\n", labels.join(";"), row.amount.weight);
        }
        let mut written = Vec::new();
        let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        one_thread.install(|| write_lines(&stacks, &mut written)).unwrap();
        assert!(written == expected.as_bytes());
    }
}
