//! The values of expressions: guarded options, of which a set may have several at once.
//!
//! Symbols never become numbers. `state = idle` is the guard of one option, so enumerations of
//! different variables can share symbols without sharing a numbering.

use super::Domain;
use super::ast::Name;
use crate::collections::Set;
use crate::term::{Op, Sort, Term, TermStore};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scalar {
    Truth(Term),
    Number(Term),
    Symbol(Name),
    /// Every integer from the first to the second.
    Between(Term, Term),
}

#[derive(Clone, Debug)]
pub struct Value {
    /// Unless this is a set, exactly one guard holds, and at most one option is not a symbol.
    pub options: Vec<(Term, Scalar)>,
    pub is_set: bool,
}

impl From<Scalar> for Value {
    fn from(scalar: Scalar) -> Value {
        Value { is_set: matches!(scalar, Scalar::Between(..)), options: vec![(Term::TRUE, scalar)] }
    }
}

impl Scalar {
    /// The truth value. Older models write 0 and 1 for them.
    fn truth(&self, terms: &mut TermStore) -> Option<Term> {
        match self {
            Scalar::Truth(truth) => Some(*truth),
            Scalar::Number(number) => bit(terms, *number),
            _ => None,
        }
    }

    /// That this is `other`, or one of `other`; `None` if the two cannot be compared.
    fn matches(&self, other: &Scalar, terms: &mut TermStore) -> Option<Term> {
        Some(match (self, other) {
            (Scalar::Truth(_), _) | (_, Scalar::Truth(_)) => {
                let (own, other) = (self.truth(terms)?, other.truth(terms)?);
                terms.equal(own, other)
            }
            (&Scalar::Number(a), &Scalar::Number(b)) => terms.equal(a, b),
            (&Scalar::Number(a), &Scalar::Between(low, high)) => {
                let whole = if terms.sort(a) == Sort::Int { a } else { terms.floor(a) };
                let all = [terms.at_most(low, a), terms.at_most(a, high), terms.equal(a, whole)];
                terms.all(all)
            }
            (Scalar::Between(..), _) => return None,
            _ => (self == other).into(),
        })
    }
}

/// That `number` is 1, if it is written as a choice among 0 and 1.
fn bit(terms: &mut TermStore, number: Term) -> Option<Term> {
    let (mut pending, mut seen) = (vec![number], Set::default());
    while let Some(part) = pending.pop() {
        if terms.op(part) == Op::Ite {
            pending.extend(terms.args(part)[1..].iter().filter(|&&branch| seen.insert(branch)));
        } else if terms.sort(part) != Sort::Int
            || !matches!(terms.as_constant(part)?.to_i64()?, 0 | 1)
        {
            return None;
        }
    }
    let one = terms.integer(1);
    Some(terms.equal(number, one))
}

/// `if condition then a else b`, for numbers of any sorts.
pub fn choose_number(terms: &mut TermStore, condition: Term, a: Term, b: Term) -> Term {
    let (a, b) =
        if terms.sort(a) == terms.sort(b) { (a, b) } else { (terms.as_real(a), terms.as_real(b)) };
    terms.ite(condition, a, b)
}

impl Value {
    /// The value of a variable of `domain` that is held in `term`.
    pub fn of(terms: &mut TermStore, domain: &Domain, term: Term) -> Value {
        let Domain::Symbols(symbols) = domain else {
            let is_truth = *domain == Domain::Boolean;
            return if is_truth { Scalar::Truth(term) } else { Scalar::Number(term) }.into();
        };
        let mut value = Value { options: Vec::new(), is_set: false };
        let mut number: Option<(Term, Term)> = None;
        for (symbol, position) in symbols.iter().zip(0..) {
            let position = terms.integer(position);
            let guard = terms.equal(term, position);
            match (symbol.parse().map(|integer| terms.integer(integer)), number) {
                (Ok(own), None) => number = Some((guard, own)),
                (Ok(own), Some((any, other))) => {
                    number = Some((terms.or(any, guard), terms.ite(guard, own, other)));
                }
                (Err(_), _) => value.options.push((guard, Scalar::Symbol(symbol.clone()))),
            }
        }
        value.options.extend(number.map(|(guard, number)| (guard, Scalar::Number(number))));
        value
    }

    /// The terms that this is made of.
    pub fn terms(&self) -> Vec<Term> {
        let parts = self.options.iter().flat_map(|&(guard, ref scalar)| match *scalar {
            Scalar::Truth(term) | Scalar::Number(term) => vec![guard, term],
            Scalar::Symbol(_) => vec![guard],
            Scalar::Between(low, high) => vec![guard, low, high],
        });
        parts.collect()
    }

    fn only(&self) -> Option<&Scalar> {
        match &self.options[..] {
            [(_, only)] if !self.is_set => Some(only),
            _ => None,
        }
    }

    pub fn truth(&self, terms: &mut TermStore) -> Option<Term> {
        self.only()?.truth(terms)
    }

    pub fn number(&self) -> Option<Term> {
        if let Scalar::Number(number) = self.only()? { Some(*number) } else { None }
    }

    fn has(&self, test: fn(&Scalar) -> bool) -> bool {
        self.options.iter().any(|option| test(&option.1))
    }

    /// What it is, for messages.
    pub fn description(&self) -> &'static str {
        match self.only() {
            _ if self.is_set => "a set",
            Some(Scalar::Truth(_)) => "a Boolean",
            Some(Scalar::Number(_)) => "a number",
            _ => "a symbol",
        }
    }

    /// That this single value is `other`, or one of `other`; `None` if they cannot be compared.
    pub fn is_in(&self, other: &Value, terms: &mut TermStore) -> Option<Term> {
        let is_symbol = |scalar: &Scalar| matches!(scalar, Scalar::Symbol(_));
        let is_other = |scalar: &Scalar| !matches!(scalar, Scalar::Symbol(_));
        let share = |kind| self.has(kind) && other.has(kind);
        if self.is_set || !(share(is_symbol) || share(is_other)) {
            return None;
        }
        let mut ways = Vec::new();
        for (own_guard, own) in &self.options {
            for (guard, scalar) in &other.options {
                let same = own.matches(scalar, terms)?;
                if same != Term::FALSE {
                    ways.push(terms.all([*own_guard, *guard, same]));
                }
            }
        }
        Some(terms.any(ways))
    }

    /// `if condition then self else other`; `None` if only one of them is Boolean.
    pub fn or_else(self, condition: Term, other: Value, terms: &mut TermStore) -> Option<Value> {
        let is_set = self.is_set || other.is_set;
        let (mut own, mut others) = (self.options, other.options);
        if own.iter().chain(&others).any(|option| matches!(option.1, Scalar::Truth(_))) {
            for (_, scalar) in own.iter_mut().chain(&mut others) {
                *scalar = Scalar::Truth(scalar.truth(terms)?);
            }
        }
        let mut options = Vec::new();
        for (guard, scalar) in own {
            let merges = |other: &Scalar| match (&scalar, other) {
                (Scalar::Truth(_), Scalar::Truth(_)) | (Scalar::Number(_), Scalar::Number(_)) => {
                    !is_set || scalar == *other
                }
                _ => scalar == *other,
            };
            let Some(twin) = others.iter().position(|option| merges(&option.1)) else {
                options.push((terms.and(condition, guard), scalar));
                continue;
            };
            let (other_guard, other) = others.remove(twin);
            let merged = match (scalar, other) {
                (Scalar::Truth(a), Scalar::Truth(b)) => Scalar::Truth(terms.ite(condition, a, b)),
                (Scalar::Number(a), Scalar::Number(b)) => {
                    Scalar::Number(choose_number(terms, condition, a, b))
                }
                (same, _) => same,
            };
            options.push((terms.ite(condition, guard, other_guard), merged));
        }
        options.extend(others.into_iter().map(|(guard, s)| (terms.and(!condition, guard), s)));
        Some(Value { options, is_set })
    }

    /// This single value as a term of `domain`, unless one of its options has no place there.
    pub fn encoded(&self, domain: &Domain, terms: &mut TermStore) -> Option<Term> {
        match domain {
            Domain::Boolean => self.truth(terms),
            Domain::Real => self.number().map(|number| terms.as_real(number)),
            Domain::Symbols(_) if self.is_set => None,
            Domain::Symbols(symbols) => {
                let mut encoded = None;
                for (guard, scalar) in &self.options {
                    let Scalar::Symbol(symbol) = scalar else { return None };
                    let own = terms.integer(symbols.iter().position(|s| s == symbol)? as i64);
                    encoded = Some(encoded.map_or(own, |rest| terms.ite(*guard, own, rest)));
                }
                encoded
            }
            _ => self.number().filter(|&number| terms.sort(number) == Sort::Int),
        }
    }

    /// That some option of this lies outside `domain`.
    pub fn escapes(&self, domain: &Domain, terms: &mut TermStore) -> Term {
        let mut ways = Vec::new();
        for (guard, scalar) in &self.options {
            let fits = match (scalar, domain) {
                (_, Domain::Boolean) => Term::TRUE,
                (Scalar::Symbol(symbol), Domain::Symbols(all)) => all.contains(symbol).into(),
                (Scalar::Symbol(_) | Scalar::Truth(_), _) => Term::FALSE,
                (&Scalar::Number(number), Domain::Symbols(all)) => {
                    let mut listed: Vec<i64> = all.iter().filter_map(|s| s.parse().ok()).collect();
                    listed.sort_unstable();
                    Domain::Integers(listed).contains(terms, number)
                }
                (Scalar::Between(..), Domain::Symbols(_)) => Term::TRUE,
                (&Scalar::Number(number), _) => domain.contains(terms, number),
                (&Scalar::Between(low, high), _) => {
                    let ends = [domain.contains(terms, low), domain.contains(terms, high)];
                    terms.all(ends)
                }
            };
            ways.push(terms.and(*guard, !fits));
        }
        terms.any(ways)
    }
}
