//! What breaks in each kind of run. A run goes round its list for as many faults as it has.

use self::Fault::*;
use super::network::Side::{self, *};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    KillNode,
    CrashPostgres,
    CutPostgres,
    DropRecipient,
    StallRecipient,
    KillNats,
    FailOver,
    LockIntents,
    StepClock,
    CutLink,
    FreezeLink,
}

pub const ONE_NODE: [(Fault, Side); 8] = [
    (KillNode, Recipients),
    (CrashPostgres, Recipients),
    (CutPostgres, Recipients),
    (DropRecipient, Recipients),
    (StallRecipient, Recipients),
    (FailOver, Recipients),
    (LockIntents, Recipients),
    (StepClock, Recipients),
];

/// The short run gets only to the first of them. The link's come twice, since each has three ways.
pub const TWO_DIRECTORIES: [(Fault, Side); 18] = [
    (KillNode, Senders),
    (KillNode, Recipients),
    (CutLink, Senders),
    (FreezeLink, Senders),
    (CrashPostgres, Senders),
    (CrashPostgres, Recipients),
    (DropRecipient, Recipients),
    (CutLink, Senders),
    (StallRecipient, Recipients),
    (FreezeLink, Senders),
    (CutPostgres, Senders),
    (CutPostgres, Recipients),
    (FailOver, Senders),
    (FailOver, Recipients),
    (LockIntents, Senders),
    (LockIntents, Recipients),
    (StepClock, Senders),
    (StepClock, Recipients),
];
