//! The changes that other features make to an agent's row, each inside that feature's own
//! transaction. Every change announces itself to the caches.

use beam_protocol::{
    BeamId, PublicKey,
    api::{AgentStatus, EncryptionKey, Visibility},
};
use chrono::{DateTime, Utc};
use sqlx::{FromRow, Row, postgres::PgRow, types::Json};

use super::{
    Account, AgentId, Profile, not_registered,
    store::{self, account_columns},
};
use crate::platform::{
    changes::{Change, Edit},
    database::column,
    error::Result,
};

type Statement<'q> = sqlx::query::Query<'q, sqlx::Postgres, sqlx::postgres::PgArguments>;

impl Account {
    /// Holds the agent's row until the edit ends, which serialises all changes to one account.
    /// A deleted agent is found too.
    pub async fn lock(edit: &mut Edit<'_>, id: &BeamId) -> Result<Option<(Self, Profile)>> {
        let select = sqlx::query(concat!(
            "SELECT ",
            account_columns!(),
            ", display_name, capabilities, description, examples, logo_url, website, unlisted
             FROM agents WHERE beam_id = $1 FOR NO KEY UPDATE"
        ));
        let split = |row: PgRow| Ok((Self::from_row(&row)?, Profile::from_row(&row)?));
        Ok(select.bind(id.as_str()).try_map(split).fetch_optional(&mut **edit).await?)
    }

    /// Like [`lock`](Self::lock), with a 404 for an agent that is absent or deleted. A stand-in is refused.
    pub async fn lock_registered(edit: &mut Edit<'_>, id: &BeamId) -> Result<(Self, Profile)> {
        let found = Self::lock(edit, id).await?;
        let found =
            found.filter(|(account, _)| !account.deleted).ok_or_else(|| not_registered(id))?;
        found.0.check_not_remote().map(|()| found)
    }

    /// Locks in the order of the IDs, so that two nodes cannot deadlock. Returns each creation time.
    pub async fn lock_all(
        edit: &mut Edit<'_>,
        ids: &[AgentId],
    ) -> Result<Vec<(AgentId, DateTime<Utc>)>> {
        let select =
            "SELECT id, created_at FROM agents WHERE id = ANY($1) ORDER BY id FOR NO KEY UPDATE";
        Ok(sqlx::query_as(select).bind(ids).fetch_all(&mut **edit).await?)
    }

    /// `None` if the ID is taken.
    pub async fn insert(
        edit: &mut Edit<'_>,
        id: &BeamId,
        key: &PublicKey,
        profile: &Profile,
    ) -> Result<Option<Self>> {
        let insert = sqlx::query(concat!(
            "INSERT INTO agents (display_name, capabilities, description, logo_url, website, unlisted,
                 examples, beam_id, org, public_key, key_created_at, created_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $11)
             ON CONFLICT (beam_id) DO NOTHING RETURNING ",
            account_columns!()
        ));
        let insert = bind_profile(insert, profile).bind(id.as_str()).bind(id.org());
        let row = insert.bind(key.as_bytes()).bind(edit.now).fetch_optional(&mut **edit).await?;
        edit.touch(id);
        Ok(row.as_ref().map(Self::from_row).transpose()?)
    }

    /// Only the owner may state a profile, so this also confirms a revived agent.
    pub async fn set_profile(&self, edit: &mut Edit<'_>, profile: &Profile) -> Result<()> {
        let query = sqlx::query(
            "UPDATE agents SET display_name = $1, capabilities = $2, description = $3, logo_url = $4,
                 website = $5, unlisted = $6, examples = $7, unconfirmed = false
             WHERE id = $8 RETURNING beam_id",
        );
        update(edit, bind_profile(query, profile).bind(self.id), Change::Account).await
    }

    /// Brings a deleted agent back, unconfirmed.
    pub async fn revive(&self, edit: &mut Edit<'_>, profile: &Profile) -> Result<()> {
        self.set_profile(edit, profile).await?;
        let revive = "UPDATE agents SET deleted = false, unconfirmed = true WHERE id = $1
            RETURNING beam_id";
        update(edit, sqlx::query(revive).bind(self.id), Change::Account).await
    }

    /// Records that the owner of a revived agent stands behind its return.
    pub async fn confirm(&self, edit: &mut Edit<'_>) -> Result<()> {
        let confirm = "UPDATE agents SET unconfirmed = false WHERE id = $1 RETURNING beam_id";
        update(edit, sqlx::query(confirm).bind(self.id), Change::Account).await
    }

    /// Leaves only the ID, its key, any suspension, and its place under its org's policy.
    pub async fn delete(&self, edit: &mut Edit<'_>) -> Result<()> {
        let query = sqlx::query(
            "WITH forgotten AS (DELETE FROM embeddings WHERE agent_id = $1)
             UPDATE agents SET deleted = true, examples = '{}', display_name = '', capabilities = '{}', description = NULL,
                 logo_url = NULL, website = NULL, search_name = '', search_words = '{}', health = NULL,
                 sponsor_id = NULL, inherited_domain = NULL, earned_trust = 0,
                 federates = false, encryption_key = NULL,
                 former_member = former_member OR sponsor_id IS NOT NULL
             WHERE id = $1 RETURNING beam_id",
        );
        update(edit, query.bind(self.id), Change::Account).await
    }

    pub async fn set_key(&self, edit: &mut Edit<'_>, key: &PublicKey) -> Result<()> {
        let query = "UPDATE agents SET public_key = $2, key_created_at = $3 WHERE id = $1 RETURNING beam_id";
        let query = sqlx::query(query).bind(self.id).bind(key.as_bytes()).bind(edit.now);
        update(edit, query, Change::Account).await
    }

    /// The key that it has published, as this edit sees it.
    pub async fn encryption_key(&self, edit: &mut Edit<'_>) -> Result<Option<EncryptionKey>> {
        let select = sqlx::query_scalar("SELECT encryption_key FROM agents WHERE id = $1");
        let key: Option<Json<_>> = select.bind(self.id).fetch_one(&mut **edit).await?;
        Ok(key.map(|Json(key)| key))
    }

    pub async fn set_encryption_key(
        &self,
        edit: &mut Edit<'_>,
        key: Option<&EncryptionKey>,
    ) -> Result<()> {
        let query =
            sqlx::query("UPDATE agents SET encryption_key = $2 WHERE id = $1 RETURNING beam_id");
        update(edit, query.bind(self.id).bind(key.map(Json)), Change::Account).await
    }

    pub async fn set_suspended(&self, edit: &mut Edit<'_>, suspended: bool) -> Result<()> {
        let query = sqlx::query("UPDATE agents SET suspended = $2 WHERE id = $1 RETURNING beam_id");
        update(edit, query.bind(self.id).bind(suspended), Change::Account).await
    }

    /// Sets the agent's verified domain, and that of everyone it sponsors, who lose their addresses.
    pub async fn set_domain(&self, edit: &mut Edit<'_>, domain: Option<&str>) -> Result<()> {
        let own = sqlx::query("UPDATE agents SET own_domain = $2 WHERE id = $1 RETURNING beam_id");
        update(edit, own.bind(self.id).bind(domain), Change::Record).await?;
        let inherited = sqlx::query(
            "UPDATE agents SET inherited_domain = $2, federates = false WHERE sponsor_id = $1
             RETURNING beam_id",
        );
        update(edit, inherited.bind(self.id).bind(domain), Change::Account).await
    }

    /// The domain that the agent has verified itself, as this edit sees it.
    pub async fn own_domain(&self, edit: &mut Edit<'_>) -> Result<Option<String>> {
        store::own_domain(&mut **edit, self.id).await
    }
}

/// What an agent has done since its row was last written. `None` leaves a column as it is.
#[derive(Debug, Clone, Default)]
pub struct Activity {
    pub last_seen: Option<DateTime<Utc>>,
    pub status: Option<AgentStatus>,
    /// A JSON object.
    pub health: Option<String>,
    pub proved_socket: bool,
    pub intents_handled: i64,
}

/// Writes each agent's activity and the thousandths of trust that it has earned.
pub async fn record_activity(
    edit: &mut Edit<'_>,
    rows: &[(AgentId, i16, &Activity)],
) -> Result<()> {
    let query = sqlx::query(
        "UPDATE agents a SET earned_trust = n.earned, last_seen = greatest(a.last_seen, n.seen),
             status = coalesce(n.status, a.status), health = coalesce(n.health, a.health),
             has_proven_socket = a.has_proven_socket OR n.proved,
             intents_handled = a.intents_handled + n.handled
         FROM unnest($1::int8[], $2::int2[], $3::timestamptz[], $4::text[], $5::text[], $6::bool[],
             $7::int8[]) AS n (id, earned, seen, status, health, proved, handled)
         WHERE a.id = n.id AND (a.earned_trust <> n.earned OR n.seen IS NOT NULL OR n.handled > 0)
         RETURNING a.beam_id",
    )
    .bind(column(rows, |row| row.0))
    .bind(column(rows, |row| row.1))
    .bind(column(rows, |row| row.2.last_seen))
    .bind(column(rows, |row| row.2.status))
    .bind(column(rows, |row| row.2.health.as_deref()))
    .bind(column(rows, |row| row.2.proved_socket))
    .bind(column(rows, |row| row.2.intents_handled));
    update(edit, query, Change::Record).await
}

/// Writes whether the last post to each agent's webhook went through.
pub async fn record_webhook_posts(edit: &mut Edit<'_>, posts: &[(AgentId, bool)]) -> Result<()> {
    let query = sqlx::query(
        "UPDATE agents SET webhook_works = id = ANY($2)
         WHERE id = ANY($1) AND webhook_works <> (id = ANY($2)) RETURNING beam_id",
    );
    let working = posts.iter().filter(|(_, went_through)| *went_through);
    let query = query.bind(column(posts, |post| post.0)).bind(column(working, |post| post.0));
    update(edit, query, Change::Record).await
}

fn bind_profile<'q>(query: Statement<'q>, profile: &Profile) -> Statement<'q> {
    query
        .bind(&profile.display_name)
        .bind(&profile.capabilities)
        .bind(&profile.description)
        .bind(&profile.logo_url)
        .bind(&profile.website)
        .bind(profile.visibility == Visibility::Unlisted)
        .bind(&profile.examples)
}

/// Runs an update that ends in `RETURNING beam_id`, and announces `change` for each row.
pub(super) async fn update(
    edit: &mut Edit<'_>,
    query: Statement<'_>,
    change: fn(BeamId) -> Change,
) -> Result<()> {
    let id = |row: PgRow| row.try_get::<&str, _>(0)?.parse().map_err(sqlx::Error::decode);
    for id in query.try_map(id).fetch_all(&mut **edit).await? {
        edit.announce(change(id));
    }
    Ok(())
}
