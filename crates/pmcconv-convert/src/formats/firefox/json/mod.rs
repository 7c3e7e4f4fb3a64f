//! The JSON of a profile, which is written as it is made.
//!
//! Samples do not say how much CPU time a thread used. With zeros in that column the viewer would hide every
//! thread as idle, so its keys start with `unused_`. They are there only because released versions wrote them.

mod columns;
mod counter;
mod meta;
mod thread;

use super::stack_tree::{NamedStacks, StackTree};
use super::tracks::{Track, Tracks};
use crate::formats::job::Job;
use crate::sink::Sink;
use columns::{EMPTY, Lazy};
use pmcconv_model::Profile;
use rayon::prelude::*;
use serde::ser::{SerializeMap, Serializer};
use std::io::{self, BufWriter, Write};
use thread::Thread;

const BUFFER_LEN: usize = 64 << 10;
/// The trees of this many tracks are built together, and then written.
const TRACKS_PER_ROUND: usize = 64;

pub(super) fn write(
    job: &Job<'_>,
    tracks: &Tracks<'_>,
    stacks: &NamedStacks<'_>,
    sink: Sink<'_>,
) -> io::Result<()> {
    let profile = job.profile;
    let mut sink = BufWriter::with_capacity(BUFFER_LEN, sink);
    let mut serializer = serde_json::Serializer::new(&mut sink);
    let mut object = serializer.serialize_map(None)?;
    object.serialize_entry("meta", &meta::meta(job, tracks.interval))?;
    object.serialize_entry("libs", &EMPTY)?;
    object.serialize_entry("threads", &Lazy(|| threads(profile, &tracks.list, stacks)))?;
    object.serialize_entry("pages", &EMPTY)?;
    object.serialize_entry("profilerOverhead", &EMPTY)?;
    object.serialize_entry("counters", &counter::counters(profile, &tracks.list))?;
    object.end()?;
    sink.flush()
}

fn threads<'a>(
    profile: &'a Profile,
    tracks: &'a [Track<'a>],
    stacks: &'a NamedStacks<'a>,
) -> impl Iterator<Item = Thread<'a>> {
    let to_thread =
        move |track: &'a Track<'a>| Thread::new(profile, track, StackTree::new(&track.samples, stacks));
    let rounds = tracks.chunks(TRACKS_PER_ROUND);
    rounds.flat_map(move |round| round.par_iter().with_max_len(1).map(to_thread).collect::<Vec<_>>())
}
