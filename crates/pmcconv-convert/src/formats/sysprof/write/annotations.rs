//! What a viewer shows around the samples: facts, processes, marks, log lines and the table of CPUs.

use super::pid_map::{NO_CPU, NO_PID, PidMap};
use crate::formats::job::Job;
use crate::formats::sysprof::signature;
use crate::units::cut;
use pmcconv_model::{Account, Level, Profile, printable};
use std::io::{self, Write};
use sysprof_capture::{Body, Frame, Writer};

/// Three texts of this length still fit in one frame.
const LONGEST_TEXT: usize = 16 << 10;
const LONGEST_PROCESS_NAME: usize = 1024;
const LONGEST_CPU_MODEL: usize = 200;

const GLIB_LEVEL_WARNING: u16 = 16;
const GLIB_LEVEL_INFO: u16 = 64;

/// Returns a text without control characters, and short enough for a frame.
fn fit(text: &str) -> Vec<u8> {
    printable(cut(text, LONGEST_TEXT)).into_owned().into_bytes()
}

/// These must be the capture's first frames, since the first of them is the signature.
pub(super) fn write_facts(writer: &mut Writer<impl Write>, job: &Job<'_>) -> io::Result<()> {
    let mut write_fact = |key: &[u8], value: &str| {
        writer.write(&Frame::new(0, NO_CPU, NO_PID, Body::Metadata { key, value: &fit(value) }))
    };
    write_fact(signature::KEY, env!("CARGO_PKG_VERSION"))?;
    if let Some(event) = job.event() {
        write_fact(b"event", &event.name)?;
        if let Some(period) = event.period {
            write_fact(b"event period", &period.to_string())?;
        }
    }
    for (key, value) in &job.profile.facts {
        write_fact(&fit(key), value)?;
    }
    Ok(())
}

/// A process with an invented pid shows its real one in its name.
pub(super) fn write_processes(
    writer: &mut Writer<impl Write>,
    profile: &Profile,
    pid_map: &PidMap,
) -> io::Result<()> {
    let span = &profile.span;
    let capture_time = |time: i64| time.clamp(span.start, span.end.max(span.start)) - span.start;
    for (process, &pid) in profile.processes.iter().zip(&pid_map.pids) {
        let Some(pid) = pid else {
            continue;
        };
        let name = cut(process.label(), LONGEST_PROCESS_NAME);
        let command =
            if pid == process.pid { fit(name) } else { fit(&format!("{name} (pid {})", process.pid)) };
        let start = process.start.map_or(0, capture_time);
        writer.write(&Frame::new(start, NO_CPU, pid, Body::Process { command: &command }))?;
        if let Some(end) = process.end {
            writer.write(&Frame::new(capture_time(end), NO_CPU, pid, Body::Exit))?;
        }
    }
    Ok(())
}

pub(super) fn write_marks(
    writer: &mut Writer<impl Write>,
    profile: &Profile,
    pid_map: &PidMap,
) -> io::Result<()> {
    for mark in &profile.marks {
        let group = &fit(&mark.group);
        let name = &fit(&mark.name);
        let message = &fit(&mark.message);
        let body = match mark.severity {
            Some(severity) => Body::Log { severity, domain: group, message },
            None => Body::Mark { duration: mark.duration, group, name, message },
        };
        let time = (mark.time - profile.span.start).max(0);
        let pid = mark.process.and_then(|process| pid_map.pids[process.index()]).unwrap_or(NO_PID);
        writer.write(&Frame::new(time, NO_CPU, pid, body))?;
    }
    Ok(())
}

/// A capture carries its warnings with it, as log lines.
pub(super) fn write_diagnostics(
    writer: &mut Writer<impl Write>,
    job: &Job<'_>,
    account: &Account,
) -> io::Result<()> {
    for diagnostic in job.profile.diagnostics.iter().chain(&account.diagnostics) {
        let severity = if diagnostic.level == Level::Note { GLIB_LEVEL_INFO } else { GLIB_LEVEL_WARNING };
        let message = &fit(&job.options.advice.explain(diagnostic));
        writer.write(&Frame::new(0, NO_CPU, NO_PID, Body::Log { severity, domain: b"pmcconv", message }))?;
    }
    Ok(())
}

/// Returns a text in the form of Linux's `/proc/cpuinfo`, from which the viewer fills its table of CPUs.
pub(super) fn cpu_info(profile: &Profile, cpu_count: usize) -> String {
    let fact = |wanted| profile.facts.iter().find(|(key, _)| key == wanted).map(|(_, value)| value.as_str());
    let model =
        fact("cpu model").or_else(|| fact("cpu id")).or_else(|| fact("cpu type")).unwrap_or("unknown");
    let model = printable(cut(model, LONGEST_CPU_MODEL));
    (0..cpu_count).map(|cpu| format!("processor\t: {cpu}\nmodel name\t: {model}\n\n")).collect()
}
