//! Which candidates are tried: the predicates, linear forms and conditions of each stage.
//!
//! All of them are read off the system's own terms, and their numbers are capped so that a round
//! stays affordable on a large model.

use super::affine::AffineHull;
use super::bounds::{Ceiling, Thresholds};
use super::congruence::Congruence;
use super::implications::Implications;
use super::octagons;
use crate::budget::{Budget, Stop};
use crate::collections::Set;
use crate::mc::relevance::atoms_of_states;
use crate::mc::simulate::constants_of;
use crate::mc::unroll::{Origin, Unrolling};
use crate::system::{Latch, System};
use crate::term::{
    BitOp, Evaluator, Linear, Model, Op, Rational, Relation, Sort, Term, TermStore, Value,
};

const MOST_PREDICATES: usize = 1500;
const MOST_ORDERED_PREDICATES: usize = 200;
/// Values of one latch that become predicates.
const MOST_MODES: usize = 200;
/// Bits of one word that become predicates.
const LOW_BITS: u32 = 6;
/// Numeric latches up to which all their differences are bounded.
const MOST_RELATED_LATCHES: usize = 14;
/// The number of conditions times the number of forms.
const MOST_CONDITIONAL_BOUNDS: usize = 1500;

/// Proposals for one bound among the system's constants.
const PROPOSALS: u8 = 7;

/// Which templates are tried.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// Constants, equivalences, bounds and affine equalities.
    Plain,
    /// Bounds on real signals with feedback, and on their sums and differences.
    Octagons,
    /// The plain templates, also under each condition.
    Conditional,
    /// Those, with differences, implications and congruences.
    Rich,
}

impl Stage {
    pub const ALL: &[Stage] = &[Stage::Plain, Stage::Octagons, Stage::Conditional, Stage::Rich];
    /// Octagons have a thread of their own beside these.
    pub const GENERAL: &[Stage] = &[Stage::Plain, Stage::Conditional, Stage::Rich];
}

/// What is known of the numbers in the states where a condition holds.
struct Region {
    condition: Term,
    /// `None` until such a state is seen.
    numbers: Option<Numbers>,
}

struct Numbers {
    hull: AffineHull,
    /// By form: the ceiling on it, and that on its negation.
    ceilings: Vec<[Ceiling; 2]>,
}

pub struct Templates {
    implications: Implications,
    /// Whether implications and congruences are proposed.
    is_rich: bool,
    numeric_latches: Vec<Term>,
    /// The numeric latches, and then sums of them.
    forms: Vec<Term>,
    /// One for each numeric latch, once a state has been seen.
    congruences: Vec<Congruence>,
    thresholds: Thresholds,
    /// The first has the condition true.
    regions: Vec<Region>,
    evaluator: Evaluator,
}

/// The comparisons of a later step that mention only latches.
fn comparisons_of_states(system: &mut System) -> Vec<Term> {
    let mut later = Unrolling::new(Origin::Later);
    let mut roots: Vec<Term> = system.latches.iter().map(|latch| latch.next).collect();
    roots.extend([system.constraint()].iter().chain(&system.properties));
    let roots: Vec<Term> = roots.into_iter().map(|root| later.at(system, 0, root)).collect();
    let mut atoms = atoms_of_states(system, &roots);
    atoms.retain(|&atom| !system.terms.is_variable(atom));
    atoms
}

/// `latch = c` for each constant that `next` chooses among, if it computes nothing else.
fn mode_predicates(terms: &mut TermStore, latch: Term, next: Term) -> Vec<Term> {
    let mut modes = terms.choices(next);
    modes.retain(|&choice| !terms.is_variable(choice));
    if modes.len() > MOST_MODES || modes.iter().any(|&choice| terms.op(choice) != Op::Constant) {
        return Vec::new();
    }
    modes.into_iter().map(|mode| terms.equal(latch, mode)).collect()
}

/// That a word latch has a bit set, for the lowest bits: they say how the word is aligned.
fn low_bits(terms: &mut TermStore, latches: &[Latch]) -> Vec<Term> {
    let mut found = Vec::new();
    for position in 0..LOW_BITS {
        for latch in latches {
            if position < terms.width(latch.state) {
                let extract = BitOp::Extract { high: position, low: position };
                let bit = terms.bit_op(extract, &[latch.state]);
                let one = terms.word(1, &Rational::ONE);
                found.push(terms.equal(bit, one));
            }
        }
    }
    found
}

fn thresholds(points: impl Iterator<Item = Rational>, most_proposals: u8) -> Thresholds {
    let mut values: Vec<Rational> = points.collect();
    values.sort_unstable();
    values.dedup();
    Thresholds { values, most_proposals }
}

fn without_repeats(mut items: Vec<Term>) -> Vec<Term> {
    let mut seen = Set::default();
    items.retain(|&item| seen.insert(item));
    items
}

impl Templates {
    /// Bounds on `forms` along the scale of octagons.
    pub fn octagon(forms: Vec<Term>) -> Self {
        let thresholds = thresholds(octagons::scale(), octagons::SCALE_POINTS);
        Templates::of_forms(without_repeats(forms), thresholds)
    }

    /// The templates of any other `stage`.
    pub fn new(system: &mut System, stage: Stage) -> Self {
        debug_assert!(stage != Stage::Octagons);
        let constants = constants_of(system);
        let comparisons = comparisons_of_states(system);
        let is_rich = stage == Stage::Rich;
        let terms = &mut system.terms;
        let latches_of = |wanted: fn(Sort) -> bool| -> Vec<Term> {
            system
                .latches
                .iter()
                .map(|latch| latch.state)
                .filter(|&latch| wanted(terms.sort(latch)))
                .collect()
        };
        let flags = latches_of(|sort| sort == Sort::Bool);
        let numeric_latches = latches_of(Sort::is_numeric);
        let mut modes = Vec::new();
        for latch in &system.latches {
            if terms.sort(latch.state) != Sort::Bool {
                modes.extend(mode_predicates(terms, latch.state, latch.next));
            }
        }
        let bits = low_bits(terms, &system.latches);
        let mut predicates = without_repeats([&flags[..], &modes, &comparisons, &bits].concat());
        predicates.truncate(if is_rich { MOST_ORDERED_PREDICATES } else { MOST_PREDICATES });

        let mut forms = numeric_latches.clone();
        let bounds = comparisons.iter().filter(|&&atom| matches!(terms.op(atom), Op::Compare(_)));
        let sides = bounds.map(|&comparison| terms.args(comparison)[0]);
        forms.extend(sides.filter(|&side| {
            terms.op(side) == Op::Sum && terms.args(side).iter().all(|&a| terms.is_variable(a))
        }));
        if is_rich && numeric_latches.len() <= MOST_RELATED_LATCHES {
            for (position, &a) in numeric_latches.iter().enumerate() {
                for &b in &numeric_latches[..position] {
                    if terms.sort(a) == terms.sort(b) {
                        forms.push(terms.subtract(b, a));
                    }
                }
            }
        }
        let forms = without_repeats(forms);

        let mut conditions = vec![Term::TRUE];
        if stage != Stage::Plain && !forms.is_empty() {
            let all = flags.iter().flat_map(|&flag| [flag, !flag]).chain(modes);
            conditions.extend(all.take(MOST_CONDITIONAL_BOUNDS / forms.len()));
        }
        let near = |constant: &Rational| [-1, 0, 1].map(|offset| constant + &offset.into());
        let points = constants.iter().flat_map(near).flat_map(|t| [-&t, t]);
        let regions = conditions.into_iter().map(|condition| Region { condition, numbers: None });
        Templates {
            implications: Implications::new(predicates),
            is_rich,
            numeric_latches,
            regions: regions.collect(),
            ..Templates::of_forms(forms, thresholds(points, PROPOSALS))
        }
    }

    /// Unconditional bounds on `forms`, and nothing else.
    fn of_forms(forms: Vec<Term>, thresholds: Thresholds) -> Self {
        Templates {
            implications: Implications::new(Vec::new()),
            is_rich: false,
            numeric_latches: Vec::new(),
            forms,
            thresholds,
            congruences: Vec::new(),
            regions: vec![Region { condition: Term::TRUE, numbers: None }],
            evaluator: Evaluator::default(),
        }
    }

    /// Weakens the templates to cover `state`, and says whether any had to be.
    pub fn cover(
        &mut self,
        system: &System,
        state: &[Value],
        budget: &Budget,
    ) -> Result<bool, Stop> {
        budget
            .spend((self.implications.size() + 3 * self.regions.len() * self.forms.len()) as u64)?;
        let evaluator = &mut self.evaluator;
        let no_model = Model::default();
        evaluator.reset();
        for (latch, value) in system.latches.iter().zip(state) {
            evaluator.assign(latch.state, value.clone());
        }
        let mut value_of = |term| evaluator.value(&system.terms, &no_model, term).number().clone();
        let mut is_news = self.implications.cover(|predicate| value_of(predicate).is_one());
        let values: Vec<[Rational; 2]> =
            self.forms.iter().map(|&form| value_of(form)).map(|v| [v.clone(), -v]).collect();
        for (position, [value, _]) in values[..self.numeric_latches.len()].iter().enumerate() {
            match self.congruences.get_mut(position) {
                Some(congruence) => is_news |= congruence.cover(value),
                None => self.congruences.push(Congruence::at(value.clone())),
            }
        }
        for region in &mut self.regions {
            if value_of(region.condition).is_zero() {
                continue;
            }
            let Numbers { hull, ceilings } = region.numbers.get_or_insert_with(|| {
                is_news = true;
                let ceilings = values.iter().map(|pair| pair.clone().map(Ceiling::at)).collect();
                Numbers {
                    hull: AffineHull::of_point(&self.numeric_latches, &mut value_of),
                    ceilings,
                }
            });
            is_news |= hull.cover(&mut value_of);
            for (ceiling, value) in ceilings.iter_mut().flatten().zip(values.iter().flatten()) {
                is_news |= ceiling.cover(value);
            }
        }
        Ok(is_news)
    }

    /// Formulas that hold of every state covered, the simplest first.
    pub fn candidates(
        &mut self,
        terms: &mut TermStore,
        budget: &Budget,
    ) -> Result<Vec<Term>, Stop> {
        let mut found = self.implications.candidates(terms, self.is_rich);
        let congruences =
            self.congruences.iter().zip(&self.numeric_latches).filter(|_| self.is_rich);
        found.extend(
            congruences.filter_map(|(congruence, &latch)| congruence.propose(terms, latch)),
        );
        let mut unconditional = Set::default();
        let mut full_rank = None;
        for Region { condition, numbers } in &mut self.regions {
            let Some(Numbers { hull, ceilings }) = numbers else {
                found.push(!*condition);
                continue;
            };
            let mut bodies = Vec::new();
            // A hull no smaller than the unconditional one says nothing new.
            if full_rank != Some(hull.rank()) {
                let equal_to_zero =
                    |form: &Linear| terms.compare_to_zero(form.clone(), Relation::Equal);
                let mentions = |own: &Rational| self.thresholds.values.binary_search(own).is_ok();
                bodies.extend(hull.equalities(mentions).map(equal_to_zero));
            }
            full_rank.get_or_insert(hull.rank());
            for (&form, [upper, lower]) in self.forms.iter().zip(ceilings) {
                bodies.extend(
                    upper
                        .propose(&self.thresholds)
                        .map(|limit| terms.compare_to(form, Relation::AtMost, limit)),
                );
                bodies.extend(
                    lower
                        .propose(&self.thresholds)
                        .map(|limit| !terms.compare_to(form, Relation::Less, &-limit)),
                );
            }
            budget.spend(40 * bodies.len() as u64)?;
            bodies.retain(|body| !unconditional.contains(body));
            if *condition == Term::TRUE {
                unconditional.extend(bodies.iter().copied());
            }
            found.extend(bodies.into_iter().map(|body| terms.implies(*condition, body)));
        }
        budget.spend((self.implications.size() + 20 * found.len()) as u64)?;
        Ok(without_repeats(found))
    }
}
