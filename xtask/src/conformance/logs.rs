//! hwpmc logs against their right answers and against pmcstat.

use super::{Stacks, Suite, ensure_same, name_of, parse_folded, rows};
use crate::shell::{Run, command, files};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

pub fn recorded_stacks(suite: &Suite) -> Result<String> {
    let cases = suite.each_case(|case| {
        let ours = suite.scratch("ours.folded");
        suite.on("fold", case).args(["--no-inline", "--no-demangle", "-o"]).arg(&ours).text()?;
        command!("python3", suite.shared.join("tools/compare-folded"), case.expected, ours).text().map(drop)
    })?;
    Ok(format!("{cases} events of recorded logs pass compare-folded"))
}

/// The first column of a table, with another.
fn column(table: &Path, name: &str) -> Result<Vec<(String, u64)>> {
    let text = fs::read_to_string(table)?;
    let mut lines = text.lines().map(|line| line.split('\t').collect::<Vec<_>>());
    let index = lines
        .next()
        .and_then(|heading| heading.iter().position(|&word| word == name))
        .context("no such column")?;
    lines.map(|fields| Ok((fields[0].to_owned(), fields[index].parse()?))).collect()
}

pub fn sample_counts(suite: &Suite) -> Result<String> {
    let mut logs = 0;
    for table in files(&suite.shared.join("logs"), "counts.tsv")? {
        for (name, samples) in column(&table, "samples")? {
            let path = table.with_file_name(&name);
            let log = if path.is_dir() { path.join("log.pmc") } else { path };
            ensure!(
                suite.info(&log)?["samples"] == samples,
                "{}: info does not give {samples}",
                log.display()
            );
            if samples > 0 {
                let svg = suite.pmcconv("flame", &log).args(["-o", "-"]).text()?;
                ensure!(
                    svg.contains("<title>all (") && svg.trim_end().ends_with("</svg>"),
                    "{}: no graph",
                    log.display()
                );
            }
            logs += 1;
        }
    }
    Ok(format!(
        "info counts the samples of {logs} logs as counts.tsv does, and flame draws those that have any"
    ))
}

fn public_logs(suite: &Suite) -> Result<Vec<PathBuf>> {
    files(&suite.shared.join("logs/public"), ".pmc.out")
}

pub fn event_names(suite: &Suite) -> Result<String> {
    let logs = public_logs(suite)?;
    for log in &logs {
        let (graph, info) = (fs::read_to_string(log.with_extension("graph"))?, suite.info(log)?);
        let heading = format!("@ {} [", info["events"][0]["name"].as_str().unwrap_or_default());
        ensure!(graph.starts_with(&heading), "{}: pmcstat does not say {heading}", log.display());
    }
    Ok(format!("{} public logs name their event as pmcstat did", logs.len()))
}

pub fn dumps(suite: &Suite) -> Result<String> {
    // pmcstat reads a software event's name at the wrong offset.
    let without_name =
        |line: &str| match (line.starts_with("allocatedyn"), line.split_once('"'), line.rsplit_once('"')) {
            (true, Some((before, _)), Some((_, after))) => format!("{before}{after}"),
            _ => line.into(),
        };
    let (dumps, mut further) = (files(&suite.shared.join("logs/recorded"), "dump.txt.xz")?, 0);
    for dump in &dumps {
        let mut theirs = Vec::new();
        lzma_rust2::XzReader::new(fs::File::open(dump)?, true).read_to_end(&mut theirs)?;
        let ours = suite.pmcconv("dump", &dump.with_file_name("log.pmc")).text()?;
        let mut ours = ours.lines();
        for theirs in String::from_utf8_lossy(&theirs).lines() {
            let own = ours.next().unwrap_or_default();
            ensure!(
                without_name(own) == without_name(theirs),
                "{}: ours {own:?}, theirs {theirs:?}",
                dump.display()
            );
        }
        ensure!(
            ours.next().is_none_or(|next| next == "closelog  "),
            "{}: pmcstat stopped before CLOSELOG",
            dump.display()
        );
        further += ours.count();
    }
    Ok(format!("{} dumps equal pmcstat's up to CLOSELOG, and go on for {further} lines", dumps.len()))
}

pub fn filters(suite: &Suite) -> Result<String> {
    let cases = suite.each_case(|case| {
        let records = suite.pmcconv("dump", &case.log).arg("--json").text()?;
        let records = records.lines().map(serde_json::from_str).collect::<Result<Vec<Value>, _>>()?;
        let samples: Vec<_> =
            records.iter().filter(|r| r["type"] == "callchain" && r["event"] == *case.event).collect();
        let middle = samples[samples.len() / 2];
        let time = middle["time"].as_f64().context("no time")?;
        let check = |flag: String, keeps: &dyn Fn(&Value) -> bool| {
            let ours: u64 = parse_folded(&suite.on("fold", case).arg(&flag).text()?)?.values().sum();
            let counted = samples.iter().filter(|sample| keeps(sample)).count();
            ensure!(ours == counted as u64, "{flag} keeps {ours}, and the dump has {counted}");
            Ok(())
        };
        for key in ["pid", "tid", "cpu"].into_iter().filter(|&key| !middle[key].is_null()) {
            check(format!("--{key}={}", middle[key]), &|sample| sample[key] == middle[key])?;
        }
        check(format!("--time={time}s.."), &|sample| sample["time"].as_f64() >= Some(time))?;
        check("--user-only".into(), &|sample| sample["user"] == true)?;
        check("--kernel-only".into(), &|sample| sample["user"] == false)
    })?;
    Ok(format!("pid, tid, cpu, time and mode filters agree with dump --json in {cases} cases"))
}

pub fn ratios(suite: &Suite) -> Result<String> {
    let case = suite.case("14-amd64/sys-two-events")?;
    let info = suite.info(&case.log)?;
    let weights = |index: usize| -> Result<(String, Stacks)> {
        let (event, mut leaves) = (&info["events"][index], Stacks::new());
        let (name, period) = event["name"].as_str().zip(event["period"].as_u64()).context("no period")?;
        for (stack, count) in parse_folded(&fs::read_to_string(case.folder.join(format!("{name}.folded")))?)?
        {
            *leaves.entry(stack.rsplit(';').next().unwrap_or_default().into()).or_default() += count * period;
        }
        Ok((name.into(), leaves))
    };
    let ((a_name, a), (b_name, b)) = (weights(0)?, weights(1)?);
    let theirs = b.iter().map(|(name, &b)| {
        (name.clone(), format!("{:.6}", a.get(name).copied().unwrap_or(0) as f64 / b as f64))
    });
    let mut report =
        command!(suite.binary, "report", case.log, "-r", case.root, "--no-inline", "--no-demangle");
    let rows = rows(report.arg(format!("--ratio={a_name}/{b_name}")))?;
    let ours = rows
        .iter()
        .filter_map(|row| Some((row["function"].as_str()?.into(), format!("{:.6}", row["ratio"].as_f64()?))));
    ensure_same(&ours.collect(), &theirs.collect())?;
    Ok(format!("{a_name}/{b_name} agrees with the folded files and periods for {} functions", b.len()))
}

pub fn batch(suite: &Suite) -> Result<String> {
    let (logs, inputs, outputs) = (public_logs(suite)?, suite.scratch("inputs"), suite.scratch("outputs"));
    fs::create_dir(&inputs)?;
    for log in &logs {
        fs::write(inputs.join(name_of(log)), fs::read(log)?)?;
    }
    fs::write(inputs.join("empty.pmc"), "")?;
    fs::write(inputs.join("damaged.pmc"), &fs::read(&logs[0])?[..60])?;
    let run = suite.pmcconv("flame", &inputs).arg("--out-dir").arg(&outputs).output()?;
    let errors = String::from_utf8_lossy(&run.stderr);
    let is_named = |name| errors.lines().any(|line| line.contains("error") && line.contains(name));
    ensure!(
        run.status.code() == Some(1) && is_named("empty.pmc") && is_named("damaged.pmc"),
        "{}: {errors}",
        run.status
    );
    ensure!(files(&outputs, "")?.len() == logs.len(), "the number of outputs is wrong");
    for log in &logs {
        let alone = suite.pmcconv("flame", log).args(["-o", "-"]).text()?;
        ensure!(
            alone == fs::read_to_string(outputs.join(name_of(&log.with_extension("svg"))))?,
            "{} differs",
            log.display()
        );
    }
    Ok(format!(
        "{} outputs equal those of single runs; the two bad inputs are named, and the exit status is 1",
        logs.len()
    ))
}

pub fn filtered_logs(suite: &Suite) -> Result<String> {
    let cases = suite.each_case(|case| {
        let copy = suite.scratch("copy.pmc");
        suite.on("convert", case).args(["--cpu", "0", "-o"]).arg(&copy).text()?;
        let folded = command!(
            suite.binary,
            "fold",
            copy,
            "-r",
            case.root,
            "--event",
            case.event,
            "--group-by=cpu",
            "--max-depth=1"
        )
        .text()?;
        let kept: u64 = parse_folded(&suite.on("fold", case).args(["--cpu", "0"]).text()?)?.values().sum();
        ensure!(
            parse_folded(&folded)?.values().sum::<u64>() == kept && !folded.contains("cpu 1"),
            "the samples differ"
        );
        let records = suite.pmcconv("dump", &copy).arg("--json").text()?;
        let records = records.lines().map(serde_json::from_str).collect::<Result<Vec<Value>, _>>()?;
        ensure!(records[1..].is_sorted_by_key(|record| record["tsc"].as_u64()), "it is not in time order");
        ensure!(
            records.iter().position(|record| record["type"] == "closelog") == Some(records.len() - 1),
            "CLOSELOG is not last"
        );
        Ok(())
    })?;
    Ok(format!("{cases} filtered logs are in time order, with CLOSELOG last"))
}
