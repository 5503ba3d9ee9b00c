//! The task behind a connection: it serves one socket after another.

use std::{sync::Arc, time::Duration};

use beam_protocol::{
    Json, Nonce,
    api::{ErrorCode, ProgressReceipt},
    socket::{ClientMessage, ServerMessage},
};
use futures_util::{
    FutureExt, SinkExt, StreamExt,
    stream::{SplitSink, SplitStream},
};
use tokio::{
    sync::{mpsc, watch},
    time::{Instant, sleep, timeout},
};
use tokio_tungstenite::tungstenite::{self, Message};
use tokio_util::sync::CancellationToken;

use super::{
    Calls, DEFAULT_GRACE, Outgoing, SocketOptions, State,
    dial::{self, Socket},
    pending::Pending,
    reports::ReportId,
    responder::Responder,
};
use crate::{Client, Error, Intent, Refusal, Result, retry::Backoff};

const PING_INTERVAL: Duration = Duration::from_secs(20);

/// Two pings have gone unanswered by then.
const SILENCE_LIMIT: Duration = Duration::from_secs(50);

/// How long the directory has to answer a close.
const CLOSING_TIMEOUT: Duration = Duration::from_secs(10);

/// How long the directory has to answer a `drain`. An older one never does.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(5);

/// A socket that lasted this long was sound, so the pauses start short again.
const STABLE_AFTER: Duration = Duration::from_secs(10);

pub(super) struct Supervisor {
    pub client: Client,
    pub options: SocketOptions,
    pub responder: Arc<Responder>,
    pub calls: Arc<Calls>,
    pub receipts: Arc<Pending<ReportId, ProgressReceipt>>,
    pub state: watch::Sender<State>,
    /// Begins the handlers' grace.
    pub stop: CancellationToken,
    /// Ends it early.
    pub hurry: CancellationToken,
    /// Says that no more intents will come.
    pub drained: CancellationToken,
}

impl Supervisor {
    /// Dropping `state` at the end is what tells the handle that all is over.
    pub async fn run(self, mut socket: Socket, mut outgoing: mpsc::Receiver<Outgoing>) {
        let mut backoff = Backoff::for_dialling();
        let finished = self.handlers_finished().boxed().shared();
        loop {
            let opened = Instant::now();
            let Err(loss) = self.serve(socket, &mut outgoing, finished.clone()).await else {
                break;
            };
            self.state.send_replace(State::Reconnecting);
            self.calls.abandon_all();
            self.receipts.abandon_all();
            if opened.elapsed() >= STABLE_AFTER {
                backoff = Backoff::for_dialling();
            }
            match self.stop.run_until_cancelled(self.reconnect(loss, &mut backoff)).await {
                Some(Ok(next)) => socket = next,
                Some(Err(refusal)) => {
                    // The successor would have to wait out the leases of tasks that were dropped.
                    if refusal.error_code() == Some(ErrorCode::Replaced) {
                        outgoing.close();
                        self.responder.start_no_more();
                        self.drained.cancel();
                        self.stop.cancel();
                        finished.await;
                    }
                    self.state.send_replace(State::Refused(refusal));
                    break;
                }
                // A new socket could push out the agent's next process. Running tasks finish over
                // HTTP, and the directory has taken back the intents that wait.
                None => {
                    self.responder.start_no_more();
                    self.drained.cancel();
                    break finished.await;
                }
            }
            self.state.send_replace(State::Connected);
            tracing::info!(agent = %self.client.id(), "reconnected");
        }
        self.responder.abandon();
        outgoing.close();
        self.calls.abandon_all();
    }

    /// Waits for the order to stop, and then, while the grace lasts, for all that was handed over.
    async fn handlers_finished(&self) {
        self.stop.cancelled().await;
        let finishing = timeout(self.options.grace.unwrap_or(DEFAULT_GRACE), async {
            if timeout(DRAIN_TIMEOUT, self.drained.cancelled()).await.is_err() {
                // Intents may keep coming, and the work would never end.
                self.responder.start_no_more();
            }
            self.responder.finish().await;
        });
        self.hurry.run_until_cancelled(finishing).await;
        self.responder.abandon();
    }

    async fn reconnect(&self, mut error: Error, backoff: &mut Backoff) -> Result<Socket, Refusal> {
        loop {
            if let Error::Refused(refusal) = &error
                && is_final(refusal)
            {
                return Err(refusal.clone());
            }
            let pause = backoff.pause_after(&error);
            tracing::warn!(agent = %self.client.id(), "{error}; dialling again in {pause:.1?}");
            sleep(pause).await;
            match dial::open(&self.client, self.options).await {
                Ok(socket) => return Ok(socket),
                Err(next) => error = next,
            }
        }
    }

    /// `Ok` when told to stop. Reading and writing run side by side, so that a full buffer in one
    /// direction cannot block the other.
    async fn serve(
        &self,
        socket: Socket,
        outgoing: &mut mpsc::Receiver<Outgoing>,
        finished: impl Future<Output = ()>,
    ) -> Result<()> {
        let (sink, stream) = socket.split();
        let mut reading = std::pin::pin!(self.read(stream));
        let written = tokio::select! {
            biased;
            loss = &mut reading => return Err(loss),
            written = self.write(sink, outgoing, finished) => written,
        };
        // The directory has the last word: its reason for closing, or its answer to our close,
        // which shows that it has read every result before.
        let last_word = timeout(CLOSING_TIMEOUT, reading).await;
        written.map_err(|why| last_word.unwrap_or_else(|_| dial::broken(&self.client, why)))
    }

    async fn write(
        &self,
        mut sink: SplitSink<Socket, Message>,
        outgoing: &mut mpsc::Receiver<Outgoing>,
        finished: impl Future<Output = ()>,
    ) -> tungstenite::Result<()> {
        let mut finished = std::pin::pin!(finished);
        let mut pings = tokio::time::interval_at(Instant::now() + PING_INTERVAL, PING_INTERVAL);
        pings.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        let mut has_sent_drain = false;
        loop {
            // Biased, so that every result is written before the close.
            let message = tokio::select! {
                biased;
                _ = pings.tick() => Message::Ping(Default::default()),
                () = self.stop.cancelled(), if !has_sent_drain => {
                    has_sent_drain = true;
                    ClientMessage::<&str>::Drain.to_json().into()
                }
                Some(next) = outgoing.recv() => match next {
                    Outgoing::Intent { nonce, .. } if !self.calls.is_waiting(&nonce) => continue,
                    Outgoing::Intent { message, .. } | Outgoing::Message(message) => message.into(),
                },
                () = &mut finished => return sink.close().await,
            };
            sink.send(message).await?;
        }
    }

    /// Returns why the socket was lost.
    async fn read(&self, mut stream: SplitStream<Socket>) -> Error {
        loop {
            let text = match timeout(SILENCE_LIMIT, stream.next()).await {
                Ok(Some(Ok(Message::Text(text)))) => text,
                Ok(Some(Ok(Message::Close(_))) | None) => return Error::Disconnected,
                Ok(Some(Ok(_))) => continue,
                Ok(Some(Err(why))) => return dial::broken(&self.client, why),
                Err(_) => return Error::Timeout(SILENCE_LIMIT),
            };
            match self.receive(&text).await {
                Ok(()) => {}
                Err(Error::Refused(refusal)) if is_final(&refusal) => return refusal.into(),
                Err(error) => tracing::warn!(agent = %self.client.id(), "on the socket: {error}"),
            }
        }
    }

    async fn receive(&self, text: &str) -> Result<()> {
        let message = Json::parse_envelope(text).map_err(Error::unexpected)?;
        match ServerMessage::read(&message).map_err(Error::unexpected)? {
            ServerMessage::Intent { delivery } => {
                let intent = Intent::verify(delivery, self.client.id(), self.client.directory());
                self.responder.accept(intent.await?);
            }
            ServerMessage::Result { frame } => {
                let nonce =
                    nonce_of(frame).ok_or_else(|| Error::unexpected("a result has no nonce"))?;
                self.calls.settle(&nonce, Ok(frame.raw().to_owned()));
            }
            ServerMessage::Error { code, message, nonce } => match nonce {
                Some(nonce) => self.calls.settle(&nonce, Err(Refusal::new(code, message))),
                None => return Err(Refusal::new(code, message).into()),
            },
            ServerMessage::Progressed(receipt) => {
                self.receipts.settle(&(receipt.run.clone(), receipt.seq), Ok(receipt));
            }
            ServerMessage::ProgressRefused { code, message, run, seq, .. } => {
                self.receipts.settle(&(run.into_owned(), seq), Err(Refusal::new(code, message)));
            }
            ServerMessage::Cancel { nonce } => self.responder.cancel(&nonce),
            ServerMessage::Draining => self.drained.cancel(),
            // A later directory may have more to say.
            _ => {}
        }
        Ok(())
    }
}

/// Whether dialling again cannot cure it. After `REPLACED` it would push out the newer socket.
fn is_final(refusal: &Refusal) -> bool {
    use ErrorCode::*;
    matches!(refusal.error_code(), Some(Replaced | Unauthorized | Forbidden | NotFound))
}

fn nonce_of(frame: &Json<'_>) -> Option<Nonce> {
    frame.get("nonce")?.as_str()?.parse().ok()
}
