//! The commands. Most are an [`crate::batch::action::Action`] that a batch applies to each input.

mod annotate;
mod batch_command;
mod destination;
mod diff;
mod dump;
mod export;
mod extract;
mod info;
mod manuals;
mod record;
mod report;
mod unused_flags;

use crate::cli::command::{Cli, Command};
use crate::cli::parse::parse;
use crate::cli::usage::Status;
use crate::output::console::Console;
use crate::output::errors::is_closed_pipe;
use crate::output::temporary;
use annotate::Annotate;
use anyhow::Context;
use batch_command::BatchCommand;
use dump::Dump;
use export::Export;
use info::ShowInfo;
use pmcconv_convert::OutputFormat;
use report::Report;
use std::process::ExitCode;

/// Runs the `pmcconv` command with this process's arguments. It is public only for the binary's sake.
pub fn run_command_line() -> ExitCode {
    if let Some(status) = record::supervisor::run_if_asked() {
        return status;
    }
    let cli = parse();
    let console = Console::new(cli.quiet);
    let status = match set_up(&cli).and_then(|()| run(cli.command, &console)) {
        Ok(status) => status,
        Err(error) if is_closed_pipe(&error) => Status::Done,
        Err(error) => {
            console.error(&error);
            Status::of(&error)
        }
    };
    status.into()
}

fn set_up(cli: &Cli) -> anyhow::Result<()> {
    temporary::remove_on_signals().context("cannot handle signals")?;
    let mut threads = rayon::ThreadPoolBuilder::new();
    if let Some(jobs) = cli.jobs {
        threads = threads.num_threads(jobs.into());
    }
    threads.build_global().context("cannot start threads")
}

fn run(command: Command, console: &Console) -> anyhow::Result<Status> {
    match command {
        Command::Record(args) => record::run(&args, console),
        Command::Flame { flame, chart, common } => Export::flame(&flame, chart).run(&common, console),
        Command::Html { title, page, common } => Export::html(&page, title, &common)?.run(&common, console),
        Command::Log2sysprof(common) => Export::new(OutputFormat::SYSPROF).run(&common, console),
        Command::Fold(common) => Export::fold().run(&common, console),
        Command::Convert { convert, common } => Export::convert(&convert, &common)?.run(&common, console),
        Command::Report { report, common } => Report::new(report)?.run(&common, console),
        Command::Annotate { annotate, common } => Annotate::new(annotate, &common)?.run(&common, console),
        Command::Info { json, files, paths, common } => ShowInfo { json, files, paths }.run(&common, console),
        Command::Dump { json, common } => Dump { json }.run(&common, console),
        Command::Diff(args) => diff::run(&args, console),
        Command::Extract { capture, path, output } => extract::run(&capture, &path, output, console),
        Command::Completions { shell } => manuals::completions(shell, console),
        Command::Man { dir } => manuals::pages(&dir, console),
    }
}
