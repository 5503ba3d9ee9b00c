//! Making the answer from what a handler has returned, written and attached.

use beam_protocol::MAX_MESSAGE_BYTES;
use serde_json::value::RawValue;

use super::{Task, output::MAX_TEXT_BYTES};
use crate::{
    Attachment, Failure,
    handlers::{Handler, Outcome},
    payload::{MESSAGE, MESSAGE_FILE, Payload},
    sealing::room_within,
};

/// Leaves room for the rest of the result frame.
const MAX_PAYLOAD_BYTES: usize = MAX_MESSAGE_BYTES - 1024;

impl Task {
    /// Runs `handler` to its end, and returns the payload of the result.
    pub(crate) async fn answer_with(&self, handler: &Handler<Self>) -> Outcome {
        let _over = self.0.over.drop_guard_ref();
        let returned = tokio::select! {
            biased;
            returned = handler.run(self.clone()) => returned?,
            () = self.0.output.overflowed() => return Err(too_much_text()),
        };
        self.complete(returned).await
    }

    async fn complete(&self, returned: Box<RawValue>) -> Outcome {
        let written = self.0.output.text().ok_or_else(too_much_text)?;
        let (mut payload, message) = match returned.get().as_bytes().first() {
            Some(b'{') if written.is_empty() && self.0.output.files().is_empty() => {
                return Ok(returned);
            }
            Some(b'{') => (Payload::parse(returned.get())?, None),
            _ => (Payload::default(), as_message(&returned)?),
        };
        let is_wanted = !written.is_empty() && !payload.has(MESSAGE);
        let message = message.or(is_wanted.then_some(written));

        let files = self.0.output.files();
        files.iter().try_for_each(|file| payload.add_file(file))?;
        let Some(message) = message else { return Ok(payload.to_json()?) };
        payload.set(MESSAGE, &message)?;
        let answer = payload.to_json()?;
        let room = if self.intent().is_sealed() {
            room_within(MAX_PAYLOAD_BYTES)
        } else {
            MAX_PAYLOAD_BYTES
        };
        if answer.get().len() <= room {
            return Ok(answer);
        }

        payload.remove(MESSAGE);
        let text = Attachment::bytes(MESSAGE_FILE, message).media_type("text/plain; charset=utf-8");
        self.attach(text).await?;
        self.0.output.files()[files.len()..].iter().try_for_each(|file| payload.add_file(file))?;
        Ok(payload.to_json()?)
    }
}

/// The text that a handler has returned, or `None` if it has returned nothing.
fn as_message(returned: &RawValue) -> Result<Option<String>, Failure> {
    serde_json::from_str(returned.get())
        .map_err(|_| Failure::handler_error("a handler must return an object, a string or nothing"))
}

fn too_much_text() -> Failure {
    Failure::handler_error(format!("the handler wrote over {} MiB", MAX_TEXT_BYTES >> 20))
}
