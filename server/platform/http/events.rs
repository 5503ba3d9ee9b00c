//! Replies as server-sent events.

use std::{borrow::Cow, convert::Infallible, fmt::Write, future::ready};

use axum::response::{IntoResponse, Response, Sse, sse::Event};
use futures_util::{Stream, StreamExt, stream};

use crate::platform::error::Result;

/// The stream just closes at the first refusal, and its client comes back for the rest.
pub fn event_stream(events: impl Stream<Item = Result<Event>> + Send + 'static) -> Response {
    // Some proxies pass the head on only with the first bytes of the body.
    let events = stream::iter([Ok(keep_alive())]).chain(events);
    let events = events.scan((), |(), event| ready(event.ok().map(Ok::<_, Infallible>)));
    // The header stops nginx from gathering events.
    ([("x-accel-buffering", "no")], Sse::new(events)).into_response()
}

/// A comment, which clients skip.
pub fn keep_alive() -> Event {
    Event::default().comment("")
}

/// Gives `event` the data `json`, on one line.
pub fn with_json(event: Event, json: &str) -> Event {
    event.data(on_one_line(json))
}

/// In JSON, CR and LF can only be spacing. The others, at which Python also splits lines, can only
/// be in strings.
fn on_one_line(json: &str) -> Cow<'_, str> {
    const LINE_BREAKS: [char; 5] = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'];
    if !json.contains(LINE_BREAKS) {
        return json.into();
    }
    let mut line = String::with_capacity(json.len());
    for character in json.chars() {
        match character {
            '\n' | '\r' => {}
            _ if LINE_BREAKS.contains(&character) => {
                _ = write!(line, "\\u{:04x}", character as u32)
            }
            _ => line.push(character),
        }
    }
    line.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_loses_its_line_breaks_and_keeps_its_meaning() {
        assert_eq!(
            on_one_line("{\r\n\"a\": \"\u{2028}\\n\u{85}\"\n}"),
            r#"{"a": "\u2028\n\u0085"}"#
        );
    }
}
