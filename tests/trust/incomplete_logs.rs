//! Logs that lack CPUs or their ends, CPUs whose clocks are off, and kernels that cannot have written a log.

use crate::support::elf::Elf;
use crate::support::log::{CALL_CHAINS, COUNTER, KERNEL, LOAD_BIAS, Log, SOFT_EVENT, amd64, inside};
use crate::support::{Scratch, has, workspace};
use pmcconv_model::{Cpu, Gap};
use pmclog::{CounterId, Generation, Prefix, Record, Stamp, Writer};
use serde_json::json;
use std::ops::Range;

const PID: i32 = 7;
/// This lies in a function of the kernel of `corpora/14-amd64`.
const IN_KERNEL_CODE: u64 = KERNEL + 0x10_0000;
const PER_PROCESS: CounterId = CounterId(0xFFF2_0F00);
/// Hand-made logs have this many ticks in a millisecond.
const TICKS_PER_MILLISECOND: i64 = 1000;

fn counter_on(cpu: u16) -> CounterId {
    CounterId(COUNTER.0 | u32::from(cpu) << 20)
}

/// Starts a log with a counter on each of `cpu_count` CPUs.
fn system_wide(cpu_count: u16) -> Log {
    let mut log = Log::open(amd64(Generation::B10), |_| {});
    for cpu in 0..cpu_count {
        log.allocate(0, counter_on(cpu), SOFT_EVENT, CALL_CHAINS, Some("TICK"));
    }
    log
}

/// Adds a sample every 10 ms, stamped by a clock that is `error` milliseconds ahead.
fn run_with_clock(log: &mut Log, cpu: u16, times: Range<u32>, error: i64) {
    let stack = [inside(LOAD_BIAS, 0)];
    for time in times.step_by(10) {
        let mut chain = log.chain(PID, &stack);
        chain.counter = counter_on(cpu);
        chain.cpu = cpu;
        let Stamp::Ticks(ticks) = log.stamp(time) else { panic!("the log has no ticks") };
        let stamp = Stamp::Ticks(ticks.wrapping_add_signed(error * TICKS_PER_MILLISECOND));
        log.writer.write(stamp, &Record::CallChain(chain)).unwrap();
    }
}

fn run(log: &mut Log, cpu: u16, times: Range<u32>) {
    run_with_clock(log, cpu, times, 0);
}

fn saved(log: Log) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("log.pmc", log.bytes());
    scratch
}

/// CPU 0 runs for 3 s, CPU 1 for 1 s, and the other three have no samples.
fn uneven() -> Log {
    let mut log = system_wide(5);
    run(&mut log, 0, 100..3001);
    run(&mut log, 1, 100..1001);
    log
}

#[test]
fn a_merge_gives_each_range_once_and_in_its_own_time() {
    let scratch = saved(uneven());
    let err = scratch.ok("cp log.pmc next.pmc; pmcconv fold --merge log.pmc next.pmc").err;
    let told: Vec<_> = err.lines().filter(|line| line.contains("no close record")).collect();
    assert_eq!(told.len(), 2, "{err}");
    assert!(told[0].contains(" log.pmc: ") && told[0].ends_with("--time 0.1s..1s"), "{err}");
    assert!(told[1].contains(" next.pmc: ") && told[1].ends_with("--time 3.1s..4s"), "{err}");
}

#[test]
fn a_log_that_was_not_closed_names_the_cpus_that_it_lacks() {
    let scratch = saved(uneven());
    let err = scratch.ok("pmcconv report log.pmc --by cpu").err;
    has(&err, "no close record, and CPUs 2-4 have a counter but no samples, and CPU 1 ends early");
    has(&err, "--time 0.1s..1s");
    let cpus = &scratch.json("pmcconv info log.pmc --json --time 0.1s..1s")["cpus"];
    assert_eq!(cpus[0]["samples"], cpus[1]["samples"]);
    assert_eq!(cpus[4], json!({"cpu": 4, "samples": 0, "first": null, "last": null}));
}

#[test]
fn gaps_and_the_range_without_them_move_with_their_recording() {
    const SECOND: i64 = 1_000_000_000;
    let mut whole = system_wide(1);
    whole.add(10_000, Record::CloseLog);
    let scratch = Scratch::new();
    scratch.write("log.pmc", [whole.bytes(), uneven().bytes()].concat());
    has(&scratch.ok("pmcconv fold log.pmc").err, "--time 10.1s..11s");

    let profile = pmcconv::Reader::new().open(scratch.path("log.pmc")).unwrap();
    let gaps = &profile.model().gaps;
    assert_eq!(gaps.len(), 4);
    assert!(gaps.contains(&Gap::new(Cpu(2), 10 * SECOND..13 * SECOND)), "{gaps:?}");
    assert!(gaps.contains(&Gap::new(Cpu(1), 11 * SECOND + 1..13 * SECOND)), "{gaps:?}");
}

#[test]
fn idle_cpus_of_a_closed_log_are_listed_without_a_warning() {
    let mut log = uneven();
    log.add(3001, Record::CloseLog);
    let scratch = saved(log);
    assert_eq!(scratch.ok("pmcconv fold log.pmc").err, "");
    assert_eq!(scratch.json("pmcconv info log.pmc --json")["cpus"].as_array().unwrap().len(), 5);
}

#[test]
fn a_cpu_with_a_rare_event_does_not_end_early() {
    let mut log = system_wide(2);
    run(&mut log, 0, 0..3000);
    for time in [500, 1200, 2000] {
        run(&mut log, 1, time..time + 1);
    }
    assert_eq!(saved(log).ok("pmcconv fold log.pmc").err, "");
}

#[test]
fn a_per_process_log_can_lack_its_tail_but_no_cpu() {
    let per_process = || {
        let mut log = Log::open(amd64(Generation::B10), |_| {});
        log.allocate(0, PER_PROCESS, SOFT_EVENT, CALL_CHAINS, Some("TICK"));
        let mut chain = log.chain(PID, &[LOAD_BIAS]);
        chain.counter = PER_PROCESS;
        log.add(1, Record::CallChain(chain));
        log
    };
    let err = saved(per_process()).ok("pmcconv fold log.pmc").err;
    has(&err, "no close record, and its last samples are probably missing");
    assert!(!err.contains("CPU"), "{err}");

    let mut closed = per_process();
    closed.add(2, Record::CloseLog);
    assert_eq!(saved(closed).ok("pmcconv fold log.pmc").err, "");
}

#[test]
fn samples_of_a_cpu_whose_clock_is_off_stay_with_their_processes() {
    let with_error = |error| {
        let mut log = system_wide(2);
        log.add(50, Record::Fork { parent: 1, child: PID });
        log.exec(60, PID, "/first", LOAD_BIAS);
        log.exec(1555, PID, "/second", LOAD_BIAS);
        run(&mut log, 0, 100..3000);
        run_with_clock(&mut log, 1, 100..3000, error);
        log.add(3000, Record::CloseLog);
        let scratch = saved(log);
        scratch.write("first", Elf::new(0, &["one"]).bytes());
        scratch.write("second", Elf::new(0, &["two"]).bytes());
        scratch
    };
    let script = "pmcconv fold log.pmc -r . --group-by cpu,process";
    let expected = with_error(0).ok(script);
    assert_eq!(expected.err, "");
    for error in [-2000, 2000, -60_000, 60_000] {
        let scratch = with_error(error);
        let ran = scratch.ok(script);
        assert_eq!(ran.out, expected.out, "{error} ms");
        let direction = if error < 0 { "behind" } else { "ahead of" };
        has(&ran.err, &format!("the clock of CPU 1 is about {}.0 s {direction}", error.abs() / 1000));
        assert_eq!(scratch.json("pmcconv info log.pmc --json")["duration"], 3.0);
    }
}

/// Returns a real kernel whose build id note has been turned into the note of a FreeBSD release.
fn kernel_of_release(release: u32) -> Vec<u8> {
    let note = |words: [u32; 3], rest: &[u8]| [&words.map(u32::to_le_bytes).concat(), rest].concat();
    let mut kernel = std::fs::read(workspace().join("corpora/14-amd64/root/boot/kernel/kernel")).unwrap();
    let mut overwrite = |old: &[u8], new: &[u8]| {
        let start = kernel.windows(old.len()).position(|bytes| bytes == old).unwrap();
        kernel[start..start + new.len()].copy_from_slice(new);
    };
    overwrite(b".note.gnu.build-id", b".note.tag\0");
    let owner_and_release = [&b"FreeBSD\0"[..], &release.to_le_bytes()].concat();
    overwrite(&note([4, 20, 3], b"GNU\0"), &note([8, 4, 1], &owner_and_release));
    kernel
}

#[test]
fn a_kernel_whose_release_cannot_have_written_the_log_gives_a_warning() {
    let warnings = |generation, release| {
        let mut log = Log::open(amd64(generation), |_| {});
        log.allocate_tick();
        log.map(0, -1, "kernel", KERNEL);
        log.sample(1, 0, &[IN_KERNEL_CODE]);
        let scratch = saved(log);
        scratch.write("boot/kernel/kernel", kernel_of_release(release));
        scratch.ok("pmcconv fold log.pmc -r .").err
    };
    has(&warnings(Generation::B9, 1_403_000), "from FreeBSD 14.3, and the log is from FreeBSD 12 or 13");
    has(&warnings(Generation::B10, 1_302_001), "from FreeBSD 13.2, and the log is from FreeBSD 14 or later");
    has(&warnings(Generation::A, 1_201_000), "from FreeBSD 12.1, and the log is from FreeBSD 11 or earlier");
    assert!(!warnings(Generation::B9, 1_302_001).contains("FreeBSD"));
    assert!(!warnings(Generation::B10, 1_501_000).contains("FreeBSD"));
}

#[test]
fn a_kernel_with_another_build_id_than_the_prefix_has_is_not_used() {
    let fold_with_build_id = |build_id: &str| {
        let mut prefix = Prefix::default();
        prefix.kernel_build_id = build_id.as_bytes();
        let mut writer = Writer::new(Vec::new(), amd64(Generation::B10));
        writer.write(Stamp::Ticks(0), &Record::Prefix(prefix)).unwrap();
        let mut log = Log::new();
        log.map(0, -1, "/boot/kernel/kernel", KERNEL);
        log.sample(1, 0, &[IN_KERNEL_CODE]);
        let scratch = Scratch::new();
        scratch.write("log.pmc", [writer.into_inner(), log.bytes()].concat());
        scratch.ok("pmcconv fold log.pmc -r corpora/14-amd64/root")
    };
    let right = fold_with_build_id("540e795c2a78adc1c6a12dd051e8b4f73b9bc96a");
    assert!(!right.err.contains("build id"), "{}", right.err);
    assert_eq!(right.out, fold_with_build_id("").out);

    let wrong = fold_with_build_id("0123456789abcdef0123456789abcdef01234567");
    has(&wrong.err, "is not the kernel that ran, so its names are not used");
    assert_eq!(wrong.err.matches("build id").count(), 1, "{}", wrong.err);
    assert_ne!(wrong.out, right.out);
}
