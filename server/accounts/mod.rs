//! An account from its registration to its deletion. These are the changes that reach across
//! features, so this is the module that knows all that an account can hold.

mod enrolment;
mod profile;
mod registration;
mod rotation;
mod routes;
mod suspension;

use std::sync::Arc;

use beam_protocol::BeamId;
pub use enrolment::enrol;
pub use routes::routes;
use serde_json::json;

use crate::{
    access,
    agents::{self, Account, Agents},
    auth::{self, Auth, Caller, lock_as},
    domains, orgs,
    platform::{
        Platform,
        changes::{Change, Edit},
        error::{Code, Result},
    },
    trust, webhooks,
};

pub struct Accounts {
    platform: Platform,
    agents: Arc<Agents>,
    auth: Arc<Auth>,
}

impl Accounts {
    pub fn new(platform: &Platform, agents: &Arc<Agents>, auth: &Arc<Auth>) -> Arc<Self> {
        Arc::new(Self { platform: platform.clone(), agents: agents.clone(), auth: auth.clone() })
    }

    /// The agent's rules stay. Anyone can register it again with its public key, and must not be
    /// able to bring it back unguarded.
    async fn delete(&self, caller: &Caller) -> Result<()> {
        caller.check_full_scope()?;
        let mut edit = self.platform.edit().await?;
        let account = lock_as(&mut edit, caller.id(), caller.proof()).await?;
        end_all_grants(&mut edit, &account).await?;
        domains::forget(&mut edit, &account).await?;
        trust::forget(&mut edit, account.id).await?;
        agents::store::delete(&mut edit, account.id).await?;
        edit.audit_own(caller.id(), "agent.delete", json!({})).await?;
        // So that its waiting mail ends now, and cannot reach a later holder of the ID.
        edit.announce(Change::Mail(caller.id().clone()));
        edit.commit().await
    }
}

/// Ends all that would let a thief keep a hold on a locked account. Sockets close by themselves
/// once the proofs behind them are gone.
async fn end_all_grants(edit: &mut Edit<'_>, account: &Account) -> Result<()> {
    auth::store::delete_all_keys(edit, account).await?;
    webhooks::store::remove(edit, account).await?;
    access::end_delegations(edit, &account.beam_id).await?;
    orgs::end_invitations(edit, account.id).await?;
    orgs::withdraw_claim(edit, &account.beam_id).await
}

/// Nobody registers, suspends or re-keys the directory's own agent.
fn check_not_echo(id: &BeamId) -> Result<()> {
    if id.is_echo() {
        return Err(Code::Reserved.because(format!("{id} is the directory's own agent")));
    }
    Ok(())
}
