//! Asking the Firefox Profiler's own command line, which keeps each loaded profile in a daemon.

use crate::shell::{self, Run, command};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

const SCRIPT: &str = "node_modules/@firefox-devtools/profiler-cli/dist/profiler-cli.js";
const SESSION: &str = "check";
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const PAUSE: Duration = Duration::from_millis(200);

/// A loaded profile. Dropping it stops its daemon.
pub struct ProfilerSession {
    /// The daemon's socket lies here.
    folder: tempfile::TempDir,
}

impl ProfilerSession {
    pub fn load(profile: &Path) -> Result<Self> {
        ensure!(shell::tool(SCRIPT).exists(), "profiler-cli is missing; run `npm --prefix tools ci`");
        let session = Self { folder: tempfile::tempdir()? };
        let Err(load_error) = session.command(&["load"]).arg(profile).text() else {
            return Ok(session);
        };
        // `load` waits only half a second for the daemon, which on a busy machine is then still starting.
        let start = Instant::now();
        while session.ask(&["profile", "info"]).is_err() {
            if start.elapsed() > LONGEST_WAIT {
                return Err(load_error);
            }
            std::thread::sleep(PAUSE);
        }
        Ok(session)
    }

    pub fn ask(&self, words: &[&str]) -> Result<Value> {
        let answer = self.command(words).arg("--json").text()?;
        serde_json::from_str(&answer).with_context(|| format!("the answer to {words:?}"))
    }

    fn command(&self, words: &[&str]) -> Command {
        let mut command = command!("node", shell::tool(SCRIPT));
        command.args(words).args(["--session", SESSION]);
        command.env("PROFILER_CLI_SESSION_DIR", self.folder.path());
        // The daemon must never ask a symbol server.
        command.env("PROFILER_CLI_NO_SYMBOLICATE", "1");
        command
    }
}

impl Drop for ProfilerSession {
    fn drop(&mut self) {
        if let Err(error) = self.command(&["stop"]).text() {
            eprintln!("profiler-cli's daemon may still be running: {error:#}");
        }
    }
}
