//! The tools that upload and read files, for an assistant that can make no request of its own.

use axum::body::Bytes;
use base64::{Engine, engine::general_purpose::STANDARD};
use beam_protocol::api::StoredFile;
use futures_util::{TryStreamExt, stream};
use rmcp::model::{ContentBlock, JsonObject, ResourceContents};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;
use uuid::Uuid;

use super::toolbox::{NOTICE, Request, Tool, Toolbox};
use crate::{
    delivery::{FileHead, NewFile},
    platform::{
        call,
        error::{Because, ErrorCode, Refusal, Result},
        text::decode_base64,
    },
};

const TEXT_PAGE_BYTES: u64 = 64 * 1024;
const MAX_ATTACHMENT_BYTES: u64 = 4 << 20;
/// Of what is read, on the way to the reply.
const COPIES: usize = 5;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct UploadFile {
    /// Such as `report.md`.
    name: String,
    /// The content, if it is text.
    text: Option<String>,
    /// Instead of `text`: the bytes, in base64.
    base64: Option<String>,
    /// Such as `text/markdown`.
    media_type: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Uploaded {
    /// List this, whole, under `files` in a payload.
    #[schemars(with = "JsonObject")]
    file: StoredFile,
}

impl Tool for UploadFile {
    const NAME: &'static str = "upload_file";
    const DESCRIPTION: &'static str = "Store a file of up to about 180 KB, to attach to an intent or \
        an answer. Use it too for text that is too large for a recipient.";
    const READ_ONLY: bool = false;

    type Output = Uploaded;

    async fn call(self, toolbox: &Toolbox, request: Request) -> Result<Uploaded> {
        let (bytes, default_type) = match (self.text, self.base64) {
            (Some(text), None) => (text.into_bytes(), Some("text/plain; charset=utf-8")),
            (None, Some(base64)) => {
                let bytes = decode_base64(base64);
                (bytes.map_err(|why| Refusal::invalid(format_args!("base64: {why}")))?, None)
            }
            _ => return Err(Refusal::invalid("give either `text` or `base64`")),
        };
        let file = NewFile {
            name: Some(self.name),
            media_type: self.media_type.or(default_type.map(String::from)),
            announced_size: Some(bytes.len() as u64),
            expires_in: None,
        };
        let content = stream::iter([Ok(Bytes::from(bytes))]);
        let (caller, base) = (request.caller?, request.base?);
        Ok(Uploaded { file: toolbox.broker.files().store(&caller, &base, file, content).await? })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadFile {
    /// The `url` of a file that a payload or a result lists under `files`.
    url: String,
    /// To read on in a text: the `nextOffset` of the page before.
    offset: Option<u64>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FilePage {
    notice: &'static str,
    /// Of the whole file, in bytes.
    // As `uint64`, the TypeScript library would log a warning for each client.
    #[schemars(with = "i64")]
    size: u64,
    /// Of the whole file. The entry under `files` should have the same.
    sha256: String,
    /// Null at the end of the file.
    #[schemars(with = "Option<i64>")]
    next_offset: Option<u64>,
    untrusted: FileContent,
    #[serde(skip)]
    attachment: Option<ContentBlock>,
}

/// What the uploader wrote.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct FileContent {
    name: String,
    media_type: String,
    /// Null if the file is no text. It is then attached to this result, and just as untrusted.
    text: Option<String>,
}

impl Tool for ReadFile {
    const NAME: &'static str = "read_file";
    const DESCRIPTION: &'static str = "Read a file that an intent or an answer lists under `files`: \
        text in pages of 64 KiB, or an image or other file of up to 4 MiB. Needs no API key.";
    const READ_ONLY: bool = true;

    type Output = FilePage;

    async fn call(self, toolbox: &Toolbox, _: Request) -> Result<FilePage> {
        let (id, token) = id_and_token(&self.url).ok_or_else(|| {
            Refusal::invalid("url: only a file at this directory can be read: …/files/{id}?token=…")
        })?;
        let file = toolbox.broker.files().find(id, &token).await?;
        let start = self.offset.unwrap_or_default();
        if start > file.size {
            return Err(Refusal::invalid(format_args!("offset: the file has {} bytes", file.size)));
        }
        let page = read(toolbox, &file, start, TEXT_PAGE_BYTES).await?;
        let text = without_split_character(&page, start + (page.len() as u64) < file.size);
        let (text, end, attachment) = if start > 0 || is_text(&file.media_type, text) {
            (Some(String::from_utf8_lossy(text).into_owned()), start + text.len() as u64, None)
        } else {
            (None, file.size, Some(attach(toolbox, &file, self.url).await?))
        };
        Ok(FilePage {
            notice: NOTICE,
            size: file.size,
            sha256: hex::encode(file.sha256),
            next_offset: (end < file.size).then_some(end),
            untrusted: FileContent { name: file.name, media_type: file.media_type, text },
            attachment,
        })
    }

    fn attachment(page: &mut FilePage) -> Option<ContentBlock> {
        page.attachment.take()
    }
}

/// The host is ignored: a directory goes by many names, and fetches no URL.
fn id_and_token(url: &str) -> Option<(Uuid, String)> {
    let url = Url::parse(url).ok()?;
    let (_, id) = url.path().rsplit_once("/files/")?;
    let (_, token) = url.query_pairs().find(|(name, _)| name == "token")?;
    Some((id.parse().ok()?, token.into_owned()))
}

async fn read(toolbox: &Toolbox, file: &FileHead, start: u64, most: u64) -> Result<Vec<u8>> {
    let length = most.min(file.size - start);
    call::hold(COPIES * length as usize)?;
    let pieces = toolbox.broker.files().read(file, start..start + length)?;
    pieces.map_ok(Vec::from).try_concat().await
}

fn without_split_character(page: &[u8], goes_on: bool) -> &[u8] {
    let last = page.utf8_chunks().last().filter(|_| goes_on);
    &page[..page.len() - last.map_or(0, |chunk| chunk.invalid().len())]
}

/// Many uploads name no media type, and a PDF may begin as plain ASCII.
fn is_text(media_type: &str, start: &[u8]) -> bool {
    let looks_like_text = str::from_utf8(start).is_ok_and(|text| !text.contains('\0'));
    essence(media_type).starts_with("text/") || looks_like_text && !start.starts_with(b"%PDF-")
}

/// The media type without its parameters.
fn essence(media_type: &str) -> String {
    media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
}

async fn attach(toolbox: &Toolbox, file: &FileHead, url: String) -> Result<ContentBlock> {
    if file.size > MAX_ATTACHMENT_BYTES {
        return Err(ErrorCode::TooLarge.because(format!(
            "this file is no text and has {} bytes, and read_file attaches {} MiB at most: \
             download its URL instead",
            file.size,
            MAX_ATTACHMENT_BYTES >> 20
        )));
    }
    let data = STANDARD.encode(read(toolbox, file, 0, file.size).await?);
    let media_type = essence(&file.media_type);
    Ok(match media_type.split_once('/') {
        Some(("image", _)) => ContentBlock::image(data, media_type),
        Some(("audio", _)) => ContentBlock::audio(data, media_type),
        _ => ContentBlock::resource(ResourceContents::blob(data, url).with_mime_type(media_type)),
    })
}
