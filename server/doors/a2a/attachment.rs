//! The file parts of a caller's message, on their way to a payload's `files`.

use axum::body::Bytes;
use beam_protocol::api::StoredFile;
use futures_util::stream;
use serde_json::{Map, Value, json};
use uuid::Uuid;

use crate::{
    delivery::{Broker, NewFile},
    directory::auth::Caller,
    platform::{
        error::{Refusal, Result},
        http::BaseUrl,
        text::decode_base64,
    },
};

pub struct Attachment {
    pub source: Source,
    pub name: Option<String>,
    pub media_type: Option<String>,
}

pub enum Source {
    Bytes(Bytes),
    /// Passed on and never fetched. The part's metadata can say more, such as `size` and `sha256`.
    Url {
        url: String,
        metadata: Map<String, Value>,
    },
}

impl Source {
    pub fn from_base64(text: String) -> Result<Self> {
        decode_base64(text).map(|bytes| Self::Bytes(bytes.into())).map_err(|why| {
            Refusal::invalid(format_args!("a part's `raw` must be the file in base64: {why}"))
        })
    }
}

/// The files that are stored for one message.
pub struct Uploads<'a> {
    broker: &'a Broker,
    caller: &'a Caller,
    base: &'a BaseUrl,
    stored: Vec<Uuid>,
}

impl<'a> Uploads<'a> {
    pub fn new(broker: &'a Broker, caller: &'a Caller, base: &'a BaseUrl) -> Self {
        Self { broker, caller, base, stored: Vec::new() }
    }

    /// Stores the attachment if it brings its bytes, and returns its entry for `files`.
    pub async fn add(&mut self, attachment: Attachment) -> Result<Value> {
        let Attachment { source, name, media_type } = attachment;
        match source {
            Source::Url { url, metadata: mut entry } => {
                let given = [("url", Some(url)), ("name", name), ("mediaType", media_type)];
                let given = given.into_iter().filter_map(|(field, text)| Some((field, text?)));
                entry.extend(given.map(|(field, text)| (field.to_owned(), text.into())));
                // Protobuf has only floats here, so Python writes 8.0, which clients take for no size.
                if let Some(size) = entry.get_mut("size")
                    && let Some(bytes) = size.as_f64().filter(|it| it.fract() == 0.0 && *it >= 0.0)
                {
                    *size = json!(bytes as u64);
                }
                Ok(entry.into())
            }
            Source::Bytes(bytes) => {
                let announced_size = Some(bytes.len() as u64);
                let file = NewFile { name, media_type, announced_size, expires_in: None };
                let content = stream::iter([Ok(bytes)]);
                let file = self.broker.files().store(self.caller, self.base, file, content).await?;
                self.stored.extend(id_of(&file));
                Ok(json!(file))
            }
        }
    }

    /// For a message that was refused: its caller never learns the URLs, so it could not do this.
    pub async fn remove(self) -> Result<()> {
        for id in self.stored {
            self.broker.files().delete(self.caller, id).await?;
        }
        Ok(())
    }
}

fn id_of(file: &StoredFile) -> Option<Uuid> {
    file.url.rsplit_once('?')?.0.rsplit_once('/')?.1.parse().ok()
}
