//! The text of `perf script`, in time order.

use crate::formats::export::{Job, Sink};
use pmcconv_model::{
    Account, Detail, Error, Frame, GroupBy, NamedBatch, NamedSample, TimeOrder, printable, stream,
};
use std::io::{BufWriter, Write};

pub(crate) fn write(job: &Job<'_>, sink: Sink<'_>) -> Result<Account, Error> {
    job.needs_times("perf script text")?;
    let paths: Vec<_> =
        job.profile.images.iter().map(|image| image.path_text().replace([' ', '(', ')'], "_")).collect();
    let event = job.event().map_or(String::new(), |event| event.name.replace(' ', "_"));
    let encode = |batch: NamedBatch<'_>| {
        let (frames, mut run) = (batch.frames(), Vec::new());
        batch.for_each(|named| {
            let mut text = heading(job, &named, &event).into_bytes();
            named
                .stack
                .iter()
                .rev()
                .for_each(|frame| add_frame(job, &frames[frame.index()], &paths, &mut text));
            text.push(b'\n');
            run.push((named.sample.time, text));
        });
        run
    };
    let (mut order, mut sink) = (TimeOrder::default(), BufWriter::with_capacity(1 << 16, sink));
    let (_, account) = stream(job.profile, job.view, Detail::Address, encode, |run, progress| {
        order.add(run);
        Ok(std::iter::from_fn(|| order.pop_until(progress.horizon))
            .try_for_each(|(_, text)| sink.write_all(&text))?)
    })?;
    sink.flush()?;
    Ok(account)
}

/// The period's place holds the sample's weight, since inferno adds those up.
fn heading(job: &Job<'_>, named: &NamedSample<'_>, event: &str) -> String {
    let (sample, profile) = (named.sample, job.profile);
    let (thread, process) = (&profile.threads[sample.thread.index()], profile.process_of(sample.thread));
    let name =
        if job.view.group_by.contains(&GroupBy::Thread) { thread.label() } else { process.label().into() };
    // A line that starts with `#` is a comment, and one that starts with a blank is a frame.
    let name = printable(&name);
    let name =
        Some(name.trim_start_matches([' ', '#'])).filter(|name| !name.is_empty()).unwrap_or("[unknown]");
    let (pid, tid) = (process.pid, thread.tid.map_or(process.pid.into(), i64::from));
    let cpu = sample.cpu.map_or(String::new(), |cpu| format!(" [{:03}]", cpu.0));
    let microseconds = (sample.time - profile.span.start).max(0) / 1000;
    let (seconds, fraction) = (microseconds / 1_000_000, microseconds % 1_000_000);
    format!("{name} {pid}/{tid}{cpu} {seconds}.{fraction:06}: {} {event}:\n", named.weight)
}

fn add_frame(job: &Job<'_>, frame: &Frame, paths: &[String], text: &mut Vec<u8>) {
    let base = frame.image.map_or(0, |image| job.profile.images[image.index()].base);
    let path = frame.image.map(|image| paths[image.index()].as_str());
    let path = path.filter(|path| !path.is_empty() && &*frame.label != "[unknown]").unwrap_or("[unknown]");
    let name = if frame.is_placeholder && frame.label.starts_with('[') { "[unknown]" } else { &frame.label };
    let _ = writeln!(text, "\t{:16x} {name} ({path})", base.wrapping_add(frame.offset.unwrap_or(0)));
}
