//! The daemon's log: a file for each day, bounded in size and number.

use std::{
    fmt::Arguments,
    fs::{self, File},
    io::{self, Write},
};

use chrono::{NaiveDate, SecondsFormat, Utc};
use parking_lot::Mutex;
use serde::Serialize;

use crate::home::Home;

/// A file that outgrows this loses its older half.
const MAX_DAY_BYTES: usize = 1 << 20;
const DAYS_KEPT: usize = 14;

/// How severe a line of the log is, from the most to the least. Python's names are read too, since
/// project knowledge takes them from the same variable.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum LogLevel {
    /// Something could not be saved.
    #[strum(to_string = "error", serialize = "critical")]
    Error,
    /// A request was refused, or the directory is away.
    #[strum(to_string = "warn", serialize = "warning")]
    Warn,
    /// Starts, stops and collisions.
    Info,
    /// Every report.
    Debug,
}

/// Callers write users' text with `{:?}`, so that it can neither forge a line nor steer a terminal.
pub struct Log {
    home: Home,
    source: &'static str,
    pub level: LogLevel,
    writing: Mutex<()>,
}

impl Log {
    pub fn new(home: &Home, level: LogLevel) -> Self {
        Self { home: home.clone(), source: "daemon", level, writing: Mutex::default() }
    }

    /// For another program that writes to the same files.
    pub fn signed(self, source: &'static str) -> Self {
        Self { source, ..self }
    }

    pub fn error(&self, message: Arguments) {
        self.write(LogLevel::Error, message);
    }

    pub fn warn(&self, message: Arguments) {
        self.write(LogLevel::Warn, message);
    }

    pub fn info(&self, message: Arguments) {
        self.write(LogLevel::Info, message);
    }

    pub fn debug(&self, message: Arguments) {
        self.write(LogLevel::Debug, message);
    }

    fn write(&self, level: LogLevel, message: Arguments) {
        if level <= self.level {
            let now = Utc::now();
            let time = now.to_rfc3339_opts(SecondsFormat::Millis, true);
            // There is nowhere to report that the log cannot be written.
            let _ = self.append(
                now.date_naive(),
                &format!("{time} [{level}] {}: {message}\n", self.source),
            );
        }
    }

    /// Opens the file each time, since the user may delete it whenever they like.
    fn append(&self, day: NaiveDate, line: &str) -> io::Result<()> {
        let _writing = self.writing.lock();
        let path = self.home.log_of(day);
        if !path.exists() {
            self.home.create()?;
            fs::create_dir_all(self.home.logs())?;
            for &old in self.home.log_days()?.iter().skip(DAYS_KEPT - 1) {
                fs::remove_file(self.home.log_of(old))?;
            }
        }
        let mut file = File::options().create(true).append(true).open(&path)?;
        file.write_all(line.as_bytes())?;
        if file.metadata()?.len() > MAX_DAY_BYTES as u64 {
            fs::write(&path, last_lines(&fs::read(&path)?, MAX_DAY_BYTES / 2))?;
        }
        Ok(())
    }
}

/// The whole lines among the last `bytes` of `text`.
fn last_lines(text: &[u8], bytes: usize) -> &[u8] {
    let tail = &text[text.len().saturating_sub(bytes)..];
    tail.splitn(2, |&byte| byte == b'\n').nth(1).unwrap_or_default()
}
