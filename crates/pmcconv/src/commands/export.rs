//! `flame`, `html`, `fold`, `log2sysprof` and `convert`, which write one format.

use super::batch_command::BatchCommand;
use super::unused_flags::{UnusedFlags, no_effect};
use crate::advice::export_options;
use crate::batch::action::{Action, EventUse, Folder, OutputKind, Parts, Selection};
use crate::cli::common::CommonArgs;
use crate::cli::convert::ConvertArgs;
use crate::cli::drawing::FlameArgs;
use crate::cli::page::PageArgs;
use crate::cli::usage::usage;
use crate::output::folder::FolderFile;
use crate::output::target::Content;
use pmcconv_convert::{
    Bucket, ExportOptions, FlameOrder, Imported, OutputFormat, ParquetOptions, Sink, pprof_for_store,
};
use pmcconv_model::{Account, Diagnostic, Error, Profile};

pub struct Export {
    format: OutputFormat,
    options: ExportOptions,
    is_printed: bool,
    /// Whether pprof is to keep within what profile stores accept.
    is_for_store: bool,
    /// Notes on the flags of single formats that were given, but cannot act.
    unused_format_flags: Vec<Diagnostic>,
}

impl Export {
    pub fn new(format: OutputFormat) -> Self {
        Self {
            format,
            options: export_options(),
            is_printed: false,
            is_for_store: false,
            unused_format_flags: Vec::new(),
        }
    }

    pub fn flame(args: &FlameArgs, is_chart: bool) -> Self {
        let mut export = Self::new(OutputFormat::FLAME);
        export.options.flame = args.options();
        if is_chart {
            export.options.flame.order = FlameOrder::Time;
        }
        export
    }

    pub fn html(page: &PageArgs, title: Option<String>, args: &CommonArgs) -> anyhow::Result<Self> {
        let mut export = Self::new(OutputFormat::HTML);
        export.options.formats.set(page.options(title, &args.reading.root)?);
        export.unused_format_flags.extend(no_effect(&page.lacking_source(), "without --source"));
        Ok(export)
    }

    pub fn fold() -> Self {
        Self { is_printed: true, ..Self::new(OutputFormat::FOLDED) }
    }

    pub fn convert(convert: &ConvertArgs, args: &CommonArgs) -> anyhow::Result<Self> {
        let implied = args.batch.output.as_deref().and_then(OutputFormat::of_path);
        let Some(format) = convert.to.or(implied) else {
            return Err(usage("give --to FORMAT, or -o FILE with a known extension"));
        };
        let mut export = if format == OutputFormat::HTML {
            Self::html(&convert.page, None, args)?
        } else {
            Self::new(format)
        };
        if format == OutputFormat::PARQUET {
            export.options.formats.set(convert.parquet.options()?);
        }
        export.is_for_store = convert.for_store && format == OutputFormat::PPROF;
        let reason = format!("on {} output", format.name());
        export.unused_format_flags.extend(no_effect(&convert.given_for_others(format), &reason));
        Ok(export)
    }

    fn options_for(&self, selection: &Selection<'_>) -> ExportOptions {
        let mut options = self.options.clone();
        options.caption = selection.caption.clone();
        selection.origin.clone().describe_in(&mut options, &selection.imported.profile, selection.view);
        options
    }
}

impl BatchCommand for Export {
    fn unused_flags(&self, args: &CommonArgs) -> Vec<Diagnostic> {
        let mut notes = UnusedFlags::of(args).on_format(self.format);
        notes.extend(self.unused_format_flags.clone());
        notes
    }
}

impl Action for Export {
    fn output_kind(&self) -> OutputKind {
        OutputKind {
            extension: self.format.extension(),
            content: if self.format.is_text() { Content::Text } else { Content::Binary },
            is_printed: self.is_printed,
            is_folder: self.format.is_folder(),
            events: if self.format.holds_all_events() { EventUse::Sampled } else { EventUse::One },
        }
    }

    fn write(&self, selection: &Selection<'_>, sink: Sink<'_>) -> Result<Account, Error> {
        self.format.write(selection.imported, selection.view, &self.options_for(selection), sink)
    }

    fn notes(&self, args: &CommonArgs, imported: &Imported) -> Vec<Diagnostic> {
        let mut notes = UnusedFlags::of(args).on_input(imported);
        if self.format == OutputFormat::PARQUET {
            notes.extend(note_on_times(&self.options.formats.get(), &imported.profile));
        }
        notes
    }

    fn is_relevant(&self, args: &CommonArgs, diagnostic: &Diagnostic) -> bool {
        !args.view.allows_for(diagnostic)
    }

    fn may_split(&self) -> bool {
        self.is_for_store
    }

    fn write_parts(&self, selection: &Selection<'_>) -> Result<Parts, Error> {
        let written = pprof_for_store(&selection.imported.profile, selection.view)?;
        Ok(Parts { files: written.files, account: written.account })
    }

    fn write_folder(&self, selection: &Selection<'_>) -> Result<Folder, Error> {
        let lacks_files = selection.imported.profile.images.iter().any(|image| image.is_missing());
        match self.format.write_folder(selection.imported, selection.view, &self.options) {
            Ok((files, account)) => {
                let files = files.into_iter().map(|(path, bytes)| FolderFile { path, bytes }).collect();
                Ok(Folder { files, account })
            }
            // A folder holds a file for each binary, so it is unavailable where those were not found.
            Err(Error::Unavailable(reason)) if lacks_files => {
                Err(Error::Unavailable(reason + self.options.advice.for_missing_files))
            }
            Err(error) => Err(error),
        }
    }
}

/// Says what a Parquet table cannot tell of the times of `profile`.
fn note_on_times(options: &ParquetOptions, profile: &Profile) -> Option<Diagnostic> {
    let input = format!("this {} input", profile.format);
    if profile.holds.times {
        let message = format!("{input} has no date, so the column `time` is null; --started gives it one");
        return options.started.or(profile.started).is_none().then(|| Diagnostic::note(message));
    }
    if options.bucket != Bucket::default() && matches!(options.bucket, Bucket::Nanoseconds(_)) {
        return no_effect(&["--bucket"], &format!("on {input}, which has no times"));
    }
    None
}
