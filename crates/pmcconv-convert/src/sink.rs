//! Where an output goes: a writer, or the files of a folder and their names.

use std::io::Write;
use std::path::PathBuf;

/// Where an output goes.
pub type Sink<'a> = &'a mut (dyn Write + Send);

/// The files of an output that is a folder: each one's path within the folder, and its contents.
pub(crate) type Members = Vec<(PathBuf, Vec<u8>)>;

/// Keeps a file's name well below the 255 bytes that file systems allow.
const MAX_PART_LEN: usize = 100;

/// Makes a name from a profile fit to be part of a file's name.
pub fn file_name_part(name: &str) -> String {
    let make_safe = |c: char| if c.is_ascii_alphanumeric() || "._-+".contains(c) { c } else { '_' };
    let part: String = name.chars().take(MAX_PART_LEN).map(make_safe).collect();
    // A leading dot would hide the file, and a leading dash would read as an option.
    let starts_safely = part.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_');
    if starts_safely { part } else { format!("_{part}") }
}
