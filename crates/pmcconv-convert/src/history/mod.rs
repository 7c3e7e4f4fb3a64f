//! Who was running and what was mapped, at every time in a recording.
//!
//! An importer sorts its records by time and replays them into a [`History`]. A [`ThreadIndex`] then gives
//! a sample its thread, and a [`Locator`] gives it its frames, as they were when the sample was taken.

mod address_spaces;
mod lifetime;
pub(crate) mod linux;
mod locator;
mod lookup;
mod replay;
mod revisions;
mod thread_index;
mod thread_spans;
mod time;

pub(crate) use address_spaces::{Mapping, Space};
pub(crate) use locator::{Locator, drop_junk_outermost};
pub(crate) use lookup::Side;
pub(crate) use replay::{History, KERNEL_PID};
pub(crate) use thread_index::ThreadIndex;
pub(crate) use thread_spans::{ThreadKey, ThreadSpans};
pub(crate) use time::{RawTime, TimeSpan, Tolerance, since};
