//! The real binary, as someone at a terminal uses it.

mod accounts;
mod apply;
mod bench;
mod federation;
mod first_steps;
mod identity;
mod listen;
mod mail;
mod orgs;
mod reading;
mod sealed;
mod tasks;
pub mod terminal;

use self::terminal::Terminal;
