//! The options that all commands share: which directory, which agent, and with what proof.

use std::{cell::Cell, env, ffi::OsString, path::Path};

use anyhow::{Context, Result, ensure};
use beam_client::{Account, ApiKey, ApiKeyOptions, BeamId, Client, Directory, ErrorCode, Scope};
use clap::Args;
use uuid::Uuid;

use crate::{
    identity,
    support::{
        output::{self, Output},
        signals::Interrupt,
    },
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

    /// An API key to use, instead of one borrowed with the identity for a single command
    #[arg(long, global = true, env = "BEAM_API_KEY", hide_env_values = true, value_name = "KEY")]
    api_key: Option<String>,

    #[command(flatten)]
    pub output: Output,

    #[arg(skip)]
    borrowed: Cell<Option<Uuid>>,
}

impl Session {
    pub fn names_a_directory(&self) -> bool {
        filled(self.url.as_deref()).is_some()
    }

    pub fn directory(&self) -> Result<Directory> {
        let listen = env::var("BEAM_LISTEN").ok();
        let url = filled(self.url.as_deref()).or(filled(listen.as_deref()));
        Ok(Directory::new(url.unwrap_or(DEFAULT_ADDRESS))?)
    }

    pub fn identity_file(&self) -> &Path {
        self.named_identity_file().unwrap_or(Path::new(DEFAULT_IDENTITY_FILE))
    }

    pub fn client(&self) -> Result<Client> {
        let client = Client::new(&self.directory()?, identity::read(self.identity_file())?);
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

    /// Does `work` with the API key that was given, or else with one borrowed for it.
    pub async fn with_account<T>(
        &self,
        scope: Scope,
        work: impl AsyncFnOnce(&Account) -> beam_client::Result<T>,
    ) -> Result<T> {
        match self.given_account()? {
            Some(account) => Ok(work(&account).await?),
            None => self.with_borrowed_key(&self.client()?, scope, work).await,
        }
    }

    /// Gets an API key with the agent's signature and revokes it after `work`, also when that
    /// fails or is interrupted. So no secret is left on disk, and no keys pile up in the directory.
    pub async fn with_borrowed_key<T>(
        &self,
        client: &Client,
        scope: Scope,
        work: impl AsyncFnOnce(&Account) -> beam_client::Result<T>,
    ) -> Result<T> {
        let mut interrupt = Interrupt::watch()?;
        // Not cut short by a signal, which would strand a key that was issued but never seen.
        let key = client.create_api_key(ApiKeyOptions::new(scope)).await?;
        let (id, account) = (key.info.id, Account::new(client.directory(), key.api_key));
        self.borrowed.set(Some(id));
        let outcome = interrupt.unless(work(&account)).await;
        let is_gone = match interrupt.unless(account.revoke_api_key(id)).await {
            // The work may have ended the key, as deleting the agent does.
            Ok(Err(error)) => error.is_refusal(ErrorCode::Unauthorized),
            revoked => revoked.is_ok(),
        };
        if !is_gone {
            let cure = format!("end it with `beam-directory key revoke {id}`");
            output::note(format_args!("warning: a borrowed API key may be left over: {cure}"));
        }
        Ok(outcome??)
    }

    /// Whether this API key existed only for the sake of this command.
    pub fn has_borrowed(&self, key: Uuid) -> bool {
        self.borrowed.get() == Some(key)
    }

    fn given_account(&self) -> Result<Option<Account>> {
        let directory = self.directory()?;
        let Some(key) = self.given_key(&directory)? else { return Ok(None) };
        // A key left in the environment must not silently stand in for the agent that was named.
        if self.named_identity_file().is_some() {
            self.client()?;
        }
        Ok(Some(Account::new(&directory, key)))
    }

    pub fn named_identity_file(&self) -> Option<&Path> {
        self.identity.as_ref().filter(|path| !path.is_empty()).map(Path::new)
    }

    fn given_key(&self, directory: &Directory) -> Result<Option<ApiKey>> {
        let flag = filled(self.api_key.as_deref()).map(str::parse).transpose();
        Ok(flag.context("--api-key is wrong")?.or_else(|| directory.api_key().cloned()))
    }
}

/// A variable that is set to nothing counts as unset.
fn filled(value: Option<&str>) -> Option<&str> {
    value.filter(|value| !value.trim().is_empty())
}
