//! Queued delivery, at least once. The queue is in Postgres; memory only knows whom to wake.

mod clock_steps;
mod direct;
mod eviction;
mod intake;
mod listing;
mod open_polls;
mod poll;
mod quotas;
mod reopening;
mod settle;
mod store;
mod waiting_for;
mod worker;
mod worker_handle;

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use beam_protocol::{BeamId, Nonce, VerifiedIntent};
use futures_util::future::{Either, try_join_all};
pub use intake::Uncommitted;
pub use listing::MailList;
pub use open_polls::PollId;
use parking_lot::Mutex;
pub use poll::InboxRequest;
pub use store::{MailState, hold as hold_within, states as states_within};

use self::{
    settle::Settlement,
    store::{Selection, StoredMail},
};
use crate::{
    delivery::{
        access::Access, admission::Admission, cluster::Cluster, connections::Connections,
        federation::Federation, handover::Handover, ledger::Ledger, live::Relay, results::echo,
        route::Routes, time_limits::end_of_lease_grace, webhooks::Webhooks,
    },
    directory::{
        agents::{Account, AgentId, Agents},
        auth::Auth,
        keys::KeyHistory,
        trust::Trust,
    },
    platform::{
        Platform,
        batch::{Batch, Batcher},
        changes::Change,
        database::column,
        error::{ErrorCode, Result},
        limits::Rate,
        tasks::{Job, RunsOn},
    },
};

const UPKEEP_INTERVAL: Duration = Duration::from_secs(30);

/// The least time between two looks at a mailbox that nothing has asked for.
const PAUSE: Duration = Duration::from_millis(250);

/// What the mailbox is built from.
pub struct MailboxParts {
    pub access: Arc<Access>,
    pub agents: Arc<Agents>,
    pub auth: Arc<Auth>,
    pub federation: Arc<Federation>,
    pub keys: Arc<KeyHistory>,
    pub trust: Arc<Trust>,
    pub ledger: Arc<Ledger>,
    pub relay: Arc<Relay>,
    pub routes: Arc<Routes>,
}

pub struct Mailbox {
    platform: Platform,
    access: Arc<Access>,
    agents: Arc<Agents>,
    auth: Arc<Auth>,
    federation: Arc<Federation>,
    keys: Arc<KeyHistory>,
    trust: Arc<Trust>,
    admission: Arc<Admission>,
    connections: Arc<Connections>,
    ledger: Arc<Ledger>,
    relay: Arc<Relay>,
    routes: Arc<Routes>,
    webhooks: Arc<Webhooks>,
    cluster: Arc<Cluster>,
    intake: Batcher<intake::Intake>,
    settler: Batcher<settle::Settle>,
    mail_checks: Batcher<CheckMail>,
    /// How often a full mailbox is searched for mail that could never be delivered.
    evictions: Rate<AgentId>,
    workers: Mutex<HashMap<BeamId, worker_handle::WorkerHandle>>,
    polls: Mutex<HashMap<BeamId, open_polls::Polls>>,
}

impl Mailbox {
    pub fn start(platform: &Platform, parts: MailboxParts) -> Arc<Self> {
        let MailboxParts { access, agents, auth, federation, keys, trust, ledger, relay, routes } =
            parts;
        let settle = settle::Settle { platform: platform.clone(), meter: ledger.meter.clone() };
        let mailbox = Arc::new_cyclic(|mailbox| Self {
            platform: platform.clone(),
            access,
            agents,
            auth,
            federation,
            keys,
            trust,
            admission: routes.admission.clone(),
            connections: routes.connections.clone(),
            webhooks: routes.webhooks.clone(),
            cluster: routes.connections.cluster.clone(),
            ledger,
            relay,
            routes,
            intake: Batcher::start(platform, intake::Intake(mailbox.clone())),
            settler: Batcher::start(platform, settle),
            mail_checks: Batcher::start(platform, CheckMail(platform.clone())),
            evictions: Rate::new("searches of a full mailbox", 30, 1, true, &platform.clock),
            workers: Mutex::default(),
            polls: Mutex::default(),
        });
        let listener = Arc::downgrade(&mailbox);
        platform.changes.subscribe(move |change| {
            if let (Change::Mail(agent), Some(mailbox)) = (change, listener.upgrade()) {
                mailbox.wake(agent);
            }
        });
        let job = |name, runs_on| Job { name, period: UPKEEP_INTERVAL, runs_on };
        job("expire_mail", RunsOn::OneNode)
            .start(platform, &mailbox, |mailbox| async move { mailbox.expire().await });
        job("resume_mail", RunsOn::OneNode)
            .start(platform, &mailbox, |mailbox| async move { mailbox.resume().await });
        job("measure_mail", RunsOn::EveryNode)
            .start(platform, &mailbox, |mailbox| async move { mailbox.measure().await });
        clock_steps::start_watching(platform);
        mailbox
    }

    /// Starts delivery if the agent has mail. For a new socket, all of it is due at once.
    pub async fn look_for_mail(self: &Arc<Self>, account: &Account, new_socket: bool) {
        // If the query fails, a worker is started anyway, since it keeps trying.
        if self
            .mail_checks
            .call(MailCheck { agent: account.id, make_due: new_socket })
            .await
            .unwrap_or(true)
        {
            self.wake(&account.beam_id);
        }
    }

    /// By nonce, for those that still wait.
    pub async fn states(&self, nonces: &[&str]) -> Result<HashMap<String, MailState>> {
        store::states(self.platform.db.pool(), nonces).await
    }

    /// Takes mail out for delivery. What may no longer be delivered ends here, and the flag says
    /// whether there may be more.
    async fn take(
        &self,
        recipient: &Account,
        selection: &Selection<'_>,
    ) -> Result<(Vec<Handover>, bool)> {
        let (now, grace_end) = (self.platform.clock.now(), end_of_lease_grace(&self.platform));
        let taken = store::take(self.platform.db.pool(), selection, now, grace_end).await?;
        let maybe_more = !taken.is_empty();
        let (mut intents, mut endings) = (Vec::new(), Vec::new());
        for mail in taken {
            match self.reopen(&mail).await {
                Ok(intent) if recipient.beam_id.is_echo() => {
                    endings.push(Either::Left(self.answer_as_echo(recipient, mail, intent)));
                }
                Ok(intent) => intents.push(mail.handover(intent)),
                Err(why) if matches!(why.code, ErrorCode::Forbidden | ErrorCode::KeyRevoked) => {
                    let never_delivered = mail.delivered_at == Some(now);
                    let settlement =
                        Settlement { nonce: mail.nonce, result: Err(why), never_delivered };
                    endings.push(Either::Right(self.end(None, settlement, None)));
                }
                // It stays in the queue, and is due again after its back-off.
                Err(why) => tracing::warn!(code = why.code.as_str(), "mail could not be checked"),
            }
        }
        try_join_all(endings).await?;
        Ok((intents, maybe_more))
    }

    /// Makes mail due again that was taken out and never got to its recipient.
    async fn put_back(&self, recipient: &BeamId, nonces: &[Nonce]) -> Result<()> {
        if nonces.is_empty() {
            return Ok(());
        }
        let mut edit = self.platform.edit().await?;
        store::release(&mut edit, nonces).await?;
        edit.announce(Change::Mail(recipient.clone()));
        edit.commit().await
    }

    async fn answer_as_echo(
        &self,
        recipient: &Account,
        mail: StoredMail,
        intent: VerifiedIntent,
    ) -> Result<bool> {
        let nonce = &mail.nonce;
        match echo(&self.platform, &intent, mail.sender) {
            Ok(result) => self.end_with_result(&recipient.beam_id, nonce, result).await,
            Err(why) => self.end(None, Settlement::failed(nonce, why), None).await,
        }
    }

    /// When the next of the mail that `selection` could take is due.
    async fn next_due(&self, selection: &Selection<'_>) -> Result<Option<Instant>> {
        let (pool, clock) = (self.platform.db.pool(), &self.platform.clock);
        let due = store::next_due(pool, selection, clock.now(), end_of_lease_grace(&self.platform));
        Ok(due.await?.map(|due| clock.instant_of(due)))
    }

    /// Nothing connects on behalf of a webhook or the echo agent, so after a restart, or once a
    /// socket has left, only this job starts a worker for their mail.
    async fn resume(self: Arc<Self>) -> Result<()> {
        let mut agents = self.webhooks.owners().await?;
        agents.push(self.agents.account(&BeamId::echo()).await?.id);
        let waiting =
            store::having_mail(self.platform.db.pool(), &agents, &[], self.platform.clock.now())
                .await?;
        let waiting = self.agents.addresses(&Vec::from_iter(waiting)).await?;
        waiting.values().for_each(|agent| self.wake(agent));
        Ok(())
    }

    async fn measure(&self) -> Result<()> {
        let (depth, oldest) = store::depth(self.platform.db.search_pool()).await?;
        let queued_at = match oldest {
            Some(oldest) => self.ledger.accepted_at(oldest).await?,
            None => None,
        };
        let age = queued_at.map(|at| self.platform.clock.now() - at);
        metrics::gauge!("beam_mail_waiting").set(depth as f64);
        metrics::gauge!("beam_mail_oldest_seconds")
            .set(age.unwrap_or_default().as_seconds_f64().max(0.0));
        Ok(())
    }
}

struct MailCheck {
    agent: AgentId,
    /// Also makes the agent's hidden mail due.
    make_due: bool,
}

/// Says whether an agent has mail. Batched, so that ten thousand agents can reconnect at once.
struct CheckMail(Platform);

impl Batch for CheckMail {
    type Request = MailCheck;
    type Reply = bool;

    const NAME: &'static str = "mail_peek";

    async fn serve(&mut self, requests: &[MailCheck]) -> Result<Vec<bool>> {
        let agents = column(requests, |check| check.agent);
        let unhide = column(requests.iter().filter(|check| check.make_due), |check| check.agent);
        let waiting =
            store::having_mail(self.0.db.pool(), &agents, &unhide, self.0.clock.now()).await?;
        Ok(column(&agents, |agent| waiting.contains(agent)))
    }
}
