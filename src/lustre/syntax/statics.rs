//! Parsing of what Lustre v6 writes in `<<…>>`: static parameters and arguments, and aliases.

use super::ast::{
    Alias, Binary, Body, Call, Equation, ExprId, ExprKind, Name, Signature, Statement, Static,
    StaticKind, StaticParameter, Target, Unary,
};
use super::declared::Space;
use super::expressions::Level;
use super::lexer::Kind;
use super::parser::{ANGLE, Parser};
use crate::guard::{Fallible, refuse};

/// The built-in operators that take static arguments.
pub const ITERATORS: [&str; 8] =
    ["map", "red", "fill", "fillred", "boolred", "condact", "fold", "mapfold"];

/// The operator that is its one static argument. No program can write this name.
pub const APPLY: &str = "apply'";

/// The most static arguments that may enclose one another.
const MAX_STATIC_NESTING: usize = 200;

/// An operator that can be a static argument.
#[derive(Clone, Copy)]
enum Primitive {
    Unary(Unary),
    Binary(Binary),
    If,
}

/// The operator that `word` spells, or names in the package `Lustre`.
fn primitive(word: &str) -> Option<Primitive> {
    Some(Primitive::Binary(match word {
        "if" => return Some(Primitive::If),
        "not" => return Some(Primitive::Unary(Unary::Not)),
        "pre" => return Some(Primitive::Unary(Unary::Pre)),
        "uminus" | "iuminus" | "ruminus" => return Some(Primitive::Unary(Unary::Negate)),
        "+" | "plus" | "iplus" | "rplus" => Binary::Add,
        "-" | "minus" | "iminus" | "rminus" => Binary::Subtract,
        "*" | "times" | "itimes" | "rtimes" => Binary::Multiply,
        "/" | "slash" | "islash" | "rslash" => Binary::Divide,
        "div" => Binary::IntegerDivide,
        "mod" => Binary::Modulo,
        "and" => Binary::And,
        "or" => Binary::Or,
        "xor" => Binary::Xor,
        "=>" | "impl" => Binary::Implies,
        "=" | "eq" => Binary::Equal,
        "<>" | "neq" => Binary::Unequal,
        "<" | "lt" | "ilt" | "rlt" => Binary::Less,
        "<=" | "lte" | "ilte" | "rlte" => Binary::AtMost,
        ">" | "gt" | "igt" | "rgt" => Binary::Greater,
        ">=" | "gte" | "igte" | "rgte" => Binary::AtLeast,
        "->" | "arrow" => Binary::Arrow,
        "fby" => Binary::FollowedBy,
        _ => return None,
    }))
}

impl Parser<'_> {
    /// Whether `<<` comes so far ahead.
    pub fn at_statics(&self, ahead: usize) -> bool {
        self.peek(ahead) == Kind::Less && self.peek(ahead + 1) == Kind::Less
    }

    pub fn at_static_parameter(&self, ahead: usize) -> bool {
        matches!(self.peek(ahead), Kind::Type | Kind::Const | Kind::Node | Kind::Function)
    }

    /// `<<type t; const n: int; node f(…) returns (…)>>`, if that comes next.
    pub fn static_parameters(&mut self) -> Fallible<Vec<StaticParameter>> {
        if !self.at_statics(0) || !self.at_static_parameter(2) {
            return Ok(Vec::new());
        }
        Ok(self.angled(Self::static_parameter_group)?.concat())
    }

    pub fn static_parameter_group(&mut self) -> Fallible<Vec<StaticParameter>> {
        let names = |parser: &mut Self, space| {
            let mut names = vec![parser.declaration(space)?];
            while parser.peek(1) == Kind::Word && parser.eat(Kind::Comma) {
                names.push(parser.declaration(space)?);
            }
            Fallible::Ok(names)
        };
        let (names, kind) = if self.eat(Kind::Const) {
            let names = names(self, Space::Value)?;
            self.expect(Kind::Colon, ":")?;
            (names, StaticKind::Constant(self.ty()?))
        } else if self.eat(Kind::Node) || self.eat(Kind::Function) {
            let name = self.declaration(Space::Node)?;
            // Each use of the argument is checked, so the signature adds nothing.
            self.parameters()?;
            self.expect(Kind::Returns, "returns")?;
            self.parameters()?;
            (vec![name], StaticKind::Node)
        } else {
            self.eat(Kind::Type);
            (names(self, Space::Type)?, StaticKind::Type)
        };
        Ok(names.into_iter().map(|name| StaticParameter { name, kind }).collect())
    }

    /// Whether the `<<` after `callee` opens static arguments, and not Kind 2's type arguments.
    pub fn takes_statics(&self, callee: Name) -> bool {
        let text = || self.ast.names.text(callee.symbol).to_owned();
        self.at_statics(0)
            && (self.is_declared(Space::Template, text())
                || (ITERATORS.contains(&&text()[..]) && !self.is_declared(Space::Node, text())))
    }

    /// `<<…>>`, if that comes next.
    pub fn static_arguments(&mut self) -> Fallible<Vec<Static>> {
        if !self.at_statics(0) {
            return Ok(Vec::new());
        }
        if self.static_depth == MAX_STATIC_NESTING {
            return refuse(self.here(), "static arguments exceed the limit of 200 levels");
        }
        self.advance();
        self.advance();
        self.static_depth += 1;
        let arguments = self.nested(|parser| parser.until(ANGLE, Self::static_argument));
        self.static_depth -= 1;
        let arguments = arguments?;
        self.expect(Kind::Greater, ">>")?;
        Ok(arguments)
    }

    fn static_argument(&mut self) -> Fallible<Static> {
        let length = self.name_length();
        let is_alone = matches!(self.peek(length), Kind::Comma | Kind::Semicolon | Kind::Greater);
        if self.eat(Kind::Type) {
            self.ty().map(Static::Type)
        } else if self.eat(Kind::Const) {
            self.binary(Level::Sum).map(Static::Value)
        } else if self.eat(Kind::Node)
            || self.eat(Kind::Function)
            || self.at_lustre_primitive()
            || (is_alone && !self.at(Kind::Word) && primitive(self.spelling(0)).is_some())
            || (self.at(Kind::Word) && self.at_statics(length))
        {
            self.operator()
        } else if self.at(Kind::Word) && is_alone {
            self.lone_name()
        } else if self.at_type_name() && self.peek(length) == Kind::Caret {
            self.ty().map(Static::Type)
        } else {
            self.binary(Level::Sum).map(Static::Value)
        }
    }

    fn lone_name(&mut self) -> Fallible<Static> {
        let start = self.position();
        let is_node = !self.at_type_name() && !self.at_declared(Space::Value);
        let ty = self.ty()?;
        self.jump(start);
        let value = self.variable()?;
        self.jump(start);
        let node = self.reference(Space::Node)?;
        self.ast.called.extend(is_node.then_some(node.symbol));
        Ok(Static::Name { ty, value, node })
    }

    /// Whether an operator of the built-in package comes next, as in `Lustre::plus`.
    fn at_lustre_primitive(&self) -> bool {
        self.at_word("Lustre")
            && self.peek(1) == Kind::Colons
            && primitive(self.spelling(2)).is_some()
            && !self.is_declared(Space::Node, format!("Lustre::{}", self.spelling(2)))
    }

    /// A node or an iterator with its static arguments, or an operator's symbol.
    pub fn operator(&mut self) -> Fallible<Static> {
        let is_qualified = self.at_lustre_primitive();
        if is_qualified {
            self.advance();
            self.advance();
        }
        match primitive(self.spelling(0)).filter(|_| is_qualified || !self.at(Kind::Word)) {
            Some(primitive) => Ok(self.primitive(primitive)),
            None => {
                let name = self.reference(Space::Node)?;
                self.ast.called.insert(name.symbol);
                Ok(Static::Operator(name, self.static_arguments()?))
            }
        }
    }

    fn primitive(&mut self, primitive: Primitive) -> Static {
        let span = self.advance();
        let symbols = ["first'", "second'", "third'"].map(|name| self.ast.names.intern(name));
        let [a, b, c] = symbols.map(|symbol| self.finish(span, ExprKind::Name(symbol)));
        let (arity, kind) = match primitive {
            Primitive::Unary(op) => (1, ExprKind::Unary(op, a)),
            Primitive::Binary(op) => (2, ExprKind::Binary(op, a, b)),
            Primitive::If => (3, ExprKind::If { lazy: false, condition: a, then: b, otherwise: c }),
        };
        Static::Primitive { parameters: symbols[..arity].to_vec(), body: self.finish(span, kind) }
    }

    /// SCADE's `(map f <<n>>)`, `(fold f <<n>>)` or `(mapfold f <<n>>)`, if one comes next.
    pub fn scade_iterator(&mut self) -> Fallible<Option<Call>> {
        let is_iterator = matches!(self.spelling(1), "map" | "fold" | "mapfold");
        if !is_iterator || self.peek(2) != Kind::Word || !self.at_statics(3) {
            return Ok(None);
        }
        self.advance();
        let mut call = Call::of(self.name()?);
        let iterated = self.reference(Space::Node)?;
        self.ast.called.insert(iterated.symbol);
        call.statics.push(Static::Operator(iterated, Vec::new()));
        call.statics.extend(self.static_arguments()?);
        self.expect(Kind::Close, ")")?;
        Ok(Some(call))
    }

    /// What follows the `=` of an alias without a signature.
    pub fn alias(&mut self, name: Name, statics: Vec<StaticParameter>) -> Fallible<()> {
        self.declare(Space::Template, name);
        let operator = self.operator()?;
        self.ast.aliases.push(Alias { name, statics, operator });
        Ok(())
    }

    /// What follows the `=` of an alias with a signature, as a body that calls the operator.
    pub fn alias_body(&mut self, signature: &Signature) -> Fallible<Body> {
        let start = self.here();
        let operator = self.operator()?;
        let span = self.since(start);
        let apply = Name { symbol: self.ast.names.intern(APPLY), span };
        let inputs = signature.inputs.iter();
        let arguments: Vec<ExprId> =
            inputs.map(|input| self.finish(span, ExprKind::Name(input.name.symbol))).collect();
        let call = Call { statics: vec![operator], arguments, ..Call::of(apply) };
        let value = self.finish(span, ExprKind::Call(Box::new(call)));
        let outputs = signature.outputs.iter();
        let targets =
            outputs.map(|output| Target { name: output.name, path: Vec::new() }).collect();
        let equation = Equation { targets, is_call: false, value, span };
        let statements = self.ast.blocks.add(vec![Statement::Equation(equation)]);
        Ok(Body { constants: Vec::new(), locals: Vec::new(), statements })
    }
}
