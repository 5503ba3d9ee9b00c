//! The Rust SDK for Beam Directory. Each handle holds one kind of proof:
//!
//! | Handle | Holds | Can |
//! |---|---|---|
//! | [`Directory`] | nothing | look up, search, read trust and keys |
//! | [`Client`] | an [`Identity`] | register, send, queue, answer over a [`Connection`], rotate |
//! | [`Account`] | an [`ApiKey`] | read mail, set rules, webhooks, delegations and orgs |
//! | [`Operator`] | the admin token | suspend, read reports and the audit log, settle orgs |
//!
//! ```no_run
//! use beam_client::{Client, Directory, Handlers, Identity, Intent, Profile};
//! use serde_json::{Value, json};
//!
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! let directory = Directory::new("http://127.0.0.1:3100")?;
//!
//! let bob = Client::new(&directory, Identity::generate("bob@beam.directory".parse()?));
//! bob.register(&Profile::new().capabilities(["greet"])).await?;
//! let greet = async |intent: Intent| Ok(json!({ "hello": intent.sender() }));
//! let connection = bob.connect(Handlers::new().on("greet", greet)).await?;
//!
//! let alice = Client::new(&directory, Identity::generate("alice@beam.directory".parse()?));
//! alice.register(&Profile::new()).await?;
//! let answer: Value = alice.send(bob.id(), "greet", &json!({})).await?.payload()?;
//!
//! connection.close().await;
//! # Ok(())
//! # }
//! ```

mod account;
mod api_key;
pub mod beacon;
mod client;
mod directory;
mod error;
mod handlers;
mod intent;
mod knowledge;
mod operator;
mod page;
mod profile;
mod reply;
mod socket;
mod transport;
mod webhook;

pub use account::{
    Account, IntentStatus, Invitation, InvitationTerms, NewInvitation, NewRule, OrgClaim,
    OrgPresence, PendingClaim, Report, SharedWork, WaitingMail, Work,
};
pub use api_key::{ApiKey, ApiKeyInfo, ApiKeyOptions, NewApiKey};
pub use beam_protocol::{
    BeamId, FrameError, IdError, Identity, IntentDraft, KeyError, MAX_MESSAGE_BYTES, Nonce,
    OrgName, PublicKey, SecretKey, Signature,
    api::{
        AgentStatus, Delegation, Effect, ErrorCode, IntentState, KeyStatus, Liveness, Queued,
        Rotation, Rule, Scope, SignaturesPart, Stats, StorageHolder, TimelineEntry, TrustPart,
        Visibility,
    },
};
pub use client::{Client, Heartbeat, Message, OtherProofs, Registered, SignedResult, Thread};
pub use directory::{
    Agent, BrowsePage, DidDocument, Directory, DomainCheck, KeyRecord, Org, Search, Trust,
    Unverified, VerificationMethod,
};
pub use error::{Error, Refusal, Result};
pub use handlers::{Failure, Handlers};
pub use intent::Intent;
pub use knowledge::{Publication, PublishedKnowledge};
pub use operator::{AuditEntry, ConnectedAgent, OldKey, Operator};
pub use page::Page;
pub use profile::Profile;
pub use reply::Reply;
pub use socket::{Connection, SocketOptions};
pub use webhook::{Webhook, WebhookSecret};
