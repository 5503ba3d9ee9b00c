//! The directory under load. Files and streams apart, it is reached through only what every `beam/1`
//! directory offers.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use beam_protocol::{Address, AddressDomain, Identity};
use futures_util::{StreamExt, TryStreamExt, stream};
use reqwest::{RequestBuilder, Response};
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio_tungstenite::{
    MaybeTlsStream, WebSocketStream, connect_async_with_config,
    tungstenite::protocol::WebSocketConfig,
};
use url::Url;

use super::{
    figures::progress,
    frames::{Heard, INTENT_NAME, next_text},
};

const CONCURRENT_REGISTRATIONS: usize = 16;

/// Nothing in a benchmark takes this long unless it is stuck.
pub const PATIENCE: Duration = Duration::from_secs(90);

pub type Socket = WebSocketStream<MaybeTlsStream<TcpStream>>;

pub struct Agent {
    pub identity: Identity,
    pub api_key: String,
    /// Only a member of an [`Org`] has one.
    pub address: Option<Address>,
}

/// An org that federates.
#[derive(Clone)]
pub struct Org {
    pub name: String,
    pub domain: AddressDomain,
    pub owner_key: String,
}

#[derive(Clone)]
pub struct Target {
    /// Without a slash at the end.
    base: String,
    http: reqwest::Client,
    /// The one that new agents join.
    org: Option<Org>,
}

impl Target {
    pub fn new(url: &str) -> Result<Self> {
        let url =
            Url::parse(url.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.context("the directory's URL must start with http:// or https://")?;
        #[expect(deprecated, reason = "the provider that the server uses")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let http = reqwest::Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .timeout(PATIENCE)
            .build()?;
        Ok(Self { base: url.as_str().trim_end_matches('/').to_owned(), http, org: None })
    }

    pub fn in_org(&self, org: Org) -> Self {
        Self { org: Some(org), ..self.clone() }
    }

    pub fn get(&self, path: &str) -> RequestBuilder {
        self.http.get([&self.base, path].concat())
    }

    pub fn post(&self, path: &str, body: &Value) -> RequestBuilder {
        self.http.post([&self.base, path].concat()).json(body)
    }

    pub fn put(&self, path: &str, body: &Value) -> RequestBuilder {
        self.http.put([&self.base, path].concat()).json(body)
    }

    pub fn upload(&self, agent: &Agent, content: Vec<u8>) -> RequestBuilder {
        self.http.post([&self.base, "/files"].concat()).bearer_auth(&agent.api_key).body(content)
    }

    pub fn delete(&self, path: &str) -> RequestBuilder {
        self.http.delete([&self.base, path].concat())
    }

    /// Returns the API key, which only a first registration gets.
    pub async fn register(
        &self,
        identity: &Identity,
        mut profile: Value,
    ) -> Result<Option<String>> {
        profile["beamId"] = json!(identity.id());
        profile["org"] = json!(identity.id().org());
        profile["publicKey"] = json!(identity.public_key());
        let record: Value = succeed(self.post("/agents/register", &profile)).await?.json().await?;
        Ok(record["apiKey"].as_str().map(str::to_owned))
    }

    /// Unlisted, so that they leave searches as they were.
    pub async fn new_agents(&self, count: usize) -> Result<Vec<Agent>> {
        let (run, bar) = (rand::random::<u32>(), progress("registering", count));
        let org_name = self.org.as_ref().map_or("load", |org| &org.name);
        let register = async |number| {
            let identity =
                Identity::generate(format!("r{run:x}-{number}@{org_name}.beam.directory").parse()?);
            let mut profile =
                json!({ "displayName": "Load", "capabilities": [], "visibility": "unlisted" });
            if let Some(org) = &self.org {
                let invite = self.post(&format!("/orgs/{org_name}/invitations"), &json!({}));
                let mut invitation: Value =
                    succeed(invite.bearer_auth(&org.owner_key)).await?.json().await?;
                profile["invitation"] = invitation["token"].take();
            }
            let api_key = self
                .register(&identity, profile)
                .await?
                .context("the directory gave no API key")?;
            bar.inc(1);
            let address =
                self.org.as_ref().map(|org| Address::of(identity.id(), org.domain.clone()));
            Ok(Agent { identity, api_key, address })
        };
        stream::iter(0..count).map(register).buffered(CONCURRENT_REGISTRATIONS).try_collect().await
    }

    /// Beam's Node.js directory delivers nothing without a rule.
    pub async fn allow_everyone(&self, agent: &Agent) -> Result<()> {
        let rule = json!({ "targetBeamId": agent.identity.id(), "intentType": INTENT_NAME, "allowedFrom": "*" });
        succeed(self.post("/acl", &rule).header("x-api-key", &agent.api_key)).await.map(drop)
    }

    /// A proven socket, once it has been greeted.
    pub async fn connect(&self, agent: &Agent, read_buffer_bytes: usize) -> Result<Socket> {
        let (base, id, key) =
            (self.base.replacen("http", "ws", 1), agent.identity.id(), &agent.api_key);
        let url = format!("{base}/ws?beamId={id}&apiKey={key}&maxFrame=262144");
        let config = WebSocketConfig::default().read_buffer_size(read_buffer_bytes);
        let opened =
            tokio::time::timeout(PATIENCE, connect_async_with_config(url, Some(config), true));
        let (mut socket, _) =
            opened.await.context("a socket did not open")?.context("cannot open a socket")?;
        let text = next_text(&mut socket).await?;
        let greeting = Heard::read(&text)?;
        ensure!(
            greeting.r#type == "connected" && greeting.proven != Some(false),
            "a socket was not accepted"
        );
        Ok(socket)
    }
}

pub async fn succeed(request: RequestBuilder) -> Result<Response> {
    let response = request
        .send()
        .await
        .map_err(reqwest::Error::without_url)
        .context("cannot reach the directory")?;
    match response.status() {
        status if status.is_success() => Ok(response),
        status if status == 429 => {
            bail!("the directory's limits are in the way: start it with --rate-limits off")
        }
        status => {
            let refusal: Value = response.json().await.unwrap_or_default();
            bail!("the directory answered {status}: {}", refusal["error"])
        }
    }
}
