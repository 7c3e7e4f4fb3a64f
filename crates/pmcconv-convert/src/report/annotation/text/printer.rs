//! Writing a listing's lines: cleaned, fitted to the width and emphasized.

use super::options::{Emphasis, ListingOptions};
use pmcconv_model::printable;
use std::io::{self, Write};
use textwrap::core::display_width;
use textwrap::{WordSplitter, wrap};

/// Code that is too wide goes on to this many lines, and is then cut.
const MAX_CODE_LINES: usize = 2;

/// However narrow the terminal is, code gets this much room.
const LEAST_CODE_WIDTH: usize = 16;

const CONTINUATION_INDENT: &str = "  ";
const ELLIPSIS: &str = "...";

/// One line of source or one instruction, with what stands to its left.
#[derive(Default)]
pub(super) struct CodeLine<'t> {
    pub figures: String,
    pub is_hot: bool,
    pub margin: String,
    /// The margin of the further lines, if the text needs any.
    pub margin_below: String,
    /// A line's number or an instruction's address.
    pub label: String,
    pub text: &'t str,
    pub emphasis: Option<Emphasis>,
}

pub(super) struct Printer<'a> {
    pub options: &'a ListingOptions,
    pub sink: &'a mut dyn Write,
}

impl Printer<'_> {
    pub fn empty_line(&mut self) -> io::Result<()> {
        writeln!(self.sink)
    }

    pub fn prose(&mut self, text: &str, emphasis: Option<Emphasis>) -> io::Result<()> {
        let width = self.options.width.unwrap_or(usize::MAX);
        for line in wrap(&printable(text), wrapping(width)) {
            writeln!(self.sink, "{}", self.paint(&line, emphasis))?;
        }
        Ok(())
    }

    /// Writes the headings of columns, which are never wrapped.
    pub fn headings(&mut self, text: &str) -> io::Result<()> {
        writeln!(self.sink, "{}", text.trim_end())
    }

    pub fn code(&mut self, line: &CodeLine<'_>) -> io::Result<()> {
        let label = printable(&line.label);
        let figures = self.paint(&line.figures, line.is_hot.then_some(Emphasis::Hot));
        let left_width = line.figures.len() + line.margin.len();
        for (index, text) in self.fit(&label, &printable(line.text), left_width).iter().enumerate() {
            let text = self.paint(text.trim_end(), line.emphasis);
            if index == 0 {
                writeln!(self.sink, "{figures}{}{text}", line.margin)?;
            } else {
                writeln!(self.sink, "{:1$}{2}{text}", "", line.figures.len(), line.margin_below)?;
            }
        }
        Ok(())
    }

    fn fit(&self, label: &str, text: &str, left_width: usize) -> Vec<String> {
        let whole = format!("{label}{text}");
        let room = self.options.width.map(|width| width.saturating_sub(left_width).max(LEAST_CODE_WIDTH));
        let Some(room) = room.filter(|&room| display_width(&whole) > room) else {
            return vec![whole];
        };
        let indent = " ".repeat(display_width(label).min(room / 4)) + CONTINUATION_INDENT;
        let wrapped_in = |width| -> Vec<String> {
            wrap(&whole, wrapping(width).subsequent_indent(&indent)).into_iter().map(String::from).collect()
        };
        let mut lines = wrapped_in(room);
        if lines.len() > MAX_CODE_LINES {
            lines = wrapped_in(room - ELLIPSIS.len());
            lines.truncate(MAX_CODE_LINES);
            lines[MAX_CODE_LINES - 1] += ELLIPSIS;
        }
        lines
    }

    fn paint(&self, text: &str, emphasis: Option<Emphasis>) -> String {
        match emphasis {
            Some(emphasis) => (self.options.paint)(emphasis, text),
            None => text.into(),
        }
    }
}

fn wrapping<'i>(width: usize) -> textwrap::Options<'i> {
    textwrap::Options::new(width).word_splitter(WordSplitter::NoHyphenation)
}
