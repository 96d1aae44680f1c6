//! The second half of a projection: elimination from a conjunction of linear constraints.
//!
//! A variable with an equality is solved for. Otherwise its greatest lower bound in the model is
//! resolved with every other bound (Loos and Weispfenning, 1993). For integers the resolvent is
//! Pugh's dark shadow where the model allows, and else Cooper's, with a divisibility.
//!
//! Invariant: every constraint holds of the recorded values.

use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::term::{Linear, Rational, Relation, Sort, Term, TermStore};

/// What a constraint says of its form.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Kind {
    /// It is so related to 0.
    Compare(Relation),
    /// It is a multiple of this positive integer.
    MultipleOf(Rational),
}

/// The most pairs of bounds that are all resolved, since the next variable gets every resolvent.
const MOST_PAIRS: usize = 9;

const AT_MOST: Kind = Kind::Compare(Relation::AtMost);
const LESS: Kind = Kind::Compare(Relation::Less);
const EQUAL: Kind = Kind::Compare(Relation::Equal);

/// A constraint that had the variable being eliminated: `coefficient * variable + rest`.
struct Occurrence {
    coefficient: Rational,
    rest: Linear,
    kind: Kind,
}

#[derive(Default)]
pub struct Constraints {
    /// Over integers alone, a form has whole coefficients and is never strict.
    items: Vec<(Linear, Kind)>,
    values: Map<Term, Rational>,
    eliminated: Set<Term>,
}

impl Constraints {
    /// Records an operand's value, and whether it is to be eliminated.
    pub fn declare(&mut self, operand: Term, value: Rational, eliminated: bool) {
        self.values.insert(operand, value);
        if eliminated {
            self.eliminated.insert(operand);
        }
    }

    pub fn is_eliminated(&self, operand: Term) -> bool {
        self.eliminated.contains(&operand)
    }

    pub fn value(&self, form: &Linear) -> Rational {
        form.evaluate(|key| self.values.get(&key).cloned().unwrap_or_default())
    }

    pub fn add(&mut self, terms: &TermStore, mut form: Linear, mut kind: Kind) {
        if let Kind::MultipleOf(modulus) = &mut kind {
            let reduced = form.monomials().iter().map(|(key, c)| (*key, c.rem_euclid(modulus)));
            form = Linear::new(reduced.collect(), form.constant.rem_euclid(modulus));
            let common = form.content().gcd(modulus).reciprocal();
            form.scale(&common);
            *modulus *= &common;
        } else {
            form.scale(&form.content().reciprocal());
            if terms.common_sort(form.keys()) == Sort::Int && kind != EQUAL {
                let strict = std::mem::replace(&mut kind, AT_MOST) == LESS;
                form.constant = if strict {
                    &form.constant.floor() + &Rational::ONE
                } else {
                    form.constant.ceil()
                };
            }
        }
        if !form.is_constant() {
            self.items.push((form, kind));
        }
    }

    /// Eliminates the reals, and then the integers.
    pub fn eliminate(&mut self, terms: &mut TermStore, budget: &Budget) -> Result<(), Stop> {
        let mut variables: Vec<Term> = self.eliminated.iter().copied().collect();
        variables.sort_unstable_by_key(|&variable| {
            (terms.sort(variable) == Sort::Int, std::cmp::Reverse(variable))
        });
        for variable in variables {
            budget.spend(100 + 20 * self.items.len() as u64)?;
            let is_integer = terms.sort(variable) == Sort::Int;
            if is_integer {
                self.round_real_parts(terms, variable);
            }
            let mut occurrences = self.take_occurrences(variable);
            if is_integer && !occurrences.iter().any(|occurrence| occurrence.kind == EQUAL) {
                self.fix_residue(terms, variable, &mut occurrences);
            }
            let equalities = occurrences.iter().enumerate().filter(|(_, o)| o.kind == EQUAL);
            match equalities.min_by_key(|(_, o)| (o.coefficient.abs(), o.rest.monomials().len())) {
                Some((position, _)) => {
                    let equality = occurrences.swap_remove(position);
                    self.solve(terms, &equality, occurrences, is_integer);
                }
                None => self.resolve(terms, occurrences, is_integer),
            }
        }
        Ok(())
    }

    /// The constraints as literals, with only the tightest bound on each form.
    pub fn into_literals(mut self, terms: &mut TermStore) -> Vec<Term> {
        self.items.sort_by(|(a, a_kind), (b, b_kind)| {
            let by_tightness =
                b.constant.cmp(&a.constant).then((*b_kind == LESS).cmp(&(*a_kind == LESS)));
            a.monomials().cmp(b.monomials()).then(by_tightness)
        });
        let is_bound = |kind: &Kind| [AT_MOST, LESS].contains(kind);
        self.items.dedup_by(|(a, a_kind), (b, b_kind)| {
            is_bound(a_kind) && is_bound(b_kind) && a.monomials() == b.monomials()
        });
        let literal = |(form, kind): (Linear, Kind)| match kind {
            Kind::Compare(relation) => terms.compare_to_zero(form, relation),
            Kind::MultipleOf(modulus) => {
                let (multiple, modulus) =
                    (terms.sum(Sort::Int, &form), terms.number(Sort::Int, modulus));
                let remainder = terms.modulo(multiple, modulus);
                terms.compare_to(remainder, Relation::AtMost, &Rational::ZERO)
            }
        };
        self.items.into_iter().map(literal).collect()
    }

    fn take_occurrences(&mut self, variable: Term) -> Vec<Occurrence> {
        let found = self.items.extract_if(.., |(form, _)| form.coefficient(variable).is_some());
        let split = |(mut rest, kind): (Linear, Kind)| Occurrence {
            coefficient: rest.remove(variable).expect("only forms with the variable are taken"),
            rest,
            kind,
        };
        found.map(split).collect()
    }

    /// Makes the constraints on an integer `variable` purely integer, by replacing their real
    /// parts, which have only kept variables by now, with floors.
    fn round_real_parts(&mut self, terms: &mut TermStore, variable: Term) {
        let is_mixed = |(form, _): &mut (Linear, Kind)| {
            form.coefficient(variable).is_some() && terms.common_sort(form.keys()) == Sort::Real
        };
        for (form, kind) in self.items.extract_if(.., is_mixed).collect::<Vec<_>>() {
            let (whole, real) =
                form.monomials().iter().cloned().partition(|m| terms.sort(m.0) == Sort::Int);
            let (mut whole, real) =
                (Linear::new(whole, Rational::ZERO), Linear::new(real, form.constant));
            // n + r <= 0 is n - floor(-r) <= 0, and n + r < 0 is n + floor(r) < 0.
            let sign = if kind == AT_MOST { Rational::MINUS_ONE } else { Rational::ONE };
            let mut argument = real.scaled(&sign);
            let floor = terms.floor_of(argument.clone());
            let floor = terms.linear(floor);
            for key in floor.keys() {
                let inside = terms.linear(terms.args(key)[0]);
                self.values.insert(key, self.value(&inside).floor());
            }
            whole.add_scaled(&sign, &floor);
            if kind == EQUAL {
                argument.add_scaled(&Rational::MINUS_ONE, &floor);
                self.add(terms, argument, EQUAL);
            }
            self.add(terms, whole, kind);
        }
    }

    /// Frees the divisibilities of `variable`, by writing it as `period * variable + residue`.
    fn fix_residue(
        &mut self,
        terms: &TermStore,
        variable: Term,
        occurrences: &mut Vec<Occurrence>,
    ) {
        let period =
            occurrences.iter().fold(Rational::ONE, |period, occurrence| match &occurrence.kind {
                Kind::MultipleOf(modulus) => {
                    period.lcm(&(modulus / &modulus.gcd(&occurrence.coefficient)))
                }
                Kind::Compare(_) => period,
            });
        if period.is_one() {
            return;
        }
        let value = self.value(&Linear::from_key(variable));
        self.values.insert(variable, value.div_euclid(&period));
        for Occurrence { coefficient, mut rest, kind } in occurrences.drain(..) {
            rest.constant.add_product(&coefficient, &value.rem_euclid(&period));
            rest.add_monomial(variable, &(&coefficient * &period));
            self.add(terms, rest, kind);
        }
        *occurrences = self.take_occurrences(variable);
    }

    /// Substitutes the solution of `equality` into `others`.
    fn solve(
        &mut self,
        terms: &TermStore,
        equality: &Occurrence,
        others: Vec<Occurrence>,
        is_integer: bool,
    ) {
        let size = equality.coefficient.abs();
        if is_integer {
            self.add(terms, equality.rest.clone(), Kind::MultipleOf(size.clone()));
        }
        for other in others {
            let form = cancel(&other, equality);
            match other.kind {
                Kind::MultipleOf(modulus) => {
                    self.add(terms, form, Kind::MultipleOf(&modulus * &size))
                }
                kind => self.add(terms, form, kind),
            }
        }
    }

    /// Eliminates a variable that has only inequalities.
    fn resolve(&mut self, terms: &TermStore, mut bounds: Vec<Occurrence>, is_integer: bool) {
        let is_lower = |bound: &Occurrence| bound.coefficient.is_negative();
        let lower_count = bounds.iter().filter(|bound| is_lower(bound)).count();
        if lower_count == 0 || lower_count == bounds.len() {
            return;
        }
        if is_integer && let Some(shadow) = self.dark_shadow(&bounds) {
            return shadow.into_iter().for_each(|form| self.add(terms, form, AT_MOST));
        }
        // Choosing among the fewer bounds makes fewer cases. Negating the variable swaps sides.
        if 2 * lower_count > bounds.len() {
            bounds.iter_mut().for_each(|bound| bound.coefficient = -&bound.coefficient);
        }
        let height = |bound: &Occurrence| {
            (&self.value(&bound.rest) / &bound.coefficient.abs(), bound.kind == LESS)
        };
        let lower_positions = (0..bounds.len()).filter(|&position| is_lower(&bounds[position]));
        let Some(greatest) = lower_positions.max_by_key(|&position| height(&bounds[position]))
        else {
            return;
        };
        let mut chosen = bounds.swap_remove(greatest);
        let resolvent = |other: &Occurrence| {
            let mut form = cancel(other, &chosen);
            if is_integer && !is_lower(other) {
                form.constant.add_product(&excess(other), &excess(&chosen));
            }
            let strict = match is_lower(other) {
                true => other.kind == LESS && chosen.kind != LESS,
                false => other.kind == LESS || chosen.kind == LESS,
            };
            (form, if strict { LESS } else { AT_MOST })
        };
        let resolvents: Vec<(Linear, Kind)> = bounds.iter().map(resolvent).collect();
        if resolvents.iter().all(|(form, _)| !self.value(form).is_positive()) {
            resolvents.into_iter().for_each(|(form, kind)| self.add(terms, form, kind));
            return;
        }
        // The least integer above the chosen bound, for the model's residue of that bound.
        let gap = (-self.value(&chosen.rest)).rem_euclid(&chosen.coefficient);
        chosen.rest.constant += &gap;
        self.solve(terms, &chosen, bounds, is_integer);
    }

    /// The dark shadow of every pair of an integer's bounds, if they are few and the model is in it.
    ///
    /// Choosing a greatest lower bound would cut the shadow in parts. With large coefficients these
    /// are too narrow for the next variable's shadow, which then has a case for each residue.
    fn dark_shadow(&self, bounds: &[Occurrence]) -> Option<Vec<Linear>> {
        let (lower, upper): (Vec<_>, Vec<_>) =
            bounds.iter().partition(|bound| bound.coefficient.is_negative());
        let has_large = |side: &[&Occurrence]| side.iter().any(|bound| !excess(bound).is_zero());
        if lower.len() * upper.len() > MOST_PAIRS || !has_large(&lower) || !has_large(&upper) {
            return None;
        }
        let pairs = lower.iter().flat_map(|low| upper.iter().map(move |high| (low, high)));
        let shadow = pairs.map(|(low, high)| {
            let mut form = cancel(high, low);
            form.constant.add_product(&excess(high), &excess(low));
            (!self.value(&form).is_positive()).then_some(form)
        });
        shadow.collect()
    }
}

/// By how much the size of a bound's coefficient is above 1.
fn excess(bound: &Occurrence) -> Rational {
    &bound.coefficient.abs() - &Rational::ONE
}

/// A positive multiple of `target`, plus the multiple of `pivot` that cancels the variable.
fn cancel(target: &Occurrence, pivot: &Occurrence) -> Linear {
    let mut form = target.rest.clone().scaled(&pivot.coefficient.abs());
    let factor = if pivot.coefficient.is_negative() {
        target.coefficient.clone()
    } else {
        -&target.coefficient
    };
    form.add_scaled(&factor, &pivot.rest);
    form
}
