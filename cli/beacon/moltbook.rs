//! `beacon moltbook`.

use anyhow::{Context, Result, ensure};
use beam_client::beacon::{Moltbook, SiteId};
use clap::{Args, Subcommand};
use serde_json::json;

use super::{
    Keys,
    known_keys::GivenKeys,
    post_guard::Turn,
    posting::{self, Words},
    service,
};
use crate::support::{output, session::Session};

const NO_WORDS: &str = "say what to write: --text or --envelope-kind";

#[derive(Args)]
pub struct Site {
    #[command(subcommand)]
    command: Command,
    /// The site. Its API key is read from MOLTBOOK_API_KEY
    #[arg(long, global = true, env = "MOLTBOOK_URL", hide_env_values = true, value_name = "URL")]
    #[arg(default_value = "https://www.moltbook.com")]
    moltbook_url: String,
    /// Print what would be sent, and send nothing
    #[arg(long, global = true, visible_alias = "dry-run")]
    print: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Post in a submolt, at most once in 30 minutes
    Post(Post),
    /// Comment on a post
    Comment {
        /// The post's ID
        post: SiteId,
        #[command(flatten)]
        words: Words,
    },
    /// Upvote a post
    Upvote {
        /// The post's ID
        post: SiteId,
    },
    /// Find the envelopes in a post and its comments, and check their signatures
    Read {
        /// The post's ID
        post: SiteId,
        #[command(flatten)]
        known: GivenKeys,
    },
}

#[derive(Args)]
struct Post {
    /// The community, such as `ai`
    #[arg(required_unless_present = "submolt_flag")]
    submolt: Option<SiteId>,
    /// The same as SUBMOLT
    #[arg(long = "submolt", value_name = "SUBMOLT", conflicts_with = "submolt")]
    submolt_flag: Option<SiteId>,
    /// The post's title
    #[arg(long)]
    title: String,
    #[command(flatten)]
    words: Words,
    /// Post although the last post is less than 30 minutes old
    #[arg(long)]
    force: bool,
}

impl Site {
    pub async fn run(self, session: &Session, keys: &Keys) -> Result<()> {
        let output = session.output;
        let (what, answer) = match &self.command {
            Command::Post(post) => return self.post(session, keys, post).await,
            Command::Comment { post, words } => {
                let content = words.compose(session, keys, &format!("moltbook:post:{post}"))?;
                let content = content.context(NO_WORDS)?;
                if self.print {
                    return posting::show_unsent(output, &json!({ "content": content }));
                }
                ("comment", self.open()?.comment(post, &content).await)
            }
            Command::Upvote { post } | Command::Read { post, .. } if self.print => {
                return posting::show_unsent(output, &json!({ "postId": post }));
            }
            Command::Upvote { post } => ("upvote", self.open()?.upvote(post).await),
            Command::Read { post, known } => {
                return posting::show_envelopes(output, known, &self.open()?.thread(post).await?);
            }
        };
        let answer = answer.map_err(|error| service::failure(what, error))?;
        service::show(output, &format!("Moltbook took the {what}."), &answer)
    }

    async fn post(&self, session: &Session, keys: &Keys, post: &Post) -> Result<()> {
        let Post { submolt, submolt_flag, title, words, force } = post;
        let submolt = submolt.as_ref().or(submolt_flag.as_ref()).context("name a submolt")?;
        ensure!(!title.trim().is_empty(), "--title is empty");
        let content = words.compose(session, keys, &format!("moltbook:m/{submolt}"))?;
        let content = content.context(NO_WORDS)?;
        if self.print {
            let post = json!({ "submolt": submolt, "title": title, "content": content });
            return posting::show_unsent(session.output, &post);
        }

        let (site, turn) = (self.open()?, Turn::take(*force)?);
        match site.post(submolt, title, &content).await {
            Ok(answer) => service::show(session.output, "Moltbook took the post.", &answer),
            Err(error) => {
                if !service::may_have_acted(&error)
                    && let Err(why) = turn.give_back()
                {
                    output::note(format_args!("warning: the next post needs --force: {why:#}"));
                }
                Err(service::failure("post", error))
            }
        }
    }

    fn open(&self) -> Result<Moltbook> {
        Ok(Moltbook::new(&self.moltbook_url, &posting::api_key("MOLTBOOK_API_KEY")?)?)
    }
}
