//! Filters and pages.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashSet},
    sync::Arc,
};

use beam_search::{Filter, Group, Index, Order, Position, Sight};
use proptest::{
    collection::vec,
    option,
    prelude::*,
    sample::{select, subsequence},
};

use super::{Profile, index_of, names};

fn finds(description: &str, text: &str) -> bool {
    let mut filter = Filter::default();
    filter.text = text.to_owned();
    index_of(&[Profile::new("x", description)]).count(&filter) == 1
}

#[test]
fn case_accents_and_endings_do_not_matter() {
    for (description, text) in [
        ("Große Straße", "STRASSE"),
        ("Zoe\u{308} of Zürich", "zoë zurich"),
        ("ΟΔΟΣ", "οδος"),
        ("Extracts totals from an invoice", "invoices extracting total"),
        ("预订火车票", "火车"),
        ("预订火车票", "票"),
        ("請求書を読み取ります", "請求書"),
        ("송장을 읽습니다", "송장"),
        ("Reads a FinanceReport", "finance"),
    ] {
        assert!(finds(description, text), "{text}");
    }
    assert!(!finds("Extracts totals", "totals invoice") && !finds("预订火车票", "汽车"));
}

#[test]
fn wildcards_are_plain_characters() {
    assert!(finds("100% cotton, book_train", "100% book_train train"));
    for text in ["100%", "book_train", "%", "cott*", "c_tton"] {
        assert!(!finds("100 cottons, book train", text), "{text}");
    }
}

#[test]
fn a_full_index_takes_a_few_words_of_each_profile_and_all_of_its_capabilities() {
    let words: Vec<_> = (0..500).map(|number| format!("w{number:03}")).collect();
    let profile = |id| Profile {
        capabilities: words[400..].to_vec(),
        embedding: vec![1.0],
        ..Profile::new(id, &words.join(" "))
    };
    let mut index = Index::new(10_000);
    profile("early").put_in(&mut index);
    profile("late").put_in(&mut index);

    let (mut by_word, mut by_capability) = (Filter::default(), Filter::default());
    (by_word.text, by_capability.capabilities) = ("w399".to_owned(), vec!["w499".to_owned()]);
    assert_eq!(names(&index.page(&by_word, Order::Id, None, 0..9)), ["early"]);
    assert_eq!(index.count(&by_capability), 2);

    ["early", "late"].iter().for_each(|id| index.remove(&profile(id).id()));
    assert_eq!(index.bytes(), 0);
}

const WORDS: [&str; 5] = ["red", "green", "blue", "gold", "pink"];

fn words(most: usize) -> impl Strategy<Value = Vec<String>> {
    subsequence(WORDS.map(str::to_owned).to_vec(), 0..=most)
}

fn id() -> impl Strategy<Value = String> {
    (0..40, select(&["acme", "globex"])).prop_map(|(number, org)| format!("a{number}@{org}"))
}

prop_compose! {
    fn profile()(id in id(), name in words(1), description in words(4), capabilities in words(3),
        is_verified: bool, trust in 0..3_u16, has_webhook: bool) -> Profile {
        let domain = is_verified.then(|| "example.com".to_owned());
        let (name, description) = (name.concat(), description.join(" "));
        Profile { id, name, description, capabilities, domain, trust, has_webhook, ..Profile::default() }
    }
}

prop_compose! {
    fn group()(ids in vec(id(), 0..30), with_webhooks: bool, is_wanted: bool) -> Group {
        let members: HashSet<_> = ids.iter().map(|id| Profile::new(id, "").id()).collect();
        Group { members: Arc::new(members), with_webhooks, is_wanted }
    }
}

prop_compose! {
    fn filter()(text in subsequence(vec!["red", "blue", "old", "a1", "1@glo", "ector", "e.beam"], 0..3),
        org in option::weighted(0.2, select(&["acme", "none"])), capabilities in words(1),
        min_trust in select(&[0, 0, 0, 2]), verified in option::weighted(0.2, any::<bool>()),
        groups in vec(group(), 0..2)) -> Filter {
        let mut filter = Filter::default();
        (filter.text, filter.org, filter.capabilities) = (text.join(" "), org.map(str::to_owned), capabilities);
        (filter.min_trust, filter.verified, filter.groups) = (min_trust, verified, groups);
        filter
    }
}

fn passes(profile: &Profile, filter: &Filter) -> bool {
    let id = profile.id();
    let has_word = |word| {
        profile
            .capabilities
            .iter()
            .map(String::as_str)
            .chain(profile.description.split(' '))
            .any(|it| it == word)
    };
    let is_member =
        |group: &Group| group.members.contains(&id) || group.with_webhooks && profile.has_webhook;
    filter
        .text
        .split_whitespace()
        .all(|it| has_word(it) || id.as_str().contains(it) || profile.name.contains(it))
        && filter.org.as_deref().is_none_or(|org| id.org() == Some(org))
        && filter.capabilities.iter().all(|it| profile.capabilities.contains(it))
        && profile.trust >= filter.min_trust
        && filter.verified.is_none_or(|wanted| profile.domain.is_some() == wanted)
        && filter.groups.iter().all(|group| is_member(group) == group.is_wanted)
}

proptest! {
    #[test]
    fn after_any_changes_the_count_of_all_in_sight_is_that_of_a_page_of_them(
        changes in vec((profile(), any::<bool>(), prop::bool::weighted(0.7)), 0..100),
        sight in select(vec![Sight::Public, Sight::Org("acme".into()), Sight::All]),
        verified: Option<bool>,
    ) {
        let mut index = Index::new(usize::MAX);
        for (profile, is_private, is_listed) in changes {
            match is_listed {
                true => Profile { is_private, ..profile }.put_in(&mut index),
                false => index.remove(&profile.id()),
            }
        }
        let mut filter = Filter::default();
        (filter.sight, filter.verified) = (sight, verified);
        prop_assert_eq!(index.count(&filter), index.page(&filter, Order::Id, None, 0..100).len());
    }

    #[test]
    fn after_any_changes_the_pages_are_those_of_a_plain_scan(
        changes in vec((profile(), prop::bool::weighted(0.85)), 0..150),
        filter in filter(),
        order in select(&[Order::Trust, Order::Id]),
        page_size in 1..6_usize,
    ) {
        let (mut index, mut listed) = (Index::new(usize::MAX), BTreeMap::new());
        for (profile, is_listed) in changes {
            if is_listed {
                profile.put_in(&mut index);
                listed.insert(profile.id(), profile);
            } else {
                index.remove(&profile.id());
                listed.remove(&profile.id());
            }
        }
        let mut expected: Vec<_> = listed.values().filter(|it| passes(it, &filter)).collect();
        expected.sort_by_key(|it| Reverse(if order == Order::Trust { it.trust } else { 0 }));
        let expected: Vec<_> = expected.iter().map(|it| it.id()).collect();

        let (mut found, mut after) = (Vec::new(), None);
        loop {
            let page = index.page(&filter, order, after.as_ref(), 0..page_size);
            prop_assert_eq!(&index.page(&filter, order, None, found.len()..found.len() + page_size), &page);
            let Some(last) = page.last() else { break };
            after = Some(Position { trust: last.trust, id: last.id.clone() });
            found.extend(page.into_iter().map(|hit| hit.id));
        }
        prop_assert_eq!(index.count(&filter), expected.len());
        prop_assert_eq!(found, expected);
    }
}
