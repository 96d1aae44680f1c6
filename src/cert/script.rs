//! Obligations as SMT-LIB 2.6, for other solvers. `verify` does not use this.

use std::fmt::Write;

use num_traits::Signed;

use super::Fault;
use super::format::OPERATORS;
use super::logic::{Logic, Node, Op, Sort};
use crate::collections::Set;

/// Text as it may stand in a comment or a quoted symbol.
pub fn plain(text: &str) -> String {
    text.replace(|c: char| !c.is_ascii() || c.is_ascii_control() || c == '|' || c == '\\', "?")
}

fn sort_name(sort: Sort) -> &'static str {
    match sort {
        Sort::Bool => "Bool",
        Sort::Real | Sort::Float(_) => "Real",
        Sort::Int | Sort::Word(_) => "Int",
        Sort::Array(_) => unreachable!("an obligation has no arrays"),
    }
}

fn symbol(logic: &Logic, id: usize) -> String {
    format!("|{}!{id}|", plain(&logic.symbols[id].name))
}

/// A node where one of `sort` is expected.
fn operand(logic: &Logic, node: Node, sort: Sort) -> String {
    let name = match &logic[node].op {
        Op::Truth(truth) => return truth.to_string(),
        Op::Number(number) => {
            let (size, denominator) = (number.numer().abs(), number.denom());
            let text = match sort {
                Sort::Real if number.is_integer() => format!("{size}.0"),
                Sort::Real => format!("(/ {size}.0 {denominator}.0)"),
                _ => size.to_string(),
            };
            return if number.is_negative() { format!("(- {text})") } else { text };
        }
        &Op::Symbol(id) if logic[node].args.is_empty() => symbol(logic, id),
        _ => format!("t{}", node.0),
    };
    if sort == Sort::Real && logic[node].sort == Sort::Int {
        format!("(to_real {name})")
    } else {
        name
    }
}

fn application(logic: &Logic, node: Node) -> Option<String> {
    let (op, args) = (&logic[node].op, &logic[node].args);
    let has_real = *op == Op::Divide || args.iter().any(|&arg| logic[arg].sort == Sort::Real);
    let sort = if has_real { Sort::Real } else { Sort::Int };
    let expected = |position: usize| match *op {
        Op::Symbol(id) if matches!(logic.symbols[id].parameters[position], Sort::Float(_)) => {
            Sort::Real
        }
        Op::Symbol(id) => logic.symbols[id].parameters[position],
        Op::Round(_) | Op::Root(_) => Sort::Real,
        _ => sort,
    };
    let operands: Vec<String> =
        args.iter().zip(0..).map(|(&arg, i)| operand(logic, arg, expected(i))).collect();
    let name = match *op {
        Op::Symbol(id) => symbol(logic, id),
        Op::Round(format) | Op::Root(format) => {
            let precision = format.precision();
            let exponent_bits = i64::from(format.width()) - precision;
            let mut float = format!("((_ to_fp {exponent_bits} {precision}) RNE {})", operands[0]);
            if *op == Op::Root(format) {
                float = format!("(fp.sqrt RNE {float})");
            }
            let top = num_bigint::BigInt::from(1) << format.top();
            return Some(format!(
                "(let ((f {float})) (ite (fp.isNaN f) 0.0 (ite (fp.isInfinite f) \
                 (ite (fp.isNegative f) (- {top}.0) {top}.0) (fp.to_real f))))"
            ));
        }
        Op::Floor => "to_int".into(),
        Op::BitAnd | Op::Math(_) => return None,
        _ => OPERATORS.iter().find(|entry| entry.1 == *op)?.0.into(),
    };
    let text = format!("({name} {})", operands.join(" "));
    let zero = if has_real { "0.0" } else { "0" };
    Some(match op {
        Op::Divide | Op::Div => format!("(ite (= {} {zero}) {zero} {text})", operands[1]),
        _ => text,
    })
}

/// The commands that ask whether `formula`, which has no words, is satisfiable.
pub fn query(title: &str, logic: &Logic, formula: Node) -> Result<String, Fault> {
    let (mut text, mut declared) =
        (format!("\n; {}\n(set-logic ALL)\n", plain(title)), Set::default());
    for node in logic.cone(&[formula], |_| false) {
        let sort = sort_name(logic[node].sort);
        if let Op::Symbol(id) = logic[node].op
            && declared.insert(id)
        {
            let parameters: Vec<&str> =
                logic.symbols[id].parameters.iter().map(|&s| sort_name(s)).collect();
            _ = writeln!(
                text,
                "(declare-fun {} ({}) {sort})",
                symbol(logic, id),
                parameters.join(" ")
            );
        }
        if !logic[node].args.is_empty() {
            let body = application(logic, node).ok_or_else(|| {
                Fault::unchecked("it has a quantifier or a mathematical function")
            })?;
            _ = writeln!(text, "(define-fun t{} () {sort} {body})", node.0);
        }
    }
    Ok(text + &format!("(assert {})\n(check-sat)\n(reset)\n", operand(logic, formula, Sort::Bool)))
}
