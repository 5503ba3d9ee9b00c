//! A sender calls its task off.

use beam_protocol::{BeamId, Nonce, api::IntentStatus, socket::ServerMessage};

use super::Broker;
use crate::{
    delivery::{
        cluster::Notice,
        ledger::{Entry, EntryState, Ticket},
    },
    directory::auth::Caller,
    platform::{
        call,
        error::{Because, ErrorCode, Refusal, Result},
    },
};

impl Broker {
    /// Ends the task as `CANCELED`, and returns that status. Again gives the same.
    pub async fn cancel(&self, caller: &Caller, nonce: &Nonce) -> Result<IntentStatus> {
        let mut entry = self.entry_for(caller, nonce).await?;
        if entry.ticket.sender != caller.account.id {
            let message = "only its sender can cancel a task: answer it with a failed result";
            return Err(ErrorCode::Forbidden.because(message));
        }
        if entry.is_waiting(self.platform.clock.now()) {
            call::uninterrupted(self.end_as_canceled(&entry)).await?;
            // Another ending may have come first.
            entry = self.entry_for(caller, nonce).await?;
        }
        match entry.state(self.platform.clock.now()) {
            EntryState::Failed(why) if why.code == ErrorCode::Canceled => {
                self.describe_one(entry).await
            }
            ended => Err(ended.already_finished()),
        }
    }

    pub(super) fn tell_local_sockets_of_cancel(&self, recipient: &BeamId, nonce: Nonce) {
        self.connections
            .push_to_local_sockets(recipient, &ServerMessage::Cancel { nonce }.to_json());
    }

    pub(in crate::delivery) async fn end_as_canceled(
        &self,
        Entry { ticket, nonce, .. }: &Entry,
    ) -> Result<()> {
        let why = ErrorCode::Canceled.because("the sender has cancelled this task");
        if let Some(recipient) = self.fail(*ticket, nonce, why).await? {
            self.tell_local_sockets_of_cancel(&recipient, nonce.clone());
            self.cluster.tell_all(Notice::Canceled { nonce: nonce.clone(), recipient });
        }
        Ok(())
    }

    /// Ends a task without a result. Returns its recipient, unless it had ended already.
    pub(in crate::delivery) async fn fail(
        &self,
        ticket: Ticket,
        nonce: &Nonce,
        why: Refusal,
    ) -> Result<Option<BeamId>> {
        let recipient = self.agents.address(ticket.recipient).await?;
        let first = match ticket.queued {
            true => self.mailbox.fail(&recipient, nonce, why).await?,
            false => self.relay.fail(ticket, nonce, why).await?,
        };
        Ok(first.then_some(recipient))
    }
}
