//! Seeded, well-typed models of a few dozen states.

use super::random::Random;
use super::syntax::{Expr, Model, Storage, Value, Variable};

/// What an expression may read.
#[derive(Clone, Copy)]
struct Scope {
    /// The variables before this position,
    now: usize,
    /// and the next values of those before this one.
    next: usize,
    has_inputs: bool,
}

pub struct Generator {
    random: Random,
    model: Model,
}

fn apply<const N: usize>(op: &'static str, args: [Expr; N]) -> Expr {
    Expr::Apply(op, None, args.into())
}

fn is_alike(a: Value, b: Value) -> bool {
    match (a, b) {
        (Value::Word(_, a), Value::Word(_, b)) => a == b,
        _ => std::mem::discriminant(&a) == std::mem::discriminant(&b),
    }
}

const TRUTH: Value = Value::Truth(false);

impl Generator {
    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        self.random.pick(items).clone()
    }

    fn values(&mut self) -> Vec<Value> {
        match self.random.below(9) {
            0..3 => vec![Value::Truth(false), Value::Truth(true)],
            3..5 => {
                let low = self.random.below(3) as i64 - 1;
                (low..=low + 1 + self.random.below(3) as i64).map(Value::Integer).collect()
            }
            5 => [0, 1, 3].map(Value::Integer).into(),
            6 => self.pick(&["ab", "abc", "cb"]).chars().map(Value::Symbol).collect(),
            7 => (0..4).map(|number| Value::Word(number, false)).collect(),
            _ => (-2..2).map(|number| Value::Word(number, true)).collect(),
        }
    }

    fn leaf(&mut self, like: Value, scope: Scope) -> Expr {
        let mut leaves = Vec::new();
        for (at, variable) in
            self.model.variables.iter().enumerate().filter(|(_, own)| is_alike(own.values[0], like))
        {
            let is_input = variable.storage == Storage::Input;
            leaves.extend(
                (at < scope.now && (scope.has_inputs || !is_input)).then_some(Expr::Variable(at)),
            );
            leaves.extend(
                (at < scope.next && !is_input).then(|| apply("next", [Expr::Variable(at)])),
            );
        }
        if like == TRUTH && scope.now == self.model.variables.len() {
            leaves.extend((0..self.model.definitions.len()).map(Expr::Definition));
        }
        if !leaves.is_empty() && self.random.chance(80) {
            return self.pick(&leaves);
        }
        Expr::Constant(match like {
            Value::Truth(_) => Value::Truth(self.random.chance(50)),
            Value::Integer(_) => Value::Integer(self.random.below(4) as i64 - 1),
            Value::Symbol(_) => Value::Symbol(self.pick(&['a', 'b', 'c'])),
            Value::Word(_, is_signed) => {
                Value::Word(self.random.below(4) as i64 - 2 * i64::from(is_signed), is_signed)
            }
        })
    }

    /// An expression with the type of `like`.
    fn expr(&mut self, like: Value, scope: Scope, depth: usize) -> Expr {
        let like = if is_alike(like, TRUTH) { TRUTH } else { like };
        if depth == 0 || self.random.chance(15) {
            return self.leaf(like, scope);
        }
        let own = |this: &mut Self| this.expr(like, scope, depth - 1);
        let truth = |this: &mut Self| this.expr(TRUTH, scope, depth - 1);
        match (like, self.random.below(10)) {
            (_, 0) => apply("?", [truth(self), own(self), own(self)]),
            (Value::Truth(_), 1) => apply("!", [own(self)]),
            (Value::Truth(_), 2..=4) => {
                apply(self.pick(&["&", "|", "->", "<->", "xor"]), [own(self), own(self)])
            }
            (Value::Truth(_), _) => self.comparison(scope, depth - 1),
            (Value::Symbol(_), _) => {
                apply("case", [truth(self), own(self), truth(self), own(self), own(self)])
            }
            (Value::Integer(_), 1) => apply("count", [truth(self), truth(self)]),
            (Value::Integer(_), 2) => {
                apply("select", [apply("toint", [truth(self)]), own(self), own(self)])
            }
            (Value::Integer(_), 3) => {
                apply("toint", [self.expr(Value::Word(0, true), scope, depth - 1)])
            }
            (Value::Integer(_), 4 | 5) => {
                let divisor = Expr::Constant(Value::Integer(self.pick(&[2, 3, -2])));
                apply(self.pick(&["/", "mod", "mod", "*"]), [own(self), divisor])
            }
            (_, 6) => apply(self.pick(&["-", "abs"]), [own(self)]),
            (Value::Integer(_), _) => {
                apply(self.pick(&["+", "+", "-", "min", "max"]), [own(self), own(self)])
            }
            (Value::Word(_, is_signed), 1) => {
                apply(if is_signed { "signed" } else { "unsigned" }, [apply("rotate", [own(self)])])
            }
            (_, 2) => apply(
                self.pick(&["<<", ">>"]),
                [own(self), self.leaf(Value::Word(0, false), scope)],
            ),
            (Value::Word(_, is_signed), 3) => {
                let divisor = apply("|", [own(self), Expr::Constant(Value::Word(1, is_signed))]);
                apply(self.pick(&["/", "mod"]), [own(self), divisor])
            }
            _ => apply(
                self.pick(&["+", "+", "-", "*", "&", "|", "xor", "xnor"]),
                [own(self), own(self)],
            ),
        }
    }

    fn comparison(&mut self, scope: Scope, depth: usize) -> Expr {
        let at = self.random.below(self.model.variables.len());
        let like = self.model.variables[at].values[0];
        let [a, b] = [depth, 0].map(|depth| self.expr(like, scope, depth));
        match like {
            _ if self.random.chance(15) => {
                apply("in", [a, apply("set", [b, self.leaf(like, scope)])])
            }
            Value::Truth(_) | Value::Symbol(_) => apply(self.pick(&["=", "!="]), [a, b]),
            _ => apply(self.pick(&["=", "!=", "<", "<=", ">", ">="]), [a, b]),
        }
    }

    /// What the variable `at` is assigned: mostly something within its type.
    fn assigned(&mut self, at: usize, scope: Scope) -> Expr {
        let values = self.model.variables[at].values.clone();
        let constant = |this: &mut Self| Expr::Constant(this.pick(&values));
        let choice = apply("set", [constant(self), constant(self)]);
        let free = self.expr(values[0], scope, 2);
        let all = Expr::Apply("set", None, values.iter().copied().map(Expr::Constant).collect());
        let typed = apply("?", [apply("in", [free.clone(), all]), free.clone(), constant(self)]);
        match self.random.below(10) {
            0 => free,
            1 => choice,
            2..=4 => apply("?", [self.expr(TRUTH, scope, 1), choice, typed]),
            _ => typed,
        }
    }

    /// A formula with `size` operators from `unary` and `binary`.
    fn formula(
        &mut self,
        unary: &[&'static str],
        binary: &[&'static str],
        scope: Scope,
        size: usize,
    ) -> Expr {
        if size == 0 {
            return self.expr(TRUTH, scope, 1);
        }
        let sizes = match self.random.chance(60) {
            true => vec![size - 1],
            false => [self.random.below(size)]
                .into_iter()
                .flat_map(|left| [left, size - 1 - left])
                .collect(),
        };
        let op = self.pick(if sizes.len() == 1 { unary } else { binary });
        let can_be_bounded = op.starts_with(['A', 'E']) && !op.ends_with('X');
        let bounds = (can_be_bounded && self.random.chance(20))
            .then(|| self.random.below(2))
            .map(|near| (near, near + self.random.below(3)));
        Expr::Apply(
            op,
            bounds,
            sizes.into_iter().map(|size| self.formula(unary, binary, scope, size)).collect(),
        )
    }

    fn declare(&mut self) {
        let (states, inputs) = (2 + self.random.below(2), self.random.below(2));
        self.model.processes = (0..if self.random.chance(20) { 2 } else { 0 })
            .map(|_| self.random.chance(70))
            .collect();
        for at in 0..states + inputs {
            let storage = match at < states {
                true => {
                    if self.random.chance(8) {
                        Storage::Frozen
                    } else {
                        Storage::State
                    }
                }
                false => Storage::Input,
            };
            let values = self.values();
            self.model.variables.push(Variable {
                storage,
                values,
                init: None,
                always: None,
                next: Vec::new(),
            });
        }
    }

    /// An assignment reads, of its own step, only earlier variables, so there is no circle.
    fn assign(&mut self, at: usize) {
        let earlier = Scope { now: at, next: 0, has_inputs: false };
        let storage = self.model.variables[at].storage;
        if storage == Storage::State && at > 0 && self.random.chance(12) {
            self.model.variables[at].always = Some(self.assigned(at, earlier));
            return;
        }
        if storage != Storage::Input && self.random.chance(80) {
            self.model.variables[at].init = Some(self.assigned(at, earlier));
        }
        for _ in (0..=self.model.processes.len()).filter(|_| storage == Storage::State) {
            let next = if self.random.chance(20) { at } else { 0 };
            let scope = Scope { now: self.model.variables.len(), next, has_inputs: true };
            let value = self.random.chance(80).then(|| self.assigned(at, scope));
            self.model.variables[at].next.push(value);
        }
    }

    pub fn model(seed: u64) -> Model {
        const LTL: [&[&str]; 2] = [
            &["!", "X", "F", "G", "F", "G", "Y", "Z", "O", "H"],
            &["&", "|", "->", "U", "V", "S", "T"],
        ];
        const CTL: [&[&str]; 2] = [
            &["!", "AX", "EX", "AF", "EF", "AG", "AG", "EG"],
            &["&", "|", "->", "<->", "AU", "EU"],
        ];
        let mut this = Generator { random: Random::new(seed), model: Model::default() };
        this.declare();
        let count = this.model.variables.len();
        let state = Scope { now: count, next: 0, has_inputs: false };
        let step = Scope { has_inputs: true, ..state };
        let transition = Scope { next: count, ..step };
        let definition = this.expr(TRUTH, state, 2);
        this.model.definitions.push(definition);
        (0..count).for_each(|at| this.assign(at));
        let mut statements = Vec::new();
        for (keyword, scope, percent) in [
            ("INIT", state, 15),
            ("INVAR", state, 15),
            ("TRANS", transition, 30),
            ("FAIRNESS", step, 30),
            ("JUSTICE", state, 20),
        ] {
            // A disjunction leaves more runs than not.
            let weak = apply("|", [this.expr(TRUTH, scope, 2), this.expr(TRUTH, scope, 1)]);
            statements.extend(this.random.chance(percent).then_some((keyword, weak)));
        }
        statements
            .extend([step, transition].map(|scope| ("INVARSPEC", this.expr(TRUTH, scope, 2))));
        statements.extend([2, 4].map(|size| ("LTLSPEC", this.formula(LTL[0], LTL[1], step, size))));
        statements.extend(
            [1, 2, 3, 5].map(|size| ("CTLSPEC", this.formula(CTL[0], CTL[1], state, size))),
        );
        let ends = [0, 1].map(|size| this.formula(CTL[0], CTL[1], state, size));
        statements.push(("COMPUTE", apply(this.pick(&["MIN", "MAX"]), ends)));
        Model { statements, ..this.model }
    }
}
