//! Delivery on behalf of the other nodes.

use beam_protocol::{BeamId, Json, Nonce, PublicKey, socket::IntentOptions};
use futures_util::FutureExt;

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
            Notice::Progressed(nonces) => {
                nonces.iter().for_each(|it| self.progress.watchers.wake(it))
            }
            Notice::Held { nonce, recipient } => self.mailbox.mark_held(&recipient, &nonce),
            Notice::PollCanceled { agent, poll } => self.mailbox.cancel_poll(&agent, poll),
            Notice::Canceled { nonce, recipient } => {
                self.tell_local_sockets_of_cancel(&recipient, nonce)
            }
        }
    }

    fn awaits(&self, nonce: &Nonce) -> bool {
        self.relay.pending_ticket(nonce).is_some()
    }

    /// The frame passes every check again, as there is no other way to a `VerifiedIntent`.
    async fn admit_forwarded(
        &self,
        frame: &str,
        sender_key: Option<&PublicKey>,
        options: IntentOptions,
    ) -> Result<impl Future<Output = Forwarded> + Send + use<>> {
        let json = Json::parse_envelope(frame).map_err(Refusal::internal)?;
        let dispatch = self.platform.db.cancel_on_outage(async {
            let admitted = match sender_key {
                Some(key) => self.admission.admit_stored(&json, key).await?,
                None => self.admission.admit(&json, Via::Node).await?,
            };
            Ok(self.relay.prepare(admitted.with_options(options), Nodes::ThisOnly).await)
        });
        Ok(dispatch.await?.run().map(|ending| {
            let was_replay = matches!(ending, Ok(DispatchResult::Replay(_)));
            Forwarded {
                result: ending.and_then(DispatchResult::into_result).map(|reply| reply.frame),
                was_replay,
            }
        }))
    }
}
