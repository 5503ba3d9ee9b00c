//! Collision warnings for agents that work in one repository.

pub mod daemon;
pub mod home;
mod rules;
mod sharing;
pub mod wire;
