//! Whether each webhook's last post went through, which its agent's record shows.
//!
//! Outcomes are gathered in memory and written together, so a post costs no query.

use std::{collections::HashMap, mem, sync::Arc, time::Duration};

use parking_lot::Mutex;

use super::{Webhook, store};
use crate::{
    directory::agents::{self, Account, AgentId},
    platform::{
        Platform,
        database::column,
        error::Result,
        tasks::{Job, RunsOn},
    },
};

pub(super) struct LastPosts {
    platform: Platform,
    unwritten: Mutex<HashMap<AgentId, (Arc<Webhook>, bool)>>,
}

impl LastPosts {
    pub fn start(platform: &Platform) -> Arc<Self> {
        let posts = Arc::new(Self { platform: platform.clone(), unwritten: Mutex::default() });
        let period = Duration::from_secs(1);
        let job = Job { name: "flush_webhook_posts", period, runs_on: RunsOn::EveryNode };
        job.start(platform, &posts, |posts| async move { posts.flush().await });
        posts
    }

    pub fn note(&self, webhook: &Arc<Webhook>, went_through: bool) {
        self.unwritten.lock().insert(webhook.owner, (webhook.clone(), went_through));
    }

    /// What a failed flush loses, each webhook's next post makes up for.
    async fn flush(&self) -> Result<()> {
        let posts = Vec::from_iter(mem::take(&mut *self.unwritten.lock()).into_values());
        if posts.is_empty() {
            return Ok(());
        }
        let mut edit = self.platform.edit().await?;
        Account::lock_all(&mut edit, &column(&posts, |(webhook, _)| webhook.owner)).await?;
        // A post to a webhook that has since been replaced says nothing of the new one.
        let current = store::still_set(&mut edit, &column(&posts, |(hook, _)| &**hook)).await?;
        let posts = posts.iter().map(|(webhook, went_through)| (webhook.owner, *went_through));
        let posts: Vec<_> = posts.filter(|(owner, _)| current.contains(owner)).collect();
        agents::record_webhook_posts(&mut edit, &posts).await?;
        edit.commit().await
    }
}
