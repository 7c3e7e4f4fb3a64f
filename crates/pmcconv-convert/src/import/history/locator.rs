//! From an address, at a moment, to a place in an image.

use super::spaces::{Mapping, Space};
use super::{History, Moment, States};
use pmcconv_model::{ImageId, Location, ProcessId};
use std::ops::RangeInclusive;

/// Whose addresses are meant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    Kernel,
    User(ProcessId),
}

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

    #[inline]
    fn states(&self, side: Side) -> &'a States {
        match side {
            Side::Kernel => &self.history.kernel,
            Side::User(process) => &self.history.life(process).states,
        }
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
        moment: Moment,
        mut chain: impl Iterator<Item = u64>,
        to_call: i64,
        out: &mut Vec<Location>,
    ) {
        let Some(leaf) = chain.next() else {
            return;
        };
        let space = self.states(side).at(moment);
        let recent = self.recent(side, space);
        let (space, leaf, mut calls) = match recent.position(leaf).map(|index| &recent.mappings[index]) {
            Some(mapping) => (space, mapping.location_of(leaf), mapping.of_callers(to_call)),
            None => {
                let (space, mapping) = self.surroundings_of_leaf(side, space, moment, leaf);
                (
                    space,
                    mapping.locate(leaf).unwrap_or_else(|| unmapped(side, leaf)),
                    mapping.of_callers(to_call),
                )
            }
        };
        out.push(leaf);
        out.extend(chain.map(move |caller| {
            calls.locate(caller).unwrap_or_else(|| {
                let call = caller.wrapping_add_signed(to_call);
                let Some(mapping) = self.mapping(side, space, call) else {
                    return self.locate(side, moment, call).at_call();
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

    /// Records are stamped a little early or late. So if the instruction is not in `space`, the whole
    /// sample may belong to a neighbouring state, even across an exec.
    #[inline(never)]
    fn surroundings_of_leaf(
        &mut self,
        side: Side,
        space: Space,
        moment: Moment,
        leaf: u64,
    ) -> (Space, Mapping) {
        if let Some(&mapping) = self.mapping(side, space, leaf) {
            return (space, mapping);
        }
        let (history, short) = (self.history, self.history.tolerance.short);
        let (earlier, later) = (moment.saturating_sub(short), moment.saturating_add(short));
        let life = if let Side::User(process) = side { Some(history.life(process)) } else { None };
        let before = life.filter(|life| life.start > earlier).and_then(|life| life.before_exec);
        let after = life
            .and_then(|life| life.after_exec)
            .map(|id| history.life(id))
            .filter(|life| life.start < later);
        let across =
            [before.map(|id| history.life(id).states.current()), after.map(|life| life.states.at(later))];
        let mut spaces = self.neighbours(side, moment).chain(across.into_iter().flatten());
        spaces
            .find_map(|other| Some((other, *history.spaces.find(other, leaf)?)))
            .unwrap_or((space, Mapping::NONE))
    }

    /// An address in a space that [`History::steady_kernel`] gave. `last` is the mapping to try first.
    #[inline(always)]
    pub fn in_kernel(&mut self, space: Space, address: u64, last: &mut Mapping) -> Location {
        last.locate(address).unwrap_or_else(|| {
            *last = self.mapping(Side::Kernel, space, address).copied().unwrap_or(Mapping::NONE);
            last.locate(address).unwrap_or_else(|| unmapped(Side::Kernel, address))
        })
    }

    /// One address, exactly as given.
    #[inline(never)]
    pub fn locate(&self, side: Side, moment: Moment, address: u64) -> Location {
        let (space, find) = (self.states(side).at(moment), |space| self.history.spaces.find(space, address));
        let mapping = find(space)
            .or_else(|| self.neighbours(side, moment).filter(|&other| other != space).find_map(find));
        mapping.and_then(|mapping| mapping.locate(address)).unwrap_or_else(|| unmapped(side, address))
    }

    /// The states of the same lifetime that are close in time. The opening list of mappings counts
    /// as close, since it is written while samples are already taken.
    fn neighbours(&self, side: Side, moment: Moment) -> impl Iterator<Item = Space> + use<'a> {
        let (states, tolerance) = (self.states(side), self.history.tolerance);
        let was_running =
            if let Side::User(process) = side { self.history.life(process).was_running() } else { true };
        let listed =
            states.0.first().filter(|_| was_running).map(|&(first, _)| first.saturating_add(tolerance.long));
        let near = [moment.saturating_add(tolerance.short), moment.saturating_sub(tolerance.short)];
        near.into_iter().chain(listed.filter(|&listed| moment < listed)).map(|moment| states.at(moment))
    }

    /// The program that an unmapped user address of this process may lie in.
    #[inline]
    pub fn unplaced(&self, process: ProcessId) -> Option<ImageId> {
        self.history.life(process).unplaced
    }
}

impl History {
    /// The kernel's space, if no other can have a say in what an address means at any of these moments.
    pub fn steady_kernel(&self, moments: RangeInclusive<Moment>) -> Option<Space> {
        let (states, tolerance) = (&self.kernel.0, self.tolerance);
        let listed = states.first().map_or(Moment::MIN, |&(first, _)| first.saturating_add(tolerance.long));
        let (from, until) =
            (moments.start().saturating_sub(tolerance.short), moments.end().saturating_add(tolerance.short));
        let passed = |moment: Moment| states.partition_point(|&(at, _)| at <= moment);
        (passed(from) == passed(until.max(listed))).then(|| self.kernel.at(from))
    }
}

fn unmapped(side: Side, address: u64) -> Location {
    Location::unmapped(address).in_kernel(side == Side::Kernel)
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
