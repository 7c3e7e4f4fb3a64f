//! Where the kernel's stacks begin, which shows whether the right kernel names them.
//!
//! A root here is the outermost kernel location of a stack, as in a call tree. It is not a folder.

use crate::profile::ids::ImageId;
use crate::profile::location::Location;
use foldhash::HashMap;

/// A shallower stack is often one whose walk failed, as it does in the first instructions of a trap.
const MIN_DEPTH: usize = 3;

/// The fewest and the most kernel frames of the stacks that have one root.
#[derive(Clone, Copy)]
struct Depths {
    least: usize,
    most: usize,
}

/// The outermost kernel frames of some stacks.
#[derive(Default)]
pub(crate) struct KernelRoots(HashMap<Location, Depths>);

impl KernelRoots {
    /// Notes the root of a stack, which is given innermost first.
    #[inline]
    pub fn add(&mut self, stack: impl DoubleEndedIterator<Item = Location> + ExactSizeIterator + Clone) {
        if stack.clone().next().is_some_and(Location::is_kernel)
            && let Some((index, root)) = stack.enumerate().rfind(|(_, location)| location.is_kernel())
            && index + 1 >= MIN_DEPTH
            && root.is_call()
        {
            self.widen(root, Depths { least: index + 1, most: index + 1 });
        }
    }

    pub fn merge(&mut self, other: Self) {
        for (root, depths) in other.0 {
            self.widen(root, depths);
        }
    }

    #[inline]
    fn widen(&mut self, root: Location, depths: Depths) {
        let known = self.0.entry(root).or_insert(depths);
        known.least = known.least.min(depths.least);
        known.most = known.most.max(depths.most);
    }

    /// Returns the sorted offsets in `image` at which whole stacks begin. The deepest stacks may have been
    /// cut at the recorder's limit, and so may those one shorter, whose last frame was dropped as junk.
    pub fn of_whole_stacks(&self, image: ImageId) -> Vec<u64> {
        let in_image = self.0.iter().filter(|(root, _)| root.image() == Some(image));
        let limit = in_image.clone().map(|(_, depths)| depths.most).max().unwrap_or_default();
        let whole = in_image.filter(|(_, depths)| depths.least + 1 < limit);
        let mut offsets: Vec<_> = whole.map(|(root, _)| root.offset()).collect();
        offsets.sort_unstable();
        offsets
    }
}
