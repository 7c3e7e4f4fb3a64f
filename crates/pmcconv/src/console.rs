//! Standard error: messages, and a progress bar if it is a terminal.

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use pmcconv_model::{Diagnostic, Level, printable};
use std::collections::HashSet;
use std::io::{IsTerminal, Write};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

/// Shorter work shows no bar.
const BAR_DELAY: Duration = Duration::from_millis(300);
const BAR_TICK: Duration = Duration::from_millis(100);

/// An error and its causes on one line.
pub fn describe(error: &anyhow::Error) -> String {
    let mut text = String::new();
    for cause in error.chain().map(ToString::to_string) {
        // Some errors repeat their cause.
        if !text.ends_with(&cause) {
            text += if text.is_empty() { "" } else { ": " };
            text += &cause;
        }
    }
    text
}

pub struct Console {
    is_quiet: bool,
    is_terminal: bool,
    has_colour: bool,
    told: Mutex<HashSet<String>>,
    bar: ProgressBar,
}

impl Console {
    pub fn new(is_quiet: bool) -> Self {
        let is_terminal =
            std::io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
        let has_colour = is_terminal && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        Self { is_quiet, is_terminal, has_colour, told: Mutex::default(), bar: ProgressBar::hidden() }
    }

    /// Paths and names can hold anything, so every line is cleaned.
    fn print(&self, kind: Option<(&str, u8)>, text: &str) {
        let kind = match kind {
            Some((kind, colour)) if self.has_colour => format!("\x1b[1;{colour}m{kind}:\x1b[0m "),
            Some((kind, _)) => format!("{kind}: "),
            None => String::new(),
        };
        let line = format!("pmcconv: {kind}{}\n", printable(text));
        // There is nowhere left to report a failure to.
        let _ = self.bar.suspend(|| std::io::stderr().write_all(line.as_bytes()));
    }

    pub fn error(&self, error: &anyhow::Error) {
        self.print(Some(("error", 31)), &describe(error));
    }

    /// What was done.
    pub fn status(&self, text: &str) {
        if !self.is_quiet {
            self.print(None, text);
        }
    }

    /// Damage is told for each input that has it, and anything else once.
    pub fn diagnostic(&self, input: &str, diagnostic: &Diagnostic) {
        let is_new =
            || self.told.lock().unwrap_or_else(PoisonError::into_inner).insert(diagnostic.gist().into());
        if !self.is_quiet && (diagnostic.level == Level::Damage || is_new()) {
            let kind = if diagnostic.level == Level::Note { ("note", 36) } else { ("warning", 33) };
            self.print(Some(kind), &format!("{input}: {}", diagnostic.message));
        }
    }

    /// Runs `work`, showing what `progress` returns: how much is done, and of how much.
    pub fn with_progress<T>(&self, progress: impl Fn() -> (u64, u64) + Send, work: impl FnOnce() -> T) -> T {
        if self.is_quiet || !self.is_terminal {
            return work();
        }
        let (running, stopped) = channel::<()>();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                let mut wait = BAR_DELAY;
                while stopped.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) && !self.bar.is_finished()
                {
                    if std::mem::replace(&mut wait, BAR_TICK) == BAR_DELAY {
                        let style = ProgressStyle::with_template("{wide_bar} {percent:>3}% {elapsed}");
                        self.bar.set_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
                        self.bar.set_draw_target(ProgressDrawTarget::stderr());
                    }
                    let (done, all) = progress();
                    self.bar.set_length(all.max(1));
                    self.bar.set_position(done);
                }
                self.end_progress();
            });
            let outcome = work();
            drop(running);
            outcome
        })
    }

    pub fn end_progress(&self) {
        self.bar.finish_and_clear();
    }
}
