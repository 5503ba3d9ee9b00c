//! The `beacon` commands: with each other, with a directory, and with the real `beacon-skill`.

mod canonical;
mod cards;
mod directory;
mod home;
mod keys;
mod listeners;
mod payments;
mod walk;

use self::home::{Home, Listener};
