//! The operator's answer to abuse.

use beam_protocol::BeamId;
use serde_json::json;

use super::{Accounts, check_not_echo};
use crate::{
    directory::{
        agents::{self, Account},
        orgs,
    },
    platform::{audit::Actor, error::Result},
};

impl Accounts {
    /// Also ends the agent's invitations, or it could go on as a new member of its own org.
    pub async fn suspend(&self, id: &BeamId, reason: Option<&str>) -> Result<()> {
        self.set_suspended(id, true, reason).await
    }

    pub async fn restore(&self, id: &BeamId, reason: Option<&str>) -> Result<()> {
        self.set_suspended(id, false, reason).await
    }

    /// Works on a deleted agent too, so that none escapes by leaving for a while.
    async fn set_suspended(
        &self,
        id: &BeamId,
        suspended: bool,
        reason: Option<&str>,
    ) -> Result<()> {
        check_not_echo(id)?;
        let mut edit = self.platform.edit().await?;
        let found = Account::lock(&mut edit, id).await?;
        let (account, _) = found.ok_or_else(|| agents::not_registered(id))?;
        if account.suspended == suspended {
            return Ok(());
        }
        account.set_suspended(&mut edit, suspended).await?;
        if suspended {
            orgs::end_invitations(&mut edit, account.id).await?;
        }
        let action = if suspended { "agent.suspend" } else { "agent.restore" };
        edit.audit(Actor::Operator, action, id.as_str(), json!({ "reason": reason })).await?;
        edit.commit().await
    }
}
