//! The flags that add signed fields to an envelope.

use anyhow::{Context, Result};
use beam_client::beacon::{Draft, rtc::Amount};
use clap::Args;
use serde_json::{Number, json, value::RawValue};

use crate::support::input;

/// The fields that `beacon-skill` has flags for, and any others.
#[derive(Args)]
pub struct Attachments {
    /// A link; may be repeated
    #[arg(long = "link", value_name = "URL")]
    pub links: Vec<String>,
    /// Where a bounty is described
    #[arg(long, value_name = "URL")]
    pub bounty_url: Option<String>,
    /// What a bounty pays
    #[arg(long, value_name = "AMOUNT")]
    pub reward_rtc: Option<Amount>,
    #[command(flatten)]
    extra: Extra,
}

impl Attachments {
    pub fn add_to(&self, draft: Draft) -> Result<Draft> {
        let draft = draft
            .with_some("links", Some(self.links.clone()).filter(|links| !links.is_empty()))
            .with_some("bounty_url", self.bounty_url.clone())
            .with_some("reward_rtc", self.reward_rtc.map(|amount| json!(amount)));
        self.extra.add_to(draft)
    }

    pub fn is_empty(&self) -> bool {
        let Self { links, bounty_url, reward_rtc, extra: Extra { fields, field } } = self;
        links.is_empty()
            && bounty_url.is_none()
            && reward_rtc.is_none()
            && fields.is_none()
            && field.is_empty()
    }
}

#[derive(Args)]
pub struct Extra {
    /// Further fields, as a JSON object; `-` reads it from stdin
    #[arg(long, value_name = "JSON")]
    fields: Option<String>,
    /// One further field: a number, true, false, null or text; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = as_object)]
    field: Vec<String>,
}

impl Extra {
    pub fn add_to(&self, mut draft: Draft) -> Result<Draft> {
        for object in &self.field {
            draft = draft.with_further_fields(object).context("--field cannot be added")?;
        }
        let Some(fields) = &self.fields else { return Ok(draft) };
        draft.with_further_fields(input::payload(fields)?.get()).context("--fields cannot be added")
    }
}

fn as_object(field: &str) -> Result<String> {
    let parts = field.split_once('=').filter(|(name, _)| !name.trim().is_empty());
    let (name, value) = parts.context("expected NAME=VALUE")?;
    Ok(format!("{{{}:{}}}", json!(name.trim()), as_json(value.trim())))
}

/// Guesses the type as `beacon-skill` does.
fn as_json(value: &str) -> String {
    let lower_case = value.to_lowercase();
    let float = value.parse().ok().and_then(Number::from_f64);
    match (lower_case.as_str(), value.parse::<i64>(), float) {
        ("true" | "false", ..) => lower_case,
        ("null" | "none", ..) => "null".to_owned(),
        (_, Ok(integer), _) => integer.to_string(),
        // As it is written, so that a long integer keeps its digits.
        (.., Some(_)) if serde_json::from_str::<&RawValue>(value).is_ok() => value.to_owned(),
        (.., Some(float)) => float.to_string(),
        _ => json!(value).to_string(),
    }
}
