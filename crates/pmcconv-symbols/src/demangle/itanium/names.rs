//! The rules for functions and names.

use super::operators::OPERATORS;
use super::parser::{Dialect, Parser};
use super::tree::{Node, NodeId, Signature};

const TABLES_OF_TYPES: [(&str, &str); 4] =
    [("TV", "vtable for "), ("TT", "VTT for "), ("TI", "typeinfo for "), ("TS", "typeinfo name for ")];

const HELPERS_OF_ENTITIES: [(&str, &str); 5] = [
    ("GV", "guard variable for "),
    ("TH", "TLS init function for "),
    ("TW", "TLS wrapper function for "),
    ("GTt", "transaction clone for "),
    ("GTn", "non-transaction clone for "),
];

/// A name, with the qualifiers that it has if it is a member function's.
pub(super) struct Name {
    pub id: NodeId,
    qualifiers: String,
}

impl Parser<'_> {
    /// Reads a function, a variable or something that the compiler makes for one.
    pub fn encoding(&mut self) -> Option<NodeId> {
        self.descend(
            |parser| if parser.is_at_any(&["T", "G"]) { parser.special_name() } else { parser.entity() },
        )
    }

    fn entity(&mut self) -> Option<NodeId> {
        let Name { id: name, qualifiers } = self.name()?;
        if self.is_at_end() || self.is_at("E") {
            return Some(name);
        }
        if self.eat("Ua9enable_if") {
            self.template_arguments()?;
        }
        if self.has_return_type(name) {
            self.any_type()?;
        }
        let parameters = self.parameters()?;
        self.requires_clause()?;
        Some(self.tree.add(Node::Function { name, signature: Signature { parameters, qualifiers } }))
    }

    fn has_return_type(&self, name: NodeId) -> bool {
        self.tree.template_arguments(name).is_some()
            && !matches!(self.tree[self.tree.base_name(name)], Node::Structor { .. } | Node::Conversion(_))
    }

    fn special_name(&mut self) -> Option<NodeId> {
        let node = if let Some(prefix) = self.eat_from(&TABLES_OF_TYPES) {
            Node::Prefixed { prefix, inner: self.any_type()? }
        } else if let Some(prefix) = self.eat_from(&HELPERS_OF_ENTITIES) {
            Node::Prefixed { prefix, inner: self.encoding()? }
        } else if self.eat("GR") {
            let inner = self.name()?.id;
            self.take_while(u8::is_ascii_alphanumeric);
            self.eat("_");
            Node::Prefixed { prefix: "reference temporary for ", inner }
        } else if self.eat("TA") {
            Node::Prefixed { prefix: "template parameter object for ", inner: self.template_argument()? }
        } else if self.eat("Tc") {
            self.call_offset()?;
            self.call_offset()?;
            Node::Prefixed { prefix: "covariant return thunk to ", inner: self.encoding()? }
        } else {
            self.expect("T")?;
            let prefix = if self.is_at("v") { "virtual thunk to " } else { "non-virtual thunk to " };
            self.call_offset()?;
            Node::Prefixed { prefix, inner: self.encoding()? }
        };
        Some(self.tree.add(node))
    }

    /// Moves past the one or two numbers by which a thunk adjusts `this`.
    fn call_offset(&mut self) -> Option<()> {
        let count = self.eat_from(&[("h", 1), ("v", 2)])?;
        for _ in 0..count {
            self.eat("n");
            self.decimal_index()?;
        }
        Some(())
    }

    pub fn name(&mut self) -> Option<Name> {
        self.descend(|parser| {
            if parser.eat("N") {
                parser.nested_name()
            } else if parser.eat("Z") {
                parser.local_name()
            } else {
                Some(Name { id: parser.unscoped_name()?, qualifiers: String::new() })
            }
        })
    }

    fn unscoped_name(&mut self) -> Option<NodeId> {
        let scope = self.eat("St").then(|| self.word("std"));
        if scope.is_none() && self.is_at("S") {
            let template = self.substitution()?;
            return self.instance_of(template);
        }
        let name = self.unqualified_name(scope)?;
        if !self.is_at("I") {
            return Some(name);
        }
        self.substitutions.push(name);
        self.instance_of(name)
    }

    fn nested_name(&mut self) -> Option<Name> {
        // This marks a member function with an explicit `this` parameter.
        self.eat("H");
        let mut qualifiers = self.qualifiers().concat();
        qualifiers.extend(self.eat_from(&[("R", " &"), ("O", " &&")]));
        let mut prefix = None;
        if self.eat("St") {
            prefix = Some(self.word("std"));
        } else if self.is_at("S") {
            prefix = Some(self.substitution()?);
        }
        loop {
            let id = match prefix {
                None if self.is_at("T") => self.template_parameter()?,
                None if self.is_at_any(&["Dt", "DT"]) => self.decltype()?,
                Some(template) if self.is_at("I") => self.instance_of(template)?,
                _ => self.unqualified_name(prefix)?,
            };
            // This marks a variable whose initializer holds the lambda that follows.
            self.eat("M");
            if self.eat("E") {
                return Some(Name { id, qualifiers });
            }
            self.substitutions.push(id);
            prefix = Some(id);
        }
    }

    /// Reads the name of something that is declared inside a function.
    fn local_name(&mut self) -> Option<Name> {
        let function = self.encoding()?;
        self.expect("E")?;
        let name = if self.eat("s") {
            Name { id: self.word("string literal"), qualifiers: String::new() }
        } else {
            // This says which default argument holds the entity.
            if self.eat("d") {
                self.decimal_index()?;
            }
            self.name()?
        };
        self.discriminator();
        Some(Name { id: self.scoped(Some(function), name.id), ..name })
    }

    /// Moves past the number that tells apart a function's entities of one name.
    fn discriminator(&mut self) {
        match self.rest.as_bytes() {
            [b'_', b'0'..=b'9', ..] => self.rest = &self.rest["_0".len()..],
            [b'_', b'_', b'0'..=b'9', ..] => {
                self.eat("__");
                self.decimal_index();
            }
            _ => {}
        }
    }

    fn unqualified_name(&mut self, scope: Option<NodeId>) -> Option<NodeId> {
        // These mark a constrained friend and internal linkage.
        self.eat("F");
        self.eat("L");
        let mut name = if self.is_at_digit() {
            let identifier = self.identifier()?;
            self.word(if identifier.starts_with("_GLOBAL__N") { "(anonymous namespace)" } else { identifier })
        } else if self.eat("Ut") {
            let number = self.decimal_index()?.checked_add(1)?;
            self.word(format!("{{unnamed type#{number}}}"))
        } else if self.eat("Ul") {
            self.lambda()?
        } else if self.eat("DC") {
            let bindings = self.list_until("E", Self::identifier)?;
            self.word(format!("[{}]", bindings.join(", ")))
        } else if self.is_at_any(&["C", "D"]) {
            self.structor(scope?)?
        } else {
            self.operator_name()?
        };
        while self.eat("B") {
            let tag = self.identifier()?.to_owned();
            name = self.tree.add(Node::AbiTagged { name, tag });
        }
        Some(self.scoped(scope, name))
    }

    fn lambda(&mut self) -> Option<NodeId> {
        while self.is_at_parameter_declaration() {
            self.parameter_declaration()?;
        }
        self.requires_clause()?;
        let parameters = self.parameters()?;
        self.requires_clause()?;
        self.expect("E")?;
        let number = self.decimal_index()?.checked_add(1)?;
        Some(self.tree.add(Node::Lambda { parameters, number }))
    }

    fn structor(&mut self, class: NodeId) -> Option<NodeId> {
        let is_destructor = self.take(1)? == "D";
        let is_inherited = self.eat("I");
        if !self.eat_any(&["0", "1", "2", "3", "4", "5"]) {
            return None;
        }
        if is_inherited {
            self.inherited_from()?;
        }
        Some(self.tree.add(Node::Structor { class, is_destructor, is_inherited }))
    }

    /// Reads the base class of an inherited constructor, which only GCC counts as a substitution.
    fn inherited_from(&mut self) -> Option<NodeId> {
        match self.dialect {
            Dialect::Clang => Some(self.name()?.id),
            Dialect::Gcc => self.any_type(),
        }
    }

    pub fn operator_name(&mut self) -> Option<NodeId> {
        if self.eat("cv") {
            let was_in_conversion = std::mem::replace(&mut self.is_in_conversion, true);
            let target = self.any_type()?;
            self.is_in_conversion = was_in_conversion;
            Some(self.tree.add(Node::Conversion(target)))
        } else if self.eat("li") {
            let suffix = self.identifier()?;
            Some(self.tree.add(Node::LiteralOperator(suffix.to_owned())))
        } else {
            let operator = self.eat_from(OPERATORS)?;
            Some(self.word(format!("operator{}", operator.spelling)))
        }
    }
}
