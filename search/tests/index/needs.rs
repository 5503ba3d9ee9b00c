//! Ranking by need.

use beam_search::{Filter, Index, Meaning, Need, Ranking, Vector};

use super::{Profile, index_of, names};

fn need(text: &str) -> Need {
    Need { text: text.to_owned(), is_partial: false, meaning: None }
}

fn rank(index: &Index, need: &Need) -> Ranking {
    index.rank(need, &Filter::default(), 0..100)
}

#[track_caller]
fn assert_finds(index: &Index, need: &Need, expected: &[&str]) {
    assert_eq!(names(&rank(index, need).hits), expected, "for {}", need.text);
}

fn office() -> Vec<Profile> {
    let examples = vec!["Will it rain in Oslo tomorrow?".to_owned()];
    vec![
        Profile::new("reader", "Extracts totals from an invoice"),
        Profile {
            examples,
            domain: Some("weather.example".to_owned()),
            ..Profile::new("sky", "Forecasts")
        },
        Profile::new("poet", "An agent that writes poems for someone who is sad"),
    ]
}

#[test]
fn a_need_finds_what_it_is_about_or_nothing() {
    let index = index_of(&office());
    assert_finds(&index, &need("someone who can read my invoices"), &["reader"]);
    assert_finds(&index, &need("is it raining"), &["sky"]);
    assert_finds(&index, &need(r#""totals" AND NOT -(inv*)"#), &["reader"]);
    for nothing in ["I need an agent or someone who can juggle", "*", "beam directory"] {
        assert_finds(&index, &need(nothing), &[]);
    }
    assert_finds(&Index::new(0), &need("anything"), &[]);
}

#[test]
fn stuffing_does_not_pay() {
    let topics = String::from_iter((0..300).map(|number| format!("topic{number} ")));
    let repeats = |count| "invoice totals ".repeat(count);
    for stuffed in [
        Profile::new("stuffed", &repeats(3)),
        Profile::new("stuffed", &repeats(200)),
        Profile::new("stuffed", &format!("{topics} read invoice totals")),
        Profile {
            name: repeats(1),
            capabilities: vec![repeats(1)],
            ..Profile::new("stuffed", &topics)
        },
        Profile { examples: vec![repeats(2); 10], ..Profile::new("stuffed", &repeats(10)) },
    ] {
        let index = index_of(&[office(), vec![Profile { trust: 1000, ..stuffed }]].concat());
        assert_finds(&index, &need("read the totals of my invoices"), &["reader", "stuffed"]);
    }
}

#[test]
fn trust_breaks_ties_and_a_whole_name_comes_first() {
    let chatter = |id, trust| Profile {
        trust,
        capabilities: vec!["chat".into()],
        ..Profile::new(id, "Chats about chat")
    };
    let named = Profile { name: "Chat".to_owned(), ..Profile::new("z", "") };
    let index = index_of(&[chatter("ann", 100), chatter("bob-the-second", 450), named]);
    assert_finds(&index, &need(" chat"), &["z", "bob-the-second", "ann"]);
    let relevances: Vec<_> =
        rank(&index, &need("chat")).hits.iter().map(|hit| hit.relevance.unwrap()).collect();
    assert!(relevances[0] == 1.0 && relevances[1] == relevances[2] && relevances[2] > 0.0);
}

#[test]
fn only_a_partial_need_finds_half_a_word_a_part_of_an_id_or_a_domain() {
    let index = index_of(&office());
    for (text, found) in
        [("invo", "reader"), ("forecasti", "sky"), ("oet@ac", "poet"), ("weather.example", "sky")]
    {
        assert_finds(&index, &need(text), &[]);
        assert_finds(&index, &Need { is_partial: true, ..need(text) }, &[found]);
    }
}

#[test]
fn meaning_finds_what_words_miss_and_an_agent_without_a_vector_is_still_found() {
    let along = |axis: usize| Vec::from_iter((0..20).map(|at| if at == axis { 1.0 } else { 0.0 }));
    let embedded = (0..10)
        .map(|axis| Profile { embedding: along(axis), ..Profile::new(&format!("a{axis}"), "") });
    let mut index =
        index_of(&[Vec::from_iter(embedded), vec![Profile::new("new", "Reads bills")]].concat());
    let meaning = |text, embedding: &[f32]| Need {
        meaning: Some(Meaning { vector: Vector::new(embedding).unwrap(), baseline: 0.1 }),
        ..need(text)
    };
    assert_finds(&index, &meaning("unheard of", &along(3)), &["a3"]);
    assert_finds(&index, &meaning("bills", &along(3)), &["new", "a3"]);
    assert_finds(&index, &meaning("unheard of", &along(15)), &[]);
    assert_eq!(
        (index.lacking_vectors(20, 7, 99).len(), index.lacking_vectors(21, 7, 99).len()),
        (1, 11)
    );

    assert!(!rank(&index, &meaning("bills", &[1.0, 2.0])).used_meaning);
    Profile::new("a3", "Has changed").put_in(&mut index);
    assert!(!rank(&index, &meaning("bills", &along(3))).used_meaning);
}
