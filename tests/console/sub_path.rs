//! The console behind an nginx that has the directory under `/tools/beam/`.

use tokio::process::Command;

use super::browser::Browser;
use crate::{
    operations::daemon::Daemon,
    support::{Caller, Directory},
};

async fn nginx_before(directory: &Directory) -> Daemon {
    let daemon = Daemon::prepare();
    let scratch = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|kind| format!("{kind}_temp_path {};", daemon.path(kind)))
        .concat();
    let settings = format!(
        "daemon off; master_process off; pid {}; events {{}}
         http {{ access_log off; {scratch} server {{ listen {};
             location /tools/beam/ {{ proxy_pass {}; }} location / {{ return 404; }} }} }}",
        daemon.path("pid"),
        daemon.port.address,
        directory.url("/"),
    );
    let settings = daemon.write("nginx.conf", &settings);
    daemon.start(Command::new("nginx").args(["-e", "stderr", "-c", &settings])).await
}

#[tokio::test]
async fn pages_links_and_signing_in_stay_under_it() {
    let directory = Directory::start().await;
    let (alice, nginx) = (directory.agent("alice").await, nginx_before(&directory).await);
    let host = Caller::new(nginx.port.address, directory.clock.clone());
    let strays = "[...document.querySelectorAll('a, link')]
        .map(it => new URL(it.getAttribute('href'), location.href).pathname)
        .filter(path => !path.startsWith('/tools/beam/') && !path.endsWith('.css'))";

    let deep = format!("/tools/beam/console/agents/{}/", alice.id());
    let mut browser = Browser::visiting(&host, &deep).await;
    browser.sees(&format!("url=\"{}\"", host.url("/tools/beam"))).await;
    browser.click("Sign in").await;
    browser.sign_in("API key", alice.api_key()).await;
    browser.click("Keys").await;
    browser.sees_heading("Keys").await;
    assert_eq!(browser.evaluate("location.pathname").await, "/tools/beam/console/keys");
    assert_eq!(browser.evaluate(strays).await, serde_json::json!([]));

    browser.click("Beam Directory").await;
    browser.sees("1 agent shown").await;
    assert_eq!(browser.evaluate("location.pathname").await, "/tools/beam/");
    assert_eq!(browser.evaluate(strays).await, serde_json::json!([]));
    browser.finish().await;
}
