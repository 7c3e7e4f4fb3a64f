//! Which root each run of a program had, where roots hold different files of one path.
//!
//! A process in a jail logs paths from the jail's root, and the log does not say which jail that is. So each
//! root is tried for all runs, and each run then takes the root that fits it best.

use super::bias::MOST_LISTED;
use super::runs::{ProgramRun, RootChoice};
use super::samples::LogSamples;
use crate::binaries::images::{Copies, ImageFile};
use crate::units::short_list;
use foldhash::{HashMap, HashSet};
use pmcconv_model::{
    Batch, Diagnostic, DiagnosticKind, Error, ImageId, Location, PerWorker, Profile, Source,
};
use rayon::prelude::*;
use std::cmp::Reverse;
use std::collections::BTreeSet;

/// How well one root fits the samples of one run. A rival is a file that another root has a different copy of.
#[derive(Clone, Default)]
struct Fit {
    /// This many distinct return addresses in rivals follow a call, and this many do not.
    calls: usize,
    non_calls: usize,
    /// This many samples were taken at an address at which the root's files have no code.
    unmapped_samples: u64,
    sampled_rivals: BTreeSet<ImageId>,
}

impl Fit {
    /// Some addresses follow a call by chance in any file, so a minority of them counts for nothing.
    fn convincing_calls(&self) -> usize {
        if self.calls >= self.non_calls { self.calls } else { 0 }
    }
}

#[derive(PartialEq, Eq, Hash)]
struct SampledLocation {
    run: usize,
    location: Location,
}

/// What one thread holds while it reads samples.
#[derive(Default)]
struct FitGatherer {
    batch: Batch,
    in_rivals: HashSet<SampledLocation>,
    unmapped_samples_by_run: HashMap<usize, u64>,
}

impl FitGatherer {
    fn add_batch(&mut self, samples: &LogSamples, profile: &Profile, rivals: &HashMap<ImageId, ImageFile>) {
        for (sample, stack) in self.batch.stacks() {
            let process = profile.threads[sample.thread.index()].process;
            let Some(run) = samples.history.lifetime(process).run.map(|run| run as usize) else {
                continue;
            };
            for &location in stack.iter().filter(|location| !location.is_kernel()) {
                match location.image() {
                    Some(image) if rivals.contains_key(&image) => {
                        self.in_rivals.insert(SampledLocation { run, location });
                    }
                    None if !location.is_call() => *self.unmapped_samples_by_run.entry(run).or_default() += 1,
                    _ => {}
                }
            }
        }
    }
}

/// How well one root fits each run.
#[derive(Clone)]
pub(super) struct Trial(Vec<Fit>);

impl Trial {
    /// Reads samples whose history has the files of the root on trial.
    pub fn new(
        samples: &LogSamples,
        profile: &Profile,
        rivals: &HashMap<ImageId, ImageFile>,
        run_count: usize,
    ) -> Result<Self, Error> {
        let gatherers = PerWorker::<FitGatherer>::default();
        (0..samples.batch_count()).into_par_iter().try_for_each(|index| {
            gatherers.with(|gatherer| {
                gatherer.batch.refill(samples, index)?;
                gatherer.add_batch(samples, profile, rivals);
                Ok::<_, Error>(())
            })
        })?;

        let mut fits = vec![Fit::default(); run_count];
        let mut in_rivals = HashSet::default();
        for gatherer in gatherers.into_states() {
            in_rivals.extend(gatherer.in_rivals);
            for (run, count) in gatherer.unmapped_samples_by_run {
                fits[run].unmapped_samples += count;
            }
        }
        let mut verdicts = HashMap::default();
        for SampledLocation { run, location } in in_rivals {
            let fit = &mut fits[run];
            fit.sampled_rivals.extend(location.image());
            if location.is_call() {
                let judge = || rivals[&location.image()?].has_call_at(location.offset());
                match *verdicts.entry(location).or_insert_with(judge) {
                    Some(true) => fit.calls += 1,
                    Some(false) => fit.non_calls += 1,
                    None => {}
                }
            }
        }
        Ok(Self(fits))
    }
}

/// Chooses each run's root from a trial of each root, and warns of the files for which that is a guess.
pub(super) fn choose(runs: &[ProgramRun], trials: &[Trial], profile: &mut Profile) -> RootChoice {
    let mut best_by_run = Vec::<Vec<usize>>::with_capacity(runs.len());
    let mut guessed = BTreeSet::<ImageId>::new();
    for (index, run) in runs.iter().enumerate() {
        let fit = |root: usize| &trials[root].0[index];
        // The strongest evidence comes first, and the rest decides only what it leaves open.
        let mut best: Vec<_> = (0..trials.len()).collect();
        keep_best(&mut best, |root| fit(root).convincing_calls());
        keep_best(&mut best, |root| Reverse(fit(root).unmapped_samples));
        keep_best(&mut best, |root| run.files.iter().all(|copies| copies.in_root(root).is_some()));
        if let Some(parent) = run.parent {
            keep_best(&mut best, |root| best_by_run[parent].contains(&root));
        }

        let chosen = best[0];
        for copies in run.files.iter().filter(|copies| is_undecided(copies, &best)) {
            let image = copies.for_root(chosen).id;
            if fit(chosen).sampled_rivals.contains(&image) {
                guessed.insert(image);
            }
        }
        best_by_run.push(best);
    }
    profile.diagnostics.extend(warning(&guessed, profile));
    RootChoice::ByRun(best_by_run.iter().map(|best| best[0]).collect())
}

fn keep_best<Score: Ord>(roots: &mut Vec<usize>, score: impl Fn(usize) -> Score) {
    if let Some(best) = roots.iter().map(|&root| score(root)).max() {
        roots.retain(|&root| score(root) == best);
    }
}

/// Whether the roots that fit best have different copies of a file, or none at all.
fn is_undecided(copies: &Copies, best: &[usize]) -> bool {
    let images: BTreeSet<_> = best.iter().filter_map(|&root| Some(copies.in_root(root)?.id)).collect();
    images.len() != 1
}

fn warning(guessed: &BTreeSet<ImageId>, profile: &Profile) -> Option<Diagnostic> {
    let files = guessed.iter().filter_map(|image| profile.images[image.index()].found_at.as_ref());
    let files: Vec<_> = files.map(|file| file.display().to_string()).collect();
    if files.is_empty() {
        return None;
    }
    let message = format!(
        "names from {} may be wrong: another root has a different file of the same path, and for some \
         processes nothing tells which one ran",
        short_list(&files, MOST_LISTED)
    );
    Some(Diagnostic::warning(message).of_kind(DiagnosticKind::WrongFile { is_kernel: false }))
}
