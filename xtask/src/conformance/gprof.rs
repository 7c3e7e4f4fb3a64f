//! gprof output, read by GNU gprof.

use super::case::{Case, DataSet};
use super::compare::reported_costs;
use super::suite::Suite;
use crate::shell::{Run, command};
use anyhow::{Context, Result, ensure};

/// gprof shares a histogram's bin among the functions that meet in it, so its counts are not exact.
const TOLERANCE: f64 = 0.01;
/// That sharing can be all that a function with a smaller percentage has.
const SMALLEST_PERCENTAGE: f64 = 1.0;
const FEWEST_FUNCTIONS: usize = 3;

/// A row of gprof's flat profile.
struct Row<'a> {
    percentage: f64,
    samples: f64,
    function: &'a str,
}

impl<'a> Row<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let words: Vec<_> = line.split_whitespace().collect();
        let [percentage, _cumulative, samples, .., function] = words[..] else { return None };
        Some(Self { percentage: percentage.parse().ok()?, samples: samples.parse().ok()?, function })
    }
}

pub fn check(suite: &Suite) -> Result<String> {
    let mut cases = suite.cases_in_each_set("14-amd64/sys-symbols")?;
    cases.push(suite.case(DataSet::Corpora, "14-i386/sys-userstacks")?);
    cases.extend(suite.larger_cases(&["14-amd64/proc-basic", "14-i386/sys-basic"])?);
    let mut functions = 0;
    for case in &cases {
        functions += check_case(suite, case).with_context(|| case.to_string())?;
    }
    Ok(format!(
        "GNU gprof gives report's self samples, to within 1%, for {functions} functions in {} cases",
        cases.len()
    ))
}

/// Returns the number of functions compared.
fn check_case(suite: &Suite, case: &Case) -> Result<usize> {
    let folder = suite.scratch("ours.gmon");
    suite.on("convert", case).arg("-o").arg(&folder).text()?;
    let program = case.root.join("usr/local/bin/wl-pie");
    let gmon = folder.join(&case.event).join("wl-pie.gmon");
    let flat = command!("gprof", "-b", "-p", "--no-demangle", program, gmon).text()?;
    let rows: Vec<_> =
        flat.lines().filter_map(Row::parse).filter(|row| row.percentage >= SMALLEST_PERCENTAGE).collect();
    ensure!(rows.len() >= FEWEST_FUNCTIONS, "gprof shows too little: {flat}");

    let costs = reported_costs(suite.on("report", case).args(["--no-inline", "--no-demangle"]))?;
    for Row { samples, function, .. } in &rows {
        let ours = costs.get(*function).map_or(0, |cost| cost.exclusive) as f64;
        ensure!((ours - samples).abs() <= TOLERANCE * ours, "{function} has {ours}, and {samples} in gprof");
    }
    Ok(rows.len())
}
