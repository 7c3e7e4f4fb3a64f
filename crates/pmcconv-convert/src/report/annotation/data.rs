//! One function's instructions and lines, with their samples.

use pmcconv_model::{Diagnostic, Flow, SourceLine};
use std::collections::BTreeMap;
use std::ops::AddAssign;
use std::sync::Arc;

/// One function, with its pieces and its inlined copies. Every list of counts follows [`Self::events`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Annotation {
    /// The function's name, as a table shows it.
    pub name: Arc<str>,
    /// The recorded path of the program, library, kernel or module that holds it.
    pub file: String,
    /// Whether all its rows are copies inside other functions.
    pub is_only_inlined: bool,
    /// The events that were counted.
    pub events: Vec<EventTotal>,
    /// The samples of the whole function.
    pub counts: Vec<Counts>,
    /// Its instructions in the order of their addresses, or without code its sampled addresses.
    pub rows: Vec<Row>,
    /// The samples of each [`Row::line`]. A recursive stack counts once towards a line's total.
    pub lines: BTreeMap<SourceLine, Vec<Counts>>,
    /// What the rows lack, and why.
    pub notes: Vec<Diagnostic>,
}

/// An event, and how much of it the filters kept in all functions.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EventTotal {
    /// The event's name.
    pub name: String,
    /// What its counts are called, such as `samples`.
    pub unit: String,
    /// How much was kept.
    pub kept: u64,
}

/// One instruction, or a sampled address for which there is none.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Row {
    /// The file's own address, as a disassembler shows it.
    pub address: u64,
    /// The instruction's length in bytes, or 0 without one.
    pub len: u64,
    /// The instruction's text, which has no control characters.
    pub instruction: Option<String>,
    /// What runs after it.
    pub flow: Flow,
    /// The symbol that holds it: the function, its cold piece, or a function that it was inlined into.
    pub symbol: Arc<str>,
    /// Its line in the annotated function. For inlined code, that is the line of the call.
    pub line: Option<SourceLine>,
    /// The functions that were inlined into the annotated one here, outermost first.
    pub inlined: Vec<InlinedFrame>,
    /// Its samples.
    pub counts: Vec<Counts>,
}

/// A function that was inlined at a [`Row`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InlinedFrame {
    /// Its name.
    pub name: Arc<str>,
    /// The row's line in it.
    pub line: Option<SourceLine>,
}

/// One event's samples in some code. Each field includes the one before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Those whose innermost frame has the function's name. Tables call this `self`.
    pub own: u64,
    /// Those that landed on the code, even if a table gives them to an inlined function or a cold piece.
    /// An annotation calls this `self`.
    pub landed: u64,
    /// Those with the code anywhere in their stack, each counted once.
    pub total: u64,
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.own = self.own.saturating_add(other.own);
        self.landed = self.landed.saturating_add(other.landed);
        self.total = self.total.saturating_add(other.total);
    }
}
