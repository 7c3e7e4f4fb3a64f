//! The second pass, which reads a block's samples and locates each at its own time.
//!
//! Nearly all samples are plain: call chains of generation B from a 64-bit little-endian machine. Those take
//! a fast loop, and all other records go through [`BlockDecoder::decode_record`].

use super::allocations::Allocations;
use super::ibs;
use super::machine::RETURN_TO_CALL;
use super::origins::{OriginCache, SampleOrigin};
use super::raw_stack::{RawStack, is_upper_half};
use super::skew::Skew;
use crate::formats::hwpmc::clock::{Clock, raw_time, stored_nanoseconds};
use crate::history::{
    History, Locator, Mapping, RawTime, Side, Space, ThreadIndex, ThreadKey, drop_junk_outermost,
};
use crate::input::blocks::Block;
use crate::input::store::Store;
use pmcconv_model::{Batch, Cpu, Error, Location, ProcessId, Source};
use pmclog::{CallChain, Checkpoint, Entry, Record, Records};

/// i386 enters its kernel through trampolines at the top of memory, outside the kernel's file.
const I386_TRAMPOLINES: u64 = 0xFFC0_0000;

/// The samples of one recording. Each block of the log is one batch.
pub(super) struct LogSamples {
    pub store: Store,
    pub blocks: Vec<Block>,
    pub checkpoint: Checkpoint,
    pub clock: Clock,
    pub skew: Skew,
    pub allocations: Allocations,
    pub history: History,
    pub thread_index: ThreadIndex,
    pub is_wide: bool,
    /// Whether any missing program may lie at any address.
    pub has_unplaced_programs: bool,
    /// The distance from a kernel caller's address to the last byte of its call instruction.
    pub kernel_to_call: i64,
}

impl Source for LogSamples {
    fn batch_count(&self) -> usize {
        self.blocks.len()
    }

    fn earliest(&self, index: usize) -> i64 {
        self.clock.elapsed(self.blocks[index].earliest, None)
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
        let block = &self.blocks[index];
        let mut locator = Locator::new(&self.history);
        batch.locate_wanted(|sample, block_bytes, out| {
            let from_record = &block_bytes[(sample.position - block.offset) as usize..block.len];
            if let Some(Ok(entry)) = Records::resume(from_record, self.checkpoint, sample.position).next()
                && let Some(chain) = entry.call_chain()
            {
                let start = out.len();
                locator.append(
                    Side::Kernel,
                    self.skew.correct(Cpu(chain.cpu), raw_time(&entry)),
                    chain.addresses.iter(),
                    self.kernel_to_call,
                    out,
                );
                drop_junk_outermost(out, start);
            }
        });
    }
}

impl LogSamples {
    /// Fills a batch from a block. The kernel's stacks are only skimmed if their `steady_kernel` is given.
    fn decode(&self, block: &Block, steady_kernel: Option<Space>, batch: &mut Batch) -> Result<(), Error> {
        let mut buffer = std::mem::take(&mut batch.scratch);
        let bytes = self.clock.mended_stamps().read_block(&self.store, block, &mut buffer)?;
        let mut records = Records::resume(bytes, self.checkpoint, block.offset);
        let mut origins = OriginCache::new(&self.allocations, &self.thread_index, block.time_span());
        let mut decoder =
            BlockDecoder { samples: self, locator: Locator::new(&self.history), stack: RawStack::default() };
        loop {
            decoder.decode_plain_samples(&mut records, &mut origins, steady_kernel, batch);
            let Some(Ok(entry)) = records.next() else {
                break;
            };
            decoder.decode_record(&entry, &mut origins, batch);
        }
        // The batch keeps the block's bytes, from which skimmed stacks are completed.
        batch.scratch = buffer;
        block.confirm(batch.stacks().len() as u32)
    }

    /// Counts the kernel's frames in a sample that was taken in the kernel with `pmcstat -U`. The user's frames
    /// follow them with no separator.
    fn kernel_depth(&self, addresses: &[u64], time: RawTime) -> usize {
        // The sample's own flag says that its first address is the kernel's.
        let Some((_, callers)) = addresses.split_first() else {
            return 0;
        };
        1 + callers.iter().take_while(|&&address| self.is_kernel_address(address, time)).count()
    }

    fn is_kernel_address(&self, address: u64, time: RawTime) -> bool {
        if self.is_wide {
            is_upper_half(address)
        } else {
            address >= I386_TRAMPOLINES || self.history.locate(Side::Kernel, time, address).image().is_some()
        }
    }

    /// Makes the last corrections to the located stack that begins at `start`.
    #[inline(always)]
    fn finish_stack(&self, process: ProcessId, locations: &mut Vec<Location>, start: usize) {
        drop_junk_outermost(locations, start);
        if self.has_unplaced_programs {
            self.blame_unplaced_program(process, &mut locations[start..]);
        }
    }

    /// Puts the user's unmapped frames in the process's missing program, which might have named them.
    fn blame_unplaced_program(&self, process: ProcessId, stack: &mut [Location]) {
        let Some(program) = self.history.lifetime(process).unplaced_program else {
            return;
        };
        for location in stack {
            if location.image().is_none() && !location.is_kernel() {
                *location = Location::new(program, 0);
            }
        }
    }
}

/// What is reused from one sample of a block to the next.
struct BlockDecoder<'a> {
    samples: &'a LogSamples,
    locator: Locator<'a>,
    stack: RawStack,
}

impl BlockDecoder<'_> {
    /// Decodes records until one is not a plain sample. This is the inner loop of the second pass.
    #[inline(never)]
    fn decode_plain_samples(
        &mut self,
        records: &mut Records<'_>,
        origins: &mut OriginCache<'_>,
        steady_kernel: Option<Space>,
        batch: &mut Batch,
    ) {
        let Clock::Ticks(clock) = &self.samples.clock else {
            return;
        };
        let mut leaf_mapping = Mapping::NONE;
        // A block ends wherever the first pass found damage.
        records.retake_plain_samples(|plain| {
            let time = self.samples.skew.correct(Cpu(plain.cpu), plain.ticks as RawTime);
            let Some(origin) = origins.find(plain.counter, ThreadKey::new(plain.pid, Some(plain.tid)), time)
            else {
                return;
            };
            let sample = || origin.sample(clock.elapsed(time), Some(Cpu(plain.cpu)), plain.offset);
            let has_user_frames = plain.user_mode | origin.has_user_stacks;
            if let Some(space) = steady_kernel
                && !has_user_frames
                && let [leaf, callers @ ..] = plain.addresses
            {
                let leaf = self.locator.locate_in_kernel(space, u64::from_le_bytes(*leaf), &mut leaf_mapping);
                batch.push_skimmed(sample(), leaf, space.number(), callers);
            } else {
                self.locate_plain(plain.addresses, plain.user_mode, time, origin, &mut batch.locations);
                batch.push(sample(), None);
            }
        });
    }

    /// Appends the locations of a plain sample, whose addresses are still little-endian `words`.
    #[inline(never)]
    fn locate_plain(
        &mut self,
        words: &[[u8; 8]],
        user_mode: bool,
        time: RawTime,
        origin: &SampleOrigin,
        out: &mut Vec<Location>,
    ) {
        let addresses = words.iter().map(|&word| u64::from_le_bytes(word));
        let start = out.len();
        if origin.has_user_stacks && !user_mode {
            self.load_stack(addresses, user_mode, time, origin);
            self.locate_stack(time, origin.process, out);
        } else {
            let side = if user_mode { Side::User(origin.process) } else { Side::Kernel };
            let to_call = if user_mode { RETURN_TO_CALL } else { self.samples.kernel_to_call };
            self.locator.append(side, time, addresses, to_call, out);
        }
        self.samples.finish_stack(origin.process, out, start);
    }

    /// Decodes a record of any type and layout, and adds it to the batch if it is a sample.
    fn decode_record(&mut self, entry: &Entry<'_>, origins: &mut OriginCache<'_>, batch: &mut Batch) {
        match entry.record() {
            Record::CallChain(chain) => {
                self.decode_chain(entry, &chain, Some(Cpu(chain.cpu)), origins, batch)
            }
            Record::PcSample { counter, pid, address, user_mode } => {
                let addresses = [address];
                let mut chain = CallChain::new(counter, pid, &addresses);
                chain.user_mode = user_mode;
                self.decode_chain(entry, &chain, None, origins, batch);
            }
            _ => {}
        }
    }

    fn decode_chain(
        &mut self,
        entry: &Entry<'_>,
        chain: &CallChain<'_>,
        cpu: Option<Cpu>,
        origins: &mut OriginCache<'_>,
        batch: &mut Batch,
    ) {
        let time = self.samples.skew.correct(Cpu(chain.cpu), raw_time(entry));
        let Some(origin) = origins.find(chain.counter, ThreadKey::new(chain.pid, chain.tid), time) else {
            return;
        };
        self.load_stack(chain.addresses.iter(), chain.user_mode, time, origin);
        let access = ibs::apply(chain, &mut self.stack);
        let start = batch.locations.len();
        self.locate_stack(time, origin.process, &mut batch.locations);
        self.samples.finish_stack(origin.process, &mut batch.locations, start);
        batch.push(
            origin.sample(self.samples.clock.elapsed(time, stored_nanoseconds(entry)), cpu, entry.offset),
            access,
        );
    }

    /// Puts a sample's addresses in [`Self::stack`], and counts those that are the kernel's.
    #[inline(always)]
    fn load_stack(
        &mut self,
        addresses: impl Iterator<Item = u64>,
        user_mode: bool,
        time: RawTime,
        origin: &SampleOrigin,
    ) {
        self.stack.addresses.clear();
        self.stack.addresses.extend(addresses);
        self.stack.kernel_depth = if user_mode {
            0
        } else if origin.has_user_stacks {
            self.samples.kernel_depth(&self.stack.addresses, time)
        } else {
            self.stack.addresses.len()
        };
    }

    /// Appends the locations of [`Self::stack`].
    #[inline(never)]
    fn locate_stack(&mut self, time: RawTime, process: ProcessId, out: &mut Vec<Location>) {
        let (kernel, user) = self.stack.addresses.split_at(self.stack.kernel_depth);
        self.locator.append(Side::Kernel, time, kernel.iter().copied(), self.samples.kernel_to_call, out);
        self.locator.append(Side::User(process), time, user.iter().copied(), RETURN_TO_CALL, out);
    }
}
