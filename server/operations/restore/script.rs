//! Running the SQL that `pg_restore` makes of an archive, on a Postgres that may be older than it
//! and may keep the directory in another schema.

use std::mem;

use anyhow::{Context, Result};
use sqlx::{AssertSqlSafe, PgConnection};
use tokio::io::{AsyncBufRead, AsyncBufReadExt};

const END_OF_ROWS: &[u8] = b"\\.\n";
const BYTES_PER_WRITE: usize = 256 * 1024;

/// What comes before a name with its schema. Elsewhere, the same word may be a row such as `new`.
const BEFORE_A_NAME: [&str; 10] = [
    "TABLE ",
    "ONLY ",
    "ON ",
    "REFERENCES ",
    "FUNCTION ",
    "SEQUENCE ",
    "NAME ",
    "BY ",
    "COPY ",
    "('",
];

/// Where the directory was and where it goes, each as the prefix of a name in SQL.
pub(super) struct Schemas {
    from: String,
    to: String,
}

impl Schemas {
    /// It goes where `serve` would look for it.
    pub async fn leaving(schema: &str, connection: &mut PgConnection) -> Result<Self> {
        let select = "SELECT quote_ident($1) || '.', quote_ident(current_schema()) || '.'";
        let (from, to): (_, Option<_>) =
            sqlx::query_as(select).bind(schema).fetch_one(connection).await?;
        Ok(Self {
            from,
            to: to.context("no schema on this role's search_path exists: create one")?,
        })
    }

    fn rename_in(&self, line: &str) -> String {
        BEFORE_A_NAME.into_iter().fold(line.to_owned(), |line, before| {
            line.replace(&format!("{before}{}", self.from), &format!("{before}{}", self.to))
        })
    }
}

/// Returns false if the script broke off among a table's rows.
pub(super) async fn run(
    mut script: impl AsyncBufRead + Unpin,
    schemas: &Schemas,
    connection: &mut PgConnection,
) -> Result<bool> {
    let (mut statements, mut line, mut is_in_function) = (String::new(), String::new(), false);
    while script.read_line(&mut line).await? > 0 {
        // A function's body is as a migration wrote it, and names no schema.
        if is_in_function {
            statements.push_str(&line);
        } else if line.starts_with("COPY ") && line.ends_with(" FROM stdin;\n") {
            execute(mem::take(&mut statements), connection).await?;
            if !copy_rows(&schemas.rename_in(&line), &mut script, connection).await? {
                return Ok(false);
            }
        } else if !is_left_out(&line) {
            statements.push_str(&schemas.rename_in(&line));
        }
        is_in_function ^= (line.matches("$$").count() + line.matches("$_$").count()) % 2 == 1;
        line.clear();
    }
    execute(statements, connection).await.map(|()| true)
}

fn is_left_out(line: &str) -> bool {
    // Orders to psql.
    line.starts_with("\\restrict ")
        || line.starts_with("\\unrestrict ")
        // Version 17 and later write this for any server, and earlier servers refuse it.
        || line.starts_with("SET transaction_timeout ")
        // An old backup's only use of `pg_trgm`, in an index that a migration drops.
        || line.starts_with("CREATE INDEX ") && line.contains("gin_trgm_ops")
}

async fn execute(statements: String, connection: &mut PgConnection) -> Result<()> {
    sqlx::raw_sql(AssertSqlSafe(statements)).execute(connection).await?;
    Ok(())
}

/// Returns false if the script ends before the rows do.
async fn copy_rows(
    statement: &str,
    script: &mut (impl AsyncBufRead + Unpin),
    connection: &mut PgConnection,
) -> Result<bool> {
    let (mut copy, mut rows) = (connection.copy_in_raw(statement).await?, Vec::new());
    loop {
        let start = rows.len();
        if script.read_until(b'\n', &mut rows).await? == 0 {
            return Ok(false);
        }
        if &rows[start..] == END_OF_ROWS {
            copy.send(&rows[..start]).await?;
            copy.finish().await?;
            return Ok(true);
        }
        if rows.len() >= BYTES_PER_WRITE {
            copy.send(mem::take(&mut rows)).await?;
        }
    }
}
