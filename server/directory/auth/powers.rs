//! What an API key or a session token may do.

use beam_protocol::api::Scope;
use serde::Serialize;
use utoipa::ToSchema;

use crate::platform::error::{Because, ErrorCode, Refusal, Result};

#[derive(Debug, Clone, Copy, Serialize, ToSchema, sqlx::FromRow)]
#[serde(rename_all = "camelCase")]
pub struct Powers {
    pub scope: Scope,
    /// It sends, receives, reports progress, uploads and beats, and changes nothing about the agent.
    // Not a third scope, which released clients could not read.
    pub delivery_only: bool,
}

impl Powers {
    pub const FULL: Self = Self { scope: Scope::Full, delivery_only: false };

    /// What a request has asked for. It gets `usual` if it names neither.
    pub(super) fn asked(
        scope: Option<Scope>,
        delivery_only: Option<bool>,
        usual: Scope,
    ) -> Result<Self> {
        match (scope, delivery_only.unwrap_or_default()) {
            (Some(Scope::Full), true) => Err(Refusal::invalid(
                "deliveryOnly: it contradicts the scope full; leave `scope` out",
            )),
            (_, true) => Ok(Self { scope: Scope::Run, delivery_only: true }),
            (scope, false) => Ok(Self { scope: scope.unwrap_or(usual), delivery_only: false }),
        }
    }

    pub fn check_may_change(self) -> Result<()> {
        match self.delivery_only {
            true => Err(ErrorCode::Forbidden.because(
                "this key is for delivery only, and changes nothing about its agent: use the \
                 identity file, or a key that may do more",
            )),
            false => Ok(()),
        }
    }

    pub(super) fn check_full_scope(self) -> Result<()> {
        self.check_may_change()?;
        match self.scope {
            Scope::Full => Ok(()),
            _ => Err(ErrorCode::Forbidden
                .because("this needs an API key or a session token of scope full, not run")),
        }
    }
}
