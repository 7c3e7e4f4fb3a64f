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
//! [`Account`] of what was kept. A source, its symbols and a stream's callbacks may use rayon too.
//!
//! The source code has three folders. `profile` is the data, `query` asks questions of it, and
//! `engine` holds what exists only to answer them quickly.

#![warn(missing_debug_implementations)]

mod diagnostic;
mod engine;
mod error;
mod profile;
mod query;
#[cfg(test)]
mod testing;
mod text;

pub use diagnostic::{Diagnostic, DiagnosticKind, Level};
pub use engine::workers::PerWorker;
pub use error::Error;
pub use profile::batch::Batch;
pub use profile::code::{CodeRange, Flow, Instruction, Syntax};
pub use profile::event::{Event, NameOrigin};
pub use profile::frame::{Detail, Frame};
pub use profile::graft::graft;
pub use profile::ids::{Cpu, EventId, FrameId, GroupId, ImageId, ProcessId, ThreadId};
pub use profile::image::{Image, Presence};
pub use profile::location::Location;
pub use profile::merge::{EventMatching, merge};
pub use profile::process::{Process, Thread};
pub use profile::sample::{Access, Sample};
pub use profile::source::{Source, Stored};
pub use profile::symbols::{Function, KernelEvidence, NameList, Naming, SourceLine, Symbols};
pub use profile::tables::{Holds, Profile};
pub use profile::timeline::{Counter, Gap, Mark};
pub use query::account::{Account, Amount};
pub use query::call_tree::*;
pub use query::group::{Group, GroupBy};
pub use query::missing_data::MissingData;
pub use query::pattern::{Pattern, near_names};
pub use query::row::Row;
pub use query::stacks::Stacks;
pub use query::stream::{NamedBatch, NamedSample, Progress, stream};
pub use query::tally::tally;
pub use query::time_order::TimeOrder;
pub use query::view::{Filter, Mode, View, Weight};
pub use text::{base_name, folded_name, printable};
