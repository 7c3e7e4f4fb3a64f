//! Recovering where position-independent programs were loaded, which logs before FreeBSD 14 leave out.

use super::samples::Samples;
use crate::binaries::images::ImageFile;
use pmcconv_model::{Batch, Diagnostic, Error, PerWorker, Profile, Source};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};

/// Distinct addresses kept for each exec.
const KEPT: usize = 128;

/// Return addresses in no mapping. Those with the lowest hashes are kept, which is a fair sample
/// and the same whichever thread saw what.
#[derive(Default)]
struct Unclaimed(BTreeSet<(u64, u64)>);

impl Unclaimed {
    fn add(&mut self, address: u64) {
        let key = (address.wrapping_mul(0x9E37_79B9_7F4A_7C15), address);
        if (self.0.len() < KEPT || self.0.last() > Some(&key)) && self.0.insert(key) && self.0.len() > KEPT {
            self.0.pop_last();
        }
    }
}

/// The bias of each of `programs`, where one clearly fits. Adds what was found to the diagnostics.
pub(super) fn infer(
    samples: &Samples,
    programs: &[ImageFile],
    profile: &mut Profile,
) -> Result<Vec<Option<u64>>, Error> {
    let unclaimed = gather(samples, profile)?;
    let infer = |(index, program): (usize, &ImageFile)| {
        let mut returns: Vec<_> =
            unclaimed.get(&(index as u32))?.0.iter().map(|&(_, address)| address).collect();
        returns.sort_unstable();
        program.binary.as_ref()?.infer_bias(&returns)
    };
    let biases: Vec<_> = programs.par_iter().enumerate().map(infer).collect();

    let mut outcomes = BTreeMap::<_, (Vec<u64>, usize)>::new();
    for &exec in unclaimed.keys() {
        let (found, failed) = outcomes.entry(programs[exec as usize].id).or_default();
        match biases[exec as usize] {
            Some(bias) => found.push(bias),
            None => *failed += 1,
        }
    }
    let path = |id: pmcconv_model::ImageId| profile.images[id.index()].path_text();
    let found = outcomes.iter().filter_map(|(&id, (found, _))| match found[..] {
        [] => None,
        [bias] => Some(format!("{} ({bias:#x})", path(id))),
        _ => Some(format!("{} ({} runs)", path(id), found.len())),
    });
    let failed = outcomes.iter().filter(|(_, (_, failed))| *failed > 0).map(|(&id, _)| path(id));
    let found = list(found).map(|programs| {
        Diagnostic::note(format!(
            "load addresses are not in this log, and were inferred from return addresses for {programs}"
        ))
    });
    let failed = list(failed).map(|programs| {
        Diagnostic::warning(format!(
            "frames are unnamed because no load address clearly fits a run of {programs}: it has too few call \
             chains, or the file is not the one that ran"
        ))
    });
    profile.diagnostics.extend(found.into_iter().chain(failed));
    Ok(biases)
}

fn list(items: impl Iterator<Item = String>) -> Option<String> {
    let items: Vec<_> = items.collect();
    let more = if items.len() > 5 { format!(" and {} more", items.len() - 5) } else { String::new() };
    (!items.is_empty()).then(|| items[..items.len().min(5)].join(", ") + &more)
}

/// By exec, for each that has any user frame in no mapping.
fn gather(samples: &Samples, profile: &Profile) -> Result<BTreeMap<u32, Unclaimed>, Error> {
    let workers = PerWorker::<(Batch, BTreeMap<u32, Unclaimed>)>::default();
    (0..samples.batch_count()).into_par_iter().try_for_each(|index| {
        workers.with(|(batch, by_exec)| {
            batch.refill(samples, index)?;
            for (sample, stack) in batch.stacks() {
                let Some(exec) =
                    samples.history.lifetime(profile.threads[sample.thread.index()].process).exec_index
                else {
                    continue;
                };
                for location in
                    stack.iter().filter(|location| location.image().is_none() && !location.is_kernel())
                {
                    let unclaimed = by_exec.entry(exec).or_default();
                    if location.is_call() {
                        unclaimed.add(location.offset().wrapping_add(1));
                    }
                }
            }
            Ok::<_, Error>(())
        })
    })?;
    let mut all = BTreeMap::<u32, Unclaimed>::new();
    for (exec, part) in workers.into_states().into_iter().flat_map(|(_, by_exec)| by_exec) {
        let unclaimed = all.entry(exec).or_default();
        part.0.into_iter().for_each(|(_, address)| unclaimed.add(address));
    }
    Ok(all)
}
