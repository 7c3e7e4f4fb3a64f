//! Comparisons of runs, windows and work done.

use crate::support::log::{CALL_CHAINS, COUNTER, Log, SOFT_EVENT, amd64};
use crate::support::recipe::run_recipe;
use crate::support::{Scratch, TWO_EVENTS, has};
use pmclog::Generation;
use serde_json::{Value, json};

const REPEATS: &str = "corpora/repeats/same corpora/repeats/changed";

/// Returns the row of a JSON table that has `value` in `column`.
#[track_caller]
fn row<'a>(table: &'a Value, column: &str, value: impl Into<Value>) -> &'a Value {
    let value = value.into();
    let rows = table["rows"].as_array().unwrap();
    rows.iter().find(|row| row[column] == value).unwrap_or_else(|| panic!("no {value} in {table}"))
}

/// Writes the folders `old` and `new`. From one to the other `parse` grows from 10% to 20%, and `copy`
/// from 5% to 9%.
fn folders_of(runs: u32) -> Scratch {
    let scratch = Scratch::new();
    for run in 0..runs {
        let stacks = |parse: u32, copy: u32| {
            let wait = 10_000 - parse - copy;
            format!("main;parse {}\nmain;copy {copy}\nmain;wait {}\n", parse + run, wait - run)
        };
        scratch.write(&format!("old/{run}.folded"), stacks(1000, 500));
        scratch.write(&format!("new/{run}.folded"), stacks(2000, 900));
    }
    scratch
}

/// Returns a log with a sample each millisecond: first those of process 1, and then those of process 2.
fn log_of(event: &str, first: u32, second: u32) -> Vec<u8> {
    let mut log = Log::open(amd64(Generation::B10), |_| {});
    log.allocate(0, COUNTER, SOFT_EVENT, CALL_CHAINS, Some(event));
    for time in 0..first + second {
        log.sample(time, if time < first { 1 } else { 2 }, &[0x1000]);
    }
    log.bytes()
}

#[test]
fn folders_of_runs_get_verdicts_and_json_names_the_runs() {
    let scratch = folders_of(3);
    scratch.write("new/README", "Built with the patch.\n");
    let ran = scratch.ok("pmcconv diff old new/ --json");
    let table: Value = serde_json::from_str(&ran.out).unwrap();
    assert_eq!(row(&table, "function", "parse")["verdict"], "grew");
    assert_eq!(row(&table, "function", "wait")["verdict"], "shrank");
    assert_eq!(table["old_inputs"], json!(["old/0.folded", "old/1.folded", "old/2.folded"]));
    assert_eq!(table["new_inputs"], json!(["new/0.folded", "new/1.folded", "new/2.folded"]));
    has(&ran.err, "passed over 1 files");
    has(&ran.err, "wrote new.diff.svg: kept 30000 of 30000 samples in 3 old runs");
    has(&scratch.text("new.diff.svg"), "parse");

    let against_one = scratch.json("pmcconv diff old new/0.folded --json --no-graph");
    assert_eq!(row(&against_one, "function", "parse")["verdict"], "unclear");
    let ratio = scratch.json(&format!("pmcconv diff {TWO_EVENTS} --versus PAGE_FAULT.ALL --json --no-graph"));
    assert_eq!(ratio["input"], "corpora/14-amd64/sys-two-events/log.pmc.xz");
}

#[test]
fn a_bad_run_fails_the_comparison_and_no_run_is_overwritten() {
    let scratch = folders_of(3);
    scratch.fails("pmcconv diff old new -o old/1.folded", 2, "old/1.folded is an input");
    scratch.fails("mkdir none; pmcconv diff old none", 1, "none: there are no profiles in this folder");
    scratch.fails("pmcconv diff old --versus other", 2, "old is a folder");
    scratch.write("new/3.pmc", "not a log");
    scratch.fails("pmcconv diff old new", 1, "new/3.pmc");
    assert!(!scratch.path("new.diff.svg").exists());

    let ran = scratch.ok("rm new/3.pmc; : > new/3.folded; pmcconv diff old new --no-graph");
    has(&ran.err, "warning: new: new/3.folded is named like the runs, but is not one");
}

#[test]
fn a_copy_of_a_run_is_no_repeat() {
    let scratch = Scratch::new();
    for run in 0..3 {
        scratch.write(&format!("old/{run}.pmc"), log_of("TICK", 100 + run, 100));
        scratch.write(&format!("new/{run}.pmc"), log_of("TICK", 50 + run % 2, 100));
    }
    let ran = scratch.ok("pmcconv diff old new --json --no-graph");
    has(&ran.err, "new/2.pmc is a copy of new/0.pmc, so it is left out");
    has(&ran.out, r#""new_inputs":["new/0.pmc","new/1.pmc"]"#);
    scratch.fails("pmcconv diff old new --fail-above 1", 2, "has 3 old and 2 new");

    let scratch = folders_of(3);
    let said = |script: &str| scratch.ok(&format!("{script}; pmcconv diff old new --no-graph")).err;
    assert_eq!(said("true"), "");
    has(&said("ln -s 2.folded new/latest.folded"), "new/latest.folded is a copy of new/2.folded");
    has(&said("cp new/0.folded new/3.folded"), "new/3.folded has the same counts as new/0.folded");
    has(
        &said("cp old/1.folded new/4.folded"),
        "new/4.folded has the same samples as the old run old/1.folded",
    );
}

#[test]
fn runs_of_different_events_are_refused() {
    let scratch = Scratch::new();
    scratch.write("cycles/1.pmc", log_of("CYCLES", 10, 10));
    scratch.write("misses/1.pmc", log_of("MISSES", 10, 20));
    scratch.fails("pmcconv diff cycles misses", 1, "misses: its event is MISSES, not CYCLES");
    has(&scratch.out("pmcconv diff cycles misses --versus MISSES --no-graph"), "MISSES");

    scratch.write("cycles/2.pmc", log_of("MISSES", 10, 30));
    let message = "cycles/2.pmc: its event is MISSES, but that of cycles/1.pmc is CYCLES";
    scratch.fails("pmcconv diff cycles misses", 1, message);
}

#[test]
fn a_run_that_the_filters_empty_is_named_and_does_not_count() {
    let scratch = folders_of(3);
    scratch.write("new/2.folded", "main;wait 10\n");
    let command = "pmcconv diff old new --ignore wait --no-graph";
    has(&scratch.ok(command).err, "no samples of new/2.folded are kept");
    scratch.fails(&format!("{command} --fail-above 1"), 2, "has 3 old and 2 new");
}

#[test]
fn the_gate_names_what_grew_whatever_is_printed() {
    let scratch = folders_of(3);
    for flags in ["", "--csv", "--json -q", "--top 1", "-o -", "-o x.html", "--no-graph --by file"] {
        let ran = scratch.run(&format!("pmcconv diff old new --fail-above 2 {flags}"));
        assert_eq!(ran.status, Some(3), "{flags}: {}", ran.err);
        has(&ran.err, "parse grew by 10.00 points");
        has(&ran.err, "copy grew by 4.00 points");
        assert!(!ran.out.is_empty(), "{flags}");
    }
    let ran = scratch.run("pmcconv diff old new --fail-above 5");
    assert_eq!(ran.status, Some(3));
    assert!(!ran.err.contains("copy"), "{}", ran.err);
    scratch.ok("pmcconv diff old new --fail-above 11");
}

#[test]
fn the_gate_fails_even_if_nobody_reads_the_table() {
    let scratch = folders_of(3);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let ran = scratch.command("pmcconv diff old new --fail-above 2").stdout(writer).output().unwrap();
    assert_eq!(ran.status.code(), Some(3));
}

#[test]
fn the_gate_passes_noise_and_refuses_too_few_runs() {
    let scratch = folders_of(2);
    scratch.fails("pmcconv diff old new --fail-above 1", 2, "needs at least 3 runs a side");
    assert!(!scratch.path("new.diff.svg").exists());

    // The mean share of `parse` grows by 10 points, but the runs differ by more among themselves.
    for (run, parse) in [1000, 4000, 7000].into_iter().enumerate() {
        let stacks = |parse: u32| format!("parse {parse}\nwait {}\n", 10_000 - parse);
        scratch.write(&format!("old/{run}.folded"), stacks(parse));
        scratch.write(&format!("new/{run}.folded"), stacks(parse + 1000));
    }
    scratch.ok("pmcconv diff old new --fail-above 1");
}

#[test]
fn events_are_divided_by_the_work_done() {
    let scratch = Scratch::new();
    scratch.write("old.pmc", log_of("CYCLES", 100, 100));
    scratch.write("new.pmc", log_of("CYCLES", 200, 300));
    let command = "pmcconv diff old.pmc new.pmc --old-per 1000 --new-per 2e3";
    let table = scratch.json(&format!("{command} --by pid --json -o x.html"));
    // Each sample stands for 1,000 cycles.
    assert_eq!(row(&table, "pid", 1)["change_self"], 0.0);
    assert_eq!(row(&table, "pid", 2)["old_self"], 100.0);
    assert_eq!(row(&table, "pid", 2)["new_self"], 150.0);

    scratch.write("a.folded", "main 10\n");
    has(&scratch.ok("pmcconv diff a.folded a.folded --old-per 1 --new-per 2").err, "periods are not known");
    scratch.fails("pmcconv diff old.pmc new.pmc --old-per 1", 2, "--new-per");
    for wrong in ["0", "-1", "nan", "inf"] {
        scratch.fails(
            &format!("pmcconv diff old.pmc new.pmc --old-per={wrong} --new-per 1"),
            2,
            "above zero",
        );
    }
}

#[test]
fn windows_of_one_log_or_of_two_are_compared() {
    let scratch = Scratch::new();
    scratch.write("log.pmc", log_of("TICK", 1000, 1000));
    let windows = "--old-time ..1200ms --new-time 900ms..1.5s";
    for inputs in ["log.pmc", "log.pmc log.pmc", "- < log.pmc"] {
        let table = scratch
            .json(&format!("pmcconv diff {inputs} {windows} --by pid --no-normalize --json --no-graph"));
        let counts =
            |pid: u32| ["old_self", "new_self"].map(|column| row(&table, "pid", pid)[column].clone());
        assert_eq!(counts(1), [1000, 100], "{inputs}");
        assert_eq!(counts(2), [200, 500], "{inputs}");
    }
    let against_whole = scratch.ok("pmcconv diff log.pmc --new-time 1s.. --no-graph");
    has(&against_whole.err, "kept 2000 of 2000 samples of TICK, kept 1000 of 2000");

    let svg = scratch.out(&format!("pmcconv diff log.pmc {windows} --no-normalize -o -"));
    has(&svg, "log.pmc, 0.9s..1.5s");
    has(&svg, "all (1,800 samples of both runs");
    let page = scratch.ok(&format!("pmcconv diff log.pmc {windows} -o x.html"));
    has(&page.err, "kept 1200 of 2000 samples of TICK, kept 600 of 2000");
    has(&scratch.text("x.html"), "<html");
}

#[test]
fn windows_that_cannot_be_compared_are_refused() {
    let scratch = Scratch::new();
    scratch.write("log.pmc", log_of("TICK", 10, 10));
    scratch.write("a.folded", "main 10\n");
    scratch.fails("pmcconv diff log.pmc --new-time 5s..6s", 1, "log.pmc, 5s..6s: no samples are kept");
    scratch.fails(
        "pmcconv diff log.pmc a.folded --new-time ..1s",
        1,
        "a.folded: this folded input holds no times",
    );
    scratch.fails("pmcconv diff log.pmc --old-time ..1s --time ..2s", 2, "cannot be used with");
    scratch.fails(
        "pmcconv diff log.pmc --old-time ..1s --versus TICK",
        2,
        "either two windows or two events",
    );
    scratch.fails("pmcconv diff log.pmc --versus TICK --fail-above 1", 2, "--fail-above needs NEW");
}

#[test]
fn the_recipe_tells_a_real_change_from_noise() {
    let table = run_recipe(&Scratch::new(), "compare.md", "Is the change real?").out;
    let line = table.lines().find(|line| line.contains("crc32_z")).unwrap();
    has(line, "grew");
}

#[test]
fn the_recipe_for_a_nightly_gate_stops_the_regression() {
    let scratch = Scratch::new();
    let ran = run_recipe(&scratch, "compare.md", "A nightly gate");
    has(&ran.out, "regression");
    has(&ran.err, "crc32_z grew by");
    scratch.ok(&format!("pmcconv diff {REPEATS} --no-graph --fail-above 5"));
}

#[test]
fn the_recipe_gives_cycles_a_packet() {
    let ran = run_recipe(&Scratch::new(), "compare.md", "Cycles a packet");
    has(&ran.out, "per");
    assert!(!ran.err.contains("periods are not known"), "{}", ran.err);
}

#[test]
fn the_recipe_compares_two_windows() {
    let scratch = Scratch::new();
    has(&run_recipe(&scratch, "compare.md", "Two windows").out, "sampling error");
    has(&scratch.text("windows.svg"), "1s..2s");
}
