//! The calls to the directory, with their proof and their deadline.

use std::time::Duration;

use beam_client::{Account, ApiKeyOptions, Client, Error, OrgPresence, Result, Scope, Work};
use tokio::time::timeout;
use uuid::Uuid;

use super::machine::Machine;

/// After this, a directory that hangs counts as away.
const DEADLINE: Duration = Duration::from_secs(5);
const CLOSING_DEADLINE: Duration = Duration::from_secs(3);

pub struct Link {
    agent: Client,
    machine: Machine,
    /// An API key and its ID, borrowed with the agent's signature and kept only in memory.
    borrowed: Option<(Account, Uuid)>,
    /// Rises with each state that is sent, so that one that arrives late cannot undo a later one.
    revision: u32,
    /// The revision that the directory was last seen to hold, perhaps from an earlier run.
    stored: u32,
    /// Once a state has arrived, a later revision than ours can only be another daemon's.
    has_sent: bool,
}

impl Link {
    pub fn new(agent: Client, machine: Machine) -> Self {
        Self { agent, machine, borrowed: None, revision: 0, stored: 0, has_sent: false }
    }

    pub async fn read(&mut self) -> Result<OrgPresence> {
        match self.get().await {
            Ok(presence) if self.has_sent && presence.revision > self.revision => {
                self.machine.give_way();
                self.get().await
            }
            answer => answer,
        }
    }

    pub async fn replace(&mut self, work: &[Work]) -> Result<OrgPresence> {
        match self.put(work).await {
            Err(error) if self.has_sent && error.code() == Some("REPLACED") => {
                self.machine.give_way();
                self.put(work).await
            }
            answer => answer,
        }
    }

    /// If not, the directory has lost this machine's state or has an older one.
    pub fn was_last_sent(&self, revision: u32) -> bool {
        revision == self.revision
    }

    /// Gives the API key back.
    pub async fn close(self) {
        if let Some((account, key)) = self.borrowed {
            let _ = timeout(CLOSING_DEADLINE, account.revoke_api_key(key)).await;
        }
    }

    async fn get(&mut self) -> Result<OrgPresence> {
        let account = self.account().await?;
        let presence = in_time(account.presence(self.machine.id)).await;
        self.note(presence)
    }

    async fn put(&mut self, work: &[Work]) -> Result<OrgPresence> {
        self.revision = self.revision.max(self.stored).saturating_add(1);
        let account = self.account().await?;
        let presence = in_time(account.share_presence(self.machine.id, self.revision, work)).await;
        self.has_sent |= presence.is_ok();
        self.note(presence)
    }

    async fn account(&mut self) -> Result<Account> {
        if let Some((account, _)) = &self.borrowed {
            return Ok(account.clone());
        }
        let key = in_time(self.agent.create_api_key(ApiKeyOptions::new(Scope::Run))).await?;
        let account = Account::new(self.agent.directory(), key.api_key);
        self.borrowed = Some((account.clone(), key.info.id));
        Ok(account)
    }

    fn note(&mut self, answer: Result<OrgPresence>) -> Result<OrgPresence> {
        match &answer {
            Ok(presence) => self.stored = presence.revision,
            Err(error) if error.code() == Some("UNAUTHORIZED") => self.borrowed = None,
            Err(_) => {}
        }
        answer
    }
}

async fn in_time<T>(call: impl Future<Output = Result<T>>) -> Result<T> {
    timeout(DEADLINE, call).await.map_err(|_| Error::Timeout(DEADLINE))?
}
