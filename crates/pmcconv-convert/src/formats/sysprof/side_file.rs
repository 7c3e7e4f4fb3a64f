//! What pmcconv puts in a Sysprof capture for its own use: all that the format has no place for.
//!
//! Every released version of this must stay readable. See docs/sysprof.md.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

pub(crate) const PATH: &[u8] = b"/pmcconv/profile.json";
pub(crate) const VERSION: u32 = 1;
/// The key of a capture's first frame, which shows from its head that pmcconv wrote it.
pub(crate) const GENERATOR_KEY: &[u8] = b"pmcconv.version";

/// The invented address of a frame is its base plus [`STEP`] times its number. The next half step
/// is its twin, for recursion.
pub(crate) const STEP: u64 = 32;
pub(crate) const USER_BASE: u64 = 0x1_0000_0000;
pub(crate) const KERNEL_BASE: u64 = 0xFFFF_8000_0000_0000;
pub(crate) const JIT_BASE: u64 = sysprof_capture::JitSymbol::BASE + STEP;
/// For the frames that show threads' names.
pub(crate) const THREAD_BASE: u64 = 0x1000_0000;

/// The number of the frame at an invented address.
#[inline]
pub(crate) fn frame_number(address: u64) -> usize {
    let base = if address >> 60 == JIT_BASE >> 60 { JIT_BASE } else { 0 };
    (address.wrapping_sub(base) as u32 / STEP as u32) as usize
}

pub(crate) const KERNEL: u8 = 1;
pub(crate) const INLINED: u8 = 2;
pub(crate) const PLACEHOLDER: u8 = 4;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SideFile {
    pub version: u32,
    /// Added to the profile's times to give the capture's.
    pub time_shift: i64,
    pub started: Option<i64>,
    pub duration: i64,
    pub facts: Vec<(String, String)>,
    pub event: Option<Event>,
    pub processes: Vec<Process>,
    pub threads: Vec<Thread>,
    pub images: Vec<String>,
    /// By number: an index into `images`, and flags.
    pub frames: Vec<(Option<u32>, u8)>,
    /// The frames whose names had to be changed for the viewers.
    pub names: BTreeMap<u32, String>,
    /// By id, the counters that were the profile's own: category, name and description.
    pub counters: BTreeMap<u32, [String; 3]>,
    pub nodes: BTreeMap<u16, u32>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Event {
    pub name: String,
    pub id: Option<u64>,
    pub period: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Process {
    pub capture_pid: i32,
    pub pid: i32,
    pub name: Option<String>,
    pub start: Option<i64>,
    pub end: Option<i64>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Thread {
    pub capture_pid: i32,
    pub tid: Option<u32>,
    pub name: Option<String>,
    pub is_idle: bool,
    /// The outermost address of its samples, if one shows its name.
    pub address: Option<u64>,
}

impl Thread {
    pub fn capture_tid(&self) -> u32 {
        self.tid.unwrap_or(self.capture_pid as u32)
    }
}

/// Version 1 stores an assumed clock only as a fact, such as `clock: 1000000000 Hz (assumed)`.
pub(super) fn assumed_clock_hz(facts: &[(String, String)]) -> Option<u64> {
    let mut clocks = facts.iter().filter(|(key, _)| key == "clock");
    clocks.find_map(|(_, value)| value.strip_suffix(" Hz (assumed)")?.parse().ok())
}
