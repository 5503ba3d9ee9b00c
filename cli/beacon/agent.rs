//! Which of a directory's agents the key in use acts as.

use anyhow::{Context, Result};
use beam_client::{Account, BeamId, Client, Identity, Scope, beacon::AgentRef};

use super::Keys;
use crate::support::session::Session;

/// The two differ only for a Beam identity that has sent envelopes without a `link`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Acting {
    /// For what envelopes leave behind, such as accords and maydays.
    AsSender,
    /// For what every agent has, such as a profile and rules.
    AsOwner,
}

impl Keys {
    /// The agent that the key's envelopes are credited to. A Beam identity that has sent none is
    /// the agent that its file names, and any other such key is nobody yet.
    pub async fn agent(&self, session: &Session, acting: Acting) -> Result<Option<BeamId>> {
        let named = self.beam_id(session)?;
        if acting == Acting::AsOwner && named.is_some() {
            return Ok(named);
        }
        let credited = session.directory()?.peer(&AgentRef::Beacon(self.id(session)?)).await?;
        Ok(credited.map(|peer| peer.beam_id).or(named))
    }

    /// `agent`, or else the key's own.
    pub async fn or_own(
        &self,
        session: &Session,
        acting: Acting,
        agent: Option<AgentRef>,
    ) -> Result<AgentRef> {
        match agent {
            Some(agent) => Ok(agent),
            None => self.known_agent(session, acting).await.map(AgentRef::Beam),
        }
    }

    /// Opened with the API key that was given, or else with a session token.
    pub async fn account(
        &self,
        session: &Session,
        acting: Acting,
        scope: Scope,
    ) -> Result<Account> {
        let id = self.known_agent(session, acting).await?;
        let client = Client::new(&session.directory()?, Identity::new(id, self.secret(session)?));
        session.account_of(&client, scope).await
    }

    /// Does `work` as the sender of the key's envelopes.
    pub async fn with_account<T>(
        &self,
        session: &Session,
        scope: Scope,
        work: impl AsyncFnOnce(&Account) -> beam_client::Result<T>,
    ) -> Result<T> {
        Ok(work(&self.account(session, Acting::AsSender, scope).await?).await?)
    }

    async fn known_agent(&self, session: &Session, acting: Acting) -> Result<BeamId> {
        let id = self.id(session)?;
        let cure = || format!("the directory does not know {id}: send it a heartbeat first");
        self.agent(session, acting).await?.with_context(cure)
    }
}
