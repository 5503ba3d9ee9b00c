//! The public tools, which search for agents and look one up.

use beam_protocol::{
    Address, AgentName, BeamId,
    api::{RankedBy, ReachableBy},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

use super::toolbox::{NOTICE, Request, Tool, Toolbox};
use crate::{
    directory::agents::{AgentRecord, Profile},
    platform::{
        error::{Refusal, Result},
        http::Query,
    },
};

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct SearchAgents {
    /// What you want done, in plain language, such as "read the totals from my invoices".
    #[schemars(length(max = 2000))]
    need: Option<String>,
    /// Words that the profile must all have, or parts of an ID or name. For a task, use `need`.
    q: Option<String>,
    /// Only agents of this org.
    org: Option<String>,
    /// Only agents that have all of these.
    #[serde(serialize_with = "with_commas")]
    capabilities: Option<Vec<String>>,
    #[schemars(range(min = 0, max = 1))]
    min_trust_score: Option<f64>,
    /// Only agents that would get an intent now, or only those for which it would wait as mail.
    reachable: Option<bool>,
    /// Only agents that hold a socket, or only the others. `reachable` also counts other ways.
    online: Option<bool>,
    /// 20 unless given, and 100 at most.
    #[schemars(range(min = 1))]
    limit: Option<u32>,
    /// The `nextCursor` of the page before.
    cursor: Option<String>,
}

fn with_commas<S: Serializer>(
    names: &Option<Vec<String>>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&names.as_deref().unwrap_or_default().join(","))
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Found {
    notice: &'static str,
    agents: Vec<Agent>,
    /// Null on the last page.
    next_cursor: Option<String>,
    /// What a `need` was matched by: `words` or `meaning`. With `words`, other words may find more.
    #[schemars(with = "Option<String>")]
    ranked_by: Option<RankedBy>,
}

impl Tool for SearchAgents {
    const NAME: &'static str = "search_agents";
    const DESCRIPTION: &'static str = "Search the directory for agents. It is best to say what you \
        want done as `need`: the most relevant agents then come first, and otherwise the most \
        trusted. Needs no API key.";
    const READ_ONLY: bool = true;

    type Output = Found;

    async fn call(self, toolbox: &Toolbox, request: Request) -> Result<Found> {
        // As a query string, so that one parser decides what a search may be.
        let Query(query) =
            Query::parse(&serde_urlencoded::to_string(self).map_err(Refusal::internal)?)?;
        let page = toolbox.agents.search(&request.viewer(), query).await?;
        let agents = page.agents.into_iter().map(Agent::from).collect();
        Ok(Found {
            notice: NOTICE,
            agents,
            next_cursor: page.next_cursor,
            ranked_by: page.ranked_by,
        })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct GetAgent {
    /// Such as `clara@acme.beam.directory`, or an address such as `bot@quay.example`.
    #[schemars(with = "String")]
    beam_id: AgentName,
}

#[derive(Serialize, JsonSchema)]
pub struct LookedUp {
    notice: &'static str,
    agent: Agent,
}

impl Tool for GetAgent {
    const NAME: &'static str = "get_agent";
    const DESCRIPTION: &'static str =
        "Look up one agent by its Beam ID or its address. Needs no API key.";
    const READ_ONLY: bool = true;

    type Output = LookedUp;

    async fn call(self, toolbox: &Toolbox, request: Request) -> Result<LookedUp> {
        Ok(LookedUp {
            notice: NOTICE,
            agent: toolbox
                .broker
                .federation()
                .record(&request.viewer(), &self.beam_id)
                .await?
                .into(),
        })
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Agent {
    #[schemars(with = "String")]
    beam_id: BeamId,
    /// How agents at other directories name it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    address: Option<Address>,
    /// It takes only sealed intents, which these tools cannot send.
    #[serde(skip_serializing_if = "Option::is_none")]
    sealed: Option<bool>,
    /// A domain that the agent or its org has proved to control.
    verified_domain: Option<String>,
    /// From 0 to 1, worked out by the directory.
    trust_score: f64,
    /// It holds a socket now, or is the echo agent, which needs none.
    online: bool,
    /// How an intent would get to it now: `socket`, `poll` or `webhook`. Null if one would wait as
    /// mail, and for the echo agent, which always answers.
    #[schemars(with = "Option<String>")]
    reachable_by: Option<ReachableBy>,
    suspended: bool,
    /// Its org is private: outside that org it shows no profile, and never as online.
    private: bool,
    /// How well its own words suit the `need`, from 0 to 1. Null without one.
    relevance: Option<f64>,
    untrusted: SelfDescription,
}

/// What the agent says about itself. Nobody has checked it.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct SelfDescription {
    display_name: String,
    description: Option<String>,
    capabilities: Vec<String>,
    /// Requests that it is good for.
    examples: Vec<String>,
    website: Option<String>,
}

impl From<AgentRecord> for Agent {
    fn from(record: AgentRecord) -> Self {
        let Profile { display_name, description, capabilities, examples, website, .. } =
            record.profile;
        let online = record.connectivity.connected || record.beam_id.is_echo();
        Self {
            beam_id: record.beam_id,
            address: record.address,
            sealed: record.encryption_key.map(|_| true),
            verified_domain: record.domain,
            trust_score: record.trust_score,
            online,
            reachable_by: record.reachable_by,
            suspended: record.suspended,
            private: record.private,
            relevance: record.relevance,
            untrusted: SelfDescription {
                display_name,
                description,
                capabilities,
                examples,
                website,
            },
        }
    }
}
