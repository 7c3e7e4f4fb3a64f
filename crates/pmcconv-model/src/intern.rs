//! One worker's table of distinct stacks.
//!
//! The time goes in waiting for memory. So a batch is added in steps, each of which fetches what the
//! next needs for all its samples at once, and a stack's total lies right before its frames.

use crate::group::GroupKey;
use crate::location_map::LocationMap;
use crate::{Amount, Cpu, Error, EventId, Location, ThreadId};
use std::hash::{BuildHasher, Hasher};
use std::hint::black_box;
use std::ops::Range;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, transmute};

/// Entries are stored in pieces of this many words, so that growing never copies them.
const PIECE_BITS: u32 = 18;
const HEAD_WORDS: usize = size_of::<Head>() / 4;
/// Samples whose memory is fetched together. With more, it would leave the cache before it is used.
const STEP_LEN: usize = 128;

/// What a stack is filed under, beside its frames.
#[derive(Clone, Copy, PartialEq, Eq, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Key {
    len: u32,
    event: u32,
    thread: u32,
    cpu: u32,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C, packed(4))]
struct Head {
    key: Key,
    samples: u64,
    weight: u64,
}

/// A sample on its way in.
pub(crate) struct Arrival {
    key: Key,
    stack: Range<usize>,
    amount: Amount,
    hash: u32,
}

pub(crate) struct Entry<'a> {
    pub event: EventId,
    pub group: GroupKey,
    pub amount: Amount,
    /// Innermost first, as indexes into [`StackTable::locations`].
    pub stack: &'a [u32],
}

/// An entry's hash, and its piece and place in one number. No entry has hash 0.
#[derive(Clone, Copy, Default)]
struct Slot {
    hash: u32,
    place: u32,
}

/// A stack is kept as indexes into `locations`, at half the size. Those are only worked out for a
/// new stack: a known one is found by the hash of its locations, and then compared exactly.
pub(crate) struct StackTable {
    pub locations: Vec<Location>,
    /// Each holds whole entries: a [`Head`] and then a stack.
    pub pieces: Vec<Vec<u32>>,
    pub len: usize,
    indexes: LocationMap<u32>,
    slots: Vec<Slot>,
    hasher: foldhash::fast::RandomState,
}

impl Default for StackTable {
    fn default() -> Self {
        let (locations, pieces, len, indexes, hasher) = Default::default();
        Self { locations, pieces, len, indexes, slots: vec![Slot::default(); 1024], hasher }
    }
}

fn split(place: u32) -> (usize, usize) {
    ((place >> PIECE_BITS) as usize, place as usize % (1 << PIECE_BITS))
}

impl StackTable {
    /// `stack` is a range of `locations`.
    #[inline(always)]
    pub fn arrival(&self, event: EventId, group: GroupKey, locations: &[Location], stack: Range<usize>, amount: Amount) -> Arrival {
        let cpu = group.1.map_or(u32::MAX, |cpu| cpu.0.into());
        let key = Key { len: stack.len() as u32, event: event.0, thread: group.0.0, cpu };
        let mut hasher = self.hasher.build_hasher();
        hasher.write_u128(transmute!(key));
        let (pairs, last) = locations[stack.clone()].as_chunks::<2>();
        pairs.iter().for_each(|pair| hasher.write_u128(transmute!(*pair)));
        last.iter().for_each(|location| hasher.write_u64(transmute!(*location)));
        Arrival { key, stack, amount, hash: (hasher.finish() as u32).max(1) }
    }

    pub fn add(&mut self, arrivals: &[Arrival], locations: &[Location]) -> Result<(), Error> {
        for arrivals in arrivals.chunks(STEP_LEN) {
            let mut homes = [Slot::default(); STEP_LEN];
            homes.iter_mut().zip(arrivals).for_each(|(home, arrival)| *home = self.slots[self.home(arrival.hash)]);
            let word = |(piece, at): (usize, usize), ahead: usize| self.pieces.get(piece)?.get(at + ahead).copied();
            let ends = |(home, arrival): (&Slot, &Arrival)| {
                word(split(home.place), 0).unwrap_or(0) ^ word(split(home.place), HEAD_WORDS + arrival.stack.len() - 1).unwrap_or(0)
            };
            black_box(homes.iter().zip(arrivals).map(ends).fold(0, |all, words| all ^ words));
            arrivals.iter().try_for_each(|arrival| self.add_one(arrival, &locations[arrival.stack.clone()]))?;
        }
        Ok(())
    }

    #[inline(always)]
    fn home(&self, hash: u32) -> usize {
        hash as usize & (self.slots.len() - 1)
    }

    #[inline(always)]
    fn add_one(&mut self, arrival: &Arrival, stack: &[Location]) -> Result<(), Error> {
        let mut index = self.home(arrival.hash);
        while let Slot { hash: hash @ 1.., place } = self.slots[index] {
            let (piece, at) = split(place);
            if hash == arrival.hash
                && let Some((head, frames)) = self.pieces[piece][at..].split_first_chunk_mut::<HEAD_WORDS>()
                && let head = zerocopy::transmute_mut!(head) as &mut Head
                && { head.key } == arrival.key
                && frames.iter().zip(stack).fold(true, |same, (&at, &given)| same & (self.locations[at as usize] == given))
            {
                head.samples = { head.samples }.saturating_add(arrival.amount.samples);
                head.weight = { head.weight }.saturating_add(arrival.amount.weight);
                return Ok(());
            }
            index = (index + 1) & (self.slots.len() - 1);
        }
        self.insert(index, arrival, stack)
    }

    #[inline(never)]
    fn insert(&mut self, index: usize, arrival: &Arrival, stack: &[Location]) -> Result<(), Error> {
        let open = self.pieces.pop_if(|piece| piece.len() + HEAD_WORDS + stack.len() <= 1 << PIECE_BITS);
        let mut piece = open.unwrap_or_else(|| Vec::with_capacity(1 << PIECE_BITS));
        let place = u32::try_from((self.pieces.len() as u64) << PIECE_BITS | piece.len() as u64);
        let place = place.map_err(|_| Error::Limit { what: "frames in distinct stacks", limit: u32::MAX.into() })?;
        let head = Head { key: arrival.key, samples: arrival.amount.samples, weight: arrival.amount.weight };
        piece.extend::<[u32; HEAD_WORDS]>(transmute!(head));
        self.indexes.prefetch(stack);
        piece.extend(stack.iter().map(|&location| {
            self.indexes.get_or_insert_with(location, || {
                self.locations.push(location);
                self.locations.len() as u32 - 1
            })
        }));
        self.pieces.push(piece);
        self.slots[index] = Slot { hash: arrival.hash, place };
        self.len += 1;
        if 2 * self.len > self.slots.len() {
            self.grow();
        }
        Ok(())
    }

    fn grow(&mut self) {
        let larger = vec![Slot::default(); 2 * self.slots.len()];
        for slot in std::mem::replace(&mut self.slots, larger).into_iter().filter(|slot| slot.hash != 0) {
            let mut index = self.home(slot.hash);
            while self.slots[index].hash != 0 {
                index = (index + 1) & (self.slots.len() - 1);
            }
            self.slots[index] = slot;
        }
    }

    /// Frees what only [`Self::add`] needs.
    pub fn close(&mut self) {
        (self.indexes, self.slots) = Default::default();
    }
}

/// The entries of one of [`StackTable::pieces`].
pub(crate) fn entries(mut piece: &[u32]) -> impl Iterator<Item = Entry<'_>> {
    std::iter::from_fn(move || {
        let (head, rest) = piece.split_first_chunk::<HEAD_WORDS>()?;
        let (Head { key, samples, weight }, stack) = (transmute!(*head), rest);
        piece = &rest[key.len as usize..];
        let group = (ThreadId(key.thread), key.cpu.try_into().ok().map(Cpu));
        Some(Entry { event: EventId(key.event), group, amount: Amount { samples, weight }, stack: &stack[..key.len as usize] })
    })
}
