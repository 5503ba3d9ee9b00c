//! Who may do what to an accord, and the hash chain that its steps build.

use serde::{Deserialize, Serialize};

use super::{AccordId, AccordStep, ActionKind};
use crate::beacon::{BeaconId, Reason, Rejection, canonical::sha256_hex};

/// Where an accord stands.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum State {
    /// It waits for the invited party.
    Proposed,
    /// It holds.
    Active,
    /// It holds, and a challenge waits for its answer.
    Challenged,
    /// It is over.
    Dissolved,
}

/// All that is needed to judge an accord's next step.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Accord {
    /// Its name on the wire.
    pub id: AccordId,
    /// Who proposed it.
    pub proposer: BeaconId,
    /// Who was invited.
    pub peer: BeaconId,
    /// Where it stands.
    pub state: State,
    /// Who pushed back, while it is challenged.
    pub challenger: Option<BeaconId>,
    /// The head of the chain, in hex.
    pub history_hash: String,
}

impl Accord {
    /// The accord that `by` opens with `step`.
    pub fn propose(by: BeaconId, step: &AccordStep) -> Result<Self, Rejection> {
        let id = step.accord_id;
        if step.action.kind() != ActionKind::Propose {
            return Err(Reason::UnknownAccord.because(format!("{id} has not been proposed")));
        }
        if step.peer == by {
            return Err(Reason::IllegalStep.because("an accord takes two agents"));
        }
        Ok(Self {
            id,
            proposer: by,
            peer: step.peer,
            state: State::Proposed,
            challenger: None,
            history_hash: sha256_hex(&format!("genesis:{id}")),
        })
    }

    /// Takes the step that `by` signed and that arrived at `received_at`, in Unix seconds.
    /// A refused step changes nothing.
    pub fn apply(
        &mut self,
        by: BeaconId,
        step: &AccordStep,
        received_at: i64,
    ) -> Result<(), Rejection> {
        let id = self.id;
        if step.accord_id != id {
            return Err(Reason::UnknownAccord.because(format!("the step is not about {id}")));
        }
        let Some(event) = step.action.event(by) else {
            return Err(Reason::AccordExists.because(format!("{id} has been proposed already")));
        };
        // A step names its peer, so that it cannot count for a namesake accord with someone else.
        if self.counterpart(by) != Some(step.peer) {
            let detail = format!("{id} is not between {by} and {}", step.peer);
            return Err(Reason::NotAParty.because(detail));
        }
        self.state = self.state_after(by, step.action.kind())?;
        self.challenger = (self.state == State::Challenged).then_some(by);
        self.history_hash = sha256_hex(&format!("{}:{event}:{received_at}", self.history_hash));
        Ok(())
    }

    /// The other party, if `party` is one.
    pub fn counterpart(&self, party: BeaconId) -> Option<BeaconId> {
        if party == self.proposer {
            return Some(self.peer);
        }
        (party == self.peer).then_some(self.proposer)
    }

    fn state_after(&self, by: BeaconId, action: ActionKind) -> Result<State, Rejection> {
        let illegal = |detail: &str| Err(Reason::IllegalStep.because(detail));
        match (self.state, action) {
            (State::Dissolved, _) => illegal("the accord is dissolved"),
            (_, ActionKind::Dissolve) => Ok(State::Dissolved),
            (State::Proposed, ActionKind::Accept) if by == self.proposer => {
                illegal("only the invited party can accept")
            }
            (State::Challenged, ActionKind::Acknowledge) if self.challenger == Some(by) => {
                illegal("only the challenged party can acknowledge")
            }
            (State::Proposed, ActionKind::Accept)
            | (State::Challenged, ActionKind::Acknowledge) => Ok(State::Active),
            (State::Active, ActionKind::Pushback) => Ok(State::Challenged),
            (state, action) => illegal(&format!("no {action} while the accord is {state}")),
        }
    }
}
