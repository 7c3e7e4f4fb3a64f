//! Callgrind output, read by `callgrind_annotate`.

use super::case::Case;
use super::compare::{Costs, ensure_same, reported_costs};
use super::suite::Suite;
use crate::shell::Run;
use anyhow::{Context, Result};
use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

/// A function in one file, as `callgrind_annotate` lists it.
struct Row {
    function: String,
    samples: u64,
}

pub fn check(suite: &Suite) -> Result<String> {
    let cases = suite.varied_cases()?;
    let mut functions = 0;
    for case in &cases {
        functions += check_case(suite, case).with_context(|| case.to_string())?;
    }
    Ok(format!(
        "callgrind_annotate gives report's self and total counts for {functions} functions in {} cases",
        cases.len()
    ))
}

/// Returns the number of functions compared.
fn check_case(suite: &Suite, case: &Case) -> Result<usize> {
    let file = suite.scratch("ours.callgrind");
    suite.on("convert", case).arg("-o").arg(&file).text()?;
    let mut theirs = Costs::new();
    for row in annotate(&file, "--inclusive=no")? {
        theirs.entry(row.function).or_default().exclusive += row.samples;
    }
    let mut seen = BTreeSet::new();
    let mut in_several_files = BTreeSet::new();
    for row in annotate(&file, "--inclusive=yes")? {
        if !seen.insert(row.function.clone()) {
            in_several_files.insert(row.function.clone());
        }
        theirs.entry(row.function).or_default().inclusive += row.samples;
    }
    theirs.remove("(root)");

    // Functions of one name in two files are one row for `report`. They can be in one stack, so their
    // inclusive costs do not add up to that row's.
    let mut ours = reported_costs(&mut suite.on("report", case))?;
    for (function, cost) in ours.iter_mut().chain(&mut theirs) {
        if in_several_files.contains(function) {
            cost.inclusive = 0;
        }
    }
    ensure_same(&ours, &theirs)?;
    Ok(theirs.len())
}

fn annotate(file: &Path, inclusive_flag: &str) -> Result<Vec<Row>> {
    let flags = [inclusive_flag, "--threshold=100", "--auto=no", "--show-percs=no"];
    let table = Command::new("callgrind_annotate").args(flags).arg(file).text()?;
    let from_heading = table.lines().skip_while(|line| !line.contains("file:function"));
    // A rule lies between the heading and the rows.
    from_heading.skip(2).take_while(|line| !line.is_empty()).map(parse_row).collect()
}

/// Reads `COUNT FILE:FUNCTION [OBJECT]`, in which a count of zero is a dot.
fn parse_row(line: &str) -> Result<Row> {
    let (count, place) = line.trim().split_once(' ').context("a row has no count")?;
    let (_file, function) = place.split_once(':').context("a row has no function")?;
    let function = function.rsplit_once(" [").map_or(function, |(function, _object)| function);
    let samples = if count == "." { 0 } else { count.replace(',', "").parse()? };
    Ok(Row { function: function.into(), samples })
}
