//! How a socket shows whose it is, and how it stops being believed.

use std::time::Duration;

use beam_protocol::Json;
use serde_json::json;

use super::{
    Sockets,
    inbound::Done,
    session::{Session, Step},
    wire::Closure,
};
use crate::{
    agents::{self, Presence},
    auth::{Proof, Purpose},
    platform::{
        error::{Code, Refusal, Result},
        limits::check_room,
    },
    trust::Slot,
};

const RECHECK_PAUSE: Duration = Duration::from_millis(250);

#[derive(Debug, Clone, Copy)]
pub enum Standing {
    /// It may send signed intents, and is handed none.
    Bare,
    /// Bare, but let in by `--allow-unproven`.
    Assumed,
    Proven(Proof),
}

impl Standing {
    pub fn receives(self) -> bool {
        !matches!(self, Self::Bare)
    }

    pub fn proof(self) -> Option<Proof> {
        if let Self::Proven(proof) = self { Some(proof) } else { None }
    }
}

impl Session {
    pub(super) async fn greet(&mut self) -> Step {
        let admitted = match self.terms.proof {
            Some(proof) => self.prove(proof).await,
            None => self.assume_if_allowed().await,
        };
        admitted.map_err(|refusal| self.withdraw(&refusal))?;
        self.announce();
        Ok(())
    }

    pub(super) async fn hello(&mut self, body: &Json<'_>) -> Result<()> {
        let (Sockets { platform, auth, .. }, challenge) = (&*self.sockets, self.challenge_text());
        if self.standing.proof().is_some() {
            platform.limits.requests.charge(&self.peer.ip.into())?;
        }
        let signer = auth.accept_signed(
            body,
            &self.account.beam_id,
            Purpose::Hello { challenge: &challenge },
        );
        let signer = platform.db.unless_away(signer).await?;
        self.prove(Proof::signed_by(&signer.public_key)).await?;
        self.announce();
        Ok(())
    }

    /// A socket that is proven already keeps its proof and its place.
    pub(super) async fn prove(&mut self, proof: Proof) -> Result<()> {
        if self.standing.proof().is_some() {
            return Ok(());
        }
        // The line is on the switchboard by now, so a later change cannot go unnoticed.
        let (platform, auth) = (&self.sockets.platform, &self.sockets.auth);
        platform.db.unless_away(auth.recheck(&self.account.beam_id, Some(proof))).await?;
        if self.terms.shared {
            let pool = self.sockets.intents.relay.switchboard.local_reach(&self.account.beam_id);
            check_room(pool.sockets as i64, "sockets on one node")?;
        }
        self.peer.connection.mark_proven();
        self.last_beat = Some(Slot::at(platform.clock.now()));
        self.sockets.trust.socket_proven(self.account.id);
        self.seat(Standing::Proven(proof));
        Ok(())
    }

    async fn assume_if_allowed(&mut self) -> Result<()> {
        let (platform, trust) = (&self.sockets.platform, &self.sockets.trust);
        if !platform.config.allow_unproven {
            return Ok(());
        }
        let ever_proved = platform.db.unless_away(async {
            trust.flush().await?;
            agents::store::has_proven_socket(platform.db.pool(), self.account.id).await
        });
        let ever_proved = ever_proved.await?;
        let now = self.sockets.intents.relay.switchboard.of(&self.account.beam_id);
        if !ever_proved && (!now.connected || now.unproven_socket) {
            self.seat(Standing::Assumed);
        }
        Ok(())
    }

    fn seat(&mut self, standing: Standing) {
        self.standing = standing;
        let switchboard = &self.sockets.intents.relay.switchboard;
        switchboard.seat(
            &self.account.beam_id,
            &self.line,
            self.terms.shared,
            standing.proof().is_none(),
        );
        self.look_for_mail(true);
    }

    /// During an outage the socket stays: it is doubted again when the database is back.
    pub(super) async fn recheck(&mut self) -> Step {
        let (platform, auth) = (&self.sockets.platform, &self.sockets.auth);
        let rechecked = auth.recheck(&self.account.beam_id, self.standing.proof());
        match platform.db.unless_away(rechecked).await {
            // The news of mail may have been missed along with that of a change.
            Ok(_) => self.look_for_mail(false),
            Err(refusal) if refusal.code != Code::Unavailable => {
                return Err(self.withdraw(&refusal));
            }
            Err(_) if platform.db.is_reachable() => {
                self.line.doubt();
                tokio::time::sleep(RECHECK_PAUSE).await;
            }
            Err(_) => {}
        }
        Ok(())
    }

    fn withdraw(&mut self, why: &Refusal) -> Closure {
        self.complain(why, None);
        Closure::Withdrawn
    }

    fn look_for_mail(&mut self, new_socket: bool) {
        if self.standing.receives() {
            let (mailbox, account) = (self.sockets.intents.mailbox.clone(), self.account.clone());
            self.commits.add(0, async move {
                mailbox.look_for_mail(&account, new_socket).await;
                Done::Nothing
            });
        }
    }

    fn announce(&mut self) {
        let (id, proven) = (&self.account.beam_id, self.standing.receives());
        let message = json!({ "type": "connected", "beamId": id, "proven": proven, "challenge": self.challenge_text() });
        self.wire.send(message.to_string());
    }

    fn challenge_text(&self) -> String {
        format!("{:032x}", self.challenge)
    }
}
