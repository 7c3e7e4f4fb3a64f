//! The address that an output gives for a frame.

use pmcconv_model::{Frame, Profile};

/// Returns a frame's address as its file gives it, which does not depend on where the file was loaded.
#[inline]
pub(crate) fn file_address(profile: &Profile, frame: &Frame) -> u64 {
    let base = frame.image.map_or(0, |image| profile.images[image.index()].base);
    base.wrapping_add(frame.offset.unwrap_or(0))
}
