//! One signed request to a peer, and the check of its reply.

use beam_federation::{Answer, Location, Refused, Reply, Request, signature::Post};
use reqwest::StatusCode;
use serde::Serialize;
use uuid::Uuid;

use super::{Failure, Federation, Pair, Site, client::HttpReply, from_peer};
use crate::{
    directory::orgs::federation_is_off,
    platform::error::{Refusal, Result},
};

impl From<Refusal> for Failure {
    fn from(why: Refusal) -> Self {
        Self::NotTaken(why)
    }
}

impl Federation {
    /// One answer for each of `messages`, from the directory that was asked.
    pub(super) async fn request<M: Serialize>(
        &self,
        pair: &Pair,
        messages: Vec<M>,
    ) -> Result<Vec<Answer>, Failure> {
        let answers = self.post(pair, messages).await;
        count(match &answers {
            Ok(_) => "answered",
            Err(Failure::Unconfirmed(_)) => "unconfirmed",
            Err(failure) if failure.is_lasting() => "refused",
            Err(_) => "unavailable",
        });
        answers
    }

    async fn post<M: Serialize>(
        &self,
        Pair { home, peer }: &Pair,
        messages: Vec<M>,
    ) -> Result<Vec<Answer>, Failure> {
        self.check_on()?;
        self.check_standing(peer).await?;
        let Location { url, key } = match self.pinned(peer).await? {
            Some(location) => location,
            None => self.locate(peer).await?,
        };

        let asked = messages.len();
        let request =
            Request { id: Uuid::new_v4(), from: home.clone(), to: peer.clone(), messages };
        let body = serde_json::to_vec(&request).map_err(Refusal::internal)?;
        let own_key = self.key.get().await?.ok_or_else(federation_is_off)?;
        let post = Post::new(url.endpoint(), &body);
        let headers = post.sign(&own_key.secret, self.platform.clock.now());

        let (_connection, mut memory) = self.shares.call_out(&Site::of(peer))?;
        memory.count(2 * body.len());
        let reply = self.client.request(&url, Some((headers, body)), &mut memory).await;
        let HttpReply { status, headers, body } =
            reply.map_err(|why| Failure::of_http(peer, why))?;

        let signer = post.verify_reply(status.as_u16(), &headers, &body).ok();
        let is_peers = match signer {
            Some(signer) => {
                signer == key || self.locate(peer).await.is_ok_and(|now| now.key == signer)
            }
            None => false,
        };
        match status {
            StatusCode::OK if is_peers => match serde_json::from_slice(&body) {
                Ok(Reply { answers }) if answers.len() == asked => Ok(answers),
                _ => Err(Failure::unconfirmed(peer, "gave a reply that cannot be read")),
            },
            _ if is_peers => match serde_json::from_slice::<Refused>(&body) {
                Ok(refused) => Err(Failure::NotTaken(from_peer(peer, &refused))),
                Err(_) => Err(Failure::unconfirmed(peer, "gave a reply that cannot be read")),
            },
            _ if status.is_success() || status == StatusCode::GATEWAY_TIMEOUT => {
                Err(Failure::unconfirmed(peer, "gave a reply that its pinned key has not signed"))
            }
            _ => Err(Failure::not_taken(
                peer,
                format_args!(
                    "is down or does not federate (status {}, not signed by its pinned key)",
                    status.as_u16()
                ),
            )),
        }
    }
}

pub(super) fn count_from_zero() {
    metrics::counter!("beam_federation_requests_total", "outcome" => "answered").increment(0);
    metrics::counter!("beam_federation_received_total", "outcome" => "ACCEPTED").increment(0);
}

fn count(outcome: &'static str) {
    metrics::counter!("beam_federation_requests_total", "outcome" => outcome).increment(1);
}
