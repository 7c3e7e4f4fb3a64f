//! Flame graphs and flame charts.
//!
//! The model builds the call tree and drops the frames that are too narrow to see, since inferno would
//! first build them all. Here each remaining frame gets its text and colour, and inferno draws the SVG.
//! A banner with the inputs, filters, warnings and legend is then put into that.

mod appearance;
mod banner;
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
mod inferno_input;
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
