//! The second pass over perf's records, which turns the sample records of one block into samples.

use super::attribute::Attributes;
use super::data_source;
use super::deferred::{DeferredChains, PERF_CONTEXT_USER_DEFERRED};
use super::fields::Fields;
use super::group_read::RunningTotals;
use super::record::PerfRecord;
use super::sample::PerfSample;
use crate::history::{History, Locator, RawTime, Side, ThreadIndex, ThreadKey, drop_junk_outermost, since};
use crate::input::blocks::Block;
use crate::input::store::Store;
use crate::input::stray_times::StrayTimes;
use linux_perf_event_reader::CpuMode;
use linux_perf_event_reader::constants::{
    PERF_CONTEXT_GUEST_USER, PERF_CONTEXT_MAX, PERF_CONTEXT_USER, PERF_RECORD_SAMPLE,
};
use pmcconv_model::{Access, Batch, Cpu, Error, Location, ProcessId, Sample, Source};

/// A block, with all that is needed to read it on its own.
pub(super) struct PerfBlock {
    pub store: Store,
    pub block: Block,
    pub totals_before: RunningTotals,
}

pub(super) struct PerfSource {
    pub blocks: Vec<PerfBlock>,
    pub is_big_endian: bool,
    /// The time in the file that is the profile's time 0.
    pub origin: RawTime,
    pub attributes: Attributes,
    pub deferred_chains: DeferredChains,
    pub stray_times: StrayTimes,
    pub history: History,
    pub thread_index: ThreadIndex,
}

impl Source for PerfSource {
    fn batch_count(&self) -> usize {
        self.blocks.len()
    }

    fn earliest(&self, index: usize) -> i64 {
        since(self.origin, self.blocks[index].block.earliest)
    }

    fn read(&self, index: usize, batch: &mut Batch) -> Result<(), Error> {
        let PerfBlock { store, block, totals_before } = &self.blocks[index];
        let mut buffer = std::mem::take(&mut batch.scratch);
        let bytes = store.read(block.offset, block.len, &mut buffer)?;
        let mut records = Fields { rest: bytes, is_big_endian: self.is_big_endian };
        let mut totals = totals_before.clone();
        let mut chain_locator = ChainLocator {
            locator: Locator::new(&self.history),
            deferred_chains: &self.deferred_chains,
            chain: Vec::new(),
            stack: Vec::new(),
        };
        let mut offset = block.offset;
        let mut samples_read = 0;
        while let Some(record) = PerfRecord::first_of(records) {
            if record.record_type == PERF_RECORD_SAMPLE
                && let Some(parsed) = self.parse(record)
                && let Some(interval) =
                    self.thread_index.find(ThreadKey::new(parsed.pid, parsed.tid), parsed.time)
            {
                let stack = chain_locator.locate(&parsed, interval.process, CpuMode::from_misc(record.misc));
                let access = self.access(&parsed, interval.process);
                parsed.for_each_event(&self.attributes, &mut totals, |event, period| {
                    let mut sample = Sample::new(event, interval.thread, since(self.origin, parsed.time));
                    sample.cpu = parsed.cpu.and_then(|cpu| cpu.try_into().ok()).map(Cpu);
                    sample.period = period;
                    sample.position = offset;
                    batch.locations.extend_from_slice(stack);
                    // The access belongs to the event that took the sample, and not to the rest of its group.
                    batch.push(sample, if event == parsed.event { access } else { None });
                });
                samples_read += 1;
            }
            records.take(record.len.into());
            offset += u64::from(record.len);
        }
        batch.scratch = buffer;
        block.confirm(samples_read)
    }
}

impl PerfSource {
    #[inline]
    fn parse<'a>(&self, record: PerfRecord<'a>) -> Option<PerfSample<'a>> {
        let mut sample = PerfSample::parse(record.body, &self.attributes)?;
        sample.time = self.stray_times.correct(sample.time);
        Some(sample)
    }

    #[inline]
    fn access(&self, sample: &PerfSample<'_>, process: ProcessId) -> Option<Access> {
        if !sample.has_access() {
            return None;
        }
        let mut access = Access::default();
        if let Some(address) = sample.data_address {
            let area_on = |side| self.history.locate(side, sample.time, address).image();
            access.address = Some(address);
            access.area = area_on(Side::User(process)).or_else(|| area_on(Side::Kernel));
        }
        access.latency = sample.latency;
        access.source = sample.data_source.and_then(data_source::name);
        Some(access)
    }
}

/// A marker in a call chain says whose addresses follow it.
#[inline]
fn is_marker(entry: u64) -> bool {
    entry >= PERF_CONTEXT_MAX
}

/// Turns call chains into locations, and uses its buffers again for each sample.
struct ChainLocator<'a> {
    locator: Locator<'a>,
    deferred_chains: &'a DeferredChains,
    chain: Vec<u64>,
    stack: Vec<Location>,
}

impl ChainLocator<'_> {
    /// Returns a sample's stack, innermost first. `mode` holds for the addresses before any marker.
    #[inline]
    fn locate(&mut self, sample: &PerfSample<'_>, process: ProcessId, mode: CpuMode) -> &[Location] {
        self.chain.clear();
        self.chain.extend(sample.call_chain.words());
        if let [.., PERF_CONTEXT_USER_DEFERRED, cookie] = self.chain[..] {
            self.chain.truncate(self.chain.len() - 2);
            self.chain.push(PERF_CONTEXT_USER);
            self.chain.extend_from_slice(self.deferred_chains.user_frames(cookie));
        }
        // Without a call chain, the stack is the interrupted instruction alone.
        if self.chain.iter().copied().all(is_marker) {
            self.chain.clear();
            self.chain.extend(sample.ip);
        }

        self.stack.clear();
        let mut is_user = matches!(mode, CpuMode::User | CpuMode::GuestUser);
        for run in self.chain.chunk_by(|_, &next| !is_marker(next)) {
            let addresses = match run {
                // perf inject puts the user frames after the cookie.
                [PERF_CONTEXT_USER_DEFERRED, _cookie, addresses @ ..] => {
                    is_user = true;
                    addresses
                }
                [marker, addresses @ ..] if is_marker(*marker) => {
                    is_user = matches!(*marker, PERF_CONTEXT_USER | PERF_CONTEXT_GUEST_USER);
                    addresses
                }
                _ => run,
            };
            let side = if is_user { Side::User(process) } else { Side::Kernel };
            // Kernel chains pass through interrupted instructions, which look like return addresses.
            // So only a user address is moved back to its call.
            let to_call = if is_user { -1 } else { 0 };
            self.locator.append(side, sample.time, addresses.iter().copied(), to_call, &mut self.stack);
        }
        drop_junk_outermost(&mut self.stack, 0);
        &self.stack
    }
}
