//! Random SMV models as syntax, and their text.

use std::fmt::{self, Display, Write};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Truth(bool),
    Integer(i64),
    Symbol(char),
    /// The number that a word of [`WIDTH`] bits stands for, and whether it is signed.
    Word(i64, bool),
}

pub const WIDTH: u32 = 2;

#[derive(Clone, Debug)]
pub enum Expr {
    Constant(Value),
    Variable(usize),
    Definition(usize),
    /// An operator of any logic, as it is written, with its bounds if it has some.
    Apply(&'static str, Option<(usize, usize)>, Vec<Expr>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    State,
    Frozen,
    Input,
}

pub struct Variable {
    pub storage: Storage,
    pub values: Vec<Value>,
    pub init: Option<Expr>,
    pub always: Option<Expr>,
    /// By process; `main` is the first.
    pub next: Vec<Option<Expr>>,
}

#[derive(Default)]
pub struct Model {
    pub variables: Vec<Variable>,
    pub definitions: Vec<Expr>,
    /// Besides `main`: for each, whether it must run again and again.
    pub processes: Vec<bool>,
    /// Constraints and then specifications, each with its keyword.
    pub statements: Vec<(&'static str, Expr)>,
}

impl Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Value::Truth(truth) => out.write_str(if truth { "TRUE" } else { "FALSE" }),
            Value::Integer(integer) => write!(out, "{integer}"),
            Value::Symbol(symbol) => write!(out, "{symbol}"),
            Value::Word(number, false) => write!(out, "0ud{WIDTH}_{number}"),
            Value::Word(number, true) => write!(out, "swconst({number}, {WIDTH})"),
        }
    }
}

fn listed<T: Display>(items: &[T]) -> String {
    items.iter().map(T::to_string).collect::<Vec<_>>().join(", ")
}

impl Display for Expr {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (op, bounds, args) = match self {
            Expr::Constant(value) => return write!(out, "{value}"),
            Expr::Variable(at) => return write!(out, "v{at}"),
            Expr::Definition(at) => return write!(out, "d{at}"),
            Expr::Apply(op, bounds, args) => (*op, bounds, &args[..]),
        };
        match (op, bounds, args) {
            ("set", ..) => write!(out, "{{{}}}", listed(args)),
            ("case", _, [c, a, d, b, e]) => {
                write!(out, "case {c} : {a}; {d} : {b}; TRUE : {e}; esac")
            }
            ("?", _, [condition, a, b]) => write!(out, "({condition} ? {a} : {b})"),
            ("select", _, [index, elements @ ..]) => write!(out, "[{}][{index}]", listed(elements)),
            ("rotate", _, [a]) => write!(out, "({a}[0:0] :: {a}[{}:1])", WIDTH - 1),
            ("MIN" | "MAX", ..) => write!(out, "{op}[{}]", listed(args)),
            ("AU" | "EU", None, [a, b]) => write!(out, "{}[{a} U {b}]", &op[..1]),
            ("AU" | "EU", Some((near, far)), [a, b]) => {
                write!(out, "{}[{a} BU {near}..{far} {b}]", &op[..1])
            }
            (_, Some((near, far)), [a]) => {
                write!(out, "({}B{} {near}..{far} {a})", &op[..1], &op[1..])
            }
            ("mod" | "xor" | "xnor" | "in", _, [a, b]) => write!(out, "({a} {op} {b})"),
            _ if op.starts_with(char::is_lowercase) => write!(out, "{op}({})", listed(args)),
            (_, _, [a]) => write!(out, "({op} {a})"),
            _ => write!(out, "({} {op} {})", args[0], args[1]),
        }
    }
}

impl Variable {
    pub fn type_name(&self) -> String {
        match (self.values[0], self.values[self.values.len() - 1]) {
            (Value::Truth(_), _) => "boolean".into(),
            (Value::Integer(low), Value::Integer(high))
                if high - low + 1 == self.values.len() as i64 =>
            {
                format!("{low}..{high}")
            }
            (Value::Word(_, is_signed), _) => {
                format!("{}signed word[{WIDTH}]", if is_signed { "" } else { "un" })
            }
            _ => format!("{{{}}}", listed(&self.values)),
        }
    }
}

impl Display for Model {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let names = |letter: char, count: usize| (0..count).map(move |at| format!("{letter}{at}"));
        let shared: Vec<String> =
            names('v', self.variables.len()).chain(names('d', self.definitions.len())).collect();
        let shared = shared.join(", ");
        let mut modules = vec![String::new(); 1 + self.processes.len()];
        writeln!(out, "MODULE main\nCONSTANTS a, b, c;")?;
        for (at, variable) in self.variables.iter().enumerate() {
            let section = ["VAR", "FROZENVAR", "IVAR"][variable.storage as usize];
            writeln!(out, "{section} v{at} : {};", variable.type_name())?;
            variable
                .init
                .iter()
                .try_for_each(|value| writeln!(out, "ASSIGN init(v{at}) := {value};"))?;
            variable
                .always
                .iter()
                .try_for_each(|value| writeln!(out, "ASSIGN v{at} := {value};"))?;
            for (module, value) in modules.iter_mut().zip(&variable.next) {
                value
                    .iter()
                    .try_for_each(|value| writeln!(module, "ASSIGN next(v{at}) := {value};"))?;
            }
        }
        for (at, definition) in self.definitions.iter().enumerate() {
            writeln!(out, "DEFINE d{at} := {definition};")?;
        }
        (1..modules.len())
            .try_for_each(|at| writeln!(out, "VAR p{at} : process m{at}({shared});"))?;
        out.write_str(&modules[0])?;
        for (at, (keyword, expr)) in self.statements.iter().enumerate() {
            let is_specification = keyword.ends_with("SPEC") || *keyword == "COMPUTE";
            let name = if is_specification { format!(" NAME s{at} :=") } else { String::new() };
            writeln!(out, "{keyword}{name} {expr}")?;
        }
        for (at, &is_fair) in (1..).zip(&self.processes) {
            writeln!(
                out,
                "MODULE m{at}({shared})\n{}{}",
                modules[at],
                if is_fair { "FAIRNESS running" } else { "" }
            )?;
        }
        Ok(())
    }
}
