//! Random formulas over a few variables of finite types, with an evaluator of their own.

use crate::random::Random;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Bool,
    Range,
    Enum,
    Word,
}

pub const PRELUDE: &str = "type Colour = enum { C0, C1, C2 };\n";

impl Kind {
    pub fn size(self) -> usize {
        match self {
            Kind::Bool => 2,
            Kind::Range | Kind::Enum => 3,
            Kind::Word => 4,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Kind::Bool => "bool",
            Kind::Range => "subrange [0, 2] of int",
            Kind::Enum => "Colour",
            Kind::Word => "uint<2>",
        }
    }

    pub fn literal(self, value: usize) -> String {
        match self {
            Kind::Bool => (value == 1).to_string(),
            Kind::Range => value.to_string(),
            Kind::Enum => format!("C{value}"),
            Kind::Word => format!("(uint@<2> {value})"),
        }
    }
}

/// Variables are numbered, and written `v0`, `v1`, …
pub enum Expr {
    Constant(Kind, usize),
    Now(usize),
    /// The first value, and the variable.
    Before(Kind, usize, usize),
    Add(Kind, Box<[Expr; 2]>),
    Binary(&'static str, Box<[Expr; 2]>),
}

impl Expr {
    pub fn value(&self, before: Option<&[usize]>, now: &[usize]) -> usize {
        let both = |sides: &[Expr; 2]| (sides[0].value(before, now), sides[1].value(before, now));
        match self {
            Expr::Constant(_, value) => *value,
            Expr::Now(variable) => now[*variable],
            Expr::Before(_, first, variable) => before.map_or(*first, |state| state[*variable]),
            Expr::Add(Kind::Word, sides) => (both(sides).0 + both(sides).1) % 4,
            Expr::Add(_, sides) => both(sides).0 + both(sides).1,
            Expr::Binary(operator, sides) => usize::from(match (*operator, both(sides)) {
                ("and", (a, b)) => a + b == 2,
                ("or", (a, b)) => a + b > 0,
                ("=", (a, b)) => a == b,
                ("<>", (a, b)) => a != b,
                (_, (a, b)) => a <= b,
            }),
        }
    }

    pub fn holds(&self, before: Option<&[usize]>, now: &[usize]) -> bool {
        self.value(before, now) == 1
    }
}

impl std::fmt::Display for Expr {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Expr::Constant(kind, value) => write!(out, "{}", kind.literal(*value)),
            Expr::Now(variable) => write!(out, "v{variable}"),
            Expr::Before(kind, first, v) => write!(out, "({} -> pre v{v})", kind.literal(*first)),
            Expr::Add(_, sides) => write!(out, "({} + {})", sides[0], sides[1]),
            Expr::Binary(operator, sides) => write!(out, "({} {operator} {})", sides[0], sides[1]),
        }
    }
}

/// Makes formulas that read the present values of only the first `present` variables.
pub struct Formulas<'a> {
    pub random: &'a mut Random,
    pub kinds: &'a [Kind],
    pub present: usize,
}

impl Formulas<'_> {
    pub fn formula(&mut self, depth: usize) -> Expr {
        if depth > 0 && self.random.chance(75) {
            let operator = *self.random.pick(&["and", "or", "or", "=>", "="]);
            return Expr::Binary(
                operator,
                [self.formula(depth - 1), self.formula(depth - 1)].into(),
            );
        }
        let kind = *self.random.pick(self.kinds);
        let is_number = matches!(kind, Kind::Range | Kind::Word);
        let mut left = self.operand(kind, 0);
        if kind == Kind::Bool && self.random.chance(60) {
            return left;
        }
        if is_number && self.random.chance(40) {
            left = Expr::Add(kind, [left, self.operand(kind, 50)].into());
        }
        let operator = *self.random.pick(&["=", "<>", "<="][..2 + usize::from(is_number)]);
        Expr::Binary(operator, [left, self.operand(kind, 50)].into())
    }

    fn operand(&mut self, kind: Kind, constant_percent: usize) -> Expr {
        let own: Vec<usize> = (0..self.kinds.len()).filter(|&v| self.kinds[v] == kind).collect();
        let (variable, value) = (*self.random.pick(&own), self.random.below(kind.size()));
        if self.random.chance(constant_percent) {
            Expr::Constant(kind, value)
        } else if variable < self.present && self.random.chance(65) {
            Expr::Now(variable)
        } else {
            Expr::Before(kind, value, variable)
        }
    }
}

/// Every way to give values to variables of these kinds. The last variable changes fastest.
pub fn valuations(kinds: &[Kind]) -> Vec<Vec<usize>> {
    kinds.iter().fold(vec![Vec::new()], |starts, kind| {
        let longer = |start: &Vec<usize>, value| [&start[..], &[value]].concat();
        starts.iter().flat_map(|s| (0..kind.size()).map(move |value| longer(s, value))).collect()
    })
}

pub fn declarations(kinds: &[Kind], variables: std::ops::Range<usize>) -> String {
    variables.map(|v| format!("v{v}: {}", kinds[v].name())).collect::<Vec<_>>().join("; ")
}
