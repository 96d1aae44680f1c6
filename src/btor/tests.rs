//! Every operator against machine arithmetic, at every operand of one to three bits.

use super::*;
use crate::problem::Run;

/// The result of `name` on unsigned `a` and `b` of so many bits, and the width of that.
fn reference(name: &str, a: i64, b: i64, width: u32) -> (i64, u32) {
    let size = 1 << width;
    let signed = |x: i64| if x >= size / 2 { x - size } else { x };
    let (x, y) = (signed(a), signed(b));
    let truth = |holds: bool| (i64::from(holds), 1);
    let overflows = |exact: i64| truth(!(-size / 2..size / 2).contains(&exact));
    let turn = b % i64::from(width);
    let word = match name {
        "not" => !a,
        "inc" => a + 1,
        "dec" => a - 1,
        "neg" => -a,
        "and" => a & b,
        "nand" => !(a & b),
        "or" => a | b,
        "nor" => !(a | b),
        "xor" => a ^ b,
        "xnor" => !(a ^ b),
        "add" => a + b,
        "sub" => a - b,
        "mul" => a * b,
        "udiv" => a.checked_div(b).unwrap_or(-1),
        "urem" => a.checked_rem(b).unwrap_or(a),
        "sdiv" => x.checked_div(y).unwrap_or(if x < 0 { 1 } else { -1 }),
        "srem" => x.checked_rem(y).unwrap_or(x),
        "smod" => x.checked_rem(y).map_or(x, |rest| (rest + y) % y),
        "sll" => a << b,
        "srl" => a >> b,
        "sra" => x >> b,
        "rol" => a << turn | a >> (i64::from(width) - turn),
        "ror" => a >> turn | a << (i64::from(width) - turn),
        "concat" => return (a * size + b, 2 * width),
        "redand" => return truth(a == size - 1),
        "redor" => return truth(a != 0),
        "redxor" => return truth(a.count_ones() % 2 == 1),
        "eq" => return truth(a == b),
        "neq" => return truth(a != b),
        "ult" | "usubo" => return truth(a < b),
        "ulte" => return truth(a <= b),
        "ugt" => return truth(a > b),
        "ugte" => return truth(a >= b),
        "slt" => return truth(x < y),
        "slte" => return truth(x <= y),
        "sgt" => return truth(x > y),
        "sgte" => return truth(x >= y),
        "uaddo" => return truth(a + b >= size),
        "umulo" => return truth(a * b >= size),
        "saddo" => return overflows(x + y),
        "ssubo" => return overflows(x - y),
        "smulo" => return overflows(x * y),
        _ => return overflows(x.checked_div(y).unwrap_or(0)),
    };
    (word.rem_euclid(size), width)
}

#[test]
fn operators_compute_what_machines_do() {
    let names = "not inc dec neg and nand or nor xor xnor add sub mul udiv urem sdiv srem smod sll \
        srl sra rol ror concat redand redor redxor eq neq ult ulte ugt ugte slt slte sgt sgte uaddo \
        usubo umulo saddo ssubo smulo sdivo";
    let budget = Budget::unlimited();
    for (name, width) in names.split(' ').flat_map(|name| (1..=3).map(move |width| (name, width))) {
        for (a, b) in (0..1 << width).flat_map(|a| (0..1 << width).map(move |b| (a, b))) {
            let (expected, result_width) = reference(name, a, b, width);
            let second = if operators::shape(name).unwrap().operands == 2 { "4" } else { "" };
            let text = format!(
                "1 sort bitvec {width}\n2 sort bitvec {result_width}\n3 constd 1 {a}\n\
                 4 constd 1 {b}\n5 {name} 2 3 {second}\n6 output 5"
            );
            let mut problem = Problem::default();
            let file = problem.sources.add("test".into(), text.clone());
            read(&mut problem, file, &budget).unwrap();
            let run = Run { states: vec![Vec::new()], ..Run::default() };
            let values =
                problem.evaluate(&[problem.signals[0].value], &run, None, &budget).unwrap();
            assert_eq!(values[0][0].number().to_i64(), Some(expected), "{text}");
        }
    }
}
