//! `dump`, which prints every record.

use super::batch_command::BatchCommand;
use super::unused_flags::UnusedFlags;
use crate::batch::action::{Action, EventUse, OutputKind, Selection};
use crate::cli::common::CommonArgs;
use pmcconv_convert::{DumpStyle, Imported, Sink, dump_filtered};
use pmcconv_model::{Account, Diagnostic, Error, Profile};

pub struct Dump {
    pub json: bool,
}

impl Dump {
    fn style(&self) -> DumpStyle {
        if self.json { DumpStyle::Json } else { DumpStyle::Text }
    }
}

impl BatchCommand for Dump {
    fn unused_flags(&self, args: &CommonArgs) -> Vec<Diagnostic> {
        UnusedFlags::of(args).on_dump()
    }
}

impl Action for Dump {
    fn output_kind(&self) -> OutputKind {
        let extension = if self.json { "dump.json" } else { "dump.txt" };
        OutputKind::printed_text(extension, EventUse::All)
    }

    fn write(&self, selection: &Selection<'_>, sink: Sink<'_>) -> Result<Account, Error> {
        dump_filtered(selection.imported, selection.view, self.style(), sink)
    }

    fn notes(&self, args: &CommonArgs, imported: &Imported) -> Vec<Diagnostic> {
        UnusedFlags::of(args).on_input(imported)
    }

    fn needs_samples(&self, _: &Profile) -> bool {
        false
    }

    fn dump_style(&self) -> Option<DumpStyle> {
        Some(self.style())
    }
}
