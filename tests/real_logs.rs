//! Logs that real kernels wrote, against their right answers.

use crate::support::{Scratch, THREADS, TWO_EVENTS, has, json_lines, total};
use std::collections::BTreeMap;

/// A right answer and our stacks are compared without the frames that only one of them can name.
fn is_compared(frame: &str) -> bool {
    !frame.starts_with('[') && !frame.ends_with("@plt") && !["tmpfs_init", "tmpfs_subr_init"].contains(&frame)
}

/// Counts the stacks, without their processes.
fn named(folded: &str) -> BTreeMap<Vec<&str>, u64> {
    let mut stacks = BTreeMap::new();
    for line in folded.lines() {
        let (stack, count) = line.rsplit_once(' ').unwrap();
        let frames = stack.split(';').skip(1).filter(|frame| is_compared(frame));
        *stacks.entry(frames.collect()).or_default() += count.parse::<u64>().unwrap();
    }
    stacks
}

#[test]
fn stacks_are_the_right_answers() {
    let scratch = Scratch::new();
    for case in [
        "14-amd64/sys-duration",
        "14-amd64/sys-threads",
        "14-amd64/userdata",
        "14-amd64/sys-two-events",
        "13.2-amd64/sys-threads",
    ] {
        let ours = scratch.out(&format!(
            "pmcconv fold corpora/{case}/log.pmc* -r corpora/{case}/../root --no-inline --no-demangle"
        ));
        assert_eq!(
            named(&ours),
            named(&scratch.text(&format!("corpora/{case}/CLOCK.PROF.folded"))),
            "{case}"
        );
    }
}

#[test]
fn modules_user_stacks_and_inferred_load_addresses_give_the_known_hot_stacks() {
    let scratch = Scratch::new();
    let has_hottest_stack_through = |function: &str, case: &str, event: &str| {
        let ours = scratch.out(&format!(
            "pmcconv fold corpora/{case}/log.pmc -r corpora/{case}/../root --no-inline --event {event}"
        ));
        let expected = scratch.text(&format!("corpora/{case}/{event}.folded"));
        let through_function = expected.lines().filter(|line| line.contains(function));
        let hottest = through_function.max_by_key(|line| total(line)).unwrap();
        assert!(ours.lines().any(|line| line == hottest), "{case}: {hottest}");
        assert_eq!(total(&ours), total(&expected), "{case}");
    };
    has_hottest_stack_through("tmpfs_write", "14-amd64/sys-kldload", "CLOCK.PROF");
    has_hottest_stack_through("tmpfs_read", "14-i386/sys-userstacks", "CLOCK.PROF");
    has_hottest_stack_through("leaf_t1", "10.4-amd64/sys-threads", "CLOCK.PROF");
    has_hottest_stack_through("leaf_t2", "15.1-arm64/sys-threads", "cpu_cycles");
}

#[test]
fn samples_after_closelog_count() {
    let scratch = Scratch::new();
    assert_eq!(scratch.json("pmcconv info --json corpora/14-amd64/sys-duration/log.pmc")["samples"], 946);
    let dump = scratch.out("pmcconv dump corpora/14-amd64/sys-duration/log.pmc");
    assert!(dump.starts_with("initlog   0xa000000 \"AMD_K8\"\n"));
    assert_eq!(dump.split_once("closelog  \n").unwrap().1.matches("callchain ").count(), 946);
}

#[test]
fn a_cut_log_converts_up_to_the_cut() {
    let scratch = Scratch::new();
    let records = json_lines(&scratch.out("pmcconv dump --json corpora/14-amd64/sys-threads/log.pmc"));
    let sample = records.iter().filter(|record| record["type"] == "callchain").nth(700).unwrap();
    let offset = sample["offset"].as_u64().unwrap() as usize;
    scratch.write("cut.pmc", &scratch.read("corpora/14-amd64/sys-threads/log.pmc")[..offset + 36]);
    let ran = scratch.ok("pmcconv fold cut.pmc");
    assert_eq!(total(&ran.out), 700);
    has(&ran.err, &format!("cut.pmc: at byte {offset}: the log is cut off in mid-record; 36 bytes skipped"));
    scratch.fails("pmcconv flame cut.pmc --strict", 1, "--strict");
    assert_eq!(scratch.list("."), ["cut.pmc"]);
}

#[test]
fn a_log_without_samples_says_why() {
    let scratch = Scratch::new();
    let log = "corpora/14-amd64/count-csw/log.pmc";
    has(&scratch.ok(&format!("pmcconv fold {log}")).err, "counting mode");
    scratch.fails(&format!("pmcconv flame {log} -o x.svg"), 1, "counting mode");
    has(&scratch.out(&format!("pmcconv report {log} --csv")), "PAGE_FAULT.ALL wl-pie");
}

#[test]
fn filters_partition_the_samples() {
    let scratch = Scratch::new();
    let mut random = fastrand::Rng::with_seed(1);
    let kept = |flags: &str| total(&scratch.out(&format!("pmcconv fold {THREADS} {flags}")));
    let all = kept("");
    let time = random.u32(100..1900);
    let before = format!("--time ..{time}ms");
    let after = format!("--time {time}ms..");
    for pair in [
        ["--kernel-only", "--user-only"],
        ["--cpu 0", "--cpu 1-63"],
        ["--focus leaf_t1", "--ignore leaf_t1"],
        [&before, &after],
    ] {
        let [one, other] = pair.map(kept);
        assert!(one > 0 && other > 0, "{pair:?}: {one} and {other}");
        assert_eq!(one + other, all, "{pair:?}");
    }
    let ran = scratch.ok(&format!("pmcconv fold {THREADS} --thread workr-one --focus laef_t1"));
    has(&ran.err, "no thread matches 'workr-one'; nearest: worker-one");
    has(&ran.err, &format!("kept 0 of {all} samples"));
}

#[test]
fn the_thread_count_changes_nothing() {
    let scratch = Scratch::new();
    for format in
        ["folded", "flame", "sysprof", "pprof", "firefox", "perf-script", "callgraph", "callgrind", "pmclog"]
    {
        scratch.ok(&format!("for j in 1 5; do pmcconv convert {TWO_EVENTS} --to {format} -j $j -o $j; done"));
        assert!(scratch.read("1") == scratch.read("5"), "{format}");
        assert!(scratch.read("1").len() > 1000, "{format}");
    }
}

#[test]
fn a_log_of_many_regions_with_a_hole_reads_like_its_parts() {
    let scratch = Scratch::new();
    let log = scratch.read("corpora/14-amd64/sys-kldload/log.pmc");
    scratch.write("long.pmc", [log.repeat(8), vec![0; 600_000], log.repeat(3)].concat());
    let one = scratch.ok("pmcconv fold corpora/14-amd64/sys-kldload/log.pmc");
    let many = scratch.ok("pmcconv fold long.pmc");
    assert_eq!(total(&many.out), 11 * total(&one.out));
    has(&many.err, "zeros in place of records; 600000 bytes skipped");
}

#[test]
fn reports_count_self_and_total() {
    let scratch = Scratch::new();
    scratch.write("a.folded", "m;f;f;g 3\nm;f 1\nm;g 2\n");
    let expected = "\
function,file,self,self_percent,total,total_percent
g,,5,83.3333,5,83.3333
f,,1,16.6667,4,66.6667
m,,0,0.0000,6,100.0000
";
    assert_eq!(scratch.out("pmcconv report a.folded --csv"), expected);
    has(
        &scratch.out("pmcconv report a.folded --callers g --csv"),
        "f,caller,3,60.0000\nm,caller,2,40.0000\ng,total,5,",
    );
    assert_eq!(
        scratch.out("pmcconv fold a.folded --collapse-recursion --max-depth 3"),
        "m;f 1\nm;f;g 3\nm;g 2\n"
    );
    has(&scratch.out(&format!("pmcconv report {THREADS} --by line --csv --top 1")), "workload.c:");
    let side_by_side = scratch.json(&format!("pmcconv report {TWO_EVENTS} --all-events --json"));
    let columns = side_by_side["rows"][0].as_object().unwrap();
    assert_eq!(columns.len(), 10);
}
