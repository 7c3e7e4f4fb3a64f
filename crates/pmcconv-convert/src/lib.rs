//! The importers, exporters and reports of pmcconv.
//!
//! [`import`] turns an [`Input`] of any known format into a [`pmcconv_model::Profile`]. With a
//! [`pmcconv_model::View`] of it, an [`OutputFormat`] writes a file and [`report`] makes a table.
//! Nothing here prints: what the user should know comes back as diagnostics.
//!
//! ```
//! use pmcconv_convert::{ExportOptions, ImportOptions, Input, OutputFormat, import};
//! use pmcconv_model::{EventId, View};
//!
//! let input = Input::from_reader(&b"main;work 2\nmain;rest 1\nmain;work 3\n"[..])?;
//! let imported = import(input, &ImportOptions::default())?;
//! let mut view = View::default();
//! view.events.push(EventId(0));
//! let mut folded = Vec::new();
//! OutputFormat::FOLDED.write(&imported, &view, &ExportOptions::default(), &mut folded)?;
//! assert_eq!(folded, b"main;rest 1\nmain;work 5\n");
//! # Ok::<(), pmcconv_model::Error>(())
//! ```

mod cpu_list;
mod dump;
mod export;
mod import;
mod info;
mod input;
mod kept;
mod limits;
pub mod report;
mod side_file;
mod store;
mod units;
mod unpack;

pub use cpu_list::parse_cpu_list;
pub use dump::{DumpStyle, dump, dump_filtered, extract};
pub use export::{ExportOptions, FlameOptions, FlameOrder, OutputFormat, Palette, Sink, file_name_part};
pub use import::{ImportOptions, Imported, InputFormat, RawPc, import};
pub use info::Info;
pub use input::Input;
pub use pmclog::{ByteOrder, WordSize};
