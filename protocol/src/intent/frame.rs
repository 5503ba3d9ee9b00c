//! Reading an intent and checking its signature.

use super::{
    IntentHeader, MAX_INTENT_NAME_CHARS, Parties, Remote, VerifiedIntent, verified::Provenance,
};
use crate::{
    AgentName, BeamId, Fingerprint, FrameError, Json, PublicKey, Signature,
    frame::Fields,
    json::{Form, Order, Spelling},
    signing::{find_signed, sorted_forms, sorted_text},
};

const JAVASCRIPT: Form = Form(Order::JavaScript, Spelling::Unicode);
const JAVASCRIPT_REBUILT: Form = Form(Order::JavaScript, Spelling::JavaScriptRebuilt);
const AS_SENT: Form = Form(Order::AsSent, Spelling::Unicode);
const ORDERED_FORMS: [Form; 3] = [JAVASCRIPT, Form(Order::AsSent, Spelling::Ascii), AS_SENT];

/// The members that the ordered form vouches for, with the two that frame them.
const ORDERED_MEMBERS: [&str; 9] =
    ["v", "intent", "from", "to", "payload", "params", "nonce", "timestamp", "signature"];

#[derive(Debug, Clone, Copy)]
enum Signed {
    Ordered(Form),
    Sorted(Form),
}

/// A well-formed intent whose signature has not been checked.
#[derive(Debug)]
pub struct IntentFrame<'a> {
    header: IntentHeader,
    parties: Parties,
    payload: &'a Json<'a>,
    signature: Option<Signature>,
    fields: Fields<'a>,
}

impl<'a> IntentFrame<'a> {
    /// Checks the shape of an intent.
    pub fn read(json: &'a Json<'a>) -> Result<Self, FrameError> {
        let fields = Fields::of(json)?;
        fields.check_version()?;
        let name = read_name(fields)?;
        let parties = Parties { from: fields.parsed("from")?, to: fields.parsed("to")? };
        Ok(Self {
            header: IntentHeader {
                name,
                from: parties.from.to_id(),
                to: parties.to.to_id(),
                nonce: fields.parsed("nonce")?,
                timestamp: fields.text("timestamp")?.parse()?,
            },
            parties,
            payload: read_payload(fields)?,
            signature: fields.optional("signature")?,
            fields,
        })
    }

    /// What the frame claims about itself.
    pub fn header(&self) -> &IntentHeader {
        &self.header
    }

    /// `from` and `to` as they are written.
    pub fn parties(&self) -> &Parties {
        &self.parties
    }

    /// Checks that `key` signed the frame, in any form and spelling that a client uses.
    pub fn verify(self, key: &PublicKey) -> Result<VerifiedIntent, FrameError> {
        let signature = self.signature.ok_or(FrameError::Unsigned)?;
        let candidates = self.forms().map(|form| (form, self.signed_text(form)));
        let (form, text) = find_signed(candidates, &signature, key)?;
        let rebuilt = JAVASCRIPT_REBUILT.render(self.payload);
        let provenance = match form {
            Signed::Sorted(_) => self.whole_frame()?,
            Signed::Ordered(_)
                if text == self.header.ordered_text(&rebuilt, &self.header.timestamp) =>
            {
                Provenance::Portable(signature)
            }
            Signed::Ordered(_) => self.ordered_members(),
        };
        Ok(self.into_verified(key, &text, rebuilt, provenance))
    }

    /// Like [`verify`](Self::verify), but also takes a frame without a signature. Only for a
    /// sender that has proved in another way that it holds the account of `key`.
    pub fn verify_if_signed(self, key: &PublicKey) -> Result<VerifiedIntent, FrameError> {
        if self.signature.is_some() {
            return self.verify(key);
        }
        let text = sorted_text(self.fields.0, Form(Order::PythonSorted, Spelling::Unicode));
        let (rebuilt, provenance) = (JAVASCRIPT_REBUILT.render(self.payload), self.whole_frame()?);
        Ok(self.into_verified(key, &text, rebuilt, provenance))
    }

    /// Checks the signature the way the published TypeScript client does.
    pub(crate) fn verify_as_javascript(&self, key: &PublicKey) -> Result<(), FrameError> {
        let text = self.signed_text(Signed::Ordered(JAVASCRIPT_REBUILT));
        find_signed([((), text)], &self.signature.ok_or(FrameError::Unsigned)?, key).map(drop)
    }

    pub(crate) fn text_as_sent(&self) -> String {
        self.signed_text(Signed::Ordered(AS_SENT))
    }

    pub(super) fn javascript_text(&self) -> String {
        self.signed_text(Signed::Ordered(JAVASCRIPT))
    }

    /// Every way that the frame may have been signed, the likeliest first.
    fn forms(&self) -> impl Iterator<Item = Signed> {
        let json = self.fields.0;
        let ordered = ORDERED_FORMS.map(Signed::Ordered);
        let sorted = sorted_forms(json).map(Signed::Sorted);
        let likely_sorted = json.get("params").or(json.get("onBehalfOf")).is_some();
        let (before, after) = sorted.split_at(if likely_sorted { sorted.len() } else { 0 });
        [before, &ordered, after].concat().into_iter()
    }

    fn signed_text(&self, signed: Signed) -> String {
        let json = self.fields.0;
        let form = match signed {
            Signed::Sorted(form) => return sorted_text(json, form),
            Signed::Ordered(form) => form,
        };
        let mut text = String::with_capacity(json.raw().len());
        text.push_str(r#"{"type":"intent""#);
        for key in ["from", "to", "intent", "payload", "timestamp", "nonce"] {
            text.extend([",\"", key, "\":"]);
            // `read` saw all of these, except that the payload may be called `params`.
            form.write(json.get(key).unwrap_or(self.payload), &mut text);
        }
        text.push('}');
        text
    }

    fn whole_frame(&self) -> Result<Provenance, FrameError> {
        let on_behalf_of: Option<BeamId> = self.fields.optional("onBehalfOf")?;
        Ok(Provenance::Original { frame: self.fields.0.raw().to_owned(), on_behalf_of })
    }

    /// Drops what the ordered form leaves unsigned.
    fn ordered_members(&self) -> Provenance {
        let members = self.fields.0.members().unwrap_or_default().iter();
        let signed = members.filter(|(key, _)| ORDERED_MEMBERS.iter().any(|name| key.is(name)));
        let mut frame = String::new();
        AS_SENT.write_object(signed.collect(), &mut frame);
        Provenance::Original { frame, on_behalf_of: None }
    }

    fn into_verified(
        self,
        key: &PublicKey,
        signed_text: &str,
        rebuilt_payload: String,
        provenance: Provenance,
    ) -> VerifiedIntent {
        let payload = AS_SENT.render(self.payload);
        let has_address =
            !matches!(self.parties, Parties { from: AgentName::Id(_), to: AgentName::Id(_) });
        let remote = || Remote { address: self.parties.from.clone(), signed: self.parties };
        VerifiedIntent {
            remote: has_address.then(remote).map(Box::new),
            header: self.header,
            rebuilt_payload: (rebuilt_payload != payload).then_some(rebuilt_payload),
            payload,
            sender_key: *key,
            signed: self.signature.is_some(),
            fingerprint: Fingerprint::of(signed_text),
            provenance,
        }
    }
}

fn read_name(fields: Fields<'_>) -> Result<String, FrameError> {
    let name = fields.text("intent")?;
    if !(1..=MAX_INTENT_NAME_CHARS).contains(&name.chars().count()) || name.contains('\0') {
        let problem = format_args!("must be 1 to {MAX_INTENT_NAME_CHARS} characters, none NUL");
        return Err(FrameError::field("intent", problem));
    }
    Ok(name.into_owned())
}

fn read_payload(fields: Fields<'_>) -> Result<&Json<'_>, FrameError> {
    let members = fields.0.members().unwrap_or_default().iter();
    let mut payloads = members.filter(|(key, _)| key.is("payload") || key.is("params"));
    match (payloads.next(), payloads.next()) {
        (Some((_, payload)), None) if payload.members().is_some() => Ok(payload),
        (Some(_), None) => Err(FrameError::field("payload", "must be a JSON object")),
        (Some(_), Some(_)) => {
            Err(FrameError::field("payload", "and `params` are one field: send one"))
        }
        (None, _) => Err(FrameError::field("payload", "is missing")),
    }
}
