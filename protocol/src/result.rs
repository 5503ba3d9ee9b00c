//! Results: the answer to one intent.

use std::borrow::Cow;

use chrono::Utc;

use crate::{
    FrameError, Json, Nonce, PublicKey, SecretKey, Signature, Timestamp,
    frame::Fields,
    json::{Object, quote},
    sign_sorted,
    signing::verify_sorted,
};

/// A result that has been read but not yet verified.
#[derive(Debug)]
#[non_exhaustive]
pub struct ResultFrame<'a> {
    /// The intent that it answers.
    pub nonce: Nonce,
    /// Whether the recipient did what was asked.
    pub success: bool,
    signature: Option<Signature>,
    json: &'a Json<'a>,
}

impl<'a> ResultFrame<'a> {
    /// Checks the shape of a result.
    pub fn read(json: &'a Json<'a>) -> Result<Self, FrameError> {
        let fields = Fields::of(json)?;
        fields.check_version()?;
        fields.text("timestamp")?;
        let success = fields.required("success")?.as_bool();
        Ok(Self {
            nonce: fields.parsed("nonce")?,
            success: success
                .ok_or_else(|| FrameError::field("success", "must be true or false"))?,
            signature: fields.optional("signature")?,
            json,
        })
    }

    /// The frame exactly as it came.
    pub fn raw(&self) -> &'a str {
        self.json.raw()
    }

    /// The `errorCode` of a failure, if it is text or a number.
    pub fn error_code(&self) -> Option<Cow<'a, str>> {
        let code = self.json.get("errorCode").filter(|_| !self.success)?;
        code.as_str().or_else(|| code.raw().parse::<f64>().is_ok().then(|| code.raw().into()))
    }

    /// Whether it has a signature. The published Python client's results often have none.
    pub fn is_signed(&self) -> bool {
        self.signature.is_some()
    }

    /// Checks that `key` signed it.
    pub fn verify(&self, key: &PublicKey) -> Result<(), FrameError> {
        verify_sorted(self.json, &self.signature.ok_or(FrameError::Unsigned)?, key).map(drop)
    }
}

/// A result to be sent.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ResultDraft {
    /// The intent that it answers.
    pub nonce: Nonce,
    /// Whether the recipient did what was asked.
    pub success: bool,
    /// The answer, as JSON text.
    pub payload: Option<String>,
    /// What went wrong, for people.
    pub error: Option<String>,
    /// What went wrong, for programs.
    pub error_code: Option<String>,
    /// How long the recipient worked on it, in milliseconds.
    pub latency: Option<u64>,
    /// When it was made.
    pub timestamp: Timestamp,
}

impl ResultDraft {
    /// A success that carries `payload`, which is JSON text.
    pub fn success(nonce: Nonce, payload: impl Into<String>) -> Self {
        Self { payload: Some(payload.into()), ..Self::bare(nonce, true) }
    }

    /// A failure.
    pub fn failure(nonce: Nonce, code: impl Into<String>, error: impl Into<String>) -> Self {
        Self {
            error_code: Some(code.into()),
            error: Some(error.into()),
            ..Self::bare(nonce, false)
        }
    }

    fn bare(nonce: Nonce, success: bool) -> Self {
        let timestamp = Utc::now().into();
        Self {
            nonce,
            success,
            payload: None,
            error: None,
            error_code: None,
            latency: None,
            timestamp,
        }
    }

    /// The frame, signed in the sorted form. Fails if the payload is not acceptable JSON.
    pub fn sign(&self, key: &SecretKey) -> Result<String, FrameError> {
        sign_sorted(&self.unsigned()?, key)
    }

    /// The frame without a signature, which a directory takes only from a proven recipient.
    pub fn unsigned(&self) -> Result<String, FrameError> {
        self.payload.as_deref().map(Json::parse).transpose()?;
        let frame = Object::with_capacity(256)
            .plain("v", 1)
            .json("success", self.success)
            .plain("nonce", &self.nonce)
            .plain("timestamp", &self.timestamp)
            .optional("payload", self.payload.as_ref())
            .optional("error", self.error.as_deref().map(quote))
            .optional("errorCode", self.error_code.as_deref().map(quote))
            .optional("latency", self.latency);
        let frame = frame.finish();
        // The payload may be too deep only now that it is inside the frame.
        Json::parse(&frame)?;
        Ok(frame)
    }
}
