//! What a command costs in time and memory.

use crate::shell::command;
use anyhow::{Context, Result, bail};
use std::process::{Command, Stdio};
use std::time::Instant;

pub const MEGABYTE: u64 = 1_000_000;
/// `ulimit` and `time` count in this unit.
const KIB: u64 = 1024;
/// A command is not run again once its runs have taken this long. Noise matters little to a slow one.
const ENOUGH_SECONDS: f64 = 4.0;
/// With this exit status pmcconv refuses a command or a format that it does not have.
const WRONG_USAGE: i32 = 2;

#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    /// The user and system time of all threads.
    pub cpu_seconds: f64,
    /// The peak of resident memory.
    pub megabytes: u64,
}

/// The run with the median time, of `runs` or as many as are worth their time.
pub fn cost(command: &Command, runs: u32) -> Result<Cost> {
    cost_if_supported(command, runs)?.with_context(|| format!("{command:?} is wrong usage"))
}

/// The same, or `None` if the binary has no such command.
pub fn cost_if_supported(command: &Command, runs: u32) -> Result<Option<Cost>> {
    let mut costs = Vec::new();
    let start = Instant::now();
    for _ in 0..runs {
        let Some(cost) = run_once(command)? else { return Ok(None) };
        costs.push(cost);
        if start.elapsed().as_secs_f64() > ENOUGH_SECONDS {
            break;
        }
    }
    costs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    Ok(Some(costs[(costs.len() - 1) / 2]))
}

fn run_once(command: &Command) -> Result<Option<Cost>> {
    let mut timed = command!("time", "-f", "%U %S %M", command.get_program());
    timed.args(command.get_args()).stdout(Stdio::null());
    let start = Instant::now();
    let outcome = timed.output().context("cannot start GNU time")?;
    let seconds = start.elapsed().as_secs_f64();

    let errors = String::from_utf8_lossy(&outcome.stderr);
    match outcome.status.code() {
        Some(0) => {}
        Some(WRONG_USAGE) => return Ok(None),
        _ => bail!("{:?} failed: {errors}", command.get_program()),
    }
    let fields: Vec<_> = errors.lines().last().unwrap_or_default().split(' ').collect();
    let [user, system, kibibytes] = fields[..] else { bail!("time printed {errors}") };
    let cpu_seconds = user.parse::<f64>()? + system.parse::<f64>()?;
    Ok(Some(Cost { seconds, cpu_seconds, megabytes: kibibytes.parse::<u64>()? * KIB / MEGABYTE }))
}

/// Whether a command succeeds with this much memory for its data.
pub fn fits_in(megabytes: u64, command: &Command) -> Result<bool> {
    let script = format!("ulimit -c 0; ulimit -d {}; exec \"$@\"", megabytes * MEGABYTE / KIB);
    let mut limited = command!("sh", "-ec", script, "sh", command.get_program());
    Ok(limited.args(command.get_args()).output()?.status.success())
}
