//! An account from its registration to its deletion. These are the changes that reach across
//! features, so this is the module that knows all that an account can hold.

mod enrolment;
mod profile;
mod registration;
mod rotation;
mod suspension;

use std::sync::Arc;

use beam_protocol::BeamId;
pub use enrolment::enrol;
use futures_util::future::BoxFuture;
pub use registration::{Applicant, Registered, RegistrationRequest};
pub use rotation::RotationRequest;
use serde_json::json;

use crate::{
    directory::{
        agents::{Account, Agents},
        auth::{self, Auth, Caller, lock_as},
        domains, orgs, trust,
    },
    platform::{
        Platform,
        audit::Actor,
        changes::{Change, Edit},
        error::{Because, ErrorCode, Result},
    },
};

/// What an agent has set up in a layer above the directory, such as a webhook.
pub trait Grants: Send + Sync {
    /// Ends all of it for a locked account, if `edit` commits.
    fn end_all<'a>(
        &'a self,
        edit: &'a mut Edit<'_>,
        account: &'a Account,
    ) -> BoxFuture<'a, Result<()>>;
}

pub struct Accounts {
    platform: Platform,
    agents: Arc<Agents>,
    auth: Arc<Auth>,
    grants: Arc<dyn Grants>,
}

impl Accounts {
    pub fn new(
        platform: &Platform,
        agents: &Arc<Agents>,
        auth: &Arc<Auth>,
        grants: Arc<dyn Grants>,
    ) -> Arc<Self> {
        Arc::new(Self {
            platform: platform.clone(),
            agents: agents.clone(),
            auth: auth.clone(),
            grants,
        })
    }

    /// The agent's rules stay. Anyone can register it again with its public key, and must not be
    /// able to bring it back unguarded.
    pub async fn delete(&self, caller: &Caller) -> Result<()> {
        caller.check_full_scope()?;
        let mut edit = self.platform.edit().await?;
        let account = lock_as(&mut edit, caller.id(), caller.proof()).await?;
        self.remove(edit, &account, Actor::Agent(caller.id())).await
    }

    /// Like [`delete`](Self::delete), on the operator's word.
    pub async fn delete_as_operator(&self, id: &BeamId) -> Result<()> {
        check_not_echo(id)?;
        let mut edit = self.platform.edit().await?;
        let (account, _) = Account::lock_registered(&mut edit, id).await?;
        self.remove(edit, &account, Actor::Operator).await
    }

    async fn remove(&self, mut edit: Edit<'_>, account: &Account, actor: Actor<'_>) -> Result<()> {
        self.end_all_grants(&mut edit, account).await?;
        domains::forget(&mut edit, account).await?;
        trust::forget(&mut edit, account.id).await?;
        account.delete(&mut edit).await?;
        edit.audit(actor, "agent.delete", account.beam_id.as_str(), json!({})).await?;
        // So that its waiting mail ends now, and cannot reach a later holder of the ID.
        edit.announce(Change::Mail(account.beam_id.clone()));
        edit.commit().await
    }

    /// Ends all that would let a thief keep a hold on a locked account. Sockets close by themselves
    /// once the proofs behind them are gone.
    async fn end_all_grants(&self, edit: &mut Edit<'_>, account: &Account) -> Result<()> {
        auth::delete_all_keys(edit, account).await?;
        self.grants.end_all(edit, account).await?;
        orgs::end_invitations(edit, account.id).await?;
        orgs::withdraw_claim(edit, &account.beam_id).await
    }
}

/// Nobody registers, suspends or re-keys the directory's own agent.
fn check_not_echo(id: &BeamId) -> Result<()> {
    if id.is_echo() {
        return Err(ErrorCode::Reserved.because(format!("{id} is the directory's own agent")));
    }
    Ok(())
}
