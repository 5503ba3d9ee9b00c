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

use crate::{Account, Error, File, Result, StoredFile, payload::Payload};

const CHUNK_BYTES: usize = 64 << 10;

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
        self.media_type.as_deref().or_else(guess).unwrap_or("application/octet-stream")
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

/// A body that adds its bytes to `hash` as they leave.
fn hashed_body(reader: Reader, hash: Arc<Mutex<Sha256>>) -> Body {
    let frames = stream::try_unfold((reader, hash), |(mut reader, hash)| async move {
        let mut chunk = BytesMut::with_capacity(CHUNK_BYTES);
        let has_more = reader.read_buf(&mut chunk).await? > 0;
        hash.lock().update(&chunk);
        io::Result::Ok(has_more.then(|| (Frame::data(chunk.freeze()), (reader, hash))))
    });
    Body::wrap(StreamBody::new(frames))
}

impl Account {
    /// Stores a file, for a payload or a result to list under `files`.
    pub async fn upload(&self, attachment: &Attachment) -> Result<StoredFile> {
        match self.try_upload(attachment).await {
            // The session token had ended. Other requests repeat themselves, but a stream cannot.
            Err(error) if error.is_refusal(ErrorCode::Unauthorized) && self.has_session() => {
                self.try_upload(attachment).await
            }
            outcome => outcome,
        }
    }

    /// Uploads a file and lists it in the payload of `draft`. That may have taken long, so the
    /// draft is dated anew.
    pub async fn attach(&self, draft: &mut IntentDraft, attachment: &Attachment) -> Result<()> {
        let mut payload = Payload::parse(&draft.payload)?;
        payload.add_file(&self.upload(attachment).await?)?;
        draft.payload = payload.to_json()?.get().to_owned();
        draft.timestamp = Utc::now().into();
        Ok(())
    }

    /// Removes a file that this agent has uploaded.
    pub async fn delete_file(&self, file: &StoredFile) -> Result<()> {
        let (id, _) = File::locate(file)?;
        self.request(Method::DELETE, &[&"files", &id]).done().await
    }

    async fn try_upload(&self, attachment: &Attachment) -> Result<StoredFile> {
        let (reader, size) = attachment.source.open().await?;
        let hash = Arc::new(Mutex::new(Sha256::new()));
        let expires_in = attachment.expires_in.map(|lifetime| lifetime.as_secs().max(1));
        let request = self
            .request(Method::POST, &[&"files"])
            .query(&(("name", &attachment.name), ("expiresIn", expires_in)))
            .header(CONTENT_TYPE, attachment.content_type())
            .header(CONTENT_LENGTH, &size.to_string())
            .body(hashed_body(reader, hash.clone()))
            .timeout(Duration::from_secs(60 + size / SLOWEST_BYTES_PER_SECOND));
        let stored: StoredFile = request.read().await?;
        // The sender's signature will cover this hash, so it must be that of the sender's bytes.
        if stored.size != size || stored.sha256 != hex::encode(hash.lock().finalize_reset()) {
            return Err(Error::unverified("the directory has stored other bytes than were sent"));
        }
        Ok(stored)
    }
}
