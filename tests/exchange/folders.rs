//! A search passes over DTrace, perf script, pprof and flame graphs, unless it is asked for one.

use crate::support::{Scratch, has, total};

const STACKS: &str = "main;parse 3\nmain;write 2\n";
const DTRACE: &str =
    "\n\n              kernel`uma_zalloc+0x1c\n              kernel`fork_exit+0x7e\n                5\n";

/// A file in the folder of [`mixed_folder`], and the word of `--from` that finds it.
struct Asked {
    from: &'static str,
    file: &'static str,
}

const ASKED: [Asked; 5] = [
    Asked { from: "dtrace", file: "d/out.stacks" },
    Asked { from: "perf-script", file: "d/log.perf.txt" },
    Asked { from: "pprof", file: "d/log.pb.gz" },
    Asked { from: "flame", file: "d/log.svg" },
    Asked { from: "svg", file: "d/log.svg" },
];

/// Makes the folder `d`, with a log, three outputs of it and DTrace's text.
fn mixed_folder() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("d/out.stacks", DTRACE);
    scratch.ok("cp corpora/14-amd64/sys-kldload/log.pmc d
        for format in flame pprof perf-script; do pmcconv convert d/log.pmc --to $format; done");
    scratch
}

#[test]
fn a_search_passes_over_the_formats_that_must_be_asked_for() {
    let scratch = mixed_folder();
    let ran = scratch.ok("pmcconv convert d --to folded --out-dir out");
    has(&ran.err, "passed over 4 files that are no profiles and 0 that are earlier outputs");
    assert_eq!(scratch.list("out"), ["log.folded"]);
    scratch.fails("rm d/log.pmc; pmcconv flame d", 1, "no profile was found in the folders given");
    scratch.fails("pmcconv diff d d", 1, "there are no profiles in this folder");
}

#[test]
fn a_search_takes_only_the_format_that_is_asked_for() {
    let scratch = mixed_folder();
    for Asked { from, file } in ASKED {
        let found = scratch.out(&format!("pmcconv fold d --from {from}"));
        assert!(total(&found) > 0);
        assert_eq!(found, scratch.out(&format!("pmcconv fold {file}")), "{from}");
    }
}

#[test]
fn the_name_of_a_profile_does_not_make_a_search_read_them() {
    let scratch = mixed_folder();
    scratch.write("d/named.folded", DTRACE);
    scratch.ok("cp d/log.pb.gz d/cpu.out; pmcconv flame d --out-dir out");
    assert_eq!(scratch.list("out"), ["log.svg"]);
    scratch.write("d/wrong.pmc", DTRACE);
    scratch.fails("pmcconv flame d", 1, "numatop dump or folded stacks\n");
    scratch.ok("pmcconv flame d/wrong.pmc");
}

#[test]
fn a_search_for_flame_graphs_tells_its_own_outputs_from_those_of_a_log() {
    let scratch = Scratch::new();
    scratch.write("stacks", STACKS);
    scratch.ok("mkdir d; pmcconv flame stacks -o d/log.svg; cp d/log.svg d/log--cycles.svg");
    scratch.ok("pmcconv flame d --from svg; pmcconv flame d --from svg");
    assert_eq!(scratch.list("d"), ["log--cycles.svg", "log--cycles.svg.svg", "log.svg", "log.svg.svg"]);
}

#[test]
fn an_input_is_not_replaced_by_an_output_of_its_own_format() {
    let scratch = mixed_folder();
    for Asked { from, file } in &ASKED[1..4] {
        let before = scratch.read(file);
        let convert = format!("pmcconv convert {file} --to {from} --max-depth 1");
        scratch.ok(&convert);
        scratch.fails(&format!("{convert} -o {file}"), 2, "is an input, so it is not overwritten");
        assert_eq!(scratch.read(file), before, "{file}");
    }
}

#[test]
fn dtrace_text_is_a_namesake_only_of_its_like() {
    let scratch = Scratch::new();
    scratch.write("out.kern_stacks", DTRACE);
    scratch.write("out.txt", STACKS);
    let messages = scratch.ok("pmcconv flame out.txt; pmcconv flame out.txt").err;
    assert!(!messages.contains("warning"), "{messages}");

    scratch.write("out.user_stacks", DTRACE);
    has(&scratch.ok("pmcconv flame out.user_stacks").err, "may have been made of out.kern_stacks");
}

#[test]
fn a_flame_graph_is_compared_with_its_log_as_folded_stacks_are() {
    let scratch = Scratch::new();
    let log = "corpora/14-amd64/sys-kldload/log.pmc -r corpora/14-amd64/root";
    scratch.ok(&format!("pmcconv flame {log} --min-width 0 -o old.svg; pmcconv fold {log} -o old.folded"));
    let rows_against =
        |old: &str| scratch.json(&format!("pmcconv diff {old} {log} --json -o diff.svg"))["rows"].take();
    assert_eq!(rows_against("old.svg"), rows_against("old.folded"));
}
