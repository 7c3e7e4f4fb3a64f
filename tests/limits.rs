//! Past a limit comes a clear refusal. Those that take large files to reach are in conformance.

use crate::support::Scratch;
use crate::support::log::{COUNTER, LOAD_BIAS, Log, SOFT_EVENT, amd64};
use pmclog::{Allocate, CounterId, Generation, Record};

#[test]
fn text_is_bounded_in_depth_and_names() {
    let scratch = Scratch::new();
    scratch.write("deep", format!("{}leaf 1\n", "f;".repeat(20_000)));
    scratch.write("long", format!("a;{} 1\n", "f".repeat(70_000)));
    scratch.fails("pmcconv flame deep", 1, "more than 16384 frames in a stack");
    scratch.fails("pmcconv flame long", 1, "more than 65536 bytes in a name");
}

#[test]
fn nothing_recurses_on_depth() {
    let scratch = Scratch::new();
    scratch.write("deep", format!("{}leaf 1\n", "f;".repeat(16_000)));
    for command in
        ["flame", "flame --reverse --widest-first", "report", "convert --to callgrind", "convert --to pprof"]
    {
        scratch.ok(&format!("pmcconv {command} deep -o /dev/null"));
    }
    let mut log = Log::new();
    log.exec(1, 1, "/bin/sh", LOAD_BIAS);
    // Each process adds one mapping to all those of its ancestors.
    let library_of = |parent: i32| (parent as u64) << 32;
    for parent in 1..50_000 {
        let time = parent as u32;
        let child = parent + 1;
        log.add(time, Record::Fork { parent, child });
        log.map(time, child, "/l", library_of(parent));
    }
    log.sample(60_000, 50_000, &[library_of(1), LOAD_BIAS + 8]);
    scratch.write("log.pmc", log.bytes());
    assert_eq!(scratch.out("pmcconv fold log.pmc"), "sh;[sh];[l] 1\n");
}

#[test]
fn a_log_is_bounded_in_events_and_its_sums_do_not_overflow() {
    let scratch = Scratch::new();
    let mut many = Log::new();
    for id in 0..5000 {
        many.allocate(0, CounterId(id), id, 0, Some("E"));
    }
    scratch.write("many.pmc", many.bytes());
    scratch.fails("pmcconv info many.pmc", 1, "more than 4096 events");

    let mut heavy = Log::new();
    let allocate =
        Allocate { counter: COUNTER, event: SOFT_EVENT, flags: 0, rate: u64::MAX, name: Some(b"TICK") };
    heavy.add(1, Record::Allocate(allocate));
    heavy.sample(2, 7, &[1]);
    heavy.sample(3, 7, &[1]);
    scratch.write("heavy.pmc", heavy.bytes());
    scratch.fails("pmcconv fold heavy.pmc --weight events", 1, "samples or events in total");
}

#[test]
fn any_clock_frequency_is_survived() {
    let scratch = Scratch::new();
    for hz in [1, u64::MAX] {
        let mut log = Log::open(amd64(Generation::B10), |initialize| initialize.tick_hz = hz);
        log.exec(1, 7, "/p", LOAD_BIAS);
        log.sample(u32::MAX - 1000, 7, &[LOAD_BIAS]);
        scratch.write("log.pmc", log.bytes());
        assert_eq!(scratch.out("pmcconv log2sysprof log.pmc -o - | pmcconv fold -"), "p;[p] 1\n");
    }
}
