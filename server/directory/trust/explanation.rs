//! A score, part by part.

use beam_protocol::{
    BeamId,
    api::{SignaturesPart, TrustPart},
};
use chrono::NaiveDate;
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    Trust,
    score::{
        self, DOMAIN_WEIGHT, SIGNATURES_WEIGHT, SLOTS_PER_DAY, UPTIME_WEIGHT, UptimeSlot,
        WINDOW_DAYS,
    },
    store,
};
use crate::{directory::agents::Viewer, platform::error::Result};

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct TrustExplanation {
    /// 0.10 plus each part's value times its weight, and 0 while suspended.
    pub trust_score: f64,
    pub domain: TrustPart,
    pub uptime: TrustPart,
    pub signatures: SignaturesPart,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct UptimeHistory {
    /// The last 30 UTC days, ending with today.
    pub days: Vec<UptimeDay>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct UptimeDay {
    pub date: NaiveDate,
    /// The share of the day's five-minute slots that had a beat. Only the slots from the agent's
    /// registration until now count.
    pub uptime: f64,
}

impl Trust {
    pub async fn explain(&self, viewer: &Viewer, id: &BeamId) -> Result<TrustExplanation> {
        let account = self.agents.account_or_stand_in(id).await?;
        viewer.check_sees(&account)?;
        let earned = store::earned(self.platform.db.pool(), account.id).await?;
        let record = self.agents.whole_record(id).await?;
        Ok(TrustExplanation {
            trust_score: record.trust_score,
            domain: TrustPart::new(f64::from(u8::from(record.verified)), DOMAIN_WEIGHT),
            uptime: TrustPart::new(earned.uptime, UPTIME_WEIGHT),
            signatures: SignaturesPart::new(
                TrustPart::new(earned.signatures(), SIGNATURES_WEIGHT),
                earned.succeeded.unsigned_abs(),
                earned.failed.unsigned_abs(),
            ),
        })
    }

    pub async fn uptime_history(&self, viewer: &Viewer, id: &BeamId) -> Result<UptimeHistory> {
        let account = self.agents.account_or_stand_in(id).await?;
        viewer.check_sees(&account)?;
        let beats = store::slots_by_day(self.platform.db.pool(), account.id).await?;
        let now = UptimeSlot::at(self.platform.clock.now());
        let first = UptimeSlot::at(account.created_at);
        let days = (now.day() + 1 - WINDOW_DAYS..=now.day()).map(|day| {
            let start = if day == first.day() { first.within_day() } else { 0 };
            let end = if day == now.day() { now.within_day() + 1 } else { SLOTS_PER_DAY };
            // A clock that was set back can leave beats outside those slots.
            let share = |&beats| (beats as f64 / f64::from((end - start).max(1))).min(1.0);
            let uptime = beats.get(&day).map_or(0.0, share);
            UptimeDay { date: score::date_of(day), uptime }
        });
        Ok(UptimeHistory { days: days.collect() })
    }
}
