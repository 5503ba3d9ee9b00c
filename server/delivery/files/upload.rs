//! Taking a file in, a chunk at a time. Each chunk is charged as it is written.

use std::{pin::pin, time::Duration};

use axum::body::Bytes;
use beam_protocol::api::StoredFile;
use chrono::{DateTime, SubsecRound, Utc};
use futures_util::{Stream, TryStreamExt};
use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::{
    CHUNK_BYTES, DOMAIN_MARK, Files,
    budget::{self, ROW_BYTES},
    memory_for, store,
};
use crate::{
    directory::{agents::AgentId, auth::Caller},
    platform::{
        Platform, call,
        error::{Because, ErrorCode, Refusal, Result},
        http::BaseUrl,
        text::Text,
    },
};

/// How long after its last chunk an upload counts as cut off.
const UNFINISHED_FOR: Duration = Duration::from_secs(600);

/// What its uploader says of a file.
#[derive(Default)]
pub struct NewFile {
    pub name: Option<String>,
    pub media_type: Option<String>,
    /// Lets a file that will not fit be refused before its first byte.
    pub announced_size: Option<u64>,
    /// Counts only if it is less than mail's lifetime.
    pub expires_in: Option<Duration>,
}

/// A file that is being written.
pub(super) struct Upload {
    pub id: Uuid,
    pub owner: AgentId,
    pub name: String,
    pub media_type: String,
    /// Of the chunks so far.
    pub size: u64,
    /// Its row may have been written.
    has_begun: bool,
}

impl Files {
    /// Returns once the whole file is committed. If it fails, nothing of the file is left.
    pub async fn store(
        &self,
        caller: &Caller,
        base: &BaseUrl,
        file: NewFile,
        content: impl Stream<Item = Result<Bytes>>,
    ) -> Result<StoredFile> {
        caller.account.check_not_suspended()?;
        let mut upload = Upload {
            id: Uuid::new_v4(),
            owner: caller.account.id,
            name: label("name", file.name, "file")?,
            media_type: label("media type", file.media_type, "application/octet-stream")?,
            size: 0,
            has_begun: false,
        };
        if let Some(size) = file.announced_size {
            self.check_room(upload.owner, size).await?;
        }
        let _memory = call::hold_apart(memory_for(file.announced_size.unwrap_or(u64::MAX)))?;
        let longest = self.platform.config.mail_lifetime;
        let lifetime = file.expires_in.unwrap_or(longest).min(longest);
        let received = upload.receive(&self.platform, content, lifetime).await;
        if received.is_err() && upload.has_begun {
            // If this fails too, the file expires within minutes.
            let _ = call::for_everyone(self.remove(&[upload.id])).await;
        }
        let ((sha256, expires_at), Upload { id, name, media_type, size, .. }) = (received?, upload);
        let mut url = format!("{base}/files/{id}?token={}", self.token(id));
        if let Some(address) = caller.account.address() {
            url.push(DOMAIN_MARK);
            url.push_str(address.domain().as_str());
        }
        Ok(StoredFile::new(url, name, media_type, size, sha256, expires_at))
    }

    async fn check_room(&self, owner: AgentId, size: u64) -> Result<()> {
        budget::check_size(&self.platform.config, size)?;
        let charged = store::charged(self.platform.db.pool(), owner).await?;
        charged.plus(ROW_BYTES).plus(budget::signed(size)).check(&self.platform.config)
    }
}

impl Upload {
    /// Returns the file's hash, and when it expires.
    async fn receive(
        &mut self,
        platform: &Platform,
        content: impl Stream<Item = Result<Bytes>>,
        lifetime: Duration,
    ) -> Result<([u8; 32], DateTime<Utc>)> {
        let (mut content, mut chunk, mut hash) = (pin!(content), Vec::new(), Sha256::new());
        while let Some(mut piece) = content.try_next().await? {
            budget::check_size(&platform.config, self.size + (chunk.len() + piece.len()) as u64)?;
            while !piece.is_empty() {
                if chunk.len() == CHUNK_BYTES {
                    self.append(platform, &chunk, None, platform.clock.now() + UNFINISHED_FOR)
                        .await?;
                    chunk.clear();
                }
                let part = piece.split_to(piece.len().min(CHUNK_BYTES - chunk.len()));
                hash.update(&part);
                chunk.extend_from_slice(&part);
            }
        }
        let (sha256, expires_at) =
            (hash.finalize().into(), (platform.clock.now() + lifetime).trunc_subsecs(3));
        self.append(platform, &chunk, Some(sha256), expires_at).await?;
        Ok((sha256, expires_at))
    }

    /// The last chunk comes with the hash.
    async fn append(
        &mut self,
        platform: &Platform,
        chunk: &[u8],
        sha256: Option<[u8; 32]>,
        expires_at: DateTime<Utc>,
    ) -> Result<()> {
        let (mut edit, mut cost) = (platform.edit().await?, chunk.len() as i64);
        if sha256.is_none() {
            store::commit_without_waiting(&mut edit).await?;
        }
        if !self.has_begun {
            store::create(&mut edit, self).await?;
            (self.has_begun, cost) = (true, cost + ROW_BYTES);
        }
        if !store::append(&mut edit, self, chunk, sha256, expires_at).await? {
            let message = "the start of this upload is gone, since it stalled or the database \
                restarted: send the file again";
            return Err(ErrorCode::RequestTimeout.because(message));
        }
        store::charge(&mut edit, self.owner, cost).await?.check(&platform.config)?;
        edit.commit().await?;
        self.size += chunk.len() as u64;
        Ok(())
    }
}

fn label(what: &str, given: Option<String>, default: &str) -> Result<String> {
    let given = given.as_deref().map(str::trim).filter(|text| !text.is_empty());
    let text = Text::<255>::try_from(given.unwrap_or(default).to_owned());
    text.map(Text::into_string)
        .map_err(|why| Refusal::invalid(format_args!("the file's {what}: {why}")))
}
