//! The doors for other ecosystems, each tried with that ecosystem's own tools.

pub mod a2a;
mod ard;
mod fuzz;
pub mod mcp;
pub mod python;
