//! Agents, proofs, domains and trust, and the server around them.

mod outage;
