//! Recognising the machine code of a PLT stub, which jumps to the address in a slot of the GOT.

/// What the code of one stub says.
pub(super) struct StubCode {
    pub len: usize,
    /// The address of its slot in the global offset table (GOT).
    pub slot: u64,
}

/// The instruction sets whose stubs are known.
#[derive(Clone, Copy)]
pub(super) enum StubDecoder {
    Amd64,
    /// Position-independent stubs find the address `got` in `%ebx`.
    I386 {
        got: u64,
    },
    Arm64,
}

impl StubDecoder {
    /// Every stub starts at a multiple of this in its section.
    pub fn alignment(self) -> usize {
        match self {
            Self::Amd64 | Self::I386 { .. } => x86::SHORT_STUB_LEN,
            Self::Arm64 => arm64::INSTRUCTION_LEN,
        }
    }

    /// Decodes the stub at the start of `code`, which lies at `address`.
    pub fn decode(self, code: &[u8], address: u64) -> Option<StubCode> {
        match self {
            Self::Amd64 => x86::amd64_stub(code, address),
            Self::I386 { got } => x86::i386_stub(code, got),
            Self::Arm64 => arm64::stub(code, address),
        }
    }
}

mod x86 {
    use super::StubCode;

    /// GNU ld's stubs are this short if they have neither lazy binding nor branch tracking.
    pub const SHORT_STUB_LEN: usize = 8;
    const STUB_LEN: usize = 16;
    const LAZY_RETPOLINE_STUB_LEN: usize = 32;

    const ENDBR64: &[u8] = &[0xF3, 0x0F, 0x1E, 0xFA];
    const ENDBR32: &[u8] = &[0xF3, 0x0F, 0x1E, 0xFB];
    const BND_PREFIX: &[u8] = &[0xF2];
    /// This is `jmp *disp32(%rip)` on amd64, and `jmp *disp32` on i386.
    const JUMP: [u8; 2] = [0xFF, 0x25];
    const JUMP_FROM_EBX: [u8; 2] = [0xFF, 0xA3];
    /// A stub of lld's `-z retpolineplt` starts with `mov disp32(%rip), %r11`.
    const LOAD_R11: &[u8] = &[0x4C, 0x8B, 0x1D];
    const CALL: u8 = 0xE8;
    const NOP: u8 = 0x90;
    const OPERAND_SIZE_PREFIX: u8 = 0x66;

    /// A stub's indirect jump.
    struct Jump {
        opcode: [u8; 2],
        displacement: i32,
        /// How far from the stub's start the jump ends.
        end: usize,
        stub_len: usize,
    }

    impl Jump {
        fn decode(code: &[u8], endbr: &[u8]) -> Option<Self> {
            let rest = code.strip_prefix(endbr).unwrap_or(code);
            let rest = rest.strip_prefix(BND_PREFIX).unwrap_or(rest);
            let (&opcode, rest) = rest.split_first_chunk()?;
            let (&displacement, rest) = rest.split_first_chunk()?;
            let end = code.len() - rest.len();
            let is_short = matches!(code.get(end..SHORT_STUB_LEN), Some([NOP] | [OPERAND_SIZE_PREFIX, NOP]));
            let stub_len = if is_short { SHORT_STUB_LEN } else { STUB_LEN };
            Some(Self { opcode, displacement: i32::from_le_bytes(displacement), end, stub_len })
        }
    }

    pub fn amd64_stub(code: &[u8], address: u64) -> Option<StubCode> {
        let slot = |end: usize, displacement: i32| {
            address.wrapping_add(end as u64).wrapping_add_signed(displacement.into())
        };
        if let Some(rest) = code.strip_prefix(LOAD_R11) {
            let (&displacement, rest) = rest.split_first_chunk()?;
            let len = if rest.first() == Some(&CALL) { LAZY_RETPOLINE_STUB_LEN } else { STUB_LEN };
            return Some(StubCode {
                len,
                slot: slot(code.len() - rest.len(), i32::from_le_bytes(displacement)),
            });
        }
        let jump = Jump::decode(code, ENDBR64)?;
        (jump.opcode == JUMP)
            .then(|| StubCode { len: jump.stub_len, slot: slot(jump.end, jump.displacement) })
    }

    pub fn i386_stub(code: &[u8], got: u64) -> Option<StubCode> {
        let jump = Jump::decode(code, ENDBR32)?;
        let base = match jump.opcode {
            JUMP => 0,
            JUMP_FROM_EBX => got as u32,
            _ => return None,
        };
        Some(StubCode { len: jump.stub_len, slot: base.wrapping_add_signed(jump.displacement).into() })
    }
}

mod arm64 {
    use super::StubCode;

    pub const INSTRUCTION_LEN: usize = 4;
    /// A stub has four instructions, or six with branch target identification or pointer authentication.
    const MAX_INSTRUCTIONS: usize = 6;
    const PAGE_LEN: u64 = 4096;
    const SLOT_LEN: u64 = 8;

    const BTI_C: u32 = 0xD503_245F;
    const ADRP_X16: u32 = 0x9000_0010;
    const ADRP_MASK: u32 = 0x9F00_001F;
    const LDR_X17_FROM_X16: u32 = 0xF940_0211;
    const LDR_MASK: u32 = 0xFFC0_03FF;
    const BR_X17: u32 = 0xD61F_0220;
    const NOP: u32 = 0xD503_201F;

    /// A stub is `adrp x16; ldr x17; add x16; br x17`. It may have `bti c` at its start, an authentication
    /// before the branch, and padding at its end.
    pub fn stub(code: &[u8], address: u64) -> Option<StubCode> {
        let (words, _rest) = code.as_chunks::<INSTRUCTION_LEN>();
        let instruction = |index: usize| words.get(index).map(|&word| u32::from_le_bytes(word));
        let adrp_index = usize::from(instruction(0)? == BTI_C);
        let adrp = instruction(adrp_index)?;
        let ldr = instruction(adrp_index + 1)?;
        if adrp & ADRP_MASK != ADRP_X16 || ldr & LDR_MASK != LDR_X17_FROM_X16 {
            return None;
        }
        let branch_index = (0..MAX_INSTRUCTIONS).find(|&index| instruction(index) == Some(BR_X17))?;
        let padding =
            (branch_index + 1..MAX_INSTRUCTIONS).take_while(|&index| instruction(index) == Some(NOP));
        let len = (branch_index + 1 + padding.count()) * INSTRUCTION_LEN;
        let adrp_address = address.wrapping_add((adrp_index * INSTRUCTION_LEN) as u64);
        let page = (adrp_address / PAGE_LEN).wrapping_add_signed(adrp_pages(adrp)).wrapping_mul(PAGE_LEN);
        Some(StubCode { len, slot: page.wrapping_add(ldr_slots(ldr) * SLOT_LEN) })
    }

    /// The signed distance has its high part in bits 5 to 23, and its low part in bits 29 and 30.
    fn adrp_pages(adrp: u32) -> i64 {
        let high = (adrp << 8) as i32 >> 13;
        let low = (adrp >> 29) & 0b11;
        i64::from(high) << 2 | i64::from(low)
    }

    /// The offset is in bits 10 to 21.
    fn ldr_slots(ldr: u32) -> u64 {
        u64::from((ldr >> 10) & 0xFFF)
    }
}
