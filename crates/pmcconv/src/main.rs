//! The `pmcconv` command: flags, batches, progress, messages and the exit status.

mod batch;
mod cli;
mod console;
mod diff;
mod discover;
mod events;
mod manuals;
mod output;
mod plan;
mod product;
mod source;
mod task;
mod temporary;

use anyhow::Context;
use clap::Parser;
use cli::{Cli, Command};
use console::Console;
use output::{Guard, Target};
use pmcconv_convert::{DumpStyle, ExportOptions, FlameOrder, OutputFormat};
use product::{InfoKind, Product};
use source::Source;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// Wrong usage that clap cannot see.
#[derive(Debug)]
struct Usage(String);

impl std::fmt::Display for Usage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

fn usage(message: impl Into<String>) -> anyhow::Error {
    Usage(message.into()).into()
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let console = Console::new(cli.quiet);
    match start(cli, &console) {
        Ok(status) => status,
        Err(error) if output::is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            console.error(&error);
            ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
        }
    }
}

fn start(cli: Cli, console: &Console) -> anyhow::Result<ExitCode> {
    temporary::remove_on_signals().context("cannot handle signals")?;
    let threads = rayon::ThreadPoolBuilder::new().num_threads(cli.jobs.unwrap_or(0).into());
    threads.build_global().context("cannot start threads")?;
    let export = |format| Product::Export(format, ExportOptions::default());
    let (product, common) = match cli.command {
        Command::Flame { flame, chart, common } => {
            let mut options = ExportOptions::default();
            options.flame = flame.options();
            options.flame.order = if chart { FlameOrder::Time } else { options.flame.order };
            (Product::Export(OutputFormat::FLAME, options), common)
        }
        Command::Log2sysprof(common) => (export(OutputFormat::SYSPROF), common),
        Command::Fold(common) => (Product::Fold, common),
        Command::Convert { to, common } => {
            let implied = || common.batch.output.as_deref().and_then(OutputFormat::of_path);
            let format = to
                .or_else(implied)
                .ok_or_else(|| usage("give --to FORMAT, or -o FILE with a known extension"))?;
            (export(format), common)
        }
        Command::Report { report, common } => (Product::report(report)?, common),
        Command::Info { json, files, paths, common } => {
            let kind = if paths {
                InfoKind::Paths
            } else if files {
                InfoKind::Files
            } else {
                InfoKind::Summary
            };
            (Product::Info { kind, json }, common)
        }
        Command::Dump { json, common } => {
            (Product::Dump(if json { DumpStyle::Json } else { DumpStyle::Text }), common)
        }
        Command::Diff(args) => return diff::run(&args, console).map(|()| ExitCode::SUCCESS),
        Command::Extract { capture, path, output } => {
            return extract(&capture, path.as_encoded_bytes(), output, console).map(|()| ExitCode::SUCCESS);
        }
        Command::Completions { shell } => {
            return manuals::completions(shell, console).map(|()| ExitCode::SUCCESS);
        }
        Command::Man { dir } => return manuals::pages(&dir, console).map(|()| ExitCode::SUCCESS),
    };
    batch::run(&product, &common, console)
}

fn extract(capture: &Path, path: &[u8], output: Option<PathBuf>, console: &Console) -> anyhow::Result<()> {
    let (source, target) = (Source::new(capture), output.map_or(Target::Stdout, Target::new));
    Guard::new([&source]).check(&target)?;
    let contents = source
        .open(None)
        .and_then(|input| pmcconv_convert::extract(input, path))
        .with_context(|| source.name())?;
    let is_plain = |text: &str| !text.contains(|c: char| c.is_control() && !matches!(c, '\n' | '\t' | '\0'));
    target.write(std::str::from_utf8(&contents).is_ok_and(is_plain), console, |sink| {
        Ok(sink.write_all(&contents)?)
    })
}
