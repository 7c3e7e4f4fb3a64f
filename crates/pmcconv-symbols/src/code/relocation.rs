//! What one relocation means.

use crate::machine::{Family, Machine};
use object::elf;
use object::read::elf::Crel;

/// What a relocation's addend is added to.
#[derive(Clone, Copy)]
pub(super) enum Base {
    /// A symbol, whose name is for [`super::Linkage::name`]. It has no address if another file defines it.
    Symbol {
        name: usize,
        address: Option<u64>,
    },
    /// A place with no name, such as the start of a section.
    Address(u64),
    Unknown,
}

impl Base {
    pub fn address(self) -> Option<u64> {
        match self {
            Self::Symbol { address, .. } => address,
            Self::Address(address) => Some(address),
            Self::Unknown => None,
        }
    }
}

/// What the loader writes into a field.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    /// The addend needs no correction to give the place meant.
    Direct,
    /// It writes the distance from the field, though x86 counts from the next instruction.
    Relative,
    /// It does likewise, for the symbol's slot in the global offset table.
    RelativeGotSlot,
}

impl Mode {
    fn of(machine: Machine, entry: &Crel) -> Self {
        match entry.r_type {
            _ if machine.family != Some(Family::X86) => Self::Direct,
            elf::R_386_PC32 | elf::R_386_PLT32 if !machine.is_wide => Self::Relative,
            _ if !machine.is_wide => Self::Direct,
            elf::R_X86_64_PC32 | elf::R_X86_64_PLT32 => Self::Relative,
            elf::R_X86_64_GOTPCREL | elf::R_X86_64_GOTPCRELX | elf::R_X86_64_REX_GOTPCRELX => {
                Self::RelativeGotSlot
            }
            _ => Self::Direct,
        }
    }
}

/// A field of an instruction that the loader fills in.
pub(super) struct Relocation {
    pub address: u64,
    pub base: Base,
    pub mode: Mode,
    /// On i386 there is none, and the field itself holds the addend.
    addend: Option<i64>,
}

impl Relocation {
    /// Returns `None` for an entry that changes nothing.
    pub fn new(machine: Machine, entry: &Crel, address: u64, base: Base) -> Option<Self> {
        // Every architecture gives such an entry the same type.
        if entry.r_type == elf::R_X86_64_NONE {
            return None;
        }
        let is_i386 = machine.family == Some(Family::X86) && !machine.is_wide;
        let addend = if is_i386 { None } else { Some(entry.r_addend) };
        Some(Self { address, base, mode: Mode::of(machine, entry), addend })
    }

    /// How far the place meant is from the base, given the bytes from the field to the instruction's end.
    pub fn offset_from_base(&self, field: &[u8]) -> i64 {
        let held = field.first_chunk().map_or(0, |&bytes| i32::from_le_bytes(bytes));
        let addend = self.addend.unwrap_or(held.into());
        if matches!(self.mode, Mode::Relative | Mode::RelativeGotSlot) {
            addend.wrapping_add(field.len() as i64)
        } else {
            addend
        }
    }
}

/// What a slot of the global offset table points at, given its relocation and that relocation's base.
pub(super) fn slot_contents(machine: Machine, entry: &Crel, base: Base) -> Base {
    let adds_load_bias = match machine.family {
        Some(Family::X86) => machine.is_wide && entry.r_type == elf::R_X86_64_RELATIVE,
        _ => entry.r_type == elf::R_AARCH64_RELATIVE,
    };
    match base {
        Base::Symbol { .. } => base,
        _ if adds_load_bias => Base::Address(entry.r_addend as u64),
        // The addend is that of an ifunc's resolver, or of a thread's variable.
        _ => Base::Unknown,
    }
}
