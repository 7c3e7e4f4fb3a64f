//! Sysprof captures that show the same in 3.46 and 48, with no binaries at hand.
//!
//! The samples are written in one pass. Their names follow, once all are known.

mod cast;
mod counters;
mod names;
mod stacks;
mod tracks;

use crate::formats::export::{Job, Sink};
use crate::formats::sysprof::side_file::{self, SideFile};
use crate::units::{self, cut};
use cast::PidMap;
use pmcconv_model::{
    Account, Amount, Detail, Diagnostic, Error, EventId, Level, NamedBatch, PerWorker, Weight, printable,
    stream,
};
use stacks::{Encoder, Use, Word};
use std::io;
use std::sync::{Mutex, PoisonError};
use sysprof_capture::{Body, Frame, Header, Writer, sample_head, symbols};
use tracks::{CPU_PERCENT, Steps, Tracks};

/// A span of zero kills Sysprof 3.46.
const LEAST_DURATION: i64 = 1_000_000;
const LONGEST_TEXT: usize = 16 << 10;
const HEAD_WORDS: usize = 4;
const GLIB_WARNING: u16 = 16;
const GLIB_INFO: u16 = 64;

type CaptureWriter<'a> = Writer<Sink<'a>>;

fn text(text: &str) -> Vec<u8> {
    printable(cut(text, LONGEST_TEXT)).into_owned().into_bytes()
}

pub(crate) fn write(job: &Job<'_>, sink: Sink<'_>) -> Result<Account, Error> {
    job.needs_times("a Sysprof capture")?;
    let (profile, cast) = (job.profile, PidMap::new(job.profile));
    let mut side = describe(job, &cast);
    let date =
        profile.started.map_or(String::new(), |started| units::date(started.saturating_sub(side.time_shift)));
    let mut writer = Writer::new(sink, &Header::new(&date, 0, profile.duration().max(LEAST_DURATION)))?;
    write_facts(&mut writer, job)?;
    write_processes(&mut writer, job, &cast)?;

    let (frames, mut account, workers) = write_samples(&mut writer, job, &cast)?;
    let (mut uses, mut tracks, mut cut_samples) = (Vec::new(), Tracks::default(), 0);
    for (encoder, part) in workers {
        uses.push(encoder.uses);
        tracks.absorb(&part);
        cut_samples += encoder.cut_samples;
    }
    account.diagnostics.extend(omissions(job, cut_samples));

    let has_cpu_tracks = profile.counters.iter().any(|counter| counter.category == CPU_PERCENT);
    let cpu_counters = if has_cpu_tracks { Vec::new() } else { tracks.cpu_counters(profile) };
    let (event_counters, own) = (tracks.event_counters(profile), profile.counters.len());
    let all = profile.counters.iter().chain(&event_counters).chain(&cpu_counters);
    counters::write(&mut writer, all, own, &mut side)?;
    let rest = || {
        names::describe(profile, &frames, &mut side);
        write_marks(&mut writer, job, &cast, &account).and_then(|()| Ok(serde_json::to_vec(&side)?))
    };
    let name = || {
        let uses = Use::merge(uses);
        (names::bundle(profile, &frames, &uses, &cast), uses)
    };
    let ((bundle, uses), side) = rayon::join(name, rest);
    names::write_jitmap(&mut writer, &frames, &uses)?;

    // Sysprof 3.46 finds the bundle only if no other file's chunk comes just before it.
    writer.write_file(0, symbols::PATH, &bundle?)?;
    writer.write_file(0, b"/proc/kallsyms", b"")?;
    writer.write_file(0, b"/proc/cpuinfo", cpu_info(job, cpu_counters.len().saturating_sub(1)).as_bytes())?;
    writer.write_file(0, side_file::PATH, &side?)?;
    writer.finish()?;
    rayon::spawn(|| drop((frames, uses)));
    Ok(account)
}

fn describe(job: &Job<'_>, cast: &PidMap) -> SideFile {
    let profile = job.profile;
    let mut side = SideFile {
        version: side_file::VERSION,
        time_shift: -profile.span.start,
        started: profile.started,
        duration: profile.duration(),
        facts: profile.facts.clone(),
        event: job.event().map(|event| side_file::Event {
            name: event.name.clone(),
            id: event.id,
            period: event.period,
        }),
        nodes: profile.nodes.iter().map(|(cpu, &node)| (cpu.0, node)).collect(),
        ..SideFile::default()
    };
    cast.describe(profile, &mut side);
    side
}

fn write_facts(writer: &mut CaptureWriter<'_>, job: &Job<'_>) -> io::Result<()> {
    let mut fact = |key: &[u8], value: &str| {
        writer.write(&Frame::new(0, -1, -1, Body::Metadata { key, value: &text(value) }))
    };
    fact(super::signature::KEY, env!("CARGO_PKG_VERSION"))?;
    if let Some(event) = job.event() {
        fact(b"event", &event.name)?;
        event.period.map_or(Ok(()), |period| fact(b"event period", &period.to_string()))?;
    }
    job.profile.facts.iter().try_for_each(|(key, value)| fact(&text(key), value))
}

fn write_processes(writer: &mut CaptureWriter<'_>, job: &Job<'_>, cast: &PidMap) -> io::Result<()> {
    let span = &job.profile.span;
    let time = |time: i64| time.clamp(span.start, span.end.max(span.start)) - span.start;
    for (process, pid) in
        job.profile.processes.iter().zip(&cast.pids).filter_map(|(process, pid)| Some((process, (*pid)?)))
    {
        let real_pid = if pid == process.pid { String::new() } else { format!(" (pid {})", process.pid) };
        let command = text(&format!("{}{real_pid}", cut(process.label(), 1024)));
        writer.write(&Frame::new(
            process.start.map_or(0, time),
            -1,
            pid,
            Body::Process { command: &command },
        ))?;
        if let Some(end) = process.end {
            writer.write(&Frame::new(time(end), -1, pid, Body::Exit))?;
        }
    }
    Ok(())
}

type Written = (Vec<pmcconv_model::Frame>, Account, Vec<(Encoder, Tracks)>);

/// A capture has one call graph, so the other events only feed counters.
fn write_samples(writer: &mut CaptureWriter<'_>, job: &Job<'_>, cast: &PidMap) -> Result<Written, Error> {
    let (profile, main_event, mut view) = (job.profile, job.view.events.first().copied(), job.view.clone());
    view.events = (0..profile.events.len()).map(EventId::at).collect();
    view.weight = Weight::Samples;
    let steps = Steps::of(profile);
    let (workers, spare_buffers) =
        (PerWorker::<(Encoder, Tracks)>::default(), Mutex::new(Vec::<Vec<Word>>::new()));
    let spare = || spare_buffers.lock().unwrap_or_else(PoisonError::into_inner);
    let encode = |batch: NamedBatch<'_>| {
        let mut words = spare().pop().unwrap_or_default();
        workers.with(|(encoder, tracks)| {
            encoder.prepare(batch.frames(), cast);
            batch.for_each(|named| {
                let (sample, role) = (named.sample, cast.roles[named.sample.thread.index()]);
                tracks.add(steps, &named, Some(sample.event) == main_event);
                if Some(sample.event) != main_event {
                    return;
                }
                let (start, time) = (words.len(), (sample.time - profile.span.start).max(0));
                words.extend_from_slice(&[Word::default(); HEAD_WORDS]);
                encoder.encode(&named, role, &mut words);
                let (head, addresses) = words[start..].split_at_mut(HEAD_WORDS);
                let cpu = sample.cpu.and_then(|cpu| cpu.0.try_into().ok()).unwrap_or(-1);
                let bytes = sample_head(time, cpu, role.pid, role.tid, addresses.len());
                head.as_flattened_mut().copy_from_slice(&bytes.expect("the encoder cuts stacks to fit"));
            });
        });
        words
    };
    let (frames, mut account) = stream(profile, &view, Detail::Function, encode, |mut words, _| {
        writer.write_encoded(words.as_flattened())?;
        words.clear();
        spare().push(words);
        Ok(())
    })?;
    let others =
        account.kept.iter_mut().enumerate().filter(|&(index, _)| Some(EventId::at(index)) != main_event);
    others.for_each(|(_, kept)| *kept = Amount::default());
    Ok((frames, account, workers.into_states()))
}

fn omissions(job: &Job<'_>, cut_samples: u64) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    if cut_samples > 0 {
        let message =
            format!("{cut_samples} samples lost their outermost frames: Sysprof shows at most 1024");
        found.push(Diagnostic::warning(message));
    }
    if job.view.weight != Weight::Samples || job.event().is_some_and(|event| event.is_sized) {
        found.push(Diagnostic::warning("a capture has no weights, so each sample counts as one"));
    }
    if job.profile.holds.accesses {
        found.push(Diagnostic::note("sysprof output leaves out data addresses, latencies and data sources"));
    }
    found
}

fn write_marks(
    writer: &mut CaptureWriter<'_>,
    job: &Job<'_>,
    cast: &PidMap,
    account: &Account,
) -> io::Result<()> {
    for mark in &job.profile.marks {
        let (group, name, message) = (&text(&mark.group), &text(&mark.name), &text(&mark.message));
        let body = match mark.severity {
            Some(severity) => Body::Log { severity, domain: group, message },
            None => Body::Mark { duration: mark.duration, group, name, message },
        };
        writer.write(&Frame::new(
            (mark.time - job.profile.span.start).max(0),
            -1,
            cast.pid_of(mark.process),
            body,
        ))?;
    }
    job.profile.diagnostics.iter().chain(&account.diagnostics).try_for_each(|diagnostic| {
        let severity = if diagnostic.level == Level::Note { GLIB_INFO } else { GLIB_WARNING };
        writer.write(&Frame::new(
            0,
            -1,
            -1,
            Body::Log {
                severity,
                domain: b"pmcconv",
                message: &text(&job.options.advice.explain(diagnostic)),
            },
        ))
    })
}

/// Fills the viewer's table of CPUs.
fn cpu_info(job: &Job<'_>, cpus: usize) -> String {
    let fact = |wanted| {
        job.profile.facts.iter().find(|(key, _)| key == wanted).map(|(_, value)| printable(cut(value, 200)))
    };
    let model = ["cpu model", "cpu id", "cpu type"].into_iter().find_map(fact).unwrap_or("unknown".into());
    (0..cpus).map(|cpu| format!("processor\t: {cpu}\nmodel name\t: {model}\n\n")).collect()
}
