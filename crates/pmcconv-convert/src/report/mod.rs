//! Reports on where the samples fall.
//!
//! Each function here answers one question about a profile with a [`Table`], whose rows can be read
//! or written in any [`Style`].

mod by;
mod cell;
mod compare;
mod counters;
pub(crate) mod info;
mod memory;
mod neighbours;
mod shares;
mod sums;
mod table;
mod timeline;
mod title;

pub use crate::formats::flame::Comparison;
pub use by::By;
pub use cell::Cell;
pub use compare::{changes, comparison_graph, comparison_graph_with, comparison_page, ratios};
pub use counters::counters;
pub use memory::memory;
pub use neighbours::{Direction, calls, neighbours};
pub use shares::shares;
pub use table::{Style, Table, TableOptions};
pub use timeline::timeline;
