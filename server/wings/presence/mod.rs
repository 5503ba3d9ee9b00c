//! The hosted part of presence: which files the machines of a claimed org are working on, and
//! which of them holds each lease.

mod routes;
mod store;
mod work;

use std::{sync::Arc, time::Duration};

use beam_protocol::BeamId;
use chrono::{DateTime, TimeDelta, Utc};
pub use routes::routes;
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use self::work::{SharedWork, Work};
use crate::{
    directory::{
        agents::Account,
        auth::{Caller, lock_as},
    },
    platform::{
        Platform,
        error::{Because, ErrorCode, Result},
        tasks::{Job, RunsOn},
    },
};

const MAX_MACHINES_PER_AGENT: usize = 16;
const MAX_WORK_PER_ORG: usize = 5000;

/// How long a machine's revision is kept at least, to tell a request that comes late.
const LINGER: TimeDelta = TimeDelta::minutes(1);

/// One daemon's state.
#[derive(sqlx::FromRow)]
struct Machine {
    #[sqlx(try_from = "String")]
    agent: BeamId,
    #[sqlx(rename = "machine")]
    id: Uuid,
    #[sqlx(try_from = "i64")]
    revision: u32,
    #[sqlx(json)]
    work: Vec<SharedWork>,
}

/// What one machine sees of its org.
#[derive(Serialize, ToSchema)]
struct OrgPresence {
    /// The revision that the directory holds of this machine's own work; 0 for none.
    revision: u32,
    /// The clock by which the times in `work` are told.
    now: DateTime<Utc>,
    /// The other machines' work.
    work: Vec<SharedWork>,
}

impl OrgPresence {
    fn seen_from(agent: &BeamId, id: Uuid, machines: Vec<Machine>, now: DateTime<Utc>) -> Self {
        let mut presence = Self { revision: 0, now, work: Vec::new() };
        for machine in machines {
            if (&machine.agent, machine.id) == (agent, id) {
                presence.revision = machine.revision;
            } else {
                presence.work.extend(machine.work.into_iter().filter(|work| work.expires_at > now));
            }
        }
        presence
    }
}

/// The work that each org's machines share.
pub struct SharedPresence {
    platform: Platform,
}

impl SharedPresence {
    pub fn start(platform: &Platform) -> Arc<Self> {
        let period = Duration::from_secs(60);
        let job = Job { name: "forget_expired_presence", period, runs_on: RunsOn::OneNode };
        job.start(platform, platform, |platform| async move {
            store::forget_expired(platform.db.pool(), platform.clock.now()).await
        });
        Arc::new(Self { platform: platform.clone() })
    }

    async fn read(&self, caller: &Caller, id: Uuid) -> Result<OrgPresence> {
        let (org, now) = (org_of(&caller.account)?, self.platform.clock.now());
        let machines = store::machines(self.platform.db.pool(), org, now).await?;
        Ok(OrgPresence::seen_from(caller.id(), id, machines, now))
    }

    /// Grants each lease that no other machine holds. Too frequent for the audit log.
    async fn replace(
        &self,
        caller: &Caller,
        id: Uuid,
        revision: u32,
        work: Vec<Work>,
    ) -> Result<OrgPresence> {
        let mut edit = self.platform.edit().await?;
        let account = lock_as(&mut edit, caller.id(), caller.proof()).await?;
        let (agent, org, now) = (caller.id(), org_of(&account)?, edit.now);
        let machines = store::lock_machines(&mut edit, org).await?;
        check_machine_count(agent, id, &machines)?;
        let seen = OrgPresence::seen_from(agent, id, machines, now);
        if revision <= seen.revision {
            let why = format!("revision: this machine has sent {} already", seen.revision);
            return Err(ErrorCode::Replaced.because(why));
        }
        if seen.work.len() + work.len() > MAX_WORK_PER_ORG {
            let why = format!("an org may share {MAX_WORK_PER_ORG} activities at most");
            return Err(ErrorCode::LimitReached.because(why));
        }
        let work: Vec<_> =
            work.into_iter().map(|work| work.beside(&seen.work, agent, now)).collect();
        let expires_at = work.iter().map(|work| work.expires_at).fold(now + LINGER, Ord::max);
        let machine = Machine { agent: agent.clone(), id, revision, work };
        store::save(&mut edit, org, &machine, expires_at).await?;
        edit.commit().await?;
        Ok(OrgPresence { revision, ..seen })
    }
}

/// Anyone can register an ID in an org that nobody has claimed, so only membership counts.
fn org_of(account: &Account) -> Result<&str> {
    account.check_not_suspended()?;
    account.beam_id.org().filter(|_| account.sponsor_id.is_some()).ok_or_else(|| {
        let id = &account.beam_id;
        ErrorCode::Forbidden
            .because(format!("{id} is no member of a claimed org: only members share"))
    })
}

fn check_machine_count(agent: &BeamId, id: Uuid, machines: &[Machine]) -> Result<()> {
    let others = machines.iter().filter(|other| other.agent == *agent && other.id != id);
    if others.count() < MAX_MACHINES_PER_AGENT {
        return Ok(());
    }
    let why = format!("an agent may share from {MAX_MACHINES_PER_AGENT} machines at most");
    Err(ErrorCode::LimitReached.because(why))
}
