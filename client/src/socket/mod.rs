//! A socket that proves itself, answers intents, and comes back when it drops.

mod backoff;
mod calls;
mod dial;
mod responder;
mod supervisor;

use std::{num::NonZeroUsize, sync::Arc};

use beam_protocol::{BeamId, IntentDraft, MAX_MESSAGE_BYTES, Nonce, socket::ClientMessage};
use serde::Serialize;
use tokio::sync::{mpsc, watch};
use tokio_util::sync::{CancellationToken, DropGuard};

use self::{calls::Calls, responder::Responder, supervisor::Supervisor};
use crate::{Client, Error, Handlers, Refusal, Reply, Result};

/// How many messages may wait for the socket. Past that, whoever sends one waits too.
const OUTBOX_CAPACITY: usize = 256;

const DEFAULT_CONCURRENCY: NonZeroUsize = NonZeroUsize::new(64).unwrap();

/// How a [`Connection`] behaves.
#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct SocketOptions {
    shared: bool,
    concurrency: NonZeroUsize,
}

impl Default for SocketOptions {
    fn default() -> Self {
        Self { shared: false, concurrency: DEFAULT_CONCURRENCY }
    }
}

impl SocketOptions {
    /// Whether it joins a pool of the agent's sockets, each intent going to one of them.
    /// Otherwise the newest socket replaces the one before.
    pub fn shared(self, shared: bool) -> Self {
        Self { shared, ..self }
    }

    /// How many handlers run at once: 64 unless set.
    pub fn concurrency(self, concurrency: NonZeroUsize) -> Self {
        Self { concurrency, ..self }
    }
}

#[derive(Debug)]
enum Outgoing {
    Intent { nonce: Nonce, message: String },
    Result { message: String },
}

#[derive(Debug, Clone)]
enum State {
    Connected,
    Reconnecting,
    Refused(Refusal),
}

impl Client {
    /// Opens a socket and answers intents with `handlers`, mail included. A failure to connect is
    /// returned; once connected, it reconnects by itself.
    pub async fn connect(&self, handlers: Handlers) -> Result<Connection> {
        self.connect_with(handlers, SocketOptions::default()).await
    }

    /// Like [`connect`](Self::connect), with options.
    pub async fn connect_with(
        &self,
        handlers: Handlers,
        options: SocketOptions,
    ) -> Result<Connection> {
        let socket = dial::open(self, options).await?;
        let (outbox, outgoing) = mpsc::channel(OUTBOX_CAPACITY);
        let (report, state) = watch::channel(State::Connected);
        let (calls, stop) = (Arc::new(Calls::default()), CancellationToken::new());
        let supervisor = Supervisor {
            client: self.clone(),
            options,
            responder: Responder::new(self.clone(), handlers, options.concurrency, outbox.clone()),
            calls: calls.clone(),
            state: report,
            stop: stop.clone(),
        };
        tokio::spawn(supervisor.run(socket, outgoing));
        Ok(Connection { client: self.clone(), outbox, calls, state, stop: stop.drop_guard() })
    }
}

/// An agent's presence at its directory. Dropping it closes the socket.
#[derive(Debug)]
#[must_use = "dropping a connection closes it"]
pub struct Connection {
    client: Client,
    outbox: mpsc::Sender<Outgoing>,
    calls: Arc<Calls>,
    state: watch::Receiver<State>,
    stop: DropGuard,
}

impl Connection {
    /// Like [`Client::send`], over the socket. Many calls may be in flight at once, and one made
    /// while the socket is down waits for it to return.
    pub async fn send(&self, to: &BeamId, name: &str, payload: &impl Serialize) -> Result<Reply> {
        self.send_draft(&Client::draft(to, name, payload)?).await
    }

    /// Like [`send`](Self::send), for a [`draft`](Client::draft).
    pub async fn send_draft(&self, draft: &IntentDraft) -> Result<Reply> {
        let frame = self.client.sign_intent(draft)?;
        let message = ClientMessage::Intent { frame: frame.as_str(), queue: false }.to_json();
        // The directory would close the socket, under every other call too.
        if message.len() > MAX_MESSAGE_BYTES {
            let size = message.len();
            let why = format!("the intent has {size} bytes, and {MAX_MESSAGE_BYTES} are allowed");
            return Err(Error::Invalid(why));
        }
        let call = self.calls.begin(&draft.nonce)?;
        let exchange = async {
            let intent = Outgoing::Intent { nonce: draft.nonce.clone(), message };
            self.outbox.send(intent).await.map_err(|_| self.why_gone())?;
            call.result().await
        };
        let timeout = self.client.timeout;
        let result = tokio::time::timeout(timeout, exchange)
            .await
            .map_err(|_| Error::Timeout(timeout))??;
        Reply::verify(&result, &draft.nonce, &draft.to, self.client.directory()).await
    }

    /// Whether the socket is up at this moment.
    pub fn is_connected(&self) -> bool {
        matches!(*self.state.borrow(), State::Connected)
    }

    /// Waits until the connection ends for good, and says why: a newer socket took over
    /// (`REPLACED`), or the directory no longer accepts the agent or its proof.
    pub async fn ended(&self) -> Error {
        self.outbox.closed().await;
        self.why_gone()
    }

    /// Takes no more intents, gives running handlers ten seconds to answer, and closes the socket.
    pub async fn close(self) {
        drop(self.stop);
        self.outbox.closed().await;
    }

    fn why_gone(&self) -> Error {
        match &*self.state.borrow() {
            State::Refused(refusal) => refusal.clone().into(),
            State::Connected | State::Reconnecting => Error::Disconnected,
        }
    }
}
