//! DTrace's stack aggregations.
//!
//! `syntax` tells what a line is, and `entries` joins lines into the entries of aggregations. The text is
//! read twice: `survey` finds where each aggregation begins, and `read` then makes the samples.

mod detect;
mod entries;
mod events;
mod frame;
mod keys;
mod names;
pub(crate) mod read;
mod survey;
mod syntax;
mod unit;
