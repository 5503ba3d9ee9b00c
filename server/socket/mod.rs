//! The WebSocket door. One task owns each socket; everyone else holds only its line.

mod inbound;
mod pending;
mod proof;
mod session;
mod upgrade;
mod wire;

use std::sync::Arc;

pub use upgrade::routes;

use crate::{auth::Auth, intents::Intents, platform::Platform, trust::Trust};

/// What every socket works with.
pub struct Sockets {
    platform: Platform,
    auth: Arc<Auth>,
    trust: Arc<Trust>,
    intents: Arc<Intents>,
}

impl Sockets {
    pub fn new(
        platform: &Platform,
        auth: &Arc<Auth>,
        trust: &Arc<Trust>,
        intents: &Arc<Intents>,
    ) -> Arc<Self> {
        Arc::new(Self {
            platform: platform.clone(),
            auth: auth.clone(),
            trust: trust.clone(),
            intents: intents.clone(),
        })
    }
}
