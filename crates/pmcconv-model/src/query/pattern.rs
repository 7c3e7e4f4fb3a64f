//! Matching names, and suggesting some when nothing matches.

use regex::Regex;
use std::collections::BTreeSet;

/// How many names are suggested.
const SUGGESTIONS: usize = 3;
/// A name of this many bytes is never suggested. It would be slow to compare, and too long to read.
const LONG_NAME: usize = 1000;

/// A regular expression that may match anywhere in a name. It also matches the name that it spells,
/// so `g++` and `[idle]` can be pasted from an output as they are.
#[derive(Clone, Debug)]
pub struct Pattern {
    text: String,
    /// This is `None` if the text is to be taken literally.
    regex: Option<Regex>,
}

impl std::str::FromStr for Pattern {
    type Err = regex::Error;

    fn from_str(text: &str) -> Result<Self, regex::Error> {
        // As expressions, `[idle]` and `g++` would match nearly every name.
        let is_bracketed = text.starts_with('[') && text.find(']') == Some(text.len() - 1);
        let is_literal = is_bracketed || text.contains("++");
        let regex = if is_literal { None } else { Some(Regex::new(text)?) };
        Ok(Self { text: text.into(), regex })
    }
}

impl Pattern {
    /// The pattern as it was given.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether it matches `name`, as recorded or as folded stacks show it.
    pub fn matches(&self, name: &str) -> bool {
        let matches = |name: &str| match &self.regex {
            Some(regex) => name == self.text || regex.is_match(name),
            None => name.contains(&self.text),
        };
        matches(name) || (name.contains(';') && matches(&name.replace(';', ":")))
    }
}

/// Returns the end of a sentence that offers the few of `names` most like `wanted`. It is empty if there
/// are no names.
pub fn near_names<'a>(wanted: &str, names: impl Iterator<Item = &'a str>) -> String {
    struct Candidate<'a> {
        name: &'a str,
        likeness: f64,
    }
    let wanted = wanted.to_lowercase();
    let distinct: BTreeSet<_> = names.filter(|name| name.len() < LONG_NAME).collect();
    let mut candidates: Vec<_> = distinct
        .into_iter()
        .map(|name| Candidate { name, likeness: strsim::jaro_winkler(&wanted, &name.to_lowercase()) })
        .collect();
    candidates.sort_by(|a, b| b.likeness.total_cmp(&a.likeness));
    let nearest: Vec<_> = candidates.iter().take(SUGGESTIONS).map(|candidate| candidate.name).collect();
    if nearest.is_empty() { String::new() } else { format!("; nearest: {}", nearest.join(", ")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(pattern: &str, name: &str) -> bool {
        pattern.parse::<Pattern>().unwrap().matches(name)
    }

    #[test]
    fn names_pasted_from_an_output_match_only_themselves() {
        assert!(matches("[libc.so.7]", "[libc.so.7]") && !matches("[libc.so.7]", "libthr"));
        assert!(matches("g++", "g++") && !matches("g++", "grep"));
        assert!(matches("worker two:x", "worker two;x"));
        assert!(matches("^tcp_(in|out)put$", "tcp_input") && !matches("^tcp$", "tcp6"));
    }
}
