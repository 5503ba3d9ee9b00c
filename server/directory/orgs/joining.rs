//! Whether a new ID may be registered, and whether it becomes a member.

use beam_protocol::{BeamId, STAND_IN_PREFIX};

use super::store;
use crate::{
    directory::{
        agents::{Account, Sponsorship},
        auth::hash_token,
        federation_key,
    },
    platform::{
        changes::Edit,
        config::Registration,
        error::{Because, ErrorCode, Refusal, Result},
    },
};

/// Lets in an account that `edit` has just created, or refuses it. Returns the ID of the
/// invitation that this used: one that was not needed is neither checked nor spent.
pub async fn admit(
    edit: &mut Edit<'_>,
    newcomer: &Account,
    invitation: Option<&str>,
    registration: Registration,
) -> Result<Option<i64>> {
    check_not_for_stand_ins(edit, &newcomer.beam_id).await?;
    let org = newcomer.beam_id.org();
    let sponsor = match org {
        Some(org) => lock_sponsor(edit, org).await?,
        None => None,
    };
    let is_claimed = sponsor.is_some();
    if !is_claimed && registration == Registration::Open {
        return Ok(None);
    }

    let spent = match invitation {
        Some(token) => {
            store::spend_invitation(edit, hash_token(token.trim()), org, is_claimed).await?
        }
        None => None,
    };
    let spent = spent.ok_or_else(|| uninvited(org.filter(|_| is_claimed), invitation.is_some()))?;
    if is_claimed {
        newcomer.set_sponsor(edit, sponsor).await?;
    }
    Ok(Some(spent))
}

/// Refuses a new or returning agent that could pass for one at another directory.
pub async fn check_not_for_stand_ins(edit: &mut Edit<'_>, id: &BeamId) -> Result<()> {
    let has_prefix = id.org().is_some_and(|org| org.starts_with(STAND_IN_PREFIX));
    if has_prefix && federation_key::exists(edit).await? {
        return Err(ErrorCode::Reserved.because(format!(
            "orgs that start with {STAND_IN_PREFIX} are for agents at other directories: choose another"
        )));
    }
    Ok(())
}

/// Deleting an owner leaves its org claimed, and the owner is a member again once it confirms its
/// return. Any other agent has to be adopted anew.
pub async fn readmit(edit: &mut Edit<'_>, returning: &Account) -> Result<()> {
    let Some(org) = returning.beam_id.org() else { return Ok(()) };
    // A change of owner waits for the owner's row, which the caller holds.
    let ownership = store::ownership(&mut **edit, org).await?;
    if let Some(held) = ownership.filter(|held| held.owner == returning.beam_id) {
        returning.set_sponsor(edit, Some(held.sponsorship(returning))).await?;
    }
    Ok(())
}

async fn lock_sponsor(edit: &mut Edit<'_>, org: &str) -> Result<Option<Sponsorship>> {
    let Some(held) = store::lock_shared(edit, org).await? else { return Ok(None) };
    Ok(Account::lock(edit, &held.owner).await?.map(|(owner, _)| held.sponsorship(&owner)))
}

fn uninvited(claimed_org: Option<&str>, tried_one: bool) -> Refusal {
    let cure = if tried_one {
        "this one is wrong, expired, used up or for another org"
    } else {
        "none came as `invitation`, or in the URL prefix /k/{token}"
    };
    match claimed_org {
        Some(org) => ErrorCode::OrgClaimed
            .because(format!("a new ID in {org} needs an invitation from its owner: {cure}")),
        None => ErrorCode::InvitationRequired
            .because(format!("a new ID here needs an invitation from the operator: {cure}")),
    }
}
