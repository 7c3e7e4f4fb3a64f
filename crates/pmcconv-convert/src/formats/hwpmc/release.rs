//! Which release of FreeBSD wrote a recording.
//!
//! hwpmc's version is the same in 12 and 13, and again in 14 and 15. The libraries that were mapped tell
//! those apart.

use super::header::RecordingHeader;
use super::kept_record::{MapIn, RecordBody};
use crate::input::strings::StringInterner;
use foldhash::HashSet;
use pmclog::{Generation, Version};
use rayon::iter::ParallelIterator;
use std::fmt;
use std::ops::RangeInclusive;

/// A later version of hwpmc than this is from after FreeBSD 15.1.
pub(super) const LAST_VERSION_OF_15_1: Version = Version(0x0A00_FFFF);

/// A major release. The first also stands for all before it, and the last for all after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Major {
    V11 = 11,
    V12,
    V13,
    V14,
    V15,
}

/// The libraries that tell releases apart, of one process or of several.
#[derive(Clone, Copy, Default)]
struct Libraries {
    has_libc: bool,
    has_libsys: bool,
    has_ncurses_8: bool,
    has_ncurses_9: bool,
}

impl Libraries {
    fn add(&mut self, path: &[u8]) {
        match path {
            b"/lib/libc.so.7" => self.has_libc = true,
            b"/lib/libsys.so.7" => self.has_libsys = true,
            b"/lib/libncursesw.so.8" => self.has_ncurses_8 = true,
            b"/lib/libncursesw.so.9" => self.has_ncurses_9 = true,
            _ => {}
        }
    }

    fn union(self, other: Self) -> Self {
        Self {
            has_libc: self.has_libc || other.has_libc,
            has_libsys: self.has_libsys || other.has_libsys,
            has_ncurses_8: self.has_ncurses_8 || other.has_ncurses_8,
            has_ncurses_9: self.has_ncurses_9 || other.has_ncurses_9,
        }
    }

    /// Returns the newest release of a generation that these libraries point to.
    fn release(self, generation: Generation) -> Option<Major> {
        match generation {
            Generation::A => None,
            Generation::B9 if self.has_ncurses_9 => Some(Major::V13),
            Generation::B9 => self.has_ncurses_8.then_some(Major::V12),
            _ if self.has_libsys => Some(Major::V15),
            // From 15 on, libc brings libsys with it.
            _ => (self.has_libc || self.has_ncurses_9).then_some(Major::V14),
        }
    }
}

/// What a recording's processes had mapped.
#[derive(Clone, Copy, Default)]
pub(super) struct MappedLibraries {
    /// The recorder is pmcstat or another user of libpmc, so it is of the release that numbered the events.
    of_recorder: Libraries,
    of_all: Libraries,
}

impl MappedLibraries {
    pub fn gather(
        records: impl ParallelIterator<Item = RecordBody> + Clone,
        strings: &StringInterner,
    ) -> Self {
        let recorders: HashSet<i32> =
            records.clone().filter_map(|record| recorder_pid(record, strings)).collect();
        let add = |mut libraries: Self, record| {
            if let RecordBody::MapIn(MapIn { pid, path, .. }) = record {
                let path = strings.bytes(path);
                libraries.of_all.add(path);
                if recorders.contains(&pid) {
                    libraries.of_recorder.add(path);
                }
            }
            libraries
        };
        records.fold(Self::default, add).reduce(Self::default, Self::union)
    }

    fn union(self, other: Self) -> Self {
        Self {
            of_recorder: self.of_recorder.union(other.of_recorder),
            of_all: self.of_all.union(other.of_all),
        }
    }
}

/// Returns the pid of a record that shows its process to be a recorder.
fn recorder_pid(record: RecordBody, strings: &StringInterner) -> Option<i32> {
    match record {
        RecordBody::MapIn(MapIn { pid, path, .. })
            if strings.bytes(path).starts_with(b"/usr/lib/libpmc.so") =>
        {
            Some(pid)
        }
        RecordBody::ProcessCreate { pid, name, .. } if strings.bytes(name) == b"pmcstat" => Some(pid),
        _ => None,
    }
}

/// What is known of the release that wrote a recording.
pub(super) struct Release {
    pub possible: RangeInclusive<Major>,
    pub likeliest: Major,
}

impl Release {
    pub fn of(header: &RecordingHeader, generation: Generation, libraries: MappedLibraries) -> Self {
        let possible = match generation {
            Generation::A => return Self::known(Major::V11),
            Generation::B9 if header.lacks_stepping() => return Self::known(Major::V12),
            Generation::B9 => Major::V12..=Major::V13,
            _ if header.version > LAST_VERSION_OF_15_1 => return Self::known(Major::V15),
            _ => Major::V14..=Major::V15,
        };
        if let Some(major) = libraries.of_recorder.release(generation) {
            return Self::known(major);
        }
        let newest = *possible.end();
        // Any other process can be in a jail, which may be older than its host but not newer.
        match libraries.of_all.release(generation) {
            Some(major) if major == newest => Self::known(major),
            hint => Self { possible, likeliest: hint.unwrap_or(newest) },
        }
    }

    fn known(major: Major) -> Self {
        Self { possible: major..=major, likeliest: major }
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let oldest = *self.possible.start() as u8;
        match *self.possible.end() {
            Major::V11 => write!(f, "{oldest} or earlier"),
            Major::V15 => write!(f, "{oldest} or later"),
            newest if newest as u8 == oldest => write!(f, "{oldest}"),
            newest => write!(f, "{oldest} or {}", newest as u8),
        }
    }
}
