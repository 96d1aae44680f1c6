//! What each argument position is used for, by unification of the positions between which values
//! flow (Steensgaard, POPL 1996).
//!
//! A type need say nothing of an argument that is only passed on. A proposition that is always made
//! of constraints is data, and a type can speak of its truth as it does of an integer.

use crate::hes::program::{Node, NodeId, Program, RuleId};

/// A class of positions.
pub type Class = usize;

#[derive(Clone, Copy, Default)]
struct Entry {
    parent: Option<Class>,
    arrow: Option<Arrow>,
    is_used: bool,
    /// Something other than a constraint may be passed there.
    is_opaque: bool,
}

#[derive(Clone, Copy)]
struct Arrow {
    argument: Class,
    result: Class,
}

/// What is known of one position.
#[derive(Clone, Copy)]
pub struct Position {
    pub class: Class,
    pub is_used: bool,
    pub is_opaque: bool,
}

/// The first classes are those of the variables, and then those of the rules.
pub struct Usage {
    entries: Vec<Entry>,
    variables: usize,
}

impl Usage {
    pub fn of(program: &Program) -> Usage {
        let variables = program.variables.len();
        let entries = vec![Entry::default(); variables + program.rules.len()];
        let mut usage = Usage { entries, variables };
        let mut classes: Vec<Class> = Vec::new();
        for node in &program.nodes {
            let mut used = node.parts();
            let class = match *node {
                Node::Variable(variable) => variable,
                Node::Rule(rule) => usage.rule(rule),
                Node::Lambda(variable, body) => {
                    // A result is no argument, so data that is returned stays data.
                    let returns_data = matches!(program.nodes[body], Node::Variable(own)
                        if program.argument_sorts(program.variables[own].sort).is_empty());
                    let result = if returns_data { usage.fresh() } else { classes[body] };
                    let class = usage.fresh();
                    usage.entries[class].arrow = Some(Arrow { argument: variable, result });
                    class
                }
                Node::Apply(head, ref arguments) => {
                    used.truncate(1);
                    arguments.iter().fold(classes[head], |function, &given| {
                        let Arrow { argument, result } = usage.split(function);
                        usage.pass(program, given, &classes, argument);
                        result
                    })
                }
                _ => usage.fresh(),
            };
            for part in used.into_iter().filter(|&p| matches!(program.nodes[p], Node::Variable(_)))
            {
                usage.entry(classes[part]).is_used = true;
            }
            classes.push(class);
        }
        for (number, rule) in program.rules.iter().enumerate() {
            usage.unify(usage.rule(number), classes[rule.body]);
        }
        usage
    }

    pub fn rule(&self, rule: RuleId) -> Class {
        self.variables + rule
    }

    /// The first `count` argument positions of the functions in `class`.
    pub fn arguments(&mut self, mut class: Class, count: usize) -> Vec<Position> {
        let next = |_| {
            let Arrow { argument, result } = self.split(class);
            class = result;
            let Entry { is_used, is_opaque, .. } = *self.entry(argument);
            Position { class: argument, is_used, is_opaque }
        };
        (0..count).map(next).collect()
    }

    fn pass(&mut self, program: &Program, given: NodeId, classes: &[Class], position: Class) {
        let mut pending = vec![given];
        while let Some(node) = pending.pop() {
            match &program.nodes[node] {
                Node::Number(_) | Node::Arithmetic(..) | Node::Truth(_) | Node::Compare(..) => {}
                Node::Junction(_, parts) => pending.extend(parts),
                other => {
                    self.entry(position).is_opaque |= !matches!(other, Node::Variable(_));
                    self.unify(position, classes[node]);
                }
            }
        }
    }

    fn fresh(&mut self) -> Class {
        self.entries.push(Entry::default());
        self.entries.len() - 1
    }

    fn find(&mut self, mut class: Class) -> Class {
        while let Some(parent) = self.entries[class].parent {
            self.entries[class].parent = self.entries[parent].parent.or(Some(parent));
            class = parent;
        }
        class
    }

    fn entry(&mut self, class: Class) -> &mut Entry {
        let root = self.find(class);
        &mut self.entries[root]
    }

    fn split(&mut self, class: Class) -> Arrow {
        self.entry(class).arrow.unwrap_or_else(|| {
            let arrow = Arrow { argument: self.fresh(), result: self.fresh() };
            *self.entry(class).arrow.insert(arrow)
        })
    }

    fn unify(&mut self, first: Class, second: Class) {
        let mut equations = vec![(first, second)];
        while let Some((first, second)) = equations.pop() {
            let kept = self.find(first);
            let merged = self.find(second);
            if kept == merged {
                continue;
            }
            let other = self.entries[merged];
            self.entries[merged].parent = Some(kept);
            let own = &mut self.entries[kept];
            own.is_used |= other.is_used;
            own.is_opaque |= other.is_opaque;
            if let Some((mine, theirs)) = own.arrow.zip(other.arrow) {
                equations.extend([(mine.argument, theirs.argument), (mine.result, theirs.result)]);
            }
            own.arrow = own.arrow.or(other.arrow);
        }
    }
}
