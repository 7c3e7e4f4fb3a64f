//! Which CPUs can run a file.

use std::fmt;

/// An instruction set, with its 32- and 64-bit forms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names are the architectures'")]
pub enum Family {
    X86,
    Arm,
    PowerPc,
    Mips,
    RiscV,
}

/// What a file was built for, or what a recording ran on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Machine {
    /// The instruction set, if it is known.
    pub family: Option<Family>,
    /// Whether addresses have 64 bits.
    pub is_wide: bool,
    /// Whether the most significant byte comes first.
    pub is_big_endian: bool,
}

impl Machine {
    pub(crate) fn of<'a>(file: &impl object::Object<'a>) -> Self {
        use object::Architecture::*;
        let family = match file.architecture() {
            I386 | X86_64 | X86_64_X32 => Some(Family::X86),
            Arm | Aarch64 | Aarch64_Ilp32 => Some(Family::Arm),
            PowerPc | PowerPc64 => Some(Family::PowerPc),
            Mips | Mips64 | Mips64_N32 => Some(Family::Mips),
            Riscv32 | Riscv64 => Some(Family::RiscV),
            _ => None,
        };
        Self { family, is_wide: file.is_64(), is_big_endian: !file.is_little_endian() }
    }

    /// Whether this machine can run `file`. A 64-bit kernel runs 32-bit programs, but loads only its own
    /// kind of module.
    pub(crate) fn runs(self, file: Self, is_kernel: bool) -> bool {
        self.family.is_none_or(|family| file.family == Some(family))
            && self.is_big_endian == file.is_big_endian
            && (self.is_wide == file.is_wide || (self.is_wide && !is_kernel))
    }
}

impl fmt::Display for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let by_width = |narrow, wide| if self.is_wide { wide } else { narrow };
        f.write_str(match self.family {
            Some(Family::X86) => by_width("i386", "amd64"),
            Some(Family::Arm) => by_width("arm", "arm64"),
            Some(Family::PowerPc) if self.is_big_endian => by_width("powerpc", "powerpc64"),
            Some(Family::PowerPc) => by_width("powerpcle", "powerpc64le"),
            Some(Family::Mips) if self.is_big_endian => by_width("mips", "mips64"),
            Some(Family::Mips) => by_width("mipsel", "mips64el"),
            Some(Family::RiscV) => by_width("riscv32", "riscv64"),
            None if self.is_big_endian => by_width("32-bit big-endian", "64-bit big-endian"),
            None => by_width("32-bit little-endian", "64-bit little-endian"),
        })
    }
}
