//! The second pass: a block's samples, each resolved at its own moment.

use super::clock::{self, Clock};
use super::events::{Allocation, Allocations, in_force};
use super::ibs;
use crate::import::blocks::Block;
use crate::import::history::{History, Locator, Moment, Roster, Side, ThreadKey, drop_junk_root};
use crate::store::Store;
use pmclog::{CallChain, Checkpoint, CounterId, Entry, Record, Records};
use pmcconv_model::{Access, Batch, Cpu, Error, Location, ProcessId, Sample, Source};

/// i386 enters its kernel through trampolines at the top of memory, outside the kernel's file.
const I386_TRAMPOLINES: u64 = 0xFFC0_0000;

pub(super) struct Samples {
    pub store: Store,
    pub blocks: Vec<Block>,
    pub checkpoint: Checkpoint,
    pub clock: Clock,
    pub allocations: Allocations,
    pub history: History,
    pub roster: Roster,
    pub is_wide: bool,
    /// From a kernel frame's address to the last byte of its call.
    pub kernel_to_call: i64,
}

impl Source for Samples {
    fn batch_count(&self) -> usize {
        self.blocks.len()
    }

    fn earliest(&self, index: usize) -> i64 {
        self.clock.time(self.blocks[index].earliest, None)
    }

    fn read(&self, index: usize, batch: &mut Batch) -> Result<(), Error> {
        let (block, mut bytes) = (&self.blocks[index], std::mem::take(&mut batch.scratch));
        let mut decoder = Decoder {
            samples: self,
            locator: Locator::new(&self.history),
            addresses: Vec::new(),
            counter: (CounterId::NONE, self.allocations.of(CounterId::NONE)),
        };
        let mut decoded = 0;
        let records = Records::resume(self.store.read(block.offset, block.len, &mut bytes)?, self.checkpoint, block.offset);
        for entry in records {
 let Ok(entry) = entry else { break };
            let done = match entry.call_chain() {
                Some(chain) => decoder.decode(&entry, &chain, Some(Cpu(chain.cpu)), batch),
                None => decoder.decode_lone_address(&entry, batch),
            };
            decoded += u32::from(done.is_some());
        }
        batch.scratch = bytes;
        block.confirm(decoded)
    }
}

struct Decoder<'a> {
    samples: &'a Samples,
    locator: Locator<'a>,
    addresses: Vec<u64>,
    /// Samples in a row are nearly always of one counter.
    counter: (CounterId, &'a [Allocation]),
}

impl Decoder<'_> {
    #[inline(never)]
    fn decode_lone_address(&mut self, entry: &Entry<'_>, batch: &mut Batch) -> Option<()> {
        let Record::PcSample { counter, pid, address, user_mode } = entry.record() else {
            return None;
        };
        let mut chain = CallChain::new(counter, pid, std::slice::from_ref(&address));
        chain.user_mode = user_mode;
        self.decode(entry, &chain, None, batch)
    }

    /// `None` if the first pass did not see this sample.
    #[inline(always)]
    fn decode(&mut self, entry: &Entry<'_>, chain: &CallChain<'_>, cpu: Option<Cpu>, batch: &mut Batch) -> Option<()> {
        let (samples, moment) = (self.samples, clock::moment(entry));
        if self.counter.0 != chain.counter {
            self.counter = (chain.counter, samples.allocations.of(chain.counter));
        }
        let allocation = in_force(self.counter.1, moment)?;
        let stint = samples.roster.find(ThreadKey::new(chain.pid, chain.tid), moment)?;
        let mut sample = Sample::new(allocation.event, stint.thread, samples.clock.time_of(entry));
        (sample.cpu, sample.period, sample.position) = (cpu, allocation.period, entry.offset);

        let (user, start) = (Side::User(stint.process), batch.locations.len());
        let is_mixed = chain.is_multipart() || (allocation.has_user_stacks && !chain.user_mode);
        let access = match chain.addresses.as_little_endian().filter(|_| !is_mixed) {
            Some(words) => {
                let (side, to_call) = if chain.user_mode { (user, -1) } else { (Side::Kernel, samples.kernel_to_call) };
                self.locator.append(side, moment, words.iter().copied().map(u64::from_le_bytes), to_call, &mut batch.locations);
                None
            }
            None => self.locate_any(chain, allocation, (user, moment), &mut batch.locations),
        };
        drop_junk_root(&mut batch.locations, start);
        if chain.user_mode || is_mixed {
            self.charge_unplaced(stint.process, &mut batch.locations[start..]);
        }
        batch.push(sample, access);
        Some(())
    }

    /// For a chain of any layout, which may have register parts, or frames on both sides.
    #[inline(never)]
    fn locate_any(&mut self, chain: &CallChain<'_>, allocation: &Allocation, (user, moment): (Side, Moment), out: &mut Vec<Location>) -> Option<Access> {
        self.addresses.clear();
        self.addresses.extend(chain.addresses.iter());
        let mut kernel_len = match (chain.user_mode, allocation.has_user_stacks) {
            (true, _) => 0,
            (false, false) => self.addresses.len(),
            (false, true) => self.kernel_len(moment),
        };
        let access = ibs::apply(chain, &mut self.addresses, &mut kernel_len);
        let (in_kernel, in_user) = self.addresses.split_at(kernel_len);
        self.locator.append(Side::Kernel, moment, in_kernel.iter().copied(), self.samples.kernel_to_call, out);
        self.locator.append(user, moment, in_user.iter().copied(), -1, out);
        access
    }

    /// With `pmcstat -U`, user frames follow the kernel's with no separator.
    fn kernel_len(&self, moment: Moment) -> usize {
        let in_kernel = |&&address: &&u64| match self.samples.is_wide {
            true => address >> 63 == 1,
            false => address >= I386_TRAMPOLINES || self.locator.locate(Side::Kernel, moment, address).image().is_some(),
        };
        // The first is the kernel's by the sample's own flag.
        self.addresses.len().min(1) + self.addresses.iter().skip(1).take_while(in_kernel).count()
    }

    /// Lets a missing program be blamed for the frames that it might have named.
    #[inline]
    fn charge_unplaced(&self, process: ProcessId, stack: &mut [Location]) {
        if let Some(program) = self.locator.unplaced(process) {
            let unmapped = stack.iter_mut().filter(|location| location.image().is_none() && !location.is_kernel());
            unmapped.for_each(|location| *location = Location::new(program, 0));
        }
    }
}
