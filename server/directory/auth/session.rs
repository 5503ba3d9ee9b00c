//! Session tokens: proof for an hour, so that a program that holds the signing key need not leave
//! an API key behind.
//!
//! A token is `bk_<base64url of the ID>.s.<random>`, so it fits wherever a client expects an API
//! key. Only its hash is stored. A trigger on the agent's row ends its tokens when its signing key
//! changes, and when it is suspended or deleted.

use std::sync::Arc;

use beam_protocol::{BeamId, api::Scope};
use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{Auth, Caller, Powers, Proof, api_key, hash_token, lock_as, random_token, store};
use crate::{
    directory::agents::Account,
    platform::{
        Platform,
        cache::Cache,
        error::{Because, ErrorCode, Refusal, Result},
        limits::MAX_PER_AGENT,
    },
};

const LIFETIME: TimeDelta = TimeDelta::hours(1);

/// Starts the secret of a token. That of an API key has no dot.
const MARK: &str = "s.";

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionRequest {
    /// `run` unless given.
    scope: Option<Scope>,
    /// As for an API key.
    #[serde(alias = "delivery_only")]
    delivery_only: Option<bool>,
}

/// A session token, which is shown this once.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct NewSessionToken {
    /// Goes wherever an API key does.
    token: String,
    expires_at: DateTime<Utc>,
}

#[derive(Debug, Clone, Copy, sqlx::FromRow)]
pub(super) struct SessionToken {
    pub id: Uuid,
    pub hash: [u8; 32],
    #[sqlx(flatten)]
    pub powers: Powers,
    pub expires_at: DateTime<Utc>,
}

impl SessionToken {
    /// A token's ID is the start of its hash, so that a token leads straight to its row.
    fn id_of(hash: &[u8; 32]) -> Uuid {
        Uuid::from_bytes(std::array::from_fn(|index| hash[index]))
    }
}

/// The tokens that this node has seen in use.
///
/// A token that is not in here is always looked up. So a new one works at every node at once, and
/// making one, which some programs do at each start, needs no announcement.
pub(super) struct SessionCache {
    /// A number that is drawn anew after each change to the account, which outdates its tokens.
    versions: Cache<BeamId, u128>,
    tokens: Cache<(u128, Uuid), SessionToken>,
}

impl SessionCache {
    pub fn new(platform: &Platform, capacity: usize) -> Self {
        Self {
            versions: Cache::per_account(&platform.changes, capacity / 2, size_of_val),
            tokens: Cache::new(&platform.changes, capacity / 2, |_| None, size_of_val),
        }
    }
}

pub(super) fn is_session_token(secret: &str) -> bool {
    secret.starts_with(MARK)
}

impl Auth {
    /// `signer` is the account as it was when its signature was checked.
    pub async fn create_session(
        &self,
        signer: &Account,
        request: SessionRequest,
    ) -> Result<NewSessionToken> {
        let mut edit = self.platform.edit().await?;
        let proof = Proof::signed_by(&signer.public_key);
        lock_as(&mut edit, &signer.beam_id, proof).await?.check_not_suspended()?;

        let token = api_key::spell(&signer.beam_id, &format!("{MARK}{}", random_token()));
        let (hash, expires_at) = (hash_token(&token), edit.now + LIFETIME);
        let powers = Powers::asked(request.scope, request.delivery_only, Scope::Run)?;
        // The oldest makes room. A refusal would lock out a script that takes a token for each
        // command, whereas whoever holds the oldest can sign for another.
        store::keep_newest_sessions(&mut edit, signer, MAX_PER_AGENT - 1).await?;
        let session = SessionToken { id: SessionToken::id_of(&hash), hash, powers, expires_at };
        store::insert_session(&mut edit, signer, &session).await?;
        edit.commit().await?;
        Ok(NewSessionToken { token, expires_at })
    }

    /// Waits until `proof` has expired, and returns the refusal for whatever rests on it. Only a
    /// session token expires.
    pub async fn expiry_of(&self, proof: Proof) -> Refusal {
        let clock = &self.platform.clock;
        clock.sleep_until_any(proof.expires_at().map(|moment| clock.instant_of(moment))).await;
        session_ended()
    }

    pub(super) async fn authenticate_session(
        &self,
        account: Arc<Account>,
        token: &str,
    ) -> Result<Caller> {
        let hash = hash_token(token);
        let session = self.live_session(&account, SessionToken::id_of(&hash)).await?;
        let SessionToken { id, powers, expires_at, .. } = session;
        let proof = Proof::Session { id, expires_at };
        let is_whole = bool::from(session.hash.ct_eq(&hash));
        is_whole
            .then_some(Caller { account, powers, shared: false, proof })
            .ok_or_else(session_ended)
    }

    /// The agent's token with this ID, or 401 if it has ended.
    pub(super) async fn live_session(&self, account: &Account, id: Uuid) -> Result<SessionToken> {
        let SessionCache { versions, tokens } = &self.sessions;
        let version = versions.get(&account.beam_id, || async { Ok(rand::random()) }).await?;
        let load = || async {
            store::session(self.platform.db.pool(), account.id, id).await?.ok_or_else(session_ended)
        };
        let session = tokens.get(&(version, id), load).await?;
        (session.expires_at > self.platform.clock.now())
            .then_some(session)
            .ok_or_else(session_ended)
    }
}

pub(super) fn session_ended() -> Refusal {
    ErrorCode::Unauthorized.because(
        "this session token is wrong or has ended: get a new one with a signed POST \
         /agents/{id}/sessions",
    )
}
