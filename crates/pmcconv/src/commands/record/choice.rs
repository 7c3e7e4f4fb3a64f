//! Chooses the events to sample on this machine, and spells the choice as pmcstat's options.

use super::event::{ATOM_CYCLES, CLOCK, CYCLES, DEFAULT_MINCOUNT, SampledEvent, is_frequent, name_in};
use super::machine;
use super::trial::Trial;
use crate::cli::record::RecordArgs;
use crate::output::console::Console;
use anyhow::bail;
use pmcconv_model::Event;
use std::ffi::OsString;
use std::path::Path;

pub struct Choice<'a> {
    args: &'a RecordArgs,
    events: Vec<SampledEvent>,
}

impl<'a> Choice<'a> {
    /// Returns the user's events, or else the one that most machines have. It runs nothing.
    pub fn assumed(args: &'a RecordArgs) -> Self {
        let choice =
            if args.event.is_empty() { Self::of(args, &[CYCLES]) } else { Self::of(args, &args.event) };
        choice.with_users_period()
    }

    /// Returns events that pmcstat has just accepted, or an error that says what to type.
    pub fn tried(args: &'a RecordArgs, console: &Console) -> anyhow::Result<Self> {
        let choice = if args.event.is_empty() { Self::cpu_time(args, console)? } else { Self::assumed(args) };
        let is_tried_already = args.event.is_empty() && args.period.is_none() && !choice.is_clock();
        if is_tried_already {
            choice.check_mincount(&[])?;
            return Ok(choice);
        }
        let trial = choice.trial()?;
        if trial.is_silent() && args.event.iter().any(|spec| is_frequent(spec)) {
            console.status(&format!("a trial gave no samples; in a virtual machine, use --event {CLOCK}"));
        }
        match trial {
            Trial::Refused(refusal) => return Err(refusal.advice(args)),
            Trial::Recorded(logged) => choice.check_mincount(&logged)?,
        }
        Ok(choice)
    }

    /// Returns pmcstat's options. The command to record, if there is one, goes after them.
    pub fn options(&self, log: &Path) -> Vec<OsString> {
        self.options_for(self.args.pid, log)
    }

    pub fn event_names(&self) -> Vec<String> {
        self.events.iter().map(|event| event.spec.clone()).collect()
    }

    /// Says how a real run could differ from the assumed choice.
    pub fn dry_run_note(&self) -> Option<String> {
        let note = format!("where {CYCLES} does not work, a real run takes {ATOM_CYCLES} or else {CLOCK}");
        self.args.event.is_empty().then_some(note)
    }

    fn of(args: &'a RecordArgs, specs: &[impl AsRef<str>]) -> Self {
        let events = specs.iter().map(|spec| SampledEvent::with_usual_period(spec.as_ref())).collect();
        Self { args, events }
    }

    fn with_users_period(mut self) -> Self {
        if let Some(period) = self.args.period {
            self.events.iter_mut().for_each(|event| event.period = period.get());
        }
        self
    }

    fn is_clock(&self) -> bool {
        self.events.iter().all(|event| event.spec == CLOCK)
    }

    /// Returns the first name for cycles that gives samples here, or else the clock.
    fn cpu_time(args: &'a RecordArgs, console: &Console) -> anyhow::Result<Self> {
        let mut reason = "this machine has no cycle counter that pmcstat can use".to_owned();
        for name in [CYCLES, ATOM_CYCLES] {
            let cycles = Self::of(args, &[name]);
            let mut trial = cycles.trial()?;
            // A log sometimes loses its end, so one silent trial does not condemn a counter.
            if trial.is_silent() {
                trial = cycles.trial()?;
            }
            match trial {
                Trial::Refused(refusal) if refusal.is_of_event() => {}
                Trial::Refused(refusal) => return Err(refusal.advice(args)),
                _ if trial.is_silent() => {
                    reason = format!("{name} gives no samples, as in a virtual machine")
                }
                Trial::Recorded(_) => return Ok(cycles.with_users_period()),
            }
        }
        let caution = if args.period.is_some() { ", and --period counts its ticks, not cycles" } else { "" };
        console.status(&format!("{reason}, so the event is the clock, {CLOCK}{caution}"));
        Ok(Self::of(args, &[CLOCK]).with_users_period())
    }

    /// A trial samples its own busy program, since the user's process may be asleep.
    fn trial(&self) -> anyhow::Result<Trial> {
        Trial::run(|log| self.options_for(None, log))
    }

    /// Refuses a period that hwpmc would raise. Without sysctl, the events of a trial's log can show that.
    fn check_mincount(&self, logged: &[Event]) -> anyhow::Result<()> {
        let mincount = machine::mincount();
        for SampledEvent { spec, period } in &self.events {
            let is_at_default_mincount = |event: &Event| {
                event.name.eq_ignore_ascii_case(name_in(spec)) && event.period == Some(DEFAULT_MINCOUNT)
            };
            let seen_in_log = logged.iter().any(is_at_default_mincount).then_some(DEFAULT_MINCOUNT);
            if let Some(mincount) = mincount.or(seen_in_log).filter(|mincount| mincount > period) {
                bail!(
                    "hwpmc would raise the period of {spec} from {period} to {mincount}, which leaves too \
                     few samples; as root, run: sysctl kern.hwpmc.mincount=1"
                );
            }
        }
        Ok(())
    }

    fn options_for(&self, pid: Option<i32>, log: &Path) -> Vec<OsString> {
        let mut options: Vec<OsString> = Vec::new();
        // -d, -U and -n act only on the events after them. The first two are toggles, so they come once.
        if !self.args.all {
            options.push("-d".into());
        }
        if self.args.user_stacks {
            options.push("-U".into());
        }
        let mode = if self.args.all { "-S" } else { "-P" };
        for event in &self.events {
            options.extend(["-n", &event.period.to_string(), mode, &event.spec].map(OsString::from));
        }
        if let Some(pid) = pid {
            options.extend(["-t", &pid.to_string()].map(OsString::from));
        }
        // pmcstat takes `-` for its standard output and `a:b` for a host and port, unless a folder leads.
        options.extend(["-O".into(), Path::new(".").join(log).into()]);
        options
    }
}
