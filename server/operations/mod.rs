//! What an operator does from outside a running server: check it, back it up and restore it, and
//! read the file of an org.

mod backup;
mod causes;
mod doctor;
mod health;
mod org_file;
mod programs;
mod restore;
mod store;

pub use self::{
    backup::{back_up, back_up_to_file},
    causes::with_causes,
    doctor::{Finding, Verdict, examine},
    health::check_health,
    org_file::{Mistake, OrgFile, StatedAgent, StatedRule},
    restore::restore,
    store::Location,
};
