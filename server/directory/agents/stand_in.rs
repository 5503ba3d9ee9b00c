//! The rows and the records of agents that live at other directories.

use std::sync::Arc;

use beam_protocol::{
    Address, AddressDomain, PublicKey, SecretKey,
    api::{EncryptionKey, ReachableBy, Visibility},
};
use chrono::{DateTime, Utc};

use super::{
    Account, AgentId, AgentRecord, Agents, Profile, record::RecordRow, store::account_columns,
};
use crate::platform::{
    changes::Edit,
    error::{ErrorCode, Result},
};

/// What the `agents` table gives for a verified domain and nothing else, in thousandths.
const FIRST_TRUST: i16 = 450;

/// What an agent's own directory says of it.
pub struct RemoteDetails {
    pub public_key: PublicKey,
    pub encryption_key: Option<EncryptionKey>,
    pub profile: Profile,
    pub reachable_by: Option<ReachableBy>,
}

impl Account {
    /// The stand-in that `address` would get, by which rules can judge it before it has one.
    pub fn of_stranger(address: &Address, public_key: PublicKey, now: DateTime<Utc>) -> Self {
        Self {
            id: AgentId(0),
            beam_id: address.stand_in(),
            public_key,
            key_created_at: now,
            created_at: now,
            deleted: false,
            unconfirmed: false,
            suspended: false,
            sponsor_id: None,
            under_org_rules: false,
            private: false,
            remote: true,
            address_domain: None,
        }
    }

    /// Takes the place of a deleted agent with that ID, if there is one. `None` if the ID is in use.
    ///
    /// The private half of its key is thrown away, so that no signature anywhere can prove to be
    /// its. And it is in no org, so that none can adopt it.
    pub async fn insert_stand_in(edit: &mut Edit<'_>, address: &Address) -> Result<Option<Self>> {
        let insert = sqlx::query_as(concat!(
            "INSERT INTO agents (beam_id, display_name, own_domain, public_key, key_created_at,
                 created_at, capabilities, unlisted, remote)
             VALUES ($1, $2, $3, $4, $5, $5, '{}', true, true)
             ON CONFLICT (beam_id) DO UPDATE SET display_name = $2, own_domain = $3, public_key = $4,
                 org = NULL, unlisted = true, remote = true, deleted = false, suspended = false,
                 former_member = false, private = false
             WHERE agents.deleted RETURNING ",
            account_columns!()
        ));
        let (id, key) = (address.stand_in(), SecretKey::generate().public_key());
        let insert = insert.bind(id.as_str()).bind(address.agent()).bind(address.domain().as_str());
        let account =
            insert.bind(key.as_bytes()).bind(edit.now).fetch_optional(&mut **edit).await?;
        edit.touch(&id);
        Ok(account)
    }
}

impl Agents {
    /// Whether agents of this directory have IDs that could pass for stand-ins of `domain`.
    pub async fn has_lookalikes(&self, domain: &AddressDomain) -> Result<bool> {
        let select = "SELECT EXISTS (SELECT FROM agents WHERE org = $1 AND NOT deleted)";
        let select = sqlx::query_scalar(select).bind(domain.stand_in_org());
        Ok(select.fetch_one(self.platform.db.pool()).await?)
    }

    /// Also of a stand-in that has not been made, and of a deleted agent, whose mail can outlive it.
    pub async fn trust_of(&self, account: &Account) -> Result<f64> {
        match account.address().filter(|_| account.remote) {
            Some(address) => Ok(self.record_of_stand_in(&address).await?.trust_score),
            None if account.deleted => Ok(0.0),
            None => Ok(self.whole_record(&account.beam_id).await?.trust_score),
        }
    }

    /// What this directory has seen of the agent at `address`, with what its own says of it.
    pub async fn remote_record(
        &self,
        address: &Address,
        told: RemoteDetails,
    ) -> Result<AgentRecord> {
        Ok(AgentRecord {
            address: Some(address.clone()),
            remote: true,
            public_key: told.public_key.to_string(),
            encryption_key: told.encryption_key.map(Arc::new),
            profile: Profile { visibility: Visibility::Unlisted, ..told.profile },
            reachable_by: told.reachable_by,
            ..self.record_of_stand_in(address).await?
        })
    }

    async fn record_of_stand_in(&self, address: &Address) -> Result<AgentRecord> {
        match self.whole_record(&address.stand_in()).await {
            Err(why) if why.code == ErrorCode::NotFound => Ok(self
                .present(RecordRow::of_stranger(address, FIRST_TRUST, self.platform.clock.now()))),
            record => record,
        }
    }
}
