//! Collision warnings for agents that work in one repository.
