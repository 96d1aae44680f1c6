//! The engines' terms and traces, in a certificate's words.

use std::collections::BTreeMap;

use crate::cert::format::{self, OPERATORS};
use crate::cert::logic::{self, FALSE, Logic, Node, TRUE, Word};
use crate::cert::{FIRST, Names, operators};
use crate::collections::{Map, Set};
use crate::lustre::Lowered;
use crate::system::{System, Trace};
use crate::term::{BitOp, Function, Op, Rational, Relation, Sort, Term, TermStore, Value};

/// What the variables and functions of a lowered system are called.
#[derive(Clone)]
pub struct Vocabulary {
    pub variables: Map<Term, String>,
    functions: Map<Function, String>,
}

impl Vocabulary {
    pub fn new(names: &Names, lowered: &Lowered) -> Vocabulary {
        let name = |(instance, part, scalar)| names.of(instance, part, scalar);
        let variables = lowered.variables().into_iter();
        let variables = variables.map(|(term, scalar)| (term, name(scalar)));
        Vocabulary {
            variables: variables.chain([(lowered.system.first, FIRST.into())]).collect(),
            functions: lowered.functions().map(|(id, scalar)| (id, name(scalar))).collect(),
        }
    }

    /// A trace of `system`, without the values that are false or zero.
    pub fn trace(&self, system: &System, trace: &Trace) -> format::Trace {
        let text = |value: &Value| match value {
            Value::Bool(truth) => truth.to_string(),
            number => number.number().to_big().to_string(),
        };
        let named = |variables: &[Term], values: &[Value]| {
            let set =
                variables.iter().zip(values).filter(|(_, v)| v.is_true() || !v.number().is_zero());
            let set = set
                .filter_map(|(own, value)| Some((self.variables.get(own)?.clone(), text(value))));
            set.collect::<BTreeMap<_, _>>()
        };
        let point = |((function, args), result): (&(Function, Vec<Value>), &Value)| {
            Some((
                self.functions.get(function)?.clone(),
                args.iter().map(text).collect(),
                text(result),
            ))
        };
        let mut functions: Vec<_> = trace.functions.iter().filter_map(point).collect();
        functions.sort_unstable();
        let latches: Vec<Term> = system.latches.iter().map(|latch| latch.state).collect();
        format::Trace {
            initial: named(&latches, &trace.initial),
            steps: trace.steps.iter().map(|step| named(&system.inputs, step)).collect(),
            functions,
        }
    }
}

/// Formulas whose symbols are no more than names.
#[derive(Default)]
pub struct Draft {
    logic: Logic,
    symbols: Map<String, usize>,
}

impl Draft {
    fn symbol(&mut self, name: &str, sort: Sort, args: Vec<Node>) -> Node {
        let sort = match sort {
            Sort::Bool => logic::Sort::Bool,
            Sort::Real => logic::Sort::Real,
            _ => logic::Sort::Int,
        };
        let id = *self.symbols.entry(name.into()).or_insert_with(|| {
            self.logic.symbols.push(logic::Symbol { name: name.into(), parameters: vec![], sort });
            self.logic.symbols.len() - 1
        });
        self.logic.make(logic::Op::Symbol(id), args)
    }

    /// The texts of `roots` and of what they depend on, and the position of each node.
    pub fn table(&self, roots: &[Node]) -> (Vec<String>, Map<Node, usize>) {
        let nodes = self.logic.cone(roots, |_| false);
        let positions: Map<Node, usize> = nodes.iter().copied().zip(0..).collect();
        let text = |&node: &Node| {
            let logic::Entry { op, args, .. } = &self.logic[node];
            let args: String = args.iter().map(|arg| format!(" {}", positions[arg])).collect();
            match op {
                logic::Op::Truth(truth) => format!("value : {truth}"),
                logic::Op::Number(number) => format!("value : {number}"),
                &logic::Op::Symbol(id) if args.is_empty() => {
                    format!("name : {}", self.logic.symbols[id].name)
                }
                &logic::Op::Symbol(id) => format!("apply{args} : {}", self.logic.symbols[id].name),
                logic::Op::Wrap(Word { signed: true, width }) => format!("signed{args} : {width}"),
                logic::Op::Wrap(Word { width, .. }) => format!("unsigned{args} : {width}"),
                _ => {
                    OPERATORS
                        .iter()
                        .filter(|entry| entry.1 == *op)
                        .map(|entry| entry.0)
                        .collect::<String>()
                        + &args
                }
            }
        };
        (nodes.iter().map(text).collect(), positions)
    }
}

/// Copies the terms of one store into a draft. A word becomes an integer that is congruent to it.
pub struct Exporter<'a> {
    draft: &'a mut Draft,
    terms: &'a TermStore,
    pub vocabulary: &'a Vocabulary,
    /// The type of the word that an integer variable stands for.
    words: Map<Term, Word>,
    signed_widths: &'a Set<u32>,
    images: Map<Term, Node>,
}

impl<'a> Exporter<'a> {
    pub fn new(
        draft: &'a mut Draft,
        terms: &'a TermStore,
        vocabulary: &'a Vocabulary,
        signed_widths: &'a Set<u32>,
    ) -> Self {
        Exporter {
            draft,
            terms,
            vocabulary,
            words: Map::default(),
            signed_widths,
            images: Map::default(),
        }
    }

    /// Notes that `variable` stands for `original`, which may be a word where it is an integer.
    pub fn stands_for(&mut self, variable: Term, original: Term) {
        if let (Sort::Int, Sort::BitVec(width)) =
            (self.terms.sort(variable), self.terms.sort(original))
        {
            self.words
                .insert(variable, Word { signed: self.signed_widths.contains(&width), width });
        }
    }

    /// Refers to `property` by name, so that the checker uses its own reading of the model's text.
    pub fn name_property(&mut self, property: Term, name: &str) {
        if !self.terms.args(property).is_empty() {
            let named = self.draft.symbol(name, Sort::Bool, Vec::new());
            let image = if property.is_negated() { self.draft.logic.not(named) } else { named };
            self.images.entry(property.positive()).or_insert(image);
        }
    }

    pub fn nodes(&mut self, roots: &[Term]) -> Vec<Node> {
        let mut pending: Vec<Term> = roots.iter().map(|root| root.positive()).collect();
        while let Some(&term) = pending.last() {
            let known = pending.len();
            if !self.images.contains_key(&term) {
                let args = self.terms.args(term).iter().map(|arg| arg.positive());
                pending.extend(args.filter(|arg| !self.images.contains_key(arg)));
                if pending.len() > known {
                    continue;
                }
                let image = self.node(term);
                self.images.insert(term, image);
            }
            pending.pop();
        }
        roots.iter().map(|&root| self.image(root)).collect()
    }

    fn image(&mut self, term: Term) -> Node {
        let image = self.images[&term.positive()];
        if term.is_negated() { self.draft.logic.not(image) } else { image }
    }

    /// The value of a word that has been copied; any other term as it is.
    fn value(&mut self, term: Term, signed: bool) -> Node {
        match (self.image(term), self.terms.width(term)) {
            (image, 0) => image,
            (image, width) => {
                self.draft.logic.make(logic::Op::Wrap(Word { signed, width }), vec![image])
            }
        }
    }

    fn node(&mut self, term: Term) -> Node {
        let (terms, sort) = (self.terms, self.terms.sort(term));
        let is_signed = |arg: &Term| self.signed_widths.contains(&terms.width(*arg));
        let signs: Vec<bool> = terms.args(term).iter().map(is_signed).collect();
        let args: Vec<Node> = terms
            .args(term)
            .iter()
            .zip(signs)
            .map(|(&arg, signed)| self.value(arg, signed))
            .collect();
        let logic = &mut self.draft.logic;
        let number = |number: &Rational| logic.number(number.to_big().into_owned());
        let numbers: Vec<Node> = terms.numbers(term).iter().map(number).collect();
        let op = match terms.op(term) {
            Op::True => return TRUE,
            Op::Constant => return numbers[0],
            Op::Variable(_) => {
                let name = self.vocabulary.variables.get(&term).map_or("unknown", String::as_str);
                let variable = self.draft.symbol(name, sort, args);
                let wrap = |&word| self.draft.logic.make(logic::Op::Wrap(word), vec![variable]);
                return self.words.get(&term).map_or(variable, wrap);
            }
            Op::Apply(function) => {
                return self.draft.symbol(&self.vocabulary.functions[&function], sort, args);
            }
            Op::Math(function) => return self.draft.symbol(function.name(), sort, args),
            Op::Float(_) | Op::Array(_) => return self.draft.symbol("unknown", sort, args),
            Op::Xor => {
                let agree = logic.equal(args[0], args[1]);
                return logic.not(agree);
            }
            Op::Sum => {
                let scaled = |(&arg, &factor)| logic.make(logic::Op::Multiply, vec![factor, arg]);
                let summands =
                    args.iter().zip(&numbers).map(scaled).chain(numbers.last().copied()).collect();
                return logic.make(logic::Op::Add, summands);
            }
            Op::Compare(Relation::AtMost) => return logic.at_most(args[0], numbers[0]),
            Op::Compare(Relation::Less) => return logic.less(args[0], numbers[0]),
            Op::Compare(Relation::Equal) => return logic.equal(args[0], numbers[0]),
            Op::Floor => return self.floor(terms.args(term)[0], args[0]),
            Op::Bits(op) => return self.word(op, terms.args(term)),
            Op::And => logic::Op::And,
            Op::Ite => logic::Op::If,
            Op::Equal => logic::Op::Equal,
            Op::Product => logic::Op::Multiply,
            Op::Quotient if sort == Sort::Int => logic::Op::Div,
            Op::Quotient => logic::Op::Divide,
        };
        logic.make(op, args)
    }

    /// A floor over integers becomes a quotient, as the model's own are.
    fn floor(&mut self, argument: Term, image: Node) -> Node {
        let form = self.terms.linear(argument);
        if self.terms.common_sort(form.keys()) != Sort::Int {
            return self.draft.logic.make(logic::Op::Floor, vec![image]);
        }
        let divisor = form.content().gcd(&form.constant).denominator();
        let (form, logic) = (form.scaled(&divisor), &mut self.draft.logic);
        let mut summands = vec![logic.integer(form.constant.to_bigint())];
        summands.extend(
            form.monomials().iter().map(|(key, c)| logic.scaled(c.to_bigint(), self.images[key])),
        );
        let operands =
            vec![logic.make(logic::Op::Add, summands), logic.integer(divisor.to_bigint())];
        logic.make(logic::Op::Div, operands)
    }

    fn word(&mut self, op: BitOp, args: &[Term]) -> Node {
        use BitOp::*;
        let (first, last) = (args[0], args[args.len() - 1]);
        let signed = match op {
            SignedDivide | SignedRemainder | SignedModulo | SignedLess | ArithmeticShiftRight
            | SignExtend(_) => true,
            UnsignedDivide | UnsignedRemainder | UnsignedLess | LogicalShiftRight
            | ZeroExtend(_) | ToNatural => false,
            _ => self.signed_widths.contains(&self.terms.width(first)),
        };
        let [a, b] = [first, last].map(|arg| self.value(arg, signed));
        let (word, logic) = (Word { signed, width: self.terms.width(last) }, &mut self.draft.logic);
        match op {
            Not => operators::complement(logic, a),
            And => logic.make(logic::Op::BitAnd, vec![a, b]),
            Or => operators::or(logic, a, b),
            Xor => {
                let (either, both) =
                    (operators::or(logic, a, b), logic.make(logic::Op::BitAnd, vec![a, b]));
                logic.subtract(either, both)
            }
            Negate => logic.scaled(-1, a),
            Add => logic.make(logic::Op::Add, vec![a, b]),
            Subtract => logic.subtract(a, b),
            Multiply => logic.make(logic::Op::Multiply, vec![a, b]),
            UnsignedDivide | SignedDivide => {
                operators::quotient(logic, logic::Sort::Word(word), a, b)
            }
            UnsignedRemainder | SignedRemainder | SignedModulo => {
                let quotient = operators::quotient(logic, logic::Sort::Word(word), a, b);
                let (rest, zero) = (logic.remainder(a, b, quotient), logic.integer(0));
                let signs = [logic.less(rest, zero), logic.less(b, zero)];
                let stays = [
                    logic.equal(rest, zero),
                    logic.equal(signs[0], signs[1]),
                    [TRUE, FALSE][usize::from(op == SignedModulo)],
                ];
                let (stays, moved) = (logic.any(stays), logic.make(logic::Op::Add, vec![rest, b]));
                logic.choose(stays, rest, moved)
            }
            ShiftLeft => operators::shift(logic, logic::Op::Multiply, word, a, b),
            LogicalShiftRight | ArithmeticShiftRight => {
                operators::shift(logic, logic::Op::Div, word, a, b)
            }
            Concat => operators::concatenation(logic, a, b, word.width),
            Extract { low, .. } => operators::by_power(logic, logic::Op::Div, a, low),
            UnsignedLess | SignedLess => logic.less(a, b),
            ZeroExtend(_) | SignExtend(_) | ToNatural | FromInteger(_) => a,
        }
    }
}
