//! Invitations: `bi_<random>`. Only their hashes are stored.

use std::num::NonZeroU32;

use beam_protocol::OrgName;
use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use super::{Orgs, lock_as_owner, name, store};
use crate::{
    directory::{
        agents::Account,
        auth::{Caller, hash_token, random_token},
    },
    platform::{
        audit::Actor,
        changes::Edit,
        error::{Because, ErrorCode, Result},
        http::{INVITATION_PREFIX, Page},
        limits::check_room,
        text::Hours,
    },
};

const DEFAULT_LIFETIME: TimeDelta = TimeDelta::hours(168);

#[derive(Debug, Clone, Copy, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct InvitationTerms {
    /// How many agents it admits; one unless given.
    #[schema(value_type = Option<u64>, minimum = 1, maximum = 4_294_967_295_u32)]
    pub uses: Option<NonZeroU32>,
    /// In hours; 168 unless given.
    #[serde(alias = "expires_in")]
    #[schema(value_type = Option<f64>, exclusive_minimum = 0, maximum = 87600)]
    pub expires_in: Option<Hours>,
}

#[derive(Debug, Serialize, ToSchema, sqlx::FromRow)]
#[serde(rename_all = "camelCase")]
pub struct Invitation {
    id: i64,
    /// Without one, it admits any ID outside the claimed orgs.
    org: Option<String>,
    uses_left: i64,
    expires_at: DateTime<Utc>,
}

impl Invitation {
    fn audit_subject(&self) -> &str {
        self.org.as_deref().unwrap_or("*")
    }
}

/// An invitation with its token, which is shown this once.
#[derive(Serialize, ToSchema)]
pub struct NewInvitation {
    token: String,
    #[serde(flatten)]
    invitation: Invitation,
}

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct InvitationPage {
    invitations: Vec<Invitation>,
    next_cursor: Option<String>,
}

/// Who manages invitations, and for which org.
#[derive(Clone, Copy)]
pub enum Issuer<'a> {
    /// An agent that says it owns the org. That is checked under the org's lock.
    Owner(&'a Caller, &'a OrgName),
    Operator(Option<&'a OrgName>),
}

impl<'a> Issuer<'a> {
    fn org(self) -> Option<&'a str> {
        match self {
            Self::Owner(_, org) => Some(org.as_str()),
            Self::Operator(org) => org.map(OrgName::as_str),
        }
    }

    fn actor(self) -> Actor<'a> {
        match self {
            Self::Owner(caller, _) => Actor::Agent(caller.id()),
            Self::Operator(_) => Actor::Operator,
        }
    }

    /// Returns the account of an owner.
    async fn authorise(self, edit: &mut Edit<'_>) -> Result<Option<Account>> {
        match self {
            Self::Owner(caller, org) => Ok(Some(lock_as_owner(edit, org, caller).await?.account)),
            Self::Operator(_) => Ok(None),
        }
    }
}

impl Orgs {
    pub async fn invite(
        &self,
        issuer: Issuer<'_>,
        terms: InvitationTerms,
    ) -> Result<NewInvitation> {
        issuer.org().map_or(Ok(()), name::check_not_reserved)?;
        let mut edit = self.platform.edit().await?;
        let owner = issuer.authorise(&mut edit).await?;
        if let Some(owner) = &owner {
            owner.check_not_suspended()?;
            check_room(store::count_invitations_by(&mut edit, owner.id).await?, "invitations")?;
        }
        let token = format!("{INVITATION_PREFIX}{}", random_token());
        let row = store::InvitationRow {
            hash: hash_token(&token),
            org: issuer.org(),
            issuer: owner.map(|owner| owner.id),
            uses: terms.uses.map_or(1, NonZeroU32::get),
            expires_at: edit.now + terms.expires_in.map_or(DEFAULT_LIFETIME, |Hours(span)| span),
        };
        let invitation = store::insert_invitation(&mut edit, row).await?;
        let subject = invitation.audit_subject();
        edit.audit(issuer.actor(), "invitation.create", subject, json!(invitation)).await?;
        edit.commit().await?;
        Ok(NewInvitation { token, invitation })
    }

    /// Those that can still be used, the newest first.
    pub async fn invitations(&self, issuer: Issuer<'_>, page: Page) -> Result<InvitationPage> {
        let mut edit = self.platform.edit().await?;
        issuer.authorise(&mut edit).await?;
        let mut invitations = store::invitations(&mut edit, issuer.org(), page).await?;
        edit.commit().await?;
        let next_cursor = page.cut(&mut invitations, |invitation| invitation.id);
        Ok(InvitationPage { invitations, next_cursor })
    }

    pub async fn revoke_invitation(&self, issuer: Issuer<'_>, id: i64) -> Result<()> {
        let mut edit = self.platform.edit().await?;
        issuer.authorise(&mut edit).await?;
        let missing = || ErrorCode::NotFound.because("there is no invitation with that ID");
        let invitation =
            store::delete_invitation(&mut edit, issuer.org(), id).await?.ok_or_else(missing)?;
        let subject = invitation.audit_subject();
        edit.audit(issuer.actor(), "invitation.revoke", subject, json!({ "id": id })).await?;
        edit.commit().await
    }
}
