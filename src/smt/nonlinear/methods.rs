//! The methods that try to decide a cube or a query outright, and their shares of the work.
//!
//! Nothing tells beforehand which will succeed. So each may spend in vain about as much as the
//! search and the lemmas have, in attempts that double whenever one runs out.

use super::blasting::Blasting;
use super::cases::Cases;
use super::cube::Cube;
use super::fixing;
use super::models::Checker;
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::nra::{self, Descent, Eliminated, Outcome, Polynomial, Variable};
use crate::random::Random;
use crate::smt::refiner::Candidate;
use crate::term::{Model, Real, Term, TermStore};

/// The work of a first attempt: about a millisecond, and more for each node of the query.
const FIRST_ALLOWANCE: u64 = 300_000;
const ALLOWANCE_PER_NODE: u64 = 1_000;
/// A success is charged at this fraction of its work.
const SUCCESS_DISCOUNT: u64 = 8;
/// With mathematical functions the lemmas do most of the work, and a method gets this part of it.
const SHARE_WITH_FUNCTIONS: u64 = 3;
/// With so few variables a covering nearly always ends soon, so its allowance starts doubled so often.
const FEW_VARIABLES: usize = 4;
const FAVOUR: u32 = 5;
/// The relative errors with which a numerical point is rounded, in turn.
const TOLERANCES: [f64; 4] = [3e-2, 1e-4, 1e-7, 1e-11];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Method {
    Bounds,
    Relaxation,
    Fixing,
    Descent,
    Signs,
    Covering,
    Cases,
    Blasting,
}

const METHODS: [Method; 8] = [
    Method::Bounds,
    Method::Relaxation,
    Method::Fixing,
    Method::Descent,
    Method::Signs,
    Method::Covering,
    Method::Cases,
    Method::Blasting,
];

/// What a method has found.
pub enum Finding {
    /// Additions under which the query holds.
    Model(Model),
    /// A valid formula that the candidate breaks.
    Conflict(Term),
    Nothing,
}

impl From<Option<Model>> for Finding {
    fn from(model: Option<Model>) -> Finding {
        model.map_or(Finding::Nothing, Finding::Model)
    }
}

/// What a method works on.
pub struct Attempt<'a, 'c> {
    pub terms: &'a mut TermStore,
    pub candidate: &'a mut Candidate<'c>,
    pub checker: &'a mut Checker,
    pub cube: &'a Cube,
    pub budget: &'a Budget,
    /// A point at which all products are right and only functions are wrong, if one was found.
    pub near_miss: Option<Vec<Real>>,
}

#[derive(Clone, Copy, Default)]
struct Account {
    charged: u64,
    attempts: usize,
    /// How often its allowance has run out.
    doublings: u32,
}

/// The methods' state during one query.
#[derive(Default)]
pub struct Methods {
    /// The budget's count when the query began, and the work of the methods since.
    start: u64,
    own_work: u64,
    /// Work that the methods may spend beyond their share.
    credit: u64,
    accounts: [Account; METHODS.len()],
    cases: Cases,
    blasting: Blasting,
}

impl Methods {
    pub fn new(budget: &Budget) -> Methods {
        Methods { start: budget.spent(), ..Methods::default() }
    }

    /// All the work of this query.
    pub fn work(&self, budget: &Budget) -> u64 {
        budget.spent().saturating_sub(self.start)
    }

    /// Gives every method another, longer attempt, since lemmas make no progress.
    pub fn grant_more(&mut self) {
        self.credit =
            self.accounts.iter().map(|account| account.charged).fold(self.credit, u64::max);
        self.accounts.iter_mut().for_each(|account| account.doublings += 1);
    }

    /// Tries the methods whose turn it is.
    pub fn decide(&mut self, attempt: &mut Attempt) -> Result<Finding, Stop> {
        let budget = attempt.budget;
        // A wrong product may well be one that the query does not need.
        let cube = attempt.cube;
        if (cube.problem.constraints.is_empty() || !cube.applications.is_empty())
            && let Some(model) =
                attempt.checker.amend(attempt.terms, attempt.candidate, &Map::default(), budget)?
        {
            return Ok(Finding::Model(model));
        }
        let baseline = self.work(budget).saturating_sub(self.own_work);
        let share = self.credit
            + if cube.applications.is_empty() { baseline } else { baseline / SHARE_WITH_FUNCTIONS };
        let first = FIRST_ALLOWANCE + ALLOWANCE_PER_NODE * attempt.checker.nodes.len() as u64;
        for (position, method) in METHODS.into_iter().enumerate() {
            let Account { charged, attempts, doublings } = self.accounts[position];
            // No polynomial reasoning refutes a cube that has a near miss.
            let is_pointless = attempt.near_miss.is_some() && method != Method::Descent;
            if is_pointless || charged > share + first / 2 {
                continue;
            }
            let is_favoured = method == Method::Covering && cube.problem.size() <= FEW_VARIABLES;
            let doublings = doublings + if is_favoured { FAVOUR } else { 0 };
            let before = budget.spent();
            let finding = match budget
                .limited(first << doublings.min(20), || self.run(method, attempts, attempt))
            {
                Err(Stop::Incomplete(_)) => Some(Finding::Nothing),
                finding => finding?,
            };
            let work = budget.spent() - before;
            self.own_work += work;
            let account = &mut self.accounts[position];
            account.attempts += 1;
            account.doublings += u32::from(finding.is_none());
            match finding {
                None | Some(Finding::Nothing) => account.charged += work,
                Some(finding) => {
                    account.charged += work / SUCCESS_DISCOUNT;
                    return Ok(finding);
                }
            }
        }
        Ok(Finding::Nothing)
    }

    fn run(
        &mut self,
        method: Method,
        number: usize,
        attempt: &mut Attempt,
    ) -> Result<Finding, Stop> {
        let Attempt { cube, budget, .. } = *attempt;
        match method {
            Method::Bounds => {
                let conflict = nra::conflict_of_bounds(&cube.everything(), budget)?;
                attempt.conclude(conflict.map_or(Outcome::Unknown, Outcome::Conflict))
            }
            Method::Relaxation => {
                let eliminated = Eliminated::new(&cube.everything(), 1, &|_| true, budget)?;
                attempt.solve_groups(&eliminated, |group| nra::relax(group, budget))
            }
            Method::Signs => {
                let mut problem = cube.everything();
                // A conflict under the candidate's signs is weaker, but there may be no other.
                problem.constraints.extend(cube.signs.iter().filter(|_| number % 2 == 1).cloned());
                let eliminated =
                    Eliminated::new(&problem, 4, &|_| true, budget)?.by_signs(budget)?;
                attempt.solve_groups(&eliminated, |group| {
                    match nra::conflict_of_bounds(group, budget)? {
                        Some(reasons) => Ok(Outcome::Conflict(reasons)),
                        None => cover(group, number / 2, budget),
                    }
                })
            }
            Method::Covering => {
                let eliminated = Eliminated::new(&cube.everything(), 4, &|_| true, budget)?;
                attempt.solve_groups(&eliminated, |group| cover(group, number, budget))
            }
            Method::Fixing => fixing::search(attempt, &Model::default(), number),
            Method::Descent => attempt.descend(number),
            Method::Cases => self.cases.search(attempt, number),
            Method::Blasting => self.blasting.search(attempt),
        }
    }
}

fn cover(problem: &nra::Problem, number: usize, budget: &Budget) -> Result<Outcome, Stop> {
    let variables = problem.constraints.iter().flat_map(|c| c.polynomial.variables());
    match variables.collect::<Set<Variable>>().len() {
        count if count as u64 <= budget.tuning().nonlinear_methods_largest_covering => {
            nra::cover(problem, number, budget)
        }
        _ => Ok(Outcome::Unknown),
    }
}

impl Attempt<'_, '_> {
    fn conclude(&mut self, outcome: Outcome) -> Result<Finding, Stop> {
        Ok(match outcome {
            Outcome::Conflict(reasons) => {
                Finding::Conflict(self.cube.denial(self.terms, self.candidate, &reasons))
            }
            Outcome::Point(point) => {
                let values = self.cube.assignment(&point);
                if !self.cube.applications.is_empty() && point.iter().all(Real::is_exact) {
                    self.near_miss = Some(point);
                }
                self.checker.amend(self.terms, self.candidate, &values, self.budget)?.into()
            }
            Outcome::Unknown => Finding::Nothing,
        })
    }

    /// Solves each group of constraints that shares no variable with the others.
    fn solve_groups(
        &mut self,
        eliminated: &Eliminated,
        solve: impl Fn(&nra::Problem) -> Result<Outcome, Stop>,
    ) -> Result<Finding, Stop> {
        let mut point = Some(self.cube.values.clone());
        for group in eliminated.problem.components() {
            let at_present =
                |polynomial: &Polynomial| polynomial.value(&|variable| &self.cube.values[variable]);
            if group.constraints.iter().all(|c| c.admits(&at_present(&c.polynomial))) {
                continue;
            }
            match (solve(&group)?, &mut point) {
                (conflict @ Outcome::Conflict(_), _) => return self.conclude(conflict),
                (Outcome::Point(found), Some(point)) => {
                    let variables = group.constraints.iter().flat_map(|c| c.polynomial.variables());
                    variables.for_each(|variable| point[variable] = found[variable].clone());
                }
                _ => point = None,
            }
        }
        let Some(mut point) = point else { return Ok(Finding::Nothing) };
        eliminated.complete(&mut point);
        self.conclude(Outcome::Point(point))
    }

    /// Searches numerically from the candidate, and from one more random start at each attempt.
    fn descend(&mut self, number: usize) -> Result<Finding, Stop> {
        let Attempt { cube, budget, .. } = *self;
        let arguments =
            cube.applications.iter().flat_map(|application| application.argument.variables());
        let kept: Set<Variable> =
            arguments.chain(cube.applications.iter().map(|a| a.result)).collect();
        let eliminated =
            Eliminated::new(&cube.problem, 1, &|variable| !kept.contains(&variable), budget)?;
        let problem = &eliminated.problem;
        let descent = Descent::new(problem, &cube.applications, &nra::propagate(problem, budget)?);
        let present: Vec<f64> =
            cube.values.iter().map(|value| value.approximation().to_f64()).collect();
        let mut random = Random::new(number as u64);
        for start in 0..2 + number.min(30) {
            let from = if start == 0 {
                present.clone()
            } else {
                descent.random_start(&present, &mut random)
            };
            let Some(near) = descent.search(from, budget)? else { continue };
            for tolerance in TOLERANCES {
                let shortest_first = (start + number).is_multiple_of(2);
                let Some(mut point) = nra::round(
                    problem,
                    &cube.applications,
                    &near,
                    tolerance,
                    shortest_first,
                    budget,
                )?
                else {
                    break;
                };
                let holds = |c: &nra::Constraint| {
                    c.polynomial
                        .value(&|variable| &point[variable])
                        .sign()
                        .is_some_and(|sign| c.relation.admits(sign))
                };
                if problem.constraints.iter().all(holds) {
                    eliminated.complete(&mut point);
                    if let found @ Finding::Model(_) = self.conclude(Outcome::Point(point))? {
                        return Ok(found);
                    }
                }
            }
            // Rounding may break equations that a linear search can mend.
            let fraction = |&value: &f64| {
                nra::fraction_near(value, 1e-4 * (value.abs() + 0.01)).map(Real::from)
            };
            if let Some(mut point) =
                near.iter().map(fraction).collect::<Option<Vec<Real>>>().filter(|_| start < 2)
            {
                eliminated.complete(&mut point);
                let mut variables = cube.assignment(&point);
                variables.retain(|&term, _| self.terms.is_variable(term));
                if let found @ Finding::Model(_) =
                    fixing::search(self, &Model { variables, ..Model::default() }, start)?
                {
                    return Ok(found);
                }
            }
        }
        Ok(Finding::Nothing)
    }
}
