//! From a call chain's addresses to locations in images, faster than by [`History::locate`].
//!
//! Most frames lie in the same mapping as the frame before them, and nearly all the others lie in one of a
//! few. Take the chain `memcpy`, `fwrite`, `save`, `main`. The leaf is found among the recently used
//! mappings, in libc. `fwrite` costs one comparison, since it is in libc too. `save` is not, so the recent
//! mappings are tried again, and give the program. `main` costs one comparison. The address space itself is
//! searched only for a mapping that has not been used lately.

use super::address_spaces::{Mapping, Space};
use super::lookup::{FoundMapping, Side};
use super::replay::History;
use super::time::RawTime;
use pmcconv_model::Location;

/// A process's stacks run through a handful of files.
const RECENT_COUNT: usize = 8;

/// The mappings that were last used in one space.
#[derive(Clone, Copy)]
struct RecentMappings {
    space: Space,
    mappings: [Mapping; RECENT_COUNT],
    /// This counts all that were ever added, so that the oldest can make way.
    added: usize,
}

impl RecentMappings {
    const NONE: Self = Self { space: Space::EMPTY, mappings: [Mapping::NONE; RECENT_COUNT], added: 0 };

    /// Returns the index of the mapping that holds `address`. The CPU cannot predict which it is, so this
    /// sets one bit for each mapping and takes no branch.
    #[inline(always)]
    fn position(&self, address: u64) -> Option<usize> {
        let holds = |mapping: &Mapping| u32::from(mapping.locate(address).is_some());
        let bits = self.mappings.iter().rev().fold(0, |bits, mapping| 2 * bits + holds(mapping));
        let index = bits.trailing_zeros() as usize;
        (index < RECENT_COUNT).then_some(index)
    }

    /// Replaces the oldest mapping, and returns its index.
    #[inline(always)]
    fn add(&mut self, mapping: Mapping) -> usize {
        let index = self.added % RECENT_COUNT;
        self.mappings[index] = mapping;
        self.added += 1;
        index
    }
}

/// What the leaf of a chain tells about the rest of it.
struct ChainStart {
    leaf: Location,
    /// The callers are looked for in this space.
    space: Space,
    /// This is the leaf's mapping, after [`Mapping::for_callers`].
    callers: Mapping,
}

impl ChainStart {
    #[inline(always)]
    fn new(found: FoundMapping<'_>, leaf: u64, to_call: i64) -> Self {
        let FoundMapping { space, mapping } = found;
        Self { leaf: mapping.location_of(leaf), space, callers: mapping.for_callers(to_call) }
    }
}

/// Locates addresses in a history, and remembers the mappings that it last used.
pub(crate) struct Locator<'a> {
    history: &'a History,
    /// The user's come first, and then the kernel's.
    recent: [RecentMappings; 2],
}

impl<'a> Locator<'a> {
    pub fn new(history: &'a History) -> Self {
        Self { history, recent: [RecentMappings::NONE; 2] }
    }

    /// Appends the locations of an interrupted instruction and then of its callers. `to_call` is the distance
    /// from each caller's address to the last byte of its call instruction.
    #[inline(always)]
    pub fn append(
        &mut self,
        side: Side,
        time: RawTime,
        mut chain: impl Iterator<Item = u64>,
        to_call: i64,
        out: &mut Vec<Location>,
    ) {
        let Some(leaf) = chain.next() else {
            return;
        };
        let space = self.history.spaces(side).at(time);
        let recent = self.recent(side, space);
        let ChainStart { leaf, space, mut callers } = match recent.position(leaf) {
            Some(index) => {
                ChainStart::new(FoundMapping { space, mapping: &recent.mappings[index] }, leaf, to_call)
            }
            None => self.search_for_leaf(side, space, time, leaf, to_call),
        };
        out.push(leaf);
        out.extend(chain.map(move |caller| {
            if let Some(location) = callers.locate(caller) {
                return location;
            }
            let call = caller.wrapping_add_signed(to_call);
            let Some(mapping) = self.mapping(side, space, call) else {
                return self.history.locate(side, time, call).at_call();
            };
            callers = mapping.for_callers(to_call);
            callers.location_of(caller)
        }));
    }

    /// Locates an address in a space that [`History::steady_kernel`] gave. `last_used` is tried first.
    #[inline(always)]
    pub fn locate_in_kernel(&mut self, space: Space, address: u64, last_used: &mut Mapping) -> Location {
        last_used.locate(address).unwrap_or_else(|| {
            *last_used = self.mapping(Side::Kernel, space, address).copied().unwrap_or(Mapping::NONE);
            last_used.locate(address).unwrap_or_else(|| Side::Kernel.unmapped(address))
        })
    }

    #[inline(always)]
    fn recent(&mut self, side: Side, space: Space) -> &mut RecentMappings {
        let recent = &mut self.recent[usize::from(side == Side::Kernel)];
        if recent.space != space {
            *recent = RecentMappings { space, ..RecentMappings::NONE };
        }
        recent
    }

    /// Returns the mapping that holds `address` in `space`, and makes it a recent one.
    #[inline(never)]
    fn mapping(&mut self, side: Side, space: Space, address: u64) -> Option<&Mapping> {
        let history = self.history;
        let recent = self.recent(side, space);
        let index = match recent.position(address) {
            Some(index) => index,
            None => recent.add(*history.address_spaces.find(space, address)?),
        };
        recent.mappings.get(index)
    }

    /// Starts a chain whose leaf is in no recent mapping.
    #[inline(never)]
    fn search_for_leaf(
        &mut self,
        side: Side,
        space: Space,
        time: RawTime,
        leaf: u64,
        to_call: i64,
    ) -> ChainStart {
        let history = self.history;
        let in_own_space = self.mapping(side, space, leaf).map(|mapping| FoundMapping { space, mapping });
        match in_own_space.or_else(|| history.find_nearby(side, time, leaf)) {
            Some(found) => ChainStart::new(found, leaf, to_call),
            None => ChainStart { leaf: side.unmapped(leaf), space, callers: Mapping::NONE },
        }
    }
}

/// Drops the outermost frame of the stack that begins at `start`, if it is in no mapping and the frame that
/// it called is in one. The frame pointers have then led one step past the entry point.
#[inline]
pub(crate) fn drop_junk_outermost(locations: &mut Vec<Location>, start: usize) {
    if let [.., inner, outermost] = locations[start..]
        && outermost.image().is_none()
        && inner.image().is_some()
    {
        locations.pop();
    }
}

#[cfg(test)]
mod tests {
    use super::super::replay::KERNEL_PID;
    use super::super::time::{TimeSpan, Tolerance};
    use super::*;
    use fastrand::Rng;
    use pmcconv_model::ImageId;
    use std::ops::Range;

    const PID: i32 = 7;
    const ADDRESSES: Range<u64> = 100..500;
    const TIMES: Range<RawTime> = 0..3000;
    const TOLERANCE: Tolerance = Tolerance { short: 5, long: 50 };

    fn mapping(addresses: Range<u64>, image: u32) -> Mapping {
        Mapping::new(addresses, Location::new(ImageId(image), 0))
    }

    /// Maps and unmaps small ranges, so that many more mappings are in use than a locator remembers.
    fn random_history(random: &mut Rng) -> History {
        let mut history = History::new(TOLERANCE);
        for time in TIMES.step_by(15) {
            let pid = if random.bool() { PID } else { KERNEL_PID };
            let start = random.u64(ADDRESSES);
            let addresses = start..start + random.u64(1..30);
            if random.u8(..5) == 0 {
                history.unmap(time, pid, addresses);
            } else {
                history.map(time, pid, mapping(addresses, time as u32));
            }
        }
        history
    }

    #[test]
    fn a_chain_is_located_as_its_addresses_are_one_by_one() {
        let mut random = Rng::with_seed(1);
        let history = random_history(&mut random);
        let sides = [Side::Kernel, Side::User(history.latest(PID).unwrap())];
        let mut locator = Locator::new(&history);
        let mut compared = 0;
        for time in TIMES {
            let side = sides[random.usize(..2)];
            let to_call = if random.bool() { -1 } else { 3 };
            let chain: Vec<_> = (0..20).map(|_| random.u64(ADDRESSES)).collect();
            let mut located = Vec::new();
            locator.append(side, time, chain.iter().copied(), to_call, &mut located);

            let leaf = history.locate(side, time, chain[0]);
            assert_eq!(located[0], leaf, "at {time}");
            // A leaf that is found in a nearby state takes its callers there, as the next test shows.
            let in_own_space = history.address_spaces.find(history.spaces(side).at(time), chain[0]);
            if in_own_space.is_some() || leaf.image().is_none() {
                let locate = |caller: &u64| history.locate(side, time, caller.wrapping_add_signed(to_call));
                let callers: Vec<_> = chain[1..].iter().map(|caller| locate(caller).at_call()).collect();
                assert_eq!(located[1..], callers, "at {time}");
                compared += 1;
            }
        }
        assert!(compared > TIMES.end * 9 / 10);
    }

    #[test]
    fn a_sample_that_is_stamped_just_after_an_exec_can_belong_to_the_old_program() {
        let mut history = History::new(TOLERANCE);
        history.map(0, PID, mapping(100..300, 1));
        let process = history.exec(1000, PID, None);
        history.map(1000, PID, mapping(200..300, 2));
        let images_at = |time| {
            let mut located = Vec::new();
            Locator::new(&history).append(
                Side::User(process),
                time,
                [150, 250].into_iter(),
                -1,
                &mut located,
            );
            located.iter().map(|location| location.image()).collect::<Vec<_>>()
        };
        assert_eq!(images_at(1001), [Some(ImageId(1)), Some(ImageId(1))]);
        assert_eq!(images_at(1000 + TOLERANCE.short), [None, Some(ImageId(2))]);
    }

    #[test]
    fn a_steady_kernel_gives_the_same_locations_throughout_its_span() {
        let mut random = Rng::with_seed(2);
        let history = random_history(&mut random);
        let mut locator = Locator::new(&history);
        let mut steady_spans = 0;
        for earliest in TIMES {
            let span = TimeSpan { earliest, latest: earliest + random.i64(0..20) };
            let Some(space) = history.steady_kernel(span) else {
                continue;
            };
            steady_spans += 1;
            let mut last_used = Mapping::NONE;
            for time in span.earliest..=span.latest {
                let address = random.u64(ADDRESSES);
                let located = locator.locate_in_kernel(space, address, &mut last_used);
                assert_eq!(located, history.locate(Side::Kernel, time, address), "at {time}");
            }
        }
        assert!(steady_spans > 100);
    }
}
