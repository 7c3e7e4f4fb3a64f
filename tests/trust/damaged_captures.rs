//! Damage in a capture that looks valid.

use crate::support::{Scratch, has, total};
use sysprof_capture::{Body, Capture, Frame, FrameType, Header, Writer};

const RECORDED: &str = "corpora/captures/3.46-bundled.syscap";
const HEADER_START_OFFSET: usize = 72;
const HEADER_END_OFFSET: usize = 80;
const TIME_OFFSET_IN_FRAME: usize = 8;

/// What pmcconv makes of a file.
pub struct Reading {
    pub samples: u64,
    pub seconds: f64,
    pub warnings: String,
}

impl Reading {
    pub fn of(scratch: &Scratch, bytes: &[u8]) -> Self {
        scratch.write("input", bytes);
        let info = scratch.json("pmcconv info input --json");
        let events = info["events"].as_array().unwrap();
        Self {
            samples: events.iter().map(|event| event["samples"].as_u64().unwrap()).sum(),
            seconds: info["duration"].as_f64().unwrap(),
            warnings: info["warnings"].to_string(),
        }
    }

    pub fn lasts_as_long_as(&self, other: &Self) -> bool {
        (self.seconds - other.seconds).abs() <= other.seconds / 10.0
    }
}

pub fn flipped(bytes: &[u8], offset: usize, bit: usize) -> Vec<u8> {
    let mut damaged = bytes.to_vec();
    damaged[offset + bit / 8] ^= 1 << (bit % 8);
    damaged
}

fn offset_of(bytes: &[u8], frame_type: FrameType) -> usize {
    let frames = Capture::parse(bytes).unwrap().cursor().flatten();
    let of_type: Vec<_> = frames.filter(|frame| frame.frame_type() == frame_type).collect();
    of_type[of_type.len() / 2].offset() as usize
}

/// A capture of one second, with a sample every ten milliseconds and then `bodies`.
fn capture_with(bodies: Vec<Body<'_>>) -> Vec<u8> {
    let mut writer = Writer::new(Vec::new(), &Header::new("", 0, 1_000_000_000)).unwrap();
    for index in 0..100 {
        let sample = Body::Sample { tid: 7, addresses: [0x1000][..].into() };
        writer.write(&Frame::new(index * 10_000_000, 0, 7, sample)).unwrap();
    }
    for body in bodies {
        writer.write(&Frame::new(500, -1, -1, body)).unwrap();
    }
    writer.finish().unwrap()
}

#[test]
fn logged_losses_are_added_up_and_told_once_by_every_capture_made_from_it() {
    let loss = |message| Body::Log { severity: 8, domain: b"Sampler", message };
    let scratch = Scratch::new();
    scratch.write("a.syscap", capture_with(vec![loss(b"Lost 30 samples"), loss(b"Lost 12 samples")]));
    scratch.ok("pmcconv convert a.syscap -o b.syscap");
    for name in ["a.syscap", "b.syscap"] {
        let ran = scratch.ok(&format!("pmcconv fold {name}"));
        assert_eq!(ran.err.matches("lost 42 samples").count(), 1, "{}", ran.err);
    }
}

#[test]
fn a_flipped_bit_in_any_time_keeps_the_samples_and_the_duration() {
    let scratch = Scratch::new();
    let bytes = scratch.read(RECORDED);
    let healthy = Reading::of(&scratch, &bytes);
    let frame_times = [FrameType::SAMPLE, FrameType::MAP, FrameType::COUNTER_SET, FrameType::EXIT]
        .map(|frame_type| offset_of(&bytes, frame_type) + TIME_OFFSET_IN_FRAME);
    for offset in frame_times.into_iter().chain([HEADER_START_OFFSET, HEADER_END_OFFSET]) {
        for bit in [36, 59, 63] {
            let damaged = Reading::of(&scratch, &flipped(&bytes, offset, bit));
            has(&damaged.warnings, "damaged");
            assert_eq!(damaged.samples, healthy.samples);
            assert!(damaged.seconds <= healthy.seconds, "bit {bit} at {offset}");
        }
    }
    scratch.write("input", flipped(&bytes, frame_times[0], 59));
    assert_eq!(total(&scratch.out("pmcconv fold input --time 0s..20s")), healthy.samples);
}

#[test]
fn a_mark_cannot_outlast_the_capture() {
    let mark = Body::Mark { duration: 1 << 50, group: b"g", name: b"n", message: b"" };
    has(&Reading::of(&Scratch::new(), &capture_with(vec![mark])).warnings, "of the marks is damaged");
}

#[test]
fn a_length_that_swallows_frames_costs_only_its_own() {
    let scratch = Scratch::new();
    let bytes = capture_with(Vec::new());
    let offset = offset_of(&bytes, FrameType::SAMPLE);
    let mut damaged = bytes.clone();
    // The new length ends exactly where a later frame starts.
    damaged[offset] *= 5;
    let reading = Reading::of(&scratch, &damaged);
    has(&reading.warnings, "corrupt frames");
    assert_eq!(reading.samples, 99);
}

/// Checks that random damage after the first `spared` bytes is either harmless or told.
pub fn assert_no_silent_damage(scratch: &Scratch, bytes: &[u8], spared: usize) {
    const BURST_LEN: usize = 512;
    let healthy = Reading::of(scratch, bytes);
    let mut random = fastrand::Rng::with_seed(1);
    for trial in 0..30 {
        let offset = random.usize(spared..bytes.len() - BURST_LEN);
        let mut damaged = flipped(bytes, offset, random.usize(..8));
        if trial % 2 == 0 {
            random.fill(&mut damaged[offset..][..BURST_LEN]);
        }
        let reading = Reading::of(scratch, &damaged);
        let is_harmless = reading.lasts_as_long_as(&healthy) && reading.samples + 1 >= healthy.samples;
        assert!(is_harmless || reading.warnings != healthy.warnings, "trial {trial}");
    }
}

#[test]
fn random_damage_is_harmless_or_told() {
    let scratch = Scratch::new();
    assert_no_silent_damage(&scratch, &scratch.read(RECORDED), Header::LEN);
}

#[test]
fn the_end_of_a_text_is_not_taken_for_a_swallowed_frame() {
    // A text that ends in `0` just past a word reads as a length of 48, and the next header as the rest of it.
    for filler in 0..8 {
        let text = format!("/{}0", "a".repeat(40 + filler));
        let text = text.as_bytes();
        let bodies = [
            Body::Map { start: 0x1000, end: 0x2000, offset: 0, inode: 0, path: text, build_id: None },
            Body::Process { command: text },
            Body::Mark { duration: 0, group: b"g", name: b"n", message: text },
            Body::Metadata { key: b"k", value: text },
            Body::Log { severity: 64, domain: b"d", message: text },
        ];
        for body in bodies {
            for tid in 1..20 {
                let mut writer = Writer::new(Vec::new(), &Header::new("", 0, 1_000_000_000)).unwrap();
                writer.write(&Frame::new(0, 0, 1, body.clone())).unwrap();
                for _ in 0..5 {
                    let sample = Body::Sample { tid, addresses: [0x1000][..].into() };
                    writer.write(&Frame::new(tid.into(), 0, 1, sample)).unwrap();
                }
                let bytes = writer.finish().unwrap();
                assert!(Capture::parse(&bytes).unwrap().cursor().all(|frame| frame.is_ok()), "{body:?}");
            }
        }
    }
}
