//! Programs as text, with no more parentheses than the manual's table of operators calls for.

use crate::syntax::*;

/// How tightly operators bind, from the loosest.
const ARROW: u8 = 1;
const IMPLIES: u8 = 2;
const PREFIX: u8 = 11;
const ATOM: u8 = 12;

const FIELDS: [&str; 2] = ["n", "b"];
pub const COLOURS: [&str; 3] = ["Red", "Green", "Blue"];

/// What some operators are written with.
const LIBRARY: &str = "datatype Option = None | Some (value: int);
function total<<const n: int>>(t: int^n) returns (s: int);
let s = with n = 1 then t[0] else t[0] + total<<n - 1>>(t[1..n - 1]); tel
";

fn level(operator: &str) -> u8 {
    match operator {
        "=>" | "==>" => IMPLIES,
        "or" | "or else" | "xor" => 3,
        "and" | "and then" => 4,
        "+" | "-" => 6,
        "*" | "div" | "mod" => 7,
        "||" => 8,
        "&&" => 9,
        "lsh" | "rsh" => 10,
        _ => 5,
    }
}

pub fn constant(ty: Type, [first, second]: Value) -> String {
    match ty {
        Type::Bool => (first == 1).to_string(),
        Type::Int if first < 0 => format!("({first})"),
        Type::Int => first.to_string(),
        Type::Colour => COLOURS[first as usize].to_owned(),
        Type::Signed => format!("(sint@<{WIDTH}> ({first}))"),
        Type::Unsigned => format!("(uint@<{WIDTH}> {first})"),
        Type::Pair => format!("Pair {{ n = {first}; b = {} }}", second == 1),
        Type::Row => format!("[{first}, {second}]"),
    }
}

fn list<T>(
    items: impl IntoIterator<Item = T>,
    separator: &str,
    show: impl Fn(T) -> String,
) -> String {
    items.into_iter().map(show).collect::<Vec<_>>().join(separator)
}

/// Properties that are added to the main node.
#[derive(Default)]
pub struct Additions {
    /// Boolean locals, since JKind's properties are variables.
    pub flags: Vec<String>,
    pub statements: String,
}

pub fn program(program: &Program, additions: &Additions) -> String {
    let mut text = format!("type Colour = enum {{ {} }};\n", COLOURS.join(", "));
    text += "type Pair = struct { n: int; b: bool };\n";
    if program.flavour == Flavour::Own {
        text += LIBRARY;
    }
    for (position, node) in program.nodes.iter().enumerate() {
        let own = (position + 1 == program.nodes.len()).then_some(additions);
        text += &Printer { flavour: program.flavour, node, sampling: "" }.node(position, own);
    }
    text
}

#[derive(Clone, Copy)]
struct Printer<'a> {
    flavour: Flavour,
    node: &'a Node,
    /// The clock that each variable and constant is sampled on, if any.
    sampling: &'a str,
}

impl Printer<'_> {
    fn type_name(self, ty: Type) -> String {
        match ty {
            Type::Bool => "bool".into(),
            Type::Int => "int".into(),
            Type::Signed => format!("sint<{WIDTH}>"),
            Type::Unsigned => format!("uint<{WIDTH}>"),
            Type::Row if self.flavour == Flavour::JKind => "int[2]".into(),
            Type::Row => "int^2".into(),
            Type::Colour | Type::Pair => format!("{ty:?}"),
        }
    }

    fn declaration(self, variable: &Variable) -> String {
        format!("v{variable}: {}", self.type_name(self.node.types[*variable]))
    }

    fn node(self, position: usize, additions: Option<&Additions>) -> String {
        let Node { inputs, outputs, locals, contract, body, types, .. } = self.node;
        let input = |variable: &Variable| match types[*variable] {
            Type::Int if additions.is_some() => format!("v{variable}: subrange [0, 2] of int"),
            _ => self.declaration(variable),
        };
        let returns = format!("returns ({});\n", list(outputs, "; ", |v| self.declaration(v)));
        let (mut text, mut items) = (String::new(), self.contract());
        if contract.is_imported {
            let parameters = list(inputs, "; ", |v| self.declaration(v));
            text += &format!("contract Spec{position}({parameters}) {returns}let\n{items}tel\n");
            let [inputs, outputs] =
                [inputs, outputs].map(|all| list(all, ", ", |v| format!("v{v}")));
            items = format!("  import Spec{position}({inputs}) returns ({outputs});\n");
        }
        let name = if additions.is_some() { "main".into() } else { format!("n{position}") };
        text += &format!("node {name}({}) {returns}", list(inputs, "; ", input));
        if !items.is_empty() {
            text += &format!("(*@contract\n{items}*)\n");
        }
        let flags = additions.iter().flat_map(|own| &own.flags).map(|flag| format!("{flag}: bool"));
        let locals: Vec<String> = locals.iter().map(|v| self.declaration(v)).chain(flags).collect();
        if !locals.is_empty() {
            text += &format!("var {};\n", locals.join("; "));
        }
        // Equations may stand in any order, so these stand against that of their dependencies.
        text += &format!("let\n{}", list(body.iter().rev(), "", |own| self.statement(own, "  ")));
        text.extend(additions.map(|own| format!("  --%MAIN;\n{}", own.statements)));
        text + "tel\n"
    }

    fn contract(self) -> String {
        let Contract { ghosts, assumptions, guarantees, modes, .. } = &self.node.contract;
        let mut text = list(ghosts, "", |(ghost, value)| {
            format!("  var {} = {};\n", self.declaration(ghost), self.whole(value))
        });
        text += &list(assumptions, "", |own| format!("  assume {};\n", self.clause(own)));
        text += &list(guarantees, "", |own| format!("  guarantee {};\n", self.clause(own)));
        text + &list(modes, "", |Mode { name, require, ensure }| {
            format!(
                "  mode {name} (require {}; ensure {};);\n",
                self.whole(require),
                self.clause(ensure)
            )
        })
    }

    fn clause(self, Clause { name, holds }: &Clause) -> String {
        format!("\"{name}\" {}", self.whole(holds))
    }

    fn block(self, statements: &[Statement], indent: &str) -> String {
        list(statements, "", |statement| self.statement(statement, &format!("{indent}  ")))
    }

    fn statement(self, statement: &Statement, indent: &str) -> String {
        let text = match statement {
            Statement::Equation(variable, value) => format!("v{variable} = {};", self.whole(value)),
            Statement::Outputs(variables, call) => {
                format!("{} = {};", list(variables, ", ", |v| format!("v{v}")), self.call(call))
            }
            Statement::If { branches, otherwise } => {
                let mut text = list(branches, "els", |(condition, body)| {
                    format!(
                        "if {} then\n{}{indent}",
                        self.whole(condition),
                        self.block(body, indent)
                    )
                });
                if !otherwise.is_empty() {
                    text += &format!("else\n{}{indent}", self.block(otherwise, indent));
                }
                text + "fi"
            }
            Statement::When { condition, branches } => {
                let [then, otherwise] =
                    branches.each_ref().map(|(_, body)| self.block(body, indent));
                let condition = self.whole(condition);
                format!("when {condition} then\n{then}{indent}else\n{otherwise}{indent}end")
            }
            Statement::Frame { initial, body } => format!(
                "frame ({}) {}\n{indent}let\n{}{indent}tel",
                list(initial, ", ", |(variable, _)| format!("v{variable}")),
                list(initial, " ", |(variable, first)| format!(
                    "v{variable} = {};",
                    self.whole(first)
                )),
                self.block(body, indent)
            ),
            Statement::Automaton(automaton) => self.automaton(automaton, indent),
            Statement::Assert(condition) => format!("assert {};", self.whole(condition)),
            Statement::Check(clause) => format!("check {};", self.clause(clause)),
        };
        format!("{indent}{text}\n")
    }

    fn automaton(
        self,
        Automaton { site, initial, states, .. }: &Automaton,
        indent: &str,
    ) -> String {
        let transitions = |word: &str, all: &[Transition]| {
            let branches = list(all, " els", |Transition { condition, restarts, target }| {
                let entry = if *restarts { "restart" } else { "resume" };
                format!("if {} {entry} S{site}_{target}", self.operand(condition, IMPLIES))
            });
            if all.is_empty() { branches } else { format!(" {word} {branches} end;") }
        };
        let states = list(states.iter().enumerate(), "", |(position, state)| {
            let mark = if position == *initial && position > 0 { "initial " } else { "" };
            format!(
                "{indent}{mark}state S{site}_{position}:{}{}\n{indent}let\n{}{indent}tel{}\n",
                transitions("unless", &state.unless),
                list(&state.locals, "", |local| format!(" var {};", self.declaration(local))),
                self.block(&state.body, indent),
                transitions("until", &state.until),
            )
        });
        format!("automaton a{site}\n{states}{indent}returns ..;")
    }

    fn call(self, Call { node, arguments, activation, restart, site }: &Call) -> String {
        let arguments = list(arguments, ", ", |argument| self.whole(argument));
        let restart = restart.as_ref().map(|restart| self.whole(restart));
        let Some(Activation { condition, defaults }) = activation else {
            return match restart {
                Some(restart) => format!("(restart n{node} every {restart})({arguments})"),
                None => format!("n{node}({arguments})"),
            };
        };
        let (condition, defaults) =
            (self.whole(condition), list(defaults, ", ", |(_, d)| self.whole(d)));
        let start = format!("(activate n{node} every {condition} initial default {defaults}");
        match restart {
            Some(restart) => format!("{start} restart every {restart})({arguments})"),
            None if self.flavour != Flavour::JKind && site % 2 == 0 => {
                format!("{start})({arguments})")
            }
            None => format!("condact({condition}, n{node}({arguments}), {defaults})"),
        }
    }

    /// The branch of `clock` for its value `case`.
    fn branch(self, branch: &Branch, clock: Variable, case: usize) -> String {
        let condition = match self.node.types[clock] {
            Type::Colour => format!("{}(v{clock})", COLOURS[case]),
            _ => format!("{}v{clock}", ["not ", ""][case]),
        };
        match branch {
            Branch::Sampled(value) => format!("{} when {condition}", self.operand(value, ATOM)),
            Branch::Slow(_, value) => Printer { sampling: &condition, ..self }.whole(value),
            Branch::Activated(call) if self.flavour == Flavour::Own => self.call(call),
            Branch::Activated(Call { node, arguments, .. }) => {
                let arguments = list(arguments, ", ", |argument| self.whole(argument));
                format!("(activate n{node} every {condition})({arguments})")
            }
        }
    }

    fn whole(self, expr: &Expr) -> String {
        self.operand(expr, ARROW)
    }

    /// `expr`, where an operator must bind at least as tightly as `least`.
    fn operand(self, expr: &Expr, least: u8) -> String {
        let leaf = |text: String| match self.sampling {
            "" => (text, ATOM),
            clock => (format!("({text} when {clock})"), ATOM),
        };
        let (text, level) = match expr {
            Expr::Constant(ty, value) => leaf(constant(*ty, *value)),
            Expr::Read(variable) => leaf(format!("v{variable}")),
            Expr::Last(variable) => (format!("last v{variable}"), PREFIX),
            Expr::Apply(operator, ty, operands) => self.operation(*operator, *ty, operands),
            Expr::Pre { operand, .. } => (format!("pre {}", self.operand(operand, PREFIX)), PREFIX),
            Expr::Arrow(sides) => (
                format!("{} -> {}", self.operand(&sides[0], IMPLIES), self.whole(&sides[1])),
                ARROW,
            ),
            Expr::Fby { sites, first, operand } => match sites.len() {
                1 => {
                    (format!("{} fby {}", self.operand(first, IMPLIES), self.whole(operand)), ARROW)
                }
                steps => {
                    (format!("fby({}; {steps}; {})", self.whole(operand), self.whole(first)), ATOM)
                }
            },
            Expr::Call(call) => (self.call(call), ATOM),
            Expr::Lifted(calls) => {
                let pairs = calls[0].arguments.iter().zip(&calls[1].arguments);
                let arguments =
                    list(pairs, ", ", |(a, b)| format!("[{}, {}]", self.whole(a), self.whole(b)));
                // In a branch of `merge` a bare call would run only when it is selected.
                (format!("n{}({arguments})[0..1]", calls[0].node), ATOM)
            }
            Expr::When { condition, branches } => {
                let [then, otherwise] = branches.each_ref().map(|(_, branch)| self.whole(branch));
                let condition = match **condition {
                    Expr::Fby { .. } | Expr::Read(_) if self.sampling.is_empty() => {
                        self.operand(condition, ATOM)
                    }
                    _ => format!("({})", self.whole(condition)),
                };
                (format!("(when {condition} then {then} else {otherwise})"), ATOM)
            }
            Expr::Lazy { operator, sides, .. } => self.infix(operator, &sides[..]),
            Expr::Merge { clock, branches } => {
                let branch = |case: usize| self.branch(&branches[case], *clock, case);
                if branches.len() == 2 {
                    (format!("merge(v{clock}; {}; {})", branch(1), branch(0)), ATOM)
                } else {
                    let cases =
                        list(0..3, " ", |case| format!("({} -> {})", COLOURS[case], branch(case)));
                    (format!("(merge v{clock} {cases})"), ATOM)
                }
            }
            Expr::Current { clock, operand, .. } => {
                (format!("current ({})", self.branch(operand, *clock, 1)), PREFIX)
            }
        };
        if level < least { format!("({text})") } else { text }
    }

    fn infix(self, symbol: &str, sides: &[Expr]) -> (String, u8) {
        let own = level(symbol);
        let [left, right] = match own {
            IMPLIES => [own + 1, own],
            _ if own == level("=") => [own + 1, own + 1],
            _ => [own, own + 1],
        };
        (
            format!(
                "{} {symbol} {}",
                self.operand(&sides[0], left),
                self.operand(&sides[1], right)
            ),
            own,
        )
    }

    fn operation(self, operator: Operator, ty: Type, operands: &[Expr]) -> (String, u8) {
        let at = |position: usize, least: u8| self.operand(&operands[position], least);
        let whole = |position: usize| at(position, ARROW);
        let text = match operator {
            Operator::Infix(symbol) => return self.infix(symbol, operands),
            Operator::Not => return (format!("not {}", at(0, PREFIX)), PREFIX),
            Operator::Complement => return (format!("! {}", at(0, PREFIX)), PREFIX),
            Operator::If => {
                return (format!("if {} then {} else {}", whole(0), whole(1), whole(2)), ARROW);
            }
            Operator::Negate => format!("(- {})", at(0, ATOM)),
            Operator::AtMostOne => format!("#({})", list(0..3, ", ", whole)),
            Operator::Convert(to) => {
                format!("({} {})", self.type_name(to).replace('<', "@<"), at(0, ATOM))
            }
            Operator::Build(Type::Pair) => format!("Pair {{ n = {}; b = {} }}", whole(0), whole(1)),
            Operator::Build(_) => format!("[{}, {}]", whole(0), whole(1)),
            Operator::Field(field) => format!("{}.{}", at(0, ATOM), FIELDS[field]),
            Operator::WithField(field) if self.flavour == Flavour::JKind => {
                format!("{}{{{} := {}}}", at(0, ATOM), FIELDS[field], whole(1))
            }
            Operator::WithField(field) => {
                format!("{}[{} := {}]", at(0, ATOM), FIELDS[field], whole(1))
            }
            Operator::Index => format!("{}[{}]", at(0, ATOM), whole(1)),
            Operator::Update => format!("{}[{} := {}]", at(0, ATOM), whole(1), whole(2)),
            Operator::Elementwise(symbol) => {
                format!("(({} {symbol} {}) mod 3^2)", at(0, ATOM), at(1, ATOM))
            }
            Operator::Mapped(symbol) => {
                format!("map<<mod, 2>>(map<<{symbol}, 2>>({}, {}), 3^2)", whole(0), whole(1))
            }
            Operator::Reduce => format!("red<<-, 2>>({}, {})", whole(0), whole(1)),
            Operator::Count => format!("boolred<<1, 2, 3>>([{}])", list(0..3, ", ", whole)),
            Operator::Total => format!("total<<2>>({})", whole(0)),
            Operator::Reverse => format!("{}[1..0]", at(0, ATOM)),
            Operator::Splice => format!("({}[1..1] | {}[0..0])", at(0, ATOM), at(1, ATOM)),
            Operator::Match => format!(
                "(match (if {} then Some({}) else None) with | Some(n) : n | None : 2 end)",
                whole(0),
                whole(1)
            ),
            Operator::Member => {
                format!("({} in {{{}, Red}} - {{{}}})", at(0, ATOM), whole(1), whole(2))
            }
            Operator::LookUp => format!(
                "map[Red := 0; Green := 1; Blue := 2][{} := {}][{}]",
                whole(0),
                whole(1),
                whole(2)
            ),
            Operator::Memory => {
                format!("(0^100)[40 * {} := {}][40 * {}]", at(0, ATOM), whole(1), at(2, ATOM))
            }
            Operator::Any => {
                format!(
                    "(any {{ x: {} | x = {} or x = {} }})",
                    self.type_name(ty),
                    at(0, ATOM),
                    at(1, ATOM)
                )
            }
        };
        (text, ATOM)
    }
}
