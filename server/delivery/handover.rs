//! An intent on the last step of its way, whichever route that takes.

use beam_protocol::{Delivery, Nonce, PayloadName, TraceParent, VerifiedIntent};
use chrono::{DateTime, Utc};

use crate::platform::Platform;

pub struct Handover {
    pub(super) intent: Box<VerifiedIntent>,
    pub(super) deadline: DateTime<Utc>,
    pub(super) traceparent: Option<TraceParent>,
}

impl Handover {
    pub(super) fn nonce(&self) -> &Nonce {
        &self.intent.header().nonce
    }

    /// The message that the recipient gets. It is made last, since its signature must be fresh.
    pub fn to_json(&self, platform: &Platform, form: PayloadName) -> String {
        let delivery = Delivery::new(&self.intent, &platform.key.secret, platform.clock.now());
        delivery.with_deadline(self.deadline).with_traceparent(self.traceparent).to_json(form)
    }
}
