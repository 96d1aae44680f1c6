//! The engines' terms, in a certificate's words.

use super::Vocabulary;
use crate::cert::format::{self, OPERATORS};
use crate::cert::logic::{self, Logic, Node, TRUE, Word};
use crate::cert::operators;
use crate::cert::{floats, rounding};
use crate::collections::{Map, Set};
use crate::term::{ArrayOp, BitOp, FloatOp, Format, Op, Rational, Relation, Sort, Term, TermStore};

/// Formulas whose symbols are no more than names.
#[derive(Default)]
pub struct Draft {
    logic: Logic,
    symbols: Map<String, usize>,
    /// Those of them that are bound variables.
    bound: Set<Node>,
}

impl Draft {
    fn symbol(&mut self, terms: &TermStore, name: &str, sort: Sort, args: Vec<Node>) -> Node {
        let sort = match sort {
            Sort::Array(_) => self.sort(terms, sort),
            Sort::Bool => logic::Sort::Bool,
            Sort::Real | Sort::Float(_) => logic::Sort::Real,
            _ => logic::Sort::Int,
        };
        let id = *self.symbols.entry(name.into()).or_insert_with(|| {
            self.logic.symbols.push(logic::Symbol { name: name.into(), parameters: vec![], sort });
            self.logic.symbols.len() - 1
        });
        self.logic.make(logic::Op::Symbol(id), args)
    }

    fn sort(&mut self, terms: &TermStore, sort: Sort) -> logic::Sort {
        crate::cert::problem::sort(&mut self.logic, &terms.array_sorts, sort)
    }

    fn sort_text(&self, sort: logic::Sort) -> String {
        match (sort, self.logic.shape(sort)) {
            (_, Some(shape)) => {
                format!("array {} {}", self.sort_text(shape.index), self.sort_text(shape.element))
            }
            (logic::Sort::Word(word), _) => word.width.to_string(),
            (logic::Sort::Bool, _) => "bool".into(),
            (logic::Sort::Int, _) => "int".into(),
            _ => "real".into(),
        }
    }

    fn bound_variable(&mut self, terms: &TermStore, number: u32, sort: Sort) -> Node {
        let checked = self.sort(terms, sort);
        let variable =
            self.symbol(terms, &format!("{number} {}", self.sort_text(checked)), sort, Vec::new());
        self.bound.insert(variable);
        variable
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
                &logic::Op::Fill(sort) => format!("fill{args} : {}", self.sort_text(sort)),
                &logic::Op::Symbol(id) if self.bound.contains(&node) => {
                    format!("bound : {}", self.logic.symbols[id].name)
                }
                &logic::Op::Symbol(id) if args.is_empty() => {
                    format!("name : {}", self.logic.symbols[id].name)
                }
                &logic::Op::Symbol(id) => format!("apply{args} : {}", self.logic.symbols[id].name),
                logic::Op::Float(op, format) => {
                    let names = floats::FloatOp::NAMED.iter().filter(|(_, own)| own == op);
                    let name: String = names.map(|(name, _)| *name).collect();
                    format!("{name}{args} : {}", format.width())
                }
                logic::Op::Wrap(Word { signed: true, width }) => format!("signed{args} : {width}"),
                logic::Op::Wrap(Word { width, .. }) => format!("unsigned{args} : {width}"),
                _ => {
                    OPERATORS
                        .iter()
                        .filter_map(|(name, own)| (own == op).then_some(*name))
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

    /// Notes that `variable` stands for one of the sort `original`, perhaps an integer for a word.
    pub fn stands_for(&mut self, variable: Term, original: Sort) {
        if let (Sort::Int, Sort::BitVec(width)) = (self.terms.sort(variable), original) {
            self.words
                .insert(variable, Word { signed: self.signed_widths.contains(&width), width });
        }
    }

    /// Refers to `property` by name, so that the checker uses its own reading of the model's text.
    pub fn name_property(&mut self, property: Term, name: &str) {
        if !self.terms.args(property).is_empty() {
            let named = self.draft.symbol(self.terms, name, Sort::Bool, Vec::new());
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
            Op::Constant => {
                let Sort::Float(format) = sort else { return numbers[0] };
                let number =
                    format.on_host(&terms.numbers(term)[0]).expect("it is one of Lustre's");
                return floats::code(logic, checked_format(format), number);
            }
            Op::Float(op) => return self.float(term, op, args),
            Op::Variable(_) => {
                if let Some(number) = terms.bound_number(term) {
                    return self.draft.bound_variable(terms, number, sort);
                }
                let name = self.vocabulary.variables.get(&term).map_or("unknown", String::as_str);
                let variable = self.draft.symbol(self.terms, name, sort, args);
                let wrap = |&word| self.draft.logic.make(logic::Op::Wrap(word), vec![variable]);
                return self.words.get(&term).map_or(variable, wrap);
            }
            Op::Apply(function) => {
                return self.draft.symbol(
                    self.terms,
                    &self.vocabulary.functions[&function],
                    sort,
                    args,
                );
            }
            Op::Math(function) => format::operator(function.name()).expect("the checker has each"),
            Op::Array(op) => return self.array(term, op),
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

    /// The words in an array are unsigned.
    fn array(&mut self, term: Term, op: ArrayOp) -> Node {
        let args = self.terms.args(term).iter().map(|&arg| self.value(arg, false)).collect();
        let op = match op {
            ArrayOp::Select => logic::Op::Select,
            ArrayOp::Store => logic::Op::Store,
            ArrayOp::Fill => logic::Op::Fill(self.draft.sort(self.terms, self.terms.sort(term))),
        };
        self.draft.logic.make(op, args)
    }

    /// The operations that lowering makes, which all round to nearest but for the one to a word.
    fn float(&mut self, term: Term, op: FloatOp, mut args: Vec<Node>) -> Node {
        use floats::FloatOp as Checked;
        let operand = self.terms.args(term)[0];
        let format = self.terms.format(term).or(self.terms.format(operand));
        let format = checked_format(format.expect("it takes a float or gives one"));
        if matches!(op, FloatOp::FromSigned(..) | FloatOp::FromUnsigned(..)) {
            args[0] = self.value(operand, matches!(op, FloatOp::FromSigned(..)));
        }
        let logic = &mut self.draft.logic;
        let make = |logic: &mut Logic, op, args: &[Node]| {
            logic.make(logic::Op::Float(op, format), args.to_vec())
        };
        let op = match op {
            FloatOp::Negate => Checked::Negate,
            FloatOp::Absolute => Checked::Absolute,
            FloatOp::Add(_) => Checked::Add,
            FloatOp::Multiply(_) => Checked::Multiply,
            FloatOp::Divide(_) => Checked::Divide,
            FloatOp::SquareRoot(_) => Checked::SquareRoot,
            FloatOp::FromFloat(..) => Checked::FromFloat,
            FloatOp::FromNumber(..) | FloatOp::FromSigned(..) | FloatOp::FromUnsigned(..) => {
                Checked::FromNumber
            }
            FloatOp::Less => Checked::Less,
            FloatOp::AtMost => Checked::AtMost,
            FloatOp::IsNan => Checked::IsNan,
            FloatOp::ToReal => {
                let [is_nan, number] =
                    [Checked::IsNan, Checked::ToNumber].map(|op| make(logic, op, &args));
                let nan = format.infinities(logic, 2);
                return logic.choose(is_nan, nan, number);
            }
            FloatOp::RoundToIntegral(_) | FloatOp::ToWord(_) => {
                let number = make(logic, Checked::ToNumber, &args);
                let whole = logic.make(logic::Op::Floor, vec![number]);
                return if matches!(op, FloatOp::ToWord(_)) {
                    whole
                } else {
                    make(logic, Checked::FromNumber, &[whole])
                };
            }
            _ => return self.draft.symbol(self.terms, "unknown", self.terms.sort(term), args),
        };
        make(logic, op, &args)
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
        let ends = [args[0], args[args.len() - 1]];
        let widths = ends.map(|arg| self.terms.width(arg));
        let images = ends.map(|arg| self.image(arg));
        let is_signed = self.signed_widths.contains(&widths[0]);
        operators::on_words(&mut self.draft.logic, op, images, widths, is_signed)
    }
}

fn checked_format(format: Format) -> rounding::Format {
    rounding::Format::of_width(format.width()).expect("it is one of Lustre's")
}
