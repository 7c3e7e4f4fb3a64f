//! Replays a recording as often as it takes to learn from its samples what its records leave out: the root
//! of each process, and where programs were loaded.

use super::bias;
use super::recording::Recording;
use super::replay::{Findings, Replayed, replay};
use super::root_choice::{self, Trial};
use super::runs::{ProgramRun, RootChoice};
use super::samples::LogSamples;
use crate::binaries::images::Images;
use crate::history::{History, ThreadIndex};
use pmcconv_model::{Error, Presence, Profile};

pub(super) struct Placement<'a, 'i> {
    pub recording: &'a Recording<'a>,
    pub images: Images<'i>,
    /// Whether the recording lists every thread.
    pub names_threads: bool,
}

impl Placement<'_, '_> {
    /// Replaces the profile's images, processes and threads with those of a replay.
    pub fn fill_tables(&self, history: &mut History, profile: &mut Profile) -> Result<ThreadIndex, Error> {
        let recording = self.recording;
        profile.images.clone_from(&self.images.list);
        profile.processes.clear();
        profile.threads.clear();
        let elapsed = |time| recording.elapsed(time);
        let stamped = &recording.scanned.thread_spans;
        let thread_spans = if recording.skew.is_none() {
            stamped
        } else {
            &stamped.shifted_by_any(recording.skew.extremes())
        };
        ThreadIndex::new(history, thread_spans, self.names_threads, elapsed, profile)
    }

    /// Improves on the first replay, which `samples` and `findings` are from, if that left anything open.
    pub fn refine(
        &mut self,
        mut findings: Findings,
        samples: &mut LogSamples,
        profile: &mut Profile,
    ) -> Result<Findings, Error> {
        let mut roots = RootChoice::ForAll(0);
        if !self.images.rivals().is_empty() {
            let trials = self.try_each_root(&findings.runs, samples)?;
            profile.images.clone_from(&self.images.list);
            roots = root_choice::choose(&findings.runs, &trials, profile);
            findings = self.replay_again(&roots, &[], samples, profile)?;
        }
        self.place_programs(findings, &roots, samples, profile)
    }

    fn try_each_root(&mut self, runs: &[ProgramRun], samples: &mut LogSamples) -> Result<Vec<Trial>, Error> {
        let mut trials = Vec::<Trial>::new();
        for root in 0..self.images.root_count() {
            // Jails are often copies of one another, and then one trial serves for them all.
            if let Some(twin) = (0..root).find(|&earlier| self.images.roots_agree(earlier, root)) {
                trials.push(trials[twin].clone());
                continue;
            }
            let roots = RootChoice::ForAll(root);
            let mut scratch = Profile::new("");
            let findings = self.replay_again(&roots, &[], samples, &mut scratch)?;
            self.place_programs(findings, &roots, samples, &mut scratch)?;
            trials.push(Trial::new(samples, &scratch, &self.images.rivals(), runs.len())?);
        }
        Ok(trials)
    }

    /// Infers the load addresses that the log leaves out, and replays with them.
    fn place_programs(
        &mut self,
        findings: Findings,
        roots: &RootChoice,
        samples: &mut LogSamples,
        profile: &mut Profile,
    ) -> Result<Findings, Error> {
        if findings.unknown_biases.is_empty() {
            return Ok(findings);
        }
        let biases = bias::infer(samples, &findings.unknown_biases, profile)?;
        self.replay_again(roots, &biases, samples, profile)
    }

    fn replay_again(
        &mut self,
        roots: &RootChoice,
        biases: &[Option<u64>],
        samples: &mut LogSamples,
        profile: &mut Profile,
    ) -> Result<Findings, Error> {
        let Replayed { mut history, findings } = replay(self.recording, &mut self.images, roots, biases)?;
        samples.thread_index = self.fill_tables(&mut history, profile)?;
        samples.history = history;
        samples.has_unplaced_programs = has_unplaced_programs(profile);
        Ok(findings)
    }
}

pub(super) fn has_unplaced_programs(profile: &Profile) -> bool {
    profile.images.iter().any(|image| image.presence == Presence::Unplaced)
}
