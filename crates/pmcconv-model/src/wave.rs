//! The batches of a stream's wave on their way from locations to frames.

use crate::account::list_missing_images;
use crate::dictionary::{Dictionary, Site};
use crate::fingerprint::Label;
use crate::location_map::LocationMap;
use crate::select::Selector;
use crate::shelf::{Shaped, Shelf, Shelved};
use crate::stack_index::{Miss, Search, Sought, StackIndex};
use crate::{Access, Batch, Error, Location, Sample};
use rayon::slice::ParallelSliceMut;
use std::num::NonZeroU32;

/// Only one new stack in so many is remembered. A common one soon has its turn, and most rare ones never do.
const REMEMBERED: usize = 8;
/// No more than this is remembered, so that memory stays bounded.
const MOST_STACKS: usize = 1 << 18;
const MOST_FRAMES: usize = 1 << 23;

/// What earlier waves have met. It changes only between waves, so all threads share it.
#[derive(Default)]
pub(crate) struct Known {
    sites: LocationMap<Site>,
    stacks: StackIndex<Shelved>,
    shelf: Shelf,
}

impl Known {
    /// Names the locations that these slots are the first to meet.
    pub fn add_locations(&mut self, slots: &[Slot], dictionary: &mut Dictionary<'_>) {
        let pending =
            slots.iter().flat_map(|slot| slot.pending.iter().map(|&place| slot.locations[place as usize]));
        let mut new: Vec<_> = pending.collect();
        new.par_sort_unstable();
        new.dedup();
        let sites = dictionary.add(&new);
        for (locations, sites) in new.chunks(64).zip(sites.chunks(64)) {
            self.sites.prefetch(locations);
            locations.iter().zip(sites).for_each(|(&location, &site)| _ = self.sites.insert(location, site));
        }
    }

    pub fn add_stacks(&mut self, slot: &Slot) {
        for miss in slot.missed.iter().step_by(REMEMBERED) {
            let number = self.stacks.len();
            if number >= MOST_STACKS || self.shelf.frame_count() >= MOST_FRAMES {
                return;
            }
            let stack = slot.shelf.get(slot.picks[miss.sought.sample].0);
            self.stacks
                .get_or_insert_with(miss, || self.shelf.put(stack, NonZeroU32::new(number as u32 + 1)));
        }
    }
}

/// One batch of a wave.
#[derive(Default)]
pub(crate) struct Slot {
    samples: Vec<Sample>,
    /// By sample: its stack and its weight.
    picks: Vec<(Shelved, u64)>,
    pub accesses: Vec<Access>,
    missed: Vec<Miss>,
    /// The stacks of `missed`, one after another, and where each ends.
    ends: Vec<usize>,
    locations: Vec<Location>,
    sites: Vec<Site>,
    /// Places in `locations` that were not yet known.
    pending: Vec<u32>,
    shelf: Shelf,
}

impl Slot {
    /// Reads the batch at `index`, and looks up what is known of its stacks.
    pub fn fill(
        &mut self,
        search: &mut Search,
        (dictionary, index): (&Dictionary<'_>, usize),
        selector: &Selector<'_>,
        known: &Known,
    ) -> Result<(), Error> {
        self.picks.fill(Default::default());
        let pick = |batch: &Batch, sample: &Sample| Some((Label::default(), selector.weigh(batch, sample)?));
        let found = |_: &Sample, sought: Sought, &shelved: &Shelved| {
            if self.picks.len() <= sought.sample {
                self.picks.resize(sought.sample + 1, Default::default());
            }
            self.picks[sought.sample] = (shelved, sought.weight);
        };
        known.stacks.search(search, (dictionary, index), pick, found)?;
        self.locations.clear();
        self.ends.clear();
        for miss in &search.missed {
            self.locations.extend_from_slice(search.stack(miss).1);
            self.ends.push(self.locations.len());
        }
        known.sites.get_all(&self.locations, &mut self.sites, &mut self.pending);
        std::mem::swap(&mut self.missed, &mut search.missed);
        std::mem::swap(&mut self.samples, &mut search.batch.samples);
        std::mem::swap(&mut self.accesses, &mut search.batch.accesses);
        self.picks.resize(self.samples.len(), Default::default());
        Ok(())
    }

    /// Gives the new stacks their frames, once their locations are known.
    pub fn shape(&mut self, dictionary: &Dictionary<'_>, known: &Known) {
        for place in self.pending.iter().map(|&place| place as usize) {
            self.sites[place] = known.sites.get(self.locations[place]).unwrap_or_default();
        }
        self.shelf.clear();
        let (mut places, mut frames, mut missing) = (0..0, Vec::new(), Vec::new());
        for (Miss { sought, .. }, &end) in self.missed.iter().zip(&self.ends) {
            places = places.end..end;
            if let Some(traits) = dictionary.shape(self.sites[places.clone()].iter().copied(), &mut frames) {
                let locations = self.locations[places.clone()].iter().copied();
                list_missing_images(dictionary.profile, traits, locations, &mut missing);
                let shaped = Shaped { frames: &frames, traits, missing: &missing };
                self.picks[sought.sample] = (self.shelf.put(shaped, None), sought.weight);
            }
        }
    }

    /// The samples that the view keeps, each with its stack, its number if it is known, and its weight.
    #[inline(always)]
    pub fn for_each(&self, known: &Known, mut visit: impl FnMut(&Sample, Shaped<'_>, Option<usize>, u64)) {
        const STEP_LEN: usize = 32;
        for (index, (sample, &(shelved, weight))) in self.samples.iter().zip(&self.picks).enumerate() {
            if index % STEP_LEN == 0 {
                self.picks[index..].iter().take(STEP_LEN).for_each(|&(later, _)| known.shelf.prefetch(later));
            }
            let stack = if shelved.number.is_some() { &known.shelf } else { &self.shelf }.get(shelved);
            if !stack.frames.is_empty() {
                visit(sample, stack, shelved.number.map(|number| number.get() as usize - 1), weight);
            }
        }
    }
}
