//! The API reference, and its examples, run as they are shown.

use std::{collections::BTreeMap, env, path::Path};

use futures_util::{StreamExt, stream};
use serde_json::json;
use tokio::process::Command;

use super::browser::Browser;
use crate::{
    cli::terminal::{IDENTITY_FILE, Terminal},
    mailbox::receiver::{ALLOW_LOOPBACK, Receiver},
    support::{Directory, OPERATOR_TOKEN, patiently},
};

/// Draws every route's page, and gives its example by the route's name.
const EXAMPLES: &str = "import('/console/assets/pages/reference/route.js').then(async page => {
    const examples = {};
    for (const link of document.querySelectorAll('.operations a')) {
        const operationId = link.pathname.split('/').pop();
        const { content } = await page.default({ params: { operationId } });
        examples[operationId] = content.querySelector('pre').textContent;
    }
    return examples;
})";

/// Makes each request write its status as a line of stderr.
const PREAMBLE: &str = r#"curl() { command curl -w '%{stderr}status %{http_code}\n' "$@"; }"#;

#[tokio::test]
async fn the_reference_explains_every_route_and_each_example_works() {
    let mut directory = Directory::with_flags(&[ALLOW_LOOPBACK]).await;
    let url = format!("--public-url={}", directory.url(""));
    directory.restart_with(&["--federation=open", "--federation-allow=127.0.0.0/8", &url]).await;
    let mut browser = Browser::visiting(&directory, "/console/api").await;
    browser.sees("x-api-key").await;
    let examples: BTreeMap<String, String> =
        serde_json::from_value(browser.evaluate(EXAMPLES).await).unwrap();
    let document = directory.get("/openapi.json").await.ok();
    let paths = document["paths"].as_object().unwrap().values();
    assert_eq!(examples.len(), paths.map(|path| path.as_object().unwrap().len()).sum::<usize>());

    browser.fill("Search the API", "OFFLINE send wait").await;
    browser.sees("1 route and 0 schemas").await;
    browser.reload().await;
    browser.click("POST /intents/send Send an intent and wait for its result").await;
    browser.sees("503 OFFLINE").await;
    browser.reload().await;
    for text in [r#"v"1"required"#, "1 to 200 characters", "^[A-Za-z0-9_.:-]{1,128}$", "above 0"] {
        browser.sees(text).await;
    }
    browser.click("IntentFrame").await;
    browser.sees("Queue an intent as mail").await;
    for (route, text) in [
        ("follow_task", "A stream of server-sent events"),
        ("follow_task", "Last-Event-IDintegerin the header"),
        ("upload_file", "Bytes, as they are"),
        ("list_reports", "It needs the operator's token"),
    ] {
        browser.open(&format!("/console/api/routes/{route}")).await;
        browser.sees(text).await;
    }
    browser.finish().await;

    let receiver = Receiver::start().await;
    let runs = examples.iter().map(|(route, script)| run(&directory, &receiver, route, script));
    let failures: Vec<_> = stream::iter(runs).buffered(2).collect().await;
    let failures: Vec<_> = failures.into_iter().filter_map(Result::err).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

/// In an org of its own, since an example may delete its agent or replace its key.
async fn run(
    directory: &Directory,
    receiver: &Receiver,
    org: &str,
    script: &str,
) -> Result<(), String> {
    let me = directory.agent(&format!("me@{org}.beam.directory")).await;
    let peer = format!("peer@{org}.beam.directory");
    if script.contains("$PEER") {
        directory.agent(&peer).await;
    }
    if script.contains("must have a verified domain") {
        directory.verify_domain(&me, &format!("{}.example", org.replace('_', "-"))).await;
    }
    if script.contains("$ORG") || script.contains("member of a claimed org") {
        let owner = json!({ "owner": me.id() });
        directory.operator().put(&format!("/admin/orgs/{org}"), owner).await.ok();
    }

    let terminal = Terminal::of(&me);
    let binaries = Path::new(env!("CARGO_BIN_EXE_beam-directory")).parent().unwrap();
    let mut shell = terminal.prepare(Command::new("sh"));
    shell.args(["-c", &format!("{PREAMBLE}\n{script}")]).envs([
        ("PATH", format!("{}:{}", binaries.display(), env::var("PATH").unwrap()).as_str()),
        ("ME", me.id().as_str()),
        ("PEER", &peer),
        ("ORG", org),
        ("WEBHOOK_URL", &receiver.url()),
        ("BEAM_API_KEY", me.api_key()),
        ("BEAM_IDENTITY", IDENTITY_FILE),
        ("BEAM_ADMIN_TOKEN", OPERATOR_TOKEN),
    ]);
    let output = patiently("the example ends", shell.output()).await.unwrap();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    let statuses = stderr.lines().filter_map(|line| line.strip_prefix("status "));
    let successes = statuses.filter(|status| status.starts_with(['1', '2'])).count();
    if successes != script.matches("curl -sS").count() {
        return Err(format!("{script}\n{stdout}\n{stderr}"));
    }
    if org == "rotate_key" {
        let history = directory.get(&me.path("/keys")).await.ok();
        assert!(history["keys"][1]["successor"].is_object(), "the old key must sign: {history}");
    }
    Ok(())
}
