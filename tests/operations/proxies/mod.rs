//! Real nginx and Caddy, set up from the examples in `deploy/`.

mod agents;
mod tasks;

use std::net::SocketAddr;

use tokio::process::Command;

use super::daemon::{Daemon, adapted};
use crate::support::{Caller, Database, Process};

const NGINX_EXAMPLE: &str = include_str!("../../../deploy/nginx.conf");
const CADDY_EXAMPLE: &str = include_str!("../../../deploy/Caddyfile");

/// A node that trusts the proxies on 127.0.0.1.
struct Node {
    process: Process,
    database: Database,
}

impl Node {
    async fn start(flags: &[&str]) -> Self {
        let database = Database::create().await;
        let own = ["--database-url", database.url.as_str(), "--trusted-proxies=127.0.0.1"];
        let process = Process::serve(&[&own, &["--log=debug"][..], flags].concat()).await;
        Self { process, database }
    }

    fn through(&self, proxy: &Daemon) -> Caller {
        Caller::new(proxy.port.address, self.process.clock.clone())
    }

    /// Without TLS, and with these further `changes` to the example.
    async fn nginx(&self, changes: &[(&str, &str)]) -> Daemon {
        self.nginx_by(Command::new("nginx"), changes).await
    }

    async fn nginx_by(&self, command: Command, changes: &[(&str, &str)]) -> Daemon {
        let without_tls = [(" ssl;", ";"), ("    ssl_", "    # ssl_")];
        let changes = [changes, &without_tls].concat();
        start_nginx(self.process.address, Daemon::prepare(), command, &changes).await
    }

    async fn nginx_with_tls(&self) -> Daemon {
        start_nginx_with_tls(self.process.address, with_certificate().await).await
    }

    /// Without TLS. It balances over `self` and `others`.
    async fn caddy(&self, others: &[&Process]) -> Daemon {
        self.start_caddy(Daemon::prepare(), "http", "", others).await
    }

    async fn caddy_with_tls(&self) -> Daemon {
        let daemon = with_certificate().await;
        let tls = format!("tls {} {}", daemon.path("fullchain.pem"), daemon.path("privkey.pem"));
        self.start_caddy(daemon, "https", &tls, &[]).await
    }

    async fn start_caddy(
        &self,
        daemon: Daemon,
        scheme: &str,
        directive: &str,
        others: &[&Process],
    ) -> Daemon {
        let changes = [
            ("\n{\n", "\n{\nadmin off\nauto_https off\n"),
            ("\tlog\n", &format!("\tlog\nbind 127.0.0.1\n{directive}\n")),
            ("lb_try_duration 10s", "lb_try_duration 3s"),
        ];
        let file = daemon.write("Caddyfile", &adapted(CADDY_EXAMPLE, &changes));
        let nodes =
            others.iter().copied().chain([&self.process]).map(|node| node.address.to_string());
        let mut command = Command::new("caddy");
        command
            .args(["run", "--config", &file])
            .env("BEAM_DOMAIN", format!("{scheme}://{}", daemon.port.address))
            .env("BEAM_NODES", nodes.collect::<Vec<_>>().join(" "))
            .envs(["XDG_CONFIG_HOME", "XDG_DATA_HOME"].map(|name| (name, daemon.folder.path())));
        daemon.start(&mut command).await
    }
}

/// With the `fullchain.pem` and `privkey.pem` in the daemon's folder.
pub async fn start_nginx_with_tls(node: SocketAddr, daemon: Daemon) -> Daemon {
    let folder = daemon.path("");
    let changes = [("/etc/letsencrypt/live/beam.example.com/", &*folder)];
    start_nginx(node, daemon, Command::new("nginx"), &changes).await
}

/// Its access log and its errors both go to the daemon's log.
async fn start_nginx(
    node: SocketAddr,
    daemon: Daemon,
    mut command: Command,
    changes: &[(&str, &str)],
) -> Daemon {
    let places = [
        ("listen 443", &*format!("listen {}", daemon.port.address)),
        ("127.0.0.1:3100", &node.to_string()),
        ("/var/log/nginx/beam.log", &daemon.path("log")),
    ];
    let site = adapted(NGINX_EXAMPLE, &[&places, changes].concat());
    let scratch = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|kind| format!("{kind}_temp_path {};", daemon.path(kind)))
        .concat();
    let main = format!(
        "daemon off; master_process off; error_log stderr warn; pid {}; events {{}}
         http {{ access_log off; {scratch}\n{site} }}",
        daemon.path("pid")
    );
    let main = daemon.write("nginx.conf", &main);
    daemon.start(command.args(["-e", "stderr", "-c", &main])).await
}

/// A daemon whose folder has `fullchain.pem` and `privkey.pem`, self-signed for 127.0.0.1.
async fn with_certificate() -> Daemon {
    let (daemon, mut openssl) = (Daemon::prepare(), Command::new("openssl"));
    let arguments = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test \
        -addext subjectAltName=IP:127.0.0.1 -keyout privkey.pem -out fullchain.pem";
    let made = openssl.args(arguments.split(' ')).current_dir(&daemon.folder).output().await;
    let made = made.expect("openssl is installed: scripts/test does that");
    assert!(made.status.success(), "{made:?}");
    daemon
}
