//! `info`, which says what an input holds.

use super::batch_command::BatchCommand;
use super::unused_flags::{UnusedFlags, no_effect};
use crate::batch::action::{Action, EventUse, OutputKind, Selection};
use crate::cli::common::CommonArgs;
use crate::cli::table::options_for_width;
use pmcconv_convert::{Imported, Info, Sink};
use pmcconv_model::{Account, Diagnostic, Error, Profile};

pub struct ShowInfo {
    pub json: bool,
    /// Whether to list only the files that the samples need.
    pub files: bool,
    /// Whether to list only the paths of those files and of their debug files.
    pub paths: bool,
}

impl BatchCommand for ShowInfo {
    fn unused_flags(&self, args: &CommonArgs) -> Vec<Diagnostic> {
        let mut notes = UnusedFlags::of(args).on_info();
        if self.json && self.files {
            notes.extend(no_effect(&["--files"], "with --json, which always has the key `files`"));
        }
        notes
    }
}

impl Action for ShowInfo {
    fn output_kind(&self) -> OutputKind {
        let extension = if self.json { "info.json" } else { "info.txt" };
        OutputKind::printed_text(extension, EventUse::All)
    }

    fn write(&self, selection: &Selection<'_>, sink: Sink<'_>) -> Result<Account, Error> {
        let options = options_for_width(selection.terminal_width);
        let info = Info::new(&selection.imported.profile, selection.view)?;
        let info = info.with_advice(options.advice).with_width(options.width);
        if self.json {
            info.write_json(selection.input_name, sink)?;
        } else if self.paths {
            info.write_paths_with_debug_files(selection.imported.search(), sink)?;
        } else if self.files {
            info.files().write_with(&options, sink)?;
        } else {
            info.write_text(selection.input_name, sink)?;
        }
        // The output lists the missing files itself.
        let mut account = info.into_account();
        account.diagnostics.retain(|diagnostic| !diagnostic.is_about_missing_files());
        Ok(account)
    }

    fn notes(&self, args: &CommonArgs, imported: &Imported) -> Vec<Diagnostic> {
        UnusedFlags::of(args).on_input(imported)
    }

    fn needs_samples(&self, _: &Profile) -> bool {
        false
    }
}
