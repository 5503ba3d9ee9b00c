//! Push notifications, posted to a receiver on loopback.

use std::time::Duration;

use axum::http::StatusCode;
use serde_json::{Value, json};

use super::{
    answer, assert_error, id_of,
    library::{Library, assert_raised, with_each_library},
    rpc, say, start_task,
};
use crate::{
    mailbox::receiver::{ALLOW_LOOPBACK, Post, Receiver},
    support::{Agent, DAY, Directory, HOUR, MINUTE, each, eventually},
};

const CREATE: &str = "CreateTaskPushNotificationConfig";
const GET: &str = "GetTaskPushNotificationConfig";
const LIST: &str = "ListTaskPushNotificationConfigs";
const DELETE: &str = "DeleteTaskPushNotificationConfig";

struct Scene {
    directory: Directory,
    alice: Agent,
    bob: Agent,
    receiver: Receiver,
}

impl Scene {
    async fn start() -> Self {
        let directory = Directory::with_flags(&[ALLOW_LOOPBACK]).await;
        let [alice, bob] = directory.agents(["alice", "bob"]).await;
        Self { directory, alice, bob, receiver: Receiver::start().await }
    }

    /// Creates a config that leads to the receiver, unless `fields` say otherwise.
    async fn create(&self, task: &str, mut fields: Value) -> Value {
        fields["taskId"] = json!(task);
        fields.as_object_mut().unwrap().entry("url").or_insert(json!(self.receiver.url()));
        rpc(&self.alice, &self.bob, CREATE, fields).await.ok()
    }

    /// A task of Alice's for Bob, with one config.
    async fn watched_task(&self) -> String {
        let task = start_task(&self.alice, &self.bob).await;
        assert_eq!(self.create(&task, json!({})).await["result"]["taskId"], task);
        task
    }

    async fn configs(&self) -> i64 {
        self.directory.database.number("SELECT count(*) FROM push_configs").await
    }

    /// Until then, moving the clock would make it look as if the posting node had died.
    async fn acceptance_is_recorded(&self) {
        let open = "SELECT count(*) FROM push_configs WHERE attempts < 8";
        let database = &self.directory.database;
        eventually("no post is open", async || database.number(open).await == 0).await;
    }

    /// Lets time pass until there are no configs.
    async fn run_out(&self) {
        eventually("no config is left", async || {
            self.directory.clock.advance(HOUR);
            self.configs().await == 0
        })
        .await;
    }
}

fn task_in(post: &Post) -> Value {
    post.body.parse::<Value>().unwrap()["task"].take()
}

with_each_library!(a_task_is_posted_to_its_configs_when_it_ends);
async fn a_task_is_posted_to_its_configs_when_it_ends(library: Library) {
    let mut scene = Scene::start().await;
    let (mut client, url) = (library.client(&scene.alice, &scene.bob), scene.receiver.url());
    let mut params = say("Hi", json!({}));
    let authentication = json!({ "scheme": "Bearer", "credentials": " secret\n" });
    let config = json!({ "id": "a", "url": url, "token": "t", "authentication": authentication });
    params["configuration"] = json!({ "taskPushNotificationConfig": config });
    let task = id_of(&client.call("SendMessage", params).await);

    let shown = client.call(GET, json!({ "taskId": task, "id": "a" })).await;
    let scheme = json!({ "scheme": "Bearer" });
    assert_eq!(
        shown,
        json!({ "id": "a", "taskId": task, "url": url, "token": "t", "authentication": scheme })
    );
    let second = client.call(CREATE, json!({ "taskId": task, "url": url })).await;
    let listed = client.call(LIST, json!({ "taskId": task })).await;
    assert_eq!(listed["configs"], json!([shown, second]));
    let second = json!({ "taskId": task, "id": second["id"] });
    for _ in 0..2 {
        assert_eq!(client.call(DELETE, second.clone()).await, Value::Null);
    }
    assert_raised(&client.call(GET, second).await, "TaskNotFound", "no push notification config");

    assert!(scene.receiver.is_untouched());
    answer(&scene.bob, &task, json!({ "message": "Hello" })).await;
    let post = scene.receiver.next().await;
    assert_eq!(
        ["authorization", "x-a2a-notification-token", "content-type"].map(|it| post.header(it)),
        ["Bearer secret", "t", "application/a2a+json"]
    );
    let asked = rpc(&scene.alice, &scene.bob, "GetTask", json!({ "id": task })).await.ok();
    assert_eq!(task_in(&post), asked["result"]);
    assert_eq!(task_in(&post)["artifacts"][0]["parts"], json!([{ "text": "Hello" }]));
}

#[tokio::test]
async fn the_end_of_mail_is_posted_without_waiting_for_the_next_look() {
    let mut scene = Scene::start().await;
    let task = scene.watched_task().await;
    scene.directory.clock.advance(HOUR);
    let asleep = "SELECT count(*) FROM push_configs WHERE due_at > created_at + interval '64 min'";
    let database = &scene.directory.database;
    eventually("the next look is minutes away", async || database.number(asleep).await == 1).await;

    rpc(&scene.alice, &scene.bob, "CancelTask", json!({ "id": task })).await.ok();
    assert_eq!(task_in(&scene.receiver.next().await)["status"]["state"], "TASK_STATE_CANCELED");
}

#[tokio::test]
async fn a_live_task_and_one_that_expires_are_posted_too() {
    let mut scene = Scene::start().await;
    let mut socket = scene.bob.connect().await;
    let mut params = say("Hi", json!({}));
    let config = json!({ "url": scene.receiver.url() });
    params["configuration"] = json!({ "taskPushNotificationConfig": config });
    let (reply, _) = tokio::join!(
        rpc(&scene.alice, &scene.bob, "SendMessage", params),
        socket.answer_next(&scene.bob, json!({ "message": "Hello" })),
    );
    assert_eq!(task_in(&scene.receiver.next().await), reply.ok()["result"]["task"]);
    scene.acceptance_is_recorded().await;

    let task = scene.watched_task().await;
    scene.directory.clock.advance(8 * DAY);
    let posted = task_in(&scene.receiver.next().await);
    assert_eq!([&posted["id"], &posted["status"]["state"]], [&*task, "TASK_STATE_FAILED"]);
}

#[tokio::test]
async fn a_post_outlives_its_node_and_is_accepted_once() {
    let mut scene = Scene::start().await;
    let task = scene.watched_task().await;
    scene.directory.restart().await;
    answer(&scene.bob, &task, json!({ "message": "Hello" })).await;

    let unanswered = scene.receiver.next().await;
    scene.directory.restart().await;
    scene.directory.clock.advance(2 * MINUTE);
    assert_eq!(scene.receiver.next().await.body, unanswered.body);
    scene.acceptance_is_recorded().await;
    scene.run_out().await;
    assert!(scene.receiver.is_untouched());
}

#[tokio::test]
async fn a_receiver_that_keeps_failing_is_given_up() {
    let mut scene = Scene::start().await;
    let task = scene.watched_task().await;
    answer(&scene.bob, &task, json!({})).await;
    let database = &scene.directory.database;
    let due_at = "SELECT (extract(epoch FROM due_at) * 1e6)::int8 FROM push_configs";
    for pause in [5, 15, 45, 135, 405, 1215, 3645].map(Duration::from_secs) {
        let post = scene.receiver.next().await;
        let (during_post, failed_at) = (database.number(due_at).await, scene.directory.clock.now());
        post.reply(StatusCode::BAD_GATEWAY);
        eventually("the failure is recorded", async || {
            database.number(due_at).await != during_post
        })
        .await;
        assert!(database.number(due_at).await >= (failed_at + pause).timestamp_micros());
        scene.directory.clock.advance(pause);
    }
    scene.receiver.next().await.reply(StatusCode::BAD_GATEWAY);
    scene.run_out().await;
    assert!(scene.receiver.is_untouched());
}

#[tokio::test]
async fn a_receiver_can_ask_for_a_longer_pause_and_for_no_more_posts() {
    let mut scene = Scene::start().await;
    let task = scene.watched_task().await;
    answer(&scene.bob, &task, json!({})).await;
    let (database, clock) = (&scene.directory.database, &scene.directory.clock);
    let (post, failed_at) = (scene.receiver.next().await, clock.now());
    post.reply((StatusCode::TOO_MANY_REQUESTS, [("retry-after", "3600")]));
    let due_at = "SELECT (extract(epoch FROM due_at) * 1e6)::int8 FROM push_configs";
    let asked = (failed_at + HOUR).timestamp_micros();
    eventually("it is put off", async || database.number(due_at).await >= asked).await;

    clock.advance(HOUR);
    scene.receiver.next().await.reply(StatusCode::GONE);
    scene.acceptance_is_recorded().await;
    scene.run_out().await;
    assert!(scene.receiver.is_untouched());
}

#[tokio::test]
async fn the_webhook_guard_holds_at_creation_and_at_each_post() {
    let mut scene = Scene::start().await;
    let task = scene.watched_task().await;
    scene.directory.restart_with(&["--webhook-allow=127.0.0.2/32"]).await;

    assert_error(&scene.create(&task, json!({})).await, -32602, "BEAM_WEBHOOK_ALLOW");
    let mut params = say("Hi", json!({}));
    let config = json!({ "url": scene.receiver.url() });
    params["configuration"] = json!({ "taskPushNotificationConfig": config });
    let refused = rpc(&scene.alice, &scene.bob, "SendMessage", params).await.ok();
    assert_error(&refused, -32602, "BEAM_WEBHOOK_ALLOW");
    let sent = scene.bob.get(&scene.bob.path("/intents")).await.ok();
    assert_eq!(each(&sent["intents"], "nonce"), json!([task]));

    answer(&scene.bob, &task, json!({})).await;
    scene.run_out().await;
    assert!(scene.receiver.is_untouched());
}

#[tokio::test]
async fn configs_are_checked_and_counted() {
    let scene = Scene::start().await;
    let task = &start_task(&scene.alice, &scene.bob).await;
    let secret =
        |scheme, text| json!({ "authentication": { "scheme": scheme, "credentials": text } });
    for (fields, cause) in [
        (json!({ "url": "ftp://127.0.0.1/" }), "url: expected a URL"),
        (json!({ "id": "x".repeat(129) }), "128 are allowed"),
        (json!({ "token": "a\r\nx-other: b" }), "token is sent in a header"),
        (secret("Bearer", "ü"), "credentials is sent in a header"),
        (secret("Two words", "x"), "one word"),
        (secret("", "x"), "one word"),
    ] {
        assert_error(&scene.create(task, fields).await, -32602, cause);
    }

    for id in (0..10).chain([3]).map(|id| id.to_string()) {
        assert_eq!(scene.create(task, json!({ "id": id })).await["result"]["id"], id);
    }
    assert_error(&scene.create(task, json!({})).await, -32602, "may have 10");
    let eve = scene.directory.agent("eve").await;
    let params = json!({ "taskId": task, "id": "3", "url": scene.receiver.url() });
    for method in [CREATE, GET, LIST, DELETE] {
        assert_error(&rpc(&eve, &scene.bob, method, params.clone()).await.ok(), -32001, "no task");
    }

    let database = &scene.directory.database;
    let charged = "SELECT sum(bytes)::int8 FROM stored_bytes WHERE until = 'infinity'";
    let stored = database.number("SELECT sum(bytes) FROM push_configs").await;
    assert_eq!((scene.configs().await, database.number(charged).await), (10, stored));
    scene.alice.delete(&scene.alice.path("")).await.expect(204);
    assert_eq!((scene.configs().await, database.number(charged).await), (0, 0));
}

#[tokio::test]
async fn an_agent_has_a_limit_of_configs() {
    let mut scene = Scene::start().await;
    let task = scene.watched_task().await;
    let copies = "WITH copies AS (
        INSERT INTO push_configs (agent_id, task, name, url, created_at, due_at, bytes)
        SELECT agent_id, 'a2a:' || n, name, url, created_at, 'infinity', bytes
        FROM push_configs, generate_series(1, 999) n RETURNING id
    ) SELECT count(*) FROM copies";
    assert_eq!(scene.directory.database.number(copies).await, 999);

    let params = json!({ "taskId": task, "url": scene.receiver.url() });
    let refused = rpc(&scene.alice, &scene.bob, CREATE, params.clone()).await.json();
    assert_eq!(refused["error"]["data"][0]["reason"], "STORAGE_FULL", "{refused}");
    assert_eq!(scene.configs().await, 1000);

    answer(&scene.bob, &task, json!({})).await;
    scene.receiver.next().await;
    eventually("the config that was posted to no longer counts", async || {
        rpc(&scene.alice, &scene.bob, CREATE, params.clone()).await.status == 200
    })
    .await;
}
