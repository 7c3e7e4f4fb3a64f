//! Holding today's code to what a released version did.

pub mod api;
mod inputs;
pub mod same_bytes;
pub mod source;
