//! Reads and writes Sysprof capture files (`.syscap`).
//!
//! - [`Capture`] borrows a whole file, of either byte order. Its [`Cursor`]s walk the frames
//!   independently, and it lists and extracts the embedded files.
//! - [`Reader`] streams frames from any [`std::io::Read`].
//! - [`Writer`] streams all 17 frame types, always little-endian, to a sink that need not seek.
//! - [`symbols`] reads and writes the bundle of function names that viewers look for.
//!
//! Frames of unknown types come as [`Body::Unknown`] and can be written again.
//!
//! ```
//! use sysprof_capture::{Body, Capture, Frame, FrameType, Header, Writer, context};
//!
//! let mut writer = Writer::new(Vec::new(), &Header::new("2026-01-02T03:04:05Z", 100, 0))?;
//! writer.write(&Frame::new(100, -1, 7, Body::Process { command: b"demo" }))?;
//! let stack = [context::USER, 0x401010];
//! writer.write(&Frame::new(250, 0, 7, Body::Sample { tid: 7, addresses: stack[..].into() }))?;
//! writer.write_file(100, b"/etc/motd", b"hello")?;
//! let bytes = writer.finish()?;
//!
//! let capture = Capture::parse(&bytes)?;
//! assert_eq!(capture.counts()?[&FrameType::SAMPLE], 1);
//! assert_eq!(capture.end_time()?, 250); // the header has none, so the frames are scanned
//! assert_eq!(capture.extract(b"/etc/motd", 1 << 20)?.unwrap(), b"hello");
//!
//! let mut cursor = capture.cursor();
//! assert_eq!(cursor.peek().unwrap()?.frame_type(), FrameType::PROCESS);
//! cursor.skip_frame()?;
//! assert_eq!(cursor.next().unwrap()?.decode()?.time, 250);
//! cursor.rewind();
//! assert_eq!(cursor.next().unwrap()?.frame_type(), FrameType::PROCESS);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod capture;
mod decode;
mod encode;
mod error;
mod field;
mod files;
mod frame;
mod header;
mod raw;
mod read;
mod splice;
pub mod symbols;
mod write;

pub use capture::Capture;
pub use decode::RawFrame;
pub use encode::sample_head;
pub use error::{Error, Fault};
pub use field::ByteOrder;
pub use files::{EmbeddedFile, Files};
pub use frame::{Addresses, Body, CounterDefinition, CounterKind, Frame, FrameType, JitSymbol, context};
pub use header::Header;
pub use read::{Cursor, Reader};
pub use write::Writer;
