//! A new signing key: by the agent's API key, by its old key, or by the operator.

use beam_protocol::{
    BeamId, Json, PublicKey, SignedBody,
    api::{Rotation, Successor},
};
use serde::Deserialize;
use serde_json::json;
use utoipa::ToSchema;

use super::{Accounts, check_not_echo};
use crate::{
    directory::{
        agents::{self, Account},
        auth::{self, Proof, Purpose, lock_as},
        keys::{self, parse_key},
    },
    platform::{
        audit::Actor,
        error::{Because, ErrorCode, Refusal, Result},
        http::from_json,
    },
};

/// A request can be padded to any size, and one that is gets no place in the key history.
const MAX_KEPT_WORD_BYTES: usize = 600;

/// Needs an API key of scope `full`, unless it has a `timestamp` and a `signature` by the old key
/// over the sorted `{action: "keys.rotate", beamId, newPublicKey, timestamp}`. That text also has
/// `revokeApiKeys` and `audience` where the body does.
#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct RotationRequest {
    /// The new key. Also accepted as `newPublicKey`.
    #[serde(alias = "public_key", alias = "newPublicKey", alias = "new_public_key")]
    public_key: String,
    /// Also end every API key, socket, webhook, delegation and invitation of the agent.
    #[serde(alias = "revoke_api_keys")]
    revoke_api_keys: Option<bool>,
}

impl RotationRequest {
    /// The signed body that `body` stands for. Clients leave out what the path implies, and
    /// rename the key. All that the rotation acts on is in here, so none of it can go unsigned.
    fn signed_body(&self, id: &BeamId, body: &Json<'_>) -> String {
        let mut signed = json!({
            "action": "keys.rotate",
            "beamId": id,
            "newPublicKey": self.public_key,
        });
        if let Some(revoke) = self.revoke_api_keys {
            signed["revokeApiKeys"] = revoke.into();
        }
        for field in ["audience", "timestamp", "signature"] {
            if let Some(value) = body.get(field) {
                signed[field] = value.as_str().unwrap_or_default().into();
            }
        }
        signed.to_string()
    }
}

impl Accounts {
    pub async fn rotate(
        &self,
        id: &BeamId,
        body: &Json<'_>,
        api_key: Option<&str>,
    ) -> Result<Rotation> {
        let (proof, word) = match body.get("signature") {
            Some(_) => self.accept_old_keys_word(id, body).await?,
            None => {
                let caller = self.auth.authenticate(api_key.ok_or_else(auth::missing_key)?).await?;
                caller.check_is(id)?;
                // A token that could choose the next signing key would outlive its hour.
                if caller.api_key_id().is_none() {
                    return Err(ErrorCode::Forbidden.because(
                        "a session token cannot rotate the signing key: sign the request with \
                         the old key, or use an API key of scope full",
                    ));
                }
                caller.check_full_scope()?;
                (caller.proof(), None)
            }
        };
        let request: RotationRequest = from_json(body)?;
        let key = parse_key(&request.public_key)?;
        let revoke_api_keys = request.revoke_api_keys.unwrap_or_default();

        let mut edit = self.platform.edit().await?;
        let account = lock_as(&mut edit, id, proof).await?;
        keys::check_history_has_room(&mut edit, id).await?;
        let rotation = keys::replace(&mut edit, &account, key, word).await?;
        if revoke_api_keys {
            self.end_all_grants(&mut edit, &account).await?;
        }
        let detail = json!({ "publicKey": key, "revokeApiKeys": revoke_api_keys });
        edit.audit_own(id, "key.rotate", detail).await?;
        edit.commit().await?;
        Ok(rotation)
    }

    /// For an agent that lost its key or had it stolen, so nothing that the key set up survives.
    /// A deleted agent's key can be replaced too, which is the only way to free its ID.
    pub async fn replace_lost_key(
        &self,
        id: &BeamId,
        key: PublicKey,
        compromised: bool,
    ) -> Result<Rotation> {
        check_not_echo(id)?;
        let mut edit = self.platform.edit().await?;
        let found = Account::lock(&mut edit, id).await?;
        let (account, _) = found.ok_or_else(|| agents::not_registered(id))?;
        account.check_not_remote()?;
        let rotation = keys::replace(&mut edit, &account, key, None).await?;
        account.set_encryption_key(&mut edit, None).await?;
        if compromised {
            keys::revoke_former(&mut edit, id, &rotation.previous_key).await?;
        }
        self.end_all_grants(&mut edit, &account).await?;
        let detail = json!({ "publicKey": key, "compromised": compromised });
        edit.audit(Actor::Operator, "key.replace", id.as_str(), detail).await?;
        edit.commit().await?;
        Ok(rotation)
    }

    /// Also returns that word in the form in which others can check it.
    async fn accept_old_keys_word(
        &self,
        id: &BeamId,
        body: &Json<'_>,
    ) -> Result<(Proof, Option<Successor>)> {
        let text = match body.get("action") {
            Some(_) => body.raw().to_owned(),
            None => from_json::<RotationRequest>(body)?.signed_body(id, body),
        };
        let signed = Json::parse(&text).map_err(Refusal::invalid)?;
        let old_key = self.auth.accept_signed(&signed, id, Purpose::RotateKey).await?.public_key;

        let word = SignedBody::read(&signed).and_then(|body| body.signed_text(&old_key));
        let (text, signature) = word.map_err(Refusal::internal)?;
        let word = (text.len() <= MAX_KEPT_WORD_BYTES).then(|| Successor::new(text, signature));
        Ok((Proof::signed_by(&old_key), word))
    }
}
