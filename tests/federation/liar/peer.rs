//! A directory on loopback that has no agents and no rules: it says what the test tells it to.
//! Its messages are JSON written by hand, as a stranger's would be.

use std::{io, sync::Arc};

use axum::{
    Json, Router,
    body::Body,
    http::{HeaderMap, Method, StatusCode},
    response::{IntoResponse, Response},
    routing::get,
};
use beam_federation::{Introduction, Location, MAX_MESSAGES, signature::Post};
use beam_protocol::{Address, SecretKey};
use chrono::Utc;
use futures_util::stream;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::{net::TcpListener, task::JoinSet};
use uuid::Uuid;

use crate::{
    federation::BOB,
    support::{Agent, Caller, Company, Dns, Intent, Reply, Zone},
};

/// A request, from the mock or to it.
#[derive(Clone)]
pub struct Signed {
    pub target: String,
    pub headers: HeaderMap,
    pub body: String,
}

impl Signed {
    /// The headers by which `key` signs a reply to it.
    pub fn sign_reply(&self, key: &SecretKey, status: u16, body: &str) -> HeaderMap {
        let post = Post::new(self.target.clone(), self.body.as_bytes());
        post.sign_reply(status, body.as_bytes(), key, Utc::now())
    }

    pub fn reply(&self, key: &SecretKey, status: u16, body: String) -> Response {
        let headers = self.sign_reply(key, status, &body);
        (StatusCode::from_u16(status).unwrap(), headers, body).into_response()
    }
}

type Replier = Box<dyn Fn(&Signed) -> Response + Send>;

#[derive(Default)]
struct Script {
    replier: Option<Replier>,
    introduction: Option<Introduction>,
    heard: Vec<Signed>,
}

pub struct MockPeer {
    /// The one agent that it usually speaks for.
    pub address: Address,
    /// Signs that agent's frames.
    pub agent: Agent,
    pub key: SecretKey,
    pub location: Location,
    /// Where its requests go.
    pub target: String,
    dns: Arc<Dns>,
    script: Arc<Mutex<Script>>,
    _serving: JoinSet<io::Result<()>>,
}

impl MockPeer {
    /// The directory of `address`, as `company` finds it in DNS. It accepts every message.
    pub async fn at(company: &Company, address: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap()).parse().unwrap();
        let (address, key): (Address, _) = (address.parse().unwrap(), SecretKey::generate());
        let (location, script) = (Location { url, key: key.public_key() }, Arc::default());
        let router = router(location.url.endpoint(), &script);
        let peer = Self {
            agent: Agent {
                identity: Agent::identity(address.agent()),
                caller: company.without_key(),
            },
            address,
            key,
            location,
            target: format!("http://{}/federation", company.link.address),
            dns: company.dns.clone(),
            script,
            _serving: JoinSet::from_iter([axum::serve(listener, router).into_future()]),
        };
        peer.publish(peer.address.domain().as_str(), &peer.location);
        peer.answers(json!({ "type": "accepted" }));
        peer
    }

    pub fn publish(&self, domain: &str, location: &Location) {
        self.dns.set(&format!("_beam.{domain}"), Zone::txt(&[&location.to_string()]));
    }

    pub fn introduces(&self, introduction: Introduction) {
        self.script.lock().introduction = Some(introduction);
    }

    pub fn replies(&self, replier: impl Fn(&Signed) -> Response + Send + 'static) {
        self.script.lock().replier = Some(Box::new(replier));
    }

    /// From now on it gives this answer to every message.
    pub fn answers(&self, answer: Value) {
        let key = self.key.clone();
        self.replies(move |request| {
            let body: Value = request.body.parse().unwrap();
            let answers = vec![&answer; body["messages"].as_array().unwrap().len()];
            request.reply(&key, 200, json!({ "answers": answers }).to_string())
        });
    }

    /// From now on it begins every reply, and ends none.
    pub fn stalls(&self) {
        self.replies(|_| {
            Body::from_stream(stream::pending::<io::Result<String>>()).into_response()
        });
    }

    /// The requests that it has had.
    pub fn heard(&self) -> Vec<Signed> {
        self.script.lock().heard.clone()
    }

    /// A new intent of its agent's, for Bob.
    pub fn intent(&self) -> Intent {
        self.agent.intent_between(&self.address, BOB, "{}")
    }

    /// The message that hands `intent` in as mail.
    pub fn mail(&self, intent: &Intent) -> Value {
        json!({
            "type": "intent", "from": self.address, "to": BOB, "frame": intent.text,
            "key": self.agent.identity.public_key(), "queue": true, "timeout": 30 * 86_400,
        })
    }

    /// A message about the intent with `nonce`.
    pub fn about(&self, kind: &str, nonce: &str) -> Value {
        json!({ "type": kind, "from": self.address, "to": BOB, "nonce": nonce })
    }

    /// The true answer to a lookup of its agent.
    pub fn record(&self) -> Value {
        let key = self.agent.identity.public_key();
        let entry = json!({ "publicKey": key, "status": "active", "createdAt": Utc::now() });
        json!({ "type": "agent", "keys": [entry] })
    }

    /// The body of a request to harbor.
    pub fn request(&self, messages: &[Value]) -> Value {
        let from = self.address.domain();
        json!({ "id": Uuid::new_v4(), "from": from, "to": "harbor.example", "messages": messages })
    }

    pub fn sign(&self, body: Value) -> Signed {
        let (target, body) = (self.target.clone(), body.to_string());
        let post = Post::new(target.clone(), body.as_bytes());
        Signed { target, headers: post.sign(&self.key, self.agent.clock.now()), body }
    }

    pub async fn post(&self, Signed { headers, body, .. }: Signed) -> Reply {
        let request = self.agent.request(Method::POST, "/federation");
        Caller::dispatch(request.headers(headers).body(body)).await
    }

    /// Returns `accepted`, or the code of the refusal.
    pub async fn say(&self, message: Value) -> String {
        self.say_all(&[message]).await.remove(0)
    }

    /// The same for each of `messages`, in as few requests as will hold them.
    pub async fn say_all(&self, messages: &[Value]) -> Vec<String> {
        let mut outcomes = Vec::new();
        for batch in messages.chunks(MAX_MESSAGES) {
            let reply = self.post(self.sign(self.request(batch))).await.ok();
            for answer in reply["answers"].as_array().unwrap() {
                let outcome = answer.get("errorCode").unwrap_or(&answer["type"]);
                outcomes.push(outcome.as_str().unwrap().to_owned());
            }
        }
        outcomes
    }
}

fn router(target: String, script: &Arc<Mutex<Script>>) -> Router {
    let (for_get, for_post) = (script.clone(), script.clone());
    let introduce = move || async move { Json(for_get.lock().introduction.clone()) };
    let receive = move |headers: HeaderMap, body: String| async move {
        let (request, mut script) = (Signed { target, headers, body }, for_post.lock());
        script.heard.push(request.clone());
        script.replier.as_ref().unwrap()(&request)
    };
    Router::new().route("/federation", get(introduce).post(receive))
}
