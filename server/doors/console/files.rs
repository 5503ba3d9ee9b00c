//! Serves `web/` from inside the binary.

use std::{collections::HashMap, sync::LazyLock};

use axum::{
    Extension, Router,
    body::Bytes,
    http::{
        HeaderMap, StatusCode,
        header::{CONTENT_TYPE, ETAG, IF_NONE_MATCH},
    },
    response::{IntoResponse, Redirect, Response},
    routing::get,
};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use sha2::{Digest, Sha256};

use crate::platform::{
    error::{Because, ErrorCode, Result},
    http::{Path, PathDepth},
};

/// Each file's path under `web/` and its bytes, as `build.rs` found them.
const EMBEDDED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/console_files.rs"));

/// Nothing inline and nothing from elsewhere. With no Trusted Types policy allowed, the browser
/// also refuses every way of turning a string into markup.
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

/// Deeper than any page. It keeps a path of slashes from swelling the reply.
const DEEPEST_PAGE: usize = 16;

const HEADERS: [(&str, &str); 9] = [
    // Kept, but asked about each time, so that an upgrade shows at once.
    ("cache-control", "no-cache"),
    ("content-security-policy", CONTENT_SECURITY_POLICY),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("permissions-policy", "camera=(), geolocation=(), microphone=()"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    // Or the browser would look up the host of every link that an agent gave.
    ("x-dns-prefetch-control", "off"),
    ("x-frame-options", "DENY"),
];

static FILES: LazyLock<HashMap<&str, File>> = LazyLock::new(|| {
    EMBEDDED.iter().map(|&(path, bytes)| (path, File::new(path, bytes))).collect()
});

/// Every page is `index.html`, whose script reads the address. Apart from `/`, they stay under
/// `/console`, so that a mistyped API path still gets its refusal in JSON.
pub fn file_routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    let page = get(async |Extension(depth), request: HeaderMap| {
        serve("index.html", &request, |page| with_relative_links(page, depth).into())
    });
    let asset = get(async |Path(path): Path<String>, request: HeaderMap| {
        serve(&path, &request, Bytes::from_static)
    });
    Router::new()
        .route("/", page.clone())
        .route("/console", get(async |Extension(depth)| Redirect::to(&way_to_root(depth))))
        .route("/console/{*page}", page)
        .route("/console/assets/{*path}", asset)
}

/// Relative links hold under a proxy's sub-path too, which the directory never sees.
fn with_relative_links(page: &[u8], depth: PathDepth) -> String {
    String::from_utf8_lossy(page).replace("=\"/", &format!("=\"{}", way_to_root(depth)))
}

fn way_to_root(PathDepth(depth): PathDepth) -> String {
    format!("./{}", "../".repeat(depth.min(DEEPEST_PAGE)))
}

fn serve(
    path: &str,
    request: &HeaderMap,
    body: impl FnOnce(&'static [u8]) -> Bytes,
) -> Result<Response> {
    let file = FILES
        .get(path)
        .ok_or_else(|| ErrorCode::NotFound.because("the console has no such file"))?;
    let etag = [(ETAG, file.etag.as_str())];
    // A proxy that compresses puts `W/` before the tag.
    let known = request.get(IF_NONE_MATCH).and_then(|tags| tags.to_str().ok());
    if known.is_some_and(|tags| tags.contains(&file.etag)) {
        return Ok((StatusCode::NOT_MODIFIED, HEADERS, etag).into_response());
    }
    Ok((HEADERS, etag, [(CONTENT_TYPE, file.media_type)], body(file.bytes)).into_response())
}

struct File {
    bytes: &'static [u8],
    media_type: &'static str,
    etag: String,
}

impl File {
    fn new(path: &str, bytes: &'static [u8]) -> Self {
        let media_type = match path.rsplit('.').next() {
            Some("html") => "text/html; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            Some("js") => "text/javascript; charset=utf-8",
            Some("svg") => "image/svg+xml",
            _ => "application/octet-stream",
        };
        let etag = format!("\"{}\"", URL_SAFE_NO_PAD.encode(&Sha256::digest(bytes)[..12]));
        Self { bytes, media_type, etag }
    }
}
