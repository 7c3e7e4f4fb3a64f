//! Running other programs.

use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// A command from a program and arguments of any mix of string and path types.
macro_rules! command {
    ($program:expr $(, $argument:expr)* $(,)?) => {{
        let mut command = std::process::Command::new(&$program);
        command$(.arg(&$argument))*;
        command
    }};
}
pub(crate) use command;

pub trait Run {
    /// Its standard output. Any exit status but 0 is an error.
    fn text(&mut self) -> Result<String>;
    /// Lets it print.
    fn show(&mut self) -> Result<()>;
}

impl Run for Command {
    fn text(&mut self) -> Result<String> {
        let output = self.stdin(Stdio::null()).output().with_context(|| format!("cannot start {self:?}"))?;
        let [out, errors] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        ensure!(
            output.status.success(),
            "{self:?}: {}\n{errors}{}",
            output.status,
            out.chars().take(2000).collect::<String>()
        );
        Ok(out)
    }

    fn show(&mut self) -> Result<()> {
        let status = self.status().with_context(|| format!("cannot start {self:?}"))?;
        ensure!(status.success(), "{self:?}: {status}");
        Ok(())
    }
}

pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies in the workspace")
}

pub fn target_dir() -> PathBuf {
    workspace().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

pub fn cargo() -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(workspace());
    cargo
}

/// Builds the release binary, and returns its path.
pub fn release_binary() -> Result<PathBuf> {
    cargo().args(["build", "--release", "--locked", "-p", "pmcconv"]).show()?;
    Ok(target_dir().join("release/pmcconv"))
}

/// The files in and below `folder` whose names end in `end`, in order. Finding none is an error.
pub fn files(folder: &Path, end: &str) -> Result<Vec<PathBuf>> {
    let entries =
        walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().collect::<Result<Vec<_>, _>>()?;
    let wanted = entries
        .into_iter()
        .filter(|entry| entry.file_type().is_file() && entry.file_name().to_string_lossy().ends_with(end));
    let found: Vec<_> = wanted.map(walkdir::DirEntry::into_path).collect();
    ensure!(!found.is_empty(), "no file in {} ends in {end}", folder.display());
    Ok(found)
}
