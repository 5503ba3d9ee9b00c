//! The end of a run: the mailboxes, and what waits for another directory, must empty by themselves.

use std::time::Duration;

use tokio::time::sleep;

use super::network::Network;

const PATIENCE_SECONDS: u32 = 20;

const WAITING: &str = "SELECT (SELECT count(*) FROM mail) + (SELECT count(*) FROM crossings)";

/// Mail may sit out its back-off, or its lease and the time that workers get to return. News for
/// another directory is hidden while it is being sent. No such pause is over ten minutes.
const PAUSED: &str = "SELECT count(*) FROM (
        SELECT coalesce(held_until + interval '15 seconds', due_at) AS until FROM mail
        UNION ALL SELECT due_at FROM crossings
    ) pauses WHERE until BETWEEN now() AND now() + interval '11 minutes'";

/// Once nothing is paused, only a lost wake-up or lost news can leave something lying.
pub async fn drain(network: &Network) {
    let (mut patience, mut before) = (PATIENCE_SECONDS, i64::MAX);
    loop {
        let waiting = count(network, WAITING).await;
        if waiting == 0 {
            return;
        }
        let is_stuck = waiting == before && count(network, PAUSED).await == 0;
        patience = if is_stuck { patience - 1 } else { PATIENCE_SECONDS };
        assert!(
            patience > 0,
            "{waiting} pieces of mail or news are due, and nothing delivers them"
        );
        before = waiting;
        sleep(Duration::from_secs(1)).await;
    }
}

async fn count(network: &Network, query: &'static str) -> i64 {
    let mut sum = 0;
    for rig in network.rigs() {
        sum += rig.database.number(query).await;
    }
    sum
}
