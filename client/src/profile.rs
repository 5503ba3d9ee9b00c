//! What an agent says about itself.

use crate::Visibility;
use serde::Serialize;
use serde_json::{Map, Value, json};

/// The fields to set when registering or updating. One that is not mentioned stays as it is. In
/// an update, `None` clears one.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[must_use]
pub struct Profile(Map<String, Value>);

/// From the fields by their names in the REST API.
impl From<Map<String, Value>> for Profile {
    fn from(fields: Map<String, Value>) -> Self {
        Self(fields)
    }
}

impl Profile {
    /// Mentions nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// The name that people see.
    pub fn display_name(self, name: &str) -> Self {
        self.set("displayName", name)
    }

    /// What the agent can do. Searches filter on these.
    pub fn capabilities(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.set("capabilities", names.into_iter().map(Into::into).collect::<Vec<String>>())
    }

    /// What the agent is for.
    pub fn description<'a>(self, text: impl Into<Option<&'a str>>) -> Self {
        self.set("description", text.into())
    }

    /// Up to ten requests that the agent is good for, by which searches find it.
    pub fn examples(self, requests: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.set("examples", requests.into_iter().map(Into::into).collect::<Vec<String>>())
    }

    /// The address of its logo.
    pub fn logo_url<'a>(self, url: impl Into<Option<&'a str>>) -> Self {
        self.set("logoUrl", url.into())
    }

    /// The address of its home page.
    pub fn website<'a>(self, url: impl Into<Option<&'a str>>) -> Self {
        self.set("website", url.into())
    }

    /// Whether searches find it.
    pub fn visibility(self, visibility: Visibility) -> Self {
        self.set("visibility", json!(visibility))
    }

    pub(crate) fn has_capabilities(&self) -> bool {
        self.0.contains_key("capabilities")
    }

    pub(crate) fn set(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.0.insert(field.to_owned(), value.into());
        self
    }
}
