//! A log that was closed properly, read with its own root, gives no warning but the few that are true.

use super::suite::Suite;
use crate::shell::{self, command};
use anyhow::{Context, Result, ensure};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// A warning that some recordings deserve.
struct TrueWarning {
    /// A part of the paths of those logs.
    logs: &'static str,
    /// A part of the warning.
    words: &'static str,
}

const TRUE_WARNINGS: [TrueWarning; 3] = [
    TrueWarning { logs: "/count-csw/", words: "it was recorded in counting mode" },
    // A log of 13.2 does not say where a PIE lies, and some runs have too few samples to infer it from.
    TrueWarning { logs: "/13.2-amd64/", words: "no load address clearly fits" },
    // This root has no kernel.
    TrueWarning { logs: "/corpora/15.1-arm64/", words: "these files were not found: /boot/kernel/kernel" },
];

pub fn check(suite: &Suite) -> Result<String> {
    let mut closed_logs = 0;
    let mut alarms = Vec::new();
    for (log, root) in roots_by_log(suite)? {
        if !suite.records(&log)?.iter().any(|record| record["type"] == "closelog") {
            continue;
        }
        closed_logs += 1;
        for subcommand in ["fold", "report"] {
            let mut run =
                command!(suite.binary, subcommand, log, "-r", root, "--all-events", "-o", "/dev/null");
            let output = run.output()?;
            let messages = String::from_utf8(output.stderr)?;
            ensure!(output.status.success(), "{messages}");
            let warnings = messages.lines().filter(|line| line.starts_with("pmcconv: warning:"));
            alarms.extend(warnings.filter(|warning| !is_true(warning, &log)).map(String::from));
        }
    }
    alarms.dedup();
    ensure!(alarms.is_empty(), "there are false alarms:\n{}", alarms.join("\n"));
    ensure!(closed_logs > 0, "no log has a close record");
    Ok(format!(
        "{closed_logs} logs with a close record give no warning but the {} listed",
        TRUE_WARNINGS.len()
    ))
}

fn is_true(warning: &str, log: &Path) -> bool {
    let log = log.to_string_lossy();
    TRUE_WARNINGS.iter().any(|known| log.contains(known.logs) && warning.contains(known.words))
}

/// Returns every recorded log, including those without samples, which are no cases.
fn roots_by_log(suite: &Suite) -> Result<BTreeMap<PathBuf, &Path>> {
    let mut logs = shell::files(&shell::corpora(), "log.pmc")?;
    logs.extend(shell::files(&shell::corpora(), "log.pmc.xz")?);
    // The logs that test names were made up, and belong to no system.
    logs.retain(|log| !log.starts_with(shell::corpora().join("names")));
    // These show how a recording goes wrong, and have no root.
    logs.retain(|log| !log.starts_with(shell::corpora().join("recording")));
    logs.extend(suite.larger_files("logs/recorded", "log.pmc")?);
    let mut roots = BTreeMap::new();
    for log in logs {
        let system = log.ancestors().nth(2);
        let sibling = suite.cases.iter().find(|case| case.folder.parent() == system);
        let sibling = sibling.with_context(|| format!("{} has no root", log.display()))?;
        roots.insert(log, sibling.root.as_path());
    }
    Ok(roots)
}
