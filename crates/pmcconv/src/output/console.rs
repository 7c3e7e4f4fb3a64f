//! Standard error: messages, and a progress bar if it is a terminal.

use super::errors::describe;
use crate::advice::advice;
use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use pmcconv_model::{Diagnostic, Level, printable};
use std::collections::{BTreeSet, HashMap};
use std::io::{IsTerminal, Write};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// Shorter work shows no bar.
const BAR_DELAY: Duration = Duration::from_millis(300);
const BAR_TICK: Duration = Duration::from_millis(100);

const ERROR: Style = AnsiColor::Red.on_default().bold();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();
const NOTE: Style = AnsiColor::Cyan.on_default().bold();

/// How far some work has come, in any unit.
pub struct Progress {
    pub done: u64,
    pub total: u64,
}

/// What is needed to keep from repeating diagnostics.
#[derive(Default)]
struct Told {
    /// The inputs that have had a diagnostic, by its gist.
    inputs: HashMap<String, BTreeSet<String>>,
    /// The inputs with a warning that was printed only for an earlier one.
    unwarned: BTreeSet<String>,
}

impl Told {
    /// Records a diagnostic, and returns whether it is to be printed.
    fn admit(&mut self, input: &str, diagnostic: &Diagnostic) -> bool {
        if diagnostic.level == Level::Damage {
            return true;
        }
        let inputs = self.inputs.entry(diagnostic.gist().into()).or_default();
        let is_first = inputs.is_empty();
        let is_new_input = inputs.insert(input.into());
        if is_first || !is_new_input || diagnostic.is_about_missing_files() {
            return is_first;
        }
        if diagnostic.kind.belongs_on_a_picture() {
            return true;
        }
        if diagnostic.level == Level::Warning {
            self.unwarned.insert(input.into());
        }
        false
    }
}

pub struct Console {
    is_quiet: bool,
    is_terminal: bool,
    told: Mutex<Told>,
    bar: ProgressBar,
}

impl Console {
    pub fn new(is_quiet: bool) -> Self {
        let is_dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
        let is_terminal = std::io::stderr().is_terminal() && !is_dumb;
        Self { is_quiet, is_terminal, told: Mutex::default(), bar: ProgressBar::hidden() }
    }

    /// Paths and names can hold anything, so every line is cleaned.
    fn print(&self, prefix: &str, text: &str) {
        let line = format!("pmcconv: {prefix}{}\n", printable(text));
        // There is nowhere left to report a failure to.
        let _ = self.bar.suspend(|| anstream::stderr().write_all(line.as_bytes()));
    }

    pub fn error(&self, error: &anyhow::Error) {
        self.print(&format!("{ERROR}error:{ERROR:#} "), &describe(error));
    }

    /// Says what was done.
    pub fn status(&self, text: &str) {
        if !self.is_quiet {
            self.print("", text);
        }
    }

    /// Damage, an incomplete recording and a wrong file are told for each input, and anything else once.
    pub fn diagnostic(&self, input: &str, diagnostic: &Diagnostic) {
        if self.is_quiet || !self.told().admit(input, diagnostic) {
            return;
        }
        let prefix = match diagnostic.level {
            Level::Note => format!("{NOTE}note:{NOTE:#} "),
            _ => format!("{WARNING}warning:{WARNING:#} "),
        };
        self.print(&prefix, &format!("{input}: {}", advice().explain(diagnostic)));
    }

    /// Returns the inputs with a warning that was printed only for another input.
    pub fn unwarned_inputs(&self) -> Vec<String> {
        self.told().unwarned.iter().cloned().collect()
    }

    fn told(&self) -> MutexGuard<'_, Told> {
        self.told.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs `work`, and meanwhile shows what `progress` returns.
    pub fn with_progress<T>(&self, progress: impl Fn() -> Progress + Send, work: impl FnOnce() -> T) -> T {
        if self.is_quiet || !self.is_terminal {
            return work();
        }
        let (running, stopped) = channel();
        std::thread::scope(|scope| {
            scope.spawn(move || self.draw_bar(progress, &stopped));
            let outcome = work();
            drop(running);
            outcome
        })
    }

    fn draw_bar(&self, progress: impl Fn() -> Progress, stopped: &Receiver<()>) {
        let still_runs_after =
            |wait| stopped.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) && !self.bar.is_finished();
        if still_runs_after(BAR_DELAY) {
            let style = ProgressStyle::with_template("{wide_bar} {percent:>3}% {elapsed}");
            self.bar.set_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
            loop {
                let Progress { done, total } = progress();
                self.bar.set_length(total.max(1));
                self.bar.set_position(done);
                if !still_runs_after(BAR_TICK) {
                    break;
                }
            }
        }
        self.end_progress();
    }

    pub fn end_progress(&self) {
        self.bar.finish_and_clear();
    }
}
