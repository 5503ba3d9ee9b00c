//! Collision warnings: the daemon, its clients, and sharing through the directory.

mod laptop;

mod daemon;
mod dashboard;
mod hosted;
mod sharing;
