//! The functions of `#open <math>`, in terms of the few that the core has.
//!
//! A call is expanded where it stands, so that the check of its domain knows the conditions around
//! it. Outside its domain a function is unspecified, like a division by zero: any value, but the
//! same for the same arguments.

use super::builder::TRUE;
use super::scope::Context;
use super::{Elaborator, Origin};
use crate::guard::{Fallible, refuse};
use crate::lustre::program::{CheckKind, ExprId, Op};
use crate::lustre::syntax::{MATH_LIBRARY, ast};
use crate::lustre::types::Types;
use crate::lustre::value::Value;
use crate::source::Span;
use crate::term::{Math, Rational};

/// A whole power up to this is a product.
const HIGHEST_PRODUCT: i64 = 16;

/// A function's value, and where that is its value.
struct Partial {
    domain: ExprId,
    value: ExprId,
}

impl Elaborator<'_> {
    /// Whether a declaration is one of the library's, and not the model's own.
    pub fn is_mathematical(&self, declaration: &ast::Node) -> bool {
        self.sources.name(declaration.name.span.file) == MATH_LIBRARY
    }

    /// A call of one of the library's functions.
    pub fn mathematical(
        &mut self,
        callee: ast::Name,
        args: &[ExprId],
        context: Context,
        span: Span,
    ) -> Fallible<ExprId> {
        let name = self.text(callee.symbol).to_owned();
        let wanted = self.globals.nodes[&callee.symbol].signature.inputs.len();
        self.expect_count(wanted, args.len(), callee.span)?;
        if args.iter().any(|&arg| self.type_of(arg) != Types::REAL) {
            // Of these functions, IEEE 754 says how to round only two.
            if matches!(name.as_str(), "sqrt" | "fabs") {
                return self.float_function(name.trim_start_matches('f'), args[0], context, span);
            }
            return refuse(span, format!("`{name}` is defined only on exact reals"));
        }
        let Some(Partial { domain, value }) = self.expansion(&name, args[0], args[args.len() - 1])
        else {
            return refuse(callee.span, format!("the function `{name}` is not supported"));
        };
        if self.rules.runtime_checks.domain {
            self.runtime_check(CheckKind::Domain, domain, context, span)?;
        }
        if domain == TRUE {
            return Ok(value);
        }
        let title = format!("{name} outside its domain");
        let unspecified =
            self.apply(Origin::OutsideDomain(callee.symbol), &title, args, Types::REAL);
        Ok(self.choose(domain, value, unspecified))
    }

    fn real(&mut self, above: i64, below: i64) -> ExprId {
        self.literal(Types::REAL, Value::Number(&Rational::from(above) / &below.into()))
    }

    fn on_reals<const N: usize>(&mut self, op: Op, args: [ExprId; N]) -> ExprId {
        self.make(op, Types::REAL, &args)
    }

    fn primitive(&mut self, function: Math, x: ExprId) -> ExprId {
        self.on_reals(Op::Math(function), [x])
    }

    /// `value`, negated if `is_negative`.
    fn with_sign(&mut self, is_negative: ExprId, value: ExprId) -> ExprId {
        let negated = self.on_reals(Op::Negate, [value]);
        self.choose(is_negative, negated, value)
    }

    fn is_below_zero(&mut self, x: ExprId) -> ExprId {
        let zero = self.real(0, 1);
        self.test(Op::Less, &[x, zero])
    }

    fn is_nonzero(&mut self, x: ExprId) -> ExprId {
        let zero = self.real(0, 1);
        let is_zero = self.test(Op::Equal, &[x, zero]);
        self.not(is_zero)
    }

    fn magnitude(&mut self, x: ExprId) -> ExprId {
        let is_negative = self.is_below_zero(x);
        self.with_sign(is_negative, x)
    }

    fn rounded_down(&mut self, x: ExprId) -> ExprId {
        let whole = self.make(Op::Convert, Types::INT, &[x]);
        self.on_reals(Op::Convert, [whole])
    }

    /// The floor of `|x| + offset`, with the sign of `x`.
    fn rounded_inwards(&mut self, x: ExprId, offset: ExprId) -> ExprId {
        let size = self.magnitude(x);
        let shifted = self.on_reals(Op::Add, [size, offset]);
        let [is_negative, whole] = [self.is_below_zero(x), self.rounded_down(shifted)];
        self.with_sign(is_negative, whole)
    }

    /// `sqrt(x² + addend)`.
    fn root_of_square_plus(&mut self, x: ExprId, addend: ExprId) -> ExprId {
        let square = self.on_reals(Op::Multiply, [x, x]);
        let sum = self.on_reals(Op::Add, [square, addend]);
        self.primitive(Math::Sqrt, sum)
    }

    fn expansion(&mut self, name: &str, x: ExprId, y: ExprId) -> Option<Partial> {
        let [minus_one, zero, one, two] = [-1, 0, 1, 2].map(|number| self.real(number, 1));
        let domain = match name {
            "sqrt" => self.test(Op::AtMost, &[zero, x]),
            "log" | "log2" | "log10" => self.test(Op::Less, &[zero, x]),
            "acosh" => self.test(Op::AtMost, &[one, x]),
            "asin" | "acos" | "atanh" => {
                let op = if name == "atanh" { Op::Less } else { Op::AtMost };
                let sides = [self.test(op.clone(), &[minus_one, x]), self.test(op, &[x, one])];
                self.test(Op::And, &sides)
            }
            "tan" => {
                let cosine = self.primitive(Math::Cos, x);
                self.is_nonzero(cosine)
            }
            "fmod" => self.is_nonzero(y),
            "atan2" => {
                let either = [self.is_nonzero(x), self.is_nonzero(y)];
                self.test(Op::Or, &either)
            }
            "pow" => return Some(self.power(x, y)),
            _ => TRUE,
        };
        let value = match name {
            "fabs" => self.magnitude(x),
            "fmin" | "fmax" => {
                let is_first = self.test(Op::AtMost, &if name == "fmin" { [x, y] } else { [y, x] });
                self.choose(is_first, x, y)
            }
            "floor" => self.rounded_down(x),
            "ceil" => {
                let negated = self.on_reals(Op::Negate, [x]);
                let below = self.rounded_down(negated);
                self.on_reals(Op::Negate, [below])
            }
            "trunc" => self.rounded_inwards(x, zero),
            "round" => {
                let half = self.real(1, 2);
                self.rounded_inwards(x, half)
            }
            "fmod" => {
                let ratio = self.on_reals(Op::Divide, [x, y]);
                let times = self.rounded_inwards(ratio, zero);
                let multiple = self.on_reals(Op::Multiply, [y, times]);
                self.on_reals(Op::Subtract, [x, multiple])
            }
            "hypot" => {
                let square = self.on_reals(Op::Multiply, [y, y]);
                self.root_of_square_plus(x, square)
            }
            "cbrt" => {
                let [size, third] = [self.magnitude(x), self.real(1, 3)];
                let root = self.power(size, third).value;
                let is_negative = self.is_below_zero(x);
                self.with_sign(is_negative, root)
            }
            "log2" | "log10" => {
                let base = if name == "log2" { two } else { self.real(10, 1) };
                let logarithms = [x, base].map(|number| self.primitive(Math::Log, number));
                self.on_reals(Op::Divide, logarithms)
            }
            "tan" => {
                let sides = [Math::Sin, Math::Cos].map(|function| self.primitive(function, x));
                self.on_reals(Op::Divide, sides)
            }
            "acos" => {
                let angles = [one, x].map(|sine| self.primitive(Math::Asin, sine));
                self.on_reals(Op::Subtract, angles)
            }
            "atan2" => self.angle(x, y),
            "sinh" | "cosh" => {
                let rising = self.primitive(Math::Exp, x);
                let falling = self.on_reals(Op::Divide, [one, rising]);
                let twice = self.on_reals(
                    if name == "sinh" { Op::Subtract } else { Op::Add },
                    [rising, falling],
                );
                self.on_reals(Op::Divide, [twice, two])
            }
            // 1 - 2 / (exp(2x) + 1)
            "tanh" => {
                let twice = self.on_reals(Op::Multiply, [two, x]);
                let rising = self.primitive(Math::Exp, twice);
                let divisor = self.on_reals(Op::Add, [rising, one]);
                let gap = self.on_reals(Op::Divide, [two, divisor]);
                self.on_reals(Op::Subtract, [one, gap])
            }
            // log(x + sqrt(x² ± 1))
            "asinh" | "acosh" => {
                let root =
                    self.root_of_square_plus(x, if name == "asinh" { one } else { minus_one });
                let sum = self.on_reals(Op::Add, [x, root]);
                self.primitive(Math::Log, sum)
            }
            // (log(1 + x) - log(1 - x)) / 2
            "atanh" => {
                let sides = [Op::Add, Op::Subtract].map(|op| self.on_reals(op, [one, x]));
                let logarithms = sides.map(|side| self.primitive(Math::Log, side));
                let twice = self.on_reals(Op::Subtract, logarithms);
                self.on_reals(Op::Divide, [twice, two])
            }
            _ => self.primitive(Math::ALL.into_iter().find(|function| function.name() == name)?, x),
        };
        Some(Partial { domain, value })
    }

    /// The angle of the point `(across, up)`, above -π and at most π.
    fn angle(&mut self, up: ExprId, across: ExprId) -> ExprId {
        let one = self.real(1, 1);
        let right_angle = self.primitive(Math::Asin, one);
        let is_down = self.is_below_zero(up);
        let vertical = self.with_sign(is_down, right_angle);
        let slope = self.on_reals(Op::Divide, [up, across]);
        let ahead = self.primitive(Math::Atan, slope);
        let behind = self.on_reals(Op::Add, [ahead, vertical, vertical]);
        let [is_behind, is_slanted] = [self.is_below_zero(across), self.is_nonzero(across)];
        let slanted = self.choose(is_behind, behind, ahead);
        self.choose(is_slanted, slanted, vertical)
    }

    /// As in C, a negative base needs a whole exponent, the base 0 one that is not negative, and
    /// the exponent 0 always gives 1.
    fn power(&mut self, base: ExprId, exponent: ExprId) -> Partial {
        let [zero, half, one] = [0, 1, 2].map(|halves| self.real(halves, 2));
        let is_nonzero = self.is_nonzero(base);
        let small = self
            .known(exponent)
            .and_then(|known| known.number().to_i64())
            .filter(|n| n.abs() <= HIGHEST_PRODUCT);
        if let Some(count) = small {
            let product = (0..count.abs())
                .fold(one, |product, _| self.on_reals(Op::Multiply, [product, base]));
            return match count {
                0.. => Partial { domain: TRUE, value: product },
                _ => {
                    Partial { domain: is_nonzero, value: self.on_reals(Op::Divide, [one, product]) }
                }
            };
        }
        if exponent == half {
            return Partial {
                domain: self.test(Op::AtMost, &[zero, base]),
                value: self.primitive(Math::Sqrt, base),
            };
        }
        let halved = self.on_reals(Op::Multiply, [half, exponent]);
        let [is_whole, is_even] = [exponent, halved].map(|number| {
            let floor = self.rounded_down(number);
            self.test(Op::Equal, &[floor, number])
        });
        let is_negative = self.is_below_zero(base);
        let [is_not_negative, is_rising] =
            [base, exponent].map(|number| self.test(Op::AtMost, &[zero, number]));
        let conditions = [[is_not_negative, is_whole], [is_nonzero, is_rising]]
            .map(|either| self.test(Op::Or, &either));
        let is_mirrored = self.test(Op::And, &[is_negative, is_whole]);
        let size = self.with_sign(is_mirrored, base);
        let logarithm = self.primitive(Math::Log, size);
        let scaled = self.on_reals(Op::Multiply, [exponent, logarithm]);
        let positive = self.primitive(Math::Exp, scaled);
        let is_odd = self.not(is_even);
        let is_flipped = self.test(Op::And, &[is_mirrored, is_odd]);
        let signed = self.with_sign(is_flipped, positive);
        let has_exponent = self.is_nonzero(exponent);
        let of_zero = self.choose(has_exponent, zero, one);
        Partial {
            domain: self.test(Op::And, &conditions),
            value: self.choose(is_nonzero, signed, of_zero),
        }
    }
}
