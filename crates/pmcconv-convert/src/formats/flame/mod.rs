//! Flame graphs and flame charts.
//!
//! The model builds the call tree and drops the frames that are too narrow to see. Here each remaining frame
//! gets its text and colour. inferno draws an empty picture with its script, and `splice` puts into that the
//! frames' `boxes`, and a `banner` with the inputs, filters, warnings and legend.

mod appearance;
mod banner;
mod boxes;
mod change_colours;
mod chart;
mod colour;
mod compared_runs;
mod comparison;
mod context;
mod differential;
mod draw;
mod file_colours;
mod graph;
mod inferno_palette;
pub(crate) mod options;
mod ratio;
pub(crate) mod read;
mod run_scales;
mod splice;

pub(crate) use compared_runs::{ComparedRuns, FoundChange};
pub use comparison::Comparison;
pub(crate) use differential::write_comparison;
pub(crate) use graph::write;
pub(crate) use ratio::write_ratio;
