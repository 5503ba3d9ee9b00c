//! One run of one of the operator's commands.

use std::{path::Path, process::Output};

use tokio::process::Command;

use crate::support::{Process, patiently};

pub struct Run(Command);

pub fn beam(arguments: &[&str]) -> Run {
    let mut command = Command::from(Process::command());
    command.args(arguments).stdin(std::process::Stdio::null()).kill_on_drop(true);
    Run(command)
}

impl Run {
    pub fn env(mut self, name: &str, value: impl AsRef<std::ffi::OsStr>) -> Self {
        self.0.env(name, value);
        self
    }

    pub fn reading(mut self, file: impl AsRef<Path>) -> Self {
        self.0.stdin(std::fs::File::open(file).unwrap());
        self
    }

    pub async fn output(mut self) -> Output {
        patiently("the command ends", self.0.output()).await.unwrap()
    }

    /// Returns its stdout.
    pub async fn succeeds(self) -> Vec<u8> {
        let output = self.output().await;
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    }

    pub async fn fails_with(self, cause: &str) {
        let output = self.output().await;
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{complaint}");
        assert!(complaint.contains(cause), "{complaint}");
    }
}
