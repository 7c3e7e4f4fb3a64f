//! Damage in a log that looks valid.

use crate::support::log::{KERNEL, Log, amd64};
use crate::support::{Scratch, has, workspace};
use pmclog::{Generation, Record, Records};

const GENERATIONS: [Generation; 3] = [Generation::A, Generation::B9, Generation::B10];
const REAL_LOGS: [&str; 4] =
    ["14-amd64/sys-duration", "10.4-amd64/sys-threads", "13.2-amd64/sys-threads", "15.1-arm64/sys-threads"];

/// What `info` makes of a log.
#[derive(Debug)]
struct Reading {
    samples: u64,
    seconds: f64,
    warnings: String,
}

fn read(log: &[u8]) -> Reading {
    let scratch = Scratch::new();
    scratch.write("log.pmc", log);
    let ran = scratch.ok("pmcconv info --json log.pmc");
    let info: serde_json::Value = serde_json::from_str(&ran.out).unwrap();
    let is_about_damage = |line: &&str| line.contains("at byte") || line.contains("damaged");
    Reading {
        samples: info["samples"].as_u64().unwrap(),
        seconds: info["duration"].as_f64().unwrap(),
        warnings: ran.err.lines().chain(ran.out.lines()).filter(is_about_damage).collect(),
    }
}

fn real_log(case: &str) -> Vec<u8> {
    std::fs::read(workspace().join(format!("corpora/{case}/log.pmc"))).unwrap()
}

fn offsets(log: &[u8]) -> Vec<usize> {
    Records::new(log).map(|entry| entry.unwrap().offset as usize).collect()
}

fn flipped(log: &[u8], offset: usize, bit: usize) -> Vec<u8> {
    let mut log = log.to_vec();
    log[offset + bit / 8] ^= 1 << (bit % 8);
    log
}

/// Starts a log that has a sample in each of 1,000 milliseconds.
fn steady_log(generation: Generation) -> Log {
    let mut log = Log::open(amd64(generation), |_| {});
    log.allocate_tick();
    for time in 0..1000 {
        log.sample(time, 9, &[KERNEL + 8; 4]);
    }
    log
}

#[test]
fn a_stray_time_on_any_record_keeps_the_samples_and_the_duration() {
    for case in REAL_LOGS {
        let log = real_log(case);
        let healthy = read(&log);
        assert_eq!(healthy.warnings, "", "{case}");
        let offsets = offsets(&log);
        let bits = if case.starts_with("10.4") { [32 + 12, 32 + 30] } else { [64 + 38, 64 + 63] };
        for offset in [0, offsets[1], offsets[offsets.len() / 2], offsets[offsets.len() - 2]] {
            for bit in bits {
                let damaged = read(&flipped(&log, offset, bit));
                assert_eq!(damaged.samples, healthy.samples);
                assert!(
                    (damaged.seconds - healthy.seconds).abs() < 0.1,
                    "{case} {offset} {bit}: {damaged:?}"
                );
                has(&damaged.warnings, &format!("at byte {offset}: a record's time is damaged"));
            }
        }
    }
}

#[test]
fn a_copy_of_a_damaged_log_is_healthy() {
    let log = real_log(REAL_LOGS[0]);
    let stray = flipped(&log, offsets(&log)[500], 127);
    let scratch = Scratch::new();
    scratch.write("log.pmc", flipped(&stray, 0, 24));
    scratch.ok("pmcconv convert log.pmc -o copy.pmc");
    let copy = read(&scratch.read("copy.pmc"));
    assert_eq!(copy.warnings, "");
    assert_eq!(copy.samples, read(&log).samples);
}

#[test]
fn a_damaged_frequency_is_mended() {
    let log = real_log(REAL_LOGS[0]);
    let damaged = read(&flipped(&log, 24, 50));
    assert_eq!(damaged.seconds, read(&log).seconds);
    has(&damaged.warnings, "clock frequency");
}

#[test]
fn idle_gaps_and_joined_logs_are_no_damage() {
    for generation in GENERATIONS {
        let mut log = steady_log(generation);
        log.sample(600_000, 9, &[KERNEL]);
        log.add(3_600_000, Record::CloseLog);
        let joined = read(&log.bytes().repeat(2));
        assert_eq!(joined.warnings, "");
        assert!(joined.seconds > 7198.0, "{joined:?}");
    }
}

#[test]
fn a_length_that_is_too_long_costs_only_its_own_record() {
    let log = steady_log(Generation::B10).bytes();
    for bit in 7..16 {
        let damaged = read(&flipped(&log, offsets(&log)[10], bit));
        assert_eq!(damaged.samples, 999, "bit {bit}");
        has(&damaged.warnings, "corrupt records; 64 bytes skipped");
    }
}

#[test]
fn a_damaged_first_record_loses_no_sample() {
    for case in REAL_LOGS.into_iter().chain(["14-i386/sys-userstacks"]) {
        let log = real_log(case);
        let layout = Records::new(&log).last().unwrap().unwrap().layout;
        let healthy = read(&log);
        for bit in [7, 18, 24] {
            let damaged = read(&flipped(&log, 0, bit));
            assert_eq!(damaged.samples, healthy.samples, "{case} {bit}");
            assert!((damaged.seconds - healthy.seconds).abs() < 0.1, "{case} {bit}: {damaged:?}");
            has(&damaged.warnings, "the first record is damaged");
        }
        let mut wiped = log.clone();
        wiped[..offsets(&log)[1]].fill(0);
        assert_eq!(read(&wiped).samples, healthy.samples, "{case}");
        assert_eq!(Records::new(&wiped).last().unwrap().unwrap().layout, layout, "{case}");
    }
}

#[test]
fn a_file_that_only_contains_a_log_is_not_one() {
    assert!(!pmclog::is_log(&[vec![b'x'; 512], real_log(REAL_LOGS[0])].concat()));
}

#[test]
fn random_damage_is_harmless_or_reported() {
    let mut random = fastrand::Rng::with_seed(1);
    for case in REAL_LOGS {
        let log = real_log(case);
        let healthy = read(&log);
        let offsets = offsets(&log);
        for trial in 0..12 {
            // A record's header is where one bit does the most harm.
            let mut damaged = flipped(&log, offsets[random.usize(1..offsets.len())], random.usize(..128));
            if trial % 4 == 0 {
                damaged.clone_from(&log);
                let start = random.usize(..log.len() - 512);
                random.fill(&mut damaged[start..][..512]);
            }
            let damaged = read(&damaged);
            let is_harmless = damaged.samples + 1 >= healthy.samples
                && (damaged.seconds / healthy.seconds - 1.0).abs() <= 0.1;
            assert!(is_harmless || !damaged.warnings.is_empty(), "{case} {trial}: {damaged:?}");
        }
    }
}
