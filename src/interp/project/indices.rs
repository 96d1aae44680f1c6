//! Names the indices of a projection by bound variables, so that a lemma which excludes it speaks
//! of every index (Gurfinkel, Shoham and Vizel, ATVA 2018).
//!
//! Reading at `t` becomes reading at `v`, with the literal `v = t`. The other literals are put in
//! terms of `v` too, so that they keep their meaning when generalisation drops that one.

use super::arrays::Elimination;
use super::witness::substitute_witness;
use crate::budget::Stop;
use crate::term::{ArrayOp, BitOp, Op, Rational, Relation, Sort, Substitution, Term};

/// A term for each of some bound variables. They are put in their places all at once.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Instance(pub Vec<Binding>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binding {
    pub variable: Term,
    pub value: Term,
}

impl Instance {
    pub fn substitution(&self) -> Substitution {
        let mut substitution = Substitution::default();
        self.0.iter().for_each(|own| substitution.bind(own.variable, own.value));
        substitution
    }
}

impl Elimination<'_> {
    /// The indices at which the literals read, oldest first.
    fn indices(&self) -> Vec<Term> {
        let nodes = self.terms.subterms(self.literals.iter().copied()).into_iter();
        let reads = nodes.filter(|&node| self.terms.is_array_op(node, ArrayOp::Select));
        let mut indices: Vec<Term> = reads.map(|read| self.terms.args(read)[1]).collect();
        indices.sort_unstable();
        indices.dedup();
        indices
    }

    /// Replaces each eliminated variable of an index that an equation defines.
    pub fn solve_for_indices(&mut self) -> Result<(), Stop> {
        let mut tried = Vec::new();
        loop {
            let mut variables = self.terms.variables_of(self.indices()).into_iter();
            let Some(variable) =
                variables.rfind(|own| self.is_eliminated(*own) && !tried.contains(own))
            else {
                return Ok(());
            };
            tried.push(variable);
            let is_equation = |own: &Term| {
                !own.is_negated()
                    && matches!(self.terms.op(*own), Op::Equal | Op::Compare(Relation::Equal))
            };
            let mut equations: Vec<Term> =
                self.literals.iter().copied().filter(is_equation).collect();
            let model = &mut |terms: &_, term| self.model.value(terms, term);
            if let Some(value) =
                substitute_witness(self.terms, &mut equations, variable, model, self.budget)?
                && self.model.value(self.terms, value) == self.model.value(self.terms, variable)
            {
                self.replace(variable, value)?;
            }
        }
    }

    /// Names indices by at most `most` bound variables of each sort, and says what those stand for.
    /// One that is in no index is eliminated, and so can be used again.
    pub fn name_indices(&mut self, most: u32) -> Result<Instance, Stop> {
        let in_use = self.terms.bound_variables_of(self.indices());
        for idle in self.terms.bound_variables_of(self.literals.iter().copied()) {
            if !in_use.contains(&idle) {
                let name = self.model.name(self.terms, idle);
                self.replace(idle, name)?;
            }
        }
        let mut taken = in_use;
        let mut instance = Instance::default();
        while let Some(Binding { variable, value }) = self.next_to_name(&taken, most) {
            taken.push(variable);
            // An added variable may stand for the earlier use of a bound one, so both go at once.
            let mut renaming = instance.substitution();
            let meaning = self.meaning_with(&mut renaming, value);
            instance.0.push(Binding { variable, value: meaning });
            self.model.reuse(self.terms, variable, value);
            self.name_index(variable, value)?;
        }
        Ok(instance)
    }

    /// `term` in the given variables, where `renaming` has the bound variables that are new.
    fn meaning_with(&mut self, renaming: &mut Substitution, term: Term) -> Term {
        for variable in self.terms.variables_of([term]) {
            if self.model.is_added(variable) {
                renaming.bind(variable, self.model.meaning(self.terms, variable));
            }
        }
        renaming.apply(self.terms, term)
    }

    /// An index that has no bound variable or cannot be kept, with a bound variable for it.
    fn next_to_name(&mut self, taken: &[Term], most: u32) -> Option<Binding> {
        self.indices().into_iter().find_map(|value| {
            let sort = self.terms.sort(value);
            let variables = self.terms.variables_of([value]);
            let is_named = variables.iter().any(|own| taken.contains(own));
            let is_open = variables.iter().any(|&own| self.is_eliminated(own));
            if is_named && !is_open || !matches!(sort, Sort::Int | Sort::BitVec(_)) {
                return None;
            }
            let mut pool = (0..most).map(|number| self.terms.bound_variable(sort, number));
            Some(Binding { variable: pool.find(|own| !taken.contains(own))?, value })
        })
    }

    fn name_index(&mut self, variable: Term, index: Term) -> Result<(), Stop> {
        let mut substitution = Substitution::default();
        let counter = self.counter(index);
        if let Some(counter) = counter {
            substitution.bind(counter, self.solved(counter, index, variable));
        }
        self.rewrite(substitution, |terms, _, _, node| match (terms.op(node), terms.args(node)) {
            (Op::Array(ArrayOp::Select), &[array, own]) if own == index => {
                terms.select(array, variable).negated_if(node.is_negated())
            }
            _ => node,
        })?;
        if self.terms.sort(index) == Sort::Int {
            self.literals.push(self.terms.equal(variable, index));
        } else {
            // Either bound can then be dropped, as those of an equation between numbers can.
            let sides = [[variable, index], [index, variable]];
            self.literals.extend(sides.map(|pair| !self.terms.bit_op(BitOp::UnsignedLess, &pair)));
        }
        Ok(())
    }

    /// The variable of `index` that most likely runs over the array: one to be eliminated, or else
    /// the one in most indices, and then in most comparisons with other terms.
    fn counter(&self, index: Term) -> Option<Term> {
        let terms = &*self.terms;
        let is_free = |own: Term| terms.is_variable(own) && terms.bound_number(own).is_none();
        if terms.sort(index) != Sort::Int {
            return is_free(index).then_some(index);
        }
        let indices = self.indices();
        let comparisons =
            self.literals.iter().filter(|&&own| matches!(terms.op(own), Op::Compare(_)));
        let sides: Vec<Term> = comparisons.map(|&own| terms.args(own)[0]).collect();
        let uses = |sums: &[Term], own: Term| {
            sums.iter().filter(|&&sum| terms.args(sum).contains(&own)).count()
        };
        let form = terms.linear(index);
        let nested = terms.variables_of(form.keys().filter(|&key| !terms.is_variable(key)));
        let units = form.monomials().iter().filter(|(key, factor)| {
            is_free(*key) && factor.abs().is_one() && !nested.contains(key)
        });
        units
            .map(|(key, _)| *key)
            .max_by_key(|&own| (self.is_eliminated(own), uses(&indices, own), uses(&sides, own)))
    }

    /// The value of `counter` for which `index` is `target`.
    fn solved(&mut self, counter: Term, index: Term, target: Term) -> Term {
        if counter == index {
            return target;
        }
        let mut rest = self.terms.linear(index);
        let factor = rest.remove(counter).expect("the counter is a summand");
        rest.add_monomial(target, &Rational::MINUS_ONE);
        self.terms.sum(Sort::Int, &rest.scaled(&-factor))
    }
}
