//! The operators on the values of one step, as `docs/lustre.md` defines them.

use crate::syntax::{Operator, Type, Value, WIDTH};

/// `number` as a value of `ty`.
fn wrapped(ty: Type, number: i64) -> i64 {
    match ty {
        Type::Signed | Type::Unsigned => {
            let least = ty.values().start;
            (number - least).rem_euclid(1 << WIDTH) + least
        }
        _ => number,
    }
}

fn arithmetic(operator: &str, ty: Type, a: i64, b: i64) -> i64 {
    match operator {
        "+" => a + b,
        "-" => a - b,
        "*" => a * b,
        "div" if ty == Type::Int => a.div_euclid(b),
        "mod" if ty == Type::Int => a.rem_euclid(b),
        "div" => a.checked_div(b).unwrap_or(if a < 0 { 1 } else { -1 }),
        "mod" => a.checked_rem(b).unwrap_or(a),
        "&&" => a & b,
        "||" => a | b,
        "lsh" => a << b,
        "rsh" => a >> b,
        _ => panic!("no operator is written {operator}"),
    }
}

pub fn apply(operator: Operator, ty: Type, [a, b, c]: [Value; 3]) -> Value {
    let truth = |holds: bool| [holds.into(), 0];
    let [x, y, z] = [a[0], b[0], c[0]];
    let with = |mut whole: Value, position: usize, part: i64| {
        whole[position] = part;
        whole
    };
    match operator {
        Operator::Infix("and") => truth(x + y == 2),
        Operator::Infix("or") => truth(x + y > 0),
        Operator::Infix("=>" | "<=") => truth(x <= y),
        Operator::Infix("xor" | "<>") => truth(a != b),
        Operator::Infix("=") => truth(a == b),
        Operator::Infix("<") => truth(x < y),
        Operator::Infix(">") => truth(x > y),
        Operator::Infix(">=") => truth(x >= y),
        Operator::Infix(other) => [wrapped(ty, arithmetic(other, ty, x, y)), 0],
        Operator::Not => truth(x == 0),
        Operator::Negate => [wrapped(ty, -x), 0],
        Operator::Complement => [wrapped(ty, !x), 0],
        Operator::If => [c, b][x as usize],
        Operator::AtMostOne => truth(x + y + z <= 1),
        Operator::Convert(target) => [wrapped(target, x), 0],
        Operator::Build(_) => [x, y],
        Operator::Field(position) => [a[position], 0],
        Operator::WithField(position) => with(a, position, y),
        // Only JKind's dialect gets an index out of range, and there it means the last element.
        Operator::Index => [a[usize::from(y != 0)], 0],
        Operator::Update if (0..2).contains(&y) => with(a, y as usize, z),
        Operator::Update => a,
        Operator::Elementwise(symbol) | Operator::Mapped(symbol) => {
            [0, 1].map(|at| arithmetic(symbol, Type::Int, a[at], b[at]).rem_euclid(3))
        }
        Operator::Reduce => [x - b[0] - b[1], 0],
        Operator::Count => truth((1..=2).contains(&(x + y + z))),
        Operator::Total => [a[0] + a[1], 0],
        Operator::Reverse => [a[1], a[0]],
        Operator::Splice => [a[1], b[0]],
        Operator::Match => [if x == 1 { y } else { 2 }, 0],
        Operator::Member => truth((x == y || x == 0) && x != z),
        Operator::LookUp => [if x == z { y } else { z }, 0],
        Operator::Memory => [if x == z { y } else { 0 }, 0],
        Operator::Any => panic!("a choice is no function of its operands"),
    }
}
