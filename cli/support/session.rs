//! The options that all commands share: which directory, which agent, and with what proof.

use std::{ffi::OsString, path::Path};

use anyhow::{Context, Result, ensure};
use beam_client::{
    Account, AgentName, ApiKey, BeamId, Client, Directory, Keyring, Recipient, Scope,
};
use clap::Args;

use crate::{
    identity,
    support::{output::Output, variables::variable},
};

const DEFAULT_ADDRESS: &str = "127.0.0.1:3100";
const DEFAULT_IDENTITY_FILE: &str = "beam.identity.json";

// The secrets are plain strings here, because clap quotes a value that it fails to parse.
#[derive(Args)]
#[command(next_help_heading = "Client options", next_display_order = 1000)]
pub struct Session {
    /// The directory [default: where `serve` listens, http://127.0.0.1:3100]
    #[arg(long, global = true, env = "BEAM_URL", hide_env_values = true)]
    url: Option<String>,

    /// The file with the agent's ID and private key [default: beam.identity.json]
    #[arg(long, global = true, env = "BEAM_IDENTITY", value_name = "FILE")]
    identity: Option<OsString>,

    /// An API key to use, instead of a session token that the identity signs for
    #[arg(long, global = true, env = "BEAM_API_KEY", hide_env_values = true, value_name = "KEY")]
    api_key: Option<String>,

    /// The folder with the agent's encryption keys and pins [default: the identity file's name, and .sealing]
    #[arg(long, global = true, env = "BEAM_SEALING_DIR", value_name = "FOLDER")]
    sealing_dir: Option<OsString>,

    #[command(flatten)]
    pub output: Output,
}

impl Session {
    pub fn names_a_directory(&self) -> bool {
        filled(self.url.as_deref()).is_some()
    }

    pub fn directory(&self) -> Result<Directory> {
        let listen = variable("BEAM_LISTEN");
        let url = filled(self.url.as_deref()).or(listen.as_deref());
        Ok(Directory::new(url.unwrap_or(DEFAULT_ADDRESS))?)
    }

    /// The directory as the command's agent sees it, which shows the members of its private org.
    /// Reading needs no agent, so without a registered one this is a stranger's view.
    pub async fn own_view(&self) -> Result<Directory> {
        let directory = self.directory()?;
        let account = match (self.given_key(&directory), self.client()) {
            (Ok(Some(key)), _) => Some(Account::new(&directory, key)),
            (_, Ok(client)) if client.id().org().is_some() => client.account(Scope::Run).await.ok(),
            _ => None,
        };
        Ok(account.as_ref().map_or(directory, Account::directory))
    }

    /// The ID that `agent` has at this directory. An address that it cannot place keeps its stand-in.
    pub async fn id_of(&self, agent: &Recipient) -> Result<BeamId> {
        let record = match agent.name() {
            AgentName::Address(_) => self.own_view().await?.lookup(agent).await.ok().flatten(),
            AgentName::Id(_) => None,
        };
        Ok(record.map_or_else(|| BeamId::clone(agent), |record| record.beam_id))
    }

    pub fn identity_file(&self) -> &Path {
        self.named_identity_file().unwrap_or(Path::new(DEFAULT_IDENTITY_FILE))
    }

    pub fn client(&self) -> Result<Client> {
        let client = Client::new(&self.directory()?, identity::read(self.identity_file())?);
        let keyring = self.named_keyring().unwrap_or_else(|| Keyring::beside(self.identity_file()));
        let client = client.with_keyring(keyring);
        let key = self.given_key_for(&client)?;
        Ok(key.into_iter().fold(client, Client::with_api_key))
    }

    /// The API key that was given, which must be that of `client`'s agent.
    pub fn given_key_for(&self, client: &Client) -> Result<Option<ApiKey>> {
        let Some(key) = self.given_key(client.directory())? else { return Ok(None) };
        let (owner, id) = (key.owner(), client.id());
        ensure!(owner == id, "the API key belongs to {owner}, but the identity is that of {id}");
        Ok(Some(key))
    }

    /// The agent that the command acts as.
    pub fn own_id(&self) -> Result<BeamId> {
        Ok(match self.given_account()? {
            Some(account) => account.id().clone(),
            None => self.client()?.id().clone(),
        })
    }

    /// The account of the API key that was given, or else that of the identity.
    pub async fn account(&self, scope: Scope) -> Result<Account> {
        match self.given_account()? {
            Some(account) => Ok(account),
            None => Ok(self.client()?.account(scope).await?),
        }
    }

    /// Does `work` with that account.
    pub async fn with_account<T>(
        &self,
        scope: Scope,
        work: impl AsyncFnOnce(&Account) -> beam_client::Result<T>,
    ) -> Result<T> {
        Ok(work(&self.account(scope).await?).await?)
    }

    /// The account of `client`'s agent, whose API key must be the one given, if any was.
    pub async fn account_of(&self, client: &Client, scope: Scope) -> Result<Account> {
        match self.given_key_for(client)? {
            Some(key) => Ok(client.account_with(key)),
            None => Ok(client.account(scope).await?),
        }
    }

    fn given_account(&self) -> Result<Option<Account>> {
        let directory = self.directory()?;
        let Some(key) = self.given_key(&directory)? else { return Ok(None) };
        match self.client() {
            Ok(client) => Ok(Some(client.account_with(key))),
            // A key left in the environment must not silently stand in for the agent that was named.
            Err(error) if self.named_identity_file().is_some() => Err(error),
            Err(_) => {
                let keyring = self.named_keyring().unwrap_or_default();
                Ok(Some(Account::new(&directory, key).with_keyring(keyring)))
            }
        }
    }

    fn named_keyring(&self) -> Option<Keyring> {
        self.sealing_dir.as_ref().filter(|path| !path.is_empty()).map(Keyring::in_folder)
    }

    pub fn named_identity_file(&self) -> Option<&Path> {
        self.identity.as_ref().filter(|path| !path.is_empty()).map(Path::new)
    }

    fn given_key(&self, directory: &Directory) -> Result<Option<ApiKey>> {
        let flag = filled(self.api_key.as_deref()).map(str::parse).transpose();
        Ok(flag.context("--api-key is wrong")?.or_else(|| directory.api_key().cloned()))
    }
}

/// A flag that is given nothing, as by `--url "$UNSET"`, counts as left out.
fn filled(value: Option<&str>) -> Option<&str> {
    value.filter(|value| !value.trim().is_empty())
}
