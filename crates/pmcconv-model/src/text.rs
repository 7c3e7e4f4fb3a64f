//! Keeping names from a profile harmless.

use std::borrow::Cow;

/// What is shown for a process, thread, group or function that has no name.
pub(crate) const UNKNOWN_NAME: &str = "[unknown]";

/// Whether `c` is a control character, breaks a line, reorders a terminal's text or is forbidden in XML.
fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{FFFE}' | '\u{FFFF}')
}

/// Returns `text` with a space for each control character.
pub fn printable(text: &str) -> Cow<'_, str> {
    // Unlike `all`, a fold has no early exit, so the compiler can test many bytes at once.
    let plain = text.bytes().fold(true, |plain, byte| plain & (b' '..=b'~').contains(&byte));
    if plain || !text.contains(is_unprintable) {
        return text.into();
    }
    text.replace(is_unprintable, " ").into()
}

/// Returns `text` as one frame of a folded stack: [`printable`], and with `:` for `;`.
pub fn folded_name(text: &str) -> Cow<'_, str> {
    let text = printable(text);
    if text.contains(';') { text.replace(';', ":").into() } else { text }
}

/// Returns what follows the last slash of a path on the recorded machine.
pub fn base_name(path: &str) -> &str {
    path.rsplit('/').find(|part| !part.is_empty()).unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_and_semicolons_are_replaced() {
        assert_eq!(folded_name("a;b\x1b[2J\u{9b}\u{202e}é\n"), "a:b [2J  é ");
        assert_eq!(printable("f<[u8; 8]>"), "f<[u8; 8]>");
    }
}
