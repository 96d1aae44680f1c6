//! Generated monitors: what each digit of their input stands for.

use super::Assumption;
use super::stepping::refusal;
use crate::analysis::LoadError;
use crate::budget::Budget;
use crate::rv::emit::{Bit, Digit, Files, Language, Listing};
use crate::rv::{Automaton, Level, Method};
use crate::smv::{Domain, Observable, Temporal};
use crate::term::{Rational, Term, TermStore};

/// What to generate.
#[derive(Clone)]
pub struct Generation<'a> {
    pub language: Language,
    pub level: Level,
    pub is_ternary: bool,
    /// By default every variable of a finite type, and the formula's comparisons of the others.
    pub observed: Option<Vec<Observable>>,
    /// What has a place in the input, observed or not. By default, what is observed.
    pub encoded: Option<Vec<Observable>>,
    pub method: Method,
    /// The name of the files, without folder or extension.
    pub stem: &'a str,
    /// The name of the function, class or module. By default it follows the stem.
    pub name: Option<&'a str>,
    /// The namespace or package.
    pub package: Option<&'a str>,
}

impl Assumption {
    /// The files of a table that monitors `property`, which reads as `text`.
    pub fn generate(
        &mut self,
        (property, text): (&Temporal, &str),
        generation: Generation,
        budget: &Budget,
    ) -> Result<Files, LoadError> {
        let Generation { language, level, is_ternary, method, stem, .. } = generation;
        let name = generation.checked_name()?;
        let is_chosen = generation.observed.is_some() || generation.encoded.is_some();
        let digits = self.digits(property, generation.observed, generation.encoded, budget)?;
        if !is_chosen {
            self.refuse_if_blind(property, &digits)?;
        }
        let mut problem = self.problem(property);
        let terms = &mut problem.system.terms;
        let conditions: Vec<Option<Term>> =
            digits.iter().map(|digit| digit.is_observed.then(|| condition(terms, digit))).collect();
        let variables: Vec<(String, Term)> = self
            .model
            .variables
            .iter()
            .map(|variable| (variable.name.clone(), variable.now))
            .collect();
        let (package, terms) = (generation.package.unwrap_or("rvsynth"), &self.model.base.terms);
        let files = Automaton::new(problem, &conditions, (level, is_ternary), method, budget)
            .and_then(|automaton| {
                let (automaton, name, digits, variables) =
                    (&automaton, &name[..], &digits[..], &variables[..]);
                Listing { automaton, stem, name, package, formula: text, digits, terms, variables }
                    .files(language)
            });
        files.map_err(refusal)
    }

    /// A table sees a number only through conditions on one step. Where those are the default, they
    /// must not leave out what the formula is about.
    fn refuse_if_blind(&self, property: &Temporal, digits: &[Digit]) -> Result<(), LoadError> {
        let mentioned = self.model.base.terms.variables_of(property.atoms.iter().copied());
        let mut numbers = self.model.variables.iter().filter(|variable| variable.is_infinite());
        let unseen = numbers.find(|own| {
            mentioned.contains(&own.next) || (digits.is_empty() && mentioned.contains(&own.now))
        });
        unseen.map_or(Ok(()), |unseen| {
            Err(LoadError::unplaced(format!(
                "no code can be generated: a table cannot follow `{}` from step to step",
                unseen.name
            )))
        })
    }

    fn digits(
        &mut self,
        property: &Temporal,
        observed: Option<Vec<Observable>>,
        encoded: Option<Vec<Observable>>,
        budget: &Budget,
    ) -> Result<Vec<Digit>, LoadError> {
        let mut observed = observed.or_else(|| encoded.clone()).unwrap_or_else(|| {
            let finite = self.model.variables.iter().filter(|variable| !variable.is_infinite());
            let finite: Vec<Observable> = finite.map(|variable| variable.observable()).collect();
            [finite, self.model.comparisons(property, budget)].concat()
        });
        let rank = |own: &Observable| self.order.iter().position(|&listed| listed == own.term);
        observed.sort_by_key(|own| rank(own).unwrap_or(usize::MAX));
        let (encoded, mut digits) = (encoded.as_ref().unwrap_or(&observed), Vec::new());
        if let Some(lost) =
            observed.iter().find(|own| encoded.iter().all(|other| other.term != own.term))
        {
            return Err(LoadError::unplaced(format!(
                "`{}` is observed, but not encoded",
                lost.name
            )));
        }
        for Observable { name, domain, term } in encoded {
            let symbols = matches!(domain, Domain::Symbols(_)).then(|| domain.to_string());
            let is_observed = observed.iter().any(|own| own.term == *term);
            let digit = Digit { name: name.clone(), term: *term, bit: None, symbols, is_observed };
            match domain.bounds() {
                _ if *domain == Domain::Boolean => digits.push(digit),
                Some((low, high)) => {
                    let bits = 0..u64::BITS - high.abs_diff(low).leading_zeros();
                    digits.extend(bits.map(|position| Digit {
                        bit: Some(Bit { position, low, high }),
                        ..digit.clone()
                    }));
                }
                None => {
                    let advice = format!("observe conditions on it, such as `{name} > 0`");
                    return Err(LoadError::unplaced(format!(
                        "`{name}` has no finite encoding; {advice}"
                    )));
                }
            }
        }
        Ok(digits)
    }
}

/// That the digit is 1.
fn condition(terms: &mut TermStore, digit: &Digit) -> Term {
    let Some(Bit { position, low, .. }) = digit.bit else { return digit.term };
    let (low, weight) = (terms.integer(low), Rational::power_of_two(position));
    let distance = terms.subtract(digit.term, low);
    let [unit, period] =
        [weight.clone(), &weight + &weight].map(|n| terms.number(crate::term::Sort::Int, n));
    let lower_bits = terms.modulo(distance, period);
    terms.at_most(unit, lower_bits)
}
