//! The registers that AMD's instruction-based sampling adds to a sample.

use super::log::Log;
use pmclog::Part;

/// This bit of IBS_OP_DATA says that the instruction's address is not valid.
pub const RIP_INVALID: u64 = 1 << 38;
/// These values of IBS_OP_DATA2 say where a load's data came from.
pub const LOCAL_DRAM: u64 = 3;
pub const REMOTE_DRAM: u64 = 3 | 1 << 4;
/// These bits of IBS_OP_DATA3 describe a load with a valid address that missed the first two caches.
const MISSED_LOAD: u64 = 1 | 1 << 7 | 1 << 17 | 1 << 20;

pub struct Registers {
    kind: u8,
    words: [u64; 8],
}

pub struct Load {
    pub instruction: u64,
    pub source: u64,
    pub latency: u64,
    pub address: u64,
}

impl Registers {
    pub fn missed_load(load: Load) -> Self {
        let data_3 = MISSED_LOAD | load.latency << 32;
        Self { kind: Part::IBS_OP, words: [0, load.instruction, 0, load.source, data_3, load.address, 0, 0] }
    }

    /// Describes an operation that did not access memory. `data` is its IBS_OP_DATA.
    pub fn operation(instruction: u64, data: u64) -> Self {
        Self { kind: Part::IBS_OP, words: [0, instruction, data, 0, 0, 0, 0, 0] }
    }

    pub fn fetch(instruction: u64) -> Self {
        Self { kind: Part::IBS_FETCH, words: [0, 0, instruction, 0, 0, 0, 0, 0] }
    }
}

impl Log {
    pub fn ibs_sample(&mut self, time: u32, pid: i32, stack: &[u64], registers: Registers) {
        let part = Part { kind: registers.kind, words: registers.words[..].into() };
        self.writer.write_multipart(self.stamp(time), &self.chain(pid, stack), &[part]).unwrap();
    }
}
