//! The directory as a library.
