//! What the daemon and its clients say to each other. Times are Unix milliseconds.

use std::path::PathBuf;

use serde::{Deserialize, Deserializer, Serialize, de::Error};
use serde_json::Value;

/// The port on which clients look for the daemon unless `BEACON_PORT` names another.
pub const DEFAULT_PORT: u16 = 4517;

/// What this daemon calls itself in [`Health`].
pub const PROGRAM: &str = "beam-directory";

/// The body of `POST /report`: somebody starts, continues or ends some work.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// Who works: a session or a process.
    #[serde(default)]
    pub actor: String,
    /// The name that others see. The actor, if absent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub actor_label: Option<String>,
    /// The kind of work, such as `editing`, `building` or `git:reset`.
    #[serde(default, deserialize_with = "null_as_default")]
    pub action: String,
    /// A path, `job://` followed by a directory, or free text.
    #[serde(default, deserialize_with = "null_as_default")]
    pub target: String,
    /// A note for the dashboard. It never leaves the machine.
    #[serde(default, deserialize_with = "anything_as_text")]
    pub detail: String,
    /// The directory against which a relative target is resolved.
    #[serde(default, deserialize_with = "null_as_default")]
    pub cwd: String,
    /// Asks for the lease on the target. An activity that holds it keeps it without asking.
    #[serde(default, deserialize_with = "null_as_default")]
    pub exclusive: bool,
    /// How long the activity lasts unless it is reported again. Absent or 0: the daemon's default.
    #[serde(default, deserialize_with = "milliseconds", skip_serializing_if = "Option::is_none")]
    pub ttl_ms: Option<u64>,
    /// Names the activity. Derived from actor, action and target, if absent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// Whether the work goes on.
    #[serde(default, deserialize_with = "null_as_default")]
    pub state: State,
}

/// Whether work goes on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// It does.
    #[default]
    Active,
    /// It has ended.
    Done,
}

/// Work under way.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Activity {
    /// The name under which it is renewed and ended.
    pub id: String,
    /// Who works.
    pub actor: String,
    /// The actor's name for people.
    pub actor_label: String,
    /// The kind of work.
    pub action: String,
    /// As reported; for work on another machine, the path within the repository.
    pub target: String,
    /// The reporter's note.
    pub detail: String,
    /// The reporter's directory.
    pub cwd: String,
    /// Whether it holds the lease on its target.
    pub exclusive: bool,
    /// Always active in the daemon's answers.
    pub state: State,
    /// When it was first reported.
    pub started_at: i64,
    /// When it was last reported.
    pub heartbeat: i64,
    /// How long it lasts after the heartbeat.
    pub ttl_ms: u64,
    /// For work on another machine: the Beam ID under which that machine shares.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub machine: Option<String>,
    /// For work on another machine: the repository, such as `github.com/acme/shop`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repository: Option<String>,
}

/// The answer to a [`Report`].
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reported {
    /// The activity's name.
    pub id: String,
    /// Other actors' work that this work may disturb, or be disturbed by.
    pub conflicts: Vec<Activity>,
    /// The answer to `exclusive`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lease: Option<Lease>,
    /// The answer to [`State::Done`]: whether there was such an activity.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ended: Option<bool>,
}

/// The answer to a request for a lease.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Lease {
    /// The reporter holds it until the activity ends or expires.
    Granted,
    /// Somebody else holds it: the conflict whose `exclusive` is set.
    Refused,
    /// Nobody on this machine holds it, but the directory has not answered for the others.
    Unconfirmed,
}

/// The query of `GET /activity`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Filter {
    /// Leaves out this actor's work.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exclude: Option<String>,
    /// Keeps only work in the repository that holds this absolute directory.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dir: Option<PathBuf>,
}

/// The answer to `GET /activity`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Activities {
    /// In order of first report, with other machines' work last.
    pub activities: Vec<Activity>,
}

/// The answer to `GET /health`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Health {
    /// True whenever the daemon answers, even while the directory is away.
    pub ok: bool,
    /// [`PROGRAM`]. The daemon of agent-beacon gives no name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub program: Option<String>,
    /// Tells a daemon from its successor. The daemon of agent-beacon gives none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pid: Option<u32>,
    /// The daemon's version.
    pub version: String,
    /// How many activities there are.
    pub count: usize,
    /// Present if the daemon shares with other machines.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sharing: Option<SharingStatus>,
}

impl Health {
    /// Whether it comes from this program's daemon, and not from agent-beacon's.
    pub fn is_ours(&self) -> bool {
        self.program.as_deref() == Some(PROGRAM)
    }
}

/// How sharing through the directory is going.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SharingStatus {
    /// The Beam ID under which this machine shares.
    pub machine: String,
    /// The directory's URL.
    pub directory: String,
    /// Whether the last exchange with the directory succeeded.
    pub connected: bool,
    /// Why it did not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// The body of `POST /clear`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)] // A misspelt `actor` must not mean everyone.
pub struct Clear {
    /// Whose work has ended. Everyone's, if absent.
    #[serde(default, deserialize_with = "never_null", skip_serializing_if = "Option::is_none")]
    pub actor: Option<String>,
}

/// The answer to `POST /clear`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cleared {
    /// How many activities ended.
    pub cleared: usize,
}

/// The body of every answer whose status is not 200.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Refusal {
    /// The cause.
    pub error: String,
}

/// Scripts write `null` for a field that they have no value for.
fn null_as_default<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

/// A script whose variable is unset must not clear everyone.
fn never_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    String::deserialize(deserializer).map(Some)
}

/// A note is not worth losing a report for. agent-beacon sends `true` for one that starts with `--`.
fn anything_as_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Ok(match Value::deserialize(deserializer)? {
        Value::Null => String::new(),
        Value::String(text) => text,
        other => other.to_string(),
    })
}

/// Scripts that multiply seconds by 1000 write `1500.0`, and those that quote all write `"1500"`.
fn milliseconds<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u64>, D::Error> {
    let span = match Value::deserialize(deserializer)? {
        Value::Null => return Ok(None),
        Value::String(text) => text.trim().parse().ok(),
        other => other.as_f64(),
    };
    match span {
        Some(span @ 0.0..) => Ok(Some(span.ceil() as u64)),
        _ => Err(D::Error::custom("expected a number of milliseconds, 0 or more")),
    }
}
