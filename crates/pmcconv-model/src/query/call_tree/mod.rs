//! The call tree: stacks that begin alike share those frames, as in a flame graph.
//!
//! A tree is a flat list of nodes in which each is followed by its descendants. The stacks
//! `main;read 2`, `main;work 3` and `main;work;hash 1` give:
//!
//! ```text
//! label  depth  start  width
//! main       0      0      6
//! read       1      0      2
//! work       1      2      4
//! hash       2      5      1
//! ```

mod builder;
mod chart;
mod label;
mod merged;
#[cfg(test)]
mod tests;
mod tree;

pub use chart::CallChart;
pub use label::CallLabel;
pub use tree::{CallNode, CallTree, CallTreeOptions, CallValue};
