//! Shortening a name so that what identifies it survives.
//!
//! A C++ or Rust name loses its template arguments first, then its parameters, and then its outer scopes.
//! `std::vector<int, std::allocator<int>>::push_back` becomes `std::vector<...>::push_back`, and then
//! `...::push_back`. A path loses its outer folders, and any other name its middle.

use textwrap::core::display_width;

/// This stands where something was taken out.
const ELLIPSIS: &str = "...";

/// The old mangling of Rust ends a name with `::h` and this many hexadecimal digits.
const RUST_HASH_DIGITS: usize = 16;

/// However deep the indent is, it leaves the name this much room.
const ROOM_AFTER_INDENT: usize = 16;

/// The C++ operators that are spelt with brackets, each before any that it begins with.
const BRACKET_OPERATORS: [&str; 11] = ["<=>", "<<=", ">>=", "<<", ">>", "<=", ">=", "->", "()", "<", ">"];

/// Returns `text` in at most `width` columns of a terminal.
pub(super) fn shorten(text: &str, width: usize) -> String {
    if display_width(text) <= width {
        return text.into();
    }
    let name = without_indent(text);
    let indent = &text[..text.len() - name.len()];
    let indent = head(indent, width.saturating_sub(ROOM_AFTER_INDENT.min(display_width(name))));
    let room = width - display_width(indent);
    let remark = remark(name, room / 2);
    let name = &name[..name.len() - remark.len()];
    format!("{indent}{}{remark}", shorten_name(name, room - display_width(remark)))
}

/// A name in a call tree follows spaces and bars.
fn without_indent(text: &str) -> &str {
    text.trim_start_matches([' ', '|'])
}

/// Returns what follows a name in brackets and tells it from others, as ` (file.c:12)` does, if that fits.
fn remark(name: &str, width: usize) -> &str {
    match name.rfind(" (").map(|start| &name[start..]) {
        Some(remark) if remark.find(')') == Some(remark.len() - 1) && display_width(remark) <= width => {
            remark
        }
        _ => "",
    }
}

fn shorten_name(name: &str, width: usize) -> String {
    let steps: [fn(&str) -> String; 4] = [
        without_hash,
        without_trait,
        |name| empty_brackets(name, '<', '>'),
        |name| empty_brackets(name, '(', ')'),
    ];
    let mut name = name.to_string();
    for step in steps {
        if display_width(&name) > width {
            name = step(&name);
        }
    }
    if display_width(&name) <= width {
        return name;
    }
    let separator = if name.contains("::") { "::" } else { "/" };
    without_outer_scopes(&name, separator, width)
}

fn without_hash(name: &str) -> String {
    let is_hash = |text: &str| text.len() == RUST_HASH_DIGITS && text.chars().all(|c| c.is_ascii_hexdigit());
    match name.rsplit_once("::h") {
        Some((function, digits)) if is_hash(digits) => function.into(),
        _ => name.into(),
    }
}

/// Turns Rust's `<Type as Trait>::method` into `Type::method`, since the type says more than the trait.
fn without_trait(name: &str) -> String {
    if name.starts_with('<')
        && let Some(end) = closing_bracket(name, '<', '>')
    {
        let inside = empty_brackets(&name[1..end], '<', '>');
        let type_name = inside.split(" as ").next().unwrap_or(&inside);
        return format!("{type_name}{}", &name[end + 1..]);
    }
    name.into()
}

/// Replaces what stands in each outermost pair of brackets with an ellipsis, where that is shorter.
fn empty_brackets(name: &str, open: char, close: char) -> String {
    let mut short = String::new();
    let mut rest = name;
    while let Some(start) = brackets(rest, open, close).next().map(|bracket| bracket.offset)
        && let Some(end) = closing_bracket(rest, open, close)
    {
        let inside = &rest[start + 1..end];
        short += &rest[..=start];
        short += if inside.len() > ELLIPSIS.len() { ELLIPSIS } else { inside };
        short.push(close);
        rest = &rest[end + 1..];
    }
    short + rest
}

struct Bracket {
    offset: usize,
    is_opening: bool,
}

/// Finds the brackets of one kind, but not those of `operator<` or of an arrow.
fn brackets(name: &str, open: char, close: char) -> impl Iterator<Item = Bracket> {
    name.match_indices([open, close])
        .filter(|&(offset, _)| !is_in_operator(name, offset) && !name[..=offset].ends_with("->"))
        .map(move |(offset, bracket)| Bracket { offset, is_opening: bracket.starts_with(open) })
}

fn is_in_operator(name: &str, offset: usize) -> bool {
    let longest_operator = BRACKET_OPERATORS[0].len();
    (offset.saturating_sub(longest_operator)..=offset).any(|start| {
        let Some((before, after)) = name.split_at_checked(start) else { return false };
        let operator = BRACKET_OPERATORS.iter().find(|&operator| after.starts_with(operator));
        before.ends_with("operator") && operator.is_some_and(|operator| offset < start + operator.len())
    })
}

/// Returns the offset of the bracket that closes the first one. There is none if they do not pair up.
fn closing_bracket(name: &str, open: char, close: char) -> Option<usize> {
    let mut depth = 0_usize;
    for bracket in brackets(name, open, close) {
        depth = if bracket.is_opening { depth + 1 } else { depth.checked_sub(1)? };
        if depth == 0 {
            return Some(bracket.offset);
        }
    }
    None
}

/// Keeps as many of the innermost scopes or folders as fit, and always the function's own name.
fn without_outer_scopes(name: &str, separator: &str, width: usize) -> String {
    let room = width.saturating_sub(ELLIPSIS.len());
    let parts: Vec<_> = name.split(separator).collect();
    let own_part = parts.iter().rposition(|part| is_own_name(part)).unwrap_or(0);
    if own_part == 0 {
        return without_middle(name, width);
    }
    let own_name = parts[own_part..].join(separator);
    let own_start = name.len() - own_name.len();
    let first_that_fits = name.len() - tail(name, room).len();
    let mut cuts = name[..own_start].match_indices(separator).map(|(offset, _)| offset);
    match cuts.find(|&cut| cut >= first_that_fits) {
        Some(cut) => format!("{ELLIPSIS}{}", &name[cut..]),
        None => without_middle(&own_name, width),
    }
}

/// A closure or a list of type arguments says nothing without the function that it belongs to.
fn is_own_name(part: &str) -> bool {
    !part.is_empty() && !part.starts_with(['{', '<', '$', '\'']) && !part.starts_with("operator()")
}

fn without_middle(name: &str, width: usize) -> String {
    if display_width(name) <= width {
        return name.into();
    }
    let Some(room) = width.checked_sub(ELLIPSIS.len()) else {
        return head(ELLIPSIS, width).into();
    };
    let end = tail(name, room / 3);
    format!("{}{ELLIPSIS}{end}", head(name, room - display_width(end)))
}

/// Returns the longest beginning of `text` that fits.
fn head(text: &str, width: usize) -> &str {
    &text[..bytes_that_fit(text.chars(), width)]
}

/// Returns the longest end of `text` that fits.
fn tail(text: &str, width: usize) -> &str {
    &text[text.len() - bytes_that_fit(text.chars().rev(), width)..]
}

fn bytes_that_fit(characters: impl Iterator<Item = char>, width: usize) -> usize {
    let mut used = 0;
    let fitting = characters.take_while(|character| {
        used += display_width(character.encode_utf8(&mut [0; 4]));
        used <= width
    });
    fitting.map(char::len_utf8).sum()
}
