//! Random damage to real logs and captures must be harmless, or else be told.

use super::case::DataSet;
use super::suite::Suite;
use crate::shell::{self, Run};
use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};

const TRIALS: u64 = 1000;
/// Half of the trials overwrite this many bytes, as a bad sector does. The others flip one bit.
const SECTOR: usize = 512;
/// Without a warning, the duration may change by this share, and this many samples may be lost.
const DURATION_TOLERANCE: f64 = 0.1;
const TOLERATED_LOSS: u64 = 1;

/// These files of corpora/ have every version of the log, both word sizes and both kinds of capture.
const INPUTS: [&str; 8] = [
    "10.4-amd64/sys-threads/log.pmc",
    "13.2-amd64/sys-threads/log.pmc",
    "14-amd64/sys-threads/log.pmc",
    "14-amd64/sys-kldload/log.pmc",
    "14-i386/sys-userstacks/log.pmc",
    "15.1-arm64/sys-threads/log.pmc",
    "captures/3.46-bundled.syscap",
    "captures/3.46-memprof.syscap",
];

struct Original {
    path: PathBuf,
    bytes: Vec<u8>,
    reading: Reading,
}

/// What `info` makes of a file.
struct Reading {
    duration: f64,
    samples: u64,
    /// The warnings, without the file's name.
    warnings: Vec<String>,
}

#[derive(PartialEq)]
enum Verdict {
    Harmless,
    Told,
}

pub fn check(suite: &Suite) -> Result<String> {
    let our_capture = suite.scratch("undamaged.syscap");
    suite
        .on("log2sysprof", suite.case(DataSet::Corpora, "14-amd64/sys-threads")?)
        .arg("-o")
        .arg(&our_capture)
        .text()?;
    let mut originals = Vec::new();
    for path in INPUTS.iter().map(|input| shell::corpora().join(input)).chain([our_capture]) {
        let reading = read(suite, &path)?.with_context(|| format!("{} is refused", path.display()))?;
        originals.push(Original { bytes: fs::read(&path)?, path, reading });
    }

    let verdicts: Vec<_> = (0..TRIALS).into_par_iter().map(|seed| trial(suite, &originals, seed)).collect();
    let failures: Vec<_> = verdicts
        .iter()
        .filter_map(|verdict| verdict.as_ref().err())
        .map(|error| format!("{error:#}"))
        .collect();
    ensure!(failures.is_empty(), "{} of {TRIALS} trials failed:\n{}", failures.len(), failures.join("\n"));
    let told = verdicts.iter().flatten().filter(|&verdict| *verdict == Verdict::Told).count();
    Ok(format!(
        "of {TRIALS} damaged logs and captures, {told} give a warning or an error, and the rest keep \
        their duration and samples"
    ))
}

fn trial(suite: &Suite, originals: &[Original], seed: u64) -> Result<Verdict> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let original = &originals[rng.usize(..originals.len())];
    let mut bytes = original.bytes.clone();
    let change = damage(&mut bytes, &mut rng);
    let path = suite.scratch(&format!("damaged-{seed}"));
    fs::write(&path, bytes)?;
    let verdict = read(suite, &path).and_then(|damaged| judge(&original.reading, damaged));
    fs::remove_file(path)?;
    verdict.with_context(|| format!("seed {seed}, {change} of {}", original.path.display()))
}

/// Returns words for what it did.
fn damage(bytes: &mut [u8], rng: &mut fastrand::Rng) -> String {
    if rng.bool() {
        let offset = rng.usize(..bytes.len());
        let bit = rng.u32(..u8::BITS);
        bytes[offset] ^= 1 << bit;
        format!("bit {bit} of byte {offset}")
    } else {
        let offset = rng.usize(..bytes.len() - SECTOR);
        rng.fill(&mut bytes[offset..offset + SECTOR]);
        format!("{SECTOR} bytes from byte {offset}")
    }
}

fn judge(original: &Reading, damaged: Option<Reading>) -> Result<Verdict> {
    let Some(damaged) = damaged else {
        return Ok(Verdict::Told);
    };
    if damaged.warnings.iter().any(|warning| !original.warnings.contains(warning)) {
        return Ok(Verdict::Told);
    }
    let drift = (damaged.duration - original.duration).abs();
    ensure!(
        drift <= DURATION_TOLERANCE * original.duration,
        "{} s became {} s in silence",
        original.duration,
        damaged.duration
    );
    let lost = original.samples.saturating_sub(damaged.samples);
    ensure!(lost <= TOLERATED_LOSS, "{lost} samples were lost in silence");
    Ok(Verdict::Harmless)
}

/// Returns nothing if the file is refused with an error. A crash fails the check.
fn read(suite: &Suite, path: &Path) -> Result<Option<Reading>> {
    let output = suite.pmcconv("info", path).arg("--json").output()?;
    let messages = String::from_utf8_lossy(&output.stderr);
    match output.status.code() {
        Some(0) => {}
        Some(1) if messages.contains("pmcconv: error:") => return Ok(None),
        _ => bail!("{}: {messages}", output.status),
    }
    let info: Value = serde_json::from_slice(&output.stdout)?;
    let prefix = format!("pmcconv: warning: {}: ", path.display());
    Ok(Some(Reading {
        duration: info["duration"].as_f64().unwrap_or(0.0),
        samples: info["samples"].as_u64().context("info gives no number of samples")?,
        warnings: messages.lines().filter_map(|line| line.strip_prefix(&prefix)).map(String::from).collect(),
    }))
}
