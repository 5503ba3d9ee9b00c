//! Variables as shells, Compose and `--env-file` hand them over: blank, padded or still in quotes.

use std::{env, ffi::OsString};

use clap::{
    Arg, Command,
    error::{ContextKind, ContextValue},
};

/// A token or a file may have been in use with its quotes, so these keep them.
const TAKEN_AS_WRITTEN: [&str; 4] =
    ["BEAM_ADMIN_TOKEN", "BEAM_DATA_DIR", "BEAM_IDENTITY", "BEACON_IDENTITY_PATH"];

/// The value of a variable that no flag stands for. A blank one is unset.
pub fn variable(name: &str) -> Option<String> {
    Some(bare(&env::var(name).ok()?).to_owned()).filter(|value| !value.is_empty())
}

/// Each flag whose value comes from its variable in this run, with that variable's name.
#[derive(Default)]
pub struct Variables(Vec<(String, String)>);

impl Variables {
    /// Has `command`, and the subcommands named in `words`, take their variables cleaned.
    pub fn clean_for(&mut self, command: Command, words: &[OsString]) -> Command {
        let is_named = |command: &Command| {
            let mut names = command.get_all_aliases().chain([command.get_name()]);
            names.any(|name| words.iter().any(|word| word == name))
        };
        let command = command.mut_args(|arg| self.clean(arg, words));
        command.mut_subcommands(|sub| if is_named(&sub) { self.clean_for(sub, words) } else { sub })
    }

    /// Has a message name the variable that was set, where it would name the flag. One that speaks
    /// of the command line means the flag itself.
    pub fn name_in(&self, message: &str) -> String {
        if message.contains("command line") {
            return message.to_owned();
        }
        let is_break = |c: char| !c.is_alphanumeric() && c != '-';
        let words = message.split_inclusive(is_break).map(|piece| {
            let word = piece.trim_end_matches(is_break);
            self.name_of(word).map_or(piece.to_owned(), |name| piece.replacen(word, name, 1))
        });
        words.collect()
    }

    /// The same for a value that did not parse.
    pub fn name_in_usage(&self, mut usage: clap::Error) -> clap::Error {
        if let Some(ContextValue::String(arg)) = usage.get(ContextKind::InvalidArg)
            && let Some(name) = arg.split(' ').next().and_then(|flag| self.name_of(flag))
        {
            usage.insert(ContextKind::InvalidArg, ContextValue::String(name.to_owned()));
        }
        usage
    }

    fn name_of(&self, flag: &str) -> Option<&str> {
        self.0.iter().find(|(known, _)| known == flag).map(|(_, name)| name.as_str())
    }

    fn clean(&mut self, arg: Arg, words: &[OsString]) -> Arg {
        let name = arg.get_env().and_then(|name| name.to_str()).map(str::to_owned);
        let Some((written, name)) = name.and_then(|name| Some((env::var(&name).ok()?, name)))
        else {
            return arg;
        };
        let value = bare(&written);
        if value.is_empty() {
            return arg.env(None);
        }
        let is_as_written = value == written || TAKEN_AS_WRITTEN.contains(&name.as_str());
        let flag = format!("--{}", arg.get_long().unwrap_or_default());
        if !words.iter().any(|word| word.to_string_lossy().split('=').next() == Some(&flag)) {
            self.0.push((flag, name));
        }
        if is_as_written {
            return arg;
        }
        // clap has no way to replace a variable's value, but a flag overrides a default too.
        let value: &'static str = value.to_owned().leak();
        let would_show = arg.get_action().takes_values();
        arg.env(None).required(false).default_value(value).hide_default_value(would_show)
    }
}

/// Without the spaces and the one pair of quotes around it.
pub fn bare(value: &str) -> &str {
    let value = value.trim();
    let inside = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
    ['"', '\''].into_iter().find_map(inside).unwrap_or(value).trim()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_flag_gives_way_to_its_variable() {
        let variables = Variables(vec![("--log".to_owned(), "BEAM_LOG".to_owned())]);
        assert_eq!(variables.name_in("`--log`, not --log-format"), "`BEAM_LOG`, not --log-format");
    }
}
