//! Every kind of client calls from one directory to another: real processes, with TLS between them.

mod a2a;
mod authority;
mod certificates;
mod mcp;
mod published;
mod records;
mod released;
mod sealed;
mod site;

use std::fs;

use beam_protocol::{IntentDraft, Parties};
use serde_json::Value;

use self::{authority::Authority, site::Site};
use super::{ALICE, BOB};
use crate::{
    cli::terminal::{Background, Terminal},
    sdks::program,
    support::{Agent, Intent},
};

/// The sites of quay and harbor, with Alice at the first and Bob at the second.
async fn start(authority: &Authority) -> ([Site; 2], [Agent; 2]) {
    start_with_quay_at("beam.quay.example", authority).await
}

/// The same for a client that goes by public URLs: only directories ask the test's DNS.
async fn start_with_quay_at(host: &str, authority: &Authority) -> ([Site; 2], [Agent; 2]) {
    let [quay, harbor] = Site::partners([host, "beam.harbor.example"], authority).await;
    let agents = [quay.member("alice").await, harbor.member("bob").await];
    ([quay, harbor], agents)
}

/// Mail with the intent `repeat`, signed with both addresses as our SDKs sign it.
async fn mail_to_repeat(alice: &Agent, payload: &Value) -> Intent {
    let parties = Parties { from: ALICE.parse().unwrap(), to: BOB.parse().unwrap() };
    let mut draft = IntentDraft::new(parties.to.to_id(), "repeat", payload.to_string());
    draft.parties = Some(parties);
    let intent = alice.sign(&draft);
    alice.queue(&intent).await.expect(202);
    intent
}

/// `programs/writer.py`, at work as an agent.
struct Writer {
    program: Background,
    home: Terminal,
}

impl Writer {
    async fn start(agent: &Agent, sealed: bool) -> Self {
        let home = Terminal::of(agent);
        let mut command = program(&home, "writer.py", include_str!("programs/writer.py"));
        command.args([agent.id().as_str(), &sealed.to_string()]);
        Self { program: Background::start(&mut command, "ready").await, home }
    }

    fn runs(&self) -> usize {
        self.program.log().matches("writing for").count()
    }

    fn pieces(&self) -> usize {
        self.program.log().matches("wrote a piece").count()
    }

    fn finish(&self) {
        fs::write(self.home.path("enough"), "").unwrap();
    }
}
