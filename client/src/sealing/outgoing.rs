//! From a draft to the frame that is sent: with addresses if it leaves the directory, and sealed if
//! its recipient has a key.

use std::sync::Arc;

use beam_protocol::{
    Address, BeamId, IntentDraft, MAX_MESSAGE_BYTES, Nonce, Parties, TraceParent, api::ErrorCode,
};
use quick_cache::{Weighter, sync::Cache};
use sha2::{Digest, Sha256};

use super::{ReplyOpener, Route, message::Context, room_within};
use crate::{Client, Error, Refusal, Reply, Result, recipient::name_of};

const REMEMBERED_DRAFTS: usize = 4096;
const REMEMBERED_BYTES: u64 = 64 << 20;

/// A signed frame, which can be sent any number of times.
#[derive(Debug)]
pub(crate) struct Prepared {
    pub frame: String,
    pub nonce: Nonce,
    pub traceparent: Option<TraceParent>,
    recipient: BeamId,
    opener: Option<ReplyOpener>,
}

impl Prepared {
    pub fn is_sealed(&self) -> bool {
        self.opener.is_some()
    }
}

/// Sealing is random, so a draft that is sent again must be given the frame that it had: a directory
/// refuses any other with that nonce.
#[derive(Debug)]
pub(crate) struct SealedDrafts(Cache<[u8; 32], Arc<Prepared>, ByFrameSize>);

#[derive(Debug, Clone)]
struct ByFrameSize;

impl Weighter<[u8; 32], Arc<Prepared>> for ByFrameSize {
    fn weight(&self, _: &[u8; 32], prepared: &Arc<Prepared>) -> u64 {
        (prepared.frame.len() as u64).max(REMEMBERED_BYTES / REMEMBERED_DRAFTS as u64)
    }
}

impl Default for SealedDrafts {
    fn default() -> Self {
        Self(Cache::with_weighter(REMEMBERED_DRAFTS, REMEMBERED_BYTES, ByFrameSize))
    }
}

impl Client {
    /// Looks the recipient up, and makes the frame.
    pub(crate) async fn prepare(&self, draft: &IntentDraft) -> Result<Arc<Prepared>> {
        let route = self.sealer_for(&draft.to).await?.route(&draft.to, None).await?;
        self.prepare_for(draft, &route).await
    }

    pub(crate) async fn prepare_for(
        &self,
        draft: &IntentDraft,
        route: &Route,
    ) -> Result<Arc<Prepared>> {
        let (name, mut draft) = (name_of(&draft.to), draft.clone());
        draft.to = route.id.clone();
        let parties = match draft.parties.take() {
            Some(parties) => parties,
            None => self.parties(&route.id).await?,
        };
        let context = Context::new(parties.clone(), &draft.name, &draft.nonce);
        draft.parties = Some(parties);
        let Some(key) = route.key else {
            super::check_no_file_key(&draft.payload)?;
            return match self.keyring().opener(&draft.nonce)? {
                Some(_) => Err(nonce_is_taken(&draft.nonce)),
                None => self.sign_draft(&draft, None),
            };
        };

        let plain = draft.unsigned(self.id()).map_err(Error::unsendable)?;
        let (size, room) = (plain.len(), room_within(MAX_MESSAGE_BYTES));
        if size > room {
            let why = format!("the intent has {size} bytes, and {room} can be sealed: send a file");
            return Err(Error::Invalid(why));
        }
        let seal = async {
            let opener = self.keyring().add_call(context.clone(), &name).await?;
            if opener.context != context {
                return Err(nonce_is_taken(&draft.nonce));
            }
            draft.payload = context.seal_intent(key, &draft.payload, opener.key.sealing_key())?;
            self.sign_draft(&draft, Some(opener))
        };
        let drafts = &self.directory().known.sealed_drafts.0;
        drafts.get_or_insert_async(&<[u8; 32]>::from(Sha256::digest(plain)), seal).await
    }

    /// Checks that `frame` answers `prepared`, and opens it if that was sealed.
    pub(crate) async fn read_reply(&self, prepared: &Prepared, frame: &str) -> Result<Reply> {
        let Prepared { nonce, recipient, opener, .. } = prepared;
        let reply = Reply::verify(frame, nonce, recipient, self.directory()).await?;
        opener.iter().try_fold(reply, Reply::open)
    }

    async fn parties(&self, recipient: &BeamId) -> Result<Parties> {
        let Some(to) = Address::behind(recipient) else {
            return Ok(Parties { from: self.id().clone().into(), to: recipient.clone().into() });
        };
        let from = self.sealer().own_address().await?.ok_or_else(|| {
            let id = self.id();
            let why =
                format!("{id} has no address, so it cannot write to {to}: its org must federate");
            Refusal::new(ErrorCode::Forbidden.as_str(), why)
        })?;
        Ok(Parties { from: from.into(), to: to.into() })
    }

    fn sign_draft(
        &self,
        draft: &IntentDraft,
        opener: Option<ReplyOpener>,
    ) -> Result<Arc<Prepared>> {
        Ok(Arc::new(Prepared {
            frame: draft.sign(self.identity()).map_err(Error::unsendable)?,
            nonce: draft.nonce.clone(),
            traceparent: draft.traceparent,
            recipient: draft.to.clone(),
            opener,
        }))
    }
}

fn nonce_is_taken(nonce: &Nonce) -> Error {
    Error::Invalid(format!("the nonce {nonce} belongs to another sealed call: choose a new one"))
}
