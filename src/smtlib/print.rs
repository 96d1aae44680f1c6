//! Terms, sorts and values as SMT-LIB text that any solver reads, with shared subterms named once.
//!
//! Integers are converted explicitly where they meet reals, and division says what it gives for a
//! zero divisor, so the text means exactly what the term does.

use super::lexer::is_simple_symbol;
use super::operators::floats;
use super::words::NAMED;
use crate::budget::Budget;
use crate::collections::{Map, Set};
use crate::term::{
    ArrayOp, BitOp, FloatOp, Function, Op, Rational, Real, Relation, Sort, Table, Term, TermStore,
    Value,
};

/// The names of variables, functions and sorts. Those without one are printed by number.
#[derive(Default)]
pub struct Symbols {
    variables: Map<Term, Box<str>>,
    functions: Map<Function, Box<str>>,
    sorts: Vec<Box<str>>,
}

/// The reserved words of SMT-LIB 2.6 and 2.7, among which are the names of all commands.
const RESERVED: &str = "_ ! as let exists forall lambda match par BINARY DECIMAL HEXADECIMAL \
    NUMERAL STRING assert check-sat check-sat-assuming declare-const declare-datatype \
    declare-datatypes declare-fun declare-sort declare-sort-parameter define-const define-fun \
    define-fun-rec define-funs-rec define-sort echo exit get-assertions get-assignment get-info \
    get-model get-option get-proof get-unsat-assumptions get-unsat-core get-value pop push reset \
    reset-assertions set-info set-logic set-option";

/// `name`, between bars if it needs them.
pub fn quote(name: &str) -> String {
    let reserved = RESERVED.split(' ').any(|word| word == name);
    if is_simple_symbol(name) && !reserved { name.to_owned() } else { format!("|{name}|") }
}

fn number(sort: Sort, value: &Rational) -> String {
    let magnitude = match (sort, value.abs()) {
        (Sort::Int, whole) => whole.to_string(),
        (_, whole) if whole.is_integer() => format!("{whole}.0"),
        (_, fraction) => format!("(/ {}.0 {}.0)", fraction.numerator(), fraction.denominator()),
    };
    if value.is_negative() { format!("(- {magnitude})") } else { magnitude }
}

impl Symbols {
    /// Names a variable.
    pub fn name_variable(&mut self, variable: Term, name: &str) {
        self.variables.insert(variable, name.into());
    }

    /// Names a function.
    pub fn name_function(&mut self, function: Function, name: &str) {
        self.functions.insert(function, name.into());
    }

    /// A new opaque sort with this name.
    pub fn new_sort(&mut self, name: &str) -> Sort {
        self.sorts.push(quote(name).into());
        Sort::Opaque(self.sorts.len() as u32 - 1)
    }

    /// The one opaque sort that is `written` so, as a declared sort with its arguments.
    pub fn applied_sort(&mut self, written: &str) -> Sort {
        let position = self.sorts.iter().position(|own| **own == *written).unwrap_or_else(|| {
            self.sorts.push(written.into());
            self.sorts.len() - 1
        });
        Sort::Opaque(position as u32)
    }

    /// The name of a variable, or of a node that has been given a definition.
    pub fn node(&self, term: Term) -> String {
        self.variables.get(&term).map_or_else(|| format!("t!{}", term.index()), |name| quote(name))
    }

    /// The name of a function.
    pub fn function(&self, function: Function) -> String {
        self.functions.get(&function).map_or_else(|| format!("f!{}", function.0), |n| quote(n))
    }

    /// The name of a sort.
    pub fn sort(&self, terms: &TermStore, sort: Sort) -> String {
        match sort {
            Sort::Bool | Sort::Int | Sort::Real | Sort::RoundingMode => format!("{sort:?}"),
            Sort::BitVec(width) => format!("(_ BitVec {width})"),
            Sort::Float(format) => {
                format!("(_ FloatingPoint {} {})", format.exponent_bits(), format.precision())
            }
            Sort::Array(sort) => {
                let shape = terms.array_shape(sort);
                format!(
                    "(Array {} {})",
                    self.sort(terms, shape.index),
                    self.sort(terms, shape.element)
                )
            }
            Sort::Opaque(id) => self
                .sorts
                .get(id as usize)
                .map_or_else(|| format!("S!{id}"), |text| text.to_string()),
        }
    }

    /// A value of `sort`.
    pub fn value(&self, terms: &TermStore, sort: Sort, value: &Value) -> String {
        match sort {
            Sort::Bool => value.is_true().to_string(),
            Sort::Int | Sort::Real if value.is_irrational() => irrational(&value.real()),
            Sort::Int | Sort::Real => number(sort, value.number()),
            Sort::BitVec(width) => {
                let digits = value.number().to_bigint().to_str_radix(2);
                format!("#b{}{digits}", "0".repeat(width as usize - digits.len()))
            }
            Sort::Float(format) => floats::value_text(format, value.number()),
            Sort::RoundingMode => floats::MODES[value.number().to_f64() as usize][0].to_owned(),
            Sort::Array(array_sort) => {
                let shape = terms.array_shape(array_sort);
                let Table { fill, places } = Table::of(value, shape.element);
                let fill = self.value(terms, shape.element, &fill);
                let mut text = "(store ".repeat(places.len());
                text += &format!("((as const {}) {fill})", self.sort(terms, sort));
                for (index, element) in &places {
                    let index = self.value(terms, shape.index, index);
                    text += &format!(" {index} {})", self.value(terms, shape.element, element));
                }
                text
            }
            Sort::Opaque(_) => {
                let name =
                    format!("@{}_{}", self.sort(terms, sort).replace('|', ""), value.number());
                format!("(as {} {})", quote(&name), self.sort(terms, sort))
            }
        }
    }

    /// `root` as one closed term, with a `let` for each subterm that it uses twice.
    pub fn term(&self, terms: &TermStore, root: Term) -> String {
        let nodes = terms.subterms([root]);
        let (mut used, mut shared) = (Set::default(), Set::default());
        for &node in &nodes {
            for arg in terms.args(node).iter().map(|arg| arg.positive()) {
                let repeated = !used.insert(arg) || terms.op(node) == Op::Quotient;
                if repeated && !terms.args(arg).is_empty() {
                    shared.insert(arg);
                }
            }
        }
        let mut text = String::new();
        for &node in nodes.iter().filter(|&node| shared.contains(node)) {
            text.push_str(&format!("(let (({} ", self.node(node)));
            self.write(terms, node, |term| term != node && shared.contains(&term), &mut text);
            text.push_str(")) ");
        }
        self.write(terms, root, |term| shared.contains(&term), &mut text);
        text + &")".repeat(shared.len())
    }

    /// Appends `root` to `text`, referring by name to the nodes that are `named`.
    pub fn write(
        &self,
        terms: &TermStore,
        root: Term,
        named: impl Fn(Term) -> bool,
        text: &mut String,
    ) {
        let mut pending = vec![Piece::Term(root)];
        while let Some(piece) = pending.pop() {
            match piece {
                Piece::Text(fixed) => text.push_str(&fixed),
                Piece::Term(term) => {
                    let mut layout = Layout { terms, pieces: Vec::new() };
                    match named(term.positive()) || terms.is_variable(term) {
                        true if term.is_negated() => layout.call("not", &[!term]),
                        true => text.push_str(&self.node(term)),
                        false => layout.node(self, term),
                    }
                    pending.extend(layout.pieces.into_iter().rev());
                }
            }
        }
    }
}

enum Piece {
    Text(std::borrow::Cow<'static, str>),
    Term(Term),
}

/// The text of one node, with holes for its arguments.
struct Layout<'a> {
    terms: &'a TermStore,
    pieces: Vec<Piece>,
}

impl Layout<'_> {
    fn text(&mut self, text: impl Into<std::borrow::Cow<'static, str>>) {
        self.pieces.push(Piece::Text(text.into()));
    }

    fn call(&mut self, name: &str, args: &[Term]) {
        self.text(format!("({name}"));
        for &arg in args {
            self.pieces.extend([Piece::Text(" ".into()), Piece::Term(arg)]);
        }
        self.text(")");
    }

    /// A number as an operand of `sort`.
    fn operand(&mut self, sort: Sort, term: Term) {
        if self.terms.sort(term) == sort {
            self.pieces.push(Piece::Term(term));
        } else {
            self.call("to_real", &[term]);
        }
    }

    fn binary(&mut self, name: &str, sort: Sort, args: &[Term]) {
        self.text(format!("({name} "));
        self.operand(sort, args[0]);
        self.text(" ");
        self.operand(sort, args[1]);
        self.text(")");
    }

    fn node(&mut self, symbols: &Symbols, term: Term) {
        let terms = self.terms;
        let (args, sort) = (terms.args(term), terms.sort(term));
        match (terms.op(term), term.is_negated()) {
            (Op::True, negated) => self.text((!negated).to_string()),
            (Op::And, true) => self.call("or", &args.iter().map(|&arg| !arg).collect::<Vec<_>>()),
            (Op::Xor, true) => self.call("=", args),
            (Op::Compare(relation), negated) if relation != Relation::Equal || !negated => {
                self.comparison(term, relation);
            }
            (_, true) => self.call("not", &[!term]),
            (Op::Constant, _) => {
                self.text(symbols.value(
                    terms,
                    sort,
                    &Value::Number(terms.numbers(term)[0].clone()),
                ));
            }
            (Op::And, _) => self.call("and", args),
            (Op::Xor, _) => self.call("xor", args),
            (Op::Ite, _) => self.call("ite", args),
            (Op::Equal, _) => self.call("=", args),
            (Op::Sum, _) => self.sum(sort, args, terms.numbers(term)),
            (Op::Floor, _) => self.floor(args[0]),
            (Op::Product, _) => self.binary("*", sort, args),
            (Op::Quotient, _) => {
                let zero = number(sort, &Rational::ZERO);
                self.text("(ite (= ");
                self.operand(sort, args[1]);
                self.text(format!(" {zero}) {zero} "));
                self.binary(if sort == Sort::Int { "div" } else { "/" }, sort, args);
                self.text(")");
            }
            (Op::Math(function), _) => self.call(function.name(), args),
            (Op::Bits(op), _) => self.call(&word_operator(op), args),
            (Op::Float(op), _) => self.float(op, args),
            (Op::Array(ArrayOp::Select), _) => self.call("select", args),
            (Op::Array(ArrayOp::Store), _) => self.call("store", args),
            (Op::Array(ArrayOp::Fill), _) => {
                self.call(&format!("(as const {})", symbols.sort(terms, sort)), args);
            }
            (Op::Apply(function), _) if args.is_empty() => self.text(symbols.function(function)),
            (Op::Apply(function), _) => self.call(&symbols.function(function), args),
            (Op::Variable(_) | Op::Compare(_), _) => self.text(symbols.node(term)),
        }
    }

    /// SMT-LIB leaves conversions of infinities and NaN open, so the text says what they give.
    fn float(&mut self, op: FloatOp, args: &[Term]) {
        match (floats::operator_text(op), self.terms.sort(args[0])) {
            (Some(name), Sort::Int) => {
                self.text(format!("({name} "));
                self.operand(Sort::Real, args[0]);
                self.text(")");
            }
            (Some(name), _) => self.call(&name, args),
            (None, Sort::Float(format)) => {
                let top = number(Sort::Real, &format.real(&format.infinity()));
                self.text("(let ((x ");
                self.pieces.push(Piece::Term(args[0]));
                self.text(match op {
                    FloatOp::ToWord(width) => format!(
                        ")) ((_ int2bv {width}) (ite (or (fp.isNaN x) (fp.isInfinite x)) 0 \
                         (to_int (fp.to_real (fp.roundToIntegral RTZ x))))))"
                    ),
                    _ => format!(
                        ")) (ite (fp.isNaN x) (* 2.0 {top}) (ite (fp.isInfinite x) \
                         (ite (fp.isNegative x) (- {top}) {top}) (fp.to_real x))))"
                    ),
                });
            }
            (None, _) => unreachable!("terms are well sorted"),
        }
    }

    fn comparison(&mut self, atom: Term, relation: Relation) {
        let left = self.terms.args(atom)[0];
        self.text(match (relation, atom.is_negated()) {
            (Relation::AtMost, false) => "(<= ",
            (Relation::AtMost, true) => "(> ",
            (Relation::Less, false) => "(< ",
            (Relation::Less, true) => "(>= ",
            (Relation::Equal, _) => "(= ",
        });
        self.pieces.push(Piece::Term(left));
        self.text(format!(" {})", number(self.terms.sort(left), &self.terms.numbers(atom)[0])));
    }

    /// `Σ numbers[i] * args[i] + numbers[last]`.
    fn sum(&mut self, sort: Sort, args: &[Term], numbers: &[Rational]) {
        let constant = &numbers[args.len()];
        let several = args.len() > 1 || !constant.is_zero();
        for (position, (&arg, coefficient)) in args.iter().zip(numbers).enumerate() {
            self.text(if position > 0 {
                " "
            } else if several {
                "(+ "
            } else {
                ""
            });
            match coefficient.to_i64() {
                Some(1) => {}
                Some(-1) => self.text("(- "),
                _ => self.text(format!("(* {} ", number(sort, coefficient))),
            }
            self.operand(sort, arg);
            self.text(if coefficient.is_one() { "" } else { ")" });
        }
        if !constant.is_zero() {
            self.text(format!(" {}", number(sort, constant)));
        }
        self.text(if several { ")" } else { "" });
    }

    /// A floor over integers is printed as `div`, which keeps it within integer logics.
    fn floor(&mut self, argument: Term) {
        let (args, numbers) = (self.terms.args(argument), self.terms.numbers(argument));
        let integral = self.terms.common_sort(args.iter().copied()) == Sort::Int;
        if self.terms.op(argument) != Op::Sum || !integral {
            return self.call("to_int", &[argument]);
        }
        let divisor = numbers.iter().fold(Rational::ONE, |lcm, n| lcm.lcm(&n.denominator()));
        let scaled: Vec<Rational> = numbers.iter().map(|n| n * &divisor).collect();
        self.text("(div ");
        self.sum(Sort::Int, args, &scaled);
        self.text(format!(" {divisor})"));
    }
}

fn word_operator(op: BitOp) -> String {
    match op {
        BitOp::Extract { high, low } => format!("(_ extract {high} {low})"),
        BitOp::ZeroExtend(more) => format!("(_ zero_extend {more})"),
        BitOp::SignExtend(more) => format!("(_ sign_extend {more})"),
        BitOp::FromInteger(width) => format!("(_ int2bv {width})"),
        _ => NAMED.iter().filter(|entry| entry.1 == op).map(|entry| entry.0).collect(),
    }
}

/// An algebraic number as Z3 writes it: a polynomial, and the position among its real roots.
fn irrational(value: &Real) -> String {
    let Ok(Some(root)) = value.as_root(&Budget::unlimited()) else {
        return number(Sort::Real, value.approximation());
    };
    if let [rest, factor] = &root.coefficients[..] {
        return number(Sort::Real, &-(rest / factor));
    }
    let summand = |(power, coefficient): (usize, &Rational)| match power {
        0 => number(Sort::Int, coefficient),
        _ => format!("(* {} (^ x {power}))", number(Sort::Int, coefficient)),
    };
    let summands = root.coefficients.iter().enumerate().rev().filter(|(_, c)| !c.is_zero());
    format!("(root-obj (+ {}) {})", summands.map(summand).collect::<Vec<_>>().join(" "), root.index)
}
