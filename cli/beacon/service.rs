//! The answers of a RustChain node, BoTTube and Moltbook, to which nothing is sent twice.

use anyhow::Result;
use beam_client::Error;
use serde_json::{Map, Value};

use crate::support::output::{Output, Text};

/// Whether the service may have acted although the call failed.
pub fn may_have_acted(error: &Error) -> bool {
    match error {
        Error::PeerUnreachable { source, .. } => {
            !source.downcast_ref().is_some_and(reqwest::Error::is_connect)
        }
        Error::Unexpected(_) => true,
        _ => error.is_transient() && error.code() != Some("HTTP_429"),
    }
}

/// Says what became of `what`, for someone who must decide whether to send it again.
pub fn failure(what: &str, error: Error) -> anyhow::Error {
    let outcome = match may_have_acted(&error) {
        true => "may or may not have been made, so look before you repeat it",
        false => "was not made",
    };
    anyhow::Error::new(error).context(format!("the {what} {outcome}"))
}

/// The answers have no fixed shape, so each field is shown as it came.
pub fn show(output: Output, heading: &str, answer: &Map<String, Value>) -> Result<()> {
    let heading = Text::new().line(heading);
    output.show(answer, answer.iter().fold(heading, |text, (name, value)| text.row(&[name, value])))
}
