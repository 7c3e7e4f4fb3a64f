//! perf.data files against perf, and `perf script` output against inferno.

use super::compare::{edit_stacks, ensure_same, parse_folded, printed_stacks};
use super::suite::Suite;
use crate::shell::{self, Run, command, name_of};
use anyhow::{Context, Result, bail, ensure};
use inferno::collapse::Collapse;
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};

/// The event that is sampled in the file in corpora/.
const GROUP_LEADER: &str = "cycles";

fn file_in_corpora() -> PathBuf {
    shell::corpora().join("other/perf.data")
}

pub fn script(suite: &Suite) -> Result<String> {
    let cases = suite.each_case(|case| {
        let script = suite.on("convert", case).args(["--to=perf-script", "-o-"]).text()?;
        let mut collapsed = Vec::new();
        inferno::collapse::perf::Folder::default().collapse(script.as_bytes(), &mut collapsed)?;
        let folded = printed_stacks(&mut suite.on("fold", case))?;
        // inferno joins the words of a process's name.
        let ours = edit_stacks(&folded, |frames| frames[0] = frames[0].replace(' ', "_"));
        ensure_same(&ours, &parse_folded(&String::from_utf8(collapsed)?)?)
    })?;
    Ok(format!("inferno's perf collapser gives fold's stacks in {cases} cases"))
}

/// The samples of each event that has any, as `perf report` counts them.
fn counted_by_perf(file: &Path) -> Result<Vec<u64>> {
    let stats = command!("perf", "report", "--stats", "--force", "-i", file).text()?;
    let by_event =
        stats.lines().skip_while(|line| !line.ends_with("stats:") || line.starts_with("Aggregated"));
    let counts: Vec<u64> = by_event
        .filter_map(|line| {
            line.trim().strip_prefix("SAMPLE events:")?.split_whitespace().next()?.parse().ok()
        })
        .collect();
    Ok(counts)
}

pub fn counts(suite: &Suite) -> Result<String> {
    let mut files = vec![file_in_corpora()];
    files.extend(suite.larger_files("perf/public", "")?);
    let mut agreeing = 0;
    let mut too_new = Vec::new();
    for file in files {
        if !fs::read(&file)?.starts_with(b"PERFILE2") {
            continue;
        }
        let info = suite.info(&file)?;
        let events = info["events"].as_array().context("info lists no events")?;
        let mut ours: Vec<_> = events.iter().filter_map(|event| event["samples"].as_u64()).collect();
        ours.retain(|&samples| samples > 0);
        let theirs = counted_by_perf(&file);
        // These come from a newer perf than Debian 12's.
        let may_be_too_new = file.with_file_name("").ends_with("linux-perf-data");
        if may_be_too_new && !theirs.as_ref().is_ok_and(|counts| !counts.is_empty()) {
            ensure!(!ours.is_empty(), "{}: no samples", file.display());
            too_new.push(format!("{} {ours:?}", name_of(&file)));
            continue;
        }
        let theirs = theirs?;
        ensure!(ours == theirs, "{}: ours {ours:?}, perf's {theirs:?}", file.display());
        agreeing += 1;
    }
    let mut finding = format!("perf report gives the samples of each event in {agreeing} of the files");
    if !too_new.is_empty() {
        finding += &format!("; this perf cannot read {}", too_new.join(", "));
    }
    Ok(finding)
}

/// A sampled load or store.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Access {
    tid: u64,
    /// The address of the data, in hexadecimal with `0x`.
    address: String,
    latency: u64,
    /// Where the data came from, if that is compared.
    source: Option<String>,
}

fn dumped_accesses(suite: &Suite, file: &Path) -> Result<Vec<Access>> {
    let access = |record: &Value| {
        Some(Access {
            tid: record["tid"].as_u64()?,
            address: record["address"].as_str()?.into(),
            latency: record["latency"].as_u64()?,
            source: record["source"].as_str().map(String::from),
        })
    };
    Ok(suite.records(file)?.iter().filter_map(access).collect())
}

/// Returns the number of accesses.
fn ensure_same_accesses(mut ours: Vec<Access>, mut theirs: Vec<Access>) -> Result<usize> {
    ensure!(!theirs.is_empty(), "there is nothing to compare with");
    ours.sort();
    theirs.sort();
    ensure!(ours == theirs, "ours {ours:?}, theirs {theirs:?}");
    Ok(ours.len())
}

pub fn weights(suite: &Suite) -> Result<String> {
    let file = file_in_corpora();
    let script =
        command!("perf", "script", "--force", "-G", "-F", "tid,event,addr,weight", "-i", file).text()?;
    let mut theirs = Vec::new();
    // perf repeats an access for each event that is read with the sample, but it belongs to the leader.
    for line in script.lines().filter(|line| line.contains(GROUP_LEADER)) {
        let [tid, _event, address, weight] = line.split_whitespace().collect::<Vec<_>>()[..] else {
            bail!("a line of perf script has other fields: {line}");
        };
        let address = format!("0x{address}");
        theirs.push(Access { tid: tid.parse()?, address, latency: weight.parse()?, source: None });
    }
    // This file's sources are kinds of RAM, for which perf has other words.
    let mut ours = dumped_accesses(suite, &file)?;
    ours.iter_mut().for_each(|access| access.source = None);
    let samples = ensure_same_accesses(ours, theirs)?;
    Ok(format!("{samples} samples match perf script in thread, address and weight"))
}

/// Reads `PID/TID [CPU] TIME: ADDRESS BITS |OP ...|LVL SOURCE ...|... WEIGHT IP`.
fn parse_access(line: &str) -> Option<Access> {
    let [ids, _cpu, _time, address, .., weight, _ip] = line.split_whitespace().collect::<Vec<_>>()[..] else {
        return None;
    };
    let (_pid, tid) = ids.split_once('/')?;
    let (_, level) = line.split_once("|LVL ")?;
    Some(Access {
        tid: tid.parse().ok()?,
        address: format!("0x{address}"),
        latency: weight.parse().ok()?,
        source: level.split(' ').next().map(String::from),
    })
}

pub fn latency(suite: &Suite, larger_set: &Path) -> Result<String> {
    let file = larger_set.join("perf/public/quipper/perf.data.weight_struct");
    let script = fs::read_to_string(file.with_extension("weight_struct.perf-script.txt"))?;
    let theirs = script.lines().map(|line| parse_access(line).with_context(|| format!("cannot read {line}")));
    let samples = ensure_same_accesses(dumped_accesses(suite, &file)?, theirs.collect::<Result<_>>()?)?;
    Ok(format!("{samples} samples match perf script in address, weight and data source"))
}
