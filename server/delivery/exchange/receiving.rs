//! A peer's request: who has sent it, the answer to each message, and the signature on the reply.

use std::sync::Arc;

use axum::{
    http::{HeaderMap, StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use beam_federation::{Answer, MAX_MESSAGES, Message, Reply, Request, Task, signature::Post};
use beam_protocol::{Address, PublicKey};
use futures_util::{FutureExt, future::join_all};

use super::Exchange;
use crate::{
    delivery::{
        federation::{Pair, Site, to_peer},
        ledger::{Entry, unknown_intent},
    },
    directory::{agents::Account, orgs::federation_is_off},
    platform::{
        call,
        error::{Because, ErrorCode, Refusal, Result, status_of},
        limits,
    },
};

/// The messages of one kind in a request, each with its place in it.
pub(super) type Numbered<T> = Vec<(usize, T)>;

impl Exchange {
    /// A refusal is signed too, or the peer could not tell it from a proxy's, and would try again.
    pub async fn receive(
        self: &Arc<Self>,
        from: limits::Address,
        headers: &HeaderMap,
        body: &[u8],
    ) -> Result<Response> {
        let key = self.federation.key.get().await?.ok_or_else(federation_is_off)?;
        let post = Post::new(key.location.url.endpoint(), body);
        let (status, reply) = match self.serve(from, &post, headers, body).await {
            Ok(answers) => (StatusCode::OK, serde_json::to_vec(&Reply { answers })),
            Err(why) => {
                count(why.code.as_str());
                (status_of(why.code), serde_json::to_vec(&to_peer(&why)))
            }
        };
        let reply = reply.map_err(Refusal::internal)?;
        let signature =
            post.sign_reply(status.as_u16(), &reply, &key.secret, self.platform.clock.now());
        Ok((status, signature, [(CONTENT_TYPE, "application/json")], reply).into_response())
    }

    async fn serve(
        self: &Arc<Self>,
        from: limits::Address,
        post: &Post,
        headers: &HeaderMap,
        body: &[u8],
    ) -> Result<Vec<Answer>> {
        self.federation.check_on()?;
        let signer = post.verify(headers, self.platform.clock.now()).map_err(|why| {
            ErrorCode::Unauthorized.because(format!("this request proves nothing: {why}"))
        })?;
        let Request { from: peer, to: home, messages, .. } =
            serde_json::from_slice(body).map_err(Refusal::invalid)?;
        if messages.len() > MAX_MESSAGES {
            return Err(
                ErrorCode::TooLarge.because(format!("a request may have {MAX_MESSAGES} messages"))
            );
        }
        let (site, pair) = (Site::of(&peer), Pair { home, peer });
        self.check_speaker(from, &pair, &signer).await?;

        // From here on the peer's shares pay, and not those of its address.
        let _request = self.federation.shares.call_in(&site)?;
        self.federation.shares.rates.charge_message(&site)?;
        call::charge_to(self.platform.memory.of_peer(site.as_str()))?;
        self.platform.limits.requests.refund(&from);
        self.federation.note_call_from(&pair.peer).await?;

        let answers = call::uninterrupted(self.answer_all(&pair, &site, messages)).await?;
        let show = |answer: Result<Answer>| {
            count(answer.as_ref().map_or_else(|why| why.code.as_str(), |_| "ACCEPTED"));
            answer.unwrap_or_else(|why| Answer::Refused(to_peer(&why)))
        };
        Ok(answers.into_iter().map(show).collect())
    }

    /// Refuses a request unless `signer` is the pinned key of the domain that it speaks for.
    async fn check_speaker(
        &self,
        from: limits::Address,
        Pair { home, peer }: &Pair,
        signer: &PublicKey,
    ) -> Result<()> {
        let federation = &self.federation;
        if federation.orgs.at_domain(home).await?.is_none() {
            return Err(ErrorCode::NotFound.because(format!("no org federates as {home} here")));
        }
        if federation.orgs.at_domain(peer).await?.is_some() {
            return Err(
                ErrorCode::Forbidden.because(format!("{peer} is a domain of this very directory"))
            );
        }
        federation.check_standing(peer).await?;
        if federation.pinned(peer).await?.is_some_and(|pinned| pinned.key == *signer) {
            return Ok(());
        }

        self.platform.limits.domain_checks.charge(&from)?;
        let why = match federation.locate(peer).await {
            Ok(pinned) if pinned.key == *signer => return Ok(()),
            Ok(_) => format!(
                "this is not the key that is pinned for {peer}: another is accepted when the pinned one \
                 has signed for it, when DNS has shown it for 72 hours, or on the operator's word"
            ),
            Err(why) if why.code == ErrorCode::NotFound => why.message.into_owned(),
            Err(why) => return Err(why),
        };
        Err(ErrorCode::Unauthorized.because(why))
    }

    /// Cancels go first, so that one stops an intent that it travels with.
    async fn answer_all(
        self: &Arc<Self>,
        pair: &Pair,
        site: &Site,
        messages: Vec<Message>,
    ) -> Result<Vec<Result<Answer>>> {
        match messages.as_slice() {
            [Message::Lookup { agent }] => {
                return Ok(vec![self.answer_lookup(pair, site, agent).await]);
            }
            [Message::File(range)] => return Ok(vec![self.answer_file(site, range).await]),
            _ => {}
        }

        let (mut verdicts, mut cancels, mut intents) = (Vec::new(), Vec::new(), Vec::new());
        let (mut updates, mut reminders) = (Vec::new(), Vec::new());
        for (place, message) in messages.into_iter().enumerate() {
            match (self.check_message(pair, site, &message), message) {
                (Ok(()), Message::Intent(intent)) => intents.push((place, *intent)),
                (Ok(()), Message::Update(update)) => updates.push((place, *update)),
                (Ok(()), Message::Cancel(task)) => cancels.push((place, task)),
                (Ok(()), Message::Remind(task)) => reminders.push((place, task)),
                (verdict, _) => verdicts.push((place, verdict)),
            }
        }
        verdicts.extend(self.take_cancels(site, cancels).await?);
        let updates = updates
            .into_iter()
            .map(|(place, it)| self.take_update(site, it).map(move |verdict| (place, verdict)));
        let reminders = reminders
            .iter()
            .map(|(place, it)| self.take_reminder(it).map(move |verdict| (*place, verdict)));
        let (intents, updates, reminders) =
            tokio::join!(self.take_intents(site, intents), join_all(updates), join_all(reminders));
        // A refusal in place of the reply would tell the peer that nothing has had effect.
        call::mark_irrevocable();
        verdicts.extend(intents.into_iter().chain(updates).chain(reminders));
        verdicts.sort_by_key(|(place, _)| *place);
        Ok(verdicts.into_iter().map(|(_, verdict)| verdict.map(|()| Answer::Accepted)).collect())
    }

    /// The signature speaks for one domain, so every message must be from an agent of that one.
    fn check_message(&self, pair: &Pair, site: &Site, message: &Message) -> Result<()> {
        self.federation.shares.rates.charge_message(site)?;
        let (from, to) = match message {
            Message::Intent(intent) => (&intent.from, &intent.to),
            Message::Update(update) => (&update.task.from, &update.task.to),
            Message::Cancel(task) | Message::Remind(task) => (&task.from, &task.to),
            Message::Lookup { .. } | Message::File(_) => {
                return Err(Refusal::invalid("a lookup or a file takes a request of its own"));
            }
            Message::Unknown => return Err(Refusal::invalid("this directory knows no such type")),
        };
        if (from.domain(), to.domain()) != (&pair.peer, &pair.home) {
            let Pair { home, peer } = pair;
            return Err(ErrorCode::Forbidden.because(format!(
                "this request is from {peer} to {home}, so its messages must be too"
            )));
        }
        Ok(())
    }

    /// Whoever has no stand-in has had no intent here.
    pub(super) async fn known_agent(&self, address: &Address) -> Result<Arc<Account>> {
        self.federation.stand_in(address).await?.ok_or_else(unknown_intent)
    }

    /// `None` unless the agent that speaks has sent it.
    pub(super) async fn entry_sent_by(&self, task: &Task) -> Result<Option<Entry>> {
        let Some(sender) = self.federation.stand_in(&task.from).await? else { return Ok(None) };
        Ok(self
            .broker
            .ledger
            .find(&task.nonce)
            .await?
            .filter(|entry| entry.ticket.sender == sender.id))
    }
}

fn count(outcome: &'static str) {
    metrics::counter!("beam_federation_received_total", "outcome" => outcome).increment(1);
}
