//! One self-contained page: no script, and nothing to fetch.
//!
//! Every piece of a user's text passes through `escape`.

mod coverage;
mod insight;
mod source;
mod waveform;

use quick_xml::escape::escape;

use super::conditions::Conditions;
use super::{argument, dotted, text};
use crate::analysis::testing::Suite;
use crate::analysis::{
    Argument, Assumption, ContractCheck, Cores, Cuts, Element, Invariants, Message, Property,
    Verdict,
};
use crate::lustre::CheckKind;
use crate::mc::realize::Realizability;
use crate::source::{Position, Sources};
use source::Listing;
use waveform::Mark;

/// The most cores or cut sets of one search that the page lists.
const MOST_SETS: usize = 50;

/// Everything that a run has to show. Parts that are empty are left out.
#[derive(Clone, Copy, Default)]
pub struct Page<'a> {
    /// The file.
    pub title: &'a str,
    pub command: &'a str,
    pub sources: Option<&'a Sources>,
    pub messages: &'a [Message],
    pub properties: &'a [Property],
    pub invariants: &'a [Invariants],
    pub assumptions: &'a [Assumption],
    pub contracts: &'a [ContractCheck],
    pub cores: &'a [Cores],
    pub cuts: &'a [Cuts],
    pub suite: Option<&'a Suite>,
    /// The same tests, measured by requirements.
    pub requirements: Option<&'a Suite>,
}

/// A word on a background that says whether it is good news.
fn badge(word: &str, is_good: Option<bool>) -> String {
    let class = is_good.map_or("open", |is_good| if is_good { "good" } else { "bad" });
    format!("<span class=\"badge {class}\">{word}</span>")
}

fn verdict_badge(verdict: &Verdict) -> String {
    let is_decided = !matches!(verdict, Verdict::Unknown(_) | Verdict::InternalError(_));
    badge(verdict.name(), is_decided.then(|| !verdict.is_refutation()))
}

fn section(title: &str, body: String) -> String {
    if body.is_empty() { body } else { format!("<section><h2>{title}</h2>\n{body}</section>\n") }
}

impl Page<'_> {
    pub fn render(&self) -> String {
        let listing = Listing::new(self);
        let messages = self.messages.iter().map(text::message);
        let messages = messages.map(|text| format!("<pre class=\"note\">{}</pre>\n", escape(text)));
        let contracts = self.contracts.iter().map(|check| self.contract(check));
        let body = [
            self.provenance(),
            messages.collect(),
            section("Properties", self.summary()),
            section("Evidence", self.properties.iter().enumerate().filter_map(evidence).collect()),
            section(
                "Assumptions",
                self.assumptions.iter().map(|own| self.assumption(own)).collect(),
            ),
            section("Invariants", self.invariants.iter().map(insight::invariants).collect()),
            section("Contracts", contracts.collect()),
            section(
                "Validity cores",
                self.cores.iter().map(|found| self.core_sets(found)).collect(),
            ),
            section("Cut sets", self.cuts.iter().map(|found| self.cut_sets(found)).collect()),
            section("Coverage", self.suite.iter().map(|own| self.obligations(own)).collect()),
            section("Requirements", self.requirements.iter().map(|own| self.matrix(own)).collect()),
            section("Source", listing.render()),
        ];
        let (title, style, body) = (escape(self.title), include_str!("style.css"), body.concat());
        format!(
            "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <title>{title}</title>\n<style>\n{style}</style></head>\n\
             <body><h1>{title}</h1>\n{body}</body></html>\n"
        )
    }

    /// A position, as a link to its line.
    fn link(&self, position: &Position) -> String {
        let file = self.sources.and_then(|sources| source::file_number(sources, position));
        let (file, line) = (file.unwrap_or(0), position.line);
        let name = if file == 0 { "line " } else { &format!("{}:", escape(&position.file)) };
        format!("<a href=\"#f{file}l{line}\">{name}{line}</a>")
    }

    fn summary(&self) -> String {
        let conditions = Conditions::new(self.properties);
        let row = |(number, property): (usize, &Property)| {
            let Property { name, kind, node, instance, position, verdict, time, .. } = property;
            let name = escape(name);
            let name = match has_evidence(property) {
                true => format!("<a href=\"#p{number}\">{name}</a>"),
                false => name.into_owned(),
            };
            let verdict = match conditions.of(property) {
                Some(condition) => {
                    format!("{}<br>{}", badge("conditional", None), escape(condition))
                }
                None => verdict_badge(verdict),
            };
            format!(
                "<tr><td>{verdict}<td>{name}<td>{}<td>{}<td>{}<td>{}<td class=\"number\">{:.3} s\n",
                kind.name(),
                escape(dotted(node, instance)),
                self.link(position),
                escape(text::method(property)),
                time.as_secs_f64()
            )
        };
        if self.properties.is_empty() {
            return String::new();
        }
        let rows: String = self.properties.iter().enumerate().map(row).collect();
        format!(
            "<p>{}</p>\n<table class=\"list\">\
             <tr><th>Verdict<th>Property<th>Kind<th>Node<th>Place<th>Method<th>Time\n{rows}</table>\n",
            text::counts(self.properties)
        )
    }

    fn elements<'e>(&self, elements: impl IntoIterator<Item = &'e Element>) -> String {
        let item = |element: &Element| {
            let (category, place) = (element.category.name(), self.link(&element.position));
            let (name, node) = (escape(&element.name), escape(&element.node));
            format!("<li>{category} <code>{name}</code> of {node}, {place}\n")
        };
        format!("<ul>\n{}</ul>\n", elements.into_iter().map(item).collect::<String>())
    }

    fn contract(&self, check: &ContractCheck) -> String {
        let is_good = match check.verdict {
            Realizability::Realizable => Some(true),
            Realizability::Unrealizable => Some(false),
            _ => None,
        };
        let (verdict, party) = (badge(check.verdict.name(), is_good), check.party.name());
        let (node, place) = (escape(&check.node), self.link(&check.position));
        let how = escape(super::explanation::method(check)).into_owned();
        let mut html = format!("<h3>{verdict} {party} of {node}</h3>\n<p>{place}; {how}</p>\n");
        for deadlock in check.groups.iter().filter_map(|group| group.deadlock.as_ref()) {
            html += &match deadlock {
                Err(why) => format!("<p>No deadlock is shown: {}</p>\n", escape(why.to_string())),
                Ok(deadlock) => format!(
                    "<p>In conflict at step {}:</p>\n{}<p>Broken by the best choice there:</p>\n{}{}",
                    deadlock.trace.steps.saturating_sub(1),
                    self.elements(&deadlock.conflict),
                    self.elements(&deadlock.violated),
                    waveform::render(&deadlock.trace, Mark::Last("deadlock"))
                ),
            };
        }
        if let Some(viable) = &check.viable {
            html += &format!("<p>Viable states:</p>\n<pre>{}</pre>\n", escape(viable));
        }
        html
    }

    /// The heading of a search, and then its first `sets`.
    fn search(
        &self,
        subject: &[usize],
        gap: Option<String>,
        sets: Vec<(String, String)>,
        count: usize,
    ) -> String {
        let name = |&property: &usize| escape(&self.properties[property].name);
        let mut html =
            format!("<h3>{}</h3>\n", subject.iter().map(name).collect::<Vec<_>>().join(", "));
        let is_complete = gap.is_none();
        html.extend(gap.map(|why| format!("<p>Incomplete: {}</p>\n", escape(why))));
        if count == 0 && is_complete {
            html += "<p>There is none.</p>\n";
        } else if count > sets.len() {
            html += &format!("<p>{count} found, of which {} are listed.</p>\n", sets.len());
        }
        for (title, body) in sets {
            let open = if count == 1 { " open" } else { "" };
            html += &format!("<details{open}><summary>{title}</summary>\n{body}</details>\n");
        }
        html
    }

    fn core_sets(&self, found: &Cores) -> String {
        let sets = found.cores.iter().take(MOST_SETS).zip(1..).map(|(core, number)| {
            let size = text::counted(core.elements.len(), "element");
            let quality = if core.is_minimal { "minimal" } else { "not shown to be minimal" };
            let elements = self.elements(core.elements.iter().map(|&at| &found.elements[at]));
            (format!("Core {number}: {size}, {quality}"), elements)
        });
        let gap = found.shortfall.as_ref().map(ToString::to_string);
        self.search(&found.properties, gap, sets.collect(), found.cores.len())
    }

    fn cut_sets(&self, found: &Cuts) -> String {
        let sets = found.cuts.iter().take(MOST_SETS).zip(1..).map(|(cut, number)| {
            let elements = self.elements(cut.elements.iter().map(|&at| &found.elements[at]));
            let title =
                format!("Cut set {number}: {}", text::counted(cut.elements.len(), "element"));
            (title, elements + &waveform::render(&cut.trace, Mark::Last("fails")))
        });
        let gap = found.shortfall.as_ref().map(ToString::to_string);
        self.search(&found.properties, gap, sets.collect(), found.cuts.len())
    }
}

fn has_evidence(property: &Property) -> bool {
    property.kind != CheckKind::NonVacuity
        && (property.trace.is_some() || property.argument.is_some() || property.obstacle.is_some())
}

fn evidence((number, property): (usize, &Property)) -> Option<String> {
    let mark = match &property.argument {
        Some(Argument::Lasso { loop_start } | Argument::ConeLasso { loop_start, .. }) => {
            Mark::Loop(*loop_start)
        }
        Some(_) => Mark::Goal("enters the set"),
        None if property.verdict == Verdict::Reachable => Mark::Goal("reached"),
        None => Mark::Last("fails"),
    };
    let (verdict, name) = (verdict_badge(&property.verdict), escape(&property.name));
    let mut html =
        has_evidence(property).then(|| format!("<h3 id=\"p{number}\">{verdict} {name}</h3>\n"))?;
    html.extend(property.trace.as_ref().map(|trace| insight::trace(property, trace, mark)));
    html += &insight::obstacle(property);
    let argument = property.argument.as_ref().map(|why| argument::text(why, property.depth));
    html.extend(argument.map(|text| format!("<pre>{}</pre>\n", escape(text))));
    Some(html)
}
