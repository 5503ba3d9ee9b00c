//! Reading accords from their notary.

use beam_protocol::beacon::{
    BeaconId,
    accord::{AccordId, AccordRecord, State},
};
use reqwest::Method;
use serde::{Deserialize, Serialize};

use crate::{Account, Directory, Error, Page, Result};

/// An accord in a list. Nothing in it is signed.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct AccordSummary {
    /// What to fetch it by.
    pub accord_id: AccordId,
    /// Its title.
    pub name: String,
    /// Where it stands.
    pub state: State,
    /// Who proposed it.
    pub proposer: BeaconId,
    /// Who was invited.
    pub peer: BeaconId,
}

impl Directory {
    /// An accord's record, checked step by step, and notarised by the key on this directory's card.
    pub async fn accord(&self, id: AccordId) -> Result<AccordRecord> {
        let record: AccordRecord = self.get(&[&"beacon", &"accords", &id]).read().await?;
        record.check().map_err(Error::unverified)?;
        if record.accord_id != id {
            return Err(Error::unverified(format!("the record is not that of {id}")));
        }
        if !record.notary.eq_ignore_ascii_case(&self.card().await?.key().to_hex()) {
            return Err(Error::unverified("the record's notary is not this directory"));
        }
        Ok(record)
    }
}

impl Account {
    /// The accords that the agent is a party to.
    pub async fn accords(&self, cursor: Option<&str>) -> Result<Page<AccordSummary>> {
        let request = self.request(Method::GET, &[&"agents", self.id(), &"beacon", &"accords"]);
        request.query(&[("cursor", cursor)]).read().await
    }
}
