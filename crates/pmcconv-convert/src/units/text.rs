//! Keeping texts and lists short.

use std::borrow::Borrow;

/// Shortens `text` to at most `max_len` bytes, without splitting a character.
pub(crate) fn cut(text: &str, max_len: usize) -> &str {
    let mut len = max_len.min(text.len());
    while !text.is_char_boundary(len) {
        len -= 1;
    }
    &text[..len]
}

/// Names the first `most` items and counts the rest, as in `a, b and 3 more`.
pub(crate) fn short_list(items: &[impl Borrow<str>], most: usize) -> String {
    if items.len() <= most {
        return items.join(", ");
    }
    format!("{} and {} more", items[..most].join(", "), items.len() - most)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_cut_between_characters() {
        assert_eq!(cut("aé", 2), "a");
        assert_eq!(cut("aé", 3), "aé");
        assert_eq!(cut("aé", 9), "aé");
    }

    #[test]
    fn a_list_counts_what_it_does_not_name() {
        assert_eq!(short_list(&["a", "b"], 2), "a, b");
        assert_eq!(short_list(&["a", "b", "c"], 2), "a, b and 1 more");
    }
}
