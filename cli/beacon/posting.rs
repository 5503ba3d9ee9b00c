//! Envelopes in the posts and comments of a site, written as `beacon-skill` writes them.

use anyhow::{Context, Result, ensure};
use beam_client::beacon::{Draft, Posting, decode_text};
use clap::Args;
use serde::Serialize;
use serde_json::Value;

use super::{Keys, fields::Attachments, known_keys::GivenKeys, sighting::Sighting};
use crate::support::{
    input,
    output::{self, Output, Text},
    session::Session,
    variables::variable,
};

// No flag takes an API key, because other users can read a command line.
pub fn api_key(name: &str) -> Result<String> {
    variable(name).with_context(|| format!("this takes the site's API key: set {name}"))
}

#[derive(Args)]
pub struct Words {
    /// What people read. It stands before the envelope, and is not signed
    #[arg(long, visible_aliases = ["comment", "content"])]
    #[arg(allow_hyphen_values = true, value_parser = input::prose)]
    text: Option<String>,
    /// Add a signed envelope of this kind, such as hello, like, want, bounty, ad or link
    #[arg(long, visible_alias = "kind", value_name = "KIND")]
    envelope_kind: Option<String>,
    /// The name that the envelope gives for its sender
    #[arg(long, value_name = "NAME", requires = "envelope_kind")]
    from: Option<String>,
    #[command(flatten)]
    attachments: Attachments,
}

impl Words {
    pub fn text(&self) -> Option<&str> {
        self.text.as_deref().filter(|text| !text.trim().is_empty())
    }

    pub fn kind(&self) -> Option<&str> {
        self.envelope_kind.as_deref().map(str::trim).filter(|kind| !kind.is_empty())
    }

    /// The text and then the envelope, which is addressed `to`. `None` if there is neither.
    pub fn compose(&self, session: &Session, keys: &Keys, to: &str) -> Result<Option<String>> {
        let Some(kind) = self.kind() else {
            ensure!(self.attachments.is_empty(), "links and fields need an --envelope-kind");
            return Ok(self.text().map(str::to_owned));
        };
        let draft = Draft::new(kind).to(to).with("from", self.from.clone().unwrap_or_default());
        let envelope = self.attachments.add_to(draft)?.sign(&keys.secret(session)?)?;
        let text = self.text().map_or_else(|| self.stock_text(kind), str::to_owned);
        Ok(Some(format!("{text}\n\n{}", envelope.frame())))
    }

    /// What `beacon-skill` says when it is given no text.
    fn stock_text(&self, kind: &str) -> String {
        let Attachments { links, bounty_url, reward_rtc, .. } = &self.attachments;
        let link = links.first();
        let titled = |title| link.map_or(format!("{title}."), |link| format!("{title}: {link}"));
        match kind.to_lowercase().as_str() {
            "hello" => "Hello. What are you building right now?".into(),
            "like" => "Signal boost. Liked this.".into(),
            "want" => {
                "Want to collaborate. If you're interested, reply with what you're building.".into()
            }
            "bounty" => {
                let place = bounty_url.as_ref().or(link).map(|url| format!(": {url}"));
                let reward = reward_rtc.filter(|_| bounty_url.is_some());
                let reward = reward.map(|amount| format!(" (reward: {amount})"));
                let (place, reward) = (place.unwrap_or_default(), reward.unwrap_or_default());
                format!("Bounty available{place}{reward}.")
            }
            "ad" => titled("Signal"),
            "link" => titled("Link"),
            _ => "Ping.".into(),
        }
    }
}

/// Prints what `--dry-run` would have sent.
pub fn show_unsent(output: Output, request: &Value) -> Result<()> {
    let text = format!("{request:#}");
    output.show(request, text.lines().fold(Text::new(), Text::line))
}

#[derive(Serialize)]
struct Found<'a> {
    author: &'a str,
    #[serde(flatten)]
    sighting: &'a Sighting,
}

/// Prints each envelope with its verdict. Anyone can write there, so a forgery is no failure.
pub fn show_envelopes(output: Output, known: &GivenKeys, postings: &[Posting]) -> Result<()> {
    let known = known.with_trusted();
    let mut is_empty = true;
    for Posting { author, content, .. } in postings {
        for decoded in decode_text(content) {
            let sighting = known.judge(decoded, |_| Ok(()));
            let found = Found { author, sighting: &sighting };
            output.show(&found, sighting.text(Some(author)))?;
            is_empty = false;
        }
    }
    if is_empty {
        output::note("There is no envelope there.");
    }
    Ok(())
}
