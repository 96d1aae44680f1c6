//! Parsing of contracts: inline, in comments, and as contract nodes.

use super::ast::{Claim, ContractItem, ContractNode, Import, Mode};
use super::lexer::Kind;
use super::parser::{PARENTHESIS, Parser};
use crate::guard::Fallible;
use crate::source::Span;

impl Parser<'_> {
    pub fn contract_node(&mut self) -> Fallible<()> {
        let start = self.advance();
        let name = self.name()?;
        let signature = self.signature()?;
        self.expect(Kind::Let, "let")?;
        let items = self.contract_items()?;
        self.expect(Kind::Tel, "tel")?;
        self.end_of_declaration();
        let span = self.since(start);
        self.ast.contracts.push(ContractNode { name, span, signature, items });
        Ok(())
    }

    /// The items of any contracts between a node's signature and its body.
    pub fn inline_contract(&mut self) -> Fallible<Vec<ContractItem>> {
        let mut items = Vec::new();
        loop {
            if self.eat(Kind::BlockContract) {
                items.extend(self.contract_items()?);
                self.expect(Kind::BlockEnd, "*)")?;
            } else if self.eat_word("con") {
                self.ast.hints.kind2_v3_only = true;
                items.extend(self.contract_items()?);
                self.expect_word("noc")?;
            } else {
                return Ok(items);
            }
        }
    }

    fn contract_items(&mut self) -> Fallible<Vec<ContractItem>> {
        self.ast.hints.kind2_only = true;
        let mut items = Vec::new();
        loop {
            let start = self.here();
            // `weakly` only marks what a search for validity cores may drop.
            let weak = self.eat_word("weakly");
            match self.spelling(0) {
                "assume" => items.push(ContractItem::Assume(self.contract_claim(start)?)),
                "guarantee" => items.push(ContractItem::Guarantee(self.contract_claim(start)?)),
                _ if weak => return self.expected("`assume` or `guarantee`"),
                "const" => items.extend(
                    self.constants(Self::declaration)?.into_iter().map(ContractItem::Constant),
                ),
                "var" => items.push(self.ghosts()?),
                "mode" => items.push(ContractItem::Mode(self.mode()?)),
                "import" => items.push(ContractItem::Import(self.import()?)),
                "decreases" => {
                    self.advance();
                    let measures = self.separated(Kind::Comma, Self::expr)?;
                    items.push(ContractItem::Decreases(self.since(start), measures));
                    self.semicolon()?;
                }
                "assumption_vars" => {
                    self.advance();
                    let names = self.separated(Kind::Comma, Self::name)?;
                    items.push(ContractItem::AssumptionVariables(names));
                    self.semicolon()?;
                }
                _ => return Ok(items),
            }
        }
    }

    /// An optional quoted name and an expression, after a keyword that began at `start`.
    pub fn claim(&mut self, start: Span) -> Fallible<Claim> {
        let label = self.quotation();
        self.ast.hints.kind2_only |= label.is_some();
        let expr = self.expr()?;
        Ok(Claim { span: self.since(start), label, expr })
    }

    fn contract_claim(&mut self, start: Span) -> Fallible<Claim> {
        self.advance();
        let claim = self.claim(start)?;
        self.semicolon()?;
        Ok(claim)
    }

    fn ghosts(&mut self) -> Fallible<ContractItem> {
        self.advance();
        let variables = self.separated(Kind::Comma, Self::variable_group)?.concat();
        self.expect(Kind::Equal, "=")?;
        let value = self.expr()?;
        self.semicolon()?;
        Ok(ContractItem::Ghosts(variables, value))
    }

    fn mode(&mut self) -> Fallible<Mode> {
        let start = self.advance();
        let name = self.name()?;
        self.expect(Kind::Open, "(")?;
        let (mut requires, mut ensures) = (Vec::new(), Vec::new());
        while !self.eat(Kind::Close) {
            match self.spelling(0) {
                "require" => requires.push(self.contract_claim(self.here())?),
                "ensure" => ensures.push(self.contract_claim(self.here())?),
                _ => return self.expected("`require`, `ensure` or `)`"),
            }
        }
        self.semicolon()?;
        Ok(Mode { name, span: start.to(name.span), requires, ensures })
    }

    fn import(&mut self) -> Fallible<Import> {
        let keyword = self.advance();
        let name = self.name()?;
        let type_arguments = self.type_arguments()?;
        let inputs = self.arguments()?;
        self.expect(Kind::Returns, "returns")?;
        self.expect(Kind::Open, "(")?;
        let outputs = self.until(PARENTHESIS, Self::expr)?;
        self.semicolon()?;
        Ok(Import { name, keyword, type_arguments, inputs, outputs })
    }
}
