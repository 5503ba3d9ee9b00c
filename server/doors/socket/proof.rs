//! How a socket shows whose it is, and how it stops being believed.

use std::time::Duration;

use beam_protocol::{Json, socket::ServerMessage};

use super::{
    Sockets,
    inbound::FinishedWork,
    session::{KeepOpen, Session},
    stream::CloseReason,
};
use crate::{
    directory::{
        auth::{Proof, Purpose},
        trust::UptimeSlot,
    },
    platform::{
        error::{ErrorCode, Refusal, Result},
        limits::check_room,
    },
};

const RECHECK_PAUSE: Duration = Duration::from_millis(250);

#[derive(Debug, Clone, Copy)]
pub enum AuthState {
    /// The socket may send signed intents, and is handed none.
    Unproven,
    /// The socket has shown no proof, but `--allow-unproven` lets it receive. All that it sends
    /// must be signed, results too.
    Assumed,
    Proven(Proof),
}

impl AuthState {
    /// Whether the socket is handed intents and may answer them. This is no proof.
    pub fn may_receive(self) -> bool {
        !matches!(self, Self::Unproven)
    }

    pub fn proof(self) -> Option<Proof> {
        if let Self::Proven(proof) = self { Some(proof) } else { None }
    }
}

impl Session {
    pub(super) async fn greet(&mut self) -> KeepOpen {
        let authenticated = match self.options.proof {
            Some(proof) => self.prove(proof).await,
            None => self.assume_if_allowed().await,
        };
        authenticated.map_err(|refusal| self.withdraw(&refusal))?;
        self.send_connected();
        Ok(())
    }

    pub(super) async fn hello(&mut self, body: &Json<'_>) -> Result<()> {
        let (Sockets { platform, auth, .. }, challenge) = (&*self.sockets, self.challenge_text());
        if self.auth.proof().is_some() {
            platform.limits.requests.charge(&self.peer.ip.into())?;
        }
        let signer = auth.accept_signed(
            body,
            &self.account.beam_id,
            Purpose::Hello { challenge: &challenge },
        );
        let signer = platform.db.cancel_on_outage(signer).await?;
        self.prove(Proof::signed_by(&signer.public_key)).await?;
        self.send_connected();
        Ok(())
    }

    /// A socket that is proven already keeps its proof and its place.
    pub(super) async fn prove(&mut self, proof: Proof) -> Result<()> {
        if self.auth.proof().is_some() {
            return Ok(());
        }
        // The socket is registered by now, so a change after this check will ask for another.
        let (platform, auth) = (&self.sockets.platform, &self.sockets.auth);
        platform.db.cancel_on_outage(auth.recheck(&self.account.beam_id, Some(proof))).await?;
        if self.options.shared {
            let pool = self.sockets.broker.receiving_sockets(&self.account.beam_id);
            check_room(pool as i64, "sockets on one node")?;
        }
        let (agent, ip) = (&self.account.beam_id, self.peer.ip);
        self.peer.connection.mark_proven(ip, agent)?;
        self.stream.charge_to(platform.memory.of_agent(agent, Some(ip.into())))?;
        self.outbox.charge_to(self.stream.allowance());
        self.last_beat = Some(UptimeSlot::at(platform.clock.now()));
        self.sockets.trust.socket_proven(self.account.id);
        self.start_receiving(AuthState::Proven(proof));
        Ok(())
    }

    async fn assume_if_allowed(&mut self) -> Result<()> {
        let Sockets { platform, agents, trust, .. } = &*self.sockets;
        if !platform.config.allow_unproven {
            return Ok(());
        }
        let ever_proved = platform.db.cancel_on_outage(async {
            trust.flush().await?;
            agents.has_proven_socket(self.account.id).await
        });
        let ever_proved = ever_proved.await?;
        let now = agents.connections().connectivity(&self.account.beam_id);
        if !ever_proved && (!now.connected || now.unproven_socket) {
            self.start_receiving(AuthState::Assumed);
        }
        Ok(())
    }

    fn start_receiving(&mut self, auth: AuthState) {
        self.auth = auth;
        let (agent, assumed) = (&self.account.beam_id, auth.proof().is_none());
        self.sockets.broker.start_receiving(agent, &self.outbox, self.options.shared, assumed);
        self.look_for_mail(true);
    }

    /// During an outage the socket stays: it is checked again when the database is back.
    pub(super) async fn recheck(&mut self) -> KeepOpen {
        let (platform, auth) = (&self.sockets.platform, &self.sockets.auth);
        let rechecked = auth.recheck(&self.account.beam_id, self.auth.proof());
        match platform.db.cancel_on_outage(rechecked).await {
            // The news of mail may have been missed along with that of a change.
            Ok(_) => self.look_for_mail(false),
            Err(refusal) if refusal.code != ErrorCode::Unavailable => {
                return Err(self.withdraw(&refusal));
            }
            Err(_) if platform.db.is_reachable() => {
                self.outbox.request_reauth();
                tokio::time::sleep(RECHECK_PAUSE).await;
            }
            Err(_) => {}
        }
        Ok(())
    }

    pub(super) fn withdraw(&mut self, why: &Refusal) -> CloseReason {
        self.send_error(why, None);
        CloseReason::Withdrawn
    }

    fn look_for_mail(&mut self, new_socket: bool) {
        if self.auth.may_receive() {
            let (broker, account) = (self.sockets.broker.clone(), self.account.clone());
            self.commits.add(0, async move {
                broker.look_for_mail(&account, new_socket).await;
                FinishedWork::Nothing
            });
        }
    }

    fn send_connected(&mut self) {
        self.send(&ServerMessage::Connected {
            beam_id: self.account.beam_id.clone(),
            receives: self.auth.may_receive(),
            challenge: Some(self.challenge_text().into()),
        });
    }

    fn challenge_text(&self) -> String {
        format!("{:032x}", self.challenge)
    }
}
