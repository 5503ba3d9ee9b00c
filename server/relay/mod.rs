//! Live delivery.

mod switchboard;

pub use switchboard::Switchboard;
