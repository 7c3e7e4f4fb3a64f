//! Collecting a profile's distinct stacks.

use super::functions::{Functions, StackKey};
use crate::engine::workers::PerWorker;
use crate::error::Error;
use crate::profile::batch::Batch;
use crate::profile::location::Location;
use crate::profile::sample::Sample;
use crate::profile::symbols::Naming;
use crate::profile::tables::Profile;
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

/// The samples that have one key.
pub(super) struct DistinctStack {
    pub key: StackKey,
    /// The locations of one of those samples, innermost first. They are the least, so that they do not
    /// depend on the order of reading.
    pub locations: Vec<Location>,
    pub samples: u64,
}

pub(super) struct Survey {
    pub functions: Functions,
    /// These are sorted by their keys.
    pub stacks: Vec<DistinctStack>,
}

impl Survey {
    /// Locations are named in a pass of their own, since stacks of functions are far fewer than those of
    /// addresses.
    pub fn of(profile: &Profile, naming: Naming) -> Result<Self, Error> {
        let functions = Functions::new(profile, &distinct_locations(profile)?, naming);
        let stacks = distinct_stacks(profile, &functions)?;
        Ok(Self { functions, stacks })
    }
}

fn distinct_locations(profile: &Profile) -> Result<Vec<Location>, Error> {
    let parts = visit_samples(profile, |seen: &mut HashSet<Location>, _, stack| seen.extend(stack))?;
    let mut locations: Vec<_> = parts.into_iter().flatten().collect();
    locations.par_sort_unstable();
    locations.dedup();
    Ok(locations)
}

fn distinct_stacks(profile: &Profile, functions: &Functions) -> Result<Vec<DistinctStack>, Error> {
    let parts = visit_samples(profile, |totals: &mut HashMap<StackKey, Total>, sample, stack| {
        totals.entry(functions.key(sample, stack)).or_default().add(stack, sample.count);
    })?;
    let mut totals = HashMap::<StackKey, Total>::default();
    for (key, part) in parts.into_iter().flatten() {
        totals.entry(key).or_default().add(&part.locations, part.samples);
    }
    let mut stacks: Vec<_> = totals
        .into_iter()
        .map(|(key, Total { locations, samples })| DistinctStack { key, locations, samples })
        .collect();
    stacks.par_sort_unstable_by(|a, b| a.key.cmp(&b.key));
    Ok(stacks)
}

#[derive(Default)]
struct Total {
    locations: Vec<Location>,
    samples: u64,
}

impl Total {
    fn add(&mut self, locations: &[Location], samples: u64) {
        if self.locations.is_empty() || locations < self.locations.as_slice() {
            self.locations = locations.to_vec();
        }
        self.samples = self.samples.saturating_add(samples);
    }
}

/// Visits every sample in parallel, and returns the state of each worker.
fn visit_samples<T: Default + Send>(
    profile: &Profile,
    visit: impl Fn(&mut T, &Sample, &[Location]) + Sync,
) -> Result<Vec<T>, Error> {
    let states = PerWorker::<T>::default();
    let source = &*profile.source;
    (0..source.batch_count()).into_par_iter().try_for_each_init(Batch::default, |batch, index| {
        batch.refill(source, index)?;
        states.with(|state| batch.stacks().for_each(|(sample, stack)| visit(state, sample, stack)));
        Ok::<_, Error>(())
    })?;
    Ok(states.into_states())
}
