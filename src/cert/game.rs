//! What evidence about the realizability of a contract must satisfy (Katis et al., TACAS 2018).
//!
//! At each step the opponent sets its variables within the assumptions. Then the party sets its
//! own, and loses if it breaks a duty. An assertion that reads the party's move is a duty, and the
//! opponent must leave some way to keep it.

use std::collections::BTreeMap;

use super::Fault;
use super::format::{Choices, Evidence, Lemma, Round, Term, Trace};
use super::liveness::falls;
use super::logic::{FALSE, Node, Op, Sort, TRUE};
use super::operators::fitted;
use super::safety::Checker;
use super::system::{System, Window};
use crate::collections::Set;

/// What a contract says of the party whose realizability is in question.
pub struct Roles {
    /// The party's inputs, and the latches whose first values it picks.
    pub controlled: Vec<Node>,
    /// The party must keep its `duties` for as long as the opponent keeps what is `assumed`.
    pub assumed: Vec<Node>,
    pub duties: Vec<Node>,
    /// Whether the party is the component, and not its environment.
    pub is_component: bool,
}

pub struct Game {
    /// What the party controls.
    own: Set<Node>,
    assumed: Node,
    duties: Node,
    /// What the opponent must leave possible.
    possible: Node,
}

impl Game {
    /// The system's constraints join whichever side can affect them.
    pub fn new(system: &mut System, roles: Roles) -> Game {
        let logic = &mut system.logic;
        let own: Set<Node> = roles.controlled.into_iter().collect();
        let mut reads_move = own.clone();
        let conditions = [&roles.assumed[..], &system.constraints, &system.initial].concat();
        for node in logic.cone(&conditions, |_| false) {
            if logic[node].args.iter().any(|arg| reads_move.contains(arg)) {
                reads_move.insert(node);
            }
        }
        system.initial.retain(|node| !reads_move.contains(node));
        let split = |all: &[Node]| -> (Vec<Node>, Vec<Node>) {
            all.iter().partition(|node| reads_move.contains(*node))
        };
        let (own_constraints, opponents_constraints) = split(&system.constraints);
        let (assumed_of_move, assumed_of_opponent) = split(&roles.assumed);
        // Both sides answer for an assumption about the component's move. One about the
        // environment's move is dropped.
        let shared = if roles.is_component { assumed_of_move } else { Vec::new() };
        let possible = match shared.is_empty() {
            true => TRUE,
            false => logic.all([&shared[..], &own_constraints].concat()),
        };
        Game {
            own,
            assumed: logic.all([assumed_of_opponent, opponents_constraints].concat()),
            duties: logic.all([shared, own_constraints, roles.duties].concat()),
            possible,
        }
    }
}

impl Checker<'_> {
    /// Proves `lemmas` of every step up to which a play has kept the assumptions and what must be
    /// possible, whatever else either side does.
    pub fn lemmas_of_plays(&mut self, game: &Game, lemmas: &[Lemma]) -> Result<(), Fault> {
        self.system.constraints = vec![game.assumed, game.possible];
        self.lemmas(lemmas, 1)
    }

    pub fn game(&mut self, game: &Game, evidence: &Evidence) -> Result<(), Fault> {
        match evidence {
            Evidence::Viable { region, strategies } => {
                let region = self.states(*region)?;
                self.stays(
                    "the strategy's first step keeps the duties and is viable",
                    game,
                    TRUE,
                    region,
                    &strategies[0],
                )?;
                self.stays(
                    "its later steps keep the duties and stay viable",
                    game,
                    FALSE,
                    region,
                    &strategies[1],
                )
            }
            Evidence::Deadlock { .. } if game.possible != TRUE => Err(Fault::unchecked(
                "the checker has no rule for a deadlock under assertions about outputs",
            )),
            Evidence::Deadlock { domain, rounds, opening } => {
                let domain = self.states(*domain)?;
                self.confines(game, domain)?;
                let mut remaining = TRUE;
                for (round, number) in rounds.iter().zip(1..) {
                    remaining = self.removes(number, game, [domain, remaining], round)?;
                }
                self.opens(game, remaining, opening)
            }
            _ => Err(Fault::rejected("this kind of evidence does not decide realizability")),
        }
    }

    fn states(&mut self, term: Term) -> Result<Node, Fault> {
        let states = self.terms.get(&self.system.logic, &[term], Some(Sort::Bool))?[0];
        self.system.require_state(&[states], "a set of states")?;
        Ok(states)
    }

    /// That step 0 keeps the duties, and leads into `target`.
    fn reaches(&mut self, window: &mut Window, game: &Game, target: Node) -> Result<Node, Fault> {
        let now = window.at(&mut self.system, 0, game.duties, self.budget)?;
        let next = window.at(&mut self.system, 1, target, self.budget)?;
        Ok(self.system.logic.all([now, next]))
    }

    /// Sets variables of `window` to terms as they are in `seen`. Each must be `allowed`.
    fn choose(
        &mut self,
        window: &mut Window,
        seen: &mut Window,
        choices: &Choices,
        allowed: impl Fn(Node, bool) -> bool,
    ) -> Result<(), Fault> {
        for (name, &term) in choices {
            let is_latch = self.system.next.contains_key(&self.system.named(name)?);
            let (variable, sort) = self.variable(name, is_latch)?;
            Fault::require(allowed(variable, is_latch), || format!("`{name}` cannot be set here"))?;
            let term = self.terms.get(&self.system.logic, &[term], Some(sort))?[0];
            let value = seen.at(&mut self.system, 0, term, self.budget)?;
            window.bind(0, variable, fitted(&mut self.system.logic, sort, value));
        }
        Ok(())
    }

    /// The party's `strategy` works at the first step, or else at any later one from the `region`.
    fn stays(
        &mut self,
        title: &str,
        game: &Game,
        first: Node,
        region: Node,
        strategy: &Choices,
    ) -> Result<(), Fault> {
        // In `seen`, the party's variables are any that witness what must be possible.
        let [mut seen, mut played] = [(); 2].map(|()| Window::new(&self.system, first, None));
        for node in self.system.logic.variables() {
            played.bind(0, node, seen.at(&mut self.system, 0, node, self.budget)?);
        }
        let allowed =
            |variable, is_latch: bool| game.own.contains(&variable) && (first == TRUE || !is_latch);
        self.choose(&mut played, &mut seen, strategy, allowed)?;
        let given = self.system.logic.all([
            game.assumed,
            game.possible,
            self.facts,
            if first == TRUE { TRUE } else { region },
        ]);
        let given = seen.at(&mut self.system, 0, given, self.budget)?;
        let works = self.reaches(&mut played, game, region)?;
        let failure = self.system.logic.without(given, works);
        self.refute(title, failure)
    }

    /// No play leaves the `domain` before the party has lost.
    fn confines(&mut self, game: &Game, domain: Node) -> Result<(), Fault> {
        for (first, states) in [(TRUE, TRUE), (FALSE, domain)] {
            let (system, mut window) = (&mut self.system, Window::default());
            window.bind(0, system.first, first);
            let given = system.logic.all([states, game.assumed, game.duties]);
            let (given, stays) = (
                window.at(system, 0, given, self.budget)?,
                window.at(system, 1, domain, self.budget)?,
            );
            let failure = if stays == TRUE { FALSE } else { system.logic.without(given, stays) };
            self.refute("plays stay in the domain", failure)?;
        }
        Ok(())
    }

    /// That the opponent's move in `window` is not allowed, or has an answer that reaches `target`
    /// and is not `futile`.
    fn is_answered(
        &mut self,
        window: &mut Window,
        game: &Game,
        target: Node,
        futile: Node,
    ) -> Result<Node, Fault> {
        let is_allowed = window.at(&mut self.system, 0, game.assumed, self.budget)?;
        let reaches = self.reaches(window, game, target)?;
        let answered = self.system.logic.without(reaches, futile);
        Ok(self.system.logic.implies(is_allowed, answered))
    }

    /// In each state that a round removes, some move has no answer among the states `before`. With
    /// a rank, a step to a removed state is no answer if the rank falls, which cannot go on for ever.
    fn removes(
        &mut self,
        number: usize,
        game: &Game,
        [domain, before]: [Node; 2],
        round: &Round,
    ) -> Result<Node, Fault> {
        let (remaining, mut state) =
            (self.states(round.remaining)?, Window::new(&self.system, FALSE, None));
        let ranks = self.terms.get(&self.system.logic, round.rank.as_slice(), Some(Sort::Real))?;
        self.system.require_state(&ranks, "a rank")?;
        let inside = self.system.logic.all([domain, before]);
        let removed = self.system.logic.without(inside, remaining);
        let mut failure = vec![state.at(&mut self.system, 0, removed, self.budget)?];
        for choices in &round.moves {
            let mut window = self.in_state_of(&mut state)?;
            self.choose(&mut window, &mut state, choices, |variable, is_latch| {
                !is_latch && !game.own.contains(&variable)
            })?;
            let mut descends = FALSE;
            if let [rank] = ranks[..] {
                let now = window.at(&mut self.system, 0, rank, self.budget)?;
                let next = window.at(&mut self.system, 1, rank, self.budget)?;
                let escapes = window.at(&mut self.system, 1, remaining, self.budget)?;
                let fell = falls(&mut self.system.logic, now, next);
                descends = self.system.logic.without(fell, escapes);
            }
            failure.push(self.is_answered(&mut window, game, before, descends)?);
        }
        let failure = self.system.logic.all(failure);
        self.refute(&format!("round {number} removes only lost states"), failure)?;
        Ok(remaining)
    }

    /// The opponent's first move, with its functions, has no answer among the `remaining` states.
    fn opens(&mut self, game: &Game, remaining: Node, opening: &Trace) -> Result<(), Fault> {
        let (mut window, none) = (Window::new(&self.system, TRUE, None), BTreeMap::new());
        let inputs = self.values(opening.steps.first().unwrap_or(&none), false)?;
        let given: BTreeMap<Node, Node> =
            inputs.into_iter().chain(self.values(&opening.initial, true)?).collect();
        for variable in self.system.logic.variables() {
            if variable != self.system.first && !game.own.contains(&variable) {
                let default = self.system.logic.default_like(variable);
                window.bind(0, variable, given.get(&variable).copied().unwrap_or(default));
            }
        }
        let mut failure = vec![self.is_answered(&mut window, game, remaining, FALSE)?];
        for ((function, point), value) in self.tables(opening)? {
            let result = self.system.logic.make(Op::Symbol(function), point);
            failure.push(self.system.logic.equal(result, value));
        }
        let failure = self.system.logic.all(failure);
        self.refute("the first move has no answer", failure)
    }
}
