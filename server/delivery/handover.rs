//! An intent on the last step of its way, whichever route that takes.

use beam_protocol::{Delivery, Nonce, PayloadName, VerifiedIntent};
use chrono::{DateTime, Utc};

use crate::platform::Platform;

pub struct Handover {
    pub(super) intent: Box<VerifiedIntent>,
    pub(super) deadline: DateTime<Utc>,
}

impl Handover {
    pub(super) fn nonce(&self) -> &Nonce {
        &self.intent.header().nonce
    }

    /// The message that the recipient gets. It is made last, since its signature must be fresh.
    pub fn to_json(&self, platform: &Platform, form: PayloadName) -> String {
        let delivery = Delivery::new(&self.intent, &platform.key.secret, platform.clock.now());
        delivery.with_deadline(self.deadline).to_json(form)
    }
}
