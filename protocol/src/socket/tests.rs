use super::*;
use crate::api::ProgressReport;

/// Spelled as no serialiser would, so that a respelling shows.
const FRAME: &str = r#"{"b": 1.0,"a":"\u0061"}"#;

#[test]
fn client_messages_are_pinned_and_read_back_with_their_frames_untouched() {
    let hello = r#"{"type":"connected","signature":"s"}"#;
    let mut report = ProgressReport::new("r", 1);
    report.data = serde_json::from_str(FRAME).unwrap();
    let report = report.to_message(&"n".parse().unwrap());
    let trace = "00-5e0c63257de34c92bf9efcd03927272e-1d2f6a3b9c4e5f70-01";
    let cases = [
        (
            ClientMessage::intent(
                FRAME,
                false,
                IntentOptions::new(Some(Duration::from_millis(1500)), None),
            ),
            format!(r#"{{"type":"intent","frame":{FRAME},"queue":false,"timeout":1.5}}"#),
        ),
        (
            ClientMessage::intent(FRAME, true, IntentOptions::new(None, trace.parse().ok())),
            format!(r#"{{"type":"intent","frame":{FRAME},"queue":true,"traceparent":"{trace}"}}"#),
        ),
        (
            ClientMessage::Progress { message: report.as_str() },
            format!(r#"{{"type":"progress","nonce":"n","run":"r","seq":1,"data":{FRAME}}}"#),
        ),
        (
            ClientMessage::Intent { frame: FRAME, queue: false },
            format!(r#"{{"type":"intent","frame":{FRAME}}}"#),
        ),
        (
            ClientMessage::Intent { frame: FRAME, queue: true },
            format!(r#"{{"type":"intent","frame":{FRAME},"queue":true}}"#),
        ),
        (ClientMessage::Result { frame: FRAME }, format!(r#"{{"type":"result","frame":{FRAME}}}"#)),
        (ClientMessage::Hello { signed: hello }, hello.to_owned()),
        (ClientMessage::Drain, r#"{"type":"drain"}"#.to_owned()),
        (ClientMessage::Ping, r#"{"type":"ping"}"#.to_owned()),
    ];
    for (message, text) in cases {
        assert_eq!(message.to_json(), text);
        let json = Json::parse_envelope(&text).unwrap();
        let read = match ClientMessage::read(&json).unwrap() {
            ClientMessage::Intent { frame, queue } => {
                ClientMessage::Intent { frame: frame.raw(), queue }
            }
            ClientMessage::Result { frame } => ClientMessage::Result { frame: frame.raw() },
            ClientMessage::Hello { signed } => ClientMessage::Hello { signed: signed.raw() },
            ClientMessage::IntentWithOptions { frame, queue, options } => {
                ClientMessage::IntentWithOptions { frame: frame.raw(), queue, options }
            }
            ClientMessage::Progress { message } => {
                ClientMessage::Progress { message: message.raw() }
            }
            ClientMessage::Drain => ClientMessage::Drain,
            ClientMessage::Ping => ClientMessage::Ping,
            ClientMessage::Unknown => ClientMessage::Unknown,
        };
        assert_eq!(read, message);
    }
}

#[test]
fn server_messages_are_written_as_they_were_read() {
    for text in [
        r#"{"type":"connected","beamId":"a@beam.directory","proven":true,"challenge":"c"}"#,
        r#"{"type":"intent","frame":{},"senderPublicKey":"k"}"#,
        r#"{"type":"result","frame":{"success":true}}"#,
        r#"{"type":"queued","nonce":"n","status":"queued","expiresAt":"2030-01-02T03:04:05Z"}"#,
        r#"{"type":"error","error":"why","errorCode":"A_LATER_CODE","nonce":"n"}"#,
        r#"{"type":"error","error":"why","errorCode":"OFFLINE"}"#,
        r#"{"type":"progressed","nonce":"n","run":"r","seq":2}"#,
        r#"{"type":"progressed","nonce":"n","run":"r","seq":2,"dropped":true,"limit":"why"}"#,
        r#"{"type":"error","error":"why","errorCode":"LEASE_LOST","nonce":"n","run":"r","seq":2}"#,
        r#"{"type":"cancel","nonce":"n"}"#,
        r#"{"type":"draining"}"#,
        r#"{"type":"pong"}"#,
    ] {
        let json = Json::parse_envelope(text).unwrap();
        let message = match ServerMessage::read(&json).unwrap() {
            ServerMessage::Connected { beam_id, receives, challenge } => {
                ServerMessage::Connected { beam_id, receives, challenge }
            }
            ServerMessage::Intent { delivery } => {
                ServerMessage::Intent { delivery: delivery.raw() }
            }
            ServerMessage::Result { frame } => ServerMessage::Result { frame: frame.raw() },
            ServerMessage::Queued(queued) => ServerMessage::Queued(queued),
            ServerMessage::Error { code, message, nonce } => {
                ServerMessage::Error { code, message, nonce }
            }
            ServerMessage::Progressed(receipt) => ServerMessage::Progressed(receipt),
            ServerMessage::ProgressRefused { code, message, nonce, run, seq } => {
                ServerMessage::ProgressRefused { code, message, nonce, run, seq }
            }
            ServerMessage::Cancel { nonce } => ServerMessage::Cancel { nonce },
            ServerMessage::Draining => ServerMessage::Draining,
            ServerMessage::Pong => ServerMessage::Pong,
            ServerMessage::Unknown => ServerMessage::Unknown,
        };
        let value = |text: &str| serde_json::from_str::<serde_json::Value>(text).unwrap();
        assert_eq!(value(&message.to_json()), value(text));
    }
}

#[test]
fn an_unknown_type_is_no_error() {
    for text in [r#"{"type":"later","frame":7}"#, r#"{"type":7}"#, "{}", "[]"] {
        let json = Json::parse_envelope(text).unwrap();
        assert!(matches!(ClientMessage::read(&json), Ok(ClientMessage::Unknown)), "{text}");
        assert!(matches!(ServerMessage::read(&json), Ok(ServerMessage::Unknown)), "{text}");
    }
}

#[test]
fn a_broken_message_names_its_field() {
    let error = |text| ClientMessage::read(&Json::parse_envelope(text).unwrap()).unwrap_err();
    assert_eq!(error(r#"{"type":"result"}"#), MessageError::NoResultFrame);
    assert_eq!(
        error(r#"{"type":"intent","frame":{},"queue":1}"#),
        MessageError::NotBoolean("queue")
    );
    for timeout in ["-1", "1e999", r#""soon""#] {
        let text = format!(r#"{{"type":"intent","frame":{{}},"timeout":{timeout}}}"#);
        let refusal = ClientMessage::read(&Json::parse_envelope(&text).unwrap()).unwrap_err();
        assert_eq!(refusal, MessageError::NotSeconds("timeout"));
    }
}
