//! Real repositories to work in.

use std::{fs, path::Path, process::Command};

/// Runs git out of reach of the developer's own settings.
pub fn git(directory: &Path, arguments: &[&str]) {
    let output = Command::new("git")
        .env_clear()
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
        .args(["-c", "user.name=Test", "-c", "user.email=test@example.com"])
        .args(["-c", "protocol.file.allow=always"])
        .args(arguments)
        .current_dir(directory)
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
}

/// Makes a repository with one commit, which holds `src/a.ts`.
pub fn repository(directory: &Path) {
    fs::create_dir_all(directory.join("src")).unwrap();
    fs::write(directory.join("src/a.ts"), "").unwrap();
    git(directory, &["init"]);
    git(directory, &["add", "."]);
    git(directory, &["commit", "--message", "Start"]);
}
