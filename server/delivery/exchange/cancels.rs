//! The cancels that a peer hands in. One that has overtaken its intent is remembered.

use beam_federation::Task;
use beam_protocol::REPLAY_WINDOW;
use futures_util::future::join_all;

use super::{Exchange, receiving::Numbered};
use crate::{
    delivery::federation::{Site, waiting},
    platform::{database::column, error::Result},
};

impl Exchange {
    pub(super) async fn take_cancels(
        &self,
        site: &Site,
        cancels: Numbered<Task>,
    ) -> Result<Numbered<Result<()>>> {
        let (mut verdicts, mut early) = (Vec::new(), Vec::new());
        let found = self.cancel_all(&cancels).await;
        for ((place, task), was_known) in cancels.into_iter().zip(found) {
            match was_known {
                Ok(false) => match self.charge_early_cancel(site) {
                    Ok(()) => early.push((place, task)),
                    no_room => verdicts.push((place, no_room)),
                },
                ended => verdicts.push((place, ended.map(drop))),
            }
        }
        if early.is_empty() {
            return Ok(verdicts);
        }

        // By then its intent is too old to be taken.
        let until = self.platform.clock.now() + self.platform.config.mail_lifetime + REPLAY_WINDOW;
        waiting::remember_cancels(
            self.platform.db.pool(),
            &column(&early, |it| &it.1),
            site,
            until,
        )
        .await?;
        // An intent that came meanwhile found no cancel. Each side looks after it has written.
        let found = self.cancel_all(&early).await;
        verdicts.extend(
            early.iter().zip(found).map(|((place, _), verdict)| (*place, verdict.map(drop))),
        );
        Ok(verdicts)
    }

    /// For mail that has just been committed. A cancel that came meanwhile found nothing to end.
    pub(super) async fn cancel_overtaken(&self, mail: &[&Task]) -> Result<()> {
        let canceled = waiting::canceled(self.platform.db.pool(), mail).await?;
        for task in mail {
            if canceled.contains(task.nonce.as_str()) {
                self.cancel_if_known(task).await?;
            }
        }
        Ok(())
    }

    fn charge_early_cancel(&self, site: &Site) -> Result<()> {
        self.federation.shares.rates.charge_early_cancel(site)?;
        self.federation.shares.charge_storage(site, waiting::ROW_BYTES)
    }

    /// False if its sender has no such intent here.
    async fn cancel_if_known(&self, task: &Task) -> Result<bool> {
        let Some(entry) = self.entry_sent_by(task).await? else { return Ok(false) };
        if entry.is_waiting(self.platform.clock.now()) {
            self.broker.end_as_canceled(&entry).await?;
        }
        Ok(true)
    }

    async fn cancel_all(&self, cancels: &[(usize, Task)]) -> Vec<Result<bool>> {
        join_all(column(cancels, |(_, task)| self.cancel_if_known(task))).await
    }
}
