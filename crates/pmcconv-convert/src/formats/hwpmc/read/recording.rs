//! One scanned recording, with what follows from it before any file is opened.

use super::machine;
use crate::formats::hwpmc::clock::Clock;
use crate::formats::hwpmc::header::RecordingHeader;
use crate::formats::hwpmc::kept_record::KeptRecord;
use crate::formats::hwpmc::scan_result::{Framing, ScanResult};
use crate::formats::import_options::ImportOptions;
use crate::history::RawTime;
use crate::limits::Usage;
use pmcconv_model::Error;
use pmcconv_symbols::Machine;
use pmclog::{Checkpoint, Generation};

pub(super) struct Recording<'a> {
    pub scanned: &'a ScanResult,
    pub header: &'a RecordingHeader,
    /// These are in time order.
    pub records: Vec<&'a KeptRecord>,
    pub checkpoint: Checkpoint,
    pub generation: Generation,
    pub clock: Clock,
    pub machine: Machine,
    pub page_size: u64,
    /// The recordings before this one in the file have used this much of the limits.
    pub earlier_usage: Usage,
}

impl<'a> Recording<'a> {
    pub fn new(
        scanned: &'a ScanResult,
        options: &ImportOptions,
        earlier_usage: Usage,
    ) -> Result<Self, Error> {
        let (Some(header), Some(Framing { layout, checkpoint })) = (&scanned.header, scanned.framing) else {
            return Err(Error::Invalid("the log has no records".into()));
        };
        let records = scanned.sorted_records();
        let machine = machine::identify(header, layout);
        Ok(Self {
            scanned,
            header,
            page_size: machine::page_size(machine, &records),
            records,
            checkpoint,
            generation: layout.generation,
            clock: scanned.clock(options),
            machine,
            earlier_usage,
        })
    }

    /// Returns the nanoseconds from the start of the recording to `time`, which is exact for a kept record.
    pub fn elapsed(&self, time: RawTime) -> i64 {
        let stored_nanoseconds = match self.clock {
            Clock::Ticks(_) => None,
            Clock::Wall(_) => self.record_at(time).and_then(|record| record.stored_nanoseconds),
        };
        self.clock.elapsed(time, stored_nanoseconds)
    }

    fn record_at(&self, time: RawTime) -> Option<&KeptRecord> {
        let index = self.records.binary_search_by_key(&time, |record| record.time).ok()?;
        Some(self.records[index])
    }
}
