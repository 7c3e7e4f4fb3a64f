//! The side file: JSON that pmcconv embeds in a capture, with all that the format has no place for.
//!
//! This is a stored format. Every released version must stay readable. See docs/sysprof.md.

use super::stored_warning::StoredWarning;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

pub(super) const PATH: &[u8] = b"/pmcconv/profile.json";
pub(super) const VERSION: u32 = 1;
/// A span of zero crashes Sysprof 3.46, so the header gives a capture at least a millisecond.
pub(super) const LEAST_DURATION: i64 = 1_000_000;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct SideFile {
    pub version: u32,
    /// This is added to the profile's times to give the capture's.
    pub time_shift: i64,
    pub started: Option<i64>,
    pub duration: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu_hz: Option<u64>,
    /// The keys and values of `Profile::facts`.
    pub facts: Vec<(String, String)>,
    pub event: Option<Event>,
    pub processes: Vec<Process>,
    pub threads: Vec<Thread>,
    /// The paths of the images that frames lie in.
    pub images: Vec<String>,
    /// Every frame, in the order of the numbers that their addresses hold.
    pub frames: Vec<Frame>,
    /// The true names of the frames that had to be renamed for the viewers, by frame number.
    pub names: BTreeMap<u32, String>,
    /// The profile's own counters, by their ids in the capture. The others were made for the viewers.
    pub counters: BTreeMap<u32, CounterLabels>,
    /// The NUMA node of each CPU.
    pub nodes: BTreeMap<u16, u32>,
    /// These are told again whenever the capture is read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<StoredWarning>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Event {
    pub name: String,
    pub id: Option<u64>,
    pub period: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Process {
    /// The pid that stands for it in the capture, which may be invented.
    pub capture_pid: i32,
    pub pid: i32,
    pub name: Option<String>,
    pub start: Option<i64>,
    pub end: Option<i64>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Thread {
    pub capture_pid: i32,
    pub tid: Option<u32>,
    pub name: Option<String>,
    pub is_idle: bool,
    /// The outermost address of its samples, if one shows its name.
    pub address: Option<u64>,
}

impl Thread {
    /// A sample must have a tid, so a thread without one borrows its process's pid.
    pub fn capture_tid(&self) -> u32 {
        self.tid.unwrap_or(self.capture_pid as u32)
    }
}

/// What is known of a frame besides its name.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(from = "StoredFrame", into = "StoredFrame")]
pub(super) struct Frame {
    /// An index into [`SideFile::images`].
    pub image: Option<u32>,
    pub is_kernel: bool,
    pub is_inlined: bool,
    pub is_placeholder: bool,
}

/// There can be millions of frames, so each is stored as the short array `[image, flags]`.
type StoredFrame = (Option<u32>, u8);
const FLAG_KERNEL: u8 = 1;
const FLAG_INLINED: u8 = 2;
const FLAG_PLACEHOLDER: u8 = 4;

impl From<StoredFrame> for Frame {
    fn from(stored: StoredFrame) -> Self {
        let (image, flags) = stored;
        Self {
            image,
            is_kernel: flags & FLAG_KERNEL != 0,
            is_inlined: flags & FLAG_INLINED != 0,
            is_placeholder: flags & FLAG_PLACEHOLDER != 0,
        }
    }
}

impl From<Frame> for StoredFrame {
    fn from(frame: Frame) -> Self {
        let flags = u8::from(frame.is_kernel) * FLAG_KERNEL
            + u8::from(frame.is_inlined) * FLAG_INLINED
            + u8::from(frame.is_placeholder) * FLAG_PLACEHOLDER;
        (frame.image, flags)
    }
}

/// The words that describe a counter. They are stored as an array.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "[String; 3]", into = "[String; 3]")]
pub(super) struct CounterLabels {
    pub category: String,
    pub name: String,
    pub description: String,
}

impl From<[String; 3]> for CounterLabels {
    fn from(stored: [String; 3]) -> Self {
        let [category, name, description] = stored;
        Self { category, name, description }
    }
}

impl From<CounterLabels> for [String; 3] {
    fn from(labels: CounterLabels) -> Self {
        [labels.category, labels.name, labels.description]
    }
}

/// Version 1 stores an assumed clock only as a fact, such as `clock: 1000000000 Hz (assumed)`.
pub(super) fn assumed_clock_hz(facts: &[(String, String)]) -> Option<u64> {
    let mut clocks = facts.iter().filter(|(key, _)| key == "clock");
    clocks.find_map(|(_, value)| value.strip_suffix(" Hz (assumed)")?.parse().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    const VERSION_1: &str = concat!(
        r#"{"version":1,"time_shift":-5,"started":null,"duration":9,"#,
        r#""facts":[["clock","1000000000 Hz (assumed)"]],"event":{"name":"cycles","id":7,"period":null},"#,
        r#""processes":[{"capture_pid":5000000,"pid":701,"name":"sh","start":1,"end":null}],"#,
        r#""threads":[{"capture_pid":5000000,"tid":null,"name":"io","is_idle":false,"address":268435456}],"#,
        r#""images":["/boot/kernel/kernel"],"frames":[[0,3],[null,4]],"names":{"1":"[unknown]"},"#,
        r#""counters":{"1":["sh","cycles","events"]},"nodes":{"3":1}}"#,
    );

    #[test]
    fn version_1_is_read_and_written_byte_for_byte() {
        let side_file: SideFile = serde_json::from_str(VERSION_1).unwrap();
        assert!(matches!(
            side_file.frames[..],
            [
                Frame { image: Some(0), is_kernel: true, is_inlined: true, is_placeholder: false },
                Frame { image: None, is_kernel: false, is_inlined: false, is_placeholder: true },
            ]
        ));
        assert_eq!(side_file.counters[&1].name, "cycles");
        assert_eq!(assumed_clock_hz(&side_file.facts), Some(1_000_000_000));
        assert_eq!(serde_json::to_string(&side_file).unwrap(), VERSION_1);
    }

    #[test]
    fn a_recorded_clock_is_not_assumed() {
        assert_eq!(assumed_clock_hz(&[("clock".into(), "1000000000 Hz".into())]), None);
    }
}
