//! Reports on where the samples fall.
//!
//! Most functions here answer one question about a profile with a [`Table`], whose rows can be read
//! or written in any [`Style`]. A comparison can also be drawn as a flame graph or a page.

pub mod annotation;
pub(crate) mod bursts;
mod busy;
mod by;
mod cell;
mod compare;
mod compare_pictures;
mod counters;
pub(crate) mod info;
mod memory;
mod neighbours;
mod shares;
mod sums;
mod table;
mod tallied_runs;
mod timeline;
mod title;
mod totals;
mod tree;

pub use crate::formats::flame::Comparison;
pub use bursts::bursts;
pub use by::By;
pub use cell::Cell;
pub use compare::{Change, Changes, Measure, RowChange, Verdict, changes, ratios, ratios_by};
pub use compare_pictures::{comparison_graph, comparison_graph_with, comparison_page, runs_graph, runs_page};
pub use counters::counters;
pub use memory::memory;
pub use neighbours::{Direction, calls, neighbours};
pub use shares::{ShareOptions, Sort, shares, shares_with};
pub use table::{Style, Table, TableOptions};
pub use tallied_runs::TalliedRuns;
pub use timeline::timeline;
pub use tree::tree;
