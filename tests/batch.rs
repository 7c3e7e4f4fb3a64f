//! Many inputs, and input as it comes.

use crate::support::{Scratch, TWO_EVENTS, has, json_lines, total};
use std::io::Write;

const LOG: &str = "corpora/14-amd64/sys-duration/log.pmc";
const SAMPLES_IN_LOG: u64 = 946;

fn with_runs() -> Scratch {
    let scratch = Scratch::new();
    for name in ["runs/a/log.pmc", "runs/a/log.out", "runs/b c/log.pmc"] {
        scratch.write(name, scratch.read(LOG));
    }
    scratch.write("runs/notes.txt", "run 1\nrun 2\n");
    scratch
}

#[test]
fn folders_keep_their_structure_and_no_two_inputs_share_an_output() {
    let scratch = with_runs();
    scratch.ok("pmcconv flame runs --out-dir runs/svg");
    assert_eq!(scratch.list("runs/svg"), ["a/log.out.svg", "a/log.pmc.svg", "b c/log.svg"]);
    assert_eq!(scratch.text("runs/svg/b c/log.svg"), scratch.out("pmcconv flame 'runs/b c/log.pmc' -o -"));
    scratch
        .ok("printf 'runs/a/log.pmc\\0runs/b c/log.pmc' | pmcconv fold --files-from - -0 --out-dir folded");
    assert_eq!(scratch.list("folded"), ["a/log.folded", "b c/log.folded"]);
}

#[test]
fn earlier_outputs_are_passed_over_and_a_run_can_be_resumed() {
    let scratch = with_runs();
    scratch.ok("pmcconv log2sysprof runs; pmcconv convert runs --to folded --all-events");
    let files = scratch.list("runs");
    scratch.write("runs/b c/log.syscap", "kept");
    scratch.ok("rm runs/a/log.out.syscap");
    scratch.ok("pmcconv log2sysprof runs/a runs/b*/*.pmc --skip-existing --summary summary");
    assert_eq!(scratch.list("runs"), files);
    assert_eq!(scratch.text("runs/b c/log.syscap"), "kept");
    let summary = json_lines(&scratch.text("summary"));
    let statuses: Vec<_> = summary.iter().map(|line| &line["status"]).collect();
    assert_eq!(statuses, ["ok", "skipped", "skipped"]);
}

#[test]
fn a_bad_input_is_reported_and_the_rest_go_on() {
    let scratch = with_runs();
    scratch.write("runs/empty.pmc", "");
    let ran = scratch.run("pmcconv flame runs gone.pmc --out-dir svg");
    assert_eq!(ran.status, Some(1));
    assert_eq!(scratch.list("svg").len(), 3);
    has(&ran.err, "error: runs/empty.pmc: not a profile: the file is empty");
    has(&ran.err, "error: gone.pmc: No such file");
    assert_eq!(ran.err.matches("were not found").count(), 1);
    assert_eq!(scratch.run("pmcconv fold -q corpora/14-amd64/root/bin/sh").err.lines().count(), 1);
}

#[test]
fn each_event_can_have_its_own_output() {
    let scratch = Scratch::new();
    scratch.ok(&format!("pmcconv fold {TWO_EVENTS} --all-events --out-dir out"));
    assert_eq!(scratch.list("out"), ["log--CLOCK.PROF.folded", "log--PAGE_FAULT.ALL.folded"]);
    scratch.fails(&format!("pmcconv fold {TWO_EVENTS} --event cycles"), 1, "it has CLOCK.PROF");
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn xz(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = lzma_rust2::XzWriter::new(Vec::new(), Default::default()).unwrap();
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    ruzstd::encoding::compress_to_vec(bytes, ruzstd::encoding::CompressionLevel::Fastest)
}

#[test]
fn compressed_joined_and_piped_input_reads_like_the_file() {
    let scratch = Scratch::new();
    let log = scratch.read(LOG);
    for stored in [gzip(&log), xz(&log), zstd(&log), log] {
        let twice = stored.repeat(2);
        scratch.write("two", &twice);
        assert_eq!(total(&scratch.out("pmcconv fold two --strict")), 2 * SAMPLES_IN_LOG);
        let from_pipe = scratch.out("rm -f pipe; mkfifo pipe; cat two > pipe & pmcconv fold pipe");
        assert_eq!(total(&from_pipe), 2 * SAMPLES_IN_LOG);

        scratch.write("cut", &twice[..stored.len() + 30]);
        let ran = scratch.ok("cat cut | pmcconv fold -");
        assert_eq!(total(&ran.out), SAMPLES_IN_LOG, "{}", ran.err);
        assert!(ran.err.contains("breaks off") || ran.err.contains("cut off"), "{}", ran.err);
    }
}

/// macOS's file systems refuse such names.
#[cfg(not(target_os = "macos"))]
#[test]
fn a_name_need_not_be_utf8() {
    let scratch = Scratch::new();
    scratch.ok(&format!(
        r#"name=$(printf 'a\377 b')
        cp {LOG} "$name.pmc"
        pmcconv flame "$name.pmc"
        test -s "$name.svg""#
    ));
    assert_eq!(scratch.list(".").len(), 2);
}

#[test]
fn help_manuals_and_completions_come_from_the_definitions() {
    let scratch = Scratch::new();
    has(&scratch.out("pmcconv flame --help"), "Examples:");
    has(&scratch.out("pmcconv completions bash"), "--no-idle");
    has(&scratch.out("pmcconv man man; cat man/pmcconv-fold.1"), "no\\-idle");
    scratch.fails(&format!("pmcconv convert {LOG}"), 2, "--to");
    scratch.fails(&format!("pmcconv flame {LOG} corpora/14-amd64/userdata/log.pmc -o x.svg"), 2, "--out-dir");
}
