//! Filters, against a count of the dumped records, and the logs that they write.

use super::compare::{parse_folded, printed_stacks, total};
use super::suite::Suite;
use crate::shell::{Run, command};
use anyhow::{Context, Result, ensure};
use serde_json::Value;

pub fn kept_samples(suite: &Suite) -> Result<String> {
    let cases = suite.each_case(|case| {
        let mut samples = suite.records(&case.log)?;
        samples.retain(|record| record["type"] == "callchain" && record["event"] == *case.event);
        let check = |flag: &str, keeps: &dyn Fn(&Value) -> bool| {
            let kept = total(&printed_stacks(suite.on("fold", case).arg(flag))?);
            let counted = samples.iter().filter(|sample| keeps(sample)).count() as u64;
            ensure!(kept == counted, "{flag} keeps {kept}, and the dump has {counted}");
            Ok(())
        };
        let middle = samples.get(samples.len() / 2).context("the dump has no samples")?;
        for key in ["pid", "tid", "cpu"] {
            // Old logs have no thread ids.
            if !middle[key].is_null() {
                check(&format!("--{key}={}", middle[key]), &|sample| sample[key] == middle[key])?;
            }
        }
        let time = middle["time"].as_f64().context("a sample has no time")?;
        check(&format!("--time={time}s.."), &|sample| sample["time"].as_f64() >= Some(time))?;
        check("--user-only", &|sample| sample["user"] == true)?;
        check("--kernel-only", &|sample| sample["user"] == false)
    })?;
    Ok(format!("pid, tid, cpu, time and mode filters agree with dump --json in {cases} cases"))
}

pub fn filtered_logs(suite: &Suite) -> Result<String> {
    let copy = suite.scratch("copy.pmc");
    let cases = suite.each_case(|case| {
        suite.on("convert", case).args(["--cpu=0", "-o"]).arg(&copy).text()?;
        let by_cpu = command!(suite.binary, "fold", copy, "-r", case.root, "--event", case.event)
            .args(["--group-by=cpu", "--max-depth=1"])
            .text()?;
        let kept = total(&printed_stacks(suite.on("fold", case).arg("--cpu=0"))?);
        ensure!(total(&parse_folded(&by_cpu)?) == kept, "the number of samples differs");
        ensure!(!by_cpu.contains("cpu 1"), "the copy has samples of another CPU");

        let records = suite.records(&copy)?;
        let after_initialize = &records[1..];
        let is_in_order = after_initialize.is_sorted_by_key(|record| record["time"].as_f64());
        ensure!(is_in_order, "the copy is not in time order");
        let close = records.iter().position(|record| record["type"] == "closelog");
        ensure!(close == Some(records.len() - 1), "CLOSELOG is not last");
        Ok(())
    })?;
    Ok(format!("{cases} filtered logs are in time order, with CLOSELOG last"))
}
