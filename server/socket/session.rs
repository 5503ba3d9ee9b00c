//! The life of one socket.

use std::{pin::pin, sync::Arc};

use beam_protocol::{Delivery, PayloadName};
use tokio::time::{Instant, sleep_until};
use tokio_tungstenite::tungstenite::Message;

use super::{
    Sockets,
    inbound::Done,
    pending::Pending,
    proof::Standing,
    wire::{Closure, Wire},
};
use crate::{
    agents::Account,
    auth::Proof,
    platform::{error::Code, http::Peer},
    relay::{Line, LineEvent, Outgoing},
    trust::Slot,
};

/// Past either, a further live intent is refused.
const MAX_IN_FLIGHT: usize = 4096;
const MAX_BYTES_IN_FLIGHT: usize = 16 << 20;

/// Past either, the socket is not read until the database has caught up.
const MAX_COMMITS: usize = 1024;
const MAX_BYTES_IN_COMMITS: usize = 4 << 20;

const MISSED_PINGS_ALLOWED: u8 = 2;

pub type Step = Result<(), Closure>;

/// What the client asked for when it connected.
pub struct Terms {
    pub shared: bool,
    pub max_frame: usize,
    pub proof: Option<Proof>,
}

pub struct Session {
    pub(super) sockets: Arc<Sockets>,
    pub(super) wire: Wire,
    pub(super) account: Arc<Account>,
    pub(super) peer: Peer,
    pub(super) terms: Terms,
    pub(super) line: Arc<Line>,
    pub(super) standing: Standing,
    pub(super) challenge: u128,
    /// Live intents, which wait for another agent.
    pub(super) flights: Pending<Done>,
    /// Results and mail, which wait only for the database.
    pub(super) commits: Pending<Done>,
    /// It has had more refusals than its address may make requests.
    pub(super) throttled: bool,
    unanswered_pings: u8,
    pub(super) last_beat: Option<Slot>,
}

impl Session {
    pub fn new(
        sockets: Arc<Sockets>,
        wire: Wire,
        account: Arc<Account>,
        peer: Peer,
        terms: Terms,
    ) -> Self {
        Self {
            line: Line::new(terms.max_frame),
            standing: Standing::Bare,
            challenge: rand::random(),
            flights: Pending::new(MAX_IN_FLIGHT, MAX_BYTES_IN_FLIGHT),
            commits: Pending::new(MAX_COMMITS, MAX_BYTES_IN_COMMITS),
            throttled: false,
            unanswered_pings: 0,
            last_beat: None,
            sockets,
            wire,
            account,
            peer,
            terms,
        }
    }

    /// Not an `async fn`, which would keep room for a second copy of `self` in every socket.
    #[expect(clippy::manual_async_fn)]
    pub fn run(mut self) -> impl Future<Output = ()> {
        async move {
            metrics::gauge!("beam_sockets").increment(1);
            self.sockets.intents.relay.switchboard.add_bare(&self.account.beam_id, &self.line);
            let Err(closure) = self.converse().await;
            metrics::gauge!("beam_sockets").decrement(1);
            metrics::counter!("beam_sockets_closed_total", "reason" => <&str>::from(closure))
                .increment(1);
            Box::pin(self.end(closure)).await;
        }
    }

    /// Rare and large steps are boxed, so that an idle socket needs no room for them.
    async fn converse(&mut self) -> Result<std::convert::Infallible, Closure> {
        Box::pin(self.greet()).await?;
        let (sockets, line) = (self.sockets.clone(), self.line.clone());
        let interval = sockets.platform.config.ping_interval;
        // A token of its own, so that the sockets do not all contend for one list of waiters.
        let mut closing = pin!(sockets.platform.tasks.closing.child_token().cancelled_owned());
        let mut ping = pin!(sleep_until(sockets.first_ping()));
        loop {
            let may_read = self.commits.has_room();
            tokio::select! {
                biased;
                Some(done) = self.commits.next() => self.report(done).await,
                Some(done) = self.flights.next() => self.report(done).await,
                () = &mut closing => return Err(Closure::ShuttingDown),
                event = line.next_event(self.wire.has_room()) => self.handle(event).await?,
                heard = self.wire.exchange(may_read) => if let Some(message) = heard? {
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

    async fn handle(&mut self, event: LineEvent) -> Step {
        let (platform, now) = (&self.sockets.platform, self.sockets.platform.clock.now());
        match event {
            LineEvent::Send(Outgoing::Text(message)) => self.wire.send(message),
            LineEvent::Send(Outgoing::Intent { intent, until }) if now < until => {
                let delivery = Delivery::new(&intent, &platform.key.secret, now);
                self.wire.send(delivery.to_json(PayloadName::Payload));
            }
            LineEvent::Send(Outgoing::Intent { .. }) | LineEvent::Mail => {}
            LineEvent::Doubted => Box::pin(self.recheck()).await?,
            LineEvent::Replaced => {
                let message = "a newer socket of this agent has taken over: to run several, \
                    open each with shared=1";
                self.complain(&Code::Replaced.because(message), None);
                return Err(Closure::Replaced);
            }
        }
        Ok(())
    }

    fn ping(&mut self) -> Step {
        if self.unanswered_pings >= MISSED_PINGS_ALLOWED {
            return Err(Closure::Silent);
        }
        self.unanswered_pings += 1;
        self.wire.send(Message::Ping(Default::default()));
        Ok(())
    }

    /// One beat fills a slot of uptime, so more would only be more to write.
    fn beat(&mut self) {
        let slot = Some(Slot::at(self.sockets.platform.clock.now()));
        if self.standing.receives() && self.last_beat != slot {
            self.last_beat = slot;
            self.sockets.trust.beat(self.account.id, None, None);
        }
    }

    async fn end(self, closure: Closure) {
        let Self { sockets, wire, account, peer, line, mut flights, mut commits, .. } = self;
        sockets.intents.relay.switchboard.remove(&account.beam_id, &line);
        let settle = async {
            // Results that came just before the close must not lose the race to its failures.
            commits.finish().await;
            line.ended.cancel();
            sockets.intents.mailbox.socket_closed(&account.beam_id);
        };
        // Its own intents run to their end, so that their outcomes are there to be asked for.
        tokio::join!(settle, wire.close(closure), flights.finish());
        drop(peer);
    }
}
