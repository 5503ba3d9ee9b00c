//! Delivery on behalf of the other nodes.

use std::sync::Arc;

use beam_protocol::{BeamId, Json};

use super::Intents;
use crate::{
    cluster::{Host, Notice, Reach, Seating},
    platform::error::{Refusal, Result},
    relay::Via,
};

impl Host for Intents {
    fn local_agents(&self) -> Vec<BeamId> {
        self.relay.switchboard.local_agents()
    }

    fn local_reach(&self, agent: &BeamId) -> Reach {
        self.relay.switchboard.local_reach(agent)
    }

    fn seated_elsewhere(&self, agent: &BeamId, seating: Seating) {
        self.relay.switchboard.yield_to(agent, seating);
    }

    fn hear(&self, notice: Notice) {
        match notice {
            Notice::Settled { nonce, recipient } => {
                self.relay.settled_elsewhere(&nonce);
                recipient.inspect(|recipient| self.mailbox.free_slot(recipient, &nonce));
            }
            Notice::Push { agent, message } => self.relay.push(&agent, message, false),
        }
    }

    /// The frame passes every check again, as there is no other way to a `VerifiedIntent`.
    async fn deliver(
        &self,
        frame: &str,
        sender: &BeamId,
    ) -> Result<impl Future<Output = Result<Arc<str>>> + Send + use<>> {
        let json = Json::parse(frame).map_err(Refusal::internal)?;
        let dispatch = self.platform.db.unless_away(async {
            let admitted = self.relay.admission.admit(&json, Via::Request(Some(sender))).await?;
            Ok(self.relay.dispatch(admitted, false).await)
        });
        let dispatch = dispatch.await?;
        Ok(async { dispatch.run().await.map(|reply| reply.frame) })
    }
}
