//! What a program declares and which nodes it analyses, for editors and reports.

use super::execution::Tree;
use super::{CallSite, LoadError, Model};
use crate::budget::Budget;
use crate::lustre::{self, Instances};
use crate::source::{Position, Span};

/// A global declaration.
pub struct Declaration {
    /// `node`, `function`, `contract`, `typeDecl`, `constDecl`, or for a free constant `paramDecl`.
    pub kind: &'static str,
    pub name: String,
    pub start: Position,
    pub end: Position,
    /// Where a node's contract starts.
    pub contract: Option<Position>,
    pub is_imported: bool,
    /// Whether it is a type that has a refinement in it.
    pub is_refined: bool,
}

impl Model {
    /// Where the name that is used at `line` and `column` of `file` is declared.
    ///
    /// ```
    /// use lustrate::{Budget, LoadOptions, Model};
    ///
    /// let text = "const top = 9;\nnode n() returns (x: int); let x = top; tel";
    /// let budget = Budget::unlimited();
    /// let model = Model::load("n.lus", text.into(), &LoadOptions::default(), &budget)?;
    /// let found = model.definition("n.lus", 2, 37, &budget)?.unwrap();
    /// assert_eq!((found.line, found.column), (1, 7));
    /// # Ok::<(), lustrate::LoadError>(())
    /// ```
    pub fn definition(
        &self,
        file: &str,
        line: usize,
        column: usize,
        budget: &Budget,
    ) -> Result<Option<Position>, LoadError> {
        let report = lustre::check(&self.ast, budget);
        let references =
            report.map_err(|failure| LoadError::new(&self.sources, failure))?.references;
        let covers = |span: Span| {
            let start = self.sources.position(span);
            let end = self.sources.position(Span { start: span.end, ..span });
            start.file == file && start.line == line && (start.column..end.column).contains(&column)
        };
        let covering = references.into_iter().filter(|reference| covers(reference.used));
        let innermost = covering.min_by_key(|reference| reference.used.end - reference.used.start);
        Ok(innermost.map(|reference| self.sources.position(reference.declared)))
    }

    /// The global declarations of all files, in source order.
    pub(crate) fn declarations(&self) -> Vec<Declaration> {
        let (ast, place) = (&self.ast, |span| self.sources.position(span));
        let declared = |kind, name, span: Span| Declaration {
            kind,
            name: self.sources.slice(name).to_owned(),
            start: place(span),
            end: place(Span { start: span.end, ..span }),
            contract: None,
            is_imported: false,
            is_refined: false,
        };
        let refined = ast.refined_types();
        let types = ast.type_declarations.iter().map(|ty| {
            let span = ty.definition.map_or(ty.name.span, |it| ty.name.span.to(ast.types[it].span));
            Declaration {
                is_refined: ty.definition.is_some_and(|it| refined.contains(&it)),
                ..declared("typeDecl", ty.name.span, span)
            }
        });
        let constants =
            ast.constants.iter().map(|constant| match (constant.name.span, constant.value) {
                (name, Some(value)) => declared("constDecl", name, name.to(ast.exprs[value].span)),
                (name, None) => declared(
                    "paramDecl",
                    name,
                    constant.ty.map_or(name, |ty| name.to(ast.types[ty].span)),
                ),
            });
        let contracts =
            ast.contracts.iter().map(|found| declared("contract", found.name.span, found.span));
        let nodes =
            ast.nodes.iter().filter(|node| node.span != node.name.span).map(|node| Declaration {
                contract: node.contract_start.map(place),
                is_imported: node.body.is_none(),
                ..declared(
                    if node.is_function { "function" } else { "node" },
                    node.name.span,
                    node.span,
                )
            });
        let mut all: Vec<Declaration> =
            types.chain(constants).chain(contracts).chain(nodes).collect();
        all.retain(|found| !found.start.file.starts_with('<'));
        all.sort_by_key(|found| (found.start.file.clone(), found.start.line, found.start.column));
        all
    }

    /// The node of each analysis.
    pub(crate) fn analysed_nodes(&self) -> Vec<&str> {
        self.core.goals.iter().map(|goal| &self.core.program.nodes[goal.root].name[..]).collect()
    }

    /// For the analysed node `name` and each instance under it, the calls that lead there.
    pub(crate) fn instances_under(&self, name: &str) -> Vec<Vec<CallSite>> {
        let program = &self.core.program;
        let goal = self.core.goals.iter().rfind(|goal| program.nodes[goal.root].name == name);
        let Some(instances) = &goal.map(|goal| Instances::new(program, goal.root)) else {
            return Vec::new();
        };
        let tree = Tree { sources: &self.sources, program, instances };
        (0..instances.len()).map(|instance| tree.calls(instance)).collect()
    }
}
