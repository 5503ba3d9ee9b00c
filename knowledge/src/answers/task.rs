//! The guardrails that a task concerns, by the files that it names and by its words.

use std::collections::HashSet;

use glob::Pattern;

use super::{
    Knowledge,
    catalogue::{Item, Ranking},
    contract::Confidence,
};
use crate::manifest::{Field, Guardrail, Manifest};

/// Each pattern is tried on each word of a task. Past this much of them, none is.
const MAX_PATTERN_BYTES: usize = 32 << 10;
const MAX_GLOB_BYTES: usize = 256;

/// The guardrails that have a rule.
pub fn stated(manifest: &Manifest) -> impl Iterator<Item = &Field<Guardrail>> {
    manifest.guardrails.iter().filter(|guardrail| !guardrail.rule.is_empty())
}

pub struct Match<'a> {
    pub guardrail: &'a Field<Guardrail>,
    /// Low if it merely shares a word with the task.
    pub confidence: Confidence,
    /// The task has one of its files, or a word of its id or scope.
    pub is_named: bool,
}

pub struct Task<'a> {
    /// Those for its files, and then those that have its words, the best first.
    pub matches: Vec<Match<'a>>,
    /// Whether some rule is known to be about it, so that others can be left out.
    pub is_understood: bool,
    names_files: bool,
}

impl<'a> Task<'a> {
    pub fn of(hint: &str, knowledge: &'a Knowledge) -> Self {
        let manifest = &knowledge.project.manifest;
        let mentions: Vec<_> = hint.split_whitespace().filter_map(Mention::new).collect();
        let patterns = stated(manifest).flat_map(|guardrail| guardrail.applies_to.iter());
        let can_compare = patterns.map(String::len).sum::<usize>() <= MAX_PATTERN_BYTES;
        let is_for_its_files = |guardrail: &&Field<Guardrail>| {
            let mut patterns = guardrail.applies_to.iter().filter(|it| !is_catch_all(it));
            can_compare && patterns.any(|pattern| covers(pattern, &mentions))
        };
        let by_file = stated(manifest).filter(is_for_its_files).map(|guardrail| Match {
            guardrail,
            confidence: Confidence::High,
            is_named: true,
        });

        // As words, `src/a.rs` would match every rule about `src/b.rs`.
        let is_prose = |word: &&str| Mention::new(word).is_none_or(|it| !it.is_path);
        let prose: Vec<_> = hint.split_whitespace().filter(is_prose).collect();
        let ranking = Ranking::of(&prose.join(" "), knowledge);
        let by_word = ranking.found.iter().filter_map(|found| {
            let Item::Guardrail(guardrail) = found.item else { return None };
            let is_about_it = found.is_named() || found.is_complete();
            let confidence = if is_about_it { found.confidence() } else { Confidence::Low };
            Some(Match { guardrail, confidence, is_named: found.is_named() })
        });

        let mut seen = HashSet::new();
        let mut matches: Vec<_> = by_file.chain(by_word).collect();
        matches.retain(|it| !it.guardrail.rule.is_empty() && seen.insert(identity(it.guardrail)));
        let is_understood = can_compare && matches.iter().any(|it| it.confidence > Confidence::Low);
        Self { matches, is_understood, names_files: mentions.iter().any(|it| it.is_path) }
    }

    /// Its matches, and then the other guardrails that cannot be ruled out.
    pub fn guardrails(&self, manifest: &'a Manifest) -> Vec<&'a Field<Guardrail>> {
        let matched = self.matches.iter().map(|it| it.guardrail);
        let seen: HashSet<_> = matched.clone().map(identity).collect();
        let others = stated(manifest).filter(|&guardrail| !seen.contains(&identity(guardrail)));
        matched.chain(others.filter(|guardrail| self.may_concern(guardrail))).collect()
    }

    fn may_concern(&self, guardrail: &Guardrail) -> bool {
        !self.is_understood
            || !matches!(guardrail.severity(), "low" | "medium")
            || guardrail.applies_to.iter().any(|pattern| is_catch_all(pattern))
            || (self.names_files && guardrail.applies_to.is_empty())
    }
}

/// Not its id, which a manifest with errors may give to two.
fn identity(guardrail: &Field<Guardrail>) -> *const Field<Guardrail> {
    guardrail
}

/// A word of a task, which may name a file or a folder.
struct Mention {
    enclosed: String,
    is_path: bool,
}

impl Mention {
    fn new(word: &str) -> Option<Self> {
        let is_in_name = |c: char| c.is_alphanumeric() || "._/\\".contains(c);
        let word = word.trim_matches(|c| !is_in_name(c)).trim_end_matches('.');
        let word = word.trim_end_matches(|c| !is_in_name(c));
        let without_line =
            |(path, line): (_, &str)| line.starts_with(char::is_numeric).then_some(path);
        let path = word.split_once(':').and_then(without_line).unwrap_or(word);
        let is_path = path.contains(['/', '\\', '.']);
        (!path.is_empty()).then(|| Self { enclosed: enclose(path), is_path })
    }
}

/// In lower case and with a slash at each end, so that only whole names match.
fn enclose(path: &str) -> String {
    let names = path.split(['/', '\\']).filter(|name| !matches!(*name, "" | "."));
    format!("/{}/", names.collect::<Vec<_>>().join("/")).to_lowercase()
}

fn is_catch_all(pattern: &str) -> bool {
    pattern.chars().all(|c| "*./\\".contains(c))
}

/// A rule too many costs less than a rule missed. So a pattern matches at any depth, its `*`
/// crosses folders, and a file's bare name or a folder above it is enough.
fn covers(pattern: &str, mentions: &[Mention]) -> bool {
    let pattern = enclose(pattern);
    let holds_it = |mention: &Mention| mention.is_path && pattern.contains(&mention.enclosed);
    // Brackets are wildcards in a glob, but also part of a name such as `app/[id]/`.
    let is_under_it = |mention: &Mention| mention.enclosed.contains(&pattern);
    if mentions.iter().any(|mention| holds_it(mention) || is_under_it(mention)) {
        return true;
    }
    let Some(wildcard) = pattern.find(['*', '?', '[', '{']) else { return false };
    let is_readable = pattern.len() <= MAX_GLOB_BYTES && !pattern.contains('{');
    let glob = is_readable.then(|| Pattern::new(&format!("*{pattern}*")).ok()).flatten();
    mentions.iter().any(|mention| match &glob {
        Some(glob) => glob.matches(&mention.enclosed),
        None => mention.is_path && mention.enclosed.contains(&pattern[..wildcard]),
    })
}
