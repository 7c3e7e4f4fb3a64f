//! Address spaces that keep their past.
//!
//! A space is a treap (a search tree that random priorities keep shallow) of mappings, and is never changed.
//! A change copies the path from the root to the mapping, and gives a new root. For example, to map D into
//! the tree `B(A, C)` makes the nodes of `B'(A, C'(D))`, and both trees share A. So a fork costs nothing, and
//! each change costs the logarithm of the number of mappings.

use pmcconv_model::Location;
use std::collections::TryReserveError;
use std::hash::BuildHasher;
use std::ops::Range;

/// One record adds no more than these, even if it maps every code segment of a program and its linker.
const NODES_PER_RECORD: usize = 4096;
const MAPPINGS_PER_RECORD: usize = 128;

/// A range of addresses that holds part of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mapping {
    pub start: u64,
    pub len: u64,
    /// The location of its first byte.
    pub location: Location,
    /// Whether its length is a guess. Such a mapping ends where another begins, or where a range is unmapped.
    pub is_guess: bool,
}

impl Mapping {
    /// A mapping that holds no address.
    pub const NONE: Self = Self { start: 0, len: 0, location: Location::UNKNOWN, is_guess: false };

    /// Maps `addresses`, or as many of them as offsets from `location` can reach.
    pub fn new(addresses: Range<u64>, location: Location) -> Self {
        let reach = Location::OFFSET_LIMIT - location.offset();
        let len = addresses.end.saturating_sub(addresses.start).min(reach);
        Self { start: addresses.start, len, location, is_guess: false }
    }

    #[inline]
    pub fn locate(&self, address: u64) -> Option<Location> {
        (address.wrapping_sub(self.start) < self.len).then(|| self.location_of(address))
    }

    /// Locates an address that is known to lie in this mapping.
    #[inline]
    pub fn location_of(&self, address: u64) -> Location {
        self.location.plus(address.wrapping_sub(self.start))
    }

    /// Returns a moved copy, which locates a caller's address at the last byte of its call instruction. That
    /// byte lies `to_call` further on.
    #[inline]
    pub(super) fn for_callers(self, to_call: i64) -> Self {
        Self { start: self.start.wrapping_add_signed(-to_call), location: self.location.at_call(), ..self }
    }

    fn end(&self) -> u64 {
        self.start + self.len
    }
}

/// One state of an address space. It is the number of its tree's root node, counted from 1.
///
/// Each change that leaves something mapped gives a new number. So whether two states are equal depends on
/// their past alone, and not on the random shape of their trees.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Space(u32);

impl Space {
    pub const EMPTY: Self = Self(0);

    pub fn number(self) -> u32 {
        self.0
    }

    /// Returns the index of its root node. That of the empty space is past the end of any list.
    #[inline]
    fn index(self) -> usize {
        (self.0 as usize).wrapping_sub(1)
    }
}

#[derive(Clone, Copy)]
struct Node {
    below: Space,
    above: Space,
    /// An index into [`AddressSpaces::mappings`].
    mapping: u32,
}

/// The mappings on either side of an address.
struct Split {
    below: Space,
    above: Space,
}

/// The nodes of every state of every address space in a recording.
#[derive(Default)]
pub(super) struct AddressSpaces {
    nodes: Vec<Node>,
    mappings: Vec<Mapping>,
    /// Earlier states may share this many nodes. The change under way made the rest, and may alter them.
    shared_count: usize,
    /// Priorities are random, so that no input can make a tree deep. A tree's shape never shows in a result.
    priorities: foldhash::quality::RandomState,
}

impl AddressSpaces {
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn reserve_for_record(&mut self) -> Result<(), TryReserveError> {
        self.nodes.try_reserve(NODES_PER_RECORD)?;
        self.mappings.try_reserve(MAPPINGS_PER_RECORD)
    }

    pub fn shrink_to_fit(&mut self) {
        self.nodes.shrink_to_fit();
        self.mappings.shrink_to_fit();
    }

    /// Returns the mapping that holds `address`.
    pub fn find(&self, space: Space, address: u64) -> Option<&Mapping> {
        self.first_ending_above(space, address).filter(|mapping| mapping.start <= address)
    }

    /// Returns `space` with `mapping` in place of whatever it covers.
    pub fn map(&mut self, space: Space, mut mapping: Mapping) -> Space {
        if mapping.is_guess {
            mapping.len = mapping.len.min(self.distance_to_next(space, mapping.start));
        }
        if mapping.len == 0 {
            return space;
        }
        let range = mapping.start..mapping.end();
        if self.overlaps(space, &range) {
            return self.replace(space, range, Some(mapping));
        }
        self.shared_count = self.nodes.len();
        let leaf = self.add_leaf(mapping);
        let priority = self.priority(self.nodes[leaf.index()]);
        self.insert(space, leaf, mapping.start, priority)
    }

    /// Returns `space` with nothing mapped in `range`.
    pub fn unmap(&mut self, space: Space, range: Range<u64>) -> Space {
        if !range.is_empty() && self.overlaps(space, &range) {
            self.replace(space, range, None)
        } else {
            space
        }
    }

    #[inline]
    fn root(&self, space: Space) -> Option<Node> {
        self.nodes.get(space.index()).copied()
    }

    #[inline]
    fn mapping(&self, node: Node) -> &Mapping {
        &self.mappings[node.mapping as usize]
    }

    fn priority(&self, node: Node) -> u64 {
        self.priorities.hash_one(node.mapping)
    }

    fn first_ending_above(&self, mut space: Space, address: u64) -> Option<&Mapping> {
        let mut lowest_so_far = None;
        while let Some(node) = self.root(space) {
            let mapping = self.mapping(node);
            if mapping.end() <= address {
                space = node.above;
            } else if mapping.start <= address {
                return Some(mapping);
            } else {
                lowest_so_far = Some(mapping);
                space = node.below;
            }
        }
        lowest_so_far
    }

    fn overlaps(&self, space: Space, range: &Range<u64>) -> bool {
        self.first_ending_above(space, range.start).is_some_and(|mapping| mapping.start < range.end)
    }

    /// Returns how far above `address` the next mapping starts. One that holds `address` does not count.
    fn distance_to_next(&self, space: Space, address: u64) -> u64 {
        let after = self.find(space, address).map_or(address, Mapping::end);
        let next_start = self.first_ending_above(space, after).map_or(u64::MAX, |next| next.start);
        next_start.saturating_sub(address)
    }

    /// Cuts `range` out of `space`, and puts `mapping` in its place.
    fn replace(&mut self, space: Space, range: Range<u64>, mapping: Option<Mapping>) -> Space {
        self.shared_count = self.nodes.len();
        let at_start = self.split(space, range.start);
        let at_end = self.split(at_start.above, range.end);
        let middle = mapping.map_or(Space::EMPTY, |mapping| self.add_leaf(mapping));
        let below = self.join(at_start.below, middle);
        let joined = self.join(below, at_end.above);
        // What an unmapping leaves can be, by chance, the whole tree of an earlier state.
        match self.root(joined) {
            Some(root) if joined.index() < self.shared_count => self.add_node(root),
            _ => joined,
        }
    }

    /// Inserts a leaf that overlaps nothing. This copies one path, where [`Self::replace`] copies several.
    fn insert(&mut self, space: Space, leaf: Space, leaf_start: u64, leaf_priority: u64) -> Space {
        let Some(mut root) = self.root(space) else {
            return leaf;
        };
        if leaf_priority > self.priority(root) {
            let Split { below, above } = self.split(space, leaf_start);
            return self.with_root(leaf, Node { below, above, ..self.nodes[leaf.index()] });
        }
        let child = if leaf_start < self.mapping(root).start { &mut root.below } else { &mut root.above };
        *child = self.insert(*child, leaf, leaf_start, leaf_priority);
        self.with_root(space, root)
    }

    fn add_leaf(&mut self, mapping: Mapping) -> Space {
        let index = self.mappings.len() as u32;
        self.mappings.push(mapping);
        self.add_node(Node { below: Space::EMPTY, above: Space::EMPTY, mapping: index })
    }

    fn add_node(&mut self, node: Node) -> Space {
        self.nodes.push(node);
        Space(self.nodes.len() as u32)
    }

    /// Returns `space` with other children at its root. The root is copied if an earlier state may share it.
    fn with_root(&mut self, space: Space, root: Node) -> Space {
        let old = &mut self.nodes[space.index()];
        let is_unchanged = old.below == root.below && old.above == root.above;
        if is_unchanged || space.index() >= self.shared_count {
            *old = root;
            space
        } else {
            self.add_node(root)
        }
    }

    /// Splits a space at an address. A mapping that lies across the address is cut in two.
    fn split(&mut self, space: Space, address: u64) -> Split {
        let Some(root) = self.root(space) else {
            return Split { below: Space::EMPTY, above: Space::EMPTY };
        };
        let mapping = *self.mapping(root);
        if mapping.end() <= address {
            let child = self.split(root.above, address);
            let below = self.with_root(space, Node { above: child.below, ..root });
            return Split { below, above: child.above };
        }
        if mapping.start >= address {
            let child = self.split(root.below, address);
            let above = self.with_root(space, Node { below: child.above, ..root });
            return Split { below: child.below, above };
        }
        let front_len = address - mapping.start;
        let front = self.add_leaf(Mapping { len: front_len, ..mapping });
        let back = if mapping.is_guess {
            Space::EMPTY
        } else {
            let location = mapping.location.plus(front_len);
            self.add_leaf(Mapping { start: address, len: mapping.len - front_len, location, ..mapping })
        };
        Split { below: self.join(root.below, front), above: self.join(back, root.above) }
    }

    /// Joins two spaces, of which `low` lies wholly below `high`.
    fn join(&mut self, low: Space, high: Space) -> Space {
        let Some(low_root) = self.root(low) else {
            return high;
        };
        let Some(high_root) = self.root(high) else {
            return low;
        };
        if self.priority(low_root) > self.priority(high_root) {
            let above = self.join(low_root.above, high);
            self.with_root(low, Node { above, ..low_root })
        } else {
            let below = self.join(low, high_root.below);
            self.with_root(high, Node { below, ..high_root })
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use pmcconv_model::ImageId;

    const ADDRESS_COUNT: u64 = 64;

    /// A state, and the location that each address should have in it.
    #[derive(Clone, Copy)]
    struct State {
        space: Space,
        expected: [Option<Location>; ADDRESS_COUNT as usize],
    }

    #[test]
    fn every_past_state_agrees_with_a_plain_array() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut spaces = AddressSpaces::default();
        let mut states = vec![State { space: Space::EMPTY, expected: [None; ADDRESS_COUNT as usize] }];
        for image in 0..500 {
            // To go on from an older state is what a fork does.
            let mut state = states[random.usize(states.len().saturating_sub(3)..states.len())];
            let start = random.u64(..ADDRESS_COUNT);
            let range = start..(start + random.u64(1..12)).min(ADDRESS_COUNT);
            let mapping =
                random.bool().then(|| Mapping::new(range.clone(), Location::new(ImageId(image), 0)));
            for address in range.clone() {
                state.expected[address as usize] = mapping.and_then(|mapping| mapping.locate(address));
            }
            state.space = match mapping {
                Some(mapping) => spaces.map(state.space, mapping),
                None => spaces.unmap(state.space, range),
            };
            states.push(state);
        }
        for State { space, expected } in states {
            let locate = |address| spaces.find(space, address)?.locate(address);
            assert_eq!((0..ADDRESS_COUNT).map(locate).collect::<Vec<_>>(), expected);
        }
    }

    #[test]
    fn a_change_never_gives_an_earlier_state_whatever_the_shape_of_the_tree() {
        let mut random = fastrand::Rng::with_seed(2);
        let mut spaces = AddressSpaces::default();
        let mapping_at = |start| Mapping::new(start..start + 1, Location::new(ImageId(0), 0));
        let mut space = spaces.map(Space::EMPTY, mapping_at(ADDRESS_COUNT));
        for _ in 0..500 {
            let start = random.u64(..ADDRESS_COUNT);
            let mapped = spaces.map(space, mapping_at(start));
            let unmapped = spaces.unmap(mapped, start..start + 1);
            assert!(space.number() < mapped.number() && mapped.number() < unmapped.number());
            space = unmapped;
        }
    }

    #[test]
    fn a_guessed_extent_stops_at_its_neighbours_whichever_came_first() {
        let mut spaces = AddressSpaces::default();
        let mut space = Space::EMPTY;
        for start in [100, 500, 300] {
            let mapping = Mapping::new(start..start + 1000, Location::new(ImageId(0), 0));
            space = spaces.map(space, Mapping { is_guess: true, ..mapping });
        }
        space = spaces.unmap(space, 600..700);
        let start_at = |address| spaces.find(space, address).map(|mapping| mapping.start);
        let starts = [100, 299, 300, 499, 500, 600, 800].map(start_at);
        assert_eq!(starts, [Some(100), Some(100), Some(300), Some(300), Some(500), None, None]);
    }
}
