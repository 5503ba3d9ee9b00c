//! Serves `dashboard/` from inside the binary.

use axum::{Router, http::header::CONTENT_TYPE, routing::get};

const HTML: &str = "text/html; charset=utf-8";
const SCRIPT: &str = "text/javascript; charset=utf-8";

macro_rules! embed {
    ($name:literal, $media_type:expr) => {
        (concat!("/", $name), $media_type, include_str!(concat!("../../../dashboard/", $name)))
    };
}

const FILES: [(&str, &str, &str); 10] = [
    ("/", HTML, include_str!("../../../dashboard/index.html")),
    embed!("index.html", HTML),
    embed!("icon.svg", "image/svg+xml"),
    embed!("style.css", "text/css; charset=utf-8"),
    embed!("main.js", SCRIPT),
    embed!("board.js", SCRIPT),
    embed!("ending.js", SCRIPT),
    embed!("follow.js", SCRIPT),
    embed!("log.js", SCRIPT),
    embed!("page.js", SCRIPT),
];

pub fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    FILES.into_iter().fold(Router::new(), |router, (path, media_type, text)| {
        router.route(path, get(async move || ([(CONTENT_TYPE, media_type)], text)))
    })
}
