//! Delivery on behalf of the other nodes.

use beam_protocol::{BeamId, Json};

use super::Broker;
use crate::{
    delivery::{
        admission::Via,
        cluster::{Forwarded, LocalNode, Notice, Reach, ReceiveMode},
        live::DispatchResult,
        route::Nodes,
    },
    platform::error::{Refusal, Result},
};

impl LocalNode for Broker {
    fn local_agents(&self) -> Vec<BeamId> {
        self.connections.local_agents()
    }

    fn local_reach(&self, agent: &BeamId) -> Reach {
        self.connections.local_reach(agent)
    }

    fn connected_elsewhere(&self, agent: &BeamId, mode: ReceiveMode) {
        self.connections.yield_to(agent, mode);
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
    async fn admit_forwarded(
        &self,
        frame: &str,
    ) -> Result<impl Future<Output = Forwarded> + Send + use<>> {
        let json = Json::parse(frame).map_err(Refusal::internal)?;
        let dispatch = self.platform.db.cancel_on_outage(async {
            let admitted = self.admission.admit(&json, Via::Node).await?;
            Ok(self.relay.prepare(admitted, Nodes::ThisOnly).await)
        });
        let dispatch = dispatch.await?;
        Ok(async {
            let ending = dispatch.run().await;
            let was_replay = matches!(ending, Ok(DispatchResult::Replay(_)));
            Forwarded {
                result: ending.and_then(DispatchResult::into_result).map(|reply| reply.frame),
                was_replay,
            }
        })
    }
}
