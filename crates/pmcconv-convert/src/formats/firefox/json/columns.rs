//! The format's tables are objects of arrays. These arrays are written without being built.

use crate::formats::firefox::tracks::Elapsed;
use serde::ser::{Serialize, SerializeMap, Serializer};
use std::iter;

pub(super) const NANOSECONDS_PER_MILLISECOND: f64 = 1e6;
pub(super) const EMPTY: [(); 0] = [];

/// An array of what a function's iterator gives.
pub(super) struct Lazy<F>(pub F);

impl<F: Fn() -> I, I: Iterator<Item: Serialize>> Serialize for Lazy<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}

/// An array of one value.
pub(super) struct Repeat<T> {
    value: T,
    len: usize,
}

pub(super) type Nulls = Repeat<()>;

pub(super) fn repeat<T>(value: T, len: usize) -> Repeat<T> {
    Repeat { value, len }
}

pub(super) fn nulls(len: usize) -> Nulls {
    repeat((), len)
}

impl<T: Serialize> Serialize for Repeat<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(iter::repeat_n(&self.value, self.len))
    }
}

/// The format's times are in milliseconds.
impl Serialize for Elapsed {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.0 as f64 / NANOSECONDS_PER_MILLISECOND)
    }
}

/// Adds rising times to a table, in both of the format's ways. Perfetto reads only `time`, and the Firefox
/// Profiler prefers it where it finds both.
pub(super) fn add_times<M: SerializeMap>(
    table: &mut M,
    times: impl Iterator<Item = Elapsed> + Clone,
) -> Result<(), M::Error> {
    let deltas = || {
        let previous_times = iter::once(Elapsed(0)).chain(times.clone());
        times.clone().zip(previous_times).map(|(time, previous)| Elapsed(time.0.saturating_sub(previous.0)))
    };
    table.serialize_entry("timeDeltas", &Lazy(deltas))?;
    table.serialize_entry("time", &Lazy(|| times.clone()))
}
