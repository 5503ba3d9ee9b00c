//! `search`.

use anyhow::Result;
use beam_client::{OrgName, Search};
use clap::Args;

use crate::{
    lookup::state,
    support::{input::Paging, output::Text, session::Session},
};

#[derive(Args)]
pub struct SearchArgs {
    /// Words of the ID, name, description or capabilities [default: list all]
    words: Vec<String>,

    /// A capability that they must have; repeat it, or separate with commas
    #[arg(long = "capability", alias = "capabilities", value_name = "NAME")]
    capabilities: Vec<String>,

    /// Only agents of this org
    #[arg(long)]
    org: Option<OrgName>,

    /// The lowest trust score, from 0 to 1
    #[arg(long, value_name = "SCORE")]
    min_trust: Option<f64>,

    /// Only agents that an intent would get to now: by a socket, a poll or a webhook
    #[arg(long)]
    reachable: bool,

    /// Only agents that hold a socket now
    #[arg(long)]
    online: bool,

    /// How many to show, up to 100
    #[arg(long, default_value_t = 20, value_name = "COUNT")]
    limit: u32,

    #[command(flatten)]
    paging: Paging,
}

impl SearchArgs {
    pub async fn run(self, session: &Session) -> Result<()> {
        let search = Search::new()
            .text(self.words.join(" "))
            .org(self.org)
            .min_trust(self.min_trust)
            .online(self.online.then_some(true))
            .reachable(self.reachable.then_some(true))
            .limit(self.limit)
            .after(self.paging.cursor);
        let search = self.capabilities.iter().fold(search, |search, name| search.capability(name));
        let page = session.directory()?.search(&search).await?;

        let heading = ["ID", "TRUST", "STATE", "NAME", "CAPABILITIES"];
        let text = Text::table(&heading, &page.items, "No agent matches.", |text, agent| {
            text.row(&[
                &agent.beam_id,
                &format_args!("{:.2}", agent.trust_score),
                &state(agent),
                &format_args!("{:.40}", agent.display_name),
                &format_args!("{:.80}", agent.capabilities.join(", ")),
            ])
        });
        session.output.show(&page, text.more(page.next_cursor.as_deref()))
    }
}
