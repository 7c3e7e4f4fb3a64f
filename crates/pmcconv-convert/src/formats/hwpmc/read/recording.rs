//! One scanned recording, with what follows from it before any file is opened.

use super::machine;
use super::skew::{Bounds, Skew};
use crate::formats::hwpmc::clock::Clock;
use crate::formats::hwpmc::header::RecordingHeader;
use crate::formats::hwpmc::hex::bytes_of_hex;
use crate::formats::hwpmc::kept_record::{KeptRecord, RecordBody};
use crate::formats::hwpmc::release::MappedLibraries;
use crate::formats::hwpmc::sample_tally::CpuSamples;
use crate::formats::hwpmc::scan_result::{Framing, ScanResult};
use crate::formats::hwpmc::side_file::contents::SideFile;
use crate::formats::import_options::ImportOptions;
use crate::history::{KERNEL_PID, RawTime, TimeSpan};
use crate::input::blocks::Block;
use crate::input::strings::StringId;
use crate::limits::Usage;
use pmcconv_model::{Cpu, Error};
use pmcconv_symbols::Machine;
use pmclog::{Checkpoint, Generation};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// What a recording says of its kernel's file.
pub(super) struct LoggedKernel {
    pub path: StringId,
    /// This is empty unless a prefix or a side file gives it.
    pub build_id: Vec<u8>,
}

pub(super) struct Recording<'a> {
    pub scanned: &'a ScanResult,
    pub header: &'a RecordingHeader,
    pub side_file: Option<&'a SideFile>,
    /// These are in time order.
    pub records: Vec<&'a KeptRecord>,
    /// These are the few of `records` that set up a counter.
    pub allocations: Vec<&'a KeptRecord>,
    pub checkpoint: Checkpoint,
    pub generation: Generation,
    pub clock: Clock,
    pub skew: Skew,
    /// The times of these samples are corrected for skew.
    pub cpus: BTreeMap<Cpu, CpuSamples>,
    pub kernel: Option<LoggedKernel>,
    pub libraries: MappedLibraries,
    pub machine: Machine,
    pub page_size: u64,
    /// The recordings before this one in the file have used this much of the limits.
    pub earlier_usage: Usage,
}

impl<'a> Recording<'a> {
    pub fn new(
        scanned: &'a ScanResult,
        side_file: Option<&'a SideFile>,
        options: &ImportOptions,
        earlier_usage: Usage,
    ) -> Result<Self, Error> {
        let (Some(header), Some(Framing { layout, checkpoint })) = (&scanned.header, scanned.framing) else {
            return Err(Error::Invalid("the log has no records".into()));
        };
        let records = scanned.sorted_records();
        let machine = machine::identify(header, layout);
        let clock = scanned.clock(options);
        let mut cpus = scanned.samples_by_cpu();
        let skew = Skew::estimate(&cpus, Bounds::new(header.time, &records, scanned.closed_at), &clock);
        for (&cpu, taken) in &mut cpus {
            taken.span = skew.correct_span(cpu, taken.span);
        }
        let is_allocation = |record: &&KeptRecord| matches!(record.body, RecordBody::Allocate { .. });
        Ok(Self {
            scanned,
            header,
            side_file,
            page_size: machine::page_size(machine, &records),
            kernel: logged_kernel(scanned, header, side_file, &records),
            libraries: scanned.mapped_libraries(),
            allocations: records.par_iter().copied().filter(is_allocation).collect(),
            records,
            checkpoint,
            generation: layout.generation,
            clock,
            skew,
            cpus,
            machine,
            earlier_usage,
        })
    }

    /// Whether the kernel kept a buffer for each CPU, and was never told to write out the last ones.
    pub fn may_lack_buffers(&self) -> bool {
        self.generation != Generation::A && self.scanned.closed_at.is_none()
    }

    /// Returns the span of all records, if there are any.
    pub fn time_span(&self) -> Option<TimeSpan> {
        if self.skew.is_none() {
            return self.scanned.blocks.time_span();
        }
        // Only samples name their CPU, so no other record's stamp can be corrected.
        let ends = [Some(self.header.time), self.scanned.closed_at].into_iter().flatten().map(TimeSpan::at);
        self.cpus.values().map(|taken| taken.span).chain(ends).reduce(TimeSpan::union)
    }

    /// Returns the blocks that have samples, with spans that hold the samples' corrected times.
    pub fn sample_blocks(&self) -> Vec<Block> {
        let shifts = self.skew.extremes();
        let mut blocks = self.scanned.blocks.with_samples();
        for block in &mut blocks {
            let span = block.time_span().shifted_by_any(shifts);
            block.earliest = span.earliest;
            block.latest = span.latest;
        }
        blocks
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

/// The kernel comes first in the opening list of its modules, unless that record was lost.
fn logged_kernel(
    scanned: &ScanResult,
    header: &RecordingHeader,
    side_file: Option<&SideFile>,
    records: &[&KeptRecord],
) -> Option<LoggedKernel> {
    let path = records.iter().find_map(|record| match record.body {
        RecordBody::MapIn(map_in) if map_in.pid == KERNEL_PID => Some(map_in.path),
        _ => None,
    })?;
    if scanned.strings.bytes(path).ends_with(b".ko") {
        return None;
    }
    let in_prefix = header.prefix.as_ref().map(|prefix| prefix.kernel_build_id.as_str());
    let build_id = in_prefix.or_else(|| side_file?.kernel_build_id.as_deref()).and_then(bytes_of_hex);
    Some(LoggedKernel { path, build_id: build_id.unwrap_or_default() })
}
