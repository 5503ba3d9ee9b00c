//! A backup: one snapshot of the whole directory, as an archive of `pg_dump`.

use std::{fs::File, path::Path};

use anyhow::{Context, Result, ensure};

use super::{
    programs::{pg_dump, succeeded},
    store::{Location, Store},
};

/// Writes a backup to `output`. The server may be running.
pub async fn back_up(location: &Location, output: File) -> Result<()> {
    let mut store = Store::existing(location).await?;
    let Selection { other_schemas, extensions } = Selection::of(&mut store).await?;
    let mut dump = pg_dump(&store)?;
    // Roles and grants stay behind, since another Postgres has its own.
    dump.args(["--format=custom", "--no-owner", "--no-privileges", "--no-comments"]);
    dump.args(other_schemas.iter().map(|name| format!("--exclude-schema={name}")));
    dump.args(extensions.iter().map(|name| format!("--extension={name}")));
    let dump = dump.stdout(output).spawn().context("cannot run pg_dump")?;
    succeeded("pg_dump", dump.wait_with_output().await?).map(drop)
}

/// Quoted names that tell the directory from what a hosted service keeps in the same database.
#[derive(sqlx::FromRow)]
struct Selection {
    other_schemas: Vec<String>,
    /// With `plpgsql`, because `pg_dump` takes every extension if it is given none.
    extensions: Vec<String>,
}

impl Selection {
    async fn of(store: &mut Store) -> Result<Self> {
        let select = sqlx::query_as(
            "SELECT ARRAY(SELECT quote_ident(nspname) FROM pg_namespace WHERE oid <> relnamespace
                          AND nspname <> 'information_schema' AND NOT starts_with(nspname, 'pg_'))
                        AS other_schemas,
                    ARRAY(SELECT quote_ident(extname) FROM pg_extension
                          WHERE extnamespace = relnamespace OR extname IN ('pg_trgm', 'plpgsql'))
                        AS extensions
             FROM pg_class WHERE oid = to_regclass('directory')",
        );
        let selection = select.fetch_optional(&mut store.connection).await?;
        selection.context("this database holds no directory to back up")
    }
}

/// Writes a backup to a new file that only its owner can read, and returns its size. The file gets
/// its name once all of it is on the disk.
pub async fn back_up_to_file(location: &Location, path: &Path) -> Result<u64> {
    let cannot_write = || format!("cannot write {}", path.display());
    // `Path` overlooks a final `/` or `/.`, which only the rename after the dump would refuse.
    let written = path.as_os_str().as_encoded_bytes();
    let ends_in_name = path.file_name().is_some_and(|it| written.ends_with(it.as_encoded_bytes()));
    ensure!(
        ends_in_name && !path.is_dir(),
        "{} names a folder: give the name of a new file, such as {}",
        path.display(),
        path.join("beam.backup").display()
    );
    let is_free = path.symlink_metadata().is_err();
    ensure!(is_free, "{} exists, and a backup never replaces a file", path.display());
    let folder = path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let unfinished = tempfile::Builder::new().prefix(".unfinished-backup-").tempfile_in(folder);
    let unfinished = unfinished.with_context(cannot_write)?;

    back_up(location, unfinished.as_file().try_clone()?).await?;

    unfinished.as_file().sync_all().with_context(cannot_write)?;
    let file =
        unfinished.persist_noclobber(path).map_err(|it| it.error).with_context(cannot_write)?;
    File::open(folder).and_then(|folder| folder.sync_all()).with_context(cannot_write)?;
    Ok(file.metadata()?.len())
}
