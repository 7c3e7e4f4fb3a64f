//! The importers, exporters and reports of pmcconv.
//!
//! [`import`] turns an [`Input`] of any known format into a [`pmcconv_model::Profile`]. With a
//! [`pmcconv_model::View`] of it, an [`OutputFormat`] writes a file and [`report`] makes a table.
//! A [`ProfileBuilder`] makes a profile from samples of your own.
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

mod advice;
mod binaries;
mod builder;
mod cpu_list;
mod formats;
mod history;
mod input;
mod limits;
mod quick_view;
pub mod report;
mod sink;
mod units;

pub use advice::Advice;
pub use builder::name_table::{FileIndex, NewFrame};
pub use builder::new_sample::NewSample;
pub use builder::profile_builder::ProfileBuilder;
pub use cpu_list::parse_cpu_list;
pub use formats::dump::line::DumpStyle;
pub use formats::dump::{dump, dump_filtered, extract};
pub use formats::entry::OutputFormat;
pub use formats::format_options::{FormatOptions, OptionsOfFormat};
pub use formats::hwpmc::side_file::contents::SideFile;
pub use formats::hwpmc::side_file::losses::Losses;
pub use formats::import_options::{ImportOptions, InputFormat, ReadingOption};
pub use formats::imported::Imported;
pub use formats::input_format::import;
pub use formats::job::{Caption, ExportOptions};
pub use formats::pprof::store::{StoreFiles, pprof_for_store};
pub use formats::registry::options::*;
pub use input::Input;
pub use limits::Oversize;
pub use pmclog::{ByteOrder, WordSize};
pub use report::info::Info;
pub use sink::{Sink, file_name_part};

// The command reads its list of inputs with this, which is no part of the promised interface.
#[doc(hidden)]
pub use input::lines::text_lines;
