//! A result as the sender of its intent sees it.

use beam_protocol::{BeamId, Json, Nonce, ResultFrame};
use serde::{Serialize, Serializer, de::DeserializeOwned};
use serde_json::value::RawValue;

use crate::{
    Directory, Error, Failure, File, Refusal, Result,
    payload::{self, MESSAGE_FILE},
    transport::Transport,
};

/// The recipient's answer, a success or a failure. It serialises as the result frame that came.
#[derive(Debug, Clone)]
#[must_use = "the recipient may have answered with a failure"]
pub struct Reply {
    nonce: Nonce,
    outcome: Result<String, Failure>,
    signed: bool,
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
        let text = |field| json.get(field).and_then(Json::as_str);
        let outcome = if result.success {
            Ok(json.get("payload").map_or("{}", Json::raw).to_owned())
        } else {
            let code = text("errorCode").unwrap_or("FAILED".into());
            Err(Failure::new(code, text("error").unwrap_or("no reason was given".into())))
        };
        // On a socket, the directory reports what it could not deliver as a result of its own.
        if let Err(Failure { code, message }) = &outcome
            && result.verify(&directory.public_key().await?).is_ok()
        {
            let (code, message) = (code.clone(), message.clone());
            return Err(Refusal { code, message, retry_after: None }.into());
        }
        directory.check_signer(&result, recipient).await?;

        let frame = RawValue::from_string(frame.to_owned()).map_err(Error::unexpected)?;
        let transport = directory.transport.clone();
        Ok(Self { outcome, signed: result.is_signed(), nonce: result.nonce, frame, transport })
    }
}

impl Serialize for Reply {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.frame.serialize(serializer)
    }
}
