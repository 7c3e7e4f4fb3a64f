//! `dump`, which prints every record.

use crate::batch::action::{Action, EventUse, OutputKind, Selection};
use pmcconv_convert::{DumpStyle, Sink, dump_filtered};
use pmcconv_model::{Account, Error, Profile};

pub struct Dump {
    pub json: bool,
}

impl Dump {
    fn style(&self) -> DumpStyle {
        if self.json { DumpStyle::Json } else { DumpStyle::Text }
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

    fn needs_samples(&self, _: &Profile) -> bool {
        false
    }

    fn dump_style(&self) -> Option<DumpStyle> {
        Some(self.style())
    }
}
