//! An intent whose sender is established.

use std::borrow::Cow;

use super::{IntentHeader, Remote};
use crate::{BeamId, Fingerprint, PublicKey, Signature};

/// What a recipient can be shown as the sender's own word.
#[derive(Debug, Clone)]
pub(crate) enum Provenance {
    /// A signature that the published TypeScript client can check for itself.
    Portable(Signature),
    /// The frame as it was signed, which only a recipient that knows every form can check.
    Original { frame: String, on_behalf_of: Option<BeamId> },
}

/// An intent that came from the holder of [`sender_key`](Self::sender_key). Its age has not
/// been judged: mail is old when it arrives.
#[derive(Debug, Clone)]
pub struct VerifiedIntent {
    pub(super) header: IntentHeader,
    pub(super) payload: String,
    /// The payload after a trip through JavaScript, where that changes it.
    pub(super) rebuilt_payload: Option<String>,
    pub(super) sender_key: PublicKey,
    pub(super) signed: bool,
    pub(super) fingerprint: Fingerprint,
    pub(super) provenance: Provenance,
    pub(super) remote: Option<Box<Remote>>,
}

impl VerifiedIntent {
    /// Who asks whom for what, and when.
    pub fn header(&self) -> &IntentHeader {
        &self.header
    }

    /// The payload as compact JSON, with its keys and numbers as they were sent.
    pub fn payload(&self) -> &str {
        &self.payload
    }

    /// The key that it was checked against.
    pub fn sender_key(&self) -> &PublicKey {
        &self.sender_key
    }

    /// False when the sender proved itself to the directory instead of signing.
    pub fn is_signed(&self) -> bool {
        self.signed
    }

    /// The same for every copy of this frame, and different for any other.
    pub fn fingerprint(&self) -> Fingerprint {
        self.fingerprint
    }

    /// The agent that the sender claims to speak for.
    pub fn on_behalf_of(&self) -> Option<&BeamId> {
        match &self.provenance {
            Provenance::Original { on_behalf_of, .. } => on_behalf_of.as_ref(),
            Provenance::Portable(_) => None,
        }
    }

    /// The sender's frame without anything unsigned.
    pub fn original_frame(&self) -> Cow<'_, str> {
        match &self.provenance {
            Provenance::Original { frame, .. } => Cow::Borrowed(frame),
            Provenance::Portable(signature) => {
                let frame = self.header.frame("payload", &self.payload, &self.header.timestamp);
                Cow::Owned(frame.plain("signature", signature).finish())
            }
        }
    }

    /// The size of the delivered frame, as written or as JavaScript measures it, whichever is
    /// larger.
    pub fn frame_size(&self) -> usize {
        // A signature is 88 characters of base64, and the directory's timestamps have 24.
        const SIGNATURE_MEMBER: usize = r#","signature":"""#.len() + 88;
        let time = self.header.timestamp.as_str().len().max(24);
        let payload = self.payload.len().max(self.rebuilt_payload().len());
        self.header.frame("payload", "", "").finish().len() + time + payload + SIGNATURE_MEMBER
    }

    /// About how many bytes of memory it takes. Members beside the payload can make this far more
    /// than its [`frame_size`](Self::frame_size).
    pub fn memory_size(&self) -> usize {
        let original = match &self.provenance {
            Provenance::Original { frame, .. } => Some(frame),
            Provenance::Portable(_) => None,
        };
        let optional = original.into_iter().chain(&self.rebuilt_payload);
        let texts = optional.chain([&self.payload, &self.header.name]);
        // A delivery has the payload of a remote intent once more.
        let remote = self.remote.as_ref().map_or(0, |_| self.payload.len());
        size_of::<Self>() + texts.map(String::capacity).sum::<usize>() + remote
    }

    /// The `original` of its delivery, which has only Beam IDs. Where the sender's own frame has
    /// other names, its signature would not hold for these.
    pub(crate) fn frame_with_ids(&self) -> Cow<'_, str> {
        if self.remote.is_none() {
            return self.original_frame();
        }
        let frame = self.header.frame("payload", &self.payload, &self.header.timestamp);
        frame
            .optional("onBehalfOf", self.on_behalf_of().map(|id| format!("\"{id}\"")))
            .finish()
            .into()
    }

    pub(crate) fn rebuilt_payload(&self) -> &str {
        self.rebuilt_payload.as_deref().unwrap_or(&self.payload)
    }

    pub(crate) fn portable_signature(&self) -> Option<Signature> {
        if let Provenance::Portable(signature) = self.provenance { Some(signature) } else { None }
    }
}
