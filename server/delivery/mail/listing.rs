//! A look into a mailbox that leaves it as it is.

use beam_protocol::{Address, BeamId, Nonce, VerifiedIntent};
use chrono::{DateTime, Utc};
use serde::Serialize;
use serde_json::value::RawValue;
use utoipa::ToSchema;

use super::{Mailbox, store};
use crate::{
    directory::auth::Caller,
    platform::{
        error::{ErrorCode, Refusal, Result},
        http::Page,
    },
};

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct MailList {
    mail: Vec<WaitingMail>,
    /// Null on the last page.
    next_cursor: Option<String>,
}

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct WaitingMail {
    #[schema(value_type = String)]
    nonce: Nonce,
    #[schema(value_type = String)]
    from: BeamId,
    /// The sender's address, if it is at another directory.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    from_address: Option<Address>,
    /// The agent that has delegated this intent to the sender.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    on_behalf_of: Option<BeamId>,
    intent: String,
    #[schema(value_type = Object)]
    payload: Box<RawValue>,
    expires_at: DateTime<Utc>,
}

impl Mailbox {
    /// Leaves out what a delivery would now refuse, such as mail under a revoked key, so a page
    /// may be short although more follow.
    pub async fn list(&self, caller: &Caller, page: Page) -> Result<MailList> {
        caller.account.check_not_suspended()?;
        let (pool, now) = (self.platform.db.pool(), self.platform.clock.now());
        let mut rows = store::waiting(pool, caller.account.id, page, now).await?;
        let page = page.fitting(&rows, |row| row.mail.frame.len());
        let next_cursor = page.cut(&mut rows, |row| row.intent_id.0);
        let mut mail = Vec::new();
        for row in rows {
            match self.reopen(&row.mail).await {
                Ok(intent) => mail.push(WaitingMail::new(&intent, row.mail.expires_at)?),
                Err(why) if matches!(why.code, ErrorCode::Forbidden | ErrorCode::KeyRevoked) => {}
                Err(why) => return Err(why),
            }
        }
        Ok(MailList { mail, next_cursor })
    }
}

impl WaitingMail {
    fn new(intent: &VerifiedIntent, expires_at: DateTime<Utc>) -> Result<Self> {
        let payload = RawValue::from_string(intent.payload().to_owned());
        let header = intent.header();
        Ok(Self {
            nonce: header.nonce.clone(),
            from: header.from.clone(),
            from_address: intent.remote().and_then(|_| Address::behind(&header.from)),
            on_behalf_of: intent.on_behalf_of().cloned(),
            intent: header.name.clone(),
            payload: payload.map_err(Refusal::internal)?,
            expires_at,
        })
    }
}
