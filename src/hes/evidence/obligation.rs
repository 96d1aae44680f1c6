//! The typing rules: from types to the first-order conditions under which a system has them
//! (Burn, Ong and Ramsay, POPL 2018; Katsura, Iwayama, Kobayashi and Tsukada, APLAS 2020).
//!
//! A [`Type`] says of a predicate that it holds whenever its integer arguments meet a requirement
//! and its other arguments have their types. It speaks of the *values* in its scope: those of the
//! types around it, then its ghosts, then its own integers. A ghost is an integer that no argument
//! holds: the predicate has the type for all values of it, and each use picks one.
//!
//! A [`Binding`] gives a rule a type, and a rule may have many. Each body is checked while all
//! bindings are assumed, which is sound for greatest fixpoints. Through a least fixpoint a rank has
//! to fall, so that the prover wins the typability game (Kobayashi, Lozes and Bruse, POPL 2017).
//!
//! Whatever a [`Guide`] answers, the system's goal holds if all the resulting goals do.

use serde::{Deserialize, Serialize};

use crate::guard::{Fallible, Guard, refuse};
use crate::hes::program::{
    Comparison, Environment, Environments, Node, NodeId, Operator, Player, Program, RuleId,
};
use crate::problem::{Expr, Graph, Op, Role};
use crate::source::Span;
use crate::term::Sort;

pub type TypeId = usize;
pub type GoalId = usize;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Type {
    pub ghosts: usize,
    pub arguments: Vec<Argument>,
}

/// What a type asks of one argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Argument {
    /// Nothing.
    Ignored,
    /// An integer, which is the next value in scope.
    Integer,
    /// A proposition that holds if the next value in scope is positive.
    Truth,
    /// A predicate of this type.
    Typed(TypeId),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Binding {
    pub rule: RuleId,
    pub has: TypeId,
}

/// A type, with the values in its scope.
#[derive(Clone, Debug)]
pub struct Instance {
    pub of: TypeId,
    pub values: Vec<Expr>,
}

/// A binding, with the values in the scope of its type.
#[derive(Clone, Debug)]
pub struct Call {
    pub binding: usize,
    pub values: Vec<Expr>,
}

/// The rank of `to` is at most that of `from`, up to a level of fixpoints.
#[derive(Clone, Debug)]
pub struct Descent {
    pub from: Call,
    pub to: Call,
    /// The outermost level on the way.
    pub level: usize,
    /// Whether that is of least fixpoints, so that the rank must be lower.
    pub is_strict: bool,
}

/// A condition. Its parts are older than it. It must hold for all values of the graph's variables.
#[derive(Clone, Debug)]
pub enum Goal {
    Fact(Expr),
    All(Vec<GoalId>),
    Any {
        options: Vec<GoalId>,
        scope: Vec<Expr>,
    },
    /// The requirement of a type holds.
    Requires(Instance),
    /// The goal holds if the requirement of a type does.
    Assuming(Instance, GoalId),
    /// The body, which was under `∃` and is about this witness.
    Chosen {
        witness: Expr,
        body: GoalId,
        scope: Vec<Expr>,
    },
    Descends(Descent),
}

#[derive(Clone, Copy)]
pub enum Value {
    Integer(Expr),
    Truth(Expr),
    Closure(Closure),
    /// A predicate of which only its type is known. `outer` is a position in [`Typing::scopes`].
    Assumed {
        has: TypeId,
        outer: usize,
    },
    /// Nothing is known of it, so as a predicate it counts as false.
    Unknown,
}

#[derive(Clone, Copy)]
pub struct Closure {
    pub node: NodeId,
    pub environment: Environment,
    /// The outermost level of the checked rule's component that was unfolded to get here.
    level: usize,
}

/// Makes the choices that the typing rules leave open.
pub trait Guide {
    fn types(&self) -> &[Type];

    /// The bindings so far. Each has a type of its rule's sort.
    fn bindings(&self) -> &[Binding];

    /// The binding by which to type the call at `site`, or `None` to unfold the rule.
    fn binding(
        &mut self,
        rule: RuleId,
        site: NodeId,
        arguments: &[Value],
        typing: &mut Typing,
    ) -> Fallible<Option<usize>>;

    /// A value for each ghost of a type that is applied to `arguments`, in terms of the scope.
    fn ghosts(
        &mut self,
        of: TypeId,
        arguments: &[Value],
        typing: &mut Typing,
    ) -> Fallible<Vec<Expr>>;

    /// A value for the variable of `∃`, in terms of the scope.
    fn witness(&mut self, typing: &mut Typing) -> Fallible<Expr>;
}

/// The conditions that have been found so far.
pub struct Typing<'a> {
    pub program: &'a Program,
    pub guard: &'a Guard<'a>,
    pub graph: Graph,
    pub goals: Vec<Goal>,
    /// The condition of the system's goal, and then that of each binding.
    pub roots: Vec<GoalId>,
    /// The integers that are bound around the present place, outermost first.
    pub scope: Vec<Expr>,
    /// The binding whose body is being checked.
    pub current: Option<Call>,
    pub environments: Environments<Value>,
    /// The values around assumed types.
    pub scopes: Vec<Vec<Expr>>,
}

const ILL_SORTED: &str = "a type does not fit the way in which its predicate is used";

impl<'a> Typing<'a> {
    pub fn of(program: &'a Program, guide: &mut dyn Guide, guard: &'a Guard) -> Fallible<Self> {
        let mut typing = Typing {
            program,
            guard,
            graph: Graph::default(),
            goals: Vec::new(),
            roots: Vec::new(),
            scope: Vec::new(),
            current: None,
            environments: Environments::default(),
            scopes: Vec::new(),
        };
        let environment = Environment::default();
        let goal = Closure { node: program.goal, environment, level: 0 };
        let root = typing.reduce(goal, Vec::new(), guide)?;
        typing.roots.push(root);
        while let Some(&Binding { rule, has }) = guide.bindings().get(typing.roots.len() - 1) {
            debug_assert!(typing.scope.is_empty());
            let rule = &program.rules[rule];
            let (instance, arguments) = typing.assume(has, Vec::new(), guide)?;
            let binding = typing.roots.len() - 1;
            typing.current = Some(Call { binding, values: instance.values.clone() });
            let body = Closure { node: rule.body, environment, level: rule.level };
            let body = typing.reduce(body, arguments, guide)?;
            let root = typing.add(Goal::Assuming(instance, body));
            typing.roots.push(root);
            typing.scope.clear();
        }
        Ok(typing)
    }

    fn add(&mut self, goal: Goal) -> GoalId {
        self.goals.push(goal);
        self.goals.len() - 1
    }

    /// A new variable of the graph.
    pub fn variable(&mut self) -> Expr {
        let name = format!("v{}", self.graph.variables.len());
        let position = self.graph.declare(name, Sort::Int, Role::Input);
        self.graph.make(Op::Variable(position), &[])
    }

    pub fn number(&mut self, number: i64) -> Expr {
        self.graph.number(Sort::Int, number.into())
    }

    /// Brings an arbitrary integer into scope.
    fn universal(&mut self) -> Expr {
        let variable = self.variable();
        self.scope.push(variable);
        variable
    }

    /// The most general arguments of a type, inside types with these `values`.
    fn assume(
        &mut self,
        of: TypeId,
        mut values: Vec<Expr>,
        guide: &dyn Guide,
    ) -> Fallible<(Instance, Vec<Value>)> {
        let own = &guide.types()[of];
        for _ in 0..own.ghosts {
            self.guard.descend(Span::default())?;
            values.push(self.universal());
        }
        let mut arguments = Vec::new();
        for &argument in &own.arguments {
            if matches!(argument, Argument::Integer | Argument::Truth) {
                values.push(self.universal());
            }
            arguments.push(match argument {
                Argument::Ignored => Value::Unknown,
                Argument::Integer => Value::Integer(values[values.len() - 1]),
                Argument::Truth => {
                    let zero = self.number(0);
                    Value::Truth(self.graph.make(Op::Less, &[zero, values[values.len() - 1]]))
                }
                Argument::Typed(has) => Value::Assumed { has, outer: self.scopes.len() },
            });
        }
        self.scopes.push(values.clone());
        Ok((Instance { of, values }, arguments))
    }

    /// The conditions under which a predicate of a type holds of `arguments`, and the type's values.
    fn use_type(
        &mut self,
        of: TypeId,
        mut values: Vec<Expr>,
        arguments: &[Value],
        guide: &mut dyn Guide,
    ) -> Fallible<(Vec<GoalId>, Vec<Expr>)> {
        let own = guide.types()[of].clone();
        let ghosts = guide.ghosts(of, arguments, self)?;
        if own.arguments.len() != arguments.len() || ghosts.len() != own.ghosts {
            return refuse(Span::default(), ILL_SORTED);
        }
        values.extend(ghosts);
        for (&asked, &given) in own.arguments.iter().zip(arguments) {
            match (asked, given) {
                (Argument::Ignored | Argument::Typed(_), _) => {}
                (Argument::Integer, Value::Integer(integer)) => values.push(integer),
                (Argument::Integer, _) => return refuse(Span::default(), ILL_SORTED),
                (Argument::Truth, _) => {
                    let choice = [self.truth(given)?, self.number(1), self.number(0)];
                    values.push(self.graph.make(Op::If, &choice));
                }
            }
        }
        let mut parts = vec![self.add(Goal::Requires(Instance { of, values: values.clone() }))];
        for (&asked, &given) in own.arguments.iter().zip(arguments) {
            let Argument::Typed(needed) = asked else { continue };
            let depth = self.scope.len();
            let (instance, general) = self.assume(needed, values.clone(), guide)?;
            let holds = self.apply(given, general, guide)?;
            parts.push(self.add(Goal::Assuming(instance, holds)));
            self.scope.truncate(depth);
        }
        Ok((parts, values))
    }

    /// The condition under which `predicate` holds of `arguments`.
    fn apply(
        &mut self,
        predicate: Value,
        arguments: Vec<Value>,
        guide: &mut dyn Guide,
    ) -> Fallible<GoalId> {
        self.guard.descend(Span::default())?;
        let goal = match predicate {
            Value::Closure(closure) => return self.reduce(closure, arguments, guide),
            Value::Assumed { has, outer } => {
                let (parts, _) =
                    self.use_type(has, self.scopes[outer].clone(), &arguments, guide)?;
                Goal::All(parts)
            }
            Value::Truth(truth) => Goal::Fact(truth),
            Value::Unknown => Goal::Fact(self.graph.truth(false)),
            Value::Integer(_) => return refuse(Span::default(), ILL_SORTED),
        };
        Ok(self.add(goal))
    }

    /// The same, for a term of the program.
    fn reduce(
        &mut self,
        at: Closure,
        mut arguments: Vec<Value>,
        guide: &mut dyn Guide,
    ) -> Fallible<GoalId> {
        let program = self.program;
        let span = program.spans[at.node];
        self.guard.descend(span)?;
        let goal = match program.nodes[at.node] {
            _ if program.is_constraint[at.node] => Goal::Fact(self.truth(Value::Closure(at))?),
            Node::Variable(_) => {
                let predicate = self.value(at)?;
                return self.apply(predicate, arguments, guide);
            }
            Node::Rule(rule) => return self.call(rule, at, arguments, guide),
            Node::Apply(head, ref written) => {
                let values = written.iter().map(|&node| self.value(Closure { node, ..at }));
                let mut all = values.collect::<Fallible<Vec<Value>>>()?;
                all.append(&mut arguments);
                return self.reduce(Closure { node: head, ..at }, all, guide);
            }
            Node::Lambda(variable, node) if !arguments.is_empty() => {
                let first = arguments.remove(0);
                let environment = self.environments.bind(at.environment, variable, first);
                return self.reduce(Closure { node, environment, ..at }, arguments, guide);
            }
            Node::Junction(player, ref parts) => {
                let part = |&node| self.reduce(Closure { node, ..at }, Vec::new(), guide);
                let parts = parts.iter().map(part).collect::<Fallible<_>>()?;
                match player {
                    Player::Refuter => Goal::All(parts),
                    Player::Prover => Goal::Any { options: parts, scope: self.scope.clone() },
                }
            }
            Node::Quantifier(player, variable, node) => {
                let witness = match player {
                    Player::Refuter => self.variable(),
                    Player::Prover => guide.witness(self)?,
                };
                let bound = Value::Integer(witness);
                let environment = self.environments.bind(at.environment, variable, bound);
                self.scope.push(witness);
                let body = self.reduce(Closure { node, environment, ..at }, Vec::new(), guide)?;
                self.scope.pop();
                match player {
                    Player::Refuter => return Ok(body),
                    Player::Prover => Goal::Chosen { witness, body, scope: self.scope.clone() },
                }
            }
            _ => return refuse(span, ILL_SORTED),
        };
        self.guard.budget.spend(self.scope.len() as u64)?;
        Ok(self.add(goal))
    }

    /// The condition under which a rule holds of `arguments`, where it is mentioned.
    fn call(
        &mut self,
        callee: RuleId,
        at: Closure,
        arguments: Vec<Value>,
        guide: &mut dyn Guide,
    ) -> Fallible<GoalId> {
        let rules = &self.program.rules;
        let rule = &rules[callee];
        // A rule of another component does not depend on the checked one, so it is on no cycle.
        let caller = self.current.clone().filter(|caller| {
            rules[guide.bindings()[caller.binding].rule].component == rule.component
        });
        let level = if caller.is_some() { at.level.min(rule.level) } else { at.level };
        let Some(binding) = guide.binding(callee, at.node, &arguments, self)? else {
            let body = Closure { node: rule.body, environment: Environment::default(), level };
            return self.reduce(body, arguments, guide);
        };
        let Some(&Binding { has, .. }) = guide.bindings().get(binding).filter(|b| b.rule == callee)
        else {
            return refuse(rule.span, "a call is typed by a binding of another rule");
        };
        let (mut parts, values) = self.use_type(has, Vec::new(), &arguments, guide)?;
        if let Some(from) = caller {
            // The kind of fixpoint changes from each level to the next.
            let is_strict = (rule.favours == Player::Refuter) == (rule.level % 2 == level % 2);
            if is_strict || level > 0 {
                let descent = Descent { from, to: Call { binding, values }, level, is_strict };
                parts.push(self.add(Goal::Descends(descent)));
            }
        }
        Ok(self.add(Goal::All(parts)))
    }

    pub fn value(&mut self, at: Closure) -> Fallible<Value> {
        let (operator, left, right) = match self.program.nodes[at.node] {
            Node::Variable(variable) => {
                let found = self.environments.find(at.environment, variable);
                return Ok(*found.expect("bodies are closed"));
            }
            Node::Number(ref number) => {
                return Ok(Value::Integer(self.graph.number(Sort::Int, number.clone())));
            }
            Node::Arithmetic(operator, left, right) => (operator, left, right),
            _ => return Ok(Value::Closure(at)),
        };
        let operands = [self.integer(left, at)?, self.integer(right, at)?];
        Ok(Value::Integer(match operator {
            Operator::Add => self.graph.make(Op::Add, &operands),
            Operator::Subtract => self.graph.make(Op::Subtract, &operands),
            Operator::Multiply => self.graph.make(Op::Multiply, &operands),
            Operator::Divide => self.towards_zero(Op::Divide, operands),
            Operator::Remainder => self.towards_zero(Op::Modulo, operands),
        }))
    }

    /// Euclidean division agrees with ours on dividends from 0 up, and ours is an odd function.
    fn towards_zero(&mut self, euclidean: Op, [dividend, divisor]: [Expr; 2]) -> Expr {
        let zero = self.number(0);
        let graph = &mut self.graph;
        let is_negative = graph.make(Op::Less, &[dividend, zero]);
        let magnitude = graph.make(Op::Negate, &[dividend]);
        let mirrored = graph.make(euclidean.clone(), &[magnitude, divisor]);
        let below = graph.make(Op::Negate, &[mirrored]);
        let above = graph.make(euclidean, &[dividend, divisor]);
        graph.choose(is_negative, below, above)
    }

    fn integer(&mut self, node: NodeId, around: Closure) -> Fallible<Expr> {
        self.guard.descend(self.program.spans[node])?;
        match self.value(Closure { node, ..around })? {
            Value::Integer(integer) => Ok(integer),
            _ => refuse(self.program.spans[node], "a type ignores an integer that is used"),
        }
    }

    /// The exact truth of a proposition that calls nothing.
    fn truth(&mut self, proposition: Value) -> Fallible<Expr> {
        const NO_DATA: &str = "a type takes a proposition for data, but its truth is not known";
        let at = match proposition {
            Value::Truth(truth) => return Ok(truth),
            Value::Closure(at) => at,
            _ => return refuse(Span::default(), NO_DATA),
        };
        let program = self.program;
        self.guard.descend(program.spans[at.node])?;
        match program.nodes[at.node] {
            Node::Truth(truth) => Ok(self.graph.truth(truth)),
            Node::Variable(_) => self.value(at).and_then(|value| self.truth(value)),
            Node::Compare(comparison, left, right) => {
                let sides = [self.integer(left, at)?, self.integer(right, at)?];
                let op = match comparison {
                    Comparison::Equal | Comparison::Unequal => Op::Equal,
                    Comparison::Less => Op::Less,
                    Comparison::AtMost => Op::AtMost,
                };
                let holds = self.graph.make(op, &sides);
                Ok(if comparison == Comparison::Unequal { self.graph.not(holds) } else { holds })
            }
            Node::Junction(player, ref parts) => {
                let part = |&node| self.truth(Value::Closure(Closure { node, ..at }));
                let parts = parts.iter().map(part).collect::<Fallible<Vec<Expr>>>()?;
                let op = if player == Player::Prover { Op::Or } else { Op::And };
                Ok(self.graph.make(op, &parts))
            }
            _ => refuse(program.spans[at.node], NO_DATA),
        }
    }
}

impl Closure {
    /// Another node, in the same surroundings.
    pub fn at(self, node: NodeId) -> Closure {
        Closure { node, ..self }
    }
}
