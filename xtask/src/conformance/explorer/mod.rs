//! The page of `pmcconv html`, driven in Chromium. This module gathers the inputs, and scripts do the rest.

mod hostile_log;

use super::case::{Case, DataSet};
use super::suite::Suite;
use crate::shell::in_browser;
use anyhow::Result;
use serde_json::{Value, json};
use std::fs;

const COMBINATIONS: usize = 200;

/// Between them these have two events, many threads, idle CPUs, inlined frames and no thread ids.
const RECORDINGS: [&str; 4] =
    ["14-amd64/sys-two-events", "14-amd64/sys-threads", "14-amd64/sys-symbols", "10.4-amd64/sys-threads"];
const LARGER_RECORDINGS: [&str; 2] = ["14-amd64/sys-kinds", "15.1-arm64/sys-symbols"];

pub fn counts(suite: &Suite) -> Result<String> {
    let mut cases = suite.larger_cases(&LARGER_RECORDINGS)?;
    for recording in RECORDINGS {
        cases.push(suite.case(DataSet::Corpora, recording)?);
    }
    let recordings: Vec<_> = cases.into_iter().map(log_and_root).collect();
    let folder = suite.scratch("explorer-counts");
    fs::create_dir(&folder)?;

    let job = json!({
        "binary": suite.binary,
        "folder": folder,
        "recordings": recordings,
        "combinations": COMBINATIONS,
    });
    let found = in_browser("counts.js", &job)?;
    Ok(format!(
        "{} views of {} logs equal fold's; {} have samples, and they took {} drags and {} uses of the fields",
        found["views"],
        recordings.len(),
        found["withSamples"],
        found["drags"],
        found["fields"],
    ))
}

pub fn safety(suite: &Suite) -> Result<String> {
    let folder = suite.scratch("explorer-safety");
    let hostile = hostile_log::write(&folder)?;
    let job = json!({
        "binary": suite.binary,
        "folder": folder,
        "recording": { "log": hostile.log, "root": hostile.root },
        "names": hostile_log::NAMES,
        "callGraph": suite.case(DataSet::Corpora, "14-amd64/sys-threads")?.folder.join("callgraph.txt"),
    });
    let found = in_browser("safety.js", &job)?;
    Ok(format!(
        "{} hostile names stay text, and {} pages make no request and log no error",
        hostile_log::NAMES.len(),
        found["pages"],
    ))
}

fn log_and_root(case: &Case) -> Value {
    json!({ "log": case.log, "root": case.root })
}
