//! How the console's files are served.

use reqwest::Method;

use crate::support::{Caller, Directory};

#[tokio::test]
async fn every_page_comes_with_the_security_headers() {
    let directory = Directory::start().await;
    for path in ["/", "/console/agents/echo@beam.directory"] {
        let page = directory.get(path).await;
        assert_eq!(page.header("content-type"), Some("text/html; charset=utf-8"));
        assert_eq!(page.header("x-content-type-options"), Some("nosniff"));
        let policy = page.header("content-security-policy").unwrap();
        for rule in ["default-src 'none'", "frame-ancestors 'none'", "trusted-types 'none'"] {
            assert!(policy.contains(rule), "{policy}");
        }
        assert!(!policy.contains("unsafe"), "{policy}");
    }
}

#[tokio::test]
async fn a_file_that_the_browser_has_is_not_sent_again() {
    let directory = Directory::start().await;
    let first = directory.get("/console/assets/main.js").await;
    let ask_again = |path| {
        let request = directory.request(Method::GET, path);
        Caller::dispatch(request.header("if-none-match", first.header("etag").unwrap()))
    };
    assert_eq!(ask_again("/console/assets/main.js").await.status, 304);
    assert_eq!(ask_again("/console/assets/router.js").await.status, 200);
}

#[tokio::test]
async fn other_unknown_paths_keep_their_refusal_in_json() {
    let directory = Directory::start().await;
    for path in ["/agent/search", "/console/assets/missing.js", "/console/assets/..%2Fmod.rs"] {
        directory.get(path).await.refused(404, "NOT_FOUND");
    }
    directory.post("/", "{}").await.refused(405, "METHOD_NOT_ALLOWED");
}

#[tokio::test]
async fn the_bare_prefix_leads_to_the_first_page() {
    let directory = Directory::start().await;
    for (path, root) in [("/console", "./"), ("/console/", "./../")] {
        assert_eq!(directory.get(path).await.header("location"), Some(root));
    }
}
