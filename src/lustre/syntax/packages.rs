//! Parsing of the packages and models of Lustre v6.
//!
//! They leave no trace in the tree. What a package declares is global, under the name `P::name`,
//! and within the package that name is written for `name` throughout. An instance of a model is the
//! model's body read once more, as a package that first declares the model's parameters.

use super::ast::{Alias, Constant, Name, StaticKind, StaticParameter, TypeDeclaration};
use super::declared::Space;
use super::expressions::Level;
use super::lexer::Kind;
use super::parser::{PARENTHESIS, Parser};
use crate::guard::{Fallible, refuse};

/// A package with parameters.
#[derive(Clone)]
pub struct Model<'a> {
    used: Vec<&'a str>,
    parameters: Vec<StaticParameter>,
    /// The position of the first token of its body.
    body: usize,
}

impl<'a> Parser<'a> {
    /// The name under which the current package declares `name`.
    pub fn as_member(&mut self, name: Name) -> Name {
        let text = self.ast.names.text(name.symbol);
        match self.packages.first() {
            Some(package) if !text.contains("::") => {
                Name { symbol: self.ast.names.intern(&format!("{package}::{text}")), ..name }
            }
            _ => name,
        }
    }

    /// `name`, with the package that declares it, if that is the current one or one that it uses.
    pub fn in_package(&mut self, space: Space, name: Name) -> Name {
        let text = self.ast.names.text(name.symbol);
        let mut members = self.packages.iter().map(|package| format!("{package}::{text}"));
        match members.find(|member| self.is_declared(space, member.clone())) {
            Some(member) => Name { symbol: self.ast.names.intern(&member), ..name },
            None => name,
        }
    }

    /// How many tokens the next name has: three if it is `Package::name`.
    pub fn name_length(&self) -> usize {
        let is_qualified = self.at(Kind::Word)
            && self.peek(1) == Kind::Colons
            && self.peek(2) == Kind::Word
            && self.at_declared(Space::Package);
        if is_qualified { 3 } else { 1 }
    }

    /// The use of a name.
    pub fn reference(&mut self, space: Space) -> Fallible<Name> {
        if self.name_length() == 1 {
            let name = if space == Space::Type { self.name()? } else { self.used_name()? };
            return Ok(self.in_package(space, name));
        }
        let symbol = self.ast.names.intern(&format!("{}::{}", self.spelling(0), self.spelling(2)));
        let start = self.advance();
        self.advance();
        Ok(Name { symbol, span: start.to(self.advance()) })
    }

    /// `package P … body … end`, `package P = Model(…);` or `model M … needs … body … end`.
    pub fn package(&mut self) -> Fallible<()> {
        if !self.packages.is_empty() {
            return self.expected("`end`");
        }
        let is_model = self.at_word("model");
        self.advance();
        let name = self.spelling(0);
        self.declaration(Space::Package)?;
        if !is_model && (self.eat(Kind::Equal) || self.eat_word("is")) {
            return self.instance(name);
        }
        let mut used = Vec::new();
        if self.eat_word("uses") {
            used = self.separated(Kind::Comma, |p| Ok((p.spelling(0), p.name()?).0))?;
            self.semicolon()?;
        }
        let mut parameters = Vec::new();
        if is_model && self.eat_word("needs") {
            while self.at_static_parameter(0) {
                parameters.extend(self.static_parameter_group()?);
                self.semicolon()?;
            }
        }
        // The body declares again all that is provided, and every name of it is visible outside.
        if self.eat_word("provides") {
            while !self.at_word("body") && !self.at(Kind::End) {
                self.skip_past_semicolon();
            }
        }
        self.expect_word("body")?;
        let model = Model { used, parameters, body: self.position() };
        let before = self.ast.extent();
        self.package_body(name, &model.used)?;
        if is_model {
            let errors = self.ast.errors.split_off(before.errors);
            self.ast.truncate(before);
            self.ast.errors.extend(errors);
            self.models.insert(name, model);
        }
        Ok(())
    }

    fn package_body(&mut self, name: &'a str, used: &[&'a str]) -> Fallible<()> {
        self.packages = [&[name], used].concat();
        let outcome = self.declarations();
        self.packages.clear();
        outcome?;
        self.expect_word("end")
    }

    fn instance(&mut self, name: &'a str) -> Fallible<()> {
        let Some(model) = self.models.get(self.spelling(0)).cloned() else {
            return self.expected("a model that is declared earlier in this file");
        };
        let start = self.advance();
        self.expect(Kind::Open, "(")?;
        let mut unset = model.parameters.clone();
        self.until(PARENTHESIS, |parser| parser.model_argument(name, &mut unset))?;
        if let Some(missing) = unset.first() {
            let missing = self.ast.names.text(missing.name.symbol);
            return refuse(self.since(start), format!("the model also needs `{missing}`"));
        }
        self.eat(Kind::Semicolon);
        let after = self.position();
        self.jump(model.body);
        let outcome = self.package_body(name, &model.used);
        self.jump(after);
        outcome
    }

    /// Declares one of the `unset` parameters in `package`: the one named, or else the first.
    fn model_argument(&mut self, package: &str, unset: &mut Vec<StaticParameter>) -> Fallible<()> {
        let span = self.here();
        let mut position = (!unset.is_empty()).then_some(0);
        if self.peek(1) == Kind::Equal {
            let symbol = self.name()?.symbol;
            position = unset.iter().position(|parameter| parameter.name.symbol == symbol);
            self.advance();
        }
        let Some(position) = position else {
            return refuse(span, "the model needs no such argument");
        };
        let parameter = unset.remove(position);
        let member = format!("{package}::{}", self.ast.names.text(parameter.name.symbol));
        let name = Name { symbol: self.ast.names.intern(&member), span };
        match parameter.kind {
            StaticKind::Type => {
                self.declare(Space::Type, name);
                let definition = Some(self.ty()?);
                let declaration = TypeDeclaration { name, parameters: Vec::new(), definition };
                self.ast.type_declarations.push(declaration);
            }
            StaticKind::Constant(_) => {
                self.declare(Space::Value, name);
                let value = Some(self.binary(Level::Arrow)?);
                self.ast.constants.push(Constant { name, ty: None, value });
            }
            StaticKind::Node => {
                self.declare(Space::Node, name);
                let operator = self.operator()?;
                self.ast.aliases.push(Alias { name, statics: Vec::new(), operator });
            }
        }
        Ok(())
    }
}
