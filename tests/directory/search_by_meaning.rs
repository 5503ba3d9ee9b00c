//! Search by need with an embeddings service: a real model, and a stand-in that can go wrong.

use std::{env, io, process::Stdio, sync::Arc, time::Duration};

use axum::{
    Json, Router,
    extract::State,
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
    routing::post,
};
use beam_directory::{Config, operations};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    net::TcpListener,
    process::Command,
};
use tokio_util::task::AbortOnDropHandle;

use super::search::{names, search};
use crate::support::{Directory, eventually};

const KEY: &str = "the-services-key";

#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum Fault {
    #[default]
    None,
    Status(u16),
    Silence,
    NoJson,
    FewerVectors,
    Zeros,
    AnotherDimension,
}

#[derive(Default)]
struct Log {
    fault: Fault,
    /// How many requests get a 500 before it works again.
    failures_left: usize,
    /// Each text that has been embedded, after the name of its model.
    embedded: Vec<String>,
}

/// Knows that bills are invoices and that showers are rain, and refuses any text about poison.
struct StandIn {
    url: String,
    log: Arc<Mutex<Log>>,
    _serving: AbortOnDropHandle<io::Result<()>>,
}

impl StandIn {
    async fn start() -> Self {
        let (listener, log) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), Arc::default());
        let url = format!("http://{}/v1/", listener.local_addr().unwrap());
        let app = Router::new().route("/v1/embeddings", post(embed)).with_state(Arc::clone(&log));
        Self {
            url,
            log,
            _serving: AbortOnDropHandle::new(tokio::spawn(
                axum::serve(listener, app).into_future(),
            )),
        }
    }

    fn flags(&self) -> [&str; 5] {
        ["--embeddings-url", &self.url, "--embeddings-model=first", "--embeddings-key", KEY]
    }

    fn times_embedded(&self, text: &str) -> usize {
        self.log.lock().embedded.iter().filter(|it| *it == text).count()
    }
}

async fn embed(
    State(log): State<Arc<Mutex<Log>>>,
    headers: HeaderMap,
    Json(request): Json<Value>,
) -> Response {
    assert_eq!(headers["authorization"], format!("Bearer {KEY}"));
    let texts: Vec<_> =
        request["input"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()).collect();
    let fault = {
        let mut log = log.lock();
        let is_failing = log.failures_left > 0;
        log.failures_left -= usize::from(is_failing);
        if is_failing { Fault::Status(500) } else { log.fault }
    };
    let vector = |text: &str| {
        let topics = [["invoice", "bill"], ["rain", "shower"]];
        let topic = topics.iter().position(|words| words.iter().any(|word| text.contains(word)));
        let axis = topic.unwrap_or(2 + text.len() % 60);
        let dimension = if fault == Fault::AnotherDimension { 65 } else { 64 };
        let is_known = fault != Fault::Zeros && !text.contains('☃');
        Vec::from_iter((0..dimension).map(|at| u8::from(at == axis && is_known)))
    };
    match fault {
        Fault::Status(status) => return StatusCode::from_u16(status).unwrap().into_response(),
        Fault::Silence => tokio::time::sleep(Duration::from_secs(3)).await,
        Fault::NoJson => return "<html>".into_response(),
        _ if texts.iter().any(|text| text.contains("poison")) => {
            return StatusCode::BAD_REQUEST.into_response();
        }
        _ => {}
    }
    log.lock()
        .embedded
        .extend(texts.iter().map(|text| format!("{} {text}", request["model"].as_str().unwrap())));
    let data = texts.iter().enumerate().rev().skip((fault == Fault::FewerVectors).into());
    let data = Vec::from_iter(
        data.map(|(index, text)| json!({ "index": index, "embedding": vector(text) })),
    );
    Json(json!({ "data": data })).into_response()
}

/// Waits until `need` finds just `name` by meaning.
async fn comes_to_find(directory: &Directory, need: &str, name: &str) {
    eventually(&format!("{need:?} finds {name}"), async || {
        directory.clock.advance(Duration::from_secs(5));
        let page = search(directory, &format!("need={need}")).await;
        page["rankedBy"] == "meaning" && names(&page) == [name]
    })
    .await;
}

#[tokio::test]
async fn the_real_model_finds_agents_that_share_no_word_with_the_need() {
    let mut server =
        Command::new(env::var_os("BEAM_TEST_PYTHON").expect("scripts/test provides Python"));
    server.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/directory/minilm.py"));
    let mut server = server.stdout(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
    let url = BufReader::new(server.stdout.take().unwrap()).lines().next_line().await.unwrap();
    let url = url.expect("the model has been downloaded");
    let directory =
        Directory::with_flags(&["--embeddings-url", &url, "--embeddings-model=MiniLM"]).await;
    for (name, description) in [
        ("reader", "Extracts totals from an invoice"),
        ("sky", "Weather forecasts for any city"),
        ("rail", "Books train tickets"),
    ] {
        directory.agent_with(name, json!({ "description": description })).await;
    }
    comes_to_find(&directory, "how much do I owe on this bill", "reader").await;
    comes_to_find(&directory, "will it snow tomorrow", "sky").await;
    assert!(names(&search(&directory, "need=zebra xylophone").await).is_empty());
}

#[tokio::test]
async fn a_profile_is_embedded_once_for_each_text_and_model_and_only_while_it_is_listed() {
    let service = StandIn::start().await;
    let mut directory = Directory::with_flags(&service.flags()).await;
    directory
        .agent_with("ghost", json!({ "description": "A secret", "visibility": "unlisted" }))
        .await;
    let clerk = directory.agent_with("clerk", json!({ "description": "Reads invoices" })).await;
    directory.agent_with("odd", json!({ "description": "Brews poison" })).await;
    comes_to_find(&directory, "bills", "clerk").await;
    assert_eq!(names(&search(&directory, "need=brewing").await), ["odd"]);
    assert_eq!(search(&directory, "need=poison").await["rankedBy"], "words");
    assert_eq!(search(&directory, "need=my bills").await["rankedBy"], "meaning");

    directory.restart().await;
    comes_to_find(&directory, "bills", "clerk").await;
    directory.restart_with(&["--embeddings-model=second"]).await;
    comes_to_find(&directory, "bills", "clerk").await;
    clerk.patch(&clerk.path("/profile"), json!({ "description": "Forecasts rain" })).await.ok();
    comes_to_find(&directory, "showers", "clerk").await;
    let texts = [
        "first Reads invoices",
        "second Reads invoices",
        "second Forecasts rain",
        "first A secret",
    ];
    assert_eq!(texts.map(|text| service.times_embedded(text)), [1, 1, 1, 0]);

    clerk.delete(&clerk.path("")).await.expect(204);
    assert_eq!(
        directory.database.number("SELECT count(*) FROM embeddings WHERE vector <> ''").await,
        0
    );
}

#[tokio::test]
async fn a_service_that_goes_wrong_fails_no_search_and_no_registration() {
    use Fault::{AnotherDimension, FewerVectors, NoJson, Silence, Status, Zeros};

    let service = StandIn::start().await;
    let directory = Directory::with_flags(&service.flags()).await;
    directory.agent_with("clerk", json!({ "description": "Reads invoices" })).await;
    let faults = [Status(429), Status(500), Silence, NoJson, FewerVectors, Zeros, AnotherDimension];
    for (number, fault) in faults.into_iter().enumerate() {
        comes_to_find(&directory, &format!("bills {number}"), "clerk").await;
        service.log.lock().fault = fault;
        let page = search(&directory, &format!("need=invoices {number}")).await;
        assert_eq!(
            (names(&page), &page["rankedBy"]),
            (vec!["clerk".to_owned()], &json!("words")),
            "{fault:?}"
        );

        let name = format!("scout{number}");
        directory.agent(&name).await;
        assert_eq!(names(&search(&directory, &format!("need={name}")).await)[0], name);
        service.log.lock().fault = Fault::None;
    }
    drop(service);
    assert_eq!(names(&search(&directory, "need=invoices once more").await), ["clerk"]);
}

#[tokio::test]
async fn neither_a_moments_failure_nor_a_text_without_a_vector_costs_another_its_own() {
    let service = StandIn::start().await;
    let directory = Directory::with_flags(&service.flags()).await;
    directory.agent_with("snow", json!({ "description": "☃" })).await;
    directory.agent_with("sky", json!({ "description": "Forecasts rain" })).await;
    comes_to_find(&directory, "showers", "sky").await;
    let embedded =
        async |count| directory.database.number("SELECT count(*) FROM embeddings").await == count;
    eventually("both are embedded", async || embedded(2).await).await;
    assert_eq!(search(&directory, "need=☃").await["rankedBy"], "words");
    assert_eq!(search(&directory, "need=more showers").await["rankedBy"], "meaning");

    service.log.lock().failures_left = 3;
    directory.agent_with("clerk", json!({ "description": "Pays each invoice" })).await;
    eventually("it is embedded", async || embedded(3).await).await;
    comes_to_find(&directory, "bills", "clerk").await;
}

#[tokio::test]
async fn doctor_tries_the_service_and_a_node_refuses_half_of_its_settings() {
    let (mut directory, service) = (Directory::start().await, StandIn::start().await);
    let own = [
        "--database-url",
        directory.database.url.as_str(),
        "--dns-server",
        &directory.dns.address.to_string(),
    ];
    let config = Config::from_flags([&own[..], &service.flags()].concat()).unwrap();
    for (fault, verdict, detail) in
        [(Fault::None, "ok", "64 dimensions"), (Fault::Status(401), "warning", "401")]
    {
        service.log.lock().fault = fault;
        let findings = operations::examine(&config).await;
        let finding = json!(findings.iter().find(|finding| finding.check == "embeddings"));
        assert!(
            finding["verdict"] == verdict && finding["detail"].as_str().unwrap().contains(detail),
            "{finding}"
        );
    }
    directory.stop().await;
    let refusal = directory.second_node(&["--embeddings-model=first"]).await.err().unwrap();
    assert!(refusal.to_string().contains("BEAM_EMBEDDINGS_URL"), "{refusal}");
}
