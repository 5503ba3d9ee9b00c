//! `trust`.

use anyhow::Result;
use beam_client::{Recipient, TrustPart};
use clap::Args;

use crate::support::{output::Text, session::Session};

#[derive(Args)]
pub struct Explain {
    /// The agent's ID or address [default: your own]
    id: Option<Recipient>,
}

impl Explain {
    pub async fn run(self, session: &Session) -> Result<()> {
        let id = self.id.map_or_else(|| session.own_id().map(Recipient::from), Ok)?;
        let trust = session.own_view().await?.trust(&session.id_of(&id).await?).await?;
        let signatures = trust.signatures;
        let evidence = format!("{} verified, {} failed", signatures.succeeded, signatures.failed);
        let parts: [(&str, TrustPart, &str); 3] = [
            ("domain", trust.domain, "a verified domain"),
            ("uptime", trust.uptime, "heartbeats, or a socket"),
            ("signatures", signatures.part, &evidence),
        ];
        let heading = ["PART", "VALUE", "WEIGHT", "ADDS", "FROM"];
        let text = Text::table(&heading, &parts, "", |text, (name, part, source)| {
            let [value, weight, adds] =
                [part.value, part.weight, part.value * part.weight].map(|n| format!("{n:.2}"));
            text.row(&[name, &value, &weight, &adds, source])
        });
        let total = format!("{id} has trust {:.2}; every agent starts at 0.10", trust.trust_score);
        session.output.show(&trust, text.line(total))
    }
}
