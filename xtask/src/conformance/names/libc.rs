//! Debian's C library, whose names are in the debug file of the package libc6-dbg.

use super::code::Code;
use super::comparison;
use super::sampling::Capture;
use crate::conformance::suite::Suite;
use crate::shell::{Run, command, existing};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};

pub fn check(suite: &Suite) -> Result<String> {
    let library = existing(command!("cc", "-print-file-name=libc.so.6").text()?.trim().as_ref())?;
    let debug_file = debug_file(&library)?;
    let code = Code::disassemble(&library)?;
    let capture = Capture::write(&code, &suite.scratch("libc.syscap"))?;
    comparison::compare(&capture.frames(suite, &["--no-demangle"])?, &code, &debug_file)
}

fn debug_file(library: &Path) -> Result<PathBuf> {
    let notes = command!("readelf", "--notes", library).text()?;
    let build_id = notes.lines().find_map(|line| line.trim().strip_prefix("Build ID: "));
    let (folder, name) = build_id.context("the C library has no build id")?.split_at(2);
    existing(format!("/usr/lib/debug/.build-id/{folder}/{name}.debug").as_ref())
        .context("the C library has no debug file; install the libc6-dbg of its version")
}
