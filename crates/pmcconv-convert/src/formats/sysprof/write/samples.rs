//! The pass over the samples, which writes a sample frame for each and gathers what must follow them.

use super::pid_map::{NO_CPU, PidMap};
use super::stack_encoder::{StackEncoder, Word};
use super::tracks::{TimeSteps, Tracks};
use super::used_address::UsedAddress;
use crate::formats::job::Job;
use crate::sink::Sink;
use pmcconv_model::{
    Account, Amount, Detail, Error, EventId, Frame, NamedBatch, NamedSample, PerWorker, Weight, stream,
};
use std::sync::{Mutex, MutexGuard, PoisonError};
use sysprof_capture::{Writer, sample_head};

/// A sample frame has this many words before its addresses.
const HEAD_WORDS: usize = 4;

pub(super) struct WrittenSamples {
    pub frames: Vec<Frame>,
    pub account: Account,
    /// Each worker's own list, which may hold repeats.
    pub used_addresses: Vec<Vec<UsedAddress>>,
    pub tracks: Tracks,
    /// How many samples were too deep, and lost their outermost frames.
    pub cut_samples: u64,
}

/// A capture has one call graph, so only the view's first event is written as samples. All other
/// events are read too, and only feed the tracks.
pub(super) fn write(
    writer: &mut Writer<Sink<'_>>,
    job: &Job<'_>,
    pid_map: &PidMap,
) -> Result<WrittenSamples, Error> {
    let profile = job.profile;
    let mut view = job.view.clone();
    view.events = (0..profile.events.len()).map(EventId::at).collect();
    view.weight = Weight::Samples;

    let layout = CaptureLayout {
        main_event: job.view.events.first().copied(),
        start: profile.span.start,
        steps: TimeSteps::of(profile),
        pid_map,
    };
    let workers = PerWorker::<SampleWorker>::default();
    let buffers = BufferPool::default();
    let encode = |batch: NamedBatch<'_>| {
        let mut words = buffers.take();
        workers.with(|worker| worker.encode_batch(batch, &layout, &mut words));
        words
    };
    let (frames, mut account) = stream(profile, &view, Detail::Function, encode, |words, _| {
        writer.write_encoded(words.as_flattened())?;
        buffers.give_back(words);
        Ok(())
    })?;

    for (index, kept) in account.kept.iter_mut().enumerate() {
        if Some(EventId::at(index)) != layout.main_event {
            *kept = Amount::default();
        }
    }
    let mut written = WrittenSamples {
        frames,
        account,
        used_addresses: Vec::new(),
        tracks: Tracks::default(),
        cut_samples: 0,
    };
    for SampleWorker { encoder, tracks } in workers.into_states() {
        written.tracks.merge(&tracks);
        written.cut_samples += encoder.cut_samples;
        written.used_addresses.push(encoder.used.into_list());
    }
    Ok(written)
}

/// What every worker must know to place a sample in the capture.
struct CaptureLayout<'a> {
    main_event: Option<EventId>,
    /// The time in the profile that is the capture's time 0.
    start: i64,
    steps: TimeSteps,
    pid_map: &'a PidMap,
}

#[derive(Default)]
struct SampleWorker {
    encoder: StackEncoder,
    tracks: Tracks,
}

impl SampleWorker {
    #[inline]
    fn encode_batch(&mut self, batch: NamedBatch<'_>, layout: &CaptureLayout<'_>, words: &mut Vec<Word>) {
        let frames = batch.frames();
        self.encoder.begin_batch(frames.len(), |frame| frames[frame.index()].is_kernel, layout.pid_map);
        batch.for_each(|named| {
            if Some(named.sample.event) == layout.main_event {
                self.tracks.add_to_cpu(layout.steps, &named);
                self.encode_sample(&named, layout, words);
            } else {
                self.tracks.add_to_event(layout.steps, named.sample);
            }
        });
    }

    /// The head holds the number of addresses, so it is filled in after them.
    #[inline(always)]
    fn encode_sample(&mut self, named: &NamedSample<'_>, layout: &CaptureLayout<'_>, words: &mut Vec<Word>) {
        let sample = named.sample;
        let thread = layout.pid_map.threads[sample.thread.index()];
        let frame_start = words.len();
        words.extend_from_slice(&[Word::default(); HEAD_WORDS]);
        self.encoder.encode(named.stack, named.stack_number, thread, words);

        let time = (sample.time - layout.start).max(0);
        let cpu = sample.cpu.and_then(|cpu| cpu.0.try_into().ok()).unwrap_or(NO_CPU);
        let (head, addresses) = words[frame_start..].split_at_mut(HEAD_WORDS);
        let head_bytes = sample_head(time, cpu, thread.pid, thread.tid, addresses.len());
        head.as_flattened_mut().copy_from_slice(&head_bytes.expect("the encoder cuts stacks to fit"));
    }
}

/// Buffers that have been written out. Using them again spares the page faults of new ones.
#[derive(Default)]
struct BufferPool(Mutex<Vec<Vec<Word>>>);

impl BufferPool {
    fn take(&self) -> Vec<Word> {
        self.lock().pop().unwrap_or_default()
    }

    fn give_back(&self, mut buffer: Vec<Word>) {
        buffer.clear();
        self.lock().push(buffer);
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Vec<Word>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
