//! Each sample is resolved at its own time. Most of these are faults of pmcstat's.

use crate::support::elf::{Elf, STEP, TEXT};
use crate::support::log::{CALL_CHAINS, COUNTER, KERNEL, Log, SOFT_EVENT, inside};
use crate::support::{Scratch, has};
use pmclog::{Allocate, CounterId, Record};

/// Programs are loaded at these two addresses.
const A: u64 = 0x10_0000_0000;
const B: u64 = 0x20_0000_0000;

fn scratch(log: Log) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("log.pmc", log.bytes());
    scratch.write("root/bin/one", Elf::new(0, &["one_main", "one_leaf"]).bytes());
    scratch.write("root/bin/two", Elf::new(0, &["two_main", "two_leaf"]).bytes());
    scratch.write("root/boot/kernel/kernel", Elf::new(KERNEL, &["syscall", "copyin"]).bytes());
    scratch
}

fn fold(log: Log, flags: &str) -> String {
    scratch(log).out(&format!("pmcconv fold log.pmc -r root {flags}"))
}

#[test]
fn time_decides_and_not_the_place_in_the_file() {
    let mut log = Log::new();
    log.sample(150, 7, &[inside(A, 1)]);
    log.sample(350, 7, &[inside(A, 1)]);
    log.add(900, Record::CloseLog);
    log.exec(300, 7, "/bin/two", A);
    log.exec(100, 7, "/bin/one", A);
    log.sample(250, 7, &[inside(A, 0)]);
    assert_eq!(fold(log, ""), "one;one_leaf 1\none;one_main 1\ntwo;two_leaf 1\n");
}

#[test]
fn a_child_has_its_parents_mappings_and_an_exit_keeps_them() {
    let mut log = Log::new();
    log.exec(100, 7, "/bin/one", A);
    log.add(200, Record::Fork { parent: 7, child: 8 });
    log.exec(300, 7, "/bin/two", A);
    log.add(400, Record::Exit { pid: 8 });
    log.sample(401, 8, &[inside(A, 1)]);
    log.sample(402, 8, &[inside(A, 1)]);
    log.add(500, Record::Fork { parent: 7, child: 8 });
    log.sample(600, 8, &[inside(A, 1)]);
    assert_eq!(fold(log, "--group-by process,pid"), "one;pid 8;one_leaf 2\ntwo;pid 8;two_leaf 1\n");
}

#[test]
fn a_newer_mapping_wins_and_trimming_shifts_nothing() {
    let mut log = Log::new();
    log.exec(10, 7, "/bin/one", A);
    log.map(100, 7, "/bin/one", B + TEXT);
    log.sample(150, 7, &[inside(B, 1)]);
    log.map(200, 7, "/bin/two", B + TEXT);
    log.add(300, Record::MapOut { pid: 7, start: B, end: B + TEXT + STEP });
    log.sample(350, 7, &[inside(B, 1)]);
    log.sample(360, 7, &[inside(B, 0)]);
    assert_eq!(fold(log, ""), "one;[unknown] 1\none;one_leaf 1\none;two_leaf 1\n");
}

#[test]
fn unmapped_frames_stay_except_for_the_junk_above_the_entry_point() {
    let mut log = Log::new();
    log.exec(10, 7, "/bin/one", A);
    log.sample(100, 7, &[0x999, inside(A, 1), 0x888, inside(A, 0), 0x777]);
    log.sample(101, 7, &[]);
    assert_eq!(fold(log, ""), "one;[unknown] 1\none;one_main;[unknown];one_leaf;[unknown] 1\n");
}

#[test]
fn junk_is_not_named_from_the_program_before_an_exec() {
    let mut log = Log::new();
    log.exec(10, 7, "/bin/one", A);
    log.exec(100, 7, "/bin/two", B);
    log.sample(101, 7, &[inside(B, 1), inside(A, 0)]);
    assert_eq!(fold(log, ""), "two;two_leaf 1\n");
}

#[test]
fn a_call_that_ends_a_function_belongs_to_it() {
    let mut log = Log::new();
    log.exec(10, 7, "/bin/one", A);
    log.sample(100, 7, &[A + TEXT + STEP, A + TEXT + STEP]);
    assert_eq!(fold(log, ""), "one;one_main;one_leaf 1\n");
}

#[test]
fn user_frames_follow_the_kernels_where_the_counter_asks_for_them() {
    let mut log = Log::new();
    log.allocate(1, COUNTER, SOFT_EVENT, CALL_CHAINS | Allocate::USER_STACKS, Some("TICK"));
    log.map(2, -1, "kernel", KERNEL);
    log.exec(10, 7, "/bin/one", A);
    // The first user address is where the thread resumes, so nothing is taken off it.
    log.sample(100, 7, &[inside(KERNEL, 1), inside(KERNEL, 0), A + TEXT + STEP, inside(A, 0)]);
    assert_eq!(fold(log, "--annotate"), "one;one_main;one_leaf;syscall_[k];copyin_[k] 1\n");
}

#[test]
fn a_thread_is_named_as_it_was_at_the_time() {
    let mut log = Log::new();
    log.exec(10, 7, "/bin/one", A);
    log.sample(100, 7, &[inside(A, 0)]);
    log.sample(300, 7, &[inside(A, 0)]);
    log.add(200, Record::ThreadCreate { tid: 100_007, pid: 7, flags: 0, name: b"pool;1" });
    log.exec(400, 7, "/bin/two", A);
    log.sample(500, 7, &[inside(A, 0)]);
    assert_eq!(fold(log, "--threads"), "one;one;one_main 1\none;pool:1;one_main 1\ntwo;two;two_main 1\n");
}

#[test]
fn counters_of_one_event_are_added_and_others_never() {
    let second_cpu = CounterId(COUNTER.0 | 1 << 20);
    let never_allocated = CounterId(0x0701);
    let sample = |log: &mut Log, time, counter| {
        let mut chain = log.chain(7, &[1]);
        chain.counter = counter;
        log.add(time, Record::CallChain(chain));
    };
    let mut log = Log::new();
    log.allocate(1, second_cpu, SOFT_EVENT, CALL_CHAINS, Some("TICK"));
    log.allocate(200, COUNTER, SOFT_EVENT + 1, CALL_CHAINS, Some("TOCK"));
    sample(&mut log, 100, COUNTER);
    sample(&mut log, 300, second_cpu);
    sample(&mut log, 300, COUNTER);
    sample(&mut log, 300, never_allocated);
    let scratch = scratch(log);
    let events = scratch.json("pmcconv info --json log.pmc")["events"].clone();
    let counts = [0, 1, 2].map(|index| format!("{} {}", events[index]["name"], events[index]["samples"]));
    assert_eq!(counts, ["\"TICK\" 2", "\"TOCK\" 1", "\"unknown-counter-0x701\" 1"]);
    let ran = scratch.ok("pmcconv fold log.pmc --weight events");
    assert_eq!(ran.out, "[unknown];[unknown] 2000\n");
    has(&ran.err, "It also has TOCK (1 samples)");
}

#[test]
fn a_reused_pid_is_noticed_without_an_exit_and_despite_clock_skew() {
    let mut log = Log::new();
    log.exec(10, 7, "/bin/one", A);
    log.add(100, Record::Fork { parent: 7, child: 8 });
    log.exec(101, 8, "/bin/two", A);
    log.add(103, Record::Fork { parent: 7, child: 8 });
    log.sample(104, 8, &[inside(A, 0)]);
    log.exec(200, 8, "/bin/two", A);
    log.add(300, Record::Exit { pid: 8 });
    log.sample(499, 8, &[inside(A, 1)]);
    log.add(500, Record::Fork { parent: 7, child: 8 });
    assert_eq!(fold(log, ""), "one;one_leaf 1\none;one_main 1\n");
}
