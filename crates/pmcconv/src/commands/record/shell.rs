//! Commands as text that a person can paste into sh(1). Nothing is ever run through this text.

use std::ffi::OsStr;

/// Returns a command line that sh splits into exactly these words.
pub fn line(words: impl IntoIterator<Item: AsRef<OsStr>>) -> String {
    let words: Vec<_> = words.into_iter().map(|word| quoted(word.as_ref())).collect();
    words.join(" ")
}

fn quoted(word: &OsStr) -> String {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "%+,-./:=@_".contains(letter);
    let upsets_terminal = |letter: char| letter.is_control() && !matches!(letter, '\n' | '\t');
    match word.to_str() {
        Some(text) if !text.is_empty() && text.chars().all(is_plain) => text.to_owned(),
        Some(text) if !text.contains(upsets_terminal) => format!("'{}'", text.replace('\'', r"'\''")),
        _ => escaped(word.as_encoded_bytes()),
    }
}

/// Returns the `$'...'` form, which can spell any byte in printable ASCII.
fn escaped(bytes: &[u8]) -> String {
    let spell = |&byte: &u8| match byte {
        b'\'' | b'\\' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("$'{}'", bytes.iter().map(spell).collect::<String>())
}
