//! `doctor`.

use std::fs;

use serde_json::Value;
use sqlx::{AssertSqlSafe, Executor};
use tempfile::TempDir;

use super::{command::beam, daemon::Port};
use crate::support::{Company, Database, Dns, Nats, OPERATOR_TOKEN, Process, Zone};

pub struct Examination {
    passed: bool,
    findings: Vec<Value>,
}

impl Examination {
    pub async fn with(flags: &[&str]) -> Self {
        Self::asking(&Dns::start().await, flags).await
    }

    async fn asking(dns: &Dns, flags: &[&str]) -> Self {
        let doctor = beam(&[&["doctor", "--json"], flags].concat())
            .env("BEAM_DNS_SERVER", dns.address.to_string())
            .env("BEAM_ADMIN_TOKEN", OPERATOR_TOKEN)
            .env("BEAM_MAX_CONNECTIONS", "100");
        let output = doctor.output().await;
        let findings = serde_json::from_slice(&output.stdout).unwrap();
        Self { passed: output.status.success(), findings }
    }

    #[track_caller]
    pub fn assert_found(&self, check: &str, verdict: &str, words: &str) {
        let found = self.findings.iter().any(|finding| {
            let detail = finding["detail"].as_str().unwrap();
            finding["check"] == check && finding["verdict"] == verdict && detail.contains(words)
        });
        assert!(found, "no {verdict} of {check} with {words:?} in {:#?}", self.findings);
    }
}

#[tokio::test]
async fn a_sound_setup_passes_and_is_left_as_it_was() {
    let (database, nats) = (Database::create().await, Nats::with_login("beam", "p@ss").await);
    let nats_url = format!("nats://beam:p%40ss@{}", nats.address);
    let flags = ["--database-url", database.url.as_str(), "--nats-url", &nats_url];

    let examination = Examination::with(&flags).await;

    assert!(examination.passed, "{:#?}", examination.findings);
    for check in ["settings", "open files", "backup", "clock", "DNS", "NATS"] {
        examination.assert_found(check, "ok", "");
    }
    examination.assert_found("disk", "ok", "files and the log add up to 60.0 GiB");
    let tables = "SELECT count(*) FROM pg_tables WHERE schemaname = 'public'";
    assert_eq!(database.number(tables).await, 0);
}

#[tokio::test]
async fn every_fault_is_reported_with_its_cure_and_without_a_password() {
    let (dns, nats, closed) =
        (Dns::start().await, Nats::with_login("beam", "right").await, Port::reserve());
    dns.set("example.com", Zone::ServFail);
    let flags = [
        &format!("--database-url=postgres://beam:hunter2@{}/beam", closed.address),
        &format!("--nats-url=nats://beam:hunter2@{},nats://{}", nats.address, closed.address),
        "--max-connections=4000000000",
        "--keep-intent-log=1h",
    ];

    let examination = Examination::asking(&dns, &flags).await;

    assert!(!examination.passed);
    examination.assert_found("settings", "failed", "BEAM_KEEP_INTENT_LOG");
    examination.assert_found("open files", "warning", "LimitNOFILE");
    examination.assert_found("database", "failed", "check DATABASE_URL");
    examination.assert_found("DNS", "failed", "BEAM_DNS_SERVER");
    examination.assert_found("NATS", "failed", "authorization");
    examination.assert_found("NATS", "failed", &closed.address.to_string());
    assert!(!format!("{:?}", examination.findings).contains("hunter2"));
}

#[tokio::test]
async fn a_postgres_that_can_lose_mail_is_a_warning_only() {
    let database = Database::create().await;
    let name = database.url.path().trim_start_matches('/');
    let loosen = format!("ALTER DATABASE {name} SET synchronous_commit = off");
    database.connect().await.execute(AssertSqlSafe(loosen)).await.unwrap();

    let examination = Examination::with(&["--database-url", database.url.as_str()]).await;

    assert!(examination.passed);
    examination.assert_found("database", "warning", "synchronous_commit");
}

#[tokio::test]
async fn a_private_postgres_is_examined_in_each_of_its_states() {
    let folder = TempDir::new().unwrap();
    let data_dir = folder.path().join("data");
    let flags = ["--data-dir", data_dir.to_str().unwrap()];

    Examination::with(&flags).await.assert_found("database", "ok", "no data yet");
    assert!(!data_dir.exists());

    let server = Process::serve(&flags).await;
    Examination::with(&flags).await.assert_found("database", "ok", "is running");
    drop(server);
    Examination::with(&flags).await.assert_found("database", "ok", "is stopped");

    fs::write(data_dir.join("postgres/data/PG_VERSION"), "13\n").unwrap();
    Examination::with(&flags).await.assert_found("database", "failed", "beam-directory backup");
}

#[tokio::test]
async fn a_slash_in_the_database_password_is_met_with_percent_encoding() {
    let closed = Port::reserve();
    let flag = format!("--database-url=postgres://beam:hunter/2@{}/beam", closed.address);

    let examination = Examination::with(&[&flag]).await;

    examination.assert_found("database", "failed", "percent-encode");
    let findings = format!("{:?}", examination.findings);
    assert_eq!(findings.matches("DATABASE_URL").count(), 1, "{findings}");
    assert!(!findings.contains("hunter"));
}

#[tokio::test]
async fn federation_is_checked_from_the_public_url_to_each_peer() {
    let [quay, harbor] = Company::partners(&[]).await;
    let (listen, database) = (quay.address.to_string(), quay.database.url.as_str());
    let examine = async |public: &Company| {
        let url = format!("--public-url=http://{}", public.link.address);
        let flags = ["--federation=open", "--listen", &listen, "--database-url", database, &url];
        Examination::asking(&quay.dns, &flags).await
    };
    let sound = examine(&quay).await;
    sound.assert_found("federation", "warning", "is plain HTTP");
    sound.assert_found("federated domains", "ok", "each of 1");
    examine(&harbor).await.assert_found("federation", "failed", "is another directory");

    quay.link.cut();
    harbor.link.cut();
    quay.dns.remove("_beam.quay.example");
    assert!(
        quay.owner.send(quay.owner.intent_to("owner@harbor.example", "{}")).await.status >= 502
    );
    let broken = examine(&quay).await;
    broken.assert_found("federation", "failed", "does not answer");
    broken.assert_found(
        "federated domains",
        "failed",
        "_beam.quay.example needs the one TXT record \"v=beam1;",
    );
    broken.assert_found("peers", "warning", "harbor.example");
}
