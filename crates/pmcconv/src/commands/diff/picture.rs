//! What `diff` writes beside its table: a flame graph, or a page.

use crate::arguments::{self, command_words};
use crate::batch::input_arg::InputArg;
use crate::cli::diff::DiffArgs;
use crate::commands::destination::misleading_name;
use crate::commands::unused_flags::no_effect;
use pmcconv_convert::{HtmlOptions, OutputFormat};
use pmcconv_model::{Diagnostic, Profile, View};
use std::path::Path;

/// Whether the picture is a page. A page compares two inputs, and cannot show a ratio of events.
pub fn is_page(args: &DiffArgs) -> bool {
    args.new.is_some() && args.output.as_deref().is_some_and(is_named_like_a_page)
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

    let mut options = args.page.options(args.flame.options().title);
    options.command = command_words(inputs, flags, profile, view);
    Ok(options)
}
