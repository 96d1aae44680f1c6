//! XML elements, for every report that is written in XML.
//!
//! A user's text stays text, and stays on one line: some readers cut the document up by lines.

use quick_xml::Writer;
use quick_xml::events::attributes::Attribute;
use quick_xml::events::{BytesEnd, BytesStart, BytesText, Event};
use quick_xml::name::QName;

/// The first line of a document.
pub const DECLARATION: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";

/// An element with either text or other elements in it.
pub struct Element {
    start: BytesStart<'static>,
    text: Option<String>,
    children: Vec<Element>,
}

/// `text` with markup and line ends escaped. XML cannot hold other control characters at all.
fn escaped(text: &str) -> String {
    let is_illegal = |c| matches!(c, '\0'..='\u{1f}' | '\u{fffe}' | '\u{ffff}');
    let spaced = quick_xml::escape::escape(text).replace('\n', "&#10;").replace('\t', "&#9;");
    spaced.replace('\r', "&#13;").replace(is_illegal, "\u{fffd}")
}

impl Element {
    pub fn new(name: &'static str) -> Element {
        Element { start: BytesStart::new(name), text: None, children: Vec::new() }
    }

    /// An element that holds `text`.
    pub fn leaf(name: &'static str, text: impl ToString) -> Element {
        Element { text: Some(escaped(&text.to_string())), ..Element::new(name) }
    }

    /// An element that holds `text`, whose line ends stay as they are.
    pub fn lines(name: &'static str, text: &str) -> Element {
        let lines: Vec<String> = text.split('\n').map(escaped).collect();
        Element { text: Some(lines.join("\n")), ..Element::new(name) }
    }

    /// Adds an attribute.
    pub fn with(mut self, name: &str, value: impl ToString) -> Element {
        let value = escaped(&value.to_string()).into();
        self.start.push_attribute(Attribute { key: QName(name), value });
        self
    }

    /// Adds an attribute, if it has a value.
    pub fn with_some(self, name: &str, value: Option<impl ToString>) -> Element {
        value.into_iter().fold(self, |element, value| element.with(name, value))
    }

    /// Adds elements after those that it holds.
    pub fn holding(mut self, children: impl IntoIterator<Item = Element>) -> Element {
        self.children.extend(children);
        self
    }

    /// The whole element, indented, with a line end.
    pub fn render(&self) -> String {
        let mut events = Vec::new();
        self.add_events(&mut events);
        write(events)
    }

    /// The start and end tags alone, for a root whose contents are written as they come.
    pub fn tags(&self) -> (String, String) {
        (write([Event::Start(self.start.borrow())]), write([Event::End(self.end())]))
    }

    fn end(&self) -> BytesEnd<'_> {
        self.start.to_end()
    }

    fn add_events<'a>(&'a self, events: &mut Vec<Event<'a>>) {
        if self.text.is_none() && self.children.is_empty() {
            return events.push(Event::Empty(self.start.borrow()));
        }
        events.push(Event::Start(self.start.borrow()));
        events.extend(self.text.as_deref().map(|text| Event::Text(BytesText::from_escaped(text))));
        self.children.iter().for_each(|child| child.add_events(events));
        events.push(Event::End(self.end()));
    }
}

fn write<'a>(events: impl IntoIterator<Item = Event<'a>>) -> String {
    let mut writer = Writer::new_with_indent(Vec::new(), ' ', 2);
    // Writing to memory does not fail.
    events.into_iter().for_each(|event| drop(writer.write_event(event)));
    String::from_utf8_lossy(&writer.into_inner()).into_owned() + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text_on_one_line() {
        let hostile = "</A>\"&\n\u{1}é";
        let safe = "&lt;/A&gt;&quot;&amp;&#10;\u{fffd}é";
        let element = Element::new("A").with("x", hostile).holding([Element::leaf("B", hostile)]);
        assert_eq!(element.render(), format!("<A x=\"{safe}\">\n  <B>{safe}</B>\n</A>\n"));
    }
}
