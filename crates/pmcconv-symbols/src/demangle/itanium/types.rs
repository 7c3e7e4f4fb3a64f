//! The rules for types and template arguments.

use super::parser::Parser;
use super::tree::{Node, NodeId, Signature};

const BUILT_IN_TYPES: &[(&str, &str)] = &[
    ("v", "void"),
    ("w", "wchar_t"),
    ("b", "bool"),
    ("c", "char"),
    ("a", "signed char"),
    ("h", "unsigned char"),
    ("s", "short"),
    ("t", "unsigned short"),
    ("i", "int"),
    ("j", "unsigned int"),
    ("l", "long"),
    ("m", "unsigned long"),
    ("x", "long long"),
    ("y", "unsigned long long"),
    ("n", "__int128"),
    ("o", "unsigned __int128"),
    ("f", "float"),
    ("d", "double"),
    ("e", "long double"),
    ("g", "__float128"),
    ("z", "..."),
    ("Dd", "decimal64"),
    ("De", "decimal128"),
    ("Df", "decimal32"),
    ("Dh", "half"),
    ("Di", "char32_t"),
    ("Ds", "char16_t"),
    ("Du", "char8_t"),
    ("Da", "auto"),
    ("Dc", "decltype(auto)"),
    ("Dn", "std::nullptr_t"),
    ("DF16b", "std::bfloat16_t"),
    ("DF16_", "_Float16"),
    ("DF32_", "_Float32"),
    ("DF64_", "_Float64"),
    ("DF128_", "_Float128"),
    ("DF32x", "_Float32x"),
    ("DF64x", "_Float64x"),
];

const MODIFIERS: [(&str, &str); 5] =
    [("P", "*"), ("R", "&"), ("O", "&&"), ("C", " complex"), ("G", " imaginary")];

/// The qualifiers, in the order in which they are mangled.
const QUALIFIERS: [(&str, &str); 3] = [("r", " restrict"), ("V", " volatile"), ("K", " const")];

/// A function type starts with `F`, or with what it may throw.
const FUNCTION_STARTS: [&str; 5] = ["F", "Do", "DO", "Dw", "Dx"];

impl Parser<'_> {
    pub fn any_type(&mut self) -> Option<NodeId> {
        if let Some(name) = self.eat_from(BUILT_IN_TYPES) {
            return Some(self.word(name));
        }
        let id = if self.is_at("S") && !self.is_at("St") {
            let earlier = self.substitution()?;
            if !self.is_at("I") {
                return Some(earlier);
            }
            self.instance_of(earlier)?
        } else {
            self.descend(Self::new_type)?
        };
        self.substitutions.push(id);
        Some(id)
    }

    /// Reads a type that is neither built in nor a substitution.
    fn new_type(&mut self) -> Option<NodeId> {
        if self.is_at_any(&["r", "V", "K"]) || self.is_at_any(&FUNCTION_STARTS) {
            self.qualified_type()
        } else if let Some(modifier) = self.eat_from(&MODIFIERS) {
            let inner = self.any_type()?;
            Some(self.tree.add(Node::Modified { inner, modifier }))
        } else if self.eat("A") {
            self.array_type()
        } else if self.eat("M") {
            let class = self.any_type()?;
            let member = self.any_type()?;
            Some(self.tree.add(Node::MemberPointer { class, member }))
        } else if self.eat("Dp") {
            let pattern = self.any_type()?;
            Some(self.tree.add(Node::PackExpansion(pattern)))
        } else if self.is_at_any(&["Dt", "DT"]) {
            self.decltype()
        } else if self.is_at_any(&["D", "u", "U"]) && !self.is_at_any(&["Ul", "Ut"]) {
            self.extended_type()?;
            Some(self.elided())
        } else if self.eat_any(&["Ts", "Tu", "Te"]) || !self.is_at("T") {
            Some(self.name()?.id)
        } else {
            let parameter = self.template_parameter()?;
            if !self.is_at("I") || self.is_in_conversion {
                return Some(parameter);
            }
            self.substitutions.push(parameter);
            self.instance_of(parameter)
        }
    }

    /// Moves past a built-in trait, a vendor's qualifier, a vector, a `_BitInt` or a constrained `auto`.
    fn extended_type(&mut self) -> Option<()> {
        if self.eat("u") {
            self.simple_name()?;
        } else if self.eat("U") {
            self.simple_name()?;
            self.any_type()?;
        } else if self.eat("Dv") {
            self.eat("_");
            self.dimension()?;
            self.any_type()?;
        } else if self.eat_any(&["DB", "DU"]) {
            self.dimension()?;
        } else if self.eat_any(&["Dk", "DK"]) {
            self.name()?;
        } else {
            return None;
        }
        Some(())
    }

    /// Reads qualifiers, and returns them in the order in which they are printed.
    pub fn qualifiers(&mut self) -> Vec<&'static str> {
        let mut found: Vec<_> =
            QUALIFIERS.iter().filter_map(|&(code, text)| self.eat(code).then_some(text)).collect();
        found.reverse();
        found
    }

    fn qualified_type(&mut self) -> Option<NodeId> {
        let qualifiers = self.qualifiers();
        if self.is_at_any(&FUNCTION_STARTS) {
            return self.function_type(qualifiers.concat());
        }
        let mut inner = self.any_type()?;
        for modifier in qualifiers {
            inner = self.tree.add(Node::Modified { inner, modifier });
        }
        Some(inner)
    }

    fn function_type(&mut self, mut qualifiers: String) -> Option<NodeId> {
        let is_noexcept = self.eat("Do");
        if self.eat("DO") {
            self.expression()?;
            self.expect("E")?;
        } else if self.eat("Dw") {
            self.list_until("E", Self::any_type)?;
        }
        // `Dx` marks a transaction-safe function, and `Y` one with C linkage.
        self.eat("Dx");
        self.expect("F")?;
        self.eat("Y");
        let result = self.any_type()?;
        let parameters = self.parameters()?;
        qualifiers.push_str(self.eat_from(&[("E", ""), ("RE", " &"), ("OE", " &&")])?);
        if is_noexcept {
            qualifiers.push_str(" noexcept");
        }
        Some(self.tree.add(Node::FunctionType { result, signature: Signature { parameters, qualifiers } }))
    }

    /// Reads a function's parameter types. A lone `void` stands for none.
    pub fn parameters(&mut self) -> Option<Vec<NodeId>> {
        if self.eat("v") {
            return Some(Vec::new());
        }
        let mut parameters = vec![self.any_type()?];
        while !self.is_at_end() && !self.is_at_any(&["E", "Q", "RE", "OE"]) {
            parameters.push(self.any_type()?);
        }
        Some(parameters)
    }

    fn array_type(&mut self) -> Option<NodeId> {
        let length = self.dimension()?;
        let element = self.any_type()?;
        Some(self.tree.add(Node::Array { element, length }))
    }

    fn dimension(&mut self) -> Option<NodeId> {
        let length = if self.is_at_digit() || self.is_at("_") {
            let digits = self.digits();
            self.word(digits)
        } else {
            self.expression()?
        };
        self.expect("_")?;
        Some(length)
    }

    pub fn decltype(&mut self) -> Option<NodeId> {
        self.take("DT".len())?;
        self.expression()?;
        self.expect("E")?;
        Some(self.word("decltype(...)"))
    }

    pub fn template_parameter(&mut self) -> Option<NodeId> {
        self.expect("T")?;
        // A level is given only in constraints and in templates within a signature.
        if self.eat("L") {
            self.decimal_index()?;
            self.decimal_index()?;
            return Some(self.elided());
        }
        let index = self.decimal_index()?;
        Some(self.tree.add(Node::TemplateParameter(index)))
    }

    /// Reads the arguments of the template `name`.
    pub fn instance_of(&mut self, name: NodeId) -> Option<NodeId> {
        let arguments = self.template_arguments()?;
        Some(self.tree.add(Node::Template { name, arguments }))
    }

    pub fn template_arguments(&mut self) -> Option<Vec<NodeId>> {
        self.expect("I")?;
        let was_in_conversion = std::mem::take(&mut self.is_in_conversion);
        let mut arguments = Vec::new();
        while !self.eat("E") {
            arguments.push(self.template_argument()?);
            self.requires_clause()?;
        }
        self.is_in_conversion = was_in_conversion;
        Some(arguments)
    }

    pub fn template_argument(&mut self) -> Option<NodeId> {
        self.descend(|parser| {
            if parser.is_at_parameter_declaration() {
                parser.parameter_declaration()?;
            }
            if parser.eat("X") {
                let value = parser.expression()?;
                parser.expect("E")?;
                Some(value)
            } else if parser.eat_any(&["J", "I"]) {
                let elements = parser.list_until("E", Self::template_argument)?;
                Some(parser.tree.add(Node::Pack(elements)))
            } else if parser.is_at("L") {
                parser.expression()
            } else {
                parser.any_type()
            }
        })
    }

    pub fn is_at_parameter_declaration(&self) -> bool {
        self.is_at_any(&["Ty", "Tk", "Tn", "Tt", "Tp"])
    }

    /// Moves past the declaration of a template parameter: a type, a constrained type, a value,
    /// a template or a pack.
    pub fn parameter_declaration(&mut self) -> Option<()> {
        self.descend(|parser| match parser.take("Ty".len())? {
            "Ty" => Some(()),
            "Tk" => parser.name().map(drop),
            "Tn" => parser.any_type().map(drop),
            "Tt" => {
                while !parser.eat("E") {
                    parser.parameter_declaration()?;
                    parser.requires_clause()?;
                }
                Some(())
            }
            "Tp" => parser.parameter_declaration(),
            _ => None,
        })
    }
}
