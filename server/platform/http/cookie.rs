//! The console's cookies, and when one counts as proof.
//!
//! A cookie holds an API key or the operator's token, and whoever checks keys checks it as any
//! other, so revoking the key signs out. It is sealed because browsers send cookies to every port
//! of a host: another server there must not learn a secret that outlasts the session.

use axum::http::{
    HeaderMap, HeaderName,
    header::{COOKIE, HOST, ORIGIN, UPGRADE},
};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use chrono::TimeDelta;
use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use serde::Deserialize;

use crate::platform::PlatformParts;

/// Names the cookie to use. No form, link or WebSocket can carry a header, and a script of
/// another origin is never permitted to send cookies with one.
const CONSOLE: HeaderName = HeaderName::from_static("x-beam-console");
const FETCH_SITE: HeaderName = HeaderName::from_static("sec-fetch-site");

const LIFETIME: TimeDelta = TimeDelta::hours(12);

/// No other host can set a cookie of such a name, but only HTTPS can use one.
const HOST_ONLY_PREFIX: &str = "__Host-";

/// One browser can be signed in as both at once.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SessionCookie {
    Agent,
    Operator,
}

impl SessionCookie {
    /// The key that a request of the console asks to be proved by.
    pub(super) fn proof(platform: &PlatformParts, headers: &HeaderMap) -> Option<String> {
        let cookie = match text(headers, CONSOLE)? {
            "agent" => Self::Agent,
            "operator" => Self::Operator,
            _ => return None,
        };
        cookie.read(platform, headers)
    }

    /// The key inside, if the request is the console's own and the cookie has not run out.
    pub fn read(self, platform: &PlatformParts, headers: &HeaderMap) -> Option<String> {
        if !is_from_console(headers) {
            return None;
        }
        let lines = headers.get_all(COOKIE).iter().map(|line| line.as_bytes());
        let pairs = lines.flat_map(|line| line.split(|&byte| byte == b';'));
        let pairs = pairs.filter_map(|pair| str::from_utf8(pair).ok()?.trim().split_once('='));
        let pairs: Vec<_> = pairs.collect();
        [HOST_ONLY_PREFIX, ""].iter().find_map(|prefix| {
            let mut named =
                pairs.iter().filter(|(name, _)| name.strip_prefix(prefix) == Some(self.name()));
            named.find_map(|(_, sealed)| self.open(platform, sealed))
        })
    }

    /// The `Set-Cookie` that signs the sender of `request` in.
    pub fn set(self, platform: &PlatformParts, request: &HeaderMap, key: &str) -> String {
        self.header(request, &self.seal(platform, key), LIFETIME)
    }

    /// The `Set-Cookie` that signs the sender of `request` out.
    pub fn clear(self, request: &HeaderMap) -> String {
        self.header(request, "", TimeDelta::zero())
    }

    fn header(self, request: &HeaderMap, value: &str, lifetime: TimeDelta) -> String {
        // TLS ends at a proxy, but the browser says how it sees the page.
        let over_tls = text(request, ORIGIN).is_some_and(|origin| origin.starts_with("https://"));
        let (prefix, secure) = if over_tls { (HOST_ONLY_PREFIX, "; Secure") } else { ("", "") };
        let (name, age) = (self.name(), lifetime.num_seconds());
        format!("{prefix}{name}={value}; Max-Age={age}; Path=/; HttpOnly; SameSite=Strict{secure}")
    }

    fn name(self) -> &'static str {
        match self {
            Self::Agent => "beam-agent",
            Self::Operator => "beam-operator",
        }
    }

    /// A nonce, then under the cipher the time of expiry and the key.
    fn seal(self, platform: &PlatformParts, key: &str) -> String {
        let expires_at = (platform.clock.now() + LIFETIME).timestamp();
        let mut contents = [&expires_at.to_be_bytes(), key.as_bytes()].concat();
        let nonce: [u8; NONCE_LEN] = rand::random();
        self.cipher(platform)
            .seal_in_place_append_tag(
                Nonce::assume_unique_for_key(nonce),
                Aad::empty(),
                &mut contents,
            )
            .expect("a key is far shorter than the cipher's limit");
        URL_SAFE_NO_PAD.encode([&nonce, contents.as_slice()].concat())
    }

    fn open(self, platform: &PlatformParts, sealed: &str) -> Option<String> {
        let mut bytes = URL_SAFE_NO_PAD.decode(sealed).ok()?;
        let (nonce, contents) = bytes.split_first_chunk_mut()?;
        let nonce = Nonce::assume_unique_for_key(*nonce);
        let contents = self.cipher(platform).open_in_place(nonce, Aad::empty(), contents).ok()?;
        let (expires_at, key) = contents.split_first_chunk()?;
        let is_current = platform.clock.now().timestamp() < i64::from_be_bytes(*expires_at);
        String::from_utf8(key.to_vec()).ok().filter(|_| is_current)
    }

    fn cipher(self, platform: &PlatformParts) -> LessSafeKey {
        let secret = platform.key.derive(&format!("cookie {}", self.name()));
        LessSafeKey::new(UnboundKey::new(&CHACHA20_POLY1305, &secret).expect("it takes 32 bytes"))
    }
}

/// Whether a script of this very origin made the request. `SameSite` alone would also admit the
/// host's other ports and its sibling domains.
pub fn is_from_console(headers: &HeaderMap) -> bool {
    // Over plain HTTP, browsers send `Sec-Fetch-Site` to loopback only, and `Origin` with every
    // script's request but a read from its own origin.
    let same_origin = match (headers.get(FETCH_SITE), headers.get(ORIGIN)) {
        (Some(site), _) => site == "same-origin",
        (None, Some(origin)) => {
            let authority = origin.to_str().ok().and_then(|origin| origin.split_once("://"));
            authority.is_some_and(|(_, host)| Some(host) == text(headers, HOST))
        }
        (None, None) => true,
    };
    same_origin && headers.contains_key(CONSOLE) && !headers.contains_key(UPGRADE)
}

fn text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}
