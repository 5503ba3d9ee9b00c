//! RFC 8259 by recursive descent. The depth limit bounds the recursion.

use super::{Json, JsonError, Kind, Member, Text};

pub(super) fn document(text: &str, max_depth: usize) -> Result<Json<'_>, JsonError> {
    let mut parser = Parser { text, offset: 0 };
    let value = parser.value(max_depth)?;
    parser.skip_space();
    match parser.peek() {
        None => Ok(value),
        Some(_) => Err(parser.expected("the end")),
    }
}

pub(super) fn prefix(text: &str, max_depth: usize) -> (Result<Json<'_>, JsonError>, usize) {
    let mut parser = Parser { text, offset: 0 };
    (parser.value(max_depth), parser.offset)
}

struct Parser<'a> {
    text: &'a str,
    offset: usize,
}

impl<'a> Parser<'a> {
    fn value(&mut self, levels_left: usize) -> Result<Json<'a>, JsonError> {
        self.skip_space();
        let start = self.offset;
        let inner_levels = levels_left.checked_sub(1).ok_or(JsonError::TooDeep);
        let mut depth = 0;
        let kind = match self.peek() {
            Some(b'{') => {
                let levels = inner_levels?;
                let members = self.list(b'}', "',' or '}'", |parser| parser.member(levels))?;
                refuse_repeats(&members)?;
                depth = 1 + members.iter().map(|(_, value)| value.depth).max().unwrap_or(0);
                Kind::Object(members)
            }
            Some(b'[') => {
                let levels = inner_levels?;
                let items = self.list(b']', "',' or ']'", |parser| parser.value(levels))?;
                depth = 1 + items.iter().map(|item| item.depth).max().unwrap_or(0);
                Kind::Array(items)
            }
            Some(b'"') => Kind::String(self.string()?),
            Some(b'-' | b'0'..=b'9') => self.number()?,
            _ if self.eat_word("true") => Kind::Bool(true),
            _ if self.eat_word("false") => Kind::Bool(false),
            _ if self.eat_word("null") => Kind::Null,
            _ => return Err(self.expected("a value")),
        };
        Ok(Json { raw: &self.text[start..self.offset], kind, depth })
    }

    /// Reads from an opening bracket to its closing one.
    fn list<T>(
        &mut self,
        close: u8,
        separators: &'static str,
        mut entry: impl FnMut(&mut Self) -> Result<T, JsonError>,
    ) -> Result<Vec<T>, JsonError> {
        self.offset += 1;
        self.skip_space();
        let mut entries = Vec::new();
        while !self.eat(&[close]) {
            if !entries.is_empty() && !self.eat(b",") {
                return Err(self.expected(separators));
            }
            entries.push(entry(self)?);
            self.skip_space();
        }
        Ok(entries)
    }

    fn member(&mut self, levels_left: usize) -> Result<Member<'a>, JsonError> {
        self.skip_space();
        let key = self.string()?;
        self.skip_space();
        if !self.eat(b":") {
            return Err(self.expected("':'"));
        }
        Ok((key, self.value(levels_left)?))
    }

    fn string(&mut self) -> Result<Text<'a>, JsonError> {
        if !self.eat(b"\"") {
            return Err(self.expected("a key in double quotes"));
        }
        let start = self.offset;
        let mut has_escapes = false;
        loop {
            self.skip_while(|byte| byte != b'"' && byte != b'\\' && byte >= b' ');
            let raw = &self.text[start..self.offset];
            if self.eat(b"\"") {
                return Ok(Text { raw, has_escapes });
            }
            if !self.eat(b"\\") {
                return Err(self.expected("a closing '\"' (control characters need escapes)"));
            }
            has_escapes = true;
            let well_formed = self.eat(b"\"\\/bfnrt")
                || self.eat(b"u") && (0..4).all(|_| self.eat(b"0123456789abcdefABCDEF"));
            if !well_formed {
                return Err(self.expected("a valid escape"));
            }
        }
    }

    fn number(&mut self) -> Result<Kind<'a>, JsonError> {
        self.eat(b"-");
        if !self.eat(b"0") {
            self.digits()?;
        }
        if self.eat(b".") {
            self.digits()?;
        }
        if self.eat(b"eE") {
            self.eat(b"+-");
            self.digits()?;
        }
        Ok(Kind::Number)
    }

    fn digits(&mut self) -> Result<(), JsonError> {
        match self.skip_while(|byte| byte.is_ascii_digit()) {
            0 => Err(self.expected("a digit")),
            _ => Ok(()),
        }
    }

    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.offset..]
    }

    fn peek(&self) -> Option<u8> {
        self.rest().first().copied()
    }

    fn eat(&mut self, any_of: &[u8]) -> bool {
        let found = self.peek().is_some_and(|byte| any_of.contains(&byte));
        self.offset += usize::from(found);
        found
    }

    fn eat_word(&mut self, word: &str) -> bool {
        let found = self.rest().starts_with(word.as_bytes());
        self.offset += if found { word.len() } else { 0 };
        found
    }

    fn skip_while(&mut self, skips: impl Fn(u8) -> bool) -> usize {
        let count = self.rest().iter().take_while(|&&byte| skips(byte)).count();
        self.offset += count;
        count
    }

    fn skip_space(&mut self) {
        self.skip_while(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r'));
    }

    fn expected(&self, expected: &'static str) -> JsonError {
        JsonError::Syntax { expected, offset: self.offset }
    }
}

fn refuse_repeats(members: &[Member<'_>]) -> Result<(), JsonError> {
    if members.len() < 2 {
        return Ok(());
    }
    let mut keys: Vec<Text<'_>> = members.iter().map(|(key, _)| *key).collect();
    keys.sort_unstable_by(|a, b| a.cmp_code_points(*b));
    match keys.windows(2).find(|pair| pair[0].cmp_code_points(pair[1]).is_eq()) {
        Some(pair) => Err(JsonError::RepeatedKey(pair[0].raw.chars().take(64).collect())),
        None => Ok(()),
    }
}
