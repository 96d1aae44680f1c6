//! Generated equation systems, against their meaning as nested fixpoints of finite tables.
//!
//! Every integer is 0, 1 or 2. Each rule takes an integer and a predicate on integers.

use lustrate::higher_order::Mode;

use super::evidence::{Certified, seeds};
use crate::random::Random;

const RULES: usize = 3;

/// A variable, by its position among those in scope, plus a constant, modulo 3.
#[derive(Clone, Copy)]
struct Integer {
    variable: usize,
    shift: usize,
}

/// A lambda or a quantifier binds the next variable.
enum Term {
    IsZero(Integer, bool),
    Continue(Integer),
    Call { rule: usize, integer: Integer, lambda: Box<Term> },
    Junction { is_and: bool, parts: Box<[Term; 2]> },
    Quantifier { is_all: bool, body: Box<Term> },
}

/// A bit for each integer and each set of integers.
type Table = u32;

struct System {
    bodies: Vec<Term>,
    is_least: [bool; RULES],
    start: usize,
    /// The set of integers that the goal passes to its rule.
    set: usize,
}

fn term(random: &mut Random, scope: usize, depth: usize) -> Term {
    let integer = Integer { variable: random.below(scope), shift: random.below(3) };
    match random.below(if depth == 0 { 2 } else { 11 }) {
        0 => Term::IsZero(integer, random.below(2) == 0),
        1 => Term::Continue(integer),
        2..=5 => {
            let lambda = Box::new(term(random, scope + 1, depth - 1));
            Term::Call { rule: random.below(RULES), integer, lambda }
        }
        6 => Term::Quantifier {
            is_all: random.below(2) == 0,
            body: Box::new(term(random, scope + 1, depth - 1)),
        },
        _ => Term::Junction {
            is_and: random.below(2) == 0,
            parts: Box::new([0, 1].map(|_| term(random, scope, depth - 1))),
        },
    }
}

impl Term {
    fn text(&self, scope: usize) -> String {
        let number = |own: &Integer| match own.shift {
            0 => format!("x{}", own.variable),
            shift => format!("((x{} + {shift}) % 3)", own.variable),
        };
        match self {
            Term::IsZero(own, is) => format!("{} {} 0", number(own), if *is { "=" } else { ">" }),
            Term::Continue(own) => format!("k {}", number(own)),
            Term::Call { rule, integer, lambda } => {
                format!("F{rule} {} (\\x{scope}. {})", number(integer), lambda.text(scope + 1))
            }
            Term::Junction { is_and, parts } => {
                let operator = if *is_and { "/\\" } else { "\\/" };
                format!("({} {operator} {})", parts[0].text(scope), parts[1].text(scope))
            }
            Term::Quantifier { is_all: true, body } => {
                format!("(∀x{scope}. x{scope} < 0 \\/ x{scope} > 2 \\/ {})", body.text(scope + 1))
            }
            Term::Quantifier { body, .. } => {
                format!("(∃x{scope}. x{scope} >= 0 /\\ x{scope} <= 2 /\\ {})", body.text(scope + 1))
            }
        }
    }

    fn holds(&self, scope: &[usize], continuation: usize, tables: &[Table]) -> bool {
        let value = |own: &Integer| (scope[own.variable] + own.shift) % 3;
        let set = |body: &Term| {
            let holds =
                |&next: &usize| body.holds(&[scope, &[next]].concat(), continuation, tables);
            (0..3).filter(holds).map(|next| 1 << next).sum::<usize>()
        };
        match self {
            Term::IsZero(own, is) => (value(own) == 0) == *is,
            Term::Continue(own) => continuation >> value(own) & 1 == 1,
            Term::Call { rule, integer, lambda } => {
                tables[*rule] >> (8 * value(integer) + set(lambda)) & 1 == 1
            }
            Term::Junction { is_and, parts } => {
                parts.iter().any(|part| part.holds(scope, continuation, tables) != *is_and)
                    != *is_and
            }
            Term::Quantifier { is_all: true, body } => set(body) == 7,
            Term::Quantifier { body, .. } => set(body) != 0,
        }
    }
}

impl System {
    fn text(&self) -> String {
        let members = (0..3).filter(|own| self.set >> own & 1 == 1);
        let set: String = members.map(|own| format!(" \\/ r = {own}")).collect();
        let mut text = format!("%HES\nS =v F{} 0 (\\r. false{set}).\n", self.start);
        for (rule, body) in self.bodies.iter().enumerate() {
            let kind = if self.is_least[rule] { 'u' } else { 'v' };
            text += &format!("F{rule} x0 k ={kind} {}.\n", body.text(1));
        }
        text
    }

    /// Solves the rules from `rule` on, while the earlier ones mean what `tables` says.
    fn solve(&self, rule: usize, tables: &mut [Table; RULES]) {
        let Some(body) = self.bodies.get(rule) else { return };
        tables[rule] = if self.is_least[rule] { 0 } else { (1 << 24) - 1 };
        loop {
            self.solve(rule + 1, tables);
            let holds = |&bit: &usize| body.holds(&[bit / 8], bit % 8, tables);
            let next = (0..24).filter(holds).map(|bit| 1 << bit).sum();
            if std::mem::replace(&mut tables[rule], next) == next {
                return;
            }
        }
    }

    /// The checked verdict, which must be the true one.
    fn decided(&self) -> Option<Certified> {
        let mut tables = [0; RULES];
        self.solve(0, &mut tables);
        let certified = Certified::of(&self.text(), Mode::Auto)?;
        assert_eq!(certified.holds, tables[self.start] >> self.set & 1 == 1, "{}", self.text());
        Some(certified)
    }
}

#[test]
fn verdicts_are_true_and_evidence_fails_where_other_fixpoints_change_them() {
    let (mut decided, mut valid, mut changed) = (0, 0, 0);
    let all = seeds(80);
    for seed in all.clone() {
        let random = &mut Random::new(seed);
        let mut system = System {
            bodies: (0..RULES).map(|_| term(random, 1, 2)).collect(),
            is_least: [0; RULES].map(|_| random.below(2) == 0),
            start: random.below(RULES),
            set: random.below(8),
        };
        let Some(first) = system.decided() else { continue };
        decided += 1;
        valid += u64::from(first.holds);
        system.is_least = system.is_least.map(|is_least| !is_least);
        if let Some(second) = system.decided().filter(|second| second.holds != first.holds) {
            let is_sound = second.rejects_evidence_of(&first) && first.rejects_evidence_of(&second);
            assert!(is_sound, "{}", system.text());
            changed += 1;
        }
    }
    println!("{decided} of {} decided, {valid} valid, {changed} changed", all.end);
    assert!(decided > all.end * 3 / 4 && valid > decided / 4 && changed > decided / 12);
}
