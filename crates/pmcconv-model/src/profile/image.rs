//! The programs, libraries and kernel files that code ran from.

use super::symbols::Symbols;
use crate::text::{base_name, printable};
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

/// Whether an image's file is at hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Presence {
    /// It was found.
    Found,
    /// It was not found, so its extent is a guess.
    Missing,
    /// It is a program that was not found, and it may hold any unmapped address of its process.
    Unplaced,
    /// No file would help: the input has the names, or there never was a file.
    NotNeeded,
}

/// A file that code ran from.
#[derive(Clone)]
#[non_exhaustive]
pub struct Image {
    /// Its path on the recorded machine, which is empty if the input does not say.
    pub path: Vec<u8>,
    /// Whether the file is at hand.
    pub presence: Presence,
    /// Where it was found on this machine.
    pub found_at: Option<PathBuf>,
    /// Whether it is the kernel or one of its modules.
    pub is_kernel: bool,
    /// The file's own address for offset 0.
    pub base: u64,
    /// The size of the file's addresses in bytes.
    pub word_size: u8,
    /// Whether the file is big-endian.
    pub is_big_endian: bool,
    /// The file's build id, which is empty if it has none.
    pub build_id: Vec<u8>,
    /// What names its offsets.
    pub symbols: Option<Arc<dyn Symbols>>,
}

impl Image {
    /// An image without symbols.
    pub fn new(path: &[u8], presence: Presence) -> Self {
        Self {
            path: path.into(),
            presence,
            found_at: None,
            is_kernel: false,
            base: 0,
            word_size: size_of::<u64>() as u8,
            is_big_endian: false,
            build_id: Vec::new(),
            symbols: None,
        }
    }

    /// Whether its frames would have names if the file were at hand.
    pub fn is_missing(&self) -> bool {
        matches!(self.presence, Presence::Missing | Presence::Unplaced)
    }

    /// The address of an offset as a disassembler shows it. In a relocatable module, each section counts
    /// from its own start.
    pub fn stated_address(&self, offset: u64) -> u64 {
        let stated = self.symbols.as_ref().and_then(|symbols| symbols.stated_address(offset));
        stated.unwrap_or(self.base.wrapping_add(offset))
    }

    /// Its path as text.
    pub fn path_text(&self) -> String {
        printable(&String::from_utf8_lossy(&self.path)).into_owned()
    }

    /// The last part of its path.
    pub fn name(&self) -> String {
        base_name(&self.path_text()).into()
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Image")
            .field("path", &self.path_text())
            .field("presence", &self.presence)
            .field("found_at", &self.found_at)
            .field("is_kernel", &self.is_kernel)
            .field("base", &format_args!("{:#x}", self.base))
            .field("has_symbols", &self.symbols.is_some())
            .finish_non_exhaustive()
    }
}
