//! What keeps equal stacks apart: process, thread, CPU.

use crate::{Cpu, Profile, Sample, ThreadId, folded_name};
use foldhash::HashMap;

/// A property of samples that becomes a level above their stacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GroupBy {
    /// The process's name.
    Process,
    /// The process's id.
    Pid,
    /// The thread's name.
    Thread,
    /// The thread's id.
    Tid,
    /// The CPU.
    Cpu,
    /// The CPU's NUMA node.
    Node,
}

impl GroupBy {
    /// What a sample of this thread and CPU is filed under, fit for a folded stack.
    pub fn label(self, profile: &Profile, thread: ThreadId, cpu: Option<Cpu>) -> String {
        let noun = match self {
            Self::Process => return folded_name(profile.process_of(thread).label()).into_owned(),
            Self::Thread => return folded_name(&profile.threads[thread.index()].label()).into_owned(),
            Self::Pid => "pid",
            Self::Tid => "tid",
            Self::Cpu => "cpu",
            Self::Node => "node",
        };
        match self.number(profile, thread, cpu) {
            Some(number) => format!("{noun} {number}"),
            None => "[unknown]".into(),
        }
    }

    /// The number in [`Self::label`]. A name has none, and neither has what the input leaves open.
    pub fn number(self, profile: &Profile, thread: ThreadId, cpu: Option<Cpu>) -> Option<i64> {
        match self {
            Self::Process | Self::Thread => None,
            Self::Pid => Some(profile.process_of(thread).pid.into()),
            Self::Tid => profile.threads[thread.index()].tid.map(i64::from),
            Self::Cpu => cpu.map(|cpu| cpu.0.into()),
            Self::Node => profile.nodes.get(&cpu?).map(|&node| node.into()),
        }
    }
}

/// The samples that have the same labels.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Group {
    /// One for each entry of [`crate::View::group_by`].
    pub labels: Vec<String>,
    /// One of the threads that these labels fit.
    pub thread: ThreadId,
    /// One of the CPUs that they fit, if any label depends on it.
    pub cpu: Option<Cpu>,
}

/// A thread and CPU that stand for all with the same labels.
pub(crate) type GroupKey = (ThreadId, Option<Cpu>);

pub(crate) struct Grouper {
    representatives: Vec<ThreadId>,
    by_cpu: bool,
}

impl Grouper {
    pub fn new(profile: &Profile, group_by: &[GroupBy]) -> Self {
        let by = |key| group_by.contains(&key);
        let mut firsts = HashMap::default();
        let representatives = profile.threads.iter().enumerate().map(|(index, thread)| {
            let process = &profile.processes[thread.process.index()];
            let needs_tid = by(GroupBy::Tid) || (by(GroupBy::Thread) && thread.name.is_none());
            let key = (
                by(GroupBy::Process).then_some(&process.name),
                by(GroupBy::Pid).then_some(process.pid),
                by(GroupBy::Thread).then_some(&thread.name),
                needs_tid.then_some(thread.tid),
            );
            *firsts.entry(key).or_insert(ThreadId::at(index))
        });
        Self { representatives: representatives.collect(), by_cpu: by(GroupBy::Cpu) || by(GroupBy::Node) }
    }

    #[inline]
    pub fn key(&self, sample: &Sample) -> GroupKey {
        (self.representatives[sample.thread.index()], sample.cpu.filter(|_| self.by_cpu))
    }
}
