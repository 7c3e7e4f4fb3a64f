//! AMD's instruction-based sampling (IBS). The bits are those of the IBS registers in AMD's manuals.
//!
//! The CPU tags one instruction and records what it did. The interrupt lands some instructions later.

use super::raw_stack::RawStack;
use crate::formats::data_sources;
use pmcconv_model::Access;
use pmclog::{CallChain, Part};

// These are the indexes of the registers among the words of a part.
const OP_RIP: usize = 1;
const OP_DATA: usize = 2;
const OP_DATA_2: usize = 3;
const OP_DATA_3: usize = 4;
const OP_LINEAR_ADDRESS: usize = 5;
const FETCH_LINEAR_ADDRESS: usize = 2;

const DATA_RIP_INVALID: u64 = 1 << 38;

const DATA_2_REMOTE_NODE: u64 = 1 << 4;
// The data source is in two fields, with three bits between them.
const DATA_2_SOURCE_LOW: u64 = 0b0000_0111;
const DATA_2_SOURCE_HIGH: u64 = 0b1100_0000;
const DATA_2_SOURCE_GAP: u32 = 3;

const DATA_3_LOAD: u64 = 1;
const DATA_3_STORE: u64 = 1 << 1;
const DATA_3_CACHE_MISS: u64 = 1 << 7;
const DATA_3_MISS_PENDING: u64 = 1 << 16;
const DATA_3_ADDRESS_VALID: u64 = 1 << 17;
const DATA_3_L2_MISS: u64 = 1 << 20;
const DATA_3_LATENCY_SHIFT: u32 = 32;
const DATA_3_LATENCY_MASK: u64 = 0xFFFF;

// These are the values of the data source. Which of the three for caches are used depends on the CPU.
const SOURCE_LOCAL_L3: u64 = 1;
const SOURCE_NEAR_CACHE: u64 = 2;
const SOURCE_DRAM: u64 = 3;
const SOURCE_REMOTE_CACHE: u64 = 4;
const SOURCE_FAR_CACHE: u64 = 5;
const SOURCE_PERSISTENT_MEMORY: u64 = 6;
const SOURCE_IO: u64 = 7;
const SOURCE_EXTENSION_MEMORY: u64 = 8;
const SOURCE_PEER_AGENT_MEMORY: u64 = 12;

/// If `chain` is an IBS sample, this makes the tagged instruction the leaf of `stack`, in place of where the
/// interrupt landed. It returns the instruction's memory access, if it made one.
pub(super) fn apply(chain: &CallChain<'_>, stack: &mut RawStack) -> Option<Access> {
    let part = chain.parts().find(|part| matches!(part.kind, Part::IBS_OP | Part::IBS_FETCH))?;
    if let Some(address) = tagged_instruction(&part)
        && address != 0
    {
        stack.replace_leaf(address);
    }
    if part.kind == Part::IBS_OP { memory_access(&part) } else { None }
}

fn tagged_instruction(part: &Part<'_>) -> Option<u64> {
    if part.kind == Part::IBS_FETCH {
        return part.words.get(FETCH_LINEAR_ADDRESS);
    }
    let is_valid = part.words.get(OP_DATA).unwrap_or(0) & DATA_RIP_INVALID == 0;
    if is_valid { part.words.get(OP_RIP) } else { None }
}

fn memory_access(op: &Part<'_>) -> Option<Access> {
    let data_3 = op.words.get(OP_DATA_3)?;
    if data_3 & (DATA_3_LOAD | DATA_3_STORE) == 0 {
        return None;
    }
    let is_load = data_3 & DATA_3_LOAD != 0;
    let mut access = Access::default();
    if data_3 & DATA_3_ADDRESS_VALID != 0 {
        access.address = op.words.get(OP_LINEAR_ADDRESS);
    }
    if data_3 & DATA_3_CACHE_MISS == 0 {
        access.source = Some(data_sources::L1);
        return Some(access);
    }
    // Only a load that misses the first cache is timed, and says where its data came from.
    let mut data_2 = 0;
    if is_load {
        access.latency = Some((data_3 >> DATA_3_LATENCY_SHIFT) & DATA_3_LATENCY_MASK);
        data_2 = op.words.get(OP_DATA_2).unwrap_or(0);
    }
    access.source = source_after_miss(data_2, data_3);
    Some(access)
}

fn source_after_miss(data_2: u64, data_3: u64) -> Option<&'static str> {
    let source = (data_2 & DATA_2_SOURCE_LOW) | ((data_2 & DATA_2_SOURCE_HIGH) >> DATA_2_SOURCE_GAP);
    let is_remote = data_2 & DATA_2_REMOTE_NODE != 0;
    match source {
        SOURCE_LOCAL_L3 => Some(data_sources::L3),
        SOURCE_NEAR_CACHE | SOURCE_REMOTE_CACHE | SOURCE_FAR_CACHE => {
            Some(if is_remote { data_sources::REMOTE_CACHE } else { data_sources::OTHER_CACHE })
        }
        SOURCE_DRAM => Some(if is_remote { data_sources::REMOTE_DRAM } else { data_sources::LOCAL_DRAM }),
        SOURCE_PERSISTENT_MEMORY => Some(data_sources::PERSISTENT),
        SOURCE_IO => Some(data_sources::IO),
        SOURCE_EXTENSION_MEMORY | SOURCE_PEER_AGENT_MEMORY => Some(data_sources::EXTENSION),
        _ if data_3 & DATA_3_MISS_PENDING != 0 => Some(data_sources::FILL_BUFFER),
        _ if data_3 & DATA_3_L2_MISS == 0 => Some(data_sources::L2),
        _ => None,
    }
}
