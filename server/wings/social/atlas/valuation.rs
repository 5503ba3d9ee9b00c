//! Gathers what an estimate and a list of comps rest on.

use std::{collections::HashMap, slice};

use beam_protocol::{BeamId, api::Visibility, beacon::accord::State};
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    Atlas,
    census::Census,
    estimate::{Components, Evidence, Grade, MAX_ESTIMATE, calibration},
    geography::City,
    likeness::{overlap, shared, similarity},
};
use crate::{
    directory::agents::{AgentId, AgentRecord, ListedAgent, SearchQuery, Viewer},
    platform::{
        error::{Because, ErrorCode, Result},
        http::Limit,
    },
    wings::social::{accords, heartbeats, peers::PeerName, rounding::round},
};

const PARTNERS_COUNTED: i64 = 100;
const COMPS: usize = 5;

/// Comps are sought in so many of an agent's cities, among so many residents of each.
const CITIES_SEARCHED: usize = 5;
const CANDIDATES_PER_SEARCH: usize = 100;

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Estimate {
    #[schema(value_type = String)]
    beam_id: BeamId,
    name: String,
    /// Null, like `home`, for an agent without capabilities.
    address: Option<String>,
    home: Option<City>,
    estimate: f64,
    max_possible: f64,
    grade: Grade,
    components: Components,
    evidence: Evidence,
}

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Comp {
    /// From 0 to 1.
    similarity: f64,
    shared_capabilities: Vec<String>,
    #[serde(flatten)]
    estimate: Estimate,
}

impl Atlas {
    pub(super) async fn estimate(&self, viewer: &Viewer, name: &PeerName) -> Result<Estimate> {
        let agent = self.listed(viewer, name).await?;
        self.appraise(&*self.census().await?, agent).await
    }

    /// The most similar first. An agent that shares neither a capability nor a region is no comp.
    pub(super) async fn comps(&self, viewer: &Viewer, name: &PeerName) -> Result<Vec<Comp>> {
        let agent = self.listed(viewer, name).await?;
        let own = &agent.profile.capabilities;
        let mut ranked: Vec<_> = (self.candidates(viewer, own).await?.into_values())
            .map(|other| (similarity(own, &other.profile.capabilities), other))
            .filter(|(similarity, other)| *similarity > 0.0 && other.beam_id != agent.beam_id)
            .collect();
        ranked.sort_by(|(a, one), (b, other)| {
            b.total_cmp(a)
                .then(other.trust_score.total_cmp(&one.trust_score))
                .then(one.beam_id.as_str().cmp(other.beam_id.as_str()))
        });

        let census = self.census().await?;
        let mut comps = Vec::new();
        for (similarity, other) in ranked.into_iter().take(COMPS) {
            let shared_capabilities = shared(own, &other.profile.capabilities).cloned().collect();
            let estimate = self.appraise(&census, other).await?;
            comps.push(Comp { similarity, shared_capabilities, estimate });
        }
        Ok(comps)
    }

    /// An unlisted or hidden agent gets the same refusal as one that does not exist.
    async fn listed(&self, viewer: &Viewer, name: &PeerName) -> Result<AgentRecord> {
        let absent = || ErrorCode::NotFound.because("the atlas has no listed agent with that ID");
        let account = match self.peers.resolve(name).await {
            Err(refusal) if refusal.code == ErrorCode::NotFound => return Err(absent()),
            found => found?,
        };
        let agent = self.agents.record(viewer, &account.beam_id).await?;
        let is_listed = agent.profile.visibility == Visibility::Public && !agent.suspended;
        is_listed.then_some(agent).ok_or_else(absent)
    }

    /// The most trusted of those with all these capabilities, with one of the first, or with any.
    async fn candidates(
        &self,
        viewer: &Viewer,
        capabilities: &[String],
    ) -> Result<HashMap<BeamId, AgentRecord>> {
        let each = capabilities.iter().take(CITIES_SEARCHED).map(slice::from_ref);
        let mut found = HashMap::new();
        for wanted in each.chain([capabilities, &[]]) {
            let query = SearchQuery::having(wanted, Limit::new(CANDIDATES_PER_SEARCH), None);
            let agents = self.agents.search(viewer, query).await?.agents;
            found.extend(agents.into_iter().map(|agent| (agent.beam_id.clone(), agent)));
        }
        Ok(found)
    }

    async fn appraise(&self, census: &Census, agent: AgentRecord) -> Result<Estimate> {
        let id = self.agents.account(&agent.beam_id).await?.id;
        let capabilities = &agent.profile.capabilities;
        let home = match capabilities.first() {
            Some(capability) => Some(self.city(census, capability).await?),
            None => None,
        };
        let pool = self.platform.db.search_pool();
        let activity = self.trust.track_record(id).await?;
        let signed_beats = heartbeats::signed_beats(pool, &[id]).await?.remove(&id).unwrap_or(0);
        let calibrations = self.calibrations(id, capabilities).await?;
        let mean = calibrations.iter().fold(0.0, |sum, one| sum + one / calibrations.len() as f64);
        let evidence = Evidence {
            home_population: home.as_ref().map_or(0, |city| city.population),
            total_agents: census.total_agents,
            partners: calibrations.len(),
            calibration: round(mean, 4),
            trust_score: agent.trust_score,
            signatures: activity.signatures + signed_beats,
            beats: activity.beats,
        };
        let components = Components::of(&evidence);
        let name = agent.profile.display_name;
        Ok(Estimate {
            beam_id: agent.beam_id,
            address: home.as_ref().map(|city| city.address_of(&name)),
            name,
            home,
            estimate: components.total(),
            max_possible: MAX_ESTIMATE,
            grade: Grade::of(components.total()),
            components,
            evidence,
        })
    }

    /// One for each listed partner, however many accords the two have.
    async fn calibrations(&self, agent: AgentId, capabilities: &[String]) -> Result<Vec<f64>> {
        let pool = self.platform.db.search_pool();
        let mut has_active_accord = HashMap::new();
        for bond in accords::bonds(pool, agent).await? {
            if matches!(bond.state, State::Active | State::Challenged) {
                *has_active_accord.entry(bond.partner_of(agent)).or_default() |=
                    bond.state == State::Active;
            }
        }
        // Two keys of one agent can have an accord.
        has_active_accord.remove(&agent);
        let ids: Vec<_> = has_active_accord.keys().copied().collect();
        let fit = |partner: &ListedAgent| {
            let overlap = overlap(capabilities, &partner.capabilities);
            calibration(overlap, partner.trust_score, has_active_accord[&partner.id])
        };
        Ok(self.agents.most_trusted_of(&ids, PARTNERS_COUNTED).await?.iter().map(fit).collect())
    }
}
