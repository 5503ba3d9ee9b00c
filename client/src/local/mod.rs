//! An agent that runs in this program: the place to start.

mod identity_file;
mod sending;
mod serving;
mod start;

use beam_protocol::{BeamId, Nonce};
use tokio_util::task::TaskTracker;

pub use self::{sending::SendOptions, start::AgentBuilder};
use crate::{Account, Agent, Call, Client, PeerPin, Result, Search, Thread};

/// An agent that runs in this program. It finds other agents, gives them work, and
/// [serves](Self::serve) its own handlers. Cheap to clone, so a handler can keep one to call others.
///
/// Its calls go as mail, and so survive a restart of either agent or of the directory. It proves
/// itself with its private key and with session tokens, and never makes an API key.
#[derive(Debug, Clone)]
pub struct LocalAgent {
    client: Client,
    account: Account,
    /// Whether its handlers' names are to be its capabilities.
    lists_handlers: bool,
    /// The cancellations of abandoned calls, which a destructor cannot wait for.
    cancellations: TaskTracker,
}

impl LocalAgent {
    /// Starts the agent `id` with the defaults of [`AgentBuilder`].
    pub async fn start(id: &str) -> Result<Self> {
        Self::builder(id).start().await
    }

    /// The agent `id`, to be given a profile and other settings before it starts.
    pub fn builder(id: &str) -> AgentBuilder {
        AgentBuilder::new(id)
    }

    /// An agent that is registered already, for an identity that is not kept in a file, or a
    /// directory with [pinned keys](crate::Directory::pin).
    pub async fn from_client(client: Client) -> Result<Self> {
        // A wrong URL must show now, since later requests wait for a directory to return.
        client.directory().public_key().await?;
        let account = client.running_account().await?.clone();
        Ok(Self { client, account, lists_handlers: false, cancellations: TaskTracker::new() })
    }

    /// The agent's ID.
    pub fn id(&self) -> &BeamId {
        self.client.id()
    }

    /// What it can do with its private key, such as open a socket or rotate that key.
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// Its inbox, history, profile, rules and files. Changing its webhook or delegations takes an
    /// [account](Client::account) of full scope.
    pub fn account(&self) -> &Account {
        &self.account
    }

    /// The agents that suit `need`, which says in plain language what you want done. The most
    /// relevant come first.
    pub async fn find(&self, need: &str) -> Result<Vec<Agent>> {
        Ok(self.account.directory().search(&Search::new().need(need)).await?.items)
    }

    /// The agent with this ID or [address](crate::Recipient), if there is one.
    pub async fn lookup(&self, id: &BeamId) -> Result<Option<Agent>> {
        self.account.directory().lookup(id).await
    }

    /// Pins the keys that `agent` has now, as [`Client::accept_keys`] does.
    pub async fn accept_keys(&self, agent: &BeamId) -> Result<PeerPin> {
        self.client.accept_keys(agent).await
    }

    /// The task `nonce`, which this agent sent or was sent, perhaps in another process.
    pub fn follow(&self, nonce: &Nonce) -> Call {
        self.account.follow(nonce)
    }

    /// Begins a conversation, each turn of which is a [`call`](Self::call).
    pub fn thread(&self, with: &BeamId) -> Thread {
        Thread::by_mail(self, with)
    }

    /// Waits until the tasks of abandoned calls are cancelled. Do this before the program exits.
    pub async fn close(self) {
        self.cancellations.close();
        self.cancellations.wait().await;
    }
}
