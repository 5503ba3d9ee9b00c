//! Proofs: API keys, session tokens, signed bodies and the operator's token.

mod api_key;
mod extract;
mod powers;
mod session;
mod signed;
mod store;

use std::{sync::Arc, time::Duration};

pub use api_key::{ApiKey, KeyRequest, NewApiKey, hash_token, random_token};
use beam_protocol::{BeamId, PublicKey, api::Scope};
use chrono::{DateTime, Utc};
pub use extract::{Operator, Owner};
pub use powers::Powers;
use serde_json::json;
pub use session::{NewSessionToken, SessionRequest};
pub use signed::Purpose;
pub use store::{delete_all_keys, issue_key};
use subtle::ConstantTimeEq;
use uuid::Uuid;

use self::session::{SessionCache, is_session_token, session_ended};
use crate::{
    directory::agents::{Account, Agents, Viewer},
    platform::{
        Platform,
        batch::Batcher,
        cache::Cache,
        changes::Edit,
        config::Secret,
        error::{Because, ErrorCode, Refusal, Result},
        limits::check_room,
        memory::Part,
        tasks::{Job, RunsOn},
    },
};

/// An agent that has shown one of its API keys or session tokens.
#[derive(Debug, Clone)]
pub struct Caller {
    pub account: Arc<Account>,
    pub powers: Powers,
    /// Its sockets form a pool.
    pub shared: bool,
    proof: Proof,
}

impl Caller {
    pub fn id(&self) -> &BeamId {
        &self.account.beam_id
    }

    pub fn check_is(&self, agent: &BeamId) -> Result<()> {
        if self.id() == agent {
            return Ok(());
        }
        let message = format!("this API key belongs to {}: use one of {agent}", self.id());
        Err(ErrorCode::Forbidden.because(message))
    }

    pub fn check_full_scope(&self) -> Result<()> {
        self.powers.check_full_scope()
    }

    pub fn viewer(&self) -> Viewer {
        Viewer::Agent(self.account.clone())
    }

    pub fn proof(&self) -> Proof {
        self.proof
    }

    /// `None` if it has shown a session token.
    pub fn api_key_id(&self) -> Option<Uuid> {
        if let Proof::ApiKey(id) = self.proof { Some(id) } else { None }
    }
}

/// What a lasting permission, such as a socket's, rests on.
#[derive(Debug, Clone, Copy)]
pub enum Proof {
    ApiKey(Uuid),
    Session {
        id: Uuid,
        expires_at: DateTime<Utc>,
    },
    /// A signature by the key with these bytes.
    Signature([u8; 32]),
}

impl Proof {
    pub fn signed_by(key: &PublicKey) -> Self {
        Self::Signature(*key.as_bytes())
    }

    pub fn expires_at(self) -> Option<DateTime<Utc>> {
        if let Self::Session { expires_at, .. } = self { Some(expires_at) } else { None }
    }
}

pub struct Auth {
    platform: Platform,
    agents: Arc<Agents>,
    keys: Cache<BeamId, Arc<[ApiKey]>>,
    sessions: SessionCache,
    spender: Batcher<store::SpendSignatures>,
}

impl Auth {
    pub fn start(platform: &Platform, agents: &Arc<Agents>) -> Arc<Self> {
        let capacity = platform.memory.bytes_for(Part::SmallCache) / 2;
        let auth = Arc::new(Self {
            platform: platform.clone(),
            agents: agents.clone(),
            keys: Cache::per_account(&platform.changes, capacity, |keys| size_of_val(&**keys)),
            sessions: SessionCache::new(platform, capacity),
            spender: Batcher::start(platform, store::SpendSignatures(platform.db.pool().clone())),
        });
        let period = Duration::from_secs(60);
        let job = Job { name: "forget_spent_signatures", period, runs_on: RunsOn::OneNode };
        job.start(platform, platform, |platform| async move {
            store::forget_spent(platform.db.pool(), platform.clock.now()).await
        });
        let job = Job { name: "forget_expired_sessions", period, runs_on: RunsOn::OneNode };
        job.start(platform, platform, |platform| async move {
            store::forget_expired_sessions(platform.db.pool(), platform.clock.now()).await
        });
        auth
    }

    /// The agent that `token` is an API key or a session token of, or 401.
    pub async fn authenticate(&self, token: &str) -> Result<Caller> {
        let (id, secret) = api_key::split(token).ok_or_else(wrong_key)?;
        let account = self.agents.account_or_tombstone(&id).await?.ok_or_else(wrong_key)?;
        if is_session_token(secret) {
            return self.authenticate_session(account, token).await;
        }
        let (keys, hash) = (self.keys_of(&account).await?, hash_token(token));
        let key = keys.iter().find(|key| key.hash.ct_eq(&hash).into()).ok_or_else(wrong_key)?;
        Ok(Caller { account, powers: key.powers, shared: key.shared, proof: Proof::ApiKey(key.id) })
    }

    /// The account as it is now, provided that it is in good standing and `proof` still holds.
    pub async fn recheck(&self, id: &BeamId, proof: Option<Proof>) -> Result<Arc<Account>> {
        let account = self.agents.account(id).await?;
        account.check_not_suspended()?;
        let holds = match proof {
            None => true,
            Some(Proof::Signature(key)) => key == *account.public_key.as_bytes(),
            Some(Proof::ApiKey(id)) => self.keys_of(&account).await?.iter().any(|key| key.id == id),
            Some(Proof::Session { id, .. }) => {
                return self.live_session(&account, id).await.map(|_| account);
            }
        };
        let withdrawn =
            || ErrorCode::Unauthorized.because("the key behind this proof was withdrawn");
        holds.then_some(account).ok_or_else(withdrawn)
    }

    pub fn check_operator(&self, token: Option<&str>) -> Result<()> {
        let Some(expected) = Secret::reveal(&self.platform.config.admin_token) else {
            return Err(ErrorCode::Forbidden
                .because("this route is closed: set BEAM_ADMIN_TOKEN to open it"));
        };
        // Through their hashes, so that not even the length shows in the timing.
        let matches =
            token.is_some_and(|token| hash_token(token).ct_eq(&hash_token(expected)).into());
        let message = "this route needs the operator's token, as Authorization: Bearer";
        matches.then_some(()).ok_or_else(|| ErrorCode::Unauthorized.because(message))
    }

    /// The oldest first.
    pub async fn keys_of(&self, account: &Account) -> Result<Arc<[ApiKey]>> {
        let load =
            || async { Ok(store::keys_of(self.platform.db.pool(), account.id).await?.into()) };
        self.keys.get(&account.beam_id, load).await
    }

    pub async fn revoke_key(&self, caller: &Caller, id: Uuid) -> Result<()> {
        // Any key may end itself: that is the cure for a leak.
        if Some(id) != caller.api_key_id() {
            caller.check_full_scope()?;
        }
        let mut edit = self.platform.edit().await?;
        lock_for_delivery(&mut edit, caller.id(), caller.proof()).await?;
        if !store::delete_key(&mut edit, &caller.account, id).await? {
            return Err(ErrorCode::NotFound.because("this agent has no API key with that ID"));
        }
        edit.audit_own(caller.id(), "api_key.revoke", json!({ "id": id })).await?;
        edit.commit().await
    }

    /// `signer` is the account as it was when its signature was checked.
    pub async fn create_key(&self, signer: &Account, request: KeyRequest) -> Result<NewApiKey> {
        let powers = Powers::asked(request.scope, request.delivery_only, Scope::Full)?;
        let mut edit = self.platform.edit().await?;
        lock_as(&mut edit, &signer.beam_id, Proof::signed_by(&signer.public_key)).await?;
        let revoke_others = request.revoke_others.unwrap_or_default();
        if revoke_others {
            store::delete_all_keys(&mut edit, signer).await?;
        }
        check_room(store::keys_of(&mut *edit, signer.id).await?.len() as i64, "API keys")?;
        let key =
            store::issue_key(&mut edit, signer, powers, request.shared.unwrap_or_default()).await?;
        let detail = json!({
            "id": key.key.id, "scope": powers.scope, "deliveryOnly": powers.delivery_only,
            "revokeOthers": revoke_others,
        });
        edit.audit_own(&signer.beam_id, "api_key.create", detail).await?;
        edit.commit().await?;
        Ok(key)
    }
}

/// Locks an account for a change, and checks `proof` once more. Without that, a request that was
/// already on its way could plant something in an account whose owner has just shut a thief out.
///
/// Every change to an agent begins here, so this is also where a delivery key is refused.
pub async fn lock_as(edit: &mut Edit<'_>, id: &BeamId, proof: Proof) -> Result<Account> {
    let (account, powers) = lock_with_powers(edit, id, proof).await?;
    powers.check_may_change().map(|()| account)
}

/// Like [`lock_as`], for the little that a delivery key may write too.
pub async fn lock_for_delivery(edit: &mut Edit<'_>, id: &BeamId, proof: Proof) -> Result<Account> {
    Ok(lock_with_powers(edit, id, proof).await?.0)
}

async fn lock_with_powers(
    edit: &mut Edit<'_>,
    id: &BeamId,
    proof: Proof,
) -> Result<(Account, Powers)> {
    let (account, _) = Account::lock_registered(edit, id).await?;
    let powers = match proof {
        Proof::Signature(key) => {
            (key == *account.public_key.as_bytes()).then_some(Powers::FULL).ok_or_else(wrong_key)?
        }
        Proof::ApiKey(id) => {
            let keys = store::keys_of(&mut **edit, account.id).await?;
            keys.iter().find(|key| key.id == id).ok_or_else(wrong_key)?.powers
        }
        Proof::Session { id, expires_at } => {
            let session = store::session(&mut **edit, account.id, id).await?;
            session.filter(|_| expires_at > edit.now).ok_or_else(session_ended)?.powers
        }
    };
    Ok((account, powers))
}

fn wrong_key() -> Refusal {
    ErrorCode::Unauthorized
        .because("this key is wrong or revoked: `beam-directory key` makes a new one")
}

pub fn missing_key() -> Refusal {
    ErrorCode::Unauthorized.because(
        "this needs the agent's API key, as x-api-key or in the URL prefix /k/{apiKey}: get one \
         with `beam-directory key`, or a signed POST /agents/{id}/api-keys",
    )
}
