//! How an agent gives and ends its delegations.

use beam_protocol::BeamId;
use chrono::TimeDelta;
use serde_json::json;
use uuid::Uuid;

use super::{Access, delegation::Delegation, pattern::IntentPattern, store};
use crate::{
    directory::auth::{Caller, lock_as},
    platform::{
        error::{Because, ErrorCode, Refusal, Result},
        limits::check_room,
    },
};

impl Access {
    pub async fn delegate(
        &self,
        caller: &Caller,
        target: BeamId,
        scope: IntentPattern,
        lifetime: TimeDelta,
    ) -> Result<Delegation> {
        caller.check_full_scope()?;
        if target == *caller.id() {
            return Err(Refusal::invalid("targetBeamId: an agent cannot delegate to itself"));
        }
        self.agents.account(&target).await?;

        let mut edit = self.platform.edit().await?;
        lock_as(&mut edit, caller.id(), caller.proof()).await?.check_not_suspended()?;
        let now = edit.now;
        let given = store::given_by(&mut *edit, caller.id(), now).await?;
        check_room(given.len() as i64, "delegations")?;
        let delegation = Delegation {
            id: Uuid::new_v4(),
            source: caller.id().clone(),
            target,
            scope,
            created_at: now,
            expires_at: now + lifetime,
        };
        store::insert_delegation(&mut edit, &delegation).await?;
        edit.audit_own(caller.id(), "delegation.create", json!(delegation.view())).await?;
        edit.commit().await?;
        Ok(delegation)
    }

    /// Those that the agent gave, then those that it was given.
    pub async fn delegations_of(&self, agent: &BeamId) -> Result<Vec<Delegation>> {
        let (pool, now) = (self.platform.db.pool(), self.platform.clock.now());
        let mut delegations = store::given_by(pool, agent, now).await?;
        delegations.extend(store::given_to(pool, agent, now).await?);
        Ok(delegations)
    }

    pub async fn end_delegation(&self, caller: &Caller, id: Uuid) -> Result<()> {
        caller.check_full_scope()?;
        let mut edit = self.platform.edit().await?;
        lock_as(&mut edit, caller.id(), caller.proof()).await?;
        let missing = || ErrorCode::NotFound.because("there is no delegation with that ID");
        let delegation = store::delegation(&mut *edit, id).await?.ok_or_else(missing)?;
        caller.check_is(&delegation.source)?;
        store::delete_delegation(&mut edit, id).await?;
        let detail = json!({ "id": id, "targetBeamId": delegation.target });
        edit.audit_own(caller.id(), "delegation.end", detail).await?;
        edit.commit().await
    }
}
