//! From an address, at a moment, to a place in an image.

use super::spaces::{Mapping, Space};
use super::{History, Moment, States};
use pmcconv_model::{ImageId, Location, ProcessId};

/// Whose addresses are meant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    Kernel,
    User(ProcessId),
}

/// Remembers the last mapping on each side, since most frames lie in the same as their neighbour.
pub(crate) struct Locator<'a> {
    history: &'a History,
    recent: [(Space, Mapping); 2],
}

impl<'a> Locator<'a> {
    pub fn new(history: &'a History) -> Self {
        Self { history, recent: [(Space::EMPTY, Mapping::NONE); 2] }
    }

    #[inline]
    fn states(&self, side: Side) -> &'a States {
        match side {
            Side::Kernel => &self.history.kernel,
            Side::User(process) => &self.history.life(process).states,
        }
    }

    /// Appends the locations of an interrupted instruction and then its callers. `to_call` leads
    /// from each of those to the last byte of its call.
    #[inline(always)]
    pub fn append(&mut self, side: Side, moment: Moment, chain: &[u64], to_call: i64, out: &mut Vec<Location>) {
        let Some((&leaf, callers)) = chain.split_first() else {
            return;
        };
        let (space, slot) = (self.states(side).at(moment), usize::from(side == Side::Kernel));
        let mut recent = if self.recent[slot].0 == space { self.recent[slot].1 } else { Mapping::NONE };
        let mut locate = |address| {
            recent.locate(address).unwrap_or_else(|| {
                let (location, mapping) = self.search(side, space, moment, address);
                recent = mapping.unwrap_or(recent);
                location
            })
        };
        out.push(locate(leaf));
        out.extend(callers.iter().map(|caller| locate(caller.wrapping_add_signed(to_call)).at_call()));
        self.recent[slot] = (space, recent);
    }

    /// One address, exactly as given.
    pub fn locate(&self, side: Side, moment: Moment, address: u64) -> Location {
        self.search(side, self.states(side).at(moment), moment, address).0
    }

    /// The location, and its mapping if that is in `space` itself.
    #[inline(never)]
    fn search(&self, side: Side, space: Space, moment: Moment, address: u64) -> (Location, Option<Mapping>) {
        let find = |space| self.history.spaces.find(space, address).copied();
        let own = find(space);
        let nearby = || self.neighbours(side, moment).filter(|&other| other != space).find_map(find);
        let location = own.or_else(nearby).and_then(|mapping| mapping.locate(address));
        (location.unwrap_or_else(|| Location::unmapped(address).in_kernel(side == Side::Kernel)), own)
    }

    /// The states that a sample may really belong to: records are stamped a little early or late,
    /// and the opening list of mappings is written while samples are already taken.
    fn neighbours(&self, side: Side, moment: Moment) -> impl Iterator<Item = Space> {
        let (history, states) = (self.history, self.states(side));
        let (short, long) = (history.tolerance.short, history.tolerance.long);
        let (earlier, later) = (moment.saturating_sub(short), moment.saturating_add(short));
        let life = if let Side::User(process) = side { Some(history.life(process)) } else { None };
        let opening = states.0.first().filter(|_| life.is_none_or(|life| life.was_running()));
        let listed = opening.map(|&(first, _)| first.saturating_add(long)).filter(|&listed| moment < listed);
        let before = life.filter(|life| life.start > earlier).and_then(|life| life.before_exec);
        let after = life.and_then(|life| life.after_exec).map(|id| history.life(id)).filter(|life| life.start < later);
        let states = [
            Some(states.at(later)),
            Some(states.at(earlier)),
            listed.map(|listed| states.at(listed)),
            before.map(|id| history.life(id).states.current()),
            after.map(|life| life.states.at(later)),
        ];
        states.into_iter().flatten()
    }

    /// The program that an unmapped user address of this process may lie in.
    #[inline]
    pub fn unplaced(&self, process: ProcessId) -> Option<ImageId> {
        self.history.life(process).unplaced
    }
}

/// Drops an outermost address that is in no mapping, above one that is: the frame pointers led one
/// step past the entry point. The stack starts at `start`.
#[inline]
pub(crate) fn drop_junk_root(locations: &mut Vec<Location>, start: usize) {
    if matches!(locations[start..], [.., inner, outermost] if outermost.image().is_none() && inner.image().is_some()) {
        locations.pop();
    }
}
