//! All that a page says besides its stacks and samples, as the `Meta` of `explorer/data/types.js`.

use super::collect::Collected;
use super::options::HtmlOptions;
use super::tracks::{Track, Tracks};
use crate::formats::flame::ComparedRuns;
use crate::formats::job::ExportOptions;
use crate::units::{cut, date, kept_time, sample_unit};
use indexmap::IndexSet;
use pmcconv_model::{Cpu, Diagnostic, DiagnosticKind, EventId, Gap, Level, Mark, Profile, View, printable};
use serde_json::{Value, json};
use std::collections::BTreeSet;

const VERSION: u32 = 1;

/// The heading has room for the facts that tell one machine from another.
const MACHINE_FACTS: [&str; 7] =
    ["hostname", "system", "release", "os release", "architecture", "cpu model", "cpu id"];

/// More marks than this could not be told apart on the page.
const MAX_MARKS: usize = 1000;
const MAX_MARK_TEXT_LEN: usize = 200;

/// The index of the new side among the events of a comparison.
const NEW_SIDE: usize = 1;

const KERNEL_TRACK: u8 = 1;
const IDLE_TRACK: u8 = 2;
const NO_CPU: i32 = -1;

/// What a page is asked to show.
pub(super) struct Request<'a> {
    pub profile: &'a Profile,
    pub view: &'a View,
    pub options: &'a ExportOptions,
    pub html: HtmlOptions,
    /// If the page compares the view's events, the runs of each side are one event to it.
    pub comparison: Option<&'a ComparedRuns>,
}

impl Request<'_> {
    pub fn title(&self) -> String {
        let title = match (&self.html.title, &self.options.caption.inputs[..]) {
            (Some(title), _) => title.clone(),
            (None, []) => "Profile".into(),
            (None, [only]) => only.clone(),
            (None, [old, new]) if self.comparison.is_some() => format!("{old} → {new}"),
            (None, [first, others @ ..]) => format!("{first} and {} more", others.len()),
        };
        printable(&title).into_owned()
    }

    /// Returns the JSON of a page with bins of `step`. `coarsened` says what the page gave up.
    pub fn meta(&self, collected: &Collected, step: i64, coarsened: &[Diagnostic]) -> Value {
        let Self { profile, view, options, html, comparison } = self;
        let marks = self.marks_in_time();
        let shown_marks = marks.iter().step_by(marks.len().div_ceil(MAX_MARKS).max(1));
        let mut diagnostics: IndexSet<_> =
            profile.diagnostics.iter().chain(&collected.account.diagnostics).cloned().collect();
        if shown_marks.len() < marks.len() {
            let message = format!("only {} of {} marks are shown", shown_marks.len(), marks.len());
            diagnostics.insert(Diagnostic::note(message));
        }
        json!({
            "version": VERSION,
            "title": self.title(),
            "inputs": options.caption.inputs,
            "facts": self.facts(),
            "warnings": Value::from_iter(diagnostics.iter().map(|diagnostic| self.warning(diagnostic))),
            "coarsened": Value::from_iter(coarsened.iter().map(|what| options.advice.explain(what))),
            "command": {
                "inputs": html.command.inputs,
                "flags": html.command.flags,
                "filters": html.command.filters,
            },
            "events": self.events(),
            "defaultEvent": self.default_event(collected),
            "comparedEvent": comparison.map(|_| NEW_SIDE),
            "comparesCounts": comparison.is_some_and(|runs| runs.work.is_some()),
            "runs": comparison.map(compared_runs),
            "holds": {
                "times": profile.holds.times,
                "cpus": profile.holds.cpus,
                "processes": profile.holds.processes,
            },
            "annotate": view.naming.annotate,
            "maxDepth": view.max_depth,
            "time": self.time_axis(collected, step),
            "newTime": html.new_time,
            "cpus": self.cpus(&collected.tracks),
            "gaps": Value::from_iter(profile.gaps.iter().filter(|gap| self.keeps_cpu(gap.cpu)).map(gap)),
            "marks": Value::from_iter(shown_marks.map(|mark| self.mark(mark))),
            "bursts": collected.bursts,
            "processes": Vec::from_iter(&collected.tracks.processes),
            "threads": Vec::from_iter(&collected.tracks.threads),
            "files": collected.frames.files,
            "tracks": self.tracks(&collected.tracks),
        })
    }

    fn facts(&self) -> Vec<[String; 2]> {
        let of_machine = self.profile.facts.iter().filter(|(key, _)| MACHINE_FACTS.contains(&key.as_str()));
        let recorded = of_machine.map(|(key, value)| [key.clone(), printable(value).into()]);
        let started = self.profile.started.map(|time| ["started".into(), date(time)]);
        recorded.chain(started).collect()
    }

    fn warning(&self, diagnostic: &Diagnostic) -> Value {
        let level = match diagnostic.level {
            _ if diagnostic.kind == DiagnosticKind::Grafted => "inference",
            Level::Note => "note",
            _ => "warning",
        };
        json!({ "level": level, "text": self.options.advice.explain(diagnostic) })
    }

    /// Returns the index of an event among those of the page.
    fn index_of(&self, event: EventId) -> Option<usize> {
        match self.comparison {
            Some(runs) => Some(runs.side_of(self.view, event)),
            None => self.view.events.iter().position(|&other| other == event),
        }
    }

    fn default_event(&self, collected: &Collected) -> usize {
        if self.comparison.is_some() {
            return 0;
        }
        let kept_samples = |event: &EventId| collected.account.kept[event.index()].samples;
        // Of equals, `max_by_key` takes the last, and the first is wanted.
        let busiest = self.view.events.iter().copied().rev().max_by_key(kept_samples);
        self.html.default_event.or(busiest).and_then(|event| self.index_of(event)).unwrap_or(0)
    }

    fn events(&self) -> Vec<Value> {
        match self.comparison {
            Some(runs) => runs.sides(self.view).map(|side| self.event(side)).into(),
            None => self.view.events.chunks(1).map(|event| self.event(event)).collect(),
        }
    }

    /// Describes one event, which `runs` has once for each run.
    fn event(&self, runs: &[EventId]) -> Value {
        let event = &self.profile.events[runs[0].index()];
        let samples = runs.iter().map(|run| self.profile.events[run.index()].samples);
        let is_new = self.comparison.is_some() && self.index_of(runs[0]) == Some(NEW_SIDE);
        json!({
            "name": event.name,
            "input": usize::from(is_new && self.options.caption.inputs.len() > 1),
            "samples": samples.fold(0, u64::saturating_add),
            "unit": sample_unit(event),
            "weightUnit": self.view.weight.unit(event),
        })
    }

    fn time_axis(&self, collected: &Collected, step: i64) -> Value {
        if !self.profile.holds.times {
            return Value::Null;
        }
        // The time that a filter left out must not look idle, so the axis leaves it out too.
        let time = kept_time(self.profile, self.view);
        json!({
            "step": step,
            "firstBin": collected.extent.bins(step).start(),
            "binCount": collected.extent.bin_count(step),
            "start": time.start,
            "end": time.end.max(time.start),
        })
    }

    fn keeps_cpu(&self, cpu: Cpu) -> bool {
        let wanted = &self.view.filter.cpus;
        self.profile.holds.cpus && (wanted.is_empty() || wanted.contains(&cpu))
    }

    fn cpus(&self, tracks: &Tracks) -> BTreeSet<u16> {
        let sampled = tracks.tracks.iter().filter_map(|track| track.cpu);
        let counted = self.profile.counted_cpus.iter().copied();
        sampled.chain(counted).filter(|&cpu| self.keeps_cpu(cpu)).map(|cpu| cpu.0).collect()
    }

    /// Returns the marks within the view's time, the earliest first.
    fn marks_in_time(&self) -> Vec<&Mark> {
        if !self.profile.holds.times {
            return Vec::new();
        }
        let time = kept_time(self.profile, self.view);
        let overlaps =
            |mark: &&Mark| mark.time <= time.end && mark.time.saturating_add(mark.duration) >= time.start;
        let mut marks: Vec<_> = self.profile.marks.iter().filter(overlaps).collect();
        marks.sort_by_key(|mark| mark.time);
        marks
    }

    fn mark(&self, mark: &Mark) -> Value {
        json!({
            "time": mark.time,
            "duration": mark.duration,
            "name": printable(cut(&mark.name, MAX_MARK_TEXT_LEN)),
            "text": printable(cut(&mark.message, MAX_MARK_TEXT_LEN)),
            "process": mark.process.map_or("", |process| self.profile.processes[process.index()].label()),
        })
    }

    fn tracks(&self, tracks: &Tracks) -> Value {
        let tracks = || tracks.tracks.iter();
        json!({
            "event": Value::from_iter(tracks().map(|track| self.index_of(track.event))),
            "process": Value::from_iter(tracks().map(|track| track.process)),
            "thread": Value::from_iter(tracks().map(|track| track.thread)),
            "cpu": Value::from_iter(tracks().map(|track| track.cpu.map_or(NO_CPU, |cpu| cpu.0.into()))),
            "flags": Value::from_iter(tracks().map(track_flags)),
        })
    }
}

fn compared_runs(runs: &ComparedRuns) -> Value {
    let changes = runs
        .changes
        .iter()
        .map(|(label, found)| json!({ "label": label, "self": found.own, "total": found.total }));
    json!({
        "counts": runs.runs_with_samples,
        "work": runs.work,
        "hasVerdicts": runs.has_verdicts,
        "changes": Value::from_iter(changes),
    })
}

fn gap(gap: &Gap) -> Value {
    json!({ "cpu": gap.cpu.0, "start": gap.time.start, "end": gap.time.end })
}

fn track_flags(track: &Track) -> u8 {
    let mode = if track.is_kernel { KERNEL_TRACK } else { 0 };
    if track.is_idle { mode | IDLE_TRACK } else { mode }
}
