//! Running a folder's files of SQL on DuckDB and on Spark.

use crate::shell::{self, Run, command};
use anyhow::{Result, ensure};
use serde_json::Value;
use std::collections::BTreeMap;
use std::env;
use std::path::Path;

const SPARK_EXECUTORS: usize = 2;

pub type Row = Vec<String>;

/// The rows of each query, by its file's name.
pub type Answers = BTreeMap<String, Vec<Row>>;

pub struct SparkRun {
    pub answers: Answers,
    pub tasks_by_executor: Vec<u64>,
}

pub fn duckdb(folder: &Path, queries: &[&str]) -> Result<Answers> {
    let answer = |&query: &&str| Ok((query.into(), ask_duckdb(folder, &format!(".read {query}"))?));
    queries.iter().map(answer).collect()
}

pub fn ask_duckdb(folder: &Path, statement: &str) -> Result<Vec<Row>> {
    let flags = ["-bail", "-init", "duckdb.sql", "-list", "-noheader", "-separator", "\t", "-c", statement];
    let text = shell::python().args(["-m", "duckdb_cli"]).args(flags).current_dir(folder).text()?;
    Ok(text.lines().map(|line| line.split('\t').map(String::from).collect()).collect())
}

pub fn spark(folder: &Path, queries: &[&str]) -> Result<SparkRun> {
    let python = env::var_os("PYSPARK_PYTHON").unwrap_or("python3".into());
    let text =
        command!(python, shell::tool("query-spark"), "spark.sql").args(queries).current_dir(folder).text()?;
    let mut output: Value = serde_json::from_str(&text)?;
    let tasks: BTreeMap<String, u64> = serde_json::from_value(output["tasks"].take())?;
    let has_cluster = tasks.len() == SPARK_EXECUTORS && !tasks.contains_key("driver");
    ensure!(has_cluster, "Spark's tasks did not run on {SPARK_EXECUTORS} executors: {tasks:?}");
    Ok(SparkRun {
        answers: serde_json::from_value(output["answers"].take())?,
        tasks_by_executor: tasks.into_values().collect(),
    })
}

/// Runs a shell script, in which `pmcconv` is `binary` and `duckdb` is that of tools/requirements.txt.
pub fn run_script(folder: &Path, script: &str, binary: &Path) -> Result<()> {
    let definitions = r#"duckdb() { python3 -m duckdb_cli "$@"; }; pmcconv() { "$BINARY" "$@"; }"#;
    let mut bash = command!("bash", "-eo", "pipefail", "-c", format!("{definitions}; . ./{script}"));
    bash.env("BINARY", binary).env("PYTHONPATH", shell::python_packages()).current_dir(folder).text()?;
    Ok(())
}
