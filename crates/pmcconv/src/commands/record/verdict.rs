//! What there is to say about the end of a recording whose log is kept.

use super::log_check::LogCheck;
use super::session::{CommandState, Ending};
use super::supervisor::CommandEnd;
use anyhow::anyhow;
use pmcconv_model::Diagnostic;
use signal_hook::consts::SIGINT;
use std::ffi::OsString;
use std::io::ErrorKind;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

/// pmcstat's lines on losses hold one of these. The side file takes them, and the importer reports them.
const LOSS_PHRASES: [&str; 4] = ["sampling was paused", "were dropped", "discarded", "consider tuning"];

pub fn warnings(ending: &Ending, log: &LogCheck) -> Vec<Diagnostic> {
    let is_news = |line: &&str| !line.is_empty() && !LOSS_PHRASES.iter().any(|phrase| line.contains(phrase));
    let mut warnings: Vec<_> = ending.messages.lines().filter(is_news).map(Diagnostic::warning).collect();
    if !log.is_closed {
        warnings.push(Diagnostic::warning("the log was not closed, so its last samples may be missing"));
    }
    if matches!(ending.command, CommandState::Running) {
        warnings.push(Diagnostic::warning("the command did not end when interrupted, and is still running"));
    }
    warnings
}

/// Returns the reasons for which `record` fails although it has a log.
pub fn failures(ending: &Ending, command: &[OsString]) -> Vec<anyhow::Error> {
    let mut failures = Vec::new();
    // Our SIGINT can reach a pmcstat that is already exiting. If that cost the log its end, a warning says so.
    let ended_as_asked = ending.was_stopped && ending.status.signal() == Some(SIGINT);
    if !ending.status.success() && !ended_as_asked {
        failures.push(anyhow!("pmcstat {}, so the recording may be cut short", describe(ending.status)));
    }
    if let Some(program) = command.first()
        && let Some(failure) = command_failure(ending)
    {
        failures.push(anyhow!("the command `{}` {failure}", program.display()));
    }
    failures
}

fn command_failure(ending: &Ending) -> Option<String> {
    match &ending.command {
        CommandState::Over(CommandEnd::NotStarted(error)) if error.kind() == ErrorKind::NotFound => {
            Some("was not found".into())
        }
        CommandState::Over(CommandEnd::NotStarted(error)) => Some(format!("could not be run: {error}")),
        // Programs answer an interrupt with all kinds of statuses, and the user asked for it.
        _ if ending.was_stopped => None,
        CommandState::Over(CommandEnd::Ended(status)) => (!status.success()).then(|| describe(*status)),
        CommandState::Over(CommandEnd::Unknown) => Some("was lost, so how it ended is unknown".into()),
        CommandState::NotRun => Some("was not started by pmcstat".into()),
        CommandState::Running => None,
    }
}

fn describe(status: ExitStatus) -> String {
    let Some(signal) = status.signal() else {
        return format!("failed with exit status {}", status.code().unwrap_or_default());
    };
    match signal_hook::low_level::signal_name(signal) {
        Some(name) => format!("was killed by signal {signal} ({name})"),
        None => format!("was killed by signal {signal}"),
    }
}
