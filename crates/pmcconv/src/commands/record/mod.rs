//! `record`, which runs pmcstat, keeps its log and writes a picture of it.

mod choice;
mod event;
mod machine;
mod refusal;
mod shell;
mod trial;

use crate::cli::record::RecordArgs;
use crate::cli::usage::Status;
use crate::output::console::Console;

pub fn run(_args: &RecordArgs, _console: &Console) -> anyhow::Result<Status> {
    anyhow::bail!("recording needs FreeBSD")
}
