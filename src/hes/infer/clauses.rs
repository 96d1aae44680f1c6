//! From the goals of a typing to Horn clauses, with a predicate for each type.
//!
//! *Forwards*, a predicate is the requirement of its type: it collects the calls that are made.
//! *Backwards*, it is the negation: it collects the calls that fail. Then a disjunction of two calls
//! is a body with two atoms and needs no strategy, which is exact for first-order systems.

use super::strategy::Strategy;
use crate::budget::Stop;
use crate::guard::Fallible;
use crate::hes::evidence::obligation::{self, Goal, GoalId, Instance};
use crate::horn::Atom;
use crate::problem::Expr;
use crate::source::Span;
use crate::term::Term;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Forwards,
    Backwards,
}

/// A fall in rank, between two atoms whose predicates number bindings.
#[derive(Clone)]
pub struct Descent {
    pub from: Atom,
    pub to: Atom,
    pub level: usize,
    pub is_strict: bool,
}

/// A conjunction.
#[derive(Clone, Default)]
pub struct Body {
    pub atoms: Vec<Atom>,
    pub guards: Vec<Term>,
    /// None of these happens.
    pub descents: Vec<Descent>,
}

pub struct Clause {
    pub body: Body,
    pub head: Option<Atom>,
}

struct Writer<'a, 'b> {
    strategy: &'b mut Strategy<'a>,
    /// What holds at the present place.
    context: Body,
    clauses: Vec<Clause>,
}

/// Clauses, each of whose models makes all the roots of the typing hold.
pub fn clauses(strategy: &mut Strategy, direction: Direction) -> Fallible<Vec<Clause>> {
    let typing = strategy.typing;
    let mut writer = Writer { strategy, context: Body::default(), clauses: Vec::new() };
    for &root in &typing.roots {
        match direction {
            Direction::Forwards => writer.demand(root)?,
            Direction::Backwards => {
                for body in writer.failures(root)? {
                    writer.emit(body, None)?;
                }
            }
        }
    }
    Ok(writer.clauses)
}

/// Whether some disjunction has two options with unknowns.
pub fn has_open_disjunction(strategy: &Strategy) -> bool {
    let is_open = |&&option: &&GoalId| strategy.outlines[option].fact.is_none();
    strategy.typing.goals.iter().any(|goal| match goal {
        Goal::Any { options, .. } => options.iter().filter(is_open).count() > 1,
        _ => false,
    })
}

impl Body {
    fn and(&self, other: &Body) -> Body {
        Body {
            atoms: [&self.atoms[..], &other.atoms].concat(),
            guards: [&self.guards[..], &other.guards].concat(),
            descents: [&self.descents[..], &other.descents].concat(),
        }
    }

    fn of_guard(guard: Term) -> Body {
        Body { guards: vec![guard], ..Body::default() }
    }

    fn size(&self) -> u64 {
        (1 + self.atoms.len() + self.guards.len() + self.descents.len()) as u64
    }
}

impl Writer<'_, '_> {
    fn atom(&mut self, instance: &Instance) -> Result<Atom, Stop> {
        Ok(Atom { predicate: instance.of, args: self.strategy.all_terms(&instance.values)? })
    }

    fn failed_descent(&mut self, descent: &obligation::Descent) -> Result<Body, Stop> {
        let mut atom = |call: &obligation::Call| {
            Ok::<_, Stop>(Atom {
                predicate: call.binding,
                args: self.strategy.all_terms(&call.values)?,
            })
        };
        let from = atom(&descent.from)?;
        let to = atom(&descent.to)?;
        let descent = Descent { from, to, level: descent.level, is_strict: descent.is_strict };
        Ok(Body { descents: vec![descent], ..Body::default() })
    }

    /// That the variable of an `∃` is its witness.
    fn definition(&mut self, witness: Expr) -> Result<Term, Stop> {
        let variable = self.strategy.term(witness)?;
        Ok(self.strategy.terms.equal(variable, self.strategy.definitions[&variable]))
    }

    fn emit(&mut self, body: Body, head: Option<Atom>) -> Result<(), Stop> {
        let body = self.context.and(&body);
        self.strategy.typing.guard.budget.spend(30 * body.size())?;
        if self.strategy.terms.all(body.guards.iter().copied()) != Term::FALSE {
            self.clauses.push(Clause { body, head });
        }
        Ok(())
    }

    /// The facts among `parts`, and the other parts.
    fn separate(&self, parts: &[GoalId]) -> (Vec<Term>, Vec<GoalId>) {
        let fact = |&part: &GoalId| self.strategy.outlines[part].fact;
        let open = parts.iter().copied().filter(|part| fact(part).is_none()).collect();
        (parts.iter().filter_map(fact).collect(), open)
    }

    /// Writes clauses under which the context implies `goal`.
    fn demand(&mut self, goal: GoalId) -> Fallible<()> {
        let typing = self.strategy.typing;
        typing.guard.descend(Span::default())?;
        if let Some(fact) = self.strategy.outlines[goal].fact {
            return Ok(self.emit(Body::of_guard(!fact), None)?);
        }
        let atoms = self.context.atoms.len();
        let guards = self.context.guards.len();
        match &typing.goals[goal] {
            Goal::Fact(_) => unreachable!("its outline has it"),
            Goal::All(parts) => parts.iter().try_for_each(|&part| self.demand(part))?,
            Goal::Any { options, scope } => {
                let (facts, open) = self.separate(options);
                self.context.guards.extend(facts.into_iter().map(|fact| !fact));
                for (position, &option) in open.iter().enumerate() {
                    let is_taken = match &open[position + 1..] {
                        [] => Term::TRUE,
                        rest => {
                            self.strategy.preference(option, rest, scope, &self.context.guards)?
                        }
                    };
                    self.context.guards.push(is_taken);
                    self.demand(option)?;
                    self.context.guards.pop();
                    self.context.guards.push(!is_taken);
                }
            }
            Goal::Requires(instance) => {
                let head = self.atom(instance)?;
                self.emit(Body::default(), Some(head))?;
            }
            Goal::Assuming(instance, body) => {
                let atom = self.atom(instance)?;
                self.context.atoms.push(atom);
                self.demand(*body)?;
            }
            Goal::Chosen { witness, body, .. } => {
                let definition = self.definition(*witness)?;
                self.context.guards.push(definition);
                self.demand(*body)?;
            }
            Goal::Descends(descent) => {
                let body = self.failed_descent(descent)?;
                self.emit(body, None)?;
            }
        }
        self.context.atoms.truncate(atoms);
        self.context.guards.truncate(guards);
        Ok(())
    }

    /// Bodies of which one holds if `goal` fails, where the guards of the context hold.
    fn failures(&mut self, goal: GoalId) -> Fallible<Vec<Body>> {
        let typing = self.strategy.typing;
        typing.guard.descend(Span::default())?;
        if let Some(fact) = self.strategy.outlines[goal].fact {
            return Ok(Vec::from_iter((fact != Term::TRUE).then(|| Body::of_guard(!fact))));
        }
        Ok(match &typing.goals[goal] {
            Goal::Fact(_) => unreachable!("its outline has it"),
            Goal::All(parts) => {
                let each = parts.iter().map(|&part| self.failures(part));
                each.collect::<Fallible<Vec<_>>>()?.concat()
            }
            Goal::Any { options, .. } => {
                let (facts, open) = self.separate(options);
                let guard = !self.strategy.terms.any(facts);
                self.joint_failures(guard, &open)?
            }
            Goal::Chosen { witness, body, .. } => {
                let definition = self.definition(*witness)?;
                self.joint_failures(definition, &[*body])?
            }
            Goal::Requires(instance) => {
                vec![Body { atoms: vec![self.atom(instance)?], ..Body::default() }]
            }
            // This must hold even where another disjunct does, which is more than the types ask.
            Goal::Assuming(instance, body) => {
                let head = self.atom(instance)?;
                for body in self.failures(*body)? {
                    self.emit(body, Some(head.clone()))?;
                }
                Vec::new()
            }
            Goal::Descends(descent) => vec![self.failed_descent(descent)?],
        })
    }

    /// The ways in which all `goals` fail while `guard` holds.
    fn joint_failures(&mut self, guard: Term, goals: &[GoalId]) -> Fallible<Vec<Body>> {
        let budget = self.strategy.typing.guard.budget;
        let mut joint = vec![Body::of_guard(guard)];
        self.context.guards.push(guard);
        for &goal in goals {
            let own = self.failures(goal)?;
            let mut product = Vec::new();
            for (earlier, body) in joint.iter().flat_map(|a| own.iter().map(move |b| (a, b))) {
                budget.spend(100 * (earlier.size() + body.size()))?;
                let both = earlier.and(body);
                if self.strategy.terms.all(both.guards.iter().copied()) != Term::FALSE {
                    product.push(both);
                }
            }
            joint = product;
        }
        self.context.guards.pop();
        Ok(joint)
    }
}
