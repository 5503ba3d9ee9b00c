//! The agents of an org, as its owner sees them.

use serde::{Deserialize, Serialize};

use crate::BeamId;

/// An agent whose ID is in an org.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "sqlx", derive(sqlx::FromRow))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct OrgAgent {
    /// Its address.
    #[cfg_attr(feature = "utoipa", schema(value_type = String))]
    #[cfg_attr(feature = "sqlx", sqlx(try_from = "String"))]
    pub beam_id: BeamId,
    /// The name that people see.
    pub display_name: String,
    /// It was invited or adopted, and has not been removed or deleted since.
    pub member: bool,
    /// The org's rules hold for it: it is a member, or was one when it was deleted.
    pub under_rules: bool,
    /// It is deleted, and only its key can register it again.
    pub deleted: bool,
}
