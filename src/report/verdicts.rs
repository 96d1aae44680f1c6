//! The lines that a monitor prints, made without formatting numbers, since there may be millions.

use crate::rv::Verdict;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// `1, unknown`
    Plain,
    /// The same, with NuRV's words.
    Nurv,
    /// An object on each line.
    Json,
}

/// NuRV's word for a verdict.
pub fn nurv_word(verdict: Verdict) -> &'static str {
    if verdict == Verdict::OutOfModel { "error" } else { verdict.name() }
}

pub struct Lines {
    text: Vec<u8>,
    /// The last line. The number of its step ends at `number_end`, and its verdict is `last`.
    line: Vec<u8>,
    number_end: usize,
    last: Verdict,
    /// By verdict: the rest of a line.
    tails: [String; 4],
}

impl Lines {
    pub fn new(style: Style) -> Lines {
        let verdicts = [Verdict::Unknown, Verdict::True, Verdict::False, Verdict::OutOfModel];
        let tails = verdicts.map(|verdict| match style {
            Style::Plain => format!(", {}\n", verdict.name()),
            Style::Nurv => format!(", {}\n", nurv_word(verdict)),
            Style::Json => format!(",\"verdict\":\"{}\"}}\n", verdict.name()),
        });
        let head = if style == Style::Json { "{\"step\":0" } else { "0" };
        let last = Verdict::Unknown;
        let line = [head, &tails[last as usize]].concat().into_bytes();
        Lines { text: Vec::new(), line, number_end: head.len(), last, tails }
    }

    /// Adds the line of the next step.
    #[inline]
    pub fn push(&mut self, verdict: Verdict) {
        if verdict != self.last {
            self.last = verdict;
            self.line.truncate(self.number_end);
            self.line.extend_from_slice(self.tails[verdict as usize].as_bytes());
        }
        let mut end = self.number_end;
        while end > 0 && self.line[end - 1] == b'9' {
            end -= 1;
            self.line[end] = b'0';
        }
        match self.line[..end].last_mut() {
            Some(digit @ b'0'..=b'8') => *digit += 1,
            _ => {
                self.line.insert(end, b'1');
                self.number_end += 1;
            }
        }
        self.text.extend_from_slice(&self.line);
    }

    /// Passes the lines since the last call to `print`.
    pub fn drain(&mut self, print: impl FnOnce(&str)) {
        print(std::str::from_utf8(&self.text).expect("it is made of whole strings"));
        self.text.clear();
    }
}

/// Says that a step has no sure verdict, for the requirement `name` if there are several.
pub fn doubtful(step: u64, name: Option<&str>, reason: &str) -> String {
    let name = name.map_or(String::new(), |name| format!(", `{}`", super::text::printable(name)));
    format!(
        "warning: step {step}{name}: {reason}, so `unknown` may stand for another verdict from here on\n"
    )
}

pub const VACUOUS: &str =
    "warning: the assumption has no fair run, so every trace is out of model\n";
