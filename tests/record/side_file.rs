//! What is kept beside a log, and what later commands make of it.

use crate::support::{Scratch, THREADS, TWO_EVENTS, has};
use pmcconv_convert::{Losses, SideFile};
use pmcconv_symbols::{Finder, Search};

const SIDE_FILE: &str = "logs/log.pmc.recording.json";
const ROOT: &str = "-r corpora/14-amd64/root";
const PROGRAM: &str = "/usr/local/bin/wl-pie";
const PROGRAM_ID: &str = "7797ddaf4f1a43287b6981e0a75d548b261209f9";
const KERNEL_ID: &str = "540e795c2a78adc1c6a12dd051e8b4f73b9bc96a";
const OTHER_ID: &str = "00112233445566778899aabbccddeeff00112233";

/// Every later pmcconv must read this text, so it is never changed.
const VERSION_1: &str = r#"{
  "format": "pmcconv-recording",
  "version": 1,
  "log": {
    "size": 1076644,
    "ends_sha256": "29c9ad9219d6001fdd77973f8c00f480d63f513cc05a422834eaadb986b3ce28"
  },
  "events": ["ticks", "faults"],
  "host": "web1.example.org",
  "release": "14.0-STABLE",
  "kernel_build_id": "540e795c2a78adc1c6a12dd051e8b4f73b9bc96a",
  "losses": { "samples": 2481, "records": 6346 },
  "build_ids": { "/usr/local/bin/wl-pie": "7797ddaf4f1a43287b6981e0a75d548b261209f9" }
}"#;

/// Returns a folder with a real log of two events as `logs/log.pmc`, and this text as its side file.
fn log_with(side_file: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(SIDE_FILE, side_file);
    scratch.ok("xz -dc corpora/14-amd64/sys-two-events/log.pmc.xz > logs/log.pmc");
    scratch
}

#[test]
fn version_1_names_the_events_and_the_machine_and_tells_of_losses() {
    let scratch = log_with(VERSION_1);
    for (typed, logged) in [("ticks", "CLOCK.PROF"), ("faults", "PAGE_FAULT.ALL")] {
        let ran = scratch.ok(&format!("pmcconv fold logs/log.pmc {ROOT} --event {typed} -o -"));
        assert_eq!(ran.out, scratch.out(&format!("pmcconv fold {TWO_EVENTS} --event {logged} -o -")));
        has(&ran.err, "at least 2481 samples");
        has(&ran.err, "raise kern.hwpmc.nsamples");
        has(&ran.err, "at least 6346 records");
        has(&ran.err, "raise kern.hwpmc.nbuffers_pcpu");
    }
    has(&scratch.out("pmcconv info logs/log.pmc"), "14.0-STABLE");
    let picture = scratch.out(&format!("pmcconv flame logs/log.pmc {ROOT} --event ticks -o -"));
    has(&picture, "Host: web1.example.org");
    has(&picture, "at least 2481 samples");
    scratch.ok("pmcconv convert logs/log.pmc -o table.parquet; grep -q web1.example.org table.parquet");
}

#[test]
fn it_is_found_after_compression_through_a_link_and_by_the_library() {
    let scratch = log_with(VERSION_1);
    scratch.ok("gzip logs/log.pmc; ln -s logs/log.pmc.gz latest");
    has(&scratch.out("pmcconv info logs/log.pmc.gz"), "faults");
    has(&scratch.out("pmcconv info latest"), "faults");
    scratch.ok(&format!("gzip {SIDE_FILE}"));
    let profile = pmcconv::Reader::new().open(scratch.path("logs/log.pmc.gz")).unwrap();
    has(&format!("{:?}", profile.diagnostics()), "at least 2481 samples");
}

#[test]
fn each_input_of_a_merge_or_a_comparison_has_its_own() {
    let scratch = log_with(VERSION_1);
    scratch.write("new.pmc", scratch.read("logs/log.pmc"));
    scratch.write("new.pmc.recording.json", VERSION_1.replace("2481", "17"));
    for command in ["fold --merge -o -", "diff -o change.svg"] {
        let ran = scratch.ok(&format!("pmcconv {command} logs/log.pmc new.pmc {ROOT} --event ticks"));
        has(&ran.err, "at least 2481 samples");
        has(&ran.err, "at least 17 samples");
    }
}

#[test]
fn a_capture_keeps_the_names_and_the_losses() {
    let scratch = log_with(VERSION_1);
    scratch.ok(&format!("pmcconv log2sysprof logs/log.pmc {ROOT} --event faults -o kept.syscap; rm -r logs"));
    has(&scratch.ok("pmcconv fold kept.syscap --event faults -o -").err, "raise kern.hwpmc.nsamples");
}

#[test]
fn a_file_of_another_build_gives_no_names() {
    let fold = format!("pmcconv fold logs/log.pmc {ROOT} --event ticks -o -");
    let right = log_with(VERSION_1).out(&fold);
    has(&right, ";leaf_");
    has(&right, "fork_exit");

    let program = log_with(&VERSION_1.replace(PROGRAM_ID, OTHER_ID)).ok(&fold);
    has(&program.err, "wl-pie: its build id is not the recorded one");
    assert!(!program.out.contains(";leaf_"));

    let kernel = log_with(&VERSION_1.replace(KERNEL_ID, OTHER_ID)).ok(&fold);
    has(&kernel.err, "is not the kernel that ran");
    assert!(!kernel.out.contains("fork_exit"));
}

#[test]
fn the_recorded_build_is_taken_from_a_later_root() {
    let scratch = log_with(VERSION_1);
    scratch.write(&format!("old{PROGRAM}"), scratch.read(&format!("corpora/13.2-amd64/root{PROGRAM}")));
    let fold = |roots: &str| scratch.out(&format!("pmcconv fold logs/log.pmc {roots} --event ticks -o -"));
    assert_eq!(fold(&format!("-r old {ROOT}")), fold(ROOT));
}

#[test]
fn one_that_cannot_be_trusted_is_passed_over_with_a_warning() {
    let cases = [
        (VERSION_1.replace("\"version\": 1", "\"version\": 2"), "it has version 2"),
        (VERSION_1[..VERSION_1.len() / 2].into(), "it is damaged"),
        (VERSION_1.replace("2481", "-1"), "it is damaged"),
        (VERSION_1.replace(PROGRAM_ID, "xyz"), "it is damaged"),
        (String::new(), "it is damaged"),
    ];
    for (text, reason) in cases {
        let ran = log_with(&text).ok(&format!("pmcconv fold logs {ROOT} --event CLOCK.PROF -o -"));
        has(&ran.err, reason);
        assert_eq!(ran.err.lines().filter(|line| line.contains("warning")).count(), 1, "{}", ran.err);
    }
}

#[test]
fn that_of_an_earlier_recording_is_passed_over() {
    let scratch = log_with(VERSION_1);
    scratch.ok("cat corpora/14-amd64/sys-threads/log.pmc logs/log.pmc > again; mv again logs/log.pmc");
    let ran = scratch.ok(&format!("pmcconv fold logs/log.pmc {ROOT} --event CLOCK.PROF -o -"));
    has(&ran.err, "it belongs to another log");
    assert!(!ran.err.contains("dropped"), "{}", ran.err);
}

#[test]
fn names_are_not_paired_with_a_different_number_of_events() {
    let info = log_with(&VERSION_1.replace("\"ticks\", ", "")).out("pmcconv info logs/log.pmc");
    has(&info, "CLOCK.PROF");
    assert!(!info.contains("faults"), "{info}");
}

#[test]
fn it_is_neither_an_input_nor_an_output() {
    let scratch = log_with(VERSION_1);
    let batch = scratch.ok(&format!("pmcconv fold logs {ROOT} --event ticks --out-dir out"));
    assert!(!batch.err.contains("passed over"), "{}", batch.err);
    assert_eq!(scratch.list("out"), ["log.folded"]);
    scratch.ok("pmcconv info logs/log.pmc*");
    scratch.fails(&format!("pmcconv info {SIDE_FILE}"), 1, "give the log itself");
    scratch.fails(&format!("pmcconv fold {THREADS} -o {SIDE_FILE}"), 2, "is not overwritten");
    assert_eq!(scratch.text(SIDE_FILE), VERSION_1);
}

#[test]
fn what_is_written_has_the_build_ids_and_adds_no_warning() {
    let scratch = log_with("");
    let mut search = Search::default();
    search.roots.push(scratch.path("corpora/14-amd64/root"));
    let mut side_file = SideFile::default();
    side_file.events = vec!["ticks".into(), "faults".into()];
    side_file.losses = Losses::from_pmcstat("");
    side_file.write_beside(&scratch.path("logs/log.pmc"), &Finder::new(search)).unwrap();

    let written = scratch.json(&format!("cat {SIDE_FILE}"));
    assert_eq!(written["build_ids"][PROGRAM], PROGRAM_ID);
    assert_eq!(written["build_ids"]["/boot/kernel/kernel"], KERNEL_ID);
    let ran = scratch.ok(&format!("pmcconv fold logs/log.pmc {ROOT} --event ticks -o -"));
    assert!(!ran.err.contains("warning"), "{}", ran.err);
}

#[test]
fn losses_are_read_from_each_wording_of_pmcstat() {
    let one_of_each = [
        ["sampling was paused at least 1 time.", "at least 1 event were discarded while running."],
        ["some samples were dropped.", "some events were discarded."],
    ];
    for [paused, discarded] in one_of_each {
        let losses =
            Losses::from_pmcstat(&format!("pmcstat: WARNING: {paused}\npmcstat: WARNING: {discarded}\n"));
        assert_eq!([losses.samples, losses.records], [Some(1), Some(1)]);
    }
    let losses = Losses::from_pmcstat("pmcstat: WARNING: sampling was paused at least 829 times.\n");
    assert_eq!([losses.samples, losses.records], [Some(829), Some(0)]);
}
