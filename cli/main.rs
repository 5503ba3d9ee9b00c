//! The `beam-directory` command.

fn main() {}
