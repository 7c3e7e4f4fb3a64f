//! The second pass: a block's samples, each resolved at its own moment.

use super::clock::{self, Clock};
use super::events::{Allocation, Allocations, in_force};
use super::ibs;
use crate::import::blocks::Block;
use crate::import::history::{History, Locator, Moment, Roster, Side, ThreadKey, drop_junk_root};
use crate::store::Store;
use pmcconv_model::{Access, Batch, Cpu, Error, Location, ProcessId, Sample, Source};
use pmclog::{CallChain, Checkpoint, CounterId, Entry, Record, Records};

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
        let (block, mut bytes) = (&self.blocks[index], std::mem::take(&mut batch.scratch));
        let mut records = Records::resume(
            self.store.read(block.offset, block.len, &mut bytes)?,
            self.checkpoint,
            block.offset,
        );
        let counter = (CounterId::NONE, self.allocations.of(CounterId::NONE));
        let mut decoder = Decoder {
            samples: self,
            locator: Locator::new(&self.history),
            addresses: Vec::new(),
            counter,
            decoded: 0,
        };
        loop {
            decoder.decode_plain_samples(&mut records, batch);
            match records.next() {
                Some(Ok(entry)) => decoder.decode(&entry, batch),
                _ => break,
            };
        }
        batch.scratch = bytes;
        block.confirm(decoder.decoded)
    }
}

struct Decoder<'a> {
    samples: &'a Samples,
    locator: Locator<'a>,
    addresses: Vec<u64>,
    /// Samples in a row are nearly always of one counter.
    counter: (CounterId, &'a [Allocation]),
    decoded: u32,
}

/// A sample whose stack is still to be worked out.
struct Begun {
    sample: Sample,
    process: ProcessId,
    has_user_stacks: bool,
    /// Where its stack will start.
    start: usize,
}

impl Decoder<'_> {
    #[inline(never)]
    fn decode_plain_samples(&mut self, records: &mut Records<'_>, batch: &mut Batch) {
        records.take_plain_samples(|plain| {
            let (moment, thread) = (plain.ticks as Moment, ThreadKey::new(plain.pid, Some(plain.tid)));
            let Some(mut begun) =
                self.begin(plain.counter, thread, moment, self.samples.clock.time(moment, None), batch)
            else {
                return;
            };
            (begun.sample.cpu, begun.sample.position) = (Some(Cpu(plain.cpu)), plain.offset);
            let addresses = plain.addresses.iter().map(|&word| u64::from_le_bytes(word));
            if begun.has_user_stacks && !plain.user_mode {
                self.addresses.splice(.., addresses);
                self.locate_both_sides(moment, begun.process, self.kernel_len(moment), &mut batch.locations);
            } else {
                let (side, to_call) = if plain.user_mode {
                    (Side::User(begun.process), -1)
                } else {
                    (Side::Kernel, self.samples.kernel_to_call)
                };
                self.locator.append(side, moment, addresses, to_call, &mut batch.locations);
            }
            self.end(begun, None, batch);
        });
    }

    /// Any record of any layout. `None` if it is no sample that the first pass saw.
    fn decode(&mut self, entry: &Entry<'_>, batch: &mut Batch) -> Option<()> {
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
        let (moment, thread) = (clock::moment(entry), ThreadKey::new(chain.pid, chain.tid));
        let mut begun =
            self.begin(chain.counter, thread, moment, self.samples.clock.time_of(entry), batch)?;
        (begun.sample.cpu, begun.sample.position) = (has_cpu.then_some(Cpu(chain.cpu)), entry.offset);
        self.addresses.clear();
        self.addresses.extend(chain.addresses.iter());
        let mut kernel_len = match (chain.user_mode, begun.has_user_stacks) {
            (true, _) => 0,
            (false, false) => self.addresses.len(),
            (false, true) => self.kernel_len(moment),
        };
        let access = ibs::apply(&chain, &mut self.addresses, &mut kernel_len);
        self.locate_both_sides(moment, begun.process, kernel_len, &mut batch.locations);
        self.end(begun, access, batch);
        Some(())
    }

    #[inline(always)]
    fn begin(
        &mut self,
        counter: CounterId,
        thread: ThreadKey,
        moment: Moment,
        time: i64,
        batch: &Batch,
    ) -> Option<Begun> {
        if self.counter.0 != counter {
            self.counter = (counter, self.samples.allocations.of(counter));
        }
        let (allocation, stint) =
            (in_force(self.counter.1, moment)?, self.samples.roster.find(thread, moment)?);
        let mut sample = Sample::new(allocation.event, stint.thread, time);
        sample.period = allocation.period;
        Some(Begun {
            sample,
            process: stint.process,
            has_user_stacks: allocation.has_user_stacks,
            start: batch.locations.len(),
        })
    }

    #[inline(always)]
    fn end(&mut self, begun: Begun, access: Option<Access>, batch: &mut Batch) {
        drop_junk_root(&mut batch.locations, begun.start);
        if self.samples.has_unplaced {
            self.charge_unplaced(begun.process, &mut batch.locations[begun.start..]);
        }
        batch.push(begun.sample, access);
        self.decoded += 1;
    }

    /// The first `kernel_len` of [`Self::addresses`] are the kernel's.
    #[inline(never)]
    fn locate_both_sides(
        &mut self,
        moment: Moment,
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
    fn kernel_len(&self, moment: Moment) -> usize {
        let in_kernel = |&&address: &&u64| match self.samples.is_wide {
            true => address >> 63 == 1,
            false => {
                address >= I386_TRAMPOLINES
                    || self.locator.locate(Side::Kernel, moment, address).image().is_some()
            }
        };
        // The first is the kernel's by the sample's own flag.
        self.addresses.len().min(1) + self.addresses.iter().skip(1).take_while(in_kernel).count()
    }

    /// Lets a missing program be blamed for the frames that it might have named.
    fn charge_unplaced(&self, process: ProcessId, stack: &mut [Location]) {
        if let Some(program) = self.locator.unplaced(process) {
            let unmapped =
                stack.iter_mut().filter(|location| location.image().is_none() && !location.is_kernel());
            unmapped.for_each(|location| *location = Location::new(program, 0));
        }
    }
}
