//! Quotes, escapes, variables and substitutions within one word.

use brush_parser::{
    ParserOptions,
    word::{self, Parameter, ParameterExpr, TildeExpr, WordPiece, WordPieceWithSource},
};

use super::scope::Scope;

/// Stands for text that only running the script would tell.
pub const UNKNOWN: char = char::REPLACEMENT_CHARACTER;

/// No variable makes a word longer than this, or `a=$a$a` could fill the memory.
pub const MAX_EXPANDED_BYTES: usize = 4096;

/// A word as its program will get it.
#[derive(Default)]
pub struct Expanded {
    pub text: String,
    /// The scripts of its command substitutions.
    pub scripts: Vec<String>,
}

impl Expanded {
    pub fn word(raw: &str, scope: &Scope) -> Self {
        if let Some(script) = substituted_here_document(raw) {
            return Self { text: UNKNOWN.into(), scripts: vec![script.to_owned()] };
        }
        Self::of(word::parse(raw, &ParserOptions::default()).ok(), scope)
    }

    pub fn here_document(raw: &str, scope: &Scope) -> Self {
        Self::of(word::parse_heredoc(raw, &ParserOptions::default()).ok(), scope)
    }

    fn of(pieces: Option<Vec<WordPieceWithSource>>, scope: &Scope) -> Self {
        let mut expanded = Self::default();
        match pieces {
            Some(pieces) => expanded.append(pieces, scope),
            None => expanded.text.push(UNKNOWN),
        }
        expanded
    }

    fn append(&mut self, pieces: Vec<WordPieceWithSource>, scope: &Scope) {
        for WordPieceWithSource { piece, .. } in pieces {
            match piece {
                WordPiece::Text(text)
                | WordPiece::SingleQuotedText(text)
                | WordPiece::AnsiCQuotedText(text) => self.text.push_str(&text),
                WordPiece::EscapeSequence(escape) => self.text.extend(escape.chars().skip(1)),
                WordPiece::DoubleQuotedSequence(inner)
                | WordPiece::GettextDoubleQuotedSequence(inner) => self.append(inner, scope),
                WordPiece::TildeExpansion(TildeExpr::Home) => self.append_variable("HOME", scope),
                WordPiece::ParameterExpansion(ParameterExpr::Parameter {
                    parameter: Parameter::Named(name),
                    indirect: false,
                }) => self.append_variable(&name, scope),
                WordPiece::CommandSubstitution(script)
                | WordPiece::BackquotedCommandSubstitution(script) => {
                    self.scripts.push(script);
                    self.text.push(UNKNOWN);
                }
                _ => self.text.push(UNKNOWN),
            }
        }
    }

    fn append_variable(&mut self, name: &str, scope: &Scope) {
        let fits = |value: &String| self.text.len() + value.len() <= MAX_EXPANDED_BYTES;
        match scope.variable(name).filter(fits) {
            Some(value) => self.text.push_str(&value),
            None => self.text.push(UNKNOWN),
        }
    }
}

/// The script in `"$(cat <<EOF … EOF)"`, as agents write commit messages. The word parser knows no
/// here-documents, and would read the message's brackets and backquotes as shell syntax.
fn substituted_here_document(raw: &str) -> Option<&str> {
    let script = raw.strip_prefix("\"$(")?.strip_suffix(")\"")?;
    script.lines().next()?.contains("<<").then_some(script)
}
