//! An assistant that has `/mcp` in its configuration.

use serde_json::{Value, json};

use crate::{doors::python::Puppet, support::Caller};

/// The official libraries.
pub const PYTHON: &str = "mcp/puppet.py";
pub const TYPESCRIPT: &str = "mcp/puppet.mjs";

pub struct Assistant {
    puppet: Puppet,
    pub url: String,
    pub headers: Value,
    /// `auto` takes the newest protocol, and `legacy` the newest that has a handshake.
    pub mode: &'static str,
}

impl Assistant {
    pub fn of(caller: &Caller) -> Self {
        Self::on(PYTHON, caller)
    }

    /// It sends the caller's key, if any, as a bearer token.
    pub fn on(library: &str, caller: &Caller) -> Self {
        let headers = match &caller.key {
            Some(key) => json!({ "authorization": format!("Bearer {key}") }),
            None => json!({}),
        };
        let puppet = Puppet::start(library);
        Self { puppet, url: caller.url("/mcp"), headers, mode: "auto" }
    }

    pub async fn list_tools(&mut self) -> Value {
        self.puppet.ask(self.connection()).await["tools"].take()
    }

    /// The whole result, or the protocol's error.
    pub async fn try_call(&mut self, tool: &str, arguments: Value) -> Value {
        self.puppet.ask(self.order(tool, arguments)).await
    }

    /// Calls with a progress token, and returns the first notification, or else the whole result.
    pub async fn call_with_progress(&mut self, tool: &str, arguments: Value) -> Value {
        let mut order = self.order(tool, arguments);
        order["progress"] = true.into();
        self.puppet.ask(order).await
    }

    /// Starts a call that [`go_on`](Self::go_on) cancels. Only in TypeScript.
    pub async fn call_to_cancel(&mut self, tool: &str, arguments: Value) {
        let mut order = self.order(tool, arguments);
        order["cancel"] = true.into();
        self.puppet.ask(order).await;
    }

    /// The next notification of the call under way, or else its whole result.
    pub async fn go_on(&mut self) -> Value {
        self.puppet.ask(Value::Null).await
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

    fn order(&self, tool: &str, arguments: Value) -> Value {
        let mut order = self.connection();
        (order["tool"], order["arguments"]) = (tool.into(), arguments);
        order
    }

    fn connection(&self) -> Value {
        json!({ "url": self.url, "headers": self.headers, "mode": self.mode })
    }
}
