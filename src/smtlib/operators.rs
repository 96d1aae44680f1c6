//! The operators of the Core, Ints, Reals and ArraysEx theories, with their sorts.
//!
//! An integer is accepted wherever a real is expected. Division by zero is an uninterpreted
//! function of the dividend, as the standard has it.

pub mod floats;

use super::elaborate::Context;
use super::reader::Expression;
use crate::diagnostic::Diagnostic;
use crate::term::{BitOp, Rational, Relation, Sort, Term, TermStore};

/// The most arguments of `distinct`, which expands to all their pairs.
const MOST_DISTINCT: usize = 4000;

/// An operator with its arguments.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub at: Expression<'a>,
    pub name: &'a str,
    pub args: &'a [Term],
}

impl Call<'_> {
    /// The error that the operator expects `what`.
    pub fn expects(self, what: &str) -> Diagnostic {
        self.at.error(format!("`{}` expects {what}", self.name))
    }

    /// The arguments, if there are `N`.
    pub fn exactly<const N: usize>(self) -> Result<[Term; N], Diagnostic> {
        let plural = if N == 1 { "" } else { "s" };
        self.args.try_into().map_err(|_| self.expects(&format!("{N} argument{plural}")))
    }

    /// Combines the arguments from the left.
    pub fn fold(self, combine: impl FnMut(Term, Term) -> Term) -> Result<Term, Diagnostic> {
        self.args.iter().copied().reduce(combine).ok_or_else(|| self.expects("an argument"))
    }

    /// The call, if it has two arguments or more.
    pub fn several(self) -> Result<Self, Diagnostic> {
        if self.args.len() < 2 { Err(self.expects("at least 2 arguments")) } else { Ok(self) }
    }

    /// The call, if every argument's sort is `accepted`.
    pub fn over(
        self,
        terms: &TermStore,
        what: &str,
        accepted: impl Fn(Sort) -> bool,
    ) -> Result<Self, Diagnostic> {
        let fits = self.args.iter().all(|&arg| accepted(terms.sort(arg)));
        if fits { Ok(self) } else { Err(self.expects(what)) }
    }

    /// The conjunction of `relate` over neighbouring arguments.
    pub fn chain(
        self,
        terms: &mut TermStore,
        relate: impl Fn(&mut TermStore, Term, Term) -> Term,
    ) -> Result<Term, Diagnostic> {
        if let &[a, b] = self.several()?.args {
            return Ok(relate(terms, a, b));
        }
        let links: Vec<Term> = self.args.windows(2).map(|p| relate(terms, p[0], p[1])).collect();
        Ok(terms.all(links))
    }

    fn of_one_sort(self, terms: &TermStore) -> Result<Self, Diagnostic> {
        let first = terms.sort(self.several()?.args[0]);
        let alike = |sort: Sort| sort == first || sort.is_numeric() && first.is_numeric();
        self.over(terms, "arguments of one sort", alike)
    }
}

/// `term` as a term of `sort`, if it is one or is an integer where a real is wanted.
pub fn coerce(terms: &mut TermStore, term: Term, sort: Sort) -> Option<Term> {
    match (terms.sort(term), sort) {
        (Sort::Int, Sort::Real) => Some(terms.as_real(term)),
        (actual, _) => (actual == sort).then_some(term),
    }
}

impl Context {
    /// The term for a call of a built-in operator without indices.
    pub(super) fn operator(&mut self, call: Call) -> Result<Term, Diagnostic> {
        let terms = &mut self.terms;
        match call.name {
            "not" | "and" | "or" | "xor" | "=>" => {
                let call = call.over(terms, "Boolean arguments", |sort| sort == Sort::Bool)?;
                connective(terms, call)
            }
            "=" => call.of_one_sort(terms)?.chain(terms, TermStore::equal),
            "distinct" => distinct(terms, call),
            "ite" => if_then_else(terms, call),
            "+" | "-" | "*" | "<" | "<=" | ">" | ">=" | "abs" | "to_real" | "to_int" | "is_int" => {
                let call = call.over(terms, "numbers", Sort::is_numeric)?;
                arithmetic(terms, call)
            }
            "/" => call.over(terms, "numbers", Sort::is_numeric)?.several()?.fold(|a, b| {
                let a = self.terms.as_real(a);
                self.division("/0", a, b, TermStore::divide)
            }),
            "div" | "mod" => {
                let call = call.over(terms, "integers", |sort| sort == Sort::Int)?.several()?;
                match call.name {
                    "div" => call.fold(|a, b| self.division("div0", a, b, TermStore::divide)),
                    _ => {
                        call.exactly().map(|[a, b]| self.division("mod0", a, b, TermStore::modulo))
                    }
                }
            }
            "select" | "store" => array_access(terms, call),
            name if name == "fp" || name.starts_with("fp.") => self.float_operator(call),
            _ => super::words::operator(terms, call),
        }
    }

    /// The term for a call of `(_ name indices…)`.
    pub(super) fn indexed_operator(
        &mut self,
        call: Call,
        indices: &[Expression],
    ) -> Result<Term, Diagnostic> {
        let terms = &mut self.terms;
        let integer = |terms: &TermStore| {
            call.over(terms, "an integer", |sort| sort == Sort::Int)?.exactly().map(|[a]| a)
        };
        match (call.name, indices) {
            ("divisible", [index]) => {
                let divisor = Rational::from_decimal(index.text());
                let divisor = divisor.filter(|d| d.is_integer() && d.is_positive());
                let divisor = divisor.ok_or_else(|| call.expects("a positive index"))?;
                let (dividend, divisor) = (integer(terms)?, terms.number(Sort::Int, divisor));
                let remainder = terms.modulo(dividend, divisor);
                Ok(terms.compare_to(remainder, Relation::Equal, &Rational::ZERO))
            }
            ("int2bv" | "int_to_bv" | "nat2bv", &[index]) => {
                let width = super::scope::word_width(index, index.count()?.into())?;
                Ok(terms.bit_op(BitOp::FromInteger(width), &[integer(terms)?]))
            }
            ("to_fp" | "to_fp_unsigned" | "fp.to_ubv" | "fp.to_sbv", _) => {
                self.float_conversion(call, indices)
            }
            _ => super::words::indexed_operator(terms, call, indices),
        }
    }

    /// `divide(a, b)`, or the function `by_zero` of `a` where `b` is zero.
    fn division(
        &mut self,
        by_zero: &'static str,
        a: Term,
        b: Term,
        divide: fn(&mut TermStore, Term, Term) -> Term,
    ) -> Term {
        let terms = &mut self.terms;
        let result = divide(terms, a, b);
        let undefined = terms.compare_to(b, Relation::Equal, &Rational::ZERO);
        self.or_unspecified(by_zero, &[a], !undefined, result)
    }

    /// `result` where `is_specified`, and elsewhere the function `name` of `args`.
    pub(super) fn or_unspecified(
        &mut self,
        name: &'static str,
        args: &[Term],
        is_specified: Term,
        result: Term,
    ) -> Term {
        if is_specified == Term::TRUE {
            return result;
        }
        let terms = &mut self.terms;
        let sorts: Vec<Sort> = args.iter().chain([&result]).map(|&term| terms.sort(term)).collect();
        let namesakes = self.unspecified.keys().filter(|(other, _)| *other == name).count();
        let function = self.unspecified.entry((name, sorts)).or_insert_with_key(|(_, sorts)| {
            let function = terms.function(&sorts[..args.len()], sorts[args.len()]);
            let name = if namesakes == 0 { name.to_owned() } else { format!("{name}!{namesakes}") };
            self.symbols.name_function(function, &name);
            function
        });
        let arbitrary = terms.apply(*function, args);
        terms.ite(is_specified, result, arbitrary)
    }

    /// `((as const sort) element)`.
    pub(super) fn constant_array(
        &mut self,
        call: Call,
        sort: Expression,
    ) -> Result<Term, Diagnostic> {
        let Sort::Array(sort) = self.sort(sort)? else {
            return Err(call.expects("a sort of arrays"));
        };
        let [element] = call.exactly()?;
        let element = self.expect_sort(call.at, element, self.terms.array_shape(sort).element)?;
        Ok(self.terms.fill(Sort::Array(sort), element))
    }
}

fn array_access(terms: &mut TermStore, call: Call) -> Result<Term, Diagnostic> {
    let shape = call.args.first().and_then(|&array| terms.shape(array));
    let shape = shape.ok_or_else(|| call.expects("an array first"))?;
    let fit = |terms: &mut TermStore, term, sort, what| {
        coerce(terms, term, sort).ok_or_else(|| call.expects(what))
    };
    let wrong_index = "an index of the array's sort";
    if call.name == "select" {
        let [array, index] = call.exactly()?;
        let index = fit(terms, index, shape.index, wrong_index)?;
        return Ok(terms.select(array, index));
    }
    let [array, index, element] = call.exactly()?;
    let index = fit(terms, index, shape.index, wrong_index)?;
    let element = fit(terms, element, shape.element, "an element of the array's sort")?;
    Ok(terms.store(array, index, element))
}

fn connective(terms: &mut TermStore, call: Call) -> Result<Term, Diagnostic> {
    let args = call.args.iter().copied();
    match call.name {
        "not" => call.exactly().map(|[a]| !a),
        "and" => Ok(terms.all(args)),
        "or" => Ok(terms.any(args)),
        "xor" => call.fold(|a, b| terms.xor(a, b)),
        _ => {
            let last = call.several()?.args.len() - 1;
            Ok(terms.any(args.enumerate().map(|(position, arg)| arg.negated_if(position < last))))
        }
    }
}

fn distinct(terms: &mut TermStore, call: Call) -> Result<Term, Diagnostic> {
    let args = call.of_one_sort(terms)?.args;
    if args.len() > MOST_DISTINCT {
        return Err(call.expects(&format!("at most {MOST_DISTINCT} arguments")));
    }
    let mut pairs = Vec::new();
    for (position, &a) in args.iter().enumerate() {
        pairs.extend(args[..position].iter().map(|&b| !terms.equal(a, b)));
    }
    Ok(terms.all(pairs))
}

fn if_then_else(terms: &mut TermStore, call: Call) -> Result<Term, Diagnostic> {
    let [condition, a, b] = call.exactly()?;
    if terms.sort(condition) != Sort::Bool {
        return Err(call.expects("a Boolean condition"));
    }
    let sort = if terms.sort(a) == Sort::Int { terms.sort(b) } else { terms.sort(a) };
    match (coerce(terms, a, sort), coerce(terms, b, sort)) {
        (Some(a), Some(b)) => Ok(terms.ite(condition, a, b)),
        _ => Err(call.expects("branches of one sort")),
    }
}

fn arithmetic(terms: &mut TermStore, call: Call) -> Result<Term, Diagnostic> {
    match (call.name, call.args) {
        (_, []) => Err(call.expects("an argument")),
        ("+", args) => Ok(terms.add_all(args)),
        ("-", &[a]) => Ok(terms.negate(a)),
        ("-", &[a, b]) => Ok(terms.subtract(a, b)),
        ("-", args) => {
            let rest = terms.add_all(&args[1..]);
            Ok(terms.subtract(args[0], rest))
        }
        ("*", _) => call.fold(|a, b| terms.multiply(a, b)),
        ("<", _) => call.chain(terms, TermStore::less),
        ("<=", _) => call.chain(terms, TermStore::at_most),
        (">", _) => call.chain(terms, |terms, a, b| terms.less(b, a)),
        (">=", _) => call.chain(terms, |terms, a, b| terms.at_most(b, a)),
        ("to_real", _) => call.exactly().map(|[a]| terms.as_real(a)),
        ("to_int", _) => call.exactly().map(|[a]| terms.floor(a)),
        ("is_int", _) => call.exactly().map(|[a]| {
            let whole = terms.floor(a);
            terms.equal(whole, a)
        }),
        _ => call.exactly().map(|[a]| {
            let negative = terms.compare_to(a, Relation::Less, &Rational::ZERO);
            let negated = terms.negate(a);
            terms.ite(negative, negated, a)
        }),
    }
}
