//! The codes of the operators that a function can be named after.

/// What follows an operator's code in an expression.
#[derive(Clone, Copy)]
pub(super) enum Operands {
    One,
    Two,
    /// The expression has a rule of its own.
    Special,
}

/// An operator.
#[derive(Clone, Copy)]
pub(super) struct Operator {
    /// The text after the word `operator` in a function's name.
    pub spelling: &'static str,
    pub operands: Operands,
}

const fn unary(spelling: &'static str) -> Operator {
    Operator { spelling, operands: Operands::One }
}

const fn binary(spelling: &'static str) -> Operator {
    Operator { spelling, operands: Operands::Two }
}

const fn special(spelling: &'static str) -> Operator {
    Operator { spelling, operands: Operands::Special }
}

/// Each operator by its code.
pub(super) const OPERATORS: &[(&str, Operator)] = &[
    ("nw", special(" new")),
    ("na", special(" new[]")),
    ("cl", special("()")),
    ("dl", unary(" delete")),
    ("da", unary(" delete[]")),
    ("aw", unary(" co_await")),
    ("ps", unary("+")),
    ("ng", unary("-")),
    ("ad", unary("&")),
    ("de", unary("*")),
    ("co", unary("~")),
    ("nt", unary("!")),
    ("pp", unary("++")),
    ("mm", unary("--")),
    ("pl", binary("+")),
    ("mi", binary("-")),
    ("ml", binary("*")),
    ("dv", binary("/")),
    ("rm", binary("%")),
    ("an", binary("&")),
    ("or", binary("|")),
    ("eo", binary("^")),
    ("aS", binary("=")),
    ("pL", binary("+=")),
    ("mI", binary("-=")),
    ("mL", binary("*=")),
    ("dV", binary("/=")),
    ("rM", binary("%=")),
    ("aN", binary("&=")),
    ("oR", binary("|=")),
    ("eO", binary("^=")),
    ("ls", binary("<<")),
    ("rs", binary(">>")),
    ("lS", binary("<<=")),
    ("rS", binary(">>=")),
    ("eq", binary("==")),
    ("ne", binary("!=")),
    ("lt", binary("<")),
    ("gt", binary(">")),
    ("le", binary("<=")),
    ("ge", binary(">=")),
    ("ss", binary("<=>")),
    ("aa", binary("&&")),
    ("oo", binary("||")),
    ("cm", binary(",")),
    ("pm", binary("->*")),
    ("pt", binary("->")),
    ("ix", binary("[]")),
];
