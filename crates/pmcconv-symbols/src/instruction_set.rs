//! The instruction sets that are known, and how each shows a call in the bytes before a return address.

use crate::machine::{Family, Machine};
use std::ops::Range;

/// This many bytes before an address are looked at. The longest call, without prefixes, fits.
pub(crate) const WINDOW: usize = 8;

/// An instruction set whose code can be read.
#[derive(Clone, Copy)]
pub(crate) enum InstructionSet {
    X86,
    Arm64,
}

impl InstructionSet {
    pub fn of(machine: Machine) -> Option<Self> {
        match machine.family? {
            Family::X86 => Some(Self::X86),
            Family::Arm if machine.is_wide => Some(Self::Arm64),
            _ => None,
        }
    }

    /// Every instruction starts at a multiple of this.
    pub fn alignment(self) -> u64 {
        match self {
            Self::X86 => 1,
            Self::Arm64 => 4,
        }
    }

    /// Whether `before`, the bytes up to `address`, end in a call. A direct one must stay in `reach`.
    #[inline]
    pub fn ends_in_call(self, before: &[u8; WINDOW], address: u64, reach: &Range<u64>) -> bool {
        let [.., opcode, a, b, c, d] = *before;
        let last_word = u32::from_le_bytes([a, b, c, d]);
        match self {
            Self::X86 => {
                let target = address.wrapping_add_signed((last_word as i32).into());
                let is_direct = opcode == x86::DIRECT_CALL && reach.contains(&target);
                is_direct
                    || x86::INDIRECT_CALL_LENS
                        .into_iter()
                        .any(|len| x86::is_indirect_call(&before[WINDOW - len..]))
            }
            Self::Arm64 => address.is_multiple_of(self.alignment()) && arm64::is_call(last_word),
        }
    }
}

mod x86 {
    /// The opcode of `call rel32`.
    pub const DIRECT_CALL: u8 = 0xE8;
    /// An indirect call has an opcode, a ModRM byte, perhaps a SIB byte, and 0, 1 or 4 bytes of displacement.
    pub const INDIRECT_CALL_LENS: [usize; 5] = [2, 3, 4, 6, 7];

    /// Several instructions share this opcode, and the ModRM byte's `reg` field picks one.
    const GROUP_5: u8 = 0xFF;
    const REG_CALL: u8 = 2;

    const MODE_NO_DISPLACEMENT: u8 = 0;
    const MODE_DISPLACEMENT_8: u8 = 1;
    const MODE_DISPLACEMENT_32: u8 = 2;
    const MODE_REGISTER: u8 = 3;
    /// This base means that a SIB byte follows, which holds the real base.
    const BASE_IN_SIB: u8 = 4;
    /// In [`MODE_NO_DISPLACEMENT`], this base means that there is a 32-bit displacement after all.
    const BASE_NONE: u8 = 5;

    /// The fields of a ModRM byte. A SIB byte has its base in the same place.
    struct ModRm {
        mode: u8,
        reg: u8,
        base: u8,
    }

    impl ModRm {
        fn new(byte: u8) -> Self {
            Self { mode: byte >> 6, reg: (byte >> 3) & 0b111, base: byte & 0b111 }
        }
    }

    /// Whether `bytes` are exactly one indirect call, which the manuals write as `FF /2`.
    #[inline]
    pub fn is_indirect_call(bytes: &[u8]) -> bool {
        let [GROUP_5, modrm, ref rest @ ..] = *bytes else {
            return false;
        };
        let ModRm { mode, reg, base } = ModRm::new(modrm);
        let has_sib = mode != MODE_REGISTER && base == BASE_IN_SIB;
        let base = if has_sib { rest.first().map_or(0, |&sib| ModRm::new(sib).base) } else { base };
        let displacement_len = match mode {
            MODE_NO_DISPLACEMENT if base == BASE_NONE => size_of::<i32>(),
            MODE_DISPLACEMENT_8 => size_of::<i8>(),
            MODE_DISPLACEMENT_32 => size_of::<i32>(),
            _ => 0,
        };
        reg == REG_CALL && rest.len() == usize::from(has_sib) + displacement_len
    }
}

mod arm64 {
    const BL: u32 = 0x9400_0000;
    const BL_MASK: u32 = 0xFC00_0000;
    const BLR: u32 = 0xD63F_0000;
    /// The mask also lets the forms of BLR with pointer authentication pass.
    const BLR_MASK: u32 = 0xFEFF_F000;

    pub fn is_call(instruction: u32) -> bool {
        instruction & BL_MASK == BL || instruction & BLR_MASK == BLR
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn x86_call(code: &[u8]) -> bool {
        let mut before = [0x90; WINDOW];
        before[WINDOW - code.len()..].copy_from_slice(code);
        InstructionSet::X86.ends_in_call(&before, 0x2000, &(0x1000..0x3000))
    }

    #[test]
    fn every_x86_call_form_is_known_and_jumps_are_not() {
        let calls: [&[u8]; 7] = [
            &[0xE8, 0x10, 0, 0, 0],
            &[0x41, 0xFF, 0xD3],
            &[0xFF, 0x50, 0x08],
            &[0xFF, 0x54, 0x24, 0x08],
            &[0xFF, 0x15, 1, 2, 3, 4],
            &[0xFF, 0x14, 0xC5, 1, 2, 3, 4],
            &[0xFF, 0x94, 0x24, 1, 2, 3, 4],
        ];
        assert!(calls.into_iter().all(x86_call));
        let others: [&[u8]; 4] =
            [&[0xE9, 0x10, 0, 0, 0], &[0xFF, 0xE0], &[0xE8, 0, 0, 0, 0x40], &[0xFF, 0x50]];
        assert!(!others.into_iter().any(x86_call));
    }
}
