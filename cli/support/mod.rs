//! What the commands share.

pub mod exec;
pub mod follow;
pub mod hints;
pub mod input;
pub mod open_files;
pub mod output;
pub mod session;
pub mod signals;
pub mod txt_record;
pub mod variables;
