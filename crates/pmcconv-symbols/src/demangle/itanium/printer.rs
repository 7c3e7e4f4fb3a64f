//! A parsed name as text.

use super::tree::{Node, NodeId, Signature, Tree};
use crate::table::MAX_NAME_LEN;

/// Nodes may nest this deeply, which keeps a damaged name from overflowing the stack.
const MAX_DEPTH: usize = 256;

/// All the pieces of a name may take this many bytes together. This bounds the time, since
/// substitutions let a short name stand for an endless one.
const MAX_WORK: usize = 32 * MAX_NAME_LEN;

/// Each node counts as this many bytes besides its text, which may be empty.
const WORK_PER_NODE: usize = 16;

const ELLIPSIS: &str = "...";

/// How much of a name is printed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Detail {
    /// Every list of arguments or parameters is `...`, for a name that is too long otherwise.
    QualifiedName,
    TemplateArguments,
    Parameters,
}

/// What template parameters stand for.
#[derive(Clone, Copy)]
enum Bindings<'a> {
    Unknown,
    Arguments(&'a [NodeId]),
    /// They are a generic lambda's `auto` parameters.
    Lambda,
}

/// How far a pack expansion has got.
#[derive(Clone, Copy, Default)]
struct Expansion {
    index: usize,
    /// The length of the pack, which is known once the pattern has been printed.
    len: Option<usize>,
}

struct Printer<'a> {
    tree: &'a Tree,
    detail: Detail,
    bindings: Bindings<'a>,
    expansion: Option<Expansion>,
    depth: usize,
    work: usize,
}

/// Returns `None` if the name is too long or too deep.
pub(super) fn print(tree: &Tree, root: NodeId, detail: Detail) -> Option<String> {
    let mut printer =
        Printer { tree, detail, bindings: Bindings::Unknown, expansion: None, depth: 0, work: 0 };
    let mut text = String::new();
    let mut id = root;
    while let Node::Prefixed { prefix, inner } = tree[id] {
        text.push_str(prefix);
        id = inner;
    }
    text += &match tree[id] {
        Node::Function { name, .. } if detail != Detail::Parameters => printer.function(name, None)?,
        _ => printer.text(id)?,
    };
    Some(text)
}

/// Puts `modifier` before the modifiers that apply after it, as C++ combines them.
fn modify(modifier: &str, declarator: &str) -> String {
    match modifier {
        "&" if declarator.starts_with('&') => format!("&{}", declarator.trim_start_matches('&')),
        "&&" if declarator.starts_with('&') => declarator.to_owned(),
        // A reference cannot be constant, and nothing is so twice.
        "&" | "&&" | " const" => format!("{modifier}{}", declarator.trim_start_matches(" const")),
        _ => format!("{modifier}{declarator}"),
    }
}

/// Sets off the `*` of a pointer to a function or an array.
fn parenthesize(declarator: &str) -> String {
    if declarator.is_empty() { String::new() } else { format!("({})", declarator.trim_start()) }
}

impl<'a> Printer<'a> {
    fn text(&mut self, id: NodeId) -> Option<String> {
        self.declare(id, "")
    }

    /// Prints a node with `declarator`, which holds what is made of it, such as the `*` of a pointer.
    /// That goes after most types, but inside a function or array type.
    fn declare(&mut self, id: NodeId, declarator: &str) -> Option<String> {
        self.work += WORK_PER_NODE + declarator.len();
        if self.depth == MAX_DEPTH || self.work > MAX_WORK {
            return None;
        }
        self.depth += 1;
        let text = self.node(id, declarator)?;
        self.depth -= 1;
        self.work += text.len();
        (text.len() <= MAX_NAME_LEN).then_some(text)
    }

    fn node(&mut self, id: NodeId, declarator: &str) -> Option<String> {
        let text = match &self.tree[id] {
            Node::Modified { inner, modifier } => return self.declare(*inner, &modify(modifier, declarator)),
            Node::FunctionType { result, signature } => {
                return self.function_type(*result, signature, declarator);
            }
            Node::Array { element, length } => return self.array(*element, *length, declarator),
            Node::MemberPointer { class, member } => {
                let class = self.text(*class)?;
                return self.declare(*member, &format!(" {class}::*{declarator}"));
            }
            Node::TemplateParameter(index) => return self.template_parameter(*index, declarator),
            Node::Word(word) => word.clone(),
            Node::Elided => ELLIPSIS.to_owned(),
            Node::Prefixed { prefix, inner } => format!("{prefix}{}", self.text(*inner)?),
            Node::Literal { of_type, value } => format!("({}){value}", self.text(*of_type)?),
            Node::Scoped { scope, name } => self.text(*scope)? + "::" + &self.text(*name)?,
            Node::AbiTagged { name, tag } => format!("{}[abi:{tag}]", self.text(*name)?),
            Node::Template { name, arguments } => self.template(*name, arguments)?,
            Node::Structor { class, is_destructor, .. } => {
                let tilde = if *is_destructor { "~" } else { "" };
                format!("{tilde}{}", self.text(self.tree.base_name(*class))?)
            }
            Node::Conversion(target) => format!("operator {}", self.text(*target)?),
            Node::LiteralOperator(suffix) => format!("operator\"\" {suffix}"),
            Node::Lambda { parameters, number } => {
                let parameters = self.bound(Bindings::Lambda, |printer| printer.list(parameters))?;
                format!("{{lambda({parameters})#{number}}}")
            }
            Node::Function { name, signature } => self.function(*name, Some(signature))?,
            Node::Pack(elements) => self.list(elements)?,
            Node::PackExpansion(pattern) => self.pack_expansion(*pattern)?,
        };
        Some(text + declarator)
    }

    /// Prints with other meanings for the template parameters.
    fn bound(
        &mut self,
        bindings: Bindings<'a>,
        print: impl FnOnce(&mut Self) -> Option<String>,
    ) -> Option<String> {
        let outer_bindings = std::mem::replace(&mut self.bindings, bindings);
        let outer_expansion = self.expansion.take();
        let text = print(self);
        self.bindings = outer_bindings;
        self.expansion = outer_expansion;
        text
    }

    fn list(&mut self, items: &[NodeId]) -> Option<String> {
        if self.detail == Detail::QualifiedName && !items.is_empty() {
            return Some(ELLIPSIS.to_owned());
        }
        let mut texts = items.iter().map(|&item| self.text(item)).collect::<Option<Vec<_>>>()?;
        // An empty pack takes no place in the list.
        texts.retain(|text| !text.is_empty());
        Some(texts.join(", "))
    }

    fn template(&mut self, name: NodeId, arguments: &[NodeId]) -> Option<String> {
        let name = self.text(name)?;
        let arguments = self.list(arguments)?;
        let opening = if name.ends_with('<') { " <" } else { "<" };
        let closing = if arguments.ends_with('>') { " >" } else { ">" };
        Some(format!("{name}{opening}{arguments}{closing}"))
    }

    fn signature(&mut self, signature: &Signature) -> Option<String> {
        Some(format!("({}){}", self.list(&signature.parameters)?, signature.qualifiers))
    }

    fn function(&mut self, name: NodeId, signature: Option<&Signature>) -> Option<String> {
        let bindings = self.tree.template_arguments(name).map_or(Bindings::Unknown, Bindings::Arguments);
        self.bound(bindings, |printer| {
            let mut text = printer.text(name)?;
            if let Some(signature) = signature {
                text += &printer.signature(signature)?;
            }
            Some(text)
        })
    }

    fn function_type(&mut self, result: NodeId, signature: &Signature, declarator: &str) -> Option<String> {
        let signature = self.signature(signature)?;
        self.declare(result, &format!(" {}{signature}", parenthesize(declarator)))
    }

    fn array(&mut self, element: NodeId, length: NodeId, declarator: &str) -> Option<String> {
        let length = self.text(length)?;
        // A constant array is written as an array of constants.
        let outer = declarator.trim_start_matches(" const");
        let qualifier = &declarator[..declarator.len() - outer.len()];
        let declarator = if outer.ends_with(']') {
            format!("{declarator}[{length}]")
        } else if outer.is_empty() {
            format!("{qualifier} [{length}]")
        } else {
            format!("{qualifier} {} [{length}]", parenthesize(outer))
        };
        self.declare(element, &declarator)
    }

    fn template_parameter(&mut self, index: usize, declarator: &str) -> Option<String> {
        let argument = match self.bindings {
            Bindings::Lambda => return Some(format!("auto:{}{declarator}", index.checked_add(1)?)),
            Bindings::Arguments(arguments) => {
                arguments.get(index).and_then(|&argument| self.pack_element(argument))
            }
            Bindings::Unknown => None,
        };
        match argument {
            Some(argument) => self.bound(Bindings::Unknown, |printer| printer.declare(argument, declarator)),
            None => Some(format!("{ELLIPSIS}{declarator}")),
        }
    }

    /// Returns the element whose turn it is if `argument` is a pack that is being expanded, or else `argument`.
    fn pack_element(&mut self, argument: NodeId) -> Option<NodeId> {
        let (Node::Pack(elements), Some(expansion)) = (&self.tree[argument], &mut self.expansion) else {
            return Some(argument);
        };
        expansion.len = Some(elements.len());
        elements.get(expansion.index).copied()
    }

    fn pack_expansion(&mut self, pattern: NodeId) -> Option<String> {
        let outer = self.expansion.replace(Expansion::default());
        let first = self.text(pattern)?;
        let text = match self.expansion?.len {
            None if first.ends_with(ELLIPSIS) => first,
            None => first + ELLIPSIS,
            Some(0) => String::new(),
            Some(len) => {
                let mut texts = vec![first];
                for index in 1..len {
                    self.expansion = Some(Expansion { index, len: Some(len) });
                    texts.push(self.text(pattern)?);
                }
                texts.join(", ")
            }
        };
        self.expansion = outer;
        Some(text)
    }
}
