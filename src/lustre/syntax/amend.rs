//! Changes to a program that its files do not hold: new values of constants, and one more assertion.
//!
//! The text of each is a source of its own, so messages and certificates treat it as any other.

use super::ast::{Ast, Claim, ContractItem, ExprId, Node, Statement};
use super::lexer::Kind;
use super::parser::Parser;
use crate::diagnostic::Diagnostic;
use crate::guard::Fallible;

/// An expression, and where in the program it goes.
#[derive(Clone, Debug)]
pub struct Amendment {
    pub target: Target,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// It is the value of this global constant.
    Constant(String),
    /// It is asserted in the body of this node.
    Assertion(String),
}

impl Target {
    /// What messages call the text. The brackets say that it is no file.
    pub(super) fn source_name(&self) -> String {
        match self {
            Target::Constant(name) => format!("<value of {name}>"),
            Target::Assertion(node) => format!("<assumption of {node}>"),
        }
    }
}

impl Parser<'_> {
    /// Reads a whole text as one expression, and puts it at `target`.
    pub(super) fn amendment(&mut self, target: &Target) -> Fallible<()> {
        let expr = self.expr()?;
        if !self.at(Kind::End) {
            return self.expected("the end of the expression");
        }
        self.ast.amend(target, expr)
    }
}

impl Ast {
    fn amend(&mut self, target: &Target, expr: ExprId) -> Fallible<()> {
        match target {
            Target::Constant(name) => {
                let symbol = self.names.find(name);
                let found = self.constants.iter_mut().find(|own| Some(own.name.symbol) == symbol);
                let absent =
                    || Diagnostic::unplaced(format!("there is no global constant `{name}`"));
                found.ok_or_else(absent)?.value = Some(expr);
            }
            Target::Assertion(name) => {
                let body = self.node_called(name).and_then(|node| node.body.as_ref());
                let absent = || Diagnostic::unplaced(format!("`{name}` has no body"));
                let block = body.ok_or_else(absent)?.statements;
                let claim = Claim { span: self.exprs[expr].span, label: None, expr };
                self.blocks[block].push(Statement::Assert(claim));
            }
        }
        Ok(())
    }

    fn node_called(&self, name: &str) -> Option<&Node> {
        let symbol = self.names.find(name)?;
        self.nodes.iter().find(|node| node.name.symbol == symbol)
    }

    pub fn has_contract(&self, node: &str) -> bool {
        self.node_called(node).is_some_and(|node| !node.contract.is_empty())
    }

    /// Whether `name` is an input of `node`, or a free constant.
    pub fn has_input(&self, node: &str, name: &str) -> bool {
        let inputs = self.node_called(node).into_iter().flat_map(|node| &node.signature.inputs);
        let free = self.constants.iter().filter(|own| own.value.is_none()).map(|own| own.name);
        inputs.map(|own| own.name).chain(free).any(|own| self.names.text(own.symbol) == name)
    }

    /// The names after `assumption_vars` in the contract of `node`.
    pub fn assumption_variables(&self, node: &str) -> Vec<String> {
        let mut names = Vec::new();
        for item in self.node_called(node).into_iter().flat_map(|node| &node.contract) {
            if let ContractItem::AssumptionVariables(listed) = item {
                names.extend(listed.iter().map(|own| self.names.text(own.symbol).to_owned()));
            }
        }
        names
    }
}
