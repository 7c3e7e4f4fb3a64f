//! Indexes into a profile's tables, each of its own type.

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            /// The id of the table's entry at `index`.
            #[inline]
            pub fn at(index: usize) -> Self {
                Self(index as u32)
            }

            /// The index of its entry in the table.
            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    /// An entry of [`crate::Profile::events`].
    EventId
    /// An entry of [`crate::Profile::processes`].
    ProcessId
    /// An entry of [`crate::Profile::threads`].
    ThreadId
    /// An entry of [`crate::Profile::images`].
    ImageId
    /// An entry of [`crate::Stacks::frames`], or of a stream's frames.
    FrameId
    /// An entry of [`crate::Stacks::groups`].
    GroupId
}

/// A CPU's number on the recorded machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cpu(pub u16);
