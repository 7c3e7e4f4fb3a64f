//! The profile that every importer of pmcconv fills and every exporter reads.
//!
//! A [`Profile`] holds what is small (events, processes, threads, images, counters, marks) and a
//! [`Source`] that reads its samples again on demand, a [`Batch`] at a time. A [`View`] says which
//! samples are wanted and how to name them. There are two ways to get them:
//!
//! - [`tally`] adds them up into [`Stacks`], whose size follows the number of distinct stacks.
//! - [`stream`] hands over each one.
//!
//! Both run on rayon's current pool, give the same result for any number of threads, and return an
//! [`Account`] of what was kept.

mod account;
mod diagnostic;
mod dictionary;
mod error;
mod fingerprint;
mod frame;
mod frame_order;
mod group;
mod ids;
mod intern;
mod location;
mod location_map;
mod merge;
mod order;
mod pattern;
mod profile;
mod query;
mod select;
mod shelf;
mod sort;
mod source;
mod stack_index;
mod stacks;
mod stream;
mod symbols;
mod tally;
mod text;
mod view;
mod wave;
mod workers;

pub use account::{Account, Amount};
pub use diagnostic::{Diagnostic, DiagnosticKind, Level};
pub use error::Error;
pub use frame::{Detail, Frame};
pub use group::{Group, GroupBy};
pub use ids::{Cpu, EventId, FrameId, GroupId, ImageId, ProcessId, ThreadId};
pub use location::Location;
pub use merge::{EventMatching, merge};
pub use order::TimeOrder;
pub use pattern::{Pattern, near_names};
pub use profile::{Counter, Event, Holds, Image, Mark, NameOrigin, Presence, Process, Profile, Thread};
pub use query::call_tree::*;
pub use query::missing_data::MissingData;
pub use source::{Access, Batch, Sample, Source, Stored};
pub use stacks::{Row, Stacks};
pub use stream::{NamedBatch, NamedSample, Progress, stream};
pub use symbols::{Function, NameList, Naming, SourceLine, Symbols};
pub use tally::tally;
pub use text::{base_name, folded_name, printable};
pub use view::{Filter, Mode, View, Weight};
pub use workers::PerWorker;
