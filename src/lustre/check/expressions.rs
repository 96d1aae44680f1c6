//! The types of expressions and operators.

use smallvec::{SmallVec, smallvec};

use super::Checker;
use super::types::{BOOL, Head, INT, Ty, UNKNOWN};
use crate::guard::Fallible;
use crate::lustre::syntax::ast::{self, Binary, ExprId, ExprKind, Name, Unary};
use crate::source::Span;

/// The types of an expression's values; `None` if even their number is unknown.
pub type Values = Option<SmallVec<[Ty; 2]>>;

pub fn one(ty: Ty) -> Values {
    Some(smallvec![ty])
}

/// What an operator takes.
#[derive(Clone, Copy)]
enum Class {
    Boolean,
    Number,
    Integer,
    Word,
}

/// A checked operand.
#[derive(Clone, Copy)]
struct Operand {
    ty: Ty,
    span: Span,
}

impl Checker<'_> {
    pub fn values(&mut self, id: ExprId) -> Fallible<Values> {
        let span = self.span(id);
        self.guard.descend(span)?;
        match self.ast.exprs[id].kind {
            ExprKind::List(ref items) => self.all_values(items),
            ExprKind::Binary(..) => self.chain(id),
            ExprKind::Unary(Unary::Pre | Unary::Current, operand) => self.values(operand),
            ExprKind::Call(ref call) => self.call(call, span),
            ExprKind::If { condition, then, otherwise, .. } => {
                let test = self.operand(condition)?;
                self.of_class(test, Class::Boolean)?;
                self.alike([then, otherwise])
            }
            ExprKind::With { condition, then, otherwise } => {
                self.expect(condition, BOOL)?;
                // Only one branch is built, so their sizes may differ.
                self.values(then)?;
                self.values(otherwise).map(|_| None)
            }
            ExprKind::Delay { value, steps, initial } => {
                self.expect(steps, INT)?;
                self.alike([initial, value])
            }
            ExprKind::When(sampled, condition) => {
                self.expect(condition, BOOL)?;
                self.values(sampled)
            }
            ExprKind::Merge(selector, ref cases) => {
                let ty = self.single(selector)?;
                cases.iter().try_for_each(|&(pattern, _)| self.expect(pattern, ty))?;
                self.alike(cases.iter().map(|&(_, branch)| branch))
            }
            ExprKind::Match(value, ref arms) => self.matching(value, arms),
            _ => self.one_value(id).map(one),
        }
    }

    /// The type of an expression of a kind that has exactly one value.
    fn one_value(&mut self, id: ExprId) -> Fallible<Ty> {
        let span = self.span(id);
        match self.ast.exprs[id].kind {
            ExprKind::Bool(_) | ExprKind::ModeReference(_) => Ok(BOOL),
            ExprKind::Integer(_) => Ok(INT),
            ExprKind::Real(_) => Ok(self.numeral(id)),
            ExprKind::Name(symbol) => {
                let name = Name { symbol, span };
                self.value(name).map(|declared| self.use_of(id, name, declared))
            }
            ExprKind::Last(name) => self.value(name),
            ExprKind::Unary(op, operand) => {
                let operand = self.operand(operand)?;
                self.of_class(
                    operand,
                    match op {
                        Unary::Negate => Class::Number,
                        Unary::BitNot => Class::Word,
                        _ => Class::Boolean,
                    },
                )
            }
            ExprKind::TemporalUnary(_, a) => self.conditions(&[a]),
            ExprKind::TemporalBinary(_, a, b) => self.conditions(&[a, b]),
            ExprKind::AtMostOne(ref items) => self.conditions(items),
            ExprKind::Cast(ty, operand) => self.cast(ty, operand),
            ExprKind::Extract { word, high, low } => {
                let word = self.operand(word)?;
                let ty = self.of_class(word, Class::Word)?;
                self.expect(high, INT)?;
                self.expect(low, INT)?;
                Ok(match (self.head(ty), self.literal_size(high), self.literal_size(low)) {
                    (&Head::Word { signed, width }, Some(high), Some(low))
                        if low <= high && high < width as usize =>
                    {
                        self.word(signed, (high - low + 1) as u32)
                    }
                    _ => UNKNOWN,
                })
            }
            ExprKind::Ascription(operand, ty) => {
                let ty = self.written_type(ty)?;
                self.expect(operand, ty).map(|()| ty)
            }
            ExprKind::Any { ty, .. } | ExprKind::Empty(ty) => self.written_type(ty),
            ExprKind::Quantifier { ref variables, body, .. } => self.scoped(|this| {
                for variable in variables {
                    let ty = this.written_type(variable.ty)?;
                    this.bind(variable.name, ty, false);
                }
                this.conditions(&[body])
            }),
            _ => self.structured(id),
        }
    }

    pub fn all_values(&mut self, items: &[ExprId]) -> Fallible<Values> {
        let mut all = Some(SmallVec::new());
        for &item in items {
            match (&mut all, self.values(item)?) {
                (Some(all), Some(more)) => all.extend(more),
                _ => all = None,
            }
        }
        Ok(all)
    }

    pub fn single(&mut self, id: ExprId) -> Fallible<Ty> {
        let values = self.values(id)?;
        Ok(self.only(&values, self.span(id)))
    }

    fn only(&mut self, values: &Values, span: Span) -> Ty {
        match values.as_deref() {
            None => UNKNOWN,
            Some(&[only]) => only,
            Some(many) => self.error(span, format!("expected one value, found {}", many.len())),
        }
    }

    fn operand(&mut self, id: ExprId) -> Fallible<Operand> {
        Ok(Operand { ty: self.single(id)?, span: self.span(id) })
    }

    /// Demands that `id` is of type `wanted`, and returns the better known of the two types.
    pub fn typed(&mut self, id: ExprId, wanted: Ty) -> Fallible<Ty> {
        let found = self.single(id)?;
        self.unify(wanted, found, self.span(id))
    }

    pub fn expect(&mut self, id: ExprId, wanted: Ty) -> Fallible<()> {
        self.typed(id, wanted).map(drop)
    }

    pub fn conditions(&mut self, items: &[ExprId]) -> Fallible<Ty> {
        items.iter().try_for_each(|&item| self.expect(item, BOOL)).map(|()| BOOL)
    }

    /// Demands that `found`, written at `span`, matches `wanted` in number and types.
    pub fn unify_all(&mut self, wanted: Values, found: Values, span: Span) -> Fallible<Values> {
        let (Some(wanted), Some(found)) = (&wanted, &found) else { return Ok(wanted.or(found)) };
        if wanted.len() != found.len() {
            self.error(span, format!("expected {} values, found {}", wanted.len(), found.len()));
            return Ok(None);
        }
        let pairs = wanted.iter().zip(found);
        pairs.map(|(&a, &b)| self.unify(a, b, span)).collect::<Fallible<_>>().map(Some)
    }

    /// The values of expressions that must match.
    fn alike(&mut self, branches: impl IntoIterator<Item = ExprId>) -> Fallible<Values> {
        let mut common = None;
        for branch in branches {
            let found = self.values(branch)?;
            common = self.unify_all(common, found, self.span(branch))?;
        }
        Ok(common)
    }

    fn word(&mut self, signed: bool, width: u32) -> Ty {
        self.types.make(Head::Word { signed, width }, Vec::new())
    }

    /// The type of the scalars of `ty`, if it is an array: operators work element by element.
    pub fn element(&self, mut ty: Ty) -> Ty {
        while let Head::Array(_) = self.head(ty) {
            ty = self.parts(ty)[0];
        }
        ty
    }

    /// The type of `operand`, whose elements must be of `class`.
    fn of_class(&mut self, operand: Operand, class: Class) -> Fallible<Ty> {
        let wanted = match (class, self.head(self.element(operand.ty))) {
            (Class::Boolean, Head::Bool | Head::Unknown) => return Ok(operand.ty),
            (Class::Boolean, _) => return self.unify(BOOL, operand.ty, operand.span),
            // A parameter is checked again when it has its argument.
            (_, Head::Word { .. } | Head::Unknown | Head::Parameter(_))
            | (Class::Number | Class::Integer, Head::Int)
            | (Class::Number, Head::Real | Head::Float(_)) => return Ok(operand.ty),
            (Class::Integer, Head::Real | Head::Float(_)) => "an integer",
            (Class::Number | Class::Integer, _) => "a number",
            (Class::Word, _) => "a machine integer",
        };
        let found = self.show(operand.ty);
        Ok(self.error(operand.span, format!("expected {wanted}, found a value of type `{found}`")))
    }

    pub fn number(&mut self, id: ExprId) -> Fallible<Ty> {
        let operand = self.operand(id)?;
        self.of_class(operand, Class::Number)
    }

    /// A conversion. If its wide reading is ill typed, it and all within it are to be read narrowly.
    fn cast(&mut self, target: ast::TypeId, operand: ExprId) -> Fallible<Ty> {
        let place = self.ast.types[target].span;
        let is_wide = self.ast.hints.wide_casts.contains(&place);
        let (faults, first) = (self.faults, self.wide_casts.len());
        self.wide_casts.extend(is_wide.then_some(place));
        let source = self.number(operand)?;
        if is_wide && self.faults > faults {
            self.report.corrections.narrow_casts.extend(self.wide_casts.drain(first..));
        }
        let target = self.resolve(target)?;
        self.link(target, source);
        Ok(target)
    }

    /// Binary operators, without recursion to the left, since such a chain has no limit.
    fn chain(&mut self, mut first: ExprId) -> Fallible<Values> {
        let mut links: SmallVec<[_; 4]> = SmallVec::new();
        while let ExprKind::Binary(op, left, right) = self.ast.exprs[first].kind {
            links.push((op, self.span(left), right));
            first = left;
        }
        let mut values = self.values(first)?;
        for (op, span, right) in links.into_iter().rev() {
            values = match op {
                Binary::Arrow | Binary::FollowedBy | Binary::Equal | Binary::Unequal => {
                    let found = self.values(right)?;
                    let common = self.unify_all(values, found, self.span(right))?;
                    if matches!(op, Binary::Equal | Binary::Unequal) { one(BOOL) } else { common }
                }
                _ => {
                    let left = Operand { ty: self.only(&values, span), span };
                    let operand = self.operand(right)?;
                    one(self.binary(op, left, operand, self.literal_size(right))?)
                }
            };
        }
        Ok(values)
    }

    /// `size` is the right operand's value, if it is a literal.
    fn binary(&mut self, op: Binary, a: Operand, b: Operand, size: Option<usize>) -> Fallible<Ty> {
        use Binary::*;
        let both = |this: &mut Self, class| {
            let ty = this.of_class(a, class)?;
            this.unify(ty, b.ty, b.span)
        };
        match (op, self.head(a.ty)) {
            (Add | Subtract | Multiply, Head::Set) => self.unify(a.ty, b.ty, b.span),
            (Subtract, Head::Map) => {
                let keys = self.types.make(Head::Set, vec![self.parts(a.ty)[0]]);
                self.unify(keys, b.ty, b.span).map(|_| a.ty)
            }
            (Add | Subtract | Multiply | Divide, _) => both(self, Class::Number),
            (IntegerDivide | Modulo, _) => both(self, Class::Integer),
            (Less | AtMost | Greater | AtLeast, _) => {
                let ty = both(self, Class::Number)?;
                Ok(if matches!(self.head(ty), Head::Array(_) | Head::Unknown) {
                    UNKNOWN
                } else {
                    BOOL
                })
            }
            (In, _) => match self.head(b.ty) {
                Head::Set | Head::Map => {
                    self.unify(self.parts(b.ty)[0], a.ty, a.span).map(|_| BOOL)
                }
                Head::Unknown => Ok(BOOL),
                _ => Ok(self.error(b.span, "expected a set or a map")),
            },
            (Repeat, _) => {
                self.unify(INT, b.ty, b.span)?;
                Ok(self.types.make(Head::Array(size), vec![a.ty]))
            }
            (ConcatArrays, _) => {
                let [first, second] = [a, b].map(|array| self.array_element(array.ty, array.span));
                let element = self.unify(first, second, b.span)?;
                Ok(self.types.make(Head::Array(None), vec![element]))
            }
            (BitAnd | BitOr, head) => {
                let is_word = matches!(head, Head::Word { .. });
                self.saw_bitwise_operator |= is_word;
                self.report.corrections.logical_ampersands |= !is_word && a.ty != UNKNOWN;
                both(self, Class::Word)
            }
            (ShiftLeft | ShiftRight | ConcatWords, _) => self.resizing(op, a, b),
            _ => {
                let ty = self.of_class(a, Class::Boolean)?;
                let other = self.of_class(b, Class::Boolean)?;
                self.unify(ty, other, b.span)
            }
        }
    }

    /// An operator whose two machine integers may be of different types.
    fn resizing(&mut self, op: Binary, a: Operand, b: Operand) -> Fallible<Ty> {
        let left = self.of_class(a, Class::Word)?;
        let right = self.of_class(b, Class::Word)?;
        let (&Head::Word { signed, width }, &Head::Word { width: more, .. }) =
            (self.head(left), self.head(right))
        else {
            return Ok(UNKNOWN);
        };
        if op == Binary::ConcatWords {
            return Ok(self.word(signed, width.saturating_add(more)));
        }
        let distance = self.word(false, width);
        self.unify(distance, right, b.span).map(|_| left)
    }
}
