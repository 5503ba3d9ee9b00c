//! Where a value of the manifest ends. The parser tells only where it begins.

use std::cmp::Ordering;

use super::values::Position;

const MAX_CITED_LINES: usize = 200;

/// How each line begins, unless it is blank or a comment.
#[derive(Debug)]
pub struct Outline(Vec<Option<Opening>>);

#[derive(Debug, Clone, Copy, PartialEq)]
struct Opening {
    column: usize,
    character: char,
}

impl Outline {
    pub fn of(source: &str) -> Self {
        let opening = |line: &str| {
            let content = line.trim_start();
            let character = content.chars().next().filter(|&first| first != '#')?;
            Some(Opening { column: line.len() - content.len() + 1, character })
        };
        Self(source.lines().map(opening).collect())
    }

    pub fn last_line(&self, Position { line, column }: Position) -> usize {
        let first = self.0.get(line.saturating_sub(1)).copied().flatten();
        let is_list = first == Some(Opening { column, character: '-' });
        let continues = |opening: Opening| match opening.column.cmp(&column) {
            Ordering::Greater => true,
            Ordering::Equal if is_list => opening.character == '-',
            Ordering::Equal => opening.character != '{',
            Ordering::Less => false,
        };
        let below = self.0.iter().enumerate().skip(line).take(MAX_CITED_LINES - 1);
        let filled = below.filter_map(|(index, opening)| Some((index + 1, (*opening)?)));
        filled.take_while(|&(_, opening)| continues(opening)).last().map_or(line, |(last, _)| last)
    }

    pub fn bytes(&self) -> usize {
        size_of_val(self.0.as_slice())
    }
}
