//! Quantifiers that are spelt out by recursion.
//!
//! Translators that have no `∀` write `Forall p x =v p x /\ Forall p (x + 1) /\ Forall p (x - 1)`.
//! Such a *walk* moves one integer by steps of 1, and does nothing but apply a predicate to it or
//! to its negative. It equals a quantifier over the interval that it covers, if an endless walk
//! is won by the player who does not steer it. A walk that the prover steers may instead be
//! bounded by a counter: `F n x p =v n > 0 /\ (p x \/ F (n - 1) (x + 1) p)`.

use crate::hes::program::{
    Comparison, Node, NodeId, Operator, Player, Program, RuleId, VariableId,
};
use crate::term::Rational;

struct Walk {
    player: Player,
    predicate: VariableId,
    position: VariableId,
    /// It is positive wherever the walk goes, and falls by 1 in each step. It may be the position.
    counter: Option<VariableId>,
    /// For each application of the predicate: whether it is to the negative of the position.
    negations: Vec<bool>,
    rises: bool,
    falls: bool,
}

/// An application of a predicate to a variable, or to its negative.
#[derive(Clone, Copy)]
struct Visit {
    predicate: VariableId,
    position: VariableId,
    is_negated: bool,
}

/// Gives each rule that is a walk the equivalent body without recursion.
pub fn accelerate(program: &mut Program) {
    for rule in 0..program.rules.len() {
        if let Some(walk) = recognise(program, rule) {
            program.rules[rule].body = quantified(program, rule, &walk);
        }
    }
}

fn as_variable(program: &Program, node: NodeId) -> Option<VariableId> {
    if let Node::Variable(variable) = program.nodes[node] { Some(variable) } else { None }
}

fn is_number(program: &Program, node: NodeId, number: Rational) -> bool {
    program.nodes[node] == Node::Number(number)
}

/// By how much `node` exceeds `variable`, if by -1, 0 or 1.
fn step(program: &Program, node: NodeId, variable: VariableId) -> Option<i8> {
    let (start, step) = match program.nodes[node] {
        Node::Arithmetic(operator, start, by) if is_number(program, by, Rational::ONE) => {
            match operator {
                Operator::Add => (start, 1),
                Operator::Subtract => (start, -1),
                _ => return None,
            }
        }
        _ => (node, 0),
    };
    (as_variable(program, start)? == variable).then_some(step)
}

/// If `body` is `n > 0 /\ rest`: that counter and the rest.
fn counted(program: &Program, body: NodeId) -> Option<(VariableId, NodeId)> {
    let Node::Junction(Player::Refuter, parts) = &program.nodes[body] else { return None };
    let &[guard, rest] = &parts[..] else { return None };
    let Node::Compare(Comparison::Less, zero, counter) = program.nodes[guard] else { return None };
    is_number(program, zero, Rational::ZERO).then_some((as_variable(program, counter)?, rest))
}

fn recognise(program: &Program, rule: RuleId) -> Option<Walk> {
    let (parameters, body) = program.parameters(program.rules[rule].body);
    let (counter, body) = counted(program, body).map_or((None, body), |(n, rest)| (Some(n), rest));
    let Node::Junction(player, ref parts) = program.nodes[body] else { return None };
    let steerer = if counter.is_some() { Player::Prover } else { !program.rules[rule].favours };
    if player != steerer {
        return None;
    }
    let mut visits = Vec::new();
    let mut calls = Vec::new();
    for &part in parts {
        let Node::Apply(head, arguments) = &program.nodes[part] else { return None };
        match (&program.nodes[*head], &arguments[..]) {
            (&Node::Rule(callee), _) if callee == rule && arguments.len() == parameters.len() => {
                calls.push(arguments);
            }
            (&Node::Variable(predicate), &[point]) if program.is_integer(point) => {
                let (position, is_negated) = match program.nodes[point] {
                    Node::Arithmetic(Operator::Subtract, zero, position)
                        if is_number(program, zero, Rational::ZERO) =>
                    {
                        (position, true)
                    }
                    _ => (point, false),
                };
                let position = as_variable(program, position)?;
                visits.push(Visit { predicate, position, is_negated });
            }
            _ => return None,
        }
    }
    let &Visit { predicate, position, .. } = visits.first()?;
    if visits.iter().any(|visit| visit.predicate != predicate || visit.position != position) {
        return None;
    }
    let negations = visits.iter().map(|visit| visit.is_negated).collect();
    let mut walk =
        Walk { player, predicate, position, counter, negations, rises: false, falls: false };
    for arguments in calls {
        for (&parameter, &argument) in parameters.iter().zip(arguments) {
            let step = step(program, argument, parameter)?;
            let fits = match parameter {
                _ if Some(parameter) == counter => step == -1,
                _ => (step != 0) == (parameter == position),
            };
            if !fits {
                return None;
            }
            walk.rises |= parameter == position && step == 1;
            walk.falls |= parameter == position && step == -1;
        }
    }
    (walk.rises || walk.falls).then_some(walk)
}

fn quantified(program: &mut Program, rule: RuleId, walk: &Walk) -> NodeId {
    let span = program.rules[rule].span;
    let (parameters, _) = program.parameters(program.rules[rule].body);
    let name = program.variables[walk.position].name.clone();
    let bound = program.declare(&name);
    let mut add = |node: Node| program.add(node, span);
    let zero = add(Node::Number(Rational::ZERO));
    let start = add(Node::Variable(walk.position));
    let point = add(Node::Variable(bound));

    // The refuter's walk holds where the point is out of reach, so its bounds are negated.
    let mut intervals = Vec::new();
    for &is_negated in &walk.negations {
        let reached = match is_negated {
            true => add(Node::Arithmetic(Operator::Subtract, zero, point)),
            false => point,
        };
        let mut bounds = Vec::new();
        for (is_open, low, high) in [(walk.falls, start, reached), (walk.rises, reached, start)] {
            if !is_open {
                bounds.push(add(match walk.player {
                    Player::Prover => Node::Compare(Comparison::AtMost, low, high),
                    Player::Refuter => Node::Compare(Comparison::Less, high, low),
                }));
            } else if let Some(counter) = walk.counter {
                let distance = add(Node::Arithmetic(Operator::Subtract, low, high));
                let counter = add(Node::Variable(counter));
                bounds.push(add(Node::Compare(Comparison::Less, distance, counter)));
            }
        }
        intervals.push(add(Node::Junction(!walk.player, bounds)));
    }
    let in_reach = add(Node::Junction(walk.player, intervals));
    let predicate = add(Node::Variable(walk.predicate));
    let applied = add(Node::Apply(predicate, vec![point]));
    let matrix = add(Node::Junction(!walk.player, vec![in_reach, applied]));
    let body = add(Node::Quantifier(walk.player, bound, matrix));
    parameters.into_iter().rfold(body, |body, parameter| add(Node::Lambda(parameter, body)))
}
