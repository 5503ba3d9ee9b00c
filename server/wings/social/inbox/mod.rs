//! The one way in for envelopes, over HTTP or UDP.

mod action;
mod addressee;
mod commit;
mod nonces;
mod routes;
mod schemas;
pub mod udp;

use std::sync::Arc;

use axum::http::uri::Authority;
use beam_protocol::{
    BeamId, IntentDraft,
    beacon::{self, Envelope, InboxReply, Reason, Receipt, Rejection, Stamp, VerifiedEnvelope},
};
pub use routes::routes;

use self::{action::Action, addressee::Site};
use super::{
    accords::Accords,
    maydays::Maydays,
    peers::{Credentials, PeerName, Peers},
    reasons::of_sender,
};
use crate::{
    delivery::{Access, Broker, Meter},
    directory::{agents::Account, trust::Trust},
    platform::{
        Platform,
        error::{Because, ErrorCode},
    },
};

/// How envelopes came here.
pub struct Arrival {
    credentials: Credentials,
    host: Option<Authority>,
    /// The agent whose own inbox they were posted to.
    inbox_of: Option<PeerName>,
}

/// An envelope that is verified, fresh and well formed, and the agent that it is credited to.
pub struct Received<'a> {
    pub envelope: &'a VerifiedEnvelope,
    pub stamp: Stamp,
    pub sender: Arc<Account>,
}

/// Why an envelope that was accepted did not also reach a mailbox, if it was meant to.
type Undelivered = Option<Rejection>;

/// What the inbox is built from.
pub struct BeaconInboxParts {
    pub access: Arc<Access>,
    pub meter: Arc<Meter>,
    pub trust: Arc<Trust>,
    pub broker: Arc<Broker>,
    pub peers: Arc<Peers>,
    pub accords: Arc<Accords>,
    pub maydays: Arc<Maydays>,
}

pub struct BeaconInbox {
    platform: Platform,
    parts: BeaconInboxParts,
}

impl BeaconInbox {
    pub fn start(platform: &Platform, parts: BeaconInboxParts) -> Arc<Self> {
        nonces::start_forgetting(platform);
        envelopes_with(Reason::Ok).absolute(0);
        Arc::new(Self { platform: platform.clone(), parts })
    }

    /// Takes the envelopes in order, since a later one may build on an earlier one.
    async fn receive(&self, body: &[u8], arrival: &Arrival) -> InboxReply {
        let mut receipts = Vec::new();
        // The text around a frame may be in any encoding. Within it, the signature decides.
        for decoded in beacon::decode_body(&String::from_utf8_lossy(body)) {
            let receipt = match decoded {
                Ok(envelope) => self.judge(&envelope, arrival).await,
                Err(why) => Receipt::unread(why),
            };
            envelopes_with(receipt.reason).increment(1);
            receipts.push(receipt);
        }
        InboxReply::new(receipts)
    }

    async fn judge(&self, envelope: &Envelope, arrival: &Arrival) -> Receipt {
        let verified = match self.verify(envelope, arrival).await {
            Ok(verified) => verified,
            Err(why) => return Receipt::unverified(envelope, why),
        };
        match self.accept(&verified, arrival).await {
            Ok(undelivered) => Receipt {
                detail: undelivered.map(|why| format!("recorded, but not delivered: {why}")),
                ..Receipt::verified(&verified, Ok(()))
            },
            Err(why) => Receipt::verified(&verified, Err(why)),
        }
    }

    async fn verify(
        &self,
        envelope: &Envelope,
        arrival: &Arrival,
    ) -> Result<VerifiedEnvelope, Rejection> {
        self.platform.limits.requests.charge(&arrival.credentials.address)?;
        match (envelope.verify(None), envelope.claimed_id()) {
            (Err(why), Some(id)) if why.reason == Reason::SignatureUnverifiable => {
                envelope.verify(self.parts.peers.pinned_key(id).await?.as_ref())
            }
            (verdict, _) => verdict,
        }
    }

    async fn accept(
        &self,
        envelope: &VerifiedEnvelope,
        arrival: &Arrival,
    ) -> Result<Undelivered, Rejection> {
        let stamp = envelope.check_freshness(self.platform.clock.now())?;
        // The commit decides. This look keeps a replay from registering or costing its signer.
        nonces::check_unspent(self.platform.db.pool(), envelope, &stamp).await?;
        let peers = &self.parts.peers;
        if let Some(sender) = peers.link_target(envelope).await? {
            let credited = peers.credited(&envelope.key()).await.map_err(of_sender)?;
            let link = Action::Link { former: credited.filter(|former| former.id != sender.id) };
            return self.commit(&Received { envelope, stamp, sender }, link, None).await;
        }

        let action = Action::read(envelope)?;
        let recipient = self.recipient(envelope, &action, arrival).await?;
        let name = action.sender_name(envelope);
        let sender = peers.admit(&envelope.key(), name, &arrival.credentials).await;
        let received = Received { envelope, stamp, sender: sender.map_err(of_sender)? };
        match recipient {
            Some(recipient) => self.commit_and_deliver(&received, action, recipient).await,
            None => self.commit(&received, action, None).await,
        }
    }

    async fn commit_and_deliver(
        &self,
        received: &Received<'_>,
        action: Action,
        recipient: BeamId,
    ) -> Result<Undelivered, Rejection> {
        let (from, envelope) = (&received.sender.beam_id, received.envelope);
        let draft = IntentDraft::new(recipient, action::intent_name(envelope), envelope.as_json());
        let mut mail = self.parts.broker.admit_attested(from, draft).await?;
        if let Err(why) = &mail.recipient
            && why.code == ErrorCode::RateLimited
        {
            return Err(why.clone().into());
        }
        // A key does not shake off a block by linking to another name.
        let own_address = envelope.sender().beam_id();
        if let Ok(recipient) = &mail.recipient
            && own_address != *from
            && self.parts.access.blocks_of(&recipient.beam_id).await?.name(&own_address)
        {
            mail.recipient =
                Err(ErrorCode::Forbidden.because("the recipient has blocked this key"));
        }
        let outcome = self.commit(received, action, Some(mail)).await;
        // A refused envelope keeps its nonce, so whoever has a copy can send it over and over.
        outcome.inspect_err(|_| self.platform.limits.intents.refund(from))
    }

    /// The path of a request is not signed, so it can only confirm whom an envelope is for.
    async fn recipient(
        &self,
        envelope: &VerifiedEnvelope,
        action: &Action,
        arrival: &Arrival,
    ) -> Result<Option<BeamId>, Rejection> {
        let peers = &self.parts.peers;
        let site = Site::new(&self.platform, arrival.host.as_ref());
        let recipient = match action.addressee(envelope, &site)? {
            Some(name) => Some(peers.address(&name).await?),
            None => None,
        };
        let Some(owner) = &arrival.inbox_of else { return Ok(recipient) };
        let owner = peers.address(owner).await?;
        let is_for_all = recipient.is_none() && !matches!(action, Action::Message);
        if is_for_all || recipient.as_ref() == Some(&owner) {
            return Ok(recipient);
        }
        let detail = format!("this is the inbox of {owner}, and the signed `to` does not name it");
        Err(Reason::UnknownRecipient.because(detail))
    }
}

fn envelopes_with(reason: Reason) -> metrics::Counter {
    metrics::counter!("beam_beacon_envelopes_total", "reason" => <&str>::from(reason))
}
