//! What `diff` writes beside its table: a flame graph, or a page.

use super::side::{Side, Sides};
use crate::arguments::{self, command_words, spelling};
use crate::batch::input_arg::InputArg;
use crate::cli::diff::DiffArgs;
use crate::commands::destination::misleading_name;
use crate::commands::unused_flags::no_effect;
use crate::output::guard::OverwriteGuard;
use crate::output::names::{beside, with_added_extension};
use crate::output::target::Target;
use pmcconv_convert::{HtmlOptions, OutputFormat};
use pmcconv_model::{Diagnostic, Profile, View};
use std::path::{Path, PathBuf};

const EXTENSION: &str = "diff.svg";

/// Returns where the picture goes, unless none is wanted.
pub fn target(args: &DiffArgs, sides: &Sides<'_>) -> anyhow::Result<Option<Target>> {
    let guard = OverwriteGuard::new(sides.inputs().filter_map(InputArg::metadata));
    let beside_input = sides.named().into_iter().rev().find_map(|side| path_beside(side, &guard));
    let target = args.output.clone().or(beside_input).map_or(Target::Stdout, Target::new);
    guard.check(&target)?;
    Ok(if args.no_graph { None } else { Some(target) })
}

fn path_beside(side: &Side<'_>, guard: &OverwriteGuard) -> Option<PathBuf> {
    let path = side.arg.path_in_a_folder()?;
    if !side.is_folder() {
        return Some(beside(path, EXTENSION, guard));
    }
    // A folder such as `14.1` has no extension to replace, and `.` has no name at all.
    Some(match path.file_name() {
        Some(name) => with_added_extension(&path.with_file_name(name), EXTENSION),
        None => path.join(EXTENSION),
    })
}

/// Whether the picture is a page. A page compares two sides, and cannot show a ratio of events.
pub fn is_page(args: &DiffArgs) -> bool {
    !args.is_ratio() && args.output.as_deref().is_some_and(is_named_like_a_page)
}

fn is_named_like_a_page(path: &Path) -> bool {
    OutputFormat::of_path(path) == Some(OutputFormat::HTML)
}

/// Returns the notes on the drawing flags and on the name of a flame graph.
pub fn graph_notes(args: &DiffArgs, path: Option<&Path>) -> Vec<Diagnostic> {
    let mut notes = Vec::from_iter(no_effect(&args.page.given(), "on a flame graph"));
    if args.flame.has_palette() {
        notes.extend(no_effect(&["--palette"], "on a comparison, whose colours show the change"));
    }
    match path {
        Some(path) if is_named_like_a_page(path) => notes.push(Diagnostic::warning(format!(
            "{} gets the content of a .svg file, because a page cannot show a ratio of two events",
            path.display()
        ))),
        Some(path) => notes.extend(misleading_name(path, OutputFormat::FLAME.extension())),
        None => notes.extend(no_effect(&args.table.given(), "while the graph takes the table's place")),
    }
    notes
}

/// Returns a note on the drawing flags, of which a page takes only the title.
pub fn page_note(args: &DiffArgs) -> Option<Diagnostic> {
    let mut flags = args.flame.given();
    flags.retain(|&flag| flag != "--title");
    no_effect(&flags, "on a page, which has its own controls")
}

pub fn page_options(args: &DiffArgs, profile: &Profile, view: &View) -> anyhow::Result<HtmlOptions> {
    let inputs = std::iter::once(&args.old).chain(&args.new).map(|path| InputArg::new(path).word()).collect();
    let mut flags = arguments::reading(&args.reading.options(&[])?);
    flags.each("--old-root", args.old_root.iter().map(|folder| folder.display()));
    flags.each("--new-root", args.new_root.iter().map(|folder| folder.display()));
    flags.each("--event", &args.view.event);
    flags.each("--versus", &args.versus);
    flags.switch("--no-normalize", args.no_normalize);
    flags.each("--old-per", args.old_per);
    flags.each("--new-per", args.new_per);
    flags.each("--old-time", args.old_time.as_ref().map(spelling::time_range));
    flags.each("--new-time", args.new_time.as_ref().map(spelling::time_range));

    let mut options = args.page.options(args.flame.options().title);
    options.new_time = args.new_time.clone();
    options.command = command_words(inputs, flags, profile, view);
    Ok(options)
}
