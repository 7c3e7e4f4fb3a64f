//! Bare arrays of program counters, as XNU's pcsamples kept them.

pub(crate) mod options;
pub(crate) mod read;
