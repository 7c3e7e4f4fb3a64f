//! The suffixes that compilers add to the names of C functions.
//!
//! The numbers of link-time optimisation change from build to build, so they would split a function
//! across a diff.

/// These words only make a local name unique in the program, so they go with their numbers.
const UNIQUE_MARKS: [&str; 3] = ["llvm", "lto_priv", "__uniq"];

/// These words mark a copy or a piece of a function. They stay, with the number that tells the copies apart.
const CLONE_MARKS: [&str; 6] = ["cold", "constprop", "isra", "localalias", "part", "specialized"];

/// Where a name was found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    /// The name is a binary's, so it is certainly a symbol.
    Binary,
    /// The name may as well be that of a process, such as `python3.11`, or of a thread, such as `worker.2`.
    Text,
}

fn is_identifier(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit())
        && text.chars().all(|letter| letter.is_alphanumeric() || letter == '_' || letter == '$')
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Returns a C name without the numbers that make it unique. It returns `None` if there are none, or if any
/// part of the name is not a compiler's, as in `libc.so.7` or Go's `main.func1.2`.
pub(super) fn without_numbers(name: &str, origin: Origin) -> Option<String> {
    let (function, suffixes) = name.split_once('.')?;
    if !is_identifier(function) {
        return None;
    }
    let mut plain = function.to_owned();
    let mut is_symbol = origin == Origin::Binary;
    let mut parts = suffixes.split('.').peekable();
    while let Some(part) = parts.next() {
        if UNIQUE_MARKS.contains(&part) {
            if !parts.next().is_some_and(is_number) {
                return None;
            }
            is_symbol = true;
        } else if CLONE_MARKS.contains(&part) {
            plain.push('.');
            plain.push_str(part);
            if let Some(copy) = parts.next_if(|next| is_number(next)) {
                plain.push('.');
                plain.push_str(copy);
            }
            is_symbol = true;
        } else if !is_number(part) {
            return None;
        }
    }
    (is_symbol && plain != name).then_some(plain)
}
