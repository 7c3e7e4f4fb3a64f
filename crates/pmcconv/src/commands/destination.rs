//! Noticing that an output does not go where the user expects, or is not what its name says.

use super::unused_flags::no_effect;
use crate::batch::action::OutputKind;
use crate::cli::common::{BatchArgs, CommonArgs};
use crate::output::target::Target;
use pmcconv_convert::OutputFormat;
use pmcconv_model::Diagnostic;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// These extensions promise a content, besides those of the output formats.
const TELLING_EXTENSIONS: &[&str] = &[
    "png", "jpg", "jpeg", "gif", "webp", "bmp", "pdf", "ps", "eps", "svgz", "csv", "xlsx", "gz", "zst", "xz",
    "bz2", "zip",
];

/// Warns if `path` is named like something else than the output whose usual extension is `extension`.
pub fn misleading_name(path: &Path, extension: &str) -> Option<Diagnostic> {
    let given = path.extension()?.to_string_lossy().to_lowercase();
    let implied = OutputFormat::of_path(path);
    let fits = extension.rsplit('.').next() == Some(&given)
        || implied.is_some_and(|format| format.extension() == extension);
    if fits || (implied.is_none() && !TELLING_EXTENSIONS.contains(&given.as_str())) {
        return None;
    }
    let remedy = match implied {
        _ if extension.starts_with("report.") && ["csv", "json"].contains(&given.as_str()) => {
            format!("; --{given} chooses that")
        }
        _ if extension.ends_with(".txt") && given == "json" => "; --json chooses that".into(),
        Some(format) if format == OutputFormat::HTML => "; `pmcconv html` writes that".into(),
        Some(format) => format!("; `pmcconv convert --to {}` writes that", format.name()),
        None => String::new(),
    };
    let path = path.display();
    Some(Diagnostic::warning(format!(
        "{path} gets the content of a .{extension} file, which is not what its name says{remedy}"
    )))
}

/// Returns what there is to say of a batch's outputs before they are written.
pub fn notes_before(kind: OutputKind, args: &CommonArgs) -> Vec<Diagnostic> {
    let mut notes = Vec::new();
    let is_printed = match &args.batch.output {
        Some(path) => {
            notes.extend(misleading_name(path, kind.extension));
            Target::new(path.clone()) == Target::Stdout
        }
        None => kind.is_printed && args.batch.out_dir.is_none() && !kind.splits_events(args),
    };
    if is_printed && args.batch.skip_existing {
        notes.extend(no_effect(&["--skip-existing"], "on standard output"));
    }
    notes
}

/// Notices `pmcconv flame log.pmc > x.svg`, once the outputs are written.
pub fn unused_redirection(kind: OutputKind, args: &BatchArgs) -> Option<Diagnostic> {
    if kind.is_printed || kind.is_folder || args.output.is_some() || args.out_dir.is_some() {
        return None;
    }
    let file = Target::Stdout.metadata().ok()?;
    // A file without a name was replaced by the output itself, as in `flame log.pmc > log.svg`.
    if !file.is_file() || file.len() > 0 || file.nlink() == 0 {
        return None;
    }
    Some(Diagnostic::note(format!(
        "the file that standard output goes to stays empty, because the output went to a .{} file beside \
         its input; -o - prints it instead",
        kind.extension
    )))
}
