//! Our outputs, read back, against `fold`.

use crate::conformance::case::Case;
use crate::conformance::compare::{ensure_same, printed_stacks};
use crate::conformance::suite::Suite;
use crate::shell::Run;
use anyhow::{Context, Result};

/// An output that must give back every stack and count.
struct Output {
    subcommand: &'static str,
    /// For `convert`, its extension chooses the format.
    file_name: &'static str,
    flags: &'static [&'static str],
}

const OUTPUTS: [Output; 3] = [
    Output { subcommand: "convert", file_name: "read-back.pb.gz", flags: &[] },
    Output { subcommand: "convert", file_name: "read-back.perf.txt", flags: &[] },
    Output { subcommand: "flame", file_name: "read-back.svg", flags: &["--min-width", "0"] },
];

pub fn check(suite: &Suite) -> Result<String> {
    let mut stack_count = 0;
    let case_count = suite.each_case(|case| {
        stack_count += check_case(suite, case)?;
        Ok(())
    })?;
    Ok(format!(
        "pprof, perf script and SVG each give back fold's {stack_count} stacks and counts in {case_count} cases"
    ))
}

/// Returns the number of stacks compared.
fn check_case(suite: &Suite, case: &Case) -> Result<usize> {
    let expected = printed_stacks(&mut suite.on("fold", case))?;
    for Output { subcommand, file_name, flags } in OUTPUTS {
        let file = suite.scratch(file_name);
        suite.on(subcommand, case).args(flags).arg("-o").arg(&file).text()?;
        let read_back = printed_stacks(suite.pmcconv("fold", &file).arg("--strict"))?;
        ensure_same(&read_back, &expected).context(file_name)?;
    }
    Ok(expected.len())
}
