//! Posting envelopes.

use beam_protocol::beacon::{Envelope, InboxReply};
use reqwest::Method;
use url::Url;

use super::{cards::CARD_PATH, remote};
use crate::{
    Directory, Error, Refusal, Result,
    transport::{Answer, Transport},
};

/// A peer's own inbox, such as `beacon-skill`'s `beacon webhook serve`.
#[derive(Debug, Clone)]
pub struct Inbox {
    transport: Transport,
    public_url: Url,
}

impl Inbox {
    /// The inbox at `url`. A bare host, or the URL of a card, means the `/beacon/inbox` beside it.
    pub fn new(url: &str) -> Result<Self> {
        let mut url = remote::parse_url(url)?;
        let path = url.path().to_owned();
        if let Some(root) = path.strip_suffix(CARD_PATH).or((path == "/").then_some("")) {
            url.set_path(&format!("{root}/beacon/inbox"));
        }
        Ok(Self { public_url: remote::without_secrets(&url), transport: Transport::new(url)? })
    }

    /// Its address as it may be shown or signed: without a password, a query or a `/k/{token}`.
    pub fn url(&self) -> &str {
        self.public_url.as_str()
    }

    /// Posts one envelope. If it is refused, the error's [`code`](Error::code) is the
    /// [`Reason`](super::Reason), such as `stale_ts`.
    pub async fn deliver(&self, envelope: &Envelope) -> Result<()> {
        let request =
            self.transport.request(Method::POST, &[]).signed(envelope.as_json().to_owned());
        let answer = remote::call(request).await?;
        verdict(&answer).unwrap_or_else(|| Err(remote::refusal(&answer)))
    }
}

impl Directory {
    /// Posts one envelope to the directory's inbox, with errors as for [`Inbox::deliver`]. Some
    /// directories want an `invitation` with a key's first one.
    pub async fn deliver(&self, envelope: &Envelope, invitation: Option<&str>) -> Result<()> {
        let request =
            self.transport.request(Method::POST, &[&"beacon", &"inbox"]).bearer(invitation);
        let answer = request.signed(envelope.as_json().to_owned()).answer().await?;
        verdict(&answer).unwrap_or_else(|| {
            answer.into_text()?;
            Err(Error::unexpected("it is no inbox's reply"))
        })
    }
}

/// What an inbox's reply says of its one envelope, if it says anything.
fn verdict(answer: &Answer) -> Option<Result<()>> {
    let reply: InboxReply = serde_json::from_slice(&answer.body).ok()?;
    if reply.ok && answer.status.is_success() {
        return Some(Ok(()));
    }
    let receipt = reply.results.into_iter().find(|receipt| !receipt.accepted)?;
    Some(Err(Error::Refused(Refusal {
        code: receipt.reason.to_string(),
        message: receipt.detail.unwrap_or_else(|| "the inbox refused the envelope".to_owned()),
        retry_after: None,
    })))
}
