//! pprof output, read by `go tool pprof`.

use super::case::Case;
use super::compare::{Cost, Costs, ensure_same, reported_costs};
use super::suite::Suite;
use crate::shell::{Run, command};
use anyhow::{Context, Result, bail, ensure};

/// A log of hwpmc 3.1 does not name threads.
const SYSTEM_WITHOUT_THREADS: &str = "10.4-amd64";

pub fn check(suite: &Suite) -> Result<String> {
    let cases = suite.varied_cases()?;
    let mut functions = 0;
    for case in &cases {
        functions += check_case(suite, case).with_context(|| case.to_string())?;
    }
    Ok(format!(
        "go tool pprof -top gives report's self and total counts for {functions} functions in {} cases",
        cases.len()
    ))
}

/// Returns the number of functions compared.
fn check_case(suite: &Suite, case: &Case) -> Result<usize> {
    let file = suite.scratch("ours.pb.gz");
    command!(suite.binary, "convert", case.log, "-r", case.root, "-o", file).text()?;
    let event = format!("-sample_index={}", case.event);
    let theirs = parse_top(&command!("go", "tool", "pprof", "-top", "-nodefraction=0", event, file).text()?)?;
    ensure_same(&reported_costs(&mut suite.on("report", case))?, &theirs)?;

    let tags = command!("go", "tool", "pprof", "-tags", file).text()?;
    let mut expected = vec!["pid", "cpu", "comm"];
    if case.system != SYSTEM_WITHOUT_THREADS {
        expected.extend(["tid", "thread_comm"]);
    }
    for tag in expected {
        ensure!(tags.contains(&format!(" {tag}: Total")), "there is no tag {tag}: {tags}");
    }
    Ok(theirs.len())
}

fn parse_top(table: &str) -> Result<Costs> {
    let mut costs = Costs::new();
    for line in table.lines().skip_while(|line| !line.contains("flat%")).skip(1) {
        let words: Vec<_> = line.split_whitespace().collect();
        let [flat, _flat_share, _sum_share, cumulative, _cumulative_share, name @ ..] = &words[..] else {
            bail!("a row is too short: {line}");
        };
        let function = name.join(" ").replace(" (inline)", "").replace(" (partial-inline)", "");
        costs.insert(function, Cost { exclusive: flat.parse()?, inclusive: cumulative.parse()? });
    }
    Ok(costs)
}
