//! The two members of a payload that have a meaning by convention: `message` and `files`.

use std::collections::BTreeMap;

use beam_protocol::Json;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use crate::{Error, Result, files::Entry};

pub(crate) const MESSAGE: &str = "message";
const FILES: &str = "files";

/// What a `message` that does not fit in a result is called as a file.
pub(crate) const MESSAGE_FILE: &str = "message.txt";

/// A payload to add members to. Its values stay as they were written.
#[derive(Debug, Default)]
pub(crate) struct Payload(BTreeMap<String, Box<RawValue>>);

impl Payload {
    pub fn parse(json: &str) -> Result<Self> {
        let not_an_object = |_| Error::Invalid("the payload must be a JSON object".to_owned());
        serde_json::from_str(json).map(Self).map_err(not_an_object)
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn set(&mut self, name: &str, value: &impl Serialize) -> Result<()> {
        self.0.insert(name.to_owned(), to_raw_value(value).map_err(Error::not_json)?);
        Ok(())
    }

    pub fn remove(&mut self, name: &str) {
        self.0.remove(name);
    }

    /// Lists `file` after those that are listed already.
    pub fn add_file(&mut self, file: &Entry) -> Result<()> {
        let listed = self.0.get(FILES).map_or("null", |list| list.get());
        let listed: Option<Vec<Box<RawValue>>> = serde_json::from_str(listed).map_err(|_| {
            Error::Invalid("the payload's `files` must be a list, for files to be added".to_owned())
        })?;
        let mut files = listed.unwrap_or_default();
        files.push(to_raw_value(file).map_err(Error::not_json)?);
        self.set(FILES, &files)
    }

    pub fn to_json(&self) -> Result<Box<RawValue>> {
        to_raw_value(&self.0).map_err(Error::not_json)
    }
}

/// The `message` of `payload`, if it is text.
pub(crate) fn message_in(payload: &str) -> Option<String> {
    Some(Json::parse(payload).ok()?.get(MESSAGE)?.as_str()?.into_owned())
}

/// The stored files that `payload` lists. Any other entry, such as a link, is left out.
pub(crate) fn files_in(payload: &str) -> Vec<Entry> {
    let Ok(payload) = Json::parse(payload) else { return Vec::new() };
    let entries = payload.get(FILES).and_then(Json::items).unwrap_or_default();
    entries.iter().filter_map(|entry| serde_json::from_str(entry.raw()).ok()).collect()
}

#[cfg(test)]
mod tests {
    use chrono::Utc;

    use super::*;
    use crate::StoredFile;

    fn file() -> Entry {
        let [url, name, media_type] = ["u", "a.txt", "text/plain"].map(String::from);
        let stored = StoredFile::new(url, name, media_type, 1, [0; 32], Utc::now());
        Entry { stored, sealed_key: None }
    }

    #[test]
    fn a_file_is_added_after_a_link_and_numbers_stay_as_written() {
        let mut payload = Payload::parse(r#"{"price":1.50,"files":[{"url":"link"}]}"#).unwrap();
        let file = file();
        payload.add_file(&file).unwrap();
        let json = payload.to_json().unwrap();
        assert!(json.get().starts_with(r#"{"files":[{"url":"link"},{"url":"u","#), "{json}");
        assert!(json.get().ends_with(r#""price":1.50}"#), "{json}");
        assert_eq!(files_in(json.get()), [file]);
    }

    #[test]
    fn a_member_called_files_that_is_no_list_is_not_overwritten() {
        let error = Payload::parse(r#"{"files":3}"#).unwrap().add_file(&file()).unwrap_err();
        assert!(error.to_string().contains("must be a list"), "{error}");
    }
}
