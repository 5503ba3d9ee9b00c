//! The key that this directory signs with towards others. Unlike the directory's own, from which
//! every domain's token derives, it can be replaced.

use std::sync::Arc;

use beam_federation::{DirectoryUrl, FormerKey, Introduction, Location};
use beam_protocol::SecretKey;
use serde_json::json;

use crate::platform::{
    Platform,
    audit::Actor,
    cache::Cache,
    changes::{Change, Edit},
    error::{Refusal, Result},
};

pub struct SigningKey {
    pub secret: SecretKey,
    pub location: Location,
    pub introduction: Introduction,
}

pub struct FederationKey {
    platform: Platform,
    url: Option<DirectoryUrl>,
    loaded: Cache<(), Option<Arc<SigningKey>>>,
}

#[derive(sqlx::FromRow)]
struct KeyRow {
    public_key: Vec<u8>,
    seed: Option<[u8; 32]>,
    signature: Option<String>,
}

impl FederationKey {
    /// Makes the first key if federation is on.
    pub async fn start(platform: &Platform) -> Result<Self> {
        if platform.config.federates() {
            let mut edit = platform.edit().await?;
            insert(&mut edit, &SecretKey::generate()).await?;
            edit.commit().await?;
        }
        let loaded = Cache::new(&platform.changes, 1 << 16, |_| None, |_| size_of::<SigningKey>());
        Ok(Self { platform: platform.clone(), url: platform.config.federation_url().ok(), loaded })
    }

    /// `None` if federation has never been on, or there is no public URL. Cached.
    pub async fn get(&self) -> Result<Option<Arc<SigningKey>>> {
        let Some(url) = &self.url else { return Ok(None) };
        let load = || async {
            let select =
                sqlx::query_as("SELECT * FROM federation_keys ORDER BY id DESC LIMIT $1 + 1");
            let select = select.bind(Introduction::MAX_FORMER_KEYS as i64);
            let rows: Vec<KeyRow> = select.fetch_all(self.platform.db.pool()).await?;
            let Some(seed) = rows.first().and_then(|row| row.seed) else { return Ok(None) };

            let (secret, former) =
                (SecretKey::from_seed(&seed), rows.into_iter().filter_map(former_key));
            let introduction = Introduction::sign(url.clone(), &secret, former.collect());
            let location = Location { url: url.clone(), key: secret.public_key() };
            Ok(Some(Arc::new(SigningKey { secret, location, introduction })))
        };
        self.loaded.get(&(), load).await
    }

    /// The present key signs for a new one, and its private half is then removed.
    pub async fn rotate(&self) -> Result<()> {
        let (mut edit, next) = (self.platform.edit().await?, SecretKey::generate());
        let select = sqlx::query_scalar(
            "SELECT seed FROM federation_keys WHERE seed IS NOT NULL FOR UPDATE",
        );
        let seed = select.fetch_optional(&mut *edit).await?;
        let seed = seed.ok_or_else(|| Refusal::unavailable("the key has just been rotated"))?;

        let former = FormerKey::sign(&SecretKey::from_seed(&seed), &next.public_key());
        let retire =
            "UPDATE federation_keys SET seed = NULL, signature = $1 WHERE seed IS NOT NULL";
        sqlx::query(retire).bind(former.signature.to_string()).execute(&mut *edit).await?;
        insert(&mut edit, &next).await?;

        let detail = json!({ "publicKey": next.public_key() });
        edit.audit(Actor::Operator, "federation.rotate", "directory", detail).await?;
        // Too rare for a kind of change of its own.
        edit.announce(Change::Everything);
        edit.commit().await
    }
}

/// Whether federation has ever been on.
pub async fn exists(edit: &mut Edit<'_>) -> Result<bool> {
    Ok(sqlx::query_scalar("SELECT EXISTS (SELECT FROM federation_keys)")
        .fetch_one(&mut **edit)
        .await?)
}

/// Does nothing while there is a present key.
async fn insert(edit: &mut Edit<'_>, key: &SecretKey) -> Result<()> {
    let insert =
        "INSERT INTO federation_keys (public_key, seed) VALUES ($1, $2) ON CONFLICT DO NOTHING";
    sqlx::query(insert)
        .bind(*key.public_key().as_bytes())
        .bind(key.seed())
        .execute(&mut **edit)
        .await?;
    Ok(())
}

fn former_key(row: KeyRow) -> Option<FormerKey> {
    Some(FormerKey {
        key: row.public_key.try_into().ok()?,
        signature: row.signature?.parse().ok()?,
    })
}
