//! Work on one path: as a machine tells of it, and as the others see it.

use beam_protocol::BeamId;
use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::platform::{schemas, text::Text};

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Work {
    #[schema(value_type = String, max_length = 256, example = "github.com/acme/shop")]
    repository: Text<256>,
    /// From the top of the repository.
    #[schema(value_type = String, max_length = 1024, example = "src/cart.ts")]
    path: Text<1024>,
    /// Whether the file is being changed.
    #[serde(default)]
    editing: bool,
    /// Asks for the lease on the path, or keeps it.
    #[serde(default)]
    exclusive: bool,
    /// How long it has gone on. Spans, not times, so that no machine's clock matters.
    #[serde(default, alias = "age_ms")]
    #[schema(value_type = u32, maximum = 604_800_000)]
    age_ms: Span,
    /// How much longer it lasts.
    #[serde(alias = "ttl_ms")]
    #[schema(value_type = u32, maximum = 604_800_000)]
    ttl_ms: Span,
}

impl Work {
    /// What is stored for it, given the `others`' work: it has its lease if none of them does.
    pub fn beside(self, others: &[SharedWork], agent: &BeamId, now: DateTime<Utc>) -> SharedWork {
        let (repository, path) = (self.repository.into_string(), self.path.into_string());
        let holds_it = |other: &SharedWork| {
            other.exclusive && other.path == path && other.repository == repository
        };
        SharedWork {
            agent: agent.clone(),
            editing: self.editing,
            exclusive: self.exclusive && !others.iter().any(holds_it),
            started_at: now - self.age_ms.0,
            expires_at: now + self.ttl_ms.0,
            repository,
            path,
        }
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct SharedWork {
    /// The member whose machine it is.
    #[schema(value_type = schemas::BeamId)]
    agent: BeamId,
    repository: String,
    path: String,
    editing: bool,
    /// Whether it holds the lease on the path.
    exclusive: bool,
    started_at: DateTime<Utc>,
    pub expires_at: DateTime<Utc>,
}

/// Milliseconds, up to a week.
#[derive(Default, Deserialize)]
#[serde(try_from = "u32")]
struct Span(TimeDelta);

impl TryFrom<u32> for Span {
    type Error = &'static str;

    fn try_from(milliseconds: u32) -> Result<Self, &'static str> {
        let span = TimeDelta::milliseconds(milliseconds.into());
        (span <= TimeDelta::weeks(1)).then_some(Self(span)).ok_or("expected a week at most")
    }
}
