//! When a watcher is to be told, and when to look again.

use beam_protocol::api::Liveness;
use chrono::{DateTime, Utc};

#[derive(Debug, PartialEq, Eq)]
pub struct Silence {
    /// When the peer became concerning or presumed dead. That moment names the notice, so that
    /// each is sent once.
    pub crossed_at: Option<DateTime<Utc>>,
    /// No crossing can come before this, whatever heartbeats arrive meanwhile.
    pub next_look: DateTime<Utc>,
}

impl Silence {
    pub fn of(liveness: Liveness, last_seen: Option<DateTime<Utc>>, now: DateTime<Utc>) -> Self {
        let after = |silence| last_seen.map(|seen| seen + silence);
        let (crossed_at, next_crossing) = match liveness {
            Liveness::Healthy => (None, after(Liveness::CONCERNING_AFTER)),
            Liveness::Concerning => {
                (after(Liveness::CONCERNING_AFTER), after(Liveness::PRESUMED_DEAD_AFTER))
            }
            Liveness::PresumedDead => (after(Liveness::PRESUMED_DEAD_AFTER), None),
            _ => (None, None),
        };
        let after_a_beat_now = now + Liveness::CONCERNING_AFTER;
        let next_look = next_crossing.unwrap_or(after_a_beat_now).min(after_a_beat_now);
        Self { crossed_at, next_look }
    }
}

#[cfg(test)]
mod tests {
    use chrono::TimeDelta;

    use super::*;

    #[test]
    fn no_crossing_falls_between_two_looks() {
        let at = |minutes| DateTime::UNIX_EPOCH + TimeDelta::minutes(minutes);
        for (liveness, now, crossed_at, next_look) in [
            (Liveness::Healthy, 5, None, 15),
            (Liveness::Concerning, 20, Some(15), 35),
            (Liveness::Concerning, 50, Some(15), 60),
            (Liveness::PresumedDead, 70, Some(60), 85),
            (Liveness::ShuttingDown, 70, None, 85),
        ] {
            let expected = Silence { crossed_at: crossed_at.map(at), next_look: at(next_look) };
            assert_eq!(Silence::of(liveness, Some(at(0)), at(now)), expected);
        }
    }
}
