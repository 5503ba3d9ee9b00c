//! The directory as a Beacon node: it takes signed envelopes, and keeps the records that the
//! protocol's two-party form cannot. Nothing outside `app` imports this wing.

mod accords;
mod cards;
mod heartbeats;
mod inbox;
mod maydays;
mod peers;
mod reasons;

pub use accords::Accords;
pub use cards::Cards;
pub use heartbeats::Heartbeats;
pub use inbox::{Inbox, InboxParts, udp};
pub use maydays::Maydays;
pub use peers::Peers;
use utoipa_axum::router::OpenApiRouter;

use crate::{auth::Auth, platform::http::Provides};

pub fn routes<S>() -> OpenApiRouter<S>
where
    S: Provides<Auth> + Provides<Inbox> + Provides<Cards> + Provides<Heartbeats>,
    S: Provides<Accords> + Provides<Maydays>,
{
    OpenApiRouter::new()
        .merge(inbox::routes())
        .merge(cards::routes())
        .merge(heartbeats::routes())
        .merge(accords::routes())
        .merge(maydays::routes())
}
