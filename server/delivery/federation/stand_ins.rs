//! Making stand-ins, and the copy of a remote agent's keys that each has.

use std::sync::Arc;

use beam_federation::RemoteKeys;
use beam_protocol::{Address, BeamId, PublicKey};
use chrono::TimeDelta;

use super::{Crossing, Federation, Site, store};
use crate::{
    directory::agents::Account,
    platform::{
        Platform,
        cache::Cache,
        call,
        error::{Because, ErrorCode, Refusal, Result},
        limits::Rate,
        memory::Part,
    },
};

/// An agent's row never goes, so it is their growth that is limited: to this many in this time.
const PERIOD: TimeDelta = TimeDelta::days(30);
const MAX_PER_MAKER: i64 = 10_000;
const MAX_IN_ALL: i64 = 200_000;
/// Past this many, only our own agents bring in more.
const MAX_FOR_PEERS: i64 = 150_000;
/// The most that a full history takes.
const MAX_KEYS_BYTES: usize = 40 * 1024;

pub(super) struct StandIns {
    keys: Cache<BeamId, Option<Arc<RemoteKeys>>>,
    fetches: Rate<BeamId>,
}

impl StandIns {
    pub fn new(platform: &Platform) -> Self {
        let capacity = platform.memory.bytes_for(Part::SmallCache) / 4;
        Self {
            keys: Cache::per_account(
                &platform.changes,
                capacity,
                |copy: &Option<Arc<RemoteKeys>>| {
                    copy.as_ref().map_or(0, |copy| 512 * copy.keys.len() + stored_size(copy))
                },
            ),
            fetches: Rate::new("fetches of one agent's keys", 6, 2, true, &platform.clock),
        }
    }
}

impl Federation {
    /// `None` if it has none yet. Cached.
    pub async fn stand_in(&self, address: &Address) -> Result<Option<Arc<Account>>> {
        match self.agents.account_or_tombstone(&address.stand_in()).await? {
            Some(account) if account.remote => Ok(Some(account)),
            Some(account) if !account.deleted => Err(has_lookalikes(address)),
            _ => Ok(None),
        }
    }

    /// That of the remote agent of an intent that is admitted.
    pub async fn stand_in_for(&self, crossing: &Crossing) -> Result<Arc<Account>> {
        let Crossing { own, remote, inbound, .. } = crossing;
        if let Some(account) = self.stand_in(remote).await? {
            return Ok(account);
        }
        let maker = Site::of(if *inbound { remote.domain() } else { own.domain() });
        if *inbound {
            self.shares.rates.charge_new_sender(&maker)?;
        }
        self.check_no_lookalikes(remote).await?;

        let mut edit = self.platform.edit().await?;
        let (of_maker, in_all) = store::count_stand_ins(&mut edit, &maker, PERIOD).await?;
        check_room(self.platform.config.rate_limits.then_some(of_maker), in_all, *inbound)?;
        if let Some(account) = Account::insert_stand_in(&mut edit, remote).await? {
            store::insert_stand_in(&mut edit, account.id, crossing, &maker).await?;
        }
        edit.commit().await?;
        self.stand_in(remote).await?.ok_or_else(|| Refusal::internal("a new stand-in has no row"))
    }

    pub(super) async fn check_no_lookalikes(&self, address: &Address) -> Result<()> {
        match self.agents.has_lookalikes(address.domain()).await? {
            true => Err(has_lookalikes(address)),
            false => Ok(()),
        }
    }

    /// Has the agent's keys fetched if `key` is news, so that what it has signed can be checked
    /// even once its directory is down.
    pub async fn note_key(self: &Arc<Self>, stand_in: &Account, key: &PublicKey) -> Result<()> {
        let copy = self.copy_of_keys(stand_in).await?;
        let is_known = copy.is_some_and(|copy| copy.keys.iter().any(|it| it.public_key == *key));
        if !is_known
            && self.stand_ins.fetches.charge(&stand_in.beam_id).is_ok()
            && let Some(address) = stand_in.address()
            && let Ok(memory) = call::hold_apart(MAX_KEYS_BYTES / 8)
        {
            let federation = self.clone();
            self.platform.tasks.spawn_until_stopped(async move {
                // If this fails, the agent's next message has it tried again.
                drop((federation.ask_for_agent(None, &address).await, memory));
            });
        }
        Ok(())
    }

    pub(super) async fn copy_of_keys(&self, stand_in: &Account) -> Result<Option<Arc<RemoteKeys>>> {
        let load = || async {
            let text = store::keys_of(self.platform.db.pool(), stand_in.id).await?;
            Ok(text.and_then(|text| serde_json::from_str(&text).ok()).map(Arc::new))
        };
        self.stand_ins.keys.get(&stand_in.beam_id, load).await
    }

    /// A copy that is too large, or past the peer's share of storage, is not kept.
    pub(super) async fn keep_keys(
        &self,
        site: &Site,
        stand_in: &Account,
        keys: &RemoteKeys,
    ) -> Result<()> {
        let before = self.copy_of_keys(stand_in).await?;
        if before.as_deref() == Some(keys) {
            return Ok(());
        }
        let text = serde_json::to_string(keys).map_err(Refusal::internal)?;
        let growth = text.len().saturating_sub(before.as_deref().map_or(0, stored_size));
        if text.len() > MAX_KEYS_BYTES
            || growth > 0 && self.shares.charge_storage(site, growth).is_err()
        {
            return Ok(());
        }
        let mut edit = self.platform.edit().await?;
        store::save_keys(&mut edit, stand_in.id, &text).await?;
        edit.touch(&stand_in.beam_id);
        edit.commit().await
    }
}

fn stored_size(keys: &RemoteKeys) -> usize {
    serde_json::to_string(keys).map_or(0, |text| text.len())
}

/// Refuses one more stand-in. `of_maker` is `None` where shares are not enforced.
fn check_room(of_maker: Option<i64>, in_all: i64, inbound: bool) -> Result<()> {
    let most = if inbound { MAX_FOR_PEERS } else { MAX_IN_ALL };
    if in_all < most && of_maker.is_none_or(|count| count < MAX_PER_MAKER) {
        return Ok(());
    }
    Err(ErrorCode::LimitReached.because(format!(
        "one domain may bring in {MAX_PER_MAKER} new remote agents in {} days, and all of them {most}",
        PERIOD.num_days()
    )))
}

fn has_lookalikes(address: &Address) -> Refusal {
    let (domain, org) = (address.domain(), address.domain().stand_in_org());
    ErrorCode::Forbidden.because(format!(
        "agents of this directory are in the org {org}, where they could pass for those of {domain}: \
         its operator must delete them first"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn peers_leave_room_for_those_whom_our_own_agents_write_to() {
        let has_room = |in_all| [true, false].map(|it| check_room(Some(0), in_all, it).is_ok());
        assert_eq!(has_room(MAX_FOR_PEERS - 1), [true, true]);
        assert_eq!(has_room(MAX_FOR_PEERS), [false, true]);
        assert_eq!(has_room(MAX_IN_ALL), [false, false]);
    }
}
