//! Turning the log into the output, by the very `convert` command that `--dry-run` prints.

use crate::cli::common::CommonArgs;
use crate::cli::convert::ConvertArgs;
use crate::cli::usage::Status;
use crate::commands::batch_command::BatchCommand;
use crate::commands::export::Export;
use crate::output::console::Console;
use clap::Parser;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

#[derive(Parser)]
struct Convert {
    #[command(flatten)]
    convert: ConvertArgs,
    #[command(flatten)]
    common: CommonArgs,
}

/// Returns the arguments of `pmcconv`, from `convert` on.
pub fn arguments(log: &Path, picture: &Path, roots: &[PathBuf]) -> Vec<OsString> {
    let mut words = vec!["convert".into(), unlike_a_flag(log), "-o".into(), unlike_a_flag(picture)];
    for root in roots {
        words.extend(["--root".into(), unlike_a_flag(root)]);
    }
    words
}

pub fn write(arguments: &[OsString], console: &Console) -> anyhow::Result<Status> {
    let Convert { convert, common } = Convert::try_parse_from(arguments)?;
    Export::convert(&convert, &common)?.run(&common, console)
}

fn unlike_a_flag(path: &Path) -> OsString {
    if path.as_os_str().as_bytes().starts_with(b"-") { Path::new(".").join(path).into() } else { path.into() }
}
