//! Handing over every sample with its frames, in one pass and in bounded memory.

use crate::account::Ledger;
use crate::dictionary::{Dictionary, Site};
use crate::location_map::LocationMap;
use crate::select::Selector;
use crate::{
    Access, Account, Amount, Batch, Detail, Error, Frame, FrameId, Location, PerWorker, Profile, Sample, View,
};
use rayon::prelude::*;

/// Batches that are read together. New frames are numbered wave by wave, so this must not depend
/// on the number of threads.
const WAVE_LEN: usize = 32;
/// Locations that are looked up together, and whose slots are still in the cache for a second try.
const LOOKUP_LEN: usize = 512;

/// A batch's wanted samples, with sites for locations.
#[derive(Default)]
struct Slot {
    samples: Vec<(Sample, u64)>,
    accesses: Vec<Access>,
    sites: Vec<Site>,
    /// Kept only if a file is missing, for the account.
    locations: Vec<Location>,
    /// Places in `sites` whose locations were not yet in the dictionary.
    pending: Vec<(u32, Location)>,
}

/// A sample that a view kept.
#[derive(Debug)]
#[non_exhaustive]
pub struct NamedSample<'a> {
    /// The sample.
    pub sample: &'a Sample,
    /// Its stack, outermost first. It is never empty.
    pub stack: &'a [FrameId],
    /// Its [`crate::Weight`].
    pub weight: u64,
    /// Whether it is of an idle thread or in the idle loop.
    pub is_idle: bool,
    /// Its memory access.
    pub access: Option<&'a Access>,
}

/// One batch of a [`stream`].
pub struct NamedBatch<'a> {
    dictionary: &'a Dictionary<'a>,
    slot: &'a Slot,
    ledger: &'a mut Ledger,
}

impl<'a> NamedBatch<'a> {
    /// The frames met so far, which include this batch's.
    pub fn frames(&self) -> &'a [Frame] {
        &self.dictionary.frames
    }

    /// Visits the samples that the view keeps, in the order of the input, and counts them as kept.
    #[inline]
    pub fn for_each(self, mut visit: impl FnMut(NamedSample<'_>)) {
        let Self { dictionary, slot, ledger } = self;
        let mut stack = Vec::new();
        for &(ref sample, weight) in &slot.samples {
            let sites = slot.sites[sample.stack()].iter().copied();
            if let Some(traits) = dictionary.shape(sites, &mut stack) {
                let locations = sample.stack().map(|at| slot.locations[at]);
                ledger.add(
                    dictionary.profile,
                    (sample.event, Amount { samples: sample.count, weight }),
                    traits,
                    locations,
                );
                let is_idle = traits.is_idle() || dictionary.profile.threads[sample.thread.index()].is_idle;
                visit(NamedSample {
                    sample,
                    stack: &stack,
                    weight,
                    is_idle,
                    access: sample.access(&slot.accesses),
                });
            }
        }
    }
}

/// How far a [`stream`] has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// The frames met so far.
    pub frames: &'a [Frame],
    /// No sample that is still to come is earlier than this.
    pub horizon: i64,
}

/// Gives each batch to `encode` in parallel, and each result to `consume` in a fixed order.
/// Returns all frames and the account.
pub fn stream<T: Send>(
    profile: &Profile,
    view: &View,
    detail: Detail,
    encode: impl Fn(NamedBatch<'_>) -> T + Sync,
    mut consume: impl FnMut(T, Progress<'_>) -> Result<(), Error> + Send,
) -> Result<(Vec<Frame>, Account), Error> {
    let (source, selector) = (&*profile.source, Selector::new(profile, view)?);
    let mut order: Vec<_> = (0..source.batch_count()).map(|index| (source.earliest(index), index)).collect();
    order.sort_unstable();
    let mut horizons = order.iter().skip(1).map(|&(earliest, _)| earliest);
    let mut hand_over = |results: Vec<T>, frames: &[Frame]| {
        let mut progress = || Progress { frames, horizon: horizons.next().unwrap_or(i64::MAX) };
        results.into_iter().try_for_each(|result| consume(result, progress()))
    };

    let mut dictionary = Dictionary::new(profile, view, detail);
    let mut known = LocationMap::default();
    let lacks_files = profile.images.iter().any(|image| image.is_missing());
    let mut slots: Vec<_> = (0..WAVE_LEN).map(|_| Slot::default()).collect();
    let (readers, ledgers) = (PerWorker::<Batch>::default(), PerWorker::<Ledger>::default());
    let mut results = Vec::new();
    for wave in order.chunks(WAVE_LEN) {
        let slots = &mut slots[..wave.len()];
        let read = |(slot, &(_, index)): (&mut Slot, &(i64, usize))| {
            readers.with(|batch| {
                dictionary.read(index, batch)?;
                slot.fill(batch, &selector, &known);
                if lacks_files {
                    slot.locations.clone_from(&batch.locations);
                }
                Ok::<_, Error>(())
            })
        };
        // The last wave is written while this one is read.
        let (written, read) = rayon::join(
            || hand_over(results, &dictionary.frames),
            || slots.par_iter_mut().zip(wave).with_max_len(1).try_for_each(read),
        );
        written.and(read)?;

        let mut new: Vec<_> =
            slots.iter().flat_map(|slot| &slot.pending).map(|&(_, location)| location).collect();
        new.par_sort_unstable();
        new.dedup();
        let sites = dictionary.add(&new);
        for (locations, sites) in new.chunks(64).zip(sites.chunks(64)) {
            known.prefetch(locations);
            locations.iter().zip(sites).for_each(|(&location, &site)| _ = known.insert(location, site));
        }

        let encoded = slots.par_iter_mut().with_max_len(1).map(|slot| {
            for &(at, location) in &slot.pending {
                slot.sites[at as usize] = known.get(location).unwrap_or_default();
            }
            ledgers.with(|ledger| encode(NamedBatch { dictionary: &dictionary, slot, ledger }))
        });
        results = encoded.collect();
    }
    hand_over(results, &dictionary.frames)?;
    let account = Account::settle(&dictionary, ledgers.into_states())?;
    Ok((dictionary.frames, account))
}

impl Slot {
    fn fill(&mut self, batch: &Batch, selector: &Selector<'_>, known: &LocationMap<Site>) {
        self.samples.clear();
        self.samples.extend(
            batch.samples.iter().filter_map(|sample| Some((sample.clone(), selector.weigh(batch, sample)?))),
        );
        self.accesses.clone_from(&batch.accesses);
        self.pending.clear();
        self.sites.resize(batch.locations.len(), Site::default());
        let mut others = Vec::new();
        // Neighbouring stacks are looked up as one, which saves a mispredicted branch for each.
        for run in self.samples.chunk_by(|a, b| a.0.stack().end == b.0.stack().start) {
            let places = run[0].0.stack().start..run[run.len() - 1].0.stack().end;
            for start in places.clone().step_by(LOOKUP_LEN) {
                let places = start..places.end.min(start + LOOKUP_LEN);
                known.get_most(&batch.locations[places.clone()], &mut self.sites[places], &mut others);
                for at in others.iter().map(|&index| start + index as usize) {
                    match known.get(batch.locations[at]) {
                        Some(found) => self.sites[at] = found,
                        None => self.pending.push((at as u32, batch.locations[at])),
                    }
                }
            }
        }
    }
}
