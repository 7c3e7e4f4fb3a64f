//! AMD's instruction-based sampling. The bits are those of the IBS registers in AMD's manuals.

use crate::formats::data_sources;
use pmcconv_model::Access;
use pmclog::{CallChain, Part};

const OP_RIP: usize = 1;
const OP_DATA: usize = 2;
const OP_DATA_2: usize = 3;
const OP_DATA_3: usize = 4;
const OP_LINEAR_ADDRESS: usize = 5;
const FETCH_LINEAR_ADDRESS: usize = 2;

const DATA_RIP_INVALID: u64 = 1 << 38;
const DATA_2_REMOTE_NODE: u64 = 1 << 4;
const DATA_3_LOAD: u64 = 1;
const DATA_3_STORE: u64 = 1 << 1;
const DATA_3_CACHE_MISS: u64 = 1 << 7;
const DATA_3_MISS_PENDING: u64 = 1 << 16;
const DATA_3_ADDRESS_VALID: u64 = 1 << 17;
const DATA_3_L2_MISS: u64 = 1 << 20;

/// Makes the tagged instruction the leaf, in place of where the interrupt landed, and returns the
/// memory access if it made one. The first `kernel_len` addresses are the kernel's.
pub(super) fn apply(
    chain: &CallChain<'_>,
    addresses: &mut Vec<u64>,
    kernel_len: &mut usize,
) -> Option<Access> {
    let part = chain.parts().find(|part| matches!(part.kind, Part::IBS_OP | Part::IBS_FETCH))?;
    let tagged = match part.kind {
        Part::IBS_OP => {
            part.words.get(OP_RIP).filter(|_| part.words.get(OP_DATA).unwrap_or(0) & DATA_RIP_INVALID == 0)
        }
        _ => part.words.get(FETCH_LINEAR_ADDRESS),
    };
    if let Some(tagged) = tagged.filter(|&tagged| tagged != 0) {
        // The interrupt can land after the instruction has entered or left the kernel.
        let in_kernel = tagged >> 63 == 1;
        let replaced = if in_kernel { (*kernel_len).min(1) } else { addresses.len().min(*kernel_len + 1) };
        addresses.splice(..replaced, [tagged]);
        *kernel_len = if in_kernel { (*kernel_len).max(1) } else { 0 };
    }
    (part.kind == Part::IBS_OP).then(|| access(&part)).flatten()
}

fn access(op: &Part<'_>) -> Option<Access> {
    let data_3 = op.words.get(OP_DATA_3).filter(|data| data & (DATA_3_LOAD | DATA_3_STORE) != 0)?;
    let (is_load, missed) = (data_3 & DATA_3_LOAD != 0, data_3 & DATA_3_CACHE_MISS != 0);
    let mut access = Access::default();
    access.address = op.words.get(OP_LINEAR_ADDRESS).filter(|_| data_3 & DATA_3_ADDRESS_VALID != 0);
    // Only a load that misses the first cache is timed.
    access.latency = (is_load && missed).then_some(data_3 >> 32 & 0xFFFF);
    let data_2 = op.words.get(OP_DATA_2).filter(|_| is_load).unwrap_or(0);
    let remote = data_2 & DATA_2_REMOTE_NODE != 0;
    access.source = match data_2 & 7 | data_2 >> 3 & 0x18 {
        _ if !missed => Some(data_sources::L1),
        1 => Some(data_sources::L3),
        2 | 4 | 5 if remote => Some(data_sources::REMOTE_CACHE),
        2 | 4 | 5 => Some(data_sources::OTHER_CACHE),
        3 if remote => Some(data_sources::REMOTE_DRAM),
        3 => Some(data_sources::LOCAL_DRAM),
        6 => Some(data_sources::PERSISTENT),
        7 => Some(data_sources::IO),
        8 | 12 => Some(data_sources::EXTENSION),
        _ if data_3 & DATA_3_MISS_PENDING != 0 => Some(data_sources::FILL_BUFFER),
        _ if data_3 & DATA_3_L2_MISS == 0 => Some(data_sources::L2),
        _ => None,
    };
    Some(access)
}
