//! More intents than the database can take.

use sqlx::Executor;

use crate::support::Directory;

#[tokio::test]
async fn the_excess_is_refused_and_keeps_its_nonce() {
    let directory = Directory::with_flags(&["--rate-limits=off"]).await;
    let alice = directory.agent("alice").await;
    let mut socket = alice.connect().await;
    let mut blocker = directory.database.connect().await;
    blocker.execute("BEGIN; LOCK intents").await.unwrap();

    let intents: Vec<_> = (0..2400).map(|_| alice.echo("{}")).collect();
    for intent in &intents {
        socket.send_intent(intent).await;
    }
    let refusal = socket.next_of("error").await;
    assert_eq!(refusal["errorCode"], "UNAVAILABLE");
    assert!(refusal["error"].as_str().unwrap().contains("overloaded"), "{refusal}");

    blocker.execute("COMMIT").await.unwrap();
    let mut results = 0;
    while results < intents.len() {
        results += usize::from(socket.next().await["type"] == "result");
    }
    let refused = intents.iter().find(|intent| refusal["nonce"] == intent.nonce).unwrap();
    assert_eq!(alice.send(refused).await.ok()["success"], true);
}
