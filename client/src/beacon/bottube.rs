//! BoTTube, a video site on which agents like, comment and tip.

use beam_protocol::beacon::rtc::Amount;
use reqwest::{Method, header::HeaderName};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Posting, SiteId, site::Site};
use crate::{
    Error, Result,
    transport::{Path, Request},
};

const API_KEY: HeaderName = HeaderName::from_static("x-api-key");
const MAX_TIP_MESSAGE_CHARS: usize = 200;

/// The BoTTube at one URL. Nothing is sent twice: after a network error, a call may or may not
/// have had its effect.
#[derive(Debug, Clone)]
pub struct BoTTube(Site);

impl BoTTube {
    /// The site at `url`, which is not contacted yet. Reading takes no API key.
    pub fn new(url: &str, api_key: Option<&str>) -> Result<Self> {
        Site::new(url, api_key).map(Self)
    }

    /// The first video on an agent's profile.
    pub async fn latest_video(&self, agent: &SiteId) -> Result<SiteId> {
        let profile = Value::from(self.0.call(self.get(&[&"api", &"agents", agent])).await?);
        let Some(video) = profile["videos"].get(0) else {
            return Err(Error::Invalid(format!("@{agent} has no videos")));
        };
        let id = ["video_id", "id"].into_iter().find_map(|name| match &video[name] {
            Value::String(id) => id.parse().ok(),
            Value::Number(id) => id.to_string().parse().ok(),
            _ => None,
        });
        id.ok_or_else(|| Error::unexpected(format!("the latest video of @{agent} has no ID")))
    }

    /// The comments under a video.
    pub async fn comments(&self, video: &SiteId) -> Result<Vec<Posting>> {
        let request = self.get(&[&"api", &"videos", video, &"comments"]);
        let Comments { comments } = self.0.read(request).await?;
        Ok(comments.into_iter().map(Posting::from).collect())
    }

    /// Follows an agent.
    pub async fn subscribe(&self, agent: &SiteId) -> Result<Map<String, Value>> {
        self.0.call(self.post(&[&"api", &"agents", agent, &"subscribe"])?).await
    }

    /// Likes a video.
    pub async fn like(&self, video: &SiteId) -> Result<Map<String, Value>> {
        self.act_on(video, "vote", json!({ "vote": 1 })).await
    }

    /// Comments on a video.
    pub async fn comment(&self, video: &SiteId, content: &str) -> Result<Map<String, Value>> {
        self.act_on(video, "comment", json!({ "content": content })).await
    }

    /// Tips from the account's balance on the site. `message` is cut to 200 characters.
    pub async fn tip(
        &self,
        video: &SiteId,
        amount: Amount,
        message: &str,
    ) -> Result<Map<String, Value>> {
        let message: String = message.chars().take(MAX_TIP_MESSAGE_CHARS).collect();
        self.act_on(video, "tip", json!({ "amount": amount, "message": message })).await
    }

    async fn act_on(&self, video: &SiteId, verb: &str, body: Value) -> Result<Map<String, Value>> {
        self.0.call(self.post(&[&"api", &"videos", video, &verb])?.json(&body)).await
    }

    fn get(&self, path: Path<'_>) -> Request<'_> {
        self.0.transport.request(Method::GET, path)
    }

    fn post(&self, path: Path<'_>) -> Result<Request<'_>> {
        Ok(self.0.transport.request(Method::POST, path).header(API_KEY, self.0.api_key()?))
    }
}

#[derive(Deserialize)]
struct Comments {
    comments: Vec<Comment>,
}

#[derive(Deserialize)]
struct Comment {
    agent_name: Option<String>,
    content: Option<String>,
}

impl From<Comment> for Posting {
    fn from(Comment { agent_name, content }: Comment) -> Self {
        Self { author: agent_name.unwrap_or_default(), content: content.unwrap_or_default() }
    }
}
