//! `extract`, which prints a file that is embedded in a capture.

use crate::batch::input_arg::InputArg;
use crate::cli::usage::Status;
use crate::output::console::Console;
use crate::output::guard::OverwriteGuard;
use crate::output::target::{Content, Target};
use anyhow::Context;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

pub fn run(
    capture: &Path,
    embedded: &OsStr,
    output: Option<PathBuf>,
    console: &Console,
) -> anyhow::Result<Status> {
    let capture = InputArg::new(capture);
    let target = output.map_or(Target::Stdout, Target::new);
    OverwriteGuard::new(capture.metadata()).check(&target)?;
    let input = capture.open(None).with_context(|| capture.name())?;
    let bytes =
        pmcconv_convert::extract(input, embedded.as_encoded_bytes()).with_context(|| capture.name())?;
    target.write_bytes(content_of(&bytes), console, &bytes)?;
    Ok(Status::Done)
}

/// A file with escape sequences in it must not reach a terminal.
fn content_of(bytes: &[u8]) -> Content {
    let is_harmful = |c: char| c.is_control() && !matches!(c, '\n' | '\t' | '\0');
    match std::str::from_utf8(bytes) {
        Ok(text) if !text.contains(is_harmful) => Content::Text,
        _ => Content::Binary,
    }
}
