//! Inference of simple sorts by unification. What nothing constrains is a proposition, or an
//! integer if the goal takes it.
//!
//! Unification makes no occurs check, which keeps it nearly linear; cycles are found at the end.

use crate::collections::Map;
use crate::guard::{Fallible, Guard, refuse};
use crate::hes::program::{INTEGER, Node, NodeId, PROPOSITION, Player, Program, Sort, SortId};
use crate::source::Span;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    Unknown,
    Integer,
    Proposition,
    Arrow { argument: usize, result: usize },
    Same(usize),
}

#[derive(Clone, Copy)]
enum Progress {
    Unseen,
    Visiting,
    Done(SortId),
}

/// The first two shapes have the numbers of the sorts that they stand for.
struct Inference<'a> {
    guard: &'a Guard<'a>,
    shapes: Vec<Shape>,
    /// By shape, once all are unified.
    progress: Vec<Progress>,
    sorts: Vec<Sort>,
    numbers: Map<Sort, SortId>,
}

/// Gives each variable and rule its sort, and quantifies the parameters of the goal.
pub fn infer(program: &mut Program, guard: &Guard) -> Fallible<()> {
    let mut inference = Inference {
        guard,
        shapes: vec![Shape::Integer, Shape::Proposition],
        progress: Vec::new(),
        sorts: vec![Sort::Integer, Sort::Proposition],
        numbers: Map::default(),
    };
    let variables: Vec<usize> = program.variables.iter().map(|_| inference.unknown()).collect();
    let rules: Vec<usize> = program.rules.iter().map(|_| inference.unknown()).collect();
    let mut defines = Map::default();
    defines.extend(program.rules.iter().map(|rule| rule.body).zip(0_usize..));
    let mut nodes = Vec::new();
    for node in 0..program.nodes.len() {
        guard.descend(program.spans[node])?;
        nodes.push(inference.node(program, node, &nodes, &variables, &rules)?);
        if let Some(&rule) = defines.get(&node)
            && let Err(clash) = inference.unify(rules[rule], nodes[node])
        {
            let rule = &program.rules[rule];
            return refuse(rule.span, format!("`{}` does not fit its uses: it {clash}", rule.name));
        }
    }
    let inputs = inference.inputs(rules[0], program)?;

    inference.progress = vec![Progress::Unseen; inference.shapes.len()];
    for (node, &shape) in nodes.iter().enumerate() {
        let span = program.spans[node];
        let sort = inference.resolve(shape, span)?;
        if sort == INTEGER && (defines.contains_key(&node) || !is_arithmetic(&program.nodes[node]))
        {
            return refuse(span, GIVES_INTEGER);
        }
    }
    for (variable, shape) in program.variables.iter_mut().zip(variables) {
        variable.sort = inference.resolve(shape, program.spans[0])?;
    }
    for (rule, shape) in program.rules.iter_mut().zip(rules) {
        rule.sort = inference.resolve(shape, rule.span)?;
    }
    program.sorts = inference.sorts;
    quantify_goal(program, inputs);
    Ok(())
}

const GIVES_INTEGER: &str = "no rule or function may give an integer; pass it to a continuation";

fn is_arithmetic(node: &Node) -> bool {
    matches!(node, Node::Number(_) | Node::Variable(_) | Node::Arithmetic(..))
}

/// Makes the goal say that the first rule holds for all values of its `count` parameters.
fn quantify_goal(program: &mut Program, count: usize) {
    let span = program.rules[0].span;
    let (written, _) = program.parameters(program.rules[0].body);
    let mut inputs = Vec::new();
    for position in 0..count {
        let name = match written.get(position) {
            Some(&variable) => program.variables[variable].name.clone(),
            None => format!("input{}", position + 1),
        };
        inputs.push(program.declare(&name));
    }
    let arguments = inputs.iter().map(|&input| program.add(Node::Variable(input), span)).collect();
    program.goal = program.add(Node::Apply(program.goal, arguments), span);
    for &input in inputs.iter().rev() {
        program.goal = program.add(Node::Quantifier(Player::Refuter, input, program.goal), span);
    }
}

impl Inference<'_> {
    fn add(&mut self, shape: Shape) -> usize {
        self.shapes.push(shape);
        self.shapes.len() - 1
    }

    fn unknown(&mut self) -> usize {
        self.add(Shape::Unknown)
    }

    fn find(&mut self, mut shape: usize) -> usize {
        while let Shape::Same(parent) = self.shapes[shape] {
            if let grandparent @ Shape::Same(_) = self.shapes[parent] {
                self.shapes[shape] = grandparent;
            }
            shape = parent;
        }
        shape
    }

    /// Makes two shapes equal, or says how they clash.
    fn unify(&mut self, expected: usize, found: usize) -> Result<(), String> {
        let mut equations = vec![(expected, found)];
        let mut verb = "is";
        while let Some((left, right)) = equations.pop() {
            let left = self.find(left);
            let right = self.find(right);
            match (self.shapes[left], self.shapes[right]) {
                _ if left == right => {}
                (Shape::Unknown, _) => self.shapes[left] = Shape::Same(right),
                (_, Shape::Unknown) => self.shapes[right] = Shape::Same(left),
                (Shape::Arrow { argument, result }, Shape::Arrow { argument: a, result: r }) => {
                    self.shapes[left] = Shape::Same(right);
                    equations.extend([(result, r), (argument, a)]);
                }
                (expected, found) => {
                    let expected = describe(expected);
                    let found = describe(found);
                    return Err(format!("{verb} {found} where {expected} is needed"));
                }
            }
            verb = "is a function whose sort has";
        }
        Ok(())
    }

    /// The shape of `node`, given those of the older `nodes`.
    fn node(
        &mut self,
        program: &Program,
        node: NodeId,
        nodes: &[usize],
        variables: &[usize],
        rules: &[usize],
    ) -> Fallible<usize> {
        let (operands, result) = match program.nodes[node] {
            Node::Variable(variable) => return Ok(variables[variable]),
            Node::Rule(rule) => return Ok(rules[rule]),
            Node::Lambda(variable, body) => {
                return Ok(
                    self.add(Shape::Arrow { argument: variables[variable], result: nodes[body] })
                );
            }
            Node::Apply(head, ref arguments) => {
                let mut shape = nodes[head];
                for (position, &given) in arguments.iter().enumerate() {
                    let argument = self.unknown();
                    let result = self.unknown();
                    let function = self.add(Shape::Arrow { argument, result });
                    if self.unify(function, shape).is_err() {
                        let given = arguments.len();
                        let cause =
                            format!("this is given {given} arguments, but takes {position}");
                        return refuse(program.spans[head], cause);
                    }
                    self.require(argument, nodes[given], program.spans[given])?;
                    shape = result;
                }
                return Ok(shape);
            }
            Node::Quantifier(_, variable, _) => {
                if let Err(clash) = self.unify(INTEGER, variables[variable]) {
                    let name = &program.variables[variable].name;
                    return refuse(program.spans[node], format!("`{name}` {clash}"));
                }
                (PROPOSITION, PROPOSITION)
            }
            Node::Number(_) | Node::Arithmetic(..) => (INTEGER, INTEGER),
            Node::Compare(..) => (INTEGER, PROPOSITION),
            Node::Truth(_) | Node::Junction(..) => (PROPOSITION, PROPOSITION),
        };
        for part in program.nodes[node].parts() {
            self.require(operands, nodes[part], program.spans[part])?;
        }
        Ok(result)
    }

    fn require(&mut self, expected: usize, found: usize, span: Span) -> Fallible<()> {
        self.unify(expected, found).or_else(|clash| refuse(span, format!("this {clash}")))
    }

    /// The number of parameters of the first rule, whose shape is `goal`. All are integers.
    fn inputs(&mut self, mut goal: usize, program: &Program) -> Fallible<usize> {
        // A shape that contains itself has no end. It is refused later.
        for count in 0..self.shapes.len() {
            goal = self.find(goal);
            let Shape::Arrow { argument, result } = self.shapes[goal] else { return Ok(count) };
            if self.unify(INTEGER, argument).is_err() {
                let cause = "the parameters and unbound names of the first rule must be integers";
                return refuse(program.rules[0].span, cause);
            }
            goal = result;
        }
        Ok(0)
    }

    fn resolve(&mut self, shape: usize, span: Span) -> Fallible<SortId> {
        self.guard.descend(span)?;
        let shape = self.find(shape);
        let (argument, result) = match (self.progress[shape], self.shapes[shape]) {
            (Progress::Done(sort), _) => return Ok(sort),
            (Progress::Visiting, _) => {
                return refuse(span, "the sort of this would have to contain itself");
            }
            (_, Shape::Arrow { argument, result }) => (argument, result),
            (_, Shape::Integer) => return Ok(INTEGER),
            _ => return Ok(PROPOSITION),
        };
        self.progress[shape] = Progress::Visiting;
        let argument = self.resolve(argument, span)?;
        let result = self.resolve(result, span)?;
        if result == INTEGER {
            return refuse(span, GIVES_INTEGER);
        }
        let sort =
            *self.numbers.entry(Sort::Arrow { argument, result }).or_insert_with_key(|&own| {
                self.sorts.push(own);
                self.sorts.len() - 1
            });
        self.progress[shape] = Progress::Done(sort);
        Ok(sort)
    }
}

fn describe(shape: Shape) -> &'static str {
    match shape {
        Shape::Integer => "an integer",
        Shape::Arrow { .. } => "a function",
        _ => "a proposition",
    }
}
