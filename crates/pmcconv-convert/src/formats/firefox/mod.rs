//! Writing the Firefox Profiler's processed format.

mod json;
mod marker;
mod tracks;

use crate::formats::job::Job;
use crate::limits;
use crate::sink::Sink;
use pmcconv_model::{Account, Detail, Diagnostic, Error, NamedBatch, TimeOrder, Weight, stream};
use tracks::{ThreadSample, Tracks};

pub(crate) fn write(job: &Job<'_>, sink: Sink<'_>) -> Result<Account, Error> {
    job.needs_times("a Firefox profile")?;
    let mut view = job.view.clone();
    view.weight = Weight::Samples;
    let mut tracks = Tracks::new(job.profile, job.event().map_or("pmcconv", |event| &event.name));

    let mut order = TimeOrder::default();
    let mut sample_count = 0;
    let (_, mut account) = stream(job.profile, &view, Detail::Kind, timed_samples, |samples, progress| {
        sample_count += samples.len();
        order.add(samples);
        while let Some((time, sample)) = order.pop_until(progress.horizon) {
            tracks.add_sample(time, &sample, progress.frames);
        }
        limits::FIREFOX_SAMPLES.check(sample_count)
    })?;
    if tracks.has_clipped_weights() || job.view.weight != Weight::Samples {
        let message = "a Firefox profile counts samples, or sizes below 2 GiB, and no other weight";
        account.diagnostics.push(Diagnostic::warning(message));
    }
    json::write(&tracks.finish(), sink)?;
    Ok(account)
}

/// Copies a batch's samples in the form that [`TimeOrder`] takes.
fn timed_samples(batch: NamedBatch<'_>) -> Vec<(i64, ThreadSample)> {
    let mut samples = Vec::new();
    batch.for_each(|named| {
        let sample =
            ThreadSample { thread: named.sample.thread, weight: named.weight, stack: named.stack.into() };
        samples.push((named.sample.time, sample));
    });
    samples
}
