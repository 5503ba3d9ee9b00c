//! The `beacon` commands: with each other, with a directory, and with the real `beacon-skill`.

mod bottube;
mod canonical;
mod cards;
mod directory;
mod home;
mod inbox;
mod keys;
mod listeners;
mod moltbook;
mod payments;
mod site;
mod spellings;
mod walk;

use self::home::{Home, Listener};
