//! The second pass over perf's records.

use super::attribute::Attributes;
use super::fields::Fields;
use super::sample::{SampleBody, data_source};
use super::scan::{SAMPLE, Totals, frame};
use crate::history::{History, Locator, RawTime, Side, ThreadIndex, ThreadKey, drop_junk_root, since};
use crate::input::blocks::Block;
use crate::input::store::Store;
use pmcconv_model::{Access, Batch, Cpu, Error, Location, ProcessId, Sample, Source};

/// Addresses from here up are markers of what follows.
const LOWEST_MARKER: u64 = -4095i64 as u64;
const USER_MARKERS: [u64; 2] = [-512i64 as u64, -2560i64 as u64];
/// What follows is a cookie, and the user frames come in a later record.
const DEFERRED_MARKER: u64 = -640i64 as u64;
const USER_MODES: [u16; 2] = [2, 5];

pub(super) struct Samples {
    pub blocks: Vec<(Store, Block, Totals)>,
    pub is_big_endian: bool,
    pub origin: RawTime,
    pub attributes: Attributes,
    pub history: History,
    pub thread_index: ThreadIndex,
}

impl Source for Samples {
    fn batch_count(&self) -> usize {
        self.blocks.len()
    }

    fn earliest(&self, index: usize) -> i64 {
        since(self.origin, self.blocks[index].1.earliest)
    }

    fn read(&self, index: usize, batch: &mut Batch) -> Result<(), Error> {
        let ((store, block, totals), mut bytes) = (&self.blocks[index], std::mem::take(&mut batch.scratch));
        let mut rest = Fields {
            rest: store.read(block.offset, block.len, &mut bytes)?,
            is_big_endian: self.is_big_endian,
        };
        let (mut totals, mut locator, mut decoded) = (totals.clone(), Locator::new(&self.history), 0);
        let (mut chain, mut stack, mut position) = (Vec::new(), Vec::new(), block.offset);
        while let Some((header, body)) = frame(rest) {
            let body = (header.type_ == SAMPLE).then(|| SampleBody::parse(body, &self.attributes)).flatten();
            if let Some(mut body) = body
                && let Some(interval) = self.thread_index.find(ThreadKey::new(body.pid, body.tid), body.time)
            {
                chain.clear();
                chain.extend(std::iter::from_fn(|| body.chain.u64()));
                if chain.iter().all(|&address| address >= LOWEST_MARKER) {
                    chain.splice(.., body.ip);
                }
                stack.clear();
                let in_user = USER_MODES.contains(&(header.misc & 7));
                locate_chain(&mut locator, (interval.process, body.time), in_user, &chain, &mut stack);
                let access = body.has_access().then(|| access(&self.history, interval.process, &body));
                body.for_each_event(&self.attributes, &mut totals, |event, period| {
                    let mut sample = Sample::new(event, interval.thread, since(self.origin, body.time));
                    sample.cpu = body.cpu.and_then(|cpu| cpu.try_into().ok()).map(Cpu);
                    (sample.period, sample.position) = (period, position);
                    batch.locations.extend_from_slice(&stack);
                    batch.push(sample, access.filter(|_| event == body.event));
                });
                decoded += 1;
            }
            rest.take(header.size.into());
            position += u64::from(header.size);
        }
        batch.scratch = bytes;
        block.confirm(decoded)
    }
}

fn locate_chain(
    locator: &mut Locator<'_>,
    (process, moment): (ProcessId, RawTime),
    mut in_user: bool,
    chain: &[u64],
    stack: &mut Vec<Location>,
) {
    for run in chain.chunk_by(|_, &next| next < LOWEST_MARKER) {
        let addresses = match run {
            [DEFERRED_MARKER, ..] => break,
            [marker @ LOWEST_MARKER..=u64::MAX, addresses @ ..] => {
                in_user = USER_MARKERS.contains(marker);
                addresses
            }
            _ => run,
        };
        // Kernel chains pass through interrupted instructions, which look like return addresses.
        let (side, to_call) = if in_user { (Side::User(process), -1) } else { (Side::Kernel, 0) };
        locator.append(side, moment, addresses.iter().copied(), to_call, stack);
    }
    drop_junk_root(stack, 0);
}

fn access(history: &History, process: ProcessId, body: &SampleBody<'_>) -> Access {
    let area = |address| {
        [Side::User(process), Side::Kernel]
            .into_iter()
            .find_map(|side| history.locate(side, body.time, address).image())
    };
    let mut access = Access::default();
    (access.address, access.area) = (body.data_address, body.data_address.and_then(area));
    (access.latency, access.source) = (body.weight, body.data_source.and_then(data_source));
    access
}
