//! The ways in which our demangled name for a function may differ from llvm-cxxfilt's.
//!
//! docs/development.md states the same rules.

/// The operators whose signs would pass for brackets. A longer one comes before any that it begins with.
const BRACKET_OPERATORS: [&str; 13] =
    ["<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "()", "[]", "<", ">"];

/// The qualifiers that can follow a member function's parameters.
const QUALIFIERS: [&str; 4] = [" const", " volatile", " &&", " &"];

/// Whether two demangled names have the same scopes and the same last name.
pub fn spellings_agree(ours: &str, theirs: &str) -> bool {
    let our_target = thunk_target(ours);
    let their_target = thunk_target(theirs);
    if our_target.is_some() != their_target.is_some() {
        return false;
    }
    let ours = outline(our_target.unwrap_or(ours));
    let theirs = outline(their_target.unwrap_or(theirs));
    // llvm-cxxfilt starts a local name with the return type of the function around it.
    theirs == ours || theirs.ends_with(&format!(" {ours}"))
}

/// A thunk is spelled `virtual thunk to TARGET` or `{virtual override thunk({OFFSET}, TARGET)}`.
fn thunk_target(name: &str) -> Option<&str> {
    match name.strip_prefix("{virtual override thunk(") {
        Some(rest) => rest.split_once("}, ")?.1.strip_suffix(")}"),
        None => Some(name.split_once("thunk to ")?.1),
    }
}

/// A name without qualifiers and without whatever is in brackets or quotes.
///
/// Those hold template arguments, parameters, ABI tags, suffixes and the labels of lambdas.
fn outline(name: &str) -> String {
    let mut kept = String::new();
    let mut depth = 0;
    let mut is_quoted = false;
    let mut rest = name;
    while let Some(first) = rest.chars().next() {
        let token = &rest[..operator_len(rest).unwrap_or(first.len_utf8())];
        match token {
            "<" | "(" | "[" | "{" => depth += 1,
            ">" | ")" | "]" | "}" => depth -= 1,
            "'" => is_quoted = !is_quoted,
            _ if depth == 0 && !is_quoted => kept.push_str(token),
            _ => {}
        }
        rest = &rest[token.len()..];
    }
    for qualifier in QUALIFIERS {
        kept = kept.replace(qualifier, "");
    }
    // llvm-cxxfilt marks a constrained friend, as in `iterator::friend operator==`.
    kept.trim_end().replace("::friend ", "::")
}

/// The length of the operator's name that `text` starts with, if its sign is like a bracket.
fn operator_len(text: &str) -> Option<usize> {
    let after_keyword = text.strip_prefix("operator")?;
    let sign = BRACKET_OPERATORS.iter().find(|sign| after_keyword.starts_with(**sign))?;
    Some("operator".len() + sign.len())
}

#[cfg(test)]
mod tests {
    use super::spellings_agree;

    #[test]
    fn spellings_of_one_function_agree() {
        assert!(spellings_agree("map<a<b> >::at const", "map<a<b>>::at[abi:v2]"));
        assert!(spellings_agree("f()::{lambda()#1}::operator()", "int f()::'lambda'()::operator()"));
        assert!(spellings_agree("{virtual override thunk({offset(-8)}, a::f)}", "virtual thunk to a::f()"));
    }

    #[test]
    fn other_functions_do_not() {
        assert!(!spellings_agree("swap", "std::swap<int>"));
        assert!(!spellings_agree("a::operator<", "a::operator<=><int>"));
        assert!(!spellings_agree("a::f", "virtual thunk to a::f()"));
    }
}
