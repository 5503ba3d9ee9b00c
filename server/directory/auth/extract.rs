//! Handlers state the proof that they need by the arguments that they take.

use std::ops::Deref;

use axum::{
    extract::{FromRequestParts, OptionalFromRequestParts},
    http::request::Parts,
};
use beam_protocol::BeamId;
use serde::Deserialize;

use super::{Auth, Caller, api_key, missing_key, session::is_session_token};
use crate::{
    directory::agents::Viewer,
    platform::{
        call,
        error::{ErrorCode, Refusal, Result},
        http::{Path, Peer, Presented, Provides},
    },
};

fn presented_key(parts: &Parts) -> Option<&str> {
    parts.extensions.get::<Presented>()?.key.as_deref()
}

/// No key is `None`. A wrong key is still 401.
impl<S: Provides<Auth>> OptionalFromRequestParts<S> for Caller {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Option<Self>> {
        let Some(token) = presented_key(parts) else { return Ok(None) };
        let (auth, peer) = (state.provide(), Peer::of(&parts.extensions)?);
        let caller = auth.authenticate(token).await?;
        peer.connection.mark_proven(peer.ip, caller.id())?;
        call::charge_to(auth.platform.memory.of_agent(caller.id(), Some(peer.ip.into())))?;
        Ok(Some(caller))
    }
}

impl<S: Provides<Auth>> FromRequestParts<S> for Caller {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        Option::<Self>::from_request_parts(parts, state).await?.ok_or_else(missing_key)
    }
}

/// A wrong API key counts as none: a keyed URL whose key was revoked must still find public agents.
/// A session token that has ended is refused, or its holder would not know to get another.
impl<S: Provides<Auth>> FromRequestParts<S> for Viewer {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        let Some(token) = presented_key(parts) else { return Ok(Self::Stranger) };
        let auth = state.provide();
        let is_session = api_key::split(token).is_some_and(|(_, secret)| is_session_token(secret));
        match auth.authenticate(token).await {
            Ok(caller) => Ok(caller.viewer()),
            Err(why) if why.code != ErrorCode::Unauthorized || is_session => Err(why),
            Err(_) if auth.check_operator(Some(token)).is_ok() => Ok(Self::Operator),
            Err(_) => Ok(Self::Stranger),
        }
    }
}

/// The caller, who is the agent that `{id}` in the path names.
pub struct Owner(pub Caller);

impl<S: Provides<Auth>> FromRequestParts<S> for Owner {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        #[derive(Deserialize)]
        struct Named {
            id: BeamId,
        }

        let caller = <Caller as FromRequestParts<S>>::from_request_parts(parts, state).await?;
        let Path(Named { id }) = Path::from_request_parts(parts, state).await?;
        caller.check_is(&id)?;
        Ok(Self(caller))
    }
}

impl Deref for Owner {
    type Target = Caller;

    fn deref(&self) -> &Caller {
        &self.0
    }
}

/// The holder of `BEAM_ADMIN_TOKEN`.
pub struct Operator;

impl<S: Provides<Auth>> FromRequestParts<S> for Operator {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        let auth = state.provide();
        auth.check_operator(presented_key(parts))?;
        call::charge_to(auth.platform.memory.of_node()).map(|()| Self)
    }
}
