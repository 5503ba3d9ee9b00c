//! Registration for a key that has just proved itself in another protocol.

use beam_protocol::{BeamId, PublicKey};
use serde_json::json;

use crate::{
    directory::{
        agents::{self, Account, Profile},
        orgs,
    },
    platform::{
        changes::Edit,
        config::Registration,
        error::{Because, ErrorCode, Result},
    },
};

/// Returns the locked account of `id`, which is registered or brought back if need be. It gets no
/// API key: its holder can sign for one.
pub async fn enrol(
    edit: &mut Edit<'_>,
    id: &BeamId,
    key: &PublicKey,
    profile: &Profile,
    invitation: Option<&str>,
    registration: Registration,
) -> Result<Account> {
    if let Some(account) = Account::insert(edit, id, key, profile).await? {
        let spent = orgs::admit(edit, &account, invitation, registration).await?;
        let detail = json!({ "publicKey": key, "invitationId": spent });
        edit.audit_own(id, "agent.register", detail).await?;
        return Ok(account);
    }
    let found = Account::lock(edit, id).await?;
    let (account, _) = found.ok_or_else(|| agents::not_registered(id))?;
    account.check_not_suspended()?;
    if account.public_key != *key {
        return Err(ErrorCode::IdTaken.because(format!("{id} belongs to another key")));
    }
    if !account.deleted {
        return Ok(account);
    }
    account.revive(edit, profile).await?;
    account.confirm(edit).await?;
    edit.audit_own(id, "agent.return", json!({})).await?;
    Ok(Account { deleted: false, unconfirmed: false, ..account })
}
