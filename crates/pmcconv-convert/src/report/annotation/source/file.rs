//! The text of one source file, by line number.

use crate::limits;
use encoding_rs::{UTF_8, WINDOWS_1252};
use pmcconv_model::printable;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

const TAB_WIDTH: usize = 8;

/// A source file that was found.
#[derive(Debug)]
pub struct SourceFile {
    path: PathBuf,
    text: String,
    /// Where each line starts in `text`.
    line_starts: Vec<usize>,
}

impl SourceFile {
    /// Reads a regular file of UTF-8, of Latin-1, or of UTF-16 with a byte order mark.
    pub(super) fn read(path: &Path) -> io::Result<Self> {
        // Opening a FIFO would wait for a writer, and a device may have no end.
        let metadata = path.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        if metadata.len() > limits::SOURCE_LEN {
            return Err(io::Error::other(format!("it has more than {} bytes", limits::SOURCE_LEN)));
        }
        // The files of /proc claim to be empty, so they are not read at all.
        let mut bytes = Vec::new();
        File::open(path)?.take(metadata.len()).read_to_end(&mut bytes)?;

        let likely_encoding = if str::from_utf8(&bytes).is_ok() { UTF_8 } else { WINDOWS_1252 };
        let (text, _, _) = likely_encoding.decode(&bytes);
        if text.contains('\0') {
            return Err(io::Error::other("it is not text"));
        }
        Ok(Self { path: path.into(), line_starts: line_starts(&text), text: text.into_owned() })
    }

    /// Returns where it is on this machine.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Returns the number of its last line.
    pub fn line_count(&self) -> u32 {
        self.line_starts.len() as u32
    }

    /// Returns a line, counted from 1. Tabs are expanded, and other control characters become spaces.
    pub fn line(&self, number: u32) -> Option<String> {
        let line = self.raw_line(number)?;
        Some(printable(&expand_tabs(line)).trim_end().into())
    }

    /// Whether the two differ at most in their encodings and in the white space that ends their lines.
    pub(super) fn has_same_lines(&self, other: &Self) -> bool {
        self.line_count() == other.line_count()
            && (1..=self.line_count()).all(|number| self.raw_line(number) == other.raw_line(number))
    }

    fn raw_line(&self, number: u32) -> Option<&str> {
        let index = number.checked_sub(1)? as usize;
        let start = *self.line_starts.get(index)?;
        let end = self.line_starts.get(index + 1).copied().unwrap_or(self.text.len());
        Some(self.text[start..end].trim_end())
    }
}

fn line_starts(text: &str) -> Vec<usize> {
    // The classic Mac OS ended lines with a carriage return alone.
    let line_end = if text.contains('\n') { '\n' } else { '\r' };
    let later_starts = text.match_indices(line_end).map(|(end, _)| end + 1);
    std::iter::once(0).chain(later_starts).filter(|&start| start < text.len()).collect()
}

fn expand_tabs(line: &str) -> String {
    let mut expanded = String::with_capacity(line.len());
    for piece in line.split_inclusive('\t') {
        let Some(before_tab) = piece.strip_suffix('\t') else { return expanded + piece };
        expanded += before_tab;
        expanded += &" ".repeat(TAB_WIDTH - before_tab.chars().count() % TAB_WIDTH);
    }
    expanded
}
