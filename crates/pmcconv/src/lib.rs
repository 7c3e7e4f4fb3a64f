//! Turns FreeBSD hwpmc logs and other profiles into flame graphs, folded stacks, Sysprof captures and more.
//!
//! A [`Reader`] opens a [`Profile`], which can be written in any [`OutputFormat`]. The defaults are the
//! command's, and so are the bytes.
//!
//! ```no_run
//! use pmcconv::{OutputFormat, Reader};
//!
//! let profile = Reader::new().root("root").open("log.pmc")?;
//! profile.write(OutputFormat::FLAME, std::fs::File::create("log.svg")?)?;
//! # Ok::<(), pmcconv::Error>(())
//! ```
//!
//! A [`View`] filters and groups the samples. With one, a profile also gives its stacks and tables.
//!
//! ```
//! use pmcconv::{OutputFormat, Reader};
//!
//! let profile = Reader::new().read(&b"main;work 2\nmain;rest 1\nmain;work 3\n"[..])?;
//! let mut view = profile.view();
//! view.filter.focus.push("work".parse()?);
//!
//! let mut folded = Vec::new();
//! profile.write_view(OutputFormat::FOLDED, &view, &mut folded)?;
//! assert_eq!(folded, b"main;work 5\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Nothing here prints. What the user should know is in [`Profile::diagnostics`], and in the [`Account`]
//! that each output returns.
//!
//! The default feature `cli` builds the command. A program that needs only the library depends on this
//! package with `default-features = false`.

mod advice;
mod arguments;
mod compressed_name;
mod defaults;
mod error;
mod events;
mod page;
mod profile;
mod reader;
mod side_files;

#[cfg(feature = "cli")]
mod batch;
#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "cli")]
mod commands;
#[cfg(feature = "cli")]
mod output;

pub use error::Error;
pub use profile::Profile;
pub use reader::Reader;

pub use pmcconv_convert::report::{By, Cell, Table};
pub use pmcconv_convert::{ExportOptions, ImportOptions, InputFormat, OutputFormat, ProfileBuilder};
pub use pmcconv_model::{Account, Diagnostic, GroupBy, Stacks, View};

/// The importers, exporters and reports, for what [`Profile`] does not offer.
pub use pmcconv_convert as convert;
/// The tables and queries behind a [`Profile`].
pub use pmcconv_model as model;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub use commands::run_command_line;
