//! How long mail leaves a peer alone that does not answer. Every node goes by the same row.

use std::time::Duration;

use beam_protocol::AddressDomain;
use chrono::{DateTime, Utc};

use super::{Failure, Federation, peers::lock_or_add, store};
use crate::platform::{changes::Change, error::Result};

const FIRST: Duration = Duration::from_secs(1);
const LONGEST: Duration = Duration::from_secs(600);
/// With this, a peer that has been away is found again within a quarter of that time.
const GROWTH: f64 = 1.25;

impl Federation {
    /// Until when mail for `peer` waits, if it does.
    pub async fn backs_off_until(&self, peer: &AddressDomain) -> Result<Option<DateTime<Utc>>> {
        let (until, now) =
            (self.peer(peer).await?.and_then(|peer| peer.retry_at), self.platform.clock.now());
        // A later time was written by a clock that has since been set back.
        Ok(until.filter(|until| (now..=now + LONGEST).contains(until)))
    }

    pub async fn last_error(&self, peer: &AddressDomain) -> Result<Option<String>> {
        Ok(self.peer(peer).await?.and_then(|peer| peer.last_error.clone()))
    }

    /// A peer that calls us is up, so what waits for it goes at once.
    pub async fn note_call_from(&self, peer: &AddressDomain) -> Result<()> {
        if self.backs_off_until(peer).await?.is_none() || self.peers.returns.charge(peer).is_err() {
            return Ok(());
        }
        let mut edit = self.platform.edit().await?;
        store::end_back_offs(&mut edit, Some(peer)).await?;
        edit.commit().await
    }

    pub(super) async fn end_all_back_offs(&self) -> Result<()> {
        let mut edit = self.platform.edit().await?;
        store::end_back_offs(&mut edit, None).await?;
        edit.commit().await
    }

    pub(super) async fn note_success(&self, peer: &AddressDomain) -> Result<()> {
        if self.last_error(peer).await?.is_none() {
            return Ok(());
        }
        tracing::info!(%peer, "a peer answers again");
        let mut edit = self.platform.edit().await?;
        store::clear_failures(&mut edit, peer).await?;
        edit.announce(Change::Domain(peer.clone()));
        edit.commit().await
    }

    /// A peer that says no for good is up, so that is noted without a back-off.
    pub(super) async fn note_failure(&self, peer: &AddressDomain, failure: &Failure) -> Result<()> {
        let (known, error) = (self.peer(peer).await?, &*failure.refusal().message);
        let is_news = match failure.is_lasting() {
            true => known.is_some_and(|known| known.last_error.as_deref() != Some(error)),
            false => self.backs_off_until(peer).await?.is_none(),
        };
        if !is_news {
            return Ok(());
        }
        tracing::info!(%peer, cause = error, "a request to a peer has failed");
        let mut edit = self.platform.edit().await?;
        let failures = lock_or_add(&mut edit, peer).await?.failures;
        let retry_at = (!failure.is_lasting()).then(|| edit.now + pause_after(failures));
        store::add_failure(&mut edit, peer, error, retry_at).await?;
        edit.announce(Change::Domain(peer.clone()));
        edit.commit().await
    }
}

fn pause_after(earlier_failures: i32) -> Duration {
    FIRST.mul_f64(GROWTH.powi(earlier_failures).min(LONGEST.div_duration_f64(FIRST)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pause_grows_from_a_second_to_ten_minutes() {
        assert_eq!(
            [0, 1, 29, i32::MAX].map(|n| pause_after(n).as_millis()),
            [1000, 1250, 600_000, 600_000]
        );
    }
}
