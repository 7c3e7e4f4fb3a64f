//! A stream's batch on its way from locations to frames, and what earlier batches have taught.

use crate::dictionary::{Dictionary, Site, Traits};
use crate::fingerprint::{Fingerprinter, Label};
use crate::location_map::LocationMap;
use crate::select::Selector;
use crate::stack_index::{Miss, Sought, StackIndex};
use crate::{Access, Batch, FrameId, Location, Sample};
use prefetch_index::prefetch_index;
use rayon::slice::ParallelSliceMut;

/// Only one new stack in so many is remembered. A common one soon has its turn, and most rare ones never do.
const REMEMBERED: usize = 8;
/// With more remembered than this, all are forgotten, so that memory stays bounded.
const MOST_STACKS: usize = 1 << 18;
const MOST_FRAMES: usize = 1 << 23;

/// Where a stack's frames lie. A stack that the view drops has none.
#[derive(Clone, Copy, Default)]
struct Shaped {
    start: u32,
    len: u32,
    traits: Traits,
    /// Whether they are in [`Slot::frames`], and not in [`Known::frames`].
    is_new: bool,
}

impl Shaped {
    #[inline]
    fn within(self, frames: &[FrameId]) -> &[FrameId] {
        &frames[self.start as usize..][..self.len as usize]
    }
}

/// It changes only between waves, so all threads share it.
#[derive(Default)]
pub(crate) struct Known {
    sites: LocationMap<Site>,
    stacks: StackIndex<Shaped>,
    frames: Vec<FrameId>,
    fingerprinter: Fingerprinter,
}

impl Known {
    /// Names the locations that these slots are the first to meet.
    pub fn add_locations(&mut self, slots: &[Slot], dictionary: &mut Dictionary<'_>) {
        let mut new: Vec<_> =
            slots.iter().flat_map(|slot| &slot.pending).map(|&(_, location)| location).collect();
        new.par_sort_unstable();
        new.dedup();
        let sites = dictionary.add(&new);
        for (locations, sites) in new.chunks(64).zip(sites.chunks(64)) {
            self.sites.prefetch(locations);
            locations.iter().zip(sites).for_each(|(&location, &site)| _ = self.sites.insert(location, site));
        }
    }

    pub fn add_stacks(&mut self, slot: &Slot) {
        if self.stacks.len() > MOST_STACKS || self.frames.len() > MOST_FRAMES {
            self.stacks = StackIndex::default();
            self.frames.clear();
        }
        for miss in slot.missed.iter().step_by(REMEMBERED) {
            self.stacks.get_or_insert_with(miss, || {
                let (shaped, start) = (slot.picks[miss.sought.sample].0, self.frames.len() as u32);
                self.frames.extend_from_slice(shaped.within(&slot.frames));
                Shaped { start, is_new: false, ..shaped }
            });
        }
    }
}

/// One worker's means of filling slots.
#[derive(Default)]
pub(crate) struct Reader {
    pub batch: Batch,
    fingerprinter: Option<Fingerprinter>,
}

#[derive(Default)]
pub(crate) struct Slot {
    samples: Vec<Sample>,
    /// By sample: its stack and its weight.
    picks: Vec<(Shaped, u64)>,
    pub accesses: Vec<Access>,
    /// Kept only if a file is missing, for the account.
    pub locations: Vec<Location>,
    missed: Vec<Miss>,
    /// The stacks of `missed`, one after another.
    sites: Vec<Site>,
    /// Places in `sites` whose locations were not yet known.
    pending: Vec<(u32, Location)>,
    frames: Vec<FrameId>,
}

impl Slot {
    /// Takes over the reader's batch, and looks up what is known of its stacks.
    #[inline(never)]
    pub fn fill(
        &mut self,
        reader: &mut Reader,
        dictionary: &Dictionary<'_>,
        selector: &Selector<'_>,
        known: &Known,
    ) {
        let batch = &mut reader.batch;
        let fingerprinter = reader.fingerprinter.get_or_insert_with(|| known.fingerprinter.clone());
        self.picks.clear();
        self.picks.resize(batch.samples.len(), Default::default());
        let pick = |batch: &Batch, sample: &Sample| Some((Label::default(), selector.weigh(batch, sample)?));
        let found = |_: &Sample, sought: Sought, &shaped: &Shaped| {
            self.picks[sought.sample] = (shaped, sought.weight)
        };
        known.stacks.search((batch, fingerprinter), dictionary, pick, found, &mut self.missed);
        self.find_sites(batch, known);
        std::mem::swap(&mut self.samples, &mut batch.samples);
        std::mem::swap(&mut self.accesses, &mut batch.accesses);
    }

    #[inline(never)]
    fn find_sites(&mut self, batch: &Batch, known: &Known) {
        self.sites.clear();
        self.pending.clear();
        let stack = |miss: &Miss| &batch.locations[batch.samples[miss.sought.sample].stack()];
        for (index, miss) in self.missed.iter().enumerate() {
            self.missed.get(index + 2).inspect(|later| known.sites.prefetch(stack(later)));
            let places = self.sites.len() as u32..;
            self.sites.extend(stack(miss).iter().zip(places).map(|(&location, place)| {
                known.sites.get(location).unwrap_or_else(|| {
                    self.pending.push((place, location));
                    Site::default()
                })
            }));
        }
    }

    /// Gives the new stacks their frames, once their locations are known.
    #[inline(never)]
    pub fn shape(&mut self, dictionary: &Dictionary<'_>, known: &Known) {
        for &(place, location) in &self.pending {
            self.sites[place as usize] = known.sites.get(location).unwrap_or_default();
        }
        self.frames.clear();
        let (mut rest, mut stack) = (&self.sites[..], Vec::new());
        for Miss { sought, .. } in &self.missed {
            let sites = rest.split_off(..self.samples[sought.sample].stack().len()).unwrap_or_default();
            if let Some(traits) = dictionary.shape(sites.iter().copied(), &mut stack) {
                let (start, len) = (self.frames.len() as u32, stack.len() as u32);
                self.picks[sought.sample] = (Shaped { start, len, traits, is_new: true }, sought.weight);
                self.frames.extend_from_slice(&stack);
            }
        }
    }

    /// The samples that the view keeps, each with its frames, their traits and its weight.
    #[inline(always)]
    pub fn for_each(&self, known: &Known, mut visit: impl FnMut(&Sample, &[FrameId], Traits, u64)) {
        const AHEAD: usize = 8;
        let frames = |shaped: Shaped| if shaped.is_new { &self.frames[..] } else { &known.frames[..] };
        for (index, (sample, &(shaped, weight))) in self.samples.iter().zip(&self.picks).enumerate() {
            if let Some(&(later, _)) = self.picks.get(index + AHEAD) {
                prefetch_index(frames(later), later.start as usize);
                prefetch_index(frames(later), (later.start + later.len) as usize);
            }
            if shaped.len > 0 {
                visit(sample, shaped.within(frames(shaped)), shaped.traits, weight);
            }
        }
    }
}
