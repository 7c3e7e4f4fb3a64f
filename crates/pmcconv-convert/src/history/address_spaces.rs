//! Address spaces that keep their past.
//!
//! A space is a treap of mappings that is never changed: a change copies one path and gives a new
//! root. So a fork costs nothing, and each change costs the logarithm of the number of mappings.

use pmcconv_model::Location;
use std::collections::TryReserveError;
use std::hash::BuildHasher;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mapping {
    pub start: u64,
    pub len: u64,
    /// Of its first byte.
    pub location: Location,
    /// Whether the length is a guess, which ends at the first evidence against it.
    pub is_guess: bool,
}

impl Mapping {
    pub const NONE: Self = Self { start: 0, len: 0, location: Location::UNKNOWN, is_guess: false };

    /// `addresses`, as far as offsets from `location` can reach.
    pub fn new(addresses: Range<u64>, location: Location) -> Self {
        let len =
            addresses.end.saturating_sub(addresses.start).min(Location::OFFSET_LIMIT - location.offset());
        Self { start: addresses.start, len, location, is_guess: false }
    }

    #[inline]
    pub fn locate(&self, address: u64) -> Option<Location> {
        (address.wrapping_sub(self.start) < self.len).then(|| self.location_of(address))
    }

    /// For an address that is known to lie in it.
    #[inline]
    pub fn location_of(&self, address: u64) -> Location {
        self.location.plus(address.wrapping_sub(self.start))
    }

    /// Moved so that it locates a caller's address at the last byte of its call, `to_call` further on.
    #[inline]
    pub fn of_callers(self, to_call: i64) -> Self {
        Self { start: self.start.wrapping_add_signed(-to_call), location: self.location.at_call(), ..self }
    }

    fn end(&self) -> u64 {
        self.start + self.len
    }
}

/// One state of an address space.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Space(u32);

impl Space {
    pub const EMPTY: Self = Self(0);

    pub fn number(self) -> u32 {
        self.0
    }
}

#[derive(Clone, Copy)]
struct Node {
    below: Space,
    above: Space,
    mapping: u32,
}

#[derive(Default)]
pub(crate) struct AddressSpaces {
    /// `Space(n)` is node `n - 1`.
    nodes: Vec<Node>,
    mappings: Vec<Mapping>,
    /// Nodes after this many were made by the change under way, and need no copying.
    shared: usize,
    /// Random, so that no input can make a tree deep. The shape never shows in a result.
    priorities: foldhash::quality::RandomState,
}

impl AddressSpaces {
    /// A measure of the memory in use.
    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    /// For the changes of one record.
    pub fn make_room(&mut self) -> Result<(), TryReserveError> {
        self.nodes.try_reserve(4096).and_then(|()| self.mappings.try_reserve(128))
    }

    #[inline]
    fn node(&self, space: Space) -> Option<(Node, &Mapping)> {
        let node = *self.nodes.get((space.0 as usize).wrapping_sub(1))?;
        Some((node, &self.mappings[node.mapping as usize]))
    }

    /// The lowest mapping that ends above `address`.
    fn first_above(&self, mut space: Space, address: u64) -> Option<&Mapping> {
        let mut found = None;
        while let Some((node, mapping)) = self.node(space) {
            match mapping.end() > address {
                true if mapping.start <= address => return Some(mapping),
                true => (found, space) = (Some(mapping), node.below),
                false => space = node.above,
            }
        }
        found
    }

    pub fn find(&self, space: Space, address: u64) -> Option<&Mapping> {
        self.first_above(space, address).filter(|mapping| mapping.start <= address)
    }

    /// `space` with `mapping` in place of whatever it covers.
    pub fn map(&mut self, space: Space, mut mapping: Mapping) -> Space {
        if mapping.is_guess {
            let after = self.find(space, mapping.start).map_or(mapping.start, Mapping::end);
            let next = self.first_above(space, after).map_or(u64::MAX, |next| next.start);
            mapping.len = mapping.len.min(next.saturating_sub(mapping.start));
        }
        if mapping.len == 0 {
            space
        } else if self.first_above(space, mapping.start).is_none_or(|next| next.start >= mapping.end()) {
            self.shared = self.nodes.len();
            let leaf = self.leaf(mapping);
            self.insert(space, leaf, (mapping.start, self.priority(self.mappings.len() as u32 - 1)))
        } else {
            self.replace(space, mapping.start..mapping.end(), Some(mapping))
        }
    }

    pub fn unmap(&mut self, space: Space, range: Range<u64>) -> Space {
        let touches =
            !range.is_empty() && self.first_above(space, range.start).is_some_and(|m| m.start < range.end);
        if touches { self.replace(space, range, None) } else { space }
    }

    fn replace(&mut self, space: Space, range: Range<u64>, mapping: Option<Mapping>) -> Space {
        self.shared = self.nodes.len();
        let (below, rest) = self.cut(space, range.start);
        let (_, above) = self.cut(rest, range.end);
        let middle = mapping.map_or(Space::EMPTY, |mapping| self.leaf(mapping));
        let below = self.join(below, middle);
        self.join(below, above)
    }

    /// Adds a leaf that overlaps nothing. This copies one path, where [`Self::replace`] copies several.
    fn insert(&mut self, space: Space, leaf: Space, (start, priority): (u64, u64)) -> Space {
        let Some((mut node, mapping)) = self.node(space) else {
            return leaf;
        };
        if priority > self.priority(node.mapping) {
            let (below, above) = self.cut(space, start);
            return self.changed(leaf, Node { below, above, ..self.nodes[leaf.0 as usize - 1] });
        }
        let side = if start < mapping.start { &mut node.below } else { &mut node.above };
        *side = self.insert(*side, leaf, (start, priority));
        self.changed(space, node)
    }

    fn priority(&self, mapping: u32) -> u64 {
        self.priorities.hash_one(mapping)
    }

    fn leaf(&mut self, mapping: Mapping) -> Space {
        self.mappings.push(mapping);
        self.nodes.push(Node {
            below: Space::EMPTY,
            above: Space::EMPTY,
            mapping: self.mappings.len() as u32 - 1,
        });
        Space(self.nodes.len() as u32)
    }

    fn changed(&mut self, space: Space, node: Node) -> Space {
        let index = space.0 as usize - 1;
        let old = self.nodes[index];
        if index >= self.shared || (old.below, old.above) == (node.below, node.above) {
            self.nodes[index] = node;
            return space;
        }
        self.nodes.push(node);
        Space(self.nodes.len() as u32)
    }

    /// What lies below `at`, and the rest.
    fn cut(&mut self, space: Space, at: u64) -> (Space, Space) {
        let Some((node, &mapping)) = self.node(space) else {
            return (Space::EMPTY, Space::EMPTY);
        };
        if mapping.end() <= at {
            let (above, rest) = self.cut(node.above, at);
            return (self.changed(space, Node { above, ..node }), rest);
        }
        if mapping.start >= at {
            let (rest, below) = self.cut(node.below, at);
            return (rest, self.changed(space, Node { below, ..node }));
        }
        let len = at - mapping.start;
        let front = self.leaf(Mapping { len, ..mapping });
        let back =
            Mapping { start: at, len: mapping.len - len, location: mapping.location.plus(len), ..mapping };
        let back = if mapping.is_guess { Space::EMPTY } else { self.leaf(back) };
        (self.join(node.below, front), self.join(back, node.above))
    }

    fn join(&mut self, low: Space, high: Space) -> Space {
        let (Some((low_node, _)), Some((high_node, _))) = (self.node(low), self.node(high)) else {
            return if low == Space::EMPTY { high } else { low };
        };
        if self.priority(low_node.mapping) > self.priority(high_node.mapping) {
            let above = self.join(low_node.above, high);
            self.changed(low, Node { above, ..low_node })
        } else {
            let below = self.join(low, high_node.below);
            self.changed(high, Node { below, ..high_node })
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use pmcconv_model::ImageId;

    #[test]
    fn every_past_state_agrees_with_a_plain_array() {
        let (mut random, mut spaces) = (fastrand::Rng::with_seed(1), AddressSpaces::default());
        let mut states = vec![(Space::EMPTY, [None; 64])];
        for image in 0..500 {
            let (space, mut plain) = states[random.usize(states.len().saturating_sub(3)..states.len())];
            let start = random.u64(..60);
            let range = start..(start + random.u64(1..12)).min(64);
            let mapping =
                random.bool().then(|| Mapping::new(range.clone(), Location::new(ImageId(image), 0)));
            range
                .clone()
                .for_each(|address| plain[address as usize] = mapping.and_then(|m| m.locate(address)));
            let space = match mapping {
                Some(mapping) => spaces.map(space, mapping),
                None => spaces.unmap(space, range),
            };
            states.push((space, plain));
        }
        for (space, plain) in states {
            let found = (0..64).map(|address| spaces.find(space, address).and_then(|m| m.locate(address)));
            assert_eq!(found.collect::<Vec<_>>(), plain);
        }
    }

    #[test]
    fn a_guessed_extent_stops_at_its_neighbours_whichever_came_first() {
        let guess = |image, start| Mapping {
            is_guess: true,
            ..Mapping::new(start..start + 1000, Location::new(ImageId(image), 0))
        };
        let mut spaces = AddressSpaces::default();
        let space = [guess(0, 100), guess(1, 500), guess(2, 300)]
            .into_iter()
            .fold(Space::EMPTY, |s, m| spaces.map(s, m));
        let space = spaces.unmap(space, 600..700);
        let images = [100, 299, 300, 499, 500, 600, 800].map(|at| spaces.find(space, at).map(|m| m.start));
        assert_eq!(images, [Some(100), Some(100), Some(300), Some(300), Some(500), None, None]);
    }
}
