//! The cost of `--merge`, measured on a log that is cut into many.

use super::answers;
use super::logs::{Size, Workload};
use super::measure::Bench;
use super::output::Output;
use super::scoreboard::Measurement;
use super::timing;
use crate::shell::command;
use anyhow::{Result, ensure};
use pmclog::Records;
use std::fs;
use std::path::Path;

const PARTS: usize = 400;
const LIMIT_MEGABYTES: u64 = 300;

pub fn many_logs_over_one(bench: &Bench, workload: Workload) -> Result<Measurement> {
    let log = bench.logs.get(workload, Size::Tiny)?;
    let folder = bench.logs.scratch("parts");
    cut_into_parts(&log.file, &folder)?;
    let merge = |binary: &Path, destination: &str| {
        command!(binary, "fold", "--merge", folder, "-r", log.root, "-o", destination)
    };
    let merged = answers::digest(&merge(&bench.binary, "-"))?;
    ensure!(merged == answers::folded_digest(&bench.binary, &log)?, "the merged stacks are wrong");

    let whole = timing::cost(&Output::Folded.discarded(&bench.binary, &log), bench.runs)?;
    bench.over_seconds(whole.seconds, "one log", LIMIT_MEGABYTES, |binary| merge(binary, "/dev/null"))
}

/// Each part gets a share of the samples, after all the other records. In a router's log those come first.
fn cut_into_parts(log: &Path, folder: &Path) -> Result<()> {
    let bytes = fs::read(log)?;
    let mut opening = Vec::new();
    let mut samples = Vec::new();
    for entry in Records::new(&bytes) {
        let entry = entry?;
        match entry.call_chain() {
            Some(_) => samples.push(entry.bytes),
            None => opening.extend(entry.bytes),
        }
    }
    fs::create_dir_all(folder)?;
    for (index, share) in samples.chunks(samples.len().div_ceil(PARTS)).enumerate() {
        fs::write(folder.join(format!("{index}.pmc")), [opening.clone(), share.concat()].concat())?;
    }
    Ok(())
}
