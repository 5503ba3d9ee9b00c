//! Session tokens: they work as an API key does, for an hour, and leave nothing behind.

use chrono::{DateTime, Utc};
use futures_util::{FutureExt, future::BoxFuture};
use serde::Deserialize;
use serde_json::json;
use tokio::sync::Mutex;

use crate::{ApiKey, Client, Result, Scope};

/// One token after another, each got with the agent's signature.
#[derive(Debug)]
pub(crate) struct Session {
    client: Client,
    scope: Scope,
    /// Locked during a renewal, so that many requests wait for one new token.
    current: Mutex<Option<Token>>,
}

#[derive(Debug)]
struct Token {
    secret: ApiKey,
    renew_at: DateTime<Utc>,
}

impl Session {
    pub fn new(client: &Client, scope: Scope) -> Self {
        // Not a clone, which would own this session in turn.
        let client = Client::new(client.directory(), client.identity().clone());
        Self { client, scope, current: Mutex::default() }
    }

    pub fn client(&self) -> &Client {
        &self.client
    }

    /// A token with at least half of its life left. Boxed, because a request waits for this, and
    /// this makes a request.
    pub fn token(&self) -> BoxFuture<'_, Result<ApiKey>> {
        async {
            let mut current = self.current.lock().await;
            if let Some(token) = current.as_ref().filter(|token| Utc::now() < token.renew_at) {
                return Ok(token.secret.clone());
            }
            let token = self.create_token().await?;
            Ok(current.insert(token).secret.clone())
        }
        .boxed()
    }

    /// Drops a token that the directory has refused, unless it has been replaced already.
    pub async fn forget(&self, refused: &ApiKey) {
        self.current.lock().await.take_if(|token| token.secret.expose() == refused.expose());
    }

    async fn create_token(&self) -> Result<Token> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Created {
            token: String,
            expires_at: DateTime<Utc>,
        }

        let (client, id) = (&self.client, self.client.id());
        let fields = json!({ "action": "sessions.create", "scope": self.scope });
        let body = client.sign_body(fields).await?;
        let request = client.post(&[&"agents", id, &"sessions"]).signed(body);
        let Created { token, expires_at } = request.read().await?;
        let now = Utc::now();
        Ok(Token { secret: ApiKey::session(id, &token), renew_at: now + (expires_at - now) / 2 })
    }
}
