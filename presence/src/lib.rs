//! Collision warnings for agents that work in one repository.

pub mod home;
pub mod wire;
