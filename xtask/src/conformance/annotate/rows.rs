//! The rows that `annotate --json` prints.

use crate::conformance::compare::printed_rows;
use anyhow::{Context, Result};
use serde_json::Value;
use std::process::Command;

/// One instruction of an annotated function.
pub struct Row {
    pub address: u64,
    /// This is `None` if the file has no code.
    pub instruction: Option<String>,
    /// The samples that `report` gives to the function itself, and not to code that is inlined in it.
    pub own: u64,
    /// All the samples that were taken at the instruction.
    pub landed: u64,
}

impl Row {
    fn from_json(row: &Value) -> Option<Self> {
        Some(Self {
            address: u64::from_str_radix(row["address"].as_str()?.strip_prefix("0x")?, 16).ok()?,
            instruction: row["instruction"].as_str().map(String::from),
            own: row["own"].as_u64()?,
            landed: row["self"].as_u64()?,
        })
    }
}

/// Runs an `annotate` command, and returns its instructions.
pub fn annotated(command: &mut Command) -> Result<Vec<Row>> {
    let rows = printed_rows(command)?;
    rows.iter().map(|row| Row::from_json(row).with_context(|| format!("cannot read the row {row}"))).collect()
}
