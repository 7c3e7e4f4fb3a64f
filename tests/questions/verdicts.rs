//! `diff` says whether a change is more than repeated runs differ among themselves.

use crate::support::{Scratch, THREADS, TWO_EVENTS, has};
use fastrand::Rng;
use serde_json::Value;
use std::collections::BTreeSet;

const PACKETS: &str = "corpora/repeats/packets/same corpora/repeats/packets/changed";

fn write_runs(scratch: &Scratch, folder: &str, runs: impl IntoIterator<Item = impl AsRef<[u8]>>) {
    for (index, run) in runs.into_iter().enumerate() {
        scratch.write(&format!("{folder}/{index}.folded"), run);
    }
}

fn rows(scratch: &Scratch, arguments: &str) -> Vec<Value> {
    scratch.json(&format!("pmcconv diff --no-graph --json {arguments}"))["rows"].as_array().unwrap().clone()
}

#[track_caller]
fn row<'a>(rows: &'a [Value], function: &str) -> &'a Value {
    rows.iter().find(|row| row["function"] == function).unwrap()
}

fn number(row: &Value, key: &str) -> f64 {
    row[key].as_f64().unwrap_or_else(|| panic!("no {key} in {row}"))
}

/// Makes five runs in which each function's cost varies by 5% either way, far more than sampling explains.
/// `more` returns further lines for the run of that number.
fn noisy_runs(rng: &mut Rng, growth_of_f5: f64, more: impl Fn(usize) -> String) -> Vec<String> {
    let run = |run| {
        let line = |function: u32| {
            let growth = if function == 5 { growth_of_f5 } else { 1.0 };
            let samples = 1e6 / f64::from(function) * growth * (0.95 + 0.1 * rng.f64());
            format!("main;f{function} {samples:.0}\n")
        };
        (1..=30).map(line).collect::<String>() + &more(run)
    };
    (0..5).map(run).collect()
}

#[test]
fn the_function_that_grew_comes_first_and_its_caller_grows_only_in_total() {
    let rows = rows(&Scratch::new(), PACKETS);
    assert_eq!(rows[0]["function"], "checksum");
    assert_eq!(rows[0]["verdict"], "grew");
    assert_eq!(row(&rows, "forward")["verdict"], "unclear");
    assert!(rows.is_sorted_by_key(|row| row["verdict"] == "unclear"));
}

#[test]
fn an_interval_holds_its_change_and_includes_zero_just_when_the_verdict_is_unclear() {
    let rows = rows(&Scratch::new(), "corpora/repeats/same corpora/repeats/changed");
    assert_eq!(row(&rows, "crc32_z")["verdict"], "grew");
    for row in &rows {
        let interval = number(row, "change_low")..=number(row, "change_high");
        assert!(interval.contains(&number(row, "change_self_percent")), "{row}");
        assert_eq!(interval.contains(&0.0), row["verdict"] == "unclear", "{row}");
    }
}

#[test]
fn new_columns_follow_the_old_ones() {
    let csv = Scratch::new().out(&format!("pmcconv diff --no-graph --csv {PACKETS}"));
    let heading = "function,file,old_self_percent,new_self_percent,change_self_percent,\
        old_total_percent,new_total_percent,change_total_percent,change_low,change_high,verdict,";
    assert!(csv.starts_with(heading), "{csv}");
}

#[test]
fn runs_that_vary_more_than_sampling_explains_get_no_verdict() {
    let scratch = Scratch::new();
    let mut rng = Rng::with_seed(1);
    write_runs(&scratch, "old", noisy_runs(&mut rng, 1.0, |_| String::new()));
    write_runs(&scratch, "new", noisy_runs(&mut rng, 1.0, |_| String::new()));
    let rows = rows(&scratch, "old new");
    assert!(rows.iter().any(|row| row["beyond_sampling_error"] == true));
    assert!(rows.iter().all(|row| row["verdict"] == "unclear"));
}

#[test]
fn one_erratic_function_does_not_hide_a_change_in_another() {
    let scratch = Scratch::new();
    let mut rng = Rng::with_seed(2);
    let spin = |run| format!("main;spin {}\n", if run == 2 { 150_000 } else { 10 });
    write_runs(&scratch, "old", noisy_runs(&mut rng, 1.0, spin));
    write_runs(&scratch, "new", noisy_runs(&mut rng, 1.25, spin));
    let rows = rows(&scratch, "old new");
    assert_eq!(row(&rows, "f5")["verdict"], "grew");
    assert_eq!(row(&rows, "spin")["verdict"], "unclear");
}

#[test]
fn runs_that_do_not_vary_at_all_still_have_sampling_error() {
    let scratch = Scratch::new();
    write_runs(&scratch, "old", ["main;a 5000\nmain;b 4800\nmain;gone 200\n"; 3]);
    write_runs(&scratch, "new", ["main;a 5010\nmain;b 4789\nmain;added 200\nmain;rare 1\n"; 3]);
    let rows = rows(&scratch, "old new");
    let expected =
        [("added", "grew"), ("gone", "shrank"), ("a", "unclear"), ("rare", "unclear"), ("main", "unclear")];
    for (function, verdict) in expected {
        assert_eq!(row(&rows, function)["verdict"], verdict, "{function}");
    }
    assert_eq!(row(&rows, "main")["total_change_high"], 0.0);
}

#[test]
fn two_runs_give_no_verdict_however_large_the_change() {
    let scratch = Scratch::new();
    write_runs(&scratch, "old", ["a 9000\nb 500\nc 500\n"; 5]);
    write_runs(&scratch, "new", ["a 500\nb 8995\nc 505\n"; 2]);
    let rows = rows(&scratch, "old new");
    assert!(rows.iter().all(|row| row["verdict"] == "unclear" && row["change_low"].is_null()));
    assert_eq!(row(&rows, "b")["beyond_sampling_error"], true);
    assert_eq!(row(&rows, "c")["beyond_sampling_error"], false);
    has(&scratch.out("pmcconv diff --no-graph old new"), "repeat each run");
}

#[test]
fn a_run_that_keeps_nothing_is_no_run() {
    let scratch = Scratch::new();
    write_runs(&scratch, "old", ["work;a 900\nwork;b 100\n"; 3]);
    write_runs(&scratch, "new", ["work;a 500\nwork;b 500\n", "work;a 500\nwork;b 500\n", "rest 1000\n"]);
    let rows = rows(&scratch, "old new --focus work");
    assert_eq!(row(&rows, "b")["new_self_percent"], 50.0);
    assert_eq!(row(&rows, "b")["verdict"], "unclear");
}

#[test]
fn dividing_by_the_work_done_tells_a_dearer_function_from_a_busier_run() {
    let scratch = Scratch::new();
    write_runs(&scratch, "old", ["route 4000\nfilter 1000\n"; 3]);
    write_runs(&scratch, "new", ["route 8000\nfilter 3000\n"; 4]);
    let rows = rows(&scratch, "old new --old-per 100 --new-per 200");
    let filter = row(&rows, "filter");
    assert_eq!([number(filter, "old_self"), number(filter, "new_self")], [10.0, 15.0]);
    assert_eq!(filter["verdict"], "grew");
    assert_eq!(number(row(&rows, "route"), "change_self"), 0.0);
    assert_eq!(row(&rows, "route")["verdict"], "unclear");
}

#[test]
fn sampling_error_follows_the_number_of_samples_and_not_their_periods() {
    let scratch = Scratch::new();
    for measure in ["", "--no-normalize"] {
        let beyond_sampling_error = |weight: &str| {
            let arguments = format!("{THREADS} --old-time ..1s --new-time 1s.. --weight {weight} {measure}");
            let mut rows = rows(&scratch, &arguments);
            rows.retain(|row| row["beyond_sampling_error"] == true);
            rows.iter().map(|row| row["function"].to_string()).collect::<BTreeSet<_>>()
        };
        let by_samples = beyond_sampling_error("samples");
        assert!(!by_samples.is_empty());
        assert_eq!(beyond_sampling_error("events"), by_samples);
    }
}

#[test]
fn rows_that_have_a_ratio_come_first() {
    let scratch = Scratch::new();
    for command in [
        "report --ratio CLOCK.PROF/PAGE_FAULT.ALL",
        "diff --event CLOCK.PROF --versus PAGE_FAULT.ALL --no-graph",
    ] {
        let table = scratch.json(&format!("pmcconv {command} {TWO_EVENTS} --json"));
        let rows = table["rows"].as_array().unwrap();
        assert!(rows[0]["ratio"].is_number(), "{command}");
        assert!(rows.is_sorted_by_key(|row| row["ratio"].is_null()), "{command}");
    }
}

#[test]
fn folded_counts_that_are_periods_give_no_verdict_to_a_function_of_one_sample() {
    const PERIOD: u64 = 250_000;
    let scratch = Scratch::new();
    for (side, first_run, more) in [("old", 1, String::new()), ("new", 6, format!("stray {PERIOD}\n"))] {
        let in_periods = |run| {
            let samples = scratch.text(&format!("corpora/repeats/same/{run}.folded"));
            let lines = samples.lines().map(|line| line.rsplit_once(' ').unwrap());
            let lines =
                lines.map(|(stack, count)| format!("{stack} {}\n", PERIOD * count.parse::<u64>().unwrap()));
            lines.collect::<String>() + &more
        };
        write_runs(&scratch, side, (first_run..first_run + 5).map(in_periods));
    }
    assert!(rows(&scratch, "old new").iter().all(|row| row["verdict"] == "unclear"));
}
