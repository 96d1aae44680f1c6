//! Random nodes: their variables, statements and contracts.

use crate::expressions::Context;
use crate::interpret::LAST_VALUES;
use crate::random::Random;
use crate::syntax::*;

/// Builds one node.
pub struct Builder<'a> {
    pub random: &'a mut Random,
    pub flavour: Flavour,
    /// The types of this program. There are few, so that variables often fit where they are needed.
    pub palette: Vec<Type>,
    pub callees: &'a [Node],
    pub node: Node,
    sites: usize,
    clauses: usize,
}

/// A program, unless it has come out too large for the interpreter.
pub fn program(flavour: Flavour, random: &mut Random) -> Option<Program> {
    use Type::*;
    let extras: &[Type] = match flavour {
        Flavour::JKind => &[Int, Int, Colour, Pair, Row],
        // Kind 2 cannot compare, invert or divide words as narrow as these.
        Flavour::Kind2 => &[Bool, Int, Int, Colour, Pair, Row],
        Flavour::Own => &[Bool, Int, Int, Int, Colour, Colour, Signed, Unsigned, Pair, Row],
    };
    let palette = vec![Bool, *random.pick(extras), *random.pick(&[Bool, Int, extras[2], Colour])];
    let (mut nodes, count) = (Vec::new(), 1 + random.below(3));
    for position in 1..=count {
        let palette = palette.clone();
        let node = Node::default();
        let mut builder =
            Builder { random, flavour, palette, callees: &nodes, node, sites: 0, clauses: 0 };
        builder.node(position == count);
        if builder.sites >= usize::from(LAST_VALUES) {
            return None;
        }
        nodes.push(builder.node);
    }
    Some(Program { flavour, nodes })
}

impl Builder<'_> {
    pub fn site(&mut self) -> Site {
        self.sites += 1;
        self.sites as Site
    }

    fn declare(&mut self, ty: Type) -> Variable {
        self.node.types.push(ty);
        self.node.types.len() - 1
    }

    fn declare_any(&mut self, is_scalar: bool) -> Variable {
        match *self.random.pick(&self.palette) {
            Type::Pair | Type::Row if is_scalar => self.declare(Type::Int),
            ty => self.declare(ty),
        }
    }

    fn node(&mut self, is_main: bool) {
        self.node.inputs = vec![self.declare(Type::Bool)];
        if self.random.chance(65) {
            let input = self.declare_any(is_main);
            self.node.inputs.push(input);
        }
        let outputs = if is_main || self.random.chance(20) { 2 } else { 1 };
        self.node.locals = (0..self.random.below(3)).map(|_| self.declare_any(false)).collect();
        self.node.outputs = (0..outputs).map(|_| self.declare_any(is_main)).collect();
        let mut context = Context {
            present: self.node.inputs.clone(),
            past: (0..self.node.types.len()).collect(),
            lasts: Vec::new(),
            may_remember: true,
            may_call: true,
            may_control: true,
            may_be_unguarded: self.flavour != Flavour::JKind,
            is_guarded: false,
        };
        let undefined = [&self.node.locals[..], &self.node.outputs].concat();
        let mut rest = &undefined[..];
        while !rest.is_empty() {
            let group;
            (group, rest) = rest.split_at(1 + self.random.below(rest.len().min(2)));
            let statements = self.definitions(group, &context);
            self.node.body.extend(statements);
            context.present.extend(group);
        }
        if self.random.chance(20) {
            let assertion = Statement::Assert(self.likely(&context));
            self.node.body.push(assertion);
        }
        if self.flavour != Flavour::JKind && self.random.chance(30) {
            let check = Statement::Check(self.clause(&context));
            self.node.body.push(check);
        }
        if self.flavour != Flavour::JKind && self.random.chance(30) {
            self.contract(&context);
        }
    }

    /// A condition that holds more often than not.
    fn likely(&mut self, context: &Context) -> Expr {
        let sides = [0, 1].map(|depth| self.expression(Type::Bool, depth, context));
        Expr::Apply(Operator::Infix(["or", "=>"][self.random.below(2)]), Type::Bool, sides.into())
    }

    fn clause(&mut self, context: &Context) -> Clause {
        self.clauses += 1;
        let name = format!("c{}_{}", self.callees.len(), self.clauses);
        Clause { name, holds: self.likely(context) }
    }

    fn contract(&mut self, body: &Context) {
        let (inputs, outputs) = (self.node.inputs.clone(), self.node.outputs.clone());
        let visible = [&inputs[..], &outputs].concat();
        let plain = Context { may_call: false, may_control: false, ..body.clone() };
        let given = Context { present: inputs, past: visible.clone(), ..plain };
        let mut all = Context { present: visible, ..given.clone() };
        let mut contract = Contract { is_imported: self.random.chance(25), ..Contract::default() };
        if self.random.chance(40) {
            let ghost = self.declare_any(true);
            all.past.push(ghost);
            contract.ghosts.push((ghost, self.definition(self.node.types[ghost], &all)));
            all.present.push(ghost);
        }
        if self.random.chance(50) {
            contract.assumptions.push(self.clause(&given));
        }
        contract.guarantees.push(self.clause(&all));
        for number in 0..self.random.below(5).saturating_sub(2) {
            let name = format!("m{}_{number}", self.callees.len());
            let require = self.expression(Type::Bool, 1, &given);
            contract.modes.push(Mode { name, require, ensure: self.clause(&all) });
        }
        self.node.contract = contract;
    }

    fn equation(&mut self, variable: Variable, context: &Context) -> Statement {
        Statement::Equation(variable, self.definition(self.node.types[variable], context))
    }

    /// Statements of a node's body that define `group`.
    fn definitions(&mut self, group: &[Variable], context: &Context) -> Vec<Statement> {
        let types = |node: &Node, variables: &[Variable]| -> Vec<Type> {
            variables.iter().map(|&variable| node.types[variable]).collect()
        };
        let fits = |callee: &Node| types(callee, &callee.outputs) == types(&self.node, group);
        if let Some(callee) = self.callees.iter().position(fits).filter(|_| self.random.chance(60))
        {
            return vec![Statement::Outputs(group.to_vec(), self.call(callee, 1, context))];
        }
        match (self.random.below(100), self.flavour) {
            (0..8, Flavour::Own | Flavour::Kind2) => vec![self.if_block(group, 1, false, context)],
            (8..20, Flavour::Own | Flavour::Kind2) => vec![self.frame(group, context)],
            (20..42, Flavour::Own) => {
                self.node.remembered.extend(group);
                vec![self.automaton(group, true, true, context)]
            }
            (42..48, Flavour::Own) => {
                let condition = self.expression(Type::Bool, 1, context);
                let branch = |()| {
                    let body = group.iter().map(|&variable| self.equation(variable, context));
                    let body = body.collect();
                    (self.site(), body)
                };
                vec![Statement::When { condition, branches: [(); 2].map(branch) }]
            }
            _ => group.iter().map(|&variable| self.equation(variable, context)).collect(),
        }
    }

    fn if_block(
        &mut self,
        group: &[Variable],
        depth: usize,
        is_partial: bool,
        context: &Context,
    ) -> Statement {
        let branch = |this: &mut Self| {
            if depth > 0 && this.random.chance(15) {
                return vec![this.if_block(group, depth - 1, is_partial, context)];
            }
            let skipped = (is_partial && group.len() > 1).then(|| this.random.below(3));
            let defined = (0..group.len()).filter(|&at| Some(at) != skipped);
            defined.map(|at| this.equation(group[at], context)).collect()
        };
        let count = 1 + self.random.below(2);
        let branches =
            (0..count).map(|_| (self.expression(Type::Bool, 1, context), branch(self))).collect();
        let otherwise =
            if is_partial && self.random.chance(60) { Vec::new() } else { branch(self) };
        Statement::If { branches, otherwise }
    }

    fn frame(&mut self, group: &[Variable], outer: &Context) -> Statement {
        self.node.remembered.extend(group);
        let first = |&variable: &Variable| {
            (variable, self.expression(self.node.types[variable], 0, &outer.memoryless()))
        };
        let initial = group.iter().map(first).collect();
        // The tools differ in what a frame does to a `pre` that no arrow guards.
        let lasts = if self.flavour == Flavour::Own { group.to_vec() } else { Vec::new() };
        let context = Context { lasts, may_be_unguarded: false, ..outer.clone() };
        Statement::Frame { initial, body: vec![self.if_block(group, 1, true, &context)] }
    }

    /// An automaton that, if `may_start`, can run at its node's first step.
    fn automaton(
        &mut self,
        group: &[Variable],
        may_start: bool,
        may_nest: bool,
        outer: &Context,
    ) -> Statement {
        let count = 2 + self.random.below(2);
        let initial = if self.random.chance(25) { self.random.below(count) } else { 0 };
        // A first `last` is arbitrary, so only where it has few values can it be observed.
        let context = |this: &Self, is_early: bool| {
            let has_last = |&variable: &Variable| !is_early || this.node.types[variable].is_small();
            Context { lasts: group.iter().copied().filter(has_last).collect(), ..outer.clone() }
        };
        let unless: Vec<Vec<Transition>> = (0..count)
            .map(|state| {
                let guards = context(self, may_start && state == initial).memoryless();
                self.transitions(35, count, &guards)
            })
            .collect();
        let early: Vec<usize> =
            unless[initial].iter().map(|own| own.target).chain([initial]).collect();
        let mut states = Vec::new();
        for (position, unless) in unless.into_iter().enumerate() {
            let is_early = may_start && early.contains(&position);
            let (mut context, mut locals, mut body) =
                (context(self, is_early), Vec::new(), Vec::new());
            if self.random.chance(25) {
                let local = self.declare_any(true);
                context.past.push(local);
                body.push(self.equation(local, &context));
                context.present.push(local);
                locals.push(local);
            }
            if may_nest && self.random.chance(12) {
                body.push(self.automaton(group, is_early, false, &context));
            } else {
                for &variable in group {
                    if position == initial
                        || !context.lasts.contains(&variable)
                        || self.random.chance(75)
                    {
                        body.push(self.equation(variable, &context));
                    }
                }
            }
            context.present.extend(group);
            let until = self.transitions(75, count, &context);
            states.push(State { site: self.site(), locals, unless, body, until });
        }
        Statement::Automaton(Automaton {
            site: self.site(),
            defines: group.to_vec(),
            initial,
            states,
        })
    }

    fn transitions(&mut self, percent: usize, states: usize, context: &Context) -> Vec<Transition> {
        let count = if self.random.chance(percent) { 1 + self.random.below(4) / 3 } else { 0 };
        let transition = |_| {
            let depth = self.random.below(2);
            let condition = self.expression(Type::Bool, depth, context);
            Transition {
                condition,
                restarts: self.random.chance(50),
                target: self.random.below(states),
            }
        };
        (0..count).map(transition).collect()
    }
}
