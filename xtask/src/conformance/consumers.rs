//! Each output format, read by its real consumer.

use super::{Case, Suite, ensure_same, map_frames, name_of, parse_folded, rows};
use crate::shell::{Run, command};
use anyhow::{Context, Result, ensure};
use inferno::collapse::Collapse;
use std::collections::BTreeMap;

/// Self and total samples by function.
type Counts = BTreeMap<String, [u64; 2]>;

/// They have inlined frames, recursion, cut stacks, two events, modules and every word size.
const CASES: [&str; 5] = [
    "14-amd64/sys-symbols",
    "14-amd64/sys-two-events",
    "14-amd64/sys-userstacks",
    "14-i386/sys-basic",
    "15.1-arm64/sys-symbols",
];

fn reported(suite: &Suite, case: &Case, flags: &[&str]) -> Result<Counts> {
    let counts = |row: serde_json::Value| {
        Some((row["function"].as_str()?.into(), [row["self"].as_u64()?, row["total"].as_u64()?]))
    };
    rows(suite.on("report", case).args(flags))?
        .into_iter()
        .map(counts)
        .collect::<Option<_>>()
        .context("a row lacks a column")
}

pub fn pprof(suite: &Suite) -> Result<String> {
    let (file, mut functions) = (suite.scratch("ours.pb.gz"), 0);
    for name in CASES {
        let case = suite.case(name)?;
        command!(suite.binary, "convert", case.log, "-r", case.root, "-o", file).text()?;
        let event = format!("-sample_index={}", case.event);
        let top = command!("go", "tool", "pprof", "-top", "-nodefraction=0", event, file).text()?;
        let rows = top.lines().skip_while(|line| !line.contains("flat%")).skip(1).map(|line| {
            let words: Vec<_> = line.split_whitespace().collect();
            let name = words[5..].join(" ").replace(" (inline)", "").replace(" (partial-inline)", "");
            Ok((name, [words[0].parse()?, words[3].parse()?]))
        });
        let theirs = rows.collect::<Result<Counts>>()?;
        ensure_same(&reported(suite, case, &[])?, &theirs).context(name)?;
        functions += theirs.len();
        let tags = command!("go", "tool", "pprof", "-tags", file).text()?;
        ensure!(
            ["pid", "tid", "cpu", "comm", "thread_comm"]
                .iter()
                .all(|tag| tags.contains(&format!(" {tag}: Total"))),
            "{tags}"
        );
    }
    Ok(format!(
        "go tool pprof -top gives report's self and total counts for {functions} functions in {} logs",
        CASES.len()
    ))
}

pub fn callgrind(suite: &Suite) -> Result<String> {
    let (file, mut functions) = (suite.scratch("ours.callgrind"), 0);
    for name in CASES {
        let (case, mut theirs, mut objects) =
            (suite.case(name)?, Counts::new(), BTreeMap::<String, usize>::new());
        suite.on("convert", case).arg("-o").arg(&file).text()?;
        for (column, inclusive) in ["--inclusive=no", "--inclusive=yes"].into_iter().enumerate() {
            let table = command!(
                "callgrind_annotate",
                inclusive,
                "--threshold=100",
                "--auto=no",
                "--show-percs=no",
                file
            )
            .text()?;
            for line in table
                .lines()
                .skip_while(|line| !line.contains("file:function"))
                .skip(2)
                .take_while(|line| !line.is_empty())
            {
                let (count, place) = line.trim().split_once(' ').context("no count")?;
                let function = place.split_once(':').context("no function")?.1;
                let function = function.rsplit_once(" [").map_or(function, |(function, _)| function);
                theirs.entry(function.into()).or_default()[column] +=
                    count.replace([',', '.'], "").parse().unwrap_or(0);
                *objects.entry(function.into()).or_default() += column;
            }
        }
        theirs.remove("(root)");
        let mut ours = reported(suite, case, &[])?;
        // Functions of one name in two files are one row for report, and can be in one stack.
        for (function, _) in objects.iter().filter(|&(_, &objects)| objects > 1) {
            [&mut ours, &mut theirs]
                .into_iter()
                .filter_map(|counts| counts.get_mut(function))
                .for_each(|counts| counts[1] = 0);
        }
        ensure_same(&ours, &theirs).context(name)?;
        functions += theirs.len();
    }
    Ok(format!(
        "callgrind_annotate gives report's self and total counts for {functions} functions in {} logs",
        CASES.len()
    ))
}

pub fn gprof(suite: &Suite) -> Result<String> {
    let (folder, program, mut functions) = (suite.scratch("ours.gmon"), "usr/local/bin/wl-pie", 0);
    for name in ["14-amd64/sys-symbols", "14-amd64/proc-basic", "14-i386/sys-basic"] {
        let case = suite.case(name)?;
        suite.on("convert", case).arg("-o").arg(&folder).text()?;
        let gmon = folder.join(&case.event).join(format!("{}.gmon", name_of(program.as_ref())));
        let flat = command!("gprof", "-b", "-p", "--no-demangle", case.root.join(program), gmon).text()?;
        let ours = reported(suite, case, &["--no-inline", "--no-demangle"])?;
        let before = functions;
        for words in flat
            .lines()
            .map(|line| line.split_whitespace().collect::<Vec<_>>())
            .filter(|words| words.len() >= 4)
        {
            if let (Ok(share @ 1.0..), Ok(samples), Some(function)) =
                (words[0].parse::<f64>(), words[2].parse::<f64>(), words.last())
            {
                let own = ours.get(*function).map_or(0, |counts| counts[0]) as f64;
                ensure!(
                    (own - samples).abs() <= 0.01 * own,
                    "{name}: {function} has {own}, and {samples} ({share}%) in gprof"
                );
                functions += 1;
            }
        }
        ensure!(functions >= before + 3, "{name}: gprof shows too little: {flat}");
    }
    Ok(format!("GNU gprof gives report's self samples, to within 1%, for {functions} functions in 3 logs"))
}

pub fn perf_script(suite: &Suite) -> Result<String> {
    let cases = suite.each_case(|case| {
        let (script, mut collapsed) =
            (suite.on("convert", case).args(["--to=perf-script", "-o-"]).text()?, Vec::new());
        inferno::collapse::perf::Folder::default().collapse(script.as_bytes(), &mut collapsed)?;
        // inferno joins the words of a process's name.
        let ours = map_frames(&parse_folded(&suite.on("fold", case).text()?)?, |depth, frame| {
            Some(if depth == 0 { frame.replace(' ', "_") } else { frame.into() })
        });
        ensure_same(&ours, &parse_folded(&String::from_utf8(collapsed)?)?)
    })?;
    Ok(format!("inferno's perf collapser gives fold's stacks in {cases} cases"))
}
