//! The id of a counter, and what its bits say.

use crate::layout::Generation;

/// A counter's `pmcid`. A system-wide event has one for each CPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CounterId(pub u32);

impl CounterId {
    /// No counter, as in the execs of a system-wide log.
    pub const NONE: Self = Self(u32::MAX);

    const CLASS_SHIFT: u32 = 8;
    const MODE_COUNTING: u32 = 1;
    const MODE_PER_PROCESS: u32 = 2;

    /// The width of the class field, which the mode follows.
    fn class_bits(generation: Generation) -> u32 {
        if generation == Generation::B9 { 4 } else { 8 }
    }

    fn has_mode(self, generation: Generation, mode: u32) -> bool {
        let mode_shift = Self::CLASS_SHIFT + Self::class_bits(generation);
        (self.0 >> mode_shift) & mode != 0
    }

    /// Whether it takes samples (`-S`, `-P`) rather than only counting (`-s`, `-p`).
    pub fn is_sampling(self, generation: Generation) -> bool {
        !self.has_mode(generation, Self::MODE_COUNTING)
    }

    /// Whether it follows processes (`-P`, `-p`) rather than a CPU.
    pub fn is_per_process(self, generation: Generation) -> bool {
        self.has_mode(generation, Self::MODE_PER_PROCESS)
    }

    /// The hardware class. B9 keeps only its low four bits.
    pub fn class(self, generation: Generation) -> u8 {
        let mask = (1 << Self::class_bits(generation)) - 1;
        ((self.0 >> Self::CLASS_SHIFT) & mask) as u8
    }
}
