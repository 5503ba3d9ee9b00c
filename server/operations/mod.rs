//! What an operator does from outside a running server: check it, back it up and restore it.

mod backup;
mod doctor;
mod health;
mod restore;
mod store;

pub use self::{
    backup::{back_up, back_up_to_file},
    doctor::{Finding, Verdict, examine},
    health::check_health,
    restore::restore,
    store::Location,
};
