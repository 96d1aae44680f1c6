//! Cases for the rules that have a side condition. A certificate cannot reach those with a wrong
//! hint, since `verify` finds the hints itself; so here the kernel is called directly.

use std::cell::RefCell;

use super::Finding;
use crate::budget::Budget;
use crate::cert::kernel::{self, Image, Kernel, Line, Polynomial, Side};
use crate::cert::logic::{FALSE, Logic, Math, Node, Number, Op, Sort, Symbol, TRUE};
use crate::cert::resolution::{Chain, Clauses, Lit};
use crate::cert::rounding::{Format, Point, Rule};

/// The findings about one requirement.
struct Cases<'a> {
    requirement: &'static str,
    findings: &'a mut Vec<Finding>,
}

impl Cases<'_> {
    fn accept(&mut self, title: &'static str, is_admitted: bool) {
        let fault = (!is_admitted).then(|| "the kernel refused it".to_owned());
        self.findings.push(Finding {
            requirement: self.requirement,
            expected: "accept",
            title,
            fault,
        });
    }

    fn reject(&mut self, title: &'static str, is_admitted: bool) {
        let fault = is_admitted.then(|| "the kernel admitted it".to_owned());
        self.findings.push(Finding {
            requirement: self.requirement,
            expected: "reject",
            title,
            fault,
        });
    }
}

pub fn findings(budget: &Budget) -> Vec<Finding> {
    let mut findings = Vec::new();
    ending(Cases { requirement: "K1", findings: &mut findings }, budget);
    resolution(Cases { requirement: "K2", findings: &mut findings }, budget);

    let mut logic = Logic::default();
    let terms = Terms::new(&mut logic);
    let formula = terms.mentioned(&mut logic);
    let findings = RefCell::new(findings);
    type Rules = fn(Cases, &mut Kernel, &Terms);
    let rules: [(&str, Rules); 6] = [
        ("K3", farkas),
        ("K4", cut),
        ("K5", congruence),
        ("K8", taylor),
        ("K9", relations),
        ("K10", rounding),
    ];
    let prover = |kernel: &mut Kernel, _: &Budget| {
        for (requirement, rule) in rules {
            rule(Cases { requirement, findings: &mut findings.borrow_mut() }, kernel, &terms);
        }
        Ok(())
    };
    let is_refuted = kernel::refute(&mut logic, formula, &prover, budget).is_ok();
    let mut findings = findings.into_inner();
    Cases { requirement: "K1", findings: &mut findings }
        .reject("lemmas alone, of a formula that has a solution", is_refuted);
    findings
}

fn ending(mut cases: Cases, budget: &Budget) {
    // The clauses of a constant formula are the truth and that formula.
    let is_refuted = |formula, chains: &[Chain]| {
        let prover = |kernel: &mut Kernel, _: &Budget| {
            chains.iter().for_each(|chain| _ = kernel.derive(chain));
            Ok(())
        };
        kernel::refute(&mut Logic::default(), formula, &prover, budget).is_ok()
    };
    let empty = [Chain { clause: Vec::new(), premises: vec![0, 1] }];
    cases.accept("the empty clause, from false", is_refuted(FALSE, &empty));
    cases.reject("the empty clause, from true", is_refuted(TRUE, &empty));
    cases.reject("a prover that only says that it is done", is_refuted(FALSE, &[]));
}

fn resolution(mut cases: Cases, budget: &Budget) {
    let [a, b, c, unknown] = [0, 1, 2, 3].map(|variable| Lit::new(variable, true));
    let derives = |clause: &[Lit], premises: &[usize]| {
        let mut clauses = Clauses::default();
        (0..3).for_each(|_| _ = clauses.new_variable());
        [[a, b], [!a, b], [!b, c]].iter().for_each(|given| _ = clauses.add(given));
        clauses.derive(&Chain { clause: clause.into(), premises: premises.into() }, budget).is_ok()
    };
    cases.accept("a chain of units that ends in a conflict", derives(&[c], &[2, 0, 1]));
    cases.reject("a chain that stops before the conflict", derives(&[c], &[2, 0]));
    cases.reject("a premise with two literals left", derives(&[c], &[0, 1, 2]));
    cases.reject("a clause that does not follow", derives(&[a], &[0, 2, 1]));
    cases.reject("the empty clause, from satisfiable ones", derives(&[], &[0, 1, 2]));
    cases.reject("a clause as its own premise", derives(&[a], &[3]));
    cases.reject("a variable that does not exist", derives(&[c, unknown], &[2, 0, 1]));
}

/// What the cases speak of.
struct Terms {
    integers: [Node; 2],
    real: Node,
    /// Two functions, each applied to both integers.
    f: [Node; 2],
    g: [Node; 2],
    exp: [Node; 2],
    log: Node,
    /// Roundings to both formats.
    singles: [Node; 2],
    double: Node,
}

impl Terms {
    fn new(logic: &mut Logic) -> Terms {
        let integers = [(); 2].map(|()| logic.variable(String::new(), Sort::Int));
        let real = logic.variable(String::new(), Sort::Real);
        let [f, g] = [(); 2].map(|()| {
            let parameters = vec![Sort::Int];
            logic.symbols.push(Symbol { name: String::new(), parameters, sort: Sort::Int });
            Op::Symbol(logic.symbols.len() - 1)
        });
        let mut apply = |op: Op| integers.map(|integer| logic.make(op.clone(), vec![integer]));
        Terms {
            integers,
            real,
            f: apply(f),
            g: apply(g),
            exp: apply(Op::Math(Math::Exp)),
            log: apply(Op::Math(Math::Log))[0],
            singles: apply(Op::Round(Format::Single)),
            double: apply(Op::Round(Format::Double))[1],
        }
    }

    /// A formula that has them all, and a solution.
    fn mentioned(&self, logic: &mut Logic) -> Node {
        let all = [self.integers, self.f, self.g, self.exp, self.singles, [self.log, self.double]];
        let sum = logic.make(Op::Add, all.concat());
        logic.at_most(sum, self.real)
    }
}

fn number(value: i64) -> Number {
    Number::from_integer(value.into())
}

/// The literal for `Σ factor · variable + constant <= 0`.
fn atom(kernel: &mut Kernel, summands: &[(i64, Node)], constant: i64) -> Lit {
    let mut terms = vec![(Vec::new(), number(constant))];
    for &(factor, variable) in summands {
        let Image::Number(image) = kernel.image(variable) else { unreachable!("it is a number") };
        terms.extend(image.terms().map(|(monomial, own)| (monomial, own * number(factor))));
    }
    kernel.atom(Polynomial::from_terms(terms), false)
}

fn sums(kernel: &mut Kernel, literals: &[Lit], weights: &[i64]) -> bool {
    let weighted = literals.iter().copied().zip(weights.iter().map(|&weight| number(weight)));
    kernel.add_farkas(&weighted.collect::<Vec<_>>()).is_ok()
}

fn farkas(mut cases: Cases, kernel: &mut Kernel, terms: &Terms) {
    let [x, y] = [terms.integers[0], terms.real];
    let sum = atom(kernel, &[(1, x), (2, y)], 0);
    let [x_positive, x_natural] = [1, 0].map(|least| atom(kernel, &[(-1, x)], least));
    let y_natural = atom(kernel, &[(-1, y)], 0);
    let absurd = [sum, x_positive, y_natural];
    cases.accept("x + 2y <= 0, x >= 1 and y >= 0", sums(kernel, &absurd, &[1, 1, 2]));
    cases.reject("weights that leave an unknown", sums(kernel, &absurd, &[1, 1, 1]));
    cases.reject("a sum that gives 0 <= 0", sums(kernel, &[sum, x_natural, y_natural], &[1, 1, 2]));
    cases.reject("a negative weight", sums(kernel, &[x_positive, x_natural], &[1, -1]));
}

fn cut(mut cases: Cases, kernel: &mut Kernel, terms: &Terms) {
    let mut is_no_half = |x| {
        let sides = [1, -1].map(|sign| atom(kernel, &[(2 * sign, x)], -sign));
        sums(kernel, &sides, &[1, 1])
    };
    cases.accept("no integer is 1/2", is_no_half(terms.integers[0]));
    cases.reject("no real is 1/2", is_no_half(terms.real));
    let mut has_gap = |x| {
        let sides = [atom(kernel, &[(1, x)], 0), atom(kernel, &[(-1, x)], 1)];
        sums(kernel, &sides.map(|side| !side), &[1, 1])
    };
    cases.accept("no integer is between 0 and 1", has_gap(terms.integers[0]));
    cases.reject("no real is between 0 and 1", has_gap(terms.real));
}

fn congruence(mut cases: Cases, kernel: &mut Kernel, Terms { integers, f, g, .. }: &Terms) {
    let mut admits = |a, b| kernel.add_congruence(a, b).is_ok();
    cases.accept("two applications of one function", admits(f[0], f[1]));
    cases.reject("applications of two functions", admits(f[0], g[1]));
    cases.reject("two variables", admits(integers[0], integers[1]));
}

fn taylor(mut cases: Cases, kernel: &mut Kernel, terms: &Terms) {
    let mut admits = |slope, offset, side| {
        let [centre, slope, offset] = [0, slope, offset].map(number);
        let line = Line { centre, end: None, direction: Side::Above, slope, offset, side };
        kernel.add_line(terms.exp[0], &line).is_ok()
    };
    cases.accept("exp x >= x + 1 from 0 on", admits(1, 1, Side::Below));
    cases.reject("a line that is too steep", admits(2, 1, Side::Below));
    cases.reject("a line that starts too high", admits(1, 2, Side::Below));
    cases.reject("a line on the wrong side", admits(1, 1, Side::Above));
}

fn relations(mut cases: Cases, kernel: &mut Kernel, Terms { f, exp, log, .. }: &Terms) {
    let mut admits = |a, b| kernel.add_relation(a, b).is_ok();
    cases.accept("the order of two exponentials", admits(exp[0], exp[1]));
    cases.reject("the order of an exponential and a logarithm", admits(exp[1], *log));
    cases.reject("the order of an uninterpreted function", admits(f[0], f[1]));
}

fn rounding(mut cases: Cases, kernel: &mut Kernel, Terms { f, singles, double, .. }: &Terms) {
    let point = |node| Point { node, is_result: false, is_negated: false };
    let mut admits = |rule| kernel.add_rounding(&rule) == Ok(true);
    let order = |other| Rule::Order(point(singles[0]), point(other));
    cases.accept("the order of roundings to one format", admits(order(singles[1])));
    cases.reject("the order of roundings to two formats", admits(order(*double)));
    cases.reject("the error of what is no rounding", admits(Rule::Relative(f[0])));
}
