//! Tracked keys: how values without a bound on their size are checked with finitely many scalars.
//!
//! A set, a map or an array of symbolic size is kept only at a few keys: some literals, and some
//! free constants. A read elsewhere is an *approximation*: a free choice. So is "this quantified
//! formula also holds at all other keys". Every run of the program is then a run of the core, for
//! any values of the free keys, and what is proved of the core is true.
//!
//! The free keys are prophecy variables (Mann, Irfan, Griggio, Padon and Barrett, TACAS 2021). If
//! a check fails at some step, they may as well be the keys that are read at that step. So each
//! check is weakened by the *hits* of its *sites*: that a read is at a tracked key, and that a false
//! quantified formula has a tracked witness.
//!
//! Invariants:
//! - A type has as many free keys as any one check needs for its hits and enclosing quantifiers.
//! - The simulator knows which values depend on an approximation, and no run that depends on one is
//!   reported as a counterexample.
//!
//! The keys must be known before any type is built. A survey finds them, by building every node.

use std::rc::Rc;

use super::builder::{Exprs, TRUE};
use super::nodes::View;
use super::scope::Context;
use super::{Elaborator, Origin, Rules, RuntimeChecks};
use crate::budget::Stop;
use crate::collections::{Map, Set};
use crate::guard::{Failure, Fallible, refuse};
use crate::lustre::program::{ExprId, Op, Purpose};
use crate::lustre::syntax::ast;
use crate::lustre::types::{Type, TypeId, Types};
use crate::lustre::value::Value;
use crate::source::Span;

/// A type with at most so many values has them all as its keys, and is not approximated.
const FEW_VALUES: usize = 64;
/// Arrays are tracked at so many first indices, so that a short one is not approximated.
pub const LEADING_INDICES: usize = 4;
/// The most literal keys of one type. Each key is a cell in every collection.
const MAX_LITERALS: usize = 24;
/// The most free keys of one type that a check uses for its hits.
const MAX_HITS: usize = 12;
/// The most free keys of one type.
const MAX_FREE_KEYS: usize = 24;

pub const UNTRACKED: &str = "the run found depends on elements of a set, map or array that are not tracked, so it may not be real";
const OTHER_INSTANCES: &str = "the run found depends on a quantified formula that is only instantiated, so it may not be real";

/// Which keys are tracked, and which quantifiers range over them.
#[derive(Clone, Default, PartialEq)]
pub struct Plan {
    /// By the name of their type.
    literals: Map<String, Vec<Value>>,
    free: Map<String, usize>,
    /// By their bodies.
    quantifiers: Set<ast::ExprId>,
}

/// How many free keys of each type something needs.
#[derive(Clone, Default)]
pub struct Demand(Map<TypeId, usize>);

impl Demand {
    pub fn one(key: TypeId) -> Demand {
        Demand([(key, 1)].into_iter().collect())
    }

    /// Adds what is needed at the same time.
    fn add(&mut self, other: &Demand) {
        other.0.iter().for_each(|(&key, count)| *self.0.entry(key).or_default() += count);
    }

    /// Covers what is needed at another time.
    fn cover(&mut self, other: &Demand) {
        for (&key, &count) in &other.0 {
            let own = self.0.entry(key).or_default();
            *own = count.max(*own);
        }
    }
}

/// A place where the core approximates.
#[derive(Clone)]
pub struct Site {
    /// What a check must read for the site to matter to it; `None` if it always does.
    pub marker: Option<ExprId>,
    pub hit: ExprId,
    pub demand: Demand,
}

/// What the builder of one node knows about keys.
#[derive(Default)]
pub struct Tracking {
    keys: Map<TypeId, Rc<Keys>>,
    pub sites: Vec<Site>,
    /// The keys that the enclosing quantifiers and array definitions range over.
    ranging: Demand,
    /// The most that `ranging` has been at a check.
    around_checks: Demand,
    /// What the checks of this node and its callees need.
    need: Demand,
    /// The bodies of the enclosing quantifiers whose variables are not instantiated.
    pub quantifiers: Vec<ast::ExprId>,
}

/// What callers need to know of a node's keys.
#[derive(Default)]
pub struct KeySummary {
    need: Demand,
    /// If the last output is the hits of the node's own sites, what those need.
    pub hits: Option<Demand>,
}

/// The tracked keys of one type. Where two are equal, the cell of the first counts.
pub struct Keys {
    pub all: Vec<ExprId>,
    /// How many of the first are literals.
    pub literals: usize,
    /// Whether they are all the values of the type.
    pub is_complete: bool,
}

impl<'a> Elaborator<'a> {
    /// The plan. If there is none yet, elaboration ends, and starts again after a survey.
    fn plan(&mut self) -> Fallible<Rc<Plan>> {
        self.lacks_plan |= self.plan.is_none();
        self.plan.clone().ok_or(Stop::Incomplete("the tracked keys are not yet chosen").into())
    }

    /// A plan that suits every node, whichever are analysed and with whatever properties.
    pub fn survey(&self) -> Fallible<Plan> {
        let runtime_checks =
            RuntimeChecks { overflow: true, division: true, bounds: true, domain: true };
        let Rules { real_as, int_as, .. } = *self.rules;
        let rules =
            Rules { runtime_checks, real_as, int_as, check_float: true, ..Rules::default() };
        let mut plan = Plan::default();
        loop {
            let mut surveyor = Elaborator::new(self.ast, self.sources, &rules, self.guard);
            surveyor.plan = Some(Rc::new(plan.clone()));
            surveyor.wanted = Some(plan.clone());
            // Errors are left for elaboration proper to report.
            let go_on = |outcome| {
                if let Err(Failure::Stopped(stop)) = outcome { Err(stop) } else { Ok(()) }
            };
            go_on(surveyor.global_declarations().map(drop))?;
            for node in self.ast.nodes.iter().filter(|node| node.statics.is_empty()) {
                go_on(surveyor.top_level_of_any_size(node, View::Top).map(drop))?;
            }
            for contract in &self.ast.contracts {
                go_on(surveyor.check_contract_node(contract))?;
            }
            match surveyor.wanted {
                Some(wanted) if wanted != plan => plan = wanted,
                _ => return Ok(plan),
            }
        }
    }

    /// Every value of `ty`, if there are few.
    pub fn all_of_type(&self, ty: TypeId) -> Option<Vec<Value>> {
        let types = &self.program.types;
        match types.get(ty) {
            Type::Bool => Some(vec![Value::Bool(false), Value::Bool(true)]),
            Type::Enum { values, .. } if values.len() <= FEW_VALUES => {
                Some((0..values.len()).map(Value::integer).collect())
            }
            _ if types.arity(ty).is_some() && self.collection(ty).is_none() => {
                let mut rows = vec![Vec::new()];
                for part in types.parts(ty) {
                    let values = self
                        .all_of_type(part)
                        .filter(|all| all.len() * rows.len() <= FEW_VALUES)?;
                    let extended = |row: &Vec<Value>| {
                        Vec::from_iter(
                            values
                                .iter()
                                .map(|last| [&row[..], std::slice::from_ref(last)].concat()),
                        )
                    };
                    rows = rows.iter().flat_map(extended).collect();
                }
                Some(rows.into_iter().map(|row| Value::Compound(row.into())).collect())
            }
            _ => None,
        }
    }

    pub fn keys(&mut self, ty: TypeId) -> Fallible<Rc<Keys>> {
        if let Some(known) = self.builder.tracking.keys.get(&ty) {
            return Ok(known.clone());
        }
        let name = self.show(ty);
        let (literals, free) = match self.all_of_type(ty) {
            Some(all) => (all, 0),
            None => {
                let plan = self.plan()?;
                let literals = plan.literals.get(&name).into_iter().flatten();
                let suitable = literals.filter(|value| value.belongs_to(&self.program.types, ty));
                (suitable.cloned().collect(), plan.free.get(&name).map_or(1, |&count| count))
            }
        };
        let mut all: Vec<ExprId> = literals.iter().map(|value| self.spell(ty, value)).collect();
        for number in 1..=free {
            all.push(self.apply(Origin::Key(number), &format!("key{number} of {name}"), &[], ty));
        }
        let keys = Rc::new(Keys { all, literals: literals.len(), is_complete: free == 0 });
        self.builder.tracking.keys.insert(ty, keys.clone());
        Ok(keys)
    }

    /// Asks the survey to track `key`, if it is a literal that the program writes.
    pub fn note_key(&mut self, key: ExprId) {
        let is_written = self.builder.tracking.ranging.0.values().all(|&count| count == 0);
        if let Some(value) = self.literal_value(key).filter(|_| is_written) {
            self.note_literal(self.type_of(key), value);
        }
    }

    pub fn note_literal(&mut self, ty: TypeId, value: Value) {
        let name = self.show(ty);
        let Some(wanted) = &mut self.wanted else { return };
        let literals = wanted.literals.entry(name).or_default();
        let is_leading = ty == Types::INT && value.position(LEADING_INDICES).is_some();
        if (is_leading || literals.len() < MAX_LITERALS) && !literals.contains(&value) {
            literals.push(value);
            literals.sort_unstable();
        }
    }

    /// Whether the quantifier over `body` ranges over the tracked keys.
    pub fn is_instantiated(&self, body: ast::ExprId) -> bool {
        self.plan.as_ref().is_some_and(|plan| plan.quantifiers.contains(&body))
    }

    /// Notes that what stands at `span` needs the enclosing quantifiers to range over tracked keys.
    pub fn need_instances(&mut self, span: Span) -> Fallible<()> {
        self.plan()?;
        let Some(wanted) = &mut self.wanted else {
            return refuse(span, "this cannot depend on a quantified variable");
        };
        wanted.quantifiers.extend(&self.builder.tracking.quantifiers);
        Ok(())
    }

    /// A free choice in the place of a value that the core does not compute, for this `reason`.
    pub fn approximation(&mut self, ty: TypeId, reason: &'static str, span: Span) -> ExprId {
        let choice = self.choice("approximation", ty, span, &[]);
        self.builder.node.approximations.insert(self.builder.node.choices.len() - 1, reason);
        choice
    }

    /// `condition`, which is about values in `context`, as one that can be read at any tick.
    pub fn when_observed(
        &mut self,
        condition: ExprId,
        otherwise: ExprId,
        context: Context,
    ) -> ExprId {
        match context.guarded && self.builder.facts[condition.index()].is_late {
            true => self.test(Op::Arrow(context.clock), &[otherwise, condition]),
            false => condition,
        }
    }

    pub fn add_site(
        &mut self,
        marker: Option<ExprId>,
        hit: ExprId,
        demand: Demand,
        context: Context,
    ) {
        let hit = self.when_observed(hit, TRUE, context);
        let ticks = self.ticks(context.clock);
        let hit = self.implies(ticks, hit);
        self.builder.tracking.sites.push(Site { marker, hit, demand });
    }

    /// Notes a check at the present place.
    pub fn note_check(&mut self) {
        let Tracking { ranging, around_checks, .. } = &mut self.builder.tracking;
        around_checks.cover(ranging);
    }

    /// Notes a call at the present place.
    pub fn note_call(&mut self, callee: usize) {
        let mut demand = self.summaries[callee].keys.need.clone();
        demand.add(&self.builder.tracking.ranging);
        self.builder.tracking.need.cover(&demand);
    }

    /// Runs `instance` on each tracked key of type `ty`, with its position, and returns each result
    /// with the sites that it made. Other keys are of no concern where `rest_is_void`.
    pub fn at_each_key<T>(
        &mut self,
        ty: TypeId,
        rest_is_void: ExprId,
        context: Context,
        span: Span,
        instance: &mut dyn FnMut(&mut Self, usize, ExprId) -> Fallible<T>,
    ) -> Fallible<Vec<(T, Vec<Site>)>> {
        let keys = self.keys(ty)?;
        let constraints = self.builder.node.constraints.len();
        let calls = self.builder.node.calls.len();
        let outer = self.builder.tracking.ranging.clone();
        if !keys.is_complete {
            self.builder.tracking.ranging.add(&Demand::one(ty));
        }
        let mut results = Vec::new();
        for (position, &key) in keys.all.iter().enumerate() {
            self.guard.descend(span)?;
            let mark = self.builder.tracking.sites.len();
            let result = instance(self, position, key)?;
            results.push((result, self.builder.tracking.sites.split_off(mark)));
        }
        self.builder.tracking.ranging = outer;
        let node = &self.builder.node;
        let restricts =
            node.constraints[constraints..].iter().any(|it| it.purpose == Purpose::Restriction)
                || node
                    .calls
                    .iter()
                    .skip(calls)
                    .any(|call| self.summaries[call.callee.index()].restricts_runs);
        if restricts && !keys.is_complete {
            // The same restrictions hold at the other keys.
            let others = self.approximation(Types::BOOL, OTHER_INSTANCES, span);
            let holds = self.test(Op::Or, &[rest_is_void, others]);
            let holds = self.when_observed(holds, TRUE, context);
            self.constrain(holds, context, span);
        }
        Ok(results)
    }

    /// That `claim` holds of every value of `ty`. Where `rest_holds`, it does of the untracked ones.
    pub fn for_every_key(
        &mut self,
        ty: TypeId,
        rest_holds: ExprId,
        context: Context,
        span: Span,
        claim: &mut dyn FnMut(&mut Self, ExprId) -> Fallible<ExprId>,
    ) -> Fallible<ExprId> {
        let instances =
            self.at_each_key(ty, rest_holds, context, span, &mut |this, _, key| claim(this, key))?;
        let mut claims: Exprs = instances.iter().map(|&(claim, _)| claim).collect();
        if self.keys(ty)?.is_complete {
            self.builder.tracking.sites.extend(instances.into_iter().flat_map(|(_, sites)| sites));
            return Ok(self.test(Op::And, &claims));
        }
        // One approximation cannot serve all the values of an outer variable.
        if claims.iter().any(|&claim| self.is_open(claim)) {
            self.need_instances(span)?;
        }
        let others = self.approximation(Types::BOOL, OTHER_INSTANCES, span);
        let rest = self.test(Op::Or, &[rest_holds, others]);
        claims.push(rest);
        let always = self.test(Op::And, &claims);
        let mut cases: Exprs = smallvec::smallvec![always];
        let mut demand = Demand::default();
        for (claim, sites) in instances {
            let (hits, inner) = self.all_hits(sites.iter());
            let is_witness = self.not(claim);
            cases.push(self.test(Op::And, &[is_witness, hits]));
            demand.cover(&inner);
        }
        demand.add(&Demand::one(ty));
        let hit = self.test(Op::Or, &cases);
        self.add_site(Some(always), hit, demand, context);
        Ok(always)
    }

    /// That as many of `sites` hit as there may be keys for, and what that needs.
    fn all_hits<'s>(&mut self, sites: impl Iterator<Item = &'s Site>) -> (ExprId, Demand) {
        let (mut hits, mut demand) = (Exprs::new(), Demand::default());
        for site in sites {
            let mut more = demand.clone();
            more.add(&site.demand);
            if !hits.contains(&site.hit) && more.0.values().all(|&count| count <= MAX_HITS) {
                hits.push(site.hit);
                demand = more;
            }
        }
        (self.test(Op::And, &hits), demand)
    }

    /// What `roots` read at the same step, within the current node.
    fn cone(&self, mut pending: Vec<ExprId>) -> Fallible<Set<ExprId>> {
        let (node, mut cone) = (&self.builder.node, Set::default());
        while let Some(expr) = pending.pop() {
            self.guard.budget.spend(4)?;
            match node.exprs[expr].op {
                _ if !cone.insert(expr) => {}
                Op::Pre(_) => {}
                Op::Stream(stream) => pending.push(node.streams[stream].definition),
                Op::Output(call, _) => pending.extend(&node.calls[call].arguments),
                _ => pending.extend(&node.exprs[expr].args),
            }
        }
        Ok(cone)
    }

    /// The hits of those `sites` that matter to `roots`, or to the constraints.
    fn hits_for(&mut self, sites: &[Site], mut roots: Vec<ExprId>) -> Fallible<(ExprId, Demand)> {
        roots.extend(self.builder.node.constraints.iter().map(|constraint| constraint.holds));
        let cone = self.cone(roots)?;
        Ok(self
            .all_hits(sites.iter().filter(|site| site.marker.is_none_or(|it| cone.contains(&it)))))
    }

    /// Weakens the checks of the finished node by their hits, and hands its hits to its callers.
    pub fn assume_hits(&mut self) -> Fallible<KeySummary> {
        let Tracking { mut sites, around_checks, mut need, .. } =
            std::mem::take(&mut self.builder.tracking);
        need.cover(&around_checks);
        let mut summary = KeySummary::default();
        if !sites.is_empty() {
            // A formula that is taken for granted has no witness.
            let mut granted: Vec<ExprId> =
                self.builder.node.constraints.iter().map(|it| it.holds).collect();
            while let Some(conjunct) = granted.pop() {
                self.guard.budget.spend(sites.len() as u64)?;
                sites.retain(|site| site.marker != Some(conjunct));
                granted.extend(
                    self.core(conjunct).args.iter().filter(|_| self.core(conjunct).op == Op::And),
                );
            }
            for position in 0..self.builder.node.checks.len() {
                let holds = self.builder.node.checks[position].holds;
                let (hits, mut demand) = self.hits_for(&sites, vec![holds])?;
                self.builder.node.checks[position].holds = self.implies(hits, holds);
                demand.add(&around_checks);
                need.cover(&demand);
            }
            let node = &self.builder.node;
            let outputs = node.outputs.iter().map(|&output| node.streams[output].definition);
            let (hits, demand) = self.hits_for(&sites, outputs.collect())?;
            if !self.builder.is_top && hits != TRUE {
                let (stream, _) = self.hidden_stream("hits", Types::BOOL, self.builder.node.span);
                self.define(stream, hits);
                self.builder.node.outputs.push(stream);
                summary.hits = Some(demand);
            }
        }
        for (&ty, &count) in &need.0 {
            self.need_free_keys(ty, count)?;
        }
        Ok(KeySummary { need, ..summary })
    }

    fn need_free_keys(&mut self, ty: TypeId, count: usize) -> Fallible<()> {
        let name = self.show(ty);
        if let Some(wanted) = &mut self.wanted {
            let free = wanted.free.entry(name).or_insert(1);
            *free = count.clamp(*free, MAX_FREE_KEYS);
        } else if count > self.plan()?.free.get(&name).map_or(1, |&free| free) {
            let cause = format!("this node exceeds the limit of 24 tracked keys of type `{name}`");
            return refuse(self.builder.node.span, cause);
        }
        Ok(())
    }
}
