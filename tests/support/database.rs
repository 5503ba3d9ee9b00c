//! An empty database for one test: in `TEST_DATABASE_URL`, or else in a Postgres of its own.

use std::{env, thread};

use beam_directory::PrivatePostgres;
use chrono::Utc;
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tempfile::TempDir;
use tokio::{runtime, sync::OnceCell};
use url::Url;
use uuid::Uuid;

/// Followed by the time of creation, so that names sort by age.
const NAME_PREFIX: &str = "beam_test_";

pub struct Database {
    pub url: Url,
    home: Home,
}

enum Home {
    Shared { server: Url, name: String },
    // In this order: Postgres must stop before its folder goes.
    Private { _postgres: Box<PrivatePostgres>, _folder: TempDir },
}

impl Database {
    pub async fn create() -> Self {
        match env::var("TEST_DATABASE_URL") {
            Ok(url) if !url.is_empty() => Self::create_in(url.parse().unwrap()).await,
            _ => Self::create_private().await,
        }
    }

    /// For a look behind the API.
    pub async fn connect(&self) -> PgConnection {
        PgConnection::connect(self.url.as_str()).await.unwrap()
    }

    /// Runs a query for one number, such as a `count(*)`.
    pub async fn number(&self, query: &'static str) -> i64 {
        sqlx::query_scalar(query).fetch_one(&mut self.connect().await).await.unwrap()
    }

    /// How many statements wait for a lock.
    pub async fn waiting_for_locks(&self) -> i64 {
        let count = "SELECT count(*) FROM pg_stat_activity
            WHERE datname = current_database() AND wait_event_type = 'Lock'";
        self.number(count).await
    }

    async fn create_in(server: Url) -> Self {
        static SWEPT: OnceCell<()> = OnceCell::const_new();
        SWEPT.get_or_init(|| drop_leftovers(&server)).await;

        let name = format!("{NAME_PREFIX}{}_{}", Utc::now().timestamp(), Uuid::new_v4().simple());
        let create = format!("CREATE DATABASE {name} TEMPLATE template0 ENCODING 'UTF8'");
        execute(&server, create).await.expect("TEST_DATABASE_URL lets tests create databases");
        let mut url = server.clone();
        url.set_path(&name);
        Self { url, home: Home::Shared { server, name } }
    }

    /// In a Postgres that no other test uses, with `fsync` on, and that restarts when it dies.
    pub async fn create_private() -> Self {
        let folder = TempDir::new().unwrap();
        let postgres = PrivatePostgres::start(folder.path()).await.unwrap();
        let options = postgres.connect_options();
        let socket = options.get_socket().map_or(options.get_host(), |path| path.to_str().unwrap());
        let url = Url::parse_with_params(
            &format!("postgres://localhost/{}", options.get_database().unwrap_or_default()),
            [
                ("host", socket),
                ("port", &options.get_port().to_string()),
                ("user", options.get_username()),
            ],
        );
        let home = Home::Private { _postgres: Box::new(postgres), _folder: folder };
        Self { url: url.unwrap(), home }
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        let Home::Shared { server, name } = &self.home else { return };
        let (server, name) = (server.clone(), name.clone());
        // Not joined: Postgres waits for half-open connections, which only this thread can close.
        thread::spawn(move || {
            let runtime = runtime::Builder::new_current_thread().enable_all().build().unwrap();
            runtime.block_on(drop_database(&server, &name));
        });
    }
}

/// Those of runs that ended before they had cleaned up.
async fn drop_leftovers(server: &Url) {
    let connected = PgConnection::connect(server.as_str()).await;
    let mut connection = connected.expect("a Postgres answers at TEST_DATABASE_URL");
    let leftovers: Vec<String> = sqlx::query_scalar(
        "SELECT datname::text FROM pg_database
         WHERE datname ~ ('^' || $1 || '[0-9]+_[0-9a-f]{32}$') AND datname::text < $1 || $2",
    )
    .bind(NAME_PREFIX)
    .bind((Utc::now() - super::HOUR).timestamp().to_string())
    .fetch_all(&mut connection)
    .await
    .unwrap();
    for name in leftovers {
        drop_database(server, &name).await;
    }
}

/// What cannot be dropped now is a later run's leftover.
async fn drop_database(server: &Url, name: &str) {
    let _ = execute(server, format!("DROP DATABASE IF EXISTS {name} WITH (FORCE)")).await;
}

async fn execute(server: &Url, statement: String) -> sqlx::Result<()> {
    let mut connection = PgConnection::connect(server.as_str()).await?;
    sqlx::raw_sql(AssertSqlSafe(statement)).execute(&mut connection).await?;
    connection.close().await
}
