//! The second pass: a block's samples, each resolved at its own moment.

use super::clock::{self, Clock};
use super::events::Allocations;
use super::ibs;
use super::origins::{Origin, Origins};
use crate::history::{
    History, Locator, Mapping, RawTime, Side, Space, ThreadIndex, ThreadKey, drop_junk_root,
};
use crate::input::blocks::Block;
use crate::input::store::Store;
use pmcconv_model::{Batch, Cpu, Error, Location, ProcessId, Source};
use pmclog::{CallChain, Checkpoint, Entry, Record, Records};

/// i386 enters its kernel through trampolines at the top of memory, outside the kernel's file.
const I386_TRAMPOLINES: u64 = 0xFFC0_0000;

pub(super) struct Samples {
    pub store: Store,
    pub blocks: Vec<Block>,
    pub checkpoint: Checkpoint,
    pub clock: Clock,
    pub allocations: Allocations,
    pub history: History,
    pub thread_index: ThreadIndex,
    pub is_wide: bool,
    /// Whether a missing program may lie anywhere.
    pub has_unplaced: bool,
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
        self.decode(&self.blocks[index], None, batch)
    }

    /// Only the kernel's stacks are skimmed, since a program's addresses change with each run of it.
    fn skim(&self, index: usize, batch: &mut Batch) -> Result<(), Error> {
        let block = &self.blocks[index];
        self.decode(block, self.history.steady_kernel(block.time_span()), batch)
    }

    fn complete(&self, index: usize, batch: &mut Batch) {
        let (block, mut locator) = (&self.blocks[index], Locator::new(&self.history));
        batch.locate_wanted(|sample, bytes, out| {
            let record = &bytes[(sample.position - block.offset) as usize..block.len];
            if let Some(Ok(entry)) = Records::resume(record, self.checkpoint, sample.position).next()
                && let Some(chain) = entry.call_chain()
            {
                let start = out.len();
                locator.append(
                    Side::Kernel,
                    clock::moment(&entry),
                    chain.addresses.iter(),
                    self.kernel_to_call,
                    out,
                );
                drop_junk_root(out, start);
            }
        });
    }
}

impl Samples {
    /// Skims the kernel's stacks if it is given their space.
    fn decode(&self, block: &Block, kernel: Option<Space>, batch: &mut Batch) -> Result<(), Error> {
        let mut bytes = std::mem::take(&mut batch.scratch);
        let mut records = Records::resume(
            self.store.read(block.offset, block.len, &mut bytes)?,
            self.checkpoint,
            block.offset,
        );
        let mut origins = Origins::new(&self.allocations, &self.thread_index, block.earliest..=block.latest);
        let mut decoder =
            Decoder { samples: self, locator: Locator::new(&self.history), addresses: Vec::new() };
        loop {
            decoder.decode_plain_samples(&mut records, &mut origins, kernel, batch);
            match records.next() {
                Some(Ok(entry)) => decoder.decode(&entry, &mut origins, batch),
                _ => break,
            };
        }
        batch.scratch = bytes;
        block.confirm(batch.stacks().len() as u32)
    }
}

struct Decoder<'a> {
    samples: &'a Samples,
    locator: Locator<'a>,
    addresses: Vec<u64>,
}

impl Decoder<'_> {
    #[inline(never)]
    fn decode_plain_samples(
        &mut self,
        records: &mut Records<'_>,
        origins: &mut Origins<'_>,
        kernel: Option<Space>,
        batch: &mut Batch,
    ) {
        let Clock::Ticks(clock) = self.samples.clock else {
            return;
        };
        let mut mapping = Mapping::NONE;
        records.take_plain_samples(|plain| {
            let (moment, thread) = (plain.ticks as RawTime, ThreadKey::new(plain.pid, Some(plain.tid)));
            let Some(origin) = origins.find(plain.counter, thread, moment) else {
                return;
            };
            let sample = || origin.sample(clock.time(moment), Some(Cpu(plain.cpu)), plain.offset);
            if let (Some(space), false, [leaf, callers @ ..]) =
                (kernel, plain.user_mode | origin.has_user_stacks, plain.addresses)
            {
                let leaf = self.locator.locate_in_kernel(space, u64::from_le_bytes(*leaf), &mut mapping);
                batch.push_skimmed(sample(), leaf, space.number(), callers);
            } else {
                self.locate_plain(plain.addresses, plain.user_mode, moment, origin, &mut batch.locations);
                batch.push(sample(), None);
            }
        });
    }

    #[inline(never)]
    fn locate_plain(
        &mut self,
        words: &[[u8; 8]],
        user_mode: bool,
        moment: RawTime,
        origin: &Origin,
        out: &mut Vec<Location>,
    ) {
        let (addresses, start) = (words.iter().map(|&word| u64::from_le_bytes(word)), out.len());
        if origin.has_user_stacks && !user_mode {
            self.addresses.splice(.., addresses);
            self.locate_both_sides(moment, origin.process, self.kernel_len(moment), out);
        } else {
            let (side, to_call) = if user_mode {
                (Side::User(origin.process), -1)
            } else {
                (Side::Kernel, self.samples.kernel_to_call)
            };
            self.locator.append(side, moment, addresses, to_call, out);
        }
        self.tidy(origin.process, out, start);
    }

    /// Any record of any layout. `None` if it is no sample that the first pass saw.
    fn decode(&mut self, entry: &Entry<'_>, origins: &mut Origins<'_>, batch: &mut Batch) -> Option<()> {
        let lone_address;
        let (chain, has_cpu) = match entry.record() {
            Record::CallChain(chain) => (chain, true),
            Record::PcSample { counter, pid, address, user_mode } => {
                lone_address = [address];
                let mut chain = CallChain::new(counter, pid, &lone_address);
                chain.user_mode = user_mode;
                (chain, false)
            }
            _ => return None,
        };
        let (moment, start) = (clock::moment(entry), batch.locations.len());
        let origin = origins.find(chain.counter, ThreadKey::new(chain.pid, chain.tid), moment)?;
        self.addresses.clear();
        self.addresses.extend(chain.addresses.iter());
        let mut kernel_len = match (chain.user_mode, origin.has_user_stacks) {
            (true, _) => 0,
            (false, false) => self.addresses.len(),
            (false, true) => self.kernel_len(moment),
        };
        let access = ibs::apply(&chain, &mut self.addresses, &mut kernel_len);
        self.locate_both_sides(moment, origin.process, kernel_len, &mut batch.locations);
        self.tidy(origin.process, &mut batch.locations, start);
        let time = self.samples.clock.time_of(entry);
        batch.push(origin.sample(time, has_cpu.then_some(Cpu(chain.cpu)), entry.offset), access);
        Some(())
    }

    /// For the stack that starts at `start`.
    #[inline(always)]
    fn tidy(&self, process: ProcessId, locations: &mut Vec<Location>, start: usize) {
        drop_junk_root(locations, start);
        if self.samples.has_unplaced {
            self.charge_unplaced(process, &mut locations[start..]);
        }
    }

    /// The first `kernel_len` of [`Self::addresses`] are the kernel's.
    #[inline(never)]
    fn locate_both_sides(
        &mut self,
        moment: RawTime,
        process: ProcessId,
        kernel_len: usize,
        out: &mut Vec<Location>,
    ) {
        let (in_kernel, in_user) = self.addresses.split_at(kernel_len);
        self.locator.append(
            Side::Kernel,
            moment,
            in_kernel.iter().copied(),
            self.samples.kernel_to_call,
            out,
        );
        self.locator.append(Side::User(process), moment, in_user.iter().copied(), -1, out);
    }

    /// With `pmcstat -U`, user frames follow the kernel's with no separator.
    fn kernel_len(&self, moment: RawTime) -> usize {
        let in_kernel = |&&address: &&u64| match self.samples.is_wide {
            true => address >> 63 == 1,
            false => {
                address >= I386_TRAMPOLINES
                    || self.samples.history.locate(Side::Kernel, moment, address).image().is_some()
            }
        };
        // The first is the kernel's by the sample's own flag.
        self.addresses.len().min(1) + self.addresses.iter().skip(1).take_while(in_kernel).count()
    }

    /// Lets a missing program be blamed for the frames that it might have named.
    fn charge_unplaced(&self, process: ProcessId, stack: &mut [Location]) {
        if let Some(program) = self.samples.history.lifetime(process).unplaced_program {
            let unmapped =
                stack.iter_mut().filter(|location| location.image().is_none() && !location.is_kernel());
            unmapped.for_each(|location| *location = Location::new(program, 0));
        }
    }
}
