//! Filters that cut frames out of stacks, and the call tree as text.

use crate::support::{Scratch, THREADS, has, total};
use pmcconv_model::Pattern;
use serde_json::Value;
use std::collections::BTreeMap;

const WITH_MODULE: &str = "corpora/14-amd64/sys-kldload/log.pmc -r corpora/14-amd64/root";
const SMALL: &str = "main;work;lock;spin 40\nmain;work;hash 25\nmain;work 5\nmain;read;lock 20\nlock 10\n";

/// The samples of each stack, outermost frame first.
type Counts = BTreeMap<Vec<String>, u64>;

fn counts(folded: &str) -> Counts {
    let mut counts = Counts::new();
    for line in folded.lines() {
        let (stack, count) = line.rsplit_once(' ').unwrap();
        *counts.entry(stack.split(';').map(String::from).collect()).or_default() +=
            count.parse::<u64>().unwrap();
    }
    counts
}

/// Does what `--show-from` and `--hide` should, one stack at a time.
fn plainly_filtered(whole: &Counts, show_from: &str, hide: &str) -> Counts {
    let show_from: Pattern = show_from.parse().unwrap();
    let hide: Pattern = hide.parse().unwrap();
    let mut filtered = Counts::new();
    for (stack, count) in whole {
        let Some(root) = stack.iter().position(|name| show_from.matches(name)) else {
            continue;
        };
        let mut shown: Vec<_> = stack[root..].iter().filter(|name| !hide.matches(name)).cloned().collect();
        if shown.is_empty() {
            shown.push("[hidden]".into());
        }
        *filtered.entry(shown).or_default() += count;
    }
    filtered
}

fn rows(scratch: &Scratch, report: &str) -> Vec<Value> {
    scratch.json(&format!("pmcconv report --json {report}"))["rows"].as_array().unwrap().clone()
}

fn with_small_input() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("small.folded", SMALL);
    scratch
}

#[test]
fn frames_are_filtered_as_by_a_plain_loop_in_totals_and_in_streams() {
    let scratch = Scratch::new();
    for input in [THREADS, WITH_MODULE] {
        let whole = counts(&scratch.out(&format!("pmcconv fold {input} --group-by none")));
        for [show_from, hide] in [["syscall|leaf", "lock|^sys_"], [".", "^[a-m]"], ["_", "."]] {
            let expected = plainly_filtered(&whole, show_from, hide);
            assert!(!expected.is_empty() && expected != whole);
            let filtered = format!("{input} --show-from '{show_from}' --hide '{hide}'");
            assert_eq!(counts(&scratch.out(&format!("pmcconv fold {filtered} --group-by none"))), expected);
            scratch.ok(&format!("pmcconv log2sysprof {filtered} -o out.syscap"));
            let read_back = counts(&scratch.out("pmcconv fold out.syscap --group-by none"));
            assert_eq!(read_back, expected, "{filtered}");
        }
    }
}

#[test]
fn a_stack_starts_at_its_outermost_match_and_other_filters_see_all_of_it() {
    let scratch = Scratch::new();
    scratch.write("in.folded", "a;f;b;f;c 1\nz;f;b 2\na;b 4\n");
    let fold = |flags: &str| scratch.out(&format!("pmcconv fold in.folded {flags}"));
    assert_eq!(fold("--show-from f"), "f;b 2\nf;b;f;c 1\n");
    assert_eq!(fold("--show-from f --focus z"), "f;b 2\n");
    assert_eq!(fold("--show-from f --max-depth 1"), "f 3\n");
    assert_eq!(fold("--show-from f --hide b --collapse-recursion"), "f 2\nf;c 1\n");
}

#[test]
fn hiding_loses_no_sample() {
    let folded = with_small_input().out("pmcconv fold small.folded --hide lock --hide spin");
    assert_eq!(folded, "[hidden] 10\nmain;read 20\nmain;work 45\nmain;work;hash 25\n");
}

#[test]
fn a_file_keeps_the_samples_that_are_its_self_in_the_table_by_file() {
    let scratch = Scratch::new();
    let files = rows(&scratch, &format!("{WITH_MODULE} --by file"));
    assert!(files.iter().any(|row| row["file"].as_str().unwrap().ends_with("/tmpfs.ko")));
    for row in files {
        let path = row["file"].as_str().unwrap();
        for wanted in [path, path.rsplit('/').next().unwrap()] {
            let folded = scratch.out(&format!("pmcconv fold {WITH_MODULE} --in-file '{wanted}'"));
            assert_eq!(total(&folded), row["self"], "{wanted}");
        }
    }
}

#[test]
fn a_filter_that_matches_nothing_says_so() {
    let scratch = with_small_input();
    let warning = |flags: &str| scratch.ok(&format!("pmcconv fold {WITH_MODULE} {flags}")).err;
    has(&warning("--show-from tmpfs_wirte"), "no function matches 'tmpfs_wirte'; nearest: tmpfs_write");
    has(&warning("--hide hidden"), "no function matches 'hidden'");
    has(&warning("--in-file tmfs.ko"), "no file matches 'tmfs.ko'; nearest: tmpfs.ko");
    scratch.fails("pmcconv fold small.folded --in-file kernel", 1, "holds no names of programs");
}

#[test]
fn filters_raise_no_doubt_of_the_kernel_or_the_stacks() {
    let scratch = Scratch::new();
    for flags in ["--show-from tmpfs_write", "--hide '^amd64_syscall|^fork_'", "--in-file tmpfs"] {
        let err = scratch.ok(&format!("pmcconv fold {WITH_MODULE} {flags}")).err;
        assert!(!err.contains("kernel") && !err.contains(" cut "), "{flags}: {err}");
    }
}

#[test]
fn headings_name_the_filters() {
    let flags = "--in-file kernel --show-from syscall --hide lock";
    has(&Scratch::new().out(&format!("pmcconv flame {THREADS} {flags} -o -")), flags);
}

#[test]
fn records_stay_whole_and_a_note_says_so() {
    let scratch = Scratch::new();
    let expected = total(&scratch.out(&format!("pmcconv fold {THREADS} --focus leaf_t1")));
    for command in ["dump", "convert --to pmclog -o copy.pmc"] {
        let err = scratch.ok(&format!("pmcconv {command} {THREADS} --show-from leaf_t1 --hide leaf_t1")).err;
        has(&err, "--hide has no effect");
        has(&err, "it only chooses the samples");
    }
    assert_eq!(total(&scratch.out("pmcconv fold copy.pmc")), expected);
}

#[test]
fn the_tree_has_the_total_and_self_of_every_path() {
    let scratch = Scratch::new();
    let stacks = counts(&scratch.out(&format!("pmcconv fold {THREADS} --group-by none")));
    let mut expected_totals = Counts::new();
    for (stack, count) in &stacks {
        for depth in 0..stack.len() {
            *expected_totals.entry(stack[..=depth].to_vec()).or_default() += count;
        }
    }
    let mut totals = Counts::new();
    let mut path = Vec::new();
    for row in rows(&scratch, &format!("{THREADS} --tree")) {
        path.truncate(row["depth"].as_u64().unwrap() as usize);
        path.push(row["function"].as_str().unwrap().to_owned());
        assert_eq!(row["self"], stacks.get(&path).copied().unwrap_or(0), "{path:?}");
        totals.insert(path.clone(), row["total"].as_u64().unwrap());
    }
    assert_eq!(totals, expected_totals);
}

#[test]
fn a_limit_keeps_the_heaviest_rows_of_the_tree_and_says_what_it_left_out() {
    let scratch = with_small_input();
    let text = scratch.out("pmcconv report small.folded --tree --top 5");
    for line in ["  main ...\n", "    work\n", "      lock\n", "      | spin\n", "      hash\n"] {
        has(&text, line);
    }
    has(&text, "and 3 more rows, with 30.00% as self");

    let csv = scratch.out("pmcconv report small.folded --tree --top 2 --csv");
    let expected = [
        "function,total,total_percent,self,self_percent,depth,omitted",
        "main,90,90.0000,0,0.0000,0,20",
        "work,70,70.0000,5,5.0000,1,65",
    ];
    assert_eq!(Vec::from_iter(csv.lines()), expected);
}

#[test]
fn a_deep_tree_fits_80_columns_and_reaches_its_leaf() {
    let scratch = Scratch::new();
    let names: Vec<_> = (0..200).map(|depth| format!("function_number_{depth}")).collect();
    scratch.write("deep.folded", format!("{} 1000000\n", names.join(";")));
    let text = scratch.out("pmcconv report deep.folded --tree");
    assert!(text.lines().all(|line| line.len() <= 80), "{text}");
    has(&text, &format!("+192    {}function_number_199\n", " ".repeat(199 - 192)));
}

#[test]
fn gprof_output_with_every_frame_hidden_does_not_blame_missing_files() {
    let ran = Scratch::new().run(&format!("pmcconv convert {THREADS} --to gprof --hide . -o out"));
    has(&ran.err, "frames that are not hidden");
    assert!(!ran.err.contains("--root"), "{}", ran.err);
}
