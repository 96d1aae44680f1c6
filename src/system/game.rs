//! Safety games between a component and its environment.

use super::System;
use crate::collections::Set;
use crate::term::Term;

/// At each step the environment sets its variables within the constraints, and then the component
/// sets its own. The component loses when a property fails.
#[derive(Clone)]
pub struct Game {
    /// Its constraints are the assumptions, and read no controlled input of the same step. Its
    /// properties are the guarantees.
    pub system: System,
    /// The component's inputs of the system, and the latches whose first values it picks.
    pub controlled: Set<Term>,
    /// How many of the properties the user wrote. The others keep choices within their types.
    pub stated: usize,
    /// The stated ones that are types of parameters. A deadlock breaks those last.
    pub types: Vec<usize>,
}

impl Game {
    /// The game in which both sides work together, to keep assumptions and guarantees alike.
    pub fn cooperative(&self) -> Game {
        let mut system = self.system.clone();
        system.properties.extend(system.constraints.drain(..).map(|constraint| constraint.holds));
        let controlled = system.variables().collect();
        Game { system, controlled, stated: self.stated, types: Vec::new() }
    }
}
