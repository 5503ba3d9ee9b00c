//! Files, which a payload names instead of carrying them. Both ways they are streamed, and checked
//! against their hash.

mod download;
mod upload;

pub use download::File;
pub use upload::Attachment;
