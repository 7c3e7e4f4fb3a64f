//! The flags of `annotate`.

use super::flag::given;
use super::source::SourceArgs;
use super::table::{advice_for_terminal, style_for};
use super::values;
use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use pmcconv_convert::report::Style;
use pmcconv_convert::report::annotation::{ListingOptions, Syntax};

#[derive(Args)]
#[command(next_help_heading = "Annotation")]
pub struct AnnotateArgs {
    /// The function's name, or a pattern that matches one name
    #[arg(value_name = "FUNCTION", value_parser = NonEmptyStringValueParser::new(), help_heading = None)]
    pub function: String,
    /// Show the whole function, and not only its hot stretches
    #[arg(long)]
    full: bool,
    /// Show this many instructions on each side of a hot one [default: 3]
    #[arg(short = 'C', long, value_name = "N", value_parser = values::whole::<usize>, conflicts_with = "full")]
    context: Option<usize>,
    /// Show the functions and lines of inlined code
    #[arg(long)]
    unfold: bool,
    /// Write x86 instructions in Intel syntax, and not AT&T
    #[arg(long)]
    intel: bool,
    /// Print CSV, with a row for every instruction
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// Print a line of JSON, with a row for every instruction
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pub source: SourceArgs,
}

impl AnnotateArgs {
    pub fn style(&self) -> Style {
        style_for(self.csv, self.json)
    }

    pub fn syntax(&self) -> Syntax {
        if self.intel { Syntax::Intel } else { Syntax::Att }
    }

    pub fn listing_options(&self) -> ListingOptions {
        let mut options = ListingOptions::default();
        options.context = if self.full { None } else { self.context.or(options.context) };
        options.unfolds = self.unfold;
        options.advice = advice_for_terminal();
        options
    }

    /// Returns the names of the flags that were given and that only shape the listing.
    pub fn given_for_listing(&self) -> Vec<&'static str> {
        let mut flags = given([
            self.full.then_some("--full"),
            self.context.map(|_| "--context"),
            self.unfold.then_some("--unfold"),
        ]);
        flags.extend(self.source.given());
        flags
    }
}
