//! Someone who has only a browser, from making an agent to calling another.

use std::fs;

use beam_protocol::Identity;
use serde_json::{Value, json};

use super::browser::Browser;
use crate::{
    cli::terminal::{IDENTITY_FILE, Terminal, assert_has},
    mailbox::receiver::{ALLOW_LOOPBACK, Receiver},
    support::{Agent, Directory},
};

const CLARA: &str = "clara@acme.beam.directory";
const SECRET: &str = "document.querySelector('.secret .copyable code').textContent";

async fn sign_in_with(browser: &mut Browser, terminal: &Terminal, content: impl AsRef<[u8]>) {
    // A name of its own for each, since a browser refuses a file that changes once it is chosen.
    let file = terminal.path(&format!("{}.json", rand::random::<u64>()));
    fs::write(&file, content).unwrap();
    browser.choose_file("Identity file", file).await;
    browser.click("Sign in with the file").await;
}

async fn secret(browser: &mut Browser) -> String {
    browser.sees("Copy it now").await;
    browser.evaluate(SECRET).await.as_str().unwrap().to_owned()
}

#[tokio::test]
async fn an_agent_is_made_and_set_up_and_its_key_never_leaves_the_page() {
    let directory = Directory::with_flags(&[ALLOW_LOOPBACK]).await;
    let (bob, terminal) = (directory.agent("bob").await, Terminal::at(&directory));
    let mut browser = Browser::visiting(&directory, "/console/account").await;
    browser.click("Make an agent").await;
    browser.fill("Organisation", " ACME ").await;
    for (name, refusal) in [("Clara Two", "Name: use 1 to 63"), ("bob", "is taken")] {
        browser.fill("Name", name).await;
        browser.click("Save the identity file").await;
        browser.sees(refusal).await;
    }
    browser.fill("Name", "Clara").await;
    let saved = browser.download("Save the identity file").await;
    assert_eq!(saved[0], format!("{CLARA}.identity.json"));
    assert_eq!(browser.download("Save the identity file").await[1], saved[1]);
    directory.get(&format!("/agents/{CLARA}")).await.refused(404, "NOT_FOUND");

    let text = saved[1].as_str().unwrap();
    fs::write(terminal.path(IDENTITY_FILE), text).unwrap();
    browser.choose_file("Identity file", terminal.path(IDENTITY_FILE)).await;
    browser.click("Register and sign in").await;
    browser.sees_heading("Profile").await;
    let echoed = terminal.run(&["send", "echo@beam.directory", "greet", r#"{"by":"Clara"}"#]).await;
    assert_has(&echoed, "Clara");

    browser.click("Keys").await;
    browser.sees("The agent has none").await;
    browser.check("Shared").await;
    browser.click("Make the key").await;
    let key = secret(&mut browser).await;
    browser.sees("delivery only, shared").await;
    browser.sees(&directory.url(&format!("/k/{key}"))).await;
    let identity: Identity = serde_json::from_str(text).unwrap();
    let clara = Agent { identity, caller: directory.with_key(&key) };
    clara.get(&clara.path("/inbox")).await.ok();
    clara.patch(&clara.path("/profile"), json!({ "description": "x" })).await.expect(403);
    browser.click("I have copied it").await;
    browser.misses(&key).await;

    // This ends the page's session token, as its hour would.
    let clara = clara.with_new_key(json!({ "revokeOthers": true })).await;
    let receiver = Receiver::start().await;
    browser.click("Webhook").await;
    browser.fill("URL", &receiver.url()).await;
    browser.click("Set the webhook").await;
    assert!(secret(&mut browser).await.starts_with("whsec_"));
    assert_eq!(clara.get(&clara.path("/webhook")).await.ok()["url"], receiver.url());
    browser.click("Remove").await;
    browser.click("Remove").await;
    browser.sees_heading("No webhook").await;
    browser.misses("whsec_").await;

    let mut socket = bob.connect().await;
    browser.open(&format!("/console/agents/{}", bob.id())).await;
    browser.click("Send").await;
    let nonce = socket.next().await["frame"]["nonce"].as_str().unwrap().to_owned();
    let report = json!({ "run": "a", "seq": 1, "text": "Ferries leave" });
    bob.post(&format!("/intents/{nonce}/progress"), report).await.ok();
    browser.sees("Ferries leave").await;
    let result = bob.result(&nonce, json!({ "leaves": "hourly" }));
    bob.post(&format!("/intents/{nonce}/result"), result).await.ok();
    browser.sees(r#""leaves": "hourly""#).await;
    browser.reload().await;
    browser.sees(r#""leaves": "hourly""#).await;

    // The page has been loaded anew, so it has the cookie and not the key.
    let bobs_terminal = Terminal::of(&bob);
    browser.open("/console/keys").await;
    browser.choose("Scope", "full").await;
    browser.choose_file("Identity file", bobs_terminal.path(IDENTITY_FILE)).await;
    browser.click("Make the key").await;
    browser.sees("is the file of bob@acme.beam.directory").await;
    browser.choose_file("Identity file", terminal.path(IDENTITY_FILE)).await;
    browser.click("Make the key").await;
    directory.with_key(&secret(&mut browser).await).get(&clara.path("/webhook")).await.ok();

    // Without the prefix that every private key has.
    let private_key = clara.identity.secret_key().to_pkcs8_base64();
    let seed = &private_key[private_key.len() - 40..];
    let requests = browser.requests().await.join("\n");
    assert_has(&requests, &clara.identity.public_key().to_string());
    assert!(!requests.contains(seed) && !requests.contains("privateKey"));
    browser.finish().await;
}

#[tokio::test]
async fn a_file_signs_in_as_people_save_it_and_a_wrong_one_says_why() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let terminal = Terminal::of(&alice);
    let file_of = |identity: &Identity| serde_json::to_string_pretty(identity).unwrap();
    let file = file_of(&alice.identity);
    let mut mismatched: Value = file.parse().unwrap();
    mismatched["publicKeyBase64"] = json!(Agent::identity("alice").public_key());

    let mut browser = Browser::visiting(&directory, "/console/account").await;
    for (content, refusal) in [
        ("%PDF-1.7".to_owned(), "not an identity file"),
        (mismatched.to_string(), "do not belong together"),
        (file_of(&Agent::identity("nobody")), "is not registered at this directory"),
        (file_of(&Agent::identity("alice")), "registered here with another key"),
    ] {
        sign_in_with(&mut browser, &terminal, content).await;
        browser.sees(refusal).await;
    }

    let from_notepad = format!("\u{feff}{}\r\n", file.replace('\n', "\r\n"));
    let from_powershell: Vec<u8> = from_notepad.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let holds_key = "import('/console/assets/lib/held-key.js').then(it => it.heldIdentity())
        .then(identity => identity ? { extractable: identity.privateKey.extractable } : null)";
    for content in [from_notepad.into_bytes(), from_powershell] {
        sign_in_with(&mut browser, &terminal, content).await;
        browser.sees_heading("Profile").await;
        assert_eq!(browser.evaluate(holds_key).await, json!({ "extractable": false }));
        browser.click("Sign out").await;
        browser.sees_heading("Sign in as your agent").await;
        assert_eq!(browser.evaluate(holds_key).await, Value::Null);
    }
    let keys = alice.get(&alice.path("/api-keys")).await.ok();
    assert_eq!(keys["apiKeys"].as_array().unwrap().len(), 1);

    sign_in_with(&mut browser, &terminal, &file).await;
    browser.sees_heading("Profile").await;
    terminal.run(&["rotate"]).await;
    browser.click("Keys").await;
    browser.sees_heading("Sign in as your agent").await;
    sign_in_with(&mut browser, &terminal, &file).await;
    browser.sees("key in this file has been rotated").await;

    browser.evaluate("void (crypto.subtle.generateKey = () => Promise.reject(new Error()))").await;
    browser.click("Make an agent").await;
    browser.sees("This browser has no Ed25519 keys").await;
    browser
        .evaluate("void Object.defineProperty(window, 'isSecureContext', { value: false })")
        .await;
    browser.click("My agent").await;
    browser.sees("only over HTTPS").await;
    browser.sign_in("API key", alice.api_key()).await;
    browser.finish().await;
}
