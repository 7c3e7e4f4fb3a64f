//! The binary against right answers and the real consumers of its outputs. `checks.rs` lists the checks.

mod annotate;
mod batch;
mod bursts;
mod callgraph;
mod callgrind;
mod captures;
mod case;
mod checks;
mod compare;
mod dwarf;
mod exchange;
mod explorer;
mod false_alarms;
mod fault_cases;
mod filters;
mod gprof;
mod graft;
mod limits;
mod logs;
mod names;
mod perf;
mod pprof;
mod random_damage;
mod suite;
mod symbols;
mod verdicts;
mod wrong_files;

use crate::shell::{self, Selection};
use anyhow::{Result, ensure};
use checks::{Body, CHECKS};
use clap::Parser;
use std::path::PathBuf;
use suite::Suite;

/// Checks the binary against right answers and real consumers, on corpora/.
#[derive(Parser)]
#[command(
    bin_name = "cargo xtask conformance",
    no_binary_name = true,
    after_help = format!("Checks: {}", checks::names().join(", "))
)]
struct Options {
    /// A FOLDER adds the larger set of recordings, and a NAME chooses the checks whose names contain it
    #[arg(value_name = "FOLDER|NAME")]
    words: Vec<String>,
    /// Check this binary, instead of building the release one
    #[arg(long, value_name = "PATH")]
    binary: Option<PathBuf>,
    /// Check captures with Sysprof 48 as well as 3.46
    #[arg(long)]
    sysprof_48: bool,
    /// Run the queries of docs/fleet.md on Spark as well as DuckDB
    #[arg(long)]
    spark: bool,
}

/// Runs the task, given the arguments after its name.
pub fn main(arguments: &[&str]) -> Result<()> {
    let options = Options::parse_from(arguments);
    let selection = Selection::parse(&options.words, &checks::names())?;
    let sysprof_versions = if options.sysprof_48 { vec!["3.46", "48"] } else { vec!["3.46"] };
    let binary = shell::given_or_release_binary(options.binary.as_deref())?;
    let mut suite = Suite::new(binary, selection.larger_set.clone(), sysprof_versions)?;
    suite.uses_spark = options.spark;

    let mut passed = 0;
    let mut failed = Vec::new();
    let mut not_run = 0;
    for check in CHECKS.iter().filter(|check| selection.has(check.name)) {
        let outcome = match (&check.body, &suite.larger_set) {
            (Body::OnCorpora(run), _) => run(&suite),
            (Body::OnLargerSet(run), Some(folder)) => run(&suite, folder),
            (Body::OnLargerSet(_), None) => {
                println!("--    {}: not run, because it needs the larger set", check.name);
                not_run += 1;
                continue;
            }
        };
        match outcome {
            Ok(finding) => {
                println!("ok    {}: {finding}", check.name);
                passed += 1;
            }
            Err(error) => {
                println!("FAIL  {}: {error:#}", check.name);
                failed.push(check.name);
            }
        }
    }
    println!("{passed} passed, {} failed, {not_run} not run", failed.len());
    ensure!(failed.is_empty(), "these checks failed: {}", failed.join(", "));
    ensure!(passed > 0, "no check was run; give the folder of the larger set");
    Ok(())
}
