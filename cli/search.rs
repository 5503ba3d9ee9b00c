//! `search`.

use std::{
    fmt::Display,
    io::{self, IsTerminal},
};

use anyhow::Result;
use beam_client::{Agent, OrgName, Page, Search};
use clap::Args;

use crate::{
    lookup::state,
    support::{
        input::Paging,
        output::{self, Text},
        session::Session,
    },
};

#[derive(Args)]
pub struct SearchArgs {
    /// Words that the profile must all have [default: list all]
    words: Vec<String>,

    /// What you want done, in plain language; the most relevant agents come first
    #[arg(long, value_name = "TEXT")]
    need: Option<String>,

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
        let (directory, words) = (session.own_view().await?, self.words.join(" "));
        let search = self.filters().text(&words).need(self.need.as_deref().unwrap_or_default());
        let page = directory.search(&search.after(self.paging.cursor.clone())).await?;

        // A script gets exactly what it asked for.
        let is_for_a_person = io::stdout().is_terminal() && !session.output.json;
        let is_by_words =
            !words.trim().is_empty() && self.need.is_none() && self.paging.cursor.is_none();
        if page.items.is_empty() && is_by_words && is_for_a_person {
            let nearest = directory.search(&self.filters().need(words)).await?;
            if !nearest.items.is_empty() {
                output::note("No agent has all of these words. This is what --need finds:");
                return session.output.show(&nearest, table(&nearest));
            }
        }
        session.output.show(&page, table(&page).more(page.next_cursor.as_deref()))
    }

    fn filters(&self) -> Search {
        let search = Search::new()
            .org(self.org.clone())
            .min_trust(self.min_trust)
            .online(self.online.then_some(true))
            .reachable(self.reachable.then_some(true))
            .limit(self.limit);
        self.capabilities.iter().fold(search, |search, name| search.capability(name))
    }
}

fn table(page: &Page<Agent>) -> Text {
    let heading = ["RELEVANCE", "ID", "TRUST", "STATE", "NAME", "CAPABILITIES"];
    let first = usize::from(page.ranked_by.is_none());
    Text::table(&heading[first..], &page.items, "No agent matches.", |text, agent| {
        let cells: [&dyn Display; 6] = [
            &format!("{:.2}", agent.relevance.unwrap_or_default()),
            &agent.beam_id,
            &format!("{:.2}", agent.trust_score),
            &state(agent),
            &format!("{:.40}", agent.display_name),
            &format!("{:.80}", agent.capabilities.join(", ")),
        ];
        text.row(&cells[first..])
    })
}
