//! Inputs beyond the limits are refused within 1 GB of memory.

mod excesses;
mod inputs;

use super::suite::Suite;
use crate::shell::{Run, command};
use anyhow::{Result, ensure};
use excesses::{EXCESSES, Excess};
use std::fs;
use std::path::Path;
use std::time::Instant;

/// 1 GB, in the unit of `ulimit`.
const DATA_LIMIT_KIB: u64 = 1_000_000_000 / 1024;

/// Builds `wide`, a program whose two functions lie far apart.
fn build_wide_program(folder: &Path) -> Result<()> {
    let source = "void _start(void) {} __attribute__((section(\"far\"))) void last(void) {}";
    fs::write(folder.join("wide.c"), source)?;
    let places = "-Wl,-Ttext=0x401000,--section-start=far=0x70000000";
    command!("cc", "-nostdlib", "-static", places, "wide.c", "-o", "wide").current_dir(folder).show()
}

pub fn check(suite: &Suite) -> Result<String> {
    let folder = suite.scratch("limits");
    fs::create_dir(&folder)?;
    build_wide_program(&folder)?;
    let mut refusals = String::new();
    let mut faults = Vec::new();
    for Excess { make_input, arguments, message } in EXCESSES {
        fs::write(folder.join("input"), make_input()?)?;
        if arguments.contains("$1.2") {
            fs::copy(folder.join("input"), folder.join("input.2"))?;
        }
        let script = format!("ulimit -d {DATA_LIMIT_KIB} && exec \"$0\" {arguments} -q -j 2 -o /dev/null");
        let start = Instant::now();
        let run = command!("sh", "-c", script, suite.binary, "input").current_dir(&folder).output()?;
        let seconds = start.elapsed().as_secs_f64();
        let said = String::from_utf8_lossy(&run.stderr);
        let is_refused = run.status.code() == Some(1) && said.contains(&format!(" {message}"));
        if !is_refused {
            faults.push(format!("{message}: {}: {said}", run.status));
        }
        refusals += &format!("\n      {seconds:4.1} s  {}", said.trim_end());
    }
    ensure!(faults.is_empty(), "{}", faults.concat());
    Ok(format!("{} inputs are refused under ulimit -d of 1 GB{refusals}", EXCESSES.len()))
}
