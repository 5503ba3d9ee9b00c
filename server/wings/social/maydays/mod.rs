//! Calls for a new host, kept so that they outlive the old one, and the offers that answer them.

mod routes;
mod store;

use std::{sync::Arc, time::Duration};

use beam_protocol::{
    BeamId,
    beacon::{Mayday, Reason, Rejection},
};
use chrono::TimeDelta;
pub use routes::routes;
use serde::Serialize;
use serde_json::{json, value::RawValue};
use utoipa::ToSchema;

use self::store::{MaydayRow, Offer};
use super::inbox::Received;
use crate::{
    delivery::Meter,
    directory::{
        agents::{Account, AgentRecord, Agents, Viewer},
        auth::{Caller, lock_as},
    },
    platform::{
        Platform,
        changes::Edit,
        database::column,
        error::{Because, ErrorCode, Refusal, Result},
        http::Page,
        tasks::{Job, RunsOn},
    },
};

const LIFETIME: TimeDelta = TimeDelta::days(90);

/// Later offers are delivered all the same.
const MAX_KEPT_OFFERS: i64 = 100;

/// What anyone may know of a mayday. The rest of its envelope is the emigrant's own.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct OpenMayday {
    #[schema(value_type = String)]
    beam_id: BeamId,
    /// The agent's. If it has chosen none, the name that the call gives.
    display_name: String,
    #[serde(flatten)]
    call: MaydayRow,
}

impl OpenMayday {
    fn new(owner: &AgentRecord, call: MaydayRow) -> Self {
        let chosen = &owner.profile.display_name;
        let is_nameless = chosen == owner.beam_id.agent() && !call.name.trim().is_empty();
        let display_name = if is_nameless { &call.name } else { chosen }.clone();
        Self { beam_id: owner.beam_id.clone(), display_name, call }
    }
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct MaydayPage {
    maydays: Vec<OpenMayday>,
    next_cursor: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct OwnMayday {
    mayday: OpenMayday,
    /// As it was signed.
    #[schema(value_type = Object)]
    envelope: Box<RawValue>,
    /// The oldest first.
    offers: Vec<Offer>,
}

pub struct Maydays {
    platform: Platform,
    agents: Arc<Agents>,
    meter: Arc<Meter>,
}

impl Maydays {
    pub fn start(platform: &Platform, agents: &Arc<Agents>, meter: &Arc<Meter>) -> Arc<Self> {
        let period = Duration::from_secs(3600);
        let job = Job { name: "forget_old_maydays", period, runs_on: RunsOn::OneNode };
        job.start(platform, platform, |platform| async move {
            store::forget_before(platform.db.pool(), platform.clock.now() - LIFETIME).await
        });
        Arc::new(Self { platform: platform.clone(), agents: agents.clone(), meter: meter.clone() })
    }

    /// An agent has one mayday. A later one takes its place, and the offers stay.
    pub(super) async fn keep(
        &self,
        edit: &mut Edit<'_>,
        received: &Received<'_>,
        mayday: &Mayday,
    ) -> Result<(), Rejection> {
        self.meter.check_room(received.sender.id)?;
        if !store::replace(edit, received, mayday).await? {
            return Err(Reason::StaleTs.because("a later mayday of this agent is kept already"));
        }
        Ok(())
    }

    pub(super) async fn keep_offer(
        &self,
        edit: &mut Edit<'_>,
        received: &Received<'_>,
        emigrant: &Account,
    ) -> Result<(), Rejection> {
        if emigrant.id == received.sender.id {
            return Err(Reason::IllegalStep.because("an agent cannot offer to host itself"));
        }
        if !store::lock(edit, emigrant.id).await? {
            return Err(Reason::NoMayday.because(no_mayday(&emigrant.beam_id)));
        }
        if store::count_other_offers(edit, emigrant.id, received.sender.id).await? < MAX_KEPT_OFFERS
        {
            store::replace_offer(edit, emigrant.id, received).await?;
        }
        Ok(())
    }

    async fn open(&self, viewer: &Viewer, page: Page) -> Result<MaydayPage> {
        let mut calls = store::list(self.platform.db.search_pool(), page).await?;
        let next_cursor = page.cut(&mut calls, |call| call.priority);
        let records = self.agents.whole_records(&column(&calls, |call| call.emigrant)).await?;
        let shown = |call: MaydayRow| {
            let record = records.get(&call.emigrant).filter(|record| !record.suspended)?;
            viewer.sees(&record.beam_id, record.private).then(|| OpenMayday::new(record, call))
        };
        let maydays = calls.into_iter().filter_map(shown).collect();
        Ok(MaydayPage { maydays, next_cursor })
    }

    async fn own(&self, caller: &Caller) -> Result<OwnMayday> {
        let (pool, agent) = (self.platform.db.pool(), caller.account.id);
        let (call, envelope) = store::own(pool, agent).await?.ok_or_else(|| missing(caller))?;
        let records = self.agents.whole_records(&[agent]).await?;
        let mayday = OpenMayday::new(records.get(&agent).ok_or_else(|| missing(caller))?, call);
        Ok(OwnMayday { mayday, envelope, offers: store::offers(pool, agent).await? })
    }

    async fn close(&self, caller: &Caller) -> Result<()> {
        caller.check_full_scope()?;
        let mut edit = self.platform.edit().await?;
        let account = lock_as(&mut edit, caller.id(), caller.proof()).await?;
        if !store::remove(&mut edit, account.id).await? {
            return Err(missing(caller));
        }
        edit.audit_own(caller.id(), "beacon.mayday.close", json!({})).await?;
        edit.commit().await
    }
}

fn no_mayday(agent: &BeamId) -> String {
    format!("{agent} has no open mayday")
}

fn missing(caller: &Caller) -> Refusal {
    ErrorCode::NotFound.because(no_mayday(caller.id()))
}
