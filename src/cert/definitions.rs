//! What is known of the operators that the kernel takes for unknowns: quotients, floors and
//! mathematical functions.

use super::logic::{Logic, Math, Node, Op, TRUE};

impl Logic {
    /// That `x` is in the domain of `function`.
    pub fn domain(&mut self, function: Math, x: Node) -> Node {
        let zero = self.integer(0);
        match function {
            Math::Sqrt => self.at_most(zero, x),
            Math::Log => self.less(zero, x),
            Math::Asin => self.between(x, ((-1).into(), 1.into())),
            Math::Exp | Math::Sin | Math::Cos | Math::Atan | Math::Erf => TRUE,
        }
    }

    /// The range of `y`, which is `function` of `x` in its domain, and how it undoes an inverse.
    fn range_of_function(&mut self, function: Math, x: Node, y: Node) -> Node {
        let zero = self.integer(0);
        let range = match function {
            Math::Sqrt => {
                let square = self.make(Op::Multiply, vec![y, y]);
                let sides = [self.at_most(zero, y), self.equal(square, x)];
                self.all(sides)
            }
            Math::Exp => self.less(zero, y),
            Math::Log => TRUE,
            Math::Sin | Math::Cos | Math::Erf => self.between(y, ((-1).into(), 1.into())),
            // π/2 is less than 1.5707963268.
            Math::Atan | Math::Asin => {
                let scaled = self.scaled(10_000_000_000_i64, y);
                self.between(scaled, ((-15_707_963_268_i64).into(), 15_707_963_268_i64.into()))
            }
        };
        let (Op::Math(inner), &[original]) = (self[x].op.clone(), &self[x].args[..]) else {
            return range;
        };
        if !matches!(
            (function, inner),
            (Math::Exp, Math::Log) | (Math::Log, Math::Exp) | (Math::Sin, Math::Asin)
        ) {
            return range;
        }
        let [is_defined, is_undone] = [self.domain(inner, original), self.equal(y, original)];
        let undone = self.implies(is_defined, is_undone);
        self.all([range, undone])
    }

    /// What determines a quotient, a floor or a square root, given its arguments, and what limits
    /// another function; true for any other node.
    pub fn definition(&mut self, node: Node) -> Node {
        let zero = self.integer(0);
        match (self[node].op.clone(), &self[node].args[..]) {
            (Op::Floor, &[a]) => {
                let successor = self.shifted(node, 1);
                let sides = [self.at_most(node, a), self.less(a, successor)];
                self.all(sides)
            }
            (Op::Math(function), &[x]) => {
                let inside = self.range_of_function(function, x, node);
                let [is_defined, is_zero] = [self.domain(function, x), self.equal(node, zero)];
                self.choose(is_defined, inside, is_zero)
            }
            (op @ (Op::Divide | Op::Div), &[a, b]) => {
                let (rest, negated) = (self.remainder(a, b, node), self.scaled(-1, b));
                let below = [self.less(rest, b), self.less(rest, negated)];
                let fits = match op {
                    Op::Div => [self.at_most(zero, rest), self.any(below)],
                    _ => [self.equal(rest, zero), TRUE],
                };
                let [by_zero, is_zero, fits] =
                    [self.equal(b, zero), self.equal(node, zero), self.all(fits)];
                self.choose(by_zero, is_zero, fits)
            }
            _ => TRUE,
        }
    }
}
