//! Terms as Lustre expressions, for evidence that people read.
//!
//! Sharing is lost in text, so printing stops at a fixed length and depth, and marks the cut.

use crate::term::{BitOp, FloatOp, Format, Linear, Op, Rational, Relation, Sort, Term, TermStore};

const LONGEST_TEXT: usize = 20_000;
const DEEPEST_NESTING: usize = 200;

/// How tightly a place binds, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Free,
    Disjunct,
    Conjunct,
    Compared,
    Operand,
}

struct Printer<'a> {
    terms: &'a TermStore,
    name_of: &'a dyn Fn(Term) -> String,
    text: String,
    depth: usize,
}

/// `term` as an expression. `name_of` gives the text of a variable, or of an application's function.
pub fn expression(terms: &TermStore, term: Term, name_of: &dyn Fn(Term) -> String) -> String {
    let mut printer = Printer { terms, name_of, text: String::new(), depth: 0 };
    printer.term(term, Place::Free);
    printer.text
}

pub fn number(value: &Rational, sort: Sort) -> String {
    match (sort, value.is_integer()) {
        (Sort::Real, true) => format!("{value}.0"),
        (Sort::Real, false) => format!("{}.0 / {}.0", value.numerator(), value.denominator()),
        (Sort::Float(format), _) => float(value, format),
        (Sort::BitVec(width), _) => format!("(uint@<{width}> {value})"),
        _ => value.to_string(),
    }
}

/// The float with this ordinal, as an operand.
pub fn float(ordinal: &Rational, format: Format) -> String {
    match super::float_text(format, &super::Value::Number(ordinal.clone())).as_str() {
        "NaN" => "(0.0 / 0.0)".into(),
        "inf" => "(1.0 / 0.0)".into(),
        "-inf" => "(-1.0 / 0.0)".into(),
        negative if negative.starts_with('-') => format!("({negative})"),
        positive => positive.into(),
    }
}

impl Printer<'_> {
    fn term(&mut self, term: Term, place: Place) {
        if self.text.len() > LONGEST_TEXT || self.depth > DEEPEST_NESTING {
            return self.text.push('…');
        }
        let binds = match self.terms.op(term) {
            Op::Ite => Place::Free,
            Op::And if term.is_negated() => Place::Disjunct,
            Op::And | Op::Xor | Op::Compare(_) | Op::Equal => Place::Conjunct,
            Op::Sum | Op::Product | Op::Quotient | Op::Floor | Op::Constant => Place::Compared,
            _ => Place::Operand,
        };
        self.depth += 1;
        self.text.extend((binds < place).then_some('('));
        self.node(term);
        self.text.extend((binds < place).then_some(')'));
        self.depth -= 1;
    }

    fn joined(&mut self, parts: impl IntoIterator<Item = Term>, separator: &str, place: Place) {
        for (position, part) in parts.into_iter().enumerate() {
            self.text += if position > 0 { separator } else { "" };
            self.term(part, place);
        }
    }

    fn node(&mut self, term: Term) {
        let (terms, negated) = (self.terms, term.is_negated());
        let args = terms.args(term).iter().copied();
        match terms.op(term) {
            Op::True => self.text += if negated { "false" } else { "true" },
            Op::Constant => self.text += &number(&terms.numbers(term)[0], terms.sort(term)),
            Op::And if negated => self.joined(args.map(|arg| !arg), " or ", Place::Disjunct),
            Op::And => self.joined(args, " and ", Place::Conjunct),
            Op::Xor => self.joined(args, if negated { " = " } else { " <> " }, Place::Operand),
            Op::Equal => self.joined(args, if negated { " <> " } else { " = " }, Place::Operand),
            Op::Ite => {
                for (word, (position, arg)) in
                    ["if ", " then ", " else "].into_iter().zip(args.enumerate())
                {
                    self.text += word;
                    self.term(arg.negated_if(negated && position > 0), Place::Free);
                }
            }
            Op::Sum => self.sum(&terms.linear(term), terms.sort(term)),
            Op::Compare(relation) => self.comparison(term, relation),
            Op::Floor => self.floor(terms.args(term)[0]),
            Op::Product => self.joined(args, " * ", Place::Operand),
            Op::Quotient => self.joined(
                args,
                if terms.sort(term) == Sort::Int { " div " } else { " / " },
                Place::Operand,
            ),
            Op::Float(op) => {
                self.text += if negated { "not " } else { "" };
                self.float_operation(op, term);
            }
            Op::Math(function) => {
                self.text += &format!("{}(", function.name());
                self.joined(args, "", Place::Free);
                self.text.push(')');
            }
            Op::Bits(op) => {
                self.text += if negated { "not " } else { "" };
                self.word_operation(op, terms.args(term));
            }
            _ => {
                self.text += if negated { "not " } else { "" };
                self.text += &(self.name_of)(term.positive());
                if args.len() > 0 {
                    self.text.push('(');
                    self.joined(args, ", ", Place::Free);
                    self.text.push(')');
                }
            }
        }
    }

    fn float_operation(&mut self, op: FloatOp, term: Term) {
        let (name, separator) = match op {
            FloatOp::Add(_) => ("", " + "),
            FloatOp::Multiply(_) => ("", " * "),
            FloatOp::Divide(_) => ("", " / "),
            FloatOp::Less => ("", " < "),
            FloatOp::AtMost => ("", " <= "),
            FloatOp::Negate => ("-", ""),
            FloatOp::Absolute => ("abs", ""),
            FloatOp::SquareRoot(_) => ("sqrt", ""),
            FloatOp::IsNan => ("is_nan", ""),
            FloatOp::ToReal => ("real", ""),
            FloatOp::RoundToIntegral(_) | FloatOp::ToWord(_) => ("floor", ""),
            _ => (self.terms.format(term).map_or("", super::float::format_name), ""),
        };
        self.text += name;
        self.text.push('(');
        self.joined(self.terms.args(term).iter().copied(), separator, Place::Operand);
        self.text.push(')');
    }

    /// Words are written as unsigned ones. In the pattern, `#` and `$` stand for the operands.
    fn word_operation(&mut self, op: BitOp, args: &[Term]) {
        let width = self.terms.width(args[0]);
        let signed = |operator: &str| format!("(sint@<{width}> #) {operator} (sint@<{width}> $)");
        let pattern = match op {
            BitOp::Not => "!#".to_owned(),
            BitOp::Negate => format!("(uint@<{width}> 0) - #"),
            BitOp::And => "# && $".to_owned(),
            BitOp::Or => "# || $".to_owned(),
            BitOp::Xor => "(# || $) && !(# && $)".to_owned(),
            BitOp::Add => "# + $".to_owned(),
            BitOp::Subtract => "# - $".to_owned(),
            BitOp::Multiply => "# * $".to_owned(),
            BitOp::UnsignedDivide => "# div $".to_owned(),
            BitOp::UnsignedRemainder => "# mod $".to_owned(),
            BitOp::ShiftLeft => "# lsh $".to_owned(),
            BitOp::LogicalShiftRight => "# rsh $".to_owned(),
            BitOp::UnsignedLess => "# < $".to_owned(),
            BitOp::Concat => "# ++ $".to_owned(),
            BitOp::SignedLess => signed("<"),
            BitOp::SignedDivide => format!("uint@<{width}> ({})", signed("div")),
            BitOp::SignedRemainder => format!("uint@<{width}> ({})", signed("mod")),
            BitOp::SignedModulo => {
                let rest = signed("mod");
                let divisor = format!("(sint@<{width}> $)");
                let zero = format!("(sint@<{width}> 0)");
                let stays = format!("{rest} = {zero} or ({rest} < {zero}) = ({divisor} < {zero})");
                format!("uint@<{width}> (if {stays} then {rest} else {rest} + {divisor})")
            }
            BitOp::ArithmeticShiftRight => format!("uint@<{width}> ((sint@<{width}> #) rsh $)"),
            BitOp::ToNatural => "int #".to_owned(),
            BitOp::FromInteger(to) => format!("uint@<{to}> #"),
            BitOp::ZeroExtend(more) => format!("uint@<{}> #", width + more),
            BitOp::SignExtend(more) => {
                format!("uint@<{0}> (sint@<{0}> (sint@<{width}> #))", width + more)
            }
            BitOp::Extract { high, low } => format!("#[{high}:{low}]"),
        };
        self.text.push('(');
        for symbol in pattern.chars() {
            match symbol {
                '#' => self.term(args[0], Place::Operand),
                '$' => self.term(args[1], Place::Operand),
                _ => self.text.push(symbol),
            }
        }
        self.text.push(')');
    }

    /// Positive summands come first, so that `y - x` is not `-x + y`.
    fn sum(&mut self, form: &Linear, sort: Sort) {
        let mut summands: Vec<(Option<Term>, &Rational)> =
            form.monomials().iter().map(|(key, c)| (Some(*key), c)).collect();
        summands.extend(
            (!form.constant.is_zero() || form.is_constant()).then_some((None, &form.constant)),
        );
        summands.sort_by_key(|summand| summand.1.is_negative());
        for (position, (operand, factor)) in summands.into_iter().enumerate() {
            self.text +=
                [["", "-"], [" + ", " - "]][position.min(1)][usize::from(factor.is_negative())];
            let Some(operand) = operand else {
                self.text += &number(&factor.abs(), sort);
                continue;
            };
            if !factor.abs().is_one() {
                self.text += &format!("{} * ", number(&factor.abs(), sort));
            }
            self.text += if self.terms.sort(operand) == sort { "" } else { "real " };
            self.term(operand, Place::Operand);
        }
    }

    /// Negative summands move to the right.
    fn comparison(&mut self, literal: Term, relation: Relation) {
        let side = self.terms.args(literal)[0];
        let (sort, mut bound) = (self.terms.sort(side), self.terms.numbers(literal)[0].clone());
        let symbol = match (relation, literal.is_negated()) {
            (Relation::AtMost, false) => " <= ",
            (Relation::AtMost, true) if sort == Sort::Int => {
                bound += &Rational::ONE;
                " >= "
            }
            (Relation::AtMost, true) => " > ",
            (Relation::Less, false) => " < ",
            (Relation::Less, true) => " >= ",
            (Relation::Equal, false) => " = ",
            (Relation::Equal, true) => " <> ",
        };
        let (left, right) =
            self.terms.linear(side).monomials().iter().cloned().partition(|m| m.1.is_positive());
        self.sum(&Linear::new(left, Rational::ZERO), sort);
        self.text += symbol;
        self.sum(&Linear::new(right, -bound).scaled(&Rational::MINUS_ONE), sort);
    }

    fn floor(&mut self, argument: Term) {
        let form = self.terms.linear(argument);
        if self.terms.common_sort(form.keys()) == Sort::Real {
            self.text += "int ";
            return self.term(argument, Place::Operand);
        }
        let divisor = form.content().gcd(&form.constant).gcd(&Rational::ONE).reciprocal();
        self.text.push('(');
        self.sum(&form.scaled(&divisor), Sort::Int);
        self.text += &format!(") div {divisor}");
    }
}
