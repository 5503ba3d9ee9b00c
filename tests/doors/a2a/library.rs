//! The official libraries, each behind the same orders.

use serde_json::{Value, json};

use crate::{doors::python::Puppet, support::Agent};

#[derive(Debug, Clone, Copy)]
pub enum Library {
    Python,
    JavaScript,
}

/// Makes a test for each library from an `async fn(Library)`.
macro_rules! with_each_library {
    ($test:ident) => {
        mod $test {
            use crate::doors::a2a::library::Library;

            #[tokio::test]
            async fn python() {
                super::$test(Library::Python).await;
            }

            #[tokio::test]
            async fn javascript() {
                super::$test(Library::JavaScript).await;
            }
        }
    };
}
pub(crate) use with_each_library;

pub struct Client {
    pub puppet: Puppet,
    pub url: String,
    pub key: String,
}

impl Library {
    pub fn script(self) -> &'static str {
        match self {
            Self::Python => "a2a/puppet.py",
            Self::JavaScript => "a2a/puppet.mjs",
        }
    }

    /// A client that is given the agent's URL as the manual spells it.
    pub fn client(self, caller: &Agent, agent: &Agent) -> Client {
        let puppet = Puppet::start(self.script());
        Client { puppet, url: agent.url(&agent.path("/a2a")), key: caller.api_key().to_owned() }
    }
}

impl Client {
    /// The result as the library understood it, or the exception that it `raised` with its `cause`.
    /// For a stream, that is its first event.
    pub async fn call(&mut self, method: &str, params: Value) -> Value {
        let order = json!({ "url": self.url, "key": self.key, "method": method, "params": params });
        self.puppet.ask(order).await
    }

    /// The next event of the latest stream, or null once that has closed.
    pub async fn next(&mut self) -> Value {
        self.call("next", json!({})).await
    }
}

#[track_caller]
pub fn assert_raised(reply: &Value, error: &str, cause: &str) {
    let has = |field: &str, part| reply[field].as_str().is_some_and(|text| text.contains(part));
    assert!(has("raised", error) && has("cause", cause), "{reply}");
}
