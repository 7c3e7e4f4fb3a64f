//! No flag is ignored in silence.

use crate::support::{Scratch, THREADS, TWO_EVENTS, has, json_lines};

const LOG: &str = "corpora/14-amd64/sys-threads/log.pmc";
const ROOT: &str = "corpora/14-amd64/root";

fn with_folded_stacks() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("a.folded", "main;work 2\n");
    scratch
}

#[test]
fn a_flag_either_changes_an_output_or_is_noted() {
    let scratch = Scratch::new();
    let formats =
        ["flame", "folded", "sysprof", "pprof", "firefox", "perf-script", "callgraph", "callgrind", "pmclog"];
    let conversions = formats.map(|format| format!("convert --to {format}"));
    let others = [
        "report",
        "report --by cpu",
        "report --timeline --kernel-only",
        "report --callers .",
        "info --files",
        "dump",
    ];
    for command in conversions.iter().map(String::as_str).chain(others) {
        scratch.ok(&format!("pmcconv {command} {THREADS} -o plain"));
        for flag in ["--group-by cpu", "--threads", "--annotate", "--max-depth 1", "--nodes 0:1"] {
            let ran = scratch.ok(&format!("pmcconv {command} {THREADS} {flag} -o flagged"));
            let name = flag.split(' ').next().unwrap();
            let is_noted = ran.err.lines().any(|line| line.contains(name) && line.contains("no effect"));
            let acts = scratch.read("plain") != scratch.read("flagged");
            assert!(acts != is_noted, "{command} {flag}: acts is {acts}, and it said: {}", ran.err);
        }
    }
}

#[test]
fn reading_flags_are_noted_on_inputs_that_have_no_use_for_them() {
    let scratch = with_folded_stacks();
    let ran = scratch.ok("pmcconv fold a.folded -r . --debug-dir . --clock-hz 5 --word-size 8");
    assert_eq!(ran.out, "main;work 2\n");
    has(&ran.err, "a.folded: --root and --debug-dir have no effect on this folded input");
    has(&ran.err, "--clock-hz has no effect");
    has(&ran.err, "--word-size has no effect");

    scratch.ok(&format!("pmcconv log2sysprof {LOG} -o bare.syscap"));
    has(&scratch.ok(&format!("pmcconv fold bare.syscap -r {ROOT}")).err, "--root has no effect");
    assert!(!scratch.ok(&format!("pmcconv fold {THREADS}")).err.contains("no effect"));
}

#[test]
fn a_kernel_stands_for_its_folder_and_a_missing_folder_is_told() {
    let scratch = Scratch::new();
    let by_folder = scratch.ok(&format!("pmcconv fold {LOG} -k {ROOT}/boot/kernel"));
    let by_file = scratch.ok(&format!("pmcconv fold {LOG} -k {ROOT}/boot/kernel/kernel"));
    let mistyped = scratch.ok(&format!("pmcconv fold {LOG} -k nowhere"));
    assert_eq!(by_file.out, by_folder.out);
    assert_ne!(mistyped.out, by_folder.out);
    has(&by_file.err, "is a file, so its folder is used");
    has(&mistyped.err, "warning: command line: --kernel-dir nowhere has no effect");
    assert!(!scratch.ok(&format!("pmcconv fold {THREADS} -k /boot/kernel")).err.contains("--kernel-dir /"));
}

#[test]
fn a_name_that_promises_another_format_gets_a_warning() {
    let scratch = with_folded_stacks();
    for command in [
        "flame -o x.PNG",
        "flame -o x.syscap",
        "fold -o x.folded.gz",
        "report -o x.csv",
        "diff a.folded -o x.pdf",
    ] {
        has(&scratch.ok(&format!("pmcconv {command} a.folded")).err, "not what its name says");
    }
    for command in
        ["flame -o x.svg", "flame -o x.1", "fold -o x.txt", "report --json -o x.json", "convert -o x.pprof"]
    {
        let said = scratch.ok(&format!("pmcconv {command} a.folded")).err;
        assert!(!said.contains("warning"), "{command}: {said}");
    }
}

#[test]
fn a_redirection_that_stays_empty_is_told() {
    let scratch = with_folded_stacks();
    has(&scratch.ok("pmcconv flame a.folded > x.svg").err, "-o - prints it");
    for command in
        ["a.folded -o - > x.svg", "a.folded > a.svg", "- < a.folded > x.svg", "a.folded > /dev/null"]
    {
        let said = scratch.ok(&format!("pmcconv flame {command}")).err;
        assert!(!said.contains("note"), "{command}: {said}");
    }
}

#[test]
fn diff_notes_the_flags_of_the_part_that_it_does_not_make() {
    let scratch = with_folded_stacks();
    let said = |flags: &str| scratch.ok(&format!("pmcconv diff a.folded a.folded {flags}")).err;
    has(&said("--palette modes"), "--palette has no effect");
    has(&said("--no-graph --title x --reverse"), "--title and --reverse have no effect with --no-graph");
    has(&said("-o - --csv"), "--csv has no effect");
    has(&said("--old-root ."), "--old-root has no effect");
    assert!(!said("--title x --top 3").contains("note"));
}

#[test]
fn a_log_does_not_differ_from_what_was_made_of_it() {
    let scratch = Scratch::new();
    let conversions = [
        "fold",
        "fold --group-by none",
        "fold --threads --annotate",
        "fold --group-by cpu,pid",
        "convert --to callgraph",
        "log2sysprof",
    ];
    for conversion in conversions {
        scratch.ok(&format!("pmcconv {conversion} {THREADS} -o made"));
        for inputs in [format!("made {THREADS}"), format!("{THREADS} made")] {
            let ran = scratch.ok(&format!("pmcconv diff {inputs} --json --no-normalize -o d.svg"));
            assert!(
                !ran.err.contains("warning") && !ran.err.contains("no effect"),
                "{conversion}: {}",
                ran.err
            );
            let tables = json_lines(&ran.out);
            let rows = tables[0]["rows"].as_array().unwrap();
            assert!(rows.len() > 10);
            for row in rows {
                assert_eq!(row["old_total"], row["new_total"], "{conversion}: {row}");
            }
            let graph = scratch.text("d.svg");
            assert!(!graph.contains("[0 → ") && !graph.contains(" → 0]"), "{conversion} splits a frame");
        }
    }
}

#[test]
fn folded_stacks_are_compared_by_process_and_with_any_event() {
    let scratch = Scratch::new();
    scratch.ok(&format!("pmcconv fold {TWO_EVENTS} --event PAGE_FAULT.ALL -o made"));
    let table = scratch
        .json(&format!("pmcconv diff made {TWO_EVENTS} -e PAGE_FAULT.ALL --by process --json --no-graph"));
    let rows = table["rows"].as_array().unwrap();
    assert!(rows.len() > 1 && rows.iter().all(|row| row["change_self_percent"] == 0.0), "{table}");
    scratch.fails(&format!("pmcconv diff made {TWO_EVENTS} --by pid --no-graph"), 1, "no processes");
}

#[test]
fn a_semicolon_in_a_name_is_no_change() {
    let scratch = Scratch::new();
    scratch.write("a.graph", "@ TICK [2 samples]\n\n100.0%  [2]        f<[u8; 8]> @ /bin/a\n");
    scratch.ok("pmcconv fold a.graph -o a.folded");
    let table = scratch.json("pmcconv diff a.graph a.folded --json --no-graph");
    assert_eq!(table["rows"].as_array().unwrap().len(), 1, "{table}");
}

#[test]
fn reports_of_several_inputs_name_each() {
    let scratch = with_folded_stacks();
    scratch.write("b.folded", "main;rest 3\n");
    assert_eq!(scratch.json("pmcconv report a.folded --json")["input"], "a.folded");
    has(&scratch.out("pmcconv report a.folded b.folded"), "b.folded");
    let alone = scratch.out("pmcconv report a.folded --csv");
    let together = scratch.out("pmcconv report a.folded b.folded --csv");
    has(&together, &format!("{},input\n", alone.lines().next().unwrap()));
    has(&together, ",b.folded\n");
}

#[test]
fn a_timeline_has_no_row_at_the_excluded_end_of_its_time() {
    let log = "corpora/10.4-amd64/sys-threads/log.pmc";
    let table =
        Scratch::new().json(&format!("pmcconv report {log} --timeline --step 100ms --time 0..0.2 --json"));
    let starts: Vec<_> =
        table["rows"].as_array().unwrap().iter().map(|row| row["from"].as_f64().unwrap()).collect();
    assert_eq!(starts, [0.0, 0.1]);
}

#[test]
fn callers_of_a_function_that_was_filtered_out_say_so() {
    let scratch = Scratch::new();
    scratch.write("in.folded", "a;b 1\nc 1\n");
    let table = scratch.out("pmcconv report in.folded --callers b --ignore a");
    has(&table, "no function that the filters keep matches 'b'");
}

#[test]
fn a_flag_is_not_dropped_where_another_rules_out_what_it_needs() {
    let scratch = with_folded_stacks();
    has(&scratch.ok("pmcconv report a.folded --tree --step 1s").err, "--step has no effect");
    scratch.fails("pmcconv diff a.folded a.folded --no-normalize --new-per 3", 2, "--new-per");
}

#[test]
fn skip_existing_is_noted_only_if_several_events_are_printed() {
    let scratch = Scratch::new();
    scratch.ok("cp corpora/14-amd64/sys-two-events/log.pmc.xz .");
    let is_noted = |command: &str| {
        let ran = scratch.ok(&format!("pmcconv {command} log.pmc.xz -r {ROOT} --skip-existing"));
        ran.err.contains("--skip-existing has no effect")
    };
    assert!(is_noted("report --all-events"));
    assert!(!is_noted("fold -e CLOCK.PROF -e PAGE_FAULT.ALL"));
}
