//! Folded stacks and report rows, in forms that can be compared with another program's.

use crate::shell::Run;
use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::path::Path;
use std::process::Command;

/// Samples by stack, with the frames of a stack joined by semicolons.
pub type Stacks = BTreeMap<String, u64>;

pub fn parse_folded(text: &str) -> Result<Stacks> {
    let mut stacks = Stacks::new();
    for line in text.lines() {
        let (stack, count) = line.rsplit_once(' ').with_context(|| format!("no count in {line}"))?;
        *stacks.entry(stack.into()).or_default() += count.parse::<u64>()?;
    }
    Ok(stacks)
}

pub fn read_folded(path: &Path) -> Result<Stacks> {
    parse_folded(&std::fs::read_to_string(path).with_context(|| path.display().to_string())?)
}

/// The stacks that a command prints.
pub fn printed_stacks(command: &mut Command) -> Result<Stacks> {
    parse_folded(&command.text()?)
}

pub fn total(stacks: &Stacks) -> u64 {
    stacks.values().sum()
}

/// Passes the frames of each stack, outermost first, through `edit`, and adds up stacks that become equal.
pub fn edit_stacks(stacks: &Stacks, edit: impl Fn(&mut Vec<String>)) -> Stacks {
    let mut edited = Stacks::new();
    for (stack, count) in stacks {
        let mut frames = stack.split(';').map(String::from).collect();
        edit(&mut frames);
        *edited.entry(frames.join(";")).or_default() += count;
    }
    edited
}

/// Runs `report`, `diff` or `annotate` with `--json`, and returns its rows.
pub fn printed_rows(command: &mut Command) -> Result<Vec<Value>> {
    let mut table: Value = serde_json::from_str(&command.arg("--json").text()?)?;
    Ok(std::mem::take(table["rows"].as_array_mut().context("the output has no rows")?))
}

/// The samples of one function.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cost {
    /// Samples in the function itself.
    pub exclusive: u64,
    /// Samples in the function or in what it calls.
    pub inclusive: u64,
}

/// Costs by the function's name.
pub type Costs = BTreeMap<String, Cost>;

/// The costs that a `report` command gives.
pub fn reported_costs(report: &mut Command) -> Result<Costs> {
    let mut costs = Costs::new();
    for row in printed_rows(report)? {
        let function = row["function"].as_str().context("a row has no function")?;
        let exclusive = row["self"].as_u64().context("a row has no self count")?;
        let inclusive = row["total"].as_u64().context("a row has no total")?;
        costs.insert(function.into(), Cost { exclusive, inclusive });
    }
    Ok(costs)
}

/// Fails with the first key whose values differ.
pub fn ensure_same<V: PartialEq + Debug>(
    ours: &BTreeMap<String, V>,
    theirs: &BTreeMap<String, V>,
) -> Result<()> {
    ensure!(!theirs.is_empty(), "there is nothing to compare with");
    for key in ours.keys().chain(theirs.keys()) {
        if ours.get(key) != theirs.get(key) {
            bail!("{key}: ours {:?}, theirs {:?}", ours.get(key), theirs.get(key));
        }
    }
    Ok(())
}
