//! From a chain of addresses, at a moment, to places in images.

use super::address_spaces::{Mapping, Space};
use super::{History, RawTime, Side};
use pmcconv_model::Location;

/// A process's stacks run through a handful of files.
const RECENT: usize = 8;

/// The mappings last used in one space.
#[derive(Clone, Copy)]
struct Recent {
    space: Space,
    mappings: [Mapping; RECENT],
    /// How many were ever added. The oldest makes way.
    count: usize,
}

impl Recent {
    const NONE: Self = Self { space: Space::EMPTY, mappings: [Mapping::NONE; RECENT], count: 0 };

    /// Which one it is cannot be predicted, so this has no branches.
    #[inline(always)]
    fn position(&self, address: u64) -> Option<usize> {
        let holds = |mapping: &Mapping| u32::from(mapping.locate(address).is_some());
        let holders = self.mappings.iter().rev().fold(0, |bits, mapping| 2 * bits + holds(mapping));
        Some(holders.trailing_zeros() as usize).filter(|&index| index < RECENT)
    }
}

/// Remembers recent mappings on each side, since most frames lie in the same as their neighbour.
pub(crate) struct Locator<'a> {
    history: &'a History,
    recent: [Recent; 2],
}

impl<'a> Locator<'a> {
    pub fn new(history: &'a History) -> Self {
        Self { history, recent: [Recent::NONE; 2] }
    }

    #[inline(always)]
    fn recent(&mut self, side: Side, space: Space) -> &mut Recent {
        let recent = &mut self.recent[usize::from(side == Side::Kernel)];
        if recent.space != space {
            *recent = Recent { space, ..Recent::NONE };
        }
        recent
    }

    /// Appends the locations of an interrupted instruction and then its callers. `to_call` leads
    /// from each of those to the last byte of its call.
    #[inline(always)]
    pub fn append(
        &mut self,
        side: Side,
        moment: RawTime,
        mut chain: impl Iterator<Item = u64>,
        to_call: i64,
        out: &mut Vec<Location>,
    ) {
        let Some(leaf) = chain.next() else {
            return;
        };
        let space = self.history.states(side).at(moment);
        let recent = self.recent(side, space);
        let (space, leaf, mut calls) = match recent.position(leaf).map(|index| &recent.mappings[index]) {
            Some(mapping) => (space, mapping.location_of(leaf), mapping.of_callers(to_call)),
            None => self.begin_elsewhere((side, space, moment), leaf, to_call),
        };
        out.push(leaf);
        out.extend(chain.map(move |caller| {
            calls.locate(caller).unwrap_or_else(|| {
                let call = caller.wrapping_add_signed(to_call);
                let Some(mapping) = self.mapping(side, space, call) else {
                    return self.history.locate(side, moment, call).at_call();
                };
                calls = mapping.of_callers(to_call);
                calls.location_of(caller)
            })
        }));
    }

    #[inline(never)]
    fn mapping(&mut self, side: Side, space: Space, address: u64) -> Option<&Mapping> {
        let (history, recent) = (self.history, self.recent(side, space));
        let index = recent.position(address).or_else(|| {
            let index = recent.count % RECENT;
            recent.mappings[index] = *history.spaces.find(space, address)?;
            recent.count += 1;
            Some(index)
        });
        recent.mappings.get(index?)
    }

    /// For a leaf in no recent mapping: its sample's space, its location, and its mapping for callers.
    #[inline(never)]
    fn begin_elsewhere(
        &mut self,
        (side, space, moment): (Side, Space, RawTime),
        leaf: u64,
        to_call: i64,
    ) -> (Space, Location, Mapping) {
        let history = self.history;
        let own = self.mapping(side, space, leaf).map(|mapping| (space, mapping));
        match own.or_else(|| history.neighbour_with(side, moment, leaf)) {
            Some((space, mapping)) => (space, mapping.location_of(leaf), mapping.of_callers(to_call)),
            None => (space, side.unmapped(leaf), Mapping::NONE),
        }
    }

    /// An address in a space that [`History::steady_kernel`] gave. `last` is the mapping to try first.
    #[inline(always)]
    pub fn in_kernel(&mut self, space: Space, address: u64, last: &mut Mapping) -> Location {
        last.locate(address).unwrap_or_else(|| {
            *last = self.mapping(Side::Kernel, space, address).copied().unwrap_or(Mapping::NONE);
            last.locate(address).unwrap_or_else(|| Side::Kernel.unmapped(address))
        })
    }
}

/// Drops an outermost address that is in no mapping, above one that is: the frame pointers led one
/// step past the entry point. The stack starts at `start`.
#[inline]
pub(crate) fn drop_junk_root(locations: &mut Vec<Location>, start: usize) {
    if matches!(locations[start..], [.., inner, outermost] if outermost.image().is_none() && inner.image().is_some())
    {
        locations.pop();
    }
}
