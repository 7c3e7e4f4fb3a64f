//! Handing over every sample with its frames, in one pass and in bounded memory.

use crate::account::Ledger;
use crate::dictionary::{Coarsener, Dictionary, SiteId};
use crate::select::Selector;
use crate::{Access, Account, Amount, Batch, Detail, Error, Frame, FrameId, Location, PerWorker, Profile, Sample, View};
use foldhash::HashMap;
use rayon::prelude::*;

/// Batches that are read together. New frames are numbered wave by wave, so this must not depend
/// on the number of threads.
const WAVE_LEN: usize = 32;

/// A batch's wanted samples, with sites for locations.
#[derive(Default)]
struct Slot {
    samples: Vec<(Sample, u64)>,
    accesses: Vec<Access>,
    sites: Vec<SiteId>,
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
            if let Some(traits) = dictionary.shape(sites.clone(), &mut stack) {
                ledger.add(dictionary, (sample.event, Amount { samples: sample.count, weight }), traits, sites);
                let is_idle = traits.is_idle() || dictionary.profile.threads[sample.thread.index()].is_idle;
                visit(NamedSample { sample, stack: &stack, weight, is_idle, access: sample.access(&slot.accesses) });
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
    let mut known = HashMap::<Location, SiteId>::default();
    let mut slots: Vec<_> = (0..WAVE_LEN).map(|_| Slot::default()).collect();
    let (readers, ledgers) = (PerWorker::<(Batch, Coarsener)>::default(), PerWorker::<Ledger>::default());
    let mut results = Vec::new();
    for wave in order.chunks(WAVE_LEN) {
        let slots = &mut slots[..wave.len()];
        let read = |(slot, &(_, index)): (&mut Slot, &(i64, usize))| {
            readers.with(|(batch, coarsener)| {
                batch.refill(source, index)?;
                slot.fill(batch, &selector, dictionary.is_coarse().then_some((coarsener, &dictionary)), &known);
                Ok::<_, Error>(())
            })
        };
        // The last wave is written while this one is read.
        let (written, read) = rayon::join(
            || hand_over(results, &dictionary.frames),
            || slots.par_iter_mut().zip(wave).with_max_len(1).try_for_each(read),
        );
        written.and(read)?;

        let mut new: Vec<_> = slots.iter().flat_map(|slot| &slot.pending).map(|&(_, location)| location).collect();
        new.par_sort_unstable();
        new.dedup();
        known.extend(new.iter().copied().zip((dictionary.locations.len() as u32..).map(SiteId)));
        dictionary.add(&new);

        let encoded = slots.par_iter_mut().with_max_len(1).map(|slot| {
            for &(at, location) in &slot.pending {
                slot.sites[at as usize] = known[&location];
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
    fn fill(
        &mut self,
        batch: &mut Batch,
        selector: &Selector<'_>,
        mut coarsener: Option<(&mut Coarsener, &Dictionary<'_>)>,
        known: &HashMap<Location, SiteId>,
    ) {
        self.samples.clear();
        self.pending.clear();
        self.accesses.clone_from(&batch.accesses);
        self.sites.resize(batch.locations.len(), SiteId::default());
        for sample in &batch.samples {
            let Some(weight) = selector.weigh(batch, sample) else {
                continue;
            };
            let stack = sample.stack();
            if let Some((coarsener, dictionary)) = &mut coarsener {
                coarsener.apply(dictionary, &mut batch.locations[stack.start]);
            }
            let places = self.sites[stack.clone()].iter_mut().zip(stack.start as u32..);
            for ((site, at), location) in places.zip(&batch.locations[stack]) {
                match known.get(location) {
                    Some(&id) => *site = id,
                    None => self.pending.push((at, *location)),
                }
            }
            self.samples.push((sample.clone(), weight));
        }
    }
}
