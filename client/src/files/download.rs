//! Fetching a file that another agent has named.

use std::{path::Path, time::Duration};

use bytes::Bytes;
use reqwest::{Method, StatusCode, header::RANGE};
use serde::{Serialize, Serializer};
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;
use tokio::io::AsyncWriteExt;
use url::Url;

use super::Entry;
use crate::{
    Directory, Error, Result, StoredFile, payload,
    retry::Retry,
    sealing::{Chunks, sealed_size},
    transport::{Streamed, Transport},
};

/// How long a download waits for a directory that has gone away.
const PATIENCE: Duration = Duration::from_secs(120);

/// A file that a payload or a result lists. Nothing is fetched until it is read.
///
/// Whatever host its URL names, it is fetched from this agent's own directory, with no
/// credentials. So a sender cannot make the agent call any other address.
///
/// It serialises as its entry in the list. Another payload can list that too, to pass the file on.
/// That of a sealed file has its key, so only a sealed payload can.
#[derive(Debug, Clone)]
pub struct File {
    entry: Entry,
    transport: Transport,
}

impl File {
    /// What the sender calls it. Never use this as a path.
    pub fn name(&self) -> &str {
        &self.entry.stored.name
    }

    /// What the sender says it is, such as `application/pdf`.
    pub fn media_type(&self) -> &str {
        &self.entry.stored.media_type
    }

    /// How many bytes it has. No more than these are ever read.
    pub fn size(&self) -> u64 {
        self.entry.stored.size
    }

    /// Whether the directory holds it encrypted. Reading it decrypts it.
    pub fn is_sealed(&self) -> bool {
        self.entry.sealed_key.is_some()
    }

    /// Its entry in the list, without the key of a sealed file.
    pub fn stored(&self) -> &StoredFile {
        &self.entry.stored
    }

    /// Its bytes, once they have been checked against the hash that the sender signed.
    pub async fn read(&self) -> Result<Vec<u8>> {
        let (mut download, mut bytes) = (Download::of(self)?, Vec::new());
        while let Some(chunk) = download.next_chunk().await? {
            bytes.extend_from_slice(&chunk);
        }
        Ok(bytes)
    }

    /// Writes it to `path`, for this user's eyes only, without holding it in memory. The file
    /// appears there whole and checked, or not at all.
    pub async fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let failed = || Error::file("write", path);
        let mut download = Download::of(self)?;
        let partial = NamedTempFile::new_in(path.parent().unwrap_or(path)).map_err(failed())?;
        let (file, partial) = partial.into_parts();
        let mut file = tokio::fs::File::from_std(file);
        while let Some(chunk) = download.next_chunk().await? {
            file.write_all(&chunk).await.map_err(failed())?;
        }
        file.flush().await.map_err(failed())?;
        partial.persist(path).map_err(|refused| failed()(refused.error))
    }

    pub(crate) fn listed_in(payload: &str, transport: &Transport) -> Vec<Self> {
        let files = payload::files_in(payload).into_iter();
        files.map(|entry| Self { entry, transport: transport.clone() }).collect()
    }

    /// The ID and the query in a file's URL, which are all of it that is used.
    pub(super) fn locate(file: &StoredFile) -> Result<(String, Vec<(String, String)>)> {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
        let located = Url::parse(&file.url).ok().and_then(|url| {
            let (_, id) = url.path().rsplit_once("/files/")?;
            let is_an_id = !id.is_empty() && id.bytes().all(is_plain);
            is_an_id.then(|| (id.to_owned(), url.query_pairs().into_owned().collect()))
        });
        located.ok_or_else(|| {
            Error::unverified(format!("the URL of {:?} does not end in /files/{{id}}", file.name))
        })
    }
}

impl Serialize for File {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.entry.serialize(serializer)
    }
}

impl Directory {
    /// The file that `stored` describes, for one that is not listed under `files`.
    pub fn file(&self, stored: StoredFile) -> File {
        File { entry: Entry { stored, sealed_key: None }, transport: self.transport.clone() }
    }
}

/// One reading of a file, which goes on where it was when a connection breaks.
struct Download<'a> {
    file: &'a File,
    id: String,
    query: Vec<(String, String)>,
    response: Option<Streamed>,
    /// How many bytes the directory has, and how many of them have come.
    expected: u64,
    received: u64,
    chunks: Option<Chunks>,
    hash: Sha256,
}

impl<'a> Download<'a> {
    fn of(file: &'a File) -> Result<Self> {
        let (id, query) = File::locate(&file.entry.stored)?;
        let Entry { stored, sealed_key } = &file.entry;
        let expected = if sealed_key.is_some() { sealed_size(stored.size) } else { stored.size };
        let (chunks, hash) = (sealed_key.as_ref().map(Chunks::new), Sha256::new());
        Ok(Self { file, id, query, response: None, expected, received: 0, chunks, hash })
    }

    /// `None` says that the bytes are complete, and are the right ones.
    async fn next_chunk(&mut self) -> Result<Option<Bytes>> {
        let StoredFile { name, sha256, .. } = &self.file.entry.stored;
        let changed = || {
            Error::unverified(format!(
                "{name:?} does not have the size and hash that its sender gave"
            ))
        };
        let mut retry = Retry::new(PATIENCE);
        while self.received < self.expected {
            match self.receive().await {
                Ok(Some(chunk)) => return self.take(chunk).map(Some).ok_or_else(changed),
                Ok(None) => return Err(changed()),
                Err(error) => retry.after(error).await?,
            }
        }
        let is_right = hex::encode(self.hash.finalize_reset()).eq_ignore_ascii_case(sha256);
        is_right.then_some(None).ok_or_else(changed)
    }

    /// The file's own bytes in `chunk`, unless it is too long or does not open.
    fn take(&mut self, chunk: Bytes) -> Option<Bytes> {
        self.received += chunk.len() as u64;
        let left = self.expected.checked_sub(self.received)?;
        let bytes = match &mut self.chunks {
            Some(chunks) => chunks.open(&chunk, left == 0)?.into(),
            None => chunk,
        };
        self.hash.update(&bytes);
        Some(bytes)
    }

    async fn receive(&mut self) -> Result<Option<Bytes>> {
        let mut response = match self.response.take() {
            Some(response) => response,
            None => self.request_the_rest().await?,
        };
        let chunk = response.chunk().await?;
        self.response = Some(response);
        Ok(chunk)
    }

    async fn request_the_rest(&self) -> Result<Streamed> {
        let request = self.file.transport.request(Method::GET, &[&"files", &self.id]);
        let request = request.query(&self.query);
        if self.received == 0 {
            return request.stream().await;
        }
        let rest = request.header(RANGE, &format!("bytes={}-", self.received)).stream().await?;
        if rest.status() != StatusCode::PARTIAL_CONTENT {
            return Err(Error::unexpected("the download broke off, and cannot be resumed"));
        }
        Ok(rest)
    }
}
