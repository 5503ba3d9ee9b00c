//! Keeping a file that names this machine's paths out of commits.

use std::{
    ffi::OsStr,
    fs::{self, File},
    io::{self, Write},
    os::unix::ffi::OsStrExt,
    path::Path,
};

use crate::git;

/// Has the clone around `dir` ignore the relative path `file` at any depth, unless it does already.
/// The rule goes into `info/exclude`, which is not committed either.
///
/// Returns whether a commit would still take the file, as it does one that git tracks.
pub fn keep_out_of_git(dir: &Path, file: &str) -> io::Result<bool> {
    if git::nearest_top(dir).is_none() {
        return Ok(false);
    }
    let ask = |arguments: &[&str]| git::at(dir).args(arguments).output();
    if !ask(&["check-ignore", "--no-index", file])?.status.success() {
        let found = ask(&["rev-parse", "--git-path", "info/exclude"])?;
        if !found.status.success() {
            return Err(io::Error::other(String::from_utf8_lossy(found.stderr.trim_ascii())));
        }
        let rules = dir.join(OsStr::from_bytes(found.stdout.trim_ascii_end()));
        fs::create_dir_all(rules.parent().unwrap_or(dir))?;
        // The last rule may lack its line end.
        writeln!(File::options().append(true).create(true).open(rules)?, "\n**/{file}")?;
    }
    Ok(!ask(&["check-ignore", file])?.status.success())
}
