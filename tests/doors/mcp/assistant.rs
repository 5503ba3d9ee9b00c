//! An assistant that has `/mcp` in its configuration.

use serde_json::{Value, json};

use crate::{doors::python::Puppet, support::Caller};

pub struct Assistant {
    puppet: Puppet,
    pub url: String,
    pub headers: Value,
    /// `auto` takes the newest protocol, and `legacy` the newest that has a handshake.
    pub mode: &'static str,
}

impl Assistant {
    /// It sends the caller's key, if any, as a bearer token.
    pub fn of(caller: &Caller) -> Self {
        let headers = match &caller.key {
            Some(key) => json!({ "authorization": format!("Bearer {key}") }),
            None => json!({}),
        };
        let puppet = Puppet::start("mcp/puppet.py");
        Self { puppet, url: caller.url("/mcp"), headers, mode: "auto" }
    }

    pub async fn list_tools(&mut self) -> Value {
        self.puppet.ask(self.connection()).await["tools"].take()
    }

    /// The whole result, or the protocol's error.
    pub async fn try_call(&mut self, tool: &str, arguments: Value) -> Value {
        let mut order = self.connection();
        (order["tool"], order["arguments"]) = (tool.into(), arguments);
        self.puppet.ask(order).await
    }

    /// Asserts that the tool succeeds, and returns its structured content.
    pub async fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let mut result = self.try_call(tool, arguments).await;
        assert_eq!(result["isError"], false, "{tool}: {result}");
        result["structuredContent"].take()
    }

    /// Asserts that the tool fails with `code`, and returns the cause.
    pub async fn refused(&mut self, tool: &str, arguments: Value, code: &str) -> String {
        let result = self.try_call(tool, arguments).await;
        assert_eq!(result["isError"], true, "{tool}: {result}");
        let refusal: Value = result["content"][0]["text"].as_str().unwrap().parse().unwrap();
        assert_eq!(refusal["errorCode"], code, "{tool}: {refusal}");
        refusal["error"].as_str().unwrap().to_owned()
    }

    fn connection(&self) -> Value {
        json!({ "url": self.url, "headers": self.headers, "mode": self.mode })
    }
}
