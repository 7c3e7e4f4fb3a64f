//! FreeBSD's hwpmc logs.
//!
//! [`read`] makes a profile of a log, [`write`](mod@write) copies a log without some of its samples, and
//! [`dump`] prints its records. The other modules serve all three.
//!
//! A log holds one recording, or several end to end. Each begins with an INITIALIZE record.

mod clock;
pub(crate) mod dump;
mod event_names;
mod header;
mod hex;
mod kept_record;
mod lost_header;
pub(crate) mod read;
mod release;
mod sample_tally;
mod scan;
mod scan_result;
pub(crate) mod side_file;
mod strays;
pub(crate) mod write;
mod write_side_file;
