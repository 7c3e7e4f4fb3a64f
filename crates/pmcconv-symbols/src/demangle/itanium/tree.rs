//! The parts of a parsed name.

use std::ops::Index;

/// A node's place in its [`Tree`].
#[derive(Clone, Copy)]
pub(super) struct NodeId(usize);

/// A name, a type or a value.
pub(super) enum Node {
    /// An identifier, an operator's name, a built-in type or a number.
    Word(String),
    /// Something that is parsed but not printed, such as an expression.
    Elided,
    /// Fixed text before a node, such as `vtable for `.
    Prefixed {
        prefix: &'static str,
        inner: NodeId,
    },
    /// A value after its type in parentheses.
    Literal {
        of_type: NodeId,
        value: String,
    },
    Scoped {
        scope: NodeId,
        name: NodeId,
    },
    AbiTagged {
        name: NodeId,
        tag: String,
    },
    Template {
        name: NodeId,
        arguments: Vec<NodeId>,
    },
    /// A constructor or a destructor.
    Structor {
        class: NodeId,
        is_destructor: bool,
        is_inherited: bool,
    },
    /// An operator that converts to a type.
    Conversion(NodeId),
    /// The operator for literals with this suffix.
    LiteralOperator(String),
    Lambda {
        parameters: Vec<NodeId>,
        number: usize,
    },
    Function {
        name: NodeId,
        signature: Signature,
    },
    FunctionType {
        result: NodeId,
        signature: Signature,
    },
    /// A type with `*`, `&`, `&&` or a qualifier after it.
    Modified {
        inner: NodeId,
        modifier: &'static str,
    },
    Array {
        element: NodeId,
        length: NodeId,
    },
    MemberPointer {
        class: NodeId,
        member: NodeId,
    },
    /// A template parameter by position. What it stands for depends on where it is printed, since one
    /// node can serve several functions' signatures.
    TemplateParameter(usize),
    Pack(Vec<NodeId>),
    PackExpansion(NodeId),
}

/// A function's parameter types, and what follows them, such as ` const`.
pub(super) struct Signature {
    pub parameters: Vec<NodeId>,
    pub qualifiers: String,
}

/// All nodes of one name. A node refers only to earlier ones.
#[derive(Default)]
pub(super) struct Tree(Vec<Node>);

impl Index<NodeId> for Tree {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.0[id.0]
    }
}

impl Tree {
    pub fn add(&mut self, node: Node) -> NodeId {
        self.0.push(node);
        NodeId(self.0.len() - 1)
    }

    pub fn nodes(&self) -> &[Node] {
        &self.0
    }

    /// Returns the last part of a name, without its scope, tags and template arguments.
    pub fn base_name(&self, mut id: NodeId) -> NodeId {
        while let Node::Scoped { name, .. } | Node::AbiTagged { name, .. } | Node::Template { name, .. } =
            self[id]
        {
            id = name;
        }
        id
    }

    /// Returns the template arguments that a name ends with.
    pub fn template_arguments(&self, mut id: NodeId) -> Option<&[NodeId]> {
        while let Node::Scoped { name, .. } = self[id] {
            id = name;
        }
        match &self[id] {
            Node::Template { arguments, .. } => Some(arguments),
            _ => None,
        }
    }
}
