//! A demangler for the C++ names that `cpp_demangle` refuses or misreads, which are mostly those of C++20.
//!
//! It parses the whole grammar of the Itanium C++ ABI, since any part of a name can refer back to an
//! earlier part by number. It prints names, types and plain values in `cpp_demangle`'s style.
//! It leaves out constraints, and prints `...` for an expression.

mod expressions;
mod names;
mod operators;
mod parser;
mod printer;
mod tree;
mod types;

use parser::{Dialect, Parser};
use printer::{Detail, print};
use tree::{Node, NodeId, Tree};

/// A parsed C++ symbol.
pub(super) struct Symbol<'a> {
    tree: Tree,
    root: NodeId,
    /// What the compiler added to the name of a copy or a piece of the function, such as `.cold`.
    clone_suffix: &'a str,
}

impl<'a> Symbol<'a> {
    /// Returns `None` unless all of `name` follows the grammar.
    pub fn parse(name: &'a str) -> Option<Self> {
        let encoding = name.strip_prefix("_Z")?;
        [Dialect::Clang, Dialect::Gcc].into_iter().find_map(|dialect| {
            let mut parser = Parser::new(encoding, dialect);
            let root = parser.encoding()?;
            parser.is_at_end().then_some(Self { tree: parser.tree, root, clone_suffix: parser.rest })
        })
    }

    /// Says whether `cpp_demangle` gives a wrong name. It names an inherited constructor after the
    /// base class, and takes a literal operator's suffix for a scope.
    pub fn is_misread_by_library(&self) -> bool {
        self.tree
            .nodes()
            .iter()
            .any(|node| matches!(node, Node::Structor { is_inherited: true, .. } | Node::LiteralOperator(_)))
    }

    /// Returns `None` if even the qualified name is too long or too deep.
    pub fn text(&self, parameters: bool) -> Option<String> {
        let detail = if parameters { Detail::Parameters } else { Detail::TemplateArguments };
        let text = print(&self.tree, self.root, detail)
            .or_else(|| print(&self.tree, self.root, Detail::QualifiedName))?;
        if parameters && !self.clone_suffix.is_empty() {
            return Some(format!("{text} [clone {}]", self.clone_suffix));
        }
        Some(text)
    }
}
