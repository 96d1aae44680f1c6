//! Decides whether properties hold when only some elements are kept.
//!
//! It first tries the lengths of earlier counterexamples and the lemmas of earlier proofs, and only
//! then runs the engines, with those lemmas that still hold. Every counterexample is replayed and
//! every proof is rechecked before it is used.

use super::switched::Switched;
use super::{Cut, Shortfall};
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::mc::recheck::{Proof, first_fault};
use crate::mc::{Engine, Event, Options, Verdict, run_engines};
use crate::smt::Solver;
use crate::system::{System, Trace};
use crate::term::{Substitution, Term, Value};

/// Counterexamples that are longer, and proofs that are deeper, are left as the engines give them.
const LONGEST_RUN: usize = 64;
const DEEPEST_PROOF: usize = 24;

/// Fails unless a run, with exactly the cut's elements removed, ends by breaking one of the
/// properties at these positions.
pub type Replay<'a> = &'a dyn Fn(&Cut, &[usize], &Budget) -> Result<(), Shortfall>;

pub enum Reply {
    /// The goal holds, even with only these of the elements.
    Valid(Vec<usize>),
    /// It fails, even with only these of the others removed.
    Invalid(Cut),
}

pub struct Oracle<'a> {
    original: &'a System,
    /// By element: the latch that is true if it is removed, unless nothing depends on it.
    flags: &'a [Option<Term>],
    options: &'a Options,
    replay: Replay<'a>,
    switched: Switched,
    /// Claims that earlier proofs needed, and the depth of the deepest.
    lemmas: Vec<Term>,
    depth: usize,
    /// The last steps of counterexamples, in order.
    ends: Vec<usize>,
    /// The properties in question, and the elements that they depend on at all.
    goal: Vec<usize>,
    relevant: Vec<usize>,
}

impl<'a> Oracle<'a> {
    pub fn new(
        original: &'a System,
        flags: &'a [Option<Term>],
        options: &'a Options,
        replay: Replay<'a>,
    ) -> Self {
        let (switched, ends) = (Switched::new(original.clone()), vec![0, 1]);
        let (lemmas, goal, relevant) = Default::default();
        Oracle {
            original,
            flags,
            options,
            replay,
            switched,
            lemmas,
            depth: 1,
            ends,
            goal,
            relevant,
        }
    }

    pub(super) fn element_count(&self) -> usize {
        self.flags.len()
    }

    /// Turns to the properties at these positions, and returns the elements that they depend on.
    pub(super) fn aim(&mut self, goal: &[usize]) -> Vec<usize> {
        self.goal = goal.to_vec();
        let cone = self.original.cone(self.claims());
        let is_relevant = |&element: &usize| self.flags[element].is_some_and(|f| cone[f.index()]);
        self.relevant = (0..self.flags.len()).filter(is_relevant).collect();
        self.relevant.clone()
    }

    /// The relevant elements other than `elements`, which are in order.
    pub(super) fn others(&self, elements: &[usize]) -> Vec<usize> {
        self.relevant.iter().copied().filter(|e| elements.binary_search(e).is_err()).collect()
    }

    /// Decides the goal with just the elements `kept`. If `sparingly`, a counterexample removes as
    /// few of the others as one of its length can.
    pub(super) fn decide(
        &mut self,
        kept: &[usize],
        sparingly: bool,
        budget: &Budget,
    ) -> Result<Reply, Shortfall> {
        let (removed, claims) = (self.others(kept), self.claims());
        let setting = [self.literals(kept, false), self.literals(&removed, true)].concat();
        let mut attempt = || {
            for &end in &self.ends {
                if let Some(trace) = self.switched.refute(&claims, end, &setting, budget)? {
                    return Ok(Some(trace));
                }
            }
            Ok(None)
        };
        if let Some(trace) =
            budget.limited(budget.tuning().cores_oracle_attempt_work, &mut attempt)?.flatten()
        {
            return self.refuted(trace, kept, sparingly, budget);
        }
        let proves = |inductive: &[Term]| claims.iter().all(|claim| inductive.contains(claim));
        let mut inductive = self.surviving(
            &[],
            self.depth,
            &setting,
            budget.tuning().cores_oracle_attempt_work,
            budget,
        )?;
        if !proves(&inductive) {
            let (verdict, found, depth) = self.run_engines(&removed, &inductive, budget)?;
            match verdict {
                Verdict::Falsified(trace) => {
                    return self.refuted(Trace::clone(&trace), kept, sparingly, budget);
                }
                Verdict::Unknown(stop) => return Err(stop.into()),
                Verdict::InternalError(cause) => return Err(Shortfall::Internal(cause)),
                Verdict::Valid => {}
            }
            let depth = depth.clamp(self.depth, DEEPEST_PROOF);
            inductive = self.surviving(
                &found,
                depth,
                &setting,
                budget.tuning().cores_oracle_shrinking_work,
                budget,
            )?;
            if !proves(&inductive) {
                return Ok(Reply::Valid(kept.to_vec()));
            }
            self.depth = depth;
        }
        self.proved(&inductive, kept, &setting, budget)
    }

    fn claims(&self) -> Vec<Term> {
        self.goal.iter().map(|&property| self.original.properties[property]).collect()
    }

    /// That each of these relevant elements is removed, or that each is kept.
    fn literals(&self, elements: &[usize], removed: bool) -> Vec<Term> {
        elements.iter().filter_map(|&e| Some(self.flags[e]?.negated_if(!removed))).collect()
    }

    /// What is inductive of the goal, the lemmas and `more`; nothing if `work` is not enough.
    fn surviving(
        &mut self,
        more: &[Term],
        depth: usize,
        setting: &[Term],
        work: u64,
        budget: &Budget,
    ) -> Result<Vec<Term>, Stop> {
        self.switched.depth = depth;
        let cone = self.original.cone(self.claims());
        let terms = &self.switched.system.terms;
        let is_relevant = |&lemma: &Term| {
            let is_in_cone = |v: &Term| *v == self.original.first || cone[v.index()];
            terms.variables_of([lemma]).iter().all(is_in_cone)
        };
        let mut claims = self.claims();
        claims.extend(self.lemmas.iter().chain(more).copied().filter(is_relevant));
        claims.sort_unstable();
        claims.dedup();
        let found = budget.limited(work, || self.switched.inductive_part(claims, setting, budget));
        Ok(found?.unwrap_or_default())
    }

    fn proved(
        &mut self,
        inductive: &[Term],
        kept: &[usize],
        setting: &[Term],
        budget: &Budget,
    ) -> Result<Reply, Shortfall> {
        let claims = self.claims();
        let shrunk = budget.limited(budget.tuning().cores_oracle_shrinking_work, || {
            let needed = self.switched.support(&claims, inductive, setting, budget)?;
            let (kept, removed) = setting.split_at(kept.len());
            let core = self.switched.sufficient(&needed, kept, removed, budget)?;
            Ok(core.map(|core| (needed, Set::from_iter(core))))
        })?;
        let (needed, core) = shrunk
            .flatten()
            .unwrap_or_else(|| (inductive.to_vec(), setting.iter().copied().collect()));
        let is_needed = |&element: &usize| self.flags[element].is_some_and(|f| core.contains(&!f));
        let core: Vec<usize> = kept.iter().copied().filter(is_needed).collect();
        self.recheck(&needed, &self.others(&core), budget)?;
        self.lemmas.extend(needed);
        self.lemmas.sort_unstable();
        self.lemmas.dedup();
        Ok(Reply::Valid(core))
    }

    fn refuted(
        &mut self,
        mut trace: Trace,
        kept: &[usize],
        sparingly: bool,
        budget: &Budget,
    ) -> Result<Reply, Shortfall> {
        let (end, mut elements) = (trace.steps.len() - 1, self.others(kept));
        if let Err(position) = self.ends.binary_search(&end)
            && end < LONGEST_RUN
        {
            self.ends.insert(position, end);
        }
        let (required, wishes) = (self.literals(kept, false), self.literals(&elements, false));
        let (claims, switched) = (self.claims(), &mut self.switched);
        let spare = || switched.refute_sparingly(&claims, end, &required, wishes, budget);
        if sparingly
            && elements.len() > 1
            && let Some(Some(spared)) =
                budget.limited(budget.tuning().cores_oracle_shrinking_work, spare)?
        {
            let values = self.original.latches.iter().map(|latch| latch.state).zip(&spared.initial);
            let raised: Set<Term> =
                values.filter_map(|(latch, value)| value.is_true().then_some(latch)).collect();
            elements.retain(|&element| self.flags[element].is_some_and(|f| raised.contains(&f)));
            trace = spared;
        }
        self.set_flags(&mut trace, &elements);
        let cut = Cut { elements, trace };
        (self.replay)(&cut, &self.goal, budget)?;
        Ok(Reply::Invalid(cut))
    }

    /// The value of each flag, if just the elements `removed` are.
    fn values(&self, removed: &[usize]) -> impl Iterator<Item = (Term, bool)> {
        let flags = self.flags.iter().enumerate();
        flags
            .filter_map(|(element, flag)| Some(((*flag)?, removed.binary_search(&element).is_ok())))
    }

    fn set_flags(&self, trace: &mut Trace, removed: &[usize]) {
        let values: Map<Term, bool> = self.values(removed).collect();
        for (latch, value) in self.original.latches.iter().zip(&mut trace.initial) {
            if let Some(&is_removed) = values.get(&latch.state) {
                *value = Value::Bool(is_removed);
            }
        }
    }

    /// The system without the elements `removed` and with the goal as its properties, and what
    /// fixes the flags in it.
    fn specialised(&self, removed: &[usize]) -> (System, Substitution) {
        let mut fixed = Substitution::default();
        self.values(removed).for_each(|(flag, value)| fixed.bind(flag, value.into()));
        let mut system = System { properties: self.claims(), ..self.original.clone() };
        let nexts = system.latches.iter_mut().map(|latch| &mut latch.next);
        let constraints = system.constraints.iter_mut().map(|constraint| &mut constraint.holds);
        for root in nexts.chain(constraints).chain(&mut system.properties) {
            *root = fixed.apply(&mut system.terms, *root);
        }
        system.constraints.retain(|constraint| constraint.holds != Term::TRUE);
        (system, fixed)
    }

    /// That system, and `claims` as it has them, once they are found inductive in fresh solvers.
    fn recheck(
        &self,
        claims: &[Term],
        removed: &[usize],
        budget: &Budget,
    ) -> Result<(System, Vec<Term>), Shortfall> {
        let ((mut system, mut fixed), common) =
            (self.specialised(removed), self.original.terms.len());
        let import = |&claim: &Term| {
            let copy = system.terms.import(&self.switched.system.terms, common, claim);
            fixed.apply(&mut system.terms, copy)
        };
        let mut proof = [Proof::new(claims.iter().map(import).collect(), self.switched.depth)];
        let count = usize::from(!claims.is_empty());
        match first_fault(&mut system, &mut proof[..count], 0, &Solver::new, budget)? {
            Some(fault) => Err(Shortfall::Internal(format!("a core failed its recheck: {fault}"))),
            None => Ok((system, proof[0].claims.clone())),
        }
    }

    /// The engines' verdict on the goal, which may assume the `inductive` lemmas; and the claims
    /// and the depth of their proof.
    fn run_engines(
        &mut self,
        removed: &[usize],
        inductive: &[Term],
        budget: &Budget,
    ) -> Result<(Verdict, Vec<Term>, usize), Shortfall> {
        let (mut system, mut known) = self.recheck(inductive, removed, budget)?;
        system.properties = vec![system.terms.all(system.properties.clone())];
        let cone = system.cone(system.properties.clone());
        let is_in_cone = |v: &Term| *v == system.first || cone[v.index()];
        known.retain(|&lemma| system.terms.variables_of([lemma]).iter().all(is_in_cone));
        let mut verdict = Verdict::Unknown(Stop::Cancelled);
        // Its claims go to the solver as they are, which an ellipsoid's would defeat.
        let mut options = self.options.clone();
        options.engines.retain(|&engine| engine != Engine::Quadratic);
        let proved = run_engines(&system, &known, &options, budget, &mut |event| {
            if let Event::Decided(_, outcome) = event {
                verdict = outcome.verdict;
            }
        });
        // The goal and the lemmas are known already, in the form that still has its flags.
        let mut claims = proved.import(&mut system.terms);
        claims.retain(|claim| *claim != system.properties[0] && !known.contains(claim));
        let (terms, common) = (&mut self.switched.system.terms, self.original.terms.len());
        let claims = claims.into_iter().map(|claim| terms.import(&system.terms, common, claim));
        Ok((verdict, claims.collect(), proved.depth))
    }
}
