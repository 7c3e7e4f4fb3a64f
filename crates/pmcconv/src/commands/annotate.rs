//! `annotate`, which prints a function's lines and instructions with their samples.

use super::batch_command::BatchCommand;
use super::unused_flags::{UnusedFlags, no_effect};
use crate::batch::action::{Action, EventUse, OutputKind, Selection};
use crate::cli::annotate::AnnotateArgs;
use crate::cli::common::CommonArgs;
use crate::cli::table::options_for_width;
use anstream::{AutoStream, ColorChoice};
use anstyle::AnsiColor;
use pmcconv_convert::report::Style;
use pmcconv_convert::report::annotation::{
    Annotation, Annotator, Candidate, Emphasis, ListingOptions, SourceFinder, Syntax,
};
use pmcconv_convert::{Imported, Sink};
use pmcconv_model::{Account, Diagnostic, Error};

/// An error names no more of the functions that match.
const MAX_MATCHES_NAMED: usize = 10;

pub struct Annotate {
    args: AnnotateArgs,
    finder: SourceFinder,
}

impl Annotate {
    pub fn new(args: AnnotateArgs, common: &CommonArgs) -> anyhow::Result<Self> {
        let finder = args.source.finder(&common.reading.root)?;
        Ok(Self { args, finder })
    }

    fn listing_options(&self, selection: &Selection<'_>) -> ListingOptions {
        let mut options = self.args.listing_options();
        options.width = selection.terminal_width;
        options.input = input_heading(selection);
        if options.width.is_some() && AutoStream::choice(&std::io::stdout()) != ColorChoice::Never {
            options.paint = in_colour;
        }
        options
    }

    fn annotate(&self, annotator: &Annotator<'_>, function: &Candidate) -> Annotation {
        let mut annotation = annotator.annotate(function, self.args.syntax());
        if self.args.syntax() == Syntax::Intel {
            let usual = annotator.annotate(function, Syntax::Att);
            if usual.rows.iter().zip(&annotation.rows).all(|(a, b)| a.instruction == b.instruction) {
                annotation.notes.extend(no_effect(&["--intel"], "here; it changes only x86 instructions"));
            }
        }
        annotation
    }

    fn write_annotation(
        &self,
        annotation: Annotation,
        selection: &Selection<'_>,
        sink: Sink<'_>,
    ) -> Result<Vec<Diagnostic>, Error> {
        let mut source_notes = Vec::new();
        match self.args.style() {
            Style::Json => annotation.write_json(Some(selection.input_name), sink)?,
            Style::Csv => annotation.write_csv(input_heading(selection).as_deref(), sink)?,
            _ => {
                source_notes =
                    annotation.write_listing(&self.finder, &self.listing_options(selection), sink)?
            }
        }
        Ok([annotation.notes, source_notes].concat())
    }

    /// A person gets a table to choose from. A script gets an error, since it expects instructions.
    fn list_matches(
        &self,
        annotator: &Annotator<'_>,
        matches: &[&Candidate],
        selection: &Selection<'_>,
        sink: Sink<'_>,
    ) -> Result<Vec<Diagnostic>, Error> {
        let problem = format!("{} functions match {}", matches.len(), self.args.function);
        if self.args.style() != Style::Aligned {
            let named = matches.iter().take(MAX_MATCHES_NAMED);
            let selectors: Vec<_> = named.map(|candidate| candidate.selector.as_str()).collect();
            let more = if matches.len() > MAX_MATCHES_NAMED { ", ..." } else { "" };
            return Err(Error::Unavailable(format!("{problem}; give one of {}{more}", selectors.join(", "))));
        }
        let mut options = options_for_width(selection.terminal_width);
        options.top = Some(0);
        options.input = input_heading(selection);
        annotator.list(matches).write_with(&options, sink)?;
        Ok(vec![Diagnostic::warning(format!("{problem}, so none is annotated; give one from the list"))])
    }
}

impl BatchCommand for Annotate {
    fn unused_flags(&self, args: &CommonArgs) -> Vec<Diagnostic> {
        let mut notes = UnusedFlags::of(args).on_annotation();
        if self.args.style() != Style::Aligned {
            let reason = "on JSON and CSV, which have every instruction and no source text";
            notes.extend(no_effect(&self.args.given_for_listing(), reason));
        }
        notes
    }
}

impl Action for Annotate {
    fn output_kind(&self) -> OutputKind {
        let extension = match self.args.style() {
            Style::Csv => "annotate.csv",
            Style::Json => "annotate.json",
            _ => "annotate.txt",
        };
        OutputKind::printed_text(extension, EventUse::Chosen)
    }

    fn write(&self, selection: &Selection<'_>, sink: Sink<'_>) -> Result<Account, Error> {
        let annotator = Annotator::new(&selection.imported.profile, selection.view)?;
        let diagnostics = match &annotator.find(&self.args.function)?[..] {
            [only] => self.write_annotation(self.annotate(&annotator, only), selection, sink)?,
            several => self.list_matches(&annotator, several, selection, sink)?,
        };
        let mut account = annotator.into_account();
        account.diagnostics.extend(diagnostics);
        Ok(account)
    }

    fn notes(&self, args: &CommonArgs, imported: &Imported) -> Vec<Diagnostic> {
        UnusedFlags::of(args).on_input(imported)
    }

    fn is_relevant(&self, args: &CommonArgs, diagnostic: &Diagnostic) -> bool {
        !args.view.allows_for(diagnostic)
    }
}

/// Returns the input's name if the outputs of several inputs follow each other.
fn input_heading(selection: &Selection<'_>) -> Option<String> {
    selection.shares_its_output.then(|| selection.input_name.into())
}

fn in_colour(emphasis: Emphasis, text: &str) -> String {
    let style = match emphasis {
        Emphasis::Title => anstyle::Style::new().bold(),
        Emphasis::Source => AnsiColor::Cyan.on_default(),
        Emphasis::Hot => AnsiColor::Red.on_default().bold(),
        _ => anstyle::Style::new().dimmed(),
    };
    format!("{style}{text}{style:#}")
}
