//! A result as the sender of its intent sees it.

use beam_protocol::{BeamId, Json, Nonce, ResultFrame, api::ErrorCode};
use serde::{Serialize, Serializer, de::DeserializeOwned};
use serde_json::value::RawValue;

use crate::{
    Directory, Error, Failure, File, Refusal, Result,
    payload::{self, MESSAGE_FILE, Payload},
    sealing::{self, ReplyOpener},
    transport::Transport,
};

/// The recipient's answer, a success or a failure. It serialises as the result frame that came,
/// or if that was sealed as one with what was inside, `"sealed": true` and no signature.
#[derive(Debug, Clone)]
#[must_use = "the recipient may have answered with a failure"]
pub struct Reply {
    nonce: Nonce,
    outcome: Result<String, Failure>,
    signed: bool,
    sealed: bool,
    frame: Box<RawValue>,
    transport: Transport,
}

impl Reply {
    /// The intent that it answers.
    pub fn nonce(&self) -> &Nonce {
        &self.nonce
    }

    /// What went wrong, if the recipient did not do what was asked.
    pub fn failure(&self) -> Option<&Failure> {
        self.outcome.as_ref().err()
    }

    /// Whether the recipient signed it. If so the signature has been checked; if not, only the
    /// directory vouches for it.
    pub fn is_signed(&self) -> bool {
        self.signed
    }

    /// Whether it came sealed. A failure of a sealed call that did not is no more secret than its
    /// code, and a directory can have made it up unless it [is signed](Self::is_signed).
    pub fn is_sealed(&self) -> bool {
        self.sealed
    }

    /// The payload of a success, or [`Error::Failed`].
    pub fn payload<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(self.payload_json()?).map_err(Error::unexpected)
    }

    /// The same as JSON text, with its numbers as the recipient wrote them. `{}` if it sent none.
    pub fn payload_json(&self) -> Result<&str> {
        self.outcome.as_deref().map_err(|failure| Error::Failed(failure.clone()))
    }

    /// The files that a success lists under `files`.
    pub fn files(&self) -> Vec<File> {
        File::listed_in(self.outcome.as_deref().unwrap_or_default(), &self.transport)
    }

    /// The whole text of a success: its `message`, or the file that a long one has become. It is
    /// empty if there is neither.
    pub async fn text(&self) -> Result<String> {
        if let Some(message) = payload::message_in(self.payload_json()?) {
            return Ok(message);
        }
        match self.files().iter().rfind(|file| file.name() == MESSAGE_FILE) {
            Some(file) => String::from_utf8(file.read().await?).map_err(Error::unexpected),
            None => Ok(String::new()),
        }
    }

    /// Checks that `frame` is the answer of `recipient` to the intent `nonce`.
    pub(crate) async fn verify(
        frame: &str,
        nonce: &Nonce,
        recipient: &BeamId,
        directory: &Directory,
    ) -> Result<Self> {
        let json = Json::parse(frame).map_err(Error::unexpected)?;
        let result = ResultFrame::read(&json).map_err(Error::unexpected)?;
        if result.nonce != *nonce {
            return Err(Error::unverified("the result answers another intent"));
        }
        let outcome = outcome_in(&json, result.success);
        // On a socket, the directory reports what it could not deliver as a result of its own.
        if let Err(Failure { code, message }) = &outcome
            && result.verify(&directory.public_key().await?).is_ok()
        {
            let (code, message) = (code.clone(), message.clone());
            return Err(Refusal { code, message, retry_after: None }.into());
        }
        directory.check_signer(&result, recipient).await?;
        let code = result.error_code().and_then(|code| code.parse().ok());
        if matches!(code, Some(ErrorCode::SealingRequired | ErrorCode::SealingFailed)) {
            // The recipient's key is newer than the last lookup.
            directory.known.routes.forget();
        }

        let frame = RawValue::from_string(frame.to_owned()).map_err(Error::unexpected)?;
        let transport = directory.transport.clone();
        let signed = result.is_signed();
        Ok(Self { outcome, signed, sealed: false, nonce: result.nonce, frame, transport })
    }

    pub(crate) fn is_unopened(&self) -> bool {
        self.sealed_payload().is_some()
    }

    /// The answer to a sealed call. What is inside counts, and anything plain is at most a failure.
    pub(crate) fn open(self, opener: &ReplyOpener) -> Result<Self> {
        let Some(sealed) = self.sealed_payload() else {
            let not_sealed = || sealing::failed("a sealed call has been answered in the clear");
            return if self.outcome.is_err() { Ok(self) } else { Err(not_sealed()) };
        };
        let outcome = opener.open_result(sealed).and_then(|content| {
            let json = Json::parse_envelope(&content).ok()?;
            Some(outcome_in(&json, json.get("success")?.as_bool()?))
        });
        let outcome =
            outcome.ok_or_else(|| sealing::failed("the call's key does not open its result"))?;

        let mut frame = Payload::parse(self.frame.get())?;
        for member in ["payload", "error", "errorCode", "signature"] {
            frame.remove(member);
        }
        frame.set("sealed", &true)?;
        frame.set("success", &outcome.is_ok())?;
        match &outcome {
            Ok(payload) => frame.set(
                "payload",
                &RawValue::from_string(payload.clone()).map_err(Error::unexpected)?,
            )?,
            Err(Failure { code, message }) => {
                frame.set("errorCode", code)?;
                frame.set("error", message)?;
            }
        }
        Ok(Self { outcome, sealed: true, frame: frame.to_json()?, ..self })
    }

    /// A failure has its sealed part in `payload` too.
    fn sealed_payload(&self) -> Option<&str> {
        let payload = Json::parse(self.frame.get()).ok()?.get("payload")?.raw();
        sealing::is_sealed(payload).then_some(payload)
    }
}

fn outcome_in(result: &Json<'_>, is_success: bool) -> Result<String, Failure> {
    if is_success {
        return Ok(result.get("payload").map_or("{}", Json::raw).to_owned());
    }
    let text = |field| result.get(field).and_then(Json::as_str);
    let code = text("errorCode").unwrap_or("FAILED".into());
    Err(Failure::new(code, text("error").unwrap_or("no reason was given".into())))
}

impl Serialize for Reply {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.frame.serialize(serializer)
    }
}
