//! The migrations and the console are embedded in the binary, so a new file in either must
//! trigger a rebuild.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
};

const CONSOLE: &str = "server/doors/console/web";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=migrations");
    println!("cargo::rerun-if-changed={CONSOLE}");
    list_console_files()
}

/// Writes the expression that `server/doors/console/files.rs` includes.
fn list_console_files() -> io::Result<()> {
    let mut list = String::from("&[\n");
    for file in files_under(Path::new(CONSOLE))? {
        let name = file.strip_prefix(CONSOLE).map_err(io::Error::other)?;
        let path = format!("concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {file:?})");
        list += &format!("({name:?}, include_bytes!({path})),\n");
    }
    let output = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it"));
    fs::write(output.join("console_files.rs"), list + "]")
}

/// Sorted, so that the build is repeatable, and without what editors hide there.
fn files_under(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            files.extend(files_under(&entry.path())?);
        } else if !entry.file_name().as_encoded_bytes().starts_with(b".") {
            files.push(entry.path());
        }
    }
    files.sort();
    Ok(files)
}
