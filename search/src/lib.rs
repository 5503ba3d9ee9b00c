//! An index of the listed agents, in memory. It does no I/O.
//!
//! Each agent has a *slot*, a small number. Words, capabilities, orgs and the three-byte pieces of
//! names each lead to the slots that have them, their *postings*. A changed profile gets a new slot,
//! so postings only grow at their end, and the slots that are left behind are swept out together.
//!
//! [`Index::page`] gives the agents that pass a [`Filter`] in a fixed order, and [`Index::rank`]
//! gives them by how well they suit a [`Need`].

mod best;
mod filter;
mod index;
mod need;
mod paging;
mod postings;
mod tally;
mod terms;
mod vectors;

pub use filter::{Filter, Group, Sight};
pub use index::{Hit, Index, Listing};
pub use need::{Meaning, Need, Ranking};
pub use paging::{Order, Position};
pub use vectors::Vector;
