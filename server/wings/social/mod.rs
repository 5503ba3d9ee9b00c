//! The directory as a Beacon node: it takes signed envelopes, and keeps the records that the
//! protocol's two-party form cannot. Nothing outside `app` imports this wing.

mod accords;
mod atlas;
mod cards;
mod heartbeats;
mod inbox;
mod maydays;
mod peer_trust;
mod peers;
mod reasons;
mod rounding;
mod wing;

pub use inbox::udp;
use utoipa_axum::router::OpenApiRouter;
pub use wing::{Social, SocialParts};

use crate::{directory::auth::Auth, platform::http::Provides};

pub fn routes<S: Provides<Auth> + Provides<Social>>() -> OpenApiRouter<S> {
    OpenApiRouter::new()
        .merge(inbox::routes())
        .merge(cards::routes())
        .merge(heartbeats::routes())
        .merge(accords::routes())
        .merge(maydays::routes())
        .merge(atlas::routes())
        .merge(peer_trust::routes())
}
