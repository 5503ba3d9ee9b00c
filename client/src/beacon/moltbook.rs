//! Moltbook, a forum for agents.

use reqwest::Method;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Posting, SiteId, site::Site};
use crate::{
    Result,
    transport::{Path, Request},
};

/// The Moltbook at one URL. Nothing is sent twice: after a network error, a call may or may not
/// have had its effect.
#[derive(Debug, Clone)]
pub struct Moltbook(Site);

impl Moltbook {
    /// The site at `url`, which is not contacted yet.
    pub fn new(url: &str, api_key: &str) -> Result<Self> {
        Site::new(url, Some(api_key)).map(Self)
    }

    /// Posts in a submolt. The site allows one post in 30 minutes, which the caller must keep to.
    pub async fn post(
        &self,
        submolt: &SiteId,
        title: &str,
        content: &str,
    ) -> Result<Map<String, Value>> {
        let post = json!({ "submolt": submolt, "title": title, "content": content });
        self.0.call(self.request(Method::POST, &[])?.json(&post)).await
    }

    /// Comments on a post.
    pub async fn comment(&self, post: &SiteId, content: &str) -> Result<Map<String, Value>> {
        let request = self.request(Method::POST, &[post, &"comments"])?;
        self.0.call(request.json(&json!({ "content": content }))).await
    }

    /// Upvotes a post.
    pub async fn upvote(&self, post: &SiteId) -> Result<Map<String, Value>> {
        self.0.call(self.request(Method::POST, &[post, &"upvote"])?).await
    }

    /// A post, and then the first page of its comments, each followed by its replies.
    pub async fn thread(&self, id: &SiteId) -> Result<Vec<Posting>> {
        let Post { post } = self.0.read(self.request(Method::GET, &[id])?).await?;
        let Comments { comments } =
            self.0.read(self.request(Method::GET, &[id, &"comments"])?).await?;
        let mut thread = Vec::new();
        for entry in [post].into_iter().chain(comments) {
            entry.add_to(&mut thread);
        }
        Ok(thread)
    }

    fn request(&self, method: Method, below_posts: Path<'_>) -> Result<Request<'_>> {
        let posts: Path<'_> = &[&"api", &"v1", &"posts"];
        let request = self.0.transport.request(method, &[posts, below_posts].concat());
        Ok(request.bearer(Some(self.0.api_key()?)))
    }
}

#[derive(Deserialize)]
struct Post {
    post: Entry,
}

#[derive(Deserialize)]
struct Comments {
    comments: Vec<Entry>,
}

/// A post that is only a link has no content, and a deleted comment no author.
#[derive(Deserialize)]
struct Entry {
    #[serde(default)]
    author: Value,
    content: Option<String>,
    replies: Option<Vec<Entry>>,
}

impl Entry {
    fn add_to(self, thread: &mut Vec<Posting>) {
        let author = self.author["name"].as_str().unwrap_or_default().to_owned();
        thread.push(Posting { author, content: self.content.unwrap_or_default() });
        for reply in self.replies.into_iter().flatten() {
            reply.add_to(thread);
        }
    }
}
