//! The ways in. A door speaks one protocol and holds no rule of its own: it calls the directory's
//! services and delivery's [`Broker`](crate::delivery::Broker), and never another door.

pub mod a2a;
pub mod admin;
pub mod ard;
pub mod console;
pub mod mcp;
pub mod peers;
pub mod rest;
pub mod socket;
pub mod status;
