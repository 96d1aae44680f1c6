//! Rules that exclude a model in which a rounding has a wrong result.
//!
//! A rounding first gets the bounds on its error, which are all that a proof with slack needs. If
//! it is wrong again, it gets the cuts around the right result and around the model's.

use num_traits::Signed;

use crate::cert::Fault;
use crate::cert::kernel::Kernel;
use crate::cert::logic::{Node, Number, Op};
use crate::cert::rounding::{Format, Point, Rule};
use crate::hints::Search;

/// A number and its rounding, as a model has them.
struct Sample {
    format: Format,
    point: Point,
    exact: Number,
    result: Number,
}

impl Search {
    /// Whether the model has a wrong product, which no rule about roundings would ever mend.
    pub(in crate::hints) fn has_wrong_product(&self) -> bool {
        let is_wrong = |product: &Vec<usize>| {
            let factors = [&product[..1], &product[1..]].map(|part| self.monomial_value(part));
            &factors[0] * &factors[1] != self.monomial_value(product)
        };
        self.unknowns.keys().filter(|monomial| monomial.len() > 1).any(is_wrong)
    }

    /// Adds rules that the model may break, and says whether there were any.
    pub(super) fn refine_roundings(&self, kernel: &mut Kernel) -> Result<bool, Fault> {
        let mut rules = Vec::new();
        let mut samples = Vec::new();
        let mut is_wrong = false;
        let mut is_refined = false;
        for node in kernel.applications().to_vec() {
            let entry = &kernel.logic()[node];
            let (Op::Round(format) | Op::Root(format)) = entry.op else { continue };
            let value = |node: Node| self.value(kernel, node).number().to_big().into_owned();
            let exact = value(entry.args[0]);
            let result = value(node);
            let is_root = entry.op == Op::Root(format);
            let right = if is_root { format.root(&exact) } else { format.round(&exact) };
            if right != result {
                is_wrong = true;
                let size = exact.numer().bits() as i64 - exact.denom().bits() as i64 + 1;
                rules.extend((!is_root).then_some(Rule::Absolute(node, size)));
                let is_first_time = kernel.add_rounding(&Rule::Relative(node))?;
                is_refined |= is_first_time;
                if !is_first_time || exact == result {
                    let below = &right - format.least();
                    rules.extend([below, right, result.clone()].map(|at| Rule::Cut(node, at)));
                }
            }
            for (is_result, is_negated) in
                [(true, false), (true, true), (false, false), (false, true)]
            {
                let signed = |number: &Number| if is_negated { -number } else { number.clone() };
                let exact = signed(if is_result { &result } else { &exact });
                let point = Point { node, is_result, is_negated };
                samples.extend((is_result || !is_root).then(|| Sample {
                    format,
                    point,
                    exact,
                    result: signed(&result),
                }));
            }
        }
        if !is_wrong {
            return Ok(false);
        }
        // Among equal numbers the greater result comes first, which shows as a swap.
        samples
            .sort_by(|a, b| (a.format, &a.exact, &b.result).cmp(&(b.format, &b.exact, &a.result)));
        for pair in samples.windows(2) {
            let [a, b] = [&pair[0], &pair[1]];
            // Each swap shows twice, once with the signs changed.
            if a.format == b.format && a.result > b.result && !b.exact.is_negative() {
                rules.push(Rule::Order(a.point, b.point));
            }
        }
        for rule in &rules {
            is_refined |= kernel.add_rounding(rule)?;
        }
        match !is_refined && !self.has_wrong_product() {
            true => Err(Fault::unchecked("no rule excludes a wrong rounding")),
            false => Ok(true),
        }
    }
}
