//! The arbitrary value that an index out of range gives.
//!
//! A read is built once for all cases of a quantifier, yet each case needs a value of its own. So a
//! read that mentions a quantified variable gets a *placeholder*: an [`Op::Choice`] whose arguments
//! are the value that the cases share and then those variables. Expansion puts constants in their
//! place, and each placeholder that is then left gets a choice.
//!
//! Stored evidence knows only the shared value, and counts choices and functions by name. So the
//! further ones have other names, and matter only under a switch that is off unless a run sets it.
//!
//! Invariant: no placeholder is read outside the quantifiers of its variables.

use super::builder::{Exprs, FALSE};
use super::sizes::SizeId;
use super::{Elaborator, Origin};
use crate::collections::{Map, Set};
use crate::guard::Fallible;
use crate::lustre::program::{ChoiceId, Expr, ExprId, Node, Op};
use crate::lustre::types::{Type, TypeId, Types};
use crate::source::Span;

/// The name of the value that an index out of range gives. The other two names begin with it.
pub const BEYOND_BOUNDS: &str = "beyond bounds";
const OF_ONE_CASE: &str = "beyond bounds in one case";
const SWITCH: &str = "beyond bounds differs by case";
const EXCUSED: &str =
    "the run found depends on a quantified index that is out of range, so it may not be real";

/// The most combinations of Booleans and enumerators that an eliminated quantifier may read out of
/// range. Each is a copy of its formula.
const MAX_COMBINATIONS: usize = 256;

/// What tells the array or the index of a constant read from others.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operand {
    /// It means the same in every node.
    Global(SizeId),
    /// It is about the constants of the analysed node, which this builder has made.
    Local { builder: usize, expr: ExprId },
    /// It varies from call to call, so the result is a function of it.
    Varying,
}

/// Whether `expr`, an expression of `node`, is a placeholder.
pub fn is_placeholder(node: &Node, expr: &Expr) -> bool {
    let Op::Choice(choice) = expr.op else { return false };
    !expr.args.is_empty()
        && (node.choices[choice].name.starts_with(BEYOND_BOUNDS)
            || node.approximations.contains_key(&choice.index()))
}

impl Elaborator<'_> {
    /// What `whole[index]` gives out of range, at each step anew.
    pub fn varying_outside(
        &mut self,
        whole: ExprId,
        index: ExprId,
        element: TypeId,
        span: Span,
    ) -> ExprId {
        let shared = self.choice(BEYOND_BOUNDS, element, span, &[]);
        self.by_case(shared, &[whole, index])
    }

    /// The same if both are constants. Then so is the result, but it is another for other operands.
    pub fn constant_outside(
        &mut self,
        whole: ExprId,
        index: ExprId,
        element: TypeId,
        span: Span,
    ) -> Fallible<ExprId> {
        let operands = [self.operand_of_read(whole, span)?, self.operand_of_read(index, span)?];
        let varying: Exprs = ([whole, index].into_iter().zip(operands))
            .filter_map(|(expr, operand)| (operand == Operand::Varying).then_some(expr))
            .collect();
        let shared = self.apply(Origin::Element(span), BEYOND_BOUNDS, &varying, element);
        let cases = self.constant_reads.entry(span).or_default();
        let next = cases.len();
        let case = *cases.entry(operands).or_insert(next);
        if case == 0 {
            return Ok(shared);
        }
        let switch = self.apply(Origin::CasesDiffer, SWITCH, &[], Types::BOOL);
        let own = self.apply(Origin::ElementOfCase(span, case), OF_ONE_CASE, &varying, element);
        Ok(self.choose(switch, own, shared))
    }

    fn operand_of_read(&mut self, expr: ExprId, span: Span) -> Fallible<Operand> {
        Ok(match self.export_size(expr, span)? {
            Some(term) => Operand::Global(term),
            None if self.builder.is_top => Operand::Local { builder: self.builder.serial, expr },
            None => Operand::Varying,
        })
    }

    /// The choice `shared`, made another for each value of the quantified variables in `operands`.
    pub fn by_case(&mut self, shared: ExprId, operands: &[ExprId]) -> ExprId {
        let variables = self.free_variables(operands);
        if variables.is_empty() {
            return shared;
        }
        let args: Exprs = [shared].into_iter().chain(variables).collect();
        let placeholder = self.make(self.core(shared).op.clone(), self.type_of(shared), &args);
        debug_assert!(self.placeholder(placeholder).is_some());
        placeholder
    }

    fn free_variables(&self, roots: &[ExprId]) -> Vec<ExprId> {
        let free = roots.iter().fold(0, |all, root| all | self.builder.facts[root.index()].open);
        let (mut variables, mut pending, mut seen) = (Vec::new(), roots.to_vec(), Set::default());
        while let Some(expr) = pending.pop() {
            // A closed formula may have a variable of its own at the same level.
            if self.builder.facts[expr.index()].open & free != 0 && seen.insert(expr) {
                variables.extend(matches!(self.core(expr).op, Op::Bound(_)).then_some(expr));
                pending.extend(&self.core(expr).args);
            }
        }
        variables.sort_unstable_by_key(|variable| variable.index());
        variables
    }

    /// If `expr` is a placeholder, the choice that it was made from.
    fn placeholder(&self, expr: ExprId) -> Option<ChoiceId> {
        match self.core(expr).op {
            Op::Choice(choice) if is_placeholder(&self.builder.node, self.core(expr)) => {
                Some(choice)
            }
            _ => None,
        }
    }

    /// If `expr` is a placeholder, the value that its cases share.
    pub fn shared_value(&self, expr: ExprId) -> Option<ExprId> {
        self.placeholder(expr).map(|_| self.core(expr).args[0])
    }

    pub fn has_placeholder(&self, expr: ExprId) -> bool {
        self.builder.facts[expr.index()].has_placeholder
    }

    /// `claim`, with a choice for each placeholder that has no variable left.
    pub fn settle_cases(&mut self, claim: ExprId) -> Fallible<ExprId> {
        self.rewrite(claim, &mut Map::default(), &mut |this, part| {
            Ok(match this.placeholder(part) {
                Some(choice) if !this.is_open(part) => Some(this.value_of_case(part, choice)),
                _ => (!this.has_placeholder(part)).then_some(part),
            })
        })
    }

    fn value_of_case(&mut self, placeholder: ExprId, choice: ChoiceId) -> ExprId {
        if let Some(&known) = self.builder.case_values.get(&placeholder) {
            return known;
        }
        let span = self.builder.node.choices[choice].span;
        let switch = self.switch(span);
        let own = self.choice(OF_ONE_CASE, self.type_of(placeholder), span, &[]);
        let node = &mut self.builder.node;
        if let Some(&reason) = node.approximations.get(&choice.index()) {
            node.approximations.insert(node.choices.len() - 1, reason);
        }
        let value = self.choose(switch, own, self.core(placeholder).args[0]);
        self.builder.case_values.insert(placeholder, value);
        value
    }

    fn switch(&mut self, span: Span) -> ExprId {
        let known = self.builder.cases_differ;
        let switch = known.unwrap_or_else(|| self.choice(SWITCH, Types::BOOL, span, &[]));
        *self.builder.cases_differ.insert(switch)
    }

    /// That `claim` holds for all values of `variables`, which are too many to have a choice each.
    ///
    /// The formula can be false exactly if it is with one value for each read, that of the case
    /// that fails. It can be true exactly if each case has values that make it so. A choice decides
    /// if it can be both. Where that is beyond elimination, the cases that read out of range are
    /// excused, and a run that depends on this is doubtful.
    pub fn unexpanded_for_all(&mut self, variables: &[ExprId], claim: ExprId) -> Fallible<ExprId> {
        let quantified = |this: &mut Self, body: ExprId| {
            let args: Exprs = variables.iter().copied().chain([body]).collect();
            this.test(Op::Forall, &args)
        };
        let formula = quantified(self, claim);
        let open = |expr: &ExprId| self.builder.facts[expr.index()].open;
        let mask = variables.iter().fold(0, |all, variable| all | open(variable));
        let mut reads = self.subexpressions(claim);
        reads.retain(|part| self.placeholder(*part).is_some() && open(part) & mask != 0);
        if reads.is_empty() {
            return Ok(formula);
        }
        let span = self.builder.node.span;
        // These values belong to this formula, and to each case of the quantifiers around it.
        let mut case = self.free_variables(&[formula]);
        case.push(self.integer(formula.index()));
        let of_formula = |this: &mut Self, like: ExprId, shared: ExprId| {
            let own = [shared, this.integer(like.index())];
            let args: Exprs = own.into_iter().chain(case.iter().copied()).collect();
            this.make(this.core(like).op.clone(), this.type_of(like), &args)
        };
        let mut images = Map::default();
        for &read in &reads {
            let shared = self.core(read).args[0];
            images.insert(read, of_formula(self, read, shared));
        }
        let is_linear = self.is_linear_in(claim, mask);
        let exact = if is_linear { self.for_some_values(&reads, formula, claim)? } else { None };
        let (is_chosen, may_hold) = if let Some(may_hold) = exact {
            let switch = self.switch(span);
            (of_formula(self, switch, FALSE), may_hold)
        } else if let Some(excused) = self.unless_out_of_range(&reads, claim) {
            let doubt = self.choice(OF_ONE_CASE, Types::BOOL, span, &[]);
            let node = &mut self.builder.node;
            node.approximations.insert(node.choices.len() - 1, EXCUSED);
            (self.by_case(doubt, &[formula]), self.with_reads(excused, images.clone())?)
        } else {
            self.need_instances(span)?;
            return Ok(formula);
        };
        let at_one_value = self.with_reads(claim, images)?;
        let otherwise = [is_chosen, quantified(self, may_hold)];
        let ways = [quantified(self, at_one_value), self.test(Op::And, &otherwise)];
        let holds = self.test(Op::Or, &ways);
        self.settle_cases(holds)
    }

    /// Whether `claim` is linear arithmetic over the variables of `mask`.
    fn is_linear_in(&self, claim: ExprId, mask: u64) -> bool {
        self.subexpressions(claim).into_iter().all(|part| {
            let Expr { op, ty, args } = self.core(part);
            match op {
                _ if self.builder.facts[part.index()].open & mask == 0 => true,
                _ if matches!(self.program.types.get(*ty), Type::Word { .. }) => false,
                Op::Apply(_) | Op::Math(_) => false,
                Op::Multiply => args.iter().any(|&factor| self.known(factor).is_some()),
                _ => true,
            }
        })
    }

    /// That `claim` holds, or one of its `reads` is out of range. This follows if some values of
    /// those satisfy it. Absent if one has no index that can be tested beside the claim.
    fn unless_out_of_range(&mut self, reads: &[ExprId], claim: ExprId) -> Option<ExprId> {
        let reads: Set<ExprId> = reads.iter().copied().collect();
        let free = self.builder.facts[claim.index()].open;
        let mut ways = vec![claim];
        for part in self.subexpressions(claim) {
            let Expr { op, args, .. } = self.core(part);
            if !reads.contains(&part) && !args.iter().any(|arg| reads.contains(arg)) {
                continue;
            }
            let (array, index) = match (op, &args[..]) {
                (Op::Choice(_), _) if part != claim => continue,
                (Op::Index, &[array, index, _]) => (array, index),
                _ => return None,
            };
            let facts = self.builder.facts[index.index()];
            let is_visible = facts.open & !free == 0 && !facts.is_late;
            if !is_visible || reads.contains(&array) || reads.contains(&index) {
                return None;
            }
            let within = self.is_within(array, index);
            ways.push(self.not(within));
        }
        Some(self.test(Op::Or, &ways))
    }

    /// That some values of `reads` satisfy `claim`, the body of `formula`. Absent if a quantifier
    /// over those values could not be eliminated.
    fn for_some_values(
        &mut self,
        reads: &[ExprId],
        formula: ExprId,
        claim: ExprId,
    ) -> Fallible<Option<ExprId>> {
        let above = |part: ExprId| match self.core(part).op {
            Op::Bound(level) => level + 1,
            _ => 0,
        };
        let first = self.subexpressions(formula).into_iter().map(above).fold(0, usize::max);
        let mut levels = first;
        let mut combinations = 1_usize;
        for &read in reads {
            let ty = self.type_of(read);
            let approximations = &self.builder.node.approximations;
            let is_approximate =
                self.placeholder(read).is_some_and(|it| approximations.contains_key(&it.index()));
            levels += self.program.types.scalars(ty);
            if is_approximate || levels > u64::BITS as usize || self.has_shape(ty, |_| true) {
                return Ok(None);
            }
            combinations = combinations.saturating_mul(self.combinations(ty));
        }
        if combinations > MAX_COMBINATIONS {
            return Ok(None);
        }
        // A new variable's level is its position among those in scope.
        let outer = std::mem::replace(&mut self.builder.bound, vec![FALSE; first]);
        let span = self.builder.node.span;
        let value = |&read: &ExprId| Ok((read, self.bound_value(self.type_of(read), span)?));
        let images: Fallible<Map<ExprId, ExprId>> = reads.iter().map(value).collect();
        let values = std::mem::replace(&mut self.builder.bound, outer).split_off(first);
        let holds = self.with_reads(claim, images?)?;
        let fails = self.not(holds);
        let always_fails = self.for_all(&values, fails)?;
        Ok(Some(self.not(always_fails)))
    }

    /// How many cases a variable of type `ty` is expanded to, if the rest of it can be eliminated.
    fn combinations(&self, ty: TypeId) -> usize {
        let types = &self.program.types;
        match types.get(ty) {
            Type::Int | Type::Real => 1,
            Type::Bool => 2,
            Type::Enum { values, .. } => values.len(),
            _ if types.arity(ty).is_none() => usize::MAX,
            _ => types.parts(ty).map(|part| self.combinations(part)).fold(1, usize::saturating_mul),
        }
    }

    /// `claim`, with their `images` in the place of some placeholders.
    fn with_reads(&mut self, claim: ExprId, mut images: Map<ExprId, ExprId>) -> Fallible<ExprId> {
        self.rewrite(claim, &mut images, &mut |this, part| {
            Ok((!this.has_placeholder(part)).then_some(part))
        })
    }
}
