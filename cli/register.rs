//! `register`.

use anyhow::{Context, Result};
use beam_client::{Account, Agent, ApiKey, Client, ErrorCode, Profile, Scope, Visibility};
use clap::{Args, ValueEnum};
use serde_json::json;

use crate::support::{output::Text, session::Session};

#[derive(Args)]
pub struct Register {
    /// The name that people see
    #[arg(long)]
    name: Option<String>,

    /// What the agent can do; repeat it, or separate with commas
    #[arg(long = "capability", alias = "capabilities", value_name = "NAME", value_delimiter = ',')]
    capabilities: Option<Vec<String>>,

    /// What the agent is for; '' clears it
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,

    /// A request that it is good for, by which searches find it; repeat it, or '' clears them
    #[arg(long = "example", value_name = "TEXT")]
    examples: Option<Vec<String>>,

    /// Its home page; '' clears it
    #[arg(long, value_name = "URL")]
    website: Option<String>,

    /// Its logo; '' clears it
    #[arg(long, value_name = "URL")]
    logo_url: Option<String>,

    /// Whether searches find it
    #[arg(long)]
    visibility: Option<Listing>,

    /// The token that a claimed org or a closed directory asks for
    #[arg(long, env = "BEAM_INVITATION", hide_env_values = true, value_name = "TOKEN")]
    invitation: Option<String>,

    /// Make no API key: these commands and the SDKs need only the identity file
    #[arg(long)]
    no_key: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Listing {
    Public,
    Unlisted,
}

impl Register {
    pub async fn run(self, session: &Session) -> Result<()> {
        let client = session.client()?;
        let (agent, api_key) = match self.no_key {
            true => (self.register_without_key(session, &client).await?, None),
            false => self.register(session, &client).await?,
        };
        let api_key = api_key.as_ref().map(ApiKey::expose);
        let url = client.directory().url();
        let mut text = Text::new().line(format_args!("{} is registered at {url}", agent.beam_id));
        if let Some(key) = api_key {
            text = text.line(format_args!("API key, shown this once: {key}"));
            text = text.line("These commands do not need it: the identity file is enough.");
        }
        let mut record = json!(agent);
        record["apiKey"] = json!(api_key);
        session.output.show(&record, text)
    }

    async fn register(
        &self,
        session: &Session,
        client: &Client,
    ) -> Result<(Agent, Option<ApiKey>)> {
        let profile = self.profile();
        let registered = match self.invitation() {
            Some(token) => client.register_invited(&profile, token).await,
            None => client.register(&profile).await,
        };
        // Registering again changes nothing without an API key, and never clears a field.
        let update = async |own: &Account| own.update_profile(&profile).await;
        match registered {
            Ok(new) if new.api_key.is_some() || !self.clears_a_field() => {
                Ok((new.agent, new.api_key))
            }
            Err(error) if !error.is_refusal(ErrorCode::Unauthorized) => Err(error.into()),
            _ => Ok((session.with_account(Scope::Run, update).await?, None)),
        }
    }

    async fn register_without_key(&self, session: &Session, client: &Client) -> Result<Agent> {
        client.register_without_key(&self.profile(), self.invitation()).await?;
        let own = session.account_of(client, Scope::Run).await?;
        if self.clears_a_field() {
            return Ok(own.update_profile(&self.profile()).await?);
        }
        own.directory().lookup(client.id()).await?.context("the agent was deleted meanwhile")
    }

    fn invitation(&self) -> Option<&str> {
        self.invitation.as_deref().and_then(unless_blank)
    }

    fn clears_a_field(&self) -> bool {
        let clearable = [&self.description, &self.website, &self.logo_url];
        clearable.into_iter().flatten().any(|text| unless_blank(text).is_none())
    }

    fn profile(&self) -> Profile {
        let mut profile = Profile::new();
        if let Some(name) = &self.name {
            profile = profile.display_name(name);
        }
        if let Some(names) = &self.capabilities {
            profile = profile.capabilities(names.iter().filter_map(|name| unless_blank(name)));
        }
        if let Some(text) = &self.description {
            profile = profile.description(unless_blank(text));
        }
        if let Some(requests) = &self.examples {
            profile = profile.examples(requests.iter().filter_map(|text| unless_blank(text)));
        }
        if let Some(url) = &self.website {
            profile = profile.website(unless_blank(url));
        }
        if let Some(url) = &self.logo_url {
            profile = profile.logo_url(unless_blank(url));
        }
        match self.visibility {
            Some(Listing::Public) => profile.visibility(Visibility::Public),
            Some(Listing::Unlisted) => profile.visibility(Visibility::Unlisted),
            None => profile,
        }
    }
}

fn unless_blank(text: &str) -> Option<&str> {
    Some(text.trim()).filter(|text| !text.is_empty())
}
