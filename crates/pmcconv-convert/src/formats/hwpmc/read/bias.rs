//! Where position-independent programs were loaded, which logs before FreeBSD 14 leave out.
//!
//! A program that is not mapped leaves return addresses in no mapping. The right bias is the one that puts
//! those just after the program's call instructions.

use super::samples::LogSamples;
use crate::binaries::images::ImageFile;
use crate::units::short_list;
use pmcconv_model::{Batch, Diagnostic, Error, ImageId, PerWorker, Profile, Source};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};

/// This many distinct addresses are kept for each exec.
const MOST_ADDRESSES: usize = 128;
/// This is 2^64 divided by the golden ratio. Multiplying by it scatters addresses that lie close together.
const HASH_MULTIPLIER: u64 = 0x9E37_79B9_7F4A_7C15;
/// A message names no more programs than this.
pub(super) const MOST_LISTED: usize = 5;

/// These are ordered by their hashes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct HashedAddress {
    hash: u64,
    address: u64,
}

/// Return addresses that are in no mapping. Those with the lowest hashes are kept, which is a fair choice,
/// and is the same whichever thread saw which.
#[derive(Default)]
struct UnmappedReturns(BTreeSet<HashedAddress>);

impl UnmappedReturns {
    fn add(&mut self, address: u64) {
        let hashed = HashedAddress { hash: address.wrapping_mul(HASH_MULTIPLIER), address };
        if self.0.len() < MOST_ADDRESSES {
            self.0.insert(hashed);
        } else if self.0.last() > Some(&hashed) && self.0.insert(hashed) {
            self.0.pop_last();
        }
    }

    fn sorted_addresses(&self) -> Vec<u64> {
        let mut addresses: Vec<_> = self.0.iter().map(|hashed| hashed.address).collect();
        addresses.sort_unstable();
        addresses
    }
}

/// This has each exec with any user frame in no mapping, by its `exec_index`.
type ReturnsByExec = BTreeMap<usize, UnmappedReturns>;

/// What was found for all the execs of one program.
#[derive(Default)]
struct ProgramOutcome {
    biases: Vec<u64>,
    any_failed: bool,
}

/// Returns the bias of each exec's program, where one clearly fits, and tells the user in the diagnostics.
pub(super) fn infer(
    samples: &LogSamples,
    programs: &[ImageFile],
    profile: &mut Profile,
) -> Result<Vec<Option<u64>>, Error> {
    let returns = gather_returns(samples, profile)?;
    let infer_one = |exec: usize| {
        let addresses = returns.get(&exec)?.sorted_addresses();
        programs[exec].binary.as_ref()?.infer_bias(&addresses)
    };
    let biases: Vec<_> = (0..programs.len()).into_par_iter().map(infer_one).collect();

    let mut outcomes = BTreeMap::<ImageId, ProgramOutcome>::new();
    for &exec in returns.keys() {
        let outcome = outcomes.entry(programs[exec].id).or_default();
        match biases[exec] {
            Some(bias) => outcome.biases.push(bias),
            None => outcome.any_failed = true,
        }
    }
    report(&outcomes, profile);
    Ok(biases)
}

/// What one thread holds while it reads samples.
#[derive(Default)]
struct ReturnGatherer {
    batch: Batch,
    returns: ReturnsByExec,
}

impl ReturnGatherer {
    fn read_batch(&mut self, samples: &LogSamples, index: usize, profile: &Profile) -> Result<(), Error> {
        self.batch.refill(samples, index)?;
        for (sample, stack) in self.batch.stacks() {
            let process = profile.threads[sample.thread.index()].process;
            let Some(exec) = samples.history.lifetime(process).exec_index else {
                continue;
            };
            for location in
                stack.iter().filter(|location| location.image().is_none() && !location.is_kernel())
            {
                // An exec is listed even if only its leaves are unmapped, so that its failure is reported.
                let returns = self.returns.entry(exec as usize).or_default();
                if location.is_call() {
                    // A caller's location is the last byte of its call.
                    returns.add(location.offset().wrapping_add(1));
                }
            }
        }
        Ok(())
    }
}

fn gather_returns(samples: &LogSamples, profile: &Profile) -> Result<ReturnsByExec, Error> {
    let gatherers = PerWorker::<ReturnGatherer>::default();
    let read_batch = |index| gatherers.with(|gatherer| gatherer.read_batch(samples, index, profile));
    (0..samples.batch_count()).into_par_iter().try_for_each(read_batch)?;

    let mut all = ReturnsByExec::new();
    for (exec, part) in gatherers.into_states().into_iter().flat_map(|gatherer| gatherer.returns) {
        let returns = all.entry(exec).or_default();
        for hashed in part.0 {
            returns.add(hashed.address);
        }
    }
    Ok(all)
}

fn report(outcomes: &BTreeMap<ImageId, ProgramOutcome>, profile: &mut Profile) {
    let mut inferred = Vec::new();
    let mut failed = Vec::new();
    for (program, outcome) in outcomes {
        let path = profile.images[program.index()].path_text();
        match outcome.biases[..] {
            [] => {}
            [bias] => inferred.push(format!("{path} ({bias:#x})")),
            _ => inferred.push(format!("{path} ({} runs)", outcome.biases.len())),
        }
        if outcome.any_failed {
            failed.push(path);
        }
    }
    if !inferred.is_empty() {
        profile.diagnostics.push(Diagnostic::note(format!(
            "load addresses are not in this log, and were inferred from return addresses for {}",
            short_list(&inferred, MOST_LISTED)
        )));
    }
    if !failed.is_empty() {
        profile.diagnostics.push(Diagnostic::warning(format!(
            "frames are unnamed because no load address clearly fits a run of {}: it has too few call \
             chains, or the file is not the one that ran",
            short_list(&failed, MOST_LISTED)
        )));
    }
}
