//! The parts of what an agent says.

use serde::Serialize;
use serde_json::{Map, Value, json};

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    Text(String),
    Data(Value),
    #[serde(untagged)]
    File(FileLink),
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FileLink {
    url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    filename: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    media_type: Option<String>,
    /// The rest of the file's description, such as its `size` and `sha256`.
    #[serde(skip_serializing_if = "Map::is_empty")]
    metadata: Map<String, Value>,
}

impl FileLink {
    fn of(file: &Value) -> Option<Self> {
        let mut metadata = file.as_object()?.clone();
        let mut take = |field| metadata.remove(field)?.as_str().map(str::to_owned);
        let (url, filename, media_type) = (take("url")?, take("name"), take("mediaType"));
        Some(Self { url, filename, media_type, metadata })
    }
}

impl Part {
    /// A turn of a conversation gives its `message` and its `structured` data. Any other payload
    /// is data as a whole. Either may list `files` too.
    pub fn all_of(mut payload: Value) -> Vec<Self> {
        let files = take_files(&mut payload);
        let mut parts = match payload["message"].as_str().map(str::to_owned) {
            Some(text) => {
                let data = Some(payload["structured"].take()).filter(|data| !data.is_null());
                [Self::Text(text)].into_iter().chain(data.map(Self::Data)).collect()
            }
            None if payload == json!({}) && !files.is_empty() => Vec::new(),
            None => vec![Self::Data(if payload.is_null() { json!({}) } else { payload })],
        };
        parts.extend(files.into_iter().map(Self::File));
        parts
    }
}

/// `files` is only a convention. A field of that name that lists anything else stays data.
fn take_files(payload: &mut Value) -> Vec<FileLink> {
    let listed = payload["files"].as_array().into_iter().flatten();
    let files: Vec<_> = listed.map(FileLink::of).collect::<Option<_>>().unwrap_or_default();
    if let Some(fields) = payload.as_object_mut().filter(|_| !files.is_empty()) {
        fields.remove("files");
    }
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_files_with_a_url_become_file_parts() {
        let file = json!({ "url": "https://a.example/f", "name": "f.txt", "size": 3 });
        let part =
            json!({ "url": "https://a.example/f", "filename": "f.txt", "metadata": { "size": 3 } });
        for (payload, parts) in [
            (json!({ "message": "Hi", "files": [file] }), json!([{ "text": "Hi" }, part])),
            (json!({ "pages": 2, "files": [file] }), json!([{ "data": { "pages": 2 } }, part])),
            (json!({ "files": [file] }), json!([part])),
            (json!({ "files": ["a.rs"] }), json!([{ "data": { "files": ["a.rs"] } }])),
            (json!({ "files": [] }), json!([{ "data": { "files": [] } }])),
            (json!([1]), json!([{ "data": [1] }])),
            (json!(null), json!([{ "data": {} }])),
        ] {
            assert_eq!(json!(Part::all_of(payload)), parts);
        }
    }
}
