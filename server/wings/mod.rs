//! Optional protocols that are built on the core. Only `app` imports a wing, and a wing reads no
//! table but its own.

pub mod knowledge;
pub mod presence;
pub mod social;
