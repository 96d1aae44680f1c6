//! From terms over finite variables to diagrams. A number is a word over a constant denominator.

use num_bigint::BigInt;
use num_integer::Integer;

use crate::bdd::{Bdd, Manager, Word};
use crate::budget::{Budget, Stop};
use crate::collections::Map;
use crate::term::{Op, Rational, Relation, Sort, Term, TermStore};

const UNSUPPORTED: Stop = Stop::Incomplete("decision diagrams cannot express this arithmetic");

#[derive(Clone)]
struct Fraction {
    numerator: Word,
    /// It is positive.
    denominator: BigInt,
}

impl From<Word> for Fraction {
    fn from(numerator: Word) -> Fraction {
        Fraction { numerator, denominator: 1.into() }
    }
}

pub struct Compiler {
    pub manager: Manager,
    /// For each variable, its bits. They count from the low end of its range.
    pub bits: Map<Term, Vec<u32>>,
    ranges: Map<Term, (i64, i64)>,
    truths: Map<Term, Bdd>,
    numbers: Map<Term, Fraction>,
}

impl Compiler {
    pub fn new(pairs: usize, bits: Map<Term, Vec<u32>>, ranges: Map<Term, (i64, i64)>) -> Self {
        let (truths, numbers) = Default::default();
        Compiler { manager: Manager::new(pairs), bits, ranges, truths, numbers }
    }

    /// Forgets every result, so that diagrams and terms can be freed.
    pub fn clear(&mut self) {
        self.truths.clear();
        self.numbers.clear();
    }

    /// The diagram of a Boolean term.
    pub fn truth(&mut self, terms: &TermStore, root: Term, budget: &Budget) -> Result<Bdd, Stop> {
        self.compile(terms, root, budget)?;
        Ok(self.known(root))
    }

    /// That the next value of `latch` is `next`.
    pub fn update(
        &mut self,
        terms: &TermStore,
        latch: Term,
        next: Term,
        budget: &Budget,
    ) -> Result<Bdd, Stop> {
        self.compile(terms, next, budget)?;
        if terms.sort(latch) == Sort::Bool {
            let stored = self.manager.variable(self.bits[&latch][0] + 1);
            return self.manager.xor(stored, !self.known(next), budget);
        }
        let stored = self.integer(latch, 1, budget)?;
        let parts = [(&stored, &Rational::ONE), (&self.numbers[&next], &Rational::MINUS_ONE)];
        let difference = sum(&mut self.manager, &parts, &Rational::ZERO, budget)?;
        self.manager.is_zero(&difference.numerator, budget)
    }

    fn known(&self, term: Term) -> Bdd {
        self.truths[&term.positive()].negated_if(term.is_negated())
    }

    fn is_known(&self, term: Term) -> bool {
        self.truths.contains_key(&term.positive()) || self.numbers.contains_key(&term)
    }

    fn compile(&mut self, terms: &TermStore, root: Term, budget: &Budget) -> Result<(), Stop> {
        let mut pending = vec![root];
        while let Some(node) = pending.last().map(|term| term.positive()) {
            let waiting = pending.len();
            if !self.is_known(node) {
                pending.extend(terms.args(node).iter().filter(|&&arg| !self.is_known(arg)));
                if pending.len() > waiting {
                    continue;
                } else if terms.sort(node) == Sort::Bool {
                    let truth = self.connective(terms, node, budget)?;
                    self.truths.insert(node, truth);
                } else {
                    let number = self.arithmetic(terms, node, budget)?;
                    self.numbers.insert(node, number);
                }
            }
            pending.pop();
        }
        Ok(())
    }

    fn connective(&mut self, terms: &TermStore, node: Term, budget: &Budget) -> Result<Bdd, Stop> {
        match (terms.op(node), terms.args(node)) {
            (Op::True, _) => Ok(Bdd::TRUE),
            (Op::Variable(_), _) => {
                Ok(self.manager.variable(self.bits.get(&node).ok_or(UNSUPPORTED)?[0]))
            }
            (Op::And, args) => args
                .iter()
                .try_rfold(Bdd::TRUE, |all, &arg| self.manager.and(all, self.known(arg), budget)),
            (Op::Xor, &[a, b]) => self.manager.xor(self.known(a), self.known(b), budget),
            (Op::Ite, &[condition, a, b]) => {
                self.manager.ite(self.known(condition), self.known(a), self.known(b), budget)
            }
            (Op::Compare(relation), &[a]) => {
                let (parts, bound) =
                    ([(&self.numbers[&a], &Rational::ONE)], &terms.numbers(node)[0]);
                let excess = sum(&mut self.manager, &parts, &-bound, budget)?.numerator;
                match relation {
                    Relation::Less => Ok(excess.is_negative()),
                    Relation::Equal => self.manager.is_zero(&excess, budget),
                    Relation::AtMost => {
                        let is_equal = self.manager.is_zero(&excess, budget)?;
                        self.manager.or(excess.is_negative(), is_equal, budget)
                    }
                }
            }
            _ => Err(UNSUPPORTED),
        }
    }

    /// The value of an integer variable; with a `shift` of 1, the next value of a latch.
    fn integer(&mut self, variable: Term, shift: u32, budget: &Budget) -> Result<Fraction, Stop> {
        let (low, _) = *self.ranges.get(&variable).ok_or(UNSUPPORTED)?;
        let offset = Word::unsigned(
            self.bits[&variable].iter().map(|bit| self.manager.variable(bit + shift)),
        );
        Ok(self.manager.add(&offset, &Word::constant(&low.into()), false, budget)?.into())
    }

    fn arithmetic(
        &mut self,
        terms: &TermStore,
        node: Term,
        budget: &Budget,
    ) -> Result<Fraction, Stop> {
        let (numbers, manager) = (&self.numbers, &mut self.manager);
        match (terms.op(node), terms.args(node), terms.numbers(node)) {
            _ if !terms.sort(node).is_numeric() => Err(UNSUPPORTED),
            (Op::Variable(_), ..) => self.integer(node, 0, budget),
            (Op::Constant | Op::Sum, args, [factors @ .., constant]) => {
                let parts: Vec<_> = args.iter().map(|arg| &numbers[arg]).zip(factors).collect();
                sum(manager, &parts, constant, budget)
            }
            (Op::Ite, &[condition, a, b], _) => {
                let condition = self.known(condition);
                let (a, b, manager) = (&self.numbers[&a], &self.numbers[&b], &mut self.manager);
                let then =
                    manager.multiply(&a.numerator, &Word::constant(&b.denominator), budget)?;
                let other =
                    manager.multiply(&b.numerator, &Word::constant(&a.denominator), budget)?;
                let numerator = manager.select(condition, &then, &other, budget)?;
                Ok(Fraction { numerator, denominator: &a.denominator * &b.denominator })
            }
            (Op::Floor, [a], _) => {
                let Fraction { numerator, denominator } = &numbers[a];
                Ok(manager.divide(numerator, &Word::constant(denominator), budget)?.into())
            }
            (Op::Product, [a, b], _) => {
                let (a, b) = (&numbers[a], &numbers[b]);
                let numerator = manager.multiply(&a.numerator, &b.numerator, budget)?;
                Ok(Fraction { numerator, denominator: &a.denominator * &b.denominator })
            }
            (Op::Quotient, [a, b], _) if terms.sort(node) == Sort::Int => {
                let (a, b) = (&numbers[a], &numbers[b]);
                let above =
                    manager.multiply(&a.numerator, &Word::constant(&b.denominator), budget)?;
                let below =
                    manager.multiply(&b.numerator, &Word::constant(&a.denominator), budget)?;
                Ok(manager.divide(&above, &below, budget)?.into())
            }
            _ => Err(UNSUPPORTED),
        }
    }
}

/// `Σ factor * part + constant`.
fn sum(
    manager: &mut Manager,
    parts: &[(&Fraction, &Rational)],
    constant: &Rational,
    budget: &Budget,
) -> Result<Fraction, Stop> {
    let below = |number: &Rational| number.denominator().to_bigint();
    let denominators = parts.iter().map(|(part, factor)| &part.denominator * below(factor));
    let denominator = denominators.fold(below(constant), |common, own| common.lcm(&own));
    let scaled = |number: &Rational| number.numerator().to_bigint() * &denominator / below(number);
    let mut numerator = Word::constant(&scaled(constant));
    for (part, factor) in parts {
        let factor = scaled(factor) / &part.denominator;
        numerator = manager.add_multiple(&numerator, &factor, &part.numerator, budget)?;
    }
    Ok(Fraction { numerator, denominator })
}
