//! `beacon bottube`.

use anyhow::{Result, ensure};
use beam_client::beacon::{BoTTube, SiteId, rtc::Amount};
use clap::{Args, Subcommand};
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::{
    Keys,
    known_keys::GivenKeys,
    posting::{self, Words},
    service,
};
use crate::support::{output::Text, session::Session};

#[derive(Args)]
pub struct Site {
    #[command(subcommand)]
    command: Command,
    /// The site. Its API key is read from BOTTUBE_API_KEY
    #[arg(long, global = true, env = "BOTTUBE_URL", hide_env_values = true, value_name = "URL")]
    #[arg(default_value = "https://bottube.ai")]
    bottube_url: String,
}

#[derive(Subcommand)]
enum Command {
    /// Like a video, comment on it or tip it
    #[command(visible_alias = "comment")]
    PingVideo {
        /// The video's ID
        #[arg(allow_hyphen_values = true)]
        video: SiteId,
        #[command(flatten)]
        ping: Ping,
    },
    /// Do the same to an agent's latest video
    PingAgent {
        /// Its name on the site
        agent: SiteId,
        /// Follow the agent too
        #[arg(long)]
        subscribe: bool,
        #[command(flatten)]
        ping: Ping,
    },
    /// Find the envelopes in a video's comments, and check their signatures
    Read {
        /// The video's ID
        #[arg(allow_hyphen_values = true)]
        video: SiteId,
        #[command(flatten)]
        known: GivenKeys,
    },
}

#[derive(Args)]
struct Ping {
    /// Like the video
    #[arg(long)]
    like: bool,
    #[command(flatten)]
    words: Words,
    /// Tip this many RTC, from the account's balance on the site
    #[arg(long, value_name = "AMOUNT")]
    tip: Option<Amount>,
    /// Up to 200 characters [default: the prefix, and the comment's text or kind]
    #[arg(long, value_name = "TEXT", requires = "tip")]
    tip_message: Option<String>,
    /// How the default message of a tip begins
    #[arg(long, value_name = "TEXT", default_value = "[BEACON]")]
    tip_prefix: String,
    /// Print what would be sent, and send nothing
    #[arg(long, visible_alias = "dry-run")]
    print: bool,
}

enum Target {
    Video(SiteId),
    Agent(SiteId),
}

#[derive(Serialize, strum::IntoStaticStr)]
#[serde(tag = "action", rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
enum Action {
    Subscribe { agent: SiteId },
    Like,
    Comment { content: String },
    Tip { amount: Amount, message: String },
}

impl Site {
    pub async fn run(self, session: &Session, keys: &Keys) -> Result<()> {
        let (target, subscription, ping) = match self.command {
            Command::PingVideo { video, ping } => (Target::Video(video), None, ping),
            Command::PingAgent { agent, subscribe, ping } => {
                let subscription = subscribe.then(|| Action::Subscribe { agent: agent.clone() });
                (Target::Agent(agent), subscription, ping)
            }
            Command::Read { video, known } => {
                let comments = BoTTube::new(&self.bottube_url, None)?.comments(&video).await?;
                return posting::show_envelopes(session.output, &known, &comments);
            }
        };
        let to = match &target {
            Target::Video(video) => format!("bottube:video:{video}"),
            Target::Agent(agent) => format!("bottube:@{agent}"),
        };
        let comment = ping.words.compose(session, keys, &to)?;
        let actions: Vec<_> = subscription.into_iter().chain(ping.actions(comment)).collect();
        ensure!(!actions.is_empty(), "say what to do: --like, --text, --envelope-kind or --tip");
        if ping.print {
            return posting::show_unsent(session.output, &json!({ "to": to, "actions": actions }));
        }

        let site = BoTTube::new(&self.bottube_url, Some(&posting::api_key("BOTTUBE_API_KEY")?))?;
        let video = match target {
            Target::Video(video) => video,
            Target::Agent(agent) => site.latest_video(&agent).await?,
        };
        let answers = perform(&site, &video, &actions).await?;
        let text = Text::new().line(format_args!("Done on {video}: {}.", names(&actions)));
        session.output.show(&json!({ "videoId": video, "actions": answers }), text)
    }
}

impl Ping {
    /// In the order of `beacon-skill`, in which money comes last.
    fn actions(&self, comment: Option<String>) -> impl Iterator<Item = Action> {
        let subject = self.words.text().or(self.words.kind());
        let stock_message = subject.map(|subject| format!("{} {subject}", self.tip_prefix));
        let message = self.tip_message.clone().or(stock_message).unwrap_or_default();
        let actions = [
            self.like.then_some(Action::Like),
            comment.map(|content| Action::Comment { content }),
            self.tip.map(|amount| Action::Tip { amount, message }),
        ];
        actions.into_iter().flatten()
    }
}

/// Stops at the first failure, and then says what need not be repeated.
async fn perform(site: &BoTTube, video: &SiteId, actions: &[Action]) -> Result<Map<String, Value>> {
    let mut answers = Map::new();
    for (index, action) in actions.iter().enumerate() {
        let answer = match action {
            Action::Subscribe { agent } => site.subscribe(agent).await,
            Action::Like => site.like(video).await,
            Action::Comment { content } => site.comment(video, content).await,
            Action::Tip { amount, message } => site.tip(video, *amount, message).await,
        };
        let name: &str = action.into();
        let noun = if let Action::Subscribe { .. } = action { "subscription" } else { name };
        let answer = answer.map_err(|error| match &actions[..index] {
            [] => service::failure(noun, error),
            done => service::failure(noun, error).context(format!("stopped after {}", names(done))),
        })?;
        answers.insert(name.to_owned(), answer.into());
    }
    Ok(answers)
}

fn names(actions: &[Action]) -> String {
    actions.iter().map(<&str>::from).collect::<Vec<_>>().join(", ")
}
