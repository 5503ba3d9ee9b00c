//! A project's manifest and docs, and five answers about them.
