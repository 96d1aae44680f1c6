//! The specialiser: from a checked syntax tree to the typed core.
//!
//! A node is built once for each list of type and constant arguments, so array sizes are numbers in
//! the core. One walk replaces each kind of sugar, in a file of its own, by core expressions.
//!
//! The checker (`check`) has found every error that does not depend on those arguments. The others
//! are found here, and the first ends the work: sizes, the types in a template of Lustre v6, clocks,
//! whether each variable is defined once, and causality.

mod alone;
mod automata;
mod blocks;
mod builder;
mod calls;
mod causality;
mod clocks;
mod collections;
mod contracts;
mod data;
mod datatypes;
mod delays;
mod equations;
mod expressions;
mod floats;
mod goals;
mod instances;
mod labels;
mod math;
mod nodes;
mod operators;
mod outside;
mod patterns;
mod probes;
mod properties;
mod quantifiers;
mod recursion;
mod scope;
mod shapes;
mod signatures;
mod sizes;
mod templates;
mod temporal;
mod tracking;
mod types;
mod variants;

use std::rc::Rc;

use super::Dialect;
use super::arena::Arena;
use super::coverage::Criterion;
use super::program::{FunctionId, NodeId, Program};
use super::syntax::Symbol;
use super::syntax::ast::{Ast, Name, TypeKind};
use super::types::TypeId;
use crate::budget::Budget;
use crate::collections::{Map, Set};
use crate::diagnostic::Diagnostic;
use crate::guard::{Fallible, Guard, refuse};
use crate::source::{Sources, Span};
pub use alone::elaborate_contract;
use builder::Builder;
use nodes::{Specialisation, Summary};
use scope::{Globals, Scope};
use shapes::Shape;
use sizes::Sizes;
use tracking::Plan;
use types::Refinement;
use variants::Variant;

/// The name of the analysis that checks the types of global constants.
pub const GLOBAL_CONSTANTS: &str = "global constants";

/// Which run-time errors become properties.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RuntimeChecks {
    /// Machine arithmetic and conversions never wrap.
    pub overflow: bool,
    /// No divisor is zero.
    pub division: bool,
    /// Every index is within its array.
    pub bounds: bool,
    /// Every mathematical function is called within its domain.
    pub domain: bool,
}

/// Which called nodes are replaced by their contracts, besides imported and opaque ones.
#[derive(Clone, Debug, Default)]
pub enum Abstraction {
    #[default]
    None,
    /// Every node with a contract, but for those named.
    AllBut(Set<String>),
    /// The nodes named.
    Only(Set<String>),
}

/// What to elaborate, and with which properties.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    /// The nodes to analyse; if empty, the program says which.
    pub main: Vec<String>,
    /// Whether the nodes that they call are analysed too, each on its own.
    pub modular: bool,
    pub abstraction: Abstraction,
    pub runtime_checks: RuntimeChecks,
    /// Whether an unguarded `pre` is an error.
    pub strict: bool,
    /// The types that `real` and `int` are read as, if not as themselves.
    pub real_as: Option<super::FloatType>,
    pub int_as: Option<super::WordType>,
    /// Whether to check that no operation on floats gives a new infinity or a new NaN.
    pub check_float: bool,
    /// The criterion whose places get probes.
    pub coverage: Option<Criterion>,
}

/// One analysis to run.
#[derive(Clone, Copy)]
pub struct Goal {
    pub root: NodeId,
    /// Whether this examines the modes of a contract, not the node's body.
    pub is_mode_check: bool,
    /// Whether the root is a recursive function that nobody asked for by name.
    pub is_induction: bool,
}

/// A program in the core language.
pub struct Elaborated {
    pub program: Program,
    /// Callees come before their callers.
    pub goals: Vec<Goal>,
    pub warnings: Vec<Diagnostic>,
}

/// Checks the whole of `ast`, and elaborates the nodes that `rules` select.
pub fn elaborate(
    ast: &Ast,
    sources: &Sources,
    rules: &Rules,
    budget: &Budget,
) -> Fallible<Elaborated> {
    Guard::run(budget, |guard| {
        let mut elaborator = Elaborator::new(ast, sources, rules, guard);
        let mut outcome = elaborator.run();
        if elaborator.lacks_plan {
            let plan = Some(Rc::new(elaborator.survey()?));
            elaborator = Elaborator { plan, ..Elaborator::new(ast, sources, rules, guard) };
            outcome = elaborator.run();
        }
        let (goals, warnings) = outcome?;
        elaborator.finish_probes();
        Ok(Elaborated { program: elaborator.program, goals, warnings })
    })
}

/// What an uninterpreted function stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Origin {
    Constant(Symbol),
    /// One output of a function, for one of its [`Variant`]s.
    Output {
        variant: usize,
        position: usize,
    },
    /// Division or remainder by zero, or the conversion of a float that is not finite.
    ByZero(&'static str),
    /// A mathematical function outside its domain.
    OutsideDomain(Symbol),
    /// What the constant index at this place gives if it is out of range.
    Element(Span),
    /// The same for other operands, by their number.
    ElementOfCase(Span, usize),
    /// Whether those may differ from the first.
    CasesDiffer,
    /// The `const` input declared at this place, where it is an array's size.
    Size(Span),
    /// The free key with this number.
    Key(usize),
    /// A kind of function on a recursive datatype, and its position among those.
    Datatype(&'static str, usize),
}

struct Elaborator<'a> {
    ast: &'a Ast,
    sources: &'a Sources,
    rules: &'a Rules,
    guard: &'a Guard<'a>,
    globals: Globals<'a>,
    program: Program,
    /// The node being built. A callee's builder replaces it until the callee is finished.
    builder: Builder,
    builders_started: usize,
    scopes: Arena<Scope>,
    refinements: Arena<Refinement>,
    /// Type declarations without parameters that have been resolved.
    aliases: Map<Symbol, types::Declared>,
    specialised: Map<Specialisation, NodeId>,
    /// The number of each variant.
    variants: Map<Variant, usize>,
    /// By function and form: the first type argument that had it.
    type_arguments: Map<(Symbol, Vec<variants::Word>), types::Declared>,
    /// By place: the number of each constant array and index that have been read there.
    constant_reads: Map<Span, Map<[outside::Operand; 2], usize>>,
    /// By core node.
    summaries: Vec<Summary>,
    /// The declarations being expanded, to catch recursion.
    expanding: Set<Name>,
    /// The specialisations being built within a branch of `with`, where a node may call itself.
    unfolding: Set<Specialisation>,
    /// How many branches of `with` are being built.
    static_branches: usize,
    /// The contract nodes that have been imported.
    imported: Set<Symbol>,
    functions: Map<(Origin, Vec<TypeId>, TypeId), FunctionId>,
    shapes: Map<TypeId, Shape>,
    sizes: Sizes,
    type_labels: labels::Labels<TypeId>,
    /// The nodes that have been seen to need their `const` arguments as sizes.
    sized_nodes: Set<Symbol>,
    plan: Option<Rc<Plan>>,
    /// Whether a plan was needed, and there was none.
    lacks_plan: bool,
    /// In a survey, the plan that it has found to be needed.
    wanted: Option<Plan>,
    /// For each recursive function, those of the same recursion.
    components: Map<Symbol, Set<Symbol>>,
    /// How many recursive calls have been evaluated.
    evaluations: usize,
    /// Whether the program has operations that are defined only under a condition.
    is_partial: bool,
    unguarded: Vec<Span>,
    /// The assertions of called nodes.
    called_assertions: Vec<Span>,
    warnings: Vec<Diagnostic>,
    probing: Option<probes::Probing>,
}

impl<'a> Elaborator<'a> {
    fn new(ast: &'a Ast, sources: &'a Sources, rules: &'a Rules, guard: &'a Guard) -> Self {
        Elaborator {
            ast,
            sources,
            rules,
            guard,
            globals: Globals::new(ast),
            program: Program::default(),
            builder: Builder::default(),
            builders_started: 0,
            scopes: Arena::default(),
            refinements: Arena::default(),
            aliases: Map::default(),
            specialised: Map::default(),
            variants: Map::default(),
            type_arguments: Map::default(),
            constant_reads: Map::default(),
            summaries: Vec::new(),
            expanding: Set::default(),
            unfolding: Set::default(),
            static_branches: 0,
            imported: Set::default(),
            functions: Map::default(),
            shapes: Map::default(),
            sizes: Sizes::default(),
            type_labels: labels::Labels::default(),
            sized_nodes: Set::default(),
            plan: None,
            lacks_plan: false,
            wanted: None,
            components: recursion::components(ast),
            evaluations: 0,
            is_partial: ast.nodes.iter().any(|node| node.is_recursive)
                || ast.types.iter().any(|ty| matches!(ty.kind, TypeKind::Data(..))),
            unguarded: Vec::new(),
            called_assertions: Vec::new(),
            warnings: Vec::new(),
            probing: rules.coverage.map(|criterion| probes::Probing::new(ast, sources, criterion)),
        }
    }

    fn run(&mut self) -> Fallible<(Vec<Goal>, Vec<Diagnostic>)> {
        self.check_recursions()?;
        let mut goals = self.goals()?;
        self.add_recursive_goals(&mut goals)?;
        goals.splice(0..0, self.global_declarations()?);
        self.warn_of_called_assertions(&goals);
        let warnings = self.take_warnings()?;
        self.check_unused_declarations()?;
        Ok((goals, warnings))
    }

    fn is_jkind(&self) -> bool {
        self.ast.dialect == Dialect::JKind
    }

    fn text(&self, symbol: Symbol) -> &'a str {
        self.ast.names.text(symbol)
    }

    fn warn(&mut self, span: Span, message: impl Into<String>) {
        self.warnings.push(Diagnostic::warning(span, message));
    }

    /// Runs `task` on the declaration of `name`, unless that is already under way.
    fn expand<T>(
        &mut self,
        name: Name,
        task: impl FnOnce(&mut Self) -> Fallible<T>,
    ) -> Fallible<T> {
        self.guard.descend(name.span)?;
        if !self.expanding.insert(name) {
            let text = self.sources.slice(name.span);
            return refuse(name.span, format!("`{text}` is defined in terms of itself"));
        }
        let result = task(self);
        self.expanding.remove(&name);
        result
    }

    /// The warnings so far, each once, with one for all unguarded `pre`s.
    fn take_warnings(&mut self) -> Fallible<Vec<Diagnostic>> {
        self.unguarded.sort_unstable();
        self.unguarded.dedup();
        if let Some(&first) = self.unguarded.first() {
            let cause = "no `->` guards this `pre`, so its first value is arbitrary";
            match self.unguarded.len() - 1 {
                _ if self.rules.strict => return refuse(first, cause),
                0 => self.warn(first, cause),
                more => self.warn(first, format!("{cause} (and {more} more like it)")),
            }
        }
        let mut warnings = std::mem::take(&mut self.warnings);
        warnings.sort_by_key(|warning| warning.span);
        warnings.dedup();
        Ok(warnings)
    }
}
