//! Writing the text of `perf script`, in time order.
//!
//! Each sample is a heading, a line for each frame from the innermost out, and an empty line:
//!
//! ```text
//! nginx 812/100233 [003] 1.204511: 1 cycles:
//!         ffffffff80d1c2a0 tcp_output (/boot/kernel/kernel)
//! ```
//!
//! The text is many times the size of the input. So samples wait for their turn as numbers, and become
//! text in parallel just before they are written.

mod formatter;

use crate::formats::job::Job;
use crate::sink::Sink;
use formatter::{Heading, QueuedSample, SampleFormatter};
use pmcconv_model::{Account, Detail, Error, NamedBatch, Sample, TimeOrder, stream};
use rayon::prelude::*;
use std::io;
use std::sync::Arc;

/// One task formats this many samples.
const SAMPLES_PER_PIECE: usize = 256;
/// This many pieces are formatted together, and then written.
const PIECES_PER_ROUND: usize = 32;

pub(crate) fn write(job: &Job<'_>, sink: Sink<'_>) -> Result<Account, Error> {
    job.needs_times("perf script text")?;
    let mut writer = TextWriter {
        sink,
        formatter: SampleFormatter::new(job),
        samples: Vec::new(),
        pieces: vec![Vec::new(); PIECES_PER_ROUND],
    };
    let mut order = TimeOrder::default();
    let (_, account) = stream(job.profile, job.view, Detail::Address, timed_samples, |samples, progress| {
        writer.formatter.add_frames(progress.frames);
        order.add(samples);
        while let Some((time, sample)) = order.pop_until(progress.horizon) {
            writer.push(time, sample)?;
        }
        Ok(())
    })?;
    writer.write_round()?;
    writer.sink.flush()?;
    Ok(account)
}

/// Returns a batch's samples in the form that [`TimeOrder`] takes.
fn timed_samples(batch: NamedBatch<'_>) -> Vec<(i64, QueuedSample)> {
    let mut frames = Vec::new();
    let mut headings = Vec::new();
    let mut stacks = Vec::new();
    batch.for_each(|named| {
        let start = frames.len();
        frames.extend_from_slice(named.stack);
        let &Sample { time, thread, cpu, .. } = named.sample;
        headings.push((time, Heading { thread, cpu, weight: named.weight }));
        stacks.push(start..frames.len());
    });
    let frames: Arc<[_]> = frames.into();
    let queued = headings.into_iter().zip(stacks).map(|((time, heading), stack)| {
        (time, QueuedSample { heading, batch_frames: Arc::clone(&frames), stack })
    });
    queued.collect()
}

struct TextWriter<'a, 'sink> {
    sink: Sink<'sink>,
    formatter: SampleFormatter<'a>,
    /// The samples of the next round, with their times.
    samples: Vec<(i64, QueuedSample)>,
    /// Every round uses these buffers again.
    pieces: Vec<Vec<u8>>,
}

impl TextWriter<'_, '_> {
    fn push(&mut self, time: i64, sample: QueuedSample) -> io::Result<()> {
        self.samples.push((time, sample));
        if self.samples.len() == SAMPLES_PER_PIECE * PIECES_PER_ROUND {
            self.write_round()?;
        }
        Ok(())
    }

    fn write_round(&mut self) -> io::Result<()> {
        let Self { sink, formatter, samples, pieces } = self;
        samples.par_chunks(SAMPLES_PER_PIECE).zip(&mut *pieces).for_each(|(samples, piece)| {
            for (time, sample) in samples {
                formatter.format(*time, sample, piece);
            }
        });
        samples.clear();
        for piece in pieces {
            sink.write_all(piece)?;
            piece.clear();
        }
        Ok(())
    }
}
