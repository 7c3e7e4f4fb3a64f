//! Folded stacks.

use crate::formats::export::{Job, Sink};
use pmcconv_model::{Account, Detail, Error, Frame, Row, Stacks, tally};
use rayon::prelude::*;

/// Rows are formatted in pieces of about this many bytes.
const PIECE_LEN: usize = 256 << 10;

/// A label with its `;`. Most fit, and then take one fetch from memory and a copy of fixed length.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
struct Label {
    bytes: [u8; 31],
    /// 0 if it does not fit.
    len: u8,
}

impl Label {
    fn new(frame: &Frame) -> Self {
        let (mut label, text) = (Self { bytes: [b';'; 31], len: 0 }, frame.label.as_bytes());
        if text.len() < label.bytes.len() {
            label.bytes[..text.len()].copy_from_slice(text);
            label.len = text.len() as u8 + 1;
        }
        label
    }
}

pub(crate) fn write(job: &Job<'_>, sink: Sink<'_>) -> Result<Account, Error> {
    let stacks = tally(job.profile, job.view, Detail::Label)?;
    let labels: Vec<_> = stacks.frames.par_iter().map(Label::new).collect();
    let some_frames = stacks.frames.iter().step_by(stacks.frames.len() / 1024 + 1);
    let label_len =
        some_frames.clone().map(|frame| frame.label.len()).sum::<usize>() / some_frames.len().max(1) + 1;
    let mut len = 0;
    let pieces = stacks.rows.split_inclusive(|row| {
        len = if len >= PIECE_LEN { 0 } else { len } + stacks.stack(row).len() * label_len;
        len >= PIECE_LEN
    });
    let pieces: Vec<_> = pieces.collect();

    // One set of buffers is written while the other is filled.
    let wave_len = 8 * rayon::current_num_threads();
    let (mut full, mut empty) = (Vec::<Vec<u8>>::new(), Vec::new());
    for wave in pieces.chunks(wave_len).chain([&[][..]]) {
        empty.resize_with(wave.len(), Vec::new);
        let fill =
            || empty.par_iter_mut().zip(wave).for_each(|(text, rows)| format(&stacks, &labels, rows, text));
        rayon::join(|| full.iter().try_for_each(|text| sink.write_all(text)), fill).0?;
        std::mem::swap(&mut full, &mut empty);
    }
    Ok(stacks.into_account())
}

fn format(stacks: &Stacks, labels: &[Label], rows: &[Row], text: &mut Vec<u8>) {
    text.clear();
    // Where each frame of the line before ends. Sorted rows share most of their stack with it.
    let (mut before, mut start, mut ends) = (None::<&Row>, 0, Vec::new());
    for (row, stack) in stacks.walk(rows) {
        let same_group = before.filter(|before| before.group == row.group);
        let shared =
            same_group.map_or(0, |b| stacks.stack(b).iter().zip(stack).take_while(|(a, b)| a == b).count());
        let start_before = std::mem::replace(&mut start, text.len());
        ends.truncate(shared);
        match ends.last() {
            Some(&end) => text.extend_from_within(start_before..start_before + end - 1),
            None => stacks.groups[row.group.index()].labels.iter().for_each(|label| {
                text.extend_from_slice(label.as_bytes());
                text.push(b';');
            }),
        }
        text.extend((shared > 0).then_some(b';'));
        for frame in &stack[shared..] {
            let (label, end) = (&labels[frame.index()], text.len());
            if label.len > 0 {
                text.extend_from_slice(&label.bytes);
                text.truncate(end + usize::from(label.len));
            } else {
                text.extend_from_slice(stacks.frames[frame.index()].label.as_bytes());
                text.push(b';');
            }
            ends.push(text.len() - start);
        }
        text.pop();
        text.push(b' ');
        text.extend_from_slice(itoa::Buffer::new().format(row.amount.weight).as_bytes());
        text.push(b'\n');
        before = Some(row);
    }
}
