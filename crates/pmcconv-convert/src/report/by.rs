//! What a table has a row for.

use pmcconv_model::{Detail, GroupBy, SourceLine};

/// Names the row of the samples for which the input has no answer.
pub(super) const UNKNOWN: &str = "[unknown]";

/// What a table has a row for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum By {
    /// A function's name.
    Function,
    /// A line of source.
    Line,
    /// A program, library, kernel or module.
    File,
    /// A process's name.
    Process,
    /// A process's id.
    Pid,
    /// A thread's name.
    Thread,
    /// A thread's id.
    Tid,
    /// A CPU.
    Cpu,
    /// The CPU's NUMA node.
    Node,
    /// The mapping, or else the page, that a memory access went to.
    Area,
    /// The cache or memory that served a memory access.
    Source,
    /// An instruction, by its address in its own file.
    Address,
}

impl By {
    /// Every kind of row.
    pub const ALL: &[Self] = &[
        Self::Function,
        Self::Line,
        Self::File,
        Self::Process,
        Self::Pid,
        Self::Thread,
        Self::Tid,
        Self::Cpu,
        Self::Node,
        Self::Area,
        Self::Source,
        Self::Address,
    ];

    /// Returns its name, which is also the heading of its column.
    pub fn name(self) -> &'static str {
        match self {
            Self::Function => "function",
            Self::Line => "line",
            Self::File => "file",
            Self::Process => "process",
            Self::Pid => "pid",
            Self::Thread => "thread",
            Self::Tid => "tid",
            Self::Cpu => "cpu",
            Self::Node => "node",
            Self::Area => "area",
            Self::Source => "source",
            Self::Address => "address",
        }
    }

    /// Returns the grouping of samples that gives these rows, if there is one.
    pub(super) fn group_by(self) -> Option<GroupBy> {
        match self {
            Self::Process => Some(GroupBy::Process),
            Self::Pid => Some(GroupBy::Pid),
            Self::Thread => Some(GroupBy::Thread),
            Self::Tid => Some(GroupBy::Tid),
            Self::Cpu => Some(GroupBy::Cpu),
            Self::Node => Some(GroupBy::Node),
            Self::Function | Self::Line | Self::File | Self::Area | Self::Source | Self::Address => None,
        }
    }

    /// Whether these rows are parts of the code. Those call each other, and so have totals.
    pub fn is_code(self) -> bool {
        matches!(self, Self::Function | Self::Line | Self::File | Self::Address)
    }

    /// Returns how much these rows need to know of a frame.
    pub(super) fn detail(self) -> Detail {
        match self {
            Self::Address => Detail::Address,
            Self::Line => Detail::Line,
            _ => Detail::Function,
        }
    }
}

/// Names a row of [`By::Line`].
pub(super) fn line_name(line: &SourceLine) -> String {
    format!("{}:{}", line.file, line.line)
}
