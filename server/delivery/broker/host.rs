//! Delivery on behalf of the other nodes.

use std::sync::Arc;

use beam_protocol::{BeamId, Json};

use super::Broker;
use crate::{
    delivery::{
        admission::Via,
        cluster::{Host, Notice, Reach, SocketTerms},
        route::Nodes,
    },
    platform::error::{Refusal, Result},
};

impl Host for Broker {
    fn local_agents(&self) -> Vec<BeamId> {
        self.connections.local_agents()
    }

    fn local_reach(&self, agent: &BeamId) -> Reach {
        self.connections.local_reach(agent)
    }

    fn connected_elsewhere(&self, agent: &BeamId, terms: SocketTerms) {
        self.connections.yield_to(agent, terms);
    }

    fn on_notice(&self, notice: Notice) {
        match notice {
            Notice::Settled { nonce, recipient } => {
                self.relay.settled_elsewhere(&nonce);
                recipient.inspect(|recipient| self.mailbox.mark_settled(recipient, &nonce));
            }
            Notice::Push { agent, message } => {
                self.connections.push(&agent, message, Nodes::ThisOnly)
            }
        }
    }

    /// The frame passes every check again, as there is no other way to a `VerifiedIntent`.
    async fn deliver(
        &self,
        frame: &str,
        sender: &BeamId,
    ) -> Result<impl Future<Output = Result<Arc<str>>> + Send + use<>> {
        let json = Json::parse(frame).map_err(Refusal::internal)?;
        let dispatch = self.platform.db.cancel_on_outage(async {
            let admitted = self.admission.admit(&json, Via::Request(Some(sender))).await?;
            Ok(self.relay.dispatch(admitted, Nodes::ThisOnly).await)
        });
        let dispatch = dispatch.await?;
        Ok(async { dispatch.run().await.map(|reply| reply.frame) })
    }
}
