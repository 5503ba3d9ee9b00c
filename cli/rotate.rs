//! `rotate`. At every moment, each key that the directory might hold is in a file.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use beam_client::{BeamId, Client, Identity, OtherProofs, PublicKey, Scope};
use chrono::Utc;
use clap::Args;
use serde_json::json;

use crate::{
    identity,
    support::{output::Text, session::Session},
};

#[derive(Args)]
pub struct Rotate {
    /// The key has leaked: mark it revoked, and end every API key, socket, webhook, delegation
    /// and invitation of the agent
    #[arg(long)]
    compromised: bool,
}

impl Rotate {
    pub async fn run(self, session: &Session) -> Result<()> {
        // First, because its error says what to do about a missing file.
        identity::read(session.identity_file())?;
        // Through any link, so that every name of the file leads to the new key.
        let path = fs::canonicalize(session.identity_file())?;
        let (mut text, mut was_sealed) = (Text::new(), false);
        // A pending key lay beside the leaked one, and its rotation may have ended no API key.
        if self.compromised && beside(&path, "next").exists() {
            let Step { old_key, retired, had_encryption_key, .. } =
                self.step(session, &path).await?;
            was_sealed = had_encryption_key;
            text =
                text.line(format_args!("An earlier rotation is finished, and {old_key} revoked"));
            text = text.line(format_args!("That key is kept in {retired}"));
        }
        let Step { id, old_key, new_key, retired, had_encryption_key } =
            self.step(session, &path).await?;
        was_sealed |= had_encryption_key;
        let text = text
            .line(format_args!("{id} now signs with {new_key}"))
            .line(format_args!("The old key is kept in {retired}"));
        let text =
            text.field("Encryption key", self.renew_encryption_key(session, was_sealed).await?);
        let summary = json!({ "beamId": id, "publicKey": new_key, "previousKey": old_key, "retiredFile": retired });
        session.output.show(&summary, text)
    }

    /// Has the new key sign the encryption key, if the agent seals. That lay beside a leaked key,
    /// so it is then replaced too.
    async fn renew_encryption_key(
        &self,
        session: &Session,
        was_published: bool,
    ) -> Result<Option<String>> {
        let client = session.client()?;
        if !was_published || client.keyring().sealing_keys()?.is_empty() {
            return Ok(None);
        }
        let (published, command) = if self.compromised {
            (client.rotate_encryption_key().await, "new-key")
        } else {
            (client.publish_encryption_key().await, "enable")
        };
        let cure =
            || format!("the signing key is replaced: now run `beam-directory seal {command}`");
        Ok(Some(published.with_context(cure)?.public_key))
    }

    /// Revokes before it moves the file, so that a run that is cut off forgets no leaked key.
    async fn step(&self, session: &Session, path: &Path) -> Result<Step> {
        let old = session.client()?;
        let (directory, id, old_key) = (old.directory(), old.id(), old.identity().public_key());
        let next_path = beside(path, "next");
        let record = directory.lookup(id).await?;
        let record = record.with_context(|| format!("{id} is not registered here"))?;
        let (registered, had_encryption_key) = (record.public_key, record.encryption_key.is_some());

        let next = saved_successor(&next_path, old.identity())?;
        let new_key = next.public_key();
        // They are equal when an earlier run was cut off after the directory had acted.
        if registered != new_key {
            let others = if self.compromised { OtherProofs::Revoke } else { OtherProofs::Keep };
            old.rotate_key(&new_key, others).await.with_context(|| {
                format!("keep {}, which holds the new key, and run this again", next_path.display())
            })?;
        }
        if self.compromised {
            let new = Client::new(directory, next);
            let revoke = async { new.account(Scope::Full).await?.revoke_key(&old_key).await };
            revoke.await.context("the old key is replaced but not yet revoked: run this again")?;
        }

        let retired = beside(path, &Utc::now().format("retired-%Y%m%dT%H%M%S%3f").to_string());
        identity::create(&retired, old.identity())?;
        fs::rename(&next_path, path)
            .with_context(|| format!("cannot move {} into place", next_path.display()))?;
        Ok(Step {
            id: id.clone(),
            old_key,
            new_key,
            retired: retired.display().to_string(),
            had_encryption_key,
        })
    }
}

/// One finished rotation.
struct Step {
    id: BeamId,
    old_key: PublicKey,
    new_key: PublicKey,
    retired: String,
    had_encryption_key: bool,
}

/// The identity that an unfinished rotation left at `path`, or else a new one, saved there.
fn saved_successor(path: &Path, current: &Identity) -> Result<Identity> {
    if !path.exists() {
        identity::create(path, &Identity::generate(current.id().clone()))?;
    }
    let next = identity::read(path)?;
    ensure!(next.id() == current.id(), "{} belongs to {}: move it away", path.display(), next.id());
    Ok(next)
}

/// The label goes in front, so that a pattern such as `*.identity.json` still ignores the file.
fn beside(path: &Path, label: &str) -> PathBuf {
    path.with_file_name(format!("{label}.{}", path.file_name().unwrap_or_default().display()))
}
