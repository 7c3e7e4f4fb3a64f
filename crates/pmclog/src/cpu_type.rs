//! What the driver's `pmc_cputype` says of the kernel's word size.

use std::ops::RangeInclusive;

const AMD_K7: u32 = 0x00;
/// The driver has one type for everything from K8 to Zen.
pub(crate) const AMD_K8: u32 = 0x01;
const PENTIUM_TO_PENTIUM_M: RangeInclusive<u32> = 0x80..=0x85;
/// The first type that is not an x86.
const XSCALE: u32 = 0x100;
const MPC7450: u32 = 0x300;
const POWER8: u32 = 0x390;
const ARMV7: RangeInclusive<u32> = 0x500..=0x5FF;
const ARMV8: RangeInclusive<u32> = 0x600..=0x6FF;

pub(crate) fn is_x86(cpu_type: u32) -> bool {
    cpu_type < XSCALE
}

pub(crate) fn is_always_32_bit(cpu_type: u32) -> bool {
    matches!(cpu_type, AMD_K7 | XSCALE | MPC7450)
        || PENTIUM_TO_PENTIUM_M.contains(&cpu_type)
        || ARMV7.contains(&cpu_type)
}

pub(crate) fn is_always_64_bit(cpu_type: u32) -> bool {
    cpu_type == POWER8 || ARMV8.contains(&cpu_type)
}
