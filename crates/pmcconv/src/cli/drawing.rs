//! The flags that say how a flame graph is to look.

use super::flag::given;
use super::values;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use pmcconv_convert::{FlameOptions, FlameOrder, Palette};
use std::ops::RangeInclusive;

const WIDTHS: RangeInclusive<u32> = FlameOptions::LEAST_WIDTH..=1_000_000;

#[derive(Args)]
#[command(next_help_heading = "Drawing")]
pub struct FlameArgs {
    /// The graph's title
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// The width in pixels [default: the window's]
    #[arg(long, value_name = "N", value_parser = values::within(WIDTHS))]
    width: Option<u32>,
    /// The colours; `modes` tells kernel from user code, and `files` one module or library from another [default: modes]
    #[arg(long, value_name = "NAME")]
    #[arg(value_parser = PossibleValuesParser::new(Palette::NAMES).try_map(|name| name.parse::<Palette>()))]
    palette: Option<Palette>,
    /// Leave out frames under this share of the width [default: whatever keeps the graph quick to open]
    #[arg(long, value_name = "PERCENT", value_parser = values::percentage)]
    min_width: Option<f64>,
    /// Merge stacks from their leaves
    #[arg(long)]
    reverse: bool,
    /// Draw from the top down
    #[arg(long)]
    inverted: bool,
    /// Put the widest frames first
    #[arg(long)]
    widest_first: bool,
}

impl FlameArgs {
    pub fn has_palette(&self) -> bool {
        self.palette.is_some()
    }

    /// Returns the names of the flags that were given.
    pub fn given(&self) -> Vec<&'static str> {
        given([
            self.title.is_some().then_some("--title"),
            self.width.is_some().then_some("--width"),
            self.has_palette().then_some("--palette"),
            self.min_width.is_some().then_some("--min-width"),
            self.reverse.then_some("--reverse"),
            self.inverted.then_some("--inverted"),
            self.widest_first.then_some("--widest-first"),
        ])
    }

    pub fn options(&self) -> FlameOptions {
        let mut options = FlameOptions::default();
        options.title = self.title.clone();
        options.width = self.width;
        options.palette = self.palette.unwrap_or_default();
        options.min_width = self.min_width;
        options.reverse = self.reverse;
        options.inverted = self.inverted;
        options.order = if self.widest_first { FlameOrder::Width } else { FlameOrder::Name };
        options
    }
}
