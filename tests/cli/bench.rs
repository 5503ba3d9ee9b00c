//! `bench` does all the work that it reports. How fast is not for a test to say.

use serde_json::{Value, json};

use super::{Terminal, terminal::assert_has};
use crate::support::{Directory, Nats, each};

async fn figures(terminal: &Terminal, arguments: &str) -> Vec<Value> {
    let arguments: Vec<_> = ["--json", "bench"].into_iter().chain(arguments.split(' ')).collect();
    terminal.run(&arguments).await.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[tokio::test]
async fn every_intent_that_it_counts_is_in_the_ledger() {
    let directory = Directory::with_flags(&["--rate-limits=off"]).await;
    let terminal = Terminal::at(&directory);
    for (arguments, count) in [
        ("round-trips --pairs 2 --in-flight 8 --count 40", 40.0),
        ("round-trips --pairs 2 --rate 200 --count 20", 20.0),
        ("round-trips --mail --pairs 2 --in-flight 8 --count 10", 10.0),
        ("drain --count 30", 30.0),
    ] {
        assert_eq!(figures(&terminal, arguments).await.last().unwrap()["count"], count);
    }
    assert_eq!(directory.database.number("SELECT count(*) FROM results").await, 100);
    assert_eq!(directory.database.number("SELECT count(*) FROM results WHERE queued").await, 40);
}

#[tokio::test]
async fn jetstream_is_given_the_same_round_trips() {
    let (directory, storage) = (Directory::start().await, tempfile::tempdir().unwrap());
    let terminal = Terminal::at(&directory);
    let nats =
        Nats::with_flags(&["--jetstream", "--store_dir", storage.path().to_str().unwrap()]).await;
    for flags in ["", " --mail --streams 3"] {
        let arguments = format!("jetstream --nats {} --count 256{flags}", nats.address);
        assert_eq!(figures(&terminal, &arguments).await[0]["count"], 256.0);
    }

    let plain = Nats::start().await;
    let arguments = ["bench", "jetstream", "--nats", &plain.address.to_string()];
    assert_has(&terminal.fail(&arguments).await, "--jetstream");
}

#[tokio::test]
async fn every_report_that_it_counts_is_stored_and_its_file_is_not_left_behind() {
    let directory = Directory::with_flags(&["--rate-limits=off"]).await;
    let terminal = Terminal::at(&directory);
    let streams = figures(&terminal, "streams --tasks 60 --rate 3 --seconds 1 --lone 5").await;
    assert_eq!(each(&streams.into(), "count"), json!([5.0, 5.0, 180.0]));
    assert_eq!(directory.database.number("SELECT count(*) FROM progress_events").await, 185);

    assert_eq!(
        each(&figures(&terminal, "file --mib 1").await.into(), "work"),
        json!(["upload", "download"])
    );
    assert_eq!(directory.database.number("SELECT count(*) FROM files").await, 0);
}

#[tokio::test]
async fn the_round_trips_that_it_counts_as_sealed_are() {
    let directory = Directory::with_flags(&["--rate-limits=off"]).await;
    let all = figures(&Terminal::at(&directory), "sealing --count 5").await;
    assert_eq!(each(&all[1..].into(), "count"), json!([5.0, 5.0, 5.0]));
    // Each kind has one more, which is not timed.
    let sealed = "SELECT count(*) FROM results WHERE strpos(results::text, '$sealed') > 0";
    assert_eq!(directory.database.number(sealed).await, 12);
}

#[tokio::test]
async fn searches_find_the_population() {
    let directory = Directory::with_flags(&["--rate-limits=off"]).await;
    let terminal = Terminal::at(&directory);
    assert_has(&terminal.fail(&["bench", "lookup", "--agents", "30"]).await, "bench populate");
    figures(&terminal, "populate --agents 30").await;

    let (searches, needs) = tokio::join!(
        figures(&terminal, "search --agents 30 --seconds 1 --connections 1"),
        figures(&terminal, "needs --agents 30 --seconds 1 --connections 1"),
    );
    let searches = [searches, needs].concat();
    assert_eq!(searches.len(), 12);
    for search in searches {
        assert!(search["count"].as_f64() > Some(0.0) && search["foundNothing"] == 0.0, "{search}");
    }
}

#[tokio::test]
async fn relevance_is_scored_by_the_place_of_the_right_agent() {
    let (directory, folder) = (Directory::start().await, tempfile::tempdir().unwrap());
    let tools = json!({ "Sky": "Forecasts rain and wind", "Kites": "Sells kites for every kind of wind and weather" });
    let requests =
        "\u{feff}Query,Tool\r\n\"Rain, tomorrow?\",Sky\r\nwind,Kites\r\njuggling,Sky\r\n";
    std::fs::write(folder.path().join("tools.json"), tools.to_string()).unwrap();
    std::fs::write(folder.path().join("queries.csv"), requests).unwrap();
    let arguments = format!("relevance {}", folder.path().display());
    let score = &figures(&Terminal::at(&directory), &arguments).await[0];
    // First, second and absent: (1 + 1 / log2(3) + 0) / 3.
    assert_eq!(
        [&score["ndcgAt5"], &score["rightFirst"], &score["rightInFive"]],
        [0.544, 0.333, 0.667]
    );
}

#[tokio::test]
#[cfg(target_os = "linux")]
async fn sockets_are_held_and_their_host_is_watched() {
    let directory = Directory::start().await;
    let arguments = format!("sockets --count 20 --seconds 1 --watch {}", std::process::id());
    let [idle, storm] = figures(&Terminal::at(&directory), &arguments).await.try_into().unwrap();
    assert!(idle["memoryMb1"].as_f64() > Some(1.0), "{idle}");
    assert_eq!((&storm["count"], &storm["refused"]), (&20.0.into(), &0.0.into()));
}
