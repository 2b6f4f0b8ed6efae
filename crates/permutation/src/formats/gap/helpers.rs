//! Puts the helper files that a script reads into its text, so that a run holds all of its puzzle.

use super::lexer::{Kind, Lexer, Token};
use super::{read, script};

/// Helpers may read helpers, to this depth.
const MAX_DEPTH: usize = 8;

/// No more helpers are read once they hold so many bytes together.
const MAX_BYTES: usize = 16 << 20;

/// What a smaller helper counts for, so that many of them end quickly too.
const MIN_BYTES: usize = 4096;

/// Gives the text of the file with this name, if it can be read.
pub type ReadHelper<'a> = dyn FnMut(&str) -> Option<String> + 'a;

/// `text` with the statements of each helper in place of its `Read("helper.g")`. They take one line,
/// so the other lines keep their numbers. `None` if the script needs no helper.
pub fn with_helpers(text: &str, read_helper: &mut ReadHelper) -> Option<String> {
    let names_its_group = (text.contains("Group") || text.contains("Gen")) && read(text).is_ok();
    if !text.contains("Read") || names_its_group {
        return None;
    }
    let (mut lexer, mut helpers) = (Lexer::new(text), Helpers { read_helper, bytes: 0 });
    let (mut result, mut copied) = (String::new(), 0);
    while let Ok(Some(tokens)) = lexer.statement() {
        let Some(statements) = helpers.statements_read_by(&tokens, 0) else { continue };
        let offset = |token: &Token| token.text.as_ptr().addr().wrapping_sub(text.as_ptr().addr());
        let (start, end) = (offset(&tokens[0]), offset(&tokens[3]) + 1);
        let line_ends = "\n".repeat(text.get(start..end)?.matches('\n').count());
        result += &format!("{}{statements}{line_ends}", &text[copied..start]);
        copied = end;
    }
    (copied > 0).then(|| result + &text[copied..])
}

struct Helpers<'a, 'b> {
    read_helper: &'a mut ReadHelper<'b>,
    bytes: usize,
}

impl Helpers<'_, '_> {
    /// The statements of a helper on one line, if `tokens` read one that is GAP source text.
    fn statements_read_by(&mut self, tokens: &[Token], depth: usize) -> Option<String> {
        let [function, open, name, _] = tokens else { return None };
        let is_read = ["Read", "Reread"].contains(&&*function.text)
            && open.text == "("
            && name.kind == Kind::Quoted;
        let name = name.text.trim_matches('"');
        let is_source =
            [".g", ".gap", ".gd", ".gi"].iter().any(|end| name.to_lowercase().ends_with(end));
        if !is_read || !is_source || depth == MAX_DEPTH || self.bytes > MAX_BYTES {
            return None;
        }
        let text = (self.read_helper)(name)?;
        self.bytes += text.len().max(MIN_BYTES);
        let (mut lexer, mut line) = (Lexer::new(&text), String::new());
        while let Some(tokens) =
            lexer.statement().ok()?.filter(|tokens| !script::is_quit(&tokens[0]))
        {
            line += &self.statements_read_by(&tokens, depth + 1).unwrap_or_else(|| {
                Vec::from_iter(tokens.iter().map(|token| token.text.replace('\n', " "))).join(" ")
            });
            line += "; ";
        }
        Some(line)
    }
}
