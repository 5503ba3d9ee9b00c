//! A real PgBouncer, set up from `deploy/pgbouncer.ini`.

use std::{collections::HashMap, fs};

use nix::unistd::Uid;
use serde_json::json;
use tokio::process::Command;

use super::{
    command::beam,
    daemon::{Daemon, adapted},
};
use crate::support::{Database, Nats, Process, Proxy};

const EXAMPLE: &str = include_str!("../../deploy/pgbouncer.ini");
const CERTIFICATE: &str = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem \
    -out cert.pem -addext subjectAltName=DNS:localhost -addext basicConstraints=critical,CA:FALSE";

struct PgBouncer {
    url: String,
    daemon: Daemon,
    _way_to_postgres: Proxy,
}

impl PgBouncer {
    async fn before(database: &Database, pool_mode: &str) -> Self {
        // Through the proxy, every kind of test database has a port on loopback.
        let (way_to_postgres, url) = Proxy::before_postgres(&database.url).await;
        let query: HashMap<_, _> = url.query_pairs().collect();
        let user = query.get("user").map_or(url.username(), |user| user);
        let password = url.password().unwrap_or("unused");

        let daemon = Daemon::prepare();
        let users = daemon.write("users", &format!("\"{user}\" \"{password}\"\n"));
        let mut openssl = Command::new("openssl");
        let made = openssl.args(CERTIFICATE.split(' ')).current_dir(&daemon.folder).output().await;
        assert!(made.unwrap().status.success());
        // So that the account that it runs as can read it.
        let key = daemon.write("key.pem", &fs::read_to_string(daemon.path("key.pem")).unwrap());
        let tls = format!(
            "[pgbouncer]\nclient_tls_sslmode = allow\nclient_tls_key_file = {key}\nclient_tls_cert_file = {}",
            daemon.path("cert.pem")
        );
        let postgres = format!("port={} dbname={}", url.port().unwrap(), &url.path()[1..]);
        let address = daemon.port.address;
        let changes = [
            ("port=5432 dbname=beam", postgres.as_str()),
            ("listen_port = 6432", &format!("listen_port = {}\nunix_socket_dir =", address.port())),
            ("[pgbouncer]", &tls),
            ("/etc/pgbouncer/userlist.txt", &users),
            // In a debug build, SCRAM's key stretching slows every connection.
            ("scram-sha-256", "plain"),
            ("pool_mode = session", &format!("pool_mode = {pool_mode}")),
        ];
        let mut command = Command::new("pgbouncer");
        if Uid::effective().is_root() {
            command.args(["--user", "nobody"]);
        }
        command.arg(daemon.write("pgbouncer.ini", &adapted(EXAMPLE, &changes)));
        Self {
            url: format!("postgres://{user}:{password}@{address}/beam"),
            daemon: daemon.start(&mut command).await,
            _way_to_postgres: way_to_postgres,
        }
    }
}

#[tokio::test]
async fn in_session_mode_locks_notifications_and_backups_all_get_through() {
    let (database, nats) = (Database::create().await, Nats::start().await);
    let bouncer = PgBouncer::before(&database, "session").await;
    let flags = ["--database-url", &bouncer.url, &nats.flag()];
    let (first, second) = (Process::serve(&flags).await, Process::serve(&flags).await);

    let loner = Process::try_serve(&flags[..2]).await.err().unwrap();
    assert!(loner.contains("another node is using this database"), "{loner}");

    // Only a notification tells the second node that the key it has cached is gone.
    let [alice, bob] = first.agents(["alice", "bob"]).await;
    let mut socket = bob.at(&second).connect().await;
    alice.queue(alice.intent(&bob, json!({}))).await.expect(202);
    socket.answer_next(&bob, json!({})).await;
    let suspension = format!("/admin{}", bob.path("/suspend"));
    first.operator().post(&suspension, json!({})).await.expect(204);
    assert_eq!(socket.closed().await, Some(4001));

    let backup = beam(&["backup", "-"]).env("DATABASE_URL", &bouncer.url).succeeds().await;
    assert!(backup.starts_with(b"PGDMP"));
}

#[tokio::test]
async fn transaction_mode_is_refused_before_anything_is_written() {
    let database = Database::create().await;
    let bouncer = PgBouncer::before(&database, "transaction").await;

    let refusal = Process::try_serve(&["--database-url", &bouncer.url]).await.err().unwrap();

    assert!(refusal.contains("set pool_mode = session"), "{refusal}");
    let tables = "SELECT count(*) FROM pg_tables WHERE schemaname = 'public'";
    assert_eq!(database.number(tables).await, 0);
}

#[tokio::test]
async fn a_backup_verifies_the_certificate_as_serve_does() {
    let database = Database::create().await;
    let bouncer = PgBouncer::before(&database, "session").await;
    let _node = Process::serve(&["--database-url", &bouncer.url]).await;
    let (root, url) =
        (bouncer.daemon.path("cert.pem"), bouncer.url.replace("127.0.0.1", "localhost"));
    let backup = |query: &str| {
        beam(&["backup", "-"]).env("DATABASE_URL", format!("{url}?hostaddr=127.0.0.1&{query}"))
    };

    backup("sslmode=verify-full").fails_with("certificate").await;
    backup(&format!("sslmode=verify-full&sslrootcert={root}")).succeeds().await;
    for query in ["sslmode=verify-full", "sslrootcert=system"] {
        backup(query).env("SSL_CERT_FILE", &root).succeeds().await;
    }
    let by_variable = || backup("").env("PGSSLROOTCERT", "system");
    by_variable().fails_with("certificate").await;
    by_variable().env("SSL_CERT_FILE", &root).succeeds().await;
}
