//! All SQL on `beacon_nonces`. A nonce belongs to its key, so that nobody can spend another's.

use std::time::Duration;

use beam_protocol::beacon::{MAX_AGE, Reason, Rejection, Stamp, VerifiedEnvelope};
use sha2::{Digest, Sha256};

use crate::platform::{
    Platform,
    changes::Edit,
    database::{Pool, sweep},
    error::Refusal,
    tasks::{Job, RunsOn},
};

pub async fn check_unspent(
    pool: &Pool,
    envelope: &VerifiedEnvelope,
    stamp: &Stamp,
) -> Result<(), Rejection> {
    let select = sqlx::query("SELECT FROM beacon_nonces WHERE fingerprint = $1");
    let found = select.bind(fingerprint(envelope, stamp)).fetch_optional(pool).await;
    found.map_err(Refusal::from)?.map_or(Ok(()), |_| Err(replay()))
}

pub async fn spend(
    edit: &mut Edit<'_>,
    envelope: &VerifiedEnvelope,
    stamp: &Stamp,
) -> Result<(), Rejection> {
    // Twice the window, in case the node that cleans up has a clock that runs ahead.
    let insert = sqlx::query("INSERT INTO beacon_nonces VALUES ($1, $2) ON CONFLICT DO NOTHING")
        .bind(fingerprint(envelope, stamp))
        .bind(stamp.ts + MAX_AGE * 2);
    let inserted = insert.execute(&mut **edit).await.map_err(Refusal::from)?;
    (inserted.rows_affected() > 0).then_some(()).ok_or_else(replay)
}

pub fn start_forgetting(platform: &Platform) {
    let period = Duration::from_secs(300);
    let job = Job { name: "forget_beacon_nonces", period, runs_on: RunsOn::OneNode };
    job.start(platform, platform, |platform| async move {
        let delete = "DELETE FROM beacon_nonces WHERE fingerprint IN
            (SELECT fingerprint FROM beacon_nonces WHERE keep_until < $1 LIMIT $2)";
        sweep(platform.db.pool(), delete, platform.clock.now()).await
    });
}

fn fingerprint(envelope: &VerifiedEnvelope, stamp: &Stamp) -> [u8; 32] {
    Sha256::new()
        .chain_update(envelope.key().as_bytes())
        .chain_update(&stamp.nonce)
        .finalize()
        .into()
}

fn replay() -> Rejection {
    Reason::ReplayNonce.because("this key has used this nonce already")
}
