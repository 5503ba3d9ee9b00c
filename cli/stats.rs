//! `stats`.

use anyhow::Result;

use crate::support::{output::Text, session::Session};

pub async fn run(session: &Session) -> Result<()> {
    let stats = session.own_view().await?.stats().await?;
    let text = Text::new()
        .row(&[&"Agents", &stats.total_agents])
        .row(&[&"Listed", &stats.listed.agents])
        .row(&[&"Verified", &stats.verified_agents])
        .row(&[&"Connected", &stats.connected_agents])
        .row(&[&"Intents", &stats.intents_processed])
        .row(&[&"Version", &stats.version]);
    session.output.show(&stats, text)
}
