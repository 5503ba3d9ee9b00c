//! Why mail cannot be delivered as things stand, in words for its sender.

use beam_protocol::BeamId;

use super::{MailState, Mailbox};
use crate::platform::error::Result;

impl Mailbox {
    /// What the mail waits for. `None` if a worker has it, or some route would take it.
    pub async fn waiting_for(
        &self,
        recipient: &BeamId,
        mail: &MailState,
    ) -> Result<Option<String>> {
        let is_held = mail.held_until.is_some_and(|until| until > self.platform.clock.now());
        let account = self.agents.account_or_tombstone(recipient).await?;
        let Some(account) = account.filter(|it| !(is_held || it.deleted || recipient.is_echo()))
        else {
            return Ok(None);
        };
        if account.suspended {
            return Ok(Some("the end of the recipient's suspension".to_owned()));
        }
        if let Some(address) = account.address().filter(|_| account.remote) {
            return Ok(Some(match self.federation.last_error(address.domain()).await? {
                Some(error) => {
                    format!("the recipient's directory, whose last request failed: {error}")
                }
                None => format!("the recipient, at the directory of {}", address.domain()),
            }));
        }
        let (reaches, size) = (|| self.connections.reaches(recipient), mail.frame_size);
        let widest = reaches().filter(|it| it.sockets > 0).map(|it| it.max_frame).max();
        if widest >= Some(size) || reaches().any(|it| it.polling) {
            return Ok(None);
        }
        if self.webhooks.of(&account).await?.is_some() {
            let works = self.agents.whole_record(recipient).await?.webhook_works;
            return Ok(
                (!works).then(|| "the recipient's webhook, whose last post failed".to_owned())
            );
        }
        Ok(Some(match widest {
            Some(widest) => format!(
                "a wider socket: this frame has {size} bytes, and the recipient's `maxFrame` is {widest}"
            ),
            None => "the recipient to connect".to_owned(),
        }))
    }
}
