//! Other actors' work in words. Those actors chose the words and a model may read them, so each
//! part is short, and none can start a line of its own.

use indexmap::IndexSet;

use crate::wire::{Activity, Lease, Reported};

pub(crate) const MAX_CAUSE_CHARS: usize = 300;
const MAX_NAME_CHARS: usize = 40;
const MAX_MACHINE_CHARS: usize = 80;
const MAX_SHORT_TARGET_CHARS: usize = 80;
const MAX_TARGET_CHARS: usize = 200;
const MAX_NAMED: usize = 5;

/// `text` without anything invisible, cut to `max_chars` and an ellipsis.
pub fn one_line(text: &str, max_chars: usize) -> String {
    let mut visible = text.chars().map(|letter| if is_invisible(letter) { ' ' } else { letter });
    let mut line: String = visible.by_ref().take(max_chars).collect();
    line.extend(visible.next().map(|_| '…'));
    line
}

/// Controls, line separators, direction marks, and the tags that only a model can read.
fn is_invisible(letter: char) -> bool {
    let is_mark = matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}');
    letter.is_control() || is_mark || matches!(letter, '\u{e0000}'..='\u{e007f}')
}

/// The actor's label, or the Beam ID under which another machine shares.
pub fn who(activity: &Activity) -> String {
    match &activity.machine {
        Some(machine) => format!("{} on another machine", one_line(machine, MAX_MACHINE_CHARS)),
        None => one_line(&activity.actor_label, MAX_NAME_CHARS),
    }
}

/// Such as `ann: editing /shop/src/cart.rs`.
pub fn in_full(activity: &Activity) -> String {
    let target = one_line(&activity.target, MAX_TARGET_CHARS);
    format!("{}: {}", who(activity), doing(activity, &target))
}

/// Such as `ann (editing shop/src/cart.rs); bob (git:stash shop); and 2 more`.
pub fn list(activities: &[Activity]) -> String {
    let named = activities.iter().map(|activity| {
        let target = one_line(last_segments(&activity.target), MAX_SHORT_TARGET_CHARS);
        format!("{} ({})", who(activity), doing(activity, &target))
    });
    // The sessions on another machine all go by one name.
    let named: IndexSet<String> = named.collect();
    let rest = left_out(named.len(), MAX_NAMED);
    named.into_iter().take(MAX_NAMED).chain(rest).collect::<Vec<_>>().join("; ")
}

/// Counts those of `total` that did not fit.
pub fn left_out(total: usize, shown: usize) -> Option<String> {
    (total > shown).then(|| format!("and {} more", total - shown))
}

/// What the reporter should know before it goes on, if anything.
pub fn caution(reported: &Reported) -> Option<String> {
    if reported.ended == Some(false) {
        return Some("nothing has ended: no activity has this actor, action and target".to_owned());
    }
    let others = list(&reported.conflicts);
    let overlap = (!others.is_empty()).then(|| format!("this overlaps with {others}"));
    let lease = match reported.lease {
        Some(Lease::Refused) => "the lease is someone else's",
        Some(Lease::Unconfirmed) => "the directory has not confirmed the lease for other machines",
        Some(Lease::Granted) | None => return overlap,
    };
    Some(overlap.map_or_else(|| lease.to_owned(), |overlap| format!("{lease}, and {overlap}")))
}

fn doing(activity: &Activity, target: &str) -> String {
    let action = one_line(&activity.action, MAX_NAME_CHARS);
    let lease = if activity.exclusive { ", holds the lease" } else { "" };
    format!("{}{lease}", format!("{action} {target}").trim_end())
}

fn last_segments(path: &str) -> &str {
    path.rmatch_indices('/').nth(2).map_or(path, |(slash, _)| &path[slash + 1..])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn editing(label: &str, target: &str) -> Activity {
        let (actor_label, target) = (label.to_owned(), target.to_owned());
        Activity { actor_label, action: "editing".to_owned(), target, ..Activity::default() }
    }

    #[test]
    fn a_list_names_the_end_of_each_path_and_another_machine_once() {
        let bob = "bob@acme.beam.directory";
        let remote = Activity { machine: Some(bob.to_owned()), ..editing(bob, "cart.rs") };
        assert_eq!(
            list(&[editing("ann", "/home/ann/shop/src/cart.rs"), remote.clone(), remote]),
            "ann (editing shop/src/cart.rs); bob@acme.beam.directory on another machine (editing cart.rs)"
        );
    }

    #[test]
    fn a_list_is_one_short_line_whatever_was_reported() {
        let text = "ü\r\n\u{2028}\u{202e}\u{1b}\u{e0041}".repeat(1000);
        let crowd: Vec<_> = (0..100).map(|n| editing(&format!("{n}{text}"), &text)).collect();
        let line = list(&crowd);
        assert!(line.chars().count() < 800, "{line}");
        assert!(line.ends_with("; and 95 more"), "{line}");
        assert!(line.chars().all(|c| c.is_ascii_graphic() || " ü…".contains(c)), "{line:?}");
    }
}
