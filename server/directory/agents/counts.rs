//! What other features ask about many agents at once. None of it is cached.

use std::collections::HashMap;

use beam_protocol::{BeamId, PublicKey, api::AgentStatus};
use chrono::{DateTime, Utc};
use futures_util::{Stream, TryStreamExt};
use sqlx::FromRow;

use super::{AgentId, Agents, Connectivity, Viewer};
use crate::platform::{
    database::column,
    error::{Refusal, Result},
};

/// How many agents there are of some kind.
#[derive(Debug, Clone, Copy, Default)]
pub struct Headcount {
    pub total: u64,
    pub verified: u64,
    pub connected: u64,
    pub reachable: u64,
}

/// How many public, listed agents have a capability.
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
    private: bool,
}

impl Agents {
    /// How many agents there are, not counting the echo agent and stand-ins, and how many of them are verified.
    pub async fn count_all(&self) -> Result<(i64, i64)> {
        let select = sqlx::query_as(
            "SELECT count(*), count(*) FILTER (WHERE verified) FROM agents
             WHERE NOT (deleted OR remote) AND beam_id <> $1",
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

    /// The private agents of each org that has any.
    pub async fn count_private(&self) -> Result<HashMap<String, Headcount>> {
        let select = "SELECT beam_id, verified, webhook_works AND NOT suspended FROM agents
            WHERE private AND NOT deleted";
        let mut rows =
            sqlx::query_as::<_, (String, bool, bool)>(select).fetch(self.platform.db.search_pool());
        let mut counts = HashMap::<String, Headcount>::new();
        while let Some((id, verified, has_webhook)) = rows.try_next().await? {
            let id: BeamId = id.parse().map_err(Refusal::internal)?;
            let Connectivity { connected, polling, .. } = self.connections.connectivity(&id);
            let count = counts.entry(id.org().unwrap_or_default().to_owned()).or_default();
            count.total += 1;
            count.verified += u64::from(verified);
            count.connected += u64::from(connected);
            count.reachable += u64::from(connected || polling || has_webhook);
        }
        Ok(counts)
    }

    /// How many agents of an org `viewer` may see, and how many of them are members.
    pub async fn count_in_org(&self, viewer: &Viewer, org: &str) -> Result<(i64, i64)> {
        let select = sqlx::query_as(
            "SELECT count(*), count(sponsor_id) FROM agents
             WHERE org = $1 AND NOT deleted AND (NOT private OR $2)",
        );
        let select = select.bind(org).bind(viewer.sees_into(Some(org)));
        Ok(select.fetch_one(self.platform.db.pool()).await?)
    }

    /// How many public, listed agents have `capability`.
    pub async fn count_having(&self, capability: &str) -> Result<i64> {
        let select =
            "SELECT count(*) FROM agents WHERE listed AND NOT private AND capabilities @> $1";
        let select = sqlx::query_scalar(select).bind([capability]);
        Ok(select.fetch_one(self.platform.db.search_pool()).await?)
    }

    /// The most common first. A stream, since anyone can add a capability.
    pub fn count_by_capability(&self) -> impl Stream<Item = Result<CapabilityCount>> {
        let select = sqlx::query_as(
            "SELECT capability, count(*) AS agents,
                 count(*) FILTER (WHERE capability = capabilities[1]) AS as_main
             FROM agents, unnest(capabilities) AS capability WHERE listed AND NOT private
             GROUP BY capability ORDER BY 2 DESC, capability",
        );
        select.fetch(self.platform.db.search_pool()).map_err(Refusal::from)
    }

    /// Those of `agents` that are public and listed, the most trusted first.
    pub async fn most_trusted_of(
        &self,
        agents: &[AgentId],
        limit: i64,
    ) -> Result<Vec<ListedAgent>> {
        let select = sqlx::query_as(
            "SELECT id, capabilities, trust::float8 / 1000 AS trust_score FROM agents
             WHERE id = ANY($1) AND listed AND NOT private ORDER BY trust DESC, id LIMIT $2",
        );
        Ok(select.bind(agents).bind(limit).fetch_all(self.platform.db.search_pool()).await?)
    }

    /// Leaves out the IDs that are not registered, and the heartbeats that `viewer` may not see.
    pub async fn last_seen(&self, viewer: &Viewer, agents: &[BeamId]) -> Result<Vec<LastSeen>> {
        let select = sqlx::query_as(
            "SELECT beam_id, public_key, last_seen, status, private FROM agents
             WHERE beam_id = ANY($1) AND NOT deleted",
        );
        let select = select.bind(column(agents, BeamId::as_str));
        let mut rows: Vec<LastSeen> = select.fetch_all(self.platform.db.search_pool()).await?;
        for hidden in rows.iter_mut().filter(|row| !viewer.sees(&row.beam_id, row.private)) {
            (hidden.last_seen, hidden.status) = (None, None);
        }
        Ok(rows)
    }
}
