//! The directives of the C preprocessor that models use: includes, macros and conditions on them.

use super::lexer::{self, Kind, Token};
use crate::collections::Map;
use crate::guard::{Fallible, refuse};
use crate::language::Includer;
use crate::source::{FileId, MAX_INPUT_BYTES, Sources, Span, decode};

const MOST_INCLUDES: usize = 10_000;
/// The deepest nesting of includes, and that of macros.
const DEEPEST: usize = 200;
const MOST_MACRO_TOKENS: usize = 10_000_000;

#[derive(Clone)]
struct Macro {
    parameters: Option<Vec<String>>,
    body: Vec<Token>,
}

/// An `#ifdef` or `#ifndef` whose `#endif` is still to come.
struct Condition {
    is_met: bool,
    span: Span,
}

struct Preprocessor<'a, 'b> {
    sources: &'a mut Sources,
    includer: &'a mut Includer<'b>,
    macros: Map<String, Macro>,
    /// The files that are being read, and the macros that are being replaced.
    open_files: Vec<FileId>,
    open_macros: Vec<String>,
    included_files: usize,
    included_bytes: usize,
    macro_tokens: usize,
}

/// The tokens of `file` with its directives carried out, and then an end.
pub fn expand(
    sources: &mut Sources,
    file: FileId,
    includer: &mut Includer,
) -> Fallible<Vec<Token>> {
    let mut preprocessor = Preprocessor {
        sources,
        includer,
        macros: Map::default(),
        open_files: Vec::new(),
        open_macros: Vec::new(),
        included_files: 0,
        included_bytes: 0,
        macro_tokens: 0,
    };
    let mut output = Vec::new();
    preprocessor.read(file, &mut output)?;
    Ok(output)
}

impl Preprocessor<'_, '_> {
    fn text(&self, token: Token) -> &str {
        self.sources.slice(token.spelling)
    }

    /// Adds the tokens of `file`, and then an end.
    fn read(&mut self, file: FileId, output: &mut Vec<Token>) -> Fallible<()> {
        self.open_files.push(file);
        let tokens = lexer::tokens(self.sources, file, &|_| true)?;
        let mut conditions: Vec<Condition> = Vec::new();
        let mut rest = &tokens[..];
        while !rest.is_empty() {
            let is_read = conditions.iter().all(|condition| condition.is_met);
            let plain = rest.iter().take_while(|token| token.kind != Kind::Directive).count();
            if is_read {
                self.replace(&rest[..plain], output)?;
            }
            let Some((&directive, after)) = rest[plain..].split_first() else { break };
            let end = self.line_end(directive.span);
            let is_on_line = |token: &&Token| token.kind != Kind::End && token.span.start < end;
            let line;
            (line, rest) = after.split_at(after.iter().take_while(is_on_line).count());
            self.obey(directive, line, &mut conditions, output)?;
        }
        self.open_files.pop();
        conditions.pop().map_or(Ok(()), |open| refuse(open.span, "this has no `#endif`"))
    }

    /// Where the line of `span` ends. A backslash continues it.
    fn line_end(&self, span: Span) -> u32 {
        let rest = &self.sources.text(span.file)[span.start as usize..];
        let mut ends = rest.match_indices('\n').filter(|&(at, _)| !rest[..at].ends_with('\\'));
        span.start + ends.next().map_or(rest.len(), |(at, _)| at) as u32
    }

    fn obey(
        &mut self,
        directive: Token,
        line: &[Token],
        conditions: &mut Vec<Condition>,
        output: &mut Vec<Token>,
    ) -> Fallible<()> {
        let (span, word) = (directive.span, self.text(directive)[1..].trim_start().to_owned());
        let name = line.first().filter(|token| token.kind == Kind::Word);
        match (&word[..], name.map(|&token| self.text(token).to_owned())) {
            ("ifdef" | "ifndef", Some(name)) => {
                let is_met = self.macros.contains_key(&name) == (word == "ifdef");
                conditions.push(Condition { is_met, span });
            }
            ("else" | "endif", _) => {
                let Some(open) = conditions.pop() else {
                    return refuse(span, format!("this `#{word}` has no `#ifdef`"));
                };
                conditions
                    .extend((word == "else").then_some(Condition { is_met: !open.is_met, span }));
            }
            ("include" | "define" | "undef", _) if conditions.iter().any(|own| !own.is_met) => {}
            ("include", _) => match line {
                [path, after @ ..] if path.kind == Kind::Quoted => {
                    self.include(span.file, *path, output)?;
                    self.replace(after, output)?;
                }
                _ => return refuse(span, "expected a file name in double quotes after `#include`"),
            },
            ("define", Some(name)) => {
                let definition = self.definition(line)?;
                self.macros.insert(name, definition);
            }
            ("undef", Some(name)) => drop(self.macros.remove(&name)),
            ("ifdef" | "ifndef" | "define" | "undef", None) => {
                return refuse(span, format!("expected a name after `#{word}`"));
            }
            _ => return refuse(span, format!("`#{word}` is not supported")),
        }
        Ok(())
    }

    fn include(&mut self, from: FileId, token: Token, output: &mut Vec<Token>) -> Fallible<()> {
        let path = self.sources.slice(token.spelling).trim_matches('"');
        let (name, contents) = match (self.includer)(self.sources.name(from), path) {
            Ok(found) => found,
            Err(cause) => return refuse(token.span, format!("cannot include `{path}`: {cause}")),
        };
        if self.open_files.iter().any(|&open| self.sources.name(open) == name) {
            return refuse(token.span, format!("`{path}` includes itself"));
        }
        self.included_files += 1;
        self.included_bytes += contents.len();
        if self.included_files > MOST_INCLUDES
            || self.open_files.len() > DEEPEST
            || self.included_bytes > MAX_INPUT_BYTES
        {
            return refuse(token.span, "the includes exceed 10,000 files, 200 levels or 256 MB");
        }
        let included = self.sources.add(name, decode(contents));
        self.read(included, output)?;
        output.pop();
        Ok(())
    }

    /// The macro of a `line` that starts with its name.
    fn definition(&self, line: &[Token]) -> Fallible<Macro> {
        let opens =
            |&token: &Token| self.text(token) == "(" && token.span.start == line[0].span.end;
        if !line.get(1).is_some_and(opens) {
            return Ok(Macro { parameters: None, body: line[1..].to_vec() });
        }
        let (arguments, body) = self.arguments(line[0].span, &line[2..])?;
        let name = |argument: &&[Token]| match **argument {
            [only] if only.kind == Kind::Word => Ok(self.text(only).to_owned()),
            _ => refuse(line[0].span, "the parameters of a macro must be names"),
        };
        let parameters = Some(arguments.iter().map(name).collect::<Fallible<_>>()?);
        Ok(Macro { parameters, body: body.to_vec() })
    }

    /// The arguments at the start of `tokens`, and what follows their closing parenthesis.
    fn arguments<'t>(
        &self,
        span: Span,
        tokens: &'t [Token],
    ) -> Fallible<(Vec<&'t [Token]>, &'t [Token])> {
        let mut arguments = Vec::new();
        let mut start = 0;
        let mut depth = 0;
        for (at, &token) in tokens.iter().enumerate() {
            match (self.text(token), depth) {
                (",", 0) => arguments.push(&tokens[std::mem::replace(&mut start, at + 1)..at]),
                (")", 0) => {
                    arguments.extend((at > 0).then(|| &tokens[start..at]));
                    return Ok((arguments, &tokens[at + 1..]));
                }
                ("(", _) => depth += 1,
                (")", _) => depth -= 1,
                _ => {}
            }
        }
        refuse(span, "the arguments of this macro never end")
    }

    /// `tokens`, with each word cut at its hyphens if a piece is one of `names`: to the C
    /// preprocessor, `N-1` is three tokens.
    fn cut(&self, tokens: &[Token], is_name: impl Fn(&str) -> bool) -> Vec<Token> {
        let mut pieces = Vec::new();
        for &token in tokens {
            let text = self.text(token);
            if token.kind != Kind::Word || !text.split('-').any(&is_name) {
                pieces.push(token);
                continue;
            }
            let mut start = token.spelling.start;
            let mut push = |kind, length: usize| {
                let spelling = Span { start, end: start + length as u32, ..token.spelling };
                pieces.push(Token { kind, spelling, ..token });
                start = spelling.end;
            };
            for (position, piece) in text.split('-').enumerate() {
                if position > 0 {
                    push(Kind::Mark, 1);
                }
                let is_integer = piece.bytes().all(|byte| byte.is_ascii_digit());
                push(if is_integer { Kind::Integer } else { Kind::Word }, piece.len());
            }
        }
        pieces
    }

    /// Adds `tokens` with their macros replaced.
    fn replace(&mut self, tokens: &[Token], output: &mut Vec<Token>) -> Fallible<()> {
        if self.macros.is_empty() {
            output.extend(tokens);
            return Ok(());
        }
        let tokens = self.cut(tokens, |piece| self.macros.contains_key(piece));
        let mut rest = &tokens[..];
        while let Some((&token, after)) = rest.split_first() {
            rest = after;
            let name = self.text(token);
            let is_called = rest.first().is_some_and(|&next| self.text(next) == "(");
            let applies = |own: &&Macro| {
                (own.parameters.is_none() || is_called)
                    && self.open_macros.iter().all(|open| open != name)
            };
            let Some(used) = self.macros.get(name).filter(applies).cloned() else {
                output.push(token);
                continue;
            };
            let mut arguments = Vec::new();
            if used.parameters.is_some() {
                (arguments, rest) = self.arguments(token.span, &rest[1..])?;
            }
            self.call(token, &used, &arguments, output)?;
        }
        Ok(())
    }

    fn call(
        &mut self,
        name: Token,
        used: &Macro,
        arguments: &[&[Token]],
        output: &mut Vec<Token>,
    ) -> Fallible<()> {
        let parameters = used.parameters.as_deref().unwrap_or(&[]);
        if parameters.len() != arguments.len() {
            let (wanted, given) = (parameters.len(), arguments.len());
            return refuse(
                name.span,
                format!("this macro has {wanted} parameters, but is given {given}"),
            );
        }
        if self.open_macros.len() > DEEPEST {
            return refuse(name.span, "macros are nested more than 200 deep");
        }
        // An argument may use the macro itself, so this entry only counts the depth.
        self.open_macros.push(String::new());
        let mut body = Vec::new();
        for token in self.cut(&used.body, |piece| parameters.iter().any(|own| own == piece)) {
            let before = body.len();
            match parameters.iter().position(|parameter| parameter == self.text(token)) {
                Some(position) => self.replace(arguments[position], &mut body)?,
                None => body.push(Token { span: name.span, ..token }),
            }
            self.macro_tokens += 1 + body.len() - before;
            if self.macro_tokens > MOST_MACRO_TOKENS {
                return refuse(name.span, "the macros exceed the limit of 10 million tokens");
            }
        }
        self.open_macros.pop();
        self.open_macros.push(self.text(name).to_owned());
        self.replace(&body, output)?;
        self.open_macros.pop();
        Ok(())
    }
}
