//! Terms as straight-line C or Rust: a constant for each operation.
//!
//! Integers have 64 bits, and an operation that leaves them clears `fits`. Reals are doubles. A word
//! is held in 64 bits, of which those above its width are zero.

use crate::budget::Stop;
use crate::collections::Map;
use crate::term::{BitOp, Op, Rational, Sort, Term, TermStore};

const TOO_WIDE: Stop = Stop::Incomplete("a number or a word needs more than 64 bits");
const NO_OPERATION: Stop = Stop::Incomplete("an operation has no counterpart in generated code");

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    C,
    Rust,
}

impl Syntax {
    fn pick<T>(self, c: T, rust: T) -> T {
        if self == Syntax::C { c } else { rust }
    }

    pub fn type_name(self, sort: Sort) -> &'static str {
        match sort {
            Sort::Bool => "bool",
            Sort::Int => self.pick("int64_t", "i64"),
            Sort::Real => self.pick("double", "f64"),
            _ => self.pick("uint64_t", "u64"),
        }
    }

    pub fn unsigned(self, number: u64) -> String {
        format!("{number}{}", if number > i32::MAX as u64 { self.pick("ULL", "u64") } else { "" })
    }

    pub fn cast(self, value: &str, sort: Sort) -> String {
        let name = self.type_name(sort);
        self.pick(format!("({name}){value}"), format!("({value} as {name})"))
    }

    fn choice(self, condition: &str, a: &str, b: &str) -> String {
        self.pick(
            format!("{condition} ? {a} : {b}"),
            format!("if {condition} {{ {a} }} else {{ {b} }}"),
        )
    }

    pub fn input(self, field: &str) -> String {
        format!("input{}{field}", self.pick("->", "."))
    }
}

pub struct Statements<'a> {
    pub syntax: Syntax,
    pub text: String,
    terms: &'a TermStore,
    /// What stands for each term so far.
    names: Map<Term, String>,
    constants: usize,
}

impl<'a> Statements<'a> {
    pub fn new(syntax: Syntax, terms: &'a TermStore) -> Self {
        Statements { syntax, text: String::new(), terms, names: Map::default(), constants: 0 }
    }

    pub fn line(&mut self, statement: &str) {
        self.text.extend([self.syntax.pick("    ", "        "), statement, "\n"]);
    }

    /// Gives `value` a name, which it returns.
    pub fn constant(&mut self, sort: Sort, value: &str) -> String {
        self.constants += 1;
        let name = format!("v{}", self.constants);
        let ty = self.syntax.type_name(sort);
        let statement = self
            .syntax
            .pick(format!("const {ty} {name} = {value};"), format!("let {name}: {ty} = {value};"));
        self.line(&statement);
        name
    }

    /// Says where the value of `variable` is.
    pub fn bind(&mut self, variable: Term, place: String) {
        self.names.insert(variable, place);
    }

    /// What stands for `root`, once the statements that it needs are written.
    pub fn term(&mut self, root: Term) -> Result<String, Stop> {
        let mut pending = vec![root.positive()];
        while let Some(&node) = pending.last() {
            let operands = self.operands(node).iter().map(|arg| arg.positive());
            let missing: Vec<Term> = operands.filter(|arg| !self.names.contains_key(arg)).collect();
            if !missing.is_empty() {
                pending.extend(missing);
                continue;
            }
            pending.pop();
            if !self.names.contains_key(&node) {
                let value = self.operation(node)?;
                let name = match self.terms.op(node) {
                    Op::True => value,
                    _ => self.constant(self.terms.sort(node), &value),
                };
                self.names.insert(node, name);
            }
        }
        Ok(self.name(root))
    }

    fn name(&self, term: Term) -> String {
        format!("{}{}", if term.is_negated() { "!" } else { "" }, self.names[&term.positive()])
    }

    /// The sum under a floor, if its terms are integers. That is how a division by a constant is kept.
    fn divided_sum(&self, node: Term) -> Option<Term> {
        let terms = self.terms;
        let sum = *terms.args(node).first().filter(|_| terms.op(node) == Op::Floor)?;
        let is_integral = terms.common_sort(terms.args(sum).iter().copied()) == Sort::Int;
        (terms.op(sum) == Op::Sum && is_integral).then_some(sum)
    }

    fn operands(&self, node: Term) -> &'a [Term] {
        self.terms.args(self.divided_sum(node).unwrap_or(node))
    }

    fn number(&self, sort: Sort, number: &Rational) -> Result<String, Stop> {
        match sort {
            Sort::Real => {
                let nearest =
                    num_traits::ToPrimitive::to_f64(&*number.to_big()).filter(|n| n.is_finite());
                nearest.map(|nearest| format!("{nearest:?}")).ok_or(TOO_WIDE)
            }
            Sort::Int => Ok(format!("{}", number.to_i64().ok_or(TOO_WIDE)?)),
            _ => u64::try_from(number.to_bigint())
                .map(|n| self.syntax.unsigned(n))
                .map_err(|_| TOO_WIDE),
        }
    }

    /// `term` where a value of `sort` is wanted.
    fn operand(&self, sort: Sort, term: Term) -> String {
        let name = self.name(term);
        if self.terms.sort(term) == sort { name } else { self.syntax.cast(&name, sort) }
    }

    /// A call that may clear `fits`.
    fn checked(&self, helper: &str, arguments: &str) -> String {
        format!("rv_{helper}({arguments}, {}fits)", self.syntax.pick("&", "&mut "))
    }

    fn sum(&mut self, sort: Sort, args: &[Term], numbers: &[Rational]) -> Result<String, Stop> {
        let constant = &numbers[args.len()];
        let mut total = (!constant.is_zero()).then(|| self.number(sort, constant)).transpose()?;
        for (&arg, factor) in args.iter().zip(numbers) {
            let operand = self.operand(sort, arg);
            let product = match (factor.is_one(), sort) {
                (true, _) => operand,
                (_, Sort::Real) => format!("{} * {operand}", self.number(sort, factor)?),
                _ => {
                    self.checked("multiply", &format!("{operand}, {}", self.number(sort, factor)?))
                }
            };
            total = Some(match total {
                None => product,
                Some(total) if sort == Sort::Real => format!("{total} + {product}"),
                Some(total) => self.checked("add", &format!("{total}, {product}")),
            });
        }
        total.map_or_else(|| self.number(sort, constant), Ok)
    }

    fn operation(&mut self, node: Term) -> Result<String, Stop> {
        let terms = self.terms;
        let (args, numbers, sort) = (terms.args(node), terms.numbers(node), terms.sort(node));
        if matches!(sort, Sort::BitVec(65..)) {
            return Err(TOO_WIDE);
        } else if let Some(sum) = self.divided_sum(node) {
            let divisor =
                terms.numbers(sum).iter().fold(Rational::ONE, |lcm, n| lcm.lcm(&n.denominator()));
            let scaled: Vec<Rational> = terms.numbers(sum).iter().map(|n| n * &divisor).collect();
            let dividend = self.sum(Sort::Int, terms.args(sum), &scaled)?;
            return Ok(self
                .checked("divide", &format!("{dividend}, {}", self.number(Sort::Int, &divisor)?)));
        }
        let names: Vec<String> = args.iter().map(|&arg| self.name(arg)).collect();
        let numeric = |position: usize| self.operand(sort, args[position]);
        Ok(match terms.op(node) {
            Op::True => "true".to_owned(),
            Op::Constant => self.number(sort, &numbers[0])?,
            Op::And => names.join(" && "),
            Op::Xor => names.join(" != "),
            Op::Equal => names.join(" == "),
            Op::Ite => self.syntax.choice(&names[0], &numeric(1), &numeric(2)),
            Op::Sum => self.sum(sort, args, numbers)?,
            Op::Compare(relation) => {
                let sign = super::sign(relation);
                format!("{} {sign} {}", names[0], self.number(terms.sort(args[0]), &numbers[0])?)
            }
            Op::Floor => self.checked("floor", &names[0]),
            Op::Product if sort == Sort::Int => self.checked("multiply", &names.join(", ")),
            Op::Product => format!("{} * {}", numeric(0), numeric(1)),
            Op::Quotient if sort == Sort::Int => self.checked("divide", &names.join(", ")),
            Op::Quotient => {
                let quotient = format!("{} / {}", numeric(0), numeric(1));
                self.syntax.choice(&format!("{} == 0.0", numeric(1)), "0.0", &quotient)
            }
            Op::Bits(op) => self.word_operation(op, node, &names)?,
            _ => return Err(NO_OPERATION),
        })
    }

    fn word_operation(&self, op: BitOp, node: Term, names: &[String]) -> Result<String, Stop> {
        let width =
            |term: Term| if let Sort::BitVec(width) = self.terms.sort(term) { width } else { 64 };
        let last = self.terms.args(node)[names.len() - 1];
        let mask = self.syntax.unsigned(u64::MAX >> (64 - width(node)));
        let sign = self.syntax.unsigned(1 << (width(last) - 1));
        let (a, b) = (&names[0], &names[names.len() - 1]);
        let wrapped = |helper: &str| format!("rv_{helper}({a}, {b}) & {mask}");
        Ok(match op {
            BitOp::Not => format!("{a} ^ {mask}"),
            BitOp::And => names.join(" & "),
            BitOp::Or => names.join(" | "),
            BitOp::Xor => names.join(" ^ "),
            BitOp::Negate => format!("rv_word_subtract(0, {a}) & {mask}"),
            BitOp::Add => wrapped("word_add"),
            BitOp::Subtract => wrapped("word_subtract"),
            BitOp::Multiply => wrapped("word_multiply"),
            BitOp::UnsignedDivide => wrapped("word_divide"),
            BitOp::UnsignedRemainder => wrapped("word_remainder"),
            BitOp::ShiftLeft => wrapped("shift_left"),
            BitOp::LogicalShiftRight => wrapped("shift_right"),
            BitOp::ArithmeticShiftRight => {
                let filled = format!("rv_shift_right({a} ^ {mask}, {b}) ^ {mask}");
                self.syntax.choice(
                    &format!("{a} >= {sign}"),
                    &filled,
                    &format!("rv_shift_right({a}, {b})"),
                )
            }
            BitOp::Concat => format!("({a} << {}) | {b}", width(last)),
            BitOp::Extract { low, .. } => format!("({a} >> {low}) & {mask}"),
            BitOp::ZeroExtend(_) => a.clone(),
            BitOp::SignExtend(_) => format!("rv_word_subtract({a} ^ {sign}, {sign}) & {mask}"),
            BitOp::UnsignedLess => format!("{a} < {b}"),
            BitOp::SignedLess => format!("({a} ^ {sign}) < ({b} ^ {sign})"),
            BitOp::ToNatural => self.checked("natural", a),
            BitOp::FromInteger(_) => format!("{} & {mask}", self.syntax.cast(a, Sort::BitVec(64))),
            _ => return Err(Stop::Incomplete("generated code cannot divide signed words")),
        })
    }
}
