//! `record`, which runs pmcstat, keeps its log and writes a picture of it.
//!
//! [`choice`] settles pmcstat's options, [`files`] names the log, a [`session`] fills it, and [`picture`]
//! converts it.

mod choice;
mod event;
mod files;
mod log_check;
mod machine;
mod picture;
mod refusal;
mod session;
mod shell;
pub mod supervisor;
mod trial;
mod verdict;

use crate::cli::record::RecordArgs;
use crate::cli::usage::Status;
use crate::output::console::Console;
use crate::output::signals::StopRequests;
use crate::output::target::{Content, Target};
use crate::reader::check_folders;
use anyhow::Context;
use choice::Choice;
use files::{Files, NewLog};
use log_check::LogCheck;
use machine::{DriverCounters, PMCSTAT};
use pmcconv_convert::{Losses, SideFile};
use pmcconv_model::Diagnostic;
use pmcconv_symbols::{Finder, Search};
use refusal::Refusal;
use session::{Ending, Request, Session};
use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

/// A file with any of these permission bits is a program.
const EXECUTE_BITS: u32 = 0o111;

pub fn run(args: &RecordArgs, console: &Console) -> anyhow::Result<Status> {
    let files = Files::named_by(args)?;
    if args.dry_run {
        return print_commands(args, &files, console);
    }
    require_pmcstat()?;
    let mut search = Search::default();
    search.roots = args.root.clone();
    check_folders(&search)?;
    files.check_writable()?;
    let choice = Choice::tried(args, console)?;
    let ending = record(args, &choice, &files.log, &Finder::new(search), console)?;

    let drawn = match &files.picture {
        Some(picture) => picture::write(&picture::arguments(&files.log, picture, &args.root), console),
        None => Ok(Status::Done),
    };
    // These come last, where they are not lost among the picture's messages.
    let failures = verdict::failures(&ending, &args.command);
    for failure in &failures {
        console.error(failure);
    }
    Ok(drawn?.max(if failures.is_empty() { Status::Done } else { Status::Failed }))
}

/// Prints the commands that do the same by hand.
fn print_commands(args: &RecordArgs, files: &Files, console: &Console) -> anyhow::Result<Status> {
    let choice = Choice::assumed(args);
    let mut pmcstat = vec![OsString::from(PMCSTAT)];
    if let Some(duration) = args.duration {
        pmcstat.extend(["-l".into(), duration.as_secs_f64().to_string().into()]);
    }
    pmcstat.extend(choice.options(&files.log));
    if args.command.first().is_some_and(|program| program.as_encoded_bytes().starts_with(b"-")) {
        pmcstat.push("--".into());
    }
    pmcstat.extend_from_slice(&args.command);

    let mut lines = shell::line(pmcstat) + "\n";
    if let Some(picture) = &files.picture {
        lines += &format!("pmcconv {}\n", shell::line(picture::arguments(&files.log, picture, &args.root)));
    }
    Target::Stdout.write_bytes(Content::Text, console, lines.as_bytes())?;
    if let Some(note) = choice.dry_run_note() {
        console.status(&note);
    }
    Ok(Status::Done)
}

fn require_pmcstat() -> anyhow::Result<()> {
    let is_program = |path: &Path| {
        path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & EXECUTE_BITS != 0)
    };
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    if std::env::split_paths(&search_path).any(|folder| is_program(&folder.join(PMCSTAT))) {
        return Ok(());
    }
    let remedy = match std::env::consts::OS {
        "freebsd" => "; add /usr/sbin to PATH",
        "linux" => "; on Linux, use `perf record -g`, and then `pmcconv html perf.data`",
        _ => "",
    };
    anyhow::bail!("recording needs FreeBSD and its pmcstat, which is not on PATH{remedy}")
}

/// Leaves a log with its side file, or else fails and leaves everything as it was.
fn record(
    args: &RecordArgs,
    choice: &Choice,
    log: &Path,
    finder: &Finder,
    console: &Console,
) -> anyhow::Result<Ending> {
    let stop_requests = StopRequests::divert().context("cannot handle signals")?;
    let new_log = NewLog::make_room(log)?;
    let mut pmcstat = Command::new(PMCSTAT);
    pmcstat.args(choice.options(log));
    let request = Request { pmcstat, command: &args.command, log, duration: args.duration };
    let counters_before = DriverCounters::read();
    let announce = || console.status(&announcement(args, choice));
    let ending = Session::record(request, &stop_requests, announce).context("cannot run pmcstat")?;
    let counters = DriverCounters::read().since(&counters_before);

    let check = LogCheck::of(log);
    if !ending.status.success() && !check.has_samples {
        return Err(Refusal::new(ending.status, &ending.messages).advice(args));
    }
    let name = log.display().to_string();
    anyhow::ensure!(check.has_records, "pmcstat ended without writing a log to {name}");
    if let Some(earlier) = new_log.keep() {
        console.status(&format!("moved the earlier {name} to {}", earlier.display()));
    }
    console.status(&format!("kept the log in {name}"));
    for warning in verdict::warnings(&ending, &check) {
        console.diagnostic(&name, &warning);
    }

    // The picture is worth having even without the side file.
    if let Err(error) = side_file(choice, &ending, &counters).write_beside(log, finder) {
        let message = format!("cannot write {}: {error}", SideFile::path_beside(log).display());
        console.diagnostic(&name, &Diagnostic::warning(message));
    }
    Ok(ending)
}

fn side_file(choice: &Choice, ending: &Ending, counters: &DriverCounters) -> SideFile {
    let mut side_file = SideFile::default();
    side_file.events = choice.event_names();
    side_file.host = machine::host();
    side_file.release = machine::release();
    side_file.kernel_build_id = machine::kernel_build_id();
    // pmcstat reports losses last of all, so its silence means nothing if it did not get that far.
    if ending.status.success() {
        side_file.losses = Losses::from_pmcstat(&ending.messages);
    }
    side_file.losses.samples = side_file.losses.samples.max(counters.paused);
    side_file.losses.records = side_file.losses.records.max(counters.discarded);
    side_file
}

fn announcement(args: &RecordArgs, choice: &Choice) -> String {
    let events = choice.event_names().join(", ");
    match args.duration {
        Some(duration) => format!("recording {events} for {} s; Ctrl-C stops sooner", duration.as_secs_f64()),
        None => format!("recording {events}; Ctrl-C stops"),
    }
}
