//! A socket that proves itself, answers intents, and comes back when it drops.

mod dial;
mod pending;
mod reports;
mod responder;
mod supervisor;

use std::{num::NonZeroUsize, sync::Arc, time::Duration};

use beam_protocol::{
    BeamId, IntentDraft, MAX_MESSAGE_BYTES, Nonce,
    api::ProgressReport,
    socket::{ClientMessage, IntentOptions},
};
use serde::Serialize;
use tokio::sync::{mpsc, watch};
use tokio_util::sync::{CancellationToken, DropGuard};

pub(crate) use self::reports::Reports;
use self::{pending::Pending, responder::Responder, supervisor::Supervisor};
use crate::{
    Client, Error, Handlers, Refusal, Reply, Result, retry::persist, task::Worker,
    transport::within,
};

/// How many messages may wait for the socket. Past that, whoever sends one waits too.
const OUTBOX_CAPACITY: usize = 256;

const DEFAULT_CONCURRENCY: NonZeroUsize = NonZeroUsize::new(64).unwrap();

const DEFAULT_GRACE: Duration = Duration::from_secs(10);

/// The intents that wait for their result frames, which are not verified yet.
type Calls = Pending<Nonce, String>;

/// How a [`Connection`] behaves.
#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct SocketOptions {
    shared: bool,
    concurrency: NonZeroUsize,
    lease: Duration,
    grace: Option<Duration>,
}

impl Default for SocketOptions {
    fn default() -> Self {
        Self {
            shared: false,
            concurrency: DEFAULT_CONCURRENCY,
            lease: ProgressReport::DEFAULT_LEASE,
            grace: None,
        }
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

    /// How long a [task](Handlers::on_task) stays with this worker after its last sign of life,
    /// before another gets it: a minute unless set, and held between five seconds and an hour.
    pub fn lease(self, lease: Duration) -> Self {
        let (shortest, longest) = ProgressReport::LEASE_SECONDS.into_inner();
        Self {
            lease: Duration::from_secs_f64(lease.as_secs_f64().clamp(shortest, longest)),
            ..self
        }
    }

    /// How long handlers get to finish at the end. Unless set, that is ten seconds for
    /// [`Connection::close`], and as long as they take for
    /// [`LocalAgent::serve`](crate::LocalAgent::serve).
    pub fn grace(self, grace: Duration) -> Self {
        Self { grace: Some(grace), ..self }
    }

    pub(crate) fn or_grace(self, default: Duration) -> Self {
        self.grace(self.grace.unwrap_or(default))
    }
}

#[derive(Debug)]
enum Outgoing {
    Intent {
        nonce: Nonce,
        message: String,
    },
    /// A result or a report, which is written whether or not anyone still waits.
    Message(String),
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
        let (calls, receipts) = (Arc::new(Calls::new()), Arc::new(Pending::new()));
        let (stop, hurry) = (CancellationToken::new(), CancellationToken::new());
        let reports =
            Reports { outbox: outbox.clone(), state: state.clone(), receipts: receipts.clone() };
        let worker = Worker { client: self.clone(), socket: Some(reports), lease: options.lease };
        let supervisor = Supervisor {
            client: self.clone(),
            options,
            responder: Responder::new(worker, handlers, options.concurrency, outbox.clone()),
            calls: calls.clone(),
            receipts,
            state: report,
            stop: stop.clone(),
            hurry: hurry.clone(),
            drained: CancellationToken::new(),
        };
        tokio::spawn(supervisor.run(socket, outgoing));
        let stop = stop.drop_guard();
        Ok(Connection { client: self.clone(), outbox, calls, state, stop, hurry })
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
    hurry: CancellationToken,
}

impl Connection {
    /// Like [`Client::send`], over the socket. Many calls may be in flight at once, and one made
    /// while the socket is down waits for it to return.
    pub async fn send(&self, to: &BeamId, name: &str, payload: &impl Serialize) -> Result<Reply> {
        self.send_draft(&Client::draft(to, name, payload)?).await
    }

    /// Like [`send`](Self::send), for a [`draft`](Client::draft).
    pub async fn send_draft(&self, draft: &IntentDraft) -> Result<Reply> {
        self.send_draft_within(draft, None).await
    }

    /// Like [`Client::send_draft_within`], over the socket.
    pub async fn send_draft_within(
        &self,
        draft: &IntentDraft,
        timeout: Option<Duration>,
    ) -> Result<Reply> {
        let wait = self.client.wait_for(timeout);
        // A call waits for the socket to return, and so it does for its lookup.
        let intent = within(wait, persist(wait, || self.client.prepare(draft))).await?;
        let options = IntentOptions::new(timeout, draft.traceparent);
        let message = ClientMessage::intent(&*intent.frame, false, options).to_json();
        // The directory would close the socket, under every other call too.
        if message.len() > MAX_MESSAGE_BYTES {
            let size = message.len();
            let why = format!("the intent has {size} bytes, and {MAX_MESSAGE_BYTES} are allowed");
            return Err(Error::Invalid(why));
        }
        let call = self.calls.expect(draft.nonce.clone()).ok_or_else(|| {
            Error::Invalid(format!("the intent {} is in flight already", draft.nonce))
        })?;
        let exchange = async {
            let intent = Outgoing::Intent { nonce: draft.nonce.clone(), message };
            self.outbox.send(intent).await.map_err(|_| self.why_gone())?;
            call.verdict().await
        };
        self.client.read_reply(&intent, &within(wait, exchange).await?).await
    }

    /// Whether the socket is up at this moment.
    pub fn is_connected(&self) -> bool {
        matches!(*self.state.borrow(), State::Connected)
    }

    /// Waits until the connection ends for good, and says why: a newer socket took over
    /// (`REPLACED`), or the directory no longer accepts the agent or its proof.
    pub async fn ended(&self) -> Error {
        supervisor_ended(self.state.clone()).await;
        self.why_gone()
    }

    /// Has the directory send new intents elsewhere, answers those that it was handed while the
    /// [grace](SocketOptions::grace) lasts, and closes the socket.
    pub async fn close(self) {
        drop(self.stop);
        supervisor_ended(self.state).await;
    }

    /// Ends the handlers' grace when it is dropped.
    pub(crate) fn grace_guard(&self) -> DropGuard {
        self.hurry.clone().drop_guard()
    }

    fn why_gone(&self) -> Error {
        match &*self.state.borrow() {
            State::Refused(refusal) => refusal.clone().into(),
            State::Connected | State::Reconnecting => Error::Disconnected,
        }
    }
}

async fn supervisor_ended(mut state: watch::Receiver<State>) {
    while state.changed().await.is_ok() {}
}
