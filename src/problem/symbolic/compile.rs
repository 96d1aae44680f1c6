//! From terms over finite variables to diagrams. A number is a word over a constant denominator,
//! and a machine word is its unsigned number.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::One;

use super::words;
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
    pub ranges: Map<Term, (i64, i64)>,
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

    /// Every diagram that is remembered.
    pub fn results(&self) -> impl Iterator<Item = Bdd> {
        let bits = self.numbers.values().flat_map(|number| number.numerator.bits());
        self.truths.values().chain(bits).copied()
    }

    /// The diagram of a Boolean term.
    pub fn truth(&mut self, terms: &TermStore, root: Term, budget: &Budget) -> Result<Bdd, Stop> {
        self.compile(terms, root, budget)?;
        Ok(self.known(root))
    }

    /// Conditions that say together that the next value of `latch` is `next`.
    pub fn update(
        &mut self,
        terms: &TermStore,
        latch: Term,
        next: Term,
        budget: &Budget,
    ) -> Result<Vec<Bdd>, Stop> {
        self.compile(terms, next, budget)?;
        let value = if terms.sort(latch) == Sort::Bool {
            Word::unsigned([self.known(next)])
        } else {
            let low = Rational::from(self.ranges.get(&latch).map_or(0, |&(low, _)| low));
            let offset =
                sum(&mut self.manager, &[(&self.numbers[&next], &Rational::ONE)], &-low, budget)?;
            match offset.denominator.is_one() {
                true => offset.numerator,
                false => self.manager.divide(
                    &offset.numerator,
                    &Word::constant(&offset.denominator),
                    budget,
                )?,
            }
        };
        let bits = &self.bits[&latch];
        let mut conditions = Vec::new();
        for at in (0..value.bits().len().max(bits.len() + 1)).rev() {
            let stored = bits.get(at).map_or(Bdd::FALSE, |&bit| self.manager.variable(bit + 1));
            conditions.push(self.manager.xor(stored, !value.bit(at), budget)?);
        }
        Ok(conditions)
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
                let Fraction { numerator, denominator } = &self.numbers[&a];
                let (bound, manager) = (&terms.numbers(node)[0], &mut self.manager);
                let left = scaled(manager, numerator, &bound.denominator().to_bigint(), budget)?;
                let right = Word::constant(&(bound.numerator().to_bigint() * denominator));
                match relation {
                    Relation::Less => manager.less(&left, &right, budget),
                    Relation::Equal => manager.equal(&left, &right, budget),
                    Relation::AtMost => Ok(!manager.less(&right, &left, budget)?),
                }
            }
            (Op::Equal, [a, b]) => {
                self.manager.equal(&self.numbers[a].numerator, &self.numbers[b].numerator, budget)
            }
            (Op::Bits(_), _) => Ok(self.bit_operation(terms, node, budget)?.bit(0)),
            _ => Err(UNSUPPORTED),
        }
    }

    fn variable(&mut self, variable: Term, budget: &Budget) -> Result<Word, Stop> {
        let bits = self.bits.get(&variable).ok_or(UNSUPPORTED)?;
        let offset = Word::unsigned(bits.iter().map(|&bit| self.manager.variable(bit)));
        match self.ranges.get(&variable) {
            Some(&(low, _)) if low != 0 => {
                self.manager.add(&offset, &Word::constant(&low.into()), false, budget)
            }
            _ => Ok(offset),
        }
    }

    fn bit_operation(
        &mut self,
        terms: &TermStore,
        node: Term,
        budget: &Budget,
    ) -> Result<Word, Stop> {
        let (Op::Bits(op), args) = (terms.op(node), terms.args(node)) else {
            return Err(UNSUPPORTED);
        };
        let operand = |arg: Term| {
            let number = &self.numbers[&arg];
            let operand = words::Operand { value: &number.numerator, width: terms.width(arg) };
            number.denominator.is_one().then_some(operand).ok_or(UNSUPPORTED)
        };
        let operands = [operand(args[0])?, operand(args[args.len() - 1])?];
        words::apply(&mut self.manager, op, operands, budget)
    }

    fn arithmetic(
        &mut self,
        terms: &TermStore,
        node: Term,
        budget: &Budget,
    ) -> Result<Fraction, Stop> {
        let (numbers, manager) = (&self.numbers, &mut self.manager);
        match (terms.op(node), terms.args(node), terms.numbers(node)) {
            _ if !terms.sort(node).is_numeric() && terms.width(node) == 0 => Err(UNSUPPORTED),
            (Op::Variable(_), ..) => Ok(self.variable(node, budget)?.into()),
            (Op::Bits(_), ..) => Ok(self.bit_operation(terms, node, budget)?.into()),
            (Op::Constant | Op::Sum, args, [factors @ .., constant]) => {
                let parts: Vec<_> = args.iter().map(|arg| &numbers[arg]).zip(factors).collect();
                sum(manager, &parts, constant, budget)
            }
            (Op::Ite, &[condition, a, b], _) => {
                let condition = self.known(condition);
                let (a, b, manager) = (&self.numbers[&a], &self.numbers[&b], &mut self.manager);
                let then = scaled(manager, &a.numerator, &b.denominator, budget)?;
                let other = scaled(manager, &b.numerator, &a.denominator, budget)?;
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
                let above = scaled(manager, &a.numerator, &b.denominator, budget)?;
                let below = scaled(manager, &b.numerator, &a.denominator, budget)?;
                Ok(manager.divide(&above, &below, budget)?.into())
            }
            _ => Err(UNSUPPORTED),
        }
    }
}

fn scaled(manager: &mut Manager, a: &Word, factor: &BigInt, budget: &Budget) -> Result<Word, Stop> {
    if factor.is_one() {
        Ok(a.clone())
    } else {
        manager.multiply(a, &Word::constant(factor), budget)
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
    let whole = |number: &Rational| number.numerator().to_bigint() * &denominator / below(number);
    let mut numerator = Word::constant(&whole(constant));
    for (part, factor) in parts {
        let factor = whole(factor) / &part.denominator;
        numerator = manager.add_multiple(&numerator, &factor, &part.numerator, budget)?;
    }
    Ok(Fraction { numerator, denominator })
}
