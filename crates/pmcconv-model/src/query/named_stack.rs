//! Turning a stack of named locations into the frames that a view shows.

use super::kernel_roots::KernelRoots;
use super::location_frames::{FrameFlags, LocationFrames};
use super::symbolizer::Symbolizer;
use super::view::Filter;
use crate::profile::ids::{FrameId, ImageId};
use crate::profile::location::Location;
use crate::profile::tables::Profile;

/// A stack as a view shows it.
pub(crate) struct NamedStack<'a> {
    /// Its frames, outermost first.
    pub frames: &'a [FrameId],
    pub flags: FrameFlags,
    /// Each of its images whose file is missing is here once. So is the leaf's image, if its file was
    /// found but has no name for the leaf.
    pub unnamed_images: &'a [ImageId],
}

/// Makes one [`NamedStack`] after another in the same buffers.
#[derive(Default)]
pub(crate) struct StackNamer {
    frames: Vec<FrameId>,
    unnamed_images: Vec<ImageId>,
    kernel_roots: KernelRoots,
}

impl StackNamer {
    /// Names a stack, given its locations and the frames of each, both innermost first. Returns `None`
    /// if the view's filters by function or file drop it.
    #[inline(always)]
    pub fn name(
        &mut self,
        symbolizer: &Symbolizer<'_>,
        locations: impl DoubleEndedIterator<Item = Location> + ExactSizeIterator + Clone,
        location_frames: impl DoubleEndedIterator<Item = LocationFrames> + Clone,
    ) -> Option<NamedStack<'_>> {
        let view = symbolizer.view;
        self.kernel_roots.add(locations.clone());
        let mut flags = self.set_one_frame_each(location_frames.clone());
        if flags.has(FrameFlags::INLINE_CHAIN) || flags.has(FrameFlags::HIDDEN) {
            flags = self.set_frames_with_inlining(symbolizer, location_frames.clone());
        }
        if is_dropped(flags, &view.filter) {
            return None;
        }
        // This is not left to the selector, so that the review of the kernel still sees every stack.
        if let Some(file_filter) = &symbolizer.file_filter
            && !locations.clone().next().is_some_and(|leaf| file_filter.keeps(leaf))
        {
            return None;
        }
        if let Some(frame_filter) = &symbolizer.frame_filter {
            frame_filter.apply(&mut self.frames);
            if self.frames.is_empty() {
                return None;
            }
        }
        if view.collapse_recursion {
            let names = &symbolizer.function_names;
            self.frames.dedup_by(|a, b| names[a.index()] == names[b.index()]);
        }
        if let Some(depth) = view.max_depth {
            self.frames.truncate(depth.get());
        }
        self.unnamed_images.clear();
        if flags.has(FrameFlags::FILE_MISSING) {
            self.list_missing_images(symbolizer.profile, locations.clone());
        }
        // Only the innermost location's flag counts. A kernel sample can have the same flag further out,
        // at the place where it left the program.
        if location_frames.clone().next().is_some_and(|leaf| leaf.flags.has(FrameFlags::UNNAMED_LEAF)) {
            self.unnamed_images.extend(locations.clone().next().and_then(Location::image));
        }
        Some(NamedStack { frames: &self.frames, flags, unnamed_images: &self.unnamed_images })
    }

    /// Hands what was seen of the stacks to the symbolizer, for its review.
    pub fn finish(self, symbolizer: &Symbolizer<'_>) {
        symbolizer.kernel_roots().merge(self.kernel_roots);
    }

    /// Sets the frames as if each location had exactly one, which is usual and needs no branch. The
    /// flags that it returns tell whether that was right.
    #[inline(always)]
    fn set_one_frame_each(&mut self, stack: impl DoubleEndedIterator<Item = LocationFrames>) -> FrameFlags {
        let mut flags = FrameFlags::default();
        self.frames.clear();
        self.frames.extend(stack.rev().map(|location| {
            flags |= location.flags;
            FrameId(location.first)
        }));
        flags
    }

    /// Sets the frames of a stack with inlined functions, and returns the flags of those that show.
    fn set_frames_with_inlining(
        &mut self,
        symbolizer: &Symbolizer<'_>,
        stack: impl DoubleEndedIterator<Item = LocationFrames>,
    ) -> FrameFlags {
        let mut flags = FrameFlags::default();
        self.frames.clear();
        for location in stack.rev() {
            // The outermost location always shows, so that no stack is empty.
            if location.flags.has(FrameFlags::HIDDEN) && !self.frames.is_empty() {
                continue;
            }
            flags |= location.flags;
            if location.flags.has(FrameFlags::INLINE_CHAIN) {
                self.frames.extend_from_slice(symbolizer.inline_chain(location));
            } else {
                self.frames.push(FrameId(location.first));
            }
        }
        flags
    }

    #[inline]
    fn list_missing_images(&mut self, profile: &Profile, stack: impl Iterator<Item = Location>) {
        let images = stack.filter_map(Location::image);
        self.unnamed_images.extend(images.filter(|id| profile.images[id.index()].is_missing()));
        self.unnamed_images.sort_unstable();
        self.unnamed_images.dedup();
    }
}

#[inline(always)]
fn is_dropped(flags: FrameFlags, filter: &Filter) -> bool {
    flags.has(FrameFlags::IGNORED)
        || (filter.no_idle && flags.has(FrameFlags::IDLE))
        || (!filter.focus.is_empty() && !flags.has(FrameFlags::FOCUSED))
}
