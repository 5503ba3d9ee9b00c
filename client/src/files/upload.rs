//! Storing a file at the directory.

use std::{
    io::{self, Cursor},
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use beam_protocol::{IntentDraft, api::ErrorCode};
use bytes::{Bytes, BytesMut};
use chrono::Utc;
use futures_util::stream;
use http_body::Frame;
use http_body_util::StreamBody;
use parking_lot::Mutex;
use reqwest::{
    Body, Method,
    header::{CONTENT_LENGTH, CONTENT_TYPE},
};
use sha2::{Digest, Sha256};
use tokio::io::{AsyncRead, AsyncReadExt};

use super::Entry;
use crate::{
    Account, Error, File, Result, StoredFile,
    payload::Payload,
    sealing::{Chunks, FileKey, sealed_size},
};

const CHUNK_BYTES: usize = 64 << 10;

const ANY_BYTES: &str = "application/octet-stream";

/// An upload may take a minute, and a second more for each of these.
const SLOWEST_BYTES_PER_SECOND: u64 = 32 << 10;

type Reader = Box<dyn AsyncRead + Send + Sync + Unpin>;

/// A file to be sent: a path, or bytes.
#[derive(Debug, Clone)]
#[must_use]
pub struct Attachment {
    source: Source,
    name: String,
    media_type: Option<String>,
    expires_in: Option<Duration>,
}

#[derive(Debug, Clone)]
enum Source {
    Path(PathBuf),
    Bytes(Bytes),
}

impl Attachment {
    /// The file at `path`. The recipient learns its name, but not its folder.
    pub fn path(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Self { source: Source::Path(path), name, media_type: None, expires_in: None }
    }

    /// A file called `name` that holds `bytes`.
    pub fn bytes(name: impl Into<String>, bytes: impl Into<Bytes>) -> Self {
        let source = Source::Bytes(bytes.into());
        Self { source, name: name.into(), media_type: None, expires_in: None }
    }

    /// Gives it another name.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Says what it is, such as `application/pdf`. Otherwise the end of its name decides.
    pub fn media_type(self, media_type: impl Into<String>) -> Self {
        Self { media_type: Some(media_type.into()), ..self }
    }

    /// Has the directory remove it sooner than it does mail.
    pub fn expires_in(self, lifetime: Duration) -> Self {
        Self { expires_in: Some(lifetime), ..self }
    }

    fn content_type(&self) -> &str {
        let guess = || mime_guess::from_path(&self.name).first_raw();
        self.media_type.as_deref().or_else(guess).unwrap_or(ANY_BYTES)
    }
}

impl Source {
    /// Also returns the size, so that the directory can refuse a large file before it is sent.
    async fn open(&self) -> Result<(Reader, u64)> {
        match self {
            Self::Bytes(bytes) => Ok((Box::new(Cursor::new(bytes.clone())), bytes.len() as u64)),
            Self::Path(path) => open_file(path).await.map_err(Error::file("read", path)),
        }
    }
}

async fn open_file(path: &Path) -> io::Result<(Reader, u64)> {
    // Before opening, which for a pipe would wait for a writer.
    let metadata = tokio::fs::metadata(path).await?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let file = tokio::fs::File::open(path).await?;
    Ok((Box::new(file.take(metadata.len())), metadata.len()))
}

/// What happens to a file's bytes as they leave.
struct Passage {
    sent: Sha256,
    /// With the hash of the plaintext.
    sealing: Option<(Chunks, Sha256)>,
}

impl Passage {
    fn pass(&mut self, piece: Bytes, is_end: bool) -> io::Result<Bytes> {
        let bytes = match &mut self.sealing {
            Some((chunks, plaintext)) => {
                plaintext.update(&piece);
                chunks.seal(&piece, is_end).ok_or(io::ErrorKind::FileTooLarge)?.into()
            }
            None => piece,
        };
        self.sent.update(&bytes);
        Ok(bytes)
    }

    /// Of what was sent, and of the plaintext if that differs.
    fn hashes(&self) -> (String, Option<String>) {
        let spell = |hash: &Sha256| hex::encode(hash.clone().finalize());
        (spell(&self.sent), self.sealing.as_ref().map(|(_, plaintext)| spell(plaintext)))
    }
}

fn body(reader: Reader, passage: Arc<Mutex<Passage>>) -> Body {
    let frames = stream::try_unfold((Some(reader), passage), |(reader, passage)| async move {
        let Some(mut reader) = reader else { return Ok(None) };
        let mut piece = BytesMut::with_capacity(CHUNK_BYTES);
        let has_more = reader.read_buf(&mut piece).await? > 0;
        let bytes = passage.lock().pass(piece.freeze(), !has_more)?;
        io::Result::Ok(Some((Frame::data(bytes), (has_more.then_some(reader), passage))))
    });
    Body::wrap(StreamBody::new(frames))
}

impl Account {
    /// Stores a file as it is, for a payload or a result to list under `files`. For a sealed call
    /// or task, [`attach`](Self::attach) and [`Task::attach`](crate::Task::attach) encrypt it.
    pub async fn upload(&self, attachment: &Attachment) -> Result<StoredFile> {
        Ok(self.store_file(attachment, false).await?.stored)
    }

    /// Uploads a file, sealed if `draft` will be, and lists it in the payload of `draft`. That may
    /// have taken long, so the draft is dated anew.
    pub async fn attach(&self, draft: &mut IntentDraft, attachment: &Attachment) -> Result<()> {
        let route = self.sealer().route(&draft.to, None).await?;
        self.attach_as(draft, attachment, route.key.is_some()).await
    }

    pub(crate) async fn attach_as(
        &self,
        draft: &mut IntentDraft,
        attachment: &Attachment,
        sealed: bool,
    ) -> Result<()> {
        let mut payload = Payload::parse(&draft.payload)?;
        payload.add_file(&self.store_file(attachment, sealed).await?)?;
        draft.payload = payload.to_json()?.get().to_owned();
        draft.timestamp = Utc::now().into();
        Ok(())
    }

    pub(crate) async fn store_file(&self, attachment: &Attachment, sealed: bool) -> Result<Entry> {
        match self.try_upload(attachment, sealed).await {
            // The session token had ended. Other requests repeat themselves, but a stream cannot.
            Err(error) if error.is_refusal(ErrorCode::Unauthorized) && self.has_session() => {
                self.try_upload(attachment, sealed).await
            }
            outcome => outcome,
        }
    }

    /// Removes a file that this agent has uploaded.
    pub async fn delete_file(&self, file: &StoredFile) -> Result<()> {
        let (id, _) = File::locate(file)?;
        self.request(Method::DELETE, &[&"files", &id]).done().await
    }

    /// Each attempt has a key of its own, since the file may change between two.
    async fn try_upload(&self, attachment: &Attachment, sealed: bool) -> Result<Entry> {
        let (reader, size) = attachment.source.open().await?;
        let (name, media_type) = (attachment.name.as_str(), attachment.content_type());
        let sealed_key = sealed.then(FileKey::generate);
        let (sent_name, sent_type, sent_size) = if sealed {
            ("sealed", ANY_BYTES, sealed_size(size))
        } else {
            (name, media_type, size)
        };
        let sealing = sealed_key.as_ref().map(|key| (Chunks::new(key), Sha256::new()));
        let passage = Arc::new(Mutex::new(Passage { sent: Sha256::new(), sealing }));
        let expires_in = attachment.expires_in.map(|lifetime| lifetime.as_secs().max(1));
        let request = self
            .request(Method::POST, &[&"files"])
            .query(&(("name", sent_name), ("expiresIn", expires_in)))
            .header(CONTENT_TYPE, sent_type)
            .header(CONTENT_LENGTH, &sent_size.to_string())
            .body(body(reader, passage.clone()))
            .timeout(Duration::from_secs(60 + size / SLOWEST_BYTES_PER_SECOND));
        let mut stored: StoredFile = request.read().await?;

        let (sent, plaintext) = passage.lock().hashes();
        // The sender's signature will cover this hash, so it must be that of the sender's bytes.
        if stored.size != sent_size || stored.sha256 != sent {
            return Err(Error::unverified("the directory has stored other bytes than were sent"));
        }
        if let Some(plaintext) = plaintext {
            (stored.name, stored.media_type) = (name.to_owned(), media_type.to_owned());
            (stored.size, stored.sha256) = (size, plaintext);
        }
        Ok(Entry { stored, sealed_key })
    }
}
