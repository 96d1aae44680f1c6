//! What a model's syntax means, by listing its states. It follows the manual, and shares nothing
//! with the library.

use std::collections::BTreeMap;

use super::syntax::{Expr, Model, Storage, Value, WIDTH};

/// The value of every variable at a step, inputs too, and the process that then moves.
#[derive(Clone, PartialEq)]
struct Position {
    values: Vec<Value>,
    process: usize,
}

/// A directed graph whose fairness conditions are sets of nodes.
struct Graph {
    successors: Vec<Vec<usize>>,
    fairness: Vec<Vec<bool>>,
}

pub struct Interpreter<'a> {
    model: &'a Model,
    positions: Vec<Position>,
    initial: Vec<bool>,
    reachable: Vec<bool>,
    graph: Graph,
}

fn word(number: i64, is_signed: bool) -> Value {
    let offset = i64::from(is_signed) << (WIDTH - 1);
    Value::Word((number + offset).rem_euclid(1 << WIDTH) - offset, is_signed)
}

fn number(value: Value) -> i64 {
    match value {
        Value::Truth(truth) => truth.into(),
        Value::Integer(number) | Value::Word(number, _) => number,
        Value::Symbol(symbol) => symbol as i64,
    }
}

fn operate(op: &str, args: &[Value]) -> Value {
    let (a, b) = (number(args[0]), number(args[args.len() - 1]));
    let result = match op {
        "=" | "<->" => return Value::Truth(a == b),
        "!=" => return Value::Truth(a != b),
        "<" => return Value::Truth(a < b),
        "<=" | "->" => return Value::Truth(a <= b),
        ">" => return Value::Truth(a > b),
        ">=" => return Value::Truth(a >= b),
        "!" => return Value::Truth(a == 0),
        "toint" => return Value::Integer(a),
        "count" => return Value::Integer(a + b),
        "signed" | "unsigned" => return word(a, op == "signed"),
        "rotate" => return word((a & 1) << (WIDTH - 1) | a.rem_euclid(1 << WIDTH) >> 1, false),
        "-" if args.len() == 1 => -a,
        "abs" => a.abs(),
        "+" => a + b,
        "-" => a - b,
        "*" => a * b,
        "/" => a / b,
        "mod" => a % b,
        "min" => a.min(b),
        "max" => a.max(b),
        "&" => a & b,
        "|" => a | b,
        "xor" => a ^ b,
        "xnor" => !(a ^ b),
        "<<" => a << b,
        ">>" => a >> b,
        _ => panic!("`{op}` has no value at a step"),
    };
    match args[0] {
        Value::Truth(_) => Value::Truth(result != 0),
        Value::Word(_, is_signed) => word(result, is_signed),
        _ => Value::Integer(result),
    }
}

fn zip(a: &[bool], b: &[bool], connect: impl Fn(bool, bool) -> bool) -> Vec<bool> {
    a.iter().zip(b).map(|(&a, &b)| connect(a, b)).collect()
}

fn not(a: &[bool]) -> Vec<bool> {
    zip(a, a, |a, _| !a)
}

fn and(a: &[bool], b: &[bool]) -> Vec<bool> {
    zip(a, b, |a, b| a && b)
}

fn or(a: &[bool], b: &[bool]) -> Vec<bool> {
    zip(a, b, |a, b| a || b)
}

fn fixpoint(mut set: Vec<bool>, step: impl Fn(&[bool]) -> Vec<bool>) -> Vec<bool> {
    loop {
        let next = step(&set);
        if std::mem::replace(&mut set, next) == set {
            return set;
        }
    }
}

impl Graph {
    fn before(&self, set: &[bool]) -> Vec<bool> {
        self.successors.iter().map(|own| own.iter().any(|&next| set[next])).collect()
    }

    fn after(&self, set: &[bool]) -> Vec<bool> {
        let mut after = vec![false; set.len()];
        self.successors
            .iter()
            .zip(set)
            .filter(|(_, is_in)| **is_in)
            .flat_map(|(own, _)| own)
            .for_each(|&next| after[next] = true);
        after
    }

    fn until(&self, along: &[bool], goal: Vec<bool>) -> Vec<bool> {
        fixpoint(goal, |set| or(set, &and(along, &self.before(set))))
    }

    /// The nodes with a fair path within `set`.
    fn always(&self, set: Vec<bool>) -> Vec<bool> {
        fixpoint(set, |set| {
            let meets = self.fairness.iter().map(|condition| self.until(set, and(set, condition)));
            meets.fold(and(set, &self.before(set)), |all, own| and(&all, &own))
        })
    }
}

impl<'a> Interpreter<'a> {
    /// The values that `expr` may have.
    fn options(&self, expr: &Expr, now: &Position, next: &Position) -> Vec<Value> {
        let options = |expr: &Expr| self.options(expr, now, next);
        let holds = |expr: &Expr| options(expr) == [Value::Truth(true)];
        let (op, args) = match expr {
            Expr::Constant(value) => return vec![*value],
            Expr::Variable(at) => return vec![now.values[*at]],
            Expr::Definition(at) => return options(&self.model.definitions[*at]),
            Expr::Apply(op, _, args) => (*op, &args[..]),
        };
        match op {
            "next" => self.options(&args[0], next, next),
            "set" => args.iter().flat_map(options).collect(),
            "in" => vec![Value::Truth(options(&args[1]).contains(&options(&args[0])[0]))],
            "select" => options(&args[1 + number(options(&args[0])[0]) as usize]),
            "?" | "case" => options(
                args.chunks_exact(2)
                    .find(|own| holds(&own[0]))
                    .map_or(&args[args.len() - 1], |own| &own[1]),
            ),
            _ => vec![operate(op, &args.iter().map(|arg| options(arg)[0]).collect::<Vec<_>>())],
        }
    }

    fn holds(&self, expr: &Expr, now: &Position, next: &Position) -> bool {
        self.options(expr, now, next) == [Value::Truth(true)]
    }

    fn everywhere(&self, expr: &Expr) -> Vec<bool> {
        self.positions.iter().map(|own| self.holds(expr, own, own)).collect()
    }

    fn stated(&self, keyword: &'static str) -> impl Iterator<Item = &'a Expr> {
        self.model.statements.iter().filter(move |(own, _)| *own == keyword).map(|(_, expr)| expr)
    }

    fn escapes(&self, at: usize, value: &Expr, now: &Position, next: &Position) -> bool {
        self.options(value, now, next)
            .iter()
            .any(|own| !self.model.variables[at].values.contains(own))
    }

    /// Whether the variable `at` has, in `next`, a value that `value` allows.
    fn obeys(&self, at: usize, value: &Option<Expr>, now: &Position, next: &Position) -> bool {
        value.iter().all(|value| {
            self.options(value, now, next).contains(&next.values[at])
                || self.escapes(at, value, now, next)
        })
    }

    fn can_step(&self, now: &Position, next: &Position) -> bool {
        let moves = |(at, variable): (usize, &super::syntax::Variable)| match variable
            .next
            .get(now.process)
        {
            Some(value @ Some(_)) => self.obeys(at, value, now, next),
            _ if variable.storage == Storage::Frozen
                || variable.next.iter().any(Option::is_some) =>
            {
                now.values[at] == next.values[at]
            }
            _ => true,
        };
        self.model.variables.iter().enumerate().all(moves)
            && self.stated("TRANS").all(|own| self.holds(own, now, next))
    }

    pub fn new(model: &'a Model) -> Self {
        let graph = Graph { successors: Vec::new(), fairness: Vec::new() };
        let mut this = Interpreter {
            model,
            positions: Vec::new(),
            initial: Vec::new(),
            reachable: Vec::new(),
            graph,
        };
        let mut positions: Vec<Position> = (0..=model.processes.len())
            .map(|process| Position { values: Vec::new(), process })
            .collect();
        for variable in &model.variables {
            let longer = |own: &Position, value: Value| Position {
                values: [&own.values[..], &[value]].concat(),
                ..*own
            };
            positions = positions
                .iter()
                .flat_map(|own| variable.values.iter().map(|&value| longer(own, value)))
                .collect();
        }
        let variables = || model.variables.iter().enumerate();
        positions.retain(|own| {
            variables().all(|(at, variable)| this.obeys(at, &variable.always, own, own))
                && this.stated("INVAR").all(|expr| this.holds(expr, own, own))
        });
        let starts = |own: &Position| {
            variables().all(|(at, variable)| this.obeys(at, &variable.init, own, own))
                && this.stated("INIT").all(|expr| this.holds(expr, own, own))
        };
        this.initial = positions.iter().map(starts).collect();
        let successors = |now: &Position| {
            (0..positions.len()).filter(|&next| this.can_step(now, &positions[next])).collect()
        };
        this.graph.successors = positions.iter().map(successors).collect();
        this.positions = positions;
        this.graph.fairness = this
            .stated("FAIRNESS")
            .chain(this.stated("JUSTICE"))
            .map(|expr| this.everywhere(expr))
            .collect();
        for (process, _) in (1..).zip(&model.processes).filter(|(_, is_fair)| **is_fair) {
            this.graph
                .fairness
                .push(this.positions.iter().map(|own| own.process == process).collect());
        }
        this.reachable = fixpoint(this.initial.clone(), |set| or(set, &this.graph.after(set)));
        this
    }

    fn at_some_position(&self, among: &[bool], test: impl Fn(&Position) -> bool) -> bool {
        self.positions.iter().zip(among).any(|(own, &is_among)| is_among && test(own))
    }

    fn at_some_step(&self, test: impl Fn(&Position, &Position) -> bool) -> bool {
        let mut sources = (0..self.positions.len()).filter(|&now| self.reachable[now]);
        sources.any(|now| {
            self.graph.successors[now]
                .iter()
                .any(|&next| test(&self.positions[now], &self.positions[next]))
        })
    }

    /// The names of the range checks that fail.
    pub fn escaping(&self) -> Vec<String> {
        let mut names = Vec::new();
        for (at, variable) in self.model.variables.iter().enumerate() {
            let escapes = |value: &Option<Expr>, now: &Position, next: &Position| {
                value.iter().any(|value| self.escapes(at, value, now, next))
            };
            let subjects = [
                (
                    format!("init(v{at})"),
                    self.at_some_position(&self.initial, |own| escapes(&variable.init, own, own)),
                ),
                (
                    format!("v{at}"),
                    self.at_some_position(&self.reachable, |own| {
                        escapes(&variable.always, own, own)
                    }),
                ),
                (
                    format!("next(v{at})"),
                    self.at_some_step(|now, next| {
                        variable
                            .next
                            .get(now.process)
                            .is_some_and(|value| escapes(value, now, next))
                    }),
                ),
            ];
            names.extend(
                subjects
                    .into_iter()
                    .filter(|(_, fails)| *fails)
                    .map(|(subject, _)| format!("{subject} in {}", variable.type_name())),
            );
        }
        names
    }

    /// Whether `expr` mentions `next` or an input. Definitions have neither.
    fn is_about_transitions(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Variable(at) => self.model.variables[*at].storage == Storage::Input,
            Expr::Apply(op, _, args) => {
                *op == "next" || args.iter().any(|arg| self.is_about_transitions(arg))
            }
            Expr::Constant(_) | Expr::Definition(_) => false,
        }
    }

    /// By name, the verdict or the value of each specification.
    pub fn answers(&self) -> BTreeMap<String, String> {
        let verdict = |holds: bool| if holds { "valid" } else { "falsifiable" }.to_owned();
        let answer = |(at, (keyword, expr)): (usize, &(&str, Expr))| {
            let answer = match *keyword {
                "INVARSPEC" if self.is_about_transitions(expr) => {
                    verdict(!self.at_some_step(|now, next| !self.holds(expr, now, next)))
                }
                "INVARSPEC" => verdict(
                    !self.at_some_position(&self.reachable, |own| !self.holds(expr, own, own)),
                ),
                "LTLSPEC" => verdict(self.satisfies(expr)),
                "CTLSPEC" => verdict(
                    !and(&and(&self.initial, &self.fair()), &not(&self.tree(expr))).contains(&true),
                ),
                "COMPUTE" => self.distance(expr),
                _ => return None,
            };
            Some((format!("s{at}"), answer))
        };
        self.model.statements.iter().enumerate().filter_map(answer).collect()
    }

    /// The positions with the same state as one of `set`.
    fn of_state(&self, set: &[bool]) -> Vec<bool> {
        let states =
            self.model.variables.iter().take_while(|own| own.storage != Storage::Input).count();
        let agrees = |own: &Position| {
            self.at_some_position(set, |other| own.values[..states] == other.values[..states])
        };
        self.positions.iter().map(agrees).collect()
    }

    fn fair(&self) -> Vec<bool> {
        self.of_state(&self.graph.always(vec![true; self.positions.len()]))
    }

    fn exists_next(&self, set: &[bool]) -> Vec<bool> {
        self.of_state(&self.graph.before(&and(set, &self.fair())))
    }

    /// Where a formula of CTL holds.
    fn tree(&self, expr: &Expr) -> Vec<bool> {
        let (op, bounds, args) = match expr {
            Expr::Apply(op, bounds, args)
                if !args.iter().all(is_present) || op.starts_with(['A', 'E']) =>
            {
                (*op, *bounds, args)
            }
            _ => return self.everywhere(expr),
        };
        let (a, b) = (self.tree(&args[0]), self.tree(&args[args.len() - 1]));
        let next = |set: &[bool]| {
            if op.starts_with('E') {
                self.exists_next(set)
            } else {
                not(&self.exists_next(&not(set)))
            }
        };
        let along = if op.ends_with('U') { a.clone() } else { vec![true; a.len()] };
        let exists_until = |along: &[bool], goal: &[bool]| {
            fixpoint(and(goal, &self.fair()), |set| or(set, &and(along, &self.exists_next(set))))
        };
        let exists_always = |set: Vec<bool>| self.of_state(&self.graph.always(set));
        match (op, bounds) {
            ("AX" | "EX", _) => next(&a),
            (_, Some((near, far))) => (0..far).rev().fold(b.clone(), |rest, step| {
                match (step < near, op.ends_with('G')) {
                    (true, _) => and(&along, &next(&rest)),
                    (false, true) => and(&b, &next(&rest)),
                    (false, false) => or(&b, &and(&along, &next(&rest))),
                }
            }),
            ("EF" | "EU", _) => exists_until(&along, &b),
            ("EG", _) => exists_always(a),
            ("AG", _) => not(&exists_until(&along, &not(&a))),
            ("AF" | "AU", _) => {
                not(&or(&exists_until(&not(&b), &not(&or(&along, &b))), &exists_always(not(&b))))
            }
            _ => zip(&a, &b, |a, b| operate(op, &[a, b].map(Value::Truth)) == Value::Truth(true)),
        }
    }

    fn distance(&self, expr: &Expr) -> String {
        let Expr::Apply(op, _, ends) = expr else { panic!("it is `MIN` or `MAX`") };
        let fair = and(&self.fair(), &self.reachable);
        let [mut current, to] = [0, 1].map(|at| and(&self.tree(&ends[at]), &fair));
        if *op == "MAX" && !(current.contains(&true) && to.contains(&true)) {
            return "undefined".into();
        }
        for steps in 0..=self.positions.len() {
            let others = and(&current, &not(&to));
            if if *op == "MIN" { others != current } else { !others.contains(&true) } {
                return steps.to_string();
            }
            current = and(&self.graph.after(&others), &fair);
        }
        "infinity".into()
    }

    /// Whether every fair run satisfies a formula of LTL. A node of the product is a position with a
    /// guess, in one bit, at the truth of each temporal operator.
    fn satisfies(&self, formula: &Expr) -> bool {
        let mut operators = Vec::new();
        temporal_parts(formula, &mut operators);
        let guesses = 1 << operators.len();
        let nodes = 0..self.positions.len() * guesses;
        let truth = |expr: &Expr| -> Vec<bool> {
            nodes
                .clone()
                .map(|node| {
                    self.guessed(expr, &operators, &self.positions[node / guesses], node % guesses)
                })
                .collect()
        };
        let mut starts = and(
            &nodes.clone().map(|node| self.initial[node / guesses]).collect::<Vec<_>>(),
            &not(&truth(formula)),
        );
        let lift = |set: &Vec<bool>| nodes.clone().map(|node| set[node / guesses]).collect();
        let mut fairness: Vec<Vec<bool>> = self.graph.fairness.iter().map(lift).collect();
        let options = |node: usize| {
            self.graph.successors[node / guesses]
                .iter()
                .flat_map(|next| next * guesses..(next + 1) * guesses)
        };
        let mut successors: Vec<Vec<usize>> =
            nodes.clone().map(|node| options(node).collect()).collect();
        for &part in &operators {
            let Expr::Apply(op, _, args) = part else { continue };
            // A dual operator is the plain one on negated operands, negated.
            let plain =
                |expr: &Expr| if "GVHTZ".contains(op) { not(&truth(expr)) } else { truth(expr) };
            let (own, goal) = (plain(part), plain(&args[args.len() - 1]));
            let along = if args.len() == 2 { plain(&args[0]) } else { vec![true; own.len()] };
            let agrees = |now: usize, next: usize| match *op {
                "X" => own[now] == goal[next],
                "Y" | "Z" => own[next] == goal[now],
                "F" | "G" | "U" | "V" => own[now] == (goal[now] || (along[now] && own[next])),
                _ => own[next] == (goal[next] || (along[next] && own[now])),
            };
            successors
                .iter_mut()
                .enumerate()
                .for_each(|(now, own)| own.retain(|&next| agrees(now, next)));
            match *op {
                "X" => {}
                "Y" | "Z" => starts = and(&starts, &not(&own)),
                "F" | "G" | "U" | "V" => fairness.push(or(&not(&own), &goal)),
                _ => starts = and(&starts, &zip(&own, &goal, |own, goal| own == goal)),
            }
        }
        !and(&starts, &Graph { successors, fairness }.always(vec![true; nodes.len()]))
            .contains(&true)
    }

    fn guessed(&self, expr: &Expr, operators: &[&Expr], position: &Position, guess: usize) -> bool {
        match (operators.iter().position(|&own| std::ptr::eq(own, expr)), expr) {
            (Some(bit), _) => guess >> bit & 1 == 1,
            (None, Expr::Apply(op, _, args)) if !is_present(expr) => {
                let args: Vec<Value> = args
                    .iter()
                    .map(|arg| Value::Truth(self.guessed(arg, operators, position, guess)))
                    .collect();
                operate(op, &args) == Value::Truth(true)
            }
            _ => self.holds(expr, position, position),
        }
    }
}

fn temporal_parts<'e>(expr: &'e Expr, found: &mut Vec<&'e Expr>) {
    if let Expr::Apply(op, _, args) = expr {
        found.extend(op.starts_with(char::is_uppercase).then_some(expr));
        args.iter().for_each(|arg| temporal_parts(arg, found));
    }
}

fn is_present(expr: &Expr) -> bool {
    let mut found = Vec::new();
    temporal_parts(expr, &mut found);
    found.is_empty()
}
