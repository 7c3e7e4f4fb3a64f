//! The scripts of docs/fleet.md, as they stand there, on the Parquet files of generated hosts.

mod answers;
mod engines;
mod hosts;

use crate::conformance::compare::{Stacks, ensure_same, parse_folded, printed_stacks, total};
use crate::conformance::suite::Suite;
use crate::shell::{self, Run};
use anyhow::{Context, Result, ensure};
use engines::{Answers, Row};
use hosts::Host;
use std::fs;
use std::path::Path;
use std::process::Command;

const TOP: &str = "top.sql";
const BY_DAY: &str = "by-day.sql";
const DIFFERING: &str = "differing.sql";
const STACKS: &str = "stacks.sql";
const QUERIES: [&str; 4] = [TOP, BY_DAY, DIFFERING, STACKS];

pub fn check(suite: &Suite) -> Result<String> {
    let folder = suite.scratch("fleet");
    fs::create_dir(&folder)?;
    let page = fs::read_to_string(shell::workspace().join("docs/fleet.md"))?;
    save_scripts(&page, &folder)?;

    let hosts = hosts::generate(&folder)?;
    let pmcconv = |arguments: &str| {
        let mut pmcconv = Command::new(&suite.binary);
        pmcconv.args(arguments.split(' ')).current_dir(&folder);
        pmcconv
    };
    // Only some files have the label, so the engines must join two schemas.
    pmcconv("convert router -r root --to parquet --label site=ams --out-dir fleet").text()?;
    pmcconv("convert build -r root --to parquet --out-dir fleet").text()?;
    let merged = printed_stacks(&mut pmcconv("fold router build -r root --merge"))?;

    check_schema(&page, &folder)?;
    check_answers(&engines::duckdb(&folder, &QUERIES)?, &hosts, &merged).context("DuckDB")?;
    check_flame(suite, &folder, &merged)?;
    let mut finding = format!(
        "for {} hosts, DuckDB answers {} queries rightly and rebuilds the {} stacks of fold --merge",
        hosts.len(),
        QUERIES.len(),
        merged.len()
    );
    if suite.uses_spark {
        let run = engines::spark(&folder, &QUERIES)?;
        check_answers(&run.answers, &hosts, &merged).context("Spark")?;
        finding += &format!("; so does Spark, whose executors ran {:?} tasks", run.tasks_by_executor);
    }
    Ok(finding)
}

/// Saves each block of code whose first line is a comment, under the name that the comment gives.
fn save_scripts(page: &str, folder: &Path) -> Result<()> {
    for block in page.split("```").skip(1).step_by(2) {
        let (_language, script) = block.split_once('\n').context("a block of code is empty")?;
        let first_line = script.lines().next().unwrap_or_default();
        if let Some(name) = first_line.strip_prefix("-- ").or(first_line.strip_prefix("# ")) {
            fs::write(folder.join(name), script)?;
        }
    }
    Ok(())
}

/// The page's table of columns and its version must be those of a file with no labels.
fn check_schema(page: &str, folder: &Path) -> Result<()> {
    let table = page.lines().skip_while(|line| !line.starts_with("| Column |"));
    let rows = table.take_while(|line| !line.is_empty());
    let documented: Vec<_> = rows.filter_map(|row| row.split('`').nth(1)).collect();
    let columns =
        engines::ask_duckdb(folder, "SELECT column_name FROM (DESCRIBE 'fleet/build*.parquet')")?.concat();
    ensure!(documented == columns, "the page has the columns {documented:?}, and the files {columns:?}");

    let query = "SELECT DISTINCT decode(value) FROM parquet_kv_metadata('fleet/*.parquet') \
                 WHERE decode(key) = 'pmcconv.schema_version'";
    let version = engines::ask_duckdb(folder, query)?.concat().join(" and ");
    ensure!(page.contains(&format!("This is version {version}.")), "the files have version {version}");
    Ok(())
}

fn check_answers(given: &Answers, hosts: &[Host], merged: &Stacks) -> Result<()> {
    let ensure_answer = |query: &str, right: Vec<Row>| {
        ensure!(given[query] == right, "{query} gives {:?}, and not {right:?}", given[query]);
        Ok(())
    };
    ensure_answer(TOP, answers::top_functions(hosts))?;
    ensure_answer(BY_DAY, answers::function_by_day(hosts))?;
    answers::ensure_builders_differ_most(&given[DIFFERING], hosts)?;

    let lines: Vec<_> = given[STACKS].iter().map(|row| row.join(" ")).collect();
    ensure_same(merged, &parse_folded(&lines.join("\n"))?)
}

fn check_flame(suite: &Suite, folder: &Path, merged: &Stacks) -> Result<()> {
    engines::run_script(folder, "flame.sh", &suite.binary)?;
    let drawn = printed_stacks(&mut suite.pmcconv("fold", &folder.join("fleet.svg")))?;
    ensure!(total(&drawn) == total(merged), "the graph has {} of {} samples", total(&drawn), total(merged));
    Ok(())
}
