//! Folded stacks.

use super::{Job, Sink};
use pmcconv_model::{Account, Detail, Error, Row, Stacks, tally};
use rayon::prelude::*;

/// Rows are formatted in pieces of about this many bytes.
const PIECE_LEN: usize = 256 << 10;

/// Every label with its `;`, side by side, which is kinder to the cache than a string for each.
struct Labels {
    text: Vec<u8>,
    ends: Vec<usize>,
}

pub(super) fn write(job: &Job<'_>, sink: Sink<'_>) -> Result<Account, Error> {
    let stacks = tally(job.profile, job.view, Detail::Label)?;
    let mut labels = Labels { text: Vec::new(), ends: vec![0] };
    for frame in &stacks.frames {
        labels.text.extend_from_slice(frame.label.as_bytes());
        labels.text.push(b';');
        labels.ends.push(labels.text.len());
    }
    let label_len = labels.text.len() / stacks.frames.len().max(1) + 1;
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

fn format(stacks: &Stacks, labels: &Labels, rows: &[Row], text: &mut Vec<u8>) {
    text.clear();
    // Where each frame of the line before ends. Sorted rows share most of their stack with it.
    let (mut before, mut start, mut ends) = (None::<&Row>, 0, Vec::new());
    for row in rows {
        let stack = stacks.stack(row);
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
            text.extend_from_slice(&labels.text[labels.ends[frame.index()]..labels.ends[frame.index() + 1]]);
            ends.push(text.len() - start);
        }
        text.pop();
        text.push(b' ');
        text.extend_from_slice(itoa::Buffer::new().format(row.amount.weight).as_bytes());
        text.push(b'\n');
        before = Some(row);
    }
}
