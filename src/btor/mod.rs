//! The BTOR2 front end (Niemetz, Preiner, Wolf and Biere, CAV 2018).
//!
//! Each line defines one node from earlier ones, so a model is read in one pass and nothing
//! recurses. Invariant: a node of one bit is a truth value in the graph, and any other a word.

mod arrays;
mod lines;
mod operators;
#[cfg(test)]
mod tests;
mod witness;

use num_bigint::BigInt;

use crate::budget::Budget;
use crate::collections::{Map, Set};
use crate::guard::{Fallible, refuse};
use crate::language::Language;
use crate::ltl::{Binary, Formula, Node, Unary};
use crate::problem::{Claim, Expr, Goal, Notation, Op, Problem, Role, Signal, Temporal, When};
use crate::source::{FileId, Span};
use crate::term::{Rational, Sort};
use lines::{Line, Word};

pub const LANGUAGE: Language = Language {
    name: "BTOR2",
    extensions: &["btor2", "btor"],
    read: |problem, file, _, budget| read(problem, file, budget),
    witness: Some(witness::write),
};

/// The widest word, in bits.
const WIDEST: u32 = 1 << 16;
/// The work of reading one line.
const LINE_WORK: u64 = 100;

/// What a number stands for.
#[derive(Clone, Copy)]
enum Entry {
    Sort {
        width: u32,
    },
    Node(Expr),
    ArraySort(arrays::Shape),
    /// The array at this position.
    Array(usize),
    /// A line that nothing can refer to.
    Statement,
}

struct Reader<'a> {
    problem: &'a mut Problem,
    entries: Map<u64, Entry>,
    arrays: Vec<arrays::Array>,
    names: Set<String>,
    initialised: Set<usize>,
    /// How many `bad` lines there have been, and how many `justice` lines.
    bad_count: usize,
    justice_count: usize,
}

fn read(problem: &mut Problem, file: FileId, budget: &Budget) -> Fallible<()> {
    let text = problem.sources.text(file).to_owned();
    let (entries, arrays, names, initialised) = Default::default();
    let mut reader =
        Reader { problem, entries, arrays, names, initialised, bad_count: 0, justice_count: 0 };
    for mut line in lines::split(&text, file) {
        budget.spend(LINE_WORK)?;
        let number = line.take("a line number")?;
        let id = number.number().ok().filter(|&id| id > 0);
        let Some(id) = id else { return refuse(number.span, "expected a positive line number") };
        let nodes = reader.problem.graph.len();
        let entry = reader.entry(id, &mut line)?;
        budget.spend(LINE_WORK * (reader.problem.graph.len() - nodes) as u64)?;
        if reader.entries.insert(id, entry).is_some() {
            return refuse(number.span, format!("the number {id} is already used"));
        }
        // A symbol may end any line.
        line.next();
        if let Some(extra) = line.next() {
            return refuse(extra.span, "expected the end of the line");
        }
    }
    Ok(())
}

impl Reader<'_> {
    fn entry(&mut self, id: u64, line: &mut Line) -> Fallible<Entry> {
        let keyword = line.take("an operator")?;
        let span = keyword.span;
        if let Some(entry) = self.array_entry(id, keyword, line)? {
            return Ok(entry);
        }
        match keyword.text {
            "sort" => return self.sort(line),
            "input" => return self.variable(id, Role::Input, line),
            "state" => return self.variable(id, Role::State, line),
            "init" | "next" => self.assignment(keyword, line)?,
            "constraint" => {
                let holds = self.condition(line)?;
                self.problem.require(When::Always, holds, span);
            }
            "fair" => {
                let condition = self.condition(line)?;
                self.problem.fairness.push(condition);
            }
            "bad" => {
                let bad = self.condition(line)?;
                let claim = Claim::Invariant(self.problem.graph.not(bad));
                self.add_goal(format!("b{}", self.bad_count), claim, span, line);
                self.bad_count += 1;
            }
            "justice" => {
                let claim = Claim::Temporal(self.justice(line)?);
                self.add_goal(format!("j{}", self.justice_count), claim, span, line);
                self.justice_count += 1;
            }
            "output" => {
                let value = self.operand(line)?;
                let name = line.peek().map_or(format!("output{id}"), |word| word.text.to_owned());
                self.show(&name, value, false);
            }
            _ => return self.node(keyword, line).map(Entry::Node),
        }
        Ok(Entry::Statement)
    }

    fn node(&mut self, keyword: Word, line: &mut Line) -> Fallible<Expr> {
        let is_constant =
            ["zero", "one", "ones", "const", "constd", "consth"].contains(&keyword.text);
        let shape = operators::shape(keyword.text);
        if !is_constant && shape.is_none() {
            return refuse(keyword.span, format!("unknown operator `{}`", keyword.text));
        }
        let width = self.width(line)?;
        let Some(shape) = shape else { return self.constant(keyword.text, width, line) };
        let operands =
            (0..shape.operands).map(|_| self.operand(line)).collect::<Fallible<Vec<_>>>()?;
        let mut index = |_| Ok(line.take("an index")?.number()?.min(u64::from(WIDEST) + 1) as u32);
        let indices = (0..shape.indices).map(&mut index).collect::<Fallible<Vec<u32>>>()?;
        let graph = &mut self.problem.graph;
        match operators::apply(graph, keyword.text, &operands, &indices) {
            Some(result) if graph.sort(result) == sort_of(width) => Ok(result),
            _ => refuse(keyword.span, format!("the widths do not suit `{}`", keyword.text)),
        }
    }

    fn constant(&mut self, keyword: &str, width: u32, line: &mut Line) -> Fallible<Expr> {
        let value = match keyword {
            "zero" => Rational::ZERO,
            "one" => Rational::ONE,
            "ones" => Rational::MINUS_ONE,
            _ => {
                let digits = line.take("a constant")?;
                let radix = match keyword {
                    "const" => 2,
                    "constd" => 10,
                    _ => 16,
                };
                let text = Some(digits.text).filter(|text| text.len() <= 2 * WIDEST as usize);
                let value = text.and_then(|text| BigInt::parse_bytes(text.as_bytes(), radix));
                let least =
                    if radix == 10 { -Rational::power_of_two(width - 1) } else { Rational::ZERO };
                let fits =
                    |value: &Rational| (least..Rational::power_of_two(width)).contains(value);
                match value.map(Rational::from).filter(fits) {
                    Some(value) => value,
                    None => {
                        return refuse(
                            digits.span,
                            format!("expected {width} bits in base {radix}"),
                        );
                    }
                }
            }
        };
        let graph = &mut self.problem.graph;
        Ok(if width == 1 {
            graph.truth(!value.is_zero())
        } else {
            graph.number(sort_of(width), value)
        })
    }

    /// The name of the variable that `line` declares, which no other has.
    fn new_name(&mut self, id: u64, role: Role, line: &Line) -> String {
        let kind = if role == Role::Input { "input" } else { "state" };
        let mut name = line.peek().map_or(format!("{kind}{id}"), |word| word.text.to_owned());
        while !self.names.insert(name.clone()) {
            name += &format!("#{id}");
        }
        name
    }

    fn variable(&mut self, id: u64, role: Role, line: &mut Line) -> Fallible<Entry> {
        let sort = sort_of(self.width(line)?);
        let name = self.new_name(id, role, line);
        Ok(Entry::Node(self.declare(name.clone(), &name, sort, role)))
    }

    /// A new variable, which traces show under `path`.
    fn declare(&mut self, name: String, path: &str, sort: Sort, role: Role) -> Expr {
        let position = self.problem.graph.declare(name, sort, role);
        let value = self.problem.graph.make(Op::Variable(position), &[]);
        self.show(path, value, role == Role::Input);
        value
    }

    fn show(&mut self, path: &str, value: Expr, is_input: bool) {
        let sort = self.problem.graph.sort(value);
        let type_name = match self.problem.graph.array_sorts.shape_of(sort) {
            Some(shape) => format!("array {} {}", width_of(shape.index), width_of(shape.element)),
            None => format!("bitvec {}", width_of(sort)),
        };
        let (instance, name) =
            path.rsplit_once('.').filter(|parts| !parts.1.is_empty()).unwrap_or(("", path));
        let (instance, name) = (instance.to_owned(), name.to_owned());
        let notation = Notation::Plain;
        self.problem.signals.push(Signal { instance, name, type_name, notation, is_input, value });
    }

    fn assignment(&mut self, keyword: Word, line: &mut Line) -> Fallible<()> {
        let sort = sort_of(self.width(line)?);
        let state = self.operand(line)?;
        let value = self.operand(line)?;
        self.assign(keyword, sort, state, value)
    }

    fn assign(&mut self, keyword: Word, sort: Sort, state: Expr, value: Expr) -> Fallible<()> {
        let graph = &mut self.problem.graph;
        let position = match *graph.op(state) {
            Op::Variable(at) if graph.variables[at].role == Role::State => at,
            _ => return refuse(keyword.span, format!("`{}` needs a state", keyword.text)),
        };
        if graph.sort(state) != sort || graph.sort(value) != sort {
            return refuse(keyword.span, format!("the widths do not suit `{}`", keyword.text));
        }
        let is_repeated = if keyword.text == "next" {
            graph.variables[position].next.replace(value).is_some()
        } else {
            let starts = graph.equal(state, value);
            self.problem.require(When::Initially, starts, keyword.span);
            !self.initialised.insert(position)
        };
        if is_repeated {
            return refuse(keyword.span, format!("this state already has its `{}`", keyword.text));
        }
        Ok(())
    }

    /// That no run has each of some conditions infinitely often.
    fn justice(&mut self, line: &mut Line) -> Fallible<Temporal> {
        let count = line.take("a number of conditions")?.number()?;
        let mut atoms = (0..count).map(|_| self.condition(line)).collect::<Fallible<Vec<_>>>()?;
        atoms.push(self.problem.graph.truth(true));
        let mut formula = Formula::default();
        let mut all = formula.push(Node::Atom(atoms.len() - 1));
        for atom in 0..atoms.len() - 1 {
            let mut recurs = formula.push(Node::Atom(atom));
            for operator in [Unary::Eventually, Unary::Always] {
                recurs = formula.push(Node::Unary(operator, recurs));
            }
            all = formula.push(Node::Binary(Binary::And, all, recurs));
        }
        formula.push(Node::Unary(Unary::Not, all));
        Ok(Temporal { formula, atoms })
    }

    fn add_goal(&mut self, label: String, claim: Claim, span: Span, line: &Line) {
        let name = line.peek().map_or(label.clone(), |symbol| format!("{label} {}", symbol.text));
        let instance = String::new();
        self.problem.goals.push(Goal { name, instance, claim, is_range_check: false, span });
    }

    fn width(&self, line: &mut Line) -> Fallible<u32> {
        let word = line.take("a sort")?;
        match self.entries.get(&word.number()?) {
            Some(&Entry::Sort { width }) => Ok(width),
            _ => refuse(word.span, format!("no earlier line {} defines a sort", word.text)),
        }
    }

    /// A node; with a minus sign, its complement.
    fn operand(&mut self, line: &mut Line) -> Fallible<Expr> {
        let word = line.take("an operand")?;
        let positive = Word { text: word.text.strip_prefix('-').unwrap_or(word.text), ..word };
        match self.entries.get(&positive.number()?) {
            Some(&Entry::Node(node)) if positive.text == word.text => Ok(node),
            Some(&Entry::Node(node)) => Ok(operators::complement(&mut self.problem.graph, node)),
            _ => refuse(word.span, format!("no earlier line {} defines a node", positive.text)),
        }
    }

    fn condition(&mut self, line: &mut Line) -> Fallible<Expr> {
        let span = line.peek().map_or(line.end, |word| word.span);
        let condition = self.operand(line)?;
        if self.problem.graph.sort(condition) != Sort::Bool {
            return refuse(span, "expected a node of one bit");
        }
        Ok(condition)
    }

    fn sort(&self, line: &mut Line) -> Fallible<Entry> {
        let kind = line.take("`bitvec` or `array`")?;
        match kind.text {
            "bitvec" => {
                let width = line.take("a width")?;
                match u32::try_from(width.number()?) {
                    Ok(width @ 1..=WIDEST) => Ok(Entry::Sort { width }),
                    _ => refuse(width.span, format!("a bit-vector has 1 to {WIDEST} bits")),
                }
            }
            "array" => self.array_sort(kind, line),
            _ => refuse(kind.span, "expected `bitvec` or `array`"),
        }
    }
}

fn sort_of(width: u32) -> Sort {
    if width == 1 { Sort::Bool } else { Sort::BitVec(width) }
}

fn width_of(scalar: Sort) -> u32 {
    if let Sort::BitVec(width) = scalar { width } else { 1 }
}
