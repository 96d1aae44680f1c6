//! A finite SMV model as one with Boolean variables only.
//!
//! A variable `x` becomes the bits `x.0`, `x.1` and so on of its distance from its least value,
//! lowest first, and a definition gives `x` its old meaning. Each constraint and each atom of a
//! specification is a chain of definitions that test one bit each.

use crate::budget::{Budget, Stop};
use crate::ltl::{self, Binary, Unary};
use crate::mc::live::branching::Checker;
use crate::problem::ctl::{self, Question};
use crate::problem::symbolic::Bit;
use crate::problem::{Branching, Expr, Op};
use crate::smv::{Claim, Domain, Model, Specification, Temporal, Variable};

/// The most characters of one formula, in which sharing is lost.
const LONGEST_FORMULA: usize = 1 << 20;
const TOO_LONG: Stop = Stop::Incomplete("a specification is too long to be written out");

fn bit_names(Variable { name, domain, .. }: &Variable) -> Vec<String> {
    let width = match (domain, domain.bounds()) {
        (_, Some((low, high))) => u64::BITS - high.abs_diff(low).leading_zeros(),
        (&Domain::Word { width, .. }, _) => width,
        _ => return vec![name.clone()],
    };
    (0..width).map(|position| format!("{name}.{position}")).collect()
}

/// The value of a variable that is not Boolean, in terms of its bits.
fn decoding(variable: &Variable) -> Option<String> {
    let bits = bit_names(variable);
    if let Domain::Word { is_signed, .. } = variable.domain {
        let parts: Vec<String> = bits.iter().rev().map(|bit| format!("word1({bit})")).collect();
        return Some(format!(
            "{}signed({})",
            if is_signed { "" } else { "un" },
            parts.join(" :: ")
        ));
    }
    let (low, _) = variable.domain.bounds()?;
    let shares = bits
        .iter()
        .zip(0..)
        .map(|(bit, position)| format!(" + {} * toint({bit})", 1_u64 << position));
    let number = format!("{low}{}", shares.collect::<String>());
    let Domain::Symbols(symbols) = &variable.domain else { return Some(number) };
    let (last, others) = symbols.split_last()?;
    let branches =
        others.iter().zip(0..).map(|(symbol, at)| format!("{number} = {at} : {symbol}; "));
    Some(format!("case {}TRUE : {last}; esac", branches.collect::<String>()))
}

fn declarations(model: &Model) -> String {
    let mut text = "MODULE main\n".to_owned();
    for variable in &model.variables {
        let section = if variable.is_input { "IVAR" } else { "VAR" };
        text.extend(bit_names(variable).iter().map(|bit| format!("{section} {bit} : boolean;\n")));
        if let Domain::Symbols(symbols) = &variable.domain {
            // A process is named by a path, which no constant can be.
            if symbols.iter().any(|symbol| symbol.contains(['.', '['])) {
                continue;
            }
            let names = symbols.iter().filter(|symbol| symbol.parse::<i64>().is_err());
            text.extend(names.map(|symbol| format!("CONSTANTS {symbol};\n")));
        }
        text.extend(
            decoding(variable).map(|value| format!("DEFINE {} := {value};\n", variable.name)),
        );
    }
    text
}

fn node(position: usize) -> String {
    ["FALSE", "TRUE"].get(position).map_or_else(|| format!("__node{position}"), |&own| own.into())
}

/// The texts of some nodes, each of which `text` makes from those before it.
fn texts(count: usize, text: impl Fn(usize, &[String]) -> String) -> Result<Vec<String>, Stop> {
    let mut texts: Vec<String> = Vec::new();
    let mut total = 0;
    for position in 0..count {
        texts.push(text(position, &texts));
        total += texts[position].len();
        if texts[position].len() > LONGEST_FORMULA || total > 256 * LONGEST_FORMULA {
            return Err(TOO_LONG);
        }
    }
    Ok(texts)
}

fn linear(Temporal { formula, .. }: &Temporal, atoms: &[String]) -> Result<String, Stop> {
    let text = |position: usize, texts: &[String]| match formula.nodes()[position] {
        ltl::Node::Atom(atom) => atoms[atom].clone(),
        ltl::Node::Unary(operator, a) => {
            let letter = match operator {
                Unary::Not => "!",
                Unary::Next => "X",
                Unary::Eventually => "F",
                Unary::Always => "G",
                Unary::Yesterday => "Y",
                Unary::WeakYesterday => "Z",
                Unary::Once => "O",
                Unary::Historically => "H",
            };
            format!("({letter} {})", texts[a])
        }
        ltl::Node::Binary(operator, a, b) => {
            let (first, second) = (&texts[a], &texts[b]);
            let letter = match operator {
                Binary::And if a == b => return first.clone(),
                Binary::WeakUntil => return format!("({second} V ({first} | {second}))"),
                Binary::And => "&",
                Binary::Or => "|",
                Binary::Implies => "->",
                Binary::Xor => "xor",
                Binary::Until => "U",
                Binary::Release => "V",
                Binary::Since => "S",
                Binary::Triggered => "T",
            };
            format!("({first} {letter} {second})")
        }
    };
    texts(formula.nodes().len(), text)?.pop().ok_or(TOO_LONG)
}

/// The keyword and the text.
fn branching(
    Branching { formula, question, .. }: &Branching,
    atoms: &[String],
) -> Result<(&'static str, String), Stop> {
    let text = |position: usize, texts: &[String]| match formula.nodes()[position] {
        // The written operators range over fair states by themselves.
        _ if position == ctl::FAIR => "TRUE".to_owned(),
        ctl::Node::True => "TRUE".to_owned(),
        ctl::Node::Atom(atom) => atoms[atom].clone(),
        ctl::Node::Not(a) => format!("!{}", texts[a]),
        ctl::Node::And(a, ctl::FAIR) => texts[a].clone(),
        ctl::Node::And(a, b) => format!("({} & {})", texts[a], texts[b]),
        ctl::Node::Next(a) => format!("(EX {})", texts[a]),
        ctl::Node::Until(a, b) => format!("(E [{} U {}])", texts[a], texts[b]),
        ctl::Node::Always(a) | ctl::Node::Forever(a) => format!("(EG {})", texts[a]),
    };
    let texts = texts(formula.nodes().len(), text)?;
    Ok(match *question {
        Question::Holds(root) => ("CTLSPEC", texts[root].clone()),
        Question::Shortest { from, to } => {
            ("COMPUTE", format!("MIN[{}, {}]", texts[from], texts[to]))
        }
        Question::Longest { from, to } => {
            ("COMPUTE", format!("MAX[{}, {}]", texts[from], texts[to]))
        }
    })
}

pub fn boolean_model(model: &Model, budget: &Budget) -> Result<String, Stop> {
    let mut problem = model.relations();
    let compassion = std::mem::take(&mut problem.assumed);
    // An invariant is not about inputs that the model rules out, such as codes of no value.
    let mut given = problem.rules().map_err(Stop::Incomplete)?.of_steps;
    given.retain(|&holds| {
        problem
            .constraints
            .iter()
            .any(|own| own.holds == holds && own.when == crate::problem::When::Always)
    });
    let given = problem.graph.make(Op::And, &given);
    let mut exprs: Vec<Expr> = problem.fairness.clone();
    exprs.extend(compassion.iter().flat_map(|pair| &pair.atoms));
    for specification in &model.specifications {
        match &specification.claim {
            &Claim::Invariant(holds) => {
                let excused = problem.graph.not(given);
                exprs.push(problem.graph.make(Op::Or, &[excused, holds]));
            }
            Claim::Temporal(temporal) => exprs.extend(&temporal.conditions),
            Claim::Branching(branching) => exprs.extend(&branching.atoms),
            Claim::Unchecked(_) => {}
        }
    }
    let circuit = Checker::new(&problem, &[], budget)?.circuit(&problem, &exprs, budget)?;

    let mut text = declarations(model) + "DEFINE\n";
    let names: Vec<Vec<String>> = model.variables.iter().map(bit_names).collect();
    for (gate, position) in circuit.gates.iter().zip(2..) {
        let Bit { variable, position: bit, is_next } = gate.bit;
        let name = &names[variable][bit];
        let tested = if is_next { format!("next({name})") } else { name.clone() };
        text += &format!(
            "  {} := {tested} ? {} : {};\n",
            node(position),
            node(gate.high),
            node(gate.low)
        );
    }
    let mut outputs = circuit.outputs.into_iter().map(node);
    let mut take = |count: usize| outputs.by_ref().take(count).collect::<Vec<String>>();
    text += &format!("INIT {}\n", take(1).concat());
    text.extend(take(problem.fairness.len()).iter().map(|own| format!("FAIRNESS {own}\n")));
    text.extend(
        compassion
            .iter()
            .map(|pair| format!("COMPASSION ({})\n", take(pair.atoms.len()).join(", "))),
    );
    for Specification { name, text: written, claim, .. } in &model.specifications {
        let (keyword, formula) = match claim {
            Claim::Invariant(_) => ("INVARSPEC", take(1).concat()),
            Claim::Temporal(temporal) => {
                ("LTLSPEC", linear(temporal, &take(temporal.conditions.len()))?)
            }
            Claim::Branching(own) => branching(own, &take(own.atoms.len()))?,
            Claim::Unchecked(reason) => ("--", format!("left out: {reason}")),
        };
        let name = name.as_ref().map_or(String::new(), |name| format!(" NAME {name} :="));
        text += &format!("-- {written}\n{keyword}{name} {formula}\n");
    }
    text.extend(outputs.map(|conjunct| format!("TRANS {conjunct}\n")));
    Ok(text)
}
