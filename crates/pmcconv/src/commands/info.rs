//! `info`, which says what an input holds.

use crate::advice::advice;
use crate::batch::action::{Action, EventUse, OutputKind, Selection};
use pmcconv_convert::report::Style;
use pmcconv_convert::{Info, Sink};
use pmcconv_model::{Account, Error, Profile};

pub struct ShowInfo {
    pub json: bool,
    /// Whether to list only the files that the samples need.
    pub files: bool,
    /// Whether to list only those files' paths.
    pub paths: bool,
}

impl Action for ShowInfo {
    fn output_kind(&self) -> OutputKind {
        let extension = if self.json { "info.json" } else { "info.txt" };
        OutputKind::printed_text(extension, EventUse::All)
    }

    fn write(&self, selection: &Selection<'_>, sink: Sink<'_>) -> Result<Account, Error> {
        let info = Info::new(&selection.imported.profile, selection.view)?.with_advice(advice());
        if self.json {
            info.write_json(selection.input_name, sink)?;
        } else if self.paths {
            info.write_paths(sink)?;
        } else if self.files {
            info.files().write(Style::Aligned, None, sink)?;
        } else {
            info.write_text(selection.input_name, sink)?;
        }
        // The output lists the missing files itself.
        let mut account = info.into_account();
        account.diagnostics.retain(|diagnostic| !diagnostic.is_about_missing_files());
        Ok(account)
    }

    fn needs_samples(&self, _: &Profile) -> bool {
        false
    }
}
