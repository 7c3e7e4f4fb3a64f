//! Fitting text into a number of bytes.

/// Shortens `text` to at most `max_len` bytes, without splitting a character.
pub(crate) fn cut(text: &str, max_len: usize) -> &str {
    let mut len = max_len.min(text.len());
    while !text.is_char_boundary(len) {
        len -= 1;
    }
    &text[..len]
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
}
