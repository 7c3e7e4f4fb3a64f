//! A picture's context as SVG elements, which stand between the subtitle and the frames.

use super::context::{Context, LegendEntry, Statement};
use pmcconv_model::printable;
use quick_xml::escape::escape;
use textwrap::core::{Word, display_width};
use textwrap::{Options, WordSeparator, WordSplitter};

// All lengths are in pixels.

/// A picture that fills the window is laid out for a window of 800 pixels that has a scroll bar.
const NARROW_WINDOW: usize = 780;
/// The banner starts here, just below inferno's subtitle.
const TOP: usize = 58;
/// The text keeps this distance from both edges of the picture.
const MARGIN: usize = 14;
/// A character of inferno's monospace font is at most this wide.
const CHARACTER_WIDTH: f64 = 7.3;
const LINE_HEIGHT: usize = 16;
/// The distance from the top of a line to the base of its letters.
const BASELINE: usize = 12;
/// The space between two parts of the banner, and around a warning's text.
const GAP: usize = 4;

const SWATCH_SIZE: usize = 12;
/// A swatch and the space after it take the room of this many characters.
const SWATCH_COLUMNS: usize = 2;
const COLUMNS_BETWEEN_ENTRIES: usize = 2;

const PLAIN_INK: &str = "rgb(50,50,50)";
const WARNING_INK: &str = "rgb(140,20,0)";
const WARNING_PAPER: &str = "rgb(255,224,200)";

/// A long path is broken between its folders.
const AT_SPACES_AND_SLASHES: WordSeparator =
    WordSeparator::Custom(|line| Box::new(line.split_inclusive([' ', '/']).map(Word::from)));

/// Elements that are laid out from the top down.
pub(super) struct Banner {
    pub elements: String,
    pub height: usize,
    /// How many characters fit in a line.
    columns: usize,
}

impl Banner {
    /// Lays out `context` for a picture of this width, or for one that fills the window.
    pub fn new(context: &Context, width: Option<usize>) -> Self {
        let text_width = width.unwrap_or(NARROW_WINDOW) - 2 * MARGIN;
        let columns = (text_width as f64 / CHARACTER_WIDTH) as usize;
        let mut banner = Self { elements: String::new(), height: 0, columns };
        for statement in &context.origin {
            banner.add_lines(&banner.wrap_statement(statement, AT_SPACES_AND_SLASHES), MARGIN, PLAIN_INK);
        }
        for warning in &context.warnings {
            banner.add_warning(warning);
        }
        if !context.legend.is_empty() {
            banner.add_legend(&context.legend);
        }
        if banner.height > 0 {
            banner.height += GAP;
        }
        banner
    }

    fn wrap_statement(&self, statement: &Statement, breaks: WordSeparator) -> Vec<String> {
        wrap(&format!("{}: {}", statement.label, statement.text), self.columns, breaks)
    }

    fn add_lines(&mut self, lines: &[String], x: usize, ink: &str) {
        for line in lines {
            let y = TOP + self.height + BASELINE;
            let text = escape(line);
            self.elements += &format!("<text x=\"{x}\" y=\"{y}\" fill=\"{ink}\">{text}</text>\n");
            self.height += LINE_HEIGHT;
        }
    }

    /// Adds a warning on a coloured band that spans the picture.
    fn add_warning(&mut self, warning: &Statement) {
        let lines = self.wrap_statement(warning, WordSeparator::AsciiSpace);
        self.height += GAP;
        let y = TOP + self.height;
        let height = lines.len() * LINE_HEIGHT + 2 * GAP;
        self.elements +=
            &format!("<rect y=\"{y}\" width=\"100%\" height=\"{height}\" fill=\"{WARNING_PAPER}\"/>\n");
        self.height += GAP;
        self.add_lines(&lines, MARGIN, WARNING_INK);
        self.height += GAP;
    }

    /// Adds the entries side by side, in as many rows as they need.
    fn add_legend(&mut self, entries: &[LegendEntry]) {
        self.height += GAP;
        let mut row_top = self.height;
        let mut column = 0;
        for entry in entries {
            let entry_columns = SWATCH_COLUMNS + display_width(&entry.name);
            if column + entry_columns > self.columns {
                row_top = self.height;
                column = 0;
            }
            self.height = row_top;
            self.add_legend_entry(entry, column);
            column += entry_columns + COLUMNS_BETWEEN_ENTRIES;
        }
    }

    fn add_legend_entry(&mut self, entry: &LegendEntry, column: usize) {
        let x = left_edge(column);
        let y = TOP + self.height + (LINE_HEIGHT - SWATCH_SIZE) / 2;
        let fill = format!("rgb({},{},{})", entry.colour.r, entry.colour.g, entry.colour.b);
        self.elements += &format!(
            "<rect x=\"{x}\" y=\"{y}\" width=\"{SWATCH_SIZE}\" height=\"{SWATCH_SIZE}\" fill=\"{fill}\"/>\n"
        );
        let lines = wrap(&entry.name, self.columns - SWATCH_COLUMNS, AT_SPACES_AND_SLASHES);
        self.add_lines(&lines, left_edge(column + SWATCH_COLUMNS), PLAIN_INK);
    }
}

fn left_edge(column: usize) -> usize {
    MARGIN + (column as f64 * CHARACTER_WIDTH).ceil() as usize
}

fn wrap(text: &str, columns: usize, breaks: WordSeparator) -> Vec<String> {
    // Paths and flags hold hyphens, and they are easier to copy in one piece.
    let options = Options::new(columns).word_separator(breaks).word_splitter(WordSplitter::NoHyphenation);
    textwrap::wrap(&printable(text), options).into_iter().map(String::from).collect()
}
