//! A task's stream of server-sent events, read only when the test says so.

use reqwest::{Method, Response, header::HeaderMap};
use serde_json::Value;

use super::{Caller, patiently};

pub struct Follower {
    response: Response,
    unread: Vec<u8>,
}

#[derive(Debug)]
pub struct Event {
    pub name: String,
    pub id: u64,
    pub data: Value,
}

impl Caller {
    pub async fn follow(&self, nonce: &str) -> Follower {
        self.follow_after(nonce, 0).await
    }

    pub async fn follow_after(&self, nonce: &str, last_event: u64) -> Follower {
        let mut request = self.request(Method::GET, &format!("/intents/{nonce}/events"));
        if last_event > 0 {
            request = request.header("last-event-id", last_event);
        }
        let response = patiently("a stream opens", request.send()).await.unwrap();
        assert_eq!(response.status(), 200);
        response.into()
    }
}

impl From<Response> for Follower {
    fn from(response: Response) -> Self {
        Self { response, unread: Vec::new() }
    }
}

impl Follower {
    pub fn headers(&self) -> &HeaderMap {
        self.response.headers()
    }

    /// The next event or comment, as it was written. `None` once the stream has closed.
    pub async fn next_block(&mut self) -> Option<String> {
        loop {
            if let Some(end) = self.unread.windows(2).position(|pair| pair == b"\n\n") {
                return Some(String::from_utf8(self.unread.drain(..end + 2).collect()).unwrap());
            }
            let bytes = patiently("a stream goes on or closes", self.response.chunk()).await;
            self.unread.extend(bytes.ok()??);
        }
    }

    /// `None` once the stream has closed.
    pub async fn next(&mut self) -> Option<Event> {
        loop {
            let block = self.next_block().await?;
            let field = |name| block.lines().find_map(|line| line.strip_prefix(name));
            if let Some(name) = field("event: ") {
                let (id, data) = (field("id: ").unwrap(), field("data: ").unwrap());
                let (id, data) = (id.parse().unwrap(), data.parse().unwrap());
                return Some(Event { name: name.to_owned(), id, data });
            }
        }
    }

    /// The data of the next event, which must have this name.
    pub async fn next_of(&mut self, name: &str) -> Value {
        let event = self.next().await.expect("the stream is still open");
        assert_eq!(event.name, name, "in {event:?}");
        event.data
    }

    /// Reads until the stream closes, and returns the text of the rest and the status at its end.
    pub async fn rest(&mut self) -> (String, Value) {
        let mut text = String::new();
        loop {
            let event = self.next().await.expect("an end comes before the stream closes");
            if event.name == "end" {
                assert!(self.next_block().await.is_none());
                return (text, event.data);
            }
            text += event.data["text"].as_str().unwrap_or_default();
        }
    }
}
