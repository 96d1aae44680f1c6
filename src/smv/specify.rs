//! From the syntax of specifications to claims.

use super::ast::{Expr, ExprId, Function, Modality, Op, Operator, Statement};
use super::evaluate::Evaluation;
use super::timed::spelt_out;
use super::{Claim, Temporal};
use crate::diagnostic::Diagnostic;
use crate::guard::{Fallible, refuse};
use crate::ltl::{Binary, Formula, Node, Unary};
use crate::problem::ctl::{self, Quantifier, Question};
use crate::problem::{self, Branching};
use crate::source::Span;

/// The most operators of a formula, once bounded ones are spelt out.
const MOST_OPERATORS: usize = 1_000_000;

/// A formula of CTL in the making.
#[derive(Default)]
struct Tree {
    formula: ctl::Formula,
    atoms: Vec<problem::Expr>,
}

impl Evaluation<'_> {
    /// An invariant written with `next` is about transitions, even if simplifying removed every
    /// next value. So is one about an input, since inputs label transitions. The difference shows
    /// where a state, or a value of an input, has no successor. A monitor judges the row at hand.
    fn with_next_kept(&mut self, holds: problem::Expr) -> problem::Expr {
        let (model, reads) = (&mut *self.model, self.effects.reads);
        let input_may_be_refused = reads.input && model.may_refuse_steps && !model.is_for_monitors;
        let graph = &mut model.build.graph;
        if !(reads.next_value || input_may_be_refused) || graph.looks_ahead(holds) {
            return holds;
        }
        let of_role = |role| graph.variables.iter().position(|own| own.role == role);
        let variable = of_role(problem::Role::State).or_else(|| of_role(problem::Role::Input));
        let Some(variable) = variable else { return holds };
        let next = graph.make(problem::Op::Next(variable), &[]);
        let trivial = graph.equal(next, next);
        graph.make(problem::Op::And, &[holds, trivial])
    }

    pub fn claim(&mut self, statement: &Statement, scope: &str, span: Span) -> Fallible<Claim> {
        let mut tree = Tree::default();
        let question = match *statement {
            Statement::Invariant(id) => {
                let holds = self.truth(id, scope)?;
                self.warn_of_inputs(false, span);
                return Ok(Claim::Invariant(self.with_next_kept(holds)));
            }
            Statement::Temporal(id)
                if self.model.is_for_monitors && self.model.needs_monitor(id) =>
            {
                return Ok(Claim::Unchecked(
                    "only `monitor` takes such windows, `prev` and `sqrt`",
                ));
            }
            Statement::Temporal(id) => {
                let temporal = self.temporal(id, scope)?;
                self.warn_of_inputs(false, span);
                return Ok(Claim::Temporal(temporal));
            }
            Statement::Unchecked(reason) => return Ok(Claim::Unchecked(reason)),
            Statement::Branching(id) => Question::Holds(self.subtree(id, scope, &mut tree)?),
            Statement::Distance { is_longest, from, to } => {
                let from = self.subtree(from, scope, &mut tree)?;
                let to = self.subtree(to, scope, &mut tree)?;
                if is_longest {
                    Question::Longest { from, to }
                } else {
                    Question::Shortest { from, to }
                }
            }
        };
        if self.effects.reads.input || self.effects.reads.next_value {
            let reason = "CTL is about states, so it cannot mention an input or `next`";
            self.model.warnings.push(Diagnostic::warning(span, reason));
            return Ok(Claim::Unchecked(reason));
        }
        Ok(Claim::Branching(Branching { formula: tree.formula, atoms: tree.atoms, question }))
    }

    fn subtree(&mut self, id: ExprId, scope: &str, into: &mut Tree) -> Fallible<usize> {
        let Expr { op, args, is_temporal, span } = self.model.syntax[id].clone();
        self.guard.descend(span)?;
        if !is_temporal {
            into.atoms.push(self.truth(id, scope)?);
            return Ok(into.formula.push(ctl::Node::Atom(into.atoms.len() - 1)));
        }
        use Operator::*;
        if !matches!(
            op,
            Op::Not
                | Op::Quantified { .. }
                | Op::Binary(And | Or | Implies | Xor | Unequal | Iff | Equal)
        ) {
            return refuse(span, "a temporal operator can only be under Boolean connectives");
        }
        let a = self.subtree(args[0], scope, into)?;
        let b = args.get(1).map_or(Ok(a), |&right| self.subtree(right, scope, into))?;
        let formula = &mut into.formula;
        let node = match op {
            Op::Quantified { is_universal, modality, window } => {
                let quantifier = if is_universal { Quantifier::All } else { Quantifier::Exists };
                match modality {
                    Modality::Next => formula.next(quantifier, a),
                    Modality::Eventually => formula.eventually(quantifier, window, a),
                    Modality::Always => formula.always(quantifier, window, a),
                    Modality::Until => formula.until(quantifier, window, a, b),
                }
            }
            Op::Binary(And) => formula.and(a, b),
            Op::Binary(Or) => formula.or(a, b),
            Op::Binary(Implies) => formula.implies(a, b),
            Op::Binary(Iff | Equal) => formula.iff(a, b),
            Op::Binary(_) => {
                let agree = formula.iff(a, b);
                formula.not(agree)
            }
            _ => formula.not(a),
        };
        if node > MOST_OPERATORS {
            return refuse(span, "the formula exceeds the limit of a million operators");
        }
        Ok(node)
    }

    pub fn temporal(&mut self, id: ExprId, scope: &str) -> Fallible<Temporal> {
        let (formula, span) = (Formula::default(), self.span(id));
        let mut temporal = Temporal { formula, conditions: Vec::new(), atoms: Vec::new(), span };
        let whole = self.subformula(id, scope, &mut temporal)?;
        // The last node has to be the whole, which an empty window does not ensure.
        temporal.formula.push(Node::Binary(Binary::And, whole, whole));
        temporal.atoms = self.model.terms(&temporal.conditions, self.guard.budget)?;
        Ok(temporal)
    }

    fn subformula(&mut self, id: ExprId, scope: &str, into: &mut Temporal) -> Fallible<usize> {
        let Expr { op, args, is_temporal, span } = self.model.syntax[id].clone();
        self.guard.descend(span)?;
        if !is_temporal {
            into.conditions.push(self.truth(id, scope)?);
            return Ok(into.formula.push(Node::Atom(into.conditions.len() - 1)));
        }
        let connective = match op {
            Op::Not | Op::Prefix(..) | Op::Infix(..) | Op::Call(Function::Next) => None,
            Op::Binary(Operator::And) => Some(Binary::And),
            Op::Binary(Operator::Or) => Some(Binary::Or),
            Op::Binary(Operator::Implies) => Some(Binary::Implies),
            Op::Binary(Operator::Xor | Operator::Unequal | Operator::Iff | Operator::Equal) => {
                Some(Binary::Xor)
            }
            _ => return refuse(span, "a temporal operator can only be under Boolean connectives"),
        };
        let a = self.subformula(args[0], scope, into)?;
        let b = args.get(1).map_or(Ok(a), |&right| self.subformula(right, scope, into))?;
        let formula = &mut into.formula;
        let node = match (op, connective) {
            (Op::Binary(Operator::Iff | Operator::Equal), _) => {
                let differ = formula.push(Node::Binary(Binary::Xor, a, b));
                formula.push(Node::Unary(Unary::Not, differ))
            }
            (_, Some(connective)) => formula.push(Node::Binary(connective, a, b)),
            (Op::Prefix(operator, Some(window)), _) => {
                formula.push_bounded_unary(operator, spelt_out(window, span)?, a)
            }
            (Op::Prefix(operator, None), _) => formula.push(Node::Unary(operator, a)),
            (Op::Infix(operator, Some(window)), _) => {
                formula.push_bounded_binary(operator, spelt_out(window, span)?, a, b)
            }
            (Op::Infix(operator, None), _) => formula.push(Node::Binary(operator, a, b)),
            (Op::Not, _) => formula.push(Node::Unary(Unary::Not, a)),
            _ => formula.push(Node::Unary(Unary::Next, a)),
        };
        if node > MOST_OPERATORS {
            return refuse(span, "the formula exceeds the limit of a million operators");
        }
        Ok(node)
    }
}
