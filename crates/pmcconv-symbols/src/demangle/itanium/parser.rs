//! The parser's state and its tokens. Other files add the rules for names, types and expressions.
//!
//! A rule returns `None` if the text does not follow it. No rule backtracks, so time is linear.

use super::tree::{Node, NodeId, Tree};

/// Rules may nest this deeply, which keeps a damaged name from overflowing the stack.
const MAX_DEPTH: usize = 256;

/// Substitutions are numbered with digits and capital letters.
const SUBSTITUTION_RADIX: u32 = 36;

/// The compilers mangle `A<T>::b` in an expression differently, and a name does not say whose it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    Clang,
    Gcc,
}

pub(super) struct Parser<'a> {
    /// The text that is still to be read.
    pub rest: &'a str,
    pub dialect: Dialect,
    pub tree: Tree,
    /// The parts that later parts may refer to by number.
    pub substitutions: Vec<NodeId>,
    /// In a conversion operator's type, template arguments after a template parameter are the operator's.
    pub is_in_conversion: bool,
    depth: usize,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, dialect: Dialect) -> Self {
        Self {
            rest: text,
            dialect,
            tree: Tree::default(),
            substitutions: Vec::new(),
            is_in_conversion: false,
            depth: 0,
        }
    }

    /// Says whether at most a clone's suffix is left. A dot elsewhere belongs to an identifier, as in
    /// GCC's coroutine frames.
    pub fn is_at_end(&self) -> bool {
        self.rest.is_empty() || self.is_at(".")
    }

    /// Applies a rule one level deeper. Every circle of rules passes through here.
    pub fn descend<T>(&mut self, rule: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let result = rule(self);
        self.depth -= 1;
        result
    }

    pub fn is_at(&self, code: &str) -> bool {
        self.rest.starts_with(code)
    }

    pub fn is_at_any(&self, codes: &[&str]) -> bool {
        codes.iter().any(|code| self.is_at(code))
    }

    pub fn is_at_digit(&self) -> bool {
        self.rest.starts_with(|next: char| next.is_ascii_digit())
    }

    pub fn take(&mut self, len: usize) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_at_checked(len)?;
        self.rest = rest;
        Some(taken)
    }

    pub fn take_while(&mut self, is_wanted: impl Fn(&u8) -> bool) -> &'a str {
        self.take(self.rest.bytes().take_while(is_wanted).count()).unwrap_or_default()
    }

    /// Moves past `code` if it comes next.
    pub fn eat(&mut self, code: &str) -> bool {
        self.is_at(code) && self.take(code.len()).is_some()
    }

    pub fn eat_any(&mut self, codes: &[&str]) -> bool {
        codes.iter().any(|code| self.eat(code))
    }

    /// Moves past the first code of `table` that comes next, and returns its meaning.
    pub fn eat_from<T: Copy>(&mut self, table: &[(&str, T)]) -> Option<T> {
        table.iter().find_map(|&(code, meaning)| self.eat(code).then_some(meaning))
    }

    pub fn expect(&mut self, code: &str) -> Option<()> {
        self.eat(code).then_some(())
    }

    /// Applies `rule` until `end`, and moves past that.
    pub fn list_until<T>(&mut self, end: &str, rule: fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(end) {
            items.push(rule(self)?);
        }
        Some(items)
    }

    pub fn digits(&mut self) -> &'a str {
        self.take_while(u8::is_ascii_digit)
    }

    /// Reads a position in a sequence: `_` is 0, `0_` is 1, and so on.
    pub fn index(&mut self, radix: u32) -> Option<usize> {
        let digits = self.take_while(|&byte| char::from(byte).is_digit(radix));
        self.expect("_")?;
        if digits.is_empty() { Some(0) } else { usize::from_str_radix(digits, radix).ok()?.checked_add(1) }
    }

    pub fn decimal_index(&mut self) -> Option<usize> {
        self.index(10)
    }

    /// Reads an identifier after its length.
    pub fn identifier(&mut self) -> Option<&'a str> {
        let len = self.digits().parse().ok().filter(|&len| len > 0)?;
        self.take(len)
    }

    pub fn word(&mut self, text: impl Into<String>) -> NodeId {
        self.tree.add(Node::Word(text.into()))
    }

    pub fn elided(&mut self) -> NodeId {
        self.tree.add(Node::Elided)
    }

    pub fn scoped(&mut self, scope: Option<NodeId>, name: NodeId) -> NodeId {
        scope.map_or(name, |scope| self.tree.add(Node::Scoped { scope, name }))
    }

    /// Reads a reference to an earlier part, or an abbreviation for a class of the standard library.
    pub fn substitution(&mut self) -> Option<NodeId> {
        const ABBREVIATIONS: [(&str, &str); 6] = [
            ("a", "allocator"),
            ("b", "basic_string"),
            ("s", "string"),
            ("i", "istream"),
            ("o", "ostream"),
            ("d", "iostream"),
        ];
        self.expect("S")?;
        if let Some(class) = self.eat_from(&ABBREVIATIONS) {
            let scope = self.word("std");
            let name = self.word(class);
            return Some(self.scoped(Some(scope), name));
        }
        let index = self.index(SUBSTITUTION_RADIX)?;
        self.substitutions.get(index).copied()
    }
}
