//! What keeps equal stacks apart: process, thread, CPU.

use crate::profile::ids::{Cpu, GroupId, ThreadId};
use crate::profile::sample::Sample;
use crate::profile::tables::Profile;
use crate::text::{UNKNOWN_NAME, folded_name};
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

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
            None => UNKNOWN_NAME.into(),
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
    /// The labels, one for each entry of [`crate::View::group_by`].
    pub labels: Vec<String>,
    /// One of the threads that these labels fit.
    pub thread: ThreadId,
    /// One of the CPUs that they fit, if any label depends on it.
    pub cpu: Option<Cpu>,
}

/// A thread and a CPU that stand for all with the same labels. Unlike labels, it is cheap to compare.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct GroupKey {
    pub thread: ThreadId,
    pub cpu: Option<Cpu>,
}

/// Gives each sample its [`GroupKey`].
pub(crate) struct Grouper {
    /// For each thread, this is the first thread that the grouping cannot tell from it.
    representatives: Vec<ThreadId>,
    uses_cpu: bool,
}

/// The properties of a thread that a grouping looks at. The others stay `None`.
#[derive(Default, PartialEq, Eq, Hash)]
struct ThreadIdentity<'a> {
    process_name: Option<&'a str>,
    pid: Option<i32>,
    thread_name: Option<&'a str>,
    tid: Option<u32>,
}

impl<'a> ThreadIdentity<'a> {
    fn new(profile: &'a Profile, id: ThreadId, group_by: &[GroupBy]) -> Self {
        let thread = &profile.threads[id.index()];
        let process = profile.process_of(id);
        let mut identity = Self::default();
        for key in group_by {
            match key {
                GroupBy::Process => identity.process_name = process.name.as_deref(),
                GroupBy::Pid => identity.pid = Some(process.pid),
                GroupBy::Thread if thread.name.is_some() => identity.thread_name = thread.name.as_deref(),
                // A thread without a name is labelled with its id.
                GroupBy::Thread | GroupBy::Tid => identity.tid = thread.tid,
                GroupBy::Cpu | GroupBy::Node => {}
            }
        }
        identity
    }
}

impl Grouper {
    pub fn new(profile: &Profile, group_by: &[GroupBy]) -> Self {
        let mut first_threads = HashMap::default();
        let representatives = (0..profile.threads.len())
            .map(ThreadId::at)
            .map(|id| *first_threads.entry(ThreadIdentity::new(profile, id, group_by)).or_insert(id))
            .collect();
        let uses_cpu = group_by.contains(&GroupBy::Cpu) || group_by.contains(&GroupBy::Node);
        Self { representatives, uses_cpu }
    }

    #[inline]
    pub fn key(&self, sample: &Sample) -> GroupKey {
        let cpu = if self.uses_cpu { sample.cpu } else { None };
        GroupKey { thread: self.representatives[sample.thread.index()], cpu }
    }
}

/// The groups that have samples, numbered in the order of their labels.
#[derive(Default)]
pub(crate) struct NumberedGroups {
    pub groups: Vec<Group>,
    /// Several keys can have one id, as the CPUs of one node do.
    pub ids: HashMap<GroupKey, GroupId>,
}

impl NumberedGroups {
    pub fn new(profile: &Profile, group_by: &[GroupBy], keys: HashSet<GroupKey>) -> Self {
        #[derive(PartialEq, Eq, PartialOrd, Ord)]
        struct LabelledKey {
            labels: Vec<String>,
            key: GroupKey,
        }
        let with_labels = |key: GroupKey| {
            let labels = group_by.iter().map(|by| by.label(profile, key.thread, key.cpu)).collect();
            LabelledKey { labels, key }
        };
        let mut labelled: Vec<_> = keys.into_iter().map(with_labels).collect();
        labelled.par_sort_unstable();

        let mut numbered = Self::default();
        for LabelledKey { labels, key } in labelled {
            if numbered.groups.last().is_none_or(|last| last.labels != labels) {
                numbered.groups.push(Group { labels, thread: key.thread, cpu: key.cpu });
            }
            numbered.ids.insert(key, GroupId::at(numbered.groups.len() - 1));
        }
        numbered
    }
}
