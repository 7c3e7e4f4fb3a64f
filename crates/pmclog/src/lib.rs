//! Reads and writes the logs of FreeBSD's hwpmc driver (`pmcstat -O`), on any machine.
//!
//! One decoder covers FreeBSD 8 to 15, 32- and 64-bit words and both byte orders, all detected
//! from the bytes. There are three ways in, and they give the same records:
//!
//! - [`Records`] iterates over a slice.
//! - [`Reader`] pulls from any [`std::io::Read`].
//! - [`Parser`] is pushed bytes in pieces of any size.
//!
//! Each reads on past [`Record::CloseLog`], hands over unknown types as [`Record::Unknown`], and
//! takes a second [`Record::Initialize`] as a new recording. A damaged stretch gives one [`Error`],
//! and reading goes on after it. If the first record is damaged, the layout is inferred from those after
//! it, and no [`Record::Initialize`] comes before them. From FreeBSD 12, file order is not time order.
//!
//! ```
//! use pmclog::{ByteOrder, Generation, Initialize, Layout, Record, Records, Stamp, WordSize, Writer};
//!
//! let layout = Layout::new(Generation::B10, ByteOrder::Little, WordSize::Eight);
//! let mut writer = Writer::new(Vec::new(), layout);
//! writer.write(Stamp::Ticks(1), &Record::Initialize(Initialize::new(layout.generation)))?;
//! writer.write(Stamp::Ticks(2), &Record::Fork { parent: 1, child: 77 })?;
//! let log = writer.into_inner();
//!
//! let fork = Records::new(&log).nth(1).unwrap()?;
//! assert_eq!((fork.offset, fork.ordinal), (112, 1));
//! assert_eq!(fork.record(), Record::Fork { parent: 1, child: 77 });
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod chain;
mod counter;
mod cpu_type;
mod decode;
mod detect;
mod encode;
mod error;
mod field;
mod framer;
mod infer;
mod layout;
mod plain;
mod prefix;
mod raw;
mod read;
mod record;
mod resync;
mod swallowed;
mod write;

pub use chain::{Addresses, CallChain, Part};
pub use counter::CounterId;
pub use decode::Entry;
pub use error::{Error, Fault};
pub use field::ByteOrder;
pub use infer::is_log;
pub use layout::{Generation, Layout, Version, WordSize};
pub use plain::PlainSample;
pub use prefix::Prefix;
pub use read::{Checkpoint, Parser, Reader, Records};
pub use record::{Allocate, ExecAddress, Initialize, Loss, Record, Stamp};
pub use write::Writer;
