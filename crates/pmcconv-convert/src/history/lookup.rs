//! What an address meant at some time, allowing for records that are stamped a little early or late.

use super::address_spaces::{Mapping, Space};
use super::replay::History;
use super::revisions::SpaceRevisions;
use super::time::{RawTime, TimeSpan};
use pmcconv_model::{Location, ProcessId};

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

/// A mapping, and the state of the address space in which it was found.
pub(super) struct FoundMapping<'a> {
    pub space: Space,
    pub mapping: &'a Mapping,
}

impl History {
    #[inline]
    pub(super) fn spaces(&self, side: Side) -> &SpaceRevisions {
        match side {
            Side::Kernel => &self.kernel,
            Side::User(process) => &self.lifetime(process).spaces,
        }
    }

    /// Locates one address, exactly as it is given.
    #[inline(never)]
    pub fn locate(&self, side: Side, time: RawTime, address: u64) -> Location {
        let own = self.spaces(side).at(time);
        let find = |space| self.address_spaces.find(space, address);
        let find_nearby = || self.nearby_spaces(side, time).filter(|&space| space != own).find_map(find);
        match find(own).or_else(find_nearby) {
            Some(mapping) => mapping.location_of(address),
            None => side.unmapped(address),
        }
    }

    /// Looks for a sampled instruction that was not mapped at the time of its sample. The whole sample may
    /// belong to a state that is close in time, even across an exec.
    pub(super) fn find_nearby(&self, side: Side, time: RawTime, leaf: u64) -> Option<FoundMapping<'_>> {
        let across_exec = match side {
            Side::Kernel => [None, None],
            Side::User(process) => {
                [self.space_before_exec(process, time), self.space_after_exec(process, time)]
            }
        };
        let mut spaces = self.nearby_spaces(side, time).chain(across_exec.into_iter().flatten());
        spaces.find_map(|space| Some(FoundMapping { space, mapping: self.address_spaces.find(space, leaf)? }))
    }

    /// Returns the old program's space, if an exec began `process` just before `time`.
    fn space_before_exec(&self, process: ProcessId, time: RawTime) -> Option<Space> {
        let lifetime = self.lifetime(process);
        let before = self.lifetime(lifetime.before_exec?);
        let earlier = time.saturating_sub(self.tolerance.short);
        (lifetime.start > earlier).then(|| before.spaces.current())
    }

    /// Returns the new program's space, if an exec ends `process` just after `time`.
    fn space_after_exec(&self, process: ProcessId, time: RawTime) -> Option<Space> {
        let after = self.lifetime(self.lifetime(process).after_exec?);
        let later = time.saturating_add(self.tolerance.short);
        (after.start < later).then(|| after.spaces.at(later))
    }

    /// Returns the states of the same address space that are close in time. The opening list of mappings
    /// counts as close, since it is written while samples are already being taken.
    fn nearby_spaces(&self, side: Side, time: RawTime) -> impl Iterator<Item = Space> {
        let later = time.saturating_add(self.tolerance.short);
        let earlier = time.saturating_sub(self.tolerance.short);
        let list_end = self.opening_list_end(side).filter(|&end| time < end);
        let spaces = self.spaces(side);
        [later, earlier].into_iter().chain(list_end).map(|nearby| spaces.at(nearby))
    }

    /// Returns a time by which the recording had listed all that was mapped before it began.
    fn opening_list_end(&self, side: Side) -> Option<RawTime> {
        if let Side::User(process) = side
            && !self.lifetime(process).was_running()
        {
            return None;
        }
        Some(self.spaces(side).first_change()?.saturating_add(self.tolerance.long))
    }

    /// Returns the kernel's space, if no other state of it is close to any time in `span`.
    pub fn steady_kernel(&self, span: TimeSpan) -> Option<Space> {
        let from = span.earliest.saturating_sub(self.tolerance.short);
        let list_end = self.opening_list_end(Side::Kernel).unwrap_or(RawTime::MIN);
        let until = span.latest.saturating_add(self.tolerance.short).max(list_end);
        self.kernel.is_unchanged_between(from, until).then(|| self.kernel.at(from))
    }
}
