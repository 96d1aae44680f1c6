//! From one model of a formula to terms for its outputs, which work in many other situations.
//!
//! The terms are those that quantifier elimination by virtual substitution would try (Loos and
//! Weispfenning, 1993): an equation's other side, or a point by the nearest bound. The model picks
//! among them. No answer depends on the choice being good.

use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::interp::{dependents, project, substitute_witness};
use crate::smt::{Definitions, Solver};
use crate::term::{Linear, Op, Rational, Relation, Sort, Substitution, Term, TermStore};

/// How far from a bound an integer is sought that has the right remainders.
const FARTHEST_OFFSET: i64 = 128;

/// For each output, a term without outputs.
pub type Response = Vec<(Term, Term)>;

/// The substitution that carries out `response`.
pub fn substitution(response: &[(Term, Term)]) -> Substitution {
    let mut substitution = Substitution::default();
    response.iter().for_each(|&(output, value)| substitution.bind(output, value));
    substitution
}

/// Terms for `outputs` under which `formula` still holds in the solver's model.
pub fn response(
    terms: &mut TermStore,
    solver: &mut Solver,
    formula: Term,
    outputs: &[Term],
    budget: &Budget,
) -> Result<Response, Stop> {
    let all: Set<Term> = outputs.iter().copied().collect();
    let mut search = Skolemiser { terms, solver, budget };
    let equations = search.equations(formula, &all)?;
    let mut definitions = Definitions::default();
    definitions.solve(search.terms, equations, &|v| all.contains(&v), budget)?;
    let formula = definitions.expand(search.terms, formula);
    let mut open = outputs.to_vec();
    open.retain(|&output| definitions.expand(terms, output) == output);
    let (flags, others): (Vec<Term>, Vec<Term>) =
        open.into_iter().partition(|&output| terms.sort(output) == Sort::Bool);
    let mut search = Skolemiser { terms, solver, budget };
    let mut values = search.values(formula, &others, &flags)?;
    let formula = values.apply(search.terms, formula);
    let mut truths = search.truths(formula, &flags);
    budget.spend(100 * (values.size() + truths.size()) as u64)?;
    let mut witness = |output| {
        let defined = definitions.expand(terms, output);
        let valued = values.apply(terms, defined);
        truths.apply(terms, valued)
    };
    Ok(outputs.iter().map(|&output| (output, witness(output))).collect())
}

/// A value of an output at which the sides of a literal meet. The best is the least: an equation's
/// before a bound's, and then the nearest to the output's value in the model.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Root {
    is_bound: bool,
    distance: Rational,
    is_above: bool,
    value: Term,
}

/// Finds terms for outputs, guided by the solver's model.
struct Skolemiser<'a> {
    terms: &'a mut TermStore,
    solver: &'a mut Solver,
    budget: &'a Budget,
}

impl Skolemiser<'_> {
    fn holds(&mut self, formula: Term) -> bool {
        self.solver.holds(self.terms, formula)
    }

    fn number(&mut self, term: Term) -> Rational {
        self.solver.value(self.terms, term).number().clone()
    }

    fn constant(&mut self, term: Term) -> Term {
        let value = self.solver.value(self.terms, term);
        self.terms.constant(self.terms.sort(term), value)
    }

    /// The conjunction of the equations on outputs that help to make `formula` true.
    fn equations(&mut self, formula: Term, outputs: &Set<Term>) -> Result<Term, Stop> {
        let dependent = dependents(self.terms, formula, outputs);
        self.budget.spend(100 * dependent.len() as u64)?;
        let mut pending = vec![formula];
        let mut seen = Set::default();
        let mut found = Vec::new();
        while let Some(part) = pending.pop() {
            if !dependent.contains(&part.positive()) || !seen.insert(part) || !self.holds(part) {
                continue;
            }
            let args = self.terms.args(part);
            match self.terms.op(part) {
                Op::And => pending.extend(args.iter().map(|a| a.negated_if(part.is_negated()))),
                Op::Ite => {
                    let [condition, then, otherwise] = [args[0], args[1], args[2]];
                    let branch = if self.holds(condition) { then } else { otherwise };
                    pending.extend([condition, !condition, branch.negated_if(part.is_negated())]);
                }
                Op::Xor => {
                    pending.extend(args.iter().flat_map(|&arg| [arg, !arg]));
                    found.push(part);
                }
                Op::Equal | Op::Compare(Relation::Equal) if !part.is_negated() => found.push(part),
                _ => {}
            }
        }
        Ok(self.terms.all(found))
    }

    /// Terms for Boolean outputs. Each has its value in the model unless that breaks one of the
    /// conjuncts whose last output it is.
    fn truths(&mut self, formula: Term, flags: &[Term]) -> Substitution {
        let mut last: Map<Term, usize> = flags.iter().copied().zip(0..).collect();
        for node in self.terms.subterms([formula]) {
            let below = self.terms.args(node).iter().filter_map(|arg| last.get(&arg.positive()));
            let latest = below.max().copied();
            last.extend(latest.map(|position| (node, position)));
        }
        let mut buckets = vec![Vec::new(); flags.len()];
        for conjunct in self.terms.conjuncts(formula) {
            if let Some(&position) = last.get(&conjunct.positive()) {
                buckets[position].push(conjunct);
            }
        }
        let mut chosen = Substitution::default();
        for (&flag, bucket) in flags.iter().zip(buckets) {
            let truth = self.holds(flag);
            let bucket = self.terms.all(bucket);
            let kept = substitution(&[(flag, truth.into())]).apply(self.terms, bucket);
            let kept = chosen.apply(self.terms, kept);
            chosen.bind(flag, kept.negated_if(!truth));
        }
        chosen
    }

    /// Terms for the `outputs` that are numbers or words, given the model's values of `flags`.
    fn values(
        &mut self,
        formula: Term,
        outputs: &[Term],
        flags: &[Term],
    ) -> Result<Substitution, Stop> {
        let dependent = dependents(self.terms, formula, &outputs.iter().copied().collect());
        let mut conjuncts = self.terms.conjuncts(formula);
        conjuncts.retain(|conjunct| dependent.contains(&conjunct.positive()));
        let mut model = |terms: &TermStore, term| self.solver.value(terms, term);
        let keep = |variable| flags.binary_search(&variable).is_err();
        let mut literals = project(self.terms, &conjuncts, &mut model, &keep, self.budget)?;
        let mut witnesses = Vec::new();
        for output in self.finest_first(outputs, &literals) {
            witnesses.push((output, self.eliminate(output, &mut literals)?));
        }
        // A witness may mention the outputs after it.
        let mut resolved = Substitution::default();
        for (output, witness) in witnesses.into_iter().rev() {
            let witness = resolved.apply(self.terms, witness);
            resolved.bind(output, witness);
        }
        Ok(resolved)
    }

    /// The `outputs`, with the integers that have a large coefficient in `literals` last. The digits
    /// of a number then fall out one by one; from the other end they leave remainders to be met.
    fn finest_first(&self, outputs: &[Term], literals: &[Term]) -> Vec<Term> {
        let mut weights: Map<Term, Rational> = Map::default();
        for &literal in literals {
            let Some((form, _)) = self.terms.as_constraint(literal) else { continue };
            for (key, factor) in form.monomials() {
                if self.terms.sort(*key) == Sort::Int {
                    let weight = weights.entry(*key).or_insert(Rational::ONE);
                    *weight = factor.abs().max(weight.clone());
                }
            }
        }
        let mut outputs = outputs.to_vec();
        outputs.sort_by_key(|output| weights.get(output).cloned().unwrap_or(Rational::ONE));
        outputs
    }

    /// Replaces `output` in `literals` by a term that keeps them true, and returns that term.
    fn eliminate(&mut self, output: Term, literals: &mut Vec<Term>) -> Result<Term, Stop> {
        let mut candidates = Vec::new();
        let all = self.terms.all(literals.iter().copied());
        let dependent = dependents(self.terms, all, &Set::from_iter([output]));
        let mut own: Vec<Term> =
            literals.extract_if(.., |l| dependent.contains(&l.positive())).collect();
        self.budget.spend(50 * literals.len() as u64)?;
        if self.terms.sort(output).is_numeric() {
            candidates = self.test_points(output, &own, &dependent);
        } else {
            let mut model = |terms: &TermStore, term| self.solver.value(terms, term);
            let copy = &mut own.clone();
            candidates.extend(substitute_witness(
                self.terms,
                copy,
                output,
                &mut model,
                self.budget,
            )?);
        }
        let mut witness = self.constant(output);
        for candidate in candidates {
            self.budget.spend(60 * dependent.len() as u64)?;
            let mut trial = substitution(&[(output, candidate)]);
            let keeps = |&literal: &Term| {
                let image = trial.apply(self.terms, literal);
                self.holds(image)
            };
            if own.iter().all(keeps) {
                witness = candidate;
                break;
            }
        }
        let mut chosen = substitution(&[(output, witness)]);
        own.iter_mut().for_each(|literal| *literal = chosen.apply(self.terms, *literal));
        literals.extend(own);
        Ok(witness)
    }

    /// Terms at and beside the boundaries of `literals` that are nearest to the output's value.
    fn test_points(&mut self, output: Term, literals: &[Term], dependent: &Set<Term>) -> Vec<Term> {
        let sort = self.terms.sort(output);
        let value = self.number(output);
        let mut roots = Vec::new();
        for &literal in literals {
            let Some(root) = self.root(output, literal, dependent) else { continue };
            let root = match sort {
                Sort::Int => self.terms.floor_of(root),
                _ => self.terms.sum(sort, &root),
            };
            let is_bound = self.terms.op(literal) != Op::Compare(Relation::Equal);
            let offset = &self.number(root) - &value;
            roots.push(Root {
                is_bound,
                distance: offset.abs(),
                is_above: offset.is_positive(),
                value: root,
            });
        }
        roots.sort();
        let nearest =
            |is_above| roots.iter().find(|root| root.is_above == is_above).map(|root| root.value);
        let below = nearest(false);
        let above = nearest(true);
        let mut points: Vec<Term> = below.into_iter().chain(above).collect();
        if let (Some(below), Some(above), Sort::Real) = (below, above, sort) {
            let sum = self.terms.add(below, above);
            points.push(self.terms.scale(&Rational::from(2).reciprocal(), sum));
        }
        let has_floor = dependent.iter().any(|&term| self.terms.op(term) == Op::Floor);
        for distance in 1..=if has_floor { FARTHEST_OFFSET } else { 1 } {
            for (bound, offset) in [(below, distance), (above, -distance)] {
                let offset = self.terms.number(sort, offset.into());
                points.extend(bound.map(|bound| self.terms.add(bound, offset)));
            }
        }
        points
    }

    /// The value of `output` at which the sides of `literal` meet, if rounding is ignored.
    fn root(&mut self, output: Term, literal: Term, dependent: &Set<Term>) -> Option<Linear> {
        let Op::Compare(_) = self.terms.op(literal) else { return None };
        let mut form = self.terms.linear(self.terms.args(literal)[0]);
        form.constant -= &self.terms.numbers(literal)[0];
        loop {
            let Some(key) = form.keys().filter(|k| *k != output && dependent.contains(k)).max()
            else {
                let coefficient = form.remove(output)?;
                return Some(form.scaled(&-coefficient.reciprocal()));
            };
            if self.terms.op(key) != Op::Floor {
                return None;
            }
            form.substitute(key, &self.terms.linear(self.terms.args(key)[0]));
        }
    }
}
