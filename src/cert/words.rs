//! Removes machine words from a formula, in one of two ways that both keep its satisfiability.
//!
//! As integers, wrapping becomes a case split or a remainder. As bits, every integer with a range
//! becomes a circuit in two's complement, wide enough for that range, so that nothing overflows.

use num_bigint::BigInt;
use num_traits::{One, Signed};

use super::logic::{FALSE, Logic, Node, Op, Range, Sort, TRUE, Word};
use crate::budget::{Budget, Stop};
use crate::collections::Map;

/// The least significant bit first. The last is the sign, and stands for all higher bits too.
type Bits = Vec<Node>;

struct Expansion<'a> {
    logic: &'a mut Logic,
    as_bits: bool,
    images: Map<Node, Node>,
    bits: Map<Node, Bits>,
    /// Formulas that hold, and are still to be expanded.
    pending: Vec<Node>,
    conjuncts: Vec<Node>,
}

/// A formula without words that is satisfiable if `formula` is.
pub fn expand(
    logic: &mut Logic,
    formula: Node,
    as_bits: bool,
    budget: &Budget,
) -> Result<Node, Stop> {
    let is_bitwise = |&node: &Node| logic[node].op == Op::BitAnd && mask_of(logic, node).is_none();
    let as_bits = as_bits || logic.cone(&[formula], |_| false).iter().any(is_bitwise);
    let (images, bits, conjuncts) = Default::default();
    let mut this = Expansion { logic, as_bits, images, bits, pending: vec![formula], conjuncts };
    while let Some(root) = this.pending.pop() {
        for node in this.logic.cone(&[root], |node| this.images.contains_key(&node)) {
            let image = this.image(node, budget)?;
            this.images.insert(node, image);
        }
        this.conjuncts.push(this.images[&root]);
    }
    Ok(this.logic.all(this.conjuncts))
}

/// Whether `formula` multiplies or divides by a word that is no constant.
pub fn has_product(logic: &Logic, formula: Node) -> bool {
    let varies = |&arg: &Node| logic.value(arg).is_none() && logic[arg].range.is_some();
    logic.cone(&[formula], |_| false).into_iter().any(|node| match logic[node].op {
        Op::Multiply => logic[node].args.iter().all(varies),
        Op::Div => varies(&logic[node].args[1]),
        _ => false,
    })
}

/// The position and the value of an argument of `node` that is a constant.
fn mask_of(logic: &Logic, node: Node) -> Option<(usize, BigInt)> {
    let mut args = logic[node].args.iter().enumerate();
    args.find_map(|(position, &arg)| Some((position, logic.value(arg)?.to_integer())))
}

/// The bits of `number` that `mask` has. Those from position k up are worth 2^k (number div 2^k),
/// which is added where a run of ones starts and subtracted where it has ended.
fn masked(logic: &mut Logic, number: Node, mask: &BigInt) -> Node {
    let mut summands = vec![logic.integer(0); 2];
    for position in 0..=mask.bits() {
        if mask.bit(position) != (position > 0 && mask.bit(position - 1)) {
            let weight = BigInt::one() << position;
            let power = logic.integer(weight.clone());
            let above = logic.make(Op::Div, vec![number, power]);
            summands.push(logic.scaled(if mask.bit(position) { weight } else { -weight }, above));
        }
    }
    logic.make(Op::Add, summands)
}

fn bit(bits: &[Node], position: usize) -> Node {
    bits[position.min(bits.len() - 1)]
}

impl Expansion<'_> {
    fn image(&mut self, node: Node, budget: &Budget) -> Result<Node, Stop> {
        budget.spend(100)?;
        let (op, args) = (self.logic[node].op.clone(), self.logic[node].args.clone());
        let images: Vec<Node> = args.iter().map(|arg| self.images[arg]).collect();
        let plain = match op {
            Op::Wrap(word) => self.wrapped(word, args[0], images[0]),
            Op::BitAnd if !self.as_bits => match mask_of(self.logic, node) {
                Some((position, mask)) => masked(self.logic, images[1 - position], &mask),
                None => unreachable!("such a formula is expanded as bits"),
            },
            _ => self.logic.make(op.clone(), images),
        };
        let range = self.logic[node].range.clone();
        if !self.as_bits {
            if let (Op::Symbol(_), Some(range)) = (op, range) {
                self.conjuncts.push(self.logic.between(plain, range));
            }
            return Ok(plain);
        }
        let operands: Vec<Bits> = args.iter().filter_map(|a| self.bits.get(a).cloned()).collect();
        let Some(range) = range else {
            return Ok(match (op, &operands[..]) {
                (op @ (Op::Equal | Op::AtMost), [a, b]) => self.compare(&op, a, b),
                _ => plain,
            });
        };
        let bits = match self.circuit(node, &operands, width(&range), budget)? {
            Some(bits) => bits,
            None => self.new_bits(node, &range, plain),
        };
        let is_plain = matches!(op, Op::Number(_) | Op::If | Op::Add);
        let image = if is_plain { plain } else { self.value(&bits) };
        self.bits.insert(node, bits);
        Ok(image)
    }

    /// The value of `word` that is congruent to `image`, which stands for `operand`.
    fn wrapped(&mut self, word: Word, operand: Node, image: Node) -> Node {
        let (logic, (low, high), modulus) = (&mut *self.logic, word.range(), word.modulus());
        if !logic.is_within(operand, &(&low - &modulus, &high + &modulus)) {
            let (offset, modulus) = (logic.shifted(image, -low), logic.integer(modulus));
            let turns = logic.make(Op::Div, vec![offset, modulus]);
            return logic.remainder(image, modulus, turns);
        }
        let mut result = image;
        if !logic.is_within(operand, &(&low - &modulus, high.clone())) {
            let (high, lowered) = (logic.integer(high.clone()), logic.shifted(image, -&modulus));
            let fits = logic.at_most(image, high);
            result = logic.choose(fits, result, lowered);
        }
        if !logic.is_within(operand, &(low.clone(), &high + &modulus)) {
            let (low, raised) = (logic.integer(low), logic.shifted(image, modulus));
            let fits = logic.at_most(low, image);
            result = logic.choose(fits, result, raised);
        }
        result
    }

    /// The bits of a node with a range, if a circuit gives them from those of its `operands`.
    fn circuit(
        &mut self,
        node: Node,
        operands: &[Bits],
        width: usize,
        budget: &Budget,
    ) -> Result<Option<Bits>, Stop> {
        let (logic, positions) = (&mut *self.logic, 0..width);
        let args = logic[node].args.clone();
        let last = args.last().and_then(|&last| logic.value(last)).map(|n| n.numer().clone());
        Ok(Some(match (logic[node].op.clone(), operands) {
            (Op::Number(number), _) => {
                positions.map(|i| if number.numer().bit(i as u64) { TRUE } else { FALSE }).collect()
            }
            (Op::If, [.., a, b]) => {
                let test = self.images[&args[0]];
                positions.map(|i| logic.choose(test, bit(a, i), bit(b, i))).collect()
            }
            (Op::BitAnd, [a, b]) => positions.map(|i| logic.all([bit(a, i), bit(b, i)])).collect(),
            (Op::Wrap(word), [a]) => {
                let kept = (0..word.width as usize).map(|i| bit(a, i));
                kept.chain((!word.signed).then_some(FALSE)).collect()
            }
            (Op::Add, _) => operands.iter().fold(vec![FALSE], |a, b| self.add(&a, b, FALSE, width)),
            (Op::Multiply, [a, b]) if last.is_some() => self.multiply(b, a, width, budget)?,
            (Op::Multiply, [a, b]) => self.multiply(a, b, width, budget)?,
            (Op::Div, [a, _]) => {
                let power = last.filter(|n| n.is_positive() && n.magnitude().count_ones() == 1);
                let Some(shift) = power.and_then(|n| n.trailing_zeros()) else { return Ok(None) };
                positions.map(|i| bit(a, i + shift as usize)).collect()
            }
            _ => return Ok(None),
        }))
    }

    /// New variables as the bits of `node`, which is `plain` as a number.
    fn new_bits(&mut self, node: Node, range: &Range, plain: Node) -> Bits {
        let variable = self.logic.as_variable(node).map(|symbol| symbol.name.clone());
        let (name, width) = (variable.as_deref().unwrap_or("word"), width(range));
        let mut bits: Bits = (0..width)
            .map(|i| self.logic.variable(format!("{name} bit {i}"), Sort::Bool))
            .collect();
        let (low, _) = range;
        if !low.is_negative() {
            bits[width - 1] = FALSE;
        }
        if self.logic[node].op == Op::Div {
            // The circuits that read the quotient are only wide enough for its range.
            self.pending
                .extend([self.logic.definition(node), self.logic.between(node, range.clone())]);
        } else if variable.is_none() {
            let value = self.value(&bits);
            self.conjuncts.push(self.logic.equal(value, plain));
        }
        bits
    }

    fn value(&mut self, bits: &[Node]) -> Node {
        let mut summands = vec![self.logic.integer(0)];
        for (position, &bit) in bits.iter().enumerate() {
            let weight = BigInt::one() << position;
            let weight =
                self.logic.integer(if position + 1 < bits.len() { weight } else { -weight });
            summands.push(self.logic.choose(bit, weight, summands[0]));
        }
        self.logic.make(Op::Add, summands)
    }

    fn add(&mut self, a: &[Node], b: &[Node], mut carry: Node, width: usize) -> Bits {
        let column = |position| {
            let (a, b) = (bit(a, position), bit(b, position));
            let agree = self.logic.equal(a, b);
            let sum = self.logic.equal(agree, carry);
            carry = self.logic.choose(agree, a, carry);
            sum
        };
        (0..width).map(column).collect()
    }

    /// Adds a shifted `b` for each bit of `a`. The sign's weight is negative, so its row is
    /// subtracted; a run of set bits up to the sign counts as the sign alone.
    fn multiply(
        &mut self,
        mut a: &[Node],
        b: &[Node],
        width: usize,
        budget: &Budget,
    ) -> Result<Bits, Stop> {
        while matches!(a, [.., below, sign] if below == sign) {
            a = &a[..a.len() - 1];
        }
        let mut sum = vec![FALSE];
        for (shift, &factor) in a.iter().enumerate().filter(|&(_, &factor)| factor != FALSE) {
            budget.spend(500 * width as u64)?;
            let is_added = if shift + 1 < a.len() { TRUE } else { FALSE };
            let mut row = Vec::new();
            for position in 0..width {
                let shifted = position.checked_sub(shift).map_or(FALSE, |i| bit(b, i));
                let product = self.logic.all([factor, shifted]);
                row.push(self.logic.equal(product, is_added));
            }
            let carry = self.logic.not(is_added);
            sum = self.add(&sum, &row, carry, width);
        }
        Ok(sum)
    }

    /// The highest bit at which the two differ decides; at the sign, the other way round.
    fn compare(&mut self, op: &Op, a: &[Node], b: &[Node]) -> Node {
        let width = a.len().max(b.len());
        (0..width).fold(TRUE, |below, position| {
            let (a, b) = (bit(a, position), bit(b, position));
            let agree = self.logic.equal(a, b);
            match op {
                Op::Equal => self.logic.all([agree, below]),
                _ => self.logic.choose(agree, below, if position + 1 < width { b } else { a }),
            }
        })
    }
}

/// How many bits, with the sign, hold every integer of a range.
fn width((low, high): &Range) -> usize {
    let size = |n: &BigInt| if n.is_negative() { (!n).bits() } else { n.bits() };
    size(low).max(size(high)) as usize + 1
}
