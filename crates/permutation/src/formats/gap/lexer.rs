//! Splits GAP source text into tokens, and the tokens into top-level statements.

use std::borrow::Cow;

use crate::formats::{At, Fault};

/// The deepest that brackets and blocks may nest.
pub const MAX_NESTING: usize = 32;

const MAX_STATEMENT_TOKENS: usize = 1 << 22;

const KEYWORDS: &[&str] = &[
    "and", "break", "continue", "do", "elif", "else", "end", "fi", "for", "function", "if", "in",
    "local", "mod", "not", "od", "or", "repeat", "return", "then", "until", "while",
];

/// What opens a bracket or a block, and what closes it.
const PAIRS: [(&str, &str); 7] = [
    ("(", ")"),
    ("[", "]"),
    ("{", "}"),
    ("function", "end"),
    ("if", "fi"),
    ("do", "od"),
    ("repeat", "until"),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Name,
    Integer,
    /// A string or a character, with its quotes.
    Quoted,
    /// A keyword, an operator or a bracket.
    Syntax,
}

#[derive(Debug, Clone)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: Cow<'a, str>,
    pub line: usize,
}

/// The text of the token at `index`, or "" if there is none.
pub fn text_at<'a>(tokens: &'a [Token], index: usize) -> &'a str {
    tokens.get(index).map_or("", |token| &token.text)
}

/// The index after the bracket or block that opens at `open`.
pub fn skip_nested(tokens: &[Token], open: usize) -> usize {
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate().skip(open) {
        depth += i32::from(PAIRS.iter().any(|pair| pair.0 == token.text));
        depth -= i32::from(PAIRS.iter().any(|pair| pair.1 == token.text));
        if depth <= 0 {
            return index + 1;
        }
    }
    tokens.len()
}

pub struct Lexer<'a> {
    rest: &'a str,
    line: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: text, line: 1 }
    }

    /// The next top-level statement without its semicolon. Its brackets and blocks are balanced.
    pub fn statement(&mut self) -> Result<Option<Vec<Token<'a>>>, Fault> {
        let mut tokens: Vec<Token> = Vec::new();
        let mut closers: Vec<&str> = Vec::new();
        while let Some(token) = self.token()? {
            let (text, line) = (&*token.text, token.line);
            if text == ";" && closers.is_empty() {
                if tokens.is_empty() {
                    continue;
                }
                break;
            }
            if token.kind == Kind::Syntax {
                track_nesting(&mut closers, text).at(line)?;
            } else if tokens.last().is_some_and(ends_operand) && !follows_parameters(&tokens) {
                let expected = if closers.is_empty() { "\";\"" } else { "\",\" or \";\"" };
                let found: String = text.chars().take(40).collect();
                return Err(format!("expected {expected}, found {found:?}")).at(line);
            }
            if tokens.len() == MAX_STATEMENT_TOKENS {
                return Err(format!("a statement has more than {MAX_STATEMENT_TOKENS} tokens"))
                    .at(line);
            }
            tokens.push(token);
        }
        if let (Some(closer), Some(first)) = (closers.last(), tokens.first()) {
            return Err(format!("the file ends in this statement; expected {closer:?}"))
                .at(first.line);
        }
        Ok((!tokens.is_empty()).then_some(tokens))
    }

    pub fn token(&mut self) -> Result<Option<Token<'a>>, Fault> {
        self.skip_blanks();
        let line = self.line;
        let Some(first) = self.rest.chars().next() else { return Ok(None) };
        if first == '"' || first == '\'' {
            let length = quoted_length(self.rest);
            let length = length.ok_or(format!("this {first} has no closing {first}")).at(line)?;
            return Ok(Some(Token { kind: Kind::Quoted, text: self.take(length).into(), line }));
        }
        let length = word_length(self.rest);
        if length == 0 {
            let is_pair = [":=", "..", "->"].iter().any(|pair| self.rest.starts_with(pair));
            let text = self.take(if is_pair { 2 } else { first.len_utf8() }).into();
            return Ok(Some(Token { kind: Kind::Syntax, text, line }));
        }
        // GAP wraps a long line with a backslash, even within a number.
        let word = self.take(length);
        let text: Cow<str> =
            if word.contains('\n') { word.replace("\\\n", "").into() } else { word.into() };
        let kind = if text.bytes().all(|byte| byte.is_ascii_digit()) {
            Kind::Integer
        } else if KEYWORDS.contains(&&*text) {
            Kind::Syntax
        } else {
            Kind::Name
        };
        Ok(Some(Token { kind, text, line }))
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        self.line += taken.bytes().filter(|&byte| byte == b'\n').count();
        taken
    }

    /// Skips white space, comments, line continuations and the prompts of a pasted session.
    fn skip_blanks(&mut self) {
        loop {
            let length = if self.rest.starts_with('#') {
                self.rest.find('\n').unwrap_or(self.rest.len())
            } else if let Some(blank) =
                ["\\\n", "gap> ", "\n> "].iter().find(|blank| self.rest.starts_with(**blank))
            {
                blank.len()
            } else {
                match self.rest.chars().next() {
                    Some(next) if next.is_whitespace() => next.len_utf8(),
                    _ => return,
                }
            };
            self.take(length);
        }
    }
}

fn track_nesting(closers: &mut Vec<&'static str>, text: &str) -> Result<(), String> {
    let in_brackets = closers.last().is_some_and(|closer| closer.len() == 1);
    if let Some((_, closer)) = PAIRS.iter().find(|pair| pair.0 == text) {
        if closers.len() == MAX_NESTING {
            return Err(format!("brackets nest more than {MAX_NESTING} deep"));
        }
        closers.push(closer);
    } else if PAIRS.iter().any(|pair| pair.1 == text) || text == ";" && in_brackets {
        match closers.pop() {
            Some(closer) if closer == text => {}
            Some(closer) if in_brackets => {
                return Err(format!("expected \",\" or {closer:?}, found {text:?}"));
            }
            Some(closer) => return Err(format!("expected {closer:?}, found {text:?}")),
            None => return Err(format!("{text:?} has no opening bracket or keyword")),
        }
    }
    Ok(())
}

fn ends_operand(token: &Token) -> bool {
    token.kind != Kind::Syntax || [")", "]", "}", "end", "fi", "od"].contains(&&*token.text)
}

/// True if `tokens` end with `function(a, b)`, which a statement may follow directly.
fn follows_parameters(tokens: &[Token]) -> bool {
    let Some((last, before)) = tokens.split_last() else { return false };
    let open = before.iter().rposition(|token| token.text == "(");
    last.text == ")" && open.is_some_and(|open| text_at(tokens, open.wrapping_sub(1)) == "function")
}

/// The length of the name or number that `text` begins with. A backslash escapes any character.
fn word_length(text: &str) -> usize {
    let mut characters = text.char_indices();
    while let Some((offset, character)) = characters.next() {
        match character {
            '\\' => drop(characters.next()),
            '_' | '@' => {}
            _ if character.is_alphanumeric() => {}
            _ => return offset,
        }
    }
    text.len()
}

/// The length of the string or character literal that `text` begins with, if it is closed.
fn quoted_length(text: &str) -> Option<usize> {
    const TRIPLE: &str = "\"\"\"";
    if let Some(body) = text.strip_prefix(TRIPLE) {
        return Some(body.find(TRIPLE)? + 2 * TRIPLE.len());
    }
    if text.starts_with("'''") {
        return Some(3);
    }
    let quote = text.as_bytes()[0];
    let mut bytes = text.bytes().enumerate().skip(1);
    while let Some((offset, byte)) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            _ if byte == quote => return Some(offset + 1),
            // GAP ends a literal with its line. Reading on could swallow the statements below.
            b'\n' => return None,
            _ => {}
        }
    }
    None
}
