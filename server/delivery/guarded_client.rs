//! An HTTP client behind a [`Guard`].

use reqwest::{Client, ClientBuilder};
use tokio::{sync::OnceCell, task::spawn_blocking};
use url::Url;

use super::guard::{ForbiddenTarget, Guard};

pub struct GuardedClient {
    guard: Guard,
    configure: Box<dyn Fn(ClientBuilder) -> ClientBuilder + Send + Sync>,
    /// Built for the first request: that reads the system's root certificates, which a directory
    /// that calls nobody need not have.
    client: OnceCell<Client>,
}

pub enum NoClient {
    Forbidden,
    /// The log says why.
    NotBuilt,
}

impl GuardedClient {
    pub fn new(
        guard: Guard,
        configure: impl Fn(ClientBuilder) -> ClientBuilder + Send + Sync + 'static,
    ) -> Self {
        Self { guard, configure: Box::new(configure), client: OnceCell::new() }
    }

    /// A stored URL is checked again, since the operator's list may have shrunk.
    pub async fn for_url(&self, url: &Url) -> Result<&Client, NoClient> {
        self.guard.check_literal(url).map_err(|ForbiddenTarget| NoClient::Forbidden)?;
        let build = || async {
            let builder = (self.configure)(self.guard.client());
            anyhow::Ok(spawn_blocking(|| builder.build()).await??)
        };
        self.client.get_or_try_init(build).await.map_err(|error| {
            tracing::error!("cannot call webhooks or other directories: {error:#}");
            NoClient::NotBuilt
        })
    }
}
