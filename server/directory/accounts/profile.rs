//! A change of profile, which is also how an owner confirms the return of a deleted agent.

use serde_json::json;

use super::Accounts;
use crate::{
    directory::{
        agents::{Account, Profile, ProfileChanges},
        auth::{Caller, lock_as},
        orgs,
    },
    platform::error::Result,
};

impl Accounts {
    pub async fn change_profile(&self, caller: &Caller, changes: ProfileChanges) -> Result<()> {
        let id = caller.id();
        let mut edit = self.platform.edit().await?;
        let account = lock_as(&mut edit, id, caller.proof()).await?;
        if account.unconfirmed {
            let first = changes.applied_to(id, &Profile::named(id.agent()));
            account.set_profile(&mut edit, &first).await?;
            orgs::readmit(&mut edit, &account).await?;
            edit.audit_own(id, "agent.confirm", json!({})).await?;
            return edit.commit().await;
        }
        let (_, current) = Account::lock_registered(&mut edit, id).await?;
        let changed = changes.applied_to(id, &current);
        let mut fields = changed.fields_differing_from(&current);
        // A new order is a change too: the first capability is the agent's main one.
        if fields.is_empty() && changed.capabilities != current.capabilities {
            fields.push("capabilities");
        }
        if !fields.is_empty() {
            account.set_profile(&mut edit, &changed).await?;
            edit.audit_own(id, "profile.change", json!({ "fields": fields })).await?;
        }
        edit.commit().await
    }
}
