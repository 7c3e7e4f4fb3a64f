//! The shares of instructions against `perf annotate`, for a program that is recorded on this machine.

use super::rows;
use crate::conformance::suite::Suite;
use crate::shell::{self, Run, command};
use anyhow::{Context, Result, ensure};
use std::collections::BTreeMap;
use std::path::Path;

/// The functions of tools/spin.c that take its time.
const FUNCTIONS: [&str; 2] = ["divide", "shuffle"];
/// A fixed address makes a file's addresses differ from its offsets.
const LINKINGS: [&str; 2] = ["-pie", "-no-pie"];
/// The nanoseconds between samples.
const PERIOD: &str = "250000";
/// perf rounds a percentage to two places.
const TOLERANCE: f64 = 0.0051;

/// The percentage of a function's samples that each instruction has, by its address.
type Shares = BTreeMap<u64, f64>;

pub fn check(suite: &Suite) -> Result<String> {
    let mut instructions = 0;
    let mut sampled = 0;
    for linking in LINKINGS {
        let program = suite.scratch(&format!("spin{linking}"));
        let recording = program.with_extension("data");
        command!("cc", "-O2", "-g", linking, "-o", program, shell::tool("spin.c")).text()?;
        command!("perf", "record", "--no-buildid-cache", "-e", "cpu-clock:u", "-c", PERIOD)
            .args([Path::new("-o"), &recording, &program])
            .text()?;

        for function in FUNCTIONS {
            let ours = our_shares(suite, &recording, function)?;
            let theirs = perf_shares(&recording, function)?;
            ensure_same(&ours, &theirs).with_context(|| format!("{function}, linked with {linking}"))?;
            instructions += ours.len();
            sampled += ours.values().filter(|&&share| share > 0.0).count();
        }
    }
    Ok(format!("perf annotate gives the same shares to {instructions} instructions, {sampled} with samples"))
}

fn our_shares(suite: &Suite, recording: &Path, function: &str) -> Result<Shares> {
    let rows = rows::annotated(&mut command!(suite.binary, "annotate", function, recording))?;
    let samples: u64 = rows.iter().map(|row| row.landed).sum();
    ensure!(samples > 0, "{function} has no samples");
    Ok(rows.iter().map(|row| (row.address, 100.0 * row.landed as f64 / samples as f64)).collect())
}

fn perf_shares(recording: &Path, function: &str) -> Result<Shares> {
    let listing =
        command!("perf", "annotate", "--stdio", "--no-source", "-i", recording, "-s", function).text()?;
    // An instruction's line reads `PERCENT : ADDRESS: TEXT`.
    let share = |line: &str| {
        let mut fields = line.split(':').map(str::trim);
        let percent = fields.next()?.parse().ok()?;
        let address = u64::from_str_radix(fields.next()?, 16).ok()?;
        Some((address, percent))
    };
    Ok(listing.lines().filter_map(share).collect())
}

fn ensure_same(ours: &Shares, theirs: &Shares) -> Result<()> {
    ensure!(
        ours.keys().eq(theirs.keys()),
        "our addresses are {:x?}, perf's {:x?}",
        ours.keys(),
        theirs.keys()
    );
    for (address, our_share) in ours {
        let their_share = theirs[address];
        ensure!(
            (our_share - their_share).abs() <= TOLERANCE,
            "at {address:#x} ours is {our_share:.2}%, perf's {their_share:.2}%"
        );
    }
    Ok(())
}
