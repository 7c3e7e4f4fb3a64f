//! The limits on inputs and outputs. Each is far above real use, and low enough to be met in 1 GB.
//!
//! docs/limits.md lists the few that a real profile may meet.

use pmcconv_model::Error;
use std::collections::TryReserveError;

/// How many there may be of something.
#[derive(Clone, Copy)]
pub(crate) struct Limit {
    /// The words that follow the number in an error.
    what: &'static str,
    pub most: usize,
}

impl Limit {
    #[inline]
    pub fn check(self, count: usize) -> Result<(), Error> {
        if count <= self.most { Ok(()) } else { Err(self.exceeded()) }
    }

    pub fn exceeded(self) -> Error {
        Error::Limit { what: self.what, limit: self.most as u64 }
    }
}

/// An output that is past its limit, but that the caller can make smaller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Oversize {
    /// A flame graph has too many frames. A greater least width leaves some out.
    FlameGraph,
    /// A Firefox profile has too many samples. A shorter range of time has fewer.
    FirefoxProfile,
    /// A timeline has too many cells. A longer step gives fewer.
    Timeline,
}

impl Oversize {
    /// Returns the output that `error` found too large, if it is such an error.
    pub fn of(error: &Error) -> Option<Self> {
        match *error {
            Error::Limit { what, .. } if what == FLAME_FRAMES.what => Some(Self::FlameGraph),
            Error::Limit { what, .. } if what == FIREFOX_SAMPLES.what => Some(Self::FirefoxProfile),
            Error::Limit { what, .. } if what == TIMELINE_CELLS.what => Some(Self::Timeline),
            _ => None,
        }
    }
}

pub(crate) fn out_of_memory(_: TryReserveError) -> Error {
    Error::Unavailable("there is not enough memory for so many processes, mappings and marks".into())
}

/// How much of the limited things some recordings hold. Those that are joined in one file share the limits.
#[derive(Clone, Copy, Default)]
pub(crate) struct Usage {
    pub name_bytes: usize,
    pub processes: usize,
    pub threads: usize,
    pub mappings: usize,
    pub images: usize,
    pub marks: usize,
}

impl Usage {
    /// Returns the sum, if it is within the limits.
    #[inline]
    pub fn plus(self, more: Self) -> Result<Self, Error> {
        let sum = |limit: Limit, a: usize, b: usize| limit.check(a + b).map(|()| a + b);
        Ok(Self {
            name_bytes: sum(NAME_BYTES, self.name_bytes, more.name_bytes)?,
            processes: sum(PROCESSES, self.processes, more.processes)?,
            threads: sum(THREADS, self.threads, more.threads)?,
            mappings: sum(MAPPINGS, self.mappings, more.mappings)?,
            images: sum(IMAGES, self.images, more.images)?,
            marks: sum(MARKS, self.marks, more.marks)?,
        })
    }
}

pub(crate) const STACK_DEPTH: Limit = Limit { what: "frames in a stack", most: 16_384 };
pub(crate) const NAME_LEN: Limit = Limit { what: "bytes in a name", most: 1 << 16 };
pub(crate) const LINE_LEN: Limit = Limit { what: "bytes in a line", most: 16 << 20 };
pub(crate) const NAMES: Limit = Limit { what: "distinct function names", most: 3_000_000 };
pub(crate) const NAME_BYTES: Limit = Limit { what: "bytes of names, paths and messages", most: 256 << 20 };
pub(crate) const STORED_FRAMES: Limit =
    Limit { what: "frames and samples in a text or pprof input", most: 80_000_000 };
pub(crate) const TOTAL: Limit = Limit { what: "samples of one event", most: usize::MAX / 4 };
pub(crate) const ADDRESSES: Limit = Limit { what: "distinct raw addresses", most: 3_000_000 };
pub(crate) const FLAME_FRAMES: Limit = Limit { what: "frames in a flame graph", most: 5_000_000 };
pub(crate) const FIREFOX_SAMPLES: Limit = Limit { what: "samples in a Firefox profile", most: 10_000_000 };
pub(crate) const HISTOGRAM: Limit = Limit { what: "bytes in a gprof histogram", most: 256 << 20 };
pub(crate) const TIMELINE_CELLS: Limit = Limit { what: "cells in a timeline", most: 4_000_000 };
pub(crate) const REPORT_CELLS: Limit = Limit { what: "rows times events in a report", most: 8_000_000 };
pub(crate) const TREE_ROWS: Limit = Limit { what: "rows in a call tree", most: 4_000_000 };
pub(crate) const MEMORY_ROWS: Limit = Limit { what: "rows in a memory report", most: 500_000 };
pub(crate) const RECORDS: Limit = Limit { what: "records other than samples", most: 10_000_000 };
pub(crate) const MAPPINGS: Limit = Limit { what: "steps in the history of mappings", most: 32_000_000 };
pub(crate) const PROCESSES: Limit = Limit { what: "process lifetimes", most: 2_000_000 };
pub(crate) const THREADS: Limit = Limit { what: "threads with samples", most: 2_000_000 };
pub(crate) const IMAGES: Limit = Limit { what: "mapped files", most: 200_000 };
pub(crate) const EVENTS: Limit = Limit { what: "events", most: 4096 };
pub(crate) const GROUP_LEN: Limit = Limit { what: "events read with one sample", most: 64 };
pub(crate) const COUNTERS: Limit = Limit { what: "counters", most: 100_000 };
pub(crate) const MARKS: Limit = Limit { what: "marks and log lines", most: 2_000_000 };
pub(crate) const RECORDINGS: Limit = Limit { what: "recordings joined in one file", most: 10_000 };
pub(crate) const EMBEDDED_FILES: Limit = Limit { what: "embedded files", most: 200_000 };
pub(crate) const PPROF_ENTRIES: Limit = Limit { what: "entries in pprof's tables", most: 10_000_000 };
pub(crate) const PPROF_ENTRY_LEN: Limit = Limit { what: "bytes in a pprof sample or entry", most: 1 << 20 };
pub(crate) const PPROF_TYPE_BYTES: Limit = Limit { what: "bytes of names of sample types", most: 1 << 20 };
pub(crate) const LABEL_KEYS: Limit = Limit { what: "distinct keys of labels", most: 100_000 };

/// Times are at most this many nanoseconds, or 73 years, so that a few can be added without overflow.
pub(crate) const LATEST_TIME: i64 = i64::MAX / 4;

/// Compressed input may unpack to this many bytes, plus [`UNPACKED_RATIO`] times its own size.
pub(crate) const UNPACKED_ALLOWANCE: u64 = 256 << 20;
pub(crate) const UNPACKED_RATIO: u64 = 200;

/// A file that is embedded in a capture may have this many bytes.
pub(crate) const EMBEDDED_LEN: u64 = 768 << 20;
/// One that is gzipped may unpack to this many.
pub(crate) const EMBEDDED_UNPACKED_LEN: u64 = 256 << 20;

/// A source file may have this many bytes.
pub(crate) const SOURCE_LEN: u64 = 16 << 20;
/// The subfolders of a folder of source are searched until this many files have been met.
pub(crate) const SOURCE_TREE_FILES: usize = 1_000_000;
/// The end of a source file's path that is looked for has at most this many names.
pub(crate) const SOURCE_PATH_NAMES: usize = 64;
