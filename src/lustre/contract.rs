//! A contract as two games: the component against its environment, and the reverse.
//!
//! Every assumption and guarantee becomes a check of the root, so that the simulator says which of
//! them a run breaks. In both games a choice that is not a parameter, such as the first value of an
//! unguarded `pre`, is the opponent's.

use super::Dialect;
use super::elaborate::elaborate_contract;
use super::lower::{Lowered, lower};
use super::outline::{Category, Directive, Element, Outline};
use super::phrase::phrase;
use super::program::{Check, CheckKind, Choice, Instances, Node, Op, Program, Site};
use super::syntax::ast;
use crate::budget::{Budget, Stop};
use crate::collections::{Map, Set};
use crate::guard::{Fallible, refuse};
use crate::system::{Constraint, Game, System};
use crate::term::{Term, TermStore};

/// A node whose contract is to be examined.
pub struct Subject {
    /// Its position in the syntax tree.
    pub node: usize,
    /// Its `--%REALIZABLE`. With one, assertions are assumed and properties guaranteed.
    pub directive: Option<Directive>,
    /// If not, only the types of its parameters can state anything.
    pub is_explicit: bool,
}

/// The nodes named in `main`, or else those that may state something, in the order of the text.
pub fn subjects(outline: &Outline, main: &[String]) -> Vec<Subject> {
    let directives = outline.directives("REALIZABLE").into_iter();
    let mut directives: Map<usize, Directive> = directives.map(|d| (d.node, d)).collect();
    let subject = |(position, node): (usize, &ast::Node)| {
        let (name, directive) = (outline.text(node.name), directives.remove(&position));
        let is_named = main.iter().any(|named| named == name);
        let is_explicit = is_named || directive.is_some() || !node.contract.is_empty();
        let mut parameters = node.signature.inputs.iter().chain(&node.signature.outputs);
        let may_be_refined = |parameter: &ast::Variable| {
            use ast::TypeKind::{Bool, Int, Real, Word};
            !matches!(outline.ast.types[parameter.ty].kind, Bool | Int | Real | Word { .. })
        };
        let has_types = outline.ast.dialect == Dialect::Kind2
            && node.statics.is_empty()
            && parameters.any(may_be_refined);
        let is_wanted = is_named || (main.is_empty() && (is_explicit || has_types));
        is_wanted.then_some(Subject { node: position, directive, is_explicit })
    };
    outline.ast.nodes.iter().enumerate().filter_map(subject).collect()
}

pub struct Contract {
    pub program: Program,
    pub instances: Instances,
    /// The assumptions and guarantees, in the order of the root's checks and of the properties of
    /// the lowered system.
    pub clauses: Vec<Element>,
    pub lowered: Lowered,
    /// By clause: whether it is the type of a parameter.
    is_type: Vec<bool>,
    /// The root's choices that are outputs.
    outputs: Set<usize>,
}

/// A game, and the clauses that it is made of.
pub struct Side {
    pub game: Game,
    /// For each stated property of the game, its clause.
    pub guarantees: Vec<usize>,
    pub assumptions: Vec<usize>,
    /// The properties that are assertions about outputs.
    pub shared: Vec<usize>,
}

/// Who sets what and who owes what in one party's game, in the program's own terms.
pub struct Roles {
    pub is_environment: bool,
    /// The root's choices that the party makes.
    pub choices: Vec<usize>,
    /// The clauses that it may rely on, and those that it must keep.
    pub assumed: Vec<usize>,
    pub duties: Vec<usize>,
}

impl Contract {
    pub fn new(outline: &Outline, subject: &Subject, budget: &Budget) -> Fallible<Contract> {
        let (written, directive) = (&outline.ast.nodes[subject.node], subject.directive.as_ref());
        let (mut program, root) =
            elaborate_contract(outline.ast, outline.sources, written, directive.is_some(), budget)?;
        let node = &mut program.nodes[root];
        let outputs = match directive {
            Some(directive) => unlisted_inputs(node, directive)?,
            None => free_outputs(node),
        };
        let clauses = take_clauses(node, outline, &outputs, directive.is_some());
        let instances = Instances::new(&program, root);
        if !clauses.is_empty() {
            check_callees(&program, &instances, outline)?;
        }
        let sites: Vec<Site> = (0..clauses.len()).map(|position| (0, position)).collect();
        let lowered = lower(&program, &instances, &sites, budget)?;
        let is_type =
            clauses.iter().map(|clause| outline.types.contains_key(&clause.span)).collect();
        Ok(Contract { program, instances, clauses, lowered, is_type, outputs })
    }

    /// A Lustre expression that holds at a step if that step leads into `states`.
    pub fn phrase(&self, terms: &mut TermStore, states: Term) -> Option<String> {
        phrase((&self.program, &self.instances), &self.lowered, terms, states)
    }

    /// The root's parameters that are among `variables`.
    pub fn parameters(&self, variables: &[Term]) -> Vec<String> {
        let choices = self.program.nodes[self.instances[0].node].choices.as_ref();
        let mut found: Vec<usize> = (self.lowered.choice_scalars())
            .filter(|(site, scalars)| site.0 == 0 && scalars.iter().any(|s| variables.contains(s)))
            .map(|(site, _)| site.1)
            .filter(|position| choices[*position].is_input || self.outputs.contains(position))
            .collect();
        found.sort_unstable();
        found.into_iter().map(|position| choices[position].name.clone()).collect()
    }

    /// What `verify` builds its own game from.
    pub fn roles(&self, is_environment: bool) -> Roles {
        let all = self.program.nodes[self.instances[0].node].choices.as_ref();
        let is_own = |at: &usize| match is_environment {
            true => all[*at].is_input && !self.outputs.contains(at),
            false => self.outputs.contains(at),
        };
        let mut assumed = self.positions(is_environment);
        assumed.retain(|&clause| !is_environment || self.is_type[clause]);
        let (choices, duties) =
            ((0..all.len()).filter(is_own).collect(), self.positions(!is_environment));
        Roles { is_environment, choices, assumed, duties }
    }

    fn positions(&self, guarantees: bool) -> Vec<usize> {
        let is_wanted =
            |&c: &usize| (self.clauses[c].category == Category::Guarantee) == guarantees;
        (0..self.clauses.len()).filter(is_wanted).collect()
    }

    /// The system's inputs for the root's outputs, or for its other parameters.
    fn parameter_scalars(&self, outputs: bool) -> Set<Term> {
        let choices = self.program.nodes[self.instances[0].node].choices.as_ref();
        let is_wanted = |(instance, position): Site| match self.outputs.contains(&position) {
            _ if instance > 0 => false,
            true => outputs,
            false => !outputs && choices[position].is_input,
        };
        let wanted = self.lowered.choice_scalars().filter(|choice| is_wanted(choice.0));
        wanted.flat_map(|choice| choice.1).copied().collect()
    }

    /// The game that the component must win. An assertion about present outputs is its duty too.
    pub fn component(&self) -> Fallible<Side> {
        let (controlled, mut assumptions) = (self.parameter_scalars(true), self.positions(false));
        let system = &self.lowered.system;
        let is_shared = |clause: &mut usize| reads(system, system.properties[*clause], &controlled);
        let shared: Vec<usize> = assumptions.extract_if(.., is_shared).collect();
        if let Some(&clause) =
            shared.iter().find(|&&c| self.clauses[c].category != Category::Assertion)
        {
            let message = "an assumption cannot read the present value of an output";
            return refuse(self.clauses[clause].span, message);
        }
        let side =
            self.side(controlled, assumptions, [&shared[..], &self.positions(true)].concat())?;
        Ok(Side { shared: (0..shared.len()).collect(), ..side })
    }

    /// The game that the environment must win: it keeps the assumptions, for any outputs that are
    /// of their types. It also picks the free constants.
    pub fn environment(&self) -> Result<Side, Stop> {
        let (system, mut controlled) = (&self.lowered.system, self.parameter_scalars(false));
        let constants =
            self.program.functions.ids().flat_map(|id| self.lowered.constant_scalars(id));
        controlled.extend(constants);
        let mut types = self.positions(true);
        types.retain(|&clause| {
            self.is_type[clause] && !reads(system, system.properties[clause], &controlled)
        });
        self.side(controlled, types, self.positions(false))
    }

    fn side(
        &self,
        controlled: Set<Term>,
        assumptions: Vec<usize>,
        guarantees: Vec<usize>,
    ) -> Result<Side, Stop> {
        let mut system = self.lowered.system.clone();
        // That a latch holds a value of its enumeration follows from the rest. As an assumption it
        // would tie all guarantees into one group.
        let terms = &system.terms;
        system.constraints.retain(|constraint| {
            !matches!(terms.args(constraint.holds), &[latch] if self.lowered.delayed_by(latch).is_some())
        });
        let (duties, mut constraints): (Vec<Constraint>, Vec<Constraint>) =
            system.constraints.iter().partition(|c| reads(&system, c.holds, &controlled));
        let mut others: Set<Term> = system.inputs.iter().copied().collect();
        let parameters = [true, false].map(|outputs| self.parameter_scalars(outputs));
        others.retain(|input| !parameters.iter().any(|own| own.contains(input)));
        if duties.iter().any(|duty| reads(&system, duty.holds, &others)) {
            return Err(Stop::Incomplete(
                "an `any` that depends on the party's own move is not supported",
            ));
        }
        constraints.extend(assumptions.iter().map(|&clause| Constraint {
            holds: system.properties[clause],
            origin: self.clauses[clause].span,
        }));
        let stated = guarantees.iter().map(|&clause| system.properties[clause]);
        system.properties = stated.chain(duties.iter().map(|duty| duty.holds)).collect();
        system.constraints = constraints;
        let types = (0..guarantees.len()).filter(|&g| self.is_type[guarantees[g]]).collect();
        let game = Game { system, controlled, stated: guarantees.len(), types };
        Ok(Side { game, guarantees, assumptions, shared: Vec::new() })
    }
}

fn reads(system: &System, formula: Term, variables: &Set<Term>) -> bool {
    system.terms.variables_of([formula]).iter().any(|variable| variables.contains(variable))
}

/// Makes each output a choice of its own, as a function's is not.
fn free_outputs(node: &mut Node) -> Set<usize> {
    let first = node.choices.len();
    for output in node.outputs.clone() {
        let stream = &node.streams[output];
        let (name, ty, span) = (stream.name.clone(), stream.ty, stream.span);
        let choice = node.choices.add(Choice { name, ty, span, is_input: false });
        node.streams[output].definition = node.add_expr(Op::Choice(choice), ty, &[]);
    }
    (first..node.choices.len()).collect()
}

/// The inputs that `directive` leaves to the component.
fn unlisted_inputs(node: &Node, directive: &Directive) -> Fallible<Set<usize>> {
    let inputs = || node.choices.iter().enumerate().filter(|choice| choice.1.is_input);
    let is_unknown = |name: &&String| inputs().all(|input| input.1.name != **name);
    if let Some(name) = directive.names.iter().find(is_unknown) {
        return refuse(directive.span, format!("`{name}` is not an input of `{}`", node.name));
    }
    Ok(inputs().filter(|input| !directive.names.contains(&input.1.name)).map(|i| i.0).collect())
}

/// Makes the assumptions and guarantees the only checks of `node`, and returns them.
fn take_clauses(
    node: &mut Node,
    outline: &Outline,
    outputs: &Set<usize>,
    with_properties: bool,
) -> Vec<Element> {
    let own: Set<_> = outputs.iter().map(|&output| node.choices.as_ref()[output].span).collect();
    let mut found = Vec::new();
    node.constraints.retain(|constraint| {
        let span = constraint.span;
        let mut clause = outline.clauses.get(&span).or(outline.types.get(&span)).cloned();
        if let Some(clause) = clause.as_mut().filter(|_| own.contains(&span)) {
            clause.category = Category::Guarantee;
        }
        clause.map(|clause| found.push((clause, constraint.holds, constraint.clock))).is_none()
    });
    for Check { name, kind, holds, clock, span, .. } in std::mem::take(&mut node.checks) {
        if with_properties && kind == CheckKind::Invariant {
            found.push((Element::new(Category::Guarantee, &name, &node.name, span), holds, clock));
        }
    }
    found.sort_by_key(|clause| clause.0.span);
    for &(Element { ref name, span, category, .. }, holds, clock) in &found {
        let kind = match category {
            Category::Guarantee => CheckKind::Guarantee,
            _ => CheckKind::Assumption,
        };
        node.checks.push(Check {
            name: name.clone(),
            wording: Default::default(),
            kind,
            holds,
            clock,
            span,
        });
    }
    found.into_iter().map(|clause| clause.0).collect()
}

/// It is not clear which side must satisfy the conditions of a node that a contract calls.
fn check_callees(program: &Program, instances: &Instances, outline: &Outline) -> Fallible<()> {
    for node in instances[1..].iter().map(|instance| &program.nodes[instance.node]) {
        let reason =
            if node.is_abstract && !(node.choices.is_empty() && node.constraints.is_empty()) {
                "contracts that call an imported or opaque node are not supported"
            } else if node.constraints.iter().any(|c| outline.clauses.contains_key(&c.span)) {
                "contracts that call a node with assertions are not supported"
            } else {
                continue;
            };
        return Err(Stop::Incomplete(reason).into());
    }
    Ok(())
}
