//! The search for a finite refutation, by unfolding the rules.
//!
//! One machine tries the refuter's choices depth first. With symbolic integers and a rising bound
//! on the depth it is complete, and finds narrow inputs. With random integers it needs no solver
//! and goes deep, as in Katsura, Kobayashi, Sakayori and Sato (APLAS 2024). The two take turns.

use super::evidence::replay::Choice;
use super::program::{
    Comparison, Environment, Environments, Node, NodeId, Operator, Player, Program,
};
use crate::budget::Stop;
use crate::guard::{Fallible, Guard};
use crate::random::Random;
use crate::smt::{Answer, Solver};
use crate::term::{Rational, Sort, Term, TermStore};

/// A branch whose numbers grow longer than this is left: one product could overrun the time-out.
const LONGEST_NUMBER_BITS: u64 = 1 << 14;
/// The work of building one term.
const TERM_WORK: u64 = 30;

#[derive(Clone, Copy)]
enum Value {
    Integer(Term),
    Closure(NodeId, Environment),
}

/// A proposition that has to be refuted, and then the rest.
#[derive(Clone, Copy)]
struct Task {
    node: NodeId,
    environment: Environment,
    /// How many more rules may be unfolded.
    depth: usize,
    /// A position in [`Unfolding::disjuncts`].
    rest: Option<usize>,
}

#[derive(Clone, Copy)]
enum Move {
    Conjunct(usize),
    Value(Term),
}

/// A conjunct that has not been tried, with the lengths of the search's stacks at its conjunction.
struct Alternative {
    task: Task,
    position: usize,
    path: usize,
    moves: usize,
    bindings: usize,
    disjuncts: usize,
}

enum Progress {
    Continues(Task),
    Refuted,
    Stuck,
}

enum Ending {
    Found(Vec<Choice>),
    /// Every choice has been tried, up to the depth.
    TooShallow,
    /// Every choice has been tried.
    Exhausted,
}

struct Unfolding<'a> {
    program: &'a Program,
    guard: &'a Guard<'a>,
    /// Picks the order of conjuncts, and the integers unless they are symbolic.
    random: Option<Random>,
    is_symbolic: bool,
    numerals: &'a [Rational],
    terms: TermStore,
    solver: Solver,
    /// Whether the solver's model satisfies the path.
    has_model: bool,
    environments: Environments<Value>,
    disjuncts: Vec<Task>,
    /// The constraints on the symbolic integers.
    path: Vec<Term>,
    moves: Vec<Move>,
    alternatives: Vec<Alternative>,
    is_cut_short: bool,
}

/// Choices that refute the goal.
pub fn refute(program: &Program, guard: &Guard) -> Fallible<Vec<Choice>> {
    let budget = guard.budget;
    let numeral = |node: &Node| if let Node::Number(own) = node { Some(own.clone()) } else { None };
    let mut numerals: Vec<Rational> = program.nodes.iter().filter_map(numeral).collect();
    numerals.push(Rational::ZERO);
    numerals.sort_unstable();
    numerals.dedup();
    let run = |random, is_symbolic, depth, work| {
        super::limited(budget, work, || {
            let search = Unfolding {
                program,
                guard,
                random,
                is_symbolic,
                numerals: &numerals,
                terms: TermStore::new(),
                solver: Solver::new(),
                has_model: false,
                environments: Environments::default(),
                disjuncts: Vec::new(),
                path: Vec::new(),
                moves: Vec::new(),
                alternatives: Vec::new(),
                is_cut_short: false,
            };
            search.run(depth)
        })
    };
    let mut seeds = Random::new(0);
    let mut depth: usize = 4;
    let mut work = budget.tuning().hes_refute_first_work;
    loop {
        let started = budget.spent();
        match run(None, true, depth, work)? {
            Some(Ending::Found(choices)) => return Ok(choices),
            Some(Ending::Exhausted) => {
                return Err(Stop::Incomplete("no finite unfolding refutes the goal").into());
            }
            // A run that is cut short by a huge number stays so at every depth.
            Some(Ending::TooShallow) => depth = depth.saturating_add(depth / 2),
            None => work = work.saturating_mul(2),
        }
        // Random runs get as much work as the systematic one has just had.
        let until = 2 * budget.spent() - started;
        while budget.spent() < until {
            // Most runs are short, and a few are very long.
            let scale = seeds.word().trailing_zeros().min(10);
            let share = budget.tuning().hes_refute_random_work << scale;
            let random = Some(Random::new(seeds.word()));
            let depth = (16 << seeds.below(4)) << scale;
            if let Some(Ending::Found(choices)) = run(random, seeds.chance(20), depth, share)? {
                return Ok(choices);
            }
        }
    }
}

impl Unfolding<'_> {
    fn run(mut self, depth: usize) -> Fallible<Ending> {
        self.guard.budget.spend(40 * TERM_WORK)?;
        let environment = Environment::default();
        let mut task = Task { node: self.program.goal, environment, depth, rest: None };
        loop {
            match self.advance(task)? {
                Progress::Continues(next) => task = next,
                Progress::Refuted => return self.choices().map(Ending::Found),
                Progress::Stuck => match self.alternatives.pop() {
                    Some(alternative) => task = self.resume(alternative),
                    None if self.is_cut_short => return Ok(Ending::TooShallow),
                    None => return Ok(Ending::Exhausted),
                },
            }
        }
    }

    fn resume(&mut self, alternative: Alternative) -> Task {
        self.path.truncate(alternative.path);
        self.moves.truncate(alternative.moves);
        self.environments.truncate(alternative.bindings);
        self.disjuncts.truncate(alternative.disjuncts);
        self.moves.push(Move::Conjunct(alternative.position));
        alternative.task
    }

    fn choices(&mut self) -> Fallible<Vec<Choice>> {
        if self.solver.check(&mut self.terms, &self.path, self.guard.budget)? == Answer::Unsat {
            return Err(Stop::Incomplete("the solver has contradicted itself").into());
        }
        let choice = |&own: &Move| match own {
            Move::Conjunct(position) => Choice::Conjunct(position),
            Move::Value(term) => {
                Choice::Value(self.solver.value(&self.terms, term).number().to_bigint().to_string())
            }
        };
        Ok(self.moves.iter().map(choice).collect())
    }

    /// Reduces `task` up to its next junction or constraint.
    fn advance(&mut self, mut task: Task) -> Fallible<Progress> {
        let program = self.program;
        let mut stack = Vec::new();
        while !program.is_constraint[task.node] {
            self.guard.descend(program.spans[task.node])?;
            match program.nodes[task.node] {
                Node::Apply(head, ref arguments) => {
                    for &argument in arguments.iter().rev() {
                        stack.push(self.value(argument, task.environment)?);
                    }
                    task.node = head;
                }
                Node::Lambda(variable, body) => {
                    let argument = stack.pop().expect("a proposition lacks no argument");
                    // Nested lambdas can square a number again and again without any rule.
                    if self.is_huge(argument) {
                        self.is_cut_short = true;
                        return Ok(Progress::Stuck);
                    }
                    task.environment = self.environments.bind(task.environment, variable, argument);
                    task.node = body;
                }
                Node::Variable(_) => match self.value(task.node, task.environment)? {
                    Value::Closure(node, environment) => task = Task { node, environment, ..task },
                    Value::Integer(_) => unreachable!("an integer is no predicate"),
                },
                Node::Rule(_) if task.depth == 0 => {
                    self.is_cut_short = true;
                    return Ok(Progress::Stuck);
                }
                Node::Rule(rule) => {
                    task.node = program.rules[rule].body;
                    task.environment = Environment::default();
                    task.depth -= 1;
                }
                Node::Quantifier(Player::Refuter, variable, body) => {
                    let integer = self.pick();
                    self.moves.push(Move::Value(integer));
                    let bound = Value::Integer(integer);
                    task.environment = self.environments.bind(task.environment, variable, bound);
                    task.node = body;
                }
                Node::Junction(Player::Refuter, ref parts) => {
                    self.branch(task, parts);
                    return Ok(Progress::Stuck);
                }
                Node::Junction(Player::Prover, ref parts) => return self.deny_all(task, parts),
                _ => return Ok(Progress::Stuck),
            }
        }
        self.deny_all(task, &[task.node])
    }

    fn is_huge(&self, value: Value) -> bool {
        let Value::Integer(term) = value else { return false };
        self.terms.numbers(term).iter().any(|number| number.bits() > LONGEST_NUMBER_BITS)
    }

    fn pick(&mut self) -> Term {
        let Some(random) = self.random.as_mut().filter(|_| !self.is_symbolic) else {
            return self.terms.variable(Sort::Int);
        };
        let centre = if random.chance(25) { random.pick(self.numerals) } else { &Rational::ZERO };
        let radius = 1 << random.word().trailing_zeros().min(20);
        let number = centre + &Rational::from(random.between(-radius, 2 * radius));
        self.terms.number(Sort::Int, number)
    }

    /// Makes each of `parts` an alternative.
    fn branch(&mut self, task: Task, parts: &[NodeId]) {
        let first = self.random.as_mut().map_or(0, |random| random.below(parts.len()));
        for position in (first..parts.len()).chain(0..first).rev() {
            self.alternatives.push(Alternative {
                task: Task { node: parts[position], ..task },
                position,
                path: self.path.len(),
                moves: self.moves.len(),
                bindings: self.environments.count(),
                disjuncts: self.disjuncts.len(),
            });
        }
    }

    /// Refutes the constraints among `parts`, and queues the others.
    fn deny_all(&mut self, task: Task, parts: &[NodeId]) -> Fallible<Progress> {
        let mut rest = task.rest;
        for &node in parts.iter().rev() {
            if self.program.is_constraint[node] {
                let holds = self.truth(node, task.environment)?;
                if !self.assume(!holds)? {
                    return Ok(Progress::Stuck);
                }
            } else {
                self.disjuncts.push(Task { node, rest, ..task });
                rest = Some(self.disjuncts.len() - 1);
            }
        }
        Ok(rest.map_or(Progress::Refuted, |next| Progress::Continues(self.disjuncts[next])))
    }

    /// Adds `constraint` to the path, and says whether that stays feasible.
    fn assume(&mut self, constraint: Term) -> Fallible<bool> {
        if let Some(truth) = constraint.as_bool() {
            return Ok(truth);
        }
        self.path.push(constraint);
        if !(self.has_model && self.solver.holds(&self.terms, constraint)) {
            self.guard.budget.spend(TERM_WORK * self.path.len() as u64)?;
            self.has_model = match self.solver.check(&mut self.terms, &self.path, self.guard.budget)
            {
                // Products can be beyond the solver on this path and not on others.
                Err(Stop::Incomplete(_)) => {
                    self.is_cut_short = true;
                    false
                }
                answer => answer? == Answer::Sat,
            };
        }
        Ok(self.has_model)
    }

    fn value(&mut self, node: NodeId, environment: Environment) -> Fallible<Value> {
        let (operator, left, right) = match self.program.nodes[node] {
            Node::Variable(variable) => {
                let found = self.environments.find(environment, variable);
                return Ok(*found.expect("bodies are closed"));
            }
            Node::Number(ref number) => {
                return Ok(Value::Integer(self.terms.number(Sort::Int, number.clone())));
            }
            Node::Arithmetic(operator, left, right) => (operator, left, right),
            _ => return Ok(Value::Closure(node, environment)),
        };
        let left = self.integer(left, environment)?;
        let right = self.integer(right, environment)?;
        let terms = &mut self.terms;
        let mut towards_zero = |euclidean: fn(&mut TermStore, Term, Term) -> Term| {
            let magnitude = terms.negate(left);
            let is_negative = terms.less(left, magnitude);
            let mirrored = euclidean(terms, magnitude, right);
            let below = terms.negate(mirrored);
            let above = euclidean(terms, left, right);
            terms.ite(is_negative, below, above)
        };
        Ok(Value::Integer(match operator {
            Operator::Divide => towards_zero(TermStore::divide),
            Operator::Remainder => towards_zero(TermStore::modulo),
            Operator::Add => terms.add(left, right),
            Operator::Subtract => terms.subtract(left, right),
            Operator::Multiply => terms.multiply(left, right),
        }))
    }

    fn integer(&mut self, node: NodeId, environment: Environment) -> Fallible<Term> {
        self.guard.descend(self.program.spans[node])?;
        self.guard.budget.spend(TERM_WORK)?;
        match self.value(node, environment)? {
            Value::Integer(term) => Ok(term),
            Value::Closure(..) => unreachable!("a predicate is no integer"),
        }
    }

    fn truth(&mut self, node: NodeId, environment: Environment) -> Fallible<Term> {
        let program = self.program;
        self.guard.descend(program.spans[node])?;
        Ok(match program.nodes[node] {
            Node::Truth(truth) => truth.into(),
            Node::Compare(comparison, left, right) => {
                let left = self.integer(left, environment)?;
                let right = self.integer(right, environment)?;
                match comparison {
                    Comparison::Equal => self.terms.equal(left, right),
                    Comparison::Unequal => !self.terms.equal(left, right),
                    Comparison::Less => self.terms.less(left, right),
                    Comparison::AtMost => self.terms.at_most(left, right),
                }
            }
            Node::Junction(player, ref parts) => {
                let parts = parts.iter().map(|&part| self.truth(part, environment));
                let parts = parts.collect::<Fallible<Vec<Term>>>()?;
                match player {
                    Player::Prover => self.terms.any(parts),
                    Player::Refuter => self.terms.all(parts),
                }
            }
            _ => unreachable!("a constraint has only comparisons and constants"),
        })
    }
}
