//! Doing what a receiver has asked for in its refusal: to stop for good, or for a while.

use std::{sync::Arc, time::Duration};

use beam_protocol::BeamId;
use serde_json::json;

use super::{Webhook, client::Failure, store};
use crate::{
    directory::agents::Account,
    platform::{Platform, audit::Actor, changes::Change, error::Result},
};

pub(super) enum Wish {
    Stop,
    Pause(Duration),
}

impl Wish {
    pub fn in_reply(failure: &Failure, platform: &Platform) -> Option<Self> {
        let pause = || failure.pause(platform.clock.now()).map(Self::Pause);
        failure.is_gone().then_some(Self::Stop).or_else(pause)
    }

    /// It is stored, so that every node heeds it, also after a restart.
    pub async fn heed(
        self,
        platform: Platform,
        owner: BeamId,
        webhook: Arc<Webhook>,
    ) -> Result<()> {
        let mut edit = platform.edit().await?;
        let (account, _) = Account::lock_registered(&mut edit, &owner).await?;
        // A webhook that has since been replaced does not speak for the new one.
        if store::still_set(&mut edit, &[&webhook]).await?.is_empty() {
            return Ok(());
        }
        match self {
            Self::Stop => {
                store::remove(&mut edit, &account).await?;
                let detail = json!({ "cause": "it replied with 410" });
                edit.audit(Actor::Directory, "webhook.remove", owner.as_str(), detail).await?;
                edit.announce(Change::Mail(owner));
            }
            Self::Pause(pause) => {
                let until = edit.now + pause;
                store::pause(&mut edit, &account, until).await?;
            }
        }
        edit.commit().await
    }
}
