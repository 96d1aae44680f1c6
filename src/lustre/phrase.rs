//! Writes a set of states as a Lustre expression.
//!
//! A latch is written as the expression whose value it is about to take, so the result holds at a
//! step if that step leads into the set.

use super::lower::{Lowered, selectors};
use super::print::{expression, number};
use super::program::{BASE_CLOCK, ExprId, Instances, Node, Op, Program, Role, StreamId};
use super::types::{Type, TypeId, Types};
use super::value::Value;
use crate::collections::Map;
use crate::term::{self, Sort, Substitution, Term, TermStore};

const DEEPEST: usize = 100;
const LONGEST: usize = 1 << 14;

/// How a variable of a formula is written.
pub(super) struct Named {
    pub variable: Term,
    pub text: String,
    pub ty: TypeId,
}

/// `states`, a formula over the latches of `lowered`; `None` if Lustre has no words for it.
pub fn phrase(
    (program, instances): (&Program, &Instances),
    lowered: &Lowered,
    terms: &mut TermStore,
    states: Term,
) -> Option<String> {
    let source = Source { program, instances };
    let mut names = Vec::new();
    for latch in terms.variables_of([states]) {
        names.push(source.latch(lowered, latch)?);
    }
    if terms.subterms([states]).iter().any(|&node| matches!(terms.op(node), term::Op::Math(_))) {
        return None;
    }
    let mut parts = conjuncts(&program.types, terms, states, names)?;
    if parts.len() < 2 {
        return parts.pop();
    }
    Some(parts.iter().map(|part| format!("({part})")).collect::<Vec<_>>().join(" and\n"))
}

/// The conjuncts of `states` as expressions, of which there is at least one.
pub(super) fn conjuncts(
    types: &Types,
    terms: &mut TermStore,
    states: Term,
    variables: Vec<Named>,
) -> Option<Vec<String>> {
    let (mut names, mut cases) = (Map::default(), Map::default());
    for Named { variable: latch, text: name, ty } in variables {
        let name = match types.get(ty) {
            Type::Word { signed: true, width } => format!("(uint@<{width}> {name})"),
            Type::Enum { values, .. } => {
                let tests: Vec<Term> = values.iter().map(|_| terms.variable(Sort::Bool)).collect();
                let texts = values.iter().map(|value| format!("({name} = {value})"));
                names.extend(tests.iter().copied().zip(texts));
                let arms = tests.iter().zip(0..).skip(1);
                let arms = arms.map(|(test, at)| format!("if {} then {at} else ", names[test]));
                let position = format!("({}0)", arms.collect::<String>());
                cases.insert(latch, tests);
                position
            }
            _ => name,
        };
        names.insert(latch, name);
    }
    let mut readable = Substitution::default();
    for node in terms.subterms([states]) {
        match terms.op(node) {
            term::Op::Apply(_) => return None,
            term::Op::Compare(relation) if cases.contains_key(&terms.args(node)[0]) => {
                let (bound, tests) = (terms.numbers(node)[0].clone(), &cases[&terms.args(node)[0]]);
                let meant =
                    tests.iter().zip(0_i64..).filter(|t| relation.holds(&t.1.into(), &bound));
                readable.bind(node, terms.any(meant.map(|test| *test.0)));
            }
            _ => {}
        }
    }
    let states = readable.apply(terms, states);
    let name_of = |variable| names[&variable].clone();
    let parts =
        Some(terms.conjuncts(states)).filter(|parts| parts.len() > 1).unwrap_or(vec![states]);
    Some(parts.iter().map(|&part| expression(terms, part, &name_of)).collect())
}

fn bracketed(parts: &[String], operator: &str) -> Option<String> {
    Some(format!("({})", parts.join(operator))).filter(|text| text.len() < LONGEST)
}

/// Writes expressions of the core, in terms of the root's variables where it can.
struct Source<'a> {
    program: &'a Program,
    instances: &'a Instances,
}

impl Source<'_> {
    fn node(&self, instance: usize) -> &Node {
        &self.program.nodes[self.instances[instance].node]
    }

    /// `latch`, written as what it is about to hold.
    fn latch(&self, lowered: &Lowered, latch: Term) -> Option<Named> {
        let (text, ty, scalar) = match lowered.delayed_by(latch) {
            Some((instance, delayed, scalar)) => {
                let (node, calls) =
                    (self.node(instance), self.instances.path(self.program, instance));
                let is_slow = |expr: &super::program::Expr| {
                    matches!(expr.op, Op::Pre(clock) if clock != BASE_CLOCK)
                        && expr.args[0] == delayed
                };
                if calls.iter().any(|call| call.clock != BASE_CLOCK)
                    || node.exprs.iter().any(is_slow)
                {
                    return None;
                }
                (self.expr(instance, delayed, 0)?, node.exprs[delayed].ty, scalar)
            }
            None => self.program.functions.ids().find_map(|id| {
                let scalar = lowered.constant_scalars(id).iter().position(|&own| own == latch)?;
                let constant = &self.program.functions[id];
                Some((constant.name.clone(), constant.result, scalar))
            })?,
        };
        let types = &self.program.types;
        let text = text + &selectors(types, ty, scalar);
        Some(Named { variable: latch, text, ty: types.leaves(ty)[scalar] })
    }

    fn all(&self, instance: usize, exprs: &[ExprId], depth: usize) -> Option<Vec<String>> {
        exprs.iter().map(|&expr| self.expr(instance, expr, depth + 1)).collect()
    }

    fn stream(&self, instance: usize, id: StreamId, depth: usize) -> Option<String> {
        let (node, caller) = (self.node(instance), self.instances[instance].caller);
        let (stream, call) =
            (&node.streams[id], caller.map(|(at, c)| (at, &self.node(at).calls[c])));
        match (stream.role, call) {
            (Some(Role::Mode), None) => Some(format!("::{}", stream.name)),
            (Some(_), None) => Some(stream.name.clone()),
            (None | Some(Role::Input), _) => self.expr(instance, stream.definition, depth + 1),
            (_, Some((caller, call))) if node.outputs == [id] && call.clock == BASE_CLOCK => {
                let arguments = self.all(caller, &call.arguments, depth)?;
                Some(format!("{}{}", node.name, bracketed(&arguments, ", ")?))
            }
            (_, Some((caller, call))) => {
                let arguments = self.all(caller, &call.arguments, depth)?;
                Some(format!("{}{}.{}", node.name, bracketed(&arguments, ", ")?, stream.name))
            }
        }
    }

    fn expr(&self, instance: usize, id: ExprId, depth: usize) -> Option<String> {
        let (node, types) = (self.node(instance), &self.program.types);
        let expr = Some(&node.exprs[id]).filter(|_| depth < DEEPEST)?;
        let args = self.all(instance, &expr.args, depth)?;
        let operator = match (&expr.op, types.get(expr.ty)) {
            (Op::Constant(Value::Bool(truth)), _) => return Some(truth.to_string()),
            (Op::Constant(value), Type::Enum { values, .. }) => {
                return Some(values[value.position(values.len())?].clone());
            }
            (Op::Constant(value), Type::Word { signed, width }) => {
                let sign = if *signed { 's' } else { 'u' };
                return Some(format!("({sign}int@<{width}> ({}))", value.number()));
            }
            (Op::Constant(value), &Type::Float(format)) => {
                return Some(super::print::float(value.number(), format));
            }
            (Op::Constant(value), ty) => {
                let sort = if *ty == Type::Real { Sort::Real } else { Sort::Int };
                let text = number(value.number(), sort);
                return Some(if text.contains(['-', '/']) { format!("({text})") } else { text });
            }
            (&Op::Stream(stream), _) => return self.stream(instance, stream, depth),
            (&Op::Argument(position), _) => {
                let (caller, call) = self.instances[instance].caller?;
                let argument = self.node(caller).calls[call].arguments[position];
                return self.expr(caller, argument, depth + 1);
            }
            (&Op::Output(call, position), _) => {
                let callee = self.instances.callee(instance, call);
                return self.stream(callee, self.node(callee).outputs[position], depth + 1);
            }
            (&Op::Select(position), _) => {
                let selector = types.selector(node.exprs[expr.args[0]].ty, position);
                return Some(format!("{}{selector}", args[0]));
            }
            (Op::Not, _) => return Some(format!("(not {})", args[0])),
            (Op::Negate, _) => return Some(format!("(- {})", args[0])),
            (Op::Pre(_), _) => return Some(format!("(pre {})", args[0])),
            (Op::If, _) => return conditional(&args),
            (Op::Arrow(_), _) => " -> ",
            (Op::And, _) => " and ",
            (Op::Or, _) => " or ",
            (Op::Equal, _) => " = ",
            (Op::Less, _) => " < ",
            (Op::AtMost, _) => " <= ",
            (Op::Add, _) => " + ",
            (Op::Subtract, _) => " - ",
            (Op::Multiply, _) => " * ",
            (Op::Divide, Type::Real | Type::Float(_)) => " / ",
            (Op::Divide, _) => " div ",
            (Op::Modulo, _) => " mod ",
            _ => return None,
        };
        bracketed(&args, operator)
    }
}

fn conditional(args: &[String]) -> Option<String> {
    bracketed(&[format!("if {} then {} else {}", args[0], args[1], args[2])], "")
}
