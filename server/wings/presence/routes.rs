//! The routes that a presence daemon calls.

use axum::Json;
use beam_protocol::BeamId;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};
use uuid::Uuid;

use super::{OrgPresence, SharedPresence, work::Work};
use crate::{
    directory::auth::{Auth, Owner},
    platform::{
        error::{Refusal, Result},
        http::{Body, Path, Provides, Service},
    },
};

const MAX_WORK_PER_MACHINE: usize = beam_client::Work::MAX_PER_MACHINE;

pub fn routes<S: Provides<SharedPresence> + Provides<Auth>>() -> OpenApiRouter<S> {
    OpenApiRouter::new().routes(routes!(read_presence, share_presence))
}

#[derive(Deserialize, ToSchema)]
struct MachineState {
    /// Above the last one, so that a request that comes late cannot undo a later one.
    revision: u32,
    #[schema(max_items = 200)]
    work: Vec<Work>,
}

/// See what the org's other machines are working on
///
/// For members of a claimed org. `machineId` is any UUID by which the caller's machine goes.
#[utoipa::path(get, path = "/agents/{id}/presence/{machineId}", tag = "Presence", security(("apiKey" = [])), responses((status = 200, body = OrgPresence)))]
async fn read_presence(
    presence: Service<SharedPresence>,
    owner: Owner,
    Path((_, machine)): Path<(BeamId, Uuid)>,
) -> Result<Json<OrgPresence>> {
    presence.read(&owner, machine).await.map(Json)
}

/// Replace all that a machine is working on
///
/// A lease was granted unless the answer shows another machine with it.
#[utoipa::path(put, path = "/agents/{id}/presence/{machineId}", tag = "Presence", security(("apiKey" = [])), request_body = MachineState, responses((status = 200, body = OrgPresence)))]
async fn share_presence(
    presence: Service<SharedPresence>,
    owner: Owner,
    Path((_, machine)): Path<(BeamId, Uuid)>,
    Body(MachineState { revision, work }): Body<MachineState>,
) -> Result<Json<OrgPresence>> {
    if work.len() > MAX_WORK_PER_MACHINE {
        return Err(Refusal::invalid(format_args!("work: {MAX_WORK_PER_MACHINE} items at most")));
    }
    presence.replace(&owner, machine, revision, work).await.map(Json)
}
