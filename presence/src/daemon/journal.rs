//! `activity.jsonl`: a line for each change, from which the next daemon restores the activities.
//!
//! Lines are written before a report is answered, but not synced: they outlive the process, and
//! after a power cut nobody is still working.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, BufWriter, Write},
    path::Path,
};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::record::now;
use crate::{
    home::Home,
    wire::{Activity, State},
};

/// How much may be appended before the file is written anew.
const SLACK_BYTES: usize = 1 << 20;

/// What every line has. It is all of a line that ends an activity.
#[derive(Serialize, Deserialize)]
struct Mark {
    id: String,
    state: State,
}

pub struct Journal {
    home: Home,
    file: File,
    appended: usize,
}

impl Journal {
    /// The activities that are still in force. A line that cannot be read, such as one that a
    /// crash has cut short, is skipped.
    pub fn replay(home: &Home) -> io::Result<Vec<Activity>> {
        let file = match File::open(home.journal()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            file => file?,
        };
        let (mut live, now) = (IndexMap::new(), now());
        for line in BufReader::new(file).split(b'\n') {
            let line = line?;
            let Ok(Mark { id, state }) = serde_json::from_slice(&line) else { continue };
            match serde_json::from_slice::<Activity>(&line) {
                Ok(activity) if state == State::Active && activity.expires_at() >= now => {
                    live.insert(id, activity)
                }
                _ => live.shift_remove(&id),
            };
        }
        Ok(live.into_values().filter(|activity| activity.check().is_ok()).collect())
    }

    /// Replaces the file, in one step, with one that holds only `activities`.
    pub fn create<'a>(
        home: &Home,
        activities: impl Iterator<Item = &'a Activity>,
    ) -> io::Result<Self> {
        let file = write_whole(home.path(), activities)?.persist(home.journal())?;
        Ok(Self { home: home.clone(), file, appended: 0 })
    }

    pub fn put(&mut self, activity: &Activity) -> io::Result<()> {
        self.append(activity)
    }

    pub fn end(&mut self, id: &str) -> io::Result<()> {
        self.append(&Mark { id: id.to_owned(), state: State::Done })
    }

    /// Does nothing until enough has been appended.
    pub fn compact<'a>(&mut self, live: impl Iterator<Item = &'a Activity>) -> io::Result<()> {
        if self.appended > SLACK_BYTES {
            *self = Self::create(&self.home, live)?;
        }
        Ok(())
    }

    fn append(&mut self, entry: &impl Serialize) -> io::Result<()> {
        let line = line(entry)?;
        self.appended += line.len();
        // Half a line would spoil the next one, so a failure makes the compaction due.
        self.file.write_all(&line).inspect_err(|_| self.appended += SLACK_BYTES)
    }
}

fn write_whole<'a>(
    directory: &Path,
    activities: impl Iterator<Item = &'a Activity>,
) -> io::Result<NamedTempFile> {
    let mut file = BufWriter::new(NamedTempFile::new_in(directory)?);
    for activity in activities {
        file.write_all(&line(activity)?)?;
    }
    Ok(file.into_inner()?)
}

fn line(entry: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(entry)?;
    line.push(b'\n');
    Ok(line)
}
