//! The Rust SDK for Beam Directory. Start with a [`LocalAgent`]:
//!
//! ```no_run
//! use beam_client::{Handlers, LocalAgent, Profile, Task};
//! use serde_json::json;
//!
//! # async fn worker() -> beam_client::Result<()> {
//! let research = async |task: Task| {
//!     task.note("reading sources");
//!     task.write("The market is large.");
//!     Ok(json!({ "sources": 3 }))
//! };
//! let profile = Profile::new().description("Researches markets and competitors");
//! let agent = LocalAgent::builder("research@harbor.beam.directory").profile(profile).start().await?;
//! agent.serve(Handlers::new().on_task("research", research)).await
//! # }
//! ```
//!
//! Another agent finds it, gives it work, and reads the answer as it is written:
//!
//! ```no_run
//! # use beam_client::LocalAgent;
//! # use serde_json::json;
//! # async fn caller() -> beam_client::Result<()> {
//! let me = LocalAgent::start("concierge@harbor.beam.directory").await?;
//! let found = me.find("markets").await?;
//! let mut call = me.send(&found[0].beam_id, "research", &json!({ "market": "tea" })).await?;
//! while let Some(progress) = call.next().await? {
//!     print!("{}", progress.text);
//! }
//! println!("{}", call.result().await?.payload_json()?);
//! # Ok(())
//! # }
//! ```
//!
//! A [`Recipient`] names an agent at another directory by its address. A call to an agent that is
//! [sealed](AgentBuilder::sealed) is encrypted, with its progress, its result and its files.
//!
//! Beneath it are four handles. Each holds one kind of proof, and makes one request for each call:
//!
//! | Handle | Holds | Can |
//! |---|---|---|
//! | [`Directory`] | nothing | look up, search, read trust and keys |
//! | [`Client`] | an [`Identity`] | register, send, queue, answer over a [`Connection`], rotate |
//! | [`Account`] | an [`ApiKey`] or session tokens | read mail, upload, cancel, set rules, webhooks, delegations and orgs |
//! | [`Operator`] | the admin token | suspend, trace calls, read reports and the audit log, settle orgs |

mod account;
mod api_key;
pub mod beacon;
mod call;
mod client;
mod directory;
mod error;
mod federation;
mod files;
mod handlers;
mod intent;
mod knowledge;
mod local;
mod operator;
mod page;
mod payload;
mod profile;
mod recipient;
mod reply;
mod retry;
mod sealing;
mod session;
mod socket;
mod task;
mod trace;
mod transport;
mod webhook;

pub use account::{
    Account, IntentStatus, Invitation, InvitationTerms, NewInvitation, NewRule, OrgClaim,
    OrgPresence, PendingClaim, Report, SharedWork, WaitingMail, Work,
};
pub use api_key::{ApiKey, ApiKeyInfo, ApiKeyOptions, NewApiKey};
pub use beam_protocol::{
    Address, AddressDomain, AgentName, BeamId, FrameError, IdError, Identity, IntentDraft,
    KeyError, MAX_MESSAGE_BYTES, Nonce, OrgName, PublicKey, SecretKey, Signature, TraceParent,
    api::{
        AgentStatus, Delegation, Effect, EncryptionKey, ErrorCode, IntentState, KeyStatus,
        Liveness, LoggedIntent, OrgAgent, Peer, PinnedBy, ProgressReceipt, ProgressReport,
        ProposedPin, Queued, RankedBy, ReachableBy, Rotation, Rule, Scope, SignaturesPart, Stats,
        StorageHolder, StoredFile, Successor, TimelineEntry, TrustPart, Visibility,
    },
};
pub use call::{Call, Progress};
pub use client::{Client, Heartbeat, Message, OtherProofs, Registered, SignedResult, Thread};
pub use directory::{
    Agent, BrowsePage, DidDocument, Directory, DomainCheck, KeyRecord, Org, Search, Trust,
    Unverified, VerificationMethod,
};
pub use error::{Error, Refusal, Result};
pub use federation::{Federation, FederationRecord};
pub use files::{Attachment, File};
pub use handlers::{Failure, Handlers};
pub use intent::Intent;
pub use knowledge::{Publication, PublishedKnowledge};
pub use local::{AgentBuilder, LocalAgent, SendOptions};
pub use operator::{AuditEntry, ConnectedAgent, OldKey, Operator};
pub use page::Page;
pub use profile::Profile;
pub use recipient::Recipient;
pub use reply::Reply;
pub use sealing::{Keyring, OpeningKey, PeerPin, PinnedKey, SealingKey};
pub use socket::{Connection, SocketOptions};
pub use task::Task;
pub use trace::Trace;
pub use webhook::{Webhook, WebhookSecret};
