//! The values of expressions: guarded members, of which a set may have several at once.
//!
//! Symbols never become numbers. `state = idle` is the guard of one member, so enumerations of
//! different variables can share symbols without sharing a numbering.

use std::sync::Arc;

use super::Domain;
use super::ast::Name;
use super::build::Builder;
use crate::collections::{Map, Set};
use crate::problem::{Expr, Op};
use crate::term::Sort;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word {
    pub bits: Expr,
    pub width: u32,
    pub is_signed: bool,
}

impl Word {
    pub fn domain(self) -> Domain {
        Domain::Word { width: self.width, is_signed: self.is_signed }
    }
}

/// The indices of an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Indices {
    pub low: i64,
    pub high: i64,
    /// If they are all the words of some width, that width.
    pub width: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array {
    /// Absent for a choice among arrays that start at different indices, which only has positions.
    pub indices: Option<Indices>,
    pub elements: Vec<Value>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Member {
    Truth(Expr),
    Number(Expr),
    Word(Word),
    Symbol(Name),
    /// Every integer from the first to the second.
    Between(Expr, Expr),
    Array(Arc<Array>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Guarded {
    pub guard: Expr,
    pub member: Member,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Value {
    /// Unless this is a set, exactly one guard holds, and at most one member is not a symbol.
    pub members: Vec<Guarded>,
    pub is_set: bool,
}

impl Member {
    /// The truth value. Older models write 0 and 1 for them.
    fn truth(&self, build: &mut Builder) -> Option<Expr> {
        match *self {
            Member::Truth(truth) => Some(truth),
            Member::Number(number) if is_bit(build, number) => Some(build.is(number, 1)),
            _ => None,
        }
    }

    /// Whether this and `other` can be members of one value.
    fn goes_with(&self, other: &Member) -> bool {
        use Member::*;
        match (self, other) {
            (Truth(_), Truth(_)) => true,
            (Word(a), Word(b)) => a.domain() == b.domain(),
            (Array(a), Array(b)) => a.elements.len() == b.elements.len(),
            (Number(_) | Symbol(_) | Between(..), Number(_) | Symbol(_) | Between(..)) => true,
            _ => false,
        }
    }

    /// That this is `other`, or one of `other`; `None` if the two cannot be compared.
    fn matches(&self, other: &Member, build: &mut Builder) -> Option<Expr> {
        Some(match (self, other) {
            (Member::Truth(_), _) | (_, Member::Truth(_)) => {
                let own = self.truth(build)?;
                let other = other.truth(build)?;
                build.equal(own, other)
            }
            _ if !self.goes_with(other) => return None,
            (&Member::Number(a), &Member::Number(b)) => build.equal(a, b),
            (Member::Word(a), Member::Word(b)) => build.equal(a.bits, b.bits),
            (&Member::Number(a), &Member::Between(low, high)) => {
                let whole = build.floor(a);
                let is_whole = if whole == a { build.yes } else { build.equal(a, whole) };
                let is_within = build.within(a, low, high);
                build.all([is_within, is_whole])
            }
            (Member::Array(a), Member::Array(b)) => {
                let pairs = a.elements.iter().zip(&b.elements);
                let each: Option<Vec<Expr>> = pairs.map(|(a, b)| a.is_in(b, build)).collect();
                build.all(each?)
            }
            (Member::Between(..), _) => return None,
            _ => build.truth(self == other),
        })
    }

    /// `if condition then self else other`, for two of one kind that are not symbols.
    fn or_else(&self, condition: Expr, other: &Member, build: &mut Builder) -> Option<Member> {
        Some(match (self, other) {
            (&Member::Truth(a), &Member::Truth(b)) => Member::Truth(build.choose(condition, a, b)),
            (&Member::Number(a), &Member::Number(b)) => {
                Member::Number(build.choose(condition, a, b))
            }
            (&Member::Word(a), &Member::Word(b)) => {
                Member::Word(Word { bits: build.choose(condition, a.bits, b.bits), ..a })
            }
            (Member::Array(a), Member::Array(b)) => {
                let pairs = a.elements.iter().cloned().zip(b.elements.iter().cloned());
                let elements = pairs.map(|(a, b)| a.or_else(condition, b, build));
                let elements = elements.collect::<Option<_>>()?;
                let indices = a.indices.filter(|own| b.indices.is_some_and(|it| it.low == own.low));
                Member::Array(Arc::new(Array { indices, elements }))
            }
            _ => return None,
        })
    }
}

/// Whether `number` is written as a choice among 0 and 1.
fn is_bit(build: &Builder, number: Expr) -> bool {
    let (mut pending, mut seen) = (vec![number], Set::default());
    while let Some(part) = pending.pop() {
        if *build.graph.op(part) == Op::If {
            pending
                .extend(build.graph.args(part)[1..].iter().filter(|&&branch| seen.insert(branch)));
        } else if !matches!(build.constant(part).and_then(|value| value.to_i64()), Some(0 | 1)) {
            return false;
        }
    }
    build.graph.sort(number) == Sort::Int
}

/// Makes Booleans of all `members` if one is; `None` if they cannot be of one type.
fn harmonise<'a>(
    members: impl Iterator<Item = &'a mut Guarded>,
    build: &mut Builder,
) -> Option<()> {
    let mut members: Vec<&mut Member> = members.map(|own| &mut own.member).collect();
    if members.iter().any(|member| matches!(member, Member::Truth(_))) {
        for member in &mut members {
            **member = Member::Truth(member.truth(build)?);
        }
    }
    members.iter().all(|member| member.goes_with(members[0])).then_some(())
}

impl Value {
    pub fn new(member: Member, build: &Builder) -> Value {
        let is_set = matches!(member, Member::Between(..));
        Value { members: vec![Guarded { guard: build.yes, member }], is_set }
    }

    /// The set of all `members`; `None` if they are not of one type.
    pub fn set(mut members: Vec<Guarded>, build: &mut Builder) -> Option<Value> {
        harmonise(members.iter_mut(), build)?;
        Some(Value { members, is_set: true })
    }

    /// The value of a variable of `domain` that is held in `expr`.
    pub fn of(build: &mut Builder, domain: &Domain, expr: Expr) -> Value {
        let symbols = match *domain {
            Domain::Symbols(ref symbols) => symbols,
            Domain::Boolean => return Value::new(Member::Truth(expr), build),
            Domain::Word { width, is_signed } => {
                return Value::new(Member::Word(Word { bits: expr, width, is_signed }), build);
            }
            _ => return Value::new(Member::Number(expr), build),
        };
        let mut members = Vec::new();
        let mut is_number = build.no;
        let mut number = None;
        for (symbol, position) in symbols.iter().zip(0..) {
            let guard = build.is(expr, position);
            let Ok(own) = symbol.parse().map(|integer| build.integer(integer)) else {
                members.push(Guarded { guard, member: Member::Symbol(symbol.clone()) });
                continue;
            };
            is_number = build.any([is_number, guard]);
            number = Some(number.map_or(own, |other| build.choose(guard, own, other)));
        }
        members.extend(number.map(|own| Guarded { guard: is_number, member: Member::Number(own) }));
        Value { members, is_set: false }
    }

    /// The expressions that this is made of.
    pub fn exprs(&self) -> Vec<Expr> {
        let parts = self.members.iter().flat_map(|Guarded { guard, member }| match *member {
            Member::Truth(expr) | Member::Number(expr) => vec![*guard, expr],
            Member::Word(word) => vec![*guard, word.bits],
            Member::Symbol(_) => vec![*guard],
            Member::Between(low, high) => vec![*guard, low, high],
            Member::Array(ref array) => array.elements.iter().flat_map(Value::exprs).collect(),
        });
        parts.collect()
    }

    /// The number of scalars in this, which is what an operation on it costs.
    pub fn size(&self) -> u64 {
        let size = |own: &Guarded| match &own.member {
            Member::Array(array) => array.elements.len() as u64 * array.elements[0].size(),
            _ => 1,
        };
        self.members.iter().map(size).sum()
    }

    pub fn only(&self) -> Option<&Member> {
        match &self.members[..] {
            [only] if !self.is_set => Some(&only.member),
            _ => None,
        }
    }

    pub fn truth(&self, build: &mut Builder) -> Option<Expr> {
        self.only()?.truth(build)
    }

    pub fn number(&self) -> Option<Expr> {
        if let Member::Number(number) = self.only()? { Some(*number) } else { None }
    }

    pub fn word(&self) -> Option<Word> {
        if let Member::Word(word) = self.only()? { Some(*word) } else { None }
    }

    pub fn array(&self) -> Option<&Arc<Array>> {
        if let Member::Array(array) = self.only()? { Some(array) } else { None }
    }

    /// What it is, for messages.
    pub fn description(&self) -> String {
        match self.only() {
            _ if self.is_set => "a set".into(),
            Some(Member::Truth(_)) => "a Boolean".into(),
            Some(Member::Number(_)) => "a number".into(),
            Some(Member::Word(word)) if word.is_signed => format!("a `{}`", word.domain()),
            Some(Member::Word(word)) => format!("an `{}`", word.domain()),
            Some(Member::Array(array)) => format!("an array of {}", array.elements.len()),
            _ => "a symbol".into(),
        }
    }

    /// The type that holds this, if it is a single scalar.
    pub fn domain(&self, build: &Builder) -> Domain {
        match self.only() {
            Some(&Member::Number(number)) if build.graph.sort(number) == Sort::Int => {
                Domain::Integer
            }
            Some(Member::Number(_)) => Domain::Real,
            Some(Member::Truth(_)) => Domain::Boolean,
            Some(Member::Word(word)) => word.domain(),
            _ => Domain::Symbols(self.symbols().map(|(symbol, _)| symbol.clone()).collect()),
        }
    }

    /// The symbols that it may be.
    pub fn symbols(&self) -> impl Iterator<Item = (&Name, Expr)> {
        self.members.iter().filter_map(|own| match &own.member {
            Member::Symbol(symbol) => Some((symbol, own.guard)),
            _ => None,
        })
    }

    fn others(&self) -> impl Iterator<Item = &Guarded> {
        self.members.iter().filter(|own| !matches!(own.member, Member::Symbol(_)))
    }

    /// That this single value is `other`, or one of `other`; `None` if they cannot be compared.
    pub fn is_in(&self, other: &Value, build: &mut Builder) -> Option<Expr> {
        let share_symbols = self.symbols().next().is_some() && other.symbols().next().is_some();
        let share_others = self.others().next().is_some() && other.others().next().is_some();
        if self.is_set || !(share_symbols || share_others) {
            return None;
        }
        let mut ways = Vec::new();
        let guards: Map<&Name, Expr> = self.symbols().collect();
        for (symbol, guard) in other.symbols() {
            ways.extend(guards.get(symbol).map(|&own| build.all([own, guard])));
        }
        for own in self.others() {
            for Guarded { guard, member } in other.others() {
                let same = own.member.matches(member, build)?;
                ways.push(build.all([own.guard, *guard, same]));
            }
        }
        Some(build.any(ways))
    }

    /// `if condition then self else other`; `None` if they are not of one type.
    pub fn or_else(
        mut self,
        condition: Expr,
        mut other: Value,
        build: &mut Builder,
    ) -> Option<Value> {
        harmonise(self.members.iter_mut().chain(&mut other.members), build)?;
        let is_set = self.is_set || other.is_set;
        let mut others = other.members;
        let mut members = Vec::new();
        for Guarded { guard, member } in self.members {
            let is_symbol = |member: &Member| matches!(member, Member::Symbol(_));
            let merges = |twin: &Guarded| {
                twin.member == member || !(is_set || is_symbol(&member) || is_symbol(&twin.member))
            };
            let Some(twin) = others.iter().position(merges).map(|at| others.remove(at)) else {
                members.push(Guarded { guard: build.all([condition, guard]), member });
                continue;
            };
            let guard = build.choose(condition, guard, twin.guard);
            let is_same = twin.member == member;
            let member =
                if is_same { member } else { member.or_else(condition, &twin.member, build)? };
            members.push(Guarded { guard, member });
        }
        for Guarded { guard, member } in others {
            members.push(Guarded { guard: build.without(guard, condition), member });
        }
        Some(Value { members, is_set })
    }

    /// This single value as a term of `domain`, unless one of its members has no place there.
    pub fn encoded(&self, domain: &Domain, build: &mut Builder) -> Option<Expr> {
        match domain {
            Domain::Boolean => self.truth(build),
            Domain::Real => self.number().map(|number| build.as_real(number)),
            Domain::Word { .. } => {
                self.word().filter(|word| word.domain() == *domain).map(|word| word.bits)
            }
            Domain::Symbols(_) if self.is_set || self.others().next().is_some() => None,
            Domain::Symbols(symbols) => {
                let mut encoded = None;
                for (symbol, guard) in self.symbols() {
                    let own = build.integer(symbols.iter().position(|own| own == symbol)? as i64);
                    encoded = Some(encoded.map_or(own, |rest| build.choose(guard, own, rest)));
                }
                encoded
            }
            _ => self.number().filter(|&number| build.graph.sort(number) == Sort::Int),
        }
    }

    /// That some member of this lies outside `domain`, or is a range with nothing in it. `None` if
    /// one is a real, and the domain has none.
    pub fn escapes(&self, domain: &Domain, build: &mut Builder) -> Option<Expr> {
        let numbers = match domain {
            Domain::Boolean | Domain::Word { .. } => return Some(build.no),
            Domain::Symbols(symbols) => {
                let mut listed: Vec<i64> =
                    symbols.iter().filter_map(|own| own.parse().ok()).collect();
                listed.sort_unstable();
                &Domain::Integers(listed)
            }
            _ => domain,
        };
        let mut ways = Vec::new();
        for Guarded { guard, member } in &self.members {
            let fits = match (member, domain) {
                (Member::Symbol(symbol), Domain::Symbols(all)) => build.truth(all.contains(symbol)),
                (Member::Number(_), Domain::Real) => build.yes,
                (&Member::Number(number), _) if build.graph.sort(number) == Sort::Real => {
                    return None;
                }
                (&Member::Number(number), _) => numbers.contains(build, number),
                (&Member::Between(low, high), _) => {
                    let both =
                        [numbers.includes(build, low, high), build.binary(Op::AtMost, low, high)];
                    build.all(both)
                }
                _ => build.no,
            };
            ways.push(build.without(*guard, fits));
        }
        Some(build.any(ways))
    }
}
