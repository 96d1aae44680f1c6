//! Parsing of top-level declarations: types, constants, nodes and includes.

use super::ast::{
    Body, Constant, Name, Node, Opacity, Signature, StaticKind, TypeDeclaration, Variable,
};
use super::declared::Space;
use super::lexer::Kind;
use super::parser::{PARENTHESIS, Parser};
use crate::guard::Fallible;

impl Parser<'_> {
    /// Reads declarations to the end of the file or of the current package.
    pub fn declarations(&mut self) -> Fallible<()> {
        while !self.at(Kind::End) && (self.packages.is_empty() || !self.at_word("end")) {
            self.guard.descend(self.here())?;
            let start = self.position();
            if let Err(failure) = self.global() {
                self.recover(failure)?;
                self.ast.hints.lost_declaration = true;
                self.skip_declaration(start);
            }
        }
        Ok(())
    }

    /// Moves on to what must be a declaration after the one at `start`.
    fn skip_declaration(&mut self, start: usize) {
        let failed = self.position();
        self.jump(start + 1);
        // These words also stand within `<<…>>`.
        let mut open_statics = 0_usize;
        loop {
            match (self.peek(0), self.peek(1)) {
                (Kind::End, _) => return,
                (Kind::Less, Kind::Less) => open_statics += 1,
                (Kind::Greater, Kind::Greater) => open_statics = open_statics.saturating_sub(1),
                (Kind::Node | Kind::Function | Kind::Type, _)
                    if open_statics == 0 && self.position() >= failed =>
                {
                    return;
                }
                _ => {}
            }
            self.advance();
        }
    }

    fn global(&mut self) -> Fallible<()> {
        match (self.peek(0), self.spelling(0)) {
            (Kind::Type, _) => self.type_declarations(),
            (Kind::Const, _) => {
                let constants = self.constants(Self::global_declaration)?;
                self.ast.constants.extend(constants);
                Ok(())
            }
            (Kind::Node | Kind::Function, _)
            | (Kind::Word, "opaque" | "transparent" | "extern" | "unsafe" | "lemma") => self.node(),
            (Kind::Word, "contract") => self.contract_node(),
            (Kind::Word, "datatype") => self.datatype(),
            (Kind::Word, "package" | "model") => self.package(),
            (Kind::Word, "include") => self.include(),
            (Kind::Hash, _) => self.library(),
            _ => self.expected("`node`, `function`, `contract`, `type` or `const`"),
        }
    }

    fn include(&mut self) -> Fallible<()> {
        let start = self.advance();
        let Some(path) = self.quotation() else { return self.expected("a file name in quotes") };
        self.ast.includes.push((path, self.since(start)));
        self.eat(Kind::Semicolon);
        Ok(())
    }

    /// lustrec's `#open <library>`, which is read as an include of that name, brackets and all;
    /// or its `#open "module"`, which includes the module's source.
    fn library(&mut self) -> Fallible<()> {
        let start = self.advance();
        self.expect_word("open")?;
        if let Some(module) = self.quotation() {
            self.ast.includes.push((format!("{module}.lus"), self.since(start)));
            return Ok(());
        }
        self.expect(Kind::Less, "<")?;
        let name = format!("<{}>", self.spelling(0));
        self.name()?;
        self.expect(Kind::Greater, ">")?;
        self.ast.includes.push((name, self.since(start)));
        Ok(())
    }

    /// Whether another declaration follows under the same `type`, `const` or `var`.
    fn at_further_declaration(&self) -> bool {
        self.at(Kind::Word)
            && matches!(
                self.peek(1),
                Kind::Colon | Kind::Comma | Kind::Equal | Kind::Dot | Kind::OpenSquare
            )
    }

    fn type_declarations(&mut self) -> Fallible<()> {
        self.advance();
        loop {
            let names = self.separated(Kind::Comma, |p| p.global_declaration(Space::Type))?;
            let parameters = self.type_parameters()?;
            let defined = self.eat(Kind::Equal);
            let definition = defined.then(|| self.type_definition(names[0].symbol)).transpose()?;
            self.semicolon()?;
            for name in names {
                let parameters = parameters.clone();
                self.ast.type_declarations.push(TypeDeclaration { name, parameters, definition });
            }
            if !self.at_further_declaration() {
                return Ok(());
            }
        }
    }

    /// `const` and the declarations under it.
    pub fn constants(
        &mut self,
        declare: fn(&mut Self, Space) -> Fallible<Name>,
    ) -> Fallible<Vec<Constant>> {
        self.advance();
        let mut constants = Vec::new();
        loop {
            let names = self.separated(Kind::Comma, |p| declare(p, Space::Value))?;
            let mut ty = self.eat(Kind::Colon).then(|| self.ty()).transpose()?;
            if let (Some(base), [only]) = (ty, &names[..]) {
                ty = Some(self.refine(*only, base)?);
            }
            let value = self.eat(Kind::Equal).then(|| self.expr()).transpose()?;
            if ty.is_none() && value.is_none() {
                return self.expected("`:` and a type, or `=` and a value");
            }
            self.semicolon()?;
            constants.extend(names.into_iter().map(|name| Constant { name, ty, value }));
            if !self.at_further_declaration() {
                return Ok(constants);
            }
        }
    }

    pub fn parameters(&mut self) -> Fallible<Vec<Variable>> {
        self.expect(Kind::Open, "(")?;
        Ok(self.until(PARENTHESIS, Self::variable_group)?.concat())
    }

    pub fn signature(&mut self) -> Fallible<Signature> {
        let type_parameters = self.type_parameters()?;
        let inputs = self.parameters()?;
        self.expect(Kind::Returns, "returns")?;
        let outputs = self.parameters()?;
        self.eat(Kind::Semicolon);
        Ok(Signature { type_parameters, inputs, outputs })
    }

    fn lemma_signature(&mut self) -> Fallible<Signature> {
        let type_parameters = self.type_parameters()?;
        let inputs = self.parameters()?;
        self.eat(Kind::Semicolon);
        Ok(Signature { type_parameters, inputs, outputs: Vec::new() })
    }

    fn node(&mut self) -> Fallible<()> {
        let start = self.here();
        let opacity = match () {
            () if self.eat_word("opaque") => Opacity::Opaque,
            () if self.eat_word("transparent") => Opacity::Transparent,
            () => Opacity::Translucent,
        };
        // An `unsafe` function has effects, so that equal inputs need not give equal outputs.
        let is_unsafe = self.eat_word("unsafe");
        let external = self.eat_word("extern");
        let is_lemma = self.eat_word("lemma");
        let has_no_memory = is_lemma || self.eat(Kind::Function);
        if !has_no_memory {
            self.expect(Kind::Node, "node")?;
        }
        let is_function = has_no_memory && !is_unsafe;
        let is_recursive = is_lemma || (is_function && self.eat_word_before("rec", Kind::Word));
        let imported = self.eat_word_before("imported", Kind::Word) || external;
        let name = self.global_declaration(Space::Node)?;
        let mut statics = self.static_parameters()?;
        if self.eat(Kind::Equal) {
            self.alias(name, statics)?;
            self.end_of_declaration();
            return Ok(());
        }
        let mut signature = if is_lemma { self.lemma_signature()? } else { self.signature()? };
        let is_template = !statics.is_empty();
        if statics.iter().all(|parameter| matches!(parameter.kind, StaticKind::Type)) {
            // Types alone can be inferred, and left abstract in a main node.
            signature.type_parameters.extend(statics.drain(..).map(|parameter| parameter.name));
        } else {
            self.declare(Space::Template, name);
        }
        let after_signature = self.here();
        let contract = self.inline_contract()?;
        let contract_start = (!contract.is_empty()).then_some(after_signature);
        let is_alias = self.eat(Kind::Equal);
        let bodiless = !imported && !is_alias && !is_recursive && is_function && !self.at_body();
        self.ast.hints.jkind_only |= bodiless;
        self.ast.hints.kind2_only |= imported || (is_function && !bodiless);
        self.saw_main = false;
        let body = match () {
            () if is_alias => Some(self.alias_body(&signature)?),
            () if imported || bodiless => None,
            () => Some(self.body()?),
        };
        self.end_of_declaration();
        let opacity = if is_lemma { Opacity::Opaque } else { opacity };
        let (span, is_main) = (self.since(start), self.saw_main);
        let node = Node {
            name,
            span,
            is_function,
            is_main,
            is_recursive,
            is_template,
            statics,
            opacity,
            signature,
            contract,
            contract_start,
            body,
        };
        self.ast.nodes.push(node);
        Ok(())
    }

    /// Whether a body comes next. Constants belong to one only if `var` or `let` follows them.
    fn at_body(&self) -> bool {
        let decisive = |kind: &Kind| {
            matches!(kind, Kind::Var | Kind::Let | Kind::Node | Kind::Function | Kind::End)
        };
        matches!(self.peek(0), Kind::Const | Kind::Var | Kind::Let)
            && matches!((0..).map(|i| self.peek(i)).find(decisive), Some(Kind::Var | Kind::Let))
    }

    pub fn end_of_declaration(&mut self) {
        if !self.eat(Kind::Semicolon) {
            self.eat(Kind::Dot);
        }
    }

    /// Local declarations, and `let … tel`.
    pub fn body(&mut self) -> Fallible<Body> {
        let (mut constants, mut locals) = (Vec::new(), Vec::new());
        loop {
            if self.at(Kind::Const) {
                constants.extend(self.constants(Self::declaration)?);
            } else if self.eat(Kind::Var) {
                while self.at_further_declaration() || self.at(Kind::Open) {
                    locals.extend(self.variable_group()?);
                    self.semicolon()?;
                }
            } else {
                break;
            }
        }
        self.expect(Kind::Let, "let")?;
        let statements = self.block()?;
        self.expect(Kind::Tel, "tel")?;
        Ok(Body { constants, locals, statements })
    }
}
