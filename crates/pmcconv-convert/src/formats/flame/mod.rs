//! Flame graphs and flame charts.
//!
//! The model builds the call tree and drops the frames that are too narrow to see, since inferno would
//! first build them all. Here each remaining frame gets its text and colour, and inferno draws the SVG.

mod appearance;
mod chart;
mod colour;
mod comparison;
mod differential;
mod draw;
mod graph;
mod inferno_input;
pub(crate) mod options;

pub use comparison::Comparison;
pub(crate) use differential::write_comparison;
pub(crate) use graph::write;
