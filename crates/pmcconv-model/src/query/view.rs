//! What the user asks of a profile.

use super::group::GroupBy;
use super::pattern::Pattern;
use crate::profile::event::Event;
use crate::profile::ids::{Cpu, EventId};
use crate::profile::sample::{Access, Sample};
use crate::profile::symbols::Naming;
use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::ops::Range;

/// Where a sample's innermost frame ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// It ran in the kernel.
    Kernel,
    /// It ran in a program.
    User,
}

/// Which samples to keep, and which of their frames. A sample must pass every field, and any one entry
/// of a list. An empty list passes all.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Filter {
    /// Process ids.
    pub pids: Vec<i32>,
    /// Thread ids.
    pub tids: Vec<u32>,
    /// Process names.
    pub processes: Vec<Pattern>,
    /// Thread names.
    pub threads: Vec<Pattern>,
    /// CPUs.
    pub cpus: BTreeSet<Cpu>,
    /// A range of time, in nanoseconds from the start of the recording.
    pub time: Option<Range<i64>>,
    /// Addresses of the data accessed.
    pub data: Option<Range<u64>>,
    /// Kernel or user.
    pub mode: Option<Mode>,
    /// Drop idle threads, and stacks through the idle loop.
    pub no_idle: bool,
    /// Keep stacks through one of these functions.
    pub focus: Vec<Pattern>,
    /// Drop stacks through any of these functions.
    pub ignore: Vec<Pattern>,
    /// Keep the samples whose innermost frame, as recorded, is in one of these files. Each is a name such
    /// as `libc.so.7`, that name up to a dot, or the end of a path.
    pub files: Vec<String>,
    /// Keep stacks through one of these functions, and start each at the outermost of them. The fields
    /// above see the whole stack.
    pub show_from: Vec<Pattern>,
    /// Take these functions out of every stack, after all else. No sample is dropped: a stack that loses
    /// all its frames becomes `[hidden]`.
    pub hide: Vec<Pattern>,
}

impl Filter {
    /// Whether the names of functions decide which samples are kept.
    pub fn chooses_by_function(&self) -> bool {
        !self.focus.is_empty() || !self.ignore.is_empty() || !self.show_from.is_empty()
    }

    /// Whether a stack that is kept can lose frames.
    pub(crate) fn removes_frames(&self) -> bool {
        !self.show_from.is_empty() || !self.hide.is_empty()
    }
}

/// What a sample adds to a total.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Weight {
    /// Each sample adds one, unless its event [is sized](Event::is_sized).
    #[default]
    Samples,
    /// Each sample adds its period.
    Events,
    /// Each sample adds the cycles that its memory access waited.
    Latency,
}

impl Weight {
    /// What totals of `event` are called.
    pub fn unit(self, event: &Event) -> &str {
        match self {
            Self::Events if !event.is_sized => "events",
            Self::Latency => "cycles",
            _ => &event.unit,
        }
    }

    /// What `sample` adds. `is_sized` is that field of its event.
    #[inline]
    pub(crate) fn of(self, sample: &Sample, is_sized: bool, access: Option<&Access>) -> u64 {
        match self {
            Self::Samples if !is_sized => sample.count,
            Self::Samples | Self::Events => sample.count.saturating_mul(sample.period),
            Self::Latency => access.and_then(|access| access.latency).unwrap_or(0),
        }
    }
}

/// Which samples are wanted, and how to name, weigh and group them.
///
/// `View::default()` keeps nothing, because it has no [`events`](Self::events). Set those first:
///
/// ```
/// use pmcconv_model::{EventId, View};
///
/// let mut view = View::default();
/// view.events = vec![EventId(0)];
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct View {
    /// The events to keep, which are never added together. An empty list keeps no sample.
    pub events: Vec<EventId>,
    /// The samples to keep.
    pub filter: Filter,
    /// How to name frames.
    pub naming: Naming,
    /// What a sample weighs.
    pub weight: Weight,
    /// What keeps equal stacks apart, outermost first.
    pub group_by: Vec<GroupBy>,
    /// Keep only this many of a stack's outermost frames.
    pub max_depth: Option<NonZeroUsize>,
    /// Show a function that calls itself once.
    pub collapse_recursion: bool,
}
