//! Assumptions that repair falsifiable properties, as Lustre. `mc/assume` finds them as terms.
//!
//! Invariant: what is rechecked is the text. The model is read again with it as an assertion; there
//! the properties must be proved, and the inputs must be able to keep all assertions for ever.

use super::{Studied, is_in_body};
use crate::analysis::removal::analyses;
use crate::analysis::replay::stop_of;
use crate::analysis::{CheckOptions, LoadError, Model, Property, Verdict};
use crate::budget::{Budget, Stop};
use crate::lustre::observe::{Observed, Signal, Tense, Writer};
use crate::lustre::{self, Abstraction, Amendment, Failure, Role, Rules, Site, Target};
use crate::mc::assume::{Repair, Weakest};
use crate::mc::{self, attempt};
use crate::source::{FileId, Sources};
use crate::term::Term;

const NOT_FOUND: Stop = Stop::Incomplete("no assumption was found that Lustre can state here");

/// How to seek assumptions.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct AssumeOptions {
    /// The inputs that an assumption may restrict. By default those that the node's contract lists
    /// after `assumption_vars`, and else all.
    pub inputs: Vec<String>,
    /// How to check.
    pub check: CheckOptions,
}

/// What would repair the falsifiable properties of one node.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Assumption {
    /// The node.
    pub node: String,
    /// Positions among the properties that were given.
    pub properties: Vec<usize>,
    /// The answer.
    pub remedy: Remedy,
}

/// The outcome of a search for assumptions.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Remedy {
    /// Each of these makes all the properties valid, and can be kept for ever.
    Found(Vec<Proposal>),
    /// However the inputs are chosen, a property can fail.
    Impossible,
    /// The search ended first.
    Unknown(Stop),
}

/// One assumption, which has been rechecked.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Proposal {
    /// The condition.
    pub text: String,
    /// It as a clause of the node's contract, or else as a statement of its body.
    pub statement: String,
    /// Whether it allows every run that any other realizable and sufficient assumption does.
    pub is_weakest: bool,
}

impl Model {
    /// Seeks assumptions for the falsifiable safety properties among `properties`, which are the
    /// result of a check of this model.
    pub fn assume(
        &self,
        properties: &[Property],
        options: &AssumeOptions,
        budget: &Budget,
    ) -> Result<Vec<Assumption>, LoadError> {
        let classes = analyses(properties, |own| own.verdict == Verdict::Falsifiable);
        let nodes = || classes.iter().map(|class| &properties[class[0]].node);
        let is_foreign = |name: &&String| nodes().all(|node| !self.ast.has_input(node, name));
        if let Some(name) = options.inputs.iter().find(is_foreign).filter(|_| !classes.is_empty()) {
            return Err(LoadError::unplaced(format!("no node to repair has an input `{name}`")));
        }
        let mut all = Vec::new();
        for (done, class) in classes.iter().enumerate() {
            let node = properties[class[0]].node.clone();
            let listed = self.ast.assumption_variables(&node);
            let inputs = if options.inputs.is_empty() { listed } else { options.inputs.clone() };
            let search = Search { properties, class, inputs, options: &options.check };
            let remedy = search.run(self, &budget.share(classes.len() - done));
            let remedy = remedy.unwrap_or_else(Remedy::Unknown);
            all.push(Assumption { node, properties: class.clone(), remedy });
        }
        Ok(all)
    }

    /// This program read again for `node` alone, whose body also asserts `condition`. Contracts stand
    /// in for the `abstracted` nodes.
    fn asserting(
        &self,
        node: &str,
        abstracted: &[String],
        condition: &str,
        budget: &Budget,
    ) -> Result<Model, Failure> {
        let own = &self.sources;
        let mut includer = |from: &str, written: &str| {
            let file = self.ast.included.get(&(from.to_owned(), written.to_owned()));
            let &file = file.ok_or("it was not included before")?;
            Ok((own.name(file).to_owned(), own.text(file).into()))
        };
        let mut amendments = self.ast.amendments.clone();
        amendments
            .push(Amendment { target: Target::Assertion(node.into()), text: condition.into() });
        let mut sources = Sources::default();
        let main = FileId::default();
        let file = sources.add(own.name(main).to_owned(), own.text(main).to_owned());
        let dialect = Some(self.dialect());
        let ast = lustre::parse(&mut sources, file, dialect, &amendments, &mut includer, budget)?;
        let abstraction = Abstraction::Only(abstracted.iter().cloned().collect());
        let rules =
            Rules { main: vec![node.into()], modular: false, abstraction, ..self.rules.clone() };
        let core = lustre::elaborate(&ast, &sources, &rules, budget)?;
        Ok(Model { sources, ast, rules, core })
    }
}

/// The search for one node.
struct Search<'a> {
    properties: &'a [Property],
    class: &'a [usize],
    /// The inputs that may be restricted; empty for all.
    inputs: Vec<String>,
    options: &'a CheckOptions,
}

impl Search<'_> {
    /// Whether an assumption may restrict `signal`: an input of the root, or a free constant.
    fn may_restrict(&self, signal: &Signal) -> bool {
        let is_listed = self.inputs.is_empty() || self.inputs.contains(&signal.stream);
        is_in_body(signal) && matches!(signal.role, None | Some(Role::Input)) && is_listed
    }

    /// The repair of the `checks`, which may restrict what they or the constraints depend on.
    fn repair<'o>(
        &self,
        studied: &Studied,
        checks: &[Site],
        engines: &'o mc::Options,
        budget: &Budget,
    ) -> Result<(Observed, Repair<'o>), Stop> {
        let tree = studied.tree();
        let streams = tree.visible_streams(1, false);
        let observed = Observed::new(tree.program, tree.instances, checks, streams, budget)
            .map_err(stop_of)?;
        let system = observed.lowered.system.sliced();
        let in_cone = system.cone(system.properties.iter().copied());
        let visible = observed.signals.iter().filter(|own| self.may_restrict(own));
        let visible = visible.map(|own| own.term).filter(|own| in_cone[own.index()]).collect();
        Ok((observed, Repair::new(system, visible, engines)))
    }

    fn run(&self, model: &Model, budget: &Budget) -> Result<Remedy, Stop> {
        let (studied, checks) = Studied::of_class(model, self.properties, self.class, budget)?;
        let engines = CheckOptions { watch: None, ..self.options.clone() }.for_engines();
        let (observed, mut repair) = self.repair(&studied, &checks, &engines, budget)?;
        let propose = |repair: &mut Repair, formula: Term, is_weakest: bool| {
            self.propose(&studied, &observed, (repair, formula), is_weakest, budget)
        };
        let work = budget.tuning().assume_work;

        let third = budget.share(3);
        let weakest = match optional(budget, attempt(&third, work, || repair.weakest(&third)))? {
            Some(Weakest::Impossible) => return Ok(Remedy::Impossible),
            Some(Weakest::Candidate(formula)) => Some(formula),
            None => None,
        };
        let of_state = weakest.map(|formula| propose(&mut repair, formula, true)).transpose()?;
        let of_state = of_state.flatten();

        let mut of_inputs = None;
        for has_memory in [false, true] {
            let half = budget.share(2);
            let mut repair = repair.clone();
            if has_memory {
                repair.remember_inputs();
            }
            let search = attempt(&half, work, || repair.over_inputs(&half));
            let Ok(found) = optional(budget, search) else { break };
            let Some(formula) = found.flatten() else { continue };
            let is_weaker = |weakest| {
                attempt(&half, work, || repair.allows_more(weakest, formula, &half)).ok().flatten()
            };
            let is_weakest = weakest.and_then(is_weaker) == Some(false);
            of_inputs = propose(&mut repair, formula, is_weakest).unwrap_or(None);
            if of_inputs.is_some() {
                break;
            }
        }
        // One that reads the state is of no use beside an equivalent one that does not.
        let is_needed = of_inputs.as_ref().is_none_or(|own| !own.is_weakest);
        let found: Vec<Proposal> =
            of_inputs.into_iter().chain(of_state.filter(|_| is_needed)).collect();
        match found.is_empty() {
            true => Err(budget.check_clock().err().unwrap_or(NOT_FOUND)),
            false => Ok(Remedy::Found(found)),
        }
    }

    /// `formula` as a proposal, if it can be written and that text passes the recheck.
    fn propose(
        &self,
        studied: &Studied,
        observed: &Observed,
        (repair, formula): (&mut Repair, Term),
        is_weakest: bool,
        budget: &Budget,
    ) -> Result<Option<Proposal>, Stop> {
        let tree = studied.tree();
        let mut write = |roles: &[Role]| {
            let name_of = |signal: &Signal, tense| {
                let is_earlier = tense == Tense::Past
                    && is_in_body(signal)
                    && signal.role.is_some_and(|role| roles.contains(&role));
                (self.may_restrict(signal) || is_earlier).then(|| signal.name.clone())
            };
            let writer = Writer::new(tree.program, tree.instances, observed, name_of);
            writer.expression(&mut repair.system, formula)
        };
        // A contract cannot read local variables.
        let has_contract = studied.model.ast.has_contract(&tree.node(0).name);
        let (keyword, text) = match write(&[Role::Output]).filter(|_| has_contract) {
            Some(text) => ("assume", Some(text)),
            None => ("assert", write(&[Role::Output, Role::Local])),
        };
        let Some(text) = text else { return Ok(None) };
        let recheck = || self.recheck(studied.model, &text, budget);
        let passes = attempt(budget, budget.tuning().assume_work, recheck)? == Some(true);
        Ok(passes.then(|| Proposal { statement: format!("{keyword} {text};"), text, is_weakest }))
    }

    fn recheck(&self, model: &Model, text: &str, budget: &Budget) -> Result<bool, Stop> {
        let first = &self.properties[self.class[0]];
        let amended = model.asserting(&first.node, &first.abstracted, text, budget);
        let amended = amended.map_err(stop_of)?;
        let meant = self.class.iter().map(|&position| &self.properties[position]);
        let options = CheckOptions {
            properties: meant.clone().map(|own| own.name.clone()).collect(),
            watch: None,
            cache: None,
            ..self.options.clone()
        };
        let results = amended.check(&options, budget, &mut |_| {});
        let mut class = Vec::new();
        for property in meant {
            let is_same = |own: &Property| {
                own.site == property.site
                    && own.node == property.node
                    && own.kind == property.kind
                    && own.position == property.position
            };
            match results.iter().position(is_same) {
                Some(at) if results[at].verdict == Verdict::Valid => class.push(at),
                _ => return budget.poll().map(|()| false),
            }
        }
        let (studied, _) = Studied::of_class(&amended, &results, &class, budget)?;
        let engines = options.for_engines();
        self.repair(&studied, &[], &engines, budget)?.1.is_realizable(Term::TRUE, budget)
    }
}

/// The outcome of an attempt with a share of the time, whose end is not that of `whole`.
fn optional<T>(whole: &Budget, outcome: Result<Option<T>, Stop>) -> Result<Option<T>, Stop> {
    outcome.or_else(|_| whole.poll().map(|()| None))
}
