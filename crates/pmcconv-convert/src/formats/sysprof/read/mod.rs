//! Sysprof captures.

mod own;
mod recorded;
pub(crate) mod scan;

use crate::formats::import::ImportOptions;
use crate::history::{RawTime, since};
use crate::input::blocks::Block;
use crate::input::store::Store;
use own::Own;
use pmcconv_model::{Batch, Cpu, Error, Event, EventId, Location, Profile, Sample, Source, ThreadId};
use recorded::Recorded;
use scan::{Scan, Stack, stack_of};
use sysprof_capture::{ByteOrder, Cursor};

pub(crate) const NAME: &str = "sysprof";

const SAMPLES: EventId = EventId(0);
const ALLOCATIONS: EventId = EventId(1);
const ALLOCATED_BYTES: EventId = EventId(2);

trait Resolve: Send + Sync + 'static {
    /// Appends a stack's locations and returns its thread, or `None` if the first pass did not see it.
    fn resolve(
        &self,
        pid: i32,
        moment: RawTime,
        stack: &Stack<'_>,
        out: &mut Vec<Location>,
    ) -> Option<ThreadId>;
}

pub(crate) fn read(store: &Store, options: &ImportOptions) -> Result<Profile, Error> {
    let mut scan = scan::scan(store)?;
    let mut profile = describe(&mut scan);
    let (mut origin, order) = (scan.header.start, scan.header.byte_order);
    let (store, blocks) = (store.clone(), scan.blocks.with_samples());
    let mut end = scan.header.end.max(origin);
    profile.source = match own::side_file(&store, &scan, &mut profile)? {
        Some(side) => {
            (origin, end) = (origin.saturating_add(side.time_shift), origin.saturating_add(side.duration));
            let resolver = Own::new(&store, &mut scan, side, &mut profile)?;
            let period = profile.events[SAMPLES.index()].period.unwrap_or(0);
            Box::new(Samples { store, blocks, order, origin, period, resolver })
        }
        None => {
            let resolver = Recorded::new(&store, &mut scan, options, &mut profile)?;
            Box::new(Samples { store, blocks, order, origin, period: 0, resolver })
        }
    };
    profile.assumed_clock_hz = super::side_file::assumed_clock_hz(&profile.facts);
    let (earliest, latest) = scan.blocks.span().unwrap_or((origin, origin));
    profile.span =
        since(origin, earliest.min(scan.header.start))..since(origin, latest.max(end).max(scan.header.start));
    profile.counters = scan.counters.into_values().collect();
    let points = profile.counters.iter_mut().flat_map(|counter| &mut counter.points).map(|(time, _)| time);
    points
        .chain(profile.marks.iter_mut().map(|mark| &mut mark.time))
        .for_each(|time| *time = since(origin, *time));
    Ok(profile)
}

fn describe(scan: &mut Scan) -> Profile {
    let mut profile = Profile::new(NAME);
    (profile.holds.times, profile.holds.processes, profile.holds.cpus) = (true, true, true);
    let date = scan.header.date.parse::<jiff::Timestamp>().ok();
    profile.started = date.and_then(|date| date.as_nanosecond().try_into().ok());
    profile.facts = std::mem::take(&mut scan.facts);
    profile.diagnostics = std::mem::take(&mut scan.damage).into_diagnostics();
    let files = scan.files.list().iter();
    profile.attachments = files.map(|file| (String::from_utf8_lossy(&file.path).into(), file.size)).collect();
    profile.events.push(Event::new("samples"));
    profile.events[SAMPLES.index()].samples = scan.samples;
    if let (count @ 1.., bytes) = scan.allocations {
        let (mut allocations, mut sized) = (Event::new("allocations"), Event::new("allocated-bytes"));
        (allocations.samples, allocations.unit) = (count, "allocations".into());
        (sized.samples, sized.unit, sized.is_sized, sized.period) =
            (count, "bytes".into(), true, Some(bytes / count));
        profile.events.extend([allocations, sized]);
    }
    profile
}

struct Samples<R> {
    store: Store,
    blocks: Vec<Block>,
    order: ByteOrder,
    origin: RawTime,
    period: u64,
    resolver: R,
}

impl<R: Resolve> Source for Samples<R> {
    fn batch_count(&self) -> usize {
        self.blocks.len()
    }

    fn earliest(&self, index: usize) -> i64 {
        since(self.origin, self.blocks[index].earliest)
    }

    fn read(&self, index: usize, batch: &mut Batch) -> Result<(), Error> {
        let (block, mut bytes, mut decoded) = (&self.blocks[index], std::mem::take(&mut batch.scratch), 0);
        for frame in
            Cursor::new(self.store.read(block.offset, block.len, &mut bytes)?, self.order, block.offset)
                .flatten()
        {
            let Some(stack) = stack_of(&frame) else {
                continue;
            };
            let mut push = |event, period| {
                let thread =
                    self.resolver.resolve(frame.pid(), frame.time(), &stack, &mut batch.locations)?;
                let mut sample = Sample::new(event, thread, since(self.origin, frame.time()));
                (sample.cpu, sample.period) = (frame.cpu().try_into().ok().map(Cpu), period);
                sample.position = frame.offset();
                batch.push(sample, None);
                Some(())
            };
            let pushed = match stack.size {
                None => push(SAMPLES, self.period),
                Some(size) => push(ALLOCATIONS, 0).and_then(|()| push(ALLOCATED_BYTES, size)),
            };
            decoded += u32::from(pushed.is_some());
        }
        batch.scratch = bytes;
        block.confirm(decoded)
    }
}
