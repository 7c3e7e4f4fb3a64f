//! The words of a line, with the padding by which perf's columns can be told apart.

/// An address has at most this many digits, and perf pads it to as many.
const ADDRESS_DIGITS: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct Word<'a> {
    pub text: &'a str,
    /// Where it starts in its line.
    pub start: usize,
    /// Its length together with the blanks before it.
    pub width: usize,
}

impl Word<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// Whether it is a hexadecimal number in a column as wide as perf makes that of an address.
    pub fn is_padded_address(&self) -> bool {
        self.width > ADDRESS_DIGITS && parse_address(self.text).is_some()
    }
}

pub(super) fn words(line: &str) -> impl Iterator<Item = Word<'_>> {
    let mut previous_end = 0;
    line.split_ascii_whitespace().map(move |text| {
        let blanks = line[previous_end..].bytes().take_while(u8::is_ascii_whitespace).count();
        let word = Word { text, start: previous_end + blanks, width: blanks + text.len() };
        previous_end = word.end();
        word
    })
}

pub(super) fn is_decimal(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

pub(super) fn parse_address(text: &str) -> Option<u64> {
    let is_address = text.len() <= ADDRESS_DIGITS && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    if is_address { u64::from_str_radix(text, 16).ok() } else { None }
}
