//! Who the agents are: their accounts, keys, domains, orgs and trust. Nothing here knows how an
//! intent travels.

pub mod accounts;
pub mod agents;
pub mod auth;
pub mod domains;
pub mod federation_key;
pub mod keys;
pub mod orgs;
pub mod reports;
pub mod trust;
