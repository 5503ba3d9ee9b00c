//! Agreements between two agents, either of which may push back on the other.
//!
//! An [`AccordStep`] is what an envelope says, an [`Accord`] is where the steps so far have led,
//! and an [`AccordRecord`] is a notary's signed account of them that anyone can check.

mod machine;
mod record;
mod step;

pub use machine::{Accord, State};
pub use record::{AccordRecord, Event};
pub use step::{AccordId, AccordIdError, AccordStep, Action, ActionKind, Severity, Terms};
