//! Opening one socket and proving whose it is.

use beam_protocol::{
    Json, MAX_MESSAGE_BYTES,
    socket::{ClientMessage, ServerMessage},
};
use futures_util::{SinkExt, StreamExt};
use reqwest::header::{AUTHORIZATION, HeaderValue};
use serde_json::json;
use tokio::net::TcpStream;
use tokio_tungstenite::{
    MaybeTlsStream, WebSocketStream, connect_async_with_config,
    tungstenite::{
        self, Message, client::IntoClientRequest, handshake::client::Request,
        protocol::WebSocketConfig,
    },
};

use super::SocketOptions;
use crate::{
    Client, Error, Refusal, Result,
    transport::{self, CONNECT_TIMEOUT},
};

pub(super) type Socket = WebSocketStream<MaybeTlsStream<TcpStream>>;

/// An attested delivery holds its frame up to three times, and may spell it at greater length.
const MAX_INCOMING_BYTES: usize = 6 * MAX_MESSAGE_BYTES;

/// What a directory says before it delivers anything.
struct Greeting {
    receives: bool,
    challenge: Option<String>,
}

pub(super) async fn open(client: &Client, options: SocketOptions) -> Result<Socket> {
    let opening = async {
        // Fetched now, so that no delivery has to wait for it.
        client.directory().public_key().await?;
        let config = WebSocketConfig::default().max_message_size(Some(MAX_INCOMING_BYTES));
        let upgrade = connect_async_with_config(request(client, options)?, Some(config), true);
        let (mut socket, _) = upgrade.await.map_err(|why| broken(client, why))?;
        prove(client, &mut socket).await?;
        Ok(socket)
    };
    transport::within(CONNECT_TIMEOUT, opening).await
}

fn request(client: &Client, options: SocketOptions) -> Result<Request> {
    let mut url = client.directory().transport.url(&[&"ws"]);
    url.query_pairs_mut()
        .append_pair("beamId", client.id().as_str())
        .append_pair("maxFrame", &MAX_MESSAGE_BYTES.to_string())
        .extend_pairs(options.shared.then_some(("shared", "1")));
    let url = url.as_str().replacen("http", "ws", 1);
    let mut request = url.into_client_request().map_err(|why| broken(client, why))?;
    if let Some(key) = &client.api_key {
        let mut bearer = HeaderValue::try_from(format!("Bearer {}", key.expose()))
            .map_err(|why| Error::Invalid(format!("the API key cannot be sent: {why}")))?;
        bearer.set_sensitive(true);
        request.headers_mut().insert(AUTHORIZATION, bearer);
    }
    Ok(request)
}

async fn prove(client: &Client, socket: &mut Socket) -> Result<()> {
    let Greeting { receives, challenge } = greeting(client, socket).await?;
    if client.api_key.is_some() {
        return Ok(());
    }
    // Also when a directory takes unproven sockets on trust: a real proof keeps impostors out.
    let hello = client.sign_body(json!({ "type": "connected", "challenge": challenge })).await?;
    let hello = ClientMessage::Hello { signed: hello.as_str() }.to_json();
    socket.send(Message::text(hello)).await.map_err(|why| broken(client, why))?;
    // A socket that counts as proven may be handed intents before the answer to its hello.
    if !receives && !greeting(client, socket).await?.receives {
        return Err(Error::unexpected("the directory neither accepted nor refused the hello"));
    }
    Ok(())
}

async fn greeting(client: &Client, socket: &mut Socket) -> Result<Greeting> {
    loop {
        let message = socket.next().await.ok_or(Error::Disconnected)?;
        if let Message::Text(text) = message.map_err(|why| broken(client, why))? {
            let message = Json::parse_envelope(&text).map_err(Error::unexpected)?;
            match ServerMessage::read(&message).map_err(Error::unexpected)? {
                ServerMessage::Connected { receives, challenge, .. } => {
                    return Ok(Greeting { receives, challenge: challenge.map(Into::into) });
                }
                ServerMessage::Error { code, message, .. } => {
                    return Err(Refusal::new(code, message).into());
                }
                ServerMessage::Unknown => {}
                _ => return Err(Error::unexpected("the directory did not greet the socket")),
            }
        }
    }
}

pub(super) fn broken(client: &Client, why: tungstenite::Error) -> Error {
    match why {
        tungstenite::Error::Http(response) => {
            let body = response.body().as_deref().unwrap_or_default();
            transport::refusal(response.status(), response.headers(), body).into()
        }
        why => transport::unreachable(client.directory().transport.base(), why),
    }
}
