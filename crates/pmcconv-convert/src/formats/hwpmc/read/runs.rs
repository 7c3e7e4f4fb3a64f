//! The runs of programs in a recording, each of which has its files in one root.
//!
//! A run begins with an exec, or with the recording, and takes in the processes that it forks.

use crate::binaries::images::Copies;
use crate::history::History;
use pmcconv_model::ProcessId;
use std::rc::Rc;

/// These programs start others in another root than their own.
const ROOT_CHANGERS: [&str; 3] = ["jail", "jexec", "chroot"];

/// The root in which each run's files are looked for first. A root is an index into those of the search.
pub(super) enum RootChoice {
    ForAll(usize),
    ByRun(Vec<usize>),
}

impl RootChoice {
    pub fn of_run(&self, run: usize) -> usize {
        match self {
            Self::ForAll(root) => *root,
            Self::ByRun(roots) => roots[run],
        }
    }
}

pub(super) struct ProgramRun {
    /// This is the earlier run that started it, unless that is one that changes roots.
    pub parent: Option<usize>,
    /// These are the files that it maps, as far as any root has them.
    pub files: Vec<Rc<Copies>>,
}

/// The numbers of runs follow from the records alone, so they are the same in every replay.
#[derive(Default)]
pub(super) struct ProgramRuns(pub Vec<ProgramRun>);

impl ProgramRuns {
    /// Returns the number of the run that a process is in, and begins one if there is none.
    pub fn of_process(&mut self, history: &mut History, process: ProcessId) -> usize {
        if let Some(run) = history.lifetime(process).run {
            return run as usize;
        }
        let parent = history.lifetime(process).before_exec.and_then(|before| {
            let before = history.lifetime(before);
            let changes_root = before.name.as_deref().is_some_and(|name| ROOT_CHANGERS.contains(&name));
            if changes_root { None } else { Some(before.run? as usize) }
        });
        let run = self.0.len();
        self.0.push(ProgramRun { parent, files: Vec::new() });
        history.lifetime_mut(process).run = Some(run as u32);
        run
    }
}
