//! One step of a program, straight from its syntax and from `docs/lustre.md`.
//!
//! Nothing is rewritten into anything else. Each call, state and sub-clock is a *scope* with a
//! memory of its own, which a step reads and writes only if that scope runs; a restart forgets it.

use std::collections::BTreeMap;

use crate::operators::apply;
use crate::syntax::*;

/// What a program remembers between steps, by scope.
pub type Memory = BTreeMap<u128, Value>;

/// Gives each free choice of a step a value, and then counts on to the next combination.
#[derive(Default)]
pub struct Choices {
    /// For each choice, the option that is taken and how many there are.
    made: Vec<[i64; 2]>,
    used: usize,
}

impl Choices {
    fn choose(&mut self, options: std::ops::Range<i64>) -> Value {
        if self.used == self.made.len() {
            self.made.push([0, options.end - options.start]);
        }
        self.used += 1;
        [options.start + self.made[self.used - 1][0], 0]
    }

    /// Whether there is another combination.
    pub fn advance(&mut self) -> bool {
        self.used = 0;
        while let Some([taken, count]) = self.made.pop() {
            if taken + 1 < count {
                self.made.push([taken + 1, count]);
                return true;
            }
        }
        false
    }
}

/// A path of sites from the main node, one byte for each.
#[derive(Clone, Copy)]
struct Scope {
    key: u128,
    /// The bits of the key that are left for inner scopes.
    free: u32,
}

/// The sites from this one on hold the previous values of variables.
pub const LAST_VALUES: Site = 200;

impl Scope {
    fn at(self, site: Site) -> Scope {
        let free = self.free.checked_sub(8).unwrap();
        Scope { key: self.key | u128::from(site) << free, free }
    }

    fn holds(self, key: u128) -> bool {
        key >> self.free == self.key >> self.free
    }
}

/// One step of one call.
struct Activity<'p> {
    node: &'p Node,
    scope: Scope,
    values: Vec<Option<Value>>,
    lasts: Vec<Option<Value>>,
    /// The operands of delays, which are evaluated once every variable has its value.
    delayed: Vec<Delayed<'p>>,
}

struct Delayed<'p> {
    site: Site,
    scope: Scope,
    operand: &'p Expr,
}

pub struct Step<'p> {
    program: &'p Program,
    choices: &'p mut Choices,
    before: Memory,
    pub after: Memory,
    /// Whether the assertions and the main node's assumptions hold.
    pub is_allowed: bool,
    /// The clauses that are false, and the main node's modes that are active.
    pub witnessed: Vec<&'p str>,
    /// The main node's inputs and outputs.
    pub observed: Vec<i64>,
}

impl<'p> Step<'p> {
    pub fn take(program: &'p Program, memory: &Memory, choices: &'p mut Choices) -> Step<'p> {
        let main = program.main();
        let inputs: Vec<Value> =
            main.inputs.iter().map(|&input| choices.choose(main.types[input].values())).collect();
        let mut step = Step {
            program,
            choices,
            before: memory.clone(),
            after: memory.clone(),
            is_allowed: true,
            witnessed: Vec::new(),
            observed: Vec::new(),
        };
        let outputs = step.node(main, Scope { key: 0, free: 128 }, &inputs);
        step.observed = inputs.iter().chain(&outputs).map(|value| value[0]).collect();
        step
    }

    fn recall(&self, place: Scope) -> Option<Value> {
        self.before.get(&place.key).copied()
    }

    fn forget(&mut self, scope: Scope) {
        self.before.retain(|&key, _| !scope.holds(key));
        self.after.retain(|&key, _| !scope.holds(key));
    }

    /// Whether this is the first step of `scope`, which is taking one.
    fn is_first(&mut self, scope: Scope) -> bool {
        self.after.insert(scope.key, [1, 0]);
        self.recall(scope).is_none()
    }

    fn node(&mut self, node: &'p Node, scope: Scope, inputs: &[Value]) -> Vec<Value> {
        let unset = vec![None; node.types.len()];
        let own =
            &mut Activity { node, scope, values: unset.clone(), lasts: unset, delayed: vec![] };
        node.inputs.iter().zip(inputs).for_each(|(&input, &value)| own.values[input] = Some(value));
        self.block(own, scope, &node.body);
        self.contract(own, scope);
        while let Some(Delayed { site, scope, operand }) = own.delayed.pop() {
            let value = self.value(own, scope, operand);
            self.after.insert(scope.at(site).key, value);
        }
        for &variable in &node.remembered {
            self.after.insert(
                scope.at(LAST_VALUES + variable as Site).key,
                own.values[variable].unwrap(),
            );
        }
        node.outputs.iter().map(|&output| own.values[output].unwrap()).collect()
    }

    fn is_main(&self, own: &Activity) -> bool {
        std::ptr::eq(own.node, self.program.main())
    }

    fn contract(&mut self, own: &mut Activity<'p>, scope: Scope) {
        let contract = &own.node.contract;
        for (ghost, definition) in &contract.ghosts {
            own.values[*ghost] = Some(self.value(own, scope, definition));
        }
        for assumption in &contract.assumptions {
            if self.is_main(own) {
                self.is_allowed &= self.holds(own, scope, &assumption.holds);
            } else {
                self.check(own, scope, assumption);
            }
        }
        contract.guarantees.iter().for_each(|guarantee| self.check(own, scope, guarantee));
        for Mode { name, require, ensure } in &contract.modes {
            let is_active = self.holds(own, scope, require);
            if !self.holds(own, scope, &ensure.holds) && is_active {
                self.witnessed.push(&ensure.name);
            }
            if is_active && self.is_main(own) {
                self.witnessed.push(name);
            }
        }
    }

    fn check(&mut self, own: &mut Activity<'p>, scope: Scope, clause: &'p Clause) {
        if !self.holds(own, scope, &clause.holds) {
            self.witnessed.push(&clause.name);
        }
    }

    fn block(&mut self, own: &mut Activity<'p>, scope: Scope, statements: &'p [Statement]) {
        for statement in statements {
            for (variable, value) in self.statement(own, scope, statement) {
                own.values[variable] = Some(value);
            }
        }
    }

    /// The values that `statement` gives at this step.
    fn statement(
        &mut self,
        own: &mut Activity<'p>,
        scope: Scope,
        statement: &'p Statement,
    ) -> Vec<(Variable, Value)> {
        match statement {
            Statement::Equation(variable, value) => {
                return vec![(*variable, self.value(own, scope, value))];
            }
            Statement::Outputs(variables, call) => {
                return variables.iter().copied().zip(self.call(own, scope, call, true)).collect();
            }
            // Every branch takes every step, and the first true one counts.
            Statement::If { branches, otherwise } => {
                let mut chosen = self.branch(own, scope, otherwise);
                for (condition, body) in branches.iter().rev() {
                    let values = self.branch(own, scope, body);
                    if self.holds(own, scope, condition) {
                        chosen = values;
                    }
                }
                return chosen;
            }
            Statement::When { condition, branches } => {
                let (site, body) = &branches[usize::from(!self.holds(own, scope, condition))];
                return self.branch(own, scope.at(*site), body);
            }
            Statement::Frame { initial, body } => {
                for (variable, first) in initial {
                    let first = self.value(own, scope, first);
                    let kept = self.recall(scope.at(LAST_VALUES + *variable as Site));
                    own.lasts[*variable] = kept.or(Some(first));
                    own.values[*variable] = own.lasts[*variable];
                }
                self.block(own, scope, body);
            }
            Statement::Automaton(automaton) => self.automaton(own, scope, automaton),
            Statement::Assert(condition) => {
                let is_ignored = self.program.flavour == Flavour::JKind && !self.is_main(own);
                self.is_allowed &= self.holds(own, scope, condition) || is_ignored;
            }
            Statement::Check(clause) => self.check(own, scope, clause),
        }
        Vec::new()
    }

    fn branch(
        &mut self,
        own: &mut Activity<'p>,
        scope: Scope,
        statements: &'p [Statement],
    ) -> Vec<(Variable, Value)> {
        statements.iter().flat_map(|statement| self.statement(own, scope, statement)).collect()
    }

    fn automaton(&mut self, own: &mut Activity<'p>, scope: Scope, automaton: &'p Automaton) {
        // The state to enter, and whether an `until` has restarted it.
        let place = scope.at(automaton.site);
        let [entered, is_restarted] = self.recall(place).unwrap_or([automaton.initial as i64, 0]);
        let mut active = entered as usize;
        let mut restarts = is_restarted == 1;
        if let Some(taken) = self.first_enabled(own, scope, &automaton.states[active].unless) {
            (active, restarts) = (taken.target, taken.restarts);
        }
        if restarts {
            self.forget(scope.at(automaton.states[active].site));
        }
        let state = &automaton.states[active];
        let inner = scope.at(state.site);
        self.block(own, inner, &state.body);
        for &variable in &automaton.defines {
            if own.values[variable].is_none() {
                own.values[variable] = Some(self.last(own, variable));
            }
        }
        let next = match self.first_enabled(own, inner, &state.until) {
            Some(taken) => [taken.target as i64, taken.restarts.into()],
            None => [active as i64, 0],
        };
        self.after.insert(place.key, next);
    }

    fn first_enabled(
        &mut self,
        own: &mut Activity<'p>,
        scope: Scope,
        transitions: &'p [Transition],
    ) -> Option<&'p Transition> {
        let enabled: Vec<_> =
            transitions.iter().filter(|each| self.holds(own, scope, &each.condition)).collect();
        enabled.first().copied()
    }

    fn last(&mut self, own: &mut Activity, variable: Variable) -> Value {
        let kept =
            own.lasts[variable].or(self.recall(own.scope.at(LAST_VALUES + variable as Site)));
        let value = kept.unwrap_or_else(|| {
            assert!(own.node.types[variable].is_small());
            self.choices.choose(own.node.types[variable].values())
        });
        *own.lasts[variable].insert(value)
    }

    fn holds(&mut self, own: &mut Activity<'p>, scope: Scope, condition: &'p Expr) -> bool {
        self.value(own, scope, condition)[0] == 1
    }

    fn value(&mut self, own: &mut Activity<'p>, scope: Scope, expr: &'p Expr) -> Value {
        match expr {
            Expr::Constant(_, value) => *value,
            Expr::Read(variable) => own.values[*variable].unwrap(),
            Expr::Last(variable) => self.last(own, *variable),
            Expr::Apply(operator, ty, operands) => {
                let mut values = [[0; 2]; 3];
                for (value, operand) in values.iter_mut().zip(operands) {
                    *value = self.value(own, scope, operand);
                }
                match operator {
                    Operator::Any => values[self.choices.choose(0..2)[0] as usize],
                    _ => apply(*operator, *ty, values),
                }
            }
            &Expr::Pre { site, arbitrary, ref operand } => {
                own.delayed.push(Delayed { site, scope, operand });
                let first = || arbitrary.map_or([0; 2], |ty| self.choices.choose(ty.values()));
                self.before.get(&scope.at(site).key).copied().unwrap_or_else(first)
            }
            Expr::Arrow(sides) => {
                let values = sides.each_ref().map(|side| self.value(own, scope, side));
                values[usize::from(!self.is_first(scope))]
            }
            Expr::Fby { sites, first, operand } => {
                let first = self.value(own, scope, first);
                own.delayed.push(Delayed { site: sites[0], scope, operand });
                let mut value = self.recall(scope.at(sites[0])).unwrap_or(first);
                for &site in &sites[1..] {
                    self.after.insert(scope.at(site).key, value);
                    value = self.recall(scope.at(site)).unwrap_or(first);
                }
                value
            }
            Expr::Call(call) => self.call(own, scope, call, true)[0],
            Expr::Lifted(calls) => {
                calls.each_ref().map(|call| self.call(own, scope, call, true)[0][0])
            }
            Expr::When { condition, branches } => {
                let (site, taken) = &branches[usize::from(!self.holds(own, scope, condition))];
                self.value(own, scope.at(*site), taken)
            }
            Expr::Lazy { operator, site, sides } => {
                match (*operator, self.holds(own, scope, &sides[0])) {
                    ("and then", false) => [0, 0],
                    ("or else", true) | ("==>", false) => [1, 0],
                    _ => self.value(own, scope.at(*site), &sides[1]),
                }
            }
            Expr::Merge { clock, branches } => {
                let selected = own.values[*clock].unwrap()[0];
                let present = (branches.iter().zip(0..))
                    .filter_map(|(branch, case)| self.sample(own, scope, branch, case == selected));
                present.collect::<Vec<_>>()[0]
            }
            Expr::Current { site, ty, clock, operand } => {
                let is_present = own.values[*clock].unwrap()[0] == 1;
                let known = self.sample(own, scope, operand, is_present);
                let known = known.or(self.recall(scope.at(*site)));
                let value = known.unwrap_or_else(|| self.choices.choose(ty.values()));
                self.after.insert(scope.at(*site).key, value);
                value
            }
        }
    }

    fn sample(
        &mut self,
        own: &mut Activity<'p>,
        scope: Scope,
        branch: &'p Branch,
        is_present: bool,
    ) -> Option<Value> {
        match branch {
            Branch::Sampled(value) => Some(self.value(own, scope, value)).filter(|_| is_present),
            Branch::Slow(site, value) => {
                is_present.then(|| self.value(own, scope.at(*site), value))
            }
            Branch::Activated(call) => self.call(own, scope, call, is_present).first().copied(),
        }
    }

    /// The outputs of a call; none if it is not selected. Its operands take every step.
    fn call(
        &mut self,
        own: &mut Activity<'p>,
        scope: Scope,
        call: &'p Call,
        is_selected: bool,
    ) -> Vec<Value> {
        let arguments: Vec<Value> =
            call.arguments.iter().map(|a| self.value(own, scope, a)).collect();
        let restarts = call.restart.as_ref().is_some_and(|restart| self.holds(own, scope, restart));
        let (mut runs, mut outputs) = (is_selected, Vec::new());
        if let Some(Activation { condition, defaults }) = &call.activation {
            runs = self.holds(own, scope, condition);
            for (site, default) in defaults {
                let default = self.value(own, scope, default);
                outputs.push(self.recall(scope.at(*site)).unwrap_or(default));
            }
        }
        if runs {
            if restarts {
                self.forget(scope.at(call.site));
            }
            outputs = self.node(&self.program.nodes[call.node], scope.at(call.site), &arguments);
        }
        let held = call.activation.iter().flat_map(|activation| &activation.defaults);
        self.after
            .extend(held.zip(&outputs).map(|((site, _), &value)| (scope.at(*site).key, value)));
        outputs
    }
}
