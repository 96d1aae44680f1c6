//! The obligations of a suite, and the matrix from requirements to tests.

use quick_xml::escape::escape;

use super::{Page, badge};
use crate::analysis::testing::{Obligation, Status, Suite};
use crate::report::testing::{counts, explanation};

impl Page<'_> {
    /// What is still to be explained comes first, and what is covered is folded away.
    pub(super) fn obligations(&self, suite: &Suite) -> String {
        let table = |status: &str| {
            let own = suite.obligations.iter().filter(|own| own.status.name() == status);
            let rows = own.map(|own| {
                let why = escape(explanation(suite, &own.status)).into_owned();
                format!(
                    "<tr><td>{}{}<td>{why}\n",
                    status_badge(&own.status),
                    self.cells(suite, own)
                )
            });
            let (rows, count): (String, _) = (rows.collect(), suite.count(status));
            let open = if status == "covered" { "" } else { " open" };
            (count > 0).then(|| {
                format!(
                    "<details{open}><summary>{count} {status}</summary>\n<table class=\"list\">\
                     <tr><th>Status<th>Obligation<th>Instance<th>Place<th>Evidence\n\
                     {rows}</table></details>\n"
                )
            })
        };
        let tables: String =
            ["open", "infeasible", "covered"].into_iter().filter_map(table).collect();
        format!("<p>{}</p>\n{tables}", escape(counts(suite)))
    }

    /// A row for each requirement and a column for each test, with the first step that exercises it.
    pub(super) fn matrix(&self, suite: &Suite) -> String {
        let head = suite.tests.iter().map(|test| format!("<th>{}", escape(&test.name)));
        let row = |(position, own): (usize, &Obligation)| {
            let cells = suite.tests.iter().map(|test| {
                match test.hits.binary_search_by_key(&position, |hit| hit.goal) {
                    Ok(at) => format!("<td class=\"must number\">step {}", test.hits[at].steps - 1),
                    Err(_) => "<td>".to_owned(),
                }
            });
            let (status, cells): (_, String) = (status_badge(&own.status), cells.collect());
            format!("<tr><td>{status}{}{cells}\n", self.cells(suite, own))
        };
        let rows: String = suite.obligations.iter().enumerate().map(row).collect();
        if rows.is_empty() {
            return rows;
        }
        format!(
            "<div class=\"scroll\"><table class=\"list\">\
             <tr><th>Status<th>Requirement<th>Instance<th>Place{}\n{rows}</table></div>\n",
            head.collect::<String>()
        )
    }

    fn cells(
        &self,
        suite: &Suite,
        Obligation { text, instance, start, .. }: &Obligation,
    ) -> String {
        let owner = if instance.is_empty() { &suite.node } else { instance };
        format!(
            "<td>{}<td>{}<td class=\"number\">{}",
            escape(text),
            escape(owner),
            self.link(start)
        )
    }
}

fn status_badge(status: &Status) -> String {
    let is_good = match status {
        Status::Covered { .. } => Some(true),
        Status::Infeasible { .. } => None,
        Status::Open(_) | Status::InternalError(_) => Some(false),
    };
    badge(status.name(), is_good)
}
