//! The rules for expressions. Only plain values are kept. The rest is read for the sake of the
//! types in it, which count as substitutions.

use super::operators::{OPERATORS, Operands};
use super::parser::{Dialect, Parser};
use super::tree::{Node, NodeId};

/// The integer types whose literals are written with a suffix rather than a cast.
const INTEGER_SUFFIXES: [(&str, &str); 6] =
    [("i", ""), ("j", "u"), ("l", "l"), ("m", "ul"), ("x", "ll"), ("y", "ull")];

const KEYWORD_LITERALS: [(&str, &str); 4] =
    [("b0E", "false"), ("b1E", "true"), ("DnE", "nullptr"), ("Dn0E", "nullptr")];

impl Parser<'_> {
    pub fn expression(&mut self) -> Option<NodeId> {
        self.descend(|parser| {
            if parser.eat("L") {
                parser.literal()
            } else if parser.is_at("T") {
                let parameter = parser.template_parameter()?;
                if parser.is_at("I") { parser.instance_of(parameter) } else { Some(parameter) }
            } else if parser.eat("sp") {
                let pattern = parser.expression()?;
                Some(parser.tree.add(Node::PackExpansion(pattern)))
            } else if parser.eat("adL") {
                let inner = parser.literal()?;
                Some(parser.tree.add(Node::Prefixed { prefix: "&", inner }))
            } else {
                parser.compound_expression()?;
                Some(parser.elided())
            }
        })
    }

    /// Moves past a `requires` clause if one comes next.
    pub fn requires_clause(&mut self) -> Option<()> {
        if self.eat("Q") {
            self.expression()?;
        }
        Some(())
    }

    fn literal(&mut self) -> Option<NodeId> {
        if let Some(keyword) = self.eat_from(&KEYWORD_LITERALS) {
            return Some(self.word(keyword));
        }
        let id = if self.eat_any(&["_Z", "Z"]) {
            self.encoding()?
        } else if let Some(suffix) = self.eat_from(&INTEGER_SUFFIXES) {
            let value = self.literal_value();
            self.word(value + suffix)
        } else {
            let of_type = self.any_type()?;
            let value = self.literal_value();
            self.tree.add(Node::Literal { of_type, value })
        };
        self.expect("E")?;
        Some(id)
    }

    /// Reads a decimal integer, or the bytes of a floating-point number in hexadecimal.
    fn literal_value(&mut self) -> String {
        let sign = if self.eat("n") { "-" } else { "" };
        let digits = self.take_while(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f' | b'_'));
        format!("{sign}{digits}")
    }

    fn operands(&mut self, count: usize) -> Option<()> {
        (0..count).try_for_each(|_| self.expression().map(drop))
    }

    fn operands_until(&mut self, end: &str) -> Option<()> {
        self.list_until(end, Self::expression).map(drop)
    }

    fn compound_expression(&mut self) -> Option<()> {
        // This marks a name that starts with `::`.
        self.eat("gs");
        if self.is_at_digit() || self.is_at_any(&["on", "dn"]) {
            return self.unresolved_name();
        }
        if self.eat("u") {
            self.identifier()?;
            return self.list_until("E", Self::template_argument).map(drop);
        }
        let code = self.take("pl".len())?;
        match code {
            // A bare `throw`.
            "tr" => Some(()),
            // `sizeof`, `alignof`, `typeid`, `noexcept`, `throw` and `sizeof...` of an expression.
            "sz" | "az" | "te" | "nx" | "tw" | "sZ" => self.operands(1),
            // `.`, `.*`, and the designators `.member =` and `[index] =`.
            "dt" | "ds" | "di" | "dx" => self.operands(2),
            // `?:`, and the designator `[first ... last] =`.
            "qu" | "dX" => self.operands(3),
            // A call, and a braced list.
            "cl" | "cp" | "il" => self.operands_until("E"),
            // `sizeof`, `alignof` and `typeid` of a type.
            "st" | "at" | "ti" => self.any_type().map(drop),
            "sP" => self.list_until("E", Self::template_argument).map(drop),
            "dc" | "sc" | "cc" | "rc" | "cv" => self.cast(),
            // A braced list after a type.
            "tl" => self.any_type().and_then(|_| self.operands_until("E")),
            "so" => self.subobject(),
            "nw" | "na" => self.new_expression(),
            "fp" => self.function_parameter(),
            "fL" if self.is_at_digit() => {
                self.digits();
                self.expect("p")?;
                self.function_parameter()
            }
            // Folds name their operator, and those in capitals have an initial value.
            "fl" | "fr" => self.take(code.len()).and_then(|_| self.operands(1)),
            "fL" | "fR" => self.take(code.len()).and_then(|_| self.operands(2)),
            "rq" => self.list_until("E", Self::requirement).map(drop),
            "rQ" => {
                self.list_until("_", Self::any_type)?;
                self.list_until("E", Self::requirement).map(drop)
            }
            "sr" => self.unresolved_scope().and_then(|()| self.unresolved_name()),
            // An underscore marks the prefix forms of `++` and `--`.
            "pp" | "mm" if self.eat("_") => self.operands(1),
            _ => match OPERATORS.iter().find(|(known, _)| *known == code)?.1.operands {
                Operands::One => self.operands(1),
                Operands::Two => self.operands(2),
                Operands::Special => None,
            },
        }
    }

    fn cast(&mut self) -> Option<()> {
        self.any_type()?;
        if self.eat("_") { self.operands_until("E") } else { self.operands(1) }
    }

    fn subobject(&mut self) -> Option<()> {
        self.any_type()?;
        self.expression()?;
        // The offset and the path through unions follow.
        self.take_while(|byte| matches!(byte, b'0'..=b'9' | b'n' | b'_' | b'p'));
        self.expect("E")
    }

    fn new_expression(&mut self) -> Option<()> {
        self.operands_until("_")?;
        self.any_type()?;
        if self.eat_any(&["pi", "il"]) { self.operands_until("E") } else { self.expect("E") }
    }

    fn function_parameter(&mut self) -> Option<()> {
        // `T` stands for `this`.
        if !self.eat("T") {
            self.qualifiers();
            self.decimal_index()?;
        }
        Some(())
    }

    /// Moves past one line of a `requires` expression.
    fn requirement(&mut self) -> Option<()> {
        match self.take(1)? {
            "T" => self.any_type().map(drop),
            "Q" => self.operands(1),
            "X" => {
                self.expression()?;
                // `N` stands for `noexcept`, and `R` comes before the result's concept.
                self.eat("N");
                if self.eat("R") {
                    self.name()?;
                }
                Some(())
            }
            _ => None,
        }
    }

    /// Moves past the `A<T>::` of `A<T>::b`. GCC mangles it as a type. Clang mangles only a leading
    /// template parameter or `decltype` so, and the rest as bare names that are not substitutions.
    fn unresolved_scope(&mut self) -> Option<()> {
        if self.dialect == Dialect::Gcc {
            return self.any_type().map(drop);
        }
        let has_names = self.is_at_digit() || self.eat("N");
        if !self.is_at_digit() {
            self.unresolved_type()?;
        }
        if has_names {
            self.list_until("E", Self::simple_name)?;
        }
        Some(())
    }

    /// Moves past a scope's leading type. A class's name there shows that the dialect is not Clang's.
    fn unresolved_type(&mut self) -> Option<()> {
        let id = self.any_type()?;
        let without_arguments = match self.tree[id] {
            Node::Template { name, .. } => name,
            _ => id,
        };
        let is_class = matches!(self.tree[without_arguments], Node::Scoped { .. });
        (!is_class).then_some(())
    }

    fn unresolved_name(&mut self) -> Option<()> {
        if self.eat("dn") && !self.is_at_digit() {
            return self.any_type().map(drop);
        }
        if self.is_at_digit() {
            return self.simple_name();
        }
        self.eat("on");
        self.operator_name()?;
        self.optional_template_arguments()
    }

    /// Moves past an identifier and any template arguments.
    pub fn simple_name(&mut self) -> Option<()> {
        self.identifier()?;
        self.optional_template_arguments()
    }

    fn optional_template_arguments(&mut self) -> Option<()> {
        if self.is_at("I") {
            self.template_arguments()?;
        }
        Some(())
    }
}
