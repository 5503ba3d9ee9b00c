//! The lists of calls: an agent's own, an org's and the operator's.

use beam_protocol::{
    BeamId,
    api::{IntentState, IntentStatus, LoggedIntent, TimelineEntry},
};
use serde::Serialize;
use utoipa::ToSchema;

use super::Broker;
use crate::{
    delivery::ledger::{AcceptedIntent, LogFilter, LogPage, Reader, RefusedIntent},
    platform::{
        database::column,
        error::{Refusal, Result},
    },
};

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct IntentList {
    intents: Vec<LoggedIntent>,
    /// Null on the last page. With a filter, a page before that may be short or empty.
    next_cursor: Option<String>,
}

impl Broker {
    /// The newest first.
    pub async fn list(&self, reader: &Reader, mut filter: LogFilter) -> Result<IntentList> {
        for id in [&mut filter.from, &mut filter.to].into_iter().flatten() {
            *id = self.federation.id_in_log(id).await?;
        }
        let LogPage { accepted, refused, next_cursor } =
            self.ledger.read_log(&self.agents, reader, &filter).await?;
        let statuses = self.describe(column(&accepted, |intent| intent.entry.clone())).await?;
        let mut listed = Vec::new();
        for (intent, status) in accepted.into_iter().zip(statuses) {
            listed.push((intent.entry.ticket.id.0, show_accepted(intent, status)));
        }
        let senders = self.agents.addresses(&column(&refused, |intent| intent.sender)).await?;
        for intent in refused {
            let from = senders.get(&intent.sender).cloned();
            let from =
                from.ok_or_else(|| Refusal::internal("a refusal outlived its sender's row"))?;
            let addresses = self.federation.addresses_of([&from, &intent.addressee]).await?;
            let (id, mut logged) = (intent.id, show_refused(intent, from));
            [logged.status.from_address, logged.status.to_address] = addresses;
            listed.push((id, logged));
        }
        listed.sort_by_key(|(id, _)| -id);
        let intents =
            listed.into_iter().map(|(id, intent)| as_read_by(reader, id, intent)).collect();
        Ok(IntentList { intents, next_cursor })
    }
}

fn show_accepted(intent: AcceptedIntent, mut status: IntentStatus) -> LoggedIntent {
    status.error_code = status.error_code.or(intent.result_code);
    let mut logged = LoggedIntent::accepted(status, intent.entry.ticket.accepted_at);
    logged.refused_by = intent.refused_by;
    logged.traceparent = intent.traceparent.and_then(|text| text.parse().ok());
    logged
}

fn show_refused(intent: RefusedIntent, from: BeamId) -> LoggedIntent {
    let timeline = vec![TimelineEntry::new(IntentState::Failed, intent.refused_at)];
    let mut status = IntentStatus::new(intent.nonce, from, intent.addressee, intent.name, timeline);
    status.queued = intent.queued;
    (status.error_code, status.error) = (Some(intent.error_code), Some(intent.error));
    let mut logged = LoggedIntent::refused(status, intent.refused_at);
    logged.refused_by = intent.refused_by;
    logged.traceparent = intent.traceparent.and_then(|text| text.parse().ok());
    logged
}

/// Rules are the business of the recipient's side, and a note is that of the two agents alone.
fn as_read_by(reader: &Reader, id: i64, mut intent: LoggedIntent) -> LoggedIntent {
    if !reader.is_on_side_of(&intent.status.to, id) {
        intent.refused_by = None;
    }
    if !matches!(reader, Reader::Agent(_)) {
        intent.status.note = None;
    }
    intent
}
