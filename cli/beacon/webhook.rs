//! `beacon webhook`: `beacon-skill`'s three routes, for a peer without a directory.

use std::{path::PathBuf, sync::Arc, time::Duration};

use anyhow::{Context, Result};
use axum::{
    Json, Router,
    body::Bytes,
    extract::{DefaultBodyLimit, State, rejection::BytesRejection},
    http::{StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use beam_client::beacon::{Card, Health, Inbox, InboxReply, MAX_BODY_BYTES};
use clap::{Args, Subcommand};
use parking_lot::Mutex;
use serde_json::json;
use tokio::{net::TcpListener, sync::mpsc, time::timeout};
use tokio_util::sync::CancellationToken;
use tower_http::normalize_path::NormalizePath;

use super::{
    Keys,
    bind::Bind,
    card,
    keys::read_file,
    message::Content,
    received::Via,
    receiver::{Listening, Receiver},
    route::Route,
};
use crate::support::{output, session::Session, signals::Interrupt};

const DEFAULT_PORT: u16 = 8402;

/// How long a listener that has had enough waits for requests that are under way.
const LAST_CALL: Duration = Duration::from_secs(1);

#[derive(Subcommand)]
pub enum Command {
    /// Post a signed message to an inbox
    Send {
        /// Such as http://127.0.0.1:8402/beacon/inbox
        #[arg(value_name = "URL")]
        inbox: String,
        #[command(flatten)]
        content: Content,
    },
    /// Run an inbox, and print the envelopes that arrive, each with its verdict
    #[command(visible_alias = "serve")]
    Listen(Listen),
}

#[derive(Args)]
pub struct Listen {
    #[command(flatten)]
    bind: Bind,
    /// The card to serve [default: a plain one, if there is a key]
    #[arg(long, value_name = "FILE")]
    card: Option<PathBuf>,
    #[command(flatten)]
    options: Listening,
}

impl Command {
    pub async fn run(self, session: &Session, keys: &Keys) -> Result<()> {
        match self {
            Self::Send { inbox, content } => {
                let draft = content.draft(Some(Inbox::new(&inbox)?.url()))?;
                let route = Route { inbox: Some(inbox), ..Route::default() };
                route.send(session, keys, draft, "The message").await
            }
            Self::Listen(listen) => listen.run(session, keys).await,
        }
    }
}

impl Listen {
    async fn run(self, session: &Session, keys: &Keys) -> Result<()> {
        let card = self.card(session, keys)?;
        let (finished, mut has_finished) = mpsc::channel(1);
        let receiver = Mutex::new(Receiver::new(self.options, Via::Webhook, session.output));
        let routes = routes(Node { card, receiver, finished });

        let mut interrupt = Interrupt::watch()?;
        let address = self.bind.address(DEFAULT_PORT);
        let listener = TcpListener::bind(address).await;
        let listener = listener.with_context(|| format!("cannot listen on {address}"))?;
        let address = listener.local_addr()?;
        output::note(format_args!("Listening on http://{address}/beacon/inbox until Ctrl-C."));

        let stop = CancellationToken::new();
        let server = axum::serve(listener, routes);
        let server = server.with_graceful_shutdown(stop.clone().cancelled_owned());
        let server = tokio::spawn(server.into_future());
        let outcome = tokio::select! {
            Some(outcome) = has_finished.recv() => outcome,
            () = interrupt.received() => return Ok(()),
        };
        // The last sender is still owed its receipt.
        stop.cancel();
        if let Ok(served) = timeout(LAST_CALL, server).await {
            served??;
        }
        outcome
    }

    fn card(&self, session: &Session, keys: &Keys) -> Result<Option<Card>> {
        if let Some(path) = &self.card {
            return Ok(Some(Card::verify(&read_file(path)?)?));
        }
        if !keys.exists(session) {
            return Ok(None);
        }
        Ok(Some(card::plain().sign(&keys.secret(session)?)?))
    }
}

struct Node {
    card: Option<Card>,
    receiver: Mutex<Receiver>,
    /// Told when enough has arrived, or when the output has failed.
    finished: mpsc::Sender<Result<()>>,
}

fn routes(node: Node) -> Router {
    let routes = Router::new()
        .route("/beacon/inbox", post(inbox))
        .route("/beacon/health", get(health))
        .route("/.well-known/beacon.json", get(own_card))
        .fallback(async || failure(StatusCode::NOT_FOUND, "Not found"))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .with_state(Arc::new(node));
    Router::new().fallback_service(NormalizePath::trim_trailing_slash(routes))
}

async fn inbox(State(node): State<Arc<Node>>, body: Result<Bytes, BytesRejection>) -> Response {
    let body = match body {
        Ok(body) => body,
        Err(why) if why.status() == StatusCode::PAYLOAD_TOO_LARGE => {
            return (why.status(), Json(InboxReply::too_large())).into_response();
        }
        Err(why) => return failure(why.status(), &why.body_text()),
    };
    let mut receiver = node.receiver.lock();
    // A full channel means that the listener is stopping already.
    let finish = |outcome| drop(node.finished.try_send(outcome));
    match receiver.receive(&body) {
        Ok(receipts) => {
            if receiver.has_enough() {
                finish(Ok(()));
            }
            let reply = InboxReply::new(receipts);
            let status = match reply.passing_obstacle() {
                Some(_) => StatusCode::TOO_MANY_REQUESTS,
                None if reply.ok => StatusCode::OK,
                None => StatusCode::BAD_REQUEST,
            };
            (status, Json(reply)).into_response()
        }
        Err(error) => {
            finish(Err(error));
            failure(StatusCode::SERVICE_UNAVAILABLE, "The listener is stopping")
        }
    }
}

async fn health(State(node): State<Arc<Node>>) -> Json<Health> {
    Json(Health::new(node.card.as_ref().map(Card::id)))
}

async fn own_card(State(node): State<Arc<Node>>) -> Response {
    match &node.card {
        Some(card) => {
            ([(CONTENT_TYPE, "application/json")], card.as_json().to_owned()).into_response()
        }
        None => failure(StatusCode::NOT_FOUND, "This inbox has no card"),
    }
}

fn failure(status: StatusCode, error: &str) -> Response {
    (status, Json(json!({ "error": error }))).into_response()
}
