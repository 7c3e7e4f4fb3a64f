//! Reading DTrace's stack aggregations.

use crate::support::{Ran, Scratch, has, recipe};

const READ: &[&str] = &["zfs.ko`zfs_read+0x2c1", "kernel`amd64_syscall+0x169"];
const WRITE: &[&str] = &["kernel`sys_write", "kernel`amd64_syscall+0x169"];
const USER: &[&str] = &["libc.so.7`_read+0xa", "cat`main+0x10"];

// These four print the parts of an entry as dtrace does.

fn stack(frames: &[&str]) -> String {
    frames.iter().fold("\n".into(), |text, frame| text + &format!("{:14}{frame}\n", ""))
}

fn string(key: &str) -> String {
    format!("  {key:<50}")
}

fn id(key: u32) -> String {
    format!(" {key:8}")
}

fn value(value: i64) -> String {
    format!(" {value:16}\n")
}

fn with_input(parts: &[String]) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("in", parts.concat());
    scratch
}

#[track_caller]
fn fold(parts: &[String], flags: &str) -> Ran {
    with_input(parts).ok(&format!("pmcconv fold in {flags}"))
}

#[test]
fn empty_stacks_keep_their_samples_and_healthy_text_is_quiet() {
    let banner = "dtrace: description 'profile-97 ' matched 2 probes\n\
                  CPU     ID                    FUNCTION:NAME\n  0  64091      :tick-60s \n\n";
    let ran = fold(&[banner.into(), stack(&[]), value(2), stack(READ), value(3)], "--strict");
    assert_eq!(ran.out, "[unknown] 2\namd64_syscall;zfs_read 3\n");
    assert_eq!(ran.err, "");
}

#[test]
fn keys_are_read_wherever_they_are() {
    const ORDERS: [&str; 9] = ["npku", "pnku", "kunp", "kupn", "knpu", "npuk", "nkup", "pkun", "kpun"];
    let entries = [
        ("Web Content", 7, &[][..], USER, 1),
        ("zfskern", 8, READ, &[][..], 2),
        ("cat", 9, READ, USER, 3),
        ("sh", 10, &[][..], &[][..], 4),
    ];
    for order in ORDERS {
        let mut parts = Vec::new();
        for (name, pid, kernel, user, count) in entries {
            parts.extend(order.chars().map(|key| match key {
                'n' => string(name),
                'p' => id(pid),
                'k' => stack(kernel),
                _ => stack(user),
            }));
            parts.push(value(count));
        }
        let expected = "Web Content;main;_read 1\ncat;main;_read;amd64_syscall;zfs_read 3\nsh;[unknown] 4\n\
                        zfskern;amd64_syscall;zfs_read 2\n";
        assert_eq!(fold(&parts, "--strict").out, expected, "{order}");
        assert_eq!(fold(&parts, "--pid 8").out, "zfskern;amd64_syscall;zfs_read 2\n", "{order}");
    }
}

#[test]
fn a_pid_and_a_tid_are_not_values() {
    let parts = [id(7), id(100_007), stack(&[]), value(1), id(8), id(100_008), stack(READ), value(2)];
    let ran = fold(&parts, "--tid 100008");
    assert_eq!(ran.out, "[pid 8];amd64_syscall;zfs_read 2\n");
    has(&ran.err, "7 as the pid, 100007 as the tid");
}

#[test]
fn a_script_can_have_its_own_format() {
    for after_name in ["", "\n"] {
        let entry = |name, count| format!("{name}{after_name}{}{count}\n", stack(USER));
        assert_eq!(fold(&[entry("cat", 1), entry("sh", 2)], "").out, "cat;main;_read 1\nsh;main;_read 2\n");
    }
}

#[test]
fn names_read_as_those_of_a_log() {
    let frames = [
        "0x104d08831",
        "a`ns::Map<int, long>::operator()(void (*)(int)) const+0x1f",
        "a`ns::operator+(A, B)",
        "a`_$LT$A$u20$as$u20$b..C$GT$::run::h0123456789abcdef (.llvm.15)+0x2",
        "a`_ZN2db4scanEi+0x9",
        "java/lang/Thread.run",
    ];
    let expected = "java/lang/Thread.run;db::scan;<A as b::C>::run;ns::operator+;\
                    ns::Map<int, long>::operator();0x104d08831 1\n";
    assert_eq!(fold(&[stack(&frames), value(1)], "").out, expected);
}

#[test]
fn the_kernels_of_illumos_and_macos_are_known() {
    let parts = [
        stack(&["zfs`zfs_do_list+0x1", "libc.so.1`_start+0x2"]),
        value(1),
        stack(&["zfs`zio_execute+0x1", "unix`thread_start+0x8"]),
        value(2),
        stack(&["unix`i86_mwait+0xd", "unix`idle+0xa7"]),
        value(3),
        stack(&["kernel.release.t6000`machine_idle+0x1"]),
        value(4),
    ];
    assert_eq!(fold(&parts, "--kernel-only --no-idle").out, "thread_start;zio_execute 2\n");
}

#[test]
fn a_count_and_a_sum_of_the_same_stacks_are_two_events() {
    let counts = [stack(READ), value(2), stack(WRITE), value(3)];
    let parts = [counts, [stack(WRITE), value(7000), stack(READ), value(9000)]].concat();
    let first = fold(&parts, "");
    assert_eq!(first.out, "amd64_syscall;sys_write 3\namd64_syscall;zfs_read 2\n");
    has(&first.err, "another aggregation begins at line 10");
    has(&fold(&parts, "--event aggregation-2").out, "zfs_read 9000\n");
}

#[test]
fn aggregations_that_cannot_be_told_apart_are_not_added_in_silence() {
    let ran = fold(&[stack(READ), value(2), stack(WRITE), value(3), stack(READ), value(9000)], "");
    has(&ran.err, "warning: in: the stack at line 10 was printed before");
}

#[test]
fn an_aggregation_without_stacks_is_left_out() {
    let ran = fold(&[string("cat"), value(50), string("sh"), value(60), stack(READ), value(2)], "");
    assert_eq!(ran.out, "amd64_syscall;zfs_read 2\n");
    has(&ran.err, "the aggregation at line 1 has no stacks");
}

#[test]
fn sums_are_not_called_samples() {
    let scratch = with_input(&[stack(READ), value(9_000_000_000_000_000)]);
    let unnamed = scratch.ok("pmcconv report in");
    has(&unnamed.out, "9000000000000000 units");
    has(&unnamed.err, "--event-name 0x1=NAME");
    let named = scratch.ok("pmcconv report in --event-name 1=wait-ns");
    has(&named.out, "wait-ns: 9000000000000000 nanoseconds");
    assert_eq!(named.err, "");
    for format in ["flame", "html", "pprof", "callgrind", "callgraph"] {
        scratch.ok(&format!("pmcconv convert in --to {format} -o out.{format}"));
    }
}

#[test]
fn drops_and_damage_are_reported_and_the_rest_is_kept() {
    let whole = [stack(READ), value(20)].concat();
    let faults = [
        ("dtrace: 12 aggregation drops on CPU 3\n".into(), "dtrace reported `12 aggregation drops on CPU 3`"),
        (stack(WRITE), "the stack at line 6 is cut off"),
        (stack(WRITE) + "               3", "the stack at line 6 is cut off"),
        (stack(WRITE) + &value(-30), "the stack at line 6 has a negative value"),
    ];
    for (fault, message) in faults {
        let ran = fold(&[whole.clone(), fault], "");
        assert_eq!(ran.out, "amd64_syscall;zfs_read 20\n");
        has(&ran.err, message);
    }
}

#[test]
fn histograms_are_never_read_as_values() {
    let buckets = "\n           value  ------------- Distribution ------------- count\n\
                   \x20           1024 |@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@ 17\n\n";
    with_input(&[stack(WRITE), buckets.into()]).fails("pmcconv fold in", 1, "not with quantize()");
    let ran = fold(&[stack(WRITE), buckets.into(), stack(READ), value(2)], "");
    assert_eq!(ran.out, "amd64_syscall;zfs_read 2\n");
    has(&ran.err, "histograms are left out");
}

#[test]
fn folded_stacks_with_backticks_are_still_folded_stacks() {
    let text = "dtrace: script 'a.d' matched 2 probes\nkernel`a;kernel`b 2\nkernel`a;kernel`c 3\n";
    has(&fold(&[text.into()], "").out, "kernel`a;kernel`c 3\n");
}

fn run_recipe(scratch: &Scratch, heading: &str, input: &str) -> Ran {
    scratch.ok(&format!("cp corpora/other/dtrace-{input} {input}"));
    let ran = recipe::run_recipe(scratch, "dtrace.md", heading);
    assert!(!ran.err.contains("warning"), "{}", ran.err);
    ran
}

#[test]
fn the_recipe_for_time_on_the_cpu_works() {
    let scratch = Scratch::new();
    let table = run_recipe(&scratch, "On the CPU", "on-cpu.stacks").out;
    has(&table, "15 of 1000 samples");
    has(&table, "zfs.ko");
    assert!(!scratch.text("on-cpu.svg").contains("sched_idletd"));
}

#[test]
fn the_recipe_for_time_off_the_cpu_works() {
    let scratch = Scratch::new();
    has(&run_recipe(&scratch, "Off the CPU", "off-cpu.stacks").out, "off-cpu-ns: 9002040000000 nanoseconds");
    has(&scratch.text("off-cpu.svg"), "zio_wait (9,000,000,000,000 nanoseconds");
}

#[test]
fn the_recipe_for_locks_works() {
    let scratch = Scratch::new();
    let folded = run_recipe(&scratch, "Locks", "locks.stacks").out;
    assert_eq!(folded, "arpresolve;__mtx_lock_sleep 90000\npf_find_state;__mtx_lock_sleep 7200000\n");
    has(&scratch.text("spin.svg"), "pf_find_state (310,000 nanoseconds");
}
