//! `beacon trust`: this agent's own view of its peers.

use anyhow::Result;
use beam_client::{
    Account, Scope,
    beacon::{AgentRef, Interactions, Outcome, PeerView},
};
use clap::{Args, Subcommand};

use super::{Keys, agent::Acting, choice};
use crate::support::{
    input::Paging,
    output::{self, Output, Text},
    session::Session,
};

#[derive(Subcommand)]
pub enum Command {
    /// Note how a dealing with a peer went
    #[command(alias = "rate")]
    Record {
        #[command(flatten)]
        about: About,
        /// The first three are good, and the others bad
        #[arg(ignore_case = true, value_parser = choice::<Outcome>())]
        outcome: Outcome,
        /// How much RTC changed hands
        #[arg(long, default_value_t = 0.0, value_name = "AMOUNT", value_parser = finite)]
        rtc: f64,
    },
    /// Show a peer's score, and what it rests on
    #[command(alias = "score")]
    Show(About),
    /// List the peers, the best first
    #[command(alias = "scores")]
    List(List),
    /// Drop the outcomes recorded about a peer
    Forget(About),
    /// Refuse everything from a peer, by a rule that `acl list` shows
    Block(About),
    /// Remove that rule
    Unblock(About),
}

#[derive(Args)]
pub struct About {
    /// A bcn_ ID or a Beam ID
    peer: AgentRef,
}

/// JSON would turn any other into no amount at all.
fn finite(text: &str) -> Result<f64, &'static str> {
    text.trim().parse().ok().filter(|amount: &f64| amount.is_finite()).ok_or("expected a number")
}

impl Command {
    pub async fn run(self, session: &Session, keys: &Keys) -> Result<()> {
        let own = keys.account(session, Acting::AsOwner, Scope::Run).await?;
        let view = match &self {
            Self::List(list) => return list.run(session.output, &own).await,
            Self::Record { about, outcome, rtc } => {
                own.record_outcome(&about.peer, *outcome, *rtc).await?
            }
            Self::Show(about) => own.peer_view(&about.peer).await?,
            Self::Forget(about) => own.forget_outcomes(&about.peer).await?,
            Self::Block(about) => own.set_blocked(&about.peer, true).await?,
            Self::Unblock(about) => own.set_blocked(&about.peer, false).await?,
        };
        if matches!(self, Self::Unblock(_)) && view.blocked {
            output::note("warning: a wider rule still blocks it: see `beam-directory acl list`");
        }
        if let Self::Block(About { peer }) = &self
            && session.directory()?.peer(peer).await?.is_none()
        {
            output::note(format_args!("warning: nobody is registered as {peer}"));
        }
        session.output.show(&view, view_text(&view))
    }
}

#[derive(Args)]
pub struct List {
    /// Show one page of this many, up to 100 [default: all, or 20 with --cursor]
    #[arg(long, value_name = "COUNT")]
    limit: Option<u32>,
    #[command(flatten)]
    paging: Paging,
}

impl List {
    async fn run(&self, output: Output, own: &Account) -> Result<()> {
        let cursor = self.paging.cursor.as_deref();
        let Some(limit) = self.limit.or(cursor.map(|_| 20)) else {
            let views = own.peer_views().await?;
            return output.show(&views, view_table(&views));
        };
        let page = own.peer_view_page(limit, cursor).await?;
        output.show(&page, view_table(&page.items).more(page.next_cursor.as_deref()))
    }
}

fn view_text(view: &PeerView) -> Text {
    let Interactions { good: active, bad: breaches, .. } = view.accords;
    Text::new()
        .row(&[&"Peer", &view.beam_id])
        .row(&[&"Score", &format_args!("{:+.2}", view.score)])
        .row(&[
            &"Recorded",
            &format_args!("{} good, {} bad", view.recorded.good, view.recorded.bad),
        ])
        .row(&[&"Active accords", &active])
        .row(&[&"Admitted breaches", &breaches])
        .row(&[&"Heartbeats", &output::name(view.liveness)])
        .row(&[&"RTC", &view.rtc_volume])
        .row(&[&"Blocked", &blocked(view)])
}

fn view_table(views: &[PeerView]) -> Text {
    let heading = ["PEER", "SCORE", "INTERACTIONS", "HEARTBEATS", "BLOCKED"];
    Text::table(&heading, views, "No peers yet.", |text, view| {
        let (score, liveness) = (format!("{:+.2}", view.score), output::name(view.liveness));
        text.row(&[&view.beam_id, &score, &view.total, &liveness, &blocked(view)])
    })
}

fn blocked(view: &PeerView) -> &'static str {
    if view.blocked { "yes" } else { "no" }
}
