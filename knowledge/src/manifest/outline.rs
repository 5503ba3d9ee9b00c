//! Where a value of the manifest ends. The parser tells only where it begins.

use std::{cmp::Ordering, ops::RangeInclusive};

use super::values::Position;

const MAX_CITED_LINES: usize = 200;

/// How each line begins, unless it is blank or a comment.
#[derive(Debug)]
pub struct Outline(Vec<Option<Opening>>);

#[derive(Debug, Clone, Copy)]
struct Opening {
    column: usize,
    character: char,
}

impl Outline {
    pub fn of(source: &str) -> Self {
        let opening = |line: &str| {
            let content = line.trim_start();
            let character = content.chars().next().filter(|&first| first != '#')?;
            let column = line[..line.len() - content.len()].chars().count() + 1;
            Some(Opening { column, character })
        };
        Self(source.lines().map(opening).collect())
    }

    /// Of the value of a key.
    pub fn lines_of_part(&self, start: Position) -> RangeInclusive<usize> {
        match self.0.get(start.line.saturating_sub(1)) {
            Some(&Some(Opening { column, character: '-' })) => {
                self.lines(Position { column, ..start }, |first| first == '-')
            }
            _ => self.lines_of_entry(start),
        }
    }

    /// Of a mapping in a list.
    pub fn lines_of_entry(&self, start: Position) -> RangeInclusive<usize> {
        self.lines(start, |first| first != '{')
    }

    /// `goes_on` tells by its first character whether a line at the value's own column is in it.
    fn lines(
        &self,
        Position { line, column }: Position,
        goes_on: fn(char) -> bool,
    ) -> RangeInclusive<usize> {
        let continues = |opening: Opening| match opening.column.cmp(&column) {
            Ordering::Greater => true,
            Ordering::Equal => goes_on(opening.character),
            Ordering::Less => false,
        };
        let below = self.0.iter().enumerate().skip(line).take(MAX_CITED_LINES - 1);
        let filled = below.filter_map(|(index, opening)| Some((index + 1, (*opening)?)));
        let inside = filled.take_while(|&(_, opening)| continues(opening));
        line..=inside.last().map_or(line, |(last, _)| last)
    }

    pub fn bytes(&self) -> usize {
        size_of_val(self.0.as_slice())
    }
}
