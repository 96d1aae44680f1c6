//! From SMT-LIB expressions to the graph, with an explicit stack in place of recursion.

use num_bigint::BigInt;

use super::operators::{self, coerced};
use super::{Annotation, Checked, Meaning, Script};
use crate::budget::Budget;
use crate::collections::Map;
use crate::guard::Fallible;
use crate::problem::{Expr, Graph, Op};
use crate::smtlib::{Elements, Expression, Token};
use crate::term::{Rational, Sort};

/// The work of reading one expression, or of copying one node of a definition.
const NODE_WORK: u64 = 50;

enum Task<'a> {
    /// Push the value of an expression.
    Read(Expression<'a>),
    /// Apply the head to the values from this height.
    Apply {
        head: Expression<'a>,
        height: usize,
    },
    /// Give the names the values from this height.
    Bind {
        bindings: Elements<'a>,
        height: usize,
    },
    Unbind(Elements<'a>),
    /// Give the top value these attributes.
    Annotate(Elements<'a>),
}

/// The two parts of `(name x)`.
pub fn pair(binding: Expression<'_>) -> Checked<(&str, Expression<'_>)> {
    match binding.elements().exactly() {
        Some([name, second]) => Ok((name.symbol()?, second)),
        None => Err(binding.error("expected a name and one thing more, in parentheses")),
    }
}

/// `body`, with each of `args` in the place of its parameter.
pub fn expand(
    graph: &mut Graph,
    parameters: &[Expr],
    body: Expr,
    args: &[Expr],
    budget: &Budget,
) -> Fallible<Expr> {
    let mut images: Map<Expr, Expr> =
        parameters.iter().copied().zip(args.iter().copied()).collect();
    for node in graph.cone(&[body], |node| images.contains_key(&node)) {
        budget.spend(NODE_WORK)?;
        let args: Vec<Expr> = graph.args(node).iter().map(|arg| images[arg]).collect();
        images.insert(node, graph.make(graph.op(node).clone(), &args));
    }
    Ok(images[&body])
}

impl Script {
    pub fn term(&mut self, root: Expression, budget: &Budget) -> Fallible<Expr> {
        let mut tasks = vec![Task::Read(root)];
        let mut values: Vec<Expr> = Vec::new();
        while let Some(task) = tasks.pop() {
            budget.spend(NODE_WORK)?;
            match task {
                Task::Read(expression) => self.read(expression, &mut tasks, &mut values, budget)?,
                Task::Apply { head, height } => {
                    let args = values.split_off(height);
                    values.push(self.apply(head, &args, budget)?);
                }
                Task::Bind { bindings, height } => {
                    for (binding, value) in bindings.zip(values.split_off(height)) {
                        self.bind(pair(binding)?.0, Meaning::Term(value));
                    }
                }
                Task::Unbind(bindings) => self.unbind(bindings)?,
                Task::Annotate(attributes) => {
                    self.annotate(values[values.len() - 1], attributes)?
                }
            }
        }
        Ok(values[0])
    }

    /// Pushes the value of a leaf, or the tasks for a list.
    fn read<'a>(
        &mut self,
        list: Expression<'a>,
        tasks: &mut Vec<Task<'a>>,
        values: &mut Vec<Expr>,
        budget: &Budget,
    ) -> Fallible<()> {
        let mut rest = list.elements();
        let Some(head) = rest.next() else {
            values.push(self.atom(list, budget)?);
            return Ok(());
        };
        // Kind 2's native format binds the whole of `(prime x)`.
        if head.text() == "prime"
            && let Some([name]) = rest.exactly()
            && let Some(&Meaning::Term(next)) = self.meaning(&format!("(prime {})", name.symbol()?))
        {
            values.push(next);
            return Ok(());
        }
        let height = values.len();
        let malformed = || list.error(format!("this `{}` is malformed", head.text()));
        let operands: Vec<Expression> = match head.text() {
            "let" => {
                let [bindings, body] = rest.exactly().ok_or_else(malformed)?;
                let bindings = bindings.list("bindings")?;
                tasks.extend([
                    Task::Unbind(bindings),
                    Task::Read(body),
                    Task::Bind { bindings, height },
                ]);
                bindings.map(|binding| Ok(pair(binding)?.1)).collect::<Checked<_>>()?
            }
            "!" => {
                let body = rest.next().ok_or_else(malformed)?;
                tasks.push(Task::Annotate(rest));
                vec![body]
            }
            "_" => {
                let [name, width] = rest.exactly().ok_or_else(malformed)?;
                let digits =
                    name.text().strip_prefix("bv").and_then(|digits| digits.parse::<BigInt>().ok());
                let sort = Sort::BitVec(operators::width(width, width.count()?.into())?);
                values.push(self.graph.number(sort, digits.ok_or_else(malformed)?.into()));
                Vec::new()
            }
            "forall" | "exists" | "as" | "match" | "lambda" => {
                return Err(head.error(format!("`{}` is not supported here", head.text())).into());
            }
            _ => {
                tasks.push(Task::Apply { head, height });
                rest.collect()
            }
        };
        tasks.extend(operands.into_iter().rev().map(Task::Read));
        Ok(())
    }

    fn atom(&mut self, atom: Expression, budget: &Budget) -> Fallible<Expr> {
        let text = atom.text();
        let (sort, value) = match atom.token() {
            Token::Symbol | Token::QuotedSymbol => return self.apply(atom, &[], budget),
            Token::Numeral => (Sort::Int, Rational::from_decimal(text)),
            Token::Decimal => (Sort::Real, Rational::from_decimal(text)),
            token @ (Token::Binary | Token::Hexadecimal) => {
                let digits = &text.as_bytes()[2..];
                let bits = if token == Token::Binary { 1 } else { 4 };
                let width = operators::width(atom, digits.len() as u64 * bits)?;
                (Sort::BitVec(width), BigInt::parse_bytes(digits, 1 << bits).map(Rational::from))
            }
            _ => (Sort::Bool, None),
        };
        Ok(self.graph.number(sort, value.ok_or_else(|| atom.error("expected a term"))?))
    }

    fn apply(&mut self, head: Expression, args: &[Expr], budget: &Budget) -> Fallible<Expr> {
        if let Some([mark, name, sort]) = head.elements().exactly()
            && [mark.text(), name.text()] == ["as", "const"]
        {
            let sort = self.sort(sort)?;
            let array = operators::constant_array(&mut self.graph, sort, args);
            return Ok(array.ok_or_else(|| operators::unsuited(head))?);
        }
        let meaning = head.symbol().ok().and_then(|name| self.meaning(name)).cloned();
        let graph = &mut self.graph;
        let Some(meaning) = meaning else { return Ok(operators::built_in(graph, head, args)?) };
        let sorts: Vec<Sort> = match &meaning {
            Meaning::Term(_) => Vec::new(),
            Meaning::Function(at) => graph.functions[*at].parameters.clone(),
            Meaning::Macro { parameters, .. } => {
                parameters.iter().map(|&own| graph.sort(own)).collect()
            }
        };
        let fitted: Option<Vec<Expr>> =
            args.iter().zip(&sorts).map(|(&arg, &sort)| coerced(graph, arg, sort)).collect();
        let args = fitted
            .filter(|_| args.len() == sorts.len())
            .ok_or_else(|| operators::unsuited(head))?;
        Ok(match meaning {
            Meaning::Macro { parameters, body } => expand(graph, &parameters, body, &args, budget)?,
            Meaning::Function(at) => graph.make(Op::Apply(at), &args),
            Meaning::Term(term) => term,
        })
    }

    /// Whether `term` means nothing outside the definition that is being read.
    fn mentions_parameter(&self, term: Expr) -> bool {
        !self.parameters.is_empty()
            && self.graph.cone(&[term], |_| false).iter().any(|own| self.parameters.contains(own))
    }

    fn annotate(&mut self, term: Expr, attributes: Elements) -> Checked<()> {
        let mut attributes = attributes.peekable();
        while let Some(keyword) = attributes.next() {
            let value = attributes.next_if(|value| !value.text().starts_with(':'));
            match (keyword.text(), value) {
                (":named", Some(name)) if self.mentions_parameter(term) => {
                    return Err(name.error("a named term cannot mention a parameter"));
                }
                (":named", Some(name)) => self.introduce(name, Meaning::Term(term))?,
                (text, _) => self.annotations.push(Annotation {
                    term,
                    keyword: text.to_owned(),
                    value: value.map(|own| own.symbol().unwrap_or(own.text()).to_owned()),
                    span: keyword.span(),
                }),
            }
        }
        Ok(())
    }
}
