//! What the dashboard shows: each activity with its project and those whom it collides with.

use std::collections::BTreeSet;

use axum::Json;
use serde::Serialize;

use super::Shared;
use crate::{
    daemon::{
        board::{Entry, Remote},
        service::blocking,
    },
    rules::Place,
    wire::{Activity, Health},
};

/// Enough to know whom to talk to.
const NAMES_SHOWN: usize = 5;

#[derive(Serialize)]
pub struct Overview {
    health: Health,
    rows: Vec<Row>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Row {
    activity: Activity,
    /// The repository's name, or else the top of the working tree.
    project: Option<String>,
    /// The top of the working tree on this machine.
    tree: Option<String>,
    /// The target on this machine, resolved: as reported, it may be relative to any directory.
    path: Option<String>,
    collides_with: BTreeSet<String>,
}

pub async fn overview(service: Shared) -> Json<Overview> {
    let (here, elsewhere): (Vec<Entry>, Vec<Remote>) = {
        let board = service.board.lock();
        (board.entries().cloned().collect(), board.remote().to_vec())
    };
    // Every pair is compared, so not under the lock that reports need.
    let rows = blocking(move || {
        let local = here.iter().map(|entry| local_row(entry, &here, &elsewhere));
        local.chain(elsewhere.iter().map(|remote| remote_row(remote, &here))).collect()
    });
    Json(Overview { rows: rows.await, health: service.health() })
}

fn local_row(entry: &Entry, here: &[Entry], elsewhere: &[Remote]) -> Row {
    let local = here.iter().filter(|other| entry.collides_with(other)).map(|it| &it.activity);
    let remote = elsewhere.iter().filter(|other| other.collides_with(entry)).map(|it| &it.activity);
    let place = entry.footprint.place();
    let tree = place.and_then(Place::root).map(|root| root.display().to_string());
    Row {
        activity: entry.activity.clone(),
        project: place.and_then(Place::repository).map(str::to_owned).or_else(|| tree.clone()),
        tree,
        path: entry.footprint.path().map(|path| path.display().to_string()),
        collides_with: names(local.chain(remote)),
    }
}

fn remote_row(remote: &Remote, here: &[Entry]) -> Row {
    let local = here.iter().filter(|entry| remote.collides_with(entry)).map(|it| &it.activity);
    Row {
        activity: remote.activity.clone(),
        project: remote.activity.repository.clone(),
        tree: None,
        path: None,
        collides_with: names(local),
    }
}

fn names<'a>(activities: impl Iterator<Item = &'a Activity>) -> BTreeSet<String> {
    let names: BTreeSet<&String> = activities.map(|activity| &activity.actor_label).collect();
    names.into_iter().take(NAMES_SHOWN).cloned().collect()
}
