//! What is kept of a location once it has been named.

use std::ops::BitOrAssign;

/// What filters and accounts need to know of a location's frames. The flags of a stack are the union
/// of those of its locations.
#[derive(Clone, Copy, Default)]
pub(crate) struct FrameFlags(u8);

impl FrameFlags {
    /// A function matches [`crate::Filter::focus`].
    pub const FOCUSED: Self = Self(1 << 0);
    /// A function matches [`crate::Filter::ignore`].
    pub const IGNORED: Self = Self(1 << 1);
    /// A function is the idle loop.
    pub const IDLE: Self = Self(1 << 2);
    /// The image's file is missing.
    pub const FILE_MISSING: Self = Self(1 << 3);
    /// The location has only inlined functions, and the view hides those.
    pub const HIDDEN: Self = Self(1 << 4);
    /// The location has several frames, because functions were inlined there.
    pub const INLINE_CHAIN: Self = Self(1 << 5);
    /// The location is no call, and has no name although its image's file was found.
    pub const UNNAMED_LEAF: Self = Self(1 << 6);
    /// The location is no call, and is in the kernel but in no image.
    pub const STRAY_LEAF: Self = Self(1 << 7);

    #[inline(always)]
    pub fn has(self, flag: Self) -> bool {
        self.0 & flag.0 != 0
    }
}

impl BitOrAssign for FrameFlags {
    #[inline(always)]
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// The frames of one location. It is one word, because one is looked up for every level of a new stack.
#[derive(Clone, Copy, Default)]
pub(crate) struct LocationFrames {
    /// This is the id of the only frame, or else where the frames start in the symbolizer's inline chains.
    pub first: u32,
    pub len: u16,
    pub flags: FrameFlags,
}
