//! Sets, maps and arrays of symbolic size, each as a record with a cell for each tracked key.
//!
//! A set's cell says whether the key is in it. A map's is a pair of that and the value, and an
//! array's is the element. Unless every key is tracked, a set or a map has one more field: whether
//! it may have others. `tracking` says why this is sound.

use super::Elaborator;
use super::Origin;
use super::builder::{Exprs, FALSE, TRUE};
use super::outside::BEYOND_BOUNDS;
use super::scope::Context;
use super::shapes::{Collection, Shape};
use super::tracking::{Demand, LEADING_INDICES, Site, UNTRACKED};
use super::types::Declared;
use crate::guard::{Failure, Fallible, refuse};
use crate::lustre::program::{CheckKind, ClockId, ExprId, Op};
use crate::lustre::syntax::ast::Binary;
use crate::lustre::types::{Type, TypeId, Types};
use crate::lustre::value::Value;
use crate::source::Span;

/// Which question is asked of a collection at a key.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Question {
    Membership,
    Value,
}

impl Elaborator<'_> {
    /// The core type of `collection`. `written_size` is how an array's size is written.
    pub fn collection_type(
        &mut self,
        collection: Collection,
        written_size: Span,
    ) -> Fallible<TypeId> {
        let Collection { key, value, size } = collection;
        let span = written_size;
        if self.has_shape(key, |shape| matches!(shape, Shape::Collection(_))) {
            return refuse(span, "a key cannot contain a set, a map or an array of symbolic size");
        }
        if self.program.types.has_floats(key) {
            return refuse(span, "a key cannot contain a float");
        }
        if size.is_some() && self.rules.int_as.is_some() {
            return refuse(span, "arrays of symbolic size are not supported with `--int-as`");
        }
        let (name, cell) = match (value, size) {
            (Some(element), Some(size)) => {
                (0..LEADING_INDICES)
                    .for_each(|index| self.note_literal(key, Value::integer(index)));
                let (text, shown) = (self.quote(span), self.show(element));
                (format!("{shown}^{}", self.sizes.labels.label(size, text)), element)
            }
            (Some(value), None) => {
                let cell = self.intern_type(Type::Tuple(vec![Types::BOOL, value]), span)?;
                (format!("map<{}, {}>", self.type_label(key), self.show(value)), cell)
            }
            (None, _) => (format!("set<{}>", self.type_label(key)), Types::BOOL),
        };
        let keys = self.keys(key)?;
        let is_tracked =
            |index| keys.all.iter().any(|&key| self.known(key) == Some(&Value::integer(index)));
        if size.is_some() && self.wanted.is_none() && !(0..LEADING_INDICES).all(is_tracked) {
            return Err(Failure::SymbolicSize(span));
        }
        let mut fields = Vec::new();
        for (position, &tracked) in keys.all.iter().enumerate() {
            let label = match self.literal_value(tracked) {
                Some(value) => self.label(key, &value),
                None => format!("key{}", position - keys.literals + 1),
            };
            fields.push((format!("at {label}"), cell));
        }
        if size.is_none() && !keys.is_complete {
            fields.push(("others".into(), Types::BOOL));
        }
        let ty = self.intern_type(Type::Record { name, fields }, span)?;
        self.shapes.insert(ty, Shape::Collection(collection));
        Ok(ty)
    }

    /// A literal key, as it is written in the name of its cell.
    fn label(&self, ty: TypeId, key: &Value) -> String {
        match (key, self.program.types.get(ty)) {
            (Value::Bool(truth), _) => truth.to_string(),
            (Value::Compound(parts), _) => {
                let types = self.program.types.parts(ty);
                let labels: Vec<String> =
                    types.zip(parts.iter()).map(|(ty, part)| self.label(ty, part)).collect();
                format!("({})", labels.join(" "))
            }
            (_, Type::Enum { values, .. }) => {
                key.position(values.len()).map_or("?".into(), |at| values[at].clone())
            }
            _ => key.number().to_string(),
        }
    }

    fn shape_of(&self, whole: ExprId) -> Collection {
        let Some(collection) = self.collection(self.type_of(whole)) else {
            unreachable!("the caller has seen that this is a collection")
        };
        collection
    }

    /// Whether `whole` may have a key that is not tracked.
    fn has_others(&mut self, whole: ExprId) -> Fallible<ExprId> {
        let Collection { key, size, .. } = self.shape_of(whole);
        let keys = self.keys(key)?;
        Ok(match size {
            Some(size) => {
                let [leading, size] = [self.integer(LEADING_INDICES), self.import_size(size)?];
                self.test(Op::Less, &[leading, size])
            }
            None if keys.is_complete => FALSE,
            None => self.select(whole, keys.all.len()),
        })
    }

    /// The collection of type `ty` that has `cell` at the position of each tracked key.
    fn tabulate(
        &mut self,
        ty: TypeId,
        has_others: ExprId,
        cell: &mut dyn FnMut(&mut Self, usize) -> ExprId,
    ) -> ExprId {
        let Type::Record { fields, .. } = self.program.types.get(ty) else {
            unreachable!("a collection is a record")
        };
        let is_cell: Vec<bool> = fields.iter().map(|(name, _)| name != "others").collect();
        let part = |(position, is_cell)| if is_cell { cell(self, position) } else { has_others };
        let parts: Exprs = is_cell.into_iter().enumerate().map(part).collect();
        self.make(Op::Construct, ty, &parts)
    }

    /// A part of `whole`, which does not depend on the other parts of a conditional's branches.
    fn pick(&mut self, whole: ExprId, position: usize) -> ExprId {
        match (&self.core(whole).op, &self.core(whole).args[..]) {
            (Op::If, &[condition, a, b]) if self.builder.defines_array => {
                let [a, b] = [a, b].map(|branch| self.pick(branch, position));
                self.choose(condition, a, b)
            }
            _ => self.select(whole, position),
        }
    }

    /// Whether `key` is each tracked key in turn.
    fn comparisons(&mut self, key: ExprId, context: Context, span: Span) -> Fallible<Exprs> {
        self.note_key(key);
        let keys = self.keys(self.type_of(key))?;
        if self.is_open(key) && !keys.is_complete {
            self.need_instances(span)?;
        }
        keys.all.iter().map(|&tracked| self.equal_by_parts(key, tracked, context, span)).collect()
    }

    /// Whether `whole` is, or may be, a variable that is defined cell by cell.
    fn is_spelt_out(&self, whole: ExprId) -> bool {
        let core = self.core(whole);
        core.op == Op::Construct || (core.op == Op::If && self.is_spelt_out(core.args[1]))
    }

    /// The answer in the cell of `whole` for `key`, or else an approximation.
    fn ask(
        &mut self,
        whole: ExprId,
        key: ExprId,
        question: Question,
        context: Context,
        span: Span,
    ) -> Fallible<ExprId> {
        let collection = self.shape_of(whole);
        let keys = self.keys(collection.key)?;
        let mut tests = self.comparisons(key, context, span)?;
        let certain = tests.iter().position(|&test| test == TRUE);
        // An element may depend on others. If a free key's cell read all cells, it would read itself.
        let avoids_cycle =
            self.builder.defines_array && collection.size.is_some() && self.is_spelt_out(whole);
        tests.truncate(match certain {
            Some(position) => position + 1,
            None if avoids_cycle => keys.literals,
            None => keys.all.len(),
        });
        let answer = |this: &mut Self, position| {
            let cell = this.pick(whole, position);
            match collection {
                Collection { value: Some(_), size: None, .. } => {
                    this.select(cell, usize::from(question == Question::Value))
                }
                _ => cell,
            }
        };
        let mut result = if certain.is_some() || keys.is_complete {
            tests.pop();
            answer(self, tests.len())
        } else {
            let ty =
                collection.value.filter(|_| question == Question::Value).unwrap_or(Types::BOOL);
            let untracked = match self.builder.untracked.get(&(whole, key, question)) {
                Some(&known) => known,
                None => self.approximation(ty, UNTRACKED, span),
            };
            self.builder.untracked.insert((whole, key, question), untracked);
            if !avoids_cycle {
                let hit = self.test(Op::Or, &tests);
                self.add_site(Some(untracked), hit, Demand::one(collection.key), context);
            }
            let untracked = self.by_case(untracked, &[whole]);
            match question {
                Question::Membership => {
                    self.has_others(whole).map(|others| self.test(Op::And, &[others, untracked]))?
                }
                Question::Value => untracked,
            }
        };
        for (position, &test) in tests.iter().enumerate().rev().filter(|&(_, &test)| test != FALSE)
        {
            let found = answer(self, position);
            result = self.choose(test, found, result);
        }
        Ok(result)
    }

    /// Whether `key` is in a set or a map, or within an array.
    pub fn contains(
        &mut self,
        whole: ExprId,
        key: ExprId,
        context: Context,
        span: Span,
    ) -> Fallible<ExprId> {
        let Some(size) = self.shape_of(whole).size else {
            return self.ask(whole, key, Question::Membership, context, span);
        };
        let [zero, size] = [self.integer(0), self.import_size(size)?];
        let sides = [self.test(Op::AtMost, &[zero, key]), self.test(Op::Less, &[key, size])];
        Ok(self.test(Op::And, &sides))
    }

    /// `whole[key]`, of a map or an array.
    pub fn look_up(
        &mut self,
        whole: ExprId,
        key: ExprId,
        context: Context,
        span: Span,
    ) -> Fallible<ExprId> {
        let value = self.ask(whole, key, Question::Value, context, span)?;
        if self.shape_of(whole).size.is_none() {
            return Ok(value);
        }
        let within = self.contains(whole, key, context, span)?;
        if self.rules.runtime_checks.bounds {
            self.runtime_check(CheckKind::Bounds, within, context, span)?;
        }
        let outside = match self.builder.beyond_bounds.get(&(whole, key)) {
            Some(&known) => known,
            None => self.varying_outside(whole, key, self.type_of(value), span),
        };
        self.builder.beyond_bounds.insert((whole, key), outside);
        Ok(self.choose(within, value, outside))
    }

    /// `whole` with `key` in it, and bound to `value` unless it is a set.
    pub fn insert(
        &mut self,
        whole: ExprId,
        key: ExprId,
        value: Option<ExprId>,
        context: Context,
        span: Span,
    ) -> Fallible<ExprId> {
        let ty = self.type_of(whole);
        let cell = match value {
            Some(value) if self.shape_of(whole).size.is_none() => {
                self.make(Op::Construct, self.program.types.part(ty, 0), &[TRUE, value])
            }
            _ => value.unwrap_or(TRUE),
        };
        let tests = self.comparisons(key, context, span)?;
        let is_tracked = self.test(Op::Or, &tests);
        let sources = [self.has_others(whole)?, self.not(is_tracked)];
        let has_others = self.test(Op::Or, &sources);
        if self.known(is_tracked).is_none() && !self.keys(self.type_of(key))?.is_complete {
            self.add_site(Some(sources[1]), is_tracked, Demand::one(self.type_of(key)), context);
        }
        Ok(self.tabulate(ty, has_others, &mut |this, position| {
            let old = this.select(whole, position);
            this.choose(tests[position], cell, old)
        }))
    }

    /// The empty set or map of type `ty`. What a map gives for an absent key is arbitrary.
    pub fn empty(&mut self, ty: TypeId, context: Context, span: Span) -> ExprId {
        let cell = self.program.types.part(ty, 0);
        if cell == Types::BOOL {
            return self.default_of(ty);
        }
        let arbitrary = match context.stateless {
            Some(_) => self.apply(Origin::Element(span), BEYOND_BOUNDS, &[], ty),
            None => self.choice(BEYOND_BOUNDS, ty, span, &[]),
        };
        self.tabulate(ty, FALSE, &mut |this, position| {
            let unbound = this.select(arbitrary, position);
            let value = this.select(unbound, 1);
            this.make(Op::Construct, cell, &[FALSE, value])
        })
    }

    /// The array of type `ty` that has `element` everywhere.
    pub fn filled(&mut self, ty: TypeId, element: ExprId) -> ExprId {
        self.tabulate(ty, FALSE, &mut |_, _| element)
    }

    /// The union, intersection or difference of two sets; or a map without the keys in a set.
    pub fn combine(&mut self, op: Binary, a: ExprId, b: ExprId, span: Span) -> Fallible<ExprId> {
        let collection = self.shape_of(a);
        if collection.size.is_some() || (collection.value.is_some() && op != Binary::Subtract) {
            return refuse(
                span,
                "this operator is not supported on a map or an array of symbolic size",
            );
        }
        let keys = self.collection_type(Collection { value: None, ..collection }, span)?;
        self.expect_type(b, keys, span)?;
        let connective = if op == Binary::Add { Op::Or } else { Op::And };
        let others =
            [self.has_others(a)?, if op == Binary::Subtract { TRUE } else { self.has_others(b)? }];
        let has_others = self.test(connective.clone(), &others);
        Ok(self.tabulate(self.type_of(a), has_others, &mut |this, position| {
            let [cell, mut other] = [a, b].map(|whole| this.select(whole, position));
            if op == Binary::Subtract {
                other = this.not(other);
            }
            if collection.value.is_none() {
                return this.test(connective.clone(), &[cell, other]);
            }
            let [is_in, value] = [0, 1].map(|part| this.select(cell, part));
            let is_kept = this.test(Op::And, &[is_in, other]);
            this.make(Op::Construct, this.type_of(cell), &[is_kept, value])
        }))
    }

    /// Whether two collections are equal. The answer, and its sites, are kept for the next to ask.
    pub fn equal_collections(
        &mut self,
        sides: [ExprId; 2],
        context: Context,
        span: Span,
    ) -> Fallible<ExprId> {
        if let Some((equal, sites)) = self.builder.equalities.get(&sides) {
            self.builder.tracking.sites.extend(sites.iter().cloned());
            return Ok(*equal);
        }
        let mark = self.builder.tracking.sites.len();
        let equal = self.compare_cells(sides, context, span)?;
        self.builder
            .equalities
            .insert(sides, (equal, self.builder.tracking.sites[mark..].to_vec()));
        Ok(equal)
    }

    fn compare_cells(
        &mut self,
        [a, b]: [ExprId; 2],
        context: Context,
        span: Span,
    ) -> Fallible<ExprId> {
        let collection = self.shape_of(a);
        let others = [self.has_others(a)?, self.has_others(b)?];
        let either = self.test(Op::Or, &others);
        let neither = self.not(either);
        self.for_every_key(collection.key, neither, context, span, &mut |this, key| {
            let present =
                [this.contains(a, key, context, span)?, this.contains(b, key, context, span)?];
            let same_keys = this.test(Op::Equal, &present);
            if collection.value.is_none() {
                return Ok(same_keys);
            }
            let x = this.ask(a, key, Question::Value, context, span)?;
            let y = this.ask(b, key, Question::Value, context, span)?;
            let same = this.equal(x, y, context, span)?;
            let same_values = this.implies(present[0], same);
            Ok(this.test(Op::And, &[same_keys, same_values]))
        })
    }

    /// That the keys and values of `whole` are of their declared types.
    pub fn elements_conform(
        &mut self,
        whole: ExprId,
        keys: Declared,
        values: Option<Declared>,
        context: Context,
        span: Span,
    ) -> Fallible<ExprId> {
        // A free collection may as well have no other keys, or copies of its first element there.
        let others = if context.is_free { FALSE } else { self.has_others(whole)? };
        let no_others = self.not(others);
        self.for_every_key(keys.base, no_others, context, span, &mut |this, key| {
            let is_present = this.contains(whole, key, context, span)?;
            let mut conditions = vec![this.conforms(keys, key, context)?];
            if let Some(declared) = values {
                let value = this.ask(whole, key, Question::Value, context, span)?;
                conditions.push(this.conforms(declared, value, context)?);
            }
            let conforms = this.test(Op::And, &conditions);
            Ok(this.implies(is_present, conforms))
        })
    }

    /// Runs `define` on each cell of the array `target`, with its index, if that is within it.
    pub fn define_cells(
        &mut self,
        target: ExprId,
        context: Context,
        span: Span,
        define: &mut dyn FnMut(&mut Self, ExprId, ExprId, Context) -> Fallible<()>,
    ) -> Fallible<()> {
        let others = self.has_others(target)?;
        let no_others = self.not(others);
        let outer = std::mem::replace(&mut self.builder.defines_array, true);
        let mut cells = self.at_each_key(
            Types::INT,
            no_others,
            context,
            span,
            &mut |this, position, index| {
                let within = this.contains(target, index, context, span)?;
                // Of two equal keys, only the first has a cell that counts.
                let earlier = this.comparisons(index, context, span)?;
                let is_repeated = this.test(Op::Or, &earlier[..position]);
                let conditions = [within, this.not(is_repeated)];
                let counts = this.test(Op::And, &conditions);
                let inner = this.under(counts, true, context);
                let cell = this.select(target, position);
                define(this, cell, index, inner)
            },
        )?;
        self.builder.defines_array = outer;
        // Only a site that does not depend on the index can be hit for the whole array.
        if let (Some((_, last)), Some((_, first))) = (cells.pop(), cells.first()) {
            let is_shared = |site: &Site| {
                site.marker.is_some() && first.iter().any(|other| other.marker == site.marker)
            };
            self.builder.tracking.sites.extend(last.into_iter().filter(is_shared));
        }
        Ok(())
    }

    /// The set of the values that `stream` has had so far on its `clock`.
    pub fn history(
        &mut self,
        stream: ExprId,
        clock: ClockId,
        context: Context,
        span: Span,
    ) -> Fallible<ExprId> {
        if let Some(&known) = self.builder.histories.get(&stream) {
            return Ok(known);
        }
        let ty = self.collection_type(
            Collection { key: self.type_of(stream), value: None, size: None },
            span,
        )?;
        let (seen, read) = self.stream(("history".into(), None), ty, clock, span);
        let nothing = self.default_of(ty);
        let before = self.followed_by(clock, nothing, read);
        let definition = self.insert(before, stream, None, context.on(clock), span)?;
        self.define(seen, definition);
        self.builder.histories.insert(stream, read);
        Ok(read)
    }
}
