//! What the first records of a recording say about the machine and its clock.

use super::clock::{self, TickClock};
use crate::formats::import_options::ImportOptions;
use crate::history::RawTime;
use pmclog::{Entry, Initialize, Prefix, Version};

const NANOSECONDS_PER_SECOND: i64 = 1_000_000_000;
/// When a log gives no frequency, its ticks are shown as if they were nanoseconds.
const ASSUMED_HZ: u64 = 1_000_000_000;

/// No CPU's counter ticks faster than this.
const FASTEST_HZ: u64 = 6_000_000_000;
/// A slower counter is a board's timer, whose frequency is a whole number of kilohertz.
const SLOWEST_CPU_HZ: u64 = 200_000_000;
const KILOHERTZ: u64 = 1000;

/// Whether a kernel can have logged this frequency. One that does not know it logs 0.
pub(super) fn is_possible_hz(hz: u64) -> bool {
    let suits_a_clock = hz >= SLOWEST_CPU_HZ || hz.is_multiple_of(KILOHERTZ);
    suits_a_clock && hz <= FASTEST_HZ && !hz.is_power_of_two()
}

/// Returns the frequency that a log most likely meant, or 0 if there is no telling.
fn mended_hz(logged: u64) -> u64 {
    if is_possible_hz(logged) {
        return logged;
    }
    let without_top_bit = logged ^ (1 << logged.ilog2());
    if logged > FASTEST_HZ && is_possible_hz(without_top_bit) { without_top_bit } else { 0 }
}

/// What `pmc record` writes before INITIALIZE.
pub(super) struct RecordingPrefix {
    pub architecture: u16,
    pub cpu_model: String,
    pub os_release: String,
    pub kernel_build_id: String,
}

impl RecordingPrefix {
    pub fn new(prefix: &Prefix<'_>) -> Self {
        Self {
            architecture: prefix.architecture,
            cpu_model: String::from_utf8_lossy(prefix.cpu_model).into(),
            os_release: String::from_utf8_lossy(prefix.os_release).into(),
            kernel_build_id: String::from_utf8_lossy(prefix.kernel_build_id).into(),
        }
    }
}

/// What INITIALIZE says.
pub(super) struct RecordingHeader {
    pub time: RawTime,
    pub version: Version,
    pub cpu_type: u32,
    pub cpu_id: String,
    /// This is 0 if the kernel did not say.
    pub tick_hz: u64,
    /// This differs from `tick_hz` if it is damaged.
    logged_hz: u64,
    /// The start of the recording, in nanoseconds since 1970.
    pub date: Option<i64>,
    pub prefix: Option<RecordingPrefix>,
    /// If INITIALIZE could not be read, this record stands in for it. Otherwise it is empty.
    pub rebuilt_record: Vec<u8>,
}

impl RecordingHeader {
    pub fn new(entry: &Entry<'_>, record: &Initialize<'_>, prefix: Option<RecordingPrefix>) -> Self {
        let whole_seconds = record.seconds.checked_mul(NANOSECONDS_PER_SECOND).filter(|&date| date > 0);
        Self {
            time: clock::raw_time(entry),
            version: record.version,
            cpu_type: record.cpu_type,
            cpu_id: String::from_utf8_lossy(record.cpu_id).into(),
            tick_hz: mended_hz(record.tick_hz),
            logged_hz: record.tick_hz,
            date: whole_seconds.and_then(|date| date.checked_add(record.nanoseconds.into())),
            prefix,
            rebuilt_record: Vec::new(),
        }
    }

    /// Whether an x86 CPU's id has only a vendor, family and model, as it does up to FreeBSD 12.1.
    pub fn lacks_stepping(&self) -> bool {
        self.cpu_id.matches('-').count() == 2
    }

    /// Says what is wrong with the logged frequency, if anything is.
    pub fn frequency_fault(&self) -> Option<String> {
        let fault = format!("the log's clock frequency of {} Hz is damaged", self.logged_hz);
        match self.tick_hz {
            hz if hz == self.logged_hz => None,
            0 => Some(format!("{fault}, and is ignored")),
            hz => Some(format!("{fault}, and is read as {hz} Hz")),
        }
    }

    pub fn logged_or_assumed_hz(&self) -> u64 {
        if self.tick_hz == 0 { ASSUMED_HZ } else { self.tick_hz }
    }

    /// Returns the clock's frequency, if the user or the log gives it.
    pub fn known_hz(&self, options: &ImportOptions) -> Option<u64> {
        let logged = (self.tick_hz != 0).then_some(self.tick_hz);
        options.clock_hz.map(u64::from).or(logged)
    }

    /// Returns the clock of a recording of generation B.
    pub fn tick_clock(&self, options: &ImportOptions) -> TickClock {
        TickClock::new(self.time, self.known_hz(options).unwrap_or(ASSUMED_HZ))
    }
}
