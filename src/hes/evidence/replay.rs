//! Refutations by finite unfolding, and their check by plain reduction, which knows nothing of
//! types or solvers.
//!
//! Reduction follows the refuter's choices at `/\` and `∀`, and every branch at `\/`. If all of
//! them end in a false constraint, the goal is false, whatever kinds its fixpoints are of.

use num_bigint::BigInt;
use serde::{Deserialize, Serialize};

use crate::guard::{Fallible, Guard, refuse};
use crate::hes::program::{
    Comparison, Environment, Environments, Node, NodeId, Operator, Player, Program, RuleId,
    VariableId,
};

/// A move of the refuter.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Choice {
    /// The part of a conjunction, counting from 0. A conjunction of constraints takes no move.
    Conjunct(usize),
    /// The value of a variable under `∀`.
    Value(String),
}

/// What happens in a replay.
#[derive(Clone, Debug)]
pub enum Event {
    Picked {
        variable: VariableId,
        value: BigInt,
    },
    /// A rule is unfolded. An argument that is no integer is `None`.
    Called {
        rule: RuleId,
        arguments: Vec<Option<BigInt>>,
    },
    /// The refuter has led to this constraint, which is false.
    Failed(NodeId),
}

#[derive(Clone)]
enum Value {
    Integer(BigInt),
    Closure(NodeId, Environment),
}

struct Machine<'a> {
    program: &'a Program,
    guard: &'a Guard<'a>,
    environments: Environments<Value>,
    choices: std::slice::Iter<'a, Choice>,
    /// The disjuncts that have yet to be refuted, the next one last.
    pending: Vec<(NodeId, Environment)>,
    events: Vec<Event>,
}

/// Confirms that `choices` refute the goal.
pub fn replay(program: &Program, choices: &[Choice], guard: &Guard) -> Fallible<Vec<Event>> {
    let mut machine = Machine {
        program,
        guard,
        environments: Environments::default(),
        choices: choices.iter(),
        pending: vec![(program.goal, Environment::default())],
        events: Vec::new(),
    };
    while let Some((node, environment)) = machine.pending.pop() {
        machine.refute(node, environment)?;
    }
    Ok(machine.events)
}

impl Machine<'_> {
    /// Reduces a proposition to a false constraint or a disjunction, as Krivine's machine does.
    fn refute(&mut self, mut node: NodeId, mut environment: Environment) -> Fallible<()> {
        let program = self.program;
        // The arguments that wait for a lambda, the first last.
        let mut stack: Vec<Value> = Vec::new();
        while !program.is_constraint[node] {
            let span = program.spans[node];
            self.guard.descend(span)?;
            match program.nodes[node] {
                Node::Apply(head, ref arguments) => {
                    for &argument in arguments.iter().rev() {
                        stack.push(self.value(argument, environment)?);
                    }
                    node = head;
                }
                Node::Lambda(variable, body) => {
                    let argument = stack.pop().expect("a proposition lacks no argument");
                    environment = self.environments.bind(environment, variable, argument);
                    node = body;
                }
                Node::Variable(_) => match self.value(node, environment)? {
                    Value::Closure(body, own) => (node, environment) = (body, own),
                    Value::Integer(_) => unreachable!("an integer is no predicate"),
                },
                Node::Rule(rule) => {
                    let shown = |value: &Value| match value {
                        Value::Integer(number) => Some(number.clone()),
                        Value::Closure(..) => None,
                    };
                    let arguments = stack.iter().rev().map(shown).collect();
                    self.events.push(Event::Called { rule, arguments });
                    node = program.rules[rule].body;
                    environment = Environment::default();
                }
                Node::Junction(Player::Prover, ref parts) => {
                    for &part in parts.iter().rev() {
                        if !program.is_constraint[part] {
                            self.pending.push((part, environment));
                        } else if self.truth(part, environment)? {
                            return refuse(program.spans[part], "a disjunct holds");
                        }
                    }
                    return Ok(());
                }
                Node::Junction(Player::Refuter, ref parts) => match self.choices.next() {
                    Some(&Choice::Conjunct(part)) if part < parts.len() => node = parts[part],
                    _ => return refuse(span, "no part of a conjunction is chosen"),
                },
                Node::Quantifier(Player::Refuter, variable, body) => {
                    let value = match self.choices.next() {
                        Some(Choice::Value(text)) => text.parse::<BigInt>().ok(),
                        _ => None,
                    };
                    let Some(value) = value else {
                        return refuse(span, "no integer is chosen for a variable");
                    };
                    self.events.push(Event::Picked { variable, value: value.clone() });
                    environment =
                        self.environments.bind(environment, variable, Value::Integer(value));
                    node = body;
                }
                _ => return refuse(span, "no finite unfolding refutes `∃`"),
            }
        }
        if self.truth(node, environment)? {
            return refuse(program.spans[node], "the choices lead to a constraint that holds");
        }
        self.events.push(Event::Failed(node));
        Ok(())
    }

    fn value(&self, node: NodeId, environment: Environment) -> Fallible<Value> {
        Ok(match self.program.nodes[node] {
            Node::Variable(variable) => {
                self.environments.find(environment, variable).expect("bodies are closed").clone()
            }
            _ if self.program.is_integer(node) => Value::Integer(self.integer(node, environment)?),
            _ => Value::Closure(node, environment),
        })
    }

    fn integer(&self, node: NodeId, environment: Environment) -> Fallible<BigInt> {
        self.guard.descend(self.program.spans[node])?;
        let (operator, left, right) = match self.program.nodes[node] {
            Node::Number(ref number) => return Ok(number.to_big().to_integer()),
            Node::Arithmetic(operator, left, right) => (operator, left, right),
            _ => match self.value(node, environment)? {
                Value::Integer(number) => return Ok(number),
                Value::Closure(..) => unreachable!("a predicate is no integer"),
            },
        };
        let left = self.integer(left, environment)?;
        let right = self.integer(right, environment)?;
        self.guard.budget.spend(left.bits() + right.bits())?;
        Ok(match operator {
            Operator::Add => left + right,
            Operator::Subtract => left - right,
            Operator::Multiply => left * right,
            Operator::Divide => left / right,
            Operator::Remainder => left % right,
        })
    }

    fn truth(&self, node: NodeId, environment: Environment) -> Fallible<bool> {
        self.guard.descend(self.program.spans[node])?;
        match self.program.nodes[node] {
            Node::Truth(truth) => Ok(truth),
            Node::Compare(comparison, left, right) => {
                let left = self.integer(left, environment)?;
                let right = self.integer(right, environment)?;
                Ok(match comparison {
                    Comparison::Equal => left == right,
                    Comparison::Unequal => left != right,
                    Comparison::Less => left < right,
                    Comparison::AtMost => left <= right,
                })
            }
            Node::Junction(player, ref parts) => {
                let sought = player == Player::Prover;
                for &part in parts {
                    if self.truth(part, environment)? == sought {
                        return Ok(sought);
                    }
                }
                Ok(!sought)
            }
            _ => unreachable!("a constraint has only comparisons and constants"),
        }
    }
}
