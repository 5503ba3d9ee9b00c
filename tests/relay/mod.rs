//! Live delivery: frames, sockets, and at most once.

mod delivery;
mod overload;
mod proofs;
mod refusals;
mod replay;
mod signing;
mod sockets;
