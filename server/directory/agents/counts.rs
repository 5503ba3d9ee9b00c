//! What other features ask about many agents at once. None of it is cached.

use beam_protocol::{BeamId, PublicKey, api::AgentStatus};
use chrono::{DateTime, Utc};
use futures_util::{Stream, TryStreamExt};
use sqlx::FromRow;

use super::{AgentId, Agents};
use crate::platform::{
    database::column,
    error::{Refusal, Result},
};

/// How many listed agents have a capability.
#[derive(Debug, FromRow)]
pub struct CapabilityCount {
    pub capability: String,
    pub agents: i64,
    /// How many of them name it first.
    pub as_main: i64,
}

#[derive(FromRow)]
pub struct ListedAgent {
    pub id: AgentId,
    pub capabilities: Vec<String>,
    pub trust_score: f64,
}

/// An agent's key and its last heartbeat.
#[derive(FromRow)]
pub struct LastSeen {
    #[sqlx(try_from = "String")]
    pub beam_id: BeamId,
    #[sqlx(try_from = "Vec<u8>")]
    pub public_key: PublicKey,
    pub last_seen: Option<DateTime<Utc>>,
    pub status: Option<AgentStatus>,
}

impl Agents {
    /// How many agents there are, not counting the echo agent, and how many of them are verified.
    pub async fn count_all(&self) -> Result<(i64, i64)> {
        let select = sqlx::query_as(
            "SELECT count(*), count(*) FILTER (WHERE verified) FROM agents
             WHERE NOT deleted AND beam_id <> $1",
        );
        Ok(select.bind(BeamId::echo().as_str()).fetch_one(self.platform.db.search_pool()).await?)
    }

    /// How many agents a socket, a poll or a webhook reaches.
    pub async fn count_reachable(&self) -> Result<i64> {
        let listening = self.connections.list_with_polls();
        let select = sqlx::query_scalar(
            "SELECT cardinality($1) + count(*) FROM agents
             WHERE webhook_works AND NOT suspended AND NOT deleted
               AND beam_id NOT IN (SELECT unnest($1))",
        );
        let listening: Vec<_> = listening.iter().map(BeamId::as_str).collect();
        Ok(select.bind(listening).fetch_one(self.platform.db.search_pool()).await?)
    }

    /// How many agents an org has, and how many of them are members.
    pub async fn count_in_org(&self, org: &str) -> Result<(i64, i64)> {
        let select =
            "SELECT count(*), count(sponsor_id) FROM agents WHERE org = $1 AND NOT deleted";
        Ok(sqlx::query_as(select).bind(org).fetch_one(self.platform.db.pool()).await?)
    }

    /// How many listed agents have `capability`.
    pub async fn count_having(&self, capability: &str) -> Result<i64> {
        let select = "SELECT count(*) FROM agents WHERE listed AND capabilities @> $1";
        let select = sqlx::query_scalar(select).bind([capability]);
        Ok(select.fetch_one(self.platform.db.search_pool()).await?)
    }

    /// The most common first. A stream, since anyone can add a capability.
    pub fn count_by_capability(&self) -> impl Stream<Item = Result<CapabilityCount>> {
        let select = sqlx::query_as(
            "SELECT capability, count(*) AS agents,
                 count(*) FILTER (WHERE capability = capabilities[1]) AS as_main
             FROM agents, unnest(capabilities) AS capability WHERE listed
             GROUP BY capability ORDER BY 2 DESC, capability",
        );
        select.fetch(self.platform.db.search_pool()).map_err(Refusal::from)
    }

    /// Those of `agents` that are listed, the most trusted first.
    pub async fn most_trusted_of(
        &self,
        agents: &[AgentId],
        limit: i64,
    ) -> Result<Vec<ListedAgent>> {
        let select = sqlx::query_as(
            "SELECT id, capabilities, trust::float8 / 1000 AS trust_score FROM agents
             WHERE id = ANY($1) AND listed ORDER BY trust DESC, id LIMIT $2",
        );
        Ok(select.bind(agents).bind(limit).fetch_all(self.platform.db.search_pool()).await?)
    }

    /// Leaves out the IDs that are not registered.
    pub async fn last_seen(&self, agents: &[BeamId]) -> Result<Vec<LastSeen>> {
        let select = sqlx::query_as(
            "SELECT beam_id, public_key, last_seen, status FROM agents
             WHERE beam_id = ANY($1) AND NOT deleted",
        );
        let select = select.bind(column(agents, BeamId::as_str));
        Ok(select.fetch_all(self.platform.db.search_pool()).await?)
    }
}
