//! Reading Linux's perf.data, in file or pipe mode.
//!
//! The `linux-perf-event-reader` crate parses the records that are not samples. The file's own layout
//! is read here, because `linux-perf-data` gives no offsets, trusts the lengths in the header, and
//! needs C for zstd.

mod attribute;
mod changes;
mod compressed;
mod data_source;
mod deferred;
mod describe;
mod features;
mod fields;
mod group_read;
mod header;
mod kernel;
mod periods;
mod record;
mod resync;
mod sample;
mod scan;
mod source;

pub(super) use describe::lost_samples_warning;
pub(super) use periods::{PeriodsByAddress, varying_periods};

pub(crate) use header::recognises;

use crate::binaries::images::Images;
use crate::formats::import_options::ImportOptions;
use crate::history::linux::{self, IDLE_NAME, IDLE_PID};
use crate::history::{History, RawTime, ThreadIndex, TimeSpan, since};
use crate::input::store::Store;
use pmcconv_model::{Error, Profile};
use pmcconv_symbols::{System, Wanted};
use scan::{PerfScan, RecordStream};
use source::{PerfBlock, PerfSource};

pub(crate) const NAME: &str = "perf";

pub(crate) fn read(store: &Store, options: &ImportOptions) -> Result<Profile, Error> {
    let (mut scan, streams) = PerfScan::of(store)?;
    let spans = streams.iter().filter_map(|stream| stream.blocks.time_span());
    let span = spans.reduce(TimeSpan::union).unwrap_or(TimeSpan::at(0));
    let origin = span.earliest;

    let mut profile = Profile::new(NAME);
    profile.span = 0..since(origin, span.latest);
    describe::describe(&mut scan, origin, &mut profile);
    let mut history = replay(&scan, options, &mut profile)?;
    let to_profile_time = |time| since(origin, time).max(0);
    let names_threads = true;
    let thread_index =
        ThreadIndex::new(&mut history, &scan.thread_spans, names_threads, to_profile_time, &mut profile)?;
    profile.source = Box::new(PerfSource {
        blocks: blocks_with_samples(streams),
        is_big_endian: scan.header.is_big_endian,
        origin,
        attributes: scan.header.attributes,
        deferred_chains: scan.deferred_chains,
        stray_times: scan.stray_times,
        history,
        thread_index,
    });
    Ok(profile)
}

/// Builds the history of processes and mappings, and gives the profile its images.
fn replay(scan: &PerfScan, options: &ImportOptions, profile: &mut Profile) -> Result<History, Error> {
    let mut images = Images::new(&options.finder, Wanted::new(b"", System::Linux));
    let mut history = linux::replay(&scan.changes, &scan.strings, &mut images)?;
    kernel::map_kernel(scan, &options.finder, &mut images, &mut history)?;
    profile.images = images.list;

    let idle_id = history.current(RawTime::MIN, IDLE_PID);
    let idle = history.lifetime_mut(idle_id);
    idle.is_idle = true;
    idle.name.get_or_insert_with(|| IDLE_NAME.into());
    Ok(history)
}

fn blocks_with_samples(streams: Vec<RecordStream>) -> Vec<PerfBlock> {
    let mut blocks = Vec::new();
    for mut stream in streams {
        for block in stream.blocks.with_samples() {
            let totals_before = stream.totals_before_block.remove(&block.offset).unwrap_or_default();
            blocks.push(PerfBlock { store: stream.store.clone(), block, totals_before });
        }
    }
    blocks
}
