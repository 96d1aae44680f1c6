//! Random well-typed expressions.

use crate::generate::Builder;
use crate::syntax::Operator::*;
use crate::syntax::*;

/// What an expression may use.
#[derive(Clone)]
pub struct Context {
    /// The variables that it may read at its own step, and those that it may delay.
    pub present: Vec<Variable>,
    pub past: Vec<Variable>,
    /// The variables that have a `last` value.
    pub lasts: Vec<Variable>,
    pub may_remember: bool,
    pub may_call: bool,
    /// Whether clocks, activation and choices may occur.
    pub may_control: bool,
    /// Whether a `pre` that no arrow guards may occur.
    pub may_be_unguarded: bool,
    /// Whether an arrow hides its value at the first step.
    pub is_guarded: bool,
}

impl Context {
    pub fn memoryless(&self) -> Context {
        Context { may_remember: false, may_call: false, may_control: false, ..self.clone() }
    }

    /// For an operand on a clock of its own.
    pub fn lazy(&self) -> Context {
        Context { lasts: Vec::new(), ..self.exposed() }
    }

    /// For an operand whose first value may be observed later.
    pub fn exposed(&self) -> Context {
        Context { is_guarded: false, ..self.clone() }
    }

    fn delayed(&self) -> Context {
        Context { present: self.past.clone(), lasts: Vec::new(), ..self.exposed() }
    }
}

fn infix(operator: &'static str, ty: Type, a: Expr, b: Expr) -> Expr {
    Expr::Apply(Infix(operator), ty, vec![a, b])
}

fn integer(value: i64) -> Expr {
    Expr::Constant(Type::Int, [value, 0])
}

fn is_constant(expr: &Expr) -> bool {
    match expr {
        Expr::Apply(_, _, operands) => operands.iter().all(is_constant),
        _ => matches!(expr, Expr::Constant(..)),
    }
}

impl Builder<'_> {
    /// An expression to define a variable by. An integer is kept small, and so the program finite.
    pub fn definition(&mut self, ty: Type, context: &Context) -> Expr {
        let depth = 1 + self.random.below(3);
        self.stored(ty, depth, context)
    }

    fn stored(&mut self, ty: Type, depth: usize, context: &Context) -> Expr {
        let value = self.expression(ty, depth, context);
        if ty == Type::Int { self.divided("mod", value, 3) } else { value }
    }

    /// Kind 2 folds the quotient of a negative constant wrongly, so it gets none.
    fn divided(&mut self, operator: &'static str, dividend: Expr, divisor: i64) -> Expr {
        let is_folded = self.flavour == Flavour::Kind2 && is_constant(&dividend);
        infix(operator, Type::Int, if is_folded { integer(5) } else { dividend }, integer(divisor))
    }

    pub fn constant(&mut self, ty: Type) -> Expr {
        let mut scalar = |ty: Type| self.random.between(ty.values().start, ty.values().end - 1);
        let value = match ty {
            Type::Pair => [scalar(Type::Int), scalar(Type::Bool)],
            Type::Row => [scalar(Type::Int), scalar(Type::Int)],
            _ => [scalar(ty), 0],
        };
        Expr::Constant(ty, value)
    }

    fn variable(&mut self, ty: Type, among: &[Variable]) -> Option<Variable> {
        let own: Vec<Variable> =
            among.iter().copied().filter(|&v| self.node.types[v] == ty).collect();
        (!own.is_empty()).then(|| *self.random.pick(&own))
    }

    fn leaf(&mut self, ty: Type, context: &Context) -> Expr {
        if let Some(variable) = self.variable(ty, &context.lasts).filter(|_| self.random.chance(40))
        {
            return Expr::Last(variable);
        }
        let present = self.variable(ty, &context.present);
        let delays =
            context.may_remember && self.random.chance(if present.is_some() { 30 } else { 80 });
        if let Some(variable) = self.variable(ty, &context.past).filter(|_| delays) {
            let operand = Box::new(Expr::Read(variable));
            let pre = Expr::Pre { site: self.site(), arbitrary: None, operand };
            return if context.is_guarded {
                pre
            } else {
                Expr::Arrow([self.constant(ty), pre].into())
            };
        }
        match present {
            Some(variable) if self.random.chance(88) => Expr::Read(variable),
            _ => self.constant(ty),
        }
    }

    pub fn expression(&mut self, ty: Type, depth: usize, context: &Context) -> Expr {
        if depth == 0 {
            return self.leaf(ty, context);
        }
        let special = match self.random.below(100) {
            0..8 => return self.leaf(ty, context),
            8..20 => Some(self.conditional(ty, depth - 1, context)),
            20..38 if context.may_remember => Some(self.temporal(ty, depth - 1, context)),
            38..56 if context.may_call => {
                self.call_for(ty, depth - 1, context).map(|call| Expr::Call(call.into()))
            }
            56..66 if context.may_control && self.flavour != Flavour::JKind => {
                self.clocked(ty, depth - 1, &context.exposed())
            }
            66..78 if self.flavour == Flavour::Own => self.generic(ty, depth - 1, context),
            _ => None,
        };
        special.unwrap_or_else(|| self.operation(ty, depth - 1, context))
    }

    fn one_of(&mut self, symbols: &[&'static str]) -> Operator {
        Infix(symbols[self.random.below(symbols.len())])
    }

    fn operands(&mut self, types: &[Type], depth: usize, context: &Context) -> Vec<Expr> {
        let operand = |&ty: &Type| {
            let depth = self.random.below(depth + 1);
            self.expression(ty, depth, context)
        };
        types.iter().map(operand).collect()
    }

    fn conditional(&mut self, ty: Type, depth: usize, context: &Context) -> Expr {
        if self.flavour == Flavour::Own && context.may_control && self.random.chance(25) {
            let condition = self.expression(Type::Bool, depth / 2, &context.exposed()).into();
            let branches =
                [(); 2].map(|()| (self.site(), self.expression(ty, depth, &context.lazy())));
            return Expr::When { condition, branches: branches.into() };
        }
        Expr::Apply(If, ty, self.operands(&[Type::Bool, ty, ty], depth, context))
    }

    fn temporal(&mut self, ty: Type, depth: usize, context: &Context) -> Expr {
        let is_unguarded = context.may_be_unguarded && ty.is_small() && self.random.chance(25);
        if is_unguarded || context.is_guarded && self.random.chance(70) {
            let operand = self.expression(ty, depth, &context.delayed()).into();
            let arbitrary = (!context.is_guarded).then_some(ty);
            return Expr::Pre { site: self.site(), arbitrary, operand };
        }
        if self.flavour == Flavour::Own && self.random.chance(35) {
            let operand = self.expression(ty, depth, &context.delayed()).into();
            let (sites, first) = match self.random.chance(30) {
                true => (vec![self.site(), self.site()], self.constant(ty)),
                false => (vec![self.site()], self.leaf(ty, &context.exposed())),
            };
            return Expr::Fby { sites, first: first.into(), operand };
        }
        let later =
            self.expression(ty, depth.max(1), &Context { is_guarded: true, ..context.clone() });
        Expr::Arrow([self.expression(ty, depth / 2, context), later].into())
    }

    fn operation(&mut self, ty: Type, depth: usize, context: &Context) -> Expr {
        use Type::*;
        let (is_own, choice) = (self.flavour == Flavour::Own, self.random.below(100));
        let other = *self.random.pick(&self.palette);
        let (operator, types) = match (ty, other) {
            (Bool | Int, Pair) if choice < 50 => (Field(usize::from(ty == Bool)), vec![Pair]),
            (Int, Row) if choice < 50 => {
                let range = if self.flavour == Flavour::JKind { 3 } else { 2 };
                let row = self.expression(Row, depth, context);
                return Expr::Apply(Index, Row, vec![row, self.index(range, depth, context)]);
            }
            (Int, Signed | Unsigned) if choice < 50 => (Convert(Int), vec![other]),
            (Bool, Bool | Colour | Pair | Row) if choice < 25 || other != Bool => {
                (self.one_of(&["=", "<>"]), vec![other; 2])
            }
            (Bool, Int | Signed | Unsigned) if choice < 75 => {
                (self.one_of(&["=", "<>", "<", "<=", ">", ">="]), vec![other; 2])
            }
            (Bool, _) => match self.random.below(12) {
                0..3 => (Not, vec![Bool]),
                3 if is_own => (AtMostOne, vec![Bool; 3]),
                4 | 5 if is_own && context.may_control => {
                    let operator = *self.random.pick(&["and then", "or else", "==>"]);
                    let left = self.expression(Bool, depth / 2, &context.exposed());
                    let sides = [left, self.expression(Bool, depth, &context.lazy())].into();
                    return Expr::Lazy { operator, site: self.site(), sides };
                }
                _ => (self.one_of(&["and", "or", "xor", "=>"]), vec![Bool; 2]),
            },
            (Int, _) => return self.arithmetic(depth, context),
            (Colour, _) => return self.conditional(ty, depth, context),
            (Signed | Unsigned, _) => match self.random.below(12) {
                0 => (Complement, vec![ty]),
                1 if ty == Signed => (Negate, vec![ty]),
                2 => (self.one_of(&["lsh", "rsh"]), vec![ty, Unsigned]),
                3 => (Convert(ty), vec![*self.random.pick(&[Int, Signed, Unsigned])]),
                _ => {
                    let all = ["+", "+", "-", "*", "&&", "||", "div", "mod"];
                    (self.one_of(&all), vec![ty; 2])
                }
            },
            (Pair | Row, _) => return self.compound(ty, depth, context),
        };
        Expr::Apply(operator, types[0], self.operands(&types, depth, context))
    }

    /// Iterators, slices, lifted operators and calls, datatypes, sets, maps and large arrays.
    fn generic(&mut self, ty: Type, depth: usize, context: &Context) -> Option<Expr> {
        use Type::*;
        let symbol = *self.random.pick(&["+", "-"]);
        let (operator, types) = match (ty, self.random.below(6)) {
            (Bool, 0..3) => (Count, vec![Bool; 3]),
            (Bool, _) => (Member, vec![Colour; 3]),
            (Int, 0) => (Reduce, vec![Int, Row]),
            (Int, 1 | 2) => (Total, vec![Row]),
            (Int, 3) => (Match, vec![Bool, Int]),
            (Int, 4) => (LookUp, vec![Colour, Int, Colour]),
            (Int, _) => {
                let operands = [(); 3].map(|()| self.stored(Int, depth, context));
                return Some(Expr::Apply(Memory, ty, operands.into()));
            }
            (Row, 0) => (Elementwise(symbol), vec![Row; 2]),
            (Row, 1) => (Mapped(symbol), vec![Row; 2]),
            (Row, 2) => (Reverse, vec![Row]),
            (Row, 3) => (Splice, vec![Row; 2]),
            (Row, _) if context.may_call => {
                let plain = Context { may_control: false, ..context.clone() };
                let first = self.call_for(Int, depth, &plain)?;
                let second = self.call(first.node, depth, &plain);
                return Some(Expr::Lifted([first, second].into()));
            }
            _ => return None,
        };
        Some(Expr::Apply(operator, ty, self.operands(&types, depth, context)))
    }

    /// JKind refuses a constant index that is out of range.
    fn index(&mut self, range: i64, depth: usize, context: &Context) -> Expr {
        match self.expression(Type::Int, depth, context) {
            value if is_constant(&value) => integer(self.random.between(0, 1)),
            value => self.divided("mod", value, range),
        }
    }

    fn arithmetic(&mut self, depth: usize, context: &Context) -> Expr {
        let value = self.expression(Type::Int, depth, context);
        let divisors: &[i64] =
            if self.flavour == Flavour::JKind { &[2, 3] } else { &[2, 3, 4, -2] };
        match self.random.below(10) {
            0 => Expr::Apply(Negate, Type::Int, vec![value]),
            1 => infix("*", Type::Int, value, integer(*self.random.pick(&[-2, 0, 2, 3]))),
            2 | 3 => {
                let (operator, divisor) =
                    (*self.random.pick(&["div", "mod"]), *self.random.pick(divisors));
                self.divided(operator, value, divisor)
            }
            4..7 => infix("+", Type::Int, value, integer(1)),
            _ => infix(
                ["+", "-"][self.random.below(2)],
                Type::Int,
                value,
                self.leaf(Type::Int, context),
            ),
        }
    }

    fn compound(&mut self, ty: Type, depth: usize, context: &Context) -> Expr {
        let parts = [Type::Int, if ty == Type::Pair { Type::Bool } else { Type::Int }];
        if self.random.chance(50) {
            return Expr::Apply(
                Build(ty),
                ty,
                parts.map(|part| self.stored(part, depth, context)).into(),
            );
        }
        let (whole, position) = (self.expression(ty, depth, context), self.random.below(2));
        // JKind gives a literal's parts the types of their values, and so refuses to update them.
        // Kind 2 fails on updates of some arrays that are not variables.
        if self.flavour != Flavour::Own && !matches!(whole, Expr::Read(_)) {
            return whole;
        }
        let part = self.stored(parts[position], depth / 2, context);
        match ty {
            Type::Pair => Expr::Apply(WithField(position), ty, vec![whole, part]),
            _ => Expr::Apply(Update, ty, vec![whole, self.index(3, 0, context), part]),
        }
    }

    fn call_for(&mut self, ty: Type, depth: usize, context: &Context) -> Option<Call> {
        let gives_it = |&node: &usize| {
            let Node { outputs, types, .. } = &self.callees[node];
            outputs.len() == 1 && types[outputs[0]] == ty
        };
        let fitting: Vec<usize> = (0..self.callees.len()).filter(gives_it).collect();
        let node = *fitting.get(self.random.below(fitting.len()))?;
        Some(self.call(node, depth, context))
    }

    pub fn call(&mut self, node: usize, depth: usize, context: &Context) -> Call {
        let (callee, context) = (&self.callees[node], &context.exposed());
        let types: Vec<Type> = callee.inputs.iter().map(|&input| callee.types[input]).collect();
        let arguments = self.operands(&types, depth, context);
        // On Java 9 and later, JKind fails on a `condact` of a node that calls others.
        let may_activate = self.flavour != Flavour::JKind || node == 0;
        let activation =
            (context.may_control && may_activate && self.random.chance(40)).then(|| Activation {
                condition: self.expression(Type::Bool, depth / 2, context),
                defaults: (callee.outputs.iter())
                    .map(|&output| (self.site(), self.leaf(callee.types[output], context)))
                    .collect(),
            });
        let restarts =
            context.may_control && self.flavour != Flavour::JKind && self.random.chance(30);
        let restart = restarts.then(|| self.expression(Type::Bool, depth / 2, context));
        Call { site: self.site(), node, arguments, activation, restart }
    }

    fn clocked(&mut self, ty: Type, depth: usize, context: &Context) -> Option<Expr> {
        if self.random.chance(15) && !matches!(ty, Type::Pair | Type::Row) {
            return Some(Expr::Apply(
                Any,
                ty,
                self.operands(&[ty, ty], 0, &context.lazy().memoryless()),
            ));
        }
        let by_colour =
            self.variable(Type::Colour, &context.present).filter(|_| self.random.chance(50));
        let clock = by_colour.or_else(|| self.variable(Type::Bool, &context.present))?;
        let may_hold = self.flavour == Flavour::Own && context.may_be_unguarded && ty.is_small();
        if may_hold && by_colour.is_none() && self.random.chance(40) {
            let operand = self.sampled(ty, depth, context).into();
            return Some(Expr::Current { site: self.site(), ty, clock, operand });
        }
        let branch = |_| {
            let plain = Context { may_control: false, ..context.clone() };
            let call = self.random.chance(50) && by_colour.is_none();
            match call.then(|| self.call_for(ty, depth, &plain)).flatten() {
                Some(call) => Branch::Activated(call),
                // `f(x) when c` would be one more way to write an activated call.
                None => match self.sampled(ty, depth, context) {
                    Branch::Sampled(Expr::Call(_)) => Branch::Sampled(self.leaf(ty, context)),
                    other => other,
                },
            }
        };
        let cases = if by_colour.is_some() { Type::Colour } else { Type::Bool };
        Some(Expr::Merge { clock, branches: cases.values().map(branch).collect() })
    }

    fn sampled(&mut self, ty: Type, depth: usize, context: &Context) -> Branch {
        // Kind 2 refuses a `merge` within a branch of another.
        if self.flavour == Flavour::Kind2 {
            let plain = Context { may_control: false, ..context.clone() };
            return Branch::Sampled(self.expression(ty, depth, &plain));
        }
        if self.random.chance(50) {
            return Branch::Sampled(self.expression(ty, depth, context));
        }
        let slow = Context { may_control: false, lasts: Vec::new(), ..context.clone() };
        Branch::Slow(self.site(), self.expression(ty, depth.max(1), &slow))
    }
}
