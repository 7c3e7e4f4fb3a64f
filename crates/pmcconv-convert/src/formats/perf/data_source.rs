//! Decoding `perf_mem_data_src`, the word that says where a memory access found its data.
//!
//! Newer kernels give a level number. Older ones have only a bit for each level.

use crate::formats::data_sources::{
    CACHE_MISS, EXTENSION, FILL_BUFFER, IO, L1, L1_MISS, L2, L3, L4, LOCAL_DRAM, OTHER_CACHE, PERSISTENT,
    REMOTE_CACHE, REMOTE_DRAM, UNCACHED,
};

const HIT: u64 = 1 << 6;
const MISS: u64 = 1 << 7;
const LEVEL_BITS_SHIFT: u32 = 8;
const LEVEL_NUMBER_SHIFT: u32 = 33;
const LEVEL_NUMBER_MASK: u64 = 0xF;
const REMOTE: u64 = 1 << 37;

/// What each level bit stands for, from the lowest up. A remote level has a bit for one hop and
/// another for two.
const LEVELS_BY_BIT: [&str; 11] =
    [L1, FILL_BUFFER, L2, L3, LOCAL_DRAM, REMOTE_DRAM, REMOTE_DRAM, REMOTE_CACHE, REMOTE_CACHE, IO, UNCACHED];

// These are Linux's `PERF_MEM_LVLNUM_*`.
const LVLNUM_L1: u64 = 0x1;
const LVLNUM_L2: u64 = 0x2;
const LVLNUM_L3: u64 = 0x3;
const LVLNUM_L4: u64 = 0x4;
const LVLNUM_L2_MHB: u64 = 0x5;
const LVLNUM_MSC: u64 = 0x6;
const LVLNUM_UNC: u64 = 0x8;
const LVLNUM_CXL: u64 = 0x9;
const LVLNUM_IO: u64 = 0xA;
const LVLNUM_ANY_CACHE: u64 = 0xB;
const LVLNUM_LFB: u64 = 0xC;
const LVLNUM_RAM: u64 = 0xD;
const LVLNUM_PMEM: u64 = 0xE;

/// Returns the name of the source, if the word gives one.
pub(super) fn name(word: u64) -> Option<&'static str> {
    let level = level_by_number(word).or_else(|| level_by_bit(word))?;
    let only_missed = word & (HIT | MISS) == MISS;
    Some(match level {
        L1 if only_missed => L1_MISS,
        L2 | L3 | L4 if only_missed => CACHE_MISS,
        _ => level,
    })
}

fn level_by_number(word: u64) -> Option<&'static str> {
    let is_remote = word & REMOTE != 0;
    Some(match word >> LEVEL_NUMBER_SHIFT & LEVEL_NUMBER_MASK {
        LVLNUM_L1..=LVLNUM_L4 | LVLNUM_ANY_CACHE if is_remote => REMOTE_CACHE,
        LVLNUM_L1 => L1,
        LVLNUM_L2 => L2,
        LVLNUM_L3 => L3,
        LVLNUM_L4 => L4,
        LVLNUM_L2_MHB | LVLNUM_MSC | LVLNUM_ANY_CACHE => OTHER_CACHE,
        LVLNUM_UNC => UNCACHED,
        LVLNUM_CXL => EXTENSION,
        LVLNUM_IO => IO,
        LVLNUM_LFB => FILL_BUFFER,
        LVLNUM_RAM if is_remote => REMOTE_DRAM,
        LVLNUM_RAM => LOCAL_DRAM,
        LVLNUM_PMEM => PERSISTENT,
        _ => return None,
    })
}

/// If several bits are set, the nearest level counts.
fn level_by_bit(word: u64) -> Option<&'static str> {
    let lowest_bit = (word >> LEVEL_BITS_SHIFT).trailing_zeros();
    LEVELS_BY_BIT.get(lowest_bit as usize).copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_level_number_counts_before_the_level_bits() {
        let l1_bit = 1 << LEVEL_BITS_SHIFT;
        assert_eq!(name(l1_bit | HIT), Some(L1));
        assert_eq!(name(l1_bit | MISS), Some(L1_MISS));
        assert_eq!(name(l1_bit | LVLNUM_RAM << LEVEL_NUMBER_SHIFT), Some(LOCAL_DRAM));
        assert_eq!(name(REMOTE | LVLNUM_L3 << LEVEL_NUMBER_SHIFT), Some(REMOTE_CACHE));
    }

    #[test]
    fn a_word_without_a_level_has_no_name() {
        assert_eq!(name(HIT), None);
        assert_eq!(name(REMOTE | LEVEL_NUMBER_MASK << LEVEL_NUMBER_SHIFT), None);
    }
}
