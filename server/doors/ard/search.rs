//! ARD's search, which is our search by need.

use std::num::NonZeroUsize;

use axum::Json;
use beam_protocol::OrgName;
use serde::{Deserialize, Serialize};

use super::{
    catalog::{AGENT_CARD_TYPE, Catalog, Entry},
    error::ArdError,
};
use crate::{
    directory::agents::{AgentRecord, Agents, Capabilities, Cursor, SearchQuery, Viewer},
    platform::{
        error::{Refusal, Result},
        http::{BaseUrl, Body, Limit, Service},
        text::Text,
    },
};

const DEFAULT_PAGE_SIZE: usize = 10;

/// Other fields are ignored. `federation` is one: with no other registry, all its modes are alike.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    query: Query,
    #[serde(alias = "page_size")]
    page_size: Option<NonZeroUsize>,
    #[serde(alias = "page_token")]
    page_token: Option<String>,
}

#[derive(Deserialize)]
struct Query {
    text: Text<2000>,
    filter: Option<Filter>,
}

/// An unknown key is refused, since ignoring it would return what the caller has ruled out.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Filter {
    r#type: AnyOf,
    publisher: AnyOf,
    capabilities: AnyOf,
    #[serde(rename = "metadata.org")]
    org: AnyOf,
}

/// The values of which an entry must have one. None at all is no filter.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string or a list of strings")]
enum AnyOf {
    One(String),
    List(Vec<String>),
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Results {
    results: Vec<Found>,
    #[serde(skip_serializing_if = "Option::is_none")]
    page_token: Option<String>,
}

#[derive(Serialize)]
struct Found {
    #[serde(flatten)]
    entry: Entry,
    /// The relevance, from 0 to 100.
    score: u8,
    source: String,
}

pub async fn serve(
    agents: Service<Agents>,
    viewer: Viewer,
    base: BaseUrl,
    request: Result<Body<Request>>,
) -> Result<Json<Results>, ArdError> {
    let (catalog, Body(request)) = (Catalog::at(&base), request?);
    let Some(query) = request.into_query(&catalog)? else { return Ok(Json(Results::default())) };
    let page = agents.search(&viewer, query).await?;
    let found = |agent: AgentRecord| Found {
        score: (agent.relevance.unwrap_or_default() * 100.0).round() as u8,
        entry: catalog.entry(agent),
        source: catalog.api_url(),
    };
    let results = page.agents.into_iter().map(found).collect();
    Ok(Json(Results { results, page_token: page.next_cursor }))
}

impl Request {
    /// `None` if the filter rules out every agent of `catalog`.
    fn into_query(self, catalog: &Catalog<'_>) -> Result<Option<SearchQuery>> {
        let (text, filter) = (self.query.text, self.query.filter.unwrap_or_default());
        if text.as_str().trim().is_empty() {
            return Err(Refusal::invalid("query.text: say what you are looking for"));
        }
        let limit = Limit::new(self.page_size.map_or(DEFAULT_PAGE_SIZE, NonZeroUsize::get));
        let token = self.page_token.filter(|token| !token.trim().is_empty());
        let cursor = token.map(Cursor::try_from).transpose();
        let cursor = cursor.map_err(|_| Refusal::invalid("pageToken: expected that of a reply"))?;
        let capabilities = filter.capabilities.single("capabilities", |name| {
            Capabilities::try_from(vec![Text::<100>::try_from(name.to_owned())?])
        })?;
        let org = filter.org.single("metadata.org", |name| {
            name.parse::<OrgName>().map_err(|why| why.to_string())
        })?;
        let query = SearchQuery::having(&capabilities.unwrap_or_default().0, limit, cursor);
        let may_match =
            filter.r#type.allows(AGENT_CARD_TYPE) && filter.publisher.allows(&catalog.publisher);
        Ok(may_match.then(|| query.with_need(text).in_org(org)))
    }
}

impl Default for AnyOf {
    fn default() -> Self {
        Self::List(Vec::new())
    }
}

impl AnyOf {
    fn values(&self) -> &[String] {
        match self {
            Self::One(value) => std::slice::from_ref(value),
            Self::List(values) => values,
        }
    }

    fn allows(&self, value: &str) -> bool {
        let wanted = self.values();
        wanted.is_empty() || wanted.iter().any(|it| it.trim().eq_ignore_ascii_case(value))
    }

    /// For a `key` on which the index has no "or".
    fn single<T>(&self, key: &str, parse: impl Fn(&str) -> Result<T, String>) -> Result<Option<T>> {
        let value = match self.values() {
            [] => Ok(None),
            [value] => parse(value).map(Some),
            _ => Err("give one value, and search again for the next".to_owned()),
        };
        value.map_err(|why| Refusal::invalid(format!("query.filter.{key}: {why}")))
    }
}
