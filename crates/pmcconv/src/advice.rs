//! What a user of the command can do about a diagnostic.
//!
//! The other crates name no flag. Some outputs hold diagnostics, so the front door uses these words too,
//! and its outputs equal the command's.

use pmcconv_convert::{Advice, ExportOptions};
use pmcconv_model::DiagnosticKind;
use std::ops::Range;

pub(crate) fn advice() -> Advice {
    let mut advice = Advice::default();
    advice.for_diagnostic = for_diagnostic;
    advice.for_more_rows = " (--top 0 shows all)";
    advice.for_missing_files = " (see --root)";
    advice.for_embedded_files = " (see `pmcconv extract`)";
    advice.for_only_counters = "; its tables are in `report --csv` and `log2sysprof`";
    advice.for_whole_function = " (--full shows all)";
    advice.for_inlined_code = " (--unfold shows its lines)";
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
        DiagnosticKind::MixedPeriods | DiagnosticKind::VaryingPeriods => {
            "; --weight events allows for that".into()
        }
        DiagnosticKind::UncertainEventName { id } => format!(". --event-name {id:#x}=NAME gives it one"),
        DiagnosticKind::AssumedClock => ". --clock-hz gives the true one".into(),
        DiagnosticKind::IncompleteRecording { all_present: Some(range) } => {
            format!(". The CPUs that have samples are all present in --time {}", time_range(range))
        }
        DiagnosticKind::WrongFile { is_kernel: true } => {
            ". Give the kernel that ran with --root DIR or --kernel-dir DIR".into()
        }
        DiagnosticKind::WrongFile { is_kernel: false } => ". Give the file that ran with --root DIR".into(),
        DiagnosticKind::MissingDebugFiles => {
            ". Copy the system's /usr/lib/debug into the root, or give --debug-dir DIR".into()
        }
        DiagnosticKind::NarrowChart => {
            ". Keep the CPUs or threads apart with --group-by cpu or --threads, or narrow it with --time"
                .into()
        }
        DiagnosticKind::Coarsened => {
            ". For more detail, raise --max-size, or keep fewer samples with --time or another filter".into()
        }
        DiagnosticKind::MissingSource => ". Give a folder of source with --source-dir DIR".into(),
        DiagnosticKind::CutStacks => ". --graft infers those from the other stacks".into(),
        DiagnosticKind::NotGrafted { lacks_names: true } => {
            ". In a recording, --root DIR names frames, and --addresses lets them match without names".into()
        }
        _ => String::new(),
    }
}

/// Spells a range as `--time` takes it. It is rounded inwards to milliseconds, unless nothing would be left.
fn time_range(range: &Range<i64>) -> String {
    const MILLISECOND: f64 = 1e6;
    let start = (range.start as f64 / MILLISECOND).ceil().max(0.0);
    let end = (range.end as f64 / MILLISECOND).floor();
    if start >= end {
        return format!("{}ns..{}ns", range.start.max(0), range.end);
    }
    format!("{}s..{}s", start.abs() / 1000.0, end / 1000.0)
}
