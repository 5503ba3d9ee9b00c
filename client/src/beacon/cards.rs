//! Fetching and publishing cards.

use beam_protocol::beacon::Card;
use reqwest::Method;

use super::remote;
use crate::{Account, Directory, Error, Result, transport::Transport};

pub(super) const CARD_PATH: &str = "/.well-known/beacon.json";

/// Fetches the card at `url` and verifies it. A bare host means its `/.well-known/beacon.json`.
pub async fn fetch_card(url: &str) -> Result<Card> {
    let mut url = remote::parse_url(url)?;
    if url.path() == "/" {
        url.set_path(CARD_PATH);
    }
    let answer = remote::call(Transport::new(url)?.request(Method::GET, &[])).await?;
    if !answer.status.is_success() {
        return Err(remote::refusal(&answer));
    }
    Card::verify(&answer.into_text()?).map_err(Error::unverified)
}

impl Directory {
    /// The directory's own card, verified. Its key notarises accords.
    pub async fn card(&self) -> Result<Card> {
        let text = self.get(&[&".well-known", &"beacon.json"]).text().await?;
        Card::verify(&text).map_err(Error::unverified)
    }

    /// Stores an agent's card, which fills in its name and capabilities. Some directories want an
    /// `invitation` for a key that is new to them.
    pub async fn publish_card(&self, card: &Card, invitation: Option<&str>) -> Result<()> {
        let request = self.transport.request(Method::POST, &[&"beacon", &"cards"]);
        request.bearer(invitation).signed(card.as_json().to_owned()).done().await
    }
}

impl Account {
    /// Goes back to a card that a newer one has replaced.
    pub async fn restore_card(&self, card: &Card) -> Result<()> {
        let request = self.request(Method::POST, &[&"beacon", &"cards"]);
        request.signed(card.as_json().to_owned()).done().await
    }
}
