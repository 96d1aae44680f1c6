//! The program's text, with each element coloured by its part in the results.

use std::collections::BTreeMap;

use quick_xml::escape::escape;

use super::{Page, verdict_badge};
use crate::analysis::Element;
use crate::analysis::testing::{Obligation, Status};
use crate::mc::cores::Need;
use crate::source::{Position, Sources};

/// What an element is to the results. Where it is several things, the first of these shows.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Colour {
    Open,
    Infeasible,
    Covered,
    Conflict,
    Must,
    May,
    Used,
    Undetermined,
    Irrelevant,
}

impl Colour {
    /// Its class, and its entry in the legend.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Colour::Open => ("conflict", "with an open obligation"),
            Colour::Infeasible => ("may", "with an infeasible obligation"),
            Colour::Covered => ("must", "covered"),
            Colour::Conflict => ("conflict", "in a conflict or a cut set"),
            Colour::Must => ("must", "MUST: in every core"),
            Colour::May => ("may", "MAY: in some cores"),
            Colour::Used => ("used", "in a core that was found"),
            Colour::Undetermined => ("undetermined", "not determined"),
            Colour::Irrelevant => ("irrelevant", "irrelevant: in no core"),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    line: usize,
    column: usize,
}

/// Text that has a colour.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Extent {
    file: usize,
    start: Place,
    end: Place,
}

pub struct Listing<'a> {
    sources: Option<&'a Sources>,
    colours: BTreeMap<Extent, Colour>,
    /// By file and line: the verdicts of the properties there, each once.
    badges: BTreeMap<(usize, usize), Vec<String>>,
}

pub fn file_number(sources: &Sources, position: &Position) -> Option<usize> {
    sources.files().position(|file| sources.name(file) == position.file)
}

impl<'a> Listing<'a> {
    pub fn new(page: &Page<'a>) -> Self {
        let (colours, badges) = Default::default();
        let mut listing = Listing { sources: page.sources, colours, badges };
        for found in page.cores {
            let mut is_used = vec![false; found.elements.len()];
            found.cores.iter().flat_map(|core| &core.elements).for_each(|&at| is_used[at] = true);
            for ((element, need), is_used) in found.elements.iter().zip(&found.needs).zip(is_used) {
                let colour = match need {
                    Need::Must => Colour::Must,
                    Need::May => Colour::May,
                    Need::Irrelevant => Colour::Irrelevant,
                    Need::Undetermined if is_used => Colour::Used,
                    Need::Undetermined => Colour::Undetermined,
                };
                listing.paint(element, colour);
            }
        }
        let cuts = page.cuts.iter().flat_map(|found| {
            found.cuts.iter().flat_map(|cut| &cut.elements).map(|&at| &found.elements[at])
        });
        let groups = page.contracts.iter().flat_map(|check| &check.groups);
        let deadlocks = groups.filter_map(|group| group.deadlock.as_ref()?.as_ref().ok());
        for element in deadlocks.flat_map(|deadlock| &deadlock.conflict).chain(cuts) {
            listing.paint(element, Colour::Conflict);
        }
        for Obligation { start, end, status, .. } in page.suite.iter().flat_map(|s| &s.obligations)
        {
            let colour = match status {
                Status::Covered { .. } => Colour::Covered,
                Status::Infeasible { .. } => Colour::Infeasible,
                Status::Open(_) | Status::InternalError(_) => Colour::Open,
            };
            listing.paint_between([start, end], colour);
        }
        for property in page.properties {
            if let Some(file) = listing.file_of(&property.position) {
                let badges = listing.badges.entry((file, property.position.line)).or_default();
                let badge = verdict_badge(&property.verdict);
                badges.extend((!badges.contains(&badge)).then_some(badge));
            }
        }
        listing
    }

    fn file_of(&self, position: &Position) -> Option<usize> {
        file_number(self.sources?, position)
    }

    fn paint(&mut self, element: &Element, colour: Colour) {
        self.paint_between(element.extent.each_ref(), colour);
    }

    fn paint_between(&mut self, extent: [&Position; 2], colour: Colour) {
        let [start, end] = extent.map(|own| Place { line: own.line, column: own.column });
        if let Some(file) = self.file_of(extent[0]) {
            let known = self.colours.entry(Extent { file, start, end }).or_insert(colour);
            *known = colour.min(*known);
        }
    }

    pub fn render(&self) -> String {
        let Some(sources) = self.sources else { return String::new() };
        let mut used: Vec<Colour> = self.colours.values().copied().collect();
        used.sort_unstable();
        used.dedup();
        let entry = |(class, meaning)| format!("<span class=\"{class}\">{meaning}</span> ");
        let legend: String = used.into_iter().map(Colour::names).map(entry).collect();
        let mut html =
            if legend.is_empty() { legend } else { format!("<p class=\"legend\">{legend}</p>\n") };
        for (number, file) in sources.files().enumerate() {
            let (name, lines) =
                (escape(sources.name(file)), self.lines(number, sources.text(file)));
            html += &format!("<h3>{name}</h3>\n<pre class=\"source\">{lines}</pre>\n");
        }
        html
    }

    /// The numbered lines of a file. Where elements nest, as a call in an equation, the inner shows.
    fn lines(&self, file: usize, text: &str) -> String {
        let mut ahead = self.colours.iter().filter(|(extent, _)| extent.file == file).peekable();
        let (mut html, mut open) = (String::new(), Vec::<(Place, Colour)>::new());
        for (line, number) in text.lines().zip(1..) {
            let mut characters = Vec::new();
            for (character, column) in line.chars().zip(1..) {
                let here = Place { line: number, column };
                while let Some((extent, &colour)) = ahead.next_if(|(own, _)| own.start <= here) {
                    open.push((extent.end, colour));
                }
                open.retain(|&(end, _)| end > here);
                characters.push((open.iter().min().map(|innermost| innermost.1), character));
            }
            html += &format!("<i id=\"f{file}l{number}\">{number}</i>");
            for run in characters.chunk_by(|a, b| a.0 == b.0) {
                let text = escape(run.iter().map(|entry| entry.1).collect::<String>());
                match run[0].0 {
                    Some(colour) => {
                        html += &format!("<span class=\"{}\">{text}</span>", colour.names().0)
                    }
                    None => html += &text,
                }
            }
            html.extend(
                self.badges
                    .get(&(file, number))
                    .into_iter()
                    .flatten()
                    .map(|badge| format!(" {badge}")),
            );
            html.push('\n');
        }
        html
    }
}
