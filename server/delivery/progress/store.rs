//! All SQL on `progress` and `progress_events`.

use std::collections::HashMap;

use chrono::{DateTime, Utc};

use super::{StoredEvent, state::ProgressState, writer::TaskUpdate};
use crate::{
    delivery::ledger::{IntentId, Ticket},
    directory::agents::AgentId,
    platform::{
        changes::Edit,
        database::{Pool, SWEEP_BATCH, column},
        error::Result,
    },
};

macro_rules! state_columns {
    () => {
        "intent_id, runs, seq, lease_until, dropped_from, dropped_for, events, bytes"
    };
}

#[derive(sqlx::FromRow)]
struct StateRow {
    intent_id: IntentId,
    #[sqlx(flatten)]
    state: ProgressState,
}

pub(super) async fn state(pool: &Pool, task: IntentId) -> Result<Option<ProgressState>> {
    let select = concat!("SELECT ", state_columns!(), " FROM progress WHERE intent_id = $1");
    Ok(sqlx::query_as(select).bind(task).fetch_optional(pool).await?)
}

/// Locks the row of each task, and makes it first if there is none.
pub(super) async fn lock(
    edit: &mut Edit<'_>,
    mut tasks: Vec<Ticket>,
) -> Result<HashMap<IntentId, ProgressState>> {
    let by_id = |row: StateRow| (row.intent_id, row.state);
    let select = sqlx::query_as(concat!(
        "SELECT ",
        state_columns!(),
        " FROM progress WHERE intent_id = ANY($1) ORDER BY intent_id FOR NO KEY UPDATE"
    ));
    let rows = select.bind(column(&tasks, |task| task.id)).fetch_all(&mut **edit).await?;
    let mut states: HashMap<_, _> = rows.into_iter().map(by_id).collect();

    tasks.retain(|task| !states.contains_key(&task.id));
    if !tasks.is_empty() {
        // The idle update locks and returns a row that another node has just made.
        let insert = sqlx::query_as(concat!(
            "INSERT INTO progress (intent_id, writer, deadline)
             SELECT DISTINCT * FROM unnest($1::int8[], $2::int8[], $3::timestamptz[]) ORDER BY 1
             ON CONFLICT (intent_id) DO UPDATE SET writer = excluded.writer RETURNING ",
            state_columns!()
        ))
        .bind(column(&tasks, |task| task.id))
        .bind(column(&tasks, |task| task.recipient))
        .bind(column(&tasks, |task| task.deadline));
        states.extend(insert.fetch_all(&mut **edit).await?.into_iter().map(by_id));
    }
    Ok(states)
}

/// An upsert although every row exists, since that can only go by the primary key. A join would be
/// planned from statistics that are always stale.
pub(super) async fn save(edit: &mut Edit<'_>, updates: &[TaskUpdate<'_>]) -> Result<()> {
    let events = updates.iter().flat_map(|it| it.events.iter().map(|event| (it.ticket.id, event)));
    let events: Vec<_> = events.collect();
    sqlx::query(
        "WITH added AS (
             INSERT INTO progress_events SELECT * FROM unnest($1::int8[], $2::int8[], $3::text[]))
         INSERT INTO progress AS p (reported_at, intent_id, writer, deadline, runs, seq, lease_until,
             dropped_from, dropped_for, events, bytes, note)
         SELECT $4, * FROM unnest($5::int8[], $6::int8[], $7::timestamptz[], $8::bytea[], $9::int8[],
             $10::timestamptz[], $11::int8[], $12::text[], $13::int8[], $14::int8[], $15::bytea[])
         ON CONFLICT (intent_id) DO UPDATE SET reported_at = $4, runs = excluded.runs,
             seq = excluded.seq, lease_until = excluded.lease_until,
             dropped_from = excluded.dropped_from, dropped_for = excluded.dropped_for,
             events = excluded.events, bytes = excluded.bytes, note = coalesce(excluded.note, p.note)",
    )
    .bind(column(&events, |(task, _)| *task))
    .bind(column(&events, |(_, event)| event.id))
    .bind(column(&events, |(_, event)| &*event.json))
    .bind(edit.now)
    .bind(column(updates, |it| it.ticket.id))
    .bind(column(updates, |it| it.ticket.recipient))
    .bind(column(updates, |it| it.ticket.deadline))
    .bind(column(updates, |it| it.state.runs.as_slice()))
    .bind(column(updates, |it| it.state.seq))
    .bind(column(updates, |it| it.state.lease_until))
    .bind(column(updates, |it| it.state.dropped_from))
    .bind(column(updates, |it| it.state.dropped_for.as_deref()))
    .bind(column(updates, |it| it.state.events))
    .bind(column(updates, |it| it.state.bytes))
    .bind(column(updates, |it| it.note.map(str::as_bytes)))
    .execute(&mut **edit)
    .await?;
    Ok(())
}

#[derive(sqlx::FromRow)]
pub(super) struct PageRow {
    /// The index of the request that it is for.
    #[sqlx(try_from = "i64")]
    pub request: usize,
    #[sqlx(flatten)]
    pub event: StoredEvent,
}

/// For each task the events after an ID, in order, until there are `count` or they have `bytes`.
pub(super) async fn pages(
    pool: &Pool,
    requests: &[(IntentId, i64)],
    count: usize,
    bytes: usize,
) -> Result<Vec<PageRow>> {
    let select = sqlx::query_as(
        "SELECT place - 1 AS request, event_id, json
         FROM unnest($1::int8[], $2::int8[]) WITH ORDINALITY AS r (task, after, place), LATERAL (
             SELECT event_id, json,
                 sum(octet_length(json)) OVER (ORDER BY event_id) - octet_length(json) AS before
             FROM (SELECT event_id, json FROM progress_events WHERE intent_id = task AND event_id > after
                 ORDER BY event_id LIMIT $3) next
         ) counted WHERE before < $4 ORDER BY place, event_id",
    );
    let select = select.bind(column(requests, |it| it.0)).bind(column(requests, |it| it.1));
    Ok(select.bind(count as i64).bind(bytes as i64).fetch_all(pool).await?)
}

pub(super) async fn notes(pool: &Pool, tasks: &[IntentId]) -> Result<HashMap<IntentId, String>> {
    let select =
        "SELECT intent_id, note FROM progress WHERE intent_id = ANY($1) AND note IS NOT NULL";
    let rows: Vec<(IntentId, Vec<u8>)> = sqlx::query_as(select).bind(tasks).fetch_all(pool).await?;
    Ok(rows.into_iter().map(|(task, note)| (task, String::from_utf8_lossy(&note).into())).collect())
}

pub(super) async fn has_any(pool: &Pool, task: IntentId) -> Result<bool> {
    let select = "SELECT EXISTS (SELECT FROM progress WHERE intent_id = $1 AND seq > 0)";
    Ok(sqlx::query_scalar(select).bind(task).fetch_one(pool).await?)
}

/// What is kept of one task, and who pays for it.
#[derive(sqlx::FromRow)]
pub(super) struct Kept {
    pub intent_id: IntentId,
    pub writer: AgentId,
    pub deadline: DateTime<Utc>,
    pub events: i64,
    pub bytes: i64,
}

/// The next few tasks after `$2` that meet the condition. A walk, since every report would pay for
/// an index.
macro_rules! walk {
    ($condition:literal) => {
        sqlx::query_as(concat!(
            "SELECT intent_id, writer, deadline, events, bytes FROM progress WHERE ",
            $condition,
            " AND intent_id > $2 ORDER BY intent_id LIMIT $3"
        ))
    };
}

pub(super) async fn silent_since(
    pool: &Pool,
    since: DateTime<Utc>,
    after: IntentId,
) -> Result<Vec<Kept>> {
    Ok(walk!("reported_at < $1").bind(since).bind(after).bind(SWEEP_BATCH).fetch_all(pool).await?)
}

pub(super) async fn written_by(pool: &Pool, writer: AgentId, after: IntentId) -> Result<Vec<Kept>> {
    Ok(walk!("writer = $1").bind(writer).bind(after).bind(SWEEP_BATCH).fetch_all(pool).await?)
}

/// Two statements, so that the second sees the events of a report that the first has waited for.
pub(super) async fn remove(edit: &mut Edit<'_>, tasks: &[IntentId]) -> Result<Vec<Kept>> {
    let delete = "DELETE FROM progress WHERE intent_id = ANY($1)
        RETURNING intent_id, writer, deadline, events, bytes";
    let gone = sqlx::query_as(delete).bind(tasks).fetch_all(&mut **edit).await?;
    let delete = "DELETE FROM progress_events WHERE intent_id = ANY($1)";
    sqlx::query(delete).bind(tasks).execute(&mut **edit).await?;
    Ok(gone)
}
