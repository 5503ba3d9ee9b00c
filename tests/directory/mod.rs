//! Agents, proofs, domains and trust, and the server around them.

mod api_keys;
mod bad_input;
mod domains;
mod limits;
mod outage;
mod registration;
mod signed_bodies;
