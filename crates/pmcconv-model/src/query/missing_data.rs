//! Whether a profile holds what a view asks about.

use super::group::GroupBy;
use super::view::{View, Weight};
use crate::profile::event::Event;
use crate::profile::tables::Profile;

/// Something that a view needs and a profile does not hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MissingData {
    /// The view filters or groups by process or thread.
    #[error("no processes or threads")]
    Processes,
    /// The view filters by CPU, or groups by CPU or node.
    #[error("no CPU numbers")]
    Cpus,
    /// The view groups by NUMA node.
    #[error("no map of CPUs to nodes")]
    Nodes,
    /// The view filters by time.
    #[error("no times")]
    Times,
    /// The view filters by data address, or weighs by latency.
    #[error("no memory accesses")]
    Accesses,
    /// The view weighs samples by the events that they stand for.
    #[error("no sampling period")]
    Period,
    /// The view filters by file.
    #[error("no names of programs, libraries or modules")]
    Files,
}

impl View {
    /// Checks that `profile` holds all that this view filters, groups or weighs by.
    pub fn check(&self, profile: &Profile) -> Result<(), MissingData> {
        let filter = &self.filter;
        let holds = profile.holds;
        if self.needs_processes() && !holds.processes {
            return Err(MissingData::Processes);
        }
        if (!filter.cpus.is_empty() || self.groups_by_any(&[GroupBy::Cpu, GroupBy::Node])) && !holds.cpus {
            return Err(MissingData::Cpus);
        }
        if self.group_by.contains(&GroupBy::Node) && profile.nodes.is_empty() {
            return Err(MissingData::Nodes);
        }
        if filter.time.is_some() && !holds.times {
            return Err(MissingData::Times);
        }
        if (filter.data.is_some() || self.weight == Weight::Latency) && !holds.accesses {
            return Err(MissingData::Accesses);
        }
        if !filter.files.is_empty() && lacks_files(profile) {
            return Err(MissingData::Files);
        }
        let lacks_period = |event: &Event| event.samples > 0 && event.period.is_none();
        let mut events = self.events.iter().map(|id| &profile.events[id.index()]);
        if self.weight == Weight::Events && events.any(lacks_period) {
            return Err(MissingData::Period);
        }
        Ok(())
    }

    fn needs_processes(&self) -> bool {
        let filter = &self.filter;
        !filter.pids.is_empty()
            || !filter.tids.is_empty()
            || !filter.processes.is_empty()
            || !filter.threads.is_empty()
            || self.groups_by_any(&[GroupBy::Process, GroupBy::Pid, GroupBy::Thread, GroupBy::Tid])
    }

    fn groups_by_any(&self, keys: &[GroupBy]) -> bool {
        self.group_by.iter().any(|key| keys.contains(key))
    }
}

/// Whether there are samples, but nothing that says which files their code is in.
fn lacks_files(profile: &Profile) -> bool {
    let has_samples = profile.events.iter().any(|event| event.samples > 0);
    has_samples && profile.images.iter().all(|image| image.path.is_empty())
}
