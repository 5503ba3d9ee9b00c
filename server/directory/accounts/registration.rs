//! Registration: of a new ID, of one that is there already, and of one that was deleted.

use beam_protocol::{BeamId, PublicKey, api::Visibility};
use serde::Deserialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::{Accounts, check_not_echo};
use crate::{
    directory::{
        agents::{self, Account, Capabilities, Examples, Profile, ProfileChanges},
        auth::{self, Powers},
        keys::parse_key,
        orgs,
    },
    platform::{
        audit::Actor,
        changes::Change,
        error::{Because, ErrorCode, Refusal, Result},
        http::Presented,
        limits::Address,
        schemas,
        text::{Text, WebUrl},
    },
};

/// A field that is left out or `null` stays as it is.
#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct RegistrationRequest {
    #[serde(alias = "beam_id")]
    #[schema(value_type = schemas::BeamId)]
    beam_id: BeamId,
    /// Ed25519: base64 of the SPKI DER or of the raw 32 bytes, or PEM.
    #[serde(alias = "public_key")]
    public_key: String,
    /// If given, the org in `beamId`.
    org: Option<String>,
    /// Needed in a claimed org, and in a directory that is by invitation only.
    invitation: Option<String>,
    #[serde(alias = "display_name")]
    #[schema(value_type = Option<String>, max_length = 200)]
    display_name: Option<Text<200>>,
    #[schema(value_type = Option<Vec<String>>, max_items = 100)]
    capabilities: Option<Capabilities>,
    #[schema(value_type = Option<String>, max_length = 4000)]
    description: Option<Text<4000>>,
    /// Requests that it is good for, of up to 300 characters each. They are searched.
    #[schema(value_type = Option<Vec<String>>, max_items = 10)]
    examples: Option<Examples>,
    #[serde(alias = "logo_url")]
    #[schema(value_type = Option<schemas::WebUrl>)]
    logo_url: Option<WebUrl>,
    #[schema(value_type = Option<schemas::WebUrl>)]
    website: Option<WebUrl>,
    visibility: Option<Visibility>,
    /// `false` makes no API key.
    // Any other value is ignored, since a client may send back the reply that it once got.
    #[serde(alias = "api_key")]
    #[schema(value_type = Option<bool>)]
    api_key: Option<Value>,
}

/// A request that is fit to be registered.
pub struct Applicant {
    pub id: BeamId,
    key: PublicKey,
    invitation: Option<String>,
    stated: ProfileChanges,
    wants_api_key: bool,
}

impl TryFrom<RegistrationRequest> for Applicant {
    type Error = Refusal;

    fn try_from(request: RegistrationRequest) -> Result<Self> {
        let id = request.beam_id;
        let stated_org = request.org.as_deref().map(str::trim).filter(|org| !org.is_empty());
        if stated_org.is_some_and(|org| !id.org().is_some_and(|own| own.eq_ignore_ascii_case(org)))
        {
            return Err(Refusal::invalid(format_args!("org: it contradicts {id}; leave it out")));
        }
        let key = parse_key(&request.public_key)?;
        check_not_echo(&id)?;
        id.org().map_or(Ok(()), orgs::check_not_reserved)?;
        let stated = ProfileChanges {
            display_name: request.display_name.map(Some),
            capabilities: request.capabilities.map(Some),
            description: request.description.map(Some),
            examples: request.examples.map(Some),
            logo_url: request.logo_url.map(Some),
            website: request.website.map(Some),
            visibility: request.visibility.map(Some),
        };
        let wants_api_key = request.api_key != Some(Value::Bool(false));
        Ok(Self { id, key, invitation: request.invitation, stated, wants_api_key })
    }
}

impl Applicant {
    fn first_profile(&self) -> Profile {
        self.stated.applied_to(&self.id, &Profile::named(self.id.agent()))
    }

    fn check_holds(&self, account: &Account) -> Result<()> {
        if self.key == account.public_key {
            return Ok(());
        }
        Err(ErrorCode::IdTaken.because(format!(
            "{} belongs to another key: load the identity that registered it, or choose another ID",
            self.id
        )))
    }
}

pub enum Registered {
    New {
        /// Unless the applicant wanted none.
        api_key: Option<String>,
    },
    /// It had been deleted. Public keys are public, so this earns no API key and no profile.
    Returned,
    Already,
}

impl Accounts {
    pub async fn register(
        &self,
        applicant: Applicant,
        presented: Presented,
        address: Address,
    ) -> Result<Registered> {
        // Agents register again at every start, which the cache answers without a transaction.
        let known = self.agents.account_or_tombstone(&applicant.id).await?;
        if known.as_ref().is_some_and(|account| account.remote) {
            orgs::check_not_for_stand_ins(&mut self.platform.edit().await?, &applicant.id).await?;
        }
        if known.is_none() {
            let rate = &self.platform.limits.registrations;
            rate.charge(&address)?;
            let invitation = applicant.invitation.as_deref().or(presented.invitation.as_deref());
            match self.create(&applicant, invitation).await? {
                Some(new) => return Ok(new),
                None => rate.refund(&address),
            }
        }
        match known.filter(|account| !account.deleted) {
            Some(account) => applicant.check_holds(&account)?,
            None if self.bring_back(&applicant, address).await? => return Ok(Registered::Returned),
            None => {}
        }
        self.restate_profile(applicant, presented.key.as_deref()).await?;
        Ok(Registered::Already)
    }

    /// `None` if another request got the ID first.
    async fn create(
        &self,
        applicant: &Applicant,
        invitation: Option<&str>,
    ) -> Result<Option<Registered>> {
        let Applicant { id, key, .. } = applicant;
        let mut edit = self.platform.edit().await?;
        // The row comes first, so that whoever loses a race for it spends no invitation.
        let inserted = Account::insert(&mut edit, id, key, &applicant.first_profile()).await?;
        let Some(account) = inserted else { return Ok(None) };
        let registration = self.platform.config.registration;
        let spent = orgs::admit(&mut edit, &account, invitation, registration).await?;
        let api_key = match applicant.wants_api_key {
            true => Some(auth::issue_key(&mut edit, &account, Powers::FULL, false).await?.api_key),
            false => None,
        };
        let detail = json!({ "publicKey": key, "invitationId": spent });
        edit.audit_own(id, "agent.register", detail).await?;
        edit.commit().await?;
        Ok(Some(Registered::New { api_key }))
    }

    /// Checks the applicant's key against the row itself, and revives the agent if it is deleted.
    /// Anyone can do that, so nothing that the applicant states is taken.
    async fn bring_back(&self, applicant: &Applicant, address: Address) -> Result<bool> {
        let id = &applicant.id;
        let mut edit = self.platform.edit().await?;
        let found = Account::lock(&mut edit, id).await?;
        let (account, _) = found.ok_or_else(|| agents::not_registered(id))?;
        applicant.check_holds(&account)?;
        if !account.deleted {
            // Another request won a race, and this node's caches may not have heard of it yet.
            self.platform.changes.announce(&Change::Account(id.clone()));
            return Ok(false);
        }
        self.platform.limits.registrations.charge(&address)?;
        orgs::check_not_for_stand_ins(&mut edit, id).await?;
        account.revive(&mut edit, &Profile::blank(id)).await?;
        edit.audit(Actor::Anonymous, "agent.return", id.as_str(), json!({})).await?;
        edit.commit().await?;
        Ok(true)
    }

    /// A public agent's API key is looked at only when something would change, so that an agent whose
    /// key has been revoked can still start.
    async fn restate_profile(&self, applicant: Applicant, api_key: Option<&str>) -> Result<()> {
        let Applicant { id, stated, .. } = applicant;
        let account = self.agents.account(&id).await?;
        if account.unconfirmed {
            let Some(api_key) = api_key else { return Ok(()) };
            return match self.restate_as(api_key, &id, stated).await {
                // A keyed URL may still hold a key that the deletion ended.
                Err(why) if why.code == ErrorCode::Unauthorized => Ok(()),
                outcome => outcome,
            };
        }
        if account.private && stated.mentioned().next().is_some() {
            // Whether the profile differs would tell a stranger if it has guessed it.
            let unproven = || {
                ErrorCode::Unauthorized
                    .because(format!("{id} is private, so {}", auth::missing_key()))
            };
            self.auth.authenticate(api_key.ok_or_else(unproven)?).await?.check_is(&id)?;
        }
        let current = self.agents.whole_record(&id).await?.profile;
        let differing = stated.applied_to(&id, &current).fields_differing_from(&current);
        if differing.is_empty() {
            return Ok(());
        }
        let api_key = api_key.ok_or_else(|| {
            ErrorCode::Unauthorized.because(format!(
                "{id} is registered with another {}, and {}",
                differing.join(" and "),
                auth::missing_key()
            ))
        })?;
        self.restate_as(api_key, &id, stated).await
    }

    async fn restate_as(&self, api_key: &str, id: &BeamId, stated: ProfileChanges) -> Result<()> {
        let caller = self.auth.authenticate(api_key).await?;
        caller.check_is(id)?;
        self.change_profile(&caller, stated).await
    }
}

#[cfg(test)]
mod tests {
    use beam_protocol::SecretKey;

    use super::*;

    fn verdict(id: &str, org: Option<&str>) -> Result<(), ErrorCode> {
        let key = SecretKey::generate().public_key();
        let body = json!({ "beamId": id, "publicKey": key, "org": org });
        let request: RegistrationRequest = serde_json::from_value(body).unwrap();
        Applicant::try_from(request).map(drop).map_err(|refusal| refusal.code)
    }

    #[test]
    fn a_stated_org_must_be_the_one_in_the_id() {
        assert_eq!(verdict("a@acme.beam.directory", Some(" ACME ")), Ok(()));
        assert_eq!(verdict("a@acme.beam.directory", None), Ok(()));
        assert_eq!(verdict("a@beam.directory", Some("")), Ok(()));
        assert_eq!(verdict("a@acme.beam.directory", Some("other")), Err(ErrorCode::InvalidRequest));
        assert_eq!(verdict("a@beam.directory", Some("acme")), Err(ErrorCode::InvalidRequest));
    }

    #[test]
    fn only_the_directorys_own_names_are_reserved() {
        assert_eq!(verdict("echo@beam.directory", None), Err(ErrorCode::Reserved));
        assert_eq!(verdict("a@beacon.beam.directory", None), Err(ErrorCode::Reserved));
        assert_eq!(verdict("echo@acme.beam.directory", None), Ok(()));
        assert_eq!(verdict("beacon@beam.directory", None), Ok(()));
    }
}
