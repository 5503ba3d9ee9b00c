//! Files: what is too large for a frame, which names it by its URL instead.
//!
//! They are stored in Postgres, in chunks, so that backups and every node have them and no node
//! holds a whole one. Their budgets are their own, so that files never stop mail.

mod budget;
mod remote;
mod store;
mod upload;

use std::{ops::Range, sync::Arc, time::Duration};

use async_stream::try_stream;
use axum::body::Bytes;
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use futures_util::Stream;
pub use store::FileHead;
use subtle::ConstantTimeEq;
use tokio::time::Instant;
pub use upload::NewFile;
use uuid::Uuid;

use self::remote::DOMAIN_MARK;
use crate::{
    delivery::federation::Federation,
    directory::{agents::AgentId, auth::Caller},
    platform::{
        Platform, call,
        database::rest_after,
        directory_key::hmac_sha256,
        error::{Because, ErrorCode, Refusal, Result},
        tasks::{Job, RunsOn},
    },
};

const CHUNK_BYTES: usize = 256 * 1024;
/// A download reads this much at a time. For larger blocks the allocator keeps tens of megabytes.
const PIECE_BYTES: u64 = 64 * 1024;
/// Of a chunk, on its way between a client and Postgres.
const COPIES: usize = 3;

pub struct Files {
    platform: Platform,
    federation: Arc<Federation>,
    token_key: [u8; 32],
}

impl Files {
    pub fn start(platform: &Platform, federation: &Arc<Federation>) -> Arc<Self> {
        let files = Arc::new(Self {
            platform: platform.clone(),
            federation: federation.clone(),
            token_key: platform.key.derive("files"),
        });
        let job = |name, runs_on| Job { name, period: Duration::from_secs(30), runs_on };
        job("forget_files", RunsOn::OneNode)
            .start(platform, &files, |files| async move { files.remove_expired().await });
        job("measure_files", RunsOn::EveryNode)
            .start(platform, &files, |files| async move { files.measure().await });
        files
    }

    /// The file that a URL names, here or at another directory.
    pub async fn find(&self, id: Uuid, token: &str) -> Result<FileHead> {
        match self.is_own_token(id, token) {
            true => self.find_here(id, token).await,
            false => self.find_remote(id, token).await,
        }
    }

    /// A wrong token is refused as a missing file is.
    pub(super) async fn find_here(&self, id: Uuid, token: &str) -> Result<FileHead> {
        if !self.is_own_token(id, token) {
            return Err(no_such_file());
        }
        let (pool, now) = (self.platform.db.search_pool(), self.platform.clock.now());
        store::head(pool, id, now).await?.ok_or_else(no_such_file)
    }

    /// These bytes of a file. The stream fails if the file goes meanwhile.
    pub fn read(
        &self,
        file: &FileHead,
        mut range: Range<u64>,
    ) -> Result<impl Stream<Item = Result<Bytes>> + Send + use<>> {
        let memory = call::hold_apart(memory_for(range.end - range.start))?;
        let (pool, id) = (self.platform.db.search_pool().clone(), file.id);
        let remote = file.remote.clone();
        Ok(try_stream! {
            let _memory = memory;
            while !range.is_empty() {
                let next = range.start..range.end.min(range.start + PIECE_BYTES);
                let piece = match &remote {
                    Some(remote) => remote.piece(&range).await?,
                    None => store::piece(&pool, id, &next).await?,
                };
                let piece = piece.ok_or_else(no_such_file)?;
                range.start += piece.len() as u64;
                yield Bytes::from(piece);
            }
        })
    }

    pub async fn delete(&self, caller: &Caller, id: Uuid) -> Result<()> {
        let message = "this agent has uploaded no such file: only its uploader can delete one";
        if store::owner(self.platform.db.pool(), id).await? != Some(caller.account.id) {
            return Err(ErrorCode::NotFound.because(message));
        }
        self.remove(&[id]).await
    }

    /// Removes every file of `owner`.
    pub(super) async fn purge(&self, owner: AgentId) -> Result<()> {
        self.remove_all(|| store::owned_by(self.platform.db.pool(), owner)).await
    }

    /// What files are charged in all, and the agents at these `places` by what they are charged.
    pub(super) async fn holdings(&self, places: Range<i64>) -> Result<(i64, Vec<(AgentId, i64)>)> {
        let pool = self.platform.db.search_pool();
        Ok((store::total(pool).await?, store::holdings(pool, places).await?))
    }

    /// Also those whose upload was cut off by a crash.
    async fn remove_expired(&self) -> Result<()> {
        self.remove_all(|| store::expired(self.platform.db.pool(), self.platform.clock.now())).await
    }

    async fn remove_all<F>(&self, next_few: impl Fn() -> F) -> Result<()>
    where
        F: Future<Output = Result<Vec<Uuid>>>,
    {
        loop {
            let (started, ids) = (Instant::now(), next_few().await?);
            if ids.is_empty() {
                return Ok(());
            }
            self.remove(&ids).await?;
            rest_after(started).await;
        }
    }

    async fn remove(&self, ids: &[Uuid]) -> Result<()> {
        let mut edit = self.platform.edit().await?;
        store::remove(&mut edit, ids, budget::ROW_BYTES).await?;
        edit.commit().await
    }

    async fn measure(&self) -> Result<()> {
        metrics::gauge!("beam_file_bytes").set(store::total(self.platform.db.pool()).await? as f64);
        Ok(())
    }

    fn is_own_token(&self, id: Uuid, token: &str) -> bool {
        let secret = token.split_once(DOMAIN_MARK).map_or(token, |(secret, _)| secret);
        self.token(id).as_bytes().ct_eq(secret.as_bytes()).into()
    }

    /// Derived and not stored, so that the table of files holds no secret.
    fn token(&self, id: Uuid) -> String {
        URL_SAFE_NO_PAD.encode(hmac_sha256(&self.token_key, id.as_bytes()))
    }
}

/// What moving this many bytes of a file takes.
fn memory_for(bytes: u64) -> usize {
    COPIES * bytes.min(CHUNK_BYTES as u64) as usize
}

fn no_such_file() -> Refusal {
    ErrorCode::NotFound.because(
        "there is no such file: it has expired or was deleted, or the URL lacks its `token`",
    )
}
