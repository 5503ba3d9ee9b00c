//! The three things that are sealed: an intent's payload, a report and a result.

use beam_protocol::{
    AgentName, Json, Nonce, Parties, ResultDraft,
    api::{ProgressEvent, ProgressReport},
};
use serde::{
    Deserialize, Serialize,
    de::{DeserializeOwned, IgnoredAny},
};
use serde_json::{
    json,
    value::{RawValue, to_raw_value},
};

use super::{OpeningKey, SealingKey};
use crate::{Error, Failure, Result};

/// More than the wrapping, the encapsulated key and the tag add to a payload.
const OVERHEAD_BYTES: usize = 256;

/// How large a payload may be if, sealed and in base64, it must fit in `bytes`.
pub(crate) const fn room_within(bytes: usize) -> usize {
    (bytes - OVERHEAD_BYTES) / 4 * 3
}

/// Whether `$sealed` is the one member of `json`.
pub(crate) fn is_sealed(json: &str) -> bool {
    unwrap::<IgnoredAny>(json).is_some()
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Wrapper<T> {
    #[serde(rename = "$sealed")]
    sealed: T,
}

#[derive(Serialize, Deserialize)]
struct Sealed {
    /// Which of the recipient's keys opens an intent.
    #[serde(skip_serializing_if = "Option::is_none")]
    key: Option<SealingKey>,
    data: String,
}

fn unwrap<T: DeserializeOwned>(json: &str) -> Option<T> {
    // serde would take an array for a struct too.
    let object = json.starts_with('{').then_some(json)?;
    serde_json::from_str(object).ok().map(|Wrapper { sealed }| sealed)
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct IntentContent {
    reply_key: SealingKey,
    payload: Box<RawValue>,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum ResultContent<'a> {
    Success { success: bool, payload: &'a RawValue },
    Failure { success: bool, error: &'a str, error_code: &'a str },
}

#[derive(Serialize, Deserialize)]
pub(super) struct ReportContent {
    /// Counts a run's reports with content, so that none can be left out unnoticed.
    pub index: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Box<RawValue>>,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Direction<'a> {
    Intent,
    Progress { run: &'a str, seq: u64 },
    Result,
}

/// What everything that is sealed for one task is bound to, as its sender has signed it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(test, derive(Deserialize))]
pub(super) struct Context {
    pub from: AgentName,
    pub to: AgentName,
    pub intent: String,
    pub nonce: Nonce,
}

impl Context {
    pub fn new(Parties { from, to }: Parties, intent: &str, nonce: &Nonce) -> Self {
        Self { from, to, intent: intent.to_owned(), nonce: nonce.clone() }
    }

    /// HPKE's `info`.
    pub fn info(&self, direction: Direction<'_>) -> Vec<u8> {
        let Self { from, to, intent, nonce } = self;
        let mut parts =
            vec![json!("beam-sealed-1"), json!(from), json!(to), json!(intent), json!(nonce)];
        match direction {
            Direction::Intent => parts.push(json!("intent")),
            Direction::Progress { run, seq } => {
                parts.extend([json!("progress"), json!(run), json!(seq)])
            }
            Direction::Result => parts.push(json!("result")),
        }
        json!(parts).to_string().into_bytes()
    }

    /// The payload that goes in the frame in place of `payload`.
    pub fn seal_intent(
        &self,
        key: SealingKey,
        payload: &str,
        reply_key: SealingKey,
    ) -> Result<String> {
        let payload = RawValue::from_string(compact_object(payload)?).map_err(Error::not_json)?;
        let sealed = self.seal(key, Direction::Intent, &IntentContent { reply_key, payload })?;
        Ok(sealed.get().to_owned())
    }

    /// The payload inside `sealed`, and what seals the answer, if one of `keys` opens it.
    pub fn open_intent(self, keys: &[OpeningKey], sealed: &str) -> Option<(String, ReplySeal)> {
        let Sealed { key: named, data } = unwrap(sealed)?;
        let key = keys.iter().find(|key| Some(key.sealing_key()) == named)?;
        let content = key.open(&self.info(Direction::Intent), &data)?;
        let IntentContent { reply_key, payload } = serde_json::from_slice(&content).ok()?;
        Some((compact_object(payload.get()).ok()?, ReplySeal { context: self, reply_key }))
    }

    fn seal(
        &self,
        key: SealingKey,
        direction: Direction<'_>,
        content: &impl Serialize,
    ) -> Result<Box<RawValue>> {
        let content = serde_json::to_vec(content).map_err(Error::not_json)?;
        let data = key.seal(&self.info(direction), &content)?;
        let key = matches!(direction, Direction::Intent).then_some(key);
        to_raw_value(&Wrapper { sealed: Sealed { key, data } }).map_err(Error::not_json)
    }
}

/// Holds a payload to what a frame's must be, and takes out the blank space between its tokens.
fn compact_object(payload: &str) -> Result<String> {
    if Json::parse(payload).map_err(Error::unsendable)?.members().is_none() {
        return Err(Error::Invalid("the payload must be a JSON object".to_owned()));
    }
    let (mut is_in_string, mut is_escaped) = (false, false);
    let mut compact = payload.to_owned();
    compact.retain(|character| {
        is_in_string ^= character == '"' && !is_escaped;
        is_escaped = character == '\\' && !is_escaped;
        is_in_string || !character.is_ascii_whitespace()
    });
    Ok(compact)
}

/// What the recipient of a sealed intent seals its reports and its result with.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct ReplySeal {
    pub(super) context: Context,
    pub(super) reply_key: SealingKey,
}

impl ReplySeal {
    /// A failure's code stays readable too, for the directory's log.
    pub fn seal_result(&self, outcome: Result<&RawValue, &Failure>) -> Result<ResultDraft> {
        let nonce = self.context.nonce.clone();
        let (content, mut draft) = match outcome {
            Ok(payload) => {
                Json::parse(payload.get()).map_err(Error::unsendable)?;
                (ResultContent::Success { success: true, payload }, ResultDraft::success(nonce, ""))
            }
            Err(Failure { code, message }) => (
                ResultContent::Failure { success: false, error: message, error_code: code },
                ResultDraft::failure(nonce, code, "sealed"),
            ),
        };
        let sealed = self.context.seal(self.reply_key, Direction::Result, &content)?;
        draft.payload = Some(sealed.get().to_owned());
        Ok(draft)
    }

    /// Moves the content of `report`, the `index`th of its run to have any, into its sealed `data`.
    pub fn seal_report(&self, report: &mut ProgressReport, index: u64) -> Result<()> {
        let (text, note, data) = (report.text.take(), report.note.take(), report.data.take());
        let direction = Direction::Progress { run: &report.run, seq: report.seq };
        let content = ReportContent { index, text, note, data };
        report.data = Some(self.context.seal(self.reply_key, direction, &content)?);
        Ok(())
    }
}

/// What the sender of a sealed intent opens the reports and the result with.
#[derive(Debug, Clone)]
pub(crate) struct ReplyOpener {
    pub(super) context: Context,
    pub(super) key: OpeningKey,
}

impl ReplyOpener {
    /// The object inside a result's payload. It has the members of a result.
    pub fn open_result(&self, sealed: &str) -> Option<String> {
        String::from_utf8(self.open(Direction::Result, sealed)?).ok()
    }

    pub(super) fn open_report(&self, event: &ProgressEvent) -> Option<ReportContent> {
        let direction = Direction::Progress { run: &event.run, seq: event.seq };
        serde_json::from_slice(&self.open(direction, event.data.as_ref()?.get())?).ok()
    }

    fn open(&self, direction: Direction<'_>, sealed: &str) -> Option<Vec<u8>> {
        self.key.open(&self.context.info(direction), &unwrap::<Sealed>(sealed)?.data)
    }
}
