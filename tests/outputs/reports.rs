//! Every table, and what `info` and `dump` print.

use super::transcript::{Transcript, check_commands};

/// Runs each command for an aligned table, for CSV and for JSON.
fn check_tables(name: &str, commands: &[&str]) {
    let mut transcript = Transcript::new();
    for command in commands {
        transcript.run(command);
        transcript.run(&format!("{command} -q --csv"));
        transcript.run(&format!("{command} -q --json"));
    }
    transcript.check(name);
}

#[test]
fn shares_of_code() {
    check_tables(
        "shares_of_code",
        &[
            "pmcconv report log.pmc -r root",
            "pmcconv report log.pmc -r root --event MISSES --by line",
            "pmcconv report log.pmc -r root --event CYCLES --by file",
        ],
    );
}

#[test]
fn shares_of_groups() {
    check_tables(
        "shares_of_groups",
        &[
            "pmcconv report log.pmc -r root --event CYCLES --by process",
            "pmcconv report log.pmc -r root --event CYCLES --by pid",
            "pmcconv report log.pmc -r root --event CYCLES --by thread",
            "pmcconv report log.pmc -r root --event CYCLES --by tid",
            "pmcconv report log.pmc -r root --event CYCLES --by cpu",
            "pmcconv report log.pmc -r root --event CYCLES --by node --nodes 1:0",
        ],
    );
}

#[test]
fn events_side_by_side() {
    check_tables("events_side_by_side", &["pmcconv report log.pmc -r root --all-events --top 3"]);
}

#[test]
fn callers_and_callees() {
    check_tables(
        "callers_and_callees",
        &[
            "pmcconv report log.pmc -r root --event CYCLES --callers leaf_a",
            "pmcconv report log.pmc -r root --event CYCLES --callees serve",
            "pmcconv report log.pmc -r root --event CYCLES --calls recurse",
        ],
    );
}

#[test]
fn ratio() {
    check_tables("ratio", &["pmcconv report log.pmc -r root --ratio CYCLES/MISSES"]);
}

#[test]
fn timeline() {
    check_tables("timeline", &["pmcconv report log.pmc -r root --timeline --step 250ms"]);
}

#[test]
fn memory() {
    check_tables("memory", &["pmcconv report ibs.pmc -r root --memory --nodes 0:1"]);
}

#[test]
fn counters() {
    check_tables("counters", &["pmcconv report log.pmc -r root --counters"]);
}

#[test]
fn diff() {
    check_tables(
        "diff",
        &[
            "pmcconv diff log.pmc later.pmc -r root --no-graph --top 4",
            "pmcconv diff log.pmc later.pmc -r root --no-graph --by process --no-normalize",
        ],
    );
}

#[test]
fn info() {
    check_commands(
        "info",
        &[
            "pmcconv info log.pmc -r root",
            "pmcconv info log.pmc -r root --json",
            "pmcconv info log.pmc -r root --files",
            "pmcconv info log.pmc -r root --files --paths",
            "pmcconv log2sysprof log.pmc -r root -q && pmcconv info log.syscap",
        ],
    );
}

#[test]
fn dump() {
    check_commands(
        "dump",
        &[
            "pmcconv dump log.pmc",
            "pmcconv dump log.pmc --json",
            "pmcconv fold later.pmc -r root | pmcconv dump -",
            "pmcconv fold later.pmc -r root | pmcconv dump - --json",
        ],
    );
}

#[test]
fn summary() {
    check_commands(
        "summary",
        &["pmcconv flame log.pmc later.pmc -r root -q --out-dir svg --summary runs.json", "cat runs.json"],
    );
}
