//! The real binary, as someone at a terminal uses it.

mod accounts;
mod bench;
mod first_steps;
mod identity;
mod listen;
mod mail;
mod reading;
mod tasks;
pub mod terminal;

use self::terminal::Terminal;
