//! `match`, as nested lazy conditionals, and the check that its patterns cover every value (Maranget,
//! *Warnings for pattern matching*, JFP 2007).

use super::Elaborator;
use super::builder::{Exprs, TRUE};
use super::scope::Context;
use crate::guard::{Fallible, refuse};
use crate::lustre::program::{ExprId, Op};
use crate::lustre::syntax::ast::{self, ExprKind, Name};
use crate::source::Span;

/// A pattern, as its forms in prefix order. `None` matches anything.
type Row = Vec<Option<Form>>;

#[derive(Clone, Copy)]
struct Form {
    position: usize,
    /// How many forms its type has.
    siblings: usize,
    fields: usize,
}

/// What is known of one arm, as its pattern is read.
struct Arm {
    row: Row,
    tests: Exprs,
    /// With the variables of the pattern.
    context: Context,
}

impl Elaborator<'_> {
    pub fn matching(
        &mut self,
        value: ast::ExprId,
        arms: &[(ast::ExprId, ast::ExprId)],
        context: Context,
        span: Span,
    ) -> Fallible<Exprs> {
        let value = self.single(value, context)?;
        // A pattern's variables mean nothing in the other arms, so functions are not called on them.
        let mut remaining = Context { guards_calls: true, ..context };
        let mut none_fits = TRUE;
        let mut rows = Vec::new();
        let mut cases: Vec<(ExprId, Exprs)> = Vec::new();
        for &(pattern, result) in arms {
            let mut arm = Arm { row: Row::new(), tests: Exprs::new(), context: remaining };
            self.pattern(pattern, value, &mut arm)?;
            let matches = self.test(Op::And, &arm.tests);
            let is_first_fit = self.test(Op::And, &[none_fits, matches]);
            let taken = self.under(is_first_fit, true, arm.context);
            let values = self.values(result, taken)?;
            if let Some((_, first)) = cases.first() {
                self.expect_like(first, &values, self.span(result))?;
            }
            let fails = self.not(matches);
            remaining = self.under(fails, false, remaining);
            none_fits = self.test(Op::And, &[none_fits, fails]);
            cases.push((matches, values));
            rows.push(arm.row);
        }
        if !self.covers(rows, span)? {
            return refuse(span, "the patterns of this `match` do not cover every value");
        }
        let join = |(_, rest): (ExprId, Exprs), (matches, values): (ExprId, Exprs)| {
            (TRUE, values.into_iter().zip(rest).map(|(a, b)| self.choose(matches, a, b)).collect())
        };
        let Some((_, values)) = cases.into_iter().rev().reduce(join) else {
            unreachable!("the parser demands an arm")
        };
        Ok(values)
    }

    fn pattern(&mut self, pattern: ast::ExprId, value: ExprId, arm: &mut Arm) -> Fallible<()> {
        let span = self.span(pattern);
        self.guard.descend(span)?;
        let (name, parts) = match self.ast.exprs[pattern].kind {
            ExprKind::Call(ref call) => (call.callee, &call.arguments[..]),
            ExprKind::Name(symbol) if self.is_form(symbol) => (Name { symbol, span }, &[][..]),
            ExprKind::Name(symbol) => {
                if self.text(symbol) != "_" {
                    arm.context = self.shadow(arm.context, symbol, value);
                }
                arm.row.push(None);
                return Ok(());
            }
            _ => unreachable!("a pattern is a name or a call"),
        };
        let (position, siblings) = self.form(self.type_of(value), name)?;
        arm.row.push(Some(Form { position, siblings, fields: parts.len() }));
        arm.tests.push(self.has_form(value, position, arm.context, span)?);
        let fields = self.fields_of_form(value, position)?;
        parts.iter().zip(fields).try_for_each(|(&part, field)| self.pattern(part, field, arm))
    }

    /// Whether every list of values matches one of `rows`.
    fn covers(&self, rows: Vec<Row>, span: Span) -> Fallible<bool> {
        self.guard.descend(span)?;
        if rows.is_empty() || rows.iter().any(|row| row.iter().all(Option::is_none)) {
            return Ok(!rows.is_empty());
        }
        let mut forms: Vec<Form> = rows.iter().filter_map(|row| row[0]).collect();
        forms.sort_by_key(|form| form.position);
        forms.dedup_by_key(|form| form.position);
        if forms.first().is_none_or(|form| forms.len() < form.siblings) {
            // A form that no row names is matched only by those that match anything.
            let open = rows.iter().filter(|row| row[0].is_none());
            return self.covers(open.map(|row| row[1..].to_vec()).collect(), span);
        }
        for form in forms {
            let within = |row: &Row| match row[0] {
                Some(first) => (first.position == form.position).then(|| row[1..].to_vec()),
                None => Some([&vec![None; form.fields][..], &row[1..]].concat()),
            };
            if !self.covers(rows.iter().filter_map(within).collect(), span)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
