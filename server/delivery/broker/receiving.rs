//! How an agent is handed its intents: over a socket, or by asking.

use std::sync::Arc;

use beam_protocol::BeamId;

use super::Broker;
use crate::{
    delivery::{
        cluster::Notice,
        connections::Outbox,
        mail::{InboxRequest, MailList, PollId},
    },
    directory::{agents::Account, auth::Caller},
    platform::{error::Result, http::Page},
};

impl Broker {
    /// Registers a new socket. It is handed nothing until [`start_receiving`](Self::start_receiving),
    /// but from now on it hears of every change to the agent's account.
    pub fn add_socket(&self, agent: &BeamId, socket: &Arc<Outbox>) {
        self.connections.add_unproven(agent, socket);
    }

    /// Has the agent's intents go to `socket`. Unless it and the agent's other sockets are
    /// `shared`, it replaces them. It is `assumed` if `--allow-unproven` let it in.
    pub fn start_receiving(
        &self,
        agent: &BeamId,
        socket: &Arc<Outbox>,
        shared: bool,
        assumed: bool,
    ) {
        self.connections.add_receiving(agent, socket, shared, assumed);
    }

    /// Has further intents go elsewhere, and says so behind those that `socket` has yet to be sent.
    pub fn stop_receiving(&self, agent: &BeamId, socket: &Arc<Outbox>) {
        self.connections.drain(agent, socket);
        self.mailbox.socket_left(agent);
    }

    /// How many of the agent's sockets on this node are handed intents.
    pub fn receiving_sockets(&self, agent: &BeamId) -> usize {
        self.connections.local_reach(agent).sockets
    }

    /// Starts delivery if the agent has mail. For a new socket, all of it is due at once.
    pub async fn look_for_mail(&self, account: &Account, new_socket: bool) {
        self.mailbox.look_for_mail(account, new_socket).await;
    }

    /// Hands `socket` nothing more. Once `last_results` has committed what the socket sent before
    /// it closed, its unanswered live intents fail and its unanswered mail is sent again. Their
    /// senders are told `why` it closed, if that could concern them.
    pub async fn remove_socket(
        &self,
        agent: &BeamId,
        socket: &Arc<Outbox>,
        why: Option<&'static str>,
        last_results: impl Future<Output = ()>,
    ) {
        self.connections.remove(agent, socket);
        last_results.await;
        socket.end(why);
        self.mailbox.socket_left(agent);
    }

    /// A long poll: the messages that a socket would get. Empty if none come within the wait.
    pub async fn fetch(&self, caller: &Caller, request: InboxRequest) -> Result<Vec<String>> {
        self.mailbox.fetch(caller, request, None).await
    }

    /// Like [`fetch`](Self::fetch), for a client that may throw the reply away or never ask again.
    /// Live intents that it is not shown wait for its next poll at this node, until their deadline.
    pub async fn fetch_cancelable(
        &self,
        caller: &Caller,
        request: InboxRequest,
        id: PollId,
    ) -> Result<Vec<String>> {
        self.mailbox.fetch(caller, request, Some(id)).await
    }

    /// Ends a poll at whichever node has it. If it has only just replied, what it took goes back.
    pub fn cancel_poll(&self, caller: &Caller, poll: PollId) {
        self.mailbox.cancel_poll(caller.id(), poll);
        self.cluster.tell_all(Notice::PollCanceled { agent: caller.id().clone(), poll });
    }

    /// Lists the caller's mail without delivering or hiding any.
    pub async fn waiting_mail(&self, caller: &Caller, page: Page) -> Result<MailList> {
        self.mailbox.list(caller, page).await
    }
}
