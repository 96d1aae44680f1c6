//! Generated monitors: what each digit of their input stands for.

use super::Assumption;
use crate::analysis::LoadError;
use crate::budget::{Budget, Stop};
use crate::rv::emit::{self, Digit, Language, Listing};
use crate::rv::{Automaton, Level, Method};
use crate::smv::{Domain, Observable, Temporal};
use crate::term::{Rational, Term, TermStore};

/// What to generate.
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
    /// The extension and text of each file of a monitor of `property`, which reads as `text`.
    pub fn generate(
        &mut self,
        (property, text): (&Temporal, &str),
        generation: Generation,
        budget: &Budget,
    ) -> Result<Vec<(&'static str, String)>, LoadError> {
        let Generation { language, level, is_ternary, method, stem, .. } = generation;
        let name = emit::identifier(generation.name.unwrap_or(stem));
        let chosen = generation.name.or((language == Language::Java).then_some(stem));
        if let Some(chosen) = chosen.filter(|&chosen| chosen != name) {
            return Err(LoadError::unplaced(format!(
                "`{chosen}` cannot name a monitor; try `{name}`"
            )));
        }
        if language == Language::Java && name != stem {
            return Err(LoadError::unplaced("a Java class must have the name of its file"));
        }
        let digits = self.digits(property, generation.observed, generation.encoded, budget)?;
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
        files.map_err(|stop| match stop {
            Stop::Incomplete(reason) => {
                LoadError::unplaced(format!("no code can be generated: {reason}"))
            }
            other => LoadError::Stopped(other),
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
                    digits.extend(
                        bits.map(|bit| Digit { bit: Some((bit, (low, high))), ..digit.clone() }),
                    );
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
    let Some((bit, (low, _))) = digit.bit else { return digit.term };
    let (low, weight) = (terms.integer(low), Rational::power_of_two(bit));
    let distance = terms.subtract(digit.term, low);
    let [unit, period] =
        [weight.clone(), &weight + &weight].map(|n| terms.number(crate::term::Sort::Int, n));
    let lower_bits = terms.modulo(distance, period);
    terms.at_most(unit, lower_bits)
}
