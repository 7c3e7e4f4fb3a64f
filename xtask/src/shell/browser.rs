//! The Node scripts that drive the explorer in Chromium.

use super::{Run, command, workspace};
use anyhow::{Context, Result};
use serde_json::Value;

/// Runs a script of the explorer's `browser` folder. Each takes its job as JSON, and prints JSON.
pub fn in_browser(script: &str, job: &Value) -> Result<Value> {
    let explorer = workspace().join("crates/pmcconv-convert/explorer");
    if !explorer.join("node_modules").exists() {
        command!("npm", "ci", "--ignore-scripts").current_dir(&explorer).text()?;
    }
    let printed = command!("node", explorer.join("browser").join(script), job.to_string()).text()?;
    serde_json::from_str(&printed).with_context(|| format!("{script} printed {printed}"))
}
