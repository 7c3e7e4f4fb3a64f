//! The labels of pprof's samples: process, thread and CPU.

use super::proto;
use super::tables::StringTable;
use pmcconv_model::{Group, GroupBy, Profile};

/// Which labels the samples bear, as far as the profile has them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Labels {
    All,
    ProcessName,
    None,
}

impl Labels {
    /// Returns the properties that become labels. Samples that differ in one must be kept apart.
    pub fn properties(self, profile: &Profile) -> Vec<GroupBy> {
        let mut group_by = Vec::new();
        if profile.holds.processes && self != Self::None {
            group_by.push(GroupBy::Process);
        }
        if profile.holds.processes && self == Self::All {
            group_by.extend([GroupBy::Pid, GroupBy::Thread, GroupBy::Tid]);
        }
        if profile.holds.cpus && self == Self::All {
            group_by.push(GroupBy::Cpu);
        }
        group_by
    }

    pub fn of_group(self, profile: &Profile, group: &Group, strings: &mut StringTable) -> Vec<proto::Label> {
        let thread = &profile.threads[group.thread.index()];
        let process = profile.process_of(group.thread);
        let mut labels = Vec::new();
        if self == Self::All {
            let pid = profile.holds.processes.then_some(i64::from(process.pid));
            labels.extend(number_label("pid", pid, strings));
            labels.extend(number_label("tid", thread.tid.map(i64::from), strings));
            labels.extend(number_label("cpu", group.cpu.map(|cpu| cpu.0.into()), strings));
        }
        if self != Self::None {
            labels.extend(name_label("comm", process.name.as_deref(), strings));
        }
        if self == Self::All {
            labels.extend(name_label("thread_comm", thread.name.as_deref(), strings));
        }
        labels
    }
}

fn number_label(key: &str, number: Option<i64>, strings: &mut StringTable) -> Option<proto::Label> {
    let key = strings.index(key);
    // Without a unit, pprof takes the number 0 for no label.
    number.map(|num| proto::Label { key, num, num_unit: key, ..Default::default() })
}

fn name_label(key: &str, name: Option<&str>, strings: &mut StringTable) -> Option<proto::Label> {
    name.map(|name| proto::Label { key: strings.index(key), str: strings.index(name), ..Default::default() })
}
