//! The life of one socket.

use std::{pin::pin, sync::Arc};

use beam_protocol::{MAX_MESSAGE_BYTES, PayloadName};
use futures_util::future::OptionFuture;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::{
    Sockets,
    inbound::FinishedWork,
    proof::AuthState,
    stream::{CloseReason, Stream},
    work_set::WorkSet,
};
use crate::{
    delivery::{Outbox, OutboxEvent, Outgoing},
    directory::{agents::Account, auth::Proof, trust::UptimeSlot},
    platform::{
        error::{Because, ErrorCode},
        http::Peer,
    },
};

/// Past either, a further live intent is refused.
const MAX_IN_FLIGHT: usize = 4096;
const MAX_BYTES_IN_FLIGHT: usize = 16 << 20;

/// Past either, the socket is not read until the database has caught up.
const MAX_COMMITS: usize = 1024;
const MAX_BYTES_IN_COMMITS: usize = 4 << 20;

const MISSED_PINGS_ALLOWED: u8 = 2;
const RECIPIENT_SENT_TOO_MUCH: &str = "the recipient's socket was closed for a message over the \
    limit of 262144 bytes, which may have been a result that is too large";
const _: () = assert!(MAX_MESSAGE_BYTES == 262_144, "RECIPIENT_SENT_TOO_MUCH names the limit");

/// `Err` closes the socket.
pub type KeepOpen = Result<(), CloseReason>;

/// What the client asked for when it connected.
pub struct SocketOptions {
    pub shared: bool,
    pub max_frame: usize,
    pub proof: Option<Proof>,
}

pub struct Session {
    pub(super) sockets: Arc<Sockets>,
    pub(super) stream: Stream,
    pub(super) account: Arc<Account>,
    pub(super) peer: Peer,
    pub(super) options: SocketOptions,
    pub(super) outbox: Arc<Outbox>,
    pub(super) auth: AuthState,
    pub(super) challenge: u128,
    /// Live intents, which wait for another agent.
    pub(super) live: WorkSet<FinishedWork>,
    /// Results, progress and mail, which wait only for the database.
    pub(super) commits: WorkSet<FinishedWork>,
    /// Cancelled once the progress that it has sent so far is committed or refused.
    pub(super) progress_done: Option<CancellationToken>,
    /// The socket has had more refusals than its address may make requests.
    pub(super) throttled: bool,
    unanswered_pings: u8,
    pub(super) last_beat: Option<UptimeSlot>,
}

impl Session {
    pub fn new(
        sockets: Arc<Sockets>,
        stream: Stream,
        account: Arc<Account>,
        peer: Peer,
        options: SocketOptions,
    ) -> Self {
        Self {
            outbox: Outbox::new(options.max_frame, stream.allowance()),
            auth: AuthState::Unproven,
            challenge: rand::random(),
            live: WorkSet::new(MAX_IN_FLIGHT, MAX_BYTES_IN_FLIGHT),
            commits: WorkSet::new(MAX_COMMITS, MAX_BYTES_IN_COMMITS),
            progress_done: None,
            throttled: false,
            unanswered_pings: 0,
            last_beat: None,
            sockets,
            stream,
            account,
            peer,
            options,
        }
    }

    /// Not an `async fn`, which would keep room for a second copy of `self` in every socket.
    #[expect(clippy::manual_async_fn)]
    pub fn run(mut self) -> impl Future<Output = ()> {
        async move {
            metrics::gauge!("beam_sockets").increment(1);
            self.sockets.broker.add_socket(&self.account.beam_id, &self.outbox);
            let Err(reason) = self.serve().await;
            metrics::gauge!("beam_sockets").decrement(1);
            metrics::counter!("beam_sockets_closed_total", "reason" => <&str>::from(reason))
                .increment(1);
            Box::pin(self.end(reason)).await;
        }
    }

    /// Rare and large steps are boxed, so that an idle socket needs no room for them.
    async fn serve(&mut self) -> Result<std::convert::Infallible, CloseReason> {
        Box::pin(self.greet()).await?;
        let (sockets, outbox) = (self.sockets.clone(), self.outbox.clone());
        let interval = sockets.platform.config.ping_interval;
        // A token of its own, so that the sockets do not all contend for one list of waiters.
        let mut closing = pin!(sockets.platform.tasks.closing.child_token().cancelled_owned());
        let mut ping = pin!(sleep_until(sockets.first_ping()));
        let expiring = self.options.proof.filter(|proof| proof.expires_at().is_some());
        let mut expiry =
            OptionFuture::from(expiring.map(|it| Box::pin(sockets.auth.expiry_of(it))));
        loop {
            let may_read = self.commits.has_room();
            tokio::select! {
                biased;
                Some(done) = self.commits.next() => self.report(done).await,
                Some(done) = self.live.next() => self.report(done).await,
                () = &mut closing => return Err(CloseReason::ShuttingDown),
                Some(why) = &mut expiry => return Err(self.withdraw(&why)),
                event = outbox.next_event(self.stream.has_room()) => self.handle(event).await?,
                heard = self.stream.exchange(may_read) => if let Some(message) = heard? {
                    self.unanswered_pings = 0;
                    self.beat();
                    Box::pin(self.receive(message)).await;
                },
                () = &mut ping => {
                    let next = ping.deadline() + interval;
                    // After a long pause, the pings that were missed are not the client's fault.
                    ping.as_mut().reset(if next > Instant::now() { next } else { sockets.first_ping() });
                    self.ping()?;
                }
            }
        }
    }

    async fn handle(&mut self, event: OutboxEvent) -> KeepOpen {
        let (platform, clock) = (&self.sockets.platform, &self.sockets.platform.clock);
        match event {
            OutboxEvent::Send(Outgoing::Text(message)) => self.stream.send(message),
            OutboxEvent::Send(Outgoing::Intent { handover, until }) if clock.instant() < until => {
                self.stream.send(handover.to_json(platform, PayloadName::Payload));
            }
            OutboxEvent::Send(Outgoing::Intent { .. }) | OutboxEvent::Mail => {}
            OutboxEvent::ReauthRequested => Box::pin(self.recheck()).await?,
            OutboxEvent::Replaced => {
                let message = "a newer socket of this agent has taken over: to run several, \
                    open each with shared=1";
                self.send_error(&ErrorCode::Replaced.because(message), None);
                return Err(CloseReason::Replaced);
            }
        }
        Ok(())
    }

    fn ping(&mut self) -> KeepOpen {
        if self.unanswered_pings >= MISSED_PINGS_ALLOWED {
            return Err(CloseReason::Silent);
        }
        self.unanswered_pings += 1;
        self.stream.ping();
        Ok(())
    }

    /// One beat fills a slot of uptime, so more would only be more to write.
    fn beat(&mut self) {
        let slot = Some(UptimeSlot::at(self.sockets.platform.clock.now()));
        if self.auth.may_receive() && self.last_beat != slot {
            self.last_beat = slot;
            self.sockets.trust.beat(self.account.id, None, None);
        }
    }

    async fn end(mut self, reason: CloseReason) {
        let too_large = (reason == CloseReason::TooLarge).then_some(RECIPIENT_SENT_TOO_MUCH);
        if too_large.is_some() {
            let message = format!("a message may have {MAX_MESSAGE_BYTES} bytes: send less");
            self.send_error(&ErrorCode::TooLarge.because(message), None);
            tracing::info!(agent = %self.account.beam_id, "a message too large has closed a socket");
        }

        let Self { sockets, stream, account, peer, outbox, mut live, mut commits, .. } = self;
        let remove =
            sockets.broker.remove_socket(&account.beam_id, &outbox, too_large, commits.finish());
        // The intents that it sent run to their end, so that their outcomes can be asked for.
        tokio::join!(remove, stream.close(reason), live.finish());
        drop(peer);
    }
}
