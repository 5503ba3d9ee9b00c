//! The checks that every intent passes, whichever door it came through. They run on caches.

mod addresses;
mod remote;
mod result;

use std::sync::Arc;

use beam_protocol::{
    Address, AgentName, BeamId, FrameError, IntentFrame, Json, PublicKey, VerifiedIntent,
    socket::IntentOptions,
};
pub use result::{VerifiedResult, invalid_result};
use tokio::sync::oneshot;

use crate::{
    delivery::{
        access::{Access, AccessRequest},
        federation::{Crossing, Federation},
        ledger::{Entry, Ledger},
    },
    directory::{
        agents::{Account, Agents},
        trust::Trust,
    },
    platform::{
        Platform,
        error::{Because, ErrorCode, Refusal, Result},
    },
};

/// What is known about whoever handed a frame in.
#[derive(Debug, Clone, Copy)]
pub enum Via<'a> {
    /// A request, with the API key of this agent if any.
    Request(Option<&'a BeamId>),
    Socket {
        agent: &'a BeamId,
        proven: bool,
    },
    /// Another node, which has admitted the frame and counted it towards its sender's rate.
    Node,
    /// The directory made the frame: as a notice of its own, or for a sender that it has checked.
    Directory,
}

/// An intent that its sender really sent.
pub struct Admitted {
    pub intent: VerifiedIntent,
    pub sender: Arc<Account>,
    /// The recipient, or why the intent cannot go there. A refusal is held back until the
    /// ledger has been asked, since a frame that was accepted before keeps its outcome.
    pub recipient: Result<Arc<Account>>,
    /// This node has counted it towards its sender's rate.
    pub(super) rate_charged: bool,
    /// Its `timeout` is checked only once it is known whether the intent is live or mail.
    pub(super) options: IntentOptions,
    /// The directory will queue it if the recipient is offline, so that is no refusal to list.
    pub(super) else_queued: bool,
    /// Set if it goes to another directory, or has come from one to this node.
    pub(super) crossing: Option<Box<Crossing>>,
    /// Told once a live intent is under way, and can no longer be refused with its nonce unspent.
    pub(super) started: Option<oneshot::Sender<()>>,
}

impl Admitted {
    fn new(intent: VerifiedIntent, sender: Arc<Account>, recipient: Result<Arc<Account>>) -> Self {
        let (options, crossing, started) = Default::default();
        Self {
            intent,
            sender,
            recipient,
            rate_charged: false,
            options,
            else_queued: false,
            crossing,
            started,
        }
    }

    /// Gives it what came beside its frame.
    pub fn with_options(self, options: IntentOptions) -> Self {
        Self { options, ..self }
    }
}

pub struct Admission {
    platform: Platform,
    agents: Arc<Agents>,
    access: Arc<Access>,
    trust: Arc<Trust>,
    ledger: Arc<Ledger>,
    federation: Arc<Federation>,
}

impl Admission {
    pub fn new(
        platform: &Platform,
        agents: &Arc<Agents>,
        access: &Arc<Access>,
        trust: &Arc<Trust>,
        ledger: &Arc<Ledger>,
        federation: &Arc<Federation>,
    ) -> Arc<Self> {
        let (platform, agents, access) = (platform.clone(), agents.clone(), access.clone());
        Arc::new(Self {
            platform,
            agents,
            access,
            trust: trust.clone(),
            ledger: ledger.clone(),
            federation: federation.clone(),
        })
    }

    pub async fn admit(&self, json: &Json<'_>, via: Via<'_>) -> Result<Admitted> {
        let frame = IntentFrame::read(json).map_err(invalid_intent)?;
        let from = &match &frame.parties().from {
            AgentName::Id(id) => id.clone(),
            AgentName::Address(address) => Box::pin(self.sender_at(address)).await?,
        };
        let proven = match via {
            Via::Request(caller) => caller == Some(from),
            Via::Node | Via::Directory => true,
            Via::Socket { agent, proven } if agent == from => proven,
            Via::Socket { agent, .. } => {
                let message = format!("this socket is that of {agent}, so `from` must be too");
                return Err(ErrorCode::Forbidden.because(message));
            }
        };
        // The echo agent's key is the directory's, which signs other agents' frames when it attests them.
        if from.is_echo() && !matches!(via, Via::Directory) {
            return Err(ErrorCode::Forbidden.because("the echo agent only answers"));
        }
        let sender = self.agents.account(from).await?;
        // Before the signature, which is the most expensive step for an overloaded node.
        self.ledger.check_backlog(sender.id)?;
        let key = &sender.public_key;
        let verified = if proven { frame.verify_if_signed(key) } else { frame.verify(key) };
        let intent = verified.map_err(|why| {
            if proven && why == FrameError::BadSignature && !matches!(via, Via::Node) {
                self.count_bad_signature(&sender, json);
            }
            invalid_intent(why)
        })?;
        if intent.remote().is_some() || Address::behind(&intent.header().to).is_some() {
            return Box::pin(self.admit_addressed(intent, sender, via)).await;
        }
        Ok(self.admit_verified(intent, sender, via).await)
    }

    /// For what another node has admitted and [stored](VerifiedIntent::to_stored) with `key`.
    pub async fn admit_stored(&self, json: &Json<'_>, key: &PublicKey) -> Result<Admitted> {
        let intent = VerifiedIntent::from_stored(json, key).map_err(invalid_intent)?;
        let sender = self.agents.account_or_stand_in(&intent.header().from).await?;
        Ok(self.admit_verified(intent, sender, Via::Node).await)
    }

    /// For a recipient at this directory.
    async fn admit_verified(
        &self,
        intent: VerifiedIntent,
        sender: Arc<Account>,
        via: Via<'_>,
    ) -> Admitted {
        let charged = self.charge_if_fresh(&intent, via);
        let rate_charged = charged == Ok(true);
        let recipient = match charged {
            Ok(_) => self.check_recipient(&intent, &sender).await,
            Err(refusal) => Err(refusal),
        };
        Admitted { rate_charged, ..Admitted::new(intent, sender, recipient) }
    }

    /// Says whether it has charged the sender's rate.
    fn charge_if_fresh(&self, intent: &VerifiedIntent, via: Via<'_>) -> Result<bool> {
        intent.header().timestamp.check_fresh(self.platform.clock.now()).map_err(invalid_intent)?;
        match via {
            Via::Node => Ok(false),
            _ => self.platform.limits.intents.charge(&intent.header().from).map(|()| true),
        }
    }

    /// The published TypeScript client leaves a `__proto__` member out of what it signs. Anyone
    /// could make it echo such a payload to lower its trust score, so that is not counted.
    fn count_bad_signature(&self, signer: &Account, frame: &Json<'_>) {
        if !has_member(frame, "__proto__") {
            self.trust.signature_failed(signer.id);
        }
    }

    async fn check_recipient(
        &self,
        intent: &VerifiedIntent,
        sender: &Account,
    ) -> Result<Arc<Account>> {
        let recipient = self.agents.account(&intent.header().to).await?;
        self.check_permitted(intent.into(), sender, &recipient).await?;
        Ok(recipient)
    }

    /// What can change while mail waits, and so is checked again at its delivery.
    pub async fn check_permitted(
        &self,
        request: AccessRequest<'_>,
        sender: &Account,
        recipient: &Account,
    ) -> Result<()> {
        sender.check_not_suspended()?;
        recipient.check_not_suspended()?;
        if sender.remote || recipient.remote {
            Box::pin(self.check_crossing(sender, recipient)).await?;
        }
        self.access.check(sender, recipient, request).await
    }

    /// Answers a frame that is about to be refused: with its ledger entry if the same frame was
    /// accepted before, else with `refusal`.
    pub async fn stored_outcome_or(
        &self,
        intent: &VerifiedIntent,
        refusal: Refusal,
    ) -> Result<Entry> {
        // Past the rate, a refusal must cost no query.
        if refusal.code == ErrorCode::RateLimited {
            return Err(refusal);
        }
        let Some(entry) = self.ledger.find(&intent.header().nonce).await? else {
            return Err(refusal);
        };
        entry.check_same_frame(intent.fingerprint())?;
        Ok(entry)
    }

    /// Whoever holds a copy of a frame can send it again, and that must cost its sender nothing.
    pub fn refund_replay(&self, intent: &VerifiedIntent, rate_charged: bool) {
        if rate_charged {
            self.platform.limits.intents.refund(&intent.header().from);
        }
    }
}

fn has_member(json: &Json<'_>, name: &str) -> bool {
    let (members, items) = (json.members().unwrap_or_default(), json.items().unwrap_or_default());
    members.iter().any(|(key, value)| key.is(name) || has_member(value, name))
        || items.iter().any(|item| has_member(item, name))
}

pub fn invalid_intent(why: FrameError) -> Refusal {
    ErrorCode::InvalidIntent.because(format!("this intent is not acceptable: {why}"))
}

/// The refusal of a frame whose nonce is claimed already. Callers look up the earlier claim and
/// report its outcome, so a sender sees this only if that claim has just passed its retention.
pub fn nonce_taken() -> Refusal {
    ErrorCode::NonceReused.because("this nonce has been used: make a new one")
}
