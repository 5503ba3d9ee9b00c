//! A program's arguments, split the way `getopt` splits them.

#[derive(Default)]
pub struct Options<'a> {
    /// Each as `-x` or `--long`, with its value if it takes one.
    flags: Vec<(String, Option<&'a str>)>,
    pub operands: Vec<&'a str>,
}

impl<'a> Options<'a> {
    /// The options before the first operand, and the arguments from there on. `valued` names the
    /// options that take a value, separated by spaces.
    pub fn leading(mut args: &'a [String], valued: &str) -> (Self, &'a [String]) {
        let mut options = Self::default();
        while let Some(rest) = options.take_option(args, valued) {
            args = rest;
        }
        (options, args.split_first().filter(|(arg, _)| *arg == "--").map_or(args, |(_, rest)| rest))
    }

    /// Options and operands in any order.
    pub fn mixed(mut args: &'a [String], valued: &str) -> Self {
        let mut options = Self::default();
        while let [arg, rest @ ..] = args {
            if arg == "--" {
                options.operands.extend(rest.iter().map(String::as_str));
                break;
            }
            args = options.take_option(args, valued).unwrap_or_else(|| {
                options.operands.push(arg);
                rest
            });
        }
        options
    }

    /// Whether one of the space-separated `names` was given.
    pub fn has(&self, names: &str) -> bool {
        self.flags.iter().any(|(flag, _)| is_among(flag, names))
    }

    pub fn values(&self, names: &str) -> impl Iterator<Item = &'a str> {
        self.flags.iter().filter(|(flag, _)| is_among(flag, names)).filter_map(|(_, value)| *value)
    }

    /// Records the option or group of short options that `args` start with, and returns the rest.
    fn take_option(&mut self, args: &'a [String], valued: &str) -> Option<&'a [String]> {
        let (arg, rest) = args.split_first().filter(|(arg, _)| *arg != "-" && *arg != "--")?;
        let letters = arg.strip_prefix('-')?;
        if letters.starts_with('-') {
            return Some(match arg.split_once('=') {
                Some((name, value)) => self.record(name.to_owned(), Some(value), rest),
                None if is_among(arg, valued) => self.record_with_next(arg.clone(), rest),
                None => self.record(arg.clone(), None, rest),
            });
        }
        for (at, letter) in letters.char_indices() {
            let flag = format!("-{letter}");
            if is_among(&flag, valued) {
                return Some(match &letters[at + letter.len_utf8()..] {
                    "" => self.record_with_next(flag, rest),
                    attached => self.record(flag, Some(attached), rest),
                });
            }
            self.record(flag, None, rest);
        }
        Some(rest)
    }

    fn record_with_next(&mut self, flag: String, rest: &'a [String]) -> &'a [String] {
        self.record(flag, rest.first().map(String::as_str), rest.get(1..).unwrap_or_default())
    }

    fn record(&mut self, flag: String, value: Option<&'a str>, rest: &'a [String]) -> &'a [String] {
        self.flags.push((flag, value));
        rest
    }
}

pub fn is_among(word: &str, names: &str) -> bool {
    names.split_whitespace().any(|name| name == word)
}
