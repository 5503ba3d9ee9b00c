//! The doors for other ecosystems, each tried with that ecosystem's own tools.

mod a2a;
mod ard;
mod fuzz;
mod mcp;
pub mod python;
