//! What a failed statement means for its caller, and for the operator.

use std::{io, time::Duration};

use strum::IntoEnumIterator;

use crate::platform::error::Refusal;

/// Why a sound statement did not get through. Any other failure is a fault of the directory.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumIter, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
enum Cause {
    DiskFull,
    Locked,
    Conflict,
    /// No connection came free, or no answer came in time.
    TimedOut,
    Unreachable,
}

impl Cause {
    fn of(error: &sqlx::Error) -> Option<Self> {
        use sqlx::Error::*;

        match error {
            PoolTimedOut => Some(Self::TimedOut),
            Io(error) if error.kind() == io::ErrorKind::TimedOut => Some(Self::TimedOut),
            Io(_) | Tls(_) | Protocol(_) | PoolClosed => Some(Self::Unreachable),
            Database(error) => Self::of_sqlstate(&error.code()?),
            _ => None,
        }
    }

    fn of_sqlstate(code: &str) -> Option<Self> {
        match (code, code.get(..2)?) {
            ("53100", _) => Some(Self::DiskFull),
            ("55P03", _) => Some(Self::Locked),
            ("40001" | "40P01", _) => Some(Self::Conflict),
            ("57014", _) => Some(Self::TimedOut),
            // A primary that a failover has made read-only, and an idle transaction that was ended.
            ("25006" | "25P03", _) => Some(Self::Unreachable),
            // The classes: connection, rollback, resources, operator's intervention, system.
            (_, "08" | "40" | "53" | "57" | "58") => Some(Self::Unreachable),
            _ => None,
        }
    }

    fn refusal(self) -> Refusal {
        Refusal::unavailable(match self {
            Self::DiskFull => {
                let message = "the disk of the directory's database is full: tell its operator";
                return Refusal::unavailable(message).retry_after(Duration::from_secs(30));
            }
            Self::Locked => "a lock in the directory's database is in the way: try again shortly",
            Self::TimedOut => "the directory's database did not answer in time: try again shortly",
            Self::Conflict => return Refusal::conflict(),
            Self::Unreachable => return Refusal::database_unreachable(),
        })
    }

    fn counter(self) -> metrics::Counter {
        metrics::counter!("beam_database_errors_total", "cause" => <&str>::from(self))
    }
}

/// Prometheus sees a counter's first rise only if it has seen the zero.
pub(super) fn start_counting() {
    Cause::iter().for_each(|cause| cause.counter().increment(0));
}

/// Carries a refusal of our own through sqlx, whose executors can return only its errors.
pub(super) fn carrying(refusal: Refusal) -> sqlx::Error {
    io::Error::other(refusal).into()
}

impl From<sqlx::Error> for Refusal {
    fn from(error: sqlx::Error) -> Self {
        if let sqlx::Error::Io(error) = &error
            && let Some(carried) = error.get_ref().and_then(|it| it.downcast_ref::<Self>())
        {
            return carried.clone();
        }
        let Some(cause) = Cause::of(&error) else { return Self::internal(error) };
        cause.counter().increment(1);
        tracing::warn!(%error, cause = <&str>::from(cause), "a query did not get through");
        cause.refusal()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_certain_rollback_is_a_conflict() {
        let is_conflict = |code| Cause::of_sqlstate(code).unwrap().refusal().is_conflict();
        assert!(is_conflict("40P01") && is_conflict("40001"));
        // After each of these, the commit may have happened.
        assert!(!is_conflict("40003") && !is_conflict("08007") && !is_conflict("57P01"));
        assert!(!Refusal::from(sqlx::Error::Io(io::ErrorKind::TimedOut.into())).is_conflict());
    }
}
