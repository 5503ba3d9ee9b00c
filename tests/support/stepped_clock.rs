//! A system clock for one process, which the test can step. It needs libfaketime.

use std::{fs, process::Command};

use tempfile::TempDir;

pub struct SteppedClock {
    folder: TempDir,
    /// The variables that load the library.
    preload: Vec<(String, String)>,
}

impl SteppedClock {
    pub async fn new() -> Self {
        let mut faketime = tokio::process::Command::new("faketime");
        let printed = faketime.args(["-m", "-f", "+0", "env"]).output().await;
        let printed = printed.expect("faketime is installed: scripts/test does that").stdout;
        let printed = String::from_utf8_lossy(&printed);
        let preload = printed
            .lines()
            .filter_map(|line| line.split_once('='))
            .filter(|(name, _)| *name == "LD_PRELOAD" || name.starts_with("DYLD_"))
            .map(|(name, value)| (name.to_owned(), value.to_owned()));
        let clock = Self { folder: TempDir::new().unwrap(), preload: preload.collect() };
        clock.set_ahead(0);
        clock
    }

    pub fn attach(&self, command: &mut Command) {
        command
            .envs(self.preload.iter().cloned())
            .env("FAKETIME_TIMESTAMP_FILE", self.folder.path().join("offset"))
            .env("FAKETIME_CACHE_DURATION", "1")
            .env("FAKETIME_DONT_FAKE_MONOTONIC", "1");
    }

    /// Steps the clock that its time-outs go by, too.
    pub fn attach_with_timers(&self, command: &mut Command) {
        self.attach(command);
        command.env("FAKETIME_DONT_FAKE_MONOTONIC", "0");
    }

    /// The process notices within two seconds.
    pub fn set_ahead(&self, seconds: u32) {
        let [draft, offset] = ["draft", "offset"].map(|name| self.folder.path().join(name));
        fs::write(&draft, format!("+{seconds}\n")).unwrap();
        fs::rename(draft, offset).unwrap();
    }
}
