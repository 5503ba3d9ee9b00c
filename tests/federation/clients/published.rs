//! The published Python and TypeScript clients, unmodified, which know nothing of addresses.

use beam_client::{Handlers, Message};
use serde_json::json;

use super::{Authority, BOB, mail_to_repeat, start};
use crate::{
    cli::terminal::{Background, Terminal},
    client::client,
    federation::{ALICES_STAND_IN, ended},
    published::{PYTHON, TYPESCRIPT, ask, awkward_payload, script},
};

#[tokio::test]
async fn both_call_across_and_typescript_answers() {
    let authority = Authority::new().await;
    let ([_quay, harbor], [alice, bob]) = start(&authority).await;
    let bobs = Terminal::of(&bob).with_key_of(&bob);
    let _bob = Background::start(script(&bobs, TYPESCRIPT).arg("respond"), "ready").await;
    let shout =
        Handlers::new().on_talk(async |heard: Message, _| Ok(heard.text.to_uppercase().into()));
    let _carol = client(&harbor.member("carol").await).connect(shout).await.unwrap();

    let (alices, payload) = (Terminal::of(&alice), awkward_payload());
    let repeated = json!({ "from": ALICES_STAND_IN, "got": payload });
    for library in [PYTHON, TYPESCRIPT] {
        assert_eq!(ask(&alices, library, &["send", BOB, &payload.to_string()]).await, repeated);
        assert_eq!(ask(&alices, library, &["talk", "carol@harbor.example", "grüß"]).await, "GRÜSS");
    }

    let intent = mail_to_repeat(&alice, &payload).await;
    assert_eq!(ended(&alice, &intent).await["result"]["payload"], repeated);
}
