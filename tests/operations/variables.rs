//! Variables as Compose and `--env-file` hand them over.

use serde_json::json;

use super::{
    command::{Run, beam},
    daemon::Port,
    doctor::Examination,
};
use crate::support::{Database, Directory, Process, eventually};

/// Every variable that `serve --help` names.
async fn variables_of_serve() -> Vec<String> {
    let help = String::from_utf8(beam(&["serve", "--help"]).succeeds().await).unwrap();
    let help = help.split_whitespace().collect::<Vec<_>>().join(" ");
    let names = help.split("[env: ").skip(1).map(|rest| rest.split(['=', ']']).next().unwrap());
    names.map(str::to_owned).collect()
}

#[tokio::test]
async fn a_blank_variable_is_unset() {
    let (database, names) = (Database::create().await, variables_of_serve().await);
    assert!(names.len() > 30, "{names:?}");
    for (name, blank) in [("empty", ""), ("spaces", " \r"), ("quotes", "\"\"")] {
        let mut command = Process::command();
        command.envs(names.iter().map(|name| (name, blank)));
        let node =
            Process::try_serve_with(command, &["--database-url", database.url.as_str()]).await;
        node.unwrap().agent(name).await;
        wait_until_unused(&database).await;
    }
}

async fn wait_until_unused(database: &Database) {
    let others = "SELECT count(*) FROM pg_stat_activity
        WHERE datname = current_database() AND application_name = 'beam-directory'";
    eventually("the node has left", async || database.number(others).await == 0).await;
}

#[tokio::test]
async fn quotes_and_line_ends_are_no_part_of_a_value_and_a_flag_still_wins() {
    let database = Database::create().await;
    let mut command = Process::command();
    command.env("DATABASE_URL", format!("\"{}\"\r", database.url));
    command.env("BEAM_MAX_FILE_BYTES", "'3 B'").env("BEAM_REGISTRATION", "\"token\"");
    command.env("BEAM_ALLOW_UNPROVEN", "'true'");
    let node = Process::try_serve_with(command, &["--registration=open"]).await.unwrap();

    let alice = node.agent("alice").await;
    alice.post("/files", json!("four")).await.refused(413, "TOO_LARGE");
    let url = format!("'{}'", node.url(""));
    beam(&["lookup", alice.id().as_str()]).env("BEAM_URL", url).succeeds().await;
}

#[tokio::test]
async fn a_token_in_quotes_keeps_them_and_is_pointed_out() {
    let (database, token) = (Database::create().await, "\"0123456789abcdef0123\"");
    let flags = ["--database-url", database.url.as_str(), "--admin-token", token];
    let node = Process::serve(&flags).await;

    assert_eq!(node.with_key(token).get("/metrics").await.status, 200);
    assert!(
        node.log().contains("BEAM_ADMIN_TOKEN has quotes") && !node.log().contains("0123456789")
    );
    let operator = beam(&["admin", "storage"]).env("BEAM_URL", node.url(""));
    operator.env("BEAM_ADMIN_TOKEN", token).succeeds().await;
    Examination::with(&flags).await.assert_found("settings", "warning", "has quotes");
}

#[tokio::test]
async fn an_error_names_what_was_set_and_gives_its_cause_once() {
    let complaint = async |run: Run| String::from_utf8(run.output().await.stderr).unwrap();
    let by_variable = complaint(beam(&["serve"]).env("BEAM_MAX_MEMORY", "lots")).await;
    assert!(by_variable.contains("'lots' for 'BEAM_MAX_MEMORY'"), "{by_variable}");
    let by_flag =
        complaint(beam(&["serve", "--max-memory=few"]).env("BEAM_MAX_MEMORY", "1GiB")).await;
    assert!(by_flag.contains("'few' for '--max-memory"), "{by_flag}");

    let taken = Directory::start().await;
    let listen = beam(&["serve"]).env("BEAM_LISTEN", taken.address.to_string());
    listen.fails_with("choose another BEAM_LISTEN").await;

    let closed = Port::reserve();
    let url = format!("postgres://beam:hunter2@{}/beam", closed.address);
    let refused =
        complaint(beam(&["serve", "--listen=127.0.0.1:0"]).env("DATABASE_URL", url)).await;
    assert!(refused.matches("refused").count() == 1 && !refused.contains("hunter2"), "{refused}");
}
