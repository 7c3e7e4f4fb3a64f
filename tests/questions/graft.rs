//! Completing stacks that were cut.

use crate::support::log::Log;
use crate::support::recipe::run_recipe;
use crate::support::{Ran, Scratch, THREADS, has, total};

const ONE_WAY: &str = "a;b;c;d;e 3\nmain;a;b;c 2\n";
const COMPLETED: &str = "main;a;b;c 2\nmain;a;b;c;d;e 3\n";
const INFERENCE: &str = "completed 3 samples cut at a depth of 5; the outermost callers are an inference";

fn scratch_with(folded: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("in.folded", folded);
    scratch
}

fn graft(folded: &str) -> Ran {
    scratch_with(folded).ok("pmcconv fold in.folded --graft")
}

#[track_caller]
fn assert_left_cut(folded: &str) {
    let ran = graft(folded);
    assert_eq!(ran.out, scratch_with(folded).out("pmcconv fold in.folded"));
    has(&ran.err, "grafting left");
    assert!(!ran.err.contains("completed"), "{}", ran.err);
}

#[test]
fn a_cut_stack_gets_the_callers_of_its_only_way() {
    let ran = graft(ONE_WAY);
    assert_eq!(ran.out, COMPLETED);
    has(&ran.err, INFERENCE);
    assert!(!ran.err.contains("warning"), "{}", ran.err);
}

#[test]
fn a_way_continues_through_other_cut_stacks() {
    let ran = graft("c;d;e;f;g 1\na;b;c;d;e 3\nmain;a;b;c 2\n");
    assert_eq!(ran.out, format!("{COMPLETED}main;a;b;c;d;e;f;g 1\n"));
}

#[test]
fn a_longer_match_decides_between_two_ways() {
    has(&graft("a;b;c;d;e 3\nmain;a;b;c;d 1\nother;a;b;c;x 9\n").out, "main;a;b;c;d;e 3\n");
}

#[test]
fn a_stack_without_exactly_one_way_stays_cut() {
    assert_left_cut("a;b;c;d;e 3\nmain;a;b;x 2\n");
    assert_left_cut("a;b;c;d;e 3\nmain;a;b;c 200\nother;a;b;c 1\n");
    assert_left_cut("a;b;c;d;e 3\nmain;a;b;c;d 200\nother;a;b;c 1\n");
    assert_left_cut("a;b;c;d;e 3\nmain;a;b;c 2\na;b;c 1\n");
}

#[test]
fn recursion_stays_cut() {
    assert_left_cut("f;f;f;f;f 3\nmain;f;f;f 2\n");
    assert_left_cut("f;g;f;g;x 3\nmain;f;g;f 2\n");
    assert_left_cut("a;b;c;d;e;x 3\nmain;f;f;a;b;c 2\n");
    assert_left_cut("a;b;c;a;b;c 3\nmain;a;b;c 2\n");
    assert_left_cut("a;b;c;d;e 1\nc;d;e;x;y 1\ne;x;y;a;b 1\ny;a;b;c;d 1\n");
}

#[test]
fn unnamed_frames_stay_cut() {
    assert_left_cut("a;[kernel];c;d;e 3\nmain;a;[kernel];c 2\n");
    assert_left_cut("a;b;c;d;e 3\nmain;[unknown];a;b;c 2\n");
}

#[test]
fn lost_callers_go_below_the_levels_of_folded_stacks() {
    for levels in ["sshd;", "sshd;worker;", "[unknown];"] {
        let ran = graft(&format!("{levels}a;b;c;d;e 3\n{levels}main;a;b;c 2\n"));
        assert_eq!(ran.out, format!("{levels}main;a;b;c 2\n{levels}main;a;b;c;d;e 3\n"));
        has(&ran.err, INFERENCE);
    }
}

#[test]
fn each_process_of_folded_stacks_has_its_own_ways() {
    assert_left_cut("one;a;b;c;d;e 3\none;main;a;b 1\ntwo;main;a;b;c 2\n");
    let ran = graft("one;a;b;c;d;e 3\none;x;a;b;c 1\ntwo;a;b;c;d;e 4\ntwo;y;a;b;c 1\n");
    has(&ran.out, "one;x;a;b;c;d;e 3\n");
    has(&ran.out, "two;y;a;b;c;d;e 4\n");
}

#[test]
fn a_process_that_is_named_like_a_function_gets_no_callers() {
    let ran = graft("sleep;a;b;c;d;e 3\nsleep;main;a;b;c 1\nsh;sleep;a;b 1\n");
    has(&ran.out, "\nsleep;main;a;b;c;d;e 3\n");
}

#[test]
fn a_profile_without_cut_stacks_is_unchanged_and_says_so() {
    let scratch = Scratch::new();
    let ran = scratch.ok(&format!("pmcconv fold {THREADS} --graft"));
    assert_eq!(ran.out, scratch.out(&format!("pmcconv fold {THREADS}")));
    has(&ran.err, "no stack looks cut");
}

#[test]
fn filters_tables_and_comparisons_see_the_completed_stacks() {
    let scratch = scratch_with(ONE_WAY);
    assert_eq!(scratch.out("pmcconv fold in.folded --graft --focus main"), COMPLETED);
    let report = scratch.json("pmcconv report in.folded --graft --json");
    let main = report["rows"].as_array().unwrap().iter().find(|row| row["function"] == "main");
    assert_eq!(main.unwrap()["total"], 5);
    has(&scratch.ok("pmcconv diff in.folded in.folded --graft -o diff.svg").err, INFERENCE);
    has(&scratch.text("diff.svg"), "grafting completed 3 samples");
}

#[test]
fn graphs_and_captures_carry_the_inference() {
    let scratch = scratch_with(ONE_WAY);
    has(&scratch.out("pmcconv flame in.folded --graft -o -"), "Note: grafting completed 3 samples");
    let scratch = log_with_cut_stack_in(11);
    scratch.ok("pmcconv convert log.pmc --graft --addresses -o out.syscap");
    has(&scratch.ok("pmcconv fold out.syscap").err, "grafting completed 1 sample");
}

#[test]
fn the_warning_about_cut_stacks_suggests_grafting_and_gives_way_to_it() {
    let scratch = scratch_with(ONE_WAY);
    scratch.ok("pmcconv convert in.folded --to callgraph -o in.graph");
    has(&scratch.ok("pmcconv fold in.graph").err, "--graft");
    let ran = scratch.ok("pmcconv fold in.graph --graft");
    assert_eq!(ran.out, COMPLETED);
    assert!(!ran.err.contains("warning"), "{}", ran.err);
}

#[test]
fn an_output_that_copies_records_notes_the_flag() {
    let ran = Scratch::new().ok(&format!("pmcconv convert {THREADS} --graft -o copy.pmc"));
    has(&ran.err, "--graft has no effect");
}

/// Returns a log without binaries, in which process 10 has a whole stack and `pid` has a cut one.
fn log_with_cut_stack_in(pid: i32) -> Scratch {
    let mut log = Log::new();
    for (pid, path) in [(10, "/bin/one"), (11, "/bin/one"), (12, "/bin/two")] {
        log.exec(1, pid, path, 0);
        log.map(1, pid, "/lib/libc.so.7", 0x80_0000);
    }
    let [main, a, b, c, d, e, f] = [1, 2, 3, 4, 5, 6, 7].map(|function| 0x80_0000 + function * 0x100);
    log.sample(2, 10, &[f, c, b, a, main]);
    log.sample(3, pid, &[e, d, c, b, a]);
    let scratch = Scratch::new();
    scratch.write("log.pmc", log.bytes());
    scratch
}

#[test]
fn addresses_serve_as_names_only_when_they_are_shown() {
    let scratch = log_with_cut_stack_in(11);
    let unnamed = scratch.ok("pmcconv fold log.pmc --graft");
    assert_eq!(unnamed.out, scratch.out("pmcconv fold log.pmc"));
    has(&unnamed.err, "--addresses lets them match");
    let ran = scratch.ok("pmcconv fold log.pmc --graft --addresses");
    has(&ran.err, "completed 1 sample cut");
    assert_eq!(ran.out.matches("one;libc.so.7+0x100;").count(), 2, "{}", ran.out);
}

#[test]
fn another_program_shows_no_way() {
    let scratch = log_with_cut_stack_in(12);
    let grafted = scratch.out("pmcconv fold log.pmc --graft --addresses");
    assert_eq!(grafted, scratch.out("pmcconv fold log.pmc --addresses"));
}

#[test]
fn the_recipe_joins_towers() {
    let scratch = Scratch::new();
    has(&run_recipe(&scratch, "cut-stacks.md", "Join the towers").err, "grafting completed");
    assert_ne!(scratch.read("towers.svg"), scratch.read("joined.svg"));
    let grafted = scratch.out("pmcconv fold cut.folded --graft -j 1");
    assert_eq!(grafted, scratch.out("pmcconv fold cut.folded --graft -j 4"));
    assert_eq!(total(&grafted), total(&scratch.text("cut.folded")));
}

#[test]
fn the_library_grafts_as_the_command_does() {
    let scratch = scratch_with(ONE_WAY);
    let profile = pmcconv::Reader::new().graft().open(scratch.path("in.folded")).unwrap();
    let mut folded = Vec::new();
    profile.write(pmcconv::OutputFormat::FOLDED, &mut folded).unwrap();
    assert_eq!(String::from_utf8(folded).unwrap(), COMPLETED);
    has(&profile.diagnostics()[0].message, INFERENCE);
}
