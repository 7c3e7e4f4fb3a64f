//! A folder of good and bad logs in one run, against a run for each log.

use super::case::DataSet;
use super::suite::Suite;
use crate::shell::{Run, files, name_of};
use anyhow::{Result, ensure};
use std::fs;

/// A log that is cut here ends inside its first record.
const DAMAGED_LENGTH: usize = 60;

pub fn check(suite: &Suite) -> Result<String> {
    let inputs = suite.scratch("inputs");
    let outputs = suite.scratch("outputs");
    fs::create_dir(&inputs)?;
    for case in &suite.cases {
        if case.set == DataSet::Corpora && case.is_of("sys-threads") {
            fs::copy(&case.log, inputs.join(format!("{}.pmc", case.system)))?;
        }
    }
    for log in suite.larger_files("logs/public", ".pmc.out")? {
        fs::copy(&log, inputs.join(name_of(&log)))?;
    }
    let good_logs = files(&inputs, "")?;
    fs::write(inputs.join("empty.pmc"), "")?;
    fs::write(inputs.join("damaged.pmc"), &fs::read(&good_logs[0])?[..DAMAGED_LENGTH])?;

    let run = suite.pmcconv("flame", &inputs).arg("--out-dir").arg(&outputs).output()?;
    let messages = String::from_utf8_lossy(&run.stderr);
    ensure!(run.status.code() == Some(1), "{}: {messages}", run.status);
    for bad_log in ["empty.pmc", "damaged.pmc"] {
        let is_named = messages.lines().any(|line| line.contains("error") && line.contains(bad_log));
        ensure!(is_named, "no error names {bad_log}: {messages}");
    }
    ensure!(files(&outputs, "")?.len() == good_logs.len(), "the number of outputs is wrong");
    for log in &good_logs {
        let alone = suite.pmcconv("flame", log).arg("-o-").text()?;
        let in_batch = fs::read_to_string(outputs.join(name_of(&log.with_extension("svg"))))?;
        ensure!(alone == in_batch, "{} differs", name_of(log));
    }
    Ok(format!(
        "{} outputs equal those of single runs; the two bad inputs are named, and the exit status is 1",
        good_logs.len()
    ))
}
