//! Reading and deleting the log, a day at a time.

use std::{fs, io};

use axum::Json;
use chrono::NaiveDate;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Shared,
    edge::{Body, Query, Refused},
};

/// The newest first.
pub async fn days(service: Shared) -> Result<Json<Value>, Refused> {
    let described = service.home.log_days()?.into_iter().filter_map(|date| {
        let size = fs::metadata(service.home.log_of(date)).ok()?.len();
        Some(json!({ "date": date, "size": size }))
    });
    Ok(Json(json!({ "days": described.collect::<Value>() })))
}

#[derive(Deserialize)]
pub struct Excerpt {
    date: NaiveDate,
    /// How many of the last lines. All, if 0.
    #[serde(default)]
    tail: usize,
}

pub async fn read(
    service: Shared,
    Query(Excerpt { date, tail }): Query<Excerpt>,
) -> Result<Json<Value>, Refused> {
    let bytes = match fs::read(service.home.log_of(date)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        bytes => bytes?,
    };
    let text = String::from_utf8_lossy(&bytes);
    let lines: Vec<&str> = text.lines().collect();
    let first = if tail == 0 { 0 } else { lines.len().saturating_sub(tail) };
    Ok(Json(json!({ "date": date, "content": lines[first..].join("\n") })))
}

#[derive(Deserialize)]
pub struct Deletion {
    /// A day, or `all`.
    date: String,
}

pub async fn delete(
    service: Shared,
    Body(Deletion { date }): Body<Deletion>,
) -> Result<Json<Value>, Refused> {
    let mut days = service.home.log_days()?;
    if date != "all" {
        let named: NaiveDate =
            date.parse().map_err(|_| Refused::invalid("date: expected YYYY-MM-DD, or all"))?;
        days.retain(|&day| day == named);
    }
    days.iter().try_for_each(|&day| fs::remove_file(service.home.log_of(day)))?;
    Ok(Json(json!({ "deleted": days.len() })))
}
