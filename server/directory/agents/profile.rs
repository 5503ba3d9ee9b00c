//! What an agent says about itself.

use std::collections::BTreeSet;

use beam_protocol::{BeamId, api::Visibility};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::platform::{
    schemas,
    text::{Text, WebUrl, present},
};

const MAX_CAPABILITIES: usize = 100;
const MAX_EXAMPLES: usize = 10;

/// The column that holds a [`Visibility`].
#[derive(sqlx::Type)]
#[sqlx(transparent)]
struct Unlisted(bool);

impl From<Unlisted> for Visibility {
    fn from(Unlisted(unlisted): Unlisted) -> Self {
        if unlisted { Self::Unlisted } else { Self::Public }
    }
}

/// Trimmed, in lower case and each once, in the order given.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(try_from = "Vec<Text<100>>")]
pub struct Capabilities(pub Vec<String>);

impl TryFrom<Vec<Text<100>>> for Capabilities {
    type Error = String;

    fn try_from(given: Vec<Text<100>>) -> Result<Self, String> {
        distinct(given.iter().map(|name| name.as_str().trim().to_lowercase()), MAX_CAPABILITIES)
            .map(Self)
    }
}

/// Trimmed and each once, in the order given.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(try_from = "Vec<Text<300>>")]
pub struct Examples(Vec<String>);

impl TryFrom<Vec<Text<300>>> for Examples {
    type Error = String;

    fn try_from(given: Vec<Text<300>>) -> Result<Self, String> {
        distinct(given.iter().map(|example| example.as_str().trim().to_owned()), MAX_EXAMPLES)
            .map(Self)
    }
}

/// Without empty texts and repeats.
fn distinct(texts: impl Iterator<Item = String>, most: usize) -> Result<Vec<String>, String> {
    let mut seen = BTreeSet::new();
    let texts: Vec<_> =
        texts.filter(|text| !text.is_empty() && seen.insert(text.clone())).collect();
    if texts.len() > most {
        return Err(format!("{} were given, and {most} are allowed", texts.len()));
    }
    Ok(texts)
}

#[derive(Debug, Clone, Serialize, ToSchema, sqlx::FromRow)]
#[serde(rename_all = "camelCase")]
pub struct Profile {
    pub display_name: String,
    pub capabilities: Vec<String>,
    pub description: Option<String>,
    /// Requests that it is good for.
    pub examples: Vec<String>,
    pub logo_url: Option<String>,
    pub website: Option<String>,
    #[sqlx(rename = "unlisted", try_from = "Unlisted")]
    pub visibility: Visibility,
}

impl Profile {
    pub fn named(name: &str) -> Self {
        Self {
            display_name: name.to_owned(),
            capabilities: Vec::new(),
            description: None,
            examples: Vec::new(),
            logo_url: None,
            website: None,
            visibility: Visibility::Public,
        }
    }

    /// Says nothing that the ID does not.
    pub fn blank(id: &BeamId) -> Self {
        Self { visibility: Visibility::Unlisted, ..Self::named(id.agent()) }
    }

    /// By their names in JSON. Capabilities compare as a set.
    pub fn fields_differing_from(&self, other: &Self) -> Vec<&'static str> {
        let set = |profile: &Self| profile.capabilities.iter().cloned().collect::<BTreeSet<_>>();
        let comparisons = [
            ("displayName", self.display_name != other.display_name),
            ("capabilities", set(self) != set(other)),
            ("description", self.description != other.description),
            ("examples", self.examples != other.examples),
            ("logoUrl", self.logo_url != other.logo_url),
            ("website", self.website != other.website),
            ("visibility", self.visibility != other.visibility),
        ];
        comparisons.into_iter().filter_map(|(name, differs)| differs.then_some(name)).collect()
    }
}

/// A field that is left out stays as it is, and `null` clears it.
#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProfileChanges {
    #[serde(default, alias = "display_name", deserialize_with = "present")]
    #[schema(value_type = Option<String>, max_length = 200)]
    pub display_name: Option<Option<Text<200>>>,
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<Vec<String>>, max_items = 100)]
    pub capabilities: Option<Option<Capabilities>>,
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<String>, max_length = 4000)]
    pub description: Option<Option<Text<4000>>>,
    /// Requests that it is good for, of up to 300 characters each. They are searched.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<Vec<String>>, max_items = 10)]
    pub examples: Option<Option<Examples>>,
    #[serde(default, alias = "logo_url", deserialize_with = "present")]
    #[schema(value_type = Option<schemas::WebUrl>)]
    pub logo_url: Option<Option<WebUrl>>,
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<schemas::WebUrl>)]
    pub website: Option<Option<WebUrl>>,
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<Visibility>)]
    pub visibility: Option<Option<Visibility>>,
}

impl ProfileChanges {
    /// The fields that it sets or clears, by their names in JSON.
    pub fn mentioned(&self) -> impl Iterator<Item = &'static str> {
        let fields = [
            ("displayName", self.display_name.is_some()),
            ("capabilities", self.capabilities.is_some()),
            ("description", self.description.is_some()),
            ("examples", self.examples.is_some()),
            ("logoUrl", self.logo_url.is_some()),
            ("website", self.website.is_some()),
            ("visibility", self.visibility.is_some()),
        ];
        fields.into_iter().filter_map(|(name, is_mentioned)| is_mentioned.then_some(name))
    }

    /// Without a name of its own, an agent goes by the first part of its ID.
    pub fn applied_to(&self, id: &BeamId, current: &Profile) -> Profile {
        let mut profile = current.clone();
        if let Some(name) = &self.display_name {
            let name = name.as_ref().map(Text::as_str).filter(|name| !name.trim().is_empty());
            profile.display_name = name.unwrap_or(id.agent()).to_owned();
        }
        if let Some(capabilities) = &self.capabilities {
            profile.capabilities = capabilities.clone().unwrap_or_default().0;
        }
        if let Some(description) = &self.description {
            profile.description = description.clone().map(Text::into_string);
        }
        if let Some(examples) = &self.examples {
            profile.examples = examples.clone().unwrap_or_default().0;
        }
        if let Some(url) = &self.logo_url {
            profile.logo_url = url.clone().map(|url| url.text);
        }
        if let Some(url) = &self.website {
            profile.website = url.clone().map(|url| url.text);
        }
        if let Some(visibility) = self.visibility {
            profile.visibility = visibility.unwrap_or(Visibility::Public);
        }
        profile
    }
}
