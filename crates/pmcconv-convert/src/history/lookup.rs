//! What an address meant at a moment, allowing for records that are stamped a little early or late.

use super::address_spaces::{Mapping, Space};
use super::{History, RawTime, States};
use pmcconv_model::{Location, ProcessId};
use std::ops::RangeInclusive;

/// Whose addresses are meant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    Kernel,
    User(ProcessId),
}

impl Side {
    pub(super) fn unmapped(self, address: u64) -> Location {
        Location::unmapped(address).in_kernel(self == Self::Kernel)
    }
}

impl History {
    #[inline]
    pub(super) fn states(&self, side: Side) -> &States {
        match side {
            Side::Kernel => &self.kernel,
            Side::User(process) => &self.lifetime(process).states,
        }
    }

    /// One address, exactly as given.
    #[inline(never)]
    pub fn locate(&self, side: Side, moment: RawTime, address: u64) -> Location {
        let (space, find) = (self.states(side).at(moment), |space| self.spaces.find(space, address));
        let mapping = find(space)
            .or_else(|| self.neighbours(side, moment).filter(|&other| other != space).find_map(find));
        mapping.map_or_else(|| side.unmapped(address), |mapping| mapping.location_of(address))
    }

    /// For an instruction that is not in the space of its moment. Its whole sample may belong to a
    /// neighbouring state, even across an exec.
    pub(super) fn neighbour_with(&self, side: Side, moment: RawTime, leaf: u64) -> Option<(Space, &Mapping)> {
        let short = self.tolerance.short;
        let (earlier, later) = (moment.saturating_sub(short), moment.saturating_add(short));
        let life = if let Side::User(process) = side { Some(self.lifetime(process)) } else { None };
        let before = life.filter(|life| life.start > earlier).and_then(|life| life.before_exec);
        let after = life
            .and_then(|life| life.after_exec)
            .map(|id| self.lifetime(id))
            .filter(|life| life.start < later);
        let across =
            [before.map(|id| self.lifetime(id).states.current()), after.map(|life| life.states.at(later))];
        let mut spaces = self.neighbours(side, moment).chain(across.into_iter().flatten());
        spaces.find_map(|space| Some((space, self.spaces.find(space, leaf)?)))
    }

    /// The states of the same lifetime that are close in time. The opening list of mappings counts
    /// as close, since it is written while samples are already taken.
    fn neighbours(&self, side: Side, moment: RawTime) -> impl Iterator<Item = Space> {
        let (states, tolerance) = (self.states(side), self.tolerance);
        let was_running =
            if let Side::User(process) = side { self.lifetime(process).was_running() } else { true };
        let listed =
            states.0.first().filter(|_| was_running).map(|&(first, _)| first.saturating_add(tolerance.long));
        let near = [moment.saturating_add(tolerance.short), moment.saturating_sub(tolerance.short)];
        near.into_iter().chain(listed.filter(|&listed| moment < listed)).map(|moment| states.at(moment))
    }

    /// The kernel's space, if at all these moments it has no neighbour but itself.
    pub fn steady_kernel(&self, moments: RangeInclusive<RawTime>) -> Option<Space> {
        let (states, tolerance) = (&self.kernel.0, self.tolerance);
        let listed = states.first().map_or(RawTime::MIN, |&(first, _)| first.saturating_add(tolerance.long));
        let (from, until) =
            (moments.start().saturating_sub(tolerance.short), moments.end().saturating_add(tolerance.short));
        let passed = |moment: RawTime| states.partition_point(|&(at, _)| at <= moment);
        (passed(from) == passed(until.max(listed))).then(|| self.kernel.at(from))
    }
}
