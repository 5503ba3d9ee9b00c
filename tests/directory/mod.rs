//! Agents, proofs, domains and trust, and the server around them.

mod api_keys;
mod bad_input;
mod domains;
mod final_slash;
mod heartbeats;
mod limits;
mod outage;
mod process;
mod registration;
mod search;
mod search_by_meaning;
mod search_by_need;
mod search_freshness;
mod session_tokens;
mod signed_bodies;
mod trust;
