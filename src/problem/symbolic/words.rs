//! The operations of SMT-LIB on machine words, whose unsigned numbers are vectors of diagrams.

use crate::bdd::{Bdd, Manager, Word};
use crate::budget::{Budget, Stop};
use crate::term::BitOp;

#[derive(Clone, Copy)]
pub struct Operand<'a> {
    pub value: &'a Word,
    pub width: u32,
}

impl Operand<'_> {
    fn signed(self) -> Word {
        self.value.signed(self.width)
    }

    fn bits(self) -> impl Iterator<Item = Bdd> {
        (0..self.width as usize).map(move |at| self.value.bit(at))
    }
}

/// `op` on its first and last operands. A comparison gives 0 or 1.
pub fn apply(
    manager: &mut Manager,
    op: BitOp,
    [a, b]: [Operand; 2],
    budget: &Budget,
) -> Result<Word, Stop> {
    let (width, zero) = (a.width, Word::unsigned([]));
    let mut bitwise = |gate: fn(&mut Manager, Bdd, Bdd, &Budget) -> Result<Bdd, Stop>| {
        let bits = a.bits().zip(b.bits()).map(|(x, y)| gate(manager, x, y, budget));
        Ok::<_, Stop>(Word::unsigned(bits.collect::<Result<Vec<_>, _>>()?))
    };
    let unwrapped = match op {
        BitOp::And => bitwise(Manager::and)?,
        BitOp::Or => bitwise(Manager::or)?,
        BitOp::Xor => bitwise(Manager::xor)?,
        BitOp::Not => Word::unsigned(a.bits().map(|bit| !bit)),
        BitOp::Negate => manager.add(&zero, a.value, true, budget)?,
        BitOp::Add | BitOp::Subtract => {
            manager.add(a.value, b.value, op == BitOp::Subtract, budget)?
        }
        BitOp::Multiply => manager.multiply(a.value, b.value, budget)?,
        BitOp::UnsignedDivide => divide(manager, a.value, b.value, budget)?.quotient,
        BitOp::UnsignedRemainder => divide(manager, a.value, b.value, budget)?.remainder,
        BitOp::SignedDivide | BitOp::SignedRemainder | BitOp::SignedModulo => {
            divide_signed(manager, op, &a.signed(), &b.signed(), budget)?
        }
        BitOp::ShiftLeft | BitOp::LogicalShiftRight => {
            shift(manager, op, a.value.clone(), b, budget)?
        }
        BitOp::ArithmeticShiftRight => shift(manager, op, a.signed(), b, budget)?,
        BitOp::Concat => return Ok(Word::unsigned(b.bits().chain(a.bits()))),
        BitOp::Extract { high, low } => {
            return Ok(Word::unsigned((low..=high).map(|at| a.value.bit(at as usize))));
        }
        BitOp::ZeroExtend(_) | BitOp::ToNatural => return Ok(a.value.clone()),
        BitOp::SignExtend(more) => return Ok(a.signed().wrapped(width + more)),
        BitOp::FromInteger(width) => return Ok(a.value.wrapped(width)),
        BitOp::UnsignedLess => Word::unsigned([manager.less(a.value, b.value, budget)?]),
        BitOp::SignedLess => Word::unsigned([manager.less(&a.signed(), &b.signed(), budget)?]),
    };
    Ok(unwrapped.wrapped(width))
}

struct Division {
    quotient: Word,
    remainder: Word,
}

/// Of natural numbers. A divisor of zero gives all ones, and the dividend.
fn divide(manager: &mut Manager, a: &Word, b: &Word, budget: &Budget) -> Result<Division, Stop> {
    let quotient = manager.divide(a, b, budget)?;
    let product = manager.multiply(&quotient, b, budget)?;
    let remainder = manager.add(a, &product, true, budget)?;
    let is_zero = manager.is_zero(b, budget)?;
    let quotient = manager.select(is_zero, &Word::constant(&(-1).into()), &quotient, budget)?;
    Ok(Division { quotient, remainder })
}

fn negated_if(
    manager: &mut Manager,
    condition: Bdd,
    a: &Word,
    budget: &Budget,
) -> Result<Word, Stop> {
    let opposite = manager.add(&Word::unsigned([]), a, true, budget)?;
    manager.select(condition, &opposite, a, budget)
}

fn divide_signed(
    manager: &mut Manager,
    op: BitOp,
    a: &Word,
    b: &Word,
    budget: &Budget,
) -> Result<Word, Stop> {
    let dividend = negated_if(manager, a.is_negative(), a, budget)?;
    let divisor = negated_if(manager, b.is_negative(), b, budget)?;
    let Division { quotient, remainder } = divide(manager, &dividend, &divisor, budget)?;
    let signs_differ = manager.xor(a.is_negative(), b.is_negative(), budget)?;
    if op == BitOp::SignedDivide {
        return negated_if(manager, signs_differ, &quotient, budget);
    }
    let remainder = negated_if(manager, a.is_negative(), &remainder, budget)?;
    if op == BitOp::SignedRemainder {
        return Ok(remainder);
    }
    let is_exact = manager.is_zero(&remainder, budget)?;
    let needs_divisor = manager.and(signs_differ, !is_exact, budget)?;
    let adjusted = manager.add(&remainder, b, false, budget)?;
    manager.select(needs_divisor, &adjusted, &remainder, budget)
}

/// A barrel shifter. To the right, `word` is filled with its sign.
fn shift(
    manager: &mut Manager,
    op: BitOp,
    mut word: Word,
    by: Operand,
    budget: &Budget,
) -> Result<Word, Stop> {
    let width = by.width as usize;
    for (stage, is_enabled) in by.bits().enumerate().filter(|&(_, bit)| bit != Bdd::FALSE) {
        let distance = width.min(1 << stage.min(31));
        let moved = (0..=width).map(|at| match op {
            BitOp::ShiftLeft => at.checked_sub(distance).map_or(Bdd::FALSE, |from| word.bit(from)),
            _ => word.bit(at + distance),
        });
        word = manager.select(
            is_enabled,
            &Word::unsigned(moved).signed(by.width + 1),
            &word,
            budget,
        )?;
    }
    Ok(word)
}
