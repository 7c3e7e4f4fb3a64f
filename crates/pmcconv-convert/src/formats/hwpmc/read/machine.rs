//! What kind of machine made a recording, which a log says only in part.

use crate::formats::hwpmc::header::RecordingHeader;
use crate::formats::hwpmc::kept_record::{KeptRecord, RecordBody};
use crate::history::KERNEL_PID;
use pmcconv_symbols::{Family, Machine};
use pmclog::{ByteOrder, Generation, Layout, WordSize};

/// The last byte of a call instruction is the one before its return address.
pub(super) const RETURN_TO_CALL: i64 = -1;
/// An arm64 instruction is four bytes long.
const ARM64_START_TO_LAST_BYTE: i64 = 3;

const USUAL_PAGE_SIZE: u64 = 4 << 10;
const LARGE_PAGE_SIZE: u64 = 16 << 10;
/// Fewer mappings than this could all start on a large page by chance.
const MAPPINGS_TO_SHOW_LARGE_PAGES: usize = 4;

pub(super) fn identify(header: &RecordingHeader, layout: Layout) -> Machine {
    Machine {
        family: family(header),
        is_wide: layout.word_size == WordSize::Eight,
        is_big_endian: layout.byte_order == ByteOrder::Big,
    }
}

fn family(header: &RecordingHeader) -> Option<Family> {
    let by_cpu_type = family_of_cpu_type(header.cpu_type);
    let by_prefix = header.prefix.as_ref().and_then(|prefix| family_of_architecture(prefix.architecture));
    // If the two disagree, the commoner family is believed.
    for family in [Family::X86, Family::Arm, Family::Mips, Family::PowerPc, Family::RiscV] {
        if by_cpu_type == Some(family) || by_prefix == Some(family) {
            return Some(family);
        }
    }
    // The CPU type is GENERIC in most virtual machines. Only x86 logs a frequency, and only arm64 a hex id.
    if header.tick_hz != 0 {
        Some(Family::X86)
    } else if header.cpu_id.starts_with("0x") {
        Some(Family::Arm)
    } else {
        None
    }
}

/// The ranges are those of `enum pmc_cputype`, as data/cputypes.tsv lists it.
fn family_of_cpu_type(cpu_type: u32) -> Option<Family> {
    match cpu_type {
        0x000..0x100 => Some(Family::X86),
        0x100..0x200 | 0x500..0x700 => Some(Family::Arm),
        0x200..0x300 => Some(Family::Mips),
        0x300..0x400 => Some(Family::PowerPc),
        _ => None,
    }
}

/// The numbers are those in the prefix that `pmc record` writes.
fn family_of_architecture(architecture: u16) -> Option<Family> {
    const AMD64: u16 = 1;
    const ARM64: u16 = 2;
    const POWERPC64: u16 = 3;
    const RISCV64: u16 = 4;
    const ARM: u16 = 5;
    match architecture {
        AMD64 => Some(Family::X86),
        ARM64 | ARM => Some(Family::Arm),
        POWERPC64 => Some(Family::PowerPc),
        RISCV64 => Some(Family::RiscV),
        _ => None,
    }
}

fn is_arm64(machine: Machine) -> bool {
    machine.family == Some(Family::Arm) && machine.is_wide
}

/// Some arm64 kernels have large pages, which shows only in where files are mapped.
pub(super) fn page_size(machine: Machine, records: &[&KeptRecord]) -> u64 {
    let user_mapping_starts = records.iter().filter_map(|record| match record.body {
        RecordBody::MapIn(map_in) if map_in.pid != KERNEL_PID => Some(map_in.start),
        _ => None,
    });
    let has_large_pages = is_arm64(machine)
        && user_mapping_starts.clone().all(|start| start % LARGE_PAGE_SIZE == 0)
        && user_mapping_starts.count() >= MAPPINGS_TO_SHOW_LARGE_PAGES;
    if has_large_pages { LARGE_PAGE_SIZE } else { USUAL_PAGE_SIZE }
}

/// Returns the distance from a kernel caller's address to the last byte of its call instruction.
pub(super) fn kernel_to_call(machine: Machine, generation: Generation) -> i64 {
    // From FreeBSD 14.0, arm64's kernel frames point at the start of the call.
    if is_arm64(machine) && generation == Generation::B10 { ARM64_START_TO_LAST_BYTE } else { RETURN_TO_CALL }
}
