//! Linux's perf.data, in file or pipe mode.
//!
//! linux-perf-data frames the records and parses those that are not samples. Its file reader is not
//! used: it gives no offsets, trusts lengths in the header, and needs C for zstd.

mod attribute;
mod fields;
mod header;
mod kernel;
mod sample;
mod samples;
mod scan;

use crate::binaries::images::Images;
use crate::formats::import::ImportOptions;
use crate::history::linux::{self, Change};
use crate::history::{RawTime, ThreadIndex, since};
use crate::input::broken_stream;
use crate::input::damage::Damage;
use crate::input::decompress::{Metered, Zstd};
use crate::input::store::Store;
use header::Header;
use pmcconv_model::{Diagnostic, Error, Event, NameOrigin, Profile};
use pmcconv_symbols::{System, Wanted};
use samples::Samples;
use scan::{Part, Scan};
use std::io::{self, BufReader, Read};
use std::ops::Range;

pub(crate) const NAME: &str = "perf";

pub(crate) fn recognises(head: &[u8]) -> bool {
    head.starts_with(b"PERFILE2") || head.starts_with(b"2ELIFREP")
}

pub(crate) fn read(store: &Store, options: &ImportOptions) -> Result<Profile, Error> {
    let mut damage = Damage::default();
    let (header, records) = Header::read(store, &mut damage)?;
    let mut scan = Scan::new(header, damage);
    let mut parts = vec![(store.clone(), scan.walk(store, records)?)];
    if !scan.packed.is_empty() {
        let unpacked = unpack(store, &mut scan)?;
        let part = scan.walk(&unpacked, 0..unpacked.len())?;
        parts.push((unpacked, part));
    }
    let spans = parts.iter().filter_map(|(_, part)| part.blocks.span());
    let (origin, latest) = spans.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
    let mut profile = describe(&mut scan, origin);
    profile.span = 0..since(origin, latest);

    put_in_order(&mut scan);
    let mut images = Images::new(&options.finder, Wanted::new(b"", System::Linux));
    let mut history = linux::replay(&scan.changes, &scan.texts, &mut images)?;
    kernel::map_kernel(&scan, options, &mut images, &mut history)?;
    profile.images = images.list;
    let idle = history.current(RawTime::MIN, 0);
    history.lifetime_mut(idle).is_idle = true;
    history.lifetime_mut(idle).name.get_or_insert_with(|| "swapper".into());
    let thread_index = ThreadIndex::new(
        &mut history,
        &scan.thread_spans,
        true,
        |moment| since(origin, moment).max(0),
        &mut profile,
    )?;

    let blocks = parts.into_iter().flat_map(|(store, Part { blocks, mut totals_before })| {
        let blocks = blocks.with_samples().into_iter();
        blocks
            .map(move |block| (store.clone(), block, totals_before.remove(&block.offset).unwrap_or_default()))
    });
    let Header { is_big_endian, attributes, .. } = scan.header;
    profile.source = Box::new(Samples {
        blocks: blocks.collect(),
        is_big_endian,
        origin,
        attributes,
        history,
        thread_index,
    });
    Ok(profile)
}

/// Sorts the changes, and gives mappings the build ids that the header lists.
fn put_in_order(scan: &mut Scan) {
    scan.changes.sort_by_key(|&(moment, _)| moment);
    for (_, change) in &mut scan.changes {
        if let Change::Map(map) = change
            && let (None, Some(id)) = (map.build_id, scan.header.build_ids.get(scan.texts.bytes(map.path)))
        {
            map.build_id = Some(scan.texts.add(id));
        }
    }
}

/// The pieces of a file, one after another.
struct Pieces {
    store: Store,
    /// The next is last.
    ranges: Vec<Range<u64>>,
}

impl Read for Pieces {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.ranges.pop_if(|range| range.is_empty()).is_some() {}
        let Some(range) = self.ranges.last_mut() else {
            return Ok(0);
        };
        let len = buffer.len().min((range.end - range.start) as usize);
        self.store.read_exact_at(range.start, &mut buffer[..len])?;
        range.start += len as u64;
        Ok(len)
    }
}

/// The compressed records are one zstd stream, which perf never ends.
fn unpack(store: &Store, scan: &mut Scan) -> Result<Store, Error> {
    let packed =
        Metered::new(Pieces { store: store.clone(), ranges: scan.packed.drain(..).rev().collect() }, None);
    let packed_len = packed.count.clone();
    let (unpacked, failure) =
        Store::spool(Metered::new(Zstd::new(BufReader::new(packed)), Some(packed_len)), Default::default())?;
    if let Some(cause) = failure.filter(|cause| cause.kind() != io::ErrorKind::UnexpectedEof) {
        scan.damage.add(broken_stream(unpacked.len(), cause)?.message, 0);
    }
    Ok(unpacked)
}

fn describe(scan: &mut Scan, origin: RawTime) -> Profile {
    let (mut profile, header) = (Profile::new(NAME), &scan.header);
    let attributes =
        header.attributes.list.iter().zip(scan.counts.iter().copied().chain(std::iter::repeat((0, 0))));
    let sampled = || {
        attributes
            .clone()
            .filter(|(_, (samples, _))| *samples > 0)
            .map(|(attribute, _)| attribute.sample_type)
    };
    profile.holds.times = sampled().all(|fields| fields & sample::TIME != 0);
    (profile.holds.processes, profile.holds.cpus, profile.holds.accesses) =
        (true, scan.has_cpus, scan.has_accesses);
    profile.started = header.wall_clock_lead.and_then(|lead| lead.checked_add(origin));
    profile.nodes.clone_from(&header.nodes);
    profile.add_fact("system", "Linux");
    header.facts.iter().for_each(|(key, value)| profile.add_fact(key, value));
    for (attribute, (samples, events)) in attributes.clone() {
        let known = attribute.name.as_deref().or(attribute.standard_name());
        let mut event = Event::new(known.map_or(format!("event-{:#x}", attribute.config), String::from));
        event.origin = if known.is_some() { NameOrigin::Recorded } else { NameOrigin::Unknown };
        (event.id, event.samples) = (Some(attribute.config), samples);
        event.period = events.checked_div(samples.into()).map(|mean| mean as u64).filter(|&mean| mean > 0);
        profile.events.push(event);
    }
    let (records, samples) = scan.lost;
    let warnings = [
        (records > 0 || samples > 0, format!("the kernel reported losing {records} records and {samples} samples")),
        (
            sampled().any(|fields| fields & sample::USER_STACK != 0),
            "user stacks were recorded for DWARF unwinding, which pmcconv does not do, so callers are missing; record \
             with --call-graph fp"
                .into(),
        ),
        (header.is_part_of_a_folder, "it was recorded with --threads, and the samples in the files beside it are not read".into()),
    ];
    profile.diagnostics = std::mem::take(&mut scan.damage).into_diagnostics();
    profile.diagnostics.extend(
        warnings.into_iter().filter(|(applies, _)| *applies).map(|(_, text)| Diagnostic::warning(text)),
    );
    profile
}
