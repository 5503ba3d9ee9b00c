//! Moltbook's limit of one post in 30 minutes, past which it may suspend an account. The time of
//! the last post is kept where `beacon-skill` keeps it, so each program sees the other's posts.

use anyhow::{Context, Result, ensure};
use chrono::Utc;
use serde_json::{Map, Value, json};

use super::home;

const FILE: &str = "state.json";
const LAST_POST: &str = "moltbook_post";
const PAUSE_SECONDS: f64 = 30.0 * 60.0;

/// Leave to post. It is noted beforehand, so that a post counts even if its answer never comes.
pub struct Turn {
    taken_at: Value,
    previous: Option<Value>,
}

impl Turn {
    pub fn take(force: bool) -> Result<Self> {
        home::update(FILE, |state| {
            let (times, now) = (times(state)?, Utc::now().timestamp());
            let last = times.get(LAST_POST).and_then(Value::as_f64);
            let wait = last.map_or(0.0, |last| last + PAUSE_SECONDS - now as f64);
            ensure!(
                force || wait <= 0.0,
                "Moltbook allows one post in 30 minutes: wait {} min, or add --force",
                (wait / 60.0).ceil()
            );
            let previous = times.insert(LAST_POST.to_owned(), json!(now));
            Ok(Self { taken_at: json!(now), previous })
        })
    }

    /// For a post that was certainly not made.
    pub fn give_back(self) -> Result<()> {
        home::update(FILE, |state| {
            let times = times(state)?;
            if times.get(LAST_POST) == Some(&self.taken_at) {
                times.remove(LAST_POST);
                times.extend(self.previous.map(|time| (LAST_POST.to_owned(), time)));
            }
            Ok(())
        })
    }
}

fn times(state: &mut Map<String, Value>) -> Result<&mut Map<String, Value>> {
    let times = state.entry("last_ts").or_insert(json!({})).as_object_mut();
    times.with_context(|| format!("`last_ts` in ~/.beacon/{FILE} is no JSON object"))
}
