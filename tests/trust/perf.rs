//! What a perf.data file can hide.

use super::damaged_captures::{Reading, assert_no_silent_damage, flipped};
use crate::support::{Scratch, has, total};

const RECORD_LOST: u64 = 2;
const RECORD_SAMPLE: u64 = 9;
const RECORD_LOST_SAMPLES: u64 = 13;
const RECORD_CALLCHAIN_DEFERRED: u64 = 22;
const RECORD_HEADER_ATTR: u64 = 64;
const CONTEXT_KERNEL: u64 = -128_i64 as u64;
const CONTEXT_USER_DEFERRED: u64 = -640_i64 as u64;
/// A sample has IP, TID, TIME, CALLCHAIN and PERIOD.
const SAMPLE_TYPE: u64 = 0x127;
const SAMPLE_BRANCH_STACK: u64 = 1 << 11;
const BRANCH_CALL_STACK: u64 = 1 << 11;
const PID_AND_TID: u64 = 7 << 32 | 7;
/// The length of a sample with no call chain, and where its length and its time lie.
const SAMPLE_LEN: usize = 48;
const LEN_OFFSET: usize = 6;
const TIME_OFFSET: usize = 24;

fn record(kind: u64, body: &[u64]) -> Vec<u8> {
    let len = 8 + size_of_val(body) as u64;
    [kind | len << 48].iter().chain(body).flat_map(|word| word.to_le_bytes()).collect()
}

fn header(sample_type: u64, branch_type: u64) -> Vec<u8> {
    let attribute = [80 << 32, 0, 1000, sample_type, 0, 0, 0, 0, 0, branch_type];
    [&b"PERFILE2"[..], &16_u64.to_le_bytes(), &record(RECORD_HEADER_ATTR, &attribute)].concat()
}

fn sample(index: u64, ip: u64, period: u64, chain: &[u64]) -> Vec<u8> {
    let time = 77_000_000_000 + index * 1_000_000;
    record(RECORD_SAMPLE, &[&[ip, PID_AND_TID, time, period, chain.len() as u64], chain].concat())
}

fn stream(records: impl IntoIterator<Item = Vec<u8>>) -> Vec<u8> {
    header(SAMPLE_TYPE, 0).into_iter().chain(records.into_iter().flatten()).collect()
}

fn hundred_samples() -> Vec<u8> {
    stream((0..100).map(|index| sample(index, 0x1000, 1000, &[])))
}

fn warnings(bytes: &[u8]) -> String {
    let scratch = Scratch::new();
    scratch.write("perf.data", bytes);
    scratch.ok("pmcconv fold perf.data").err
}

#[test]
fn a_loss_is_told_once_and_again_by_a_capture() {
    let scratch = Scratch::new();
    let losses = [record(RECORD_LOST, &[0, 30]), record(RECORD_LOST_SAMPLES, &[30])].concat();
    scratch.write("perf.data", [hundred_samples(), losses].concat());
    has(&scratch.ok("pmcconv convert perf.data -o x.syscap").err, "lost 30 samples");
    has(&scratch.ok("pmcconv fold x.syscap").err, "lost 30 samples");
}

#[test]
fn deferred_callers_join_every_sample_with_their_cookie() {
    let deferred =
        |index, cookie| sample(index, 0x9000, 1, &[CONTEXT_KERNEL, 0x9000, CONTEXT_USER_DEFERRED, cookie]);
    let scratch = Scratch::new();
    let callers = record(RECORD_CALLCHAIN_DEFERRED, &[5, 2, 0x1000, 0x2000]);
    scratch.write("perf.data", stream([deferred(0, 5), deferred(1, 5), deferred(2, 6), callers]));
    let script = scratch.out("pmcconv convert perf.data --to perf-script -o -");
    let lines_per_sample: Vec<_> = script.trim_end().split("\n\n").map(|text| text.lines().count()).collect();
    assert!(lines_per_sample[0] > lines_per_sample[2], "{script}");
    assert_eq!(lines_per_sample[0], lines_per_sample[1]);
    has(&warnings(&stream([deferred(0, 5), deferred(1, 6)])), "2 samples lack their user callers");
}

#[test]
fn callers_in_lbr_records_are_missed_aloud() {
    let sample = record(RECORD_SAMPLE, &[0x1000, PID_AND_TID, 1, 1, 0, 0]);
    let recorded =
        |branch_type| [header(SAMPLE_TYPE | SAMPLE_BRANCH_STACK, branch_type), sample.clone()].concat();
    has(&warnings(&recorded(BRANCH_CALL_STACK)), "LBR");
    assert!(!warnings(&recorded(0)).contains("LBR"));
}

#[test]
fn periods_are_told_of_only_if_they_favour_some_code() {
    let recorded = |period: fn(u64) -> u64| {
        stream((0..100).map(|index| sample(index, 0x1000 + index / 70, period(index), &[])))
    };
    has(&warnings(&recorded(|index| if index < 70 { 10 } else { 9000 })), "periods of cycles vary");
    assert!(!warnings(&recorded(|index| 10 + index % 2 * 9000)).contains("periods"));
}

#[test]
fn a_damaged_time_or_length_costs_at_most_one_sample() {
    let scratch = Scratch::new();
    let bytes = hundred_samples();
    let healthy = Reading::of(&scratch, &bytes);
    let middle = bytes.len() - 50 * SAMPLE_LEN;
    for bit in [28, 40, 63] {
        let reading = Reading::of(&scratch, &flipped(&bytes, middle + TIME_OFFSET, bit));
        has(&reading.warnings, "1 record has a damaged time");
        assert!(reading.lasts_as_long_as(&healthy));
        assert_eq!(total(&scratch.out("pmcconv fold input")), 100);
    }
    for len in [0, 3 * SAMPLE_LEN as u8] {
        let mut damaged = bytes.clone();
        damaged[middle + LEN_OFFSET] = len;
        has(&Reading::of(&scratch, &damaged).warnings, "corrupt");
        assert_eq!(total(&scratch.out("pmcconv fold input")), 99);
    }
}

#[test]
fn random_damage_is_harmless_or_told() {
    assert_no_silent_damage(&Scratch::new(), &hundred_samples(), header(SAMPLE_TYPE, 0).len());
}
