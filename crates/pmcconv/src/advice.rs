//! What a user of the command can do about a diagnostic.
//!
//! The other crates name no flag. Some outputs hold diagnostics, so the front door uses these words too,
//! and its outputs equal the command's.

use pmcconv_convert::{Advice, ExportOptions};
use pmcconv_model::DiagnosticKind;

pub(crate) fn advice() -> Advice {
    let mut advice = Advice::default();
    advice.for_diagnostic = for_diagnostic;
    advice.for_more_rows = " (--top 0 shows all)";
    advice.for_missing_files = " (see --root)";
    advice.for_embedded_files = " (see `pmcconv extract`)";
    advice.for_only_counters = "; its tables are in `report --csv` and `log2sysprof`";
    advice
}

/// The default options, with this advice.
pub(crate) fn export_options() -> ExportOptions {
    let mut options = ExportOptions::default();
    options.advice = advice();
    options
}

fn for_diagnostic(kind: &DiagnosticKind) -> String {
    match kind {
        DiagnosticKind::MissingFiles { has_bare_names, .. } => {
            let kernel_dir =
                if *has_bare_names { ", or its kernel folder with --kernel-dir DIR" } else { "" };
            format!(
                ". Give a copy of the recorded system with --root DIR{kernel_dir}; \
                 `pmcconv info --files` lists what is needed"
            )
        }
        DiagnosticKind::MixedPeriods => "; --weight events allows for that".into(),
        DiagnosticKind::UncertainEventName { id } => format!(". --event-name {id:#x}=NAME gives it one"),
        DiagnosticKind::AssumedClock => ". --clock-hz gives the true one".into(),
        _ => String::new(),
    }
}
