//! Automata, as clocks with restart (Colaço, Pagano and Pouzet, EMSOFT 2005).
//!
//! At each tick the automaton enters a state, whose `unless` transitions select the active state.
//! That state's equations run, and its `until` transitions select the state to enter next.

use super::Elaborator;
use super::blocks::Framed;
use super::builder::{Exprs, FALSE, TRUE};
use super::equations::{Definition, Depths};
use super::scope::Context;
use crate::collections::Map;
use crate::guard::{Fallible, refuse};
use crate::lustre::program::{ClockId, ExprId, Op, Role};
use crate::lustre::syntax::Symbol;
use crate::lustre::syntax::ast::{Automaton, Name, Transition};
use crate::lustre::types::{Type, Types};
use crate::lustre::value::Value;
use crate::source::Span;

/// A state, and whether it is to be restarted.
type Destination = [ExprId; 2];

/// The constant for each state.
type States = Map<Symbol, ExprId>;

impl Elaborator<'_> {
    pub fn automaton(
        &mut self,
        automaton: &Automaton,
        depths: &Depths,
        context: Context,
    ) -> Fallible<Vec<Definition>> {
        let (span, clock) = (automaton.span, context.clock);
        self.require_memory("an automaton", context, span)?;
        let name = automaton.name.map_or("automaton", |name| self.text(name.symbol));
        let states = self.state_constants(name, automaton)?;
        let first =
            automaton.states.iter().find(|state| state.is_initial).unwrap_or(&automaton.states[0]);
        let initial = states[&first.name.symbol];
        let ty = self.type_of(initial);
        let (active_stream, active) =
            self.stream((format!("{name}.state"), Some(Role::Local)), ty, clock, span);
        let hidden = [Types::BOOL, ty, Types::BOOL].map(|ty| self.hidden_stream(name, ty, span));
        let [restarted, next, next_restarts] = hidden.map(|stream| stream.1);
        let entered =
            [self.followed_by(clock, initial, next), self.followed_by(clock, FALSE, next_restarts)];

        let (mut selected, mut following, mut arms) = (entered, [active, FALSE], Vec::new());
        for state in &automaton.states {
            let constant = states[&state.name.symbol];
            let (is_entered, entry) = self.state_clock(entered, constant, clock);
            let strong = self.transitions(&state.unless, entered, &states, context.on(entry))?;
            selected = self.destination_if(is_entered, strong, selected);

            let (is_active, running) = self.state_clock([active, restarted], constant, clock);
            let inner =
                Context { scope: self.new_scope(Some(context.scope)), ..context.on(running) };
            self.probe_state(state, inner);
            let prefix = format!("{name}.{}.", self.text(state.name.symbol));
            arms.push((is_active, self.body(&state.body, &prefix, depths, inner)?));
            let weak = self.transitions(&state.until, [constant, FALSE], &states, inner)?;
            following = self.destination_if(is_active, weak, following);
        }
        let streams = [active_stream, hidden[0].0, hidden[1].0, hidden[2].0];
        for (stream, value) in streams.into_iter().zip([selected, following].concat()) {
            self.define(stream, value);
        }
        self.join(arms, &mut |this, stream| {
            let read = this.read(stream);
            Ok(this.last_value(read, this.builder.node.streams[stream].clock, span))
        })
    }

    fn state_constants(&mut self, name: &str, automaton: &Automaton) -> Fallible<States> {
        let values =
            automaton.states.iter().map(|state| self.text(state.name.symbol).into()).collect();
        let ty = self.program.types.intern(Type::Enum { name: name.into(), values });
        let (mut states, mut has_initial) = (States::default(), false);
        for (position, state) in automaton.states.iter().enumerate() {
            if states
                .insert(state.name.symbol, self.literal(ty, Value::integer(position)))
                .is_some()
            {
                return refuse(state.name.span, "this state is declared twice");
            }
            if state.is_initial && std::mem::replace(&mut has_initial, true) {
                return refuse(state.name.span, "an automaton has only one initial state");
            }
        }
        Ok(states)
    }

    /// Whether `destination` is `state`, and the clock that ticks then.
    fn state_clock(
        &mut self,
        destination: Destination,
        state: ExprId,
        parent: ClockId,
    ) -> (ExprId, ClockId) {
        let is_here = self.test(Op::Equal, &[destination[0], state]);
        (is_here, self.new_clock(parent, is_here, destination[1]))
    }

    fn destination_if(&mut self, condition: ExprId, a: Destination, b: Destination) -> Destination {
        [0, 1].map(|part| self.choose(condition, a[part], b[part]))
    }

    /// Where the first enabled transition leads, or else `stay`.
    fn transitions(
        &mut self,
        transitions: &[Transition],
        stay: Destination,
        states: &States,
        context: Context,
    ) -> Fallible<Destination> {
        let (mut destination, mut conditions) = (stay, Map::default());
        let mut enabling = Vec::new();
        for transition in transitions.iter().rev() {
            let target = states[&transition.target.symbol];
            let mut all = Vec::new();
            for &(written, wanted) in &transition.conditions {
                let condition = match conditions.get(&written) {
                    Some(&known) => known,
                    None => self.condition(written, context)?,
                };
                conditions.insert(written, condition);
                all.push(if wanted { condition } else { self.not(condition) });
            }
            let enabled = self.test(Op::And, &all);
            enabling.push(enabled);
            let restart = if transition.restart { TRUE } else { FALSE };
            destination = self.destination_if(enabled, [target, restart], destination);
        }
        self.probe_transitions(transitions, &enabling, context);
        Ok(destination)
    }

    /// `last name`: the variable's previous value on its own clock, whichever state defined it.
    pub fn last(&mut self, name: Name, context: Context, span: Span) -> Fallible<ExprId> {
        self.require_memory("`last`", context, span)?;
        let variable = self.variable(name, context)?;
        match self.lookup(context.scope, name)?.clock {
            Some(clock) => Ok(self.last_value(variable, clock, span)),
            None => refuse(span, "`last` needs a variable"),
        }
    }

    /// The previous value of `variable`. In a frame it starts with the frame's initialisation.
    pub fn last_value(&mut self, variable: ExprId, mut clock: ClockId, span: Span) -> ExprId {
        let framed = |stream| self.builder.framed.get(&stream).copied();
        if let Op::Stream(stream) = self.core(variable).op {
            match framed(stream) {
                Some(Framed { clock, initial: Some(initial) }) => {
                    return self.followed_by(clock, initial, variable);
                }
                Some(frame) => clock = frame.clock,
                None => {}
            }
        } else if self.parts_of(variable).iter().any(|part| framed(part.0).is_some()) {
            let parts = self.core(variable).args.clone();
            let parts: Exprs = parts.iter().map(|&p| self.last_value(p, clock, span)).collect();
            return self.make(Op::Construct, self.type_of(variable), &parts);
        }
        if let Some(&known) = self.builder.last_values.get(&(variable, clock)) {
            return known;
        }
        let value = self.remembered(variable, clock, span);
        *self.builder.last_values.entry((variable, clock)).or_insert(value)
    }
}
